//! Which names a Certificate is for, and how far cert-manager is with it.

use std::time::Duration;

use super::object::Object;
use crate::fields::{Reader, Stated, fields};
use crate::kubernetes::{Hostname, Time, Validity, time_between};

const READY: &str = "Ready";
const ISSUING: &str = "Issuing";
/// The reason of `Issuing=False` after a success. Usually cert-manager removes the condition instead.
const ISSUED: &str = "Issued";
/// The reason of `Ready=False` until the Secret is first written.
const NO_SECRET: &str = "DoesNotExist";

/// How long an issuance may take. cert-manager records no failure while it waits for a challenge or an approval,
/// and it waits without end.
const PATIENCE: Duration = Duration::from_hours(1);
/// How long cert-manager may take to start an issuance, once it has found a Certificate not ready.
const TIME_TO_START: Duration = Duration::from_mins(1);
/// cert-manager's default `duration`.
const USUAL_LIFE: Duration = Duration::from_hours(90 * 24);

fields! {
    /// Of a Certificate. An issuer has only the conditions.
    pub struct Status {
        conditions: Vec<Condition> = "conditions",
        revision: Option<usize> = "revision",
        not_before: Option<Time> = "notBefore",
        not_after: Option<Time> = "notAfter",
        renewal_time: Option<Time> = "renewalTime",
        failed_attempts: usize = "failedIssuanceAttempts",
    }

    pub struct Condition {
        of_type: Stated = "type",
        status: Stated = "status",
        reason: Stated = "reason",
        /// An issuer may quote anything in it, so only its [`acme_error`] is ever shown or kept.
        message: Stated = "message",
        since: Option<Time> = "lastTransitionTime",
        observed_generation: Option<usize> = "observedGeneration",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Readiness {
    /// Its Secret holds a certificate for the names that it lists.
    Issued,
    /// It is being ordered again. Until that is done, its Secret holds the earlier certificate.
    BeingReissued,
    NeverIssued,
    /// It has no status. Either cert-manager has not seen it yet, or the snapshot is of an earlier release.
    Unknown,
}

/// Why a Certificate is not issued, or not renewed. A reason is cert-manager's.
#[derive(Clone, Debug, PartialEq)]
pub enum Holdup {
    /// Nothing shows that it will not be issued in a moment.
    UnderWay,
    Failed {
        attempts: usize,
        reason: Option<String>,
    },
    IssuerNotReady {
        reason: Option<String>,
    },
    Stuck {
        since: Time,
        reason: Option<String>,
    },
    /// It is not ready, and cert-manager is not issuing it.
    Idle {
        reason: Option<String>,
    },
    RenewalNotStarted {
        due: Time,
    },
}

/// The type of ACME error that a message names, such as `urn:ietf:params:acme:error:rateLimited`.
pub fn acme_error(message: &str) -> Option<String> {
    const PREFIX: &str = "urn:ietf:params:acme:error:";
    let (_, rest) = message.split_once(PREFIX)?;
    let name = rest.split(|c: char| !c.is_ascii_alphabetic()).next()?;
    Some(format!("{PREFIX}{name:.40}"))
}

impl Condition {
    fn is(&self, status: &str) -> bool {
        self.status.text() == Some(status)
    }

    fn shown_reason(&self) -> Option<String> {
        let reason = self.reason.text()?;
        Some(match self.message.text().and_then(acme_error) {
            Some(error) => format!("{reason:.63}, {error}"),
            None => format!("{reason:.63}"),
        })
    }

    /// None unless both times are known.
    fn age(&self, now: Option<Time>) -> Option<Duration> {
        Some(time_between(self.since?, now?))
    }
}

impl Status {
    fn condition(&self, of_type: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.of_type.text() == Some(of_type))
    }

    /// That of the certificate which its Secret holds now.
    pub fn validity(&self) -> Option<Validity> {
        let not_after = self.not_after?;
        let usual_start =
            || Time::from_unix_duration(not_after.unix_duration().checked_sub(USUAL_LIFE)?).ok();
        Some(Validity { not_before: self.not_before.or_else(usual_start)?, not_after })
    }

    /// Whether the renewal is still to come, or has only just begun.
    pub fn is_on_schedule(&self, now: Time) -> bool {
        let (Some(due), Some(end)) = (self.renewal_time, self.not_after) else { return false };
        time_between(due, now) <= PATIENCE.min(time_between(due, end) / 2)
    }
}

impl Object {
    /// The valid names that this Certificate lists.
    pub fn dns_names(&self) -> impl Iterator<Item = Hostname> {
        let listed = self.body.certificate().into_iter().flat_map(|spec| spec.dns_names.iter());
        listed.filter_map(|name| Hostname::parse(&name.value))
    }

    /// For a Certificate or an issuer.
    pub fn status(&self) -> Option<Status> {
        Reader::default().field(self.content.whole()?, "status")
    }

    /// Right after a change of the spec, a condition still speaks of the earlier one.
    fn has_outgrown(&self, condition: &Condition) -> bool {
        let latest = self.content.whole().and_then(|whole| whole.path("metadata.generation").as_whole());
        condition.observed_generation.zip(latest).is_some_and(|(seen, latest)| seen < latest)
    }

    /// For a Certificate.
    /// Whether this Certificate's Secret holds a certificate that its issuer signed.
    pub fn has_been_issued(&self) -> bool {
        matches!(self.readiness(), Readiness::Issued | Readiness::BeingReissued)
    }

    pub fn readiness(&self) -> Readiness {
        let Some(status) = self.status() else { return Readiness::Unknown };
        match status.condition(READY).filter(|ready| ready.is("True")) {
            Some(ready) if !self.has_outgrown(ready) => Readiness::Issued,
            None if status.revision.is_none() => Readiness::NeverIssued,
            _ => Readiness::BeingReissued,
        }
    }

    /// Whether this Certificate tells cert-manager never to renew it.
    pub fn forbids_renewal(&self) -> bool {
        self.content
            .whole()
            .is_some_and(|whole| whole.path("spec.renewal.policy").as_str() == Some("Disabled"))
    }

    /// For a Certificate. A renewal that fails leaves it `Ready` until it expires, so that condition alone tells little.
    pub fn holdup(&self, issuer: Option<&Object>, now: Option<Time>) -> Option<Holdup> {
        let status = self.status()?;
        let unready = status.condition(READY).filter(|ready| ready.is("False"));
        let issuing = status.condition(ISSUING).filter(|issuing| issuing.reason.text() != Some(ISSUED));
        // A failure stays in the status after the change that caused it is taken back.
        let is_left_over = issuing.is_some_and(|issuing| issuing.is("False") && self.has_outgrown(issuing));
        let has_failed = status.failed_attempts > 0 || issuing.is_some_and(|issuing| issuing.is("False"));
        if has_failed && !is_left_over {
            let reason = issuing.or(unready).and_then(Condition::shown_reason);
            return Some(Holdup::Failed { attempts: status.failed_attempts.max(1), reason });
        }
        if let Some(issuing) = issuing.filter(|issuing| issuing.is("True")) {
            if let Some(holdup) = issuer.and_then(Object::as_holdup) {
                return Some(holdup);
            }
            if issuing.age(now).is_some_and(|age| age > PATIENCE) {
                return Some(Holdup::Stuck { since: issuing.since?, reason: issuing.shown_reason() });
            }
            return unready.map(|_| Holdup::UnderWay);
        }
        if let Some(unready) = unready {
            let is_about_to_start = match unready.age(now) {
                Some(age) => age < TIME_TO_START,
                None => unready.reason.text().is_none_or(|reason| reason == NO_SECRET),
            };
            if is_about_to_start || self.has_outgrown(unready) {
                return Some(Holdup::UnderWay);
            }
            return Some(Holdup::Idle { reason: unready.shown_reason() });
        }
        let due = status.renewal_time?;
        (time_between(due, now?) > PATIENCE).then_some(Holdup::RenewalNotStarted { due })
    }

    /// For an issuer. None unless it says that it is not ready.
    fn as_holdup(&self) -> Option<Holdup> {
        let status = self.status()?;
        let unready =
            status.condition(READY).filter(|ready| ready.is("False") && !self.has_outgrown(ready))?;
        Some(Holdup::IssuerNotReady { reason: unready.shown_reason() })
    }
}

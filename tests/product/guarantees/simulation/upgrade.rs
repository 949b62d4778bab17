//! Judges one upgrade: what it may lose, when it may be refused, and where it must end.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tenantgate::{Code, Error, Finding, Rendered};

use super::cluster::{Cluster, Guards};
use super::namespace_of;
use super::seeds::{Fault, Tally};
use super::serving::{Served, Site, Way};
use super::values::{Mode, Values};

fn waits(gateway: &Json) -> bool {
    gateway["metadata"]["annotations"]["tenantgate/waiting-for"].is_string()
}

pub fn is_waiting(cluster: &Cluster) -> bool {
    cluster.all("Gateway").any(waits)
}

/// Under http01, a first install leaves a name to the set that has it. A live Gateway holds on to that
/// name while a route depends on the Gateway's listener, so the two may differ.
fn holds_a_name_of_a_set(cluster: &Cluster, values: &Values) -> bool {
    values.mode == Mode::Http01
        && !cluster.hostnames("Gateway").is_disjoint(&cluster.hostnames("ListenerSet"))
}

/// One `helm upgrade`.
pub struct Upgrade<'a> {
    pub live: &'a Cluster,
    pub values: &'a Values,
    /// The values from before the move began.
    pub original: &'a Values,
    pub guards: Guards,
    /// The names that are tried on routes with a wildcard, or without hostnames.
    pub names: BTreeSet<String>,
}

impl Upgrade<'_> {
    /// The cluster after the upgrade, or none if the upgrade is rightly refused.
    pub fn check(&self, tally: &mut Tally) -> Result<Option<Cluster>, Fault> {
        match self.live.render(self.values, self.guards) {
            Ok(rendered) => self.check_that_nothing_is_lost(&rendered, tally).map(Some),
            Err(Error::Refused(errors)) => self.check_the_refusal(&errors, tally).map(|()| None),
            Err(error) => Err(self.fault(format!("the input is not read: {error}"))),
        }
    }

    /// A route that is pinned to a kept listener's section can gain a site which it did not have at the
    /// `start`, and will not have in the end. The guard then protects that site, and the move stops.
    pub fn serves_by_accident(&self, start: &Cluster) -> Result<bool, Fault> {
        let before = self.served(start);
        let mut gained = self.served(self.live).0;
        gained.retain(|site, way| {
            let reference = &self.live.objects[&site.route]["spec"]["parentRefs"][0];
            reference["sectionName"].is_string() && !way.is_on_a_set && !before.keeps(site, way)
        });
        if gained.is_empty() {
            return Ok(false);
        }
        let in_the_end = self.served(&self.finished(self.live)?);
        Ok(gained.iter().any(|(site, way)| !in_the_end.keeps(site, way)))
    }

    /// Values that were accepted once are accepted again.
    pub fn check_that_it_goes_on(&self) -> Result<Cluster, Fault> {
        self.check_that_nothing_is_lost(&self.render_again()?, &mut Tally::default())
    }

    /// Once every certificate is there, one render gives what a first install would.
    pub fn check_that_it_finishes(&self) -> Result<(), Fault> {
        let live = self.live.with_operators_secret(self.values).with_all_issued();
        let last = Upgrade { live: &live, names: self.names.clone(), ..*self };
        let rendered = last.render_again()?;
        let end = last.check_that_nothing_is_lost(&rendered, &mut Tally::default())?;
        let first = last.live.without_release().render(self.values, self.guards);
        let first = first.map_err(|error| last.fault(format!("a first install is refused: {error}")))?;
        if rendered.manifests != first.manifests && !holds_a_name_of_a_set(&end, self.values) {
            let diff = similar::TextDiff::from_lines(&first.manifests, &rendered.manifests);
            return Err(last.fault(format!("the end differs from a first install:\n{}", diff.unified_diff())));
        }
        Ok(())
    }

    fn render_again(&self) -> Result<Rendered, Fault> {
        let rendered = self.live.render(self.values, self.guards);
        rendered.map_err(|error| self.fault(format!("the move is stuck: {error}")))
    }

    fn check_that_nothing_is_lost(&self, rendered: &Rendered, tally: &mut Tally) -> Result<Cluster, Fault> {
        let next = self.live.with_release(self.values, rendered);
        // A copy of the operator's Secret takes another render, so issuing alone cannot make up for it.
        let has_secret = self.live.objects.contains_key(&self.values.operators_secret());
        let issued = if has_secret { next.with_all_issued() } else { self.finished(self.live)? };
        let (at_once, once_issued) = (self.served(&next), self.served(&issued));
        let really_served = self.served(self.live);
        for (site, way) in &self.served(&self.live.as_its_certificates_say()).0 {
            if !really_served.keeps(site, way) || !self.is_own(site) || self.is_borrowed(site) {
                continue;
            }
            if !once_issued.keeps(site, way) {
                if !self.only_needs_fitting_again(site, way) {
                    return Err(self.fault(format!("the upgrade loses {site} for good; it had {way:?}")));
                }
                tally.count("sites that must be fitted again");
            } else if !at_once.keeps(site, way) {
                if can_wait(way, &once_issued.0[site]) {
                    return Err(self.fault(format!("the upgrade loses {site} for a while; it had {way:?}")));
                }
                tally.count("sites that cannot wait");
            }
        }
        for (site, way) in at_once.0.iter().filter(|(site, _)| self.values.has_isolation && site.is_listed) {
            let is_allowed = self.values.may_publish(&site.namespace, &site.name) || next.has_label_for(site);
            if way.is_secure && !way.is_on_a_set && !is_allowed {
                return Err(self.fault(format!("despite isolation, a listener admits {site}")));
            }
        }
        if let Some(defect) = next.defect() {
            return Err(self.fault(defect));
        }
        if is_waiting(&next) != rendered.warnings.iter().any(|warning| warning.code.name() == "move-waits") {
            return Err(self.fault("the warning and the annotation disagree on waiting".to_owned()));
        }
        Ok(next)
    }

    /// Each route that `route-detached` names would really lose a site. Any other error refuses a
    /// first install of these values too.
    fn check_the_refusal(&self, errors: &[Finding], tally: &mut Tally) -> Result<(), Fault> {
        let is_of_a_site = |error: &&Finding| {
            [Code::RouteDetached, Code::CertificateNotIssued, Code::PlaintextRoute].contains(&error.code)
        };
        if let Some(other) = errors.iter().find(|error| !is_of_a_site(error)) {
            tally.count("refused for its values");
            return match self.live.without_release().render(self.values, self.guards) {
                Ok(_) => Err(self.fault(format!("only the upgrade is refused: {other}"))),
                Err(_) => Ok(()),
            };
        }
        tally.count("refused");
        let at_stake = self.sites_at_stake()?;
        for error in errors {
            let is_named = |site: &Site| error.message.contains(site.route.split(' ').next_back().unwrap());
            let is_needed = match error.code {
                Code::RouteDetached => at_stake.iter().any(is_named),
                Code::PlaintextRoute => self.falls_to_plain_text()?.iter().any(is_named),
                _ => self.moves_onto_no_certificate()?,
            };
            if !is_needed {
                return Err(self.fault(format!("the refusal is needless: {error}")));
            }
        }
        Ok(())
    }

    fn falls_to_plain_text(&self) -> Result<Vec<Site>, Fault> {
        let (mut secure, in_the_end) = (self.served(self.live).0, self.served(&self.finished(self.live)?));
        secure
            .retain(|site, way| way.is_secure && in_the_end.0.get(site).is_some_and(|next| !next.is_secure));
        Ok(secure.into_keys().collect())
    }

    /// Whether a site goes to another Gateway, and is down until a certificate there is issued.
    fn moves_onto_no_certificate(&self) -> Result<bool, Fault> {
        let forced = self.forced(self.live, Guards { denies_detaching: false, ..self.guards })?;
        let (at_once, in_the_end) =
            (self.served(&forced.as_its_certificates_say()), self.served(&self.finished(self.live)?));
        let now = self.served(&self.live.as_its_certificates_say()).0;
        Ok(now.iter().any(|(site, way)| {
            in_the_end.keeps(site, way)
                && in_the_end.0[site].gateway != way.gateway
                && !at_once.keeps(site, way)
        }))
    }

    /// The sites that a refusal may be about.
    fn sites_at_stake(&self) -> Result<Vec<Site>, Fault> {
        let forced = self.forced(self.live, Guards { denies_detaching: false, ..self.guards })?;
        let at_once = self.served(&forced.as_its_certificates_say());
        let in_the_end = self.served(&self.finished(self.live)?.as_its_certificates_say());
        let is_lost_for_good = |site: &Site, way: &Way| {
            !in_the_end.keeps(site, way) && !self.only_needs_fitting_again(site, way)
        };
        let is_lost_for_a_while = |site: &Site, way: &Way| {
            in_the_end.keeps(site, way) && can_wait(way, &in_the_end.0[site]) && !at_once.keeps(site, way)
        };

        let mut at_stake = Vec::new();
        for (site, way) in self.served(&self.live.as_its_certificates_say()).0 {
            if self.may_be_own(&site, &way)
                && (is_lost_for_good(&site, &way) || is_lost_for_a_while(&site, &way))
            {
                at_stake.push(site);
            }
        }
        // Unless its Gateway is waiting, a site is guarded even before its first certificate is issued.
        for (site, way) in self.served(&self.live.with_every_secret(self.values)).0 {
            let is_guarded = self.may_be_own(&site, &way) && !waits(&self.live.objects[&way.gateway]);
            if is_guarded && is_lost_for_good(&site, &way) {
                at_stake.push(site);
            }
        }
        Ok(at_stake)
    }

    /// Nothing tells whose a name was on a listener for any name, or without the previous values.
    /// A route in the Gateway's own namespace is guarded whatever its names are.
    fn may_be_own(&self, site: &Site, way: &Way) -> bool {
        self.is_own(site)
            || self.live.has_label_for(site)
            || namespace_of(&self.live.objects[&way.gateway]) == site.namespace
            || way.takes_any_name
            || self.live.values_seen_by(self.values).is_none()
    }

    fn old_and_new_values(&self) -> impl Iterator<Item = &Values> {
        self.live.live_values.iter().chain([self.values])
    }

    fn is_own(&self, site: &Site) -> bool {
        self.old_and_new_values().any(|values| values.may_publish(&site.namespace, &site.name))
    }

    fn is_borrowed(&self, site: &Site) -> bool {
        self.old_and_new_values().chain([self.original]).any(|values| values.is_borrowed(site))
    }

    /// The one exception: after a move onto or off an edge, only the route's pin is in the way.
    fn only_needs_fitting_again(&self, site: &Site, before: &Way) -> bool {
        let mut unpinned = self.live.clone();
        let route = unpinned.objects.get_mut(&site.route).unwrap();
        for reference in route["spec"]["parentRefs"].as_array_mut().unwrap() {
            reference.as_object_mut().unwrap().retain(|key, _| key != "port" && key != "sectionName");
        }
        if unpinned.objects[&site.route] == self.live.objects[&site.route] {
            return false;
        }
        let Ok(end) = self.finished(&unpinned) else { return false };
        let served = self.served(&end);
        served.keeps(site, before) && served.0[site].is_at_edge != before.is_at_edge
    }

    /// The cluster after an upgrade without any guard, once it has every certificate.
    fn finished(&self, live: &Cluster) -> Result<Cluster, Fault> {
        Ok(self.forced(&live.with_operators_secret(self.values), Guards::OFF)?.with_all_issued())
    }

    /// The cluster after an upgrade that no lost site may refuse.
    fn forced(&self, live: &Cluster, guards: Guards) -> Result<Cluster, Fault> {
        let next = live.upgraded(self.values, guards);
        next.map_err(|error| self.fault(format!("it is refused without the guard: {error}")))
    }

    fn served(&self, cluster: &Cluster) -> Served {
        Served::by(cluster, &self.names)
    }

    fn fault(&self, reason: String) -> Fault {
        Fault { reason, input: self.live.chart_output(self.values, self.guards) }
    }
}

/// A move to another Gateway, or onto or off an edge, changes the way in, and so cannot wait.
fn can_wait(before: &Way, after: &Way) -> bool {
    before.gateway == after.gateway && before.is_at_edge == after.is_at_edge
}

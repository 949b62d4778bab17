//! Which names a Certificate is for, and how far cert-manager is with it.

use super::object::Object;
use crate::fields::{Reader, SAME_MAP, Stated, fields};
use crate::kubernetes::Hostname;

const READY: &str = "Ready";

fields! {
    struct Written {
        metadata: Generation = "metadata",
        status: Option<CertificateStatus> = "status",
    }

    struct Generation {
        generation: Option<usize> = "generation",
    }

    pub struct CertificateStatus {
        conditions: Vec<Condition> = "conditions",
        revision: Option<usize> = "revision",
    }

    pub struct Condition {
        of_type: Stated = "type",
        status: Stated = "status",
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

impl Object {
    /// The valid names that this Certificate lists.
    pub fn dns_names(&self) -> impl Iterator<Item = Hostname> {
        let listed = self.body.certificate().into_iter().flat_map(|spec| spec.dns_names.iter());
        listed.filter_map(|name| Hostname::parse(&name.value))
    }

    /// For a Certificate.
    pub fn readiness(&self) -> Readiness {
        let written = self.content.whole().map(|whole| Reader::default().field::<Written>(whole, SAME_MAP));
        let Some(Written { metadata, status: Some(status) }) = written else { return Readiness::Unknown };
        let ready = status.conditions.iter().find(|condition| {
            condition.of_type.text() == Some(READY) && condition.status.text() == Some("True")
        });
        // Right after a change of its names, the condition still speaks of the earlier ones.
        let is_outdated = |ready: &Condition| {
            ready.observed_generation.zip(metadata.generation).is_some_and(|(seen, latest)| seen < latest)
        };
        match ready {
            Some(ready) if !is_outdated(ready) => Readiness::Issued,
            None if status.revision.is_none() => Readiness::NeverIssued,
            _ => Readiness::BeingReissued,
        }
    }
}

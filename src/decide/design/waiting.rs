//! The first step of a move: what a Gateway keeps until its new certificates are issued.

use super::TenantSets;
use std::collections::BTreeSet;

use crate::cluster::Object;
use crate::kubernetes::{Certificate, Hostname, Kind, Listener};
use crate::text::{Str, shown_as};

#[derive(Clone, Default)]
pub struct Waiting<'a> {
    /// The listeners of the second step.
    pub final_listeners: Vec<Listener>,
    pub final_sets: TenantSets<'a>,
    /// The kept listeners that no mode derived.
    pub kept_stated: Vec<Str>,
    /// The names that stay on their live listeners.
    pub names: BTreeSet<Hostname>,
    pub awaited: BTreeSet<Awaited>,
    /// The live Certificates and Issuers that stay in the output as they are.
    pub kept: Vec<&'a Object>,
    /// Certificates of the second step that also keep their live names, since a kept listener needs one of those.
    pub widened: Vec<Certificate>,
    /// The Secrets of other namespaces that stay granted, each by its namespace and name.
    pub granted: Vec<(Str, Str)>,
    /// The Secrets whose copy in the Gateway's namespace stays.
    pub copied: Vec<&'a Object>,
}

/// A Certificate that is not issued yet, or a Secret or a ReferenceGrant that is not in the cluster yet.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Awaited {
    pub kind: Kind,
    pub namespace: Str,
    pub name: Str,
}

impl Awaited {
    /// As the annotation of a Gateway in `namespace` lists it.
    pub fn listed(&self, namespace: &str) -> String {
        if self.namespace == namespace {
            self.name.to_string()
        } else {
            format!("{}/{}", self.namespace, self.name)
        }
    }
}

shown_as!(Awaited, |one| "{} {:.253}/{:.253}", one.kind, one.namespace, one.name);

impl Waiting<'_> {
    /// The value of the annotation `tenantgate/waiting-for` on a Gateway in `namespace`.
    pub fn annotation(&self, namespace: &str) -> String {
        self.awaited.iter().map(|awaited| awaited.listed(namespace)).collect::<Vec<_>>().join(",")
    }
}

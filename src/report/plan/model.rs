//! The parts of a [`Plan`].

use serde::Serialize;

use crate::findings::{Code, Finding};
use crate::kubernetes::{Kind, Protocol};
use crate::report::coverage::Coverage;
use crate::report::explain::model::ParentRef;
use crate::report::unread::Unread;

/// The result of [`plan`](crate::plan()). It lists only what differs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The version of the JSON form.
    pub version: u32,
    /// How many routes were judged, after the change.
    pub coverage: Coverage,
    /// The findings that the change introduces.
    pub findings: Vec<Finding>,
    /// Sorted by namespace. A newly refused tenant has none: its objects stay.
    pub changes: Vec<ObjectChange>,
    /// If a move waits for its certificates, what the next render changes once they are issued.
    #[serde(rename = "secondStep", skip_serializing_if = "Vec::is_empty")]
    pub second_step: Vec<ObjectChange>,
    /// The tenants whose class, mode or refusal differs.
    pub tenants: Vec<TenantChange>,
    /// The routes whose verdict differs, for any of their parentRefs.
    pub routes: Vec<RouteChange>,
    /// The hostnames that start or stop working, sorted. Those that stop come first.
    pub hostnames: Vec<HostnameChange>,
    /// What to do before or after.
    pub notes: Vec<Note>,
    /// The files and objects that were not read, on either side. Those that differ come first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
    /// Those of them that the change adds, alters or removes, and the changed routes that could not be judged.
    /// What that does is not in the plan.
    #[serde(rename = "unreadChanges", skip_serializing_if = "Vec::is_empty")]
    pub unread_changes: Vec<String>,
    /// The parts of the input that were not read, by cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
    /// The plan in one line.
    pub summary: String,
}

/// What happens to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// It is new.
    Create,
    /// It changes in place.
    Update,
    /// It goes.
    Delete,
    /// It stays, though one might expect it to go.
    Keep,
}

/// One object in a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ObjectChange {
    /// What happens to it.
    pub action: Action,
    /// Its kind.
    pub kind: &'static str,
    /// None for a cluster-wide object.
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
    /// The reason, for people.
    pub why: String,
    /// A Gateway's listeners that come (`+`), go (`-`) or change (`~`), one a line.
    pub listeners: Vec<String>,
    /// Whether it is a Secret that outlives its Certificate, and that nothing uses.
    #[serde(skip)]
    pub(crate) is_left_over: bool,
}

/// One tenant in a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TenantChange {
    /// Its namespace.
    pub namespace: String,
    /// Without the change.
    pub before: TenantState,
    /// With it.
    pub after: TenantState,
}

/// What a tenant lands on. All empty where there is no such tenant or Gateway.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TenantState {
    /// Its own or its owner's class.
    pub gateway_class_name: Option<String>,
    /// Its own or its owner's mode.
    pub cert_mode: Option<&'static str>,
    /// The first error that refuses it.
    pub refused: Option<Code>,
}

/// One route on one Gateway in a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RouteChange {
    /// `HTTPRoute`, `GRPCRoute`, `TLSRoute`, `TCPRoute` or `UDPRoute`.
    pub kind: &'static str,
    /// The route's namespace.
    pub namespace: String,
    /// The route's name.
    pub name: String,
    /// The Gateway, as `namespace/name`.
    pub gateway: String,
    /// `ListenerSet` if `gateway` names one; none for a Gateway.
    #[serde(rename = "parentKind", skip_serializing_if = "Option::is_none")]
    pub parent_kind: Option<&'static str>,
    /// Without the change.
    pub before: RouteState,
    /// With it.
    pub after: RouteState,
    /// The verdict of each of its parentRefs to this Gateway or ListenerSet, with the change.
    #[serde(rename = "parentRefs")]
    pub parent_refs: Vec<ParentRef>,
}

/// A route's verdict, as in [`explanation::Route`](crate::explanation::Route).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RouteState {
    /// Whether it attaches.
    pub accepted: bool,
    /// None where the route or its Gateway is not there.
    pub reason: Option<&'static str>,
}

/// A hostname that starts or stops working at one Gateway, or a TCP or UDP port that does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HostnameChange {
    /// It may be a wildcard. `*` stands for every name, and for every connection to a TCP or UDP port.
    pub hostname: String,
    /// The Gateway, as `namespace/name`. For an Ingress it is `IngressClass/` and its class.
    pub gateway: String,
    /// The listener's port. If the name changes on several, the first.
    pub port: u16,
    /// The listener's protocol.
    pub protocol: &'static str,
    /// Whether it works after the change. One that is left with only plain HTTP does not.
    pub works: bool,
    /// The finding that the change brings or mends, if one explains it.
    pub code: Option<Code>,
    /// The reason, for people.
    pub why: String,
}

/// Advice that goes with a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// `safe-order`, `refused`, `secret-window`, `edge`, `solver-pin`, `issuance`, `move-waits`,
    /// `cannot-wait`, `refit`, `ingress`, `skipped`, `overlay` or `leftover-secrets`.
    pub topic: &'static str,
    /// The advice, for people.
    pub text: String,
    /// Shell commands that carry it out.
    pub commands: Vec<String>,
}

impl ObjectChange {
    pub(super) fn new(
        action: Action,
        kind: Kind,
        namespace: &str,
        name: &str,
        why: impl Into<String>,
    ) -> Self {
        let namespace = kind.is_namespaced().then(|| namespace.into());
        Self {
            action,
            kind: kind.name(),
            namespace,
            name: name.into(),
            why: why.into(),
            listeners: Vec::new(),
            is_left_over: false,
        }
    }
}

impl HostnameChange {
    pub(crate) fn is_a_port(&self) -> bool {
        !Protocol::named(self.protocol).has_hostnames()
    }
}

impl TenantChange {
    pub(super) fn starts_failing(&self) -> bool {
        self.before.refused.is_none() && self.after.refused.is_some()
    }
}

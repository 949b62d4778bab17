//! The parts of an [`Explanation`].

use serde::Serialize;

use crate::findings::{Code, Finding};
use crate::report::coverage::Coverage;
use crate::report::unread::Unread;

/// The result of [`explain`](crate::explain()).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The version of the JSON form.
    pub version: u32,
    /// How many routes were judged.
    pub coverage: Coverage,
    /// As [`check`](crate::check()) gives them.
    pub findings: Vec<Finding>,
    /// Sorted by namespace. A namespace with several Gateways has a row for each.
    pub tenants: Vec<Tenant>,
    /// Ours and those written by hand, sorted by namespace and name. A refused Gateway is left out.
    pub gateways: Vec<Gateway>,
    /// One for each route and Gateway, less our redirects and the routes of refused Gateways.
    pub routes: Vec<Route>,
    /// The trace that [`explain_host`](crate::explain_host()) asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<Host>,
    /// The parts of the input that were not read, by cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
}

/// What one tenant lands on.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tenant {
    /// Its namespace.
    pub namespace: String,
    /// The namespace above it in the tree.
    pub parent: Option<String>,
    /// Its domain.
    pub apex: Option<String>,
    /// The namespace whose Gateway it uses.
    pub owner: Option<String>,
    /// That Gateway, as `namespace/name`.
    pub gateway: Option<String>,
    /// That Gateway's class; for a refused one, the class asked for.
    pub gateway_class_name: Option<String>,
    /// `edge`, `existingSecret`, `dns01` or `http01`.
    pub cert_mode: Option<&'static str>,
    /// The first error that refuses this tenant.
    pub refused: Option<Code>,
    /// What a controller would say of its Gateway.
    pub ready: Ready,
    /// Empty for a tenant that inherits.
    pub listeners: Vec<Listener>,
    /// Empty for a tenant that inherits.
    pub certificates: Vec<Certificate>,
    /// For a tenant that inherits, its owner's listeners for its own names.
    pub inherited_listeners: Vec<Listener>,
    /// What its routes write under `parentRefs`, as YAML. There are several if its listeners are on several parents.
    pub parent_refs: Vec<String>,
    /// Whether the namespace needs or keeps a copy of the wildcard Secret.
    pub wildcard_replica: bool,
    /// How the class and the mode came about.
    pub why: Why,
}

/// A prediction of the `Ready` condition.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ready {
    /// `True`, `False` or `Unknown`.
    pub status: &'static str,
    /// `Ready`, `GatewayNotAccepted`, `GatewayClassUnsupported`, `IssuerMissing`, `CertificateNotIssuable`,
    /// `CertificateNotReady`, `CertificatePending`, `CertificateExpiring`, `CertificateConflict`, `SecretMissing`,
    /// `RefNotPermitted`, `Refused`, `NoGateway` or `NoGatewayClasses`.
    pub reason: &'static str,
}

/// The reasons behind a tenant's row, as sentences for people.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// Where the class came from.
    pub class: Option<String>,
    /// Which rule chose the mode.
    pub mode: Option<String>,
    /// The inputs that had no effect on this tenant.
    pub unread: Vec<&'static str>,
}

/// A Gateway, together with its ListenerSets.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Gateway {
    /// As `namespace/name`.
    pub gateway: String,
    /// None if only its ListenerSets were read.
    pub gateway_class_name: Option<String>,
    /// Whether tenantgate derives its listeners.
    pub derived: bool,
    /// Its own listeners that can serve.
    pub listeners: Vec<Listener>,
    /// Each as `namespace/name`.
    pub listener_sets: Vec<String>,
    /// The routes that name it, and then those of each set.
    pub routes: Vec<Route>,
}

/// A listener of a Gateway.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listener {
    /// Its section name.
    pub name: String,
    /// 80 or 443, unless the class has other ports.
    pub port: u16,
    /// `HTTP`, `HTTPS`, `TLS`, `TCP`, `UDP` or `other`.
    pub protocol: &'static str,
    /// None on `http`.
    pub hostname: Option<String>,
    /// The Secret that it terminates TLS with.
    pub secret: Option<String>,
}

/// A Certificate, whose Secret has the same name.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Certificate {
    /// Its name.
    pub name: String,
    /// The names that it is ordered for.
    pub dns_names: Vec<String>,
}

/// One route on one Gateway or ListenerSet.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Route {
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
    /// Whether it attaches to any listener.
    pub accepted: bool,
    /// That of the parentRef which passes most of Gateway API's tests.
    pub reason: &'static str,
    /// One for each of its parentRefs to this Gateway or ListenerSet.
    #[serde(rename = "parentRefs")]
    pub parent_refs: Vec<ParentRef>,
    /// The listeners that it attaches to.
    pub listeners: Vec<String>,
    /// Its verdict on the listeners that are really there, if the state holds our Gateway.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<Live>,
}

/// The verdict of one parentRef, as a controller writes it into the route's status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ParentRef {
    /// The listener that it names, if any.
    pub section_name: Option<String>,
    /// The port that it names, if any.
    pub port: Option<u16>,
    /// Whether it leads to any listener.
    pub accepted: bool,
    /// `Accepted`, `NoMatchingParent`, `NotAllowedByListeners` or `NoMatchingListenerHostname`.
    pub reason: &'static str,
}

/// A route's verdict on the live Gateway.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Live {
    /// As in [`Route`].
    pub accepted: bool,
    /// As in [`Route`].
    pub reason: &'static str,
}

/// Where the requests for one hostname go.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Host {
    /// The hostname, in lower case.
    pub name: String,
    /// The tenant with the closest apex around it.
    pub tenant: Option<String>,
    /// One for each Gateway and port that has a listener for it. The Gateway with the closest match comes first,
    /// and within a Gateway the ports that have TLS.
    pub paths: Vec<Path>,
    /// The codes of the findings that name this hostname.
    pub problems: Vec<Code>,
}

/// A hostname's way through one port of one Gateway.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Path {
    /// The Gateway, as `namespace/name`. For Ingresses it is `IngressClass/` and their class, and they are the routes.
    pub gateway: String,
    /// The ListenerSet that the listener belongs to, as `namespace/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listener_set: Option<String>,
    /// The Gateway's class.
    pub gateway_class_name: String,
    /// The most specific listener that matches.
    pub listener: Listener,
    /// Whether the live Gateway has that listener, if the state holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listener_is_live: Option<bool>,
    /// `edge`, `gateway`, `ingress` or `backend`; `nowhere` for plain HTTP.
    pub tls_ends: &'static str,
    /// The Certificate that is presented, if we order it.
    pub certificate: Option<String>,
    /// Whether the Gateway's certificate covers the name; none where the Gateway presents none, or where
    /// nothing tells what its Secret holds.
    pub covered: Option<bool>,
    /// How the certificate is issued, if a Certificate for the listener's Secret is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issuance: Option<Issuance>,
    /// The routes that serve the name on that listener, in their order of precedence.
    pub routes: Vec<Route>,
    /// Where those routes send the requests.
    pub backends: Vec<Backend>,
    /// The policies that name the Gateway, the listener, one of those routes or one of their Services, each as
    /// `Kind namespace/name`.
    pub policies: Vec<String>,
    /// `Works`, `Fails`, `NoRoute`, or `Unknown` if nothing is known to be wrong and something was not seen.
    pub status: &'static str,
    /// If it fails, the code of the finding that says why.
    pub cause: Option<Code>,
}

/// How a listener's certificate is issued.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Issuance {
    /// The Certificate, as `namespace/name`.
    pub certificate: String,
    /// Its issuer, as `ClusterIssuer name` or `Issuer namespace/name`. None if cert-manager's flags choose it.
    pub issuer: Option<String>,
    /// None if the issuer was not seen, and may come from elsewhere.
    pub issuer_exists: Option<bool>,
    /// How the issuer proves the name: `dns01`, `http01-route`, `http01-ingress`, or `none` if no solver can.
    /// Absent unless it is a known ACME issuer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solver: Option<&'static str>,
}

/// One backend of a route.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Backend {
    /// The route, as `Kind namespace/name`.
    pub route: String,
    /// Usually `Service`.
    pub kind: String,
    /// The backend's namespace.
    pub namespace: String,
    /// The backend's name.
    pub name: String,
    /// The port that the route names.
    pub port: Option<u16>,
    /// `Found`, `RefNotPermitted`, `Missing`, `PortMissing`, or `Unknown` if it may come from elsewhere.
    pub status: &'static str,
}

impl Route {
    /// Empty unless the live Gateway treats the route otherwise.
    pub(crate) fn when_live(&self) -> String {
        let live = self.live.as_ref().filter(|live| live.accepted != self.accepted);
        live.map(|live| format!(" after a render; on the live Gateway {}", live.reason)).unwrap_or_default()
    }
}

//! The fields that are read of each kind but the routes.
//!
//! A class is a plain [`Node`] here, since its wrong types have findings of their own.

use super::ingress_spec::IngressSpec;
use super::route::WrittenParentRef;
use super::tls_secret::LazyLeaf;
use crate::fields::{Field, Form, Map, Port, Reader, SAME_MAP, Stated, Text, Unchecked, fields};
use crate::findings::{Denial, Leniency};
use crate::kubernetes::{Kind, Protocol, Time, annotations};
use crate::platform::CarriedValues;
use crate::yaml::{Entry, Located, Node};

/// The field by which a Gateway admits ListenerSets.
pub const ALLOWED_LISTENERS: &str = "allowedListeners";

fields! {
    pub struct TenantSpec: WarnOfSlips {
        host: Stated = "host",
        gateway: bool = "gateway",
        class: Node = "gatewayClass",
        ingress: bool = "ingress",
    }

    pub struct TenantGatewaySpec: WarnOfSlips {
        written: Node = SAME_MAP,
        apex: Stated = "apex",
        choice: ClassChoice = SAME_MAP,
        cert_mode: Stated = "certMode",
        attached: Option<Vec<Located>> = "attachedNamespaces",
        passthrough: Option<Vec<Located>> = "tlsPassthroughServices",
        passthrough_listeners: Option<Vec<PassthroughListener>> = "tlsPassthroughListeners",
        /// This field and the next two are only compared with what the values give.
        issuer_name: Unchecked<Stated> = "issuerName",
        wildcard_secret: Unchecked<Named> = "wildcardSecretRef",
        dns01: Node = "dns01",
    }

    pub struct PassthroughListener: Refuse {
        written: Node = SAME_MAP,
        name: Stated = "name",
        port: Option<Port> = "port",
        hostname: Stated = "hostname",
    }

    pub struct ClassChoice {
        class: Node = "gatewayClassName",
    }

    pub struct Namespace {
        metadata: Unchecked<AllLabels> = "metadata",
    }

    pub struct AllLabels {
        labels: Map = "labels",
    }

    pub struct Gateway {
        metadata: Unchecked<GatewayMetadata> = "metadata",
        spec: GatewaySpec = "spec",
    }

    pub struct GatewayMetadata {
        age: Age = SAME_MAP,
        annotations: GatewayAnnotations = "annotations",
    }

    pub struct GatewayAnnotations {
        /// Of whatever type.
        apex: Node = annotations::APEX,
    }

    pub struct GatewaySpec {
        choice: ClassChoice = SAME_MAP,
        listeners: Vec<WrittenListener> = "listeners",
        allowed_listeners: Unchecked<Allowed> = ALLOWED_LISTENERS,
    }

    pub struct ListenerSet {
        metadata: Unchecked<Age> = "metadata",
        spec: ListenerSetSpec = "spec",
    }

    pub struct Age {
        created: Stated = "creationTimestamp",
    }

    pub struct ListenerSetSpec {
        parent: Unchecked<WrittenParentRef> = "parentRef",
        listeners: Vec<WrittenListener> = "listeners",
    }

    pub struct WrittenListener {
        written: Node = SAME_MAP,
        name: Option<Located> = "name",
        hostname: Unchecked<Stated> = "hostname",
        protocol: Unchecked<Stated> = "protocol",
        tls: Unchecked<ListenerTls> = "tls",
        port: Unchecked<Option<Port>> = "port",
        allowed: Unchecked<Allowed> = "allowedRoutes",
    }

    pub struct Allowed {
        namespaces: AllowedNamespaces = "namespaces",
        kinds: Vec<WrittenKind> = "kinds",
    }

    pub struct AllowedNamespaces {
        from: Stated = "from",
        selector: Option<WrittenSelector> = "selector",
    }

    pub struct WrittenSelector {
        labels: Map = "matchLabels",
        expressions: Vec<WrittenRequirement> = "matchExpressions",
    }

    pub struct WrittenRequirement {
        key: Stated = "key",
        operator: Stated = "operator",
        values: Vec<Located> = "values",
    }

    pub struct WrittenKind {
        group: Option<Located> = "group",
        kind: Stated = "kind",
    }

    pub struct ListenerTls {
        mode: Stated = "mode",
        secrets: Vec<WrittenReference> = "certificateRefs",
    }

    pub struct Named {
        name: Stated = "name",
    }

    pub struct WrittenReference {
        group: Stated = "group",
        kind: Stated = "kind",
        namespace: Stated = "namespace",
        name: Stated = "name",
    }

    pub struct CertificateSpec {
        secret_name: Stated = "secretName",
        dns_names: Unchecked<Vec<Located>> = "dnsNames",
        common_name: Unchecked<Stated> = "commonName",
        is_ca: Unchecked<bool> = "isCA",
        issuer: Unchecked<WrittenIssuerRef> = "issuerRef",
    }

    pub struct WrittenIssuerRef {
        name: Stated = "name",
        kind: Stated = "kind",
        group: Stated = "group",
    }

    pub struct GrantSpec {
        from: Unchecked<Vec<WrittenReference>> = "from",
        to: Unchecked<Vec<WrittenReference>> = "to",
    }

    pub struct ServiceSpec {
        of_type: Stated = "type",
        ports: Vec<ServicePort> = "ports",
    }

    pub struct ServicePort {
        name: Stated = "name",
        port: Option<Port> = "port",
        protocol: Stated = "protocol",
    }

    pub struct IssuerSpec {
        acme: Option<AcmeSpec> = "acme",
    }

    pub struct AcmeSpec {
        server: Unchecked<Stated> = "server",
        profile: Unchecked<Stated> = "profile",
        solvers: Vec<AcmeSolver> = "solvers",
    }

    pub struct AcmeSolver {
        http01: Option<Http01Solver> = "http01",
        dns01: Node = "dns01",
        selector: Unchecked<SolverSelector> = "selector",
    }

    pub struct SolverSelector {
        names: Vec<Located> = "dnsNames",
        zones: Vec<Located> = "dnsZones",
        labels: Map = "matchLabels",
    }

    pub struct Http01Solver {
        route: Unchecked<Option<SolverRoute>> = "gatewayHTTPRoute",
        ingress: Unchecked<Option<SolverIngress>> = "ingress",
    }

    pub struct SolverIngress {
        class_name: Stated = "ingressClassName",
        class: Stated = "class",
    }

    pub struct SolverRoute {
        parents: Vec<WrittenParentRef> = "parentRefs",
    }

    pub struct GatewayClass {
        spec: GatewayClassSpec = "spec",
        status: GatewayClassStatus = "status",
    }

    pub struct GatewayClassSpec {
        controller: Stated = "controllerName",
        parameters: Unchecked<WrittenReference> = "parametersRef",
    }

    pub struct GatewayClassStatus {
        /// Names in older versions of Gateway API, and maps with a name in newer ones.
        features: Vec<Node> = "supportedFeatures",
    }

    pub struct Secret {
        of_type: Stated = "type",
        data: Map = "data",
        string_data: Map = "stringData",
        certificate: LazyLeaf = SAME_MAP,
    }

    pub struct HelmReleaseSpec {
        values: ClassChoice = "values",
    }

    pub struct ClusterValuesSpec: WarnOfSlips {
        carried: CarriedValues = SAME_MAP,
        state: Vec<Map> = "state",
        /// The Helm release that the stream is the next revision of.
        release: Stated = "release",
        /// Asks for the Gateway of every tenant in the registry.
        asks_for_registry: bool = "registry",
        /// Warnings that are errors. That only tightens, so it counts whoever gave the values.
        deny: Vec<Text<Denial>> = "deny",
        /// Errors that are only warnings.
        warn: Vec<Text<Leniency>> = "warn",
        /// As `--wait-for-certificates`.
        waits: Option<bool> = "waitForCertificates",
        /// When `state` was looked up.
        taken_at: Option<Time> = "takenAt",
        /// The kinds of which `state` has every object that matters.
        listed: Vec<Located> = "listed",
        /// The Secrets that the chart looked for and did not find, each as `namespace/name`.
        missing_secrets: Vec<Located> = "missingSecrets",
        /// The same for ReferenceGrants.
        missing_grants: Vec<Located> = "missingGrants",
        /// The values of the revision that runs now. They tell which names were whose.
        live_values: Node = "liveValues",
        /// Asks for the admission policies.
        policy: Option<Text<PolicyAction>> = "admissionPolicy",
        /// The cluster serves admission policies, so add them if a Gateway derives listeners under isolation.
        takes_default_policy: bool = "defaultAdmissionPolicy",
    }

    pub struct SnapshotSpec {
        written: Node = SAME_MAP,
        /// How many objects follow the policies. Version 1 did not say.
        objects: Option<usize> = "objects",
        /// How many of those are Services. A render does not read them.
        services: usize = "services",
        /// Versions 1 to 3 did not say.
        taken_at: Option<Time> = "takenAt",
        /// Besides the TLS Secrets, those of these names were listed.
        secret_names: Vec<Located> = "secretNames",
        listed: Vec<Located> = "listed",
        not_served: Vec<Located> = "notServed",
        unreadable: Vec<Located> = "unreadable",
        unreadable_policies: Vec<Located> = "unreadablePolicies",
        /// Absent unless cert-manager's Deployment could be read.
        cert_manager: Option<CertManager> = "certManager",
    }

    /// Which parts of Gateway API cert-manager runs with.
    pub struct CertManager {
        serves_gateways: bool = "gateways",
        serves_listener_sets: bool = "listenerSets",
    }
}

impl Namespace {
    /// Any label, since selectors that we did not write can ask for any.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.0.get(key).as_str()
    }
}

impl GrantSpec {
    pub fn lists(&self, secret: &str) -> bool {
        self.to.iter().any(|to| to.name.text() == Some(secret))
    }
}

impl ServiceSpec {
    pub fn is_external_name(&self) -> bool {
        self.of_type.text() == Some("ExternalName")
    }

    /// The ports that a route can use. None if any may do, as for an external name.
    pub fn ports_of(&self, protocol: Protocol) -> Option<Vec<u16>> {
        if self.is_external_name() || self.ports.is_empty() {
            return None;
        }
        let is_of_it =
            |one: &&ServicePort| one.protocol.text().map_or(Protocol::Tcp, Protocol::named) == protocol;
        self.ports.iter().filter(is_of_it).map(|one| Some(one.port?.0)).collect()
    }
}

impl Secret {
    pub fn is_tls(&self) -> bool {
        self.of_type.text() == Some("kubernetes.io/tls")
    }

    /// Whether it holds more than certificates. A copy of a Secret without its key would serve nothing.
    pub fn has_data(&self) -> bool {
        let may_be_the_key = |entry: &Entry| !entry.key.ends_with(".crt") && entry.node.stated().is_some();
        [&self.data, &self.string_data].iter().any(|map| map.0.entries().iter().any(may_be_the_key))
    }
}

/// What the API server does with a request that breaks an admission policy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PolicyAction {
    Deny,
    Warn,
    Audit,
}

impl PolicyAction {
    pub const ALL: [Self; 3] = [Self::Deny, Self::Warn, Self::Audit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "Deny",
            Self::Warn => "Warn",
            Self::Audit => "Audit",
        }
    }
}

impl Form for PolicyAction {
    type Value = Self;
    const WANTED: &str = "an action";

    fn parse(text: &str) -> Result<Self, String> {
        let named = Self::ALL.into_iter().find(|action| action.name().eq_ignore_ascii_case(text));
        named.ok_or("write Deny, Warn or Audit".into())
    }
}

impl IssuerSpec {
    pub fn solvers(&self) -> &[AcmeSolver] {
        self.acme.as_ref().map_or(&[], |acme| &acme.solvers)
    }
}

impl GatewayClass {
    /// None if it lists no features at all.
    pub fn lists(&self, feature: &str) -> Option<bool> {
        let features = &self.status.features;
        let is_it = |listed: &Node| listed.as_str().or(listed.get("name").as_str()) == Some(feature);
        (!features.is_empty()).then(|| features.iter().any(is_it))
    }
}

macro_rules! bodies {
    ($($kind:ident $accessor:ident $type:ty = $key:expr;)*) => {
        /// What is read of an object besides its metadata.
        #[derive(Clone, Debug)]
        pub enum Body {
            $($kind(Box<$type>),)*
            Nothing,
        }

        impl Body {
            pub(super) fn read(kind: Kind, object: &Node, reader: &mut Reader) -> Self {
                match kind {
                    $(Kind::$kind => Self::$kind(read_boxed(object, $key, reader)),)*
                    _ => Self::Nothing,
                }
            }

            $(pub fn $accessor(&self) -> Option<&$type> {
                if let Self::$kind(body) = self { Some(body) } else { None }
            })*
        }
    };
}

bodies! {
    Namespace namespace Namespace = SAME_MAP;
    Tenant tenant TenantSpec = "spec";
    TenantGateway tenant_gateway TenantGatewaySpec = "spec";
    Gateway gateway Gateway = SAME_MAP;
    ListenerSet listener_set ListenerSet = SAME_MAP;
    Certificate certificate CertificateSpec = "spec";
    ClusterIssuer cluster_issuer IssuerSpec = "spec";
    Issuer issuer Unchecked<IssuerSpec> = "spec";
    Service service Unchecked<ServiceSpec> = "spec";
    GatewayClass gateway_class GatewayClass = SAME_MAP;
    Ingress ingress IngressSpec = "spec";
    ReferenceGrant grant GrantSpec = "spec";
    Secret secret Secret = SAME_MAP;
    HelmRelease helm_release HelmReleaseSpec = "spec";
    ClusterValues cluster_values ClusterValuesSpec = "spec";
    Snapshot snapshot SnapshotSpec = "spec";
}

fn read_boxed<T: Field + Default>(object: &Node, key: &'static str, reader: &mut Reader) -> Box<T> {
    Box::new(reader.field(object, key))
}

impl Body {
    /// The class that it names, with that field's key.
    pub fn class(&self) -> Option<(&'static str, &Node)> {
        let choice = match self {
            Self::Tenant(tenant) => return Some(("gatewayClass", &tenant.class)),
            Self::TenantGateway(request) => &request.choice,
            Self::Gateway(gateway) => &gateway.spec.choice,
            _ => &self.helm_release()?.values,
        };
        Some(("gatewayClassName", &choice.class))
    }

    /// The spec of an Issuer or a ClusterIssuer.
    pub fn any_issuer(&self) -> Option<&IssuerSpec> {
        self.cluster_issuer().or_else(|| Some(&**self.issuer()?))
    }

    /// Empty unless this is a Gateway or a ListenerSet.
    pub fn listeners(&self) -> &[WrittenListener] {
        let of_set = || self.listener_set().map_or(&[][..], |set| &set.spec.listeners);
        self.gateway().map_or_else(of_set, |gateway| &gateway.spec.listeners)
    }
}

impl WrittenListener {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.as_ref().is_some_and(|own| own.value == name)
    }

    pub fn has_port(&self, port: u16) -> bool {
        self.port.is_some_and(|own| own.0 == port)
    }
}

//! A listener that the values state: its fields, and the checks that need no Gateway.
//!
//! The API server would refuse these mistakes only after part of a release had been applied.

use std::fmt;

use super::forms::{
    AnyHostname, AnyKey, KindName, Label, Name, NamespacesFrom, OperatorName, ProtocolName, TlsMode,
};
use super::issuer_values::IssuerValues;
use super::metadata_values::LabelValue;
use super::ports::Ports;
use crate::fields::{Keyed, Map, Port, SAME_MAP, Stated, Text, fields};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, IssuerRef, Kind, Protocol};
use crate::text::{Str, near_miss, shown_as};
use crate::yaml::{Loc, Located, Node};

const ISSUER_KEY: &str = "issuerRef";

/// Gateway API's limits on one listener.
const MOST_CERTIFICATES: usize = 64;
const MOST_OPTIONS: usize = 16;
const MOST_KINDS: usize = 8;
const LONGEST_OPTION: usize = 4096;

/// The kinds of route in Gateway API's own group, each with the protocols that can carry it.
const ROUTES: [(&str, &[Protocol]); 5] = [
    ("HTTPRoute", &[Protocol::Http, Protocol::Https]),
    ("GRPCRoute", &[Protocol::Http, Protocol::Https]),
    ("TLSRoute", &[Protocol::Tls, Protocol::Https]),
    ("TCPRoute", &[Protocol::Tcp, Protocol::Tls]),
    ("UDPRoute", &[Protocol::Udp]),
];

fields! {
    pub struct ListenerValues: Refuse {
        written: Node = SAME_MAP,
        /// The name or the wildcard that it serves. It must lie in the tenant's domains.
        hostname: Option<Text<AnyHostname>> = "hostname",
        /// The class's HTTPS port by default, or its HTTP port for the protocol HTTP.
        port: Option<Port> = "port",
        /// HTTPS by default.
        protocol: Option<Text<ProtocolName>> = "protocol",
        /// Its TLS settings, as in a Gateway.
        tls: Option<TlsValues> = "tls",
        /// By default, the namespaces that may publish its hostname; without a hostname, the tenant's own.
        allowed_routes: Option<AllowedRoutesValues> = "allowedRoutes",
        /// The issuer of its own Certificate; the Gateway's by default.
        issuer: Option<IssuerValues> = ISSUER_KEY,
    }

    pub struct TlsValues: Refuse {
        /// Terminate by default.
        mode: Option<Text<TlsMode>> = "mode",
        /// Secrets to use in place of a Certificate of its own. An empty list means no certificate at all.
        certificates: Option<Vec<CertificateRefValues>> = "certificateRefs",
        /// Options for the controller.
        options: Keyed<AnyKey, Located> = "options",
        /// How clients' certificates are checked, up to Gateway API 1.3.
        _frontend_validation: Option<Map> = "frontendValidation",
    }

    pub struct CertificateRefValues: Refuse {
        written: Node = SAME_MAP,
        /// The Secret's name. Required.
        name: Option<Text<Name>> = "name",
        /// The Gateway's namespace by default. Another one must have a ReferenceGrant.
        _namespace: Option<Text<Label>> = "namespace",
        /// Secret by default.
        _kind: Option<Text<KindName>> = "kind",
        /// Empty by default.
        _group: Option<Text<Name>> = "group",
    }

    pub struct AllowedRoutesValues: Refuse {
        /// The namespaces whose routes may attach.
        namespaces: Option<NamespacesValues> = "namespaces",
        /// The kinds of route that may attach.
        kinds: Vec<RouteKindValues> = "kinds",
    }

    pub struct NamespacesValues: Refuse {
        /// Same by default, which is the Gateway's namespace.
        from: Option<Text<NamespacesFrom>> = "from",
        /// Which namespaces, with `from: Selector`.
        selector: Option<SelectorValues> = "selector",
    }

    pub struct SelectorValues: Refuse {
        /// Labels that a namespace must have.
        _labels: Keyed<AnyKey, LabelValue> = "matchLabels",
        /// Further conditions on its labels.
        expressions: Vec<RequirementValues> = "matchExpressions",
    }

    pub struct RequirementValues: Refuse {
        written: Node = SAME_MAP,
        /// The label. Required.
        key: Option<Text<AnyKey>> = "key",
        /// Required.
        operator: Option<Text<OperatorName>> = "operator",
        /// For In and NotIn.
        values: Vec<LabelValue> = "values",
    }

    pub struct RouteKindValues: Refuse {
        written: Node = SAME_MAP,
        /// Such as HTTPRoute. Required.
        kind: Option<Text<KindName>> = "kind",
        /// gateway.networking.k8s.io by default.
        group: Stated = "group",
    }
}

#[derive(Debug)]
pub struct StatedListener {
    pub name: Str,
    /// Its place in the values, such as `tenantgate.tenants.team-pay.listeners.ssh`.
    path: String,
    pub at: Loc,
    /// The listener as Gateway API spells it, without the defaults.
    pub written: Node,
    pub protocol: Protocol,
    /// None stands for the class's port.
    port: Option<u16>,
    pub hostname: Option<Located<Hostname>>,
    /// Whether it gets a Certificate of its own.
    pub orders_certificate: bool,
    pub issuer: Option<IssuerRef>,
    /// Whether it has an error of its own. Any further error would only follow from that one.
    pub has_error: bool,
}

shown_as!(StatedListener, |listener| "{}", listener.path);

impl StatedListener {
    /// `holder` is the path of the entry or the Gateway that states them.
    pub(super) fn all_in(
        listeners: Keyed<Name, ListenerValues>,
        holder: &str,
        drafts: &mut Vec<Draft>,
    ) -> Vec<Self> {
        let read = |(name, values)| Self::read(name, values, holder, drafts);
        listeners.0.into_iter().map(read).collect()
    }

    fn read(name: Str, values: Located<ListenerValues>, holder: &str, drafts: &mut Vec<Draft>) -> Self {
        let Located { value: values, at } = values;
        let path = format!("{holder}.listeners.{name}");
        let protocol = values.protocol.as_ref().map_or(Protocol::Https, |protocol| protocol.0.value);
        let tls = values.tls.clone().unwrap_or_default();
        let passes_through = tls.mode.as_ref().is_some_and(|mode| mode.0.value == "Passthrough");
        let ends_tls = matches!(protocol, Protocol::Https | Protocol::Tls) && !passes_through;
        let mut listener = Self {
            issuer: values.issuer.clone().and_then(|issuer| issuer.into_ref(&path, at, drafts)),
            name,
            path,
            at,
            written: values.written.without(ISSUER_KEY),
            protocol,
            port: values.port.map(|port| port.0),
            hostname: values.hostname.clone().map(|hostname| hostname.0),
            orders_certificate: ends_tls && tls.certificates.is_none(),
            has_error: drafts.iter().any(|draft| values.written.at.contains(draft.at) && draft.is_error()),
        };
        if !listener.has_error {
            let earlier = drafts.len();
            listener.check_protocol(&tls, passes_through, drafts);
            listener.check_certificates(&tls, drafts);
            values.allowed_routes.iter().for_each(|allowed| listener.check_allowed_routes(allowed, drafts));
            listener.has_error = drafts.len() > earlier;
        }
        listener
    }

    /// Its port on a class with these ports.
    pub fn port_on(&self, of_class: Ports) -> u16 {
        self.port.unwrap_or(of_class.default_for(self.protocol))
    }

    /// Where a field is written, or else where the listener is.
    pub fn field_at(&self, path: &str) -> Loc {
        self.written.path(path).blame().or(self.at)
    }

    pub fn states(&self, path: &str) -> bool {
        !self.written.path(path).is_null()
    }

    /// `problem` goes on from the listener's path.
    pub fn error(&self, at: Loc, problem: impl fmt::Display) -> Draft {
        Draft::new(Code::InvalidValue, at, format!("{self} {problem}"))
    }

    fn check_protocol(&self, tls: &TlsValues, passes_through: bool, drafts: &mut Vec<Draft>) {
        let protocol = self.protocol.name();
        let mut refuse = |field, problem: String, help: &'static str| {
            drafts.push(self.error(self.field_at(field), problem).help(help));
        };
        if matches!(self.protocol, Protocol::Http | Protocol::Tcp | Protocol::Udp) && self.states("tls") {
            refuse(
                "tls",
                format!("speaks {protocol}, which takes no tls"),
                "remove tls, or use HTTPS or TLS",
            );
        }
        if matches!(self.protocol, Protocol::Tcp | Protocol::Udp) && self.hostname.is_some() {
            let help = "remove the hostname; to tell connections apart by name, use the protocol TLS";
            refuse("hostname", format!("speaks {protocol}, which takes no hostname"), help);
        }
        if !self.protocol.has_hostnames() && self.port.is_none() {
            refuse("protocol", "has no port".into(), "state the port");
        }
        if self.protocol == Protocol::Https && passes_through {
            refuse("tls.mode", "speaks HTTPS, which cannot be passed through".into(), "add `protocol: TLS`");
        }
        let says_where_tls_ends = tls.mode.is_some() || tls.certificates.is_some() || self.issuer.is_some();
        if self.protocol == Protocol::Tls && !says_where_tls_ends {
            let help = "add `tls: {mode: Passthrough}` if the backend has the certificate, or `tls: {mode: Terminate}`";
            refuse("protocol", "speaks TLS, and does not say where TLS ends".into(), help);
        } else if self.orders_certificate && self.hostname.is_none() {
            let problem = "has no hostname to order a certificate for".into();
            refuse("hostname", problem, "give it a hostname, or name a Secret in tls.certificateRefs");
        }
    }

    fn check_certificates(&self, tls: &TlsValues, drafts: &mut Vec<Draft>) {
        if let Some(issuer) = self.issuer.as_ref().filter(|_| !self.orders_certificate) {
            let help =
                "remove the issuerRef; only a listener that ends TLS and has no certificateRefs orders one";
            drafts.push(self.error(issuer.at, "has an issuerRef, and orders no certificate").help(help));
        }
        let certificates = tls.certificates.as_deref().unwrap_or_default();
        for nameless in certificates.iter().filter(|one| one.name.is_none()) {
            let error = self.error(nameless.written.blame(), "has a certificateRef without a name");
            drafts.push(error.help("name the Secret"));
        }
        let ends_tls = tls.mode.as_ref().is_none_or(|mode| mode.0.value == "Terminate");
        let has_nothing = tls.certificates.as_ref().is_some_and(Vec::is_empty) && tls.options.0.is_empty();
        // An HTTPS listener may lack `tls` altogether, for a controller that finds the certificate elsewhere.
        if self.protocol == Protocol::Tls && ends_tls && has_nothing {
            let error =
                self.error(self.field_at("tls"), "ends TLS, and has neither a certificate nor options");
            drafts.push(error.help("remove the empty certificateRefs to have a certificate ordered"));
        }
        self.check_count("tls.certificateRefs", certificates.len(), MOST_CERTIFICATES, drafts);
        self.check_count("tls.options", tls.options.0.len(), MOST_OPTIONS, drafts);
        for option in tls.options.0.values().filter(|option| option.value.value.len() > LONGEST_OPTION) {
            let problem = format!("has an option of more than {LONGEST_OPTION} characters");
            drafts.push(self.error(option.at.hidden(), problem).help("shorten it"));
        }
    }

    fn check_count(&self, field: &str, count: usize, limit: usize, drafts: &mut Vec<Draft>) {
        if count > limit {
            let problem = format!("has {count} entries in {field}; the limit is {limit}");
            drafts.push(self.error(self.field_at(field), problem).help("remove some"));
        }
    }

    fn check_allowed_routes(&self, allowed: &AllowedRoutesValues, drafts: &mut Vec<Draft>) {
        self.check_count("allowedRoutes.kinds", allowed.kinds.len(), MOST_KINDS, drafts);
        drafts.extend(allowed.kinds.iter().filter_map(|kind| self.unfit_kind(kind)));
        let Some(NamespacesValues { from, selector }) = &allowed.namespaces else { return };
        let is_by_selector = from.as_ref().is_some_and(|from| from.0.value == "Selector");
        let at = self.field_at("allowedRoutes.namespaces");
        if is_by_selector && selector.is_none() {
            drafts.push(self.error(at, "has `from: Selector`, and no selector").help("add the selector"));
        } else if !is_by_selector && selector.is_some() {
            let error = self.error(at, "has a selector, which counts only with `from: Selector`");
            drafts.push(error.help("add `from: Selector`, or remove the selector"));
        }
        for requirement in selector.iter().flat_map(|selector| &selector.expressions) {
            let takes_values = requirement.operator.as_ref().map(|name| name.0.value.ends_with("In"));
            if requirement.key.is_none() || takes_values != Some(!requirement.values.is_empty()) {
                let help =
                    "give it a key and an operator; In and NotIn need values, and the others take none";
                drafts.push(
                    self.error(requirement.written.blame(), "has an invalid matchExpression").help(help),
                );
            }
        }
    }

    fn unfit_kind(&self, written: &RouteKindValues) -> Option<Draft> {
        let Some(Located { value: kind, at }) = written.kind.as_ref().map(|kind| &kind.0) else {
            let error = self.error(written.written.blame(), "lists a kind of route without its name");
            return Some(error.help("write it as {kind: HTTPRoute}"));
        };
        if written.group.text().is_some_and(|group| group != Kind::Gateway.group()) {
            return None;
        }
        let Some((_, protocols)) = ROUTES.iter().find(|(name, _)| name == kind) else {
            let error = self.error(*at, format!("lists {kind}, which is no route of Gateway API"));
            let error = error.help("state the group of that kind");
            return Some(
                near_miss(kind, ROUTES.map(|(name, _)| name)).into_iter().fold(error, Draft::did_you_mean),
            );
        };
        // Cilium needs all listeners of one port to list the same kinds, so a passthrough may list HTTP routes.
        let is_for_cilium = self.protocol == Protocol::Tls && protocols.contains(&Protocol::Https);
        if self.protocol == Protocol::Other || protocols.contains(&self.protocol) || is_for_cilium {
            return None;
        }
        let problem = format!("speaks {}, which cannot carry a {kind}", self.protocol.name());
        Some(self.error(*at, problem).help("remove that kind, or change the protocol"))
    }
}

//! The specs of the Gateway and its redirect.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::metadata::others_in;
use super::{Reference, Under};
use crate::decide::{Design, Listener, Role};
use crate::fleet::{AttachBy, Kind, Object};
use crate::marks;
use crate::names::Hostname;
use crate::text::Str;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GatewaySpec<'a> {
    gateway_class_name: &'a str,
    listeners: Vec<ListenerSpec<'a>>,
    /// Such as `addresses` and `infrastructure`.
    #[serde(flatten)]
    underived: Map<String, Json>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListenerSpec<'a> {
    name: &'a str,
    port: u16,
    protocol: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hostname: Option<&'a Hostname>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tls: Option<Tls>,
    allowed_routes: AllowedRoutes<'a>,
}

#[derive(Serialize)]
#[serde(tag = "mode", rename_all_fields = "camelCase")]
enum Tls {
    Terminate { certificate_refs: [Reference; 1] },
    Passthrough,
}

#[derive(Serialize)]
struct AllowedRoutes<'a> {
    namespaces: Namespaces<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    kinds: Vec<Reference>,
}

#[derive(Serialize)]
struct Namespaces<'a> {
    from: &'static str,
    selector: Selector<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Selector<'a> {
    MatchLabels(Under<&'a str>),
    MatchExpressions([Expression<'a>; 1]),
}

#[derive(Serialize)]
struct Expression<'a> {
    key: &'static str,
    operator: &'static str,
    values: Vec<&'a str>,
}

impl<'a> GatewaySpec<'a> {
    pub fn new(design: &'a Design, earlier: Option<&Object>) -> Self {
        let is_derived = |key: &str| key == "gatewayClassName" || key == "listeners";
        Self {
            gateway_class_name: &design.class.name,
            listeners: design.listeners.iter().map(|listener| ListenerSpec::new(design, listener)).collect(),
            underived: earlier
                .map(|earlier| others_in(earlier.node.get("spec"), is_derived))
                .unwrap_or_default(),
        }
    }
}

impl<'a> ListenerSpec<'a> {
    fn new(design: &'a Design, listener: &'a Listener) -> Self {
        let tls = match &listener.role {
            Role::Terminate { secret } => {
                Some(Tls::Terminate { certificate_refs: [Reference::to(Kind::Secret, Some(secret.clone()))] })
            }
            Role::Passthrough => Some(Tls::Passthrough),
            Role::Http | Role::Edge => None,
        };
        let allowed_routes = AllowedRoutes {
            namespaces: Namespaces { from: "Selector", selector: selector(design, listener) },
            kinds: kinds(design, listener).iter().map(|&kind| Reference::to(kind, None)).collect(),
        };
        let (port, protocol) = (listener.port(), listener.protocol());
        Self {
            name: &listener.name,
            port,
            protocol,
            hostname: listener.hostname.as_ref(),
            tls,
            allowed_routes,
        }
    }
}

fn selector<'a>(design: &'a Design, listener: &Listener) -> Selector<'a> {
    let own = design.request.namespace.as_str();
    let mut values: Vec<&str> = match (&listener.role, design.request.attach_by) {
        (Role::Http, _) => vec![own, Listener::ACME_NAMESPACE],
        (_, AttachBy::Name) => design.members.keys().map(Str::as_str).collect(),
        (_, AttachBy::Label) => return Selector::MatchLabels(Under(marks::NAMESPACE_GATEWAY, own)),
    };
    values.dedup();
    Selector::MatchExpressions([Expression { key: "kubernetes.io/metadata.name", operator: "In", values }])
}

fn kinds(design: &Design, listener: &Listener) -> &'static [Kind] {
    match listener.role {
        Role::Http => &[],
        // Cilium 1.19 drops routes when the kinds differ on one port (cilium/cilium#45559).
        _ if listener.port() == 443 && design.class.is_named_cilium() => &[Kind::HttpRoute, Kind::TlsRoute],
        Role::Passthrough => &[Kind::TlsRoute],
        _ => &[Kind::HttpRoute],
    }
}

/// A reference to a Gateway, from a route or a solver.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ParentRef<'a> {
    #[serde(flatten)]
    gateway: Reference,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    section_name: Option<&'a str>,
}

impl<'a> ParentRef<'a> {
    pub fn to(namespace: Option<&'a str>, gateway: &str, section_name: Option<&'a str>) -> Self {
        Self { gateway: Reference::to(Kind::Gateway, Some(gateway.into())), namespace, section_name }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RedirectSpec<'a> {
    parent_refs: [ParentRef<'a>; 1],
    hostnames: Vec<Hostname>,
    rules: &'static Json,
}

static REDIRECT_RULES: LazyLock<Json> = LazyLock::new(|| {
    json!([{
        "matches": [{ "path": { "type": "PathPrefix", "value": "/" } }],
        "filters": [{ "type": "RequestRedirect", "requestRedirect": { "scheme": "https", "statusCode": 301 } }],
    }])
});

impl RedirectSpec<'_> {
    pub fn new(gateway: &str, hostnames: Vec<Hostname>) -> Self {
        Self {
            parent_refs: [ParentRef::to(None, gateway, Some(Listener::HTTP))],
            hostnames,
            rules: &REDIRECT_RULES,
        }
    }
}

//! The specs of the Gateway and its redirect.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::metadata::{class_fields, others_in};
use super::references::{ParentRef, Reference};
use crate::cluster::Object;
use crate::decide::{Design, names};
use crate::kubernetes::{Hostname, Kind, Listener, ParentKind, Protocol, Selector};
use crate::text::Str;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GatewaySpec<'a> {
    gateway_class_name: &'a str,
    pub(super) listeners: Vec<ListenerSpec<'a>>,
    /// Such as `addresses` and `infrastructure`.
    #[serde(flatten)]
    underived: Map<String, Json>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListenerSpec<'a> {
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
    selector: &'a Selector,
}

impl<'a> GatewaySpec<'a> {
    pub fn new(design: &'a Design, earlier: Option<&Object>) -> Self {
        let is_derived = |key: &str| {
            key == "gatewayClassName"
                || key == "listeners"
                || earlier.is_some_and(|earlier| earlier.has_from_class(key))
        };
        let mut underived = earlier
            .and_then(|earlier| earlier.content.whole())
            .map(|whole| others_in(whole.get("spec"), is_derived))
            .unwrap_or_default();
        underived.extend(class_fields(design).map(|(key, value)| (key.into(), value)));
        Self {
            gateway_class_name: &design.class.name,
            listeners: design.listeners.iter().map(ListenerSpec::new).collect(),
            underived,
        }
    }
}

impl<'a> ListenerSpec<'a> {
    pub fn new(listener: &'a Listener) -> Self {
        let terminate = |secret: &Str| Tls::Terminate {
            certificate_refs: [Reference::to(Kind::Secret, Some(secret.clone()))
                .in_namespace(listener.secret_namespace.as_deref())],
        };
        let kinds = listener.kinds.iter().flat_map(|kinds| kinds.iter());
        Self {
            name: &listener.name,
            port: listener.port,
            protocol: listener.protocol.name(),
            hostname: listener.hostname.as_ref(),
            tls: listener
                .secret
                .as_ref()
                .map(terminate)
                .or((listener.protocol == Protocol::Tls).then_some(Tls::Passthrough)),
            allowed_routes: AllowedRoutes {
                namespaces: Namespaces { from: "Selector", selector: &listener.namespaces },
                kinds: kinds.map(|&kind| Reference::to(kind, None)).collect(),
            },
        }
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
    pub fn new(kind: ParentKind, parent: &str, hostnames: Vec<Hostname>) -> Self {
        Self {
            parent_refs: [ParentRef::to(None, parent, Some(names::HTTP_LISTENER)).of_kind(kind)],
            hostnames,
            rules: &REDIRECT_RULES,
        }
    }
}

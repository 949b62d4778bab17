//! The specs of the Gateway and its redirect.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::metadata::{class_fields, others_in};
use super::references::{ParentRef, Reference};
use crate::cluster::Object;
use crate::decide::{Design, names};
use crate::kubernetes::{Hostname, Kind, Listener, ParentKind, Protocol, Selector};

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
    tls: Option<Tls<'a>>,
    allowed_routes: AllowedRoutes<'a>,
    #[serde(flatten)]
    other_fields: Option<&'a Map<String, Json>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tls<'a> {
    mode: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    certificate_refs: Vec<CertificateRef<'a>>,
    #[serde(flatten)]
    other_fields: Option<&'a Map<String, Json>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum CertificateRef<'a> {
    Secret(Reference),
    AsWritten(&'a Json),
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

impl<'a> Tls<'a> {
    fn of(listener: &'a Listener) -> Option<Self> {
        let mode = match (listener.protocol, &listener.certificate) {
            (Protocol::Https, _) | (_, Some(_)) => "Terminate",
            (Protocol::Tls, None) => "Passthrough",
            _ => return None,
        };
        let first = listener.certificate.iter().map(|source| {
            let secret = Reference::to(Kind::Secret, Some(source.secret_name().into()));
            CertificateRef::Secret(secret.in_namespace(source.secret_namespace()))
        });
        let other = listener.other_fields.as_deref();
        let further =
            other.into_iter().flat_map(|other| &other.further_certificates).map(CertificateRef::AsWritten);
        Some(Self {
            mode,
            certificate_refs: first.chain(further).collect(),
            other_fields: other.map(|other| &other.of_tls),
        })
    }
}

impl<'a> ListenerSpec<'a> {
    pub fn new(listener: &'a Listener) -> Self {
        let kinds = listener.kinds.iter().flat_map(|kinds| kinds.iter());
        Self {
            name: &listener.name,
            port: listener.port,
            protocol: listener.protocol.name(),
            hostname: listener.hostname.as_ref(),
            tls: Tls::of(listener),
            other_fields: listener.other_fields.as_ref().map(|other| &other.of_listener),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::specs::WrittenListener;
    use crate::fields::{Field, Reader};
    use crate::yaml::{File, parse_all};

    #[test]
    fn a_listener_keeps_the_fields_that_we_do_not_interpret() {
        let text = "
name: https
port: 443
protocol: HTTPS
tls:
  mode: Terminate
  certificateRefs: [{group: '', kind: Secret, name: rsa, namespace: certs}, {name: ecdsa}]
  options: {example.com/min-version: '1.3'}
allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: pay}}}}
fieldOfALaterVersion: [1]
";
        let written = parse_all(File { id: 0, name: "", text }).unwrap().remove(0);
        let listener =
            WrittenListener::read(&written, &mut Reader::default()).unwrap().as_listener("net").unwrap();
        assert_eq!(json!(ListenerSpec::new(&listener)), written.to_json());
    }
}

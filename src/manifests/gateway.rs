//! The specs of the Gateway and its redirect.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::metadata::{fields_from_values, others_in};
use super::references::Reference;
use crate::cluster::Object;
use crate::decide::Design;
use crate::kubernetes::{CertificateSource, Hostname, Kind, Listener, Protocol, Selector};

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
#[serde(untagged)]
pub enum ListenerSpec<'a> {
    Plain(PlainListener<'a>),
    WithOtherFields(Map<String, Json>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlainListener<'a> {
    name: &'a str,
    port: u16,
    protocol: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hostname: Option<&'a Hostname>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tls: Option<Tls<'a>>,
    allowed_routes: AllowedRoutes<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tls<'a> {
    mode: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate_refs: Option<[Reference<'a>; 1]>,
}

#[derive(Serialize)]
struct AllowedRoutes<'a> {
    namespaces: Namespaces<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    kinds: Vec<Reference<'a>>,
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
                || earlier.is_some_and(|earlier| earlier.has_field_from_values(key))
        };
        let mut underived = earlier
            .and_then(|earlier| earlier.content.whole())
            .map(|whole| others_in(whole.get("spec"), is_derived))
            .unwrap_or_default();
        underived.extend(fields_from_values(design));
        Self {
            gateway_class_name: &design.class.name,
            listeners: design.listeners.iter().map(ListenerSpec::new).collect(),
            underived,
        }
    }
}

impl<'a> Tls<'a> {
    /// None for plain text. Also for an HTTPS listener that names no certificate and has no options, as on
    /// controllers that find the certificate by an annotation.
    fn of(listener: &'a Listener) -> Option<Self> {
        let has_other_fields = listener.other_fields.as_ref().is_some_and(|other| !other.of_tls.is_empty());
        let mode = match (listener.protocol, &listener.certificate) {
            (Protocol::Tls, None) => "Passthrough",
            (_, None) if !has_other_fields => return None,
            _ => "Terminate",
        };
        let reference = |source: &'a CertificateSource| {
            [Reference::to(Kind::Secret, source.secret_namespace(), source.secret_name())]
        };
        Some(Self { mode, certificate_refs: listener.certificate.as_ref().map(reference) })
    }
}

impl<'a> ListenerSpec<'a> {
    pub fn new(listener: &'a Listener) -> Self {
        let kinds = listener.kinds.iter().flat_map(|kinds| kinds.iter());
        let plain = PlainListener {
            name: &listener.name,
            port: listener.port,
            protocol: listener.protocol.name(),
            hostname: listener.hostname.as_ref(),
            tls: Tls::of(listener),
            allowed_routes: AllowedRoutes {
                namespaces: Namespaces { from: "Selector", selector: &listener.namespaces },
                kinds: kinds.copied().map(Reference::to_kind).collect(),
            },
        };
        let Some(other) = listener.other_fields.as_deref() else { return Self::Plain(plain) };
        let mut whole = json!(plain).as_object().cloned().unwrap_or_default();
        for (key, fields) in [("tls", &other.of_tls), ("allowedRoutes", &other.of_allowed_routes)] {
            if let Some(part) = whole.get_mut(key).and_then(Json::as_object_mut) {
                part.extend(fields.clone());
            }
        }
        whole.extend(other.of_listener.clone());
        Self::WithOtherFields(whole)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RedirectSpec<'a> {
    parent_refs: [Reference<'a>; 1],
    hostnames: Vec<Hostname>,
    rules: &'static Json,
}

static REDIRECT_RULES: LazyLock<Json> = LazyLock::new(|| {
    json!([{
        "matches": [{ "path": { "type": "PathPrefix", "value": "/" } }],
        "filters": [{ "type": "RequestRedirect", "requestRedirect": { "scheme": "https", "statusCode": 301 } }],
    }])
});

impl<'a> RedirectSpec<'a> {
    pub fn new(
        kind: Kind,
        parent: &'a str,
        pin: (Option<&'a str>, Option<u16>),
        hostnames: Vec<Hostname>,
    ) -> Self {
        let parent = Reference::to(kind, None, parent).pinned(pin);
        Self { parent_refs: [parent], hostnames, rules: &REDIRECT_RULES }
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
  certificateRefs: [{group: '', kind: Secret, name: rsa, namespace: certs}, {group: '', kind: Secret, name: ecdsa}]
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

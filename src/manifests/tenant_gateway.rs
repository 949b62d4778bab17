//! The spec of the TenantGateway that Cozystack's controller reads.

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::references::Under;
use crate::cluster::{OwnPort, Request};
use crate::decide::Design;
use crate::kubernetes::{Hostname, Kind};
use crate::platform::Provider;
use crate::text::Str;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TenantGatewaySpec<'a> {
    apex: &'a Hostname,
    gateway_class_name: &'a str,
    cert_mode: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    issuer_name: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wildcard_secret_ref: Option<Under<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dns01: Option<Dns01<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    attached_namespaces: &'a [Str],
    #[serde(skip_serializing_if = "Option::is_none")]
    tls_passthrough_services: Option<Vec<&'a Str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tls_passthrough_listeners: Option<Json>,
}

#[derive(Serialize)]
struct Dns01<'a> {
    provider: &'static str,
    #[serde(flatten)]
    settings: Under<&'a Provider>,
}

impl<'a> TenantGatewaySpec<'a> {
    pub fn new(design: &'a Design) -> Self {
        let wildcard_secret_ref = design.mode.secret().map(|secret| Under("name", secret));
        let dns01 = design
            .own_issuer()
            .and_then(|issuer| issuer.provider)
            .map(|provider| Dns01 { provider: provider.name(), settings: Under(provider.name(), provider) });
        let services = || design.passthrough.iter().map(|(service, _)| service).collect();
        Self {
            apex: &design.apex,
            gateway_class_name: &design.class.name,
            cert_mode: design.mode.name(),
            issuer_name: design.own_issuer().map(|issuer| issuer.acme.name()),
            wildcard_secret_ref,
            dns01,
            attached_namespaces: &design.attached,
            tls_passthrough_services: (!design.class.is_edge).then(services),
            tls_passthrough_listeners: own_ports(design.request),
        }
    }
}

/// As the TenantGateway of the input wrote them, or else as the Gateway recorded them.
fn own_ports(request: &Request) -> Option<Json> {
    if let Some(spec) = request.form(Kind::TenantGateway).and_then(|form| form.body.tenant_gateway()) {
        return Some(spec.passthrough_listeners.as_ref()?.iter().map(|own| own.written.to_json()).collect());
    }
    let entry = |own: &OwnPort| json!({ "name": own.name, "port": own.port, "hostname": own.hostname });
    (!request.own_ports.is_empty()).then(|| request.own_ports.iter().map(entry).collect())
}

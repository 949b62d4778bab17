//! The spec of the TenantGateway that Cozystack's controller reads.

use serde_json::{Value as Json, json};

use crate::decide::{CertMode, Design};

pub fn spec(design: &Design) -> Json {
    let mut spec =
        json!({ "apex": design.apex, "gatewayClassName": design.class.name, "certMode": design.mode.name() });
    if let Some(acme) = design.mode.acme() {
        spec["issuerName"] = json!(acme);
    }
    match &design.mode {
        CertMode::ExistingSecret { secret } => spec["wildcardSecretRef"] = json!({ "name": secret }),
        CertMode::Dns01 { provider, .. } => {
            spec["dns01"] =
                json!({ "provider": provider.name(), provider.name(): json!(provider)[provider.name()] });
        }
        CertMode::Edge | CertMode::Http01 { .. } => {}
    }
    if !design.attached.is_empty() {
        spec["attachedNamespaces"] = json!(design.attached);
    }
    if !design.mode.is_edge() {
        spec["tlsPassthroughServices"] =
            design.passthrough.iter().map(|(service, _)| service.as_str()).collect();
    }
    spec
}

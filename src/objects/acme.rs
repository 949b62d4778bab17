//! The specs of cert-manager's Issuer and Certificates.

use serde_json::{Value as Json, json};

use super::parent_ref;
use crate::decide::{Acme, CertMode, Certificate, Design, Listener};
use crate::fleet::Kind;
use crate::names;

pub fn issuer(design: &Design, acme: Acme) -> Json {
    let request = design.request;
    let solver = match &design.mode {
        CertMode::Dns01 { provider, .. } => json!({ "dns01": provider }),
        _ => {
            let parent = parent_ref(Some(&request.namespace), &request.name, Some(Listener::HTTP));
            json!({ "http01": { "gatewayHTTPRoute": { "parentRefs": [parent] } } })
        }
    };
    json!({
        "acme": {
            "server": acme.server(),
            "privateKeySecretRef": { "name": names::account_secret(&request.name) },
            "solvers": [solver],
        },
    })
}

pub fn certificate(gateway: &str, certificate: &Certificate) -> Json {
    json!({
        "secretName": certificate.name,
        "issuerRef": { "group": Kind::Issuer.group(), "kind": Kind::Issuer, "name": names::issuer(gateway) },
        "dnsNames": certificate.dns_names,
    })
}

//! The specs of cert-manager's Issuer and Certificates.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::metadata::{others_in, without_nulls};
use super::references::{Reference, Under};
use crate::cluster::Object;
use crate::decide::{Design, OwnIssuer, names};
use crate::kubernetes::{Certificate, Hostname, IssuerRef, Kind};
use crate::platform::{Platform, Provider};
use crate::text::Str;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AcmeSpec<'a> {
    server: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    email: Option<&'a str>,
    private_key_secret_ref: Under<Str>,
    solvers: Vec<Solver<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Solver<'a> {
    Dns01(Under<&'a Provider>),
    Http01(Under<Under<[Reference<'a>; 1]>>),
    #[serde(untagged)]
    Kept(Json),
}

impl<'a> AcmeSpec<'a> {
    pub fn new(design: &'a Design, issuer: OwnIssuer<'a>, email: Option<&'a str>) -> Self {
        let request = design.request;
        let solver = match issuer.provider {
            Some(provider) => Solver::Dns01(Under(provider.name(), provider)),
            _ => {
                let parent = Reference::to(Kind::Gateway, Some(&request.namespace), &request.name);
                let parent = parent.pinned(design.http_pin());
                Solver::Http01(Under("gatewayHTTPRoute", Under("parentRefs", [parent])))
            }
        };
        let private_key_secret_ref = Under("name", names::account_secret(&request.name));
        let solvers = std::iter::once(solver).chain(kept_solver(design, issuer).map(Solver::Kept)).collect();
        Self { server: issuer.acme.server(), email, private_key_secret_ref, solvers }
    }
}

/// While a move to the other solver waits, the Certificates that still serve go on being renewed by their own.
fn kept_solver(design: &Design, issuer: OwnIssuer) -> Option<Json> {
    let (kept, name) = (&design.waiting.as_ref()?.kept, names::issuer(&design.request.name));
    let live = kept.iter().find(|one| one.kind == Kind::Issuer && one.name == name)?;
    let other_type = if issuer.provider.is_some() { "http01" } else { "dns01" };
    let solvers = live.content.whole()?.path("spec.acme.solvers").items();
    let settings = solvers.iter().map(|solver| solver.get(other_type)).find(|settings| settings.is_map())?;
    let names = BTreeSet::from_iter(kept.iter().flat_map(|certificate| certificate.dns_names()));
    Some(json!({ other_type: settings.to_json(), "selector": { "dnsNames": names } }))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CertificateSpec<'a> {
    secret_name: &'a str,
    issuer_ref: &'a IssuerRef,
    dns_names: &'a [Hostname],
    /// From `certificateSpec`.
    #[serde(flatten)]
    further: Option<Box<Map<String, Json>>>,
}

impl<'a> CertificateSpec<'a> {
    pub fn new(platform: &Platform, certificate: &'a Certificate) -> Self {
        let further = &platform.certificates.spec;
        Self {
            further: further.is_map().then(|| others_in(further, |_| false).into()),
            secret_name: &certificate.name,
            issuer_ref: &certificate.issuer,
            dns_names: &certificate.dns_names,
        }
    }
}

/// The spec of a live Certificate or Issuer. The API server sorts the keys, so those of a Certificate are
/// put back into our order. A rendered file then shows no change where there is none.
pub fn live_spec(platform: &Platform, live: &Object) -> Json {
    let Json::Object(spec) = without_nulls(live.kept_spec(platform)) else { return Json::Null };
    let mut fields = Vec::from_iter(spec);
    let order = Certificate::FIELDS;
    fields.sort_by_key(|(key, _)| order.iter().position(|known| known == key).unwrap_or(order.len()));
    fields.into_iter().collect()
}

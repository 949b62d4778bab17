//! The specs of cert-manager's Issuer and Certificates.

use serde::Serialize;

use super::references::{ParentRef, Under};
use crate::cluster::Request;
use crate::decide::{OwnIssuer, names};
use crate::kubernetes::{Certificate, Hostname, IssuerRef};
use crate::platform::Provider;
use crate::text::Str;

#[derive(Serialize)]
pub struct IssuerSpec<'a> {
    acme: AcmeSpec<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AcmeSpec<'a> {
    server: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    email: Option<&'a str>,
    private_key_secret_ref: Under<Str>,
    solvers: [Solver<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Solver<'a> {
    Dns01(Under<&'a Provider>),
    Http01(Under<Under<[ParentRef<'a>; 1]>>),
}

impl<'a> IssuerSpec<'a> {
    pub fn new(request: &'a Request, issuer: OwnIssuer<'a>, email: Option<&'a str>) -> Self {
        let solver = match issuer.provider {
            Some(provider) => Solver::Dns01(Under(provider.name(), provider)),
            _ => {
                let parent =
                    ParentRef::to(Some(&request.namespace), &request.name, Some(names::HTTP_LISTENER));
                Solver::Http01(Under("gatewayHTTPRoute", Under("parentRefs", [parent])))
            }
        };
        let private_key_secret_ref = Under("name", names::account_secret(&request.name));
        Self {
            acme: AcmeSpec { server: issuer.acme.server(), email, private_key_secret_ref, solvers: [solver] },
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CertificateSpec<'a> {
    secret_name: &'a str,
    issuer_ref: &'a IssuerRef,
    dns_names: &'a [Hostname],
}

impl<'a> CertificateSpec<'a> {
    pub fn new(certificate: &'a Certificate) -> Self {
        Self {
            secret_name: &certificate.name,
            issuer_ref: &certificate.issuer,
            dns_names: &certificate.dns_names,
        }
    }
}

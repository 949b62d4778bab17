//! The objects that a design stands for. Every field that the API server would
//! default is written out, or GitOps tools would show permanent drift.

mod acme;
mod amendment;
mod gateway;
mod metadata;
mod tenant_gateway;

use serde::Serialize;
use serde_json::{Value as Json, json};

pub use amendment::{Amendment, amended, namespace_labels, solvers};
pub use metadata::{SERVER_SET, replica};

use self::acme::{CertificateSpec, IssuerSpec};
use self::gateway::{GatewaySpec, RedirectSpec};
use self::metadata::Metadata;
use self::tenant_gateway::TenantGatewaySpec;
use crate::decide::Design;
use crate::fleet::{Kind, Object};
use crate::text::Str;
use crate::{Emit, names};

/// An object on its way out.
#[derive(Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "the large one is the common one")]
pub enum Manifest<'a> {
    Derived(Derived<'a>),
    Other(Json),
}

/// One object of a Gateway's set.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Derived<'a> {
    api_version: &'static str,
    pub kind: Kind,
    pub metadata: Metadata<'a>,
    spec: Spec<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Spec<'a> {
    TenantGateway(TenantGatewaySpec<'a>),
    Gateway(GatewaySpec<'a>),
    Issuer(IssuerSpec<'a>),
    Certificate(CertificateSpec<'a>),
    Redirect(RedirectSpec<'a>),
}

/// The set for `design`, in the order of the output. What is foreign in the
/// `earlier` object of a kind and name is kept.
pub fn derive<'a>(
    design: &'a Design,
    emit: Emit,
    earlier: impl Fn(Kind, &str) -> Option<&'a Object>,
) -> Vec<Derived<'a>> {
    let gateway = &design.request.name;
    let mut set = Vec::with_capacity(design.certificates.len() + 4);
    let mut add = |kind: Kind, name: Str, spec| {
        let earlier = earlier(kind, &name);
        let metadata = metadata::of_derived(kind, name, design, earlier);
        set.push(Derived { api_version: kind.head().api_version, kind, metadata, spec });
    };
    if emit != Emit::Objects {
        add(Kind::TenantGateway, gateway.clone(), Spec::TenantGateway(TenantGatewaySpec::new(design)));
    }
    if emit != Emit::TenantGateway {
        add(
            Kind::Gateway,
            gateway.clone(),
            Spec::Gateway(GatewaySpec::new(design, earlier(Kind::Gateway, gateway))),
        );
        if let Some(acme) = design.mode.acme() {
            add(Kind::Issuer, names::issuer(gateway), Spec::Issuer(IssuerSpec::new(design, acme)));
        }
        for certificate in &design.certificates {
            add(
                Kind::Certificate,
                certificate.name.clone(),
                Spec::Certificate(CertificateSpec::new(gateway, certificate)),
            );
        }
        for (index, hostnames) in design.redirects().into_iter().enumerate() {
            add(
                Kind::HttpRoute,
                names::redirect(gateway, index),
                Spec::Redirect(RedirectSpec::new(gateway, hostnames)),
            );
        }
    }
    set
}

pub fn head(kind: Kind) -> Json {
    json!({ "apiVersion": kind.head().api_version, "kind": kind })
}

/// A kind, or with a name, one object of it.
#[derive(Serialize)]
struct Reference {
    group: &'static str,
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Str>,
}

impl Reference {
    fn to(kind: Kind, name: Option<Str>) -> Self {
        Self { group: kind.group(), kind, name }
    }
}

/// A map with one entry, for the many wrappers that the APIs have.
struct Under<T>(&'static str, T);

impl<T: Serialize> Serialize for Under<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, &self.1)])
    }
}

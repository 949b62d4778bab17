//! The objects that a design stands for. Every field that the API server would
//! default is written out, or GitOps tools would show permanent drift.

mod acme;
mod admission;
mod amendment;
mod gateway;
mod grant;
mod listener_set;
mod metadata;
mod references;
mod replica;
mod tenant_gateway;

use serde::Serialize;
use serde_json::Value as Json;

pub use admission::admission;
pub use amendment::{Amendment, amended, amendments};
pub use listener_set::{converted, parent_refs};
pub use metadata::{fill_in_address_types, without_nulls};
pub use references::head;
pub use replica::replica;

use self::acme::{AcmeSpec, CertificateSpec};
use self::gateway::{GatewaySpec, RedirectSpec};
use self::listener_set::ListenerSetSpec;
use self::metadata::Metadata;
use self::references::Under;
use self::tenant_gateway::TenantGatewaySpec;
use crate::cluster::Object;
use crate::decide::{BroughtSet, Design, Emit, Wanted, names};
use crate::kubernetes::Kind;
use crate::platform::Platform;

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
    ListenerSet(ListenerSetSpec<'a>),
    Issuer(Under<AcmeSpec<'a>>),
    Certificate(CertificateSpec<'a>),
    Redirect(RedirectSpec<'a>),
    Other(Json),
}

impl Derived<'_> {
    pub fn without_listeners(mut self) -> Self {
        match &mut self.spec {
            Spec::Gateway(gateway) => gateway.listeners.clear(),
            Spec::ListenerSet(set) => set.listeners.clear(),
            _ => {}
        }
        self
    }
}

/// A ListenerSet on the Gateway of `design`, with its Certificate and its redirect.
pub fn derive_set<'a>(
    platform: &'a Platform,
    design: &'a Design,
    set: &'a BroughtSet,
    earlier: impl Fn(Kind, &str) -> Option<&'a Object>,
) -> Vec<Derived<'a>> {
    let part = |kind: Kind| {
        let spec = match kind {
            Kind::ListenerSet => Spec::ListenerSet(ListenerSetSpec::new(&set.listeners, design.request.id())),
            Kind::Certificate => Spec::Certificate(CertificateSpec::new(platform, set.certificate()?)),
            _ if !set.has_redirect => return None,
            _ => Spec::Redirect(RedirectSpec::new(
                Kind::ListenerSet,
                &set.name,
                (Some(names::HTTP_LISTENER), None),
                vec![set.hostname.clone()],
            )),
        };
        let name = names::set_part(kind, &set.name);
        let earlier = earlier(kind, &name);
        let metadata = metadata::of_set_part(platform, kind, set, name, &design.request.name, earlier);
        Some(Derived { api_version: kind.head().api_version, kind, metadata, spec })
    };
    Kind::OF_SET.into_iter().filter_map(part).collect()
}

/// The set for `design`, in the order of the output. What is foreign in the
/// `earlier` object of a kind and name is kept.
pub fn derive<'a>(
    platform: &'a Platform,
    design: &'a Design,
    emit: Emit,
    earlier: impl Fn(Kind, &str) -> Option<&'a Object>,
) -> Vec<Derived<'a>> {
    let gateway = &design.request.name;
    let email = platform.certificates.acme_email.as_deref();
    let mut set = Vec::with_capacity(design.listeners.len() + 3);
    let mut add = |kind: Kind, metadata, spec| {
        set.push(Derived { api_version: kind.head().api_version, kind, metadata, spec });
    };
    if emit != Emit::Objects {
        let metadata = metadata::of_tenant_gateway(design, earlier(Kind::TenantGateway, gateway));
        add(Kind::TenantGateway, metadata, Spec::TenantGateway(TenantGatewaySpec::new(design)));
    }
    if emit != Emit::TenantGateway {
        for (name, wanted) in design.wanted() {
            let (kind, earlier) = (wanted.kind(), earlier(wanted.kind(), &name));
            let metadata = metadata::of_wanted(platform, design, &wanted, name, earlier);
            let spec = match wanted {
                Wanted::Gateway => Spec::Gateway(GatewaySpec::new(design, earlier)),
                Wanted::Set(listeners) => {
                    Spec::ListenerSet(ListenerSetSpec::new(listeners, design.request.id()))
                }
                Wanted::Issuer(issuer) => Spec::Issuer(Under("acme", AcmeSpec::new(design, issuer, email))),
                Wanted::Certificate(certificate) => {
                    Spec::Certificate(CertificateSpec::new(platform, certificate))
                }
                Wanted::Redirect(hostnames) => {
                    Spec::Redirect(RedirectSpec::new(Kind::Gateway, gateway, design.http_pin(), hostnames))
                }
                Wanted::Grant { secrets, .. } => Spec::Other(grant::grant_spec(design, &secrets)),
                Wanted::Kept(live) => Spec::Other(acme::live_spec(platform, live)),
            };
            add(kind, metadata, spec);
        }
    }
    set
}

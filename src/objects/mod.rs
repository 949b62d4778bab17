//! The objects that a design stands for. Every field that the API server would
//! default is written out, or GitOps tools would show permanent drift.

mod acme;
mod amendment;
mod gateway;
mod metadata;
mod tenant_gateway;

use serde_json::{Value as Json, json};

pub use amendment::{Amendment, amended, namespace_labels, solvers};
pub use metadata::{SERVER_SET, replica};

use crate::decide::Design;
use crate::fleet::{Kind, Object};
use crate::{Emit, names};

/// One object of a Gateway's set.
pub struct Derived {
    pub kind: Kind,
    pub name: crate::text::Str,
    pub spec: Json,
}

/// The set for `design`, in the order of the output.
pub fn derive(design: &Design, emit: Emit) -> Vec<Derived> {
    let gateway = &design.request.name;
    let mut set = Vec::new();
    let mut add = |kind, name, spec| set.push(Derived { kind, name, spec });
    if emit != Emit::Objects {
        add(Kind::TenantGateway, gateway.clone(), tenant_gateway::spec(design));
    }
    if emit != Emit::TenantGateway {
        add(Kind::Gateway, gateway.clone(), gateway::spec(design));
        if let Some(acme) = design.mode.acme() {
            add(Kind::Issuer, names::issuer(gateway), acme::issuer(design, acme));
        }
        for certificate in &design.certificates {
            add(Kind::Certificate, certificate.name.clone(), acme::certificate(gateway, certificate));
        }
        for (index, hostnames) in design.redirects().iter().enumerate() {
            add(Kind::HttpRoute, names::redirect(gateway, index), gateway::redirect(gateway, hostnames));
        }
    }
    set
}

impl Derived {
    /// The whole object, with what is foreign in `earlier` kept.
    pub fn into_object(mut self, design: &Design, earlier: Option<&Object>) -> Json {
        if let (Kind::Gateway, Some(earlier), Some(spec)) = (self.kind, earlier, self.spec.as_object_mut()) {
            let underived = earlier.node.get("spec").entries().iter().filter(|entry| !entry.node.is_null());
            for entry in underived {
                spec.entry(entry.key.as_str())
                    .or_insert_with(|| metadata::without_nulls(entry.node.to_json()));
            }
        }
        let mut object = head(self.kind);
        object["metadata"] = metadata::of_derived(self.kind, &self.name, design, earlier);
        object["spec"] = self.spec;
        object
    }
}

pub fn head(kind: Kind) -> Json {
    json!({ "apiVersion": kind.head().api_version, "kind": kind.name() })
}

/// A reference to a Gateway, from a route or a solver.
fn parent_ref(namespace: Option<&str>, gateway: &str, section: Option<&str>) -> Json {
    let mut reference =
        json!({ "group": Kind::Gateway.group(), "kind": Kind::Gateway.name(), "name": gateway });
    for (key, value) in [("namespace", namespace), ("sectionName", section)] {
        if let Some(value) = value {
            reference[key] = value.into();
        }
    }
    reference
}

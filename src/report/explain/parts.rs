//! The parts that a hostname's way has alike, whether it leads through a Gateway or an Ingress.

use super::model::{Backend, Issuance};
use crate::cluster::Object;
use crate::cluster::references::Reference;
use crate::decide::serving::{Flaw, Health, Order, Resolution, Serving, Signer, Solver};
use crate::findings::Code;
use crate::kubernetes::Hostname;

pub fn status(health: Health) -> (&'static str, Option<Code>) {
    match health {
        Health::Works => ("Works", None),
        Health::Unknown => ("Unknown", None),
        Health::Fails(code) => ("Fails", Some(code)),
        Health::NoRoute => ("NoRoute", None),
    }
}

pub fn issuance<'a>(serving: &'a Serving<'a>, order: &Order<'a>, host: &Hostname) -> Issuance {
    let signer = serving.signer_of(order);
    let name = order.names.iter().find(|listed| listed.covers(host));
    Issuance {
        certificate: format!("{}/{}", order.namespace, order.name()),
        issuer: order.issuer.as_ref().map(|issuer| issuer.shown(order.namespace)),
        issuer_exists: match signer {
            Signer::Own(_) | Signer::Seen(_) => Some(true),
            Signer::Missing => Some(false),
            Signer::Unknown => None,
        },
        solver: name.and_then(|name| signer.solver_for(serving.cx(), order, name)).map(
            |solver| match solver {
                Ok(Solver::Dns01) => "dns01",
                Ok(Solver::Route(_)) => "http01-route",
                Ok(Solver::Ingress { .. }) => "http01-ingress",
                Err(_) => "none",
            },
        ),
    }
}

pub fn backend<'a>(serving: &'a Serving<'a>, route: &Object, backend: &Reference) -> Backend {
    let target = backend.target(&route.namespace);
    Backend {
        route: route.to_string(),
        kind: target.of_type.kind.into(),
        namespace: target.namespace.into(),
        name: target.name.into(),
        port: backend.port,
        status: match serving.resolve(route.into(), backend) {
            Resolution::Found => "Found",
            Resolution::Fails(Flaw::NotGranted) => "RefNotPermitted",
            Resolution::Fails(Flaw::LacksPort { .. } | Flaw::LacksSection(_)) => "PortMissing",
            Resolution::Fails(flaw) if !flaw.is_a_guess() => "Missing",
            Resolution::Fails(_) | Resolution::Unknown => "Unknown",
        },
    }
}

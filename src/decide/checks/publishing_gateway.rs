//! What the platform's own endpoints and ClusterIssuers need of the publishing tenant's Gateway.

use crate::cluster::ParentRef;
use crate::decide::gateway::SHIPPED_SERVICES;
use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, ParentId};
use crate::text::{join, quote};

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    if design.request.id() == ParentId::gateway(&cx.platform.publishing.namespace, cx.gateway_name()) {
        drafts.extend(unpublished_endpoints(cx, design));
        solver_pins(cx, design, drafts);
    }
}

fn unpublished_endpoints(cx: Context, design: &Design) -> Option<Draft> {
    let lost = SHIPPED_SERVICES.iter().filter(|service| cx.platform.publishing.exposes(service));
    let lost = join(lost.map(|service| format!("{service}.{}", design.apex)));
    (design.class.is_edge && cx.platform.publishing.is_on_gateway && !lost.is_empty()).then(|| {
        let message = format!(
            "the publishing tenant {} is on the edge class {}, which has no passthrough, so these are not \
             served: {lost}",
            design.request.namespace,
            quote(&design.class.name)
        );
        Draft::new(Code::EndpointUnpublished, design.class.at, message).subject(lost)
    })
}

/// ClusterIssuers that we do not derive, and whose HTTP-01 solver names a listener that the Gateway lacks.
fn solver_pins(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let request = design.request;
    for issuer in cx.cluster.inventory.of_kind(Kind::ClusterIssuer).iter().filter(|issuer| !issuer.is_ours())
    {
        let solvers = issuer.body.cluster_issuer().into_iter().flat_map(|spec| spec.solvers());
        let routes = solvers.flat_map(|solver| &solver.http01).flat_map(|solver| &*solver.route);
        let parents = routes.flat_map(|route| route.parents.clone());
        let parents = parents.filter_map(ParentRef::new);
        for parent in parents.filter(|parent| parent.id(&issuer.namespace) == request.id()) {
            if let Some(section) = parent
                .section
                .filter(|section| design.listeners.iter().all(|listener| listener.name != section.value))
            {
                let message = format!(
                    "the HTTP-01 solver of {issuer} names the listener {}, which {} lacks",
                    quote(&section.value),
                    request.id()
                );
                drafts.push(issuer.apply_allow(Draft::new(Code::SolverPinMismatch, section.at, message)));
            }
        }
    }
}

//! Someone's Certificate from one of our ClusterIssuers, whose HTTP-01 challenge cannot attach.
//!
//! cert-manager makes the challenge's route in the Certificate's namespace, and the ClusterIssuer sends it
//! to the publishing tenant's Gateway.

use crate::cluster::Object;
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, ParentId};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    if !cx.platform.publishing.is_on_gateway {
        return;
    }
    // Our own Certificates tell the solver which Gateway to use.
    let certificates = cx.cluster.inventory.of_kind(Kind::Certificate).iter().filter(|one| !one.is_managed());
    drafts.extend(certificates.filter_map(|certificate| challenge_not_admitted(cx, decision, certificate)));
}

fn challenge_not_admitted(cx: Context, decision: &Decision, certificate: &Object) -> Option<Draft> {
    let (publishing, namespace) = (&cx.platform.publishing, &certificate.namespace);
    let named = &certificate.body.certificate()?.issuer;
    let name = named.name.get().filter(|_| named.kind.text() == Some(Kind::ClusterIssuer.name()))?;
    let issuer =
        cx.cluster.inventory.get(Kind::ClusterIssuer, "", &name.value).filter(|issuer| issuer.is_ours())?;
    // If the issuer also has a DNS solver, cert-manager may never choose the HTTP-01 one.
    let spec = issuer.body.cluster_issuer()?;
    let solves_by_http = spec.acme.is_some() && spec.solvers().iter().all(|solver| solver.http01.is_some());
    let gateway = ParentId::gateway(&publishing.namespace, cx.gateway_name());
    let is_admitted = match decision.design(gateway) {
        Some(design) if design.class.is_edge => design.is_member(namespace),
        _ => {
            *namespace == publishing.namespace
                || cx.platform.conventions.challenge_namespaces.contains(namespace)
        }
    };
    (solves_by_http && !is_admitted && !namespace.is_empty()).then(|| {
        let message = format!(
            "{certificate} uses {issuer}, and {gateway} does not admit its challenge's route from \
             {namespace}"
        );
        certificate.about(Draft::new(Code::ChallengeNotAdmitted, name.at, message), namespace)
    })
}

//! Certificates with a name for which their ACME issuer has no solver that works.

use crate::decide::serving::{NoSolver, Obstacle, Order, Orderer, Serving, Signer};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;

const NAME_THE_GATEWAY: &str = "`http01: {gatewayHTTPRoute: {parentRefs: [{name: GATEWAY, namespace: NAMESPACE}]}}`, with the Gateway \
     that serves the name over plain HTTP";

pub fn check(serving: &Serving, order: &Order, drafts: &mut Vec<Draft>) {
    let signer = serving.signer_of(order);
    let (Some((name, obstacle)), Some(named)) = (serving.obstacle(order, signer), &order.issuer) else {
        return;
    };
    let (why, help) = worded(obstacle, order, name);
    let issuer = named.shown(order.namespace);
    let message =
        format!("the {issuer} can neither issue nor renew {order}, because of its name {name}: {why}");
    // The Certificates of one Gateway share a finding.
    let subject = match order.by {
        Orderer::Us(parent, _) => format!("{issuer} {parent} {why}"),
        _ => format!("{issuer} {order} {why}"),
    };
    let mut draft = Draft::new(Code::CertificateNotIssuable, named.at.or(order.at()), message);
    if let Signer::Seen(issuer) = signer {
        draft = issuer.apply_allow(if issuer.is_input() { draft.moved_to(issuer.at) } else { draft });
    }
    let hostnames = serving.users().of_secret(order.namespace, order.secret);
    drafts.push(order.about(draft.help(help).subject(subject).breaks(hostnames)));
}

/// The reason and the advice.
fn worded(obstacle: Obstacle, order: &Order, name: &Hostname) -> (&'static str, String) {
    match obstacle {
        Obstacle::NoSolver(NoSolver::NoneSelectsIt) => {
            let (domain, of_type) = match name.as_str().strip_prefix("*.") {
                Some(domain) => (domain, "dns01 "),
                None => (name.as_str(), ""),
            };
            (
                "no solver's selector matches that name",
                format!("give the issuer a {of_type}solver with `selector: {{dnsZones: [{domain}]}}`"),
            )
        }
        Obstacle::NoSolver(NoSolver::OnlyHttp01) => (
            "a wildcard needs DNS-01, and only HTTP-01 solvers select it",
            "give the issuer a dns01 solver, or order the certificate for single names".into(),
        ),
        Obstacle::NoGateway => (
            "its solver makes an HTTPRoute, and nothing says which Gateway that route is for",
            format!("write the solver as {NAME_THE_GATEWAY}"),
        ),
        Obstacle::BypassedIngress => {
            let solver = if order.directs_challenges() {
                "`http01: {gatewayHTTPRoute: {}}`"
            } else {
                NAME_THE_GATEWAY
            };
            let help = format!(
                "replace the solver with {solver}; if Ingresses still need the old one, keep both, and have the \
                 new one select the Gateway's names by dnsNames"
            );
            ("its solver answers the challenge through an Ingress, while a Gateway serves that name", help)
        }
    }
}

//! Certificates that their issuer cannot issue, although it exists.

use crate::cluster::ParentRef;
use crate::decide::serving::{NoSolver, Obstacle, Order, Orderer, Refusal, Serving, Signer};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, ParentKind, annotations};
use crate::text::quote;
use crate::yaml::Loc;

const NAME_THE_GATEWAY: &str = "`http01: {gatewayHTTPRoute: {parentRefs: [{name: GATEWAY, namespace: NAMESPACE}]}}`, with the Gateway \
     that serves the name over plain HTTP";

pub fn check(serving: &Serving, order: &Order, drafts: &mut Vec<Draft>) {
    let signer = serving.signer_of(order);
    let (Some((name, obstacle)), Some(named)) = (serving.obstacle(order, signer), &order.issuer) else {
        return;
    };
    let (why, help) = worded(&obstacle, order, name.map_or("", Hostname::as_str));
    let issuer = named.shown(order.namespace);
    let because = name.map(|name| format!(", because of its name {name}")).unwrap_or_default();
    let message = format!("the {issuer} can neither issue nor renew {order}{because}: {why}");
    // The Certificates of one Gateway share a finding.
    let subject = match order.by {
        Orderer::Us(parent, _) => format!("{issuer} {parent} {why}"),
        _ => format!("{issuer} {order} {why}"),
    };
    let of_issuer = if let Signer::Seen(issuer) = signer { Some(issuer) } else { None };
    let at = match (&obstacle, of_issuer) {
        (Obstacle::Unattached(parent, refusal), _) => place_in(parent, *refusal),
        (Obstacle::CommonNameNotListed(common), _) => common.at,
        (Obstacle::NoSolver(_) | Obstacle::NoGateway | Obstacle::BypassedIngress, Some(issuer))
            if issuer.is_input() =>
        {
            issuer.at
        }
        _ => named.at.or(order.at()),
    };
    let draft = Draft::new(Code::CertificateNotIssuable, at, message);
    let draft = of_issuer.into_iter().fold(draft, |draft, issuer| issuer.apply_allow(draft));
    let hostnames = serving.users().of_secret(order.namespace, order.secret);
    drafts.push(order.about(draft.help(help).subject(subject).breaks(hostnames)));
}

fn place_in(parent: &ParentRef, refusal: Refusal) -> Loc {
    match (refusal, &parent.section) {
        (Refusal::ParentMissing { is_elsewhere: true }, _) => parent.namespace_at,
        (Refusal::NoPlainListener, Some(section)) => section.at,
        _ => parent.at,
    }
}

/// The reason and the advice.
fn worded(obstacle: &Obstacle, order: &Order, name: &str) -> (String, String) {
    let (why, help) = match obstacle {
        Obstacle::NoSolver(NoSolver::NoneSelectsIt) => {
            let (domain, of_type) = name.strip_prefix("*.").map_or((name, ""), |domain| (domain, "dns01 "));
            ("no solver's selector matches that name", format!("give the issuer a {of_type}solver with `selector: {{dnsZones: [{domain}]}}`"))
        }
        Obstacle::NoSolver(NoSolver::OnlyHttp01) => (
            "a wildcard needs DNS-01, and only HTTP-01 solvers select it",
            "give the issuer a dns01 solver, or order the certificate for single names".into(),
        ),
        Obstacle::NoGateway => (
            "its solver makes an HTTPRoute, and nothing says which Gateway that route is for",
            format!("write the solver as {NAME_THE_GATEWAY}"),
        ),
        Obstacle::HalfNamedGateway(stated) => (
            "it names the parent of its challenges by only one of the two annotations that cert-manager needs",
            match *stated {
                annotations::SOLVER_PARENT_NAME => format!("add the annotation `{}: Gateway`", annotations::SOLVER_PARENT_KIND),
                _ => format!("add the annotation {}, with the Gateway's name", annotations::SOLVER_PARENT_NAME),
            },
        ),
        Obstacle::Unattached(parent, refusal) => return unattached(order, parent, *refusal),
        Obstacle::BypassedIngress => {
            let solver = if order.directs_challenges() { "`http01: {gatewayHTTPRoute: {}}`" } else { NAME_THE_GATEWAY };
            let help = format!(
                "replace the solver with {solver}; if Ingresses still need the old one, keep both, and have the \
                 new one select the Gateway's names by dnsNames"
            );
            ("its solver answers the challenge through an Ingress, while a Gateway serves that name", help)
        }
        Obstacle::SupportIsOff(ParentKind::Gateway) => (
            "cert-manager runs without its support for Gateway API",
            "start cert-manager with `--enable-gateway-api`; in its chart, set config.enableGatewayAPI to true".into(),
        ),
        Obstacle::SupportIsOff(ParentKind::ListenerSet) => (
            "cert-manager runs without its support for ListenerSets",
            "start cert-manager with `--enable-gateway-api-listenerset` and `--feature-gates=ListenerSets=true`".into(),
        ),
        Obstacle::CommonNameNotListed(common) => {
            let why = format!("its common name {} is not among its DNS names, as ACME demands", quote(&common.value));
            return (why, "add that name to the DNS names, or remove the common name".into());
        }
        Obstacle::BesideWildcard => (
            "Let's Encrypt refuses a name beside a wildcard that covers it",
            match order.by {
                Orderer::Shim(_) => format!("give the listener for {name} a Secret of its own"),
                _ => format!("take {name} out of the dnsNames"),
            },
        ),
        Obstacle::TooManyNames(limit) => {
            return (format!("Let's Encrypt allows this issuer {limit} names in one certificate"), "split it into several".into());
        }
    };
    (why.into(), help)
}

fn unattached(order: &Order, parent: &ParentRef, refusal: Refusal) -> (String, String) {
    let id = parent.id(order.namespace);
    let (fault, help) = match refusal {
        Refusal::ParentMissing { .. } => ("was not found".into(), format!("write the solver as {NAME_THE_GATEWAY}")),
        Refusal::NoPlainListener if id.kind == ParentKind::ListenerSet => (
            "has no listener that serves the name over plain HTTP".into(),
            "give the ListenerSet a listener with `port: 80, protocol: HTTP` and that hostname".into(),
        ),
        Refusal::NoPlainListener => (
            "has no such listener that serves the name over plain HTTP".into(),
            "give the Gateway an HTTP listener for that name, and have the solver's parentRef name that listener or none".into(),
        ),
        Refusal::NamespaceNotAdmitted => (
            format!("admits no route from the Certificate's namespace, {:.63}, over plain HTTP", order.namespace),
            "admit that namespace in the allowedRoutes of the HTTP listener".into(),
        ),
    };
    (format!("the route for its challenge is for the {} {id}, which {fault}", id.kind.kind()), help)
}

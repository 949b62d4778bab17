//! Certificates with a name for which their ACME issuer has no solver that works.

use crate::decide::following::{Following, NoSolver, Order, Orderer, Signer, Solver};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;

const NAME_THE_GATEWAY: &str = "`http01: {gatewayHTTPRoute: {parentRefs: [{name: GATEWAY, namespace: NAMESPACE}]}}`, with the Gateway \
     that serves the name over plain HTTP";

pub struct Obstacle {
    why: &'static str,
    help: String,
}

pub fn check<'a>(following: &Following<'a>, order: &Order<'a>, drafts: &mut Vec<Draft>) {
    let (Some((name, Obstacle { why, help })), Some(named)) =
        (first_obstacle(following, order), &order.issuer)
    else {
        return;
    };
    let issuer = named.shown(order.namespace);
    let message =
        format!("the {issuer} can neither issue nor renew {order}, because of its name {name}: {why}");
    // The Certificates of one Gateway share a finding.
    let subject = match order.by {
        Orderer::Us(holder, _) => format!("{issuer} {holder} {why}"),
        _ => format!("{issuer} {order} {why}"),
    };
    let mut draft = Draft::new(Code::CertificateNotIssuable, named.at.or(order.at()), message);
    if let Signer::Seen(issuer) = following.issuers.signer_of(order) {
        draft = issuer.apply_allow(if issuer.is_input() { draft.moved_to(issuer.at) } else { draft });
    }
    let hostnames = following.users().of_secret(order.namespace, order.secret);
    drafts.push(order.about(draft.help(help).subject(subject).breaks(hostnames)));
}

/// The first name of the order that cannot be proved, and why.
pub fn first_obstacle<'a, 'o>(
    following: &Following<'a>,
    order: &'o Order<'a>,
) -> Option<(&'o Hostname, Obstacle)> {
    let signer = following.issuers.signer_of(order);
    order.names.iter().find_map(|name| Some((name, obstacle(following, signer, order, name)?)))
}

fn obstacle<'a>(
    following: &Following<'a>,
    signer: Signer<'a>,
    order: &Order,
    name: &Hostname,
) -> Option<Obstacle> {
    let (why, help) = match signer.solver_for(following.cx, order, name)? {
        Err(NoSolver::NoneSelectsIt) => {
            let (domain, of_type) = match name.as_str().strip_prefix("*.") {
                Some(domain) => (domain, "dns01 "),
                None => (name.as_str(), ""),
            };
            (
                "no solver's selector matches that name",
                format!("give the issuer a {of_type}solver with `selector: {{dnsZones: [{domain}]}}`"),
            )
        }
        Err(NoSolver::OnlyHttp01) => (
            "a wildcard needs DNS-01, and only HTTP-01 solvers select it",
            "give the issuer a dns01 solver, or order the certificate for single names".into(),
        ),
        Ok(Solver::Route { names_a_gateway: false }) if !order.directs_challenges() => (
            "its solver makes an HTTPRoute, and nothing says which Gateway that route is for",
            format!("write the solver as {NAME_THE_GATEWAY}"),
        ),
        Ok(Solver::Ingress { class }) if bypasses_ingress(following, order, name, class) => {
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
        Ok(_) => return None,
    };
    Some(Obstacle { why, help })
}

/// Whether the challenge's request goes to a Gateway, and never reaches an Ingress of this class.
fn bypasses_ingress(following: &Following, order: &Order, name: &Hostname, class: Option<&str>) -> bool {
    let cx = following.cx;
    let shares_proxy = |gateway_class: &str| {
        let controller = cx.controller(gateway_class);
        let is_its_ingress = class.is_none_or(|class| class.contains(controller.name));
        gateway_class.is_empty() || controller.serves_ingresses && is_its_ingress
    };
    let mut classes = following.users().classes_of_secret(order.namespace, order.secret).peekable();
    // While a name still has an Ingress, DNS may lead there.
    classes.peek().is_some()
        && !classes.any(shares_proxy)
        && !cx.other_kinds.has_ingress_for(name)
        && !following.users().hands_on_challenges(name)
}

//! Hostnames that a listener serves, and that its certificate is not valid for.

use crate::decide::serving::{Coverage, Orderer, Routing};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    for held in routing.entry.listeners().filter(|held| held.listener.certificate.is_some()) {
        let coverage = routing.serving.coverage(routing.entry, held);
        if let Some(name) = coverage.missed_hostname() {
            let message = format!("{held} serves {name}, and {coverage}");
            let draft = Draft::new(Code::HostnameNotCovered, held.at(), message).subject(held.to_string());
            let draft = advised(&coverage, name, draft).breaks(routing.names_on(held).chain([name.as_str()]));
            drafts.push(held.parent.about(draft));
            continue;
        }
        for attachment in routing.reached_on(held) {
            let (Some(listed), Some(name)) = (attachment.hostname, attachment.name()) else { continue };
            if attachment.is_narrowed() || coverage.covers(name) != Some(false) {
                continue;
            }
            let route = attachment.route();
            let message = format!("{route} serves {name} on {held}, and {coverage}");
            let draft = Draft::new(Code::HostnameNotCovered, listed.at, message)
                .subject(format!("{route} {name} {}", routing.entry.id))
                .breaks([name.as_str()]);
            drafts.push(held.parent.about_route(
                routing.serving.cx(),
                route,
                advised(&coverage, name, draft),
            ));
        }
    }
}

fn advised(coverage: &Coverage, name: &Hostname, draft: Draft) -> Draft {
    if let Some((secret, _)) = coverage.contents.first() {
        return draft.help(format!(
            "put a certificate that also has {name} into the {secret}, or serve a name that the present one covers"
        ));
    }
    let draft = draft.only_warns_if(coverage.is_listed(name).is_none());
    match coverage.orders.first().map(|order| (order, order.by)) {
        Some((order, Orderer::Certificate(_))) => {
            draft.help(format!("add {name} to the dnsNames of {order}"))
        }
        Some((_, Orderer::Shim(parent))) => draft
            .help(format!("give {parent} a listener for {name}, so that gateway-shim orders that name too")),
        Some((_, Orderer::Us(..))) if !coverage.held.is_derived() => draft
            .help(format!("state a listener for {name}, or use a name that this listener's certificate has")),
        _ => draft.help("use a name that is one label below the tenant's domain, or add the name's parent domain as a child tenant"),
    }
}

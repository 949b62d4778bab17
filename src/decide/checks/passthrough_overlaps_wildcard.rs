//! A passthrough listener below a wildcard listener that ends TLS, on a class of Cilium.

use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::design::Design;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Listener};
use crate::text::{join_some, quote};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (_, design) in decision.accepted() {
        drafts.extend(overlap(cx, design).map(|draft| design.request.about(draft)));
    }
}

fn overlap(cx: Context, design: &Design) -> Option<Draft> {
    let is_rejected = cx.controller(&design.class.name).rejects_passthrough_below_wildcard;
    let ends_tls_for_wildcard = |listener: &Listener| {
        listener.certificate.is_some() && listener.hostname.as_ref().is_some_and(Hostname::is_wildcard)
    };
    (is_rejected && design.listeners.iter().any(ends_tls_for_wildcard) && !design.passthrough.is_empty()).then(|| {
        let message = format!(
            "on the class {}, {} terminates {} and passes {} through on the same port, which Cilium rejects \
             from 1.19.6",
            quote(&design.class.name),
            design.request.id(),
            design.apex.wildcard(),
            join_some(design.passthrough.iter().map(|(_, hostname)| hostname))
        );
        Draft::new(Code::PassthroughOverlapsWildcard, design.request.at(), message)
            .subject(design.request.id().to_string())
    })
}

//! A passthrough listener below a wildcard listener that ends TLS, on a class of Cilium.

use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Listener};
use crate::text::{join_some, quote};

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let is_rejected = cx.controller(&design.class.name).rejects_passthrough_below_wildcard;
    let ends_tls_for_wildcard = |listener: &Listener| {
        listener.certificate.is_some() && listener.hostname.as_ref().is_some_and(Hostname::is_wildcard)
    };
    // A move away from the wildcard keeps that listener for a while, and must not be refused for it.
    if is_rejected
        && design.final_listeners().iter().any(ends_tls_for_wildcard)
        && !design.passthrough.is_empty()
    {
        let (class, gateway, wildcard) =
            (quote(&design.class.name), design.request.id(), design.apex.wildcard());
        let names = join_some(design.passthrough.iter().map(|(_, hostname)| hostname));
        let message = format!(
            "on the class {class}, {gateway} terminates {wildcard} and passes {names} through on the same port, \
             which Cilium rejects from 1.19.6"
        );
        let draft = Draft::new(Code::PassthroughOverlapsWildcard, design.request.at(), message);
        drafts.push(draft.subject(gateway.to_string()).harms_if(true));
    }
}

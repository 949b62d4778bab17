//! HTTPS and passthrough listeners that share a port, on a Cilium class that the values do not show to be one.

use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::findings::{Code, Draft};
use crate::kubernetes::Listener;
use crate::text::quote;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (_, design) in decision.accepted() {
        let (request, port) = (design.request, design.settings.ports.https);
        let mut on_port = design.listeners.iter().filter(|listener| listener.port == port);
        let Some(Listener { kinds, .. }) = on_port.next() else { continue };
        let needs_same_kinds = cx.controller(&design.class.name).needs_same_kinds_on_a_port;
        if needs_same_kinds && request.derives() && on_port.any(|other| other.kinds != *kinds) {
            let message = format!(
                "the class {} is Cilium's, and the listeners of {} on port {port} list different route kinds, \
                 so Cilium drops routes",
                quote(&design.class.name),
                request.id()
            );
            drafts.push(request.about(Draft::new(Code::CiliumKindsDiffer, request.at(), message)));
        }
    }
}

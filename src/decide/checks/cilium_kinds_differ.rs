//! HTTPS and passthrough listeners that share a port, on a Cilium class that the values do not show to be one.

use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::Listener;
use crate::text::quote;

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let (request, port) = (design.request, design.settings.ports.https);
    let mut on_port = design.listeners.iter().filter(|listener| listener.port == port);
    let Some(Listener { kinds, .. }) = on_port.next() else { return };
    let needs_same_kinds = cx.controller(&design.class.name).needs_same_kinds_on_a_port;
    if needs_same_kinds && request.derives() && on_port.any(|other| other.kinds != *kinds) {
        let (class, gateway) = (quote(&design.class.name), request.id());
        let message = format!(
            "the class {class} is Cilium's, and the listeners of {gateway} on port {port} list different route \
             kinds, so Cilium drops routes"
        );
        drafts.push(Draft::new(Code::CiliumKindsDiffer, request.at(), message).harms_if(true));
    }
}

//! Listeners that list different route kinds, on a Cilium class that the values do not show to be one.

use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::Listener;
use crate::text::quote;

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let (request, class) = (design.request, &design.class.name);
    let lists_kinds = |listener: &Listener| listener.kinds.is_some() && design.as_stated(listener).is_none();
    let mixes_kinds =
        design.listeners.iter().any(Listener::passes_tls_through) && design.listeners.iter().any(lists_kinds);
    if mixes_kinds && cx.controller(class).needs_same_kinds {
        let message = format!(
            "the class {} is Cilium's, and the listeners of {} list different route kinds, so Cilium up to 1.19.5 \
             drops routes",
            quote(class),
            request.id()
        );
        drafts.push(Draft::new(Code::CiliumKindsDiffer, request.at(), message).harms_if(true));
    }
}

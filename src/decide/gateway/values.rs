//! Which listeners the values state for a Gateway.

use crate::decide::{Context, Design};
use crate::platform::{Entry, StatedListener};

/// Each listener with the entry that states it: those under `gateways`, and then those of each tenant whose
/// main Gateway this is.
pub fn listeners_in_values<'a>(cx: Context<'a>, design: &Design<'a>) -> Vec<(&'a Entry, &'a StatedListener)> {
    let (request, registry) = (design.request, &cx.platform.registry);
    let mut all = Vec::new();
    if !registry.has_stated {
        return all;
    }
    if let Some((entry, stated)) = request.asked_by.entry().zip(request.stated) {
        all.extend(stated.listeners.iter().map(|listener| (entry, listener)));
    }
    for entry in design.members.iter().filter_map(|(namespace, _)| registry.get(namespace)) {
        let is_its_main =
            || cx.cluster.main_gateway_of(&entry.namespace).is_some_and(|main| main.id() == request.id());
        if !entry.listeners.is_empty() && is_its_main() {
            all.extend(entry.listeners.iter().map(|listener| (entry, listener)));
        }
    }
    all
}

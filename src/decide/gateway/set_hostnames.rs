//! The hostnames that ListenerSets serve. They need no listener on the Gateway itself.

use std::collections::HashSet;

use super::design::Design;
use crate::cluster::{Object, equal_range};
use crate::decide::context::Context;
use crate::decide::ownership::{is_outdated_set_part, lasting_sets};
use crate::kubernetes::Hostname;

/// A set counts only for the names that its namespace may publish.
pub fn names_held_by_sets(cx: Context, design: &Design) -> HashSet<Hostname> {
    let mut held = HashSet::new();
    if !design.settings.has_listener_sets {
        return held;
    }
    let (gateway, position) = (design.request.id(), cx.cluster.requests.position(design.request.id()));
    for (namespace, domains) in design.members.iter() {
        let brought = equal_range(&cx.fits.sets, |set| set.namespace.as_str().cmp(namespace));
        held.extend(
            brought.iter().filter(|set| Some(set.gateway) == position).map(|set| set.hostname.clone()),
        );

        let names_gateway =
            |set: &Object| set.set_parent().is_some_and(|parent| parent.id(namespace) == gateway);
        let existing =
            lasting_sets(cx, namespace).filter(|set| names_gateway(set) && !is_outdated_set_part(cx, set));
        let on_https = existing
            .flat_map(Object::listeners)
            .filter(|listener| listener.port == design.settings.ports.https);
        held.extend(on_https.filter_map(|listener| listener.hostname).filter(|name| domains.contains(name)));
    }
    held
}

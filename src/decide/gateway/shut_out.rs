//! Listeners for the names of a tenant that is shut out of the wildcard listener of its own domain.
//!
//! A team that has `example.org` is not admitted to `*.example.org` if another team has `login.example.org`.
//! Some controllers would hand it that team's requests there. So each of its names gets a listener of its own,
//! with the wildcard listener's certificate.

use compact_str::format_compact;

use super::claims::wishes;
use super::limits::MOST_LISTENERS;
use super::room::share_the_rest;
use super::slugs::{self, Unnamed};
use crate::decide::{Context, Design, names};
use crate::kubernetes::{Hostname, Listener, Protocol};

pub fn add_listeners<'a>(cx: Context<'a>, design: &mut Design<'a>) {
    let is_refused = design.listeners.len() > MOST_LISTENERS;
    if !cx.cluster.rights.owners.has_enclosed() || !design.request.derives() || is_refused {
        return;
    }
    let mut unserved = wishes(cx, design);
    unserved.retain(|(namespace, wish)| is_shut_out(design, namespace, &wish.hostname.value));
    let (granted, unpublished) =
        share_the_rest(cx, design, unserved.into_iter().map(|(_, wish)| wish).collect());

    let prefix = if design.class.is_edge { names::EDGE_LISTENER } else { names::HTTPS_LISTENER };
    let unnamed =
        Vec::from_iter(granted.iter().map(|source| Unnamed { prefix, source, hostname: source.clone() }));
    let like_the_wildcard = |(name, slug): (&Hostname, _)| {
        Some(Listener {
            name: format_compact!("{prefix}-{slug}"),
            hostname: Some(name.clone()),
            namespaces: design.owners_of(name, &design.request.namespace).into(),
            ..closest_listener(design, name)?.clone()
        })
    };
    let slugs = slugs::choose(cx, design.request, &unnamed);
    let added = Vec::from_iter(granted.iter().zip(slugs).filter_map(like_the_wildcard));
    let before_stated = design.listeners.len() - design.stated.len();
    design.listeners.splice(before_stated..before_stated, added);
    design.unpublished.extend(unpublished);
}

/// Whether the name is the namespace's own, and its listener leaves the namespace out only because of another
/// tenant's names.
fn is_shut_out(design: &Design, namespace: &str, name: &Hostname) -> bool {
    let Some(listener) = closest_listener(design, name) else { return false };
    let (Some(wildcard), Some(admitted)) = (&listener.hostname, listener.namespaces.listed_names()) else {
        return false;
    };
    let is_chosen =
        design.as_stated(listener).is_some_and(|one| one.values.states("allowedRoutes.namespaces"));
    !is_chosen
        && design.members.may_publish(namespace, name)
        && design.members.domains(namespace).is_some_and(|domains| domains.contains(wildcard))
        && admitted.binary_search_by(|listed| listed.as_str().cmp(namespace)).is_err()
}

/// The listener that gets the requests for `name`, unless it passes TLS through.
fn closest_listener<'d>(design: &'d Design, name: &Hostname) -> Option<&'d Listener> {
    let ports = design.settings.ports;
    let port = if design.class.is_edge { ports.http } else { ports.https };
    let matching =
        design.listeners.iter().filter(|listener| listener.port == port && listener.takes_all_for(name));
    matching
        .max_by_key(|listener| listener.specificity())
        .filter(|listener| listener.protocol != Protocol::Tls)
}

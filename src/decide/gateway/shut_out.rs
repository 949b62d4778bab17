//! Listeners for single names, where the wildcard listener cannot admit a tenant that may serve the name.
//!
//! A team that has `example.org` is not admitted to `*.example.org` if another team has `login.example.org`.
//! Some controllers would hand it that team's requests there. Nor is a tenant that has only paths of one name. So each
//! such name gets a listener of its own, beside the wildcard listener and with its certificate.

use std::collections::BTreeMap;

use compact_str::format_compact;

use super::claims::{shared_wishes, wishes};
use super::limits::MOST_LISTENERS;
use super::queue::Queue;
use super::room::FULL;
use super::slugs::{self, Unnamed};
use crate::decide::design::Wish;
use crate::decide::{Context, Design, names};
use crate::kubernetes::{Hostname, Listener, ParentId, Protocol};

pub fn add_listeners<'a>(cx: Context<'a>, design: &mut Design<'a>) {
    let is_refused = design.listeners.len() > MOST_LISTENERS;
    if !design.request.derives() || is_refused {
        return;
    }
    let mut by_parent: BTreeMap<ParentId, Vec<Wish>> = BTreeMap::new();
    for wish in unserved(cx, design) {
        let parent = closest_listener(cx, design, &wish.hostname.value).map(|(parent, _)| parent);
        by_parent.entry(parent.unwrap_or(design.request.id())).or_default().push(wish);
    }
    let (queue, mut granted, mut unpublished) = (Queue::new(cx, design), Vec::new(), Vec::new());
    for (parent, wishes) in by_parent {
        let room = MOST_LISTENERS.saturating_sub(design.listeners_of(parent).len());
        let (names, unmet) = queue.grant(wishes, |granted, _| (granted.len() >= room).then_some(FULL));
        granted.extend(names);
        unpublished.extend(unmet);
    }

    let prefix = if design.class.is_edge { names::EDGE_LISTENER } else { names::HTTPS_LISTENER };
    let unnamed =
        Vec::from_iter(granted.iter().map(|source| Unnamed { prefix, source, hostname: source.clone() }));
    let like_the_wildcard = |(name, slug): (&Hostname, _)| {
        let (parent, wildcard) = closest_listener(cx, design, name)?;
        let listener = Listener {
            name: format_compact!("{prefix}-{slug}"),
            hostname: Some(name.clone()),
            namespaces: design.owners_of(name, &design.request.namespace).into(),
            ..wildcard.clone()
        };
        Some((parent, listener))
    };
    let slugs = slugs::choose(cx, design.request, &unnamed);
    let added = Vec::from_iter(granted.iter().zip(slugs).filter_map(like_the_wildcard));
    for (parent, listener) in added {
        match design.sets.get_mut(&parent) {
            Some(of_set) => of_set.push(listener),
            None => design.listeners.insert(design.listeners.len() - design.stated.len(), listener),
        }
    }
    design.unpublished.extend(unpublished);
}

fn unserved<'a>(cx: Context<'a>, design: &Design<'a>) -> Vec<Wish<'a>> {
    // The operator has chosen whom such a listener admits.
    let wildcard_for = |name: &Hostname| {
        let (_, listener) = closest_listener(cx, design, name)?;
        let is_chosen =
            design.as_stated(listener).is_some_and(|one| one.values.states("allowedRoutes.namespaces"));
        (!is_chosen && listener.hostname.as_ref() != Some(name) && !design.is_http_listener(&listener.name))
            .then_some(listener)
    };
    let mut unserved =
        Vec::from_iter(shared_wishes(design).filter(|wish| wildcard_for(&wish.hostname.value).is_some()));
    if cx.cluster.rights.owners.has_enclosed() {
        let is_shut_out = |(namespace, wish): &(&str, Wish)| {
            let name = &wish.hostname.value;
            design.members.may_publish(namespace, name)
                && wildcard_for(name).is_some_and(|one| leaves_out(design, one, namespace))
        };
        unserved.extend(wishes(cx, design).into_iter().filter(is_shut_out).map(|(_, wish)| wish));
    }
    unserved
}

/// Whether the listener is for the namespace's own domain, and leaves it out only because of another tenant's names.
fn leaves_out(design: &Design, listener: &Listener, namespace: &str) -> bool {
    let (Some(wildcard), Some(admitted)) = (&listener.hostname, listener.namespaces.listed_names()) else {
        return false;
    };
    design.members.domains(namespace).is_some_and(|domains| domains.contains(wildcard))
        && admitted.binary_search_by(|listed| listed.as_str().cmp(namespace)).is_err()
}

/// The listener that gets the requests for `name`, with its parent, unless it passes TLS through.
fn closest_listener<'d, 'a>(
    cx: Context<'a>,
    design: &'d Design<'a>,
    name: &Hostname,
) -> Option<(ParentId<'a>, &'d Listener)> {
    let set =
        design.inheritor_with(cx, name).and_then(|(_, domain)| design.placement.on_sets.get(domain)).copied();
    let of_parent = |parent| design.listeners_of(parent).iter().map(move |listener| (parent, listener));
    let all = set.into_iter().chain([design.request.id()]).flat_map(of_parent);
    all.filter(|(_, listener)| listener.port == design.port_for_sites() && listener.takes_all_for(name))
        .max_by_key(|(_, listener)| listener.specificity())
        .filter(|(_, listener)| listener.protocol != Protocol::Tls)
}

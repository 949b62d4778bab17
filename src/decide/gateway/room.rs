//! Sharing out a Gateway's 64 listeners, so that one tenant's wishes cannot refuse another's Gateway.
//!
//! The names of the input always get a listener. Names that only the state asks for get the room that
//! is left: first those that the Gateway serves already, then one from each namespace in turn.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::limits::MOST_LISTENERS;
use super::listeners::{derive, has_apex_listener, wildcard_names};
use super::set_hostnames::hostnames_of_sets;
use crate::cluster::{Object, Origin};
use crate::decide::design::{Design, Unpublished, Wish};
use crate::decide::{Context, names};
use crate::kubernetes::{Hostname, Kind};

const FULL: &str = "the Gateway has no room for more listeners";

const NAME_TAKEN: &str = "a Certificate of another release has the name that its Certificate needs";

pub const OVER_QUOTA: &str = "its tenant has as many as its maxHostnames allows";

type Granted = BTreeSet<Hostname>;

/// Under `http01`: the hostnames that get a listener, and those that do not.
pub fn share_among_hostnames<'a>(
    cx: Context,
    design: &Design,
    wishes: Vec<Wish<'a>>,
) -> (Granted, Vec<Unpublished<'a>>) {
    let room = LazyCell::new(|| room_left(cx, design));
    let (wishes, over_quota) = split_by_quota(cx, design, wishes);
    let obstacle = |granted: &Granted, name: &Hostname| {
        let is_full = (granted.len() >= *room).then_some(FULL);
        is_full.or_else(|| is_certificate_name_taken(cx, design, name).then_some(NAME_TAKEN))
    };
    let (granted, mut unpublished) = grant(cx, design, wishes, obstacle);
    // Another tenant may have earned the same name within its own quota.
    let unmet = over_quota.into_iter().filter(|wish| !granted.contains(&wish.hostname.value));
    unpublished.extend(unmet.map(|wish| wish.unmet(OVER_QUOTA)));
    (granted, unpublished)
}

/// Whether a chart has looked up a Certificate that Helm would refuse to overwrite with the one for this
/// hostname. Writing it would fail the upgrade of every tenant in the release.
fn is_certificate_name_taken(cx: Context, design: &Design, hostname: &Hostname) -> bool {
    let (inventory, request) = (&cx.cluster.inventory, design.request);
    if !cx.waits {
        return false;
    }
    let name = names::host_certificate(&request.name, &hostname.slug());
    // If the live Gateway uses its Secret, the release has written it before, and Helm writes it again.
    let is_in_use = || {
        let mut secrets = cx.cluster.earlier_gateways(request).flat_map(Object::listener_secrets);
        secrets.any(|secret| secret == (&request.namespace, &name))
    };
    inventory.get(Kind::Certificate, &request.namespace, &name).is_some_and(|live| {
        live.origin == Origin::Carried
            && !inventory.is_of_this_release(live)
            && live.stated_owner() != Some(&request.name)
            && !is_in_use()
    })
}

/// In the other modes: the inheriting tenants' domains that get listeners, and those that do not.
pub fn share_among_children<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
) -> (BTreeSet<Hostname>, Vec<Unpublished<'a>>) {
    let mut wishes = Vec::new();
    for tenant in cx.cluster.inheritors_of(design.request) {
        let Some(claimant) = tenant.source else { continue };
        let domains = tenant.domains().filter(|domain| design.children.contains(&domain.value));
        wishes.extend(domains.cloned().map(|hostname| Wish {
            hostname,
            claimant,
            is_required: !claimant.is_state(),
        }));
    }
    let has_listeners = |domain: &&Hostname| design.has_wildcard_listeners(domain);
    let room = LazyCell::new(|| room_left(cx, design));
    let obstacle = |granted: &Granted, child: &Hostname| {
        let children = granted.iter().chain([child]).filter(has_listeners);
        if children.clone().map(|child| room_for_child(cx, design, child)).sum::<usize>() > *room {
            return Some(FULL);
        }
        let is_certificate_full = design.lets_encrypt(cx, &design.issuer_ref()).is_some_and(|issuer| {
            wildcard_names(children.chain(design.own_domains.iter().filter(has_listeners))).len()
                > issuer.most_names
        });
        is_certificate_full.then_some("the wildcard Certificate has no room for more names")
    };
    grant(cx, design, wishes, obstacle)
}

/// Once the Gateway has all its other listeners: the names that get one more, and those that do not.
pub fn share_the_rest<'a>(
    cx: Context,
    design: &Design,
    wishes: Vec<Wish<'a>>,
) -> (Granted, Vec<Unpublished<'a>>) {
    let room = MOST_LISTENERS.saturating_sub(design.listeners.len());
    grant(cx, design, wishes, |granted, _| (granted.len() >= room).then_some(FULL))
}

/// How many listeners the Gateway has room for, besides those that it has whatever its tenants ask for.
fn room_left(cx: Context, design: &Design) -> usize {
    MOST_LISTENERS.saturating_sub(derive(cx, design, &Granted::new()).len())
}

/// How many listeners an inheriting tenant's domain adds. One that a stated listener replaces adds none.
fn room_for_child(cx: Context, design: &Design, domain: &Hostname) -> usize {
    let ports = design.settings.ports;
    let port = if design.class.is_edge { ports.http } else { ports.https };
    let is_derived = |name: &Hostname| !design.is_stated_on(port, name);
    usize::from(is_derived(&domain.wildcard()))
        + usize::from(has_apex_listener(cx, design, domain) && is_derived(domain))
}

/// The wishes within each tenant's `maxHostnames`, and those beyond it. Only the wishes of routes count.
/// So do the tenant's ListenerSets, but they take the place of no name that the Gateway serves already.
fn split_by_quota<'a>(cx: Context, design: &Design, wishes: Vec<Wish<'a>>) -> (Vec<Wish<'a>>, Vec<Wish<'a>>) {
    let quota = |wish: &Wish| cx.platform.registry.get(&wish.claimant.route()?.namespace)?.most_hostnames;
    let (limited, mut within): (Vec<_>, Vec<_>) = wishes.into_iter().partition(|wish| quota(wish).is_some());
    let mut beyond = Vec::new();
    if limited.is_empty() {
        return (within, beyond);
    }
    let served = served_hostnames(cx, design);
    let mut by_namespace: HashMap<&str, (HashSet<Hostname>, HashSet<Hostname>)> = HashMap::new();
    for wish in in_turn(cx, design, limited) {
        let (namespace, name) = (wish.claimant.namespace(), &wish.hostname.value);
        let (earned, on_sets) = by_namespace
            .entry(namespace)
            .or_insert_with(|| (HashSet::new(), hostnames_of_sets(cx, design, namespace)));
        let others = if served.contains(name.as_str()) {
            earned.iter().filter(|other| *other != name).count()
        } else {
            earned.union(on_sets).filter(|other| *other != name).count()
        };
        if earned.contains(name) || quota(&wish).is_some_and(|quota| others < quota) {
            earned.insert(name.clone());
            within.push(wish);
        } else {
            beyond.push(wish);
        }
    }
    (within, beyond)
}

/// The hostnames of the listeners that the Gateway has already.
fn served_hostnames<'a>(cx: Context<'a>, design: &Design<'a>) -> HashSet<&'a str> {
    let listeners = cx.cluster.earlier_gateways(design.request).flat_map(|gateway| gateway.body.listeners());
    listeners.filter_map(|listener| listener.hostname.text()).collect()
}

/// Grants the required wishes, and then the others in turn. Given the names granted so far, `obstacle`
/// says why there is no room for one more, or else returns none.
fn grant<'a>(
    cx: Context,
    design: &Design,
    wishes: Vec<Wish<'a>>,
    obstacle: impl Fn(&Granted, &Hostname) -> Option<&'static str>,
) -> (Granted, Vec<Unpublished<'a>>) {
    let mut granted: Granted =
        wishes.iter().filter(|wish| wish.is_required).map(|wish| wish.hostname.value.clone()).collect();
    let optional = wishes.into_iter().filter(|wish| !granted.contains(&wish.hostname.value)).collect();
    let mut unpublished = Vec::new();
    for wish in in_turn(cx, design, optional) {
        let name = &wish.hostname.value;
        if granted.contains(name) {
            continue;
        }
        if name.parent().is_none() && design.lets_encrypt(cx, &design.issuer_ref()).is_some() {
            unpublished.push(wish.unmet("Let's Encrypt issues no certificate for a name without a dot"));
        } else if let Some(why) = obstacle(&granted, name) {
            unpublished.push(wish.unmet(why));
        } else {
            granted.insert(name.clone());
        }
    }
    (granted, unpublished)
}

/// The wishes in the order in which they are met: the names that the Gateway serves already, then each
/// namespace's first new name, then each one's second, and so on.
fn in_turn<'a>(cx: Context, design: &Design, mut wishes: Vec<Wish<'a>>) -> Vec<Wish<'a>> {
    if wishes.is_empty() {
        return wishes;
    }
    let served = served_hostnames(cx, design);
    let is_served = |name: &Hostname| {
        let is_domain = !design.has_listener_per_hostname() && design.children.contains(name);
        if is_domain { served.contains(name.wildcard().as_str()) } else { served.contains(name.as_str()) }
    };
    wishes.sort_by_cached_key(|wish| (wish.claimant.namespace(), wish.hostname.value.clone()));
    let mut new_names: HashMap<&str, HashSet<Hostname>> = HashMap::new();
    let mut with_turn = Vec::new();
    for wish in wishes {
        let mut turn = 0;
        if !is_served(&wish.hostname.value) {
            let of_namespace = new_names.entry(wish.claimant.namespace()).or_default();
            of_namespace.insert(wish.hostname.value.clone());
            turn = of_namespace.len();
        }
        with_turn.push((turn, wish));
    }
    with_turn.sort_by_key(|(turn, _)| *turn);
    with_turn.into_iter().map(|(_, wish)| wish).collect()
}

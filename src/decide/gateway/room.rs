//! Sharing out a Gateway's 64 listeners, so that one tenant's wishes cannot refuse another's Gateway.
//!
//! The names of the input always get a listener. Names that only the state asks for get the room that
//! is left: first those that the Gateway serves already, then one from each namespace in turn.

use super::placement::{self, Claim, Newcomer, asks_for_set};
use super::queue::Queue;
use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::limits::MOST_LISTENERS;
use super::listeners::{derive, has_apex_listener, wildcard_names};
use super::set_hostnames::hostnames_of_sets;
use crate::cluster::{Object, Origin};
use crate::decide::design::{Design, Placement, Unpublished, Wish};
use crate::decide::{Context, names};
use crate::kubernetes::{Hostname, Kind};

pub const FULL: &str = "the Gateway has no room for more listeners";

const NAME_TAKEN: &str = "a Certificate of another release has the name that its Certificate needs";

pub const OVER_QUOTA: &str = "its tenant has as many as its maxHostnames allows";

type Granted = BTreeSet<Hostname>;

#[derive(Default)]
pub struct Shares<'a> {
    /// The names that get listeners, be it on the Gateway or on a set.
    pub granted: Granted,
    pub placement: Placement<'a>,
    pub unpublished: Vec<Unpublished<'a>>,
}

/// Given the names that a parent has so far and its room, it says why one more cannot go there, or else returns none.
type Obstacle<'o> = &'o dyn Fn(&Granted, usize, &Hostname) -> Option<&'static str>;

/// Under `http01`, for hostnames.
pub fn share_among_hostnames<'a>(cx: Context<'a>, design: &Design<'a>, wishes: Vec<Wish<'a>>) -> Shares<'a> {
    let (wishes, over_quota) = split_by_quota(cx, design, wishes);
    let obstacle = |granted: &Granted, room: usize, name: &Hostname| {
        let is_full = (granted.len() >= room).then_some(FULL);
        is_full.or_else(|| is_certificate_name_taken(cx, design, name).then_some(NAME_TAKEN))
    };
    let mut shares = share(cx, design, wishes, &obstacle, false);
    // Another tenant may have earned the same name within its own quota.
    let unmet = over_quota.into_iter().filter(|wish| !shares.granted.contains(&wish.hostname.value));
    shares.unpublished.extend(unmet.map(|wish| wish.unmet(OVER_QUOTA)));
    shares
}

/// Fills the Gateway, and gives each further tenant a set if the class has those.
///
/// If the Gateway `is_roomy`, the values alone tell an application's release that every tenant is on the Gateway.
fn share<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    wishes: Vec<Wish<'a>>,
    obstacle: Obstacle,
    is_roomy: bool,
) -> Shares<'a> {
    let (room, queue) = (LazyCell::new(|| room_left(cx, design)), Queue::new(cx, design));
    let (fixed, newcomers) = placement::sort_out(cx, design, wishes);
    let (mut on_gateway, unpublished) = queue.grant(fixed, |granted, name| obstacle(granted, *room, name));
    let mut shares = Shares { unpublished, ..Shares::default() };
    for Newcomer { tenant, set, wishes, claim, may_be_on_gateway } in newcomers {
        let names = Granted::from_iter(wishes.iter().map(|wish| wish.hostname.value.clone()));
        let is_unknown = claim < Claim::HasSet && !is_roomy && !cx.rewrites(design.request);
        if is_unknown || claim == Claim::ValuesAskForSet && may_be_on_gateway {
            shares.placement.uncertain.extend(names.iter().map(|name| (name.clone(), set)));
        } else if claim == Claim::HasSet && is_roomy {
            shares.placement.left_on_sets.insert(&tenant.namespace);
        }
        let may_go_on_gateway = claim < Claim::RoutesNameSet || claim == Claim::RoutesNameSet && is_roomy;
        let fits = may_go_on_gateway
            && has_room_for_all(&on_gateway, &names, |granted, name| obstacle(granted, *room, name));
        let (granted, unpublished) =
            queue.grant(wishes, |granted, name| obstacle(granted, MOST_LISTENERS, name));
        shares.unpublished.extend(unpublished);
        if fits {
            on_gateway.extend(granted);
        } else {
            shares.placement.on_sets.extend(granted.into_iter().map(|name| (name, set)));
        }
    }
    on_gateway.extend(shares.placement.on_sets.keys().cloned());
    Shares { granted: on_gateway, ..shares }
}

fn has_room_for_all(
    taken: &Granted,
    names: &Granted,
    obstacle: impl Fn(&Granted, &Hostname) -> Option<&'static str>,
) -> bool {
    let mut taken = Cow::Borrowed(taken);
    names.iter().all(|name| {
        obstacle(&taken, name).is_none_or(|why| why == NAME_TAKEN) && taken.to_mut().insert(name.clone())
    })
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

/// In the other modes, for the inheriting tenants' domains.
pub fn share_among_children<'a>(cx: Context<'a>, design: &Design<'a>) -> Shares<'a> {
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
    let obstacle = |granted: &Granted, room: usize, child: &Hostname| {
        let children = granted.iter().chain([child]).filter(has_listeners);
        if children.clone().map(|child| room_for_child(cx, design, child)).sum::<usize>() > room {
            return Some(FULL);
        }
        let is_certificate_full = design.lets_encrypt(cx, &design.issuer_ref()).is_some_and(|issuer| {
            wildcard_names(children.chain(design.own_domains.iter().filter(has_listeners))).len()
                > issuer.most_names
        });
        is_certificate_full.then_some("the wildcard Certificate has no room for more names")
    };
    // Tenants stay on their sets when others leave. So a Gateway counts as roomy only if it is far from full.
    let is_roomy = design.settings.has_listener_sets && {
        let may_be_on_gateway = |domain: &&Hostname| {
            design.inheritor_with(cx, domain).is_none_or(|(tenant, _)| !asks_for_set(tenant))
        };
        let children = design.children.iter().filter(has_listeners).filter(may_be_on_gateway);
        children.take(MOST_LISTENERS).map(|child| room_for_child(cx, design, child)).sum::<usize>()
            <= room_left(cx, design) / 2
    };
    share(cx, design, wishes, &obstacle, is_roomy)
}

/// How many listeners the Gateway has room for, besides those that it has whatever its tenants ask for.
fn room_left(cx: Context, design: &Design) -> usize {
    // Under http01 a shared name is a wish like any other. Otherwise it can get a listener after all of those.
    let is_added_later = |name: &&&Hostname| {
        let domain = design.inheritor_with(cx, name).map(|(_, domain)| domain);
        !design.has_listener_per_hostname()
            && domain != Some(name)
            && !design.own_domains.lists(name.as_str())
    };
    let kept_free = design.shared.keys().filter(is_added_later).count();
    MOST_LISTENERS.saturating_sub(derive(cx, design, &Granted::new()).0.len() + kept_free)
}

/// How many listeners an inheriting tenant's domain adds. One that a stated listener replaces adds none.
fn room_for_child(cx: Context, design: &Design, domain: &Hostname) -> usize {
    let is_derived = |name: &Hostname| !design.is_stated_on(design.port_for_sites(), name);
    usize::from(is_derived(&domain.wildcard()))
        + usize::from(has_apex_listener(cx, design, domain) && is_derived(domain))
}

/// The wishes within each tenant's `maxHostnames`, and those beyond it. Only the wishes of routes count.
/// So do the tenant's ListenerSets, but they take the place of no name that the Gateway serves already.
fn split_by_quota<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    wishes: Vec<Wish<'a>>,
) -> (Vec<Wish<'a>>, Vec<Wish<'a>>) {
    let quota = |wish: &Wish| cx.platform.registry.get(&wish.claimant.route()?.namespace)?.most_hostnames;
    let (limited, mut within): (Vec<_>, Vec<_>) = wishes.into_iter().partition(|wish| quota(wish).is_some());
    let mut beyond = Vec::new();
    if limited.is_empty() {
        return (within, beyond);
    }
    let queue = Queue::new(cx, design);
    let mut by_namespace: HashMap<&str, (HashSet<Hostname>, HashSet<Hostname>)> = HashMap::new();
    for wish in queue.in_turn(limited) {
        let (namespace, name) = (wish.claimant.namespace(), &wish.hostname.value);
        let (earned, on_sets) = by_namespace
            .entry(namespace)
            .or_insert_with(|| (HashSet::new(), hostnames_of_sets(cx, design, namespace)));
        let others = if queue.is_served(name) {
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

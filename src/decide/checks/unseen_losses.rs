//! What a listener loses, while the state does not show what that listener serves.
//!
//! A rendered folder and a Flux entry are live. So each of their listeners is taken to serve a site, unless the state
//! has that very listener and the routes. Then the protection of live sites decides.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::retire::unless_meant;
use crate::cluster::Object;
use crate::decide::{Context, Decision, Design, Purpose, names};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, Listener, ParentId, ROUTE_KINDS, Selector};
use crate::text::{join_some, quote};

/// What a Gateway loses.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Loss {
    in_words: String,
    /// None stands for every name.
    name: Option<Hostname>,
    /// The name is to be served in another way. Retiring it would then cause the very outage that nobody wants.
    is_still_wanted: bool,
}

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let inventory = &cx.cluster.inventory;
    let seen_kinds = LazyCell::new(|| {
        let is_seen = |&kind: &Kind| inventory.is_complete(kind) || inventory.all_live(kind).next().is_some();
        Vec::from_iter(ROUTE_KINDS.iter().map(|route| route.kind).filter(is_seen))
    });
    let is_ours = |one: &&Object| one.kind == Kind::Gateway || one.is_tenant_set();
    for gateway in
        inventory.earlier_output().filter(is_ours).filter(|gateway| is_replaced(cx, decision, gateway))
    {
        let (design, live) = (decision.design(gateway_of(gateway)), decision.now.parent(id_of(gateway)));
        let is_shown = |old: &Listener, name: Option<&Hostname>| {
            let live = live.and_then(|live| taker(live.listeners(), old, name));
            live.is_some_and(|live| live.has_place_of(old) && loss_between(old, live).is_none())
                && seen_kinds.iter().any(|&kind| old.takes(kind))
        };
        let mut losses = of_listeners(gateway, design, is_shown);
        let design = design.filter(|_| gateway.kind == Kind::Gateway);
        if live.is_none_or(|live| live.set_namespaces(cx) != gateway.set_namespaces()) {
            losses.extend(design.and_then(|design| of_sets(cx, gateway, design)));
        }
        if live.is_none() {
            losses.extend(design.and_then(|design| of_class(cx, gateway, design)));
        }
        let why = match live {
            None => "there is no state that has it",
            Some(_) => "the state differs there or lacks the routes, so it is old or of another cluster",
        };
        drafts.extend(finding(cx, gateway, losses, why));
    }
    of_omitted_routes(cx, decision, drafts);
}

/// A snapshot of an earlier version lists no TCPRoutes and no UDPRoutes.
fn of_omitted_routes(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let inventory = &cx.cluster.inventory;
    let omitted =
        Vec::from_iter(ROUTE_KINDS.iter().map(|route| route.kind).filter(|&kind| inventory.omits(kind)));
    let is_shown = |old: &Listener, _: Option<&Hostname>| {
        old.protocol.has_hostnames() || !omitted.iter().any(|&kind| old.takes(kind))
    };
    for design in decision.designs().filter(|design| !omitted.is_empty() && cx.rewrites(design.request)) {
        if let Some(gateway) = decision.now.parent(design.request.id()).and_then(|live| live.object()) {
            let why = "the snapshot does not list the routes that such a listener carries";
            drafts.extend(finding(cx, gateway, of_listeners(gateway, Some(design), is_shown), why));
        }
    }
}

/// For a Gateway, or for its set for an inheriting tenant.
fn id_of(parent: &Object) -> ParentId<'_> {
    parent.parent_id().unwrap_or(ParentId::gateway(&parent.namespace, &parent.name))
}

fn gateway_of(parent: &Object) -> ParentId<'_> {
    parent.gateway_of_set().unwrap_or(id_of(parent))
}

/// False if this Gateway of the earlier output stays as it is there.
fn is_replaced(cx: Context, decision: &Decision, gateway: &Object) -> bool {
    let is_only_in_state =
        decision.gateway(gateway_of(gateway)).is_some_and(|ours| !ours.request.is_rendered);
    let keeps_its_file = is_only_in_state && cx.purpose == Purpose::Tenants;
    !keeps_its_file && decision.refusals.of(&gateway.namespace).is_none()
}

/// The one of `listeners` that gets the requests for `name` on the port of `like`.
fn taker<'l>(listeners: &'l [Listener], like: &Listener, name: Option<&Hostname>) -> Option<&'l Listener> {
    let takes_name = |one: &Listener| name.map_or(one.hostname.is_none(), |name| one.takes_all_for(name));
    listeners
        .iter()
        .filter(|one| one.socket() == like.socket() && takes_name(one))
        .max_by_key(|one| one.specificity())
}

/// What a name loses if `new` takes its requests in place of `old`.
fn loss_between(old: &Listener, new: &Listener) -> Option<&'static str> {
    let secret = |listener| {
        Listener::secret(listener).zip(listener.certificate.as_ref().map(|source| source.secret_namespace()))
    };
    if old.protocol != new.protocol || secret(old) != secret(new) {
        Some("gets another certificate")
    } else if !new.namespaces.includes(&old.namespaces) {
        Some("is open to the routes of fewer namespaces")
    } else if new.has_place_of(old) && new.name != old.name {
        Some("gets a listener of another name")
    } else {
        None
    }
}

/// `design` is none if the Gateway goes. `is_shown` says whether the state shows what a listener serves for a name.
fn of_listeners(
    gateway: &Object,
    design: Option<&Design>,
    is_shown: impl Fn(&Listener, Option<&Hostname>) -> bool,
) -> BTreeSet<Loss> {
    let next = design
        .filter(|design| design.request.is_rendered || gateway.is_live())
        .map_or(&[][..], |design| design.listeners_of(id_of(gateway)));
    let (earlier, mut losses) = (gateway.listeners(), BTreeSet::new());
    // A new listener can take a name from an earlier one that stays.
    for place in earlier.iter().chain(next) {
        let name = place.hostname.as_ref();
        let Some(old) = taker(&earlier, place, name) else { continue };
        let only_redirects = names::is_http_listener(&old.name) && !gateway.has_stated_listener(&old.name);
        let loss = next
            .iter()
            .find(|new| new.has_place_of(place))
            .map_or(Some("loses its listener"), |new| loss_between(old, new));
        if let Some(loss) = loss.filter(|_| !only_redirects && !is_shown(old, name)) {
            let what = name.map_or_else(
                || format!("{} of the listener {}", old.socket(), quote(&old.name)),
                Hostname::to_string,
            );
            let is_still_wanted = next
                .iter()
                .any(|new| new.socket() == old.socket() && name.is_none_or(|name| new.takes_some_for(name)));
            losses.insert(Loss { in_words: format!("{what} {loss}"), name: name.cloned(), is_still_wanted });
        }
    }
    losses
}

fn of_sets(cx: Context, gateway: &Object, design: &Design) -> Option<Loss> {
    let next = design.set_namespaces(cx).unwrap_or_else(|| Selector::names([]));
    let in_words = "the ListenerSets of fewer namespaces are admitted".into();
    (!next.includes(&gateway.set_namespaces()?)).then_some(Loss {
        in_words,
        name: None,
        is_still_wanted: false,
    })
}

/// No controller serves a Gateway whose class is misspelt.
fn of_class(cx: Context, gateway: &Object, design: &Design) -> Option<Loss> {
    let (old, new) = (gateway.body.class()?.1.as_str()?, design.class.name.as_str());
    let is_known = old == new || cx.cluster.inventory.get(Kind::GatewayClass, "", new).is_some();
    let in_words = format!("the class changes to {}, which may not exist", quote(new));
    (!is_known && design.request.is_rendered).then_some(Loss { in_words, name: None, is_still_wanted: true })
}

fn finding(cx: Context, gateway: &Object, mut losses: BTreeSet<Loss>, why_unseen: &str) -> Option<Draft> {
    losses.retain(|loss| !cx.is_retired(loss.name.as_ref(), None));
    losses.first()?;
    let message = format!(
        "on the {} {}, {}; that may take a site down, and it cannot be checked, because {why_unseen}",
        gateway.kind,
        id_of(gateway),
        join_some(losses.iter().map(|loss| &loss.in_words))
    );
    let draft = Draft::new(Code::ListenerDropped, gateway.at, message)
        .help("pass a new snapshot of this cluster with --state; `tenantgate snapshot` prints one")
        .harms_if(true)
        .stops(Scope::tenant(&gateway.namespace));
    if losses.iter().any(|loss| loss.is_still_wanted) {
        return Some(draft);
    }
    let names = losses.iter().map(|loss| loss.name.as_ref().map_or("*", Hostname::as_str).to_owned());
    Some(unless_meant(draft, names))
}

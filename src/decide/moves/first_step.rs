//! The first step of a move: keeping each live listener whose name would move onto an unissued certificate.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexSet;

use crate::cluster::{Object, Origin, equal_range};
use crate::decide::decision::{DecidedGateway, Decision, Unissued};
use crate::decide::gateway::{MOST_LISTENERS, under_new_values, with_live_certificates, without_covered};
use crate::decide::serving::{RouteOnParent, ServedName, Serving};
use crate::decide::{Context, Design, Emit, Waiting, names, ownership};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Certificate, Hostname, Kind, Listener, ParentId};

/// Whether this render writes the Gateway, and TLS for the name ends there both before and after.
pub fn should_wait(cx: Context, decision: &Decision, Unissued { now, next, .. }: &Unissued) -> bool {
    let design = decision.design(now.gateway);
    cx.emit != Emit::TenantGateway
        && now.gateway == next.gateway
        && now.secret().is_some()
        && design.is_some_and(|design| cx.rewrites(design.request))
}

/// `after` is what would be served without waiting, and `unissued` is sorted by Gateway.
pub fn keep_live_listeners<'a>(
    cx: Context<'a>,
    decision: &mut Decision<'a>,
    after: &Serving<'a>,
    unissued: &[Unissued<'a>],
    errors: &mut Vec<Draft>,
) {
    for moves in unissued.chunk_by(|a, b| a.now.gateway == b.now.gateway) {
        let id = moves[0].now.gateway;
        let Some(gateway) = decision.gateway(id) else { continue };
        let Some(design) = &gateway.design else { continue };
        let mut step = FirstStep::new(cx, gateway, design);
        for one in moves.iter().filter(|one| should_wait(cx, decision, one)) {
            step.add(after, one);
        }
        let Some((mut sets, waiting)) = step.finish() else { continue };
        if let Some(count) = sets.values().map(Vec::len).find(|&count| count > MOST_LISTENERS) {
            errors.push(design.request.about(no_room(cx, design, count)));
        }
        if cx.cluster.inventory.is_unreadable(Kind::Certificate) {
            errors.push(design.request.about(cannot_see_certificates(design)));
        }
        let is_used = |copy: &Object| {
            copy.namespace == id.namespace
                && sets.values().flatten().any(|listener| listener.secret() == Some(&copy.name))
        };
        decision.replicas.dropped.retain(|copy| !is_used(copy));
        if let Some(design) = decision.design_mut(id) {
            design.listeners = sets.remove(&id).unwrap_or_default();
            (design.sets, design.waiting) = (sets, Some(waiting.into()));
        }
    }
}

fn no_room(cx: Context, design: &Design, count: usize) -> Draft {
    let (id, at) = (design.request.id(), design.request.at());
    let message = format!(
        "the Gateway {id} needs {count} listeners while its move waits for certificates; the limit is {MOST_LISTENERS}"
    );
    let is_ordered =
        |one: &&Certificate| cx.cluster.inventory.live(Kind::Certificate, id.namespace, &one.name).is_some();
    let help = if design.certificates().iter().all(is_ordered) {
        "wait until its other Certificates are issued too, and render again; every site keeps its listener until then"
    } else {
        "free some listeners first, or pass --wait-for-certificates=false and accept an outage until the certificates are issued"
    };
    Draft::new(Code::TooManyListeners, at, message).help(help).subject(id.to_string())
}

/// The first step would drop the live Certificates, and no render would ever find the new ones issued.
fn cannot_see_certificates(design: &Design) -> Draft {
    let message = format!(
        "the snapshot could not list Certificates, so the move of {} cannot see which are issued",
        design.request.id()
    );
    Draft::new(Code::InvalidValue, design.request.at(), message)
        .help("take it again, as a user who may list them")
}

struct FirstStep<'s, 'a> {
    cx: Context<'a>,
    gateway: &'s DecidedGateway<'a>,
    design: &'s Design<'a>,
    /// The Certificates of the second step, sorted by name.
    ordered: Vec<&'s Certificate>,
    /// By their parent, which is the Gateway or its set for a tenant.
    kept: BTreeMap<ParentId<'a>, Vec<Listener>>,
    /// The listeners of applications' ListenerSets on which a name waits.
    of_sets: Vec<Listener>,
    waiting: Waiting<'a>,
}

impl<'s, 'a> FirstStep<'s, 'a> {
    fn new(cx: Context<'a>, gateway: &'s DecidedGateway<'a>, design: &'s Design<'a>) -> Self {
        let (kept, of_sets, waiting) = Default::default();
        Self { cx, gateway, design, ordered: design.certificates(), kept, of_sets, waiting }
    }

    /// Does nothing if the route would no longer attach to its live listener.
    fn add(&mut self, after: &Serving, Unissued { now, next, awaited }: &Unissued<'a>) {
        let attaches = |listener: &Listener| {
            let admits =
                |one: &Listener| after.world.selects(&one.namespaces, now.gateway, &next.route.namespace);
            RouteOnParent::new(next.route, now.parent, std::slice::from_ref(listener), admits).is_accepted()
        };
        if now.is_on_our_listener() {
            let mut listener =
                under_new_values(self.cx, self.design, now.parent, &now.listener, &next.listener);
            if !attaches(&listener) && next.parent == now.parent && next.listener.hostname == now.name {
                listener = with_live_certificates(&now.listener, &next.listener);
            }
            if !attaches(&listener) {
                return;
            }
            let kept = self.kept.entry(now.parent).or_default();
            if !kept.iter().any(|kept| kept.has_place_of(&listener)) {
                kept.push(listener);
                self.keep_secret(now);
            }
            self.keep_name_in_certificate(now);
        } else if after.has(now.parent) && attaches(&now.listener) {
            self.of_sets.push(now.listener.clone());
        } else {
            return;
        }
        self.waiting.names.extend(now.name.clone());
        self.waiting.awaited.insert(awaited.clone());
    }

    /// If the second step orders the site's Certificate too, but without its name, the first must not.
    fn keep_name_in_certificate(&mut self, site: &ServedName) {
        let (Some((namespace, secret)), Some(name)) = (site.secret(), &site.name) else { return };
        let lacks_name = |new: &&Certificate| {
            (&*self.design.request.namespace, &*new.name) == (namespace, secret)
                && !new.dns_names.iter().any(|listed| listed.covers(name))
                && self.waiting.widened.iter().all(|widened| widened.name != secret)
        };
        let Some(new) =
            equal_range(&self.ordered, |one| one.name.as_str().cmp(secret)).iter().copied().find(lacks_name)
        else {
            return;
        };
        let live = self.cx.cluster.inventory.live(Kind::Certificate, namespace, secret);
        let names: IndexSet<_> =
            live.into_iter().flat_map(Object::dns_names).chain(new.dns_names.clone()).collect();
        let dns_names = without_covered(Vec::from_iter(names));
        self.waiting.widened.push(Certificate { dns_names, ..new.clone() });
    }

    /// Keeps whatever of ours fills the site's Secret, or lets the Gateway use it.
    fn keep_secret(&mut self, site: &ServedName) {
        let (cx, Some((namespace, secret))) = (self.cx, site.secret()) else { return };
        if namespace != site.gateway.namespace {
            // Whoever may edit the Gateway could name any Secret there, so only a live grant is carried on.
            let name = names::grant(site.gateway);
            let grant =
                self.our_live(Kind::ReferenceGrant, namespace, &name).and_then(|grant| grant.body.grant());
            if grant.is_some_and(|grant| grant.lists(secret)) {
                self.waiting.granted.push((namespace.into(), secret.into()));
            }
            return;
        }
        for writer in cx.cluster.live_writers_of(namespace, secret) {
            let Some(certificate) = self.our_live(Kind::Certificate, namespace, &writer.name) else {
                continue;
            };
            // A chart looks up the whole spec only of its own release's Certificates. Helm leaves the others alone.
            let Some(issuer) = certificate.body.certificate().and_then(|spec| spec.issuer.name.text()) else {
                continue;
            };
            let issuer = self.our_live(Kind::Issuer, namespace, issuer);
            self.waiting.kept.extend(issuer.into_iter().chain([certificate]));
        }
        if self.waiting.copied.iter().all(|source| source.name != secret) {
            self.waiting.copied.extend(source_of_copy(cx, namespace, secret));
        }
    }

    /// The live object, if it belongs to this Gateway. One of this release that has lost its labels still does.
    fn our_live(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'a Object> {
        let inventory = &self.cx.cluster.inventory;
        let live = inventory.live(kind, namespace, name)?;
        let is_owned = inventory.get(kind, namespace, name).and_then(|one| ownership::owner(self.cx, one))
            == Some(self.gateway.request.id());
        let is_pruned =
            inventory.get(kind, namespace, name).is_some_and(|object| inventory.is_of_this_release(object));
        // A Gateway that stood beside another has used that one's Certificates, and those stay where they are.
        let is_anothers = ownership::owner(self.cx, live)
            .is_some_and(|owner| self.cx.cluster.requests.get(owner).is_some());
        (is_owned || is_pruned && !is_anothers).then_some(live)
    }

    /// The listeners of the first step, by their parent. None if no name waits.
    fn finish(mut self) -> Option<(BTreeMap<ParentId<'a>, Vec<Listener>>, Waiting<'a>)> {
        if self.waiting.awaited.is_empty() {
            return None;
        }
        let (request, held_back) = (self.design.request, self.places_held_back());
        let mut by_parent = self.design.sets.clone();
        by_parent.insert(request.id(), self.design.listeners.clone());
        for listeners in by_parent.values_mut() {
            listeners.retain(|new| !held_back.contains(&(new.port, new.hostname.clone())));
        }

        let live = self.cx.cluster.inventory.live(Kind::Gateway, &request.namespace, &request.name);
        let awaited =
            HashSet::<_>::from_iter(self.waiting.awaited.iter().map(|awaited| awaited.name.as_str()));
        for (parent, all_kept) in self.kept {
            let listeners = by_parent.entry(parent).or_default();
            for mut kept in all_kept {
                let was_stated =
                    parent == request.id() && live.is_some_and(|live| live.has_stated_listener(&kept.name));
                if listeners.iter().any(|other| other.name == kept.name) {
                    kept.name = names::kept_listener(&kept.name);
                }
                self.waiting.kept_stated.extend(was_stated.then(|| kept.name.clone()));
                listeners.push(kept);
            }
            // A listener whose certificate is awaited serves nothing yet, so it is the first to make room.
            let is_idle =
                |listener: &Listener| listener.secret().is_some_and(|secret| awaited.contains(secret));
            while listeners.len() > MOST_LISTENERS
                && let Some(idle) = listeners.iter().rposition(is_idle)
            {
                listeners.remove(idle);
            }
        }
        by_parent.retain(|_, listeners| !listeners.is_empty());
        (self.waiting.final_listeners, self.waiting.final_sets) =
            (self.design.listeners.clone(), self.design.sets.clone());
        Some((by_parent, self.waiting))
    }

    /// Each port and hostname at which a new listener would conflict with a kept one, or get the requests for a name
    /// that waits on it.
    fn places_held_back(&self) -> HashSet<(u16, Option<Hostname>)> {
        let kept = self.kept.values().flatten().chain(&self.of_sets);
        let taken = HashSet::<_>::from_iter(kept.map(|kept| (kept.port, kept.hostname.clone())));
        let mut held_back = taken.clone();
        for port in BTreeSet::from_iter(taken.iter().map(|(port, _)| *port)) {
            for name in &self.waiting.names {
                let closest_first =
                    Vec::from_iter(name.and_wildcards_above().map(Some).chain([None]).map(|one| (port, one)));
                let closer = closest_first.iter().position(|place| taken.contains(place)).unwrap_or(0);
                held_back.extend(closest_first.into_iter().take(closer));
            }
        }
        held_back
    }
}

/// The data for a live copy of the wildcard Secret that the output would otherwise lack, so that Helm
/// would delete it. That is the original, if the input holds it or a chart has looked it up, or else the copy itself.
fn source_of_copy<'a>(cx: Context<'a>, namespace: &str, secret: &str) -> Option<&'a Object> {
    let inventory = &cx.cluster.inventory;
    let copy = inventory
        .get(Kind::Secret, namespace, secret)
        .filter(|copy| copy.is_replica() && !copy.is_input())?;
    let can_be_copied = |source: &&Object| {
        let is_looked_up = source.origin == Origin::Carried && inventory.is_of_this_release(copy);
        (source.is_input() || is_looked_up) && source.body.secret().is_some_and(|body| body.has_data())
    };
    let original = inventory.get(Kind::Secret, &cx.platform.publishing.namespace, secret);
    original.into_iter().chain([copy]).find(can_be_copied)
}

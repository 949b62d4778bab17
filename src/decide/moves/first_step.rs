//! The first step of a move: keeping each live listener whose name would move onto an unissued certificate.

use crate::decide::ownership;
use indexmap::IndexSet;

use crate::cluster::{Object, Origin};
use crate::decide::decision::{DecidedGateway, Decision, Unissued};
use crate::decide::gateway::{MOST_LISTENERS, under_new_values, with_live_certificates, without_covered};
use crate::decide::serving::{ServedName, Serving};
use crate::decide::{Context, Design, Emit, Waiting, names};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Certificate, Kind, Listener};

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
        let Some((listeners, waiting)) = step.finish() else { continue };
        if listeners.len() > MOST_LISTENERS {
            errors.push(design.request.about(no_room(design, listeners.len())));
        }
        if cx.cluster.inventory.is_unreadable(Kind::Certificate) {
            errors.push(design.request.about(cannot_see_certificates(design)));
        }
        let is_used = |copy: &Object| {
            copy.namespace == id.namespace
                && listeners.iter().any(|listener| listener.secret() == Some(&copy.name))
        };
        decision.replicas.dropped.retain(|copy| !is_used(copy));
        if let Some(design) = decision.design_mut(id) {
            (design.listeners, design.waiting) = (listeners, Some(waiting.into()));
        }
    }
}

fn no_room(design: &Design, count: usize) -> Draft {
    let (id, at) = (design.request.id(), design.request.at());
    let message = format!(
        "the Gateway {id} needs {count} listeners while its move waits for certificates; the limit is {MOST_LISTENERS}"
    );
    let help = "free some listeners first, or pass --wait-for-certificates=false and accept an outage until the certificates are issued";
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
    kept: Vec<Listener>,
    /// The listeners of ListenerSets on which a name waits.
    of_sets: Vec<Listener>,
    waiting: Waiting<'a>,
}

impl<'s, 'a> FirstStep<'s, 'a> {
    fn new(cx: Context<'a>, gateway: &'s DecidedGateway<'a>, design: &'s Design<'a>) -> Self {
        Self { cx, gateway, design, kept: Vec::new(), of_sets: Vec::new(), waiting: Waiting::default() }
    }

    /// Does nothing if the route would no longer attach to its live listener.
    fn add(&mut self, after: &Serving, Unissued { now, next, awaited }: &Unissued<'a>) {
        let attaches = |listener: &Listener| {
            after.parent(now.parent).is_some_and(|parent| after.world.attaches(next.route, parent, listener))
        };
        if now.parent == now.gateway {
            let mut listener = under_new_values(self.cx, self.design, &now.listener, &next.listener);
            if !attaches(&listener) && next.parent == now.parent && next.listener.hostname == now.name {
                listener = with_live_certificates(&now.listener, &next.listener);
            }
            if !attaches(&listener) {
                return;
            }
            if !self.kept.iter().any(|kept| kept.has_place_of(&listener)) {
                self.kept.push(listener);
                self.keep_secret(now);
            }
            self.keep_name_in_certificate(now);
        } else if attaches(&now.listener) {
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
        let Some(new) = self.design.certificates().into_iter().find(lacks_name) else { return };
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
        let mut owned = self.gateway.owned.iter();
        let is_owned = owned.any(|one| one.kind == kind && one.namespace == namespace && one.name == name);
        let is_pruned =
            inventory.get(kind, namespace, name).is_some_and(|object| inventory.is_of_this_release(object));
        // A Gateway that stood beside another has used that one's Certificates, and those stay where they are.
        let is_anothers = ownership::owner(self.cx, live)
            .is_some_and(|owner| self.cx.cluster.requests.get(owner).is_some());
        (is_owned || is_pruned && !is_anothers).then_some(live)
    }

    /// The listeners of the first step. None if no name waits.
    fn finish(mut self) -> Option<(Vec<Listener>, Waiting<'a>)> {
        if self.waiting.awaited.is_empty() {
            return None;
        }
        let mut listeners = self.design.listeners.clone();
        listeners.retain(|new| !self.takes_a_waiting_name(new));
        let request = self.design.request;
        let live = self.cx.cluster.inventory.live(Kind::Gateway, &request.namespace, &request.name);
        for mut kept in self.kept {
            let was_stated = live.is_some_and(|live| live.has_stated_listener(&kept.name));
            if listeners.iter().any(|other| other.name == kept.name) {
                kept.name = names::kept_listener(&kept.name);
            }
            self.waiting.kept_stated.extend(was_stated.then(|| kept.name.clone()));
            listeners.push(kept);
        }
        // A listener whose certificate is awaited serves nothing yet, so it is the first to make room.
        let is_idle = |listener: &Listener| {
            self.waiting.awaited.iter().any(|awaited| listener.secret() == Some(&awaited.name))
        };
        while listeners.len() > MOST_LISTENERS
            && let Some(idle) = listeners.iter().rposition(is_idle)
        {
            listeners.remove(idle);
        }
        self.waiting.final_listeners = self.design.listeners.clone();
        Some((listeners, self.waiting))
    }

    /// Whether a new listener would conflict with a kept one, or get the requests for a name that waits on it.
    fn takes_a_waiting_name(&self, new: &Listener) -> bool {
        let rivals = || self.kept.iter().chain(&self.of_sets).filter(|kept| kept.port == new.port);
        let outranks_for = |name| {
            let closest = rivals().filter(|kept| kept.takes_all_for(name)).map(Listener::specificity).max();
            new.takes_all_for(name) && closest.is_some_and(|closest| new.specificity() > closest)
        };
        rivals().any(|kept| kept.hostname == new.hostname) || self.waiting.names.iter().any(outranks_for)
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

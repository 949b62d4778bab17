//! The objects that a change creates, updates, deletes, or leaves against expectation.

use super::conversions;
use crate::kubernetes::ParentKind;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::model::{Action, ObjectChange};
use super::{fits, hand_overs, replicas, take_overs};
use crate::cluster::Object;
use crate::decide::{Design, Emit, Need, has_derived_name, is_owned};
use crate::kubernetes::{Hostname, Kind, Listener, ParentId, annotations, labels};
use crate::manifests::{self, Derived};
use crate::pipeline::{Evaluation, Sides};
use crate::text::{Str, join, join_some};
use crate::yaml::{Node, to_yaml};

/// With `only`, just what belongs to the tenant in that namespace.
pub fn between(sides: Sides, only: Option<&str>) -> Vec<ObjectChange> {
    let Sides { before, after } = sides;
    if after.decision.refusals.is_total() {
        return Vec::new();
    }
    let is_shown = |namespace: &str| only.is_none_or(|only| only == namespace);
    let is_listed = |namespace: &str| is_shown(namespace) && after.decision.refusals.of(namespace).is_none();
    let mut changes = amended(sides);
    changes.retain(|change| is_listed(&change.name));
    let requests = before.cx.cluster.requests.all.iter().chain(&after.cx.cluster.requests.all);
    let gateways: BTreeSet<(&str, &str)> =
        requests.map(|request| (request.namespace.as_str(), request.name.as_str())).collect();
    let gateways: Vec<_> = gateways
        .into_iter()
        .filter(|(namespace, _)| is_shown(namespace) && !sides.is_held(namespace))
        .collect();
    let of_gateway = |&(namespace, name): &(&str, &str)| GatewayChange::new(sides, namespace, name).list();
    changes.extend(after.cx.threads.map(&gateways, of_gateway).into_iter().flatten());
    for (namespace, need) in &after.decision.replicas.needs {
        if *need != Need::Refused && after.decision.refusals.of(namespace).is_none() {
            replicas::list(sides, namespace, &mut changes);
        }
    }
    changes.extend(conversions::objects(sides, is_listed));
    changes.extend(fits::objects(sides, is_listed));
    changes.sort_by(|a, b| a.namespace.cmp(&b.namespace));
    hand_overs::merge(after, changes)
}

/// ClusterIssuers and Namespaces whose derived fields differ.
fn amended(sides: Sides) -> Vec<ObjectChange> {
    let inventory = &sides.after.cx.cluster.inventory;
    let objects = inventory.of_kind(Kind::Namespace).iter().chain(inventory.of_kind(Kind::ClusterIssuer));
    let change = |new: &&Object| {
        Some(ObjectChange::new(Action::Update, new.kind, "", &new.name, why_amended(sides, new)?))
    };
    objects.filter_map(change).collect()
}

fn why_amended(Sides { before, after }: Sides, new: &Object) -> Option<String> {
    let old = before.cx.cluster.inventory.get(new.kind, "", &new.name)?;
    let was = manifests::amendments(before.cx, &before.decision, old);
    let is = manifests::amendments(after.cx, &after.decision, new);
    let (was, is) = (was != is).then(|| (manifests::amended(old, &was), manifests::amended(new, &is)))?;
    if new.kind == Kind::ClusterIssuer {
        let why = "its HTTP-01 solver follows gateway.enabled and the default class";
        return (was["spec"] != is["spec"]).then(|| why.into());
    }
    let (was, is) = (&was["metadata"]["labels"], &is["metadata"]["labels"]);
    let keys =
        [labels::NAMESPACE_GATEWAY, labels::NAMESPACE_HOST].into_iter().filter(|key| was[key] != is[key]);
    let why = keys.map(|key| {
        is[key].as_str().map_or(format!("{key} is removed"), |new| format!("{key} becomes {new}"))
    });
    Some(join(why)).filter(|why| !why.is_empty())
}

struct GatewayChange<'a> {
    sides: Sides<'a>,
    namespace: &'a str,
    name: &'a str,
    old: Option<&'a Design<'a>>,
    new: Option<&'a Design<'a>>,
}

/// An object's kind, name and namespace.
type Key = (Kind, Str, Str);

type Set<'a> = BTreeMap<Key, Member<'a>>;

fn change(action: Action, (kind, name, namespace): &Key, why: impl Into<String>) -> ObjectChange {
    ObjectChange::new(action, *kind, namespace, name, why)
}

/// Listeners are most of a Gateway, and are compared on their own, so a member leaves them out.
enum Member<'a> {
    Derived(Box<Derived<'a>>),
    Existing(&'a Object),
}

impl Member<'_> {
    /// A quick answer for the many that do not change. False says nothing.
    fn is_written_as(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Derived(a), Self::Derived(b)) if to_yaml(a) == to_yaml(b))
    }

    fn to_json(&self) -> Json {
        match self {
            Self::Derived(derived) => json!(derived),
            Self::Existing(object) => {
                let mut json = object.content.whole().map(Node::to_json).unwrap_or_default();
                json.pointer_mut("/spec/listeners").into_iter().for_each(|listeners| *listeners = json!([]));
                json
            }
        }
    }
}

impl<'a> GatewayChange<'a> {
    fn new(sides: Sides<'a>, namespace: &'a str, name: &'a str) -> Self {
        let design = |side: &'a Evaluation<'a>| {
            side.decision.gateway(ParentId::gateway(namespace, name))?.design.as_deref()
        };
        Self { sides, namespace, name, old: design(sides.before), new: design(sides.after) }
    }

    /// What the controller would make of a TenantGateway changes too, so it is always listed.
    fn set(&self, side: &'a Evaluation, design: &'a Design) -> Set<'a> {
        let emit = if self.sides.after.cx.emit == Emit::Objects { Emit::Objects } else { Emit::All };
        let mut set = Set::new();
        for derived in manifests::derive(side.cx.platform, design, emit, |_, _| None) {
            let key = (derived.kind, derived.metadata.name.clone(), derived.metadata.namespace.into());
            set.insert(key, Member::Derived(Box::new(derived.without_listeners())));
        }
        set
    }

    /// A Gateway that was refused, or written by hand, has whatever is known to exist.
    fn existing(&self) -> Set<'a> {
        let (before, id) = (self.sides.before, self.id());
        let owned = before.decision.gateway(id).into_iter().flat_map(|gateway| &gateway.owned).copied();
        let keyed =
            |one: &'a Object| ((one.kind, one.name.clone(), one.namespace.clone()), Member::Existing(one));
        owned.chain(take_overs::hand_written(before, id)).map(keyed).collect()
    }

    fn list(&self) -> Vec<ObjectChange> {
        let Sides { before, after } = self.sides;
        let mut old = self.old.map_or_else(|| self.existing(), |design| self.set(before, design));
        let mut listed = Vec::new();
        for (key, object) in self.new.map(|design| self.set(after, design)).unwrap_or_default() {
            listed.extend(self.created_or_updated(&key, old.remove(&key), &object));
        }
        let gateway = (Kind::Gateway, self.name.into(), self.namespace.into());
        if take_overs::hand_written(after, self.id()).is_some_and(Object::is_input)
            && old.remove(&gateway).is_some()
        {
            listed.push(change(Action::Update, &gateway, take_overs::HANDED_BACK));
        }
        for key @ (kind, name, _) in old.keys() {
            listed.push(change(Action::Delete, key, self.why_deleted(*kind, name)));
            listed.extend(self.secret_of(name).filter(|_| *kind == Kind::Certificate));
        }
        let is_new = self.old.is_none() && self.new.is_some_and(|design| design.request.derives());
        if !old.is_empty() || is_new && !listed.is_empty() || self.mode_changes() {
            listed.extend(self.foreign_objects());
        }
        listed.sort_by(|a, b| (Kind::named(a.kind), &a.name).cmp(&(Kind::named(b.kind), &b.name)));
        listed
    }

    fn created_or_updated(&self, key: &Key, was: Option<Member>, is: &Member) -> Option<ObjectChange> {
        let kind = key.0;
        let parent = ParentKind::of(kind).map(|kind| ParentId { kind, namespace: &key.2, name: &key.1 });
        let listeners = match (&was, self.new.zip(parent)) {
            (_, None) => Vec::new(),
            (Some(Member::Existing(was)), Some((new, parent))) => {
                listener_changes(&was.listeners(), new.listeners_of(parent))
            }
            (_, Some((new, parent))) => listener_changes(
                self.old.map_or(&[], |old| old.listeners_of(parent)),
                new.listeners_of(parent),
            ),
        };
        let (action, why) = match was {
            None => (Action::Create, self.why_created(kind, &is.to_json())),
            Some(Member::Existing(was)) if kind == Kind::Gateway && !was.is_request_form() => {
                (Action::Update, take_overs::why(was, &is.to_json(), !listeners.is_empty()))
            }
            Some(was) => (Action::Update, self.why_updated(kind, [&was, is], !listeners.is_empty())?),
        };
        Some(ObjectChange { listeners, ..change(action, key, why) })
    }

    fn id(&self) -> ParentId<'a> {
        ParentId::gateway(self.namespace, self.name)
    }

    fn mode_changes(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| old.mode.name() != new.mode.name())
    }

    fn why_created(&self, kind: Kind, object: &Json) -> String {
        let mode = self.new.map(|design| design.mode.name()).unwrap_or_default();
        let spec = &object["spec"];
        match (kind, spec["dnsNames"].as_array()) {
            (_, Some(names)) => format!("for {}", join_some(names.iter().filter_map(Json::as_str))),
            (Kind::ListenerSet, _) => "for a tenant whose listeners are not on the Gateway itself".into(),
            (Kind::REDIRECT, _) => "redirects http to https".into(),
            (Kind::ReferenceGrant, _) => format!("lets {} use the wildcard Secret", self.namespace),
            (Kind::Issuer, _) => format!("orders the certificates of {mode}"),
            _ => format!("class {}, mode {mode}", spec["gatewayClassName"].as_str().unwrap_or_default()),
        }
    }

    /// None if it stays as it is.
    fn why_updated(&self, kind: Kind, [was, is]: [&Member; 2], listeners_differ: bool) -> Option<String> {
        let moved = |what: &str, old: &str, new: &str| (old != new).then(|| format!("{what} {old} -> {new}"));
        let mut reasons = Vec::new();
        if let (Kind::Gateway | Kind::TenantGateway, Some(old), Some(new)) = (kind, self.old, self.new) {
            reasons.extend(moved("class", &old.class.name, &new.class.name));
            reasons.extend(moved("mode", old.mode.name(), new.mode.name()));
            reasons.extend(moved("apex", old.apex.as_str(), new.apex.as_str()));
        }
        if !reasons.is_empty() {
            return Some(join(reasons));
        }
        if !listeners_differ && was.is_written_as(is) {
            return None;
        }
        let (was, is) = (was.to_json(), is.to_json());
        // What exists has metadata of its own, so only its spec counts.
        if !listeners_differ && was["spec"] == is["spec"] && (self.old.is_none() || was == is) {
            return None;
        }
        let why_metadata = if of_the_values(&was) == of_the_values(&is) {
            "only tenantgate's own annotations change"
        } else {
            "its labels or annotations change"
        };
        let [was, is] =
            [&was, &is].map(|one| if kind == Kind::Issuer { &one["spec"]["acme"] } else { &one["spec"] });
        let keys: BTreeSet<&String> =
            [was, is].into_iter().filter_map(Json::as_object).flat_map(|spec| spec.keys()).collect();
        let changed =
            keys.into_iter().filter(|key| was[key] != is[key] || listeners_differ && *key == "listeners");
        Some(match join(changed) {
            fields if fields.is_empty() => why_metadata.into(),
            fields => format!("changes {fields}"),
        })
    }

    fn why_deleted(&self, kind: Kind, name: &str) -> String {
        let Some(design) = self.new else {
            if self.sides.after.decision.gateways_in(self.namespace).is_empty() {
                return "the tenant no longer owns a Gateway".into();
            }
            return format!("nothing asks for the Gateway {} any more", self.name);
        };
        let (mode, mut stated) = (design.mode.name(), self.old.iter().flat_map(|old| &old.stated));
        let was_for_stated = stated.any(|stated| stated.listener.secret() == Some(name));
        match kind {
            Kind::REDIRECT if design.class.is_edge => "the edge is expected to redirect".into(),
            Kind::REDIRECT if !design.has_redirect() => "the values ask for no redirect".into(),
            Kind::ListenerSet => "its tenant has no listeners there any more".into(),
            Kind::Issuer if !design.request.derives() => "the Gateway derives nothing".into(),
            Kind::ReferenceGrant => "the Gateway no longer uses that namespace's Secret".into(),
            Kind::Issuer if design.named_issuer().is_some() => "the issuerRef takes its place".into(),
            Kind::Certificate if was_for_stated => "no stated listener orders it any more".into(),
            _ if design.mode.issuer().is_none() && kind != Kind::REDIRECT => {
                format!("{mode} orders no certificates")
            }
            _ if self.mode_changes() => format!("{mode} does not use it"),
            _ => "its hostnames are no longer published here".into(),
        }
    }

    /// What becomes of the Secret when the Certificate `name` is deleted.
    fn secret_of(&self, name: &str) -> Option<ObjectChange> {
        let inventory = &self.sides.after.cx.cluster.inventory;
        let secret = inventory.get(Kind::Secret, self.namespace, name);
        let is_collected = secret.is_some_and(|secret| {
            secret.owners_of_kind(Kind::Certificate).any(|owner| owner.name.text() == Some(name))
        });
        let is_still_used = self.sides.after.cx.platform.certificates.wildcard_name() == Some(name);
        let (action, why) = match secret {
            _ if is_collected => (Action::Delete, "its Certificate owns it, and is deleted"),
            None if inventory.is_complete(Kind::Secret) => return None,
            _ if is_still_used => (Action::Keep, "it is the wildcard Secret now, and nothing renews it"),
            _ => (Action::Keep, "left over: a Certificate does not own its Secret"),
        };
        let is_left_over = !is_collected && !is_still_used;
        Some(ObjectChange {
            is_left_over,
            ..ObjectChange::new(action, Kind::Secret, self.namespace, name, why)
        })
    }

    fn foreign_objects(&self) -> impl Iterator<Item = ObjectChange> {
        const WHY: &str = "tenantgate does not manage it, and never touches it";
        let (cx, namespace, name) = (self.sides.after.cx, self.namespace, self.name);
        let is_main = cx.cluster.requests.main(namespace).is_none_or(|main| main.name == name);
        let of_kind =
            move |kind| cx.cluster.inventory.with_prefix(kind, namespace, if is_main { "" } else { name });
        let may_be_taken_for_ours =
            move |one: &Object| is_main && one.kind != Kind::REDIRECT || has_derived_name(one, name);
        let all = [Kind::Issuer, Kind::Certificate, Kind::REDIRECT].into_iter().flat_map(of_kind);
        let foreign = all.filter(move |one| !is_owned(cx, one) && may_be_taken_for_ours(one));
        foreign.map(move |one| ObjectChange::new(Action::Keep, one.kind, namespace, &one.name, WHY))
    }
}

/// The labels of a derived object, and its annotations other than our records.
fn of_the_values(object: &Json) -> impl PartialEq {
    let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    let others = annotations.filter(|(key, _)| !key.starts_with(annotations::PREFIX));
    (&object["metadata"]["labels"], Vec::from_iter(others))
}

pub fn listener_changes(was: &[Listener], is: &[Listener]) -> Vec<String> {
    let line = |sign: char, Listener { name, protocol, port, hostname, .. }: &Listener| {
        let (space, hostname) = hostname.as_ref().map(Hostname::as_str).map_or(("", ""), |name| (" ", name));
        format!("{sign} {name} {}:{port}{space}{hostname}", protocol.name())
    };
    let gone = was.iter().filter(|old| is.iter().all(|new| new.name != old.name)).map(|old| line('-', old));
    let others = is.iter().filter_map(|new| match was.iter().find(|old| old.name == new.name) {
        None => Some(line('+', new)),
        Some(old) => (old != new).then(|| line('~', new)),
    });
    gone.chain(others).collect()
}

//! The objects that a change creates, updates, deletes, or leaves against expectation.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::model::{Action, ObjectChange};
use super::{fits, hand_overs, replicas, take_overs};
use crate::cluster::Object;
use crate::decide::{Design, Emit, Need, has_derived_name, is_owned};
use crate::kubernetes::{Hostname, Kind, Listener, ParentId, annotations, labels};
use crate::manifests::{self, Derived};
use crate::pipeline::{Evaluation, Sides};
use crate::text::{Str, join};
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
    for (namespace, _) in after.decision.replicas.needs.iter().filter(|(namespace, need)| {
        **need != Need::Refused && after.decision.refusals.of(namespace).is_none()
    }) {
        replicas::list(sides, namespace, &mut changes);
    }
    changes.extend(fits::objects(sides, is_listed));
    changes.sort_by(|a, b| a.namespace.cmp(&b.namespace));
    hand_overs::merge(after, changes)
}

/// ClusterIssuers and Namespaces whose derived fields differ.
fn amended(Sides { before, after }: Sides) -> Vec<ObjectChange> {
    let mut changes = Vec::new();
    for kind in [Kind::Namespace, Kind::ClusterIssuer] {
        for &new in after
            .cx
            .cluster
            .inventory
            .of_kind(kind)
            .iter()
            .filter(|object| after.decision.refusals.of(&object.name).is_none())
        {
            let Some(old) = before.cx.cluster.inventory.get(kind, "", &new.name) else { continue };
            let (was, is) = (
                manifests::amendments(before.cx.platform, &before.decision, old),
                manifests::amendments(after.cx.platform, &after.decision, new),
            );
            if was == is {
                continue;
            }
            let (was, is) = (manifests::amended(old, &was), manifests::amended(new, &is));
            let labels = [labels::NAMESPACE_GATEWAY, labels::NAMESPACE_HOST].into_iter().filter_map(|key| {
                let value = &is["metadata"]["labels"][key];
                (was["metadata"]["labels"][key] != *value).then(|| match value.as_str() {
                    Some(value) => format!("{key} becomes {value}"),
                    None => format!("{key} is removed"),
                })
            });
            let why = match kind {
                Kind::Namespace => join(labels),
                _ if was["spec"] != is["spec"] => {
                    "its HTTP-01 solver follows gateway.enabled and the default class".into()
                }
                _ => String::new(),
            };
            changes.extend(
                (!why.is_empty()).then(|| ObjectChange::new(Action::Update, kind, "", &new.name, why)),
            );
        }
    }
    changes
}

struct GatewayChange<'a> {
    sides: Sides<'a>,
    namespace: &'a str,
    name: &'a str,
    old: Option<&'a Design<'a>>,
    new: Option<&'a Design<'a>>,
}

/// By kind, name and namespace.
type Set<'a> = BTreeMap<(Kind, Str, Str), Member<'a>>;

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
        let keyed = |derived: Derived<'a>| {
            (
                (derived.kind, derived.metadata.name.clone(), derived.metadata.namespace.into()),
                Member::Derived(Box::new(derived.without_listeners())),
            )
        };
        manifests::derive(side.cx.platform, design, emit, |_, _| None).into_iter().map(keyed).collect()
    }

    fn list(&self) -> Vec<ObjectChange> {
        // A tenant that was refused has whatever is known to exist.
        let existing = || {
            let owned =
                self.sides.before.decision.gateway(self.id()).into_iter().flat_map(|gateway| &gateway.owned);
            owned
                .copied()
                .chain(take_overs::hand_written(self.sides.before, self.id()))
                .map(|object| {
                    ((object.kind, object.name.clone(), object.namespace.clone()), Member::Existing(object))
                })
                .collect()
        };
        let mut old: Set = self.old.map_or_else(existing, |design| self.set(self.sides.before, design));
        let mut listed = Vec::new();
        for ((kind, name, namespace), object) in
            self.new.map(|design| self.set(self.sides.after, design)).unwrap_or_default()
        {
            let was = old.remove(&(kind, name.clone(), namespace.clone()));
            let listeners = match (&was, self.old, self.new.filter(|_| kind == Kind::Gateway)) {
                (Some(Member::Existing(was)), _, Some(new)) => {
                    listener_changes(&was.listeners(), &new.listeners)
                }
                (_, old, Some(new)) => {
                    listener_changes(old.map_or(&[], |old| &old.listeners), &new.listeners)
                }
                _ => Vec::new(),
            };
            let (action, why) = match was {
                None => (Action::Create, self.why_created(kind, &object.to_json())),
                Some(Member::Existing(was)) if kind == Kind::Gateway && !was.is_request_form() => {
                    (Action::Update, take_overs::why(was, &object.to_json(), !listeners.is_empty()))
                }
                Some(was) => match self.why_updated(kind, [&was, &object], !listeners.is_empty()) {
                    Some(why) => (Action::Update, why),
                    None => continue,
                },
            };
            listed.push((
                kind,
                ObjectChange { listeners, ..ObjectChange::new(action, kind, &namespace, &name, why) },
            ));
        }
        if take_overs::hand_written(self.sides.after, self.id()).is_some_and(Object::is_input)
            && old.remove(&(Kind::Gateway, self.name.into(), self.namespace.into())).is_some()
        {
            let change = ObjectChange::new(
                Action::Update,
                Kind::Gateway,
                self.namespace,
                self.name,
                take_overs::HANDED_BACK,
            );
            listed.push((Kind::Gateway, change));
        }
        for (kind, name, namespace) in old.keys() {
            listed.push((
                *kind,
                ObjectChange::new(Action::Delete, *kind, namespace, name, self.why_deleted(*kind, name)),
            ));
            listed.extend(
                self.secret_of(name)
                    .filter(|_| *kind == Kind::Certificate)
                    .map(|secret| (Kind::Secret, secret)),
            );
        }
        let is_new = self.old.is_none() && self.new.is_some_and(|design| design.request.derives());
        if !old.is_empty() || is_new && !listed.is_empty() || self.mode_changes() {
            listed.extend(self.foreign_objects());
        }
        listed.sort_by(|(a_kind, a), (b_kind, b)| (a_kind, &a.name).cmp(&(b_kind, &b.name)));
        listed.into_iter().map(|(_, change)| change).collect()
    }

    fn id(&self) -> ParentId<'a> {
        ParentId::gateway(self.namespace, self.name)
    }

    fn mode_changes(&self) -> bool {
        self.old.zip(self.new).is_some_and(|(old, new)| old.mode.name() != new.mode.name())
    }

    fn why_created(&self, kind: Kind, object: &Json) -> String {
        let mode = self.new.map(|design| design.mode.name()).unwrap_or_default();
        match (kind, object["spec"]["dnsNames"].as_array()) {
            (_, Some(names)) => {
                format!("for {}", crate::text::join_some(names.iter().filter_map(Json::as_str)))
            }
            (Kind::REDIRECT, _) => "redirects http to https".into(),
            (Kind::ReferenceGrant, _) => format!("lets {} use the wildcard Secret", self.namespace),
            (Kind::Issuer, _) => format!("orders the certificates of {mode}"),
            _ => format!(
                "class {}, mode {mode}",
                object["spec"]["gatewayClassName"].as_str().unwrap_or_default()
            ),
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
        let (was, is) = if kind == Kind::Issuer {
            (&was["spec"]["acme"], &is["spec"]["acme"])
        } else {
            (&was["spec"], &is["spec"])
        };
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
        match (self.new, kind) {
            (None, _) if !self.sides.after.decision.gateways_in(self.namespace).is_empty() => {
                format!("nothing asks for the Gateway {} any more", self.name)
            }
            (None, _) => "the tenant no longer owns a Gateway".into(),
            (Some(design), Kind::REDIRECT) if design.class.is_edge => {
                "the edge is expected to redirect".into()
            }
            (Some(design), Kind::REDIRECT) if !design.has_redirect() => {
                "the values ask for no redirect".into()
            }
            (Some(design), Kind::Issuer) if !design.request.derives() => "the Gateway derives nothing".into(),
            (Some(_), Kind::ReferenceGrant) => "the Gateway no longer uses that namespace's Secret".into(),
            (Some(design), Kind::Issuer) if design.named_issuer().is_some() => {
                "the issuerRef takes its place".into()
            }
            (Some(_), Kind::Certificate) if self.was_for_stated_listener(name) => {
                "no stated listener orders it any more".into()
            }
            (Some(design), _) if design.mode.issuer().is_none() && kind != Kind::REDIRECT => {
                format!("{} orders no certificates", design.mode.name())
            }
            (Some(design), _) if self.mode_changes() => format!("{} does not use it", design.mode.name()),
            _ => "its hostnames are no longer published here".into(),
        }
    }

    fn was_for_stated_listener(&self, certificate: &str) -> bool {
        self.old
            .iter()
            .flat_map(|old| &old.stated)
            .any(|stated| stated.listener.secret() == Some(certificate))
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

    fn foreign_objects(&self) -> impl Iterator<Item = (Kind, ObjectChange)> {
        let inventory = &self.sides.after.cx.cluster.inventory;
        let is_main = self
            .sides
            .after
            .cx
            .cluster
            .requests
            .main(self.namespace)
            .is_none_or(|main| main.name == self.name);
        let all = [Kind::Issuer, Kind::Certificate, Kind::REDIRECT].into_iter().flat_map(move |kind| {
            inventory.with_prefix(kind, self.namespace, if is_main { "" } else { self.name })
        });
        all.filter(move |object| {
            !is_owned(self.sides.after.cx, object)
                && (is_main && object.kind != Kind::REDIRECT || has_derived_name(object, self.name))
        })
        .map(|object| {
            (
                object.kind,
                ObjectChange::new(
                    Action::Keep,
                    object.kind,
                    self.namespace,
                    &object.name,
                    "tenantgate does not manage it, and never touches it",
                ),
            )
        })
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

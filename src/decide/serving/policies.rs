//! Which policies apply to a route's requests.

use super::model::Serving;
use super::parent::Parent;
use super::served_names::ServedName;
use super::world::World;
use crate::cluster::{Aim, Choice, Object, Origin, OtherKinds, Policies, Policy};
use crate::kubernetes::{Kind, annotations, labels};
use crate::text::Str;

impl<'a> World<'a> {
    fn policies(&self) -> &'a Policies {
        self.cx.other_kinds.policies()
    }

    /// Each in the form that it has at this moment.
    pub fn all_policies(&self) -> impl Iterator<Item = &'a Policy> {
        self.policies().all.iter().filter(|policy| self.has_policy(policy))
    }

    /// Whether this is the form that the policy has at this moment.
    fn has_policy(&self, policy: &Policy) -> bool {
        let inventory = &self.cx.cluster.inventory;
        let is_seen = |form: &&Policy| match form.origin {
            Origin::Change => !self.is_now() && inventory.has_change,
            Origin::Input => !self.is_now(),
            _ => true,
        };
        let counts = self
            .policies()
            .forms_of(&policy.id)
            .iter()
            .find(is_seen)
            .is_some_and(|form| std::ptr::eq(form, policy));
        counts && (self.is_now() || policy.is_input() || !self.is_removed(policy))
    }

    /// Whether Helm prunes this live policy, or the change under a plan takes it out of the input.
    fn is_removed(&self, live: &Policy) -> bool {
        let inventory = &self.cx.cluster.inventory;
        let was_input = |earlier: &OtherKinds| {
            earlier.policies().forms_of(&live.id).iter().any(|form| form.origin == Origin::Input)
        };
        live.release.as_ref().is_some_and(|(name, namespace)| inventory.is_this_release((name, namespace)))
            || self.cx.earlier_other_kinds.is_some_and(was_input)
    }

    /// The policies that name this object, whatever their section.
    pub fn policies_naming(&self, kind: Kind, namespace: &str, name: &str) -> impl Iterator<Item = Aim<'a>> {
        self.policies().aimed_at(kind, namespace, Some(name)).filter(|aim| self.has_policy(aim.policy))
    }

    /// Those, and the ones that select it by its labels.
    fn policies_on(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
        label: impl Fn(&str) -> Option<Str>,
    ) -> Vec<Aim<'a>> {
        let selects = |aim: &Aim| {
            let Choice::Selected(selector) = &aim.target.chosen else { return false };
            let labels = Vec::from_iter(selector.keys().filter_map(|key| Some((key, label(key)?))));
            selector.selects(|key| Some(labels.iter().find(|(own, _)| *own == key)?.1.as_str()))
        };
        let selecting = self
            .policies()
            .aimed_at(kind, namespace, None)
            .filter(|aim| self.has_policy(aim.policy) && selects(aim));
        self.policies_naming(kind, namespace, name).chain(selecting).collect()
    }

    /// Any label that a Gateway or a ListenerSet has at this moment. A render keeps those that it did not give.
    fn label_of_parent(&self, parent: &Parent, key: &str) -> Option<Str> {
        if parent.object().is_some() {
            return parent.label(key);
        }
        match key {
            labels::MANAGED_BY => Some(labels::US.into()),
            labels::TENANT_GATEWAY => Some(parent.gateway.name.into()),
            _ => parent.label(key).or_else(|| {
                let earlier = self.get(parent.id.kind.kind(), parent.id.namespace, parent.id.name)?;
                let was_given = earlier
                    .given_by_values()
                    .any(|given| given.strip_prefix(annotations::IN_LABELS) == Some(key));
                earlier.label(key).filter(|_| !was_given).map(|label| label.value)
            }),
        }
    }
}

impl<'a> Serving<'a> {
    /// Those for a listener: its own, its parent's, and those of a ListenerSet's Gateway.
    pub fn policies_of_listener(&self, parent: &Parent, listener: &str) -> Vec<Aim<'a>> {
        let (world, mut aims) = (&self.world, Vec::new());
        let gateway = self.parent(parent.gateway).filter(|gateway| gateway.id != parent.id);
        for one in gateway.into_iter().chain([parent]) {
            let label = |key: &str| world.label_of_parent(one, key);
            let on_it =
                world.policies_on(one.id.kind.kind(), one.id.namespace, one.id.name, label).into_iter();
            aims.extend(on_it.filter(|aim| {
                aim.target.section.as_ref().is_none_or(|section| one.id == parent.id && section == listener)
            }));
        }
        aims
    }

    /// Those for a route and for its Services.
    pub fn policies_of_route(&self, route: &Object) -> Vec<Aim<'a>> {
        let world = &self.world;
        let span = route.content.span();
        let label = |key: &str| match route.content.whole() {
            Some(_) => route.label(key).map(|label| label.value),
            None => world.cx.other_kinds.label_at((span.file, span.start), key).map(Str::from),
        };
        let mut aims = world.policies_on(route.kind, &route.namespace, &route.name, label);
        let backends = route.route.backends().map(|backend| backend.target(&route.namespace));
        for service in backends.filter(|backend| backend.of_type.as_kind() == Some(Kind::Service)) {
            aims.extend(world.policies_naming(Kind::Service, service.namespace, service.name));
        }
        aims
    }

    /// All that apply to the requests which one route gets for one name.
    pub fn policies_for(&self, served: &ServedName) -> Vec<Aim<'a>> {
        let of_listener =
            self.parent(served.parent).map(|parent| self.policies_of_listener(parent, &served.listener.name));
        [of_listener.unwrap_or_default(), self.policies_of_route(served.route)].concat()
    }
}

//! The objects at one moment: now, or once the output is applied.

use crate::kubernetes::Hostname;
use crate::platform::IngressMode;
use std::collections::{HashMap, HashSet};

use crate::cluster::{Cluster, Object, Request};
use crate::decide::{Context, Purpose, Reading};
use crate::kubernetes::{Kind, ParentId, Selector, labels};

pub struct World<'a> {
    pub cx: Context<'a>,
    /// None for the cluster as it runs now.
    changes: Option<Changes<'a>>,
}

/// What a render does to the objects besides its Gateways and ListenerSets.
#[derive(Default)]
pub struct Changes<'a> {
    /// The gateway label of each Namespace that it labels anew. None removes the label.
    pub gateway_labels: HashMap<&'a str, Option<&'a str>>,
    /// The namespaces into which it copies the operator's wildcard Secret.
    pub copies: HashSet<&'a str>,
    /// The namespace and name of each live Certificate that a waiting move keeps as it is.
    pub kept_certificates: HashSet<(&'a str, &'a str)>,
}

impl<'a> World<'a> {
    pub fn now(cx: Context<'a>) -> Self {
        Self { cx, changes: None }
    }

    pub fn after_render(cx: Context<'a>, changes: Changes<'a>) -> Self {
        Self { cx, changes: Some(changes) }
    }

    pub fn is_now(&self) -> bool {
        self.changes.is_none()
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'a Object> {
        let inventory = &self.cx.cluster.inventory;
        if self.is_now() {
            inventory.live(kind, namespace, name)
        } else {
            inventory.get(kind, namespace, name)
        }
    }

    /// Whether this is the form that the object has at this moment.
    pub fn has(&self, object: &Object) -> bool {
        self.get(object.kind, &object.namespace, &object.name).is_some_and(|own| std::ptr::eq(own, object))
    }

    /// The Ingresses of this moment that serve sites.
    pub fn ingresses(&self) -> impl Iterator<Item = &'a Object> {
        self.cx.cluster.inventory.now_or_after_render(Kind::Ingress).filter(|one| self.has_ingress(one))
    }

    /// Those of them that have this very host.
    pub fn ingresses_for(&self, host: &Hostname) -> impl Iterator<Item = &'a Object> {
        self.cx.cluster.ingresses_for(host).iter().copied().filter(|one| self.has_ingress(one))
    }

    fn has_ingress(&self, ingress: &Object) -> bool {
        ingress.is_ingress_of_a_site()
            && self.has(ingress)
            && !self.removes_ingress(&ingress.namespace, &ingress.name)
    }

    /// Whether the render replaces this Ingress, or the change under a plan removes it.
    pub fn removes_ingress(&self, namespace: &str, name: &str) -> bool {
        let inventory = &self.cx.cluster.inventory;
        let is_removed = || match inventory.get(Kind::Ingress, namespace, name) {
            Some(ingress) => self.cx.conversions.mode_of(ingress) == IngressMode::Replace,
            None => self
                .cx
                .earlier
                .is_some_and(|earlier| earlier.inventory.get(Kind::Ingress, namespace, name).is_some()),
        };
        !self.is_now() && is_removed()
    }

    /// Whether the input may hold the object under another identity. A manifest that states no namespace may
    /// be applied to any, and one that was left out for its variables may have any name.
    pub fn may_be_unrecognised(&self, kind: Kind, namespace: &str, name: &str) -> bool {
        let is_namespace_unknown = kind.is_namespaced() && namespace.is_empty();
        is_namespace_unknown || self.get(kind, "", name).is_some() || self.cx.left_out.contains(&kind)
    }

    /// Whether a snapshot tells which objects of this kind there are. What is new in the input may come together
    /// with an object from a part that was not read.
    pub fn is_listed(&self, kind: Kind, is_named_by_input: bool) -> bool {
        self.cx.cluster.inventory.is_complete(kind)
            && !(is_named_by_input && self.cx.reading == Reading::WithGaps)
    }

    /// Whether the input was read in full, and no snapshot admits to a gap in this kind.
    pub fn has_read_all(&self, kind: Kind) -> bool {
        self.cx.reading == Reading::AllInput && !self.cx.cluster.inventory.is_unreadable(kind)
    }

    /// Whether the render copies the operator's wildcard Secret to this very place. A tenant's own file holds no copy.
    pub fn is_copied(&self, namespace: &str, secret: &str) -> bool {
        self.cx.platform.certificates.wildcard_name() == Some(secret)
            && self.cx.purpose != Purpose::Tenants
            && self.changes.as_ref().is_some_and(|changes| changes.copies.contains(namespace))
    }

    pub fn is_kept(&self, certificate: &Object) -> bool {
        let id = (certificate.namespace.as_str(), certificate.name.as_str());
        self.changes.as_ref().is_some_and(|changes| changes.kept_certificates.contains(&id))
    }

    /// Whether a selector of `gateway`, or of one of its ListenerSets, selects the namespace.
    pub fn selects(&self, selector: &Selector, gateway: ParentId, namespace: &str) -> bool {
        selector.selects(|key| self.label(gateway, namespace, key))
    }

    /// A label of a namespace, as `gateway` sees it. A Namespace that was not seen has only the label with
    /// its name, and the gateway label if it should have that.
    pub fn label<'s>(&'s self, gateway: ParentId<'s>, namespace: &'s str, key: &str) -> Option<&'s str> {
        if key == labels::NAMESPACE_NAME {
            return Some(namespace);
        }
        let known = self.get(Kind::Namespace, "", namespace);
        if key == labels::NAMESPACE_GATEWAY {
            if let Some(&label) =
                self.changes.as_ref().and_then(|changes| changes.gateway_labels.get(namespace))
            {
                return label;
            }
            if known.is_none() {
                return self.uses(gateway, namespace).then_some(gateway.namespace);
            }
        }
        known.or(self.cx.cluster.inventory.namespace(namespace))?.body.namespace()?.label(key)
    }

    /// Whether the namespace owns or inherits `gateway`, or is attached to it.
    fn uses(&self, gateway: ParentId, namespace: &str) -> bool {
        let uses_it_in = |cluster: &Cluster| {
            let owner = cluster.tree.get(namespace).and_then(|tenant| tenant.owner.as_deref());
            let attaches_it = |request: &Request| {
                request.attached_namespaces(self.cx.platform).iter().any(|one| one == namespace)
            };
            owner == Some(gateway.namespace) || cluster.requests.get(gateway).is_some_and(attaches_it)
        };
        let earlier = self.cx.earlier.filter(|_| self.is_now());
        namespace == gateway.namespace || uses_it_in(self.cx.cluster) || earlier.is_some_and(uses_it_in)
    }
}

//! A Gateway and a ListenerSet, reduced to what decides whether they serve a name.

use crate::cluster::Object;
use crate::decide::context::{BroughtSet, Context};
use crate::decide::names;
use crate::kubernetes::{Listener, ParentId, Selector};
use crate::text::Str;

pub struct ServingGateway<'a> {
    pub id: ParentId<'a>,
    pub listeners: Vec<Listener>,
    /// The namespaces whose ListenerSets it admits.
    pub set_namespaces: Option<Selector>,
    /// Whether TLS ends in front of it, so that its plain listeners serve HTTPS to the world.
    pub is_edge: bool,
}

impl<'a> ServingGateway<'a> {
    pub fn of(cx: Context, gateway: &'a Object) -> Self {
        let listeners = gateway.listeners();
        // The values may have changed since we wrote a Gateway, so its listeners tell and not its class.
        // Stated listeners can have any name, and tell nothing.
        let is_edge =
            if gateway.has_derived_listeners() && gateway.annotations().stated_listeners.text().is_none() {
                listeners.iter().any(|listener| listener.name == names::EDGE_LISTENER)
            } else {
                let class = gateway.body.class().and_then(|(_, class)| class.as_str());
                class.is_some_and(|class| cx.platform.classes.is_edge(class))
            };
        Self {
            id: ParentId::gateway(&gateway.namespace, &gateway.name),
            set_namespaces: gateway.set_namespaces(),
            is_edge: is_edge && !listeners.iter().any(Listener::speaks_tls),
            listeners,
        }
    }
}

pub struct ServingSet<'a> {
    pub id: ParentId<'a>,
    /// The namespace and name of its Gateway.
    pub gateway: (Str, Str),
    pub listeners: Vec<Listener>,
}

impl<'a> ServingSet<'a> {
    /// None if the set names no Gateway.
    pub fn of(set: &'a Object) -> Option<Self> {
        let parent = set.set_parent()?;
        Some(Self::new(ParentId::set(&set.namespace, &set.name), parent.id(&set.namespace), set.listeners()))
    }

    pub fn brought(cx: Context, set: &'a BroughtSet) -> Option<Self> {
        let gateway = cx.cluster.requests.all.get(set.gateway)?;
        Some(Self::new(set.id(), gateway.id(), set.listeners.to_vec()))
    }

    fn new(id: ParentId<'a>, gateway: ParentId, listeners: Vec<Listener>) -> Self {
        Self { id, gateway: (gateway.namespace.into(), gateway.name.into()), listeners }
    }

    pub fn gateway(&self) -> ParentId<'_> {
        ParentId::gateway(&self.gateway.0, &self.gateway.1)
    }
}

//! The listeners that a Gateway or a ListenerSet has as it is written, with Gateway API's defaults filled in.

use super::object::Object;
use super::route::ParentRef;
use super::specs::{AllowedNamespaces, WrittenKind, WrittenListener};
use crate::kubernetes::{Hostname, Kind, Listener, Operator, Protocol, Requirement, Selector};
use crate::text::Str;

impl AllowedNamespaces {
    /// `own` is the parent's namespace. What the API server would refuse selects nothing.
    fn selector(&self, own: &str, default: &str) -> Selector {
        let written = || {
            let selector = self.selector.as_ref()?;
            let labels = selector.labels.0.entries().iter();
            let labels = labels.map(|entry| Some((entry.key.clone(), entry.node.as_str()?.into())));
            let requirements = selector.expressions.iter().map(|written| {
                Some(Requirement {
                    key: written.key.text()?.into(),
                    operator: Operator::named(written.operator.text()?)?,
                    values: written.values.iter().map(|value| value.value.clone()).collect(),
                })
            });
            Some(Selector {
                match_labels: labels.collect::<Option<_>>()?,
                match_expressions: requirements.collect::<Option<_>>()?,
            })
        };
        let selector = match self.from.text().unwrap_or(default) {
            "All" => Some(Selector::default()),
            "Same" => Some(Selector::names([own])),
            "Selector" => written(),
            _ => None,
        };
        selector.unwrap_or_else(|| Selector::names([]))
    }
}

impl WrittenListener {
    /// None if the API server would refuse it.
    pub fn as_listener(&self, namespace: &str) -> Option<Listener> {
        let kind = |written: &WrittenKind| {
            let kind = Kind::named(written.kind.text()?)?;
            written.group.as_ref().is_none_or(|group| group.value == kind.group()).then_some(kind)
        };
        let kinds = &self.allowed.kinds;
        Some(Listener {
            name: self.name.as_ref()?.value.clone(),
            port: self.port.as_ref()?.0,
            protocol: Protocol::named(self.protocol.text()?),
            hostname: self.hostname.text().map_or(Some(None), |name| Hostname::parse(name).map(Some))?,
            secret: self.secrets().next().map(Str::from),
            secret_namespace: self
                .tls
                .secrets
                .first()
                .and_then(|secret| secret.namespace.text())
                .map(Str::from),
            namespaces: self.allowed.namespaces.selector(namespace, "Same").into(),
            kinds: (!kinds.is_empty()).then(|| kinds.iter().filter_map(kind).collect()),
        })
    }
}

impl Object {
    /// Empty unless this is a Gateway or a ListenerSet.
    pub fn listeners(&self) -> Vec<Listener> {
        self.body.listeners().iter().filter_map(|listener| listener.as_listener(&self.namespace)).collect()
    }

    /// The namespaces whose ListenerSets this Gateway admits.
    pub fn set_namespaces(&self) -> Option<Selector> {
        Some(self.body.gateway()?.spec.allowed_listeners.namespaces.selector(&self.namespace, "None"))
    }

    /// The Gateway that this ListenerSet names.
    pub fn set_parent(&self) -> Option<ParentRef> {
        ParentRef::new((*self.body.listener_set()?.spec.parent).clone())
    }
}

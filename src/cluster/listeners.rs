//! The listeners that a Gateway or a ListenerSet has as it is written, with Gateway API's defaults filled in.

use std::sync::Arc;

use super::object::Object;
use super::route::ParentRef;
use super::specs::{AllowedNamespaces, ListenerTls, WrittenKind, WrittenListener};
use crate::fields::Field;
use crate::kubernetes::{
    CertificateSource, Hostname, Kind, Listener, Operator, OtherFields, Protocol, Requirement, Selector,
};
use crate::yaml::Node;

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
            certificate: self.certificate(namespace),
            other_fields: self.other_fields().map(Arc::new),
            namespaces: self.allowed.namespaces.selector(namespace, "Same").into(),
            kinds: (!kinds.is_empty()).then(|| kinds.iter().filter_map(kind).collect()),
        })
    }

    fn certificate(&self, own_namespace: &str) -> Option<CertificateSource> {
        let first = self.tls.secrets.first().filter(|_| self.tls.mode.text() != Some("Passthrough"))?;
        let namespace = first.namespace.text().filter(|namespace| *namespace != own_namespace);
        Some(CertificateSource::existing(first.name.text()?, namespace))
    }

    fn other_fields(&self) -> Option<OtherFields> {
        let besides = |map: &Node, known: Vec<&str>| {
            let others =
                map.entries().iter().filter(|entry| !known.contains(&&*entry.key) && !entry.node.is_null());
            others.map(|entry| (entry.key.to_string(), entry.node.to_json())).collect()
        };
        let tls = self.written.get("tls");
        let fields = OtherFields {
            of_listener: besides(&self.written, Self::keys()),
            of_tls: besides(tls, ListenerTls::keys()),
            further_certificates: tls
                .get("certificateRefs")
                .items()
                .iter()
                .skip(1)
                .map(Node::to_json)
                .collect(),
        };
        (fields != OtherFields::default()).then_some(fields)
    }
}

impl Object {
    /// Empty unless this is a Gateway or a ListenerSet.
    pub fn listeners(&self) -> Vec<Listener> {
        self.body.listeners().iter().filter_map(|listener| listener.as_listener(&self.namespace)).collect()
    }

    /// Every Secret that its listeners refer to, by namespace and name.
    pub fn listener_secrets(&self) -> impl Iterator<Item = (&str, &str)> {
        let written = self.body.listeners().iter().flat_map(|listener| &listener.tls.secrets);
        written.filter_map(|secret| {
            Some((secret.namespace.text().unwrap_or(&self.namespace), secret.name.text()?))
        })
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

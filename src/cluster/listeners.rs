//! The listeners that a Gateway or a ListenerSet has as it is written, with Gateway API's defaults filled in.

use serde_json::{Map, Value as Json, json};

use super::object::Object;
use super::specs::{
    AllowedNamespaces, ListenerTls, WrittenKind, WrittenListener, WrittenReference, WrittenSelector,
};
use crate::fields::Field;
use crate::kubernetes::{
    CertificateSource, Hostname, Kind, Listener, Operator, OtherFields, ParentId, ParentKind, Protocol,
    Requirement, Selector,
};
use crate::yaml::Node;

impl AllowedNamespaces {
    /// `own` is the parent's namespace. What does not parse selects nothing.
    pub fn selector(&self, own: &str, default: &str) -> Selector {
        let selector = match self.from.text().unwrap_or(default) {
            "All" => Some(Selector::default()),
            "Same" => Some(Selector::names([own])),
            "Selector" => self.selector.as_ref().and_then(WrittenSelector::parsed),
            _ => None,
        };
        selector.unwrap_or_else(|| Selector::names([]))
    }
}

impl WrittenSelector {
    /// None if it does not parse. The API server stores it all the same, since it is in a custom resource.
    pub fn parsed(&self) -> Option<Selector> {
        let labels = self.labels.0.entries().iter();
        let labels = labels.map(|entry| Some((entry.key.clone(), entry.node.as_str()?.into())));
        let requirements = self.expressions.iter().map(|written| {
            let values = Vec::from_iter(written.values.iter().map(|value| value.value.clone()));
            let operator = Operator::named(written.operator.text()?)?;
            let takes_values = matches!(operator, Operator::In | Operator::NotIn);
            (takes_values != values.is_empty()).then_some(Requirement::new(
                written.key.text()?,
                operator,
                values,
            ))
        });
        Some(Selector {
            match_labels: labels.collect::<Option<_>>()?,
            match_expressions: requirements.collect::<Option<_>>()?,
        })
    }
}

impl WrittenKind {
    /// None for a kind that no rule reads, such as a controller's own.
    fn known(&self) -> Option<Kind> {
        let kind = Kind::named(self.kind.text()?)?;
        self.group.as_ref().is_none_or(|group| group.value == kind.group()).then_some(kind)
    }

    fn with_defaults(&self) -> Json {
        let group = self.group.as_ref().map_or(Kind::Gateway.group(), |group| &group.value);
        json!({ "group": group, "kind": self.kind.text() })
    }
}

impl WrittenReference {
    pub fn is_to_secret(&self) -> bool {
        self.group.text().is_none() && self.kind.text().is_none_or(|kind| kind == Kind::Secret.name())
    }

    fn with_defaults(&self) -> Json {
        let mut written = json!({
            "group": self.group.text().unwrap_or_default(),
            "kind": self.kind.text().unwrap_or(Kind::Secret.name()),
            "name": self.name.text(),
        });
        if let Some(namespace) = self.namespace.text() {
            written["namespace"] = namespace.into();
        }
        written
    }
}

/// The entries of `map` whose keys are not `known`.
fn besides(map: &Node, known: &[&str]) -> Map<String, Json> {
    let others = map.entries().iter().filter(|entry| !known.contains(&&*entry.key) && !entry.node.is_null());
    others.map(|entry| (entry.key.to_string(), entry.node.to_json())).collect()
}

impl WrittenListener {
    /// None if the API server would refuse it.
    pub fn as_listener(&self, namespace: &str) -> Option<Listener> {
        let protocol = Protocol::named(self.protocol.text()?);
        self.completed(&self.name.as_ref()?.value, self.port.as_ref()?.0, protocol, namespace)
    }

    /// With the three fields that the values may leave to their defaults. None if the hostname is invalid.
    pub fn completed(&self, name: &str, port: u16, protocol: Protocol, namespace: &str) -> Option<Listener> {
        let kinds = &self.allowed.kinds;
        let mut of_listener = besides(&self.written, &Self::keys());
        if protocol == Protocol::Other {
            of_listener.insert("protocol".into(), self.protocol.text().into());
        }
        let other_fields = OtherFields {
            of_listener,
            of_tls: self.other_tls_fields(protocol, namespace),
            of_allowed_routes: self.other_allowed_routes(),
        };
        Some(Listener {
            name: name.into(),
            port,
            protocol,
            hostname: self.hostname.text().map_or(Some(None), |name| Hostname::parse(name).map(Some))?,
            certificate: self.certificate(namespace),
            other_fields: other_fields.if_any(),
            namespaces: self.allowed.namespaces.selector(namespace, "Same").into(),
            kinds: (!kinds.is_empty()).then(|| kinds.iter().filter_map(WrittenKind::known).collect()),
        })
    }

    fn passes_through(&self) -> bool {
        self.tls.mode.text() == Some("Passthrough")
    }

    fn certificate(&self, own_namespace: &str) -> Option<CertificateSource> {
        let first = self.tls.secrets.first().filter(|_| !self.passes_through())?;
        let namespace = first.namespace.text().filter(|namespace| *namespace != own_namespace);
        Some(CertificateSource::existing(first.name.text()?, namespace))
    }

    fn other_tls_fields(&self, protocol: Protocol, own_namespace: &str) -> Map<String, Json> {
        let mut fields = besides(self.written.get("tls"), &ListenerTls::keys());
        let is_told_by_certificate = match &self.tls.secrets[..] {
            [] => true,
            [only] => {
                only.is_to_secret() && only.namespace.text() != Some(own_namespace) && !self.passes_through()
            }
            _ => false,
        };
        if !is_told_by_certificate {
            let written = self.tls.secrets.iter().map(WrittenReference::with_defaults);
            fields.insert(OtherFields::CERTIFICATE_REFS.into(), written.collect());
        }
        // Otherwise the mode follows from the protocol and the certificate.
        if protocol == Protocol::Other && self.passes_through() {
            fields.insert("mode".into(), "Passthrough".into());
        } else if protocol == Protocol::Tls && !self.passes_through() && self.tls.secrets.is_empty() {
            fields.insert("mode".into(), "Terminate".into());
        }
        fields
    }

    fn other_allowed_routes(&self) -> Map<String, Json> {
        let (mut fields, kinds) = (Map::new(), &self.allowed.kinds);
        let from = self.allowed.namespaces.from.text().unwrap_or("Same");
        if from != "Selector" {
            fields.insert("namespaces".into(), json!({ "from": from }));
        }
        if kinds.iter().any(|kind| kind.known().is_none()) {
            fields.insert("kinds".into(), kinds.iter().map(WrittenKind::with_defaults).collect());
        }
        fields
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

    /// None unless this is a Gateway or a ListenerSet.
    pub fn parent_id(&self) -> Option<ParentId<'_>> {
        Some(ParentId { kind: ParentKind::of(self.kind)?, namespace: &self.namespace, name: &self.name })
    }

    /// The Gateway that this ListenerSet names.
    pub fn gateway_of_set(&self) -> Option<ParentId<'_>> {
        let named = &self.body.listener_set()?.spec.parent;
        let name = named.name.as_ref().filter(|_| named.known_kind() == Some(Kind::Gateway))?;
        Some(ParentId::gateway(named.namespace.text().unwrap_or(&self.namespace), &name.value))
    }
}

//! The GatewayClasses that the values name, and what each one implies.

use std::collections::BTreeMap;

use super::own_values::ClassValues;
use super::ports::Ports;
use super::values::{Key, Settings};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Controller, IssuerRef};
use crate::text::Str;
use crate::yaml::{Loc, Located, Node};

pub struct Classes {
    /// None if it is stated and cannot be read.
    pub default: Option<Located>,
    pub selectable: Vec<Located>,
    /// The classes whose TLS ends in front of the Gateway.
    pub edge: Vec<Located>,
    pub configured: BTreeMap<Str, ClassSettings>,
    /// For a class that the values say nothing of.
    unconfigured: ClassSettings,
}

pub struct ClassSettings {
    pub at: Loc,
    pub controller: Option<Controller>,
    pub ports: Ports,
    pub issuer: Option<IssuerRef>,
    pub annotations: BTreeMap<Str, Str>,
    pub infrastructure: Option<Node>,
    pub has_listener_sets: bool,
    pub merges_gateways: bool,
}

impl ClassSettings {
    fn read(class: &str, Located { value, at }: Located<ClassValues>, drafts: &mut Vec<Draft>) -> Self {
        let path = format!("tenantgate.classes.{class}");
        let ports = Ports {
            http: value.ports.http.map_or(Ports::STANDARD.http, |port| port.0),
            https: value.ports.https.map_or(Ports::STANDARD.https, |port| port.0),
        };
        if ports.http == ports.https {
            let message = format!("{path}.ports gives http and https the same port, {}", ports.http);
            drafts.push(Draft::new(Code::InvalidValue, at, message).help("give each its own port"));
        }
        Self {
            at,
            controller: value.controller.map(|controller| controller.0.value),
            ports,
            issuer: value.issuer.and_then(|issuer| issuer.into_ref(&path, at, drafts)),
            annotations: value.annotations.0.into_iter().map(|(key, text)| (key, text.value.value)).collect(),
            infrastructure: value.infrastructure.map(|map| map.0),
            has_listener_sets: value.has_listener_sets,
            merges_gateways: value.merges_gateways,
        }
    }
}

impl Classes {
    pub(super) fn read(
        settings: &Settings,
        configured: BTreeMap<Str, Located<ClassValues>>,
        drafts: &mut Vec<Draft>,
    ) -> Self {
        let unconfigured =
            ClassSettings::read("", Located { value: ClassValues::default(), at: Loc::NOWHERE }, drafts);
        let read = |(class, values): (Str, _)| (class.clone(), ClassSettings::read(&class, values, drafts));
        Self {
            default: settings.stated(Key::ClassName),
            selectable: settings.list(Key::SelectableClasses).to_vec(),
            edge: settings.list(Key::EdgeClasses).to_vec(),
            configured: configured.into_iter().map(read).collect(),
            unconfigured,
        }
    }

    pub fn default_name(&self) -> Option<&str> {
        self.default.as_ref().map(|class| class.value.as_str())
    }

    pub fn is_edge(&self, class: &str) -> bool {
        self.edge.iter().any(|entry| entry.value == class)
    }

    pub fn is_default_at_edge(&self) -> bool {
        self.default_name().is_some_and(|class| self.is_edge(class))
    }

    /// The controller that the values state for the class, or else the one that its name suggests. What is
    /// written goes by this alone, so that it is the same whether or not the state holds the GatewayClass.
    pub fn controller(&self, class: &str) -> Controller {
        self.settings(class).controller.unwrap_or_else(|| Controller::by_class_name(class))
    }

    pub fn settings(&self, class: &str) -> &ClassSettings {
        self.configured.get(class).unwrap_or(&self.unconfigured)
    }
}

//! What becomes of the tenants' Ingresses: `tenantgate.ingress`.

use glob::Pattern;

use super::Platform;
use super::forms::Name;
use crate::fields::{Form, Text, fields, forms};
use crate::text::{join, shown_as};

/// How far an Ingress is on its way to the Gateway, in the order of the move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum IngressMode {
    #[default]
    Keep,
    /// It has routes too, and DNS still leads to the old proxy.
    Beside,
    /// DNS leads to the Gateway.
    Switch,
    Replace,
}

impl IngressMode {
    const ALL: [Self; 4] = [Self::Keep, Self::Beside, Self::Switch, Self::Replace];

    pub fn name(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Beside => "beside",
            Self::Switch => "switch",
            Self::Replace => "replace",
        }
    }
}

shown_as!(IngressMode, |mode| "{}", mode.name());

impl Form for IngressMode {
    type Value = Self;
    const WANTED: &str = "a mode for Ingresses";

    fn parse(text: &str) -> Result<Self, String> {
        let named = Self::ALL.into_iter().find(|mode| mode.name() == text);
        named.ok_or_else(|| format!("write one of {}", join(Self::ALL)))
    }

    fn choices() -> Vec<&'static str> {
        Self::ALL.map(Self::name).into()
    }
}

forms! {
    KeyPattern: Pattern, "an annotation's key", "write the whole key, with * for any run of characters",
        |text| Pattern::new(text).ok();
}

fields! {
    pub struct IngressValues: Refuse {
        /// Whether an Ingress stays, gets routes beside it, has DNS switched to those, or is replaced by them.
        mode: Option<Text<IngressMode>> = "mode",
        /// The Ingress classes that are converted. By default all are.
        classes: Vec<Text<Name>> = "classes",
        /// Patterns for the annotations that may be lost if they cannot be converted.
        ignored: Vec<Text<KeyPattern>> = "ignoreAnnotations",
    }
}

impl IngressValues {
    pub fn lists_class(&self, class: Option<&str>) -> bool {
        self.classes.iter().any(|listed| Some(listed.0.value.as_str()) == class)
    }

    pub fn ignores(&self, annotation: &str) -> bool {
        self.ignored.iter().any(|pattern| pattern.0.value.matches(annotation))
    }
}

impl Platform {
    /// The mode that the values give an Ingress of this namespace and class.
    pub fn ingress_mode(&self, namespace: &str, class: Option<&str>) -> IngressMode {
        let values = &self.ingresses;
        if !values.classes.is_empty() && !values.lists_class(class) {
            return IngressMode::Keep;
        }
        let of_tenant = self.registry.get(namespace).and_then(|entry| entry.ingress_mode);
        of_tenant.or(values.mode.as_ref().map(|mode| mode.0.value)).unwrap_or_default()
    }
}

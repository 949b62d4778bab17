//! Whom a finding stops.

use crate::text::Str;

/// Whom a finding stops, if it is an error or a denied warning.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// Every tenant, because the cause lies in what they share, such as the values.
    Everyone,
    /// The tenant in this namespace.
    Tenant(Str),
    /// No render, because the finding is about something that this run reads and does not write.
    /// The reports still count it against the tenant in this namespace, or with none, against everyone.
    ReportsOnly(Option<Str>),
}

impl Scope {
    pub fn tenant(namespace: &str) -> Self {
        Self::Tenant(namespace.into())
    }

    /// The namespace that the finding touches; none for all of them.
    pub fn namespace(&self) -> Option<&Str> {
        match self {
            Self::Everyone => None,
            Self::Tenant(namespace) => Some(namespace),
            Self::ReportsOnly(namespace) => namespace.as_ref(),
        }
    }

    pub fn stops_render(&self) -> bool {
        !matches!(self, Self::ReportsOnly(_))
    }

    /// The same tenants. A render is stopped only if what the finding is about is in its output.
    pub fn if_in_output(self, is_in_output: bool) -> Self {
        match (is_in_output, self.namespace().cloned()) {
            (true, Some(namespace)) => Self::Tenant(namespace),
            (true, None) => Self::Everyone,
            (false, namespace) => Self::ReportsOnly(namespace),
        }
    }
}

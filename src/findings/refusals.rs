//! The one rule of refusal: an error refuses the tenant that it touches, or everyone if it touches none.

use std::collections::BTreeMap;

use super::{Code, Draft};
use crate::text::Str;

/// The first error of each refused namespace.
#[derive(Default)]
pub struct Refusals {
    everyone: Option<Code>,
    by_namespace: BTreeMap<Str, Code>,
}

impl Refusals {
    pub fn new<'d>(errors: impl IntoIterator<Item = &'d Draft>) -> Self {
        let mut refusals = Self::default();
        for error in errors {
            match error.tenant() {
                Some(namespace) => refusals.by_namespace.entry(namespace.clone()).or_insert(error.code),
                None => refusals.everyone.get_or_insert(error.code),
            };
        }
        refusals
    }

    pub fn of(&self, namespace: &str) -> Option<Code> {
        self.everyone.or_else(|| self.by_namespace.get(namespace).copied())
    }

    /// Whether an error that no tenant is to blame for refuses them all.
    pub fn is_total(&self) -> bool {
        self.everyone.is_some()
    }
}

//! Whatever speaks for a tenant: an object, or an entry of the registry.

use std::fmt;

use super::object::Object;
use crate::findings::Draft;
use crate::kubernetes::Kind;
use crate::platform::Entry;
use crate::text::Str;
use crate::yaml::Loc;

#[derive(Clone, Copy, Debug)]
pub enum Author<'o> {
    Object(&'o Object),
    Entry(&'o Entry),
}

impl<'o> Author<'o> {
    pub fn object(self) -> Option<&'o Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn route(self) -> Option<&'o Object> {
        self.object().filter(|object| object.kind.is_route())
    }

    pub fn entry(self) -> Option<&'o Entry> {
        if let Self::Entry(entry) = self { Some(entry) } else { None }
    }

    pub fn kind(self) -> Option<Kind> {
        self.object().map(|object| object.kind)
    }

    pub fn at(self) -> Loc {
        match self {
            Self::Object(object) => object.at,
            Self::Entry(entry) => entry.at,
        }
    }

    /// Whether it is only seen in the state, where anyone may have put it.
    pub fn is_state(self) -> bool {
        self.object().is_some_and(|object| !object.is_input())
    }

    /// The namespace in which it was written, or that the entry is for.
    pub fn namespace(self) -> &'o str {
        match self {
            Self::Object(object) => &object.namespace,
            Self::Entry(entry) => &entry.namespace,
        }
    }

    pub fn tenant_namespace(self) -> Str {
        self.object().map_or_else(|| self.namespace().into(), Object::tenant_namespace)
    }

    pub fn apply_allow(self, draft: Draft) -> Draft {
        self.object().into_iter().fold(draft, |draft, object| object.apply_allow(draft))
    }
}

impl fmt::Display for Author<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object(object) => object.fmt(f),
            Self::Entry(entry) => entry.fmt(f),
        }
    }
}

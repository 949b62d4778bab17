//! The small parts that several objects share.

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::kubernetes::Kind;

pub fn head(kind: Kind) -> Json {
    json!({ "apiVersion": kind.head().api_version, "kind": kind })
}

/// A kind, or with a name, one object of it. Only a reference to a parent has a section or a port.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reference<'a> {
    pub group: &'static str,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
}

impl<'a> Reference<'a> {
    pub fn to_kind(kind: Kind) -> Self {
        Self { group: kind.group(), kind, name: None, namespace: None, section_name: None, port: None }
    }

    pub fn to(kind: Kind, namespace: Option<&'a str>, name: &'a str) -> Self {
        Self { name: Some(name), namespace, ..Self::to_kind(kind) }
    }

    /// To one listener, or to those of one port.
    pub fn pinned(self, (section_name, port): (Option<&'a str>, Option<u16>)) -> Self {
        Self { section_name, port, ..self }
    }
}

/// A map with one entry, for the many wrappers that the APIs have.
pub struct Under<T>(pub &'static str, pub T);

impl<T: Serialize> Serialize for Under<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, &self.1)])
    }
}

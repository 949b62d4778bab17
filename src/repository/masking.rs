//! Which of the values that came from a Secret a report must hide, and in which fields it would quote them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::manifest::Manifest;
use super::secrets::{SHORTEST_UNMISTAKABLE, places_of};
use crate::kubernetes::Kind;
use crate::pipeline::is_read_as_it_is;
use crate::platform::CARRIER_SECRET;
use crate::report::mask::{Mask, Phrase, is_hostname};
use crate::yaml::{Node, Value};

/// Besides those with `host` in them, the keys that hold hostnames.
const HOSTNAME_KEYS: [&str; 5] = ["dnsNames", "dnsZones", "commonName", "apex", "tenantgate/apex"];

/// What a Flux object only hands on to a build. The objects that come of it are looked at instead.
const HANDED_ON: [&str; 4] = ["values", "postBuild", "patches", "postRenderers"];

/// `made` are all the objects that the units have made.
pub fn mask_for(made: &[&Manifest]) -> Result<Mask> {
    if made.iter().all(|object| object.secrets.is_empty()) {
        return Ok(Mask::default());
    }
    // Each value, with the fields of the objects that it went into.
    let mut fields_of: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut hostnames = BTreeSet::new();
    for object in made {
        let fields = quotable_fields(object);
        hostnames.extend(fields.iter().filter(|field| field.is_hostname()).map(|field| field.text));
        for value in object.secrets.iter().filter(|value| !is_common_word(value)) {
            let holders = fields.iter().filter(|field| !places_of(value, field.text).is_empty());
            fields_of.entry(value).or_default().extend(holders.map(|field| field.text));
        }
    }
    let hostnames = Vec::from_iter(hostnames).join(" ");
    fields_of.retain(|value, _| places_of(value, &hostnames).is_empty());

    // The values that a report can quote get the first numbers.
    let (quotable, others): (Vec<_>, Vec<_>) =
        fields_of.into_iter().partition(|(_, fields)| !fields.is_empty());
    let mut phrases = Vec::new();
    for ((value, fields), number) in quotable.into_iter().chain(others).zip(1..) {
        for field in fields {
            phrases.extend(
                places_of(value, field).into_iter().map(|place| Phrase::in_field(field, place, number)),
            );
        }
        if is_no_ordinary_word(value) {
            phrases.extend([value, &STANDARD.encode(value)].map(|text| Phrase::anywhere(text, number)));
        }
    }
    Ok(Mask::new(&phrases)?)
}

/// Whether any report has this word anyway, so that hiding it would garble the report and protect nothing.
fn is_common_word(value: &str) -> bool {
    let is_of_kind = |kind: &Kind| [kind.name(), kind.group()].contains(&value);
    matches!(Value::unquoted(value), Value::Bool(_))
        || ["http", "https", "tls", "tcp", "udp"].contains(&value.to_ascii_lowercase().as_str())
        || Kind::ALL.iter().any(is_of_kind)
        || !value.contains(char::is_alphanumeric)
}

/// Whether a message can have this text only from the Secret. `production` or `cert-manager` it may have by chance.
fn is_no_ordinary_word(value: &str) -> bool {
    let is_plain = value.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    value.len() >= if is_plain { 2 * SHORTEST_UNMISTAKABLE } else { SHORTEST_UNMISTAKABLE }
}

/// One text of an object. For an item of a list, `key` is that of the list.
struct Field<'a> {
    key: &'a str,
    text: &'a str,
}

impl Field<'_> {
    fn is_hostname(&self) -> bool {
        let has_such_key =
            self.key.to_ascii_lowercase().contains("host") || HOSTNAME_KEYS.contains(&self.key);
        has_such_key && is_hostname(self.text)
    }
}

/// The fields that a report may quote. Of an object such as a Deployment, that is only the name.
fn quotable_fields(object: &Manifest) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    let mut add = |key, node| add_fields(key, node, &mut fields);
    let (kind, spec) = (Kind::of(object.head()), object.spec());
    let is_of_flux = object.head().group().ends_with(".fluxcd.io") && !is_read_as_it_is(&object.node);
    let is_read = kind.is_some() && (kind != Some(Kind::Secret) || object.name() == CARRIER_SECRET);
    if is_read && !is_of_flux {
        add("", &object.node);
        return fields;
    }
    for key in ["name", "namespace"] {
        add(key, object.node.get("metadata").get(key));
    }
    for entry in spec.entries() {
        // A policy names its targets in `targetRefs` and the like.
        if entry.key.starts_with("target") || is_of_flux && !HANDED_ON.contains(&entry.key.as_str()) {
            add(&entry.key, &entry.node);
        }
    }
    fields
}

fn add_fields<'a>(key: &'a str, node: &'a Node, fields: &mut Vec<Field<'a>>) {
    match &node.value {
        Value::Map(entries) => entries.iter().for_each(|entry| add_fields(&entry.key, &entry.node, fields)),
        Value::List(items) => items.iter().for_each(|item| add_fields(key, item, fields)),
        _ => {
            // A number as small as a port would be found in every count and status code.
            let text = node.scalar_text().filter(|text| text.parse::<u16>().is_err());
            fields.extend(text.map(|text| Field { key, text }));
        }
    }
}

//! What stands in a manifest until a Kustomization replaces it: Flux's `${variable}`, or a value that SOPS encrypted.

use std::collections::BTreeSet;

use crate::text::join_some;
use crate::yaml::{Located, Node};

const OPENING: &str = "${";

/// SOPS leaves the keys readable, and starts each value with this. It also stands for the name of such a value.
pub const ENCRYPTED: &str = "ENC[AES256_GCM,";

pub fn is_encrypted(text: &str) -> bool {
    text.contains(ENCRYPTED)
}

pub fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn has_any(text: &str) -> bool {
    names_in(text).next().is_some()
}

pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let after_openings = text.match_indices('$').filter_map(|(at, _)| text[at..].strip_prefix(OPENING));
    let names = after_openings
        .filter_map(|rest| rest.trim_start_matches('#').split(|c| !is_name_character(c)).next());
    names.filter(|name| !name.is_empty())
}

/// The names of the variables in a string, or in the strings of a list.
pub fn written_in(node: &Node) -> impl Iterator<Item = Located> {
    std::iter::once(node).chain(node.items()).flat_map(|one| {
        // The rest of a long text is not shown, since it may be a whole file.
        let text = one.as_str().unwrap_or_default();
        names_in(text)
            .chain(is_encrypted(text).then_some(ENCRYPTED))
            .map(|name| Located::new(name, if text.contains('\n') { one.at.hidden() } else { one.at }))
    })
}

/// The same at any depth.
pub fn anywhere_in(node: &Node) -> Vec<Located> {
    if node.as_str().is_some() {
        return written_in(node).collect();
    }
    node.items().iter().chain(node.entries().iter().map(|entry| &entry.node)).flat_map(anywhere_in).collect()
}

/// Whether `written` is `text`, or could be once its variables are replaced.
pub fn could_be(written: &str, text: &str) -> bool {
    match written.split_once(OPENING).zip(written.rsplit_once('}')) {
        Some(((start, _), (_, end))) => text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => written == text,
    }
}

/// "the value of a is unknown", for a message.
pub fn are_unknown(names: &BTreeSet<&str>) -> String {
    match names.len() {
        1 => format!("the value of {} is unknown", join_some(names)),
        _ => format!("the values of {} are unknown", join_some(names)),
    }
}

/// The option that gives a variable its value.
pub fn option_for(name: &str) -> String {
    format!("--var {name:.253}=VALUE")
}

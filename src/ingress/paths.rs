//! The paths of an Ingress as the matches of a route, with `use-regex`.

use crate::cluster::Object;
use std::collections::HashSet;

use serde_json::{Value as Json, json};

use super::shared_hosts::SharedHost;
use super::source::Source;
use crate::cluster::ingress::HostPath;
use crate::cluster::rules::PathType;
use crate::text::quote;

/// What `ignoreAnnotations` lists to have each path taken as its closest match.
const PATH_TYPE: &str = "pathType";

pub struct PathMatch<'a> {
    pub path: HostPath<'a>,
    pub is_exact: bool,
    /// A prefix has no slash at its end.
    pub prefix_or_path: &'a str,
    /// How a `rewrite-target` refers to what follows the prefix, if the path captures that.
    pub capture: Option<&'static str>,
}

impl PathMatch<'_> {
    pub fn written(&self) -> Json {
        if self.is_exact { exactly(self.prefix_or_path) } else { below(self.prefix_or_path) }
    }
}

pub fn exactly(path: &str) -> Json {
    json!({ "path": { "type": "Exact", "value": path } })
}

pub fn below(prefix: &str) -> Json {
    json!({ "path": { "type": "PathPrefix", "value": if prefix.is_empty() { "/" } else { prefix } } })
}

/// Of two paths with the same match, the first counts.
pub fn matches<'a>(source: &mut Source, shared: &SharedHost, paths: &[HostPath<'a>]) -> Vec<PathMatch<'a>> {
    let mut seen = HashSet::new();
    let distinct = paths.iter().filter(|path| seen.insert(path.as_match()));
    distinct.filter_map(|&path| convert(source, shared, path)).collect()
}

fn convert<'a>(source: &mut Source, shared: &SharedHost, path: HostPath<'a>) -> Option<PathMatch<'a>> {
    let (of_type, prefix_or_path) = path.as_match();
    let (is_exact, shown) = (of_type == PathType::Exact, quote(path.text));
    let mut capture = None;
    if path.has_special_characters() && (shared.uses_regex || path.of_type == "ImplementationSpecific") {
        let Some(found) = capture_of(path.text, prefix_or_path).filter(|_| shared.uses_regex && !is_exact)
        else {
            let advice = "write a plain path with `pathType: Prefix`; to rewrite a prefix, write the path as /PREFIX(/|$)(.*), with a target that ends in /$2";
            source.refuse(
                path.at,
                format!("its path {shown} is a pattern that stands for no plain prefix"),
                advice,
            );
            return None;
        };
        capture = found;
    } else if is_exact && shared.uses_regex {
        let why = format!(
            "ingress-nginx takes its exact path {shown} for a prefix, as it does on every host with a rewrite or use-regex"
        );
        source.refuse_unless_ignored(PATH_TYPE, path.at, why, "write `pathType: Prefix`");
    } else if path.of_type == "ImplementationSpecific" && !path.text.ends_with('/') {
        let why = format!(
            "its path {shown} is ImplementationSpecific, and so also matches {}",
            quote(&format!("{}x", path.text))
        );
        source.refuse_unless_ignored(
            PATH_TYPE,
            path.at,
            why,
            "write `pathType: Prefix`, which matches whole parts of a path",
        );
    }
    if let Some((other, rival)) = rival_of(source, shared, path) {
        let why = format!(
            "ingress-nginx may give the requests for its path {shown} to the path {} of {other}",
            quote(rival.text)
        );
        source.refuse(path.at, why, "remove the one of the two that gets no requests");
    }
    Some(PathMatch { path, is_exact, prefix_or_path, capture })
}

/// None unless the pattern matches just a prefix and what is below it.
fn capture_of(pattern: &str, prefix: &str) -> Option<Option<&'static str>> {
    match pattern.strip_prefix(prefix)? {
        "(/|$)(.*)" => Some(Some("$2")),
        "/(.*)" | "/?(.*)" if prefix.is_empty() => Some(Some("$1")),
        "/.*" if prefix.is_empty() => Some(None),
        _ => None,
    }
}

/// A path that can win in ingress-nginx, and might not among routes. Of two equal paths the older Ingress's wins.
/// Among regular expressions the longer text does, even if it stands for a shorter prefix.
fn rival_of<'s>(
    source: &Source,
    shared: &SharedHost<'s>,
    path: HostPath,
) -> Option<(&'s Object, HostPath<'s>)> {
    let ingress = source.ingress;
    let with_match = |key| shared.paths_matching(key).iter().copied().take(8);
    // A live Ingress with the same path is often this very one, under the name that it had.
    let twin = with_match(path.as_match()).find(|(other, _)| other.is_input() && other.id() != ingress.id());
    let shorter =
        std::iter::successors(Some(path.as_match().1), |longer| Some(longer.rsplit_once('/')?.0)).skip(1);
    let mut broader =
        shorter.filter(|_| shared.uses_regex).flat_map(|prefix| with_match((PathType::Prefix, prefix)));
    twin.filter(|_| !path.is_fallback)
        .or_else(|| broader.find(|(_, other)| other.text.len() > path.text.len()))
}

/// Whether nginx takes the text as it stands for a path: it has no variable, no query and no fragment.
pub fn is_plain_path(text: &str) -> bool {
    text.starts_with('/') && !text.contains(['$', '?', '#', ' ', '\\'])
}

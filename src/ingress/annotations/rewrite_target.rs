//! `rewrite-target`: nginx replaces the whole path with this text, in which `$1` and `$2` stand for what the path's
//! pattern captured. See `buildProxyPass`.

use serde_json::{Value as Json, json};

use crate::ingress::paths::{PathMatch, exactly, is_plain_path};
use crate::ingress::source::Source;

const NAME: &str = "rewrite-target";

/// The matches for one path, each with the new path that its requests get.
pub fn rewrites(source: &mut Source, matched: &PathMatch) -> Vec<(Json, Option<Json>)> {
    let target = source
        .annotation(NAME)
        .filter(|target| target.value != matched.path.text && !matched.path.is_fallback);
    let converted = target.and_then(|target| {
        convert(&target.value, matched).or_else(|| {
            let advice = "write the path as /PREFIX(/|$)(.*) with a target that ends in /$2, or write a target with no `$` in it";
            source.cannot_convert(NAME, "replaces neither just a prefix nor the whole path", advice)
        })
    });
    converted.unwrap_or_else(|| vec![(matched.written(), None)])
}

fn convert(target: &str, matched: &PathMatch) -> Option<Vec<(Json, Option<Json>)>> {
    let whole = |path: &str| Some(json!({ "type": "ReplaceFullPath", "replaceFullPath": path }));
    if is_plain_path(target) {
        return Some(vec![(matched.written(), whole(target))]);
    }
    let start =
        target.strip_suffix(matched.capture?).filter(|start| is_plain_path(start) && start.ends_with('/'))?;
    let prefix = matched.prefix_or_path;
    // Envoy Gateway puts the new prefix in the place of the root's slash, and so would make /v2a of /a.
    if prefix.is_empty() && start != "/" {
        return None;
    }
    let new_prefix = if start == "/" { start } else { start.trim_end_matches('/') };
    let mut rewrites = vec![(
        matched.written(),
        Some(json!({ "type": "ReplacePrefixMatch", "replacePrefixMatch": new_prefix })),
    )];
    // nginx gives the bare prefix a slash at its end, which replacing the prefix would not.
    if start != "/" {
        rewrites.push((exactly(prefix), whole(start)));
    }
    Some(rewrites)
}

//! `app-root`: a request for `/` is redirected to this path, with the status 302. See `nginx.tmpl`.

use crate::cluster::rules::PathType;
use crate::ingress::shared_hosts::SharedHost;
use serde_json::{Value as Json, json};

use crate::ingress::paths::{exactly, is_plain_path};
use crate::ingress::source::Source;

pub fn rule(source: &mut Source, shared: &SharedHost) -> Option<Json> {
    let root = source.annotation("app-root")?.value;
    if !is_plain_path(&root) || root == "/" {
        return source.cannot_convert(
            "app-root",
            "is not a plain path below /",
            "write a path with no query and no variable",
        );
    }
    // In nginx it outranks every path of the host. Of two routes with the same match, the older one wins.
    let mut with_root = shared.paths_matching((PathType::Exact, "/")).iter();
    if shared.app_roots.len() > 1 || with_root.any(|(other, _)| other.id() != source.ingress.id()) {
        let why = "is for the exact path /, which another Ingress of the host takes too";
        return source.cannot_convert("app-root", why, "keep only one of the two");
    }
    // Without a scheme, the Location would name the listener's port, which clients may not use.
    let to = json!({ "scheme": "https", "path": { "type": "ReplaceFullPath", "replaceFullPath": root }, "statusCode": 302 });
    Some(
        json!({ "matches": [exactly("/")], "filters": [{ "type": "RequestRedirect", "requestRedirect": to }] }),
    )
}

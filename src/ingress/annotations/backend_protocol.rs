//! `backend-protocol`: a gRPC backend gets a GRPCRoute, to which a controller speaks HTTP/2. See `buildProxyPass`.

use serde_json::{Value as Json, json};

use crate::cluster::ingress::HostPath;
use crate::ingress::source::Source;
use crate::text::quote;

const NAME: &str = "backend-protocol";
/// A GRPCRoute has no filter for any of these.
const ONLY_FOR_HTTP: [&str; 5] =
    ["app-root", "permanent-redirect", "rewrite-target", "temporal-redirect", "upstream-vhost"];

pub fn is_grpc(source: &mut Source) -> bool {
    let protocol = source.annotation(NAME).map(|stated| stated.value.to_ascii_uppercase());
    match protocol.as_deref() {
        None | Some("HTTP") => false,
        Some("GRPC") => {
            for name in ONLY_FOR_HTTP {
                source.cannot_convert::<()>(
                    name,
                    "has no counterpart in a GRPCRoute",
                    "remove the annotation",
                );
            }
            true
        }
        Some(other) => {
            let advice = "give a Service that speaks TLS a BackendTLSPolicy, with the authority that signed its certificate";
            source.cannot_convert::<()>(NAME, "is neither HTTP nor GRPC", advice);
            other == "GRPCS"
        }
    }
}

/// A gRPC request has the path `/SERVICE/METHOD`.
pub fn grpc_matches(source: &mut Source, path: HostPath, prefix_or_path: &str) -> Option<Json> {
    let method = match Vec::from_iter(prefix_or_path.split('/'))[..] {
        [""] => return Some(json!([])),
        ["", service] if path.of_type != "Exact" => json!({ "type": "Exact", "service": service }),
        ["", service, method] if !method.is_empty() => {
            json!({ "type": "Exact", "service": service, "method": method })
        }
        _ => {
            let why = format!("its path {} names no gRPC service or method", quote(path.text));
            source.refuse(path.at, why, "write the prefix /, the prefix /SERVICE, or /SERVICE/METHOD");
            return None;
        }
    };
    Some(json!([{ "method": method }]))
}

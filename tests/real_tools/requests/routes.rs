//! Routes that tell the echo backend their name, so that an answer shows which route matched.

use serde_json::{Value as Json, json};

use crate::support::build::{GATEWAY_API, object};

/// The `rules` of a route that sends `path` to `backends`, and calls itself `id`.
pub fn rules_to(backends: Json, id: &str, path: &str) -> Json {
    json!([{
        "matches": [{ "path": { "type": "PathPrefix", "value": path } }],
        "filters": [{ "type": "RequestHeaderModifier", "requestHeaderModifier": { "set": [{ "name": "X-Route", "value": id }] } }],
        "backendRefs": backends,
    }])
}

/// An HTTPRoute with [`rules_to`]. `parent` is the inside of one parentRef.
pub fn route_to(backends: Json, id: &str, parent: &str, hostnames: &str, path: &str) -> String {
    let rules = rules_to(backends, id, path);
    let spec = format!("spec: {{parentRefs: [{{{parent}}}], hostnames: [{hostnames}], rules: {rules}}}");
    object(GATEWAY_API, "HTTPRoute", id, &spec)
}

/// A TCPRoute or a UDPRoute. `parent` is the inside of one parentRef, and `backend` of one backendRef.
pub fn port_route_to(kind: &str, id: &str, parent: &str, backend: &str) -> String {
    let spec = format!("spec: {{parentRefs: [{{{parent}}}], rules: [{{backendRefs: [{{{backend}}}]}}]}}");
    object(GATEWAY_API, kind, id, &spec)
}

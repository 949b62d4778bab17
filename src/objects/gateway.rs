//! The specs of the Gateway and its redirect.

use serde_json::{Value as Json, json};

use super::parent_ref;
use crate::decide::{Design, Listener, Role};
use crate::fleet::{AttachBy, Kind};
use crate::marks;
use crate::names::Hostname;

pub fn spec(design: &Design) -> Json {
    let mut spec = json!({ "gatewayClassName": design.class.name });
    spec["listeners"] = design.listeners.iter().map(|one| listener(design, one)).collect();
    spec
}

fn listener(design: &Design, listener: &Listener) -> Json {
    let mut out = json!({ "name": listener.name, "port": listener.port(), "protocol": listener.protocol() });
    if let Some(hostname) = &listener.hostname {
        out["hostname"] = hostname.as_str().into();
    }
    match &listener.role {
        Role::Terminate { secret } => {
            out["tls"] = json!({ "mode": "Terminate", "certificateRefs": [{ "group": "", "kind": "Secret", "name": secret }] });
        }
        Role::Passthrough => out["tls"] = json!({ "mode": "Passthrough" }),
        Role::Http | Role::Edge => {}
    }
    let allowed = &mut out["allowedRoutes"];
    allowed["namespaces"] = json!({ "from": "Selector" });
    allowed["namespaces"]["selector"] = selector(design, listener);
    if listener.role != Role::Http {
        allowed["kinds"] = kinds(design, listener)
            .iter()
            .map(|kind| json!({ "group": kind.group(), "kind": kind }))
            .collect();
    }
    out
}

fn selector(design: &Design, listener: &Listener) -> Json {
    let own = design.request.namespace.as_str();
    let mut names: Vec<&str> = match (&listener.role, design.request.attach_by) {
        (Role::Http, _) => vec![own, Listener::ACME_NAMESPACE],
        (_, AttachBy::Name) => design.members.keys().map(|name| name.as_str()).collect(),
        (_, AttachBy::Label) => return json!({ "matchLabels": { marks::NAMESPACE_GATEWAY: own } }),
    };
    names.dedup();
    json!({ "matchExpressions": [{ "key": "kubernetes.io/metadata.name", "operator": "In", "values": names }] })
}

fn kinds(design: &Design, listener: &Listener) -> &'static [Kind] {
    match listener.role {
        // Cilium 1.19 drops routes when the kinds differ on one port (cilium/cilium#45559).
        _ if listener.port() == 443 && design.class.is_named_cilium() => &[Kind::HttpRoute, Kind::TlsRoute],
        Role::Passthrough => &[Kind::TlsRoute],
        _ => &[Kind::HttpRoute],
    }
}

pub fn redirect(gateway: &str, hostnames: &[Hostname]) -> Json {
    json!({
        "parentRefs": [parent_ref(None, gateway, Some(Listener::HTTP))],
        "hostnames": hostnames,
        "rules": [{
            "matches": [{ "path": { "type": "PathPrefix", "value": "/" } }],
            "filters": [{ "type": "RequestRedirect", "requestRedirect": { "scheme": "https", "statusCode": 301 } }],
        }],
    })
}

//! What tenants deploy: routes, some of them with a ListenerSet and its Certificate.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::values::{ATTACHED, EDGE_CLASS, Mode, Tenant, Values, https_port};
use super::{name_of, namespace_of, one_in, text};
use crate::guarantees::pick;
use crate::support::build::{CERT_MANAGER, GATEWAY_API};

/// The objects of one application's release.
pub type Application = Vec<Json>;

/// An application of some tenant under `old`. Some are ready for the Gateway and the apex of `new`.
pub fn random(random: &mut Rng, name: &str, old: &Values, new: &Values) -> Application {
    let tenant = *pick(random, &old.listed().collect::<Vec<_>>());
    let Some(owner) = old.gateway_owner(tenant) else { return Vec::new() };
    let class = old.class_of(owner);
    let is_attached = owner.namespace == old.tenants[0].namespace && one_in(random, 8);
    let namespace = if is_attached { ATTACHED } else { &tenant.namespace };
    let gateway = json!({"name": old.gateway_name, "namespace": owner.namespace});
    let hostname = random_hostname(random, old, tenant);
    let kind = if one_in(random, 6) { "GRPCRoute" } else { "HTTPRoute" };
    let mut route = object(kind, namespace, name, json!({"parentRefs": [gateway], "hostnames": [hostname]}));

    let can_have_set = old.has_listener_sets && class != EDGE_CLASS && !hostname.starts_with('*');
    if can_have_set && one_in(random, if old.mode == Mode::Http01 { 2 } else { 6 }) {
        let is_moving = one_in(random, 3);
        return with_listener_set(route, &gateway, &hostname, https_port(class), is_moving);
    }

    let spec = &mut route["spec"];
    match random.u8(..10) {
        0..3 => {
            spec["parentRefs"][0]["port"] = json!(if class == EDGE_CLASS { 80 } else { https_port(class) })
        }
        3 => spec["parentRefs"][0]["sectionName"] = json!(random_section(random, old, class, &hostname)),
        _ => {}
    }
    if let Some(later) = new.listed().find(|later| later.namespace == tenant.namespace) {
        if let Some(later_owner) = new.gateway_owner(later).filter(|_| random.bool()) {
            push_new(
                &mut spec["parentRefs"],
                json!({"name": new.gateway_name, "namespace": later_owner.namespace}),
            );
        }
        if one_in(random, 4) {
            push_new(&mut spec["hostnames"], json!(random_hostname(random, new, later)));
        }
    }
    match random.u8(..20) {
        0 | 1 => spec["hostnames"] = json!([]),
        2 => {
            spec["hostnames"] = json!([format!("api.{}", old.apex(owner))]);
            route["kind"] = json!("TLSRoute");
        }
        3 => return vec![challenge(&owner.namespace, name, &gateway, &format!("gone.{}", old.apex(owner)))],
        _ => {}
    }
    vec![route]
}

/// Routes of the root for about as many names as a Gateway has room for.
pub fn crowd(random: &mut Rng, values: &Values) -> Application {
    let root = &values.tenants[0];
    let route = |n: usize| {
        let hostnames = ["a", "b", "c"].map(|letter| format!("{letter}{n}.{}", values.apex(root)));
        let spec = json!({"parentRefs": [{"name": values.gateway_name}], "hostnames": hostnames});
        object("HTTPRoute", &root.namespace, &format!("crowd{n}x"), spec)
    };
    (0..random.usize(19..23)).map(route).collect()
}

/// Mostly an ordinary name of the tenant, and now and then one of another tenant.
fn random_hostname(random: &mut Rng, values: &Values, tenant: &Tenant) -> String {
    let whose = if one_in(random, 8) { pick(random, &values.tenants) } else { tenant };
    let prefix = pick(random, &["", "", "", "www.", "www.", "www.", "shop.", "shop.", "v1.docs.", "*."]);
    format!("{prefix}{}", pick(random, &values.domains(whose)))
}

fn random_section(random: &mut Rng, values: &Values, class: &str, hostname: &str) -> String {
    if class == EDGE_CLASS {
        (*pick(random, &["edge", "edge-apex"])).to_owned()
    } else if one_in(random, 4) {
        "http".to_owned()
    } else if values.mode == Mode::Http01 && !hostname.starts_with('*') {
        format!("https-{}", short_name(hostname))
    } else {
        (*pick(random, &["https", "https-apex"])).to_owned()
    }
}

fn push_new(list: &mut Json, item: Json) {
    let list = list.as_array_mut().unwrap();
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The route as the filter fits it to a set. One that is moving still names the Gateway too.
fn with_listener_set(
    mut route: Json,
    gateway: &Json,
    hostname: &str,
    port: u16,
    is_moving: bool,
) -> Application {
    let namespace = namespace_of(&route).to_owned();
    let name = format!("{}-{}", text(&gateway["name"]), short_name(hostname));
    let secret = format!("{name}-tls");
    let mut brought = vec![
        listener_set(&namespace, &name, gateway, https_listener(hostname, port, &secret)),
        certificate(&namespace, &secret, &secret, hostname),
    ];
    for object in &mut brought {
        object["metadata"]["labels"] = json!({
            "cozystack.io/managed-by": "tenantgate",
            "cozystack.io/tenantgateway": gateway["name"],
            "tenantgate/for-route": "true",
        });
    }
    let set = json!({"kind": "ListenerSet", "name": name_of(&brought[0]), "sectionName": "https"});
    route["spec"]["parentRefs"] = if is_moving { json!([set, gateway]) } else { json!([set]) };
    brought.push(route);
    brought
}

/// The route that cert-manager makes for an HTTP-01 order.
fn challenge(namespace: &str, name: &str, gateway: &Json, hostname: &str) -> Json {
    let spec = json!({"parentRefs": [gateway], "hostnames": [hostname]});
    let mut route = object("HTTPRoute", namespace, &format!("cm-acme-http-solver-{name}"), spec);
    route["metadata"]["labels"] = json!({"acme.cert-manager.io/http01-solver": "true"});
    route["metadata"]["ownerReferences"] = json!([{"apiVersion": "acme.cert-manager.io/v1", "kind": "Challenge", "name": name, "controller": true}]);
    route
}

pub fn object(kind: &str, namespace: &str, name: &str, spec: Json) -> Json {
    let api_version = if kind == "Certificate" { CERT_MANAGER } else { GATEWAY_API };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn listener_set(namespace: &str, name: &str, gateway: &Json, listener: Json) -> Json {
    object("ListenerSet", namespace, name, json!({"parentRef": gateway, "listeners": [listener]}))
}

/// An empty hostname is left out.
pub fn https_listener(hostname: &str, port: u16, secret: &str) -> Json {
    let tls = json!({"certificateRefs": [{"name": secret}]});
    let mut listener = json!({"name": "https", "port": port, "protocol": "HTTPS", "tls": tls});
    if !hostname.is_empty() {
        listener["hostname"] = json!(hostname);
    }
    listener
}

pub fn certificate(namespace: &str, name: &str, secret: &str, hostname: &str) -> Json {
    let issuer = json!({"kind": "ClusterIssuer", "name": "corp-ca"});
    let spec = json!({"secretName": secret, "dnsNames": [hostname], "issuerRef": issuer});
    object("Certificate", namespace, name, spec)
}

/// How a hostname appears in the names of its listener, its set and its Certificate.
pub fn short_name(hostname: &str) -> String {
    let digits: String = Sha256::digest(hostname)[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{digits}", hostname.split('.').next().unwrap())
}

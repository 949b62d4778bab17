//! A platform on which many teams inherit one Gateway, `edge/web`.

use serde_json::{Value as Json, json};

use super::build::GATEWAY_API;

/// The team `api` has this domain, and other teams can get paths of it.
pub const SHARED: &str = "api.example.org";

pub fn team(number: usize) -> String {
    format!("t{number:03}")
}

pub fn site_of(team: &str) -> String {
    format!("www.{team}.example.org")
}

pub fn entry(team: &str) -> Json {
    json!({"host": format!("{team}.example.org"), "parent": "edge", "hostnames": [site_of(team)]})
}

/// The tenants `edge` and `api`, and these teams, on the class `envoy` with ListenerSets.
pub fn values(solver: &str, teams: impl IntoIterator<Item = usize>) -> Json {
    let mut tenants = json!({
        "edge": {"host": "example.org", "gateway": true},
        "api": {"host": SHARED, "parent": "edge"},
    });
    for team in teams.into_iter().map(team) {
        tenants[&team] = entry(&team);
    }
    json!({
        "gateway": {"className": "envoy", "attachedNamespaces": []},
        "publishing": {
            "host": "example.org",
            "ingressName": "edge",
            "exposedServices": [],
            "certificates": {"solver": solver},
        },
        "tenantgate": {
            "gatewayName": "web",
            "challengeNamespaces": [],
            "issuerRef": {"name": "corp-ca"},
            "classes": {"envoy": {"listenerSets": true}},
            "tenants": tenants,
        },
    })
}

pub fn gateway() -> Json {
    json!({"namespace": "edge", "name": "web", "port": 443})
}

/// `id` is `namespace/name`. Each of `paths` is one match, such as `{type: Exact, value: /a}`.
pub fn route(id: &str, hostname: &str, parents: &[Json], paths: &[Json]) -> Json {
    let (namespace, name) = id.split_once('/').unwrap();
    let mut spec = json!({"parentRefs": parents, "hostnames": [hostname], "rules": [{}]});
    if !paths.is_empty() {
        spec["rules"][0]["matches"] = paths.iter().map(|path| json!({"path": path})).collect();
    }
    json!({"apiVersion": GATEWAY_API, "kind": "HTTPRoute", "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn prefix(path: &str) -> Json {
    json!({"type": "PathPrefix", "value": path})
}

/// The ways in which `team` could reach beyond `/orders` on [`SHARED`], each with a description.
pub fn beyond_the_grant(team: &str) -> Vec<(&'static str, Json)> {
    let id = format!("{team}/grab");
    let with = |paths: &[Json]| route(&id, SHARED, &[gateway()], paths);
    let changed = |mut object: Json, pointer: &str, value: Json| {
        *object.pointer_mut(pointer).unwrap() = value;
        object
    };
    let by_header = json!([{"headers": [{"name": "x-team", "value": "orders"}]}]);
    let second_rule = json!([{"matches": [{"path": prefix("/orders")}]}, {}]);
    let ingress = |of_type, path| super::ingress::Ingress::new(&id).path(SHARED, of_type, path, "grab");
    let within = || ingress("Prefix", "/orders");
    vec![
        ("a shorter prefix", with(&[prefix("/")])),
        ("a prefix that only starts alike", with(&[prefix("/orders-archive")])),
        ("another's exact path", with(&[json!({"type": "Exact", "value": "/users"})])),
        ("a second match", with(&[prefix("/orders"), prefix("/users")])),
        ("a regular expression", with(&[json!({"type": "RegularExpression", "value": "/orders|/users"})])),
        ("a rule without matches", with(&[])),
        ("a second rule without matches", changed(with(&[]), "/spec/rules", second_rule)),
        ("a match without a path", changed(with(&[prefix("/")]), "/spec/rules/0/matches", by_header)),
        ("a GRPCRoute", changed(with(&[]), "/kind", json!("GRPCRoute"))),
        ("an Ingress with a shorter prefix", ingress("Prefix", "/").0),
        ("an Ingress with a pattern", ingress("ImplementationSpecific", "/orders").0),
        ("an Ingress with a certificate", within().tls("own").0),
        ("an Ingress with a setting", within().nginx("use-regex", "true").0),
        (
            "an Ingress with a default backend",
            within().spec("defaultBackend", json!({"service": {"name": "grab", "port": {"number": 80}}})).0,
        ),
    ]
}

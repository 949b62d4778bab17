//! What a stated listener becomes, and which derived ones it replaces.

use serde_json::json;

use super::{DNS01, ISOLATION, PAY, admitted, listener, of_team_pay, platform, stating, with_entries};
use crate::support::build::*;
use crate::{codes, findings, listeners, messages, own_job, render};

const SSH: &str = "ssh: {port: 22, protocol: TCP}";
const WWW: &str = "www: {hostname: www.pay.corp.example}";

#[test]
fn the_defaults_come_from_the_class_and_from_who_owns_the_name() {
    let entries = "team-pay: {listeners: {plain: {protocol: HTTP, hostname: old.pay.corp.example}, ssh: {port: 22, protocol: TCP}}}\n\
                   team-refunds: {listeners: {api: {hostname: api.refunds.pay.corp.example}, mqtt: {port: 1883, protocol: TCP}}}";
    let output = render(&platform(entries, ""));
    let [plain, ssh, api, mqtt] = ["plain", "ssh", "api", "mqtt"].map(|name| listener(&output, PAY, name));
    assert_eq!((&plain["port"], admitted(&plain)), (&json!(8000), &json!(["team-pay"])));
    assert_eq!((&api["port"], &api["protocol"]), (&json!(8443), &json!("HTTPS")));
    assert_eq!(admitted(&api), &json!(["team-pay", "team-refunds"]));
    assert_eq!(ssh["allowedRoutes"]["namespaces"], json!({ "from": "Same" }));
    assert_eq!(admitted(&mqtt), &json!(["team-refunds"]));
}

#[test]
fn what_is_stated_is_written_out() {
    let tls = json!({
        "mode": "Terminate",
        "certificateRefs": [{ "group": "", "kind": "Secret", "name": "rsa" }, { "group": "", "kind": "Secret", "name": "ec" }],
        "options": { "example.org/min-version": "1.3" },
    });
    let allowed = json!({
        "namespaces": { "from": "Selector", "selector": { "matchLabels": { "expose": "true" } } },
        "kinds": [{ "group": "gateway.networking.k8s.io", "kind": "GRPCRoute" }],
    });
    let mut stated = json!({ "port": 9443, "protocol": "HTTPS", "tls": tls, "allowedRoutes": allowed });
    let output = render(&stating(&format!("grpc: {stated}"), ""));
    stated["name"] = "grpc".into();
    assert_eq!(listener(&output, PAY, "grpc"), stated);
}

#[test]
fn a_stated_listener_replaces_the_derived_one_with_its_name_or_its_place() {
    let names = |stated: &str| listeners(&render(&stating(stated, "").set(DNS01)), PAY, "name");
    let derived = names("");
    let by_place = names("home: {hostname: pay.corp.example}");
    assert!(by_place.len() == derived.len() && !by_place.contains(&"https-apex".into()), "{by_place:?}");
    let output = render(&stating("https: {hostname: '*.eu.pay.corp.example'}", "").set(DNS01));
    assert_eq!(listener(&output, PAY, "https")["hostname"], "*.eu.pay.corp.example");
    assert_eq!(listeners(&output, PAY, "name").len(), derived.len());
}

#[test]
fn the_redirect_follows_a_listener_that_takes_the_place_of_http() {
    let output = render(&stating("web: {protocol: HTTP}", ""));
    assert_eq!(listeners(&output, PAY, "name"), ["web"]);
    let redirect = crate::find(&output, "HTTPRoute team-pay/web-http-redirect");
    assert_eq!(redirect["spec"]["parentRefs"][0]["sectionName"], "web");
}

#[test]
fn a_name_that_a_stated_listener_covers_earns_nothing() {
    let routes =
        team_route("team-pay/a", "www.pay.corp.example, a.eu.pay.corp.example, a.b.eu.pay.corp.example");
    let output =
        render(&stating(&format!("{WWW}, eu: {{hostname: '*.eu.pay.corp.example'}}"), &routes).set(FIT));
    // A wildcard certificate is valid for one label only.
    assert_eq!(
        listeners(&output, PAY, "hostname"),
        ["a.b.eu.pay.corp.example", "*.eu.pay.corp.example", "www.pay.corp.example"]
    );
}

#[test]
fn an_edge_gets_no_listener_that_carries_tls() {
    let job = stating(&format!("{SSH}, {WWW}"), "").set(MODES[1].1);
    let output = render(&job);
    let names = listeners(&output, PAY, "name");
    assert!(names.contains(&"ssh".into()) && !names.contains(&"www".into()), "{names:?}");
    assert_eq!(of_team_pay(&output), ["Gateway team-pay/web"]);
    let ignored = messages(&job, "field-ignored");
    assert!(ignored.len() == 1 && ignored[0].contains("listeners.www"), "{ignored:?}");
}

#[test]
fn the_output_is_settled_and_a_listener_that_leaves_the_values_leaves_the_gateway() {
    for (mode, set) in MODES {
        let stated = format!("team-pay: {{listeners: {{{SSH}, {WWW}}}}}");
        let first = render(&platform(&stated, "").set(set));
        assert_eq!(render(&with_entries(own_job(&first), &stated).set(set)), first, "{mode}");
        let without = tenantgate::render(&own_job(&first).set(set)).unwrap();
        assert_eq!(without.manifests, render(&stating("", "").set(set)), "{mode}");
        assert!(codes(&without.warnings).contains(&"listener-dropped"), "{mode}");
    }
}

#[test]
fn only_the_owner_attaches_to_a_port_of_its_own() {
    let route = |kind: &str, id: &str, section: &str, hostnames: &str| {
        let parent = format!("{{name: web, namespace: team-pay, sectionName: {section}}}");
        object(GATEWAY_API, kind, id, &format!("spec: {{parentRefs: [{parent}], {hostnames}}}"))
    };
    let db = "db: {hostname: db.pay.corp.example, port: 5432, protocol: TLS, tls: {mode: Passthrough}}";
    for (namespace, is_refused) in [("team-pay", false), ("team-refunds", true)] {
        let input = route("TLSRoute", &format!("{namespace}/db"), "db", "hostnames: [db.pay.corp.example]");
        let found = findings(&stating(db, &input).set(ISOLATION));
        assert_eq!(codes(&found).contains(&"route-not-accepted"), is_refused, "{found:#?}");
    }
}

#[test]
fn a_listener_that_replaces_a_derived_one_takes_no_further_room() {
    let routes = (0..70).map(|n| team_route(&format!("team-pay/r{n}"), &format!("n{n}.pay.corp.example")));
    let state = crate::source("live.yaml", &String::from_iter(routes));
    for http in ["http: {protocol: HTTP}", "plain: {protocol: HTTP}"] {
        assert_eq!(
            crate::listeners(&render(&stating(http, "").state(state.clone())), PAY, "name").len(),
            64,
            "{http}"
        );
    }

    // Under dns01 it is the inheriting tenants that fill the Gateway.
    let tenants = (0..70).map(|n| crate::support::build::tenant(&format!("team-pay/t{n}"), ""));
    let state = crate::source("live.yaml", &String::from_iter(tenants));
    let full =
        stating("http: {protocol: HTTP}, www: {hostname: pay.corp.example}", "").state(state).set(DNS01);
    assert_eq!(
        crate::listeners(&render(&full.set(crate::support::build::NO_ISOLATION)), PAY, "name").len(),
        64
    );
}

#[test]
fn set_reaches_into_a_listeners_lists() {
    let stated =
        "www: {hostname: www.pay.corp.example, tls: {certificateRefs: [{name: a, namespace: team-pay}]}}";
    let path = "tenantgate.tenants.team-pay.listeners.www.tls.certificateRefs";
    let output = render(&stating(stated, "").set(format!("{path}[0].name=b,{path}[1].name=c")));
    let references = &listener(&output, PAY, "www")["tls"]["certificateRefs"];
    assert_eq!(crate::support::each(references, "name"), ["b", "c"]);
}

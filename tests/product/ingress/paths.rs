//! Hosts, paths and backends.

use serde_json::{Value as Json, json};

use super::{
    HOST, assert_not_convertible, ignoring, in_mode, of_kind, refused, rules, rules_of, shop, shop_with,
};
use crate::support::build::object;
use crate::support::ingress::Ingress;
use crate::{refusal, render, source};

/// Each rule as its type, its path and its Service.
fn summary(rules: &[Json]) -> Vec<String> {
    let line = |rule: &Json| {
        let (path, backend) = (&rule["matches"][0]["path"], &rule["backendRefs"][0]);
        format!("{} {} {}", path["type"], path["value"], backend["name"]).replace('"', "")
    };
    rules.iter().map(line).collect()
}

fn service(name: &str) -> Json {
    json!({ "service": { "name": name, "port": { "number": 80 } } })
}

#[test]
fn each_type_of_path_becomes_the_match_that_takes_the_same_requests() {
    let paths = [("Exact", "/a/"), ("Prefix", "/b/"), ("Prefix", "/b"), ("ImplementationSpecific", "/")];
    assert_eq!(
        summary(&rules(shop_with(&paths))),
        ["Exact /a/ shop", "PathPrefix /b shop", "PathPrefix / shop"]
    );
}

#[test]
fn a_path_that_nginx_matches_more_widely_refuses_until_that_loss_is_accepted() {
    let by_characters = shop_with(&[("ImplementationSpecific", "/api")]);
    let finding = assert_not_convertible(&by_characters, "also matches \"/apix\"");
    assert_eq!(
        summary(&rules_of(&ignoring(in_mode("beside", &by_characters), &finding))),
        ["PathPrefix /api shop"]
    );

    let rewriting =
        Ingress::new("team-refunds/api").path(HOST, "Prefix", "/api", "api").nginx("rewrite-target", "/");
    assert_not_convertible(format!("{}{rewriting}", shop_with(&[("Exact", "/health")])), "for a prefix");
}

#[test]
fn the_default_backend_gets_what_no_ingress_of_the_host_takes() {
    let ingress = shop_with(&[("Prefix", "/a")]).spec("defaultBackend", service("errors"));
    assert_eq!(summary(&rules(&ingress)), ["PathPrefix /a shop", "PathPrefix / errors"]);
    let root = Ingress::site("team-refunds/web", HOST);
    assert_eq!(summary(&rules(format!("{ingress}{root}"))), ["PathPrefix /a shop", "PathPrefix / web"]);
    let sibling = Ingress::new("team-refunds/api").path(HOST, "Prefix", "/api", "api");
    assert_not_convertible(format!("{ingress}{sibling}"), "the oldest Ingress");
}

#[test]
fn a_named_port_is_looked_up_in_the_input_or_the_state() {
    let named = shop().to_string().replace("number: 80", "name: web");
    let service = |port| {
        object(
            "v1",
            "Service",
            "team-refunds/shop",
            &format!("spec: {{ports: [{{name: web, port: {port}}}]}}"),
        )
    };
    let port = |job| rules_of(&job)[0]["backendRefs"][0]["port"].clone();
    assert_not_convertible(&named, "no Service \"shop\" with a port named \"web\"");
    let live = source("state.yaml", &service(81));
    assert_eq!(port(in_mode("beside", &named).state(live.clone())), 81);
    assert_eq!(port(in_mode("beside", named + &service(82)).state(live)), 82);
}

#[test]
fn a_host_with_more_than_16_rules_gets_several_routes() {
    let paths = Vec::from_iter((0..33).map(|number| format!("/p{number}")));
    let ingress = shop_with(&Vec::from_iter(paths.iter().map(|path| ("Prefix", path.as_str()))));
    let routes = of_kind(&render(&in_mode("beside", ingress)), "HTTPRoute");
    assert_eq!(
        Vec::from_iter(routes.iter().map(|route| route["spec"]["rules"].as_array().unwrap().len())),
        [16, 16, 1]
    );
    assert_eq!(routes[2]["metadata"]["name"], format!("{}-3", super::ROUTE));
}

#[test]
fn what_a_route_cannot_say_is_refused() {
    let mut to_a_bucket = shop();
    to_a_bucket.0["spec"]["rules"][0]["http"]["paths"][0]["backend"] =
        json!({ "resource": { "kind": "Bucket", "name": "b" } });
    assert_not_convertible(to_a_bucket, "is no Service");
    assert_not_convertible(shop_with(&[("Prefix", "/a//b")]), "its HTTPRoute");
    assert_not_convertible(shop_with(&[("ImplementationSpecific", "/*")]), "is a pattern");

    let twin = Ingress::site("team-refunds/twin", HOST);
    assert_eq!(refusal(&in_mode("beside", format!("{}{twin}", shop()))), ["ingress-not-convertible"]);
    let hostless = Ingress::new("team-refunds/all").spec("defaultBackend", service("shop"));
    assert_eq!(refusal(&in_mode("beside", hostless)), ["hostless-route", "ingress-not-convertible"]);
}

#[test]
fn an_ingress_of_a_private_class_does_not_go_to_the_public_gateway_by_accident() {
    let private = shop().spec("ingressClassName", json!("nginx-internal"));
    refused(&in_mode("beside", &private), "ingress-not-convertible");
    assert_eq!(
        render(&in_mode("beside", &private).set("tenantgate.ingress.classes={nginx}")),
        private.to_string()
    );
    assert_eq!(rules(private.annotated("tenantgate/gateway", "web")), rules(shop()));
}

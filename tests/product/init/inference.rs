//! What `init --from` infers about the platform.

use serde_json::json;

use super::{HTTP, gateway, https, init, values};
use crate::support::build::{CERT_MANAGER, GATEWAY_API, object};

fn route(id: &str, parent: &str, hostnames: &str) -> String {
    let (namespace, name) = parent.split_once('/').unwrap();
    let spec =
        format!("spec: {{parentRefs: [{{name: {name}, namespace: {namespace}}}], hostnames: [{hostnames}]}}");
    object(GATEWAY_API, "HTTPRoute", id, &spec)
}

#[test]
fn the_platforms_domain_is_the_common_parent_of_its_names_and_never_a_public_suffix() {
    let names = ["a.example.co.uk", "*.b.example.co.uk", "other.co.uk"];
    let listeners =
        Vec::from_iter(names.iter().enumerate().map(|(index, name)| https(&format!("l{index}"), name)));
    let values = values(&gateway("net/web", "envoy", &listeners.join(", ")), &[]);
    assert_eq!(values["publishing"], json!({ "host": "example.co.uk", "ingressName": "net" }));
    assert_eq!(values["tenantgate"]["tenants"]["net"]["extraHosts"], json!(["other.co.uk"]));
}

#[test]
fn another_namespace_gets_only_the_names_that_it_uses() {
    let input = gateway("net/public", "envoy", &https("a", "*.example.org"))
        + &gateway(
            "team/web",
            "envoy",
            &[https("a", "a.example.org"), https("b", "*.b.example.org")].join(", "),
        )
        + &route("team/app", "net/public", "x.b.example.org, c.example.org");
    let team = &values(&input, &[])["tenantgate"]["tenants"]["team"];
    assert_eq!(team["host"], "b.example.org");
    assert_eq!(team["extraHosts"], json!(["a.example.org", "c.example.org"]));
}

#[test]
fn without_a_hostname_the_certificate_tells_the_domain_and_then_the_routes() {
    let listener = "{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}}";
    let bare = gateway("net/web", "envoy", listener);
    let routed = bare.clone() + &route("a/app", "net/web", "a.routed.example, b.routed.example");
    let spec =
        "spec: {secretName: tls, dnsNames: ['*.signed.example'], issuerRef: {kind: ClusterIssuer, name: ca}}";
    let signed = routed.clone() + &object(CERT_MANAGER, "Certificate", "net/wildcard", spec);
    let hosts = [&bare, &routed, &signed].map(|input| values(input, &[])["publishing"]["host"].take());
    assert_eq!(hosts, ["example.invalid", "routed.example", "signed.example"]);
    assert!(init(&bare, &[]).ok().contains("# no hostname was found"));
    assert!(init(&signed, &[]).ok().contains("# issuerRef: {name: ca}"));
}

#[test]
fn a_name_in_an_annotation_and_the_longest_hostname_get_their_domains_too() {
    let above = format!("{}.long.example", vec!["a".repeat(58); 4].join("."));
    let longest = format!("abcd.{above}");
    assert_eq!(longest.len(), 253);
    let id = "net/web, annotations: {cert-manager.io/alt-names: other.example}";
    let values = values(&gateway(id, "envoy", &https("a", &longest)), &["--host", "example.org"]);
    assert_eq!(values["tenantgate"]["tenants"]["net"]["extraHosts"], json!([above, "other.example"]));
}

#[test]
fn the_main_gateway_is_the_public_one_however_many_routes_the_others_have() {
    let busy = |id: &str, class| gateway(id, class, HTTP) + &route("a/one", id, "") + &route("a/two", id, "");
    let main = |input: String| values(&input, &[])["tenantgate"]["gatewayName"].take();
    assert_eq!(main(busy("net/internal", "envoy") + &gateway("net/web", "envoy", HTTP)), "web");
    assert_eq!(main(busy("net/apps", "lb-private") + &gateway("net/web", "envoy", HTTP)), "web");
    assert_eq!(main(busy("net/apps", "envoy") + &gateway("net/edge-public", "envoy", HTTP)), "edge-public");
    assert_eq!(main(busy("net/web", "envoy") + &gateway("net/apps", "envoy", HTTP)), "web");
}

#[test]
fn the_options_outrank_what_is_inferred_and_move_no_gateway() {
    let input = gateway("net/web", "envoy", &https("a", "*.example.org"));
    let values = values(&input, &["--host", "corp.example", "--class", "cilium", "--issuer", "corp-ca"]);
    assert_eq!([&values["gateway"]["className"], &values["publishing"]["host"]], ["cilium", "corp.example"]);
    assert_eq!(values["tenantgate"]["issuerRef"]["name"], "corp-ca");
    let entry = &values["tenantgate"]["tenants"]["net"];
    assert_eq!(
        [&entry["extraHosts"], &entry["selectableClasses"]],
        [&json!(["example.org"]), &json!(["envoy"])]
    );
    assert_eq!(entry["gateways"]["web"]["gatewayClass"], "envoy");
}

#[test]
fn a_class_whose_listeners_agree_on_other_ports_gets_those() {
    let listeners = [HTTP.replace("80", "8000"), https("a", "example.org").replace("443", "8443")].join(", ");
    let values = &values(&gateway("net/web", "traefik", &listeners), &[])["tenantgate"];
    assert_eq!(values["classes"], json!({ "traefik": { "ports": { "http": 8000, "https": 8443 } } }));
    assert!(!values["tenants"].to_string().contains("port"), "{values}");
}

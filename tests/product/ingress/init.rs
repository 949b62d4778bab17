//! `init --from` on Ingresses.

use serde_json::json;

use crate::support::build::{GATEWAY_API, object};
use crate::support::ingress::Ingress;
use crate::support::{Folder, objects};
use crate::tenantgate;

fn cluster() -> String {
    let ingresses = [
        Ingress::site("shop/store", "shop.example.org").path("www.shop.example.org", "Prefix", "/", "store"),
        Ingress::site("blog/blog", "blog.example.org").nginx("proxy-body-size", "8m"),
        Ingress::site("blog/admin", "admin.brand.example")
            .nginx("auth-url", "https://login.example/?key=hunter2"),
    ];
    ingresses.map(|ingress| ingress.to_string()).concat()
}

#[test]
fn each_namespace_becomes_a_tenant_of_a_new_gateway() {
    let printed = tenantgate(&["init", "--from", "-", "--class", "envoy"], cluster()).ok();
    let values = objects(&printed).remove(0);
    assert_eq!(
        [&values["publishing"]["host"], &values["publishing"]["ingressName"]],
        ["example.org", "gateway-system"]
    );
    let tenants = &values["tenantgate"]["tenants"];
    assert_eq!(tenants["gateway-system"]["gateway"], true);
    assert_eq!(tenants["shop"], json!({ "host": "shop.example.org", "parent": "gateway-system" }));
    assert_eq!(tenants["blog"]["extraHosts"].as_array().unwrap().len(), 1, "{printed}");

    assert!(
        printed.contains("auth-url, in blog/admin (it PROTECTS the site)")
            && printed.contains("proxy-body-size, in blog/blog\n")
    );
    assert!(!printed.contains("hunter2"));
    let folder = Folder::new();
    assert_eq!(tenantgate(&["-f", &folder.write("values.yaml", &printed)], cluster()).ok(), cluster());
}

#[test]
fn the_class_of_the_new_gateway_must_be_known() {
    tenantgate(&["init", "--from", "-"], cluster()).fails(2, "--class");
    let class = object(GATEWAY_API, "GatewayClass", "eg", "spec: {controllerName: example.org/any}");
    assert_eq!(
        objects(&tenantgate(&["init", "--from", "-"], cluster() + &class).ok())[0]["gateway"]["className"],
        "eg"
    );
}

#[test]
fn an_ordinary_team_does_not_become_the_platform() {
    let gateway = |id: &str, name: &str| {
        let listener = format!("{{name: http, port: 80, protocol: HTTP, hostname: {name}}}");
        object(
            GATEWAY_API,
            "Gateway",
            id,
            &format!("spec: {{gatewayClassName: envoy, listeners: [{listener}]}}"),
        )
    };
    let tracked =
        "a/web, labels: {app.kubernetes.io/instance: a}, annotations: {argocd.argoproj.io/tracking-id: a}";
    let input = gateway(tracked, "a.brand.example")
        + &gateway("b/web", "b.example.org")
        + &gateway("c/web", "c.example.org");
    let printed = tenantgate(&["init", "--from", "-"], input).ok();
    let publishing = &objects(&printed)[0]["publishing"];
    assert_eq!([&publishing["host"], &publishing["ingressName"]], ["example.org", "gateway-system"]);
    assert!(!printed.contains("instance") && !printed.contains("tracking-id"), "{printed}");
}

#[test]
fn namespaces_that_share_a_host_get_values_without_a_conflict() {
    let sharing = |id, path| {
        Ingress::new(id).path("shop.example.org", "Prefix", path, "web").tls("shop-tls").to_string()
    };
    let input = sharing("cart/cart", "/cart")
        + &sharing("front/front", "/")
        + &sharing("pay/pay", "/pay")
        + &cluster().replace("shop", "store");
    let folder = Folder::new();
    let values =
        folder.write("values.yaml", tenantgate(&["init", "--from", "-", "--class", "envoy"], &input).ok());
    let checked = tenantgate(&["check", "-f", &values], &input);
    assert!(checked.status == 0 && !checked.stdout.contains("apex-conflict"), "{checked:#?}");
}

#[test]
fn an_ingress_of_a_class_that_stays_is_no_obstacle() {
    let internal =
        Ingress::site("ops/admin", "admin.example.org").spec("ingressClassName", json!("nginx-internal"));
    let printed =
        tenantgate(&["init", "--from", "-", "--class", "envoy"], cluster() + &internal.to_string()).ok();
    assert!(printed.contains("classes: [nginx]") && !printed.contains("ops/admin"), "{printed}");
}

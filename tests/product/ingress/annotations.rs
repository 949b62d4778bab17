//! One test for each annotation of ingress-nginx that is converted, and for those that are not.

use serde_json::{Value as Json, json};

use super::{
    HOST, assert_not_convertible, ignoring, in_mode, of_kind, refused, rules, rules_of, shop, shop_with,
};
use crate::render;
use crate::support::build::SETS;
use crate::support::each;
use crate::support::ingress::Ingress;

fn redirect_of(rule: &Json) -> &Json {
    assert!(rule["backendRefs"].is_null(), "{rule}");
    &rule["filters"][0]["requestRedirect"]
}

fn whole_path(path: &str) -> Json {
    json!({ "type": "ReplaceFullPath", "replaceFullPath": path })
}

#[test]
fn app_root_redirects_the_root_alone() {
    let rules = rules(shop().nginx("app-root", "/app"));
    assert_eq!(rules[0]["matches"], json!([{ "path": { "type": "Exact", "value": "/" } }]));
    assert_eq!(
        *redirect_of(&rules[0]),
        json!({ "scheme": "https", "path": whole_path("/app"), "statusCode": 302 })
    );
    assert_eq!(each(&rules[1]["backendRefs"], "name"), ["shop"]);
    for root in ["app", "/app?x=1", "/$host", "/"] {
        assert_not_convertible(shop().nginx("app-root", root), "app-root is not a plain path");
    }
    let rival = Ingress::new("team-refunds/home").path(HOST, "Exact", "/", "home");
    assert_not_convertible(
        format!("{}{rival}", shop().nginx("app-root", "/app")),
        "another Ingress of the host",
    );
}

#[test]
fn backend_protocol_grpc_gives_a_grpc_route() {
    let paths = [("Prefix", "/"), ("Prefix", "/shop.Cart"), ("Exact", "/shop.Cart/Add")];
    let output = render(&in_mode("beside", shop_with(&paths).nginx("backend-protocol", "GRPC")));
    let rules = &of_kind(&output, "GRPCRoute")[0]["spec"]["rules"];
    assert!(rules[0]["matches"].is_null());
    assert_eq!(rules[1]["matches"][0]["method"], json!({ "type": "Exact", "service": "shop.Cart" }));
    assert_eq!(rules[2]["matches"][0]["method"]["method"], "Add");
    assert!(of_kind(&output, "HTTPRoute").is_empty());

    assert_eq!(super::rules(shop().nginx("backend-protocol", "http")), super::rules(shop()));
    let secure = assert_not_convertible(shop().nginx("backend-protocol", "HTTPS"), "neither HTTP nor GRPC");
    assert!(secure.help.contains("BackendTLSPolicy"));
    assert_not_convertible(
        shop_with(&[("Prefix", "/a/b/c")]).nginx("backend-protocol", "GRPC"),
        "no gRPC service",
    );
    assert_not_convertible(
        shop().nginx("backend-protocol", "GRPC").nginx("app-root", "/a"),
        "in a GRPCRoute",
    );
}

#[test]
fn a_redirect_keeps_its_url_and_its_status() {
    let to = |ingress: Ingress| redirect_of(&rules(ingress)[0]).clone();
    let moved = || shop().nginx("permanent-redirect", "https://new.example:8443/a");
    assert_eq!(
        to(moved()),
        json!({ "scheme": "https", "hostname": "new.example", "port": 8443, "path": whole_path("/a"), "statusCode": 301 })
    );
    assert_eq!(to(moved().nginx("permanent-redirect-code", "308"))["statusCode"], 308);
    // ingress-nginx falls back to the default for a status that is no redirect.
    assert_eq!(to(moved().nginx("permanent-redirect-code", "200"))["statusCode"], 301);
    assert_eq!(
        to(moved().nginx("temporal-redirect", "http://old.example$request_uri")),
        json!({ "scheme": "http", "hostname": "old.example", "statusCode": 302 })
    );
    assert_eq!(to(shop().nginx("temporal-redirect", "https://old.example"))["path"], whole_path("/"));

    assert_not_convertible(
        moved().nginx("permanent-redirect-code", "304"),
        "a status that Gateway API lacks",
    );
    for url in
        ["https://new.example/?token=hunter2", "https://new.example/a$request_uri", "ftp://new.example/"]
    {
        let finding = assert_not_convertible(shop().nginx("permanent-redirect", url), "cannot redirect to");
        assert!(!finding.to_string().contains("hunter2"));
    }
}

#[test]
fn rewrite_target_replaces_a_prefix_or_the_whole_path() {
    let rewrites = |path: &str, target: &str| {
        let rules = rules(shop_with(&[("ImplementationSpecific", path)]).nginx("rewrite-target", target));
        let pair =
            |rule: &Json| json!([rule["matches"][0]["path"], rule["filters"][0]["urlRewrite"]["path"]]);
        Json::from_iter(rules.iter().map(pair))
    };
    let below = |prefix: &str| json!({ "type": "PathPrefix", "value": prefix });
    let prefix = |new: &str| json!({ "type": "ReplacePrefixMatch", "replacePrefixMatch": new });
    assert_eq!(rewrites("/api(/|$)(.*)", "/$2"), json!([[below("/api"), prefix("/")]]));
    assert_eq!(
        rewrites("/api(/|$)(.*)", "/v2/$2"),
        json!([[below("/api"), prefix("/v2")], [{ "type": "Exact", "value": "/api" }, whole_path("/v2/")]])
    );
    assert_eq!(rewrites("/(.*)", "/$1"), json!([[below("/"), prefix("/")]]));
    assert_eq!(rewrites("/old/", "/new"), json!([[below("/old"), whole_path("/new")]]));
    assert_eq!(rewrites("/", "/"), json!([[below("/"), null]]));

    let with = |path, target| shop_with(&[("ImplementationSpecific", path)]).nginx("rewrite-target", target);
    assert_not_convertible(
        with("/api(/|$)(.*)", "/$2/index.html"),
        "neither just a prefix nor the whole path",
    );
    assert_not_convertible(with("/api(/|$)(.*)", "/$1"), "neither just a prefix nor the whole path");
    assert_not_convertible(with("/(.*)", "/v2/$1"), "neither just a prefix nor the whole path");
    assert_not_convertible(with("/v[0-9]+/(.*)", "/$1"), "stands for no plain prefix");
}

#[test]
fn ssl_passthrough_gives_a_tls_route_once_the_gateway_has_a_listener_for_it() {
    let ingress = shop().nginx("ssl-passthrough", "true");
    let finding = assert_not_convertible(&ingress, "needs a listener");
    let listeners = finding.help.split('`').nth(1).unwrap().replace("NAME", "shop");
    let values = format!("tenantgate: {{tenants: {{team-refunds: {{{listeners}}}}}}}");
    let output = render(&in_mode("beside", &ingress).values(crate::source("more.yaml", &values)));
    let spec = &of_kind(&output, "TLSRoute")[0]["spec"];
    assert_eq!((&spec["hostnames"], &spec["parentRefs"][0]["port"]), (&json!([HOST]), &json!(8443)));
    assert!(of_kind(&output, "ReferenceGrant").is_empty());
    assert_eq!(rules(shop().nginx("ssl-passthrough", "false")), rules(shop()));
}

#[test]
fn ssl_redirect_off_serves_plain_http_too() {
    let plain = shop().nginx("ssl-redirect", "false");
    assert_not_convertible(&plain, "asks for plain HTTP");
    let output = render(&in_mode("beside", &plain).set(SETS));
    let routes = of_kind(&output, "HTTPRoute");
    assert_eq!(routes.len(), 1, "the set has no redirect");
    assert_eq!(each(&routes[0]["spec"]["parentRefs"], "sectionName"), ["https", "http"]);

    for same in [plain.clone().nginx("force-ssl-redirect", "true"), shop().nginx("ssl-redirect", "true")] {
        assert_eq!(rules(same), rules(shop()));
    }
    let sibling = Ingress::new("team-refunds/api").path(HOST, "Prefix", "/api", "api");
    let finding =
        refused(&in_mode("beside", format!("{plain}{sibling}")).set(SETS), "ingress-not-convertible");
    assert!(finding.message.contains("another Ingress of that host has it on"), "{finding}");
}

#[test]
fn upstream_vhost_sets_the_host_header() {
    let filters = &rules(shop().nginx("upstream-vhost", "shop.internal"))[0]["filters"];
    assert_eq!(*filters, json!([{ "type": "URLRewrite", "urlRewrite": { "hostname": "shop.internal" } }]));
    for host in ["$host", "shop.internal:8080", "Shop.internal"] {
        assert_not_convertible(shop().nginx("upstream-vhost", host), "is not a bare hostname");
    }
}

#[test]
fn the_www_redirect_gets_a_route_unless_an_ingress_serves_that_name() {
    let (ingress, www) = (shop().nginx("from-to-www-redirect", "true"), format!("www.{HOST}"));
    let routes = of_kind(&render(&in_mode("beside", &ingress)), "HTTPRoute");
    assert_eq!(routes[1]["spec"]["hostnames"], json!([www]));
    assert_eq!(
        *redirect_of(&routes[1]["spec"]["rules"][0]),
        json!({ "scheme": "https", "hostname": HOST, "statusCode": 308 })
    );
    let both = format!("{ingress}{}", Ingress::site("team-refunds/www", &www));
    assert!(rules(both).iter().all(|rule| rule["filters"].is_null()));
}

#[test]
fn x_forwarded_prefix_is_set_only_with_a_rewrite() {
    let with_prefix = shop_with(&[("Prefix", "/api")]).nginx("x-forwarded-prefix", "/api");
    assert!(rules(&with_prefix)[0]["filters"].is_null());
    let filters = &rules(with_prefix.nginx("rewrite-target", "/"))[0]["filters"];
    assert_eq!(
        filters[1]["requestHeaderModifier"]["set"],
        json!([{ "name": "X-Forwarded-Prefix", "value": "/api" }])
    );
}

#[test]
fn any_other_annotation_of_a_controller_refuses_until_it_is_listed() {
    let advice_by_key = [
        ("nginx.ingress.kubernetes.io/auth-url", "extAuth"),
        ("nginx.ingress.kubernetes.io/whitelist-source-range", "authorization"),
        ("nginx.ingress.kubernetes.io/auth-tls-secret", "ClientTrafficPolicy"),
        ("nginx.ingress.kubernetes.io/configuration-snippet", "filters"),
        ("nginx.ingress.kubernetes.io/proxy-body-size", "any size"),
        ("nginx.ingress.kubernetes.io/never-heard-of", "policies"),
        ("ingress.kubernetes.io/auth-type", "basicAuth"),
        ("traefik.ingress.kubernetes.io/router.middlewares", "ExtensionRef"),
        ("alb.ingress.kubernetes.io/inbound-cidrs", "authorization"),
        ("haproxy.org/auth-type", "basicAuth"),
        ("konghq.com/plugins", "ExtensionRef"),
    ];
    for (key, advice) in advice_by_key {
        let ingress = shop().annotated(key, "hunter2");
        let finding = assert_not_convertible(&ingress, key);
        assert!(finding.help.contains(advice) && !finding.to_string().contains("hunter2"), "{finding}");
        assert_eq!(rules_of(&ignoring(in_mode("beside", &ingress), &finding)), rules(shop()));
    }
    let sized = shop().nginx("proxy-body-size", "1m").nginx("proxy-buffering", "on");
    render(&in_mode("beside", &sized).set("tenantgate.ingress.ignoreAnnotations={*/proxy-b*}"));
    let harmless = shop().annotated("gethomepage.dev/name", "Shop").issued_by("corp-ca");
    assert_eq!(rules(harmless), rules(shop()));
}

#[test]
fn another_controller_passes_the_annotations_of_nginx_by_and_so_they_are_not_converted() {
    let ingress = shop().spec("ingressClassName", json!("traefik")).nginx("app-root", "/app");
    let finding = assert_not_convertible(&ingress, "another controller's");
    assert_eq!(rules_of(&ignoring(in_mode("beside", &ingress), &finding)), rules(shop()));
}

//! A namespace with a second Gateway, such as an internal one.

use serde_json::{Value as Json, json};

use crate::support::build::*;
use crate::{find, job, render};

fn two_gateways(of_second: &str) -> String {
    tenant("tenant-root/acme", "gateway: true")
        + &request(of_second).replace("name: cozystack", "name: internal")
}

#[test]
fn each_gateway_admits_only_its_own_members() {
    let selectors = |input: String| {
        let output = render(&job(&input).set(MODES[3].1));
        ["cozystack", "internal"].map(|name| {
            let gateway = find(&output, &format!("Gateway tenant-acme/{name}"));
            let selector = &gateway["spec"]["listeners"][1]["allowedRoutes"]["namespaces"]["selector"];
            selector["matchExpressions"][0]["values"].clone()
        })
    };
    let (by_label, own) = (Json::Null, json!(["tenant-acme"]));
    assert_eq!(selectors(two_gateways("")), [by_label.clone(), by_label.clone()]);
    assert_eq!(
        selectors(two_gateways("") + &tenant("tenant-acme/shop", "")),
        [by_label.clone(), own.clone()]
    );
    assert_eq!(selectors(two_gateways("attachedNamespaces: [tools]")), [own, by_label]);
}

#[test]
fn a_childs_route_on_the_second_gateway_has_one_verdict_with_or_without_its_namespace() {
    let route =
        route("tenant-acme-shop/r", "tenant-acme", "x.acme.example.org").replace("cozystack", "internal");
    let input = two_gateways("") + &tenant("tenant-acme/shop", "") + &route;
    for namespace in [String::new(), namespace("tenant-acme-shop", "")] {
        let routes = tenantgate::explain(&job(&(input.clone() + &namespace)).set(MODES[3].1)).unwrap().routes;
        assert_eq!(routes[0].reason, "NotAllowedByListeners");
    }
}

#[test]
fn a_route_that_insists_on_fitting_stays_on_the_gateway_that_it_names() {
    let by_hand = object(GATEWAY_API, "Gateway", "tenant-acme/by-hand", "spec: {gatewayClassName: envoy}");
    let fitted = |namespace: &str, parents: &str| {
        let id = format!("{namespace}/r, annotations: {{tenantgate/fit: 'true'}}");
        let route = object(GATEWAY_API, "HTTPRoute", &id, &format!("spec: {{parentRefs: [{parents}]}}"));
        let input = two_gateways("") + &tenant("tenant-acme/shop", "") + &by_hand + &route;
        let fit = |input: &str| {
            render(&job(input).set("tenantgate.fitRoutes=true").warn(tenantgate::Code::PlaintextRoute))
        };
        let output = fit(&input);
        assert_eq!(fit(&output), output);
        let parents = find(&output, &format!("HTTPRoute {namespace}/r"))["spec"]["parentRefs"].clone();
        let described = parents
            .as_array()
            .unwrap()
            .iter()
            .map(|one| format!("{}:{}", one["name"].as_str().unwrap(), one["port"]));
        let mut described = Vec::from_iter(described);
        described.sort();
        described
    };
    assert_eq!(fitted("tenant-acme", "{name: internal}"), ["internal:443"]);
    assert_eq!(fitted("tenant-acme-shop", "{name: internal}"), ["internal:443"]);
    assert_eq!(fitted("tenant-acme", "{name: by-hand}"), ["by-hand:null"]);
    assert_eq!(
        fitted("tenant-acme", "{name: internal}, {name: cozystack}"),
        ["cozystack:443", "internal:null"]
    );
    assert_eq!(fitted("tenant-acme", "{name: from-helm-create}"), ["cozystack:443"]);
}

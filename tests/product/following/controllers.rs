//! Which controller a class has: the values tell, or else its GatewayClass, or else its name.

use super::*;
use crate::support::build::request;
use crate::support::each;
use crate::{find, job, messages, render};

#[test]
fn the_values_outrank_the_gateway_class_and_that_outranks_the_name() {
    let second = "  - {name: apex, port: 443, protocol: HTTPS, hostname: corp.example, tls: {certificateRefs: [{name: star-tls}]}}\n  - {name: https,";
    let input = edit(&edit(HEALTHY, "  - {name: https,", second), "dnsNames: [", "dnsNames: [corp.example, ")
        + &front_route("net/home", "sectionName: apex", "corp.example", "{}");
    let is_taken_for_istio = |class: &str, controller_name: &str, stated: &str| {
        let mut input = edit(&input, "gatewayClassName: envoy", &format!("gatewayClassName: {class}"));
        if !controller_name.is_empty() {
            input += &object(
                GATEWAY_API,
                "GatewayClass",
                class,
                &format!("spec: {{controllerName: {controller_name}}}"),
            );
        }
        let job = repository(&input).set(format!("tenantgate.classes.{class}.controller={stated}"));
        !messages(&job, "connection-reuse").is_empty()
    };
    assert!(is_taken_for_istio("istio", "", "") && is_taken_for_istio("istio-internal", "", ""));
    assert!(!is_taken_for_istio("main", "", "") && !is_taken_for_istio("istio", "example.org/other", ""));
    assert!(is_taken_for_istio("main", "istio.io/gateway-controller", ""));
    assert!(is_taken_for_istio("main", "example.org/other", "istio"));
    assert!(!is_taken_for_istio("istio", "istio.io/gateway-controller", "nginx"));
}

#[test]
fn a_class_that_is_stated_as_ciliums_gets_the_same_kinds_on_one_port() {
    let class =
        object(GATEWAY_API, "GatewayClass", "envoy", "spec: {controllerName: io.cilium/gateway-controller}");
    let www =
        crate::support::build::route("tenant-acme/www", "tenant-acme, port: 443", "www.acme.example.org");
    let asked = job(&(request("gatewayClassName: envoy, tlsPassthroughServices: [db]") + &class + &www));
    assert_eq!(messages(&asked, "cilium-kinds-differ").len(), 1);
    let advised = asked.set("tenantgate.classes.envoy.controller=cilium");
    assert_eq!(messages(&advised, "cilium-kinds-differ"), [""; 0]);
    let gateway = find(&render(&advised), "Gateway tenant-acme/cozystack");
    assert_eq!(
        each(&gateway["spec"]["listeners"][1]["allowedRoutes"]["kinds"], "kind"),
        ["HTTPRoute", "TLSRoute"]
    );
    assert!(
        messages(&job("").set("tenantgate.classes.envoy.controller=envoy"), "invalid-value")[0]
            .contains("controller")
    );
}

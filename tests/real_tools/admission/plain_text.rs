//! The policy denies a route that would be served in plain text by accident.

use serde_json::json;

use super::Guarded;
use super::owners::{CHALLENGE, TO_HTTPS, with_rules};
use crate::support::build::*;

fn to(id: &str, parents: &str, hostname: &str) -> String {
    object(
        GATEWAY_API,
        "HTTPRoute",
        id,
        &format!("spec: {{parentRefs: [{parents}], hostnames: [{hostname}]}}"),
    )
}

#[test]
fn only_an_accident_is_denied() {
    let guarded = Guarded::new();
    let of_pay = |parents: &str| to("team-pay/r", parents, "pay.corp.example");
    let unpinned = of_pay("{name: web}");
    guarded.cluster.apply(&to(
        "team-pay/old, finalizers: [example.org/a]",
        "{name: web}",
        "pay.corp.example",
    ));
    let open = "tenantgate.tenants.team-old.listeners.plain";
    guarded.enforce(&format!(
        " --set tenantgate.tenants.team-web.gatewayClass=edge-tunnel,tenantgate.tenants.team-old.gateway=true,\
         {open}.protocol=HTTP,{open}.allowedRoutes.namespaces.from=All"
    ));
    guarded.cluster.kubectl("apply -f -", &unpinned).fails(
        1,
        "add `port: 8443` to its parentRef for team-pay/web, or `sectionName: http` if plain text is meant",
    );
    let partly =
        "[{matches: [{path: {value: /a}}], filters: [{type: RequestRedirect, requestRedirect: {}}]}, {}]";
    for (route, is_admitted) in [
        (of_pay("{name: web, namespace: team-pay}"), false),
        (of_pay("{name: web}").replace("HTTPRoute", "GRPCRoute"), false),
        (with_rules(unpinned.clone(), partly), false),
        (to("infra/r", "{name: web, namespace: team-old}", "infra.example"), false),
        (of_pay("{name: web, port: 8443}"), true),
        (of_pay("{name: web, port: 8000}"), true),
        (of_pay("{name: web, sectionName: http}"), true),
        (of_pay("{name: web, namespace: team-pay, sectionName: http}, {name: web}"), true),
        (of_pay("{name: hand-written}"), true),
        (of_pay("{name: web, kind: ListenerSet}"), true),
        (with_rules(unpinned.clone(), TO_HTTPS), true),
        (with_rules(unpinned.clone(), CHALLENGE), true),
        (to("team-refunds/r", "{name: web, namespace: team-pay}", "refunds.example"), true),
        (to("team-web/r", "{name: web}", "team-web.corp.example"), true),
    ] {
        assert_eq!(guarded.admits(&route), is_admitted, "{route}");
    }

    let patch = json!({ "metadata": { "finalizers": null } });
    guarded.cluster.kubectl("delete httproute old -n team-pay --wait=false", "").ok();
    guarded.cluster.kubectl(&format!("patch httproute old -n team-pay --type=merge -p {patch}"), "").ok();
    assert!(guarded.cluster.list("httproutes -A").is_empty());
}

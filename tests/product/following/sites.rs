//! Each report gives the same answer about a site: for each parentRef, each port and each Gateway.

use serde_json::json;
use tenantgate::explanation::Path;

use super::*;
use crate::support::build::tls_secret;
use crate::{codes, messages};

fn read(path: &str) -> String {
    std::fs::read_to_string(crate::support::repository(&format!("fixtures/sites/{path}"))).unwrap()
}

fn example(name: &str) -> Job {
    repository(&read(&format!("{name}/input.yaml")))
        .state(source("state.yaml", &read(&format!("{name}/state.yaml"))))
}

fn paths(job: &Job, hostname: &str) -> Vec<Path> {
    tenantgate::explain_host(job, hostname).unwrap().host.unwrap().paths
}

#[test]
fn each_parent_ref_has_a_verdict_of_its_own() {
    let job = example("one-bad-parentref");
    let finding = only(&job, "route-not-accepted", &["shop.example.org"]);
    assert!(finding.message.contains("no listener named \"htps\""), "{finding}");
    let row = json!(tenantgate::explain(&job).unwrap().routes[0]);
    assert_eq!((&row["accepted"], &row["reason"]), (&json!(true), &json!("Accepted")));
    assert_eq!(
        row["parentRefs"],
        json!([
            { "sectionName": "http", "port": null, "accepted": true, "reason": "Accepted" },
            { "sectionName": "htps", "port": null, "accepted": false, "reason": "NoMatchingParent" },
        ])
    );

    let broken = read("one-bad-parentref/input.yaml");
    let plan = tenantgate::plan_between(&repository(&broken.replace("htps", "https")), &repository(&broken))
        .unwrap();
    assert_eq!(json!(plan.routes[0].parent_refs), row["parentRefs"]);
    assert_eq!((plan.hostnames[0].works, plan.hostnames[0].code), (false, Some(finding.code)));
    assert_eq!(findings(&repository(&edit(&broken, "sectionName: http}", "sectionName: htp}"))).len(), 2);
}

#[test]
fn an_internal_gateway_does_not_make_up_for_the_public_one() {
    let side = |folder: &str| {
        repository(
            &["gateways", "route"]
                .map(|file| read(&format!("public-loss-hidden/{folder}/{file}.yaml")))
                .join("---\n"),
        )
    };
    let plan = tenantgate::plan_between(&side("before/repo"), &side("repo")).unwrap();
    let rows = Vec::from_iter(plan.hostnames.iter().map(|row| (&*row.hostname, &*row.gateway, row.works)));
    assert_eq!(rows, [("blog.example.org", "gateway/external", false)]);
}

#[test]
fn a_name_is_followed_on_every_port() {
    let input = read("two-ports/input.yaml");
    let on_ports = |job: &Job| {
        Vec::from_iter(
            paths(job, "shop.example.org")
                .iter()
                .map(|path| (path.listener.port, path.routes.len(), path.status)),
        )
    };
    assert_eq!(on_ports(&repository(&input)), [(443, 1, "Unknown"), (8443, 0, "NoRoute")]);

    // Losing one of two ports is a loss, and so is another port in place of the only one.
    let on_both = edit(&input, "{name: web, port: 443}", "{name: web}");
    let plan = |before: &str, after: &str| {
        tenantgate::plan_between(&repository(before), &repository(after)).unwrap()
    };
    assert_eq!(
        plan(&on_both, &input).hostnames[0].why,
        "HTTPRoute net/shop no longer serves it on port 8443"
    );
    let moved = plan(&input, &edit(&input, "{name: web, port: 443}", "{name: web, port: 8443}")).hostnames;
    assert_eq!(Vec::from_iter(moved.iter().map(|row| (row.port, row.works))), [(443, false)]);

    // The registry describes the same Gateway, here with a listener for every name.
    let any_name = edit(&input, "hostname: \"*.example.org\", ", "");
    let values = crate::tenantgate(&["init", "--from", "-"], &any_name).ok();
    assert_eq!(
        on_ports(&repository(&any_name).values(source("values.yaml", &values))),
        on_ports(&repository(&any_name))
    );
}

#[test]
fn routes_that_split_a_name_by_path_are_accepted() {
    let routes = read("path-split-verdict/routes.yaml");
    let job = |routes: &str| {
        repository(routes).values(source("values.yaml", &read("path-split-verdict/values.yaml")))
    };
    let report = tenantgate::explain(&job(&routes)).unwrap();
    assert_eq!(Vec::from_iter(report.routes.iter().map(|row| row.reason)), ["Accepted"; 2]);
    assert_clean(&job(&routes));

    let same_path = job(&edit(&routes, "/api", "/"));
    assert_eq!(codes(&findings(&same_path)), ["hostname-conflict"]);
    assert!(tenantgate::explain(&same_path).unwrap().routes.iter().all(|row| row.reason == "Accepted"));
}

#[test]
fn cert_managers_own_route_contests_no_name() {
    let [route, values, state] =
        ["route", "values", "state"].map(|file| read(&format!("solver-route-conflict/{file}.yaml")));
    let job = |state: &str| {
        repository(&route).values(source("values.yaml", &values)).state(source("state.yaml", state))
    };
    assert_clean(&job(&state));
    // The label alone makes no challenge of a route that takes every path.
    let greedy = edit(&state, "type: Exact, value: /.well-known/acme-challenge/token", "value: /");
    assert_eq!(messages(&job(&greedy), "hostname-conflict").len(), 1);
}

#[test]
fn a_listener_that_has_lost_takes_nothing_from_its_sibling() {
    let job = example("sibling-of-losing-listener");
    let finding = only(&job, "listener-conflict", &[]);
    assert!(
        finding.message.starts_with("the listener raw of the ListenerSet shop/team conflicts with http"),
        "{finding}"
    );
    assert_eq!(paths(&job, "shop.example.org")[0].status, "Works");
}

#[test]
fn a_route_on_a_listener_in_conflict_is_accepted_and_fails() {
    let job = example("route-on-conflicted-listener");
    let report = tenantgate::explain_host(&job, "shop.example.org").unwrap();
    assert_eq!((report.routes[0].reason, codes(&report.findings)), ("Accepted", vec!["listener-conflict"]));
    let host = report.host.unwrap();
    assert_eq!((host.paths[0].status, Vec::from_iter(host.paths[0].cause)), ("Fails", host.problems));
}

#[test]
fn a_site_works_or_fails_or_is_unknown() {
    let status = |job: &Job| {
        let path = paths(job, "shop.corp.example").remove(0);
        (path.status, path.cause.map(|code| code.name()))
    };
    let unseen = without(HEALTHY, "Service");
    assert_eq!(status(&repository(HEALTHY)), ("Works", None));
    assert_eq!(status(&repository(&unseen)), ("Unknown", None));
    assert_eq!(
        status(&repository(&(without(HEALTHY, "Certificate") + &tls_secret("net/star-tls")))),
        ("Unknown", None)
    );
    assert_eq!(status(&with_snapshot(&unseen)), ("Fails", Some("backend-missing")));
    assert_eq!(status(&with_snapshot(&unseen).allow(tenantgate::Code::BackendMissing)), ("Unknown", None));
}

#[test]
fn a_site_has_its_routes_in_order_and_its_policies() {
    let policy = |id: &str, target: &str| {
        object(
            "gateway.envoyproxy.io/v1alpha1",
            "SecurityPolicy",
            id,
            &format!("spec: {{targetRefs: [{{{target}}}]}}"),
        )
    };
    let input = HEALTHY.to_owned()
        + &front_route("blog/any", "port: 443", "'*.corp.example'", "{}")
        + &front_route("blog/blog", "port: 443", "blog.corp.example", "{}")
        + &policy("net/whole", "kind: Gateway, name: front")
        + &policy("net/secure", "kind: Gateway, name: front, sectionName: https")
        + &policy("net/plain", "kind: Gateway, name: front, sectionName: http")
        + &policy("shop/login", "kind: HTTPRoute, name: shop")
        + &policy("shop/backend", "group: '', kind: Service, name: shop")
        + &policy("blog/other", "kind: HTTPRoute, name: blog");
    let path = paths(&repository(&input), "shop.corp.example").remove(0);
    assert_eq!(Vec::from_iter(path.routes.iter().map(|route| &route.name)), ["shop", "any"]);
    assert_eq!(
        path.policies,
        ["net/secure", "net/whole", "shop/backend", "shop/login"].map(|id| format!("SecurityPolicy {id}"))
    );
}

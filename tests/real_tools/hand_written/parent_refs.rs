//! The examples in `fixtures/sites` whose verdicts are easy to get wrong, on Envoy Gateway.

use serde_json::Value as Json;

use super::verdicts::{expect_the_controller_to_agree, items, text};
use crate::requests::Answer;
use crate::stack::{CLASS, CaIssuer, Dataplane, Stack};
use crate::support::{each, repository};

const HOSTNAME: &str = "shop.example.org";

fn example(file: &str) -> String {
    repository(&format!("fixtures/sites/{file}")).to_str().unwrap().into()
}

/// Runs `test` while the cluster holds the example `name`, and gives it the report of `explain --host`.
/// The plain listeners move to port 8000, since the stack has a Gateway of its own on port 80.
fn with_example(stack: &Stack, name: &str, test: impl FnOnce(&Json)) {
    let input = std::fs::read_to_string(example(&format!("{name}/input.yaml")))
        .unwrap()
        .replace("gatewayClassName: envoy", &format!("gatewayClassName: {CLASS}"))
        .replace("gatewayClassName: cilium", &format!("gatewayClassName: {CLASS}"))
        .replace("port: 80, protocol", "port: 8000, protocol");
    stack.cluster.apply(&input);
    stack.settle();
    test(&super::report(&stack.cluster, &["explain", "--host", HOSTNAME]));
    stack.cluster.kubectl("delete -f -", &input).ok();
    stack.settle();
}

/// What `explain --host` says of each listener for the name, as `listener: status`.
fn statuses(report: &Json) -> Vec<String> {
    let status = |path: &Json| format!("{}: {}", text(&path["listener"]["name"]), text(&path["status"]));
    items(&report["host"]["paths"]).iter().map(status).collect()
}

/// Creates what the examples refer to.
fn add_shop(stack: &Stack) {
    stack.cluster.add_namespaces(&["shop"]);
    stack.cluster.apply(&stack.authority.sign(&[HOSTNAME]).secret("shop/shop-tls"));
    stack.add_named_backend("shop/shop");
}

#[test]
fn a_route_is_served_beside_a_bad_parent_ref_or_a_losing_listener() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        add_shop(stack);
        let (plain, http) = (stack.client_at(8000), format!("http://{HOSTNAME}/"));
        with_example(stack, "sibling-of-losing-listener", |report| {
            assert_eq!(expect_the_controller_to_agree(stack, report), [""; 0]);
            assert_eq!(each(&report["findings"], "code"), ["listener-conflict"]);
            assert_eq!(statuses(report), ["web: Works"]);
            plain.expect(&http, Answer::route("shop/shop"));
        });
        with_example(stack, "one-bad-parentref", |report| {
            assert_eq!(
                expect_the_controller_to_agree(stack, report),
                ["HTTPRoute shop/shop: NoMatchingParent"]
            );
            assert_eq!(statuses(report), ["https: NoRoute", "http: Works"]);
            plain.expect(&http, Answer::route("shop/shop"));
            stack.client.expect(&format!("https://{HOSTNAME}/"), Answer::Status(404));
        });
    });
}

#[test]
fn a_route_on_a_listener_in_conflict_is_not_served_and_envoy_gateway_rejects_it() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        add_shop(stack);
        with_example(stack, "route-on-conflicted-listener", |report| {
            assert_eq!(statuses(report), ["https: Fails"]);
            assert_eq!(stack.client.get(&format!("https://{HOSTNAME}/")), Answer::NoVerifiedConnection);
            // The manual names this difference from the specification.
            let mut of_envoy = report.clone();
            let mut routes = of_envoy["routes"].as_array_mut().unwrap().iter_mut();
            let verdict = &mut routes.find(|route| route["name"] == "shop").unwrap()["parentRefs"][0];
            assert_eq!(verdict["reason"], "Accepted");
            (verdict["accepted"], verdict["reason"]) = (false.into(), "NoMatchingListenerHostname".into());
            expect_the_controller_to_agree(stack, &of_envoy);
        });
    });
}

#[test]
fn routes_that_split_a_hostname_by_path_are_both_accepted_and_served() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let cluster = &stack.cluster;
        cluster.add_namespaces(&["gateway", "shop", "shop-api"]);
        CaIssuer::paused(stack).resume();
        ["shop/echo", "shop-api/echo"].iter().for_each(|id| stack.add_named_backend(id));
        let [values, routes] =
            ["values", "routes"].map(|file| example(&format!("path-split-verdict/{file}.yaml")));
        let set = format!("gateway.className={CLASS},{}", CaIssuer::SET);
        let render = ["render", "--tenant", "gateway", "-f", &values, "--set", &set, &routes];
        cluster.apply(&cluster.tenantgate(&render, "").ok());
        cluster.apply(&std::fs::read_to_string(&routes).unwrap());
        stack.wait_for_certificates();
        stack.settle();

        let report = super::report(cluster, &["explain", "-f", &values, "--set", &set]);
        assert_eq!(expect_the_controller_to_agree(stack, &report), [""; 0]);
        assert_eq!(each(&report["findings"], "code"), [""; 0]);
        stack.client.expect(&format!("https://{HOSTNAME}/"), Answer::route("shop/echo"));
        stack.client.expect(&format!("https://{HOSTNAME}/api"), Answer::route("shop-api/echo"));
    });
}

//! Routes that do not get their requests: `route-shadowed` and `hostname-unpublished`.

use super::*;

fn with_rival(id: &str, rules: &str) -> String {
    HEALTHY.to_owned() + &front_route(id, "port: 443", SHOP[0], rules)
}

#[test]
fn of_two_routes_with_the_same_match_the_older_wins() {
    let loser = |job: &Job| only(job, "route-shadowed", &SHOP).message.split(' ').nth(1).unwrap().to_owned();
    let bad = with_rival("blog/rival", "{matches: [{path: {type: PathPrefix, value: /}}]}");
    assert_eq!(loser(&repository(&bad)), "shop/shop");
    assert_eq!(loser(&repository(&bad).state(source("state.yaml", HEALTHY))), "blog/rival");

    let created = |text: &str, id: &str, year: u16| {
        edit(text, id, &format!("\nmetadata: {{creationTimestamp: '{year}-01-01T00:00:00Z', {}", &id[12..]))
    };
    let live = created(
        &created(&bad, "\nmetadata: {name: rival,", 2025),
        "\nmetadata: {name: shop, namespace: shop}\nspec:\n",
        2024,
    );
    assert_eq!(loser(&repository(&bad).state(source("state.yaml", &live))), "blog/rival");
}

#[test]
fn routes_that_differ_in_any_part_of_a_match_share_a_hostname() {
    for other in [
        "path: {value: /blog}",
        "path: {type: Exact, value: /}",
        "method: POST",
        "headers: [{name: canary, value: 'yes'}]",
    ] {
        assert_clean(&repository(&with_rival("blog/rival", &format!("{{matches: [{{{other}}}]}}"))));
    }
    assert_clean(&repository(&format!(
        "{HEALTHY}{}",
        front_route("blog/rival", "port: 443", "'*.corp.example'", "")
    )));
}

#[test]
fn a_grpc_route_needs_a_hostname_of_its_own_unless_the_controller_serves_both() {
    let grpc = |name: &str| {
        front_route("shop/z", "port: 443", name, "{matches: [{method: {service: Cart}}]}")
            .replace("HTTPRoute", "GRPCRoute")
    };
    let on = |class: &str, name: &str| {
        repository(
            &(edit(HEALTHY, "gatewayClassName: envoy", &format!("gatewayClassName: {class}")) + &grpc(name)),
        )
    };
    only(&on("istio", SHOP[0]), "route-shadowed", &SHOP);
    assert_clean(&on("istio", "grpc.corp.example"));
    assert_clean(&on("cilium", SHOP[0]));
}

#[test]
fn a_closer_listener_of_the_gateway_or_of_a_set_takes_the_requests() {
    let listener = "{name: shop, port: 443, protocol: HTTPS, hostname: shop.corp.example, allowedRoutes: {namespaces: {from: All}}, tls: {certificateRefs: [{name: shop-tls}]}}";
    let own = edit(HEALTHY, "  listeners:\n", &format!("  listeners:\n  - {listener}\n"));
    let finding = only(&repository(&own), "route-shadowed", &SHOP);
    assert_clean(&repository(&edit(&own, "sectionName: https", advised(&finding)[0])));

    let set = object(
        GATEWAY_API,
        "ListenerSet",
        "shop/own",
        &format!("spec: {{parentRef: {{name: front, namespace: net}}, listeners: [{listener}]}}"),
    );
    let in_set =
        edit(HEALTHY, "  listeners:\n", "  allowedListeners: {namespaces: {from: All}}\n  listeners:\n")
            + &set;
    assert_eq!(
        only(&repository(&in_set), "route-shadowed", &SHOP).help,
        "add `{kind: ListenerSet, namespace: shop, name: own}` to the route's parentRefs"
    );
    assert_clean(&repository(&edit(
        &in_set,
        "{name: front, namespace: net, sectionName: https}",
        "{kind: ListenerSet, name: own}",
    )));
}

#[test]
fn each_hostname_of_a_route_needs_a_listener_on_some_parent() {
    let bad = edit(HEALTHY, "[shop.corp.example]", "[shop.corp.example, corp.example]");
    only(&repository(&bad), "hostname-unpublished", &["corp.example"]);
    assert_clean(&repository(&edit(&bad, "sectionName: https}", "sectionName: https}, {name: unseen}")));
    let any_name =
        edit(&edit(&bad, "hostname: '*.corp.example', ", ""), "dnsNames: [", "dnsNames: [corp.example, ");
    assert_clean(&repository(&any_name));
}

#[test]
fn on_a_listener_for_one_name_an_older_route_for_many_names_wins() {
    let exact = edit(HEALTHY, "hostname: '*.corp.example'", "hostname: shop.corp.example");
    let catch_all = front_route("net/any", "port: 443", "'*.corp.example'", "");
    let both = || repository(&format!("{exact}{catch_all}"));
    assert_clean(&both());
    assert_clean(&both().state(source("state.yaml", &exact)));
    only(&both().state(source("state.yaml", &catch_all)), "route-shadowed", &SHOP);
}

//! With `isolation`, the listeners alone keep tenants apart. No admission policy is installed.

use crate::requests::Answer;
use crate::stack::{CLASS, CaIssuer, Stack, echo_route, on_both_dataplanes};
use crate::support::build::MODES;
use crate::traffic::{GATEWAY, UNPROTECTED, WILDCARD_NAMES, install};

/// Puts the platform into one of [`MODES`], and waits until the proxy serves it.
fn move_to(stack: &Stack, (mode, set): (&str, &str), isolation: bool) {
    // The stack has one class, so that class is declared to be at an edge.
    let set = if mode == "edge" { &format!("gateway.edgeTerminatedClasses={{{CLASS}}}") } else { set };
    let common = format!("gateway.className={CLASS},{},tenantgate.isolation={isolation}", CaIssuer::SET);
    install(&stack.cluster, 3, &format!("--set {common},{set},{UNPROTECTED}"));
    if ["http01", "dns01"].contains(&mode) {
        stack.wait_for_certificates();
    }
    stack.settle();
}

on_both_dataplanes!(every_request_reaches_its_owner_in_every_mode);
fn every_request_reaches_its_owner_in_every_mode(stack: &Stack) {
    let (cluster, client) = (&stack.cluster, &stack.client);
    CaIssuer::paused(stack).resume();
    install(cluster, 3, &format!("--set gateway.className={CLASS},{}", CaIssuer::SET));
    cluster.apply(&stack.authority.sign(&WILDCARD_NAMES).secret("tenant-acme/wildcard-tls"));
    let sites = [
        ("tenant-acme/www", "www.acme.example.org"),
        ("tenant-acme-shop/api", "api.shop.acme.example.org"),
        ("tenant-acme-shop/store", "shop.acme.example.org"),
        ("tenant-acme-blog/blog", "blog.acme.example.org"),
    ];
    let owners: String = sites.iter().map(|(id, hostname)| echo_route(id, GATEWAY, hostname, "/")).collect();
    // A parent's name, a sibling's, a sibling's bare apex, a wildcard, and none; each on a longer path.
    let attempts = [sites[0].1, sites[1].1, sites[2].1, "'*.acme.example.org'", ""];
    let thief = |(n, hostnames): (usize, &&str)| {
        echo_route(&format!("tenant-acme-blog/thief{n}"), GATEWAY, hostnames, &format!("/login{n}"))
    };
    cluster.apply(&(owners + &attempts.iter().enumerate().map(thief).collect::<String>()));

    // Without isolation the attempts work, so what follows can fail.
    move_to(stack, MODES[3], false);
    client.expect("https://www.acme.example.org/login0", Answer::route("tenant-acme-blog/thief0"));

    for (mode, set) in MODES {
        move_to(stack, (mode, set), true);
        let scheme = if mode == "edge" { "http" } else { "https" };
        for (id, hostname) in &sites[..3] {
            client.expect(&format!("{scheme}://{hostname}/"), Answer::route(id));
            for n in 0..attempts.len() {
                let url = format!("{scheme}://{hostname}/login{n}");
                assert_eq!(client.get(&url), Answer::route(id), "{mode}: {url}");
            }
        }
        client.expect(&format!("{scheme}://blog.acme.example.org/"), Answer::route("tenant-acme-blog/blog"));
    }
}

on_both_dataplanes!(a_team_never_answers_for_a_longer_domain_within_its_own);
fn a_team_never_answers_for_a_longer_domain_within_its_own(stack: &Stack) {
    let (cluster, client, gateway) = (&stack.cluster, &stack.client, "name: web, namespace: edge");
    CaIssuer::paused(stack).resume();
    cluster.add_namespaces(&["edge", "accounts", "storefront"]);
    let thieves = echo_route("storefront/exact", gateway, "login.example.org", "/exact")
        + &echo_route("storefront/wildcard", gateway, "'*.example.org'", "/")
        + &echo_route("storefront/any", gateway, "", "/any");
    cluster.apply(&(thieves + &echo_route("storefront/shop", gateway, "shop.example.org", "/cart")));
    for (mode, set) in [MODES[0], MODES[3]] {
        let settings =
            format!("gateway.className={CLASS},{},{set},admissionPolicy=None,{UNPROTECTED}", CaIssuer::SET);
        let chart = "charts/platform -f fixtures/owners/overlapping.yaml --post-renderer tenantgate";
        cluster.helm(3).run(&format!("upgrade --install platform {chart} --set {settings}")).ok();
        stack.wait_for_certificates();
        stack.settle();
        client.expect("https://shop.example.org/cart", Answer::route("storefront/shop"));
        // accounts has no route yet.
        for path in ["", "exact", "any"] {
            client.expect(&format!("https://login.example.org/{path}"), Answer::Status(404));
        }
        assert_ne!(
            client.get("https://eu.login.example.org/"),
            Answer::route("storefront/wildcard"),
            "{mode}"
        );
    }
    cluster.apply(&echo_route("accounts/login", gateway, "login.example.org", "/"));
    client.expect("https://login.example.org/exact", Answer::route("accounts/login"));
}

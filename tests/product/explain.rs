//! `explain`, and route verdicts.

use tenantgate::Code;

use crate::support::build::*;
use crate::{PLATFORM, job, source, tenantgate};

#[test]
fn the_example_platform_is_healthy() {
    assert_eq!(
        tenantgate(&[&["check"], &PLATFORM[..]].concat(), "").ok(),
        "14 of 14 routes judged.\n\n0 errors, 0 warnings\n"
    );
}

#[test]
fn routes_attach_by_gateway_apis_rules() {
    let (parent, hostname, listeners) =
        ("NoMatchingParent", "NoMatchingListenerHostname", "NotAllowedByListeners");
    let tls =
        |hostname| route("tenant-acme-shop/r", "tenant-acme", hostname).replace("HTTPRoute", "TLSRoute");
    let shop = |pin: &str, hostname| route("tenant-acme-shop/r", &format!("tenant-acme{pin}"), hostname);
    let name = "shop.acme.example.org";
    // The verdicts under http01, edge, existingSecret and dns01.
    let cases = [
        (shop("", name), ["Accepted"; 4]),
        (shop(", port: 443", name), ["Accepted", parent, "Accepted", "Accepted"]),
        (shop(", sectionName: https", name), [parent, parent, "Accepted", "Accepted"]),
        (shop(", sectionName: http", name), [listeners, parent, listeners, listeners]),
        (shop("", "'*.shop.acme.example.org'"), [hostname, "Accepted", "Accepted", "Accepted"]),
        (shop("", "a.b.c.shop.acme.example.org"), ["Accepted"; 4]),
        (shop("", "example.net"), [hostname; 4]),
        (shop("", ""), ["Accepted"; 4]),
        (shop(", sectionName: tls-db", "db.acme.example.org"), [listeners, parent, listeners, listeners]),
        (route("tenant-beta/r", "tenant-acme", name), [listeners; 4]),
        (route("tenant-acme-shop/r", "tenant-acme-shop", name), [parent; 4]),
        (tls("db.acme.example.org"), ["Accepted", listeners, "Accepted", "Accepted"]),
        (tls(name), [hostname, listeners, hostname, hostname]),
    ];
    let platform = request("tlsPassthroughServices: [db]")
        + &tenant("tenant-acme/shop", "")
        + &route("tenant-acme/www", "tenant-acme", "www.acme.example.org");
    for (route, expected) in cases {
        let verdicts = MODES.map(|(_, set)| {
            let routes = tenantgate::explain(&job(&(platform.clone() + &route)).set(set)).unwrap().routes;
            routes.into_iter().find(|row| row.name == "r").unwrap().reason
        });
        assert_eq!(verdicts, expected, "{route}");
    }
}

#[test]
fn the_loser_of_a_hostname_still_attaches() {
    let name = "shop.acme.example.org";
    let input = request("")
        + &tenant("tenant-acme/shop", "")
        + &route("tenant-acme-shop/r", "tenant-acme", name)
        + &route("tenant-acme/r", "tenant-acme", name);
    let verdicts = |set| {
        tenantgate::explain(&job(&input).set(set))
            .unwrap()
            .routes
            .iter()
            .map(|row| (row.accepted, row.reason))
            .collect::<Vec<_>>()
    };
    for mode in [MODES[0].1, MODES[3].1] {
        assert_eq!(verdicts(mode), [(true, "Accepted"); 2]);
        assert_eq!(crate::messages(&job(&input).set(mode), "hostname-conflict").len(), 1);
    }
}

#[test]
fn each_tenant_is_judged_on_its_own() {
    let input = tenant("tenant-root/a", "gateway: true, gatewayClass: internal")
        + &tenant("tenant-root/b", "gateway: true, gatewayClass: envoy")
        + &tenant("tenant-b/heir", "gatewayClass: internal")
        + &tenant("tenant-root/c", "gateway: true")
        + &tenant("tenant-root/d", "")
        + &request("gatewayClassName: envoy, tlsPassthroughServices: [db]");
    let class = object(GATEWAY_API, "GatewayClass", "envoy", "status: {supportedFeatures: [HTTPRoute]}");
    let report = tenantgate::explain(&job(&input).state(source("state", &class)).set(MODES[2].1)).unwrap();
    let rows: Vec<_> = report
        .tenants
        .iter()
        .map(|row| (row.owner.as_deref(), row.cert_mode, row.refused, row.ready.reason, row.wildcard_replica))
        .collect();
    let mode = Some("existingSecret");
    let expected = [
        (Some("tenant-a"), None, Some(Code::ClassNotSelectable), "Refused", true),
        (Some("tenant-acme"), mode, None, "GatewayClassUnsupported", true),
        (Some("tenant-b"), mode, None, "Ready", true),
        (Some("tenant-b"), mode, None, "Ready", false),
        (Some("tenant-c"), mode, None, "GatewayNotAccepted", true),
        (None, None, None, "NoGateway", false),
    ];
    assert_eq!(rows, expected);
    let inherited: Vec<_> =
        report.tenants[3].inherited_listeners.iter().filter_map(|one| one.hostname.as_deref()).collect();
    assert_eq!(inherited, ["*.b.example.org", "*.heir.b.example.org"]);
    assert_eq!(report.tenants[3].why.unread[0], "spec.gatewayClass");
    assert_eq!(tenantgate::explain(&job(&request(""))).unwrap().tenants[0].ready.status, "Unknown");
}

#[test]
fn a_hostname_is_traced_to_where_its_tls_ends() {
    let input = request("tlsPassthroughServices: [db]")
        + &route("tenant-acme/deep", "tenant-acme", "a.b.acme.example.org");
    let trace = |set, name| {
        let paths = tenantgate::explain_host(&job(&input).set(set), name).unwrap().host.unwrap().paths;
        paths.first().map(|path| (path.listener.name.clone(), path.tls_ends, path.covered, path.routes.len()))
    };
    assert_eq!(trace(MODES[3].1, "A.b.acme.example.org"), Some(("https".into(), "gateway", Some(false), 1)));
    assert_eq!(trace(MODES[3].1, "db.acme.example.org"), Some(("tls-db".into(), "backend", None, 0)));
    assert_eq!(trace(MODES[1].1, "acme.example.org"), Some(("edge-apex".into(), "edge", None, 0)));
    assert_eq!(trace(MODES[0].1, "other.acme.example.org"), None);
}

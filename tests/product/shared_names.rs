//! `paths`: a tenant serves its own paths of another's hostname, and nothing else of it.

use serde_json::{Value as Json, json};
use tenantgate::Job;

use crate::support::crowd::{self, SHARED, beyond_the_grant, gateway, prefix, route};
use crate::support::ingress::Ingress;
use crate::support::{each, id, objects};
use crate::tenant_sets::{document, job, parents_of, platform, set_of};
use crate::{codes, find, findings, issued, messages, refusal, render, source};

fn values(solver: &str) -> Json {
    let mut values = crowd::values(solver, 0..3);
    values["tenantgate"]["tenants"]["t000"]["paths"] = json!({SHARED: ["/orders", "/carts/"]});
    values
}

fn orders() -> Json {
    let paths = [prefix("/orders"), prefix("/carts/"), json!({"type": "Exact", "value": "/orders/1"})];
    route("t000/orders", SHARED, &[gateway()], &paths)
}

/// The namespaces that each listener for exactly this hostname admits, in the Gateway and its sets.
fn admitted(stream: &str, hostname: &str) -> Vec<Json> {
    let listeners = |parent: Json| parent["spec"]["listeners"].as_array().cloned().unwrap_or_default();
    let for_name = objects(stream).into_iter().flat_map(listeners).filter(|one| one["hostname"] == hostname);
    for_name
        .map(|one| one["allowedRoutes"]["namespaces"]["selector"]["matchExpressions"][0]["values"].clone())
        .collect()
}

#[test]
fn the_listener_of_the_name_admits_the_guest_and_no_other_does() {
    for solver in ["http01", "dns01"] {
        let stream = render(&platform(&values(solver)));
        assert_eq!(admitted(&stream, SHARED), [json!(["api", "edge", "t000"])], "{solver}");
        assert!(admitted(&stream, "*.api.example.org").iter().all(|one| *one == json!(["api", "edge"])));
        assert_eq!(codes(&findings(&job(&values(solver), &document(&orders())))), [""; 0], "{solver}");
    }
}

#[test]
fn a_name_below_a_wildcard_gets_a_listener_of_its_own() {
    let mut values = values("dns01");
    values["tenantgate"]["tenants"]["t001"]["paths"] = json!({"v2.api.example.org": ["/users"]});
    let stream = render(&platform(&values));
    assert_eq!(admitted(&stream, "v2.api.example.org"), [json!(["api", "edge", "t001"])]);
    assert_eq!(admitted(&stream, "*.api.example.org"), [json!(["api", "edge"])]);
}

#[test]
fn nothing_reaches_beyond_the_paths() {
    for solver in ["http01", "dns01"] {
        for (way, object) in beyond_the_grant("t000") {
            assert_eq!(refusal(&job(&values(solver), &document(&object))), ["path-not-granted"], "{way}");
        }
    }
    let plain = Ingress::new("t000/orders").path(SHARED, "Prefix", "/orders", "orders");
    assert_eq!(refusal(&job(&values("dns01"), &plain.to_string())), [""; 0]);
}

#[test]
fn no_option_lets_a_route_reach_beyond_its_paths() {
    let (_, grab) = beyond_the_grant("t000").remove(0);
    for setting in ["tenantgate.isolation=false", "tenantgate.fitRoutes=true", "tenantgate.warn={all}"] {
        assert_eq!(
            refusal(&job(&values("dns01"), &document(&grab)).set(setting)),
            ["path-not-granted"],
            "{setting}"
        );
    }
}

#[test]
fn the_grant_is_for_one_tenant_and_one_name() {
    let of_another = route("t001/orders", SHARED, &[gateway()], &[prefix("/orders")]);
    let below = route("t000/orders", "v2.api.example.org", &[gateway()], &[prefix("/orders")]);
    let wildcard = route("t000/orders", "*.example.org", &[gateway()], &[prefix("/orders")]);
    for object in [of_another, below, wildcard] {
        assert!(
            refusal(&job(&values("dns01"), &document(&object))).contains(&"hostname-outside-apex"),
            "{object}"
        );
    }
}

#[test]
fn a_guest_gets_no_certificate_and_no_listener_set_for_the_name() {
    let fitted =
        |object: &Json| render(&job(&values("http01"), &document(object)).set("tenantgate.fitRoutes=true"));
    let stream = fitted(&route("t000/orders", SHARED, &[], &[prefix("/orders")]));
    assert_eq!(Vec::from_iter(objects(&stream).iter().map(id)), ["HTTPRoute t000/orders"]);
    assert_eq!(parents_of(&stream, "t000/orders"), ["web"]);
    // The owner's route must meet the guest's on one listener.
    assert_eq!(parents_of(&fitted(&route("api/rest", SHARED, &[], &[])), "api/rest"), ["web"]);

    let spec = json!({"secretName": "own", "dnsNames": [SHARED], "issuerRef": {"kind": "ClusterIssuer", "name": "corp-ca"}});
    let certificate = json!({"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": {"name": "own", "namespace": "t000"}, "spec": spec});
    let listener = json!({"name": "a", "port": 443, "protocol": "HTTPS", "hostname": SHARED, "tls": {"certificateRefs": [{"name": "own"}]}});
    let mut set = route("t000/own", SHARED, &[], &[]);
    (set["kind"], set["spec"]) = (
        json!("ListenerSet"),
        json!({"parentRef": {"namespace": "edge", "name": "web"}, "listeners": [listener]}),
    );
    for object in [certificate, set] {
        assert!(
            refusal(&job(&values("http01"), &document(&object))).contains(&"hostname-outside-apex"),
            "{object}"
        );
    }
}

#[test]
fn a_converted_ingress_serves_the_paths() {
    let ingress = Ingress::new("t000/orders").path(SHARED, "Prefix", "/orders", "orders").to_string();
    let stream = render(&job(&values("dns01"), &ingress).set("tenantgate.ingress.mode=beside"));
    let route = objects(&stream).into_iter().find(|one| one["kind"] == "HTTPRoute").unwrap();
    assert_eq!(each(&route["spec"]["parentRefs"], "name")[0], "web");
    assert_eq!(route["spec"]["rules"][0]["matches"][0]["path"], prefix("/orders"));
}

#[test]
fn a_guest_follows_the_owner_onto_its_listener_set() {
    let mut values = values("dns01");
    values["tenantgate"]["tenants"]["api"]["listenerSet"] = json!(true);
    let stream = render(&platform(&values));
    assert!(
        each(&find(&stream, "ListenerSet edge/web.api")["spec"]["listeners"], "hostname").contains(&SHARED)
    );
    assert_eq!(admitted(&stream, SHARED), [json!(["api", "edge", "t000"])]);

    let bare = document(&route("t000/orders", SHARED, &[], &[prefix("/orders")]));
    assert_eq!(
        parents_of(&render(&job(&values, &bare).set("tenantgate.fitRoutes=true")), "t000/orders"),
        ["web.api", "web"]
    );
    let named = route("t000/orders", SHARED, &[set_of("api")], &[prefix("/orders")]);
    assert_eq!(codes(&findings(&job(&values, &document(&named)))), [""; 0]);
}

#[test]
fn grants_that_cannot_hold_are_refused() {
    for (paths, words) in [
        (json!({SHARED: ["/orders"]}), "so both would get those requests"),
        (json!({SHARED: ["/orders/open"]}), "so both would get those requests"),
        (json!({SHARED: ["/"]}), "a path prefix"),
        (json!({SHARED: ["users"]}), "a path prefix"),
        (json!({SHARED: ["/users/../orders"]}), "a path prefix"),
        (json!({SHARED: ["/users.*|/"]}), "a path prefix"),
        (json!({SHARED: ["/.well-known"]}), "a path prefix"),
        (json!({"*.api.example.org": ["/users"]}), "a hostname"),
        (json!({"api.example.com": ["/users"]}), "no registered tenant's"),
        (json!({"www.t001.example.org": ["/users"]}), "the paths would limit nothing"),
    ] {
        let mut values = values("dns01");
        values["tenantgate"]["tenants"]["t001"]["paths"] = paths;
        let errors = messages(&platform(&values), "invalid-value");
        assert!(errors.iter().any(|error| error.contains(words)), "{words}: {errors:?}");
    }
    let mut beside = values("dns01");
    beside["tenantgate"]["tenants"]["t001"]["paths"] = json!({SHARED: ["/orders-archive"]});
    assert_eq!(refusal(&platform(&beside)), [""; 0]);
}

#[test]
fn a_grant_that_is_in_use_is_not_taken_away_in_silence() {
    for solver in ["http01", "dns01"] {
        let live = issued(&render(&platform(&values(solver)))) + &document(&orders());
        let with_state = |values: &Json| -> Job { platform(values).state(source("state.yaml", &live)) };
        assert_eq!(refusal(&with_state(&values(solver))), [""; 0]);
        assert_eq!(refusal(&with_state(&crowd::values(solver, 0..3))), ["route-detached"], "{solver}");
    }
}

#[test]
fn no_grant_admits_a_live_route_that_reaches_beyond_it() {
    let with_live = |values: &Json, route: &Json| {
        let live = issued(&render(&platform(&crowd::values("dns01", 0..3)))) + &document(route);
        refusal(&platform(values).state(source("state.yaml", &live)))
    };
    let admin = route("t000/admin", SHARED, &[gateway()], &[prefix("/admin")]);
    let wildcard = route("t000/admin", "*.example.org", &[gateway()], &[prefix("/admin")]);
    let mut hostless = admin.clone();
    hostless["spec"].as_object_mut().unwrap().remove("hostnames");
    for route in [admin, wildcard, hostless] {
        assert_eq!(with_live(&values("dns01"), &route), ["path-not-granted"], "{route}");
        assert_eq!(with_live(&crowd::values("dns01", 0..3), &route), [""; 0], "{route}");
    }
    let mut regranted = values("dns01");
    regranted["tenantgate"]["tenants"]["t000"]["paths"] = json!({SHARED: ["/carts"]});
    regranted["tenantgate"]["tenants"]["t001"]["paths"] = json!({SHARED: ["/orders"]});
    assert_eq!(with_live(&regranted, &orders()), ["path-not-granted"]);
}

#[test]
fn a_guests_route_is_retired_by_its_name_so_that_the_owner_stays_protected() {
    let of_owner = route("api/rest", SHARED, &[gateway()], &[]);
    let live = issued(&render(&platform(&values("dns01")))) + &document(&orders()) + &document(&of_owner);
    let revoked = platform(&crowd::values("dns01", 0..3)).state(source("state.yaml", &live));
    assert!(findings(&revoked).iter().any(|finding| finding.help.ends_with("--retire t000/orders")));
    assert_eq!(refusal(&revoked.retire("t000/orders")), [""; 0]);
}

//! Past 64 listeners, an inheriting tenant's listeners go into a ListenerSet that the platform writes.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tenantgate::Job;

use crate::support::build::object;
use crate::support::crowd::{entry, gateway, route, site_of, team, values};
use crate::support::{each, objects};
use crate::{codes, find, findings, issued, listeners, refusal, render, source};

pub fn document(object: &Json) -> String {
    format!("---\n{object}\n")
}

/// An application's release.
pub fn job(values: &Json, input: &str) -> Job {
    Job::new().input(source("input.yaml", input)).values(source("values.yaml", &values.to_string()))
}

/// The platform's release.
pub fn platform(values: &Json) -> Job {
    job(values, &object("tenantgate/v1alpha1", "ClusterValues", "tenantgate", "spec: {registry: true}"))
}

/// The names in the parentRefs of the HTTPRoute `namespace/name`.
#[track_caller]
pub fn parents_of(stream: &str, route: &str) -> Vec<String> {
    let route = find(stream, &format!("HTTPRoute {route}"));
    each(&route["spec"]["parentRefs"], "name").into_iter().map(str::to_owned).collect()
}

pub fn set_of(team: &str) -> Json {
    json!({"kind": "ListenerSet", "namespace": "edge", "name": format!("web.{team}")})
}

fn teams_on_sets(stream: &str) -> BTreeSet<String> {
    let sets = objects(stream).into_iter().filter(|one| one["kind"] == "ListenerSet");
    sets.map(|set| set["metadata"]["name"].as_str().unwrap().replace("web.", "")).collect()
}

fn teams(numbers: impl IntoIterator<Item = usize>) -> BTreeSet<String> {
    numbers.into_iter().map(team).collect()
}

fn site(team: &str, parents: &[Json]) -> String {
    document(&route(&format!("{team}/site"), &site_of(team), parents, &[]))
}

fn running(values: &Json) -> tenantgate::Source {
    source("state.yaml", &issued(&render(&platform(values))))
}

#[test]
fn the_gateway_fills_up_first_in_every_mode() {
    for (setting, on_gateway) in [
        ("publishing.certificates.solver=dns01", 29),
        ("publishing.certificates.wildcardSecretName=wildcard-tls", 29),
        ("gateway.edgeTerminatedClasses={envoy}", 30),
        ("publishing.certificates.solver=http01", 63),
    ] {
        let stream = render(&platform(&values("dns01", 0..70)).set(setting));
        assert_eq!(teams_on_sets(&stream), teams(on_gateway..70), "{setting}");
        assert!((63..=64).contains(&listeners(&stream, "edge/web", "name").len()), "{setting}");
    }
}

#[test]
fn a_tenant_on_a_set_has_a_wildcard_certificate_of_its_own() {
    let stream = render(&platform(&values("dns01", 0..31)));
    let certificate = find(&stream, "Certificate edge/web.t030-tls");
    assert_eq!(certificate["spec"]["dnsNames"], json!(["t030.example.org", "*.t030.example.org"]));
    let set = find(&stream, "ListenerSet edge/web.t030");
    assert_eq!(
        set["spec"]["listeners"][0]["tls"]["certificateRefs"][0]["name"],
        certificate["spec"]["secretName"]
    );
    assert!(!find(&stream, "Certificate edge/web-gateway-tls").to_string().contains("t030"));
}

#[test]
fn a_tenant_stays_where_it_is_when_others_join_or_leave() {
    let live = running(&values("dns01", 10..50));
    let next = |numbers: Vec<usize>| {
        teams_on_sets(&render(&platform(&values("dns01", numbers)).state(live.clone())))
    };
    assert_eq!(next((5..50).collect()), teams((5..10).chain(39..50)));
    assert_eq!(next((20..50).collect()), teams(39..50));
    // The room that one tenant leaves goes to the next that joins.
    assert_eq!(next((11..52).collect()), teams((39..50).chain([51])));
}

#[test]
fn a_fitted_route_names_the_parent_that_has_its_listener() {
    let values = values("dns01", 0..40);
    let fitted = |team: &str, job: &dyn Fn(Job) -> Job| {
        parents_of(
            &render(&job(self::job(&values, &site(team, &[])).set("tenantgate.fitRoutes=true"))),
            &format!("{team}/site"),
        )
    };
    let with_state = |job: Job| job.state(running(&values));
    assert_eq!(fitted("t000", &with_state), ["web"]);
    assert_eq!(fitted("t039", &with_state), ["web.t039"]);
    // The values alone do not say who joined first.
    assert_eq!(fitted("t000", &|job| job), ["web.t000", "web"]);
    assert_eq!(fitted("t039", &|job| job), ["web.t039", "web"]);

    let both = site("t000", &[set_of("t000"), gateway()]) + &site("t039", &[set_of("t039"), gateway()]);
    assert_eq!(codes(&findings(&job(&values, &both).state(running(&values)))), [""; 0]);
}

#[test]
fn a_small_platform_is_fitted_to_the_gateway_alone() {
    let stream = render(&job(&values("dns01", 0..10), &site("t009", &[])).set("tenantgate.fitRoutes=true"));
    assert_eq!(parents_of(&stream, "t009/site"), ["web"]);
}

#[test]
fn a_route_with_the_wrong_parent_is_told_the_right_one() {
    let values = values("dns01", 0..40);
    for (team, wrong, right) in [("t039", gateway(), set_of("t039")), ("t000", set_of("t000"), gateway())] {
        let check = |parent: &Json| {
            findings(&job(&values, &site(team, std::slice::from_ref(parent))).state(running(&values)))
        };
        let found = check(&wrong);
        let advised = found.iter().find_map(|finding| finding.help.split('`').nth(1));
        let advised: Json = serde_yaml::from_str(advised.unwrap_or_else(|| panic!("{found:#?}"))).unwrap();
        assert_eq!((codes(&found), &advised), (vec!["route-not-accepted"], &right), "{found:#?}");
        assert_eq!(codes(&check(&advised)), [""; 0]);

        let explained = tenantgate::explain(&job(&values, "").state(running(&values)).tenant(team)).unwrap();
        assert_eq!(serde_yaml::from_str::<Json>(&explained.tenants[0].parent_refs[0]).unwrap(), right);
    }
}

#[test]
fn a_tenant_leaves_the_gateway_only_once_its_routes_name_its_set() {
    let before = values("dns01", 0..5);
    let mut after = before.clone();
    after["tenantgate"]["tenants"]["t001"]["listenerSet"] = json!(true);
    let with_route = |parents: &[Json]| {
        platform(&after).state(running(&before)).state(source("routes.yaml", &site("t001", parents)))
    };
    assert_eq!(refusal(&with_route(&[gateway()])), ["route-detached"]);

    // The listeners stay on the Gateway until the set's certificate is issued.
    let first = render(&with_route(&[gateway(), set_of("t001")]));
    assert!(listeners(&first, "edge/web", "hostname").contains(&"*.t001.example.org".to_owned()));
    let live = issued(&first) + &site("t001", &[gateway(), set_of("t001")]);
    let second = render(&platform(&after).state(source("state.yaml", &live)));
    assert_eq!(teams_on_sets(&second), teams([1]));
    assert!(!listeners(&second, "edge/web", "hostname").contains(&"*.t001.example.org".to_owned()));
}

#[test]
fn a_fitted_route_keeps_both_parents_until_its_tenant_has_moved() {
    let before = values("dns01", 0..5);
    let mut after = before.clone();
    after["tenantgate"]["tenants"]["t001"]["listenerSet"] = json!(true);
    let application = || job(&after, &site("t001", &[gateway()])).set("tenantgate.fitRoutes=true");
    for (job, parents) in [
        (application(), vec!["web.t001", "web"]),
        (application().state(running(&before)), vec!["web.t001", "web"]),
        (application().state(running(&after)), vec!["web.t001"]),
    ] {
        assert_eq!(parents_of(&render(&job), "t001/site"), parents);
    }
}

#[test]
fn a_name_that_moves_to_an_applications_set_keeps_the_platforms_set_meanwhile() {
    let values = values("http01", 0..70);
    let mut moving = route("t069/site", &site_of("t069"), &[set_of("t069")], &[]);
    moving["metadata"]["annotations"] = json!({"tenantgate/listener-set": "moving"});
    let live = source("routes.yaml", &site("t069", &[set_of("t069")]));
    let job =
        job(&values, &document(&moving)).set("tenantgate.fitRoutes=true").state(running(&values)).state(live);
    assert!(parents_of(&render(&job), "t069/site").contains(&"web.t069".to_owned()));
}

#[test]
fn a_platform_that_shrinks_must_say_who_stays_on_a_set() {
    let live = running(&values("dns01", 0..31));
    let mut few = values("dns01", [0, 30]);
    few["tenantgate"]["fitRoutes"] = json!(true);
    assert_eq!(refusal(&platform(&few).state(live.clone())), ["route-detached"]);
    few["tenantgate"]["tenants"]["t030"]["listenerSet"] = json!(true);
    assert_eq!(teams_on_sets(&render(&platform(&few).state(live))), teams([30]));
    assert_eq!(parents_of(&render(&job(&few, &site("t030", &[]))), "t030/site"), ["web.t030", "web"]);
}

#[test]
fn without_listener_sets_the_refusal_says_what_would_fit() {
    let without_sets = |values: &Json| platform(values).set("tenantgate.classes.envoy.listenerSets=false");
    let help =
        |values: &Json| findings(&without_sets(values)).into_iter().find(|one| one.is_error()).unwrap().help;
    let too_many = help(&values("dns01", 0..40));
    assert!(
        too_many.contains("tenantgate.classes.envoy.listenerSets: true")
            && too_many.contains("keep 30 of its 41"),
        "{too_many}"
    );
    assert_eq!(refusal(&without_sets(&values("dns01", 0..29))), [""; 0]);

    // dns01 needs two listeners for each team, so it helps only a few teams with many names.
    assert!(!help(&values("http01", 0..70)).contains("dns01"));
    let mut many_names = values("http01", []);
    many_names["tenantgate"]["tenants"]["t000"] = entry("t000");
    many_names["tenantgate"]["tenants"]["t000"]["hostnames"] =
        (0..70).map(|n| format!("h{n}.t000.example.org")).collect();
    assert!(help(&many_names).contains("use the solver dns01, which needs 7 listeners"));
    assert_eq!(
        listeners(
            &render(&without_sets(&many_names).set("publishing.certificates.solver=dns01")),
            "edge/web",
            "name"
        )
        .len(),
        7
    );
}

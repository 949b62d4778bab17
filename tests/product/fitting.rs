//! `fitRoutes`: which routes are fitted, what they get, and what stays as it was.

use serde_json::{Value as Json, json};
use tenantgate::{Change, Code, Error, Job};

use crate::support::build::*;
use crate::support::objects;
use crate::{codes, find, own_job, render, source};

const NAME: &str = "shop.refunds.pay.corp.example";
const GROUP: &str = "gateway.networking.k8s.io";

fn reference(more: Json) -> Json {
    let mut reference = json!({ "group": GROUP, "kind": "Gateway", "name": "web", "namespace": "team-pay" });
    reference.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    reference
}

fn shop(metadata: &str, spec: &str) -> String {
    object(
        GATEWAY_API,
        "HTTPRoute",
        &format!("team-refunds/shop{metadata}"),
        &format!("spec: {{hostnames: [{NAME}], {spec}}}"),
    )
}

fn parents(job: Job) -> Json {
    objects(&render(&job.set(FIT)))[0]["spec"]["parentRefs"].clone()
}

fn refusal(job: Job) -> Vec<&'static str> {
    let Err(Error::Refused(findings)) = tenantgate::render(&job) else { panic!("it was not refused") };
    codes(&findings)
}

#[test]
fn a_route_gets_its_tenants_gateway_and_the_https_port() {
    for written in [
        "",
        "parentRefs: []",
        "parentRefs: [{name: web}]",
        "parentRefs: [{name: web, namespace: team-pay, sectionName: http}, {name: web}]",
    ] {
        for (mode, set) in MODES {
            let port = if mode == "edge" { json!({}) } else { json!({ "port": 8443 }) };
            for input in [shop("", written), shop("", written).replace("HTTPRoute", "GRPCRoute")] {
                assert_eq!(
                    parents(own_job(&input).set(set)),
                    json!([reference(port.clone())]),
                    "{mode}: {input}"
                );
            }
        }
    }
}

#[test]
fn other_parents_stay_unless_the_annotation_says_otherwise() {
    let (mesh, other, ours) = (
        json!({ "group": "", "kind": "Service", "name": "s" }),
        json!({ "name": "gateway" }),
        reference(json!({ "port": 8443 })),
    );
    let fitted = |fit: &str, written: Json| parents(own_job(&shop(fit, &format!("parentRefs: {written}"))));
    assert_eq!(fitted("", json!([mesh, { "name": "web" }, other])), json!([mesh, ours, other]));
    assert_eq!(fitted("", json!([mesh, other])), json!([mesh, other]));
    assert_eq!(fitted(", annotations: {tenantgate/fit: 'true'}", json!([other, mesh])), json!([ours, mesh]));
    assert_eq!(
        fitted(", annotations: {tenantgate/fit: 'false'}", json!([{ "name": "web" }])),
        json!([{ "name": "web" }])
    );
}

#[test]
fn only_the_parents_bytes_change() {
    let head = "# Source: shop\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: shop,   namespace: team-refunds}\nspec:\n";
    let tail = format!("    # why\n    hostnames: ['{NAME}']   # ours\n");
    let ours = format!(
        "    - group: {GROUP}\n      kind: Gateway\n      name: web\n      namespace: team-pay\n      port: 8443\n"
    );
    let flow = reference(json!({ "port": 8443 }));
    for (written, fitted) in [
        (
            "    parentRefs:\n    # first\n    - name: web\n      sectionName: http\n    - {name:  other}\n"
                .to_owned(),
            format!("    parentRefs:\n    # first\n{ours}    - {{name:  other}}\n"),
        ),
        (
            "    parentRefs: [ {name:  other}, {name: web}, {name: web, port: 1} ] # c\n".into(),
            format!("    parentRefs: [ {{name:  other}}, {flow} ] # c\n"),
        ),
        ("    parentRefs:\n".into(), format!("    parentRefs:\n{ours}")),
    ] {
        for ending in ["\n", "\r\n"] {
            let whole = |parents: &str| format!("{head}{parents}{tail}").replace('\n', ending);
            assert_eq!(render(&own_job(&whole(&written)).set(FIT)), whole(&fitted));
            assert_eq!(render(&own_job(&whole(&fitted)).set(FIT)), whole(&fitted));
        }
    }
}

#[test]
fn an_anchor_in_the_parents_changes_nothing_else() {
    let output = render(
        &own_job(&shop("", "parentRefs: [{name: &n web}], rules: [{backendRefs: [{name: *n}]}]")).set(FIT),
    );
    let spec = &objects(&output)[0]["spec"];
    assert_eq!(
        (&spec["parentRefs"][0]["port"], &spec["rules"]),
        (&json!(8443), &json!([{ "backendRefs": [{ "name": "web" }] }]))
    );
}

#[test]
fn an_item_of_a_list_or_a_function_is_fitted_in_place() {
    let item = format!(
        "- apiVersion: {GATEWAY_API} # kept\n  kind: HTTPRoute\n  metadata: {{name: shop, namespace: team-refunds}}\n  spec:\n    hostnames: [{NAME}]\n"
    );
    for head in ["apiVersion: v1\nkind: List", "apiVersion: config.kubernetes.io/v1\nkind: ResourceList"] {
        let output = render(&own_job(&format!("{head}\nitems:\n{item}")).set(FIT));
        assert!(output.contains("# kept") && output.contains("    parentRefs:\n    - group:"), "{output}");
    }
}

#[test]
fn a_redirect_and_a_challenge_stay_on_http() {
    let redirect =
        |to: &str| format!("rules: [{{filters: [{{type: RequestRedirect, requestRedirect: {{{to}}}}}]}}]");
    let challenge = "rules: [{matches: [{path: {value: /.well-known/acme-challenge/x}}]}]";
    for rules in [&redirect("scheme: https"), challenge] {
        let pinned = shop(
            "",
            &format!("parentRefs: [{{name: web, namespace: team-pay, sectionName: http}}], {rules}"),
        );
        assert_eq!(render(&own_job(&pinned).set(FIT)), pinned);
        assert_eq!(parents(own_job(&shop("", rules))), json!([reference(json!({ "sectionName": "http" }))]));
    }
    // A move to another name needs a certificate like any site.
    assert_eq!(parents(own_job(&shop("", &redirect("hostname: pay.corp.example"))))[0]["port"], 8443);
}

#[test]
fn what_cannot_be_fitted_is_refused() {
    let asked = ", annotations: {tenantgate/fit: 'true'}";
    assert_eq!(refusal(own_job(&bare_route("shop", NAME)).set(FIT)), ["namespace-missing"]);
    assert_eq!(
        refusal(own_job(&bare_route(&format!("nowhere/shop{asked}"), NAME)).set(FIT)),
        ["invalid-value"]
    );
    assert_eq!(
        refusal(own_job(&shop(", annotations: {tenantgate/fit: 'yes'}", "")).set(FIT)),
        ["invalid-value"]
    );
    assert_eq!(refusal(own_job(&shop("", "parentRefs: web")).set(FIT)), ["invalid-value"]);
    assert_eq!(
        refusal(own_job(&shop("", "")).set(FIT).set("tenantgate.tenants.team-pay.gatewayClass=internal")),
        ["class-not-selectable"]
    );
    assert_eq!(refusal(Job::new().input(source("in", &shop(asked, "")))), ["values-missing"]);
    let isolated = |hostnames| {
        own_job(&bare_route("team-refunds/shop", hostnames))
            .set(FIT)
            .set("tenantgate.isolation=true")
            .set(MODES[3].1)
    };
    assert!(refusal(isolated("www.pay.corp.example")).contains(&"hostname-outside-apex"));
}

#[test]
fn a_route_that_earns_no_listener_is_not_told_to_drop_the_port_it_was_given() {
    let job = own_job(&shop("", "").replace(NAME, "'*.refunds.pay.corp.example'")).set(FIT);
    let findings = tenantgate::check(&job).unwrap().findings;
    let finding = findings.iter().find(|finding| finding.code == Code::RouteNotAccepted).unwrap();
    assert!(finding.message.ends_with("no HTTPS listener exists"), "{finding:?}");
}

#[test]
fn a_release_with_routes_alone_is_normal_input() {
    let warnings = |job: Job| codes(&tenantgate::render(&job).unwrap().warnings);
    assert_eq!(warnings(own_job(&shop("", "")).set(FIT)), [""; 0]);
    assert_eq!(
        warnings(own_job(&shop(", annotations: {tenantgate/fit: 'true'}", ""))),
        ["field-ignored", "nothing-to-render"]
    );
}

#[test]
fn plan_names_the_releases_to_fit_again() {
    let helm =
        ", annotations: {meta.helm.sh/release-name: store, meta.helm.sh/release-namespace: team-refunds}";
    let job = own_job("").set(FIT).state(source("state", &render(&own_job(&shop(helm, "")).set(FIT))));
    let refit = |change| {
        tenantgate::plan(&job, &change).unwrap().notes.into_iter().find(|note| note.topic == "refit")
    };
    let note = refit(Change::new().move_tenant("team-pay", "edge-tunnel")).unwrap();
    assert!(
        note.text.contains("HTTPRoute team-refunds/shop") && note.commands[0].contains("-- store "),
        "{note:?}"
    );
    assert!(refit(Change::new().set(MODES[3].1)).is_none());
}

fn with_sets(input: &str) -> Job {
    own_job(input).set(SETS)
}

fn gateway(job: Job) -> Json {
    find(&render(&job.tenant("team-pay")), "Gateway team-pay/web")
}

#[test]
fn a_release_brings_a_set_for_each_hostname() {
    let output = render(&with_sets(&bare_route("team-refunds/shop", NAME)));
    let [route, set, certificate, redirect] = &objects(&output)[..] else { panic!("{output}") };
    let name = set["metadata"]["name"].as_str().unwrap();
    let on_set =
        |section| json!([{ "group": GROUP, "kind": "ListenerSet", "name": name, "sectionName": section }]);
    assert_eq!(
        (&route["spec"]["parentRefs"], &redirect["spec"]["parentRefs"]),
        (&on_set("https"), &on_set("http"))
    );
    assert_eq!(set["spec"]["parentRef"], reference(json!({})));
    for (listener, port) in set["spec"]["listeners"].as_array().unwrap().iter().zip([8000, 8443]) {
        assert_eq!((&listener["hostname"], &listener["port"]), (&json!(NAME), &json!(port)));
        assert_eq!(
            listener["allowedRoutes"]["namespaces"]["selector"]["matchExpressions"][0]["values"],
            json!(["team-refunds"])
        );
    }
    assert_eq!(set["spec"]["listeners"][1]["tls"]["certificateRefs"][0]["name"], format!("{name}-tls"));
    assert_eq!(certificate["spec"]["secretName"], format!("{name}-tls"));
    assert_eq!(certificate["metadata"]["annotations"]["acme.cert-manager.io/http01-parentrefname"], name);

    let again = tenantgate::render(&with_sets(&output)).unwrap();
    assert_eq!((again.manifests, codes(&again.warnings)), (output.clone(), vec![]));
    let on_an_edge = render(&with_sets(&output).set(MODES[1].1));
    assert_eq!(objects(&on_an_edge).len(), 1, "{on_an_edge}");
    assert_eq!(objects(&on_an_edge)[0]["spec"]["parentRefs"], json!([reference(json!({}))]));
    assert_eq!(gateway(with_sets("").state(source("state", &output))), gateway(with_sets("")));
    assert_eq!(
        gateway(with_sets(""))["spec"]["allowedListeners"]["namespaces"]["selector"]["matchExpressions"][0]["values"],
        json!(["team-pay", "team-refunds"])
    );
}

#[test]
fn a_set_needs_a_cluster_wide_issuer_a_right_to_the_name_and_room() {
    let input = bare_route("team-refunds/shop", &format!("{NAME}, b.{NAME}"));
    assert_eq!(refusal(with_sets(&input).set("tenantgate.issuerRef.kind=Issuer")), ["invalid-value"]);
    let sets = |job: Job| render(&job).matches("\nkind: ListenerSet").count();
    assert_eq!(sets(with_sets(&input)), 2);
    assert_eq!(sets(with_sets(&input).set("tenantgate.tenants.team-refunds.maxHostnames=1")), 1);
    assert_eq!(
        sets(with_sets(&bare_route("team-refunds/shop", "www.pay.corp.example")).set(NO_ISOLATION)),
        0
    );
    let shared = with_sets(&shop(", annotations: {tenantgate/listener-set: existing}", ""));
    assert_eq!((sets(shared.clone()), &parents(shared)[0]["kind"]), (0, &json!("ListenerSet")));
}

#[test]
fn a_set_is_not_written_beside_a_certificate_of_its_name() {
    let brought = objects(&render(&with_sets(&shop("", ""))));
    let name = &brought.iter().find(|object| object["kind"] == "Certificate").unwrap()["metadata"]["name"];
    for gateway in ["web", "another"] {
        let labels =
            format!("{{cozystack.io/managed-by: tenantgate, cozystack.io/tenantgateway: {gateway}}}");
        let id = format!("team-refunds/{}, labels: {labels}", name.as_str().unwrap());
        let input = shop("", "") + &object(CERT_MANAGER, "Certificate", &id, "spec: {secretName: other}");
        assert_eq!(refusal(with_sets(&input)), ["foreign-object"], "{gateway}");
    }
}

#[test]
fn five_hundred_hostnames_fit_on_one_gateway() {
    let input: String =
        (0..500).map(|n| bare_route(&format!("team-refunds/r{n}"), &format!("h{n}.{NAME}"))).collect();
    let output = render(&with_sets(&input));
    for job in [with_sets(&input), with_sets("").state(source("state", &output))] {
        let report = tenantgate::explain_host(&job, &format!("h7.{NAME}")).unwrap();
        let accepted = report
            .routes
            .iter()
            .filter(|row| row.reason == "Accepted" && row.parent_kind == Some("ListenerSet"));
        assert_eq!((accepted.count(), report.routes.len()), (500, 500));
        assert_eq!(report.host.unwrap().paths[0].routes[0].name, "r7");
    }
}

#[test]
fn a_hostname_moves_to_a_set_without_losing_its_listener() {
    let before = render(&own_job(&shop("", "")).set(FIT));
    let live = render(&with_sets("").state(source("state", &before)).tenant("team-pay"));
    assert!(live.contains(NAME));
    let moving =
        with_sets(&shop(", annotations: {tenantgate/listener-set: moving}", "")).state(source("live", &live));
    let moved = tenantgate::render(&moving).unwrap();
    assert_eq!(Vec::from_iter(moved.warnings.iter().map(|warning| warning.code)), [Code::ListenerConflict]);
    assert_eq!(parents(moving)[1], reference(json!({ "port": 8443 })));
    let last = tenantgate::render(
        &with_sets("").state(source("state", &(live + &moved.manifests))).tenant("team-pay"),
    )
    .unwrap();
    assert!(!last.manifests.contains(NAME) && !codes(&last.warnings).contains(&"listener-dropped"));
}

#[test]
fn a_set_cannot_take_the_listener_of_another_tenants_name() {
    let set = "spec: {parentRef: {name: web, namespace: team-pay}, listeners: [{name: a, port: 8443, protocol: HTTPS, hostname: pay.corp.example}]}";
    let state = object(GATEWAY_API, "ListenerSet", "team-refunds/thief", set)
        + &team_route("team-pay/www", "pay.corp.example");
    assert_eq!(
        gateway(with_sets("").state(source("state", &state)))["spec"]["listeners"][1]["hostname"],
        "pay.corp.example"
    );
}

#[test]
fn a_redirect_to_plain_http_is_fitted_to_https_where_it_does_not_loop() {
    for parents in ["", "{name: web, sectionName: http}"] {
        let rules = "rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: http}}]}]";
        let spec = format!("spec: {{parentRefs: [{parents}], hostnames: [a.pay.corp.example], {rules}}}");
        let output = render(&own_job(&object(GATEWAY_API, "HTTPRoute", "team-pay/r", &spec)).set(FIT));
        let fitted = &find(&output, "HTTPRoute team-pay/r")["spec"]["parentRefs"];
        assert!(
            fitted[0]["port"] == 8443 && fitted[0]["sectionName"].is_null() && fitted[1].is_null(),
            "{fitted}"
        );
    }
}

#[test]
fn a_route_that_the_api_server_would_refuse_is_refused_on_sets_too() {
    let many: Vec<String> = (0..17).map(|n| format!("h{n}.pay.corp.example")).collect();
    for (hostnames, reason) in
        [(many.join(","), "lists 17 hostnames"), ("a.pay.corp.example, A.b".into(), "invalid-name")]
    {
        for set in [FIT, SETS] {
            let error =
                tenantgate::render(&own_job(&bare_route("team-pay/r", &hostnames)).set(set)).unwrap_err();
            assert_eq!(error.to_string().matches(reason).count(), 1, "{set}: {error}");
        }
    }
    render(&own_job(&bare_route("team-pay/r", &many[1..].join(","))).set(SETS));
}

#[test]
fn the_quota_counts_sets_and_listeners_together_in_any_order() {
    let gateway = object("gateway.cozystack.io/v1alpha1", "TenantGateway", "team-pay/web", "spec: {}");
    let [a, b] = ["a", "b"].map(|label| {
        bare_route(&format!("team-refunds/{label}"), &format!("{label}.refunds.pay.corp.example"))
    });
    let job = |input: String| own_job(&input).set(SETS).set("tenantgate.tenants.team-refunds.maxHostnames=1");
    let ordered = |job: Job| -> Vec<_> {
        let certificates =
            objects(&render(&job)).into_iter().filter(|object| object["kind"] == "Certificate");
        certificates.map(|certificate| certificate["spec"]["dnsNames"][0].clone()).collect()
    };
    assert_eq!(ordered(job(format!("{gateway}{a}{b}"))), ["a.refunds.pay.corp.example"]);
    assert_eq!(ordered(job(format!("{gateway}{b}{a}"))), ["a.refunds.pay.corp.example"]);

    // A name that is published keeps its place, on a set or on the Gateway.
    for live in [render(&job(b.clone())), render(&own_job(&format!("{gateway}{b}")).set(FIT))] {
        assert!(ordered(job(a.clone()).state(source("state.yaml", &live))).is_empty());
    }
}

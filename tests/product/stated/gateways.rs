//! A tenant's further Gateways, and the routes that are fitted to them.

use serde_json::{Value as Json, json};
use tenantgate::{Change, Job};

use super::{DNS01, PAY, admitted, listener, of_team_pay, only_error, platform, with_entries};
use crate::support::build::*;
use crate::support::{Folder, each, objects};
use crate::{find, listeners, own_job, render, source, tenantgate};

const INTERNAL: &str = "team-pay/internal";
const WITH_INTERNAL: &str = "team-pay: {selectableClasses: [private], gateways: {internal: \
    {gatewayClass: private, issuerRef: {name: inside}, spec: {addresses: [{value: 192.0.2.7}]}}}}";

fn annotated(annotations: &str, spec: &str) -> String {
    let id = format!("team-refunds/app, annotations: {{{annotations}}}");
    object(
        GATEWAY_API,
        "HTTPRoute",
        &id,
        &format!("spec:\n  hostnames: [app.refunds.pay.corp.example]\n  {spec}"),
    )
}

fn fitted(route: &str) -> Job {
    with_entries(own_job(route), WITH_INTERNAL).set(FIT)
}

#[test]
fn a_further_gateway_serves_the_same_domains_and_namespaces_in_its_own_way() {
    let output = render(&platform(WITH_INTERNAL, "").set(DNS01));
    assert_eq!(listeners(&output, INTERNAL, "hostname"), listeners(&output, PAY, "hostname"));
    let [public, internal] = [PAY, INTERNAL].map(|gateway| listener(&output, gateway, "https"));
    assert_eq!(admitted(&public), admitted(&internal));
    assert_eq!((&public["port"], &internal["port"]), (&json!(8443), &json!(443)));
    let issuer = |name: &str| {
        find(&output, &format!("Certificate team-pay/{name}-gateway-tls"))["spec"]["issuerRef"]["name"].take()
    };
    assert_eq!(["web", "internal"].map(issuer), ["corp-ca", "inside"]);
    let addresses = |id: &str| find(&output, &format!("Gateway {id}"))["spec"]["addresses"].take();
    assert_eq!(
        [PAY, INTERNAL].map(addresses),
        [Json::Null, json!([{ "type": "IPAddress", "value": "192.0.2.7" }])]
    );
}

#[test]
fn its_class_must_be_an_allowed_one() {
    let job = platform("team-pay: {gateways: {internal: {gatewayClass: private}}}", "");
    assert_eq!(only_error(&job).code.name(), "class-not-selectable");
}

#[test]
fn its_settings_outrank_the_classs_and_go_when_they_leave_the_values() {
    let of_class = "tenantgate.classes.traefik.annotations.a=class,tenantgate.classes.traefik.annotations.b=class,\
                    tenantgate.classes.traefik.infrastructure.labels.c=class";
    let stated = "team-pay: {gateways: {web: {labels: {tier: public}, annotations: {a: own}, \
                  spec: {addresses: [{value: 192.0.2.1}], infrastructure: {labels: {d: own}}}}}}";
    let first = render(&platform(stated, "").set(of_class));
    let gateway = find(&first, "Gateway team-pay/web");
    let annotations = &gateway["metadata"]["annotations"];
    assert_eq!(
        [&annotations["a"], &annotations["b"], &gateway["metadata"]["labels"]["tier"]],
        ["own", "class", "public"]
    );
    assert_eq!(gateway["spec"]["infrastructure"], json!({ "labels": { "c": "class", "d": "own" } }));

    assert_eq!(render(&with_entries(own_job(&first), stated).set(of_class)), first);
    let plain = render(&platform("team-pay: {}", "").set(of_class));
    assert_eq!(objects(&render(&own_job(&first).set(of_class))), objects(&plain));
}

#[test]
fn a_gateway_that_leaves_the_values_goes_with_its_objects() {
    let first = render(&platform(WITH_INTERNAL, "").set(DNS01));
    assert_eq!(of_team_pay(&first).len(), 6);
    assert_eq!(render(&own_job(&first).set(DNS01)), render(&platform("team-pay: {}", "").set(DNS01)));
}

#[test]
fn without_deriving_only_what_is_stated_is_written() {
    let stated = "team-pay: {gateway: false, gateways: {edge: {derive: false, listeners: {www: {hostname: www.pay.corp.example}}}}}";
    let output =
        render(&platform(stated, &team_route("team-pay/a", "a.pay.corp.example").replace("web", "edge")));
    assert_eq!(
        of_team_pay(&output),
        ["Gateway team-pay/edge", "Certificate team-pay/edge-www-tls", "HTTPRoute team-pay/a"]
    );
    assert_eq!(listeners(&output, "team-pay/edge", "name"), ["www"]);

    let error = only_error(&platform("team-pay: {gateways: {edge: {derive: false}}}", ""));
    assert!(error.message.contains("a Gateway needs one"), "{error:#?}");
}

#[test]
fn a_gateway_that_exists_already_is_taken_over_only_if_the_values_name_it() {
    let spec = "spec: {gatewayClassName: traefik, listeners: [{name: ssh, port: 22, protocol: TCP}]}";
    let live = source("live.yaml", &object(GATEWAY_API, "Gateway", PAY, spec));
    assert_eq!(only_error(&platform("team-pay: {}", "").state(live.clone())).code.name(), "foreign-object");

    let stated = "team-pay: {gateways: {web: {derive: false, listeners: {ssh: {port: 22, protocol: TCP}}}}}";
    render(&platform(stated, "").state(live.clone()));
    let before = own_job("").set("tenantgate.tenants=null").state(live);
    let values = format!("tenantgate: {{tenants: {{{stated}}}}}");
    let plan = tenantgate::plan(&before, &Change::new().values(source("new.yaml", &values))).unwrap();
    let changes = serde_json::to_value(&plan.changes).unwrap();
    assert!(
        changes.to_string().contains("it is taken over, and only gets tenantgate's labels"),
        "{changes:#}"
    );
}

#[test]
fn a_route_goes_to_the_gateway_that_it_names_or_asks_for_and_else_to_the_main_one() {
    let cases = [
        ("", "", vec![("web", 8443)]),
        ("", "parentRefs: [{name: internal}]", vec![("internal", 443)]),
        ("tenantgate/gateway: internal", "", vec![("internal", 443)]),
        ("tenantgate/gateway: internal", "parentRefs: [{name: web}]", vec![("internal", 443)]),
        ("tenantgate/gateway: 'web, internal'", "", vec![("web", 8443), ("internal", 443)]),
    ];
    for (annotations, spec, expected) in cases {
        let output = render(&fitted(&annotated(annotations, spec)));
        let parents = objects(&output)[0]["spec"]["parentRefs"].take();
        let ports = parents.as_array().unwrap().iter().map(|parent| parent["port"].as_u64().unwrap());
        assert_eq!(Vec::from_iter(each(&parents, "name").into_iter().zip(ports)), expected, "{output}");
        assert!(each(&parents, "namespace").iter().all(|namespace| *namespace == "team-pay"));
        assert_eq!(render(&fitted(&output)), output);
    }
}

#[test]
fn a_route_is_never_fitted_to_parents_that_the_api_server_refuses() {
    let stated = "team-pay: {listeners: {partners: {hostname: app.refunds.pay.corp.example, port: 9443}}}";
    let job = |annotations: &str, sections: &[&str]| {
        let parents =
            sections.iter().map(|name| format!("{{name: web, namespace: team-pay, sectionName: {name}}}"));
        let route = annotated(annotations, &format!("parentRefs: [{}]", Vec::from_iter(parents).join(", ")));
        with_entries(own_job(&route), stated).set(FIT)
    };
    let error = only_error(&job("", &["partners", "http"]));
    assert!(error.message.contains("both with the sectionName \"partners\" and without one"), "{error:#?}");

    // Each of the two remedies works.
    for (annotations, sections) in
        [("", &["partners"][..]), ("tenantgate/fit: 'false'", &["partners", "http"])]
    {
        let parents = objects(&render(&job(annotations, sections)))[0]["spec"]["parentRefs"].take();
        assert_eq!(each(&parents, "sectionName"), sections);
    }
}

#[test]
fn a_route_for_the_internal_gateway_earns_nothing_on_the_public_one() {
    let output = render(&platform(WITH_INTERNAL, &annotated("tenantgate/gateway: internal", "")).set(FIT));
    assert_eq!(listeners(&output, INTERNAL, "hostname"), ["app.refunds.pay.corp.example"]);
    assert!(listeners(&output, PAY, "hostname").is_empty());
}

#[test]
fn a_route_never_lands_on_a_gateway_by_a_guess() {
    for name in ["intrenal", "''", "'internal,other'"] {
        let error = only_error(&fitted(&annotated(&format!("tenantgate/gateway: {name}"), "")));
        assert!(error.help.ends_with("one of internal, web"), "{error:#?}");
    }
    let no_main = "team-pay: {gateway: false, gateways: {a: {}, b: {}}}";
    let error = only_error(&with_entries(own_job(&annotated("", "")), no_main).set(FIT));
    assert!(error.message.contains("none of those is the main one"), "{error:#?}");
}

#[test]
fn a_folder_and_a_krm_function_get_the_same_objects_as_a_stream() {
    let folder = Folder::new();
    let values = crate::support::repository("fixtures/cases/stated-listeners/values.yaml");
    let expected = objects(&std::fs::read_to_string(values.with_file_name("expected.yaml")).unwrap());
    let specs = |objects: &[Json]| Vec::from_iter(objects.iter().map(|object| object["spec"].clone()));

    tenantgate(&["-f", values.to_str().unwrap(), "--output-dir", &folder.path("out")], "").ok();
    assert_eq!(specs(&objects(&folder.read("out/team-pay.yaml"))), specs(&expected));

    let values = objects(&std::fs::read_to_string(values).unwrap()).remove(0);
    let config = json!({ "apiVersion": "tenantgate/v1alpha1", "kind": "ClusterValues", "spec": { "registry": true, "values": values } });
    let list = json!({ "apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [], "functionConfig": config });
    let answer = objects(&tenantgate(&[], list.to_string()).ok()).remove(0);
    assert_eq!(specs(answer["items"].as_array().unwrap()), specs(&expected));
}

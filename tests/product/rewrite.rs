//! Moves between modes, ownership, and what the rewrite leaves alone.

use tenantgate::{Emit, Job};

use crate::support::build::*;
use crate::support::{each, id, objects};
use crate::{codes, job, render, source};

const REPLICA: &str = "tenant-acme/wildcard-tls, labels: {cozystack.io/wildcard-secret-copy: 'true'}";

fn ids(job: &Job) -> Vec<String> {
    objects(&render(job)).iter().map(id).collect()
}

#[test]
fn all_sixteen_moves_equal_a_fresh_render() {
    let input = request("tlsPassthroughServices: [db], attachedNamespaces: [tools]")
        + &route("tools/ci", "tenant-acme", "ci.acme.example.org")
        + &tls_secret("tenant-acme/cozystack-gateway-tls");
    let job = |input: &str| job(input).warn(tenantgate::Code::PassthroughOverlapsWildcard);
    for emit in [Emit::Objects, Emit::TenantGateway, Emit::All] {
        for (from, before) in MODES {
            let first = render(&job(&input).set(before).emit(emit));
            assert!(first.contains(&format!("ode: {from}\n")), "{first}");
            for (to, after) in MODES {
                assert_eq!(
                    render(&job(&first).set(after).emit(emit)),
                    render(&job(&input).set(after).emit(emit)),
                    "{from} to {to}"
                );
            }
        }
    }
}

#[test]
fn a_pin_survives_the_rewrite_and_a_default_does_not_become_one() {
    let class_after = |spec| {
        objects(&render(&job(&render(&job(&request(spec)))).set("gateway.className=other")))[0]["spec"]["gatewayClassName"].clone()
    };
    assert_eq!(class_after(""), "other");
    assert_eq!(class_after("gatewayClassName: envoy"), "envoy");
}

#[test]
fn editing_the_class_of_a_defaulted_gateway_is_a_request() {
    let edited = render(&job(&request(""))).replace("gatewayClassName: cilium", "gatewayClassName: internal");
    assert!(tenantgate::render(&job(&edited)).unwrap_err().to_string().contains("class-not-selectable"));
}

#[test]
fn a_tenant_decides_the_class_by_omission_too() {
    let output =
        render(&job(&(request("gatewayClassName: internal") + &tenant("tenant-root/acme", "gateway: true"))));
    assert_eq!(objects(&output)[0]["spec"]["gatewayClassName"], "cilium");
}

#[test]
fn cozystacks_omitted_passthrough_list_means_none_except_under_edge() {
    let listeners = |mode: &str| {
        let job = job(&request(mode)).set("gateway.enabled=true,publishing.ingressName=tenant-acme");
        each(&objects(&render(&job))[0]["spec"]["listeners"], "name").len()
    };
    assert_eq!([listeners(""), listeners("certMode: edge"), listeners("certMode: http01")], [4, 4, 1]);
}

#[test]
fn the_platforms_namespaces_attach_to_the_publishing_tenant_only() {
    let output = render(&job(&request("attachedNamespaces: [cozy-system, tools]")).emit(Emit::TenantGateway));
    assert_eq!(objects(&output)[0]["spec"]["attachedNamespaces"], serde_json::json!(["tools"]));
}

#[test]
fn redirect_hostnames_overflow_into_further_routes() {
    let children: String =
        (0..8).map(|n| tenant(&format!("tenant-acme/c{n}"), &format!("host: c{n}.example"))).collect();
    let output = objects(&render(&job(&(request("") + &children)).tenant("tenant-acme")));
    let sizes: Vec<_> = output[2..]
        .iter()
        .map(|route| (id(route), route["spec"]["hostnames"].as_array().unwrap().len()))
        .collect();
    let name = "HTTPRoute tenant-acme/cozystack-http-redirect";
    assert_eq!(sizes, [(name.to_owned(), 16), (format!("{name}-2"), 2)]);
}

#[test]
fn an_apex_outside_the_namespaces_label_is_refused() {
    let namespace = |host| {
        object(
            "v1",
            "Namespace",
            &format!("tenant-acme, labels: {{namespace.cozystack.io/host: {host}}}"),
            "",
        )
    };
    let errors = |host| {
        codes(
            &tenantgate::check(
                &job(&request("gatewayClassName: edge-tunnel")).state(source("s", &namespace(host))),
            )
            .unwrap()
            .findings,
        )
    };
    assert_eq!(errors("me.example.org"), ["apex-not-granted", "invalid-value"]);
    assert_eq!(errors("example.org"), ["namespace-not-labelled"]);
}

#[test]
fn an_inheriting_tenant_declares_only_its_own_hostnames() {
    let child = tenant(
        "tenant-acme/shop, annotations: {tenantgate/hostnames: 'a.shop.acme.example.org,b.acme.example.org'}",
        "",
    );
    let rendered = tenantgate::render(&job(&(request("") + &child))).unwrap();
    assert_eq!(
        each(&objects(&rendered.manifests)[0]["spec"]["listeners"], "hostname"),
        ["a.shop.acme.example.org"]
    );
    assert_eq!(
        (codes(&rendered.warnings), rendered.warnings[0].tenant.as_deref()),
        (vec!["hostname-outside-apex"], Some("tenant-acme-shop"))
    );
}

#[test]
fn an_object_that_would_be_dropped_may_not_be_there_twice() {
    let issuer = object(
        CERT_MANAGER,
        "Issuer",
        "tenant-acme/cozystack-gateway, labels: {cozystack.io/managed-by: tenantgate}",
        "",
    );
    for dropped in [issuer, tls_secret(REPLICA)] {
        let inheriting = tenant("tenant-root/acme", "");
        assert_eq!(ids(&job(&(inheriting.clone() + &dropped))), ["Tenant tenant-root/acme"]);
        let refusal = tenantgate::render(&job(&(inheriting + &dropped + &dropped))).unwrap_err();
        assert!(refusal.to_string().contains("duplicate-object"), "{refusal}");
    }
}

#[test]
fn a_malformed_wildcard_secret_is_not_copied() {
    let input = tenant("tenant-root/acme", "ingress: true")
        + &tls_secret("tenant-root/wildcard-tls")
        + "stringData: x\n";
    assert!(
        tenantgate::render(&job(&input).set(MODES[2].1)).unwrap_err().to_string().contains("invalid-value")
    );
}

#[test]
fn a_replica_goes_with_an_empty_name_and_never_with_an_omitted_one() {
    let keeps = |set| {
        ids(&job(&(request("") + &tls_secret(REPLICA))).set(set))
            .contains(&"Secret tenant-acme/wildcard-tls".into())
    };
    assert!(keeps(""));
    assert!(keeps("_cluster.wildcard-secret-name=x,_cluster.wildcard-secret-name=null"));
    assert!(!keeps("_cluster.wildcard-secret-name="));
}

#[test]
fn a_replica_follows_its_source_and_never_replaces_a_foreign_secret() {
    let source = request("") + &tls_secret("tenant-root/wildcard-tls").replace(KEY, "TkVX");
    let output = render(&job(&(source.clone() + &tls_secret(REPLICA))).set(MODES[2].1));
    assert_eq!((output.matches("TkVX").count(), output.contains(KEY)), (2, false));
    let refusal =
        tenantgate::render(&job(&(source + &tls_secret("tenant-acme/wildcard-tls"))).set(MODES[2].1))
            .unwrap_err();
    assert!(refusal.to_string().contains("foreign-object"));
}

#[test]
fn a_stream_without_a_request_needs_no_values_and_keeps_its_bytes() {
    let stream = "# top\r\napiVersion: v1\r\nkind: ConfigMap\r\ndata: {a: 1, a: 2, mode: 0644\r\n...\r\n---\n"
        .to_owned()
        + &tenant("tenant-gone/orphan", "")
        + &object("v1", "Secret", "s", "data: {a: b, a: c}")
        + &object("networking.istio.io/v1", "Gateway", "tenant-acme/g", "spec: {{ broken")
        + &object(GATEWAY_API, "HTTPRoute", "r", "spec: {hostnames: 7}");
    assert_eq!(render(&Job::new().input(source("input", &stream))), stream);
}

#[test]
fn a_file_that_threads_share_is_read_whole_and_in_order() {
    let padding = object("v1", "ConfigMap", "padding", &format!("data: {}", "x".repeat(20_000)));
    let tenants =
        (0..100).map(|n| tenant(&format!("tenant-root/t{n}"), "gateway: true, gatewayClass: edge-tunnel"));
    let input: String = tenants.map(|tenant| tenant + &padding).collect();
    let gateways: Vec<_> = ids(&job(&input)).into_iter().filter(|id| id.starts_with("Gateway")).collect();
    assert_eq!(gateways, (0..100).map(|n| format!("Gateway tenant-t{n}/cozystack")).collect::<Vec<_>>());
    let error = tenantgate::render(&job(&input.replace("gateway: true,", "gateway: ["))).unwrap_err();
    assert!(error.to_string().starts_with("input.yaml:5:"), "{error}");
}

#[test]
fn the_output_has_no_byte_order_mark() {
    assert_eq!(render(&job("\u{feff}\u{feff}kind: A\n")), "kind: A\n");
}

#[test]
fn the_comment_that_opens_a_file_stays_out_of_our_objects() {
    let output = render(&job(&request("")).input(source("b", "# header\n---\nkind: Service\n")));
    assert!(output.contains("# header") && render(&job(&output)) == output, "{output}");
}

#[test]
fn files_are_joined_into_one_stream() {
    let json = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "j"}}"#;
    let job = job(&format!("{json}\n{json}"))
        .input(source("b", "apiVersion: v1\nkind: Service"))
        .input(source("c", &request("gatewayClassName: edge-tunnel")[4..]));
    assert!(render(&job).starts_with("---\n{"));
    assert_eq!(ids(&job), ["ConfigMap /j", "ConfigMap /j", "Service /", "Gateway tenant-acme/cozystack"]);
}

#[test]
fn each_carrier_gives_the_namespace_of_its_own_file() {
    let release = |name: &str| {
        let spec =
            format!("spec: {{namespace: tenant-{name}, values: {{_namespace: {{host: {name}.example}}}}}}");
        object("tenantgate/v1alpha1", "ClusterValues", "c", &spec)
            + &object("gateway.cozystack.io/v1alpha1", "TenantGateway", "cozystack", "")
    };
    let explained =
        tenantgate::explain(&Job::new().input(source("a", &release("a"))).input(source("b", &release("b"))))
            .unwrap();
    let rows: Vec<_> =
        explained.tenants.iter().map(|row| (row.namespace.as_str(), row.apex.as_deref())).collect();
    assert_eq!(rows, [("tenant-a", Some("a.example")), ("tenant-b", Some("b.example"))]);
}

//! What Cilium, the controller of the default class, makes of our objects and of hand-written ones.

mod operator;

use self::operator::{Cilium, Proxy};
use crate::hand_written::findings;
use crate::support::build::{GATEWAY_API, object, tenant};
use crate::support::{Folder, Outcome, crowd};

/// Each platform has a prefix for its namespaces and a domain of its own, in place of `CASE`.
const TEAMS: &str = "
publishing: {host: CASE.example, ingressName: CASE-pay}
tenantgate:
  gatewayName: web
  tenantNamespaces: ['CASE-*']
  issuerRef: {name: corp-ca}
  fitRoutes: true
  tenants:
    CASE-pay: {host: pay.CASE.example, gateway: true}
    CASE-refunds: {host: refunds.pay.CASE.example, parent: CASE-pay}
";

/// A route, and the Service that it leads to. `parent` is the inside of a parentRef, or empty for none.
fn site(kind: &str, id: &str, parent: &str, hostname: &str) -> String {
    let (parents, name) = (
        if parent.is_empty() { String::new() } else { format!("parentRefs: [{{{parent}}}], ") },
        id.split_once('/').unwrap().1,
    );
    let spec = format!(
        "spec: {{{parents}hostnames: [{hostname}], rules: [{{backendRefs: [{{name: {name}, port: 80}}]}}]}}"
    );
    object(GATEWAY_API, kind, id, &spec)
        + &object("v1", "Service", id, "spec: {clusterIP: None, ports: [{port: 80}]}")
}

fn render(cilium: &Cilium, values: &str, options: &str, input: &str) -> Outcome {
    let folder = Folder::new();
    let values = folder.write("values.yaml", values);
    let arguments = Vec::from_iter(["-f", &values].into_iter().chain(options.split_whitespace()));
    cilium.cluster.tenantgate(&arguments, input)
}

#[test]
fn it_serves_every_mode_with_no_fault_in_any_status() {
    Cilium::run(|cilium| {
        let passthrough = |port: u16| {
            let settings = [
                &format!("port={port}"),
                "protocol=TLS",
                "hostname=db.pay.CASE.example",
                "tls.mode=Passthrough",
            ];
            String::from_iter(
                settings.map(|setting| format!(",tenantgate.tenants.CASE-pay.listeners.db.{setting}")),
            )
        };
        let (http01, dns01) =
            ("publishing.certificates.solver=http01", "publishing.certificates.solver=dns01");
        let bought = "publishing.certificates.wildcardSecretName=wildcard-tls";
        let sets = "tenantgate.classes.cilium.listenerSets=true";
        let cases = [
            ("http01", http01.to_owned()),
            ("http01-open", format!("{http01},tenantgate.isolation=false")),
            ("http01-passing", format!("{http01}{}", passthrough(443))),
            ("sets", sets.into()),
            ("sets-passing", format!("{sets}{}", passthrough(443))),
            ("dns01", dns01.into()),
            ("dns01-passing", format!("{dns01}{}", passthrough(8443))),
            ("bought", bought.into()),
            ("bought-passing", format!("{bought}{}", passthrough(8443))),
            ("edge", "gateway.edgeTerminatedClasses={cilium} --warn edge-class-terminates-locally".into()),
        ];
        let sites = [
            ("HTTPRoute", "CASE-pay/www", "www.pay"),
            ("GRPCRoute", "CASE-pay/rpc", "rpc.pay"),
            ("HTTPRoute", "CASE-refunds/api", "api.refunds.pay"),
        ];
        for (case, set) in &cases {
            let mut input = object("tenantgate/v1alpha1", "ClusterValues", "all", "spec: {registry: true}");
            input.extend(sites.map(|(kind, id, name)| site(kind, id, "", &format!("{name}.CASE.example"))));
            if case.ends_with("passing") {
                input +=
                    &site("TLSRoute", "CASE-pay/db", "name: web, sectionName: db", "db.pay.CASE.example");
            }
            let [values, options, input] =
                [TEAMS, &format!("--set {set}"), &input].map(|text| text.replace("CASE", case));
            let (owner, domain) = (format!("{case}-pay"), format!("pay.{case}.example"));
            cilium.cluster.add_namespaces(&[&owner, &format!("{case}-refunds")]);
            cilium.cluster.apply(&render(cilium, &values, &options, &input).ok());
            let wildcard =
                cilium.authority.sign(&[&domain, &format!("*.{domain}"), &format!("*.refunds.{domain}")]);
            cilium.cluster.apply(&wildcard.secret(&format!("{owner}/wildcard-tls")));
        }
        cilium.authority.issue_certificates(&cilium.cluster);

        cilium.expect_faults(&[]);
        assert_eq!(cilium.cluster.list("listenersets -A").len(), 2 * sites.len());
        for (case, _) in cases {
            let owner = format!("{case}-pay");
            let serves = if case == "edge" { Proxy::serves_plain } else { Proxy::serves_https };
            sites
                .iter()
                .for_each(|(.., name)| cilium.expect(&owner, &format!("{name}.{case}.example"), serves));
            if case.ends_with("passing") {
                cilium.expect(&owner, &format!("db.pay.{case}.example"), Proxy::passes_through);
            }
        }
    });
}

#[test]
fn it_serves_200_teams_and_a_shared_hostname_on_one_gateway() {
    Cilium::run(|cilium| {
        let teams = Vec::from_iter((0..200).map(crowd::team));
        let mut values = crowd::values("dns01", 0..teams.len());
        values["tenantgate"]["tenants"]["t199"]["paths"] = serde_json::json!({ crowd::SHARED: ["/orders"] });
        let routed = [&teams[0], &teams[100], &teams[199]];
        let mut input = object("tenantgate/v1alpha1", "ClusterValues", "all", "spec: {registry: true}");
        input.extend(routed.map(|team| site("HTTPRoute", &format!("{team}/www"), "", &crowd::site_of(team))));
        input += &site("HTTPRoute", "t199/orders", "", crowd::SHARED)
            .replace("rules: [{", "rules: [{matches: [{path: {value: /orders}}], ");
        let values = values.to_string().replace("envoy", "cilium");
        cilium.cluster.add_namespaces(&[&["edge", "api"][..], &routed.map(String::as_str)].concat());
        cilium
            .cluster
            .kubectl("create -f -", &render(cilium, &values, "--set tenantgate.fitRoutes=true", &input).ok())
            .ok();
        cilium.authority.issue_certificates(&cilium.cluster);

        cilium.expect_faults(&[]);
        assert_eq!(cilium.cluster.list("listenersets -A").len(), 171);
        for name in routed.map(|team| crowd::site_of(team)).into_iter().chain([crowd::SHARED.into()]) {
            cilium.expect("edge", &name, Proxy::serves_https);
        }
    });
}

#[test]
fn it_drops_what_we_refuse_and_serves_what_we_advise() {
    Cilium::run(|cilium| {
        drops_hand_written_listeners(cilium);
        drops_the_publishing_tenants_wildcard(cilium);
    });
}

fn drops_the_publishing_tenants_wildcard(cilium: &Cilium) {
    const OVERLAP: &str = "passthrough-overlaps-wildcard";
    let values = "{gateway: {enabled: true}, publishing: {host: example.org, certificates: {solver: dns01}}}";
    let dashboard =
        tenant("tenant-root/root, annotations: {config.kubernetes.io/local-config: 'true'}", "gateway: true")
            + &object("v1", "Namespace", "tenant-root", "")
            + &site(
                "HTTPRoute",
                "tenant-root/dashboard",
                "name: cozystack, port: 443",
                "dashboard.example.org",
            );
    let with_api = dashboard.clone()
        + &site("TLSRoute", "tenant-root/api", "name: cozystack, sectionName: tls-api", "api.example.org");
    let apply = |options: &str, input: &str| {
        cilium.cluster.add_namespaces(&["tenant-root"]);
        cilium.cluster.apply(&render(cilium, values, options, input).ok());
        cilium.authority.issue_certificates(&cilium.cluster);
    };
    let refusal = render(cilium, values, "", &with_api);
    refusal.fails(1, OVERLAP);

    refusal.fails(1, "take api, vm-exportproxy and cdi-uploadproxy out of publishing.exposedServices");
    apply("--set publishing.exposedServices={dashboard}", &dashboard);
    cilium.expect_faults(&[]);
    cilium.expect("tenant-root", "dashboard.example.org", Proxy::serves_https);

    apply(&format!("--warn {OVERLAP}"), &with_api);
    cilium.expect("tenant-root", "dashboard.example.org", |proxy, name| proxy.chains_for(name).is_empty());
    assert!(!cilium.proxy_of("tenant-root").passes_through("api.example.org"));

    refusal.fails(1, "`publishing.certificates.solver: http01`");
    apply("--set publishing.certificates.solver=http01", &with_api);
    cilium.expect_faults(&[]);
    cilium.expect("tenant-root", "dashboard.example.org", Proxy::serves_https);
    cilium.expect("tenant-root", "api.example.org", Proxy::passes_through);
}

fn drops_hand_written_listeners(cilium: &Cilium) {
    let (cluster, shop) = (&cilium.cluster, "shop.corp.example");
    cluster.add_namespaces(&["web"]);
    let secrets = ["web/one", "web/two"].map(|id| cilium.authority.sign(&["*.corp.example"]).secret(id));
    cluster
        .apply(&(secrets.concat() + &site("HTTPRoute", "web/shop", "name: front, sectionName: https", shop)));
    // Applies the Gateway, and returns the findings about it.
    let apply = |secrets: &str, more: &str| {
        let https = format!(
            "name: https, port: 443, protocol: HTTPS, hostname: '*.corp.example', tls: {{certificateRefs: [{secrets}]}}"
        );
        // If no listener at all is valid, Cilium leaves the proxy's configuration as it was.
        let plain = "{name: http, port: 80, protocol: HTTP}";
        let spec = format!("spec: {{gatewayClassName: cilium, listeners: [{plain}, {{{https}{more}}}]}}");
        cluster.apply(&object(GATEWAY_API, "Gateway", "web/front", &spec));
        let found = findings(cluster).into_iter();
        Vec::from_iter(
            found.map(|finding| format!("{} {}", finding["severity"], finding["code"]).replace('"', "")),
        )
    };
    let passing = |port: u16| {
        format!(
            "}}, {{name: db, port: {port}, protocol: TLS, hostname: db.corp.example, tls: {{mode: Passthrough}}"
        )
    };

    assert_eq!(apply("{name: one}", &passing(8443)), [""; 0]);
    cilium.expect("web", shop, Proxy::serves_https);
    assert_eq!(apply("{name: one}", &passing(443)), ["error passthrough-overlaps-wildcard"]);
    cilium.expect("web", shop, |proxy, name| proxy.chains_for(name).is_empty());

    // Envoy refuses a listener that has two filter chains with the same match.
    assert_eq!(apply("{name: one}, {name: two}", ""), ["error not-supported"]);
    cilium.expect("web", shop, |proxy, name| {
        matches!(proxy.chains_for(name)[..], [one, two] if one["filterChainMatch"] == two["filterChainMatch"])
    });

    let unfit = ", allowedRoutes: {kinds: [{kind: HTTPRoute}, {kind: TLSRoute}]}";
    assert_eq!(apply("{name: one}", unfit), ["warning invalid-listener"]);
    cilium.expect_faults(&["Gateway web/front: InvalidRouteKinds"]);
    cilium.expect("web", shop, Proxy::serves_https);
    assert_eq!(apply("{name: one}", ""), [""; 0]);
}

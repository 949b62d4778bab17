//! Requests through stated listeners and Gateways, under isolation and the Deny policy.

use std::net::{Ipv4Addr, SocketAddr};

use serde_json::json;

use crate::applications::Platform;
use crate::authority::Authority;
use crate::cluster::{Server, eventually, within};
use crate::issuing::{GUARDED, ONE_GATEWAY, expect_policy};
use crate::requests::{Answer, Client, Ports, STANDARD_PORTS};
use crate::stack::{CLASS, CaIssuer, Dataplane, POD_ADDRESS, Stack, UNRESOLVED_NAME, echo_route, is_ready};
use crate::support::Folder;
use crate::support::build::{FIT, GATEWAY_API, object};
use crate::tools::tool;
use crate::traefik;

const GATEWAY: &str = "name: web, namespace: team-pay";

/// Installs or upgrades the platform, with `entries` under `tenantgate.tenants` and `set` on top.
fn configure(platform: &Platform, entries: &str, set: &str) {
    let set = format!("gateway.className={CLASS},{ONE_GATEWAY},{FIT},{GUARDED},{set}");
    platform.configure_with(&format!("tenantgate: {{tenants: {{{entries}}}}}"), set.trim_end_matches(','));
}

fn client(ports: Ports, roots: &str) -> Client {
    Client::new(Ipv4Addr::LOCALHOST, ports, roots)
}

/// Creates a route of team-pay for `hostname`, and returns its URL and its answer.
fn add_site(stack: &Stack, name: &str, hostname: &str) -> (String, Answer) {
    let id = format!("team-pay/{name}");
    stack.cluster.apply(&echo_route(&id, &format!("{GATEWAY}, port: 443"), hostname, "/"));
    (format!("https://{hostname}/"), Answer::route(&id))
}

fn is_issued(stack: &Stack, certificate: &str) -> bool {
    is_ready(
        &stack
            .cluster
            .list(&format!("certificates -n team-pay --field-selector metadata.name={certificate}"))[0],
    )
}

fn each_name_has_the_certificate_that_was_meant(stack: &Stack, major: u8) {
    let (cluster, platform) = (&stack.cluster, Platform::new(&stack.cluster, major));
    let (acme, other_issuer, vendor) =
        (stack.pebble.add_cluster_issuer(cluster), CaIssuer::paused(stack), Authority::new());
    other_issuer.resume();
    let entry = |more: &str| {
        format!(
            "team-pay: {{extraHosts: [pay.brand.example, {UNRESOLVED_NAME}], listeners: {{\
               brand: {{hostname: pay.brand.example, tls: {{certificateRefs: [{{name: bought}}]}}}}, \
               previews: {{hostname: '*.preview.pay.corp.example', issuerRef: {{name: test-ca}}}}, \
               customer: {{hostname: {UNRESOLVED_NAME}}}, {more}}}}}"
        )
    };
    let set = format!("{acme},tenantgate.certificateSpec.privateKey.algorithm=ECDSA");
    configure(&platform, &entry(""), &set);
    expect_policy(cluster, "team-pay");
    cluster.apply(&vendor.sign(&["pay.brand.example"]).secret("team-pay/bought"));
    let names = ["www.pay.corp.example", "pr1.preview.pay.corp.example", "pay.brand.example"];
    let sites = names.map(|name| add_site(stack, name, name));
    add_site(stack, "customer", UNRESOLVED_NAME);
    configure(&platform, &entry(""), &set);

    // Each client trusts one authority alone.
    let roots = [&stack.pebble.root(), &stack.authority.root.certificate, &vendor.root.certificate];
    let clients = roots.map(|root| client(STANDARD_PORTS, root));
    for (index, (url, answer)) in sites.iter().enumerate() {
        clients[index].expect(url, answer.clone());
        assert_eq!(clients[(index + 1) % 3].get(url), Answer::NoVerifiedConnection, "{url}");
    }
    assert!(!is_issued(stack, "web-customer-tls") && stack.pebble.issued() == 1);
    let certificates = cluster.list("certificates -n team-pay");
    assert!(
        certificates.len() == 3
            && certificates.iter().all(|one| one["spec"]["privateKey"]["algorithm"] == "ECDSA")
    );

    // The served name gets a listener with the other issuer, which is slow.
    let ([of_acme, of_other_issuer, _], (www, answer)) = (&clients, &sites[0]);
    let moved = entry("www: {hostname: www.pay.corp.example, issuerRef: {name: test-ca}}");
    other_issuer.pause();
    let report = stack.requests_during(&[(www, answer.clone())], || {
        configure(&platform, &moved, &set);
        let annotations = cluster.list("gateways -n team-pay")[0]["metadata"]["annotations"].take();
        assert_eq!(annotations["tenantgate/waiting-for"], "web-www-tls");
        stack.settle();
        assert_eq!(&of_acme.get(www), answer);
        other_issuer.resume();
        eventually(|| is_issued(stack, "web-www-tls").then_some(()).ok_or("it is not issued".into()));
        configure(&platform, &moved, &set);
        of_other_issuer.expect(www, answer.clone());
    });
    println!("{report}");
    assert_eq!(report.failed(), 0, "{report}");
}

#[test]
fn one_gateway_serves_three_kinds_of_certificate_on_envoy_gateway_under_helm_3() {
    Stack::run(Dataplane::EnvoyGateway, |stack| each_name_has_the_certificate_that_was_meant(stack, 3));
}

#[test]
fn one_gateway_serves_three_kinds_of_certificate_on_traefik_under_helm_4() {
    Stack::run(Dataplane::Traefik, |stack| each_name_has_the_certificate_that_was_meant(stack, 4));
}

/// The DNS server has no zone for the customer's domain, so an order that listed it could never succeed.
#[test]
fn a_customers_domain_does_not_block_the_shared_wildcard() {
    Stack::run(Dataplane::Traefik, |stack| {
        let (cluster, platform) = (&stack.cluster, Platform::new(&stack.cluster, 4));
        stack.pebble.add_cluster_issuer(cluster);
        // With the apex on a listener of its own, the shared order needs one round of DNS-01 and not two.
        let entry = "team-pay: {extraHosts: [customer.test], listeners: {\
                       customer: {hostname: customer.test, issuerRef: {name: shared-acme}}, \
                       home: {hostname: pay.corp.example, issuerRef: {name: shared-acme}}}}";
        configure(&platform, "team-pay: {}", "");
        let provider = stack.dns.allow_updates(cluster, "team-pay");
        configure(
            &platform,
            entry,
            &format!("tenantgate.issuerRef=null,publishing.certificates.solver=dns01,{provider}"),
        );
        expect_policy(cluster, "team-pay");
        let sites =
            [add_site(stack, "www", "www.pay.corp.example"), add_site(stack, "home", "pay.corp.example")];
        let [limit, pause] = [300, 2].map(std::time::Duration::from_secs);
        within(limit, pause, || {
            is_issued(stack, "web-gateway-tls").then_some(()).ok_or("it is not issued".into())
        });
        sites.into_iter().for_each(|(url, answer)| stack.client.expect(&url, answer));
        assert!(!is_issued(stack, "web-customer-tls"));
    });
}

/// A backend that ends TLS itself, with a certificate that no Secret holds. It answers 200.
fn start_database(stack: &Stack, folder: &Folder, hostname: &str) -> (SocketAddr, Server) {
    let (pair, address) = (stack.authority.sign(&[hostname]), SocketAddr::from((POD_ADDRESS, 15432)));
    let both = folder.write("database.pem", pair.certificate + &pair.key);
    let arguments = ["s_server", "-www", "-accept", &address.to_string(), "-cert", &both];
    (address, Server::start(tool("openssl").args(arguments), &folder.path("database.log")))
}

/// A TCPRoute or a TLSRoute to the Service that has the route's own name.
fn port_route(kind: &str, id: &str, section: &str, hostname: Option<&str>) -> String {
    let spec = json!({
        "parentRefs": [{ "name": "web", "namespace": "team-pay", "sectionName": section }],
        "hostnames": hostname.map(|name| [name]),
        "rules": [{ "backendRefs": [{ "name": id.split_once('/').unwrap().1, "port": 80 }] }],
    });
    object(GATEWAY_API, kind, id, &format!("spec: {spec}").replace("\"hostnames\":null,", ""))
}

/// Creates the route, and waits until the controller says that the listener does not admit it.
#[track_caller]
fn expect_not_admitted(stack: &Stack, route: &str) {
    stack.cluster.apply(route);
    eventually(|| {
        let status = stack.cluster.kubectl("get -f - -o json", route).ok();
        status.contains("NotAllowedByListeners").then_some(()).ok_or(status)
    });
}

#[test]
fn a_port_of_its_own_reaches_its_backend_and_no_siblings() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (cluster, platform, folder) = (&stack.cluster, Platform::new(&stack.cluster, 4), Folder::new());
        let (name, siblings_name) = ("db.refunds.pay.corp.example", "db.blog.pay.corp.example");
        let sibling = "team-blog: {host: blog.pay.corp.example, parent: team-pay}";
        let entries = format!(
            "{sibling}, team-refunds: {{listeners: {{ssh: {{port: 2222, protocol: TCP}}, \
               db: {{hostname: {name}, port: 5432, protocol: TLS, tls: {{mode: Passthrough}}}}}}}}"
        );
        configure(&platform, &entries, "");
        expect_policy(cluster, "team-blog");
        let (database, _server) = start_database(stack, &folder, name);
        for id in ["team-refunds/ssh", "team-blog/ssh"] {
            stack.add_named_backend(id);
        }
        ["team-refunds/db", "team-blog/db", "team-pay/db"]
            .iter()
            .for_each(|id| stack.add_service(id, database));

        // The sibling comes first, since the older of two routes wins.
        expect_not_admitted(stack, &port_route("TCPRoute", "team-blog/ssh", "ssh", None));
        expect_not_admitted(stack, &port_route("TLSRoute", "team-blog/db", "db", Some(siblings_name)));
        cluster
            .kubectl("apply -f -", &port_route("TLSRoute", "team-blog/thief", "db", Some(name)))
            .fails(1, "may not publish");
        stack.settle();
        let (tcp, tls) = ("http://any.example/", format!("https://{name}/"));
        let own_ports = client([2222, 5432], &stack.authority.root.certificate);
        assert_eq!([own_ports.get(tcp), own_ports.get(&tls)], [const { Answer::NoVerifiedConnection }; 2]);
        cluster.apply(&port_route("TCPRoute", "team-refunds/ssh", "ssh", None));
        cluster.apply(&port_route("TLSRoute", "team-refunds/db", "db", Some(name)));
        own_ports.expect(tcp, Answer::route("team-refunds/ssh"));
        own_ports.expect(&tls, Answer::Status(200));

        // The same Gateway from the tenant's chart, with Cozystack's field. The policy stays.
        let without_gateway = "tenantgate.retire={*},tenantgate.warn={hostname-unpublished}";
        configure(&platform, &format!("{sibling}, team-pay: {{gateway: false}}"), without_gateway);
        own_ports.expect(&tls, Answer::NoVerifiedConnection);
        let request =
            json!({ "tlsPassthroughListeners": [{ "name": "pg", "port": 5432, "hostname": name }] });
        let request = folder.write("request.yaml", request.to_string());
        let install = format!(
            "helm install gateway charts/tenant-gateway -n team-pay -f {request} --post-renderer tenantgate \
             --post-renderer-args=--set=tenantgate.tenants.team-pay.gateway=true"
        );
        platform
            .shell(
                "team-pay",
                "tenantgate policy --set tenantgate.tenants.team-pay.gateway=true | kubectl apply -f -",
            )
            .ok();
        platform.shell("team-pay", &install).ok();
        expect_not_admitted(stack, &port_route("TLSRoute", "team-refunds/db", "tls-pg", Some(name)));
        assert_eq!(own_ports.get(&tls), Answer::NoVerifiedConnection);
        cluster.apply(&port_route("TLSRoute", "team-pay/db", "tls-pg", Some(name)));
        own_ports.expect(&tls, Answer::Status(200));
    });
}

/// The public Gateway runs on Envoy Gateway, and the internal one on a Traefik beside it.
#[test]
fn an_application_answers_on_the_gateway_that_it_asks_for_and_on_no_other() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (cluster, platform, folder) = (&stack.cluster, Platform::new(&stack.cluster, 3), Folder::new());
        let _traefik = traefik::launch(cluster, &folder, Ipv4Addr::LOCALHOST, [8000, 8443], "");
        cluster.apply(&traefik::gateway_class("traefik"));
        CaIssuer::paused(stack).resume();
        let entry = "team-pay: {selectableClasses: [traefik], gateways: {internal: {gatewayClass: traefik}}}";
        // With wildcards, both Gateways have a listener and a certificate for every name.
        configure(&platform, entry, &format!("{},publishing.certificates.solver=dns01", CaIssuer::SET));
        expect_policy(cluster, "team-refunds");
        stack.wait_for_certificates();

        let internal = client([8000, 8443], &stack.authority.root.certificate);
        let applications = [
            ("admin", json!({ "tenantgate/gateway": "internal" }), [false, true]),
            ("shop", json!({}), [true, false]),
            ("api", json!({ "tenantgate/gateway": "web,internal" }), [true, true]),
        ];
        for (name, annotations, _) in &applications {
            let hostname = format!("{name}.refunds.pay.corp.example");
            platform.install_annotated("team-refunds", name, &hostname, annotations.clone());
        }
        // The last application is on both, so once it answers, both proxies have seen the others.
        for (name, _, is_served) in applications.into_iter().rev() {
            let url = format!("https://{name}.refunds.pay.corp.example/headers");
            for (client, is_served) in [&stack.client, &internal].into_iter().zip(is_served) {
                let answer = if is_served {
                    Answer::route(&format!("team-refunds/{name}"))
                } else {
                    Answer::Status(404)
                };
                client.expect(&url, answer);
            }
        }
    });
}

#[test]
fn a_tenant_brings_its_own_secret_with_no_render_of_the_platform() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (cluster, platform, vendor) =
            (&stack.cluster, Platform::new(&stack.cluster, 4), Authority::new());
        configure(&platform, "team-pay: {}", &format!("tenantgate.classes.{CLASS}.listenerSets=true"));
        expect_policy(cluster, "team-refunds");
        let gateway = || cluster.list("gateways -n team-pay")[0]["metadata"]["generation"].clone();
        let before = gateway();

        let [name, wildcard] = ["shop.refunds.pay.corp.example", "*.eu.refunds.pay.corp.example"];
        cluster.apply(&vendor.sign(&[name, wildcard]).secret("team-refunds/bought"));
        let of_vendor = client(STANDARD_PORTS, &vendor.root.certificate);
        for (release, hostname) in [("shop", name), ("eu", wildcard)] {
            platform.install_annotated(
                "team-refunds",
                release,
                hostname,
                json!({ "tenantgate/tls-secret": "bought" }),
            );
            let address = format!("{}/headers", hostname.replace('*', "any"));
            of_vendor
                .expect(&format!("https://{address}"), Answer::route(&format!("team-refunds/{release}")));
            of_vendor.expect(&format!("http://{address}"), Answer::Redirect(format!("https://{address}")));
        }
        assert!(cluster.list("certificates -A").is_empty() && gateway() == before);
    });
}

//! The guide to a new platform, from nothing to a verified answer, and the pages that go on from it.

use serde_json::Value as Json;

use crate::cluster::Cluster;
use crate::manual::{follow, functions_of, script};
use crate::requests::Answer;
use crate::support::build::{CERT_MANAGER, object};
use crate::support::docs::shell;
use crate::support::{Folder, id, objects, run};
use crate::traefik::{Traefik, rules, served_route};

const PAGE: &str = "docs/guides/new-platform.md";

fn follows_the_page(major: u8) {
    let cluster = Cluster::plain();
    let traefik = Traefik::start(&cluster, [8000, 8443]);
    cluster.apply(&object(CERT_MANAGER, "ClusterIssuer", "corp-ca", "spec: {ca: {secretName: corp-ca}}"));
    let (helm, folder) = (cluster.helm(major), Folder::new());
    let step = |tag| follow(&helm, &folder, PAGE, tag);
    let gateways =
        || cluster.list("gateways -A -l cozystack.io/managed-by").iter().map(id).collect::<Vec<_>>();
    step("values");
    step("install");
    assert_eq!(gateways(), ["Gateway team-pay/web", "Gateway team-web/web"]);

    step("folder");
    let live = cluster.list("gateways,httproutes -A");
    for written in objects(&(folder.read("gateways/team-pay.yaml") + &folder.read("gateways/team-web.yaml")))
    {
        assert_eq!(live.iter().find(|object| id(object) == id(&written)).unwrap()["spec"], written["spec"]);
    }

    step("application");
    let manifest = helm.run("get manifest platform -n gateways").ok();
    // The admission policy also judges Cozystack's kinds, and so names them.
    for written in objects(&manifest).iter().filter(|one| one["kind"] != "ValidatingAdmissionPolicy") {
        assert!(!written.to_string().replace("cozystack.io/", "").contains("cozy"), "{written}");
    }
    traefik.issue_certificates();
    // A Service has no endpoints here, so the route is pointed at the test's backend.
    let patch = serde_json::json!({ "spec": { "rules": rules("checkout", "/") } });
    cluster.kubectl(&format!("patch httproute checkout -n team-pay --type=merge -p {patch}"), "").ok();
    traefik.expect("https://pay.brand.example/", Answer::route("checkout"));
    traefik.expect("http://pay.brand.example/a", Answer::Redirect("https://pay.brand.example/a".into()));
    let request = format!(
        "curl() {{ command curl {} \"$@\"; }}\n{}",
        traefik.client.curl_options(true).join(" "),
        script(PAGE, "request")
    );
    assert_eq!(run(helm.configure(&mut shell(&folder, &request)), "").ok(), "route checkoutroute checkout");
    assert_eq!(traefik.verdicts("grpcroutes"), [("GRPCRoute team-pay/ledger".into(), "Accepted".into())]);

    // The page's GRPCRoute has no Service here, so `check` fails. An operator goes on to the next command.
    let diagnose = format!("set +e\n{}", script("docs/troubleshooting.md", "diagnose"));
    let diagnosis = run(helm.configure(&mut shell(&folder, &diagnose)), "").stdout;
    assert!(diagnosis.contains("error[backend-missing]"), "{diagnosis}");
    assert!(diagnosis.contains("HTTPRoute team-pay/checkout (Accepted)"), "{diagnosis}");

    step("change");
    assert_eq!(gateways(), ["Gateway team-data/web", "Gateway team-pay/web"]);
    let refused = run(helm.configure(&mut shell(&folder, &script(PAGE, "refused"))), "");
    refused.fails(
        1,
        "team-data asks for the class \"internal\", which tenants may not select; allowed: traefik",
    );

    follow(&helm, &folder, "docs/concepts/security.md", "plan");
    assert_eq!(cluster.list("validatingadmissionpolicybindings").len(), 1);
    let accident = served_route("team-pay/plain", "name: web", "plain.team-pay.corp.example", "/");
    cluster.kubectl("apply -f -", &accident).fails(1, "add `port: 8443` to its parentRef");

    follow(&helm, &folder, "docs/guides/change-certificates.md", "grant");
    // The page asks for two upgrades with its file.
    let upgrade = format!("{}platform -f wildcard.yaml; platform -f wildcard.yaml", functions_of(PAGE));
    run(helm.configure(&mut shell(&folder, &upgrade)), "").ok();
    cluster.apply(&served_route("team-data/app", "name: web, port: 8443", "new.team-data.corp.example", "/"));
    let sites = [("checkout.team-pay", "checkout"), ("new.team-data", "team-data/app")];
    let expect = |answer: fn(&str) -> Answer| {
        sites.iter().for_each(|(site, route)| {
            traefik.expect(&format!("https://{site}.corp.example/"), answer(route))
        });
    };
    traefik.write_secret("gateways/wildcard-tls", &["another.example"]);
    expect(|_| Answer::NoVerifiedConnection);
    traefik.write_secret("gateways/wildcard-tls", &["*.team-pay.corp.example", "*.team-data.corp.example"]);
    expect(Answer::route);
    let copies: Vec<Json> = cluster.list("secrets -A --field-selector=metadata.name=wildcard-tls");
    assert_eq!(copies.len(), 1);

    follow(&helm, &folder, "docs/reference/helm.md", "snapshot");
    expect(Answer::route);
    let applied = follow(&helm, &folder, "docs/concepts/security.md", "policy");
    assert!(applied.contains("validatingadmissionpolicybinding"));
}

#[test]
fn helm_3_follows_the_page() {
    follows_the_page(3);
}

#[test]
fn helm_4_follows_the_page() {
    follows_the_page(4);
}

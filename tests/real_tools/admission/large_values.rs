//! The API server takes the policies of very large values, and can run them.

use serde_json::{Value as Json, json};

use super::{DENIED, Guarded, gateway};
use crate::support::build::*;
use crate::support::objects;

const TENANTS: usize = 10_000;

/// The domains have two to four labels, and some differ only where one has a hyphen and the other ends.
fn domain(n: usize) -> String {
    match n % 4 {
        0 => format!("brand{n}.example"),
        1 => format!("brand{}-shop.example", n - 1),
        2 => format!("brand{n}.co.test"),
        _ => format!("eu.brand{n}.co.test"),
    }
}

/// Certificates of the owner from the platform's issuer, one for each list of names.
fn certificates<'a>(lists: impl Iterator<Item = &'a [String]>) -> String {
    let certificate = |(n, names): (usize, &[String])| {
        let issuer = json!({ "kind": "ClusterIssuer", "name": "corp-ca" });
        let spec = json!({ "secretName": "s", "issuerRef": issuer, "dnsNames": names });
        object(CERT_MANAGER, "Certificate", &format!("team-pay/c{n}"), &format!("spec: {spec}"))
    };
    lists.enumerate().map(certificate).collect()
}

#[test]
fn an_owner_may_publish_the_domains_of_ten_thousand_tenants_and_no_others() {
    let guarded = Guarded::new();
    let entry = |n| (format!("team-{n}"), json!({ "parent": "team-pay", "host": domain(n) }));
    let entries: Json = (0..TENANTS).map(entry).collect();
    let large =
        guarded.folder.write("large.yaml", json!({ "tenantgate": { "tenants": entries } }).to_string());
    let policies = guarded.tenantgate(&format!("policy -f {large}"), "").ok();
    guarded.cluster.apply(&policies);
    // The last policy is for the last namespace.
    guarded.until(&team_route("team-web/r", &domain(0)), DENIED);

    let inheritors = (0..TENANTS).step_by(TENANTS / 60).take(60);
    let routes: String = inheritors.map(|n| team_route(&format!("team-{n}/r"), &domain(n))).collect();
    let state = guarded.folder.write("state.yaml", routes);
    let rendered =
        guarded.tenantgate(&format!("render -f {large} --state {state} --tenant team-pay"), "").ok();
    let gateway = objects(&rendered).into_iter().find(|object| object["kind"] == "Gateway").unwrap();
    assert_eq!(gateway["spec"]["listeners"].as_array().unwrap().len(), 61);
    guarded.dry_run(&rendered).ok();

    // Every domain is tried, so those on both sides of each boundary between two policies are among them.
    let prefixes = ["", "*.", "A.b."];
    let own: Vec<String> = (0..TENANTS).map(|n| format!("{}{}", prefixes[n % 3], domain(n))).collect();
    guarded.dry_run(&certificates(own.chunks(125))).ok();

    let mut foreign =
        ["example", "co.test", "a", "zz.zz", "team-web.corp.example"].map(String::from).to_vec();
    for n in (0..TENANTS).step_by(250) {
        foreign.extend([
            format!("x{}", domain(n)),
            domain(n).replace('.', "x."),
            format!("brand{}.co.test", n + 3),
        ]);
    }
    let answers = guarded.dry_run(&certificates(foreign.chunks(1)));
    assert_eq!(answers.stderr.matches("team-pay may not publish").count(), foreign.len(), "{answers:?}");
    assert!(answers.stderr.contains("allowed: names within pay.corp.example, pay.brand.example, "));

    // A namespace of no tenant gets none of them, and neither does a wildcard above them.
    let outsiders = certificates(own.chunks(1).step_by(50)).replace("team-pay", "infra");
    assert_eq!(guarded.dry_run(&outsiders).stderr.matches("infra may not publish").count(), TENANTS / 50);
    guarded.dry_run(&certificates(foreign[..4].chunks(4)).replace("team-pay", "infra")).ok();
    guarded.dry_run(&team_route("infra/r", "'*.co.test'")).fails(1, "which also matches");
    let wildcards = Vec::from_iter((0..16).map(|n| format!("'*.{}'", domain(n)))).join(", ");
    guarded.dry_run(&super::owners::site("team-pay/r", "team-pay", &wildcards)).ok();

    // An inheriting tenant gets none of its owner's domains.
    guarded.cluster.add_namespaces(&["team-9996"]);
    guarded.dry_run(&team_route("team-9996/r", &domain(9996))).ok();
    guarded.dry_run(&team_route("team-9996/r", &domain(9992))).fails(1, DENIED);
}

#[test]
fn the_most_classes_that_the_values_may_list_fit_beside_a_full_share_of_the_registry() {
    let guarded = Guarded::new();
    let classes = |prefix: &str, count: usize| Vec::from_iter((0..count).map(|n| format!("{prefix}{n:059}")));
    let entry = json!({ "selectableClasses": classes("own", 390) });
    let values = json!({
        "gateway": { "tenantSelectableClasses": classes("all", 1400) },
        "tenantgate": { "tenants": { "team-old": entry, "team-pay": entry, "team-web": entry } },
    });
    let large = guarded.folder.write("large.yaml", values.to_string());
    // The chart's carrier asks for them, so that values beyond the limit would be refused.
    let asks = object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {admissionPolicy: Deny}");
    let command = ["render", "-f", &guarded.values, "-f", &large];
    guarded.cluster.apply(&guarded.cluster.tenantgate(&command, &asks).ok());
    guarded.until(&gateway("team-web/g", "typo"), "may not use that class");
    guarded.dry_run(&gateway("team-pay/g", &classes("own", 390)[389])).ok();
}

//! Helm hides tenantgate's warnings, so the notes of `charts/platform` must name what a full Gateway leaves out.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::cluster::Cluster;
use crate::support::build::route;
use crate::support::{Folder, objects};
use crate::tools::Helm;

/// 80 teams that inherit the Gateway of `edge`.
fn values() -> Json {
    let mut tenants = json!({ "edge": { "host": "example.org", "gateway": true } });
    for team in teams() {
        tenants[team] = json!({ "parent": "edge" });
    }
    json!({ "gateway": { "className": "envoy" }, "tenantgate": { "issuerRef": { "name": "ca" }, "tenants": tenants } })
}

fn teams() -> impl Iterator<Item = String> {
    (1..=80).map(|number| format!("team-{number}"))
}

fn site(team: &str, name: &str) -> String {
    route(&format!("{team}/{name}"), "edge, port: 443", &format!("{name}.{team}.example.org"))
}

/// Each `namespace hostname` that the notes name. The findings of the same run must name the same.
#[track_caller]
fn left_out(helm: &Helm, values: &Json, options: &str) -> BTreeSet<String> {
    let folder = Folder::new();
    let (values, report) = (folder.write("values.yaml", values.to_string()), folder.path("report.json"));
    let line = format!(
        "upgrade --install platform charts/platform -n edge -f {values} --post-renderer tenantgate \
         --post-renderer-args=--report={report} {options}"
    );
    let printed = helm.run(&line).ok();
    let notes = printed.split_once("\nNOTES:").unwrap_or_default().1;
    let in_notes = notes.lines().filter_map(|line| {
        let (hostname, rest) = line.trim().split_once(", of the namespace ")?;
        Some(format!("{} {hostname}", rest.split_once(", on the Gateway ")?.0))
    });
    let in_notes: BTreeSet<String> = in_notes.collect();

    let findings = &objects(&folder.read("report.json"))[0]["findings"];
    let unpublished = findings.as_array().unwrap().iter().filter(|one| one["code"] == "hostname-unpublished");
    let messages = unpublished.filter_map(|one| one["message"].as_str());
    let in_findings = messages.filter(|message| message.contains("has no room")).map(|message| {
        let words = Vec::from_iter(message.split([' ', '/', ',']));
        format!("{} {}", words[1], words[5])
    });
    assert_eq!(in_notes, in_findings.collect(), "{notes}");
    assert_eq!(notes.trim().is_empty(), in_notes.is_empty(), "{notes}");
    in_notes
}

#[test]
fn the_notes_name_what_gets_no_listener() {
    const DRY_RUN: &str = "--dry-run=server";
    let cluster = Cluster::plain();
    let (helm_3, helm_4) = (cluster.helm(3), cluster.helm(4));
    let (teams, mut values) = (Vec::from_iter(teams()), values());
    cluster.add_namespaces(&Vec::from_iter(teams.iter().map(String::as_str).chain([
        "edge",
        "outsider",
        "tenant-root",
    ])));
    cluster.add_issuers(&["ca"]);

    // These ask for no listener: another port, another listener, a wildcard, another's name, and no member.
    let idle = [
        route("team-1/port", "edge, port: 8443", "port.team-1.example.org"),
        route("team-1/section", "edge, sectionName: other", "section.team-1.example.org"),
        route("team-1/wild", "edge, port: 443", "'*.team-1.example.org'"),
        route("team-1/foreign", "edge, port: 443", "a.example.net"),
        route("outsider/www", "edge, port: 443", "outsider.example.org"),
    ];
    cluster.apply(&(idle.concat() + &String::from_iter(teams[..63].iter().map(|team| site(team, "www")))));
    assert_eq!(left_out(&helm_4, &values, DRY_RUN).len(), 0);

    cluster.apply(&String::from_iter(teams[63..].iter().map(|team| site(team, "www"))));
    // In Cozystack's layout, three passthrough listeners take room too. A wildcard certificate needs none.
    let cozystack = json!({ "gateway": { "className": "envoy", "enabled": true }, "publishing": { "host": "example.org" } });
    let of_root =
        |number| route(&format!("tenant-root/r{number}"), "tenant-root", &format!("r{number}.example.org"));
    cluster.apply(&String::from_iter((0..62).map(of_root)));
    let options = format!("{DRY_RUN} --take-ownership");
    assert_eq!(left_out(&helm_3, &cozystack, &options).len(), 2);
    assert_eq!(
        left_out(&helm_3, &cozystack, &format!("{options} --set publishing.certificates.solver=dns01")).len(),
        0
    );

    // What the values list takes room first, and a team over its quota takes none.
    let mut crowded = values.clone();
    crowded["tenantgate"]["tenants"]["team-9"]["hostnames"] =
        json!(["www.team-9.example.org", "listed.team-9.example.org"]);
    crowded["tenantgate"]["tenants"]["team-2"]["listeners"] =
        json!({ "own": { "hostname": "*.team-2.example.org" } });
    crowded["tenantgate"]["tenants"]["team-3"]["maxHostnames"] = json!(0);
    crowded["tenantgate"]["tenants"]["team-4"]["maxHostnames"] = Json::Null;
    crowded["tenantgate"]["classes"] = json!({ "envoy": null });
    assert_eq!(left_out(&helm_4, &crowded, DRY_RUN).len(), 17);

    let first = left_out(&helm_3, &values, "");
    assert!(first.len() == 17 && first.contains("team-80 www.team-80.example.org"), "{first:?}");

    // The command that the notes advise.
    let folder = Folder::new();
    let check = ["check", "-f", &folder.write("values.yaml", values.to_string()), "--state", "-"];
    let checked = cluster.tenantgate(&check, &cluster.tenantgate(&["snapshot"], "").ok());
    assert!(
        checked.status == 1 && checked.stdout.contains("error[hostname-unpublished]: HTTPRoute team-80/www"),
        "{checked:#?}"
    );

    // A name that is served keeps its listener, although a new one sorts before it.
    cluster.apply(&site("team-1", "a"));
    let second = left_out(&helm_4, &values, DRY_RUN);
    assert_eq!(Vec::from_iter(second.difference(&first)), ["team-1 a.team-1.example.org"]);

    values["tenantgate"]["tenants"]["team-80"]["gateway"] = json!(true);
    assert_eq!(left_out(&helm_3, &values, DRY_RUN).len(), 17);
}

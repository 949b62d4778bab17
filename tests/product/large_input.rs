//! From a megabyte of input on, several threads share the work. That must change no result.

use serde_json::json;
use tenantgate::{Change, Error};

use crate::support::build::*;
use crate::support::objects;
use crate::{job, render};

/// Threads start at a megabyte of text for the reading, and at 4,096 objects for the deciding.
const TENANTS: usize = 2_100;

/// One tenant with its own Gateway, and a route that draws a warning.
fn one(number: usize) -> String {
    let padded = format!("tenant-root/t{number:04}, annotations: {{note: {}}}", "x".repeat(200));
    let namespace = format!("tenant-t{number:04}");
    tenant(&padded, "gateway: true")
        + &route(&format!("{namespace}/www"), &namespace, &format!("www.t{number:04}.example.org"))
}

fn fleet() -> Vec<String> {
    let fleet: Vec<String> = (0..TENANTS).map(one).collect();
    assert!(fleet.concat().len() > 1 << 20);
    fleet
}

#[test]
fn a_fleet_renders_as_its_parts_do_on_one_thread() {
    let (fleet, job) = (fleet(), |input: &str| job(input).warn_all());
    let in_parts: String = fleet.chunks(300).map(|part| render(&job(&part.concat()))).collect();
    let whole = tenantgate::render(&job(&fleet.concat())).unwrap();
    assert!(whole.manifests == in_parts);
    let warned = whole.warnings.iter().filter(|warning| warning.code.name() == "plaintext-route");
    let lines: Vec<_> = warned.map(|warning| warning.line).collect();
    assert!(lines.len() == TENANTS && lines.is_sorted());

    let list = json!({ "apiVersion": "v1", "kind": "List", "items": objects(&fleet.concat()) });
    let from_list = render(&job(&serde_yaml::to_string(&list).unwrap()));
    let derived = |stream: &str| -> Vec<String> {
        let documents = stream.split("---\n").filter(|document| document.contains("managed-by: tenantgate"));
        documents.map(str::to_owned).collect()
    };
    assert!(derived(&from_list) == derived(&in_parts));
}

#[test]
fn a_plan_for_a_fleet_lists_every_tenant_in_order() {
    let plan = tenantgate::plan(&job(&fleet().concat()), &Change::new().set(MODES[3].1)).unwrap();
    let gateways = plan.changes.iter().filter(|change| change.kind == "Gateway");
    let namespaces: Vec<_> = gateways.map(|change| change.namespace.clone().unwrap()).collect();
    assert_eq!(namespaces, Vec::from_iter((0..TENANTS).map(|number| format!("tenant-t{number:04}"))));
}

#[test]
fn of_two_unreadable_documents_the_earlier_is_reported() {
    let mut fleet = fleet();
    for index in [TENANTS / 2 - 50, TENANTS / 2 + 50] {
        fleet[index] = "---\nno: kind\n".into();
    }
    let first = fleet.concat().lines().position(|line| line == "no: kind").unwrap() + 1;
    let Err(Error::Unreadable { line, .. }) = tenantgate::render(&job(&fleet.concat())) else { panic!() };
    assert_eq!(line, Some(first));
}

//! Listeners and Gateways that the values state.

mod certificates;
mod gateways;
mod listeners;
mod mistakes;
mod moves;
mod own_ports;
mod own_secret;
mod whole_platform;

use serde_json::Value as Json;
use tenantgate::{Finding, Job};

use crate::support::build::object;
use crate::support::{id, objects};
use crate::{find, own_job, source};

const PAY: &str = "team-pay/web";
const DNS01: &str = "publishing.certificates.solver=dns01";
const ISOLATION: &str = "tenantgate.isolation=true";

/// A second values file, with `entries` under `tenantgate.tenants`. Its entries start on line 3.
fn with_entries(job: Job, entries: &str) -> Job {
    let indented: String = entries.lines().map(|line| format!("    {line}\n")).collect();
    job.values(source("stated.yaml", &format!("tenantgate:\n  tenants:\n{indented}")))
}

/// The whole registry of `OWN_VALUES` with these entries on top, and `input`.
fn platform(entries: &str, input: &str) -> Job {
    let carrier = object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {registry: true}");
    with_entries(own_job(&(carrier + input)), entries)
}

/// The same, where team-pay states these listeners.
fn stating(listeners: &str, input: &str) -> Job {
    platform(&format!("team-pay: {{listeners: {{{listeners}}}}}"), input)
}

#[track_caller]
fn listener(stream: &str, gateway: &str, name: &str) -> Json {
    let gateway = find(stream, &format!("Gateway {gateway}"));
    let found = gateway["spec"]["listeners"].as_array().unwrap().iter().find(|one| one["name"] == name);
    found.unwrap_or_else(|| panic!("no listener {name} in {gateway:#}")).clone()
}

/// The namespaces that a listener lists by name.
fn admitted(listener: &Json) -> &Json {
    &listener["allowedRoutes"]["namespaces"]["selector"]["matchExpressions"][0]["values"]
}

/// The ids of a stream's objects in team-pay.
fn of_team_pay(stream: &str) -> Vec<String> {
    objects(stream).iter().map(id).filter(|id| id.contains(" team-pay/")).collect()
}

/// The one error, which must also refuse a render.
#[track_caller]
fn only_error(job: &Job) -> Finding {
    let Err(tenantgate::Error::Refused(mut errors)) = tenantgate::render(job) else {
        panic!("it is not refused")
    };
    errors.retain(Finding::is_error);
    assert_eq!(errors.len(), 1, "{errors:#?}");
    errors.remove(0)
}

//! Reading Ingresses, converting them, and moving their sites to a Gateway.

mod annotations;
mod faults;
mod init;
mod modes;
mod moves;
mod paths;
mod plans;
mod reports;

use std::fmt::Display;

use serde_json::Value as Json;
use tenantgate::{Finding, Job};

use crate::support::ingress::Ingress;
use crate::support::objects;
use crate::{own_job, render};

const HOST: &str = "shop.refunds.pay.corp.example";

/// The name of the route that [`shop`] is converted into.
const ROUTE: &str = "shop-shop-4f627fcc";

/// Its tenant inherits the Gateway `team-pay/web`.
fn shop() -> Ingress {
    Ingress::site("team-refunds/shop", HOST)
}

/// The same Ingress with other paths, each given by its type and its text.
fn shop_with(paths: &[(&str, &str)]) -> Ingress {
    let with_path =
        |ingress: Ingress, &(of_type, path): &(&str, &str)| ingress.path(HOST, of_type, path, "shop");
    paths.iter().fold(Ingress::new("team-refunds/shop"), with_path).tls("shop-tls")
}

fn in_mode(mode: &str, input: impl Display) -> Job {
    own_job(&input.to_string()).set(format!("tenantgate.ingress.mode={mode}"))
}

fn of_kind(stream: &str, kind: &str) -> Vec<Json> {
    objects(stream).into_iter().filter(|object| object["kind"] == kind).collect()
}

/// The rules of all the routes that the job gives.
#[track_caller]
fn rules_of(job: &Job) -> Vec<Json> {
    let rules = |route: Json| route["spec"]["rules"].as_array().cloned().unwrap_or_default();
    objects(&render(job)).into_iter().filter(|one| one["kind"] != "Ingress").flat_map(rules).collect()
}

#[track_caller]
fn rules(ingress: impl Display) -> Vec<Json> {
    rules_of(&in_mode("beside", ingress))
}

/// The only error that refuses the render, which must have this code.
#[track_caller]
fn refused(job: &Job, code: &str) -> Finding {
    let Err(tenantgate::Error::Refused(mut errors)) = tenantgate::render(job) else {
        panic!("it is not refused")
    };
    errors.retain(Finding::is_error);
    assert!(errors.len() == 1 && errors[0].code.name() == code, "{errors:#?}");
    errors.remove(0)
}

/// Asserts that one thing stands in the way of the conversion, and that its message has these words.
#[track_caller]
fn assert_not_convertible(ingress: impl Display, words: &str) -> Finding {
    let finding = refused(&in_mode("beside", ingress), "ingress-not-convertible");
    assert!(finding.message.contains(words), "{finding}");
    finding
}

/// The job with the key ignored that the finding's help names.
#[track_caller]
fn ignoring(job: Job, finding: &Finding) -> Job {
    let (_, after) = finding.help.rsplit_once("list \"").unwrap_or_else(|| panic!("{finding}"));
    job.set(format!("tenantgate.ingress.ignoreAnnotations={{{}}}", after.split('"').next().unwrap()))
}

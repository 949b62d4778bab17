//! The tests that need Rust alone.

mod bad_input;
mod cli;
mod docs;
mod dry_run;
mod earlier_side;
mod explain;
mod fitting;
mod fixtures;
mod flux;
mod following;
mod formats;
mod guarantees;
mod ingress;
mod init;
mod isolation;
mod issuance;
mod krm;
mod large_input;
mod layers;
mod live_sites;
mod losses;
mod messages;
mod moves;
mod neighbours;
mod other_parents;
mod output_dir;
mod own_values;
mod plan;
mod programs;
mod properties;
mod registry;
mod release;
mod report_file;
mod rewrite;
mod rules;
mod safe_defaults;
mod several_gateways;
mod shared_names;
mod stated;
#[path = "../support/mod.rs"]
mod support;
mod taken_away;
mod tenant_sets;
mod unread;
mod values;

use support::build::{OWN_VALUES, VALUES};
use support::{Folder, Outcome, PROGRAM, command, run};
use tenantgate::{Finding, Job, Source};

/// The arguments for the example platform.
const PLATFORM: [&str; 3] = ["-f", "fixtures/platform/values.yaml", "fixtures/platform/manifests"];

fn source(name: &str, text: &str) -> Source {
    Source::new(name, text).unwrap()
}

/// `input` under [`VALUES`].
fn job(input: &str) -> Job {
    Job::new().input(source("input.yaml", input)).values(source("values.yaml", VALUES))
}

/// The distinct codes, sorted.
fn codes(findings: &[Finding]) -> Vec<&'static str> {
    let distinct: std::collections::BTreeSet<_> =
        findings.iter().map(|finding| finding.code.name()).collect();
    distinct.into_iter().collect()
}

/// `input` under [`OWN_VALUES`].
fn own_job(input: &str) -> Job {
    Job::new().input(source("input.yaml", input)).values(source("values.yaml", OWN_VALUES))
}

/// `input` under [`VALUES`], with `state`.
fn with_state(input: &str, state: &str) -> Job {
    job(input).state(source("state.yaml", state))
}

#[track_caller]
fn render(job: &Job) -> String {
    tenantgate::render(job).unwrap().manifests
}

/// The distinct codes of the errors that refuse a render. Empty if it succeeds.
#[track_caller]
fn refusal(job: &Job) -> Vec<&'static str> {
    match tenantgate::render(job) {
        Ok(_) => Vec::new(),
        Err(tenantgate::Error::Refused(mut findings)) => {
            findings.retain(|finding| finding.severity == tenantgate::Severity::Error);
            codes(&findings)
        }
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
fn findings(job: &Job) -> Vec<Finding> {
    tenantgate::check(job).unwrap().findings
}

/// The messages of the findings with this code.
#[track_caller]
fn messages(job: &Job, code: &str) -> Vec<String> {
    let of_code = findings(job).into_iter().filter(|finding| finding.code.name() == code);
    of_code.map(|finding| finding.message).collect()
}

/// The object of a stream with this [`support::id`].
#[track_caller]
fn find(stream: &str, id: &str) -> serde_json::Value {
    let found = support::objects(stream).into_iter().find(|object| support::id(object) == id);
    found.unwrap_or_else(|| panic!("no {id} in\n{stream}"))
}

/// The string at `key` of each listener of the Gateway `namespace/name` in a stream.
#[track_caller]
fn listeners(stream: &str, gateway: &str, key: &str) -> Vec<String> {
    let gateway = find(stream, &format!("Gateway {gateway}"));
    support::each(&gateway["spec"]["listeners"], key).into_iter().map(str::to_owned).collect()
}

/// The stream as it is in a cluster that has issued each of its Certificates.
fn issued(stream: &str) -> String {
    let with_status = |mut object: serde_json::Value| {
        if object["kind"] == "Certificate" {
            object["status"] =
                serde_json::json!({ "conditions": [{ "type": "Ready", "status": "True" }], "revision": 1 });
        }
        format!("---\n{object}\n")
    };
    support::objects(stream).into_iter().map(with_status).collect()
}

fn tenantgate(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Outcome {
    run(command(PROGRAM).args(arguments), stdin)
}

/// Like [`tenantgate`], with `-f` for [`VALUES`].
fn with_values(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Outcome {
    let folder = Folder::new();
    tenantgate(&[arguments, &["-f", &folder.write("values.yaml", VALUES)]].concat(), stdin)
}

/// Compares `actual` with a file, which is absent for none. `UPDATE_FIXTURES=1` writes it instead.
#[track_caller]
fn assert_golden(path: &std::path::Path, actual: Option<&str>) {
    if std::env::var_os("UPDATE_FIXTURES").is_some() {
        match actual {
            Some(actual) => std::fs::write(path, actual).unwrap(),
            None => drop(std::fs::remove_file(path)),
        }
    }
    let expected = std::fs::read_to_string(path).ok();
    let diff =
        similar::TextDiff::from_lines(expected.as_deref().unwrap_or_default(), actual.unwrap_or_default());
    assert!(
        expected.as_deref() == actual,
        "{} is stale; see fixtures/README.md\n{}",
        path.display(),
        diff.unified_diff()
    );
}

//! The cases under `fixtures/`.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tenantgate::{Emit, Error, Job};

use crate::support::{cases, objects, repository};
use crate::{assert_golden, source};

#[test]
fn each_case_gives_its_expected_output() {
    for case in cases::all() {
        let outcome = case.run(&["render", "input.yaml"], "");
        let is_refused = outcome.stderr.contains("error[");
        assert_eq!(outcome.status, i32::from(is_refused), "{}: {outcome:#?}", case.name);
        assert!(!is_refused || outcome.stdout.is_empty(), "{}", case.name);
        // This line is written by hand, so regenerating cannot bless a wrong verdict.
        let stated = case.input.lines().find_map(|line| line.strip_prefix("# finds: ")).unwrap();
        let found: BTreeSet<&str> =
            outcome.stderr.lines().filter_map(|line| line.split_once("]: ")?.0.split('[').nth(1)).collect();
        assert_eq!(
            found,
            stated.split(' ').filter(|code| *code != "nothing").collect(),
            "{}: {}",
            case.name,
            outcome.stderr
        );
        assert_golden(&case.folder.join("expected.yaml"), (!is_refused).then_some(&outcome.stdout));
        assert_golden(
            &case.folder.join("expected.txt"),
            (!outcome.stderr.is_empty()).then_some(&outcome.stderr),
        );
    }
}

#[test]
fn each_output_is_settled() {
    let consumes =
        |case: &cases::Case| case.input.contains("ClusterValues") || case.input.contains("local-config");
    for case in cases::all().iter().filter(|case| !consumes(case)) {
        if let Some(output) = case.expected() {
            assert_eq!(case.run(&[], &output).ok(), output, "{}", case.name);
        }
    }
}

#[test]
fn all_verdicts_of_cozystacks_chart_agree() {
    let recorded = std::fs::read_to_string(repository("fixtures/class-verdicts.jsonl")).unwrap();
    assert_eq!(recorded.lines().count(), 200);
    for line in recorded.lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let request = json!({
            "apiVersion": "gateway.cozystack.io/v1alpha1",
            "kind": "TenantGateway",
            "metadata": { "name": "cozystack", "namespace": case["namespace"] },
            "spec": { "apex": "t.example.org", "gatewayClassName": case["gatewayClass"] },
        });
        let values = json!({ "_cluster": case["_cluster"] });
        let job = Job::new()
            .input(source("input", &request.to_string()))
            .values(source("values", &values.to_string()));
        match tenantgate::render(&job.emit(Emit::TenantGateway)) {
            Ok(rendered) => {
                let mut spec = objects(&rendered.manifests)[0]["spec"].take();
                let unrecorded = ["apex", "attachedNamespaces", "tlsPassthroughServices"];
                spec.as_object_mut().unwrap().retain(|key, _| !unrecorded.contains(&key.as_str()));
                assert_eq!(spec, case["expect"], "{line}");
            }
            // The chart stops at its first error, and we report them all.
            Err(Error::Refused(findings)) => {
                assert!(
                    findings.iter().any(|finding| case["expect"]["refused"] == finding.code.name()),
                    "{line}: {findings:#?}"
                );
            }
            Err(error) => panic!("{line}: {error}"),
        }
    }
}

#[test]
fn both_charts_look_up_the_same_state() {
    for file in ["_state.tpl", "_moves.tpl"] {
        let read =
            |chart| std::fs::read_to_string(repository(&format!("charts/{chart}/templates/{file}"))).unwrap();
        assert_eq!(read("platform"), read("tenant-gateway"));
    }
}

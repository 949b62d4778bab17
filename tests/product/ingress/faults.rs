//! Conversions by ingress2gateway that went wrong, as `fixtures/harm` has them.

use tenantgate::Job;

use crate::support::repository;
use crate::{codes, findings, source};

fn stored(path: &str) -> tenantgate::Source {
    source(path, &std::fs::read_to_string(repository("fixtures/harm").join(path)).unwrap())
}

fn of(folder: &str, files: &[&str]) -> Job {
    files.iter().fold(Job::new(), |job, file| job.input(stored(&format!("{folder}/{file}"))))
}

#[test]
fn a_conversion_that_forgets_a_host_fails_the_plan() {
    let side = |file| of("ingress-host-lost", &[file]);
    let plan = tenantgate::plan_between(&side("before/repo/shop.yaml"), &side("repo/shop.yaml")).unwrap();
    let lost = Vec::from_iter(plan.findings.iter().filter(|one| one.code.name() == "route-detached"));
    assert!(
        lost.len() == 1 && lost[0].is_error() && lost[0].hostnames == ["www.shop.example.org"],
        "{plan:#?}"
    );
}

#[test]
fn a_certificate_that_goes_with_its_ingress_is_reported_before_and_after() {
    const FOLDER: &str = "ingress-cert-orphaned";
    let state = |name: &str| stored(&format!("{FOLDER}/{name}.yaml"));
    let before = of(FOLDER, &["before/repo/gateway.yaml", "before/repo/ingress.yaml"])
        .state(state("snapshot-before-ca"));
    let plan = tenantgate::plan_between(
        &before,
        &of(FOLDER, &["repo/gateway.yaml"]).state(state("snapshot-before-ca")),
    )
    .unwrap();
    assert!(codes(&plan.findings) == ["certificate-expiring"] && plan.findings[0].is_error(), "{plan:#?}");

    assert_eq!(codes(&findings(&Job::new().state(state("snapshot-after")))), ["certificate-expiring"]);
    assert_eq!(codes(&findings(&Job::new().state(state("snapshot-before")))), [""; 0]);
}

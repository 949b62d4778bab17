//! A program that uses the library as its documentation says, on what the releases stored.

use serde::Serialize;
use tenantgate::planned::Action;
use tenantgate::{Change, Code, Emit, Error, Job, Severity, Source};

use crate::compare::still_holds;
use crate::migration::migrated;
use crate::release::{Release, V1, V2, V3};
use crate::support::objects;

fn source(release: Release, name: &str) -> Source {
    Source::new(name, release.stored(name)).unwrap()
}

fn values(release: Release) -> Job {
    Job::new().values(source(release, "values.yaml"))
}

fn job(release: Release) -> Job {
    values(release).input(source(release, "input.yaml"))
}

#[track_caller]
fn assert_serialises_to(release: Release, name: &str, report: &impl Serialize) {
    let (old, new) = (objects(&release.stored(name)).remove(0), serde_json::to_value(report).unwrap());
    assert!(still_holds(&old, &new), "{}: {name} no longer says all that it did:\n{new:#}", release.folder);
}

#[test]
fn it_renders_the_stored_streams() {
    for release in [V1, V2, V3] {
        assert_eq!(
            tenantgate::render(&job(release)).unwrap().manifests,
            migrated(&release.stored("streams/http01.yaml"))
        );
    }
    let all = tenantgate::render(&job(V1).emit(Emit::All)).unwrap();
    assert_eq!(all.manifests, migrated(&V1.stored("streams/emit-all.yaml")));

    let application = values(V3).input(source(V3, "application.yaml")).namespace("team-web");
    let rendered = tenantgate::render(&application.set("publishing.certificates.solver=dns01")).unwrap();
    assert_eq!(rendered.manifests, V3.stored("streams/application-dns01.yaml"));
}

#[test]
fn it_denies_and_allows_a_warning() {
    let severity = |job: Job| {
        let findings = tenantgate::check(&job).unwrap().findings;
        findings.iter().find(|finding| finding.code == Code::NoHostnames).map(|finding| finding.severity)
    };
    assert_eq!(severity(job(V1)), Some(Severity::Warning));
    assert_eq!(severity(job(V1).deny(Code::NoHostnames)), Some(Severity::Error));
    assert_eq!(severity(job(V1).allow(Code::NoHostnames)), None);
}

#[test]
fn it_explains_a_tenant_and_follows_a_hostname() {
    let job = values(V3).state(source(V3, "snapshot.yaml")).tenant("team-pay");
    let tenants = tenantgate::explain(&job).unwrap().tenants;
    let internal = tenants.iter().find(|row| row.gateway.as_deref() == Some("team-pay/internal")).unwrap();
    assert_eq!(internal.certificates[0].dns_names, ["admin.pay.example.org"]);

    let explanation = tenantgate::explain_host(&job, "brand.example").unwrap();
    assert_serialises_to(V3, "reports/explain.json", &explanation);
    let paths = explanation.host.unwrap().paths;
    let secure = paths.iter().find(|path| path.listener.port == 443).unwrap();
    assert_eq!((secure.covered, secure.backends[0].name.as_str()), (Some(true), "app"));
}

#[test]
fn it_plans_both_steps_of_a_move() {
    let job = values(V3).state(source(V3, "snapshot.yaml")).wait_for_certificates().tenant("team-pay");
    let plan = tenantgate::plan(&job, &Change::new().set("publishing.certificates.solver=dns01")).unwrap();
    assert_serialises_to(V3, "reports/plan.json", &plan);
    let old_certificate = plan.second_step.iter().find(|change| change.name == "web-www-f747903a-tls");
    assert_eq!(old_certificate.unwrap().action, Action::Delete);
}

#[test]
fn it_plans_other_values_other_objects_and_another_class() {
    let change = Change::new()
        .values(Source::new("to.yaml", "publishing: {certificates: {solver: dns01}}").unwrap())
        .move_tenant("tenant-acme", "edge-tunnel");
    let tenants = tenantgate::plan(&job(V1), &change).unwrap().tenants;
    let mode = |tenant| tenants.iter().find(|row| row.namespace == tenant).unwrap().after.cert_mode;
    assert_eq!([mode("tenant-acme"), mode("tenant-globex")], [Some("edge"), Some("dns01")]);

    let plan = tenantgate::plan(&job(V3), &Change::new().input(source(V3, "loop.yaml"))).unwrap();
    let stopped = plan.hostnames.iter().find(|row| !row.works).unwrap();
    assert_eq!((stopped.hostname.as_str(), stopped.code), ("www.pay.example.org", Some(Code::RedirectLoop)));
}

#[test]
fn it_plans_a_removal_between_two_jobs() {
    let before = job(V2).input(source(V2, "late-routes.yaml"));
    let changes = tenantgate::plan_between(&before, &job(V2)).unwrap().changes;
    let set = changes.iter().find(|change| change.kind == "ListenerSet").unwrap();
    assert_eq!((set.action, set.namespace.as_deref()), (Action::Delete, Some("team-web")));
}

#[test]
fn it_tells_the_three_errors_apart() {
    let Err(Error::Refused(findings)) = tenantgate::render(&job(V1).deny_warnings()) else { panic!() };
    assert!(findings[0].is_error() && findings[0].to_string().starts_with("error["));

    let Err(Error::Unreadable { file, line, .. }) = Source::new("f", &b"\n\xff"[..]) else { panic!() };
    assert_eq!((file.as_str(), line), ("f", Some(2)));

    let Err(Error::Usage(message)) = tenantgate::check(&job(V1).allow(Code::BlankClass)) else { panic!() };
    assert!(message.contains("blank-class"));
}

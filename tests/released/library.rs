//! A program that names every public item of each release, with the type that it had.

use std::collections::{BTreeSet, HashSet};
use std::fmt::{Debug, Display};
use std::hash::Hash;

use serde::Serialize;
use tenantgate::explanation::{self, Certificate, Host, Listener, Live, Path, Ready, Route, Tenant, Why};
use tenantgate::planned::{
    self, Action, Note, ObjectChange, RouteChange, RouteState, TenantChange, TenantState,
};
use tenantgate::{
    Change, Check, Code, Emit, Error, Explanation, Finding, Job, Plan, Rendered, Severity, Source,
};

use crate::release::{Release, V1, V2};

fn source(release: Release, name: &str) -> Source {
    Source::new(name, release.stored(name)).unwrap()
}

fn job(release: Release) -> Job {
    Job::new().input(source(release, "input.yaml")).values(source(release, "values.yaml"))
}

/// Compiles only while the struct has each field with that type.
macro_rules! has_fields {
    ($($type:ty { $($field:ident: $field_type:ty),* })*) => {
        $(let _ = |value: &$type| { $(let _: &$field_type = &value.$field;)* };)*
    };
}

fn is_value<T: Clone + Debug + Send + Sync + 'static>() {}
fn is_report<T: Clone + Debug + Serialize + Send + Sync + 'static>() {}
fn is_key<T: Copy + Debug + Display + Ord + Serialize>() {}
fn has_default<T: Default>() {}
fn is_comparable<T: Eq>() {}
fn is_hashable<T: Hash>() {}
fn is_error<T: std::error::Error + Send + Sync + 'static>() {}

/// The items of version 1. It is enough that this compiles.
const _: fn() = || {
    has_fields! {
        Rendered { manifests: String, warnings: Vec<Finding> }
        Check { version: u32, findings: Vec<Finding> }
        Finding {
            code: Code, severity: Severity, tenant: Option<String>, message: String, help: String,
            file: Option<String>, line: Option<usize>, column: Option<usize>, template: Option<String>
        }
        explanation::Explanation {
            version: u32, findings: Vec<Finding>, tenants: Vec<Tenant>, routes: Vec<Route>, host: Option<Host>
        }
        Tenant {
            namespace: String, parent: Option<String>, apex: Option<String>, owner: Option<String>,
            gateway: Option<String>, gateway_class_name: Option<String>, cert_mode: Option<&'static str>,
            refused: Option<Code>, ready: Ready, listeners: Vec<Listener>, certificates: Vec<Certificate>,
            inherited_listeners: Vec<Listener>, wildcard_replica: bool, why: Why
        }
        Ready { status: &'static str, reason: &'static str }
        Why { class: Option<String>, mode: Option<String>, unread: Vec<&'static str> }
        Listener { name: String, port: u16, protocol: &'static str, hostname: Option<String>, secret: Option<String> }
        Certificate { name: String, dns_names: Vec<String> }
        Route {
            kind: &'static str, namespace: String, name: String, gateway: String, accepted: bool,
            reason: &'static str, listeners: Vec<String>
        }
        Host { name: String, tenant: Option<String>, paths: Vec<Path> }
        Path {
            gateway: String, gateway_class_name: String, listener: Listener, tls_ends: &'static str,
            certificate: Option<String>, covered: Option<bool>, routes: Vec<Route>
        }
        planned::Plan {
            version: u32, findings: Vec<Finding>, changes: Vec<ObjectChange>, tenants: Vec<TenantChange>,
            routes: Vec<RouteChange>, notes: Vec<Note>, summary: String
        }
        ObjectChange {
            action: Action, kind: &'static str, namespace: Option<String>, name: String, why: String,
            listeners: Vec<String>
        }
        TenantChange { namespace: String, before: TenantState, after: TenantState }
        TenantState { gateway_class_name: Option<String>, cert_mode: Option<&'static str>, refused: Option<Code> }
        RouteChange {
            kind: &'static str, namespace: String, name: String, gateway: String, before: RouteState, after: RouteState
        }
        RouteState { accepted: bool, reason: Option<&'static str> }
        Note { topic: &'static str, text: String, commands: Vec<String> }
    }
    let _: fn(&Job) -> Result<Rendered, Error> = tenantgate::render;
    let _: fn(&Job) -> Result<Check, Error> = tenantgate::check;
    let _: fn(&Job) -> Result<Explanation, Error> = tenantgate::explain;
    let _: fn(&Job, &str) -> Result<Explanation, Error> = tenantgate::explain_host;
    let _: fn(&Job, &Change) -> Result<Plan, Error> = tenantgate::plan;
    let _: fn() -> std::process::ExitCode = tenantgate::run_command_line;
    let _: [fn(Code) -> &'static str; 2] = [Code::name, Code::summary];
    let _ = [Emit::Objects, Emit::TenantGateway, Emit::All];
    let _ = [Action::Create, Action::Update, Action::Delete, Action::Keep];
    is_value::<(Job, Change, Source, Rendered, Emit)>();
    is_report::<(Check, Explanation, Plan, Finding)>();
    is_report::<(Tenant, Ready, Why, Listener, Certificate, Route, Host, Path)>();
    is_report::<(Action, ObjectChange, TenantChange, TenantState, RouteChange, RouteState, Note)>();
    is_key::<Code>();
    is_key::<Severity>();
    has_default::<(Job, Change, Emit, Why, TenantState, RouteState)>();
    is_comparable::<(Emit, Action, TenantState, RouteState)>();
    is_hashable::<(Code, TenantState)>();
    is_error::<Error>();
};

/// The items that version 2 added. It is enough that this compiles.
const _: fn() = || {
    has_fields! {
        Route { parent_kind: Option<&'static str>, live: Option<Live> }
        Live { accepted: bool, reason: &'static str }
        Path { listener_set: Option<String>, listener_is_live: Option<bool> }
        Plan { skipped: Vec<String> }
        RouteChange { parent_kind: Option<&'static str> }
    }
    let _: fn(&Job, &Job) -> Result<Plan, Error> = tenantgate::plan_between;
    is_report::<Live>();
};

#[test]
fn every_code_is_still_a_variant() {
    use Code::*;
    #[rustfmt::skip]
    let of_version_1 = [
        ValuesMissing, NamespaceMissing, ApexMissing, InvalidValue, InvalidName, CommaInClassName, NonStringClass,
        BlankClass, ClassNotSelectable, PublishingClassMismatch, UnsupportedSolver, UnsupportedDns01Provider,
        UnsupportedIssuer, Dns01SettingMissing, TenantNamespaceAttached, DuplicateObject, ForeignObject,
        ControllerOwnsGateway, TooManyListeners, TooManyCertificateNames, ClassNotInstalled, EdgeClassUnknown,
        EdgeClassTerminatesLocally, ClassLacksTlsroute, EndpointUnpublished, RouteNotAccepted, HostnameConflict,
        HostnameOutsideApex, ChildApexOutside, HostnameNotCovered, PlaintextRoute, PassthroughOverlapsWildcard,
        NoHostnames, ListenerDropped, NamespaceNotLabelled, SolverPinMismatch, WildcardSecretMissing,
        LeftoverSecret, AcmeRateLimit, GatewayClassIgnored, CertModeOverridden, ValuesIgnored, UnknownKey,
        NothingToRender,
    ];
    #[rustfmt::skip]
    let of_version_2 = [
        HostnameUnpublished, FieldIgnored, Dns01Credentials, ChallengeNotAdmitted, NameNotIssuable,
        NamespaceNotAttached, HostlessRoute, ApexConflict, ApexNotGranted, RouteShadowed, ListenerConflict,
        ListenerSetNotAllowed, GatewayStale, RouteDetached, ReleaseNotExpanded,
    ];
    let all: HashSet<Code> = Code::ALL.iter().copied().collect();
    for (release, variants) in [(V1, &of_version_1[..]), (V2, &of_version_2[..])] {
        let listed: String = variants.iter().map(|code| format!("{} {code}\n", code.severity())).collect();
        assert_eq!(listed, release.stored("codes.txt"));
        assert!(
            variants.iter().all(|code| all.contains(code) && code.name().parse::<Code>().unwrap() == *code)
        );
    }
}

#[test]
fn a_job_takes_every_option() {
    let job = job(V1)
        .set("publishing.certificates.solver=http01")
        .state(source(V1, "snapshot.yaml"))
        .namespace(String::from("tenant-acme"))
        .tenant("tenant-acme")
        .emit(Emit::Objects)
        .deny(Code::ListenerDropped)
        .allow(Code::NoHostnames);
    let rendered = tenantgate::render(&job).unwrap();
    assert!(
        rendered.manifests.len() > 100 && V1.stored("folder/tenant-acme.yaml").ends_with(&rendered.manifests)
    );
    assert_eq!(tenantgate::explain(&job).unwrap().tenants[0].cert_mode, Some("http01"));
    let host = tenantgate::explain_host(&job, "shop.acme.example.org").unwrap().host.unwrap();
    assert_eq!(host.tenant.as_deref(), Some("tenant-acme-shop"));
}

#[test]
fn a_change_takes_every_option() {
    let change = Change::new()
        .values(source(V1, "values.yaml"))
        .set("publishing.certificates.solver=dns01")
        .input(source(V1, "input.yaml"))
        .move_tenant("tenant-acme", String::from("edge-tunnel"));
    let modes: BTreeSet<_> =
        tenantgate::plan(&job(V1), &change).unwrap().tenants.iter().map(|row| row.after.cert_mode).collect();
    assert_eq!(modes, [Some("dns01"), Some("edge")].into());
}

#[test]
fn a_job_with_a_registry_renders_the_stored_stream() {
    assert_eq!(tenantgate::render(&job(V2)).unwrap().manifests, V2.stored("streams/http01.yaml"));
}

#[test]
fn a_plan_between_two_jobs_shows_a_removal() {
    let before = job(V2).input(source(V2, "late-routes.yaml"));
    let changes = tenantgate::plan_between(&before, &job(V2)).unwrap().changes;
    let set = changes.iter().find(|change| change.kind == "ListenerSet").unwrap();
    assert_eq!((set.action, set.namespace.as_deref()), (Action::Delete, Some("team-web")));
}

#[test]
fn each_error_keeps_its_shape() {
    let Err(Error::Refused(findings)) = tenantgate::render(&job(V1).deny_warnings()) else { panic!() };
    assert!(findings[0].is_error() && findings[0].severity == Severity::Error);
    assert!(findings[0].to_string().starts_with("error["));
    assert_eq!(tenantgate::check(&job(V1)).unwrap().findings[0].severity, Severity::Warning);

    let Err(Error::Unreadable { file, line, reason, .. }) = Source::new("f", &b"\n\xff"[..]) else {
        panic!()
    };
    let (_, _): (&String, &String) = (&file, &reason);
    assert_eq!((file.as_str(), line), ("f", Some(2usize)));

    let Err(Error::Usage(message)) = tenantgate::check(&job(V1).allow(Code::BlankClass)) else { panic!() };
    assert!(message.contains("blank-class"));
}

//! Every code has help, a case that raises it, and a near case that does not.

use tenantgate::{Code, Job, Severity};

use crate::support::build::*;
use crate::support::repository;
use crate::{assert_golden, codes, job, source, tenantgate, with_state};

const DNS01: &str = "publishing.certificates.solver=dns01";
const WILDCARD: &str = "publishing.certificates.wildcardSecretName=wildcard-tls";

fn class(name: &str, controller: &str, features: &str) -> String {
    object(
        GATEWAY_API,
        "GatewayClass",
        name,
        &format!("spec: {{controllerName: {controller}}}\nstatus: {{supportedFeatures: [{features}]}}"),
    )
}

fn classes(names: &[&str]) -> String {
    names.iter().map(|name| class(name, "example.org/any", "")).collect()
}

fn acme() -> String {
    tenant("tenant-root/acme", "gateway: true")
}

fn root() -> String {
    tenant("tenant-root/root", "gateway: true")
}

fn children(count: usize, host: fn(usize) -> String) -> String {
    (0..count).map(|n| tenant(&format!("tenant-acme/c{n}"), &format!("host: {}", host(n)))).collect()
}

fn routes(count: usize) -> String {
    (0..count)
        .map(|n| {
            route(&format!("tenant-acme/r{n}"), "tenant-acme, port: 443", &format!("h{n}.acme.example.org"))
        })
        .collect()
}

/// The job that raises `code` if `on`, and otherwise one that just misses it.
fn case(code: Code, on: bool) -> Job {
    let pick = |raises: &'static str, near: &'static str| if on { raises } else { near };
    let set = |input: &str, base: &str, raises, near| job(input).set(base).set(pick(raises, near));
    let app = |parent: &str, hostnames: &str| {
        acme() + &tenant("tenant-acme/shop", "") + &route("tenant-acme-shop/app", parent, hostnames)
    };
    let snapshot = object("tenantgate/v1alpha1", "Snapshot", "cluster", "spec: {listed: [Secret]}");
    match code.name() {
        "listener-conflict" | "listener-set-not-allowed" => {
            let (from, port) = if code == Code::ListenerConflict {
                ("Same", pick("80", "81"))
            } else {
                (pick("None", "Same"), "81")
            };
            let listeners = |port| format!("listeners: [{{name: a, protocol: HTTP, port: {port}}}]");
            let gateway =
                format!("spec: {{allowedListeners: {{namespaces: {{from: {from}}}}}, {}}}", listeners("80"));
            let set = format!("spec: {{parentRef: {{name: g}}, {}}}", listeners(port));
            job(&(object(GATEWAY_API, "Gateway", "infra/g", &gateway)
                + &object(GATEWAY_API, "ListenerSet", "infra/s", &set)))
        }
        "route-detached" | "gateway-stale" => {
            let routes = app("tenant-acme", "shop.acme.example.org");
            let live = crate::render(&job(&routes)).replace("kind: Tenant\n", "kind: Other\n");
            let moved =
                tenant("tenant-root/acme", pick("gateway: true, host: new.example.org", "gateway: true"));
            with_state(&(moved + &tenant("tenant-acme/shop", "")), &live)
        }
        "move-waits" | "certificate-not-issued" => {
            let routes = app("tenant-acme", "shop.acme.example.org");
            let live = crate::issued(&crate::render(&job(&routes).tenant("tenant-acme"))) + &routes;
            let moved = with_state(&routes, &live).set(DNS01);
            if on == (code == Code::MoveWaits) { moved } else { moved.without_waiting() }
        }
        "setting-dropped" => {
            let id = "tenant-acme/cozystack-gateway-tls, labels: {cozystack.io/managed-by: tenantgate}";
            let spec = format!("spec: {{secretName: cozystack-gateway-tls{}}}", pick(", duration: 720h", ""));
            job(&(acme() + &object(CERT_MANAGER, "Certificate", id, &spec))).set(DNS01)
        }
        "cilium-kinds-differ" => {
            let name = pick("envoy", "cilium");
            let input =
                request(&format!("gatewayClassName: {name}, tlsPassthroughServices: [db]")) + &routes(1);
            with_state(&input, &class(name, "io.cilium/gateway-controller", ""))
        }
        "values-missing" if on => Job::new().input(source("input.yaml", &request(""))),
        "values-missing" => {
            Job::new().input(source("input.yaml", &request(""))).values(source("empty.yaml", ""))
        }
        "namespace-missing" if on => job(&tenant("acme", "gateway: true")),
        "namespace-missing" => job(&tenant("acme", "gateway: true")).namespace("tenant-root"),
        "apex-missing" => job(&acme()).set(pick("publishing.host=null", "publishing.host=example.net")),
        "invalid-value" => job(&tenant("tenant-root/acme", pick("gateway: 'true'", "gateway: True"))),
        "invalid-name" => job(&tenant(
            "tenant-root/acme",
            pick("gateway: true, host: 'https://a.example'", "gateway: true, host: A.example."),
        )),
        "comma-in-class-name" => job(&acme())
            .set(pick("gateway.edgeTerminatedClasses={a\\,b}", "_cluster.gateway-edge-classes=a\\,b")),
        "non-string-class" => job(&request(pick("gatewayClassName: no", "gatewayClassName: 'no'"))),
        "blank-class" => job(&request(pick("gatewayClassName: ' '", "gatewayClassName: ''"))),
        "class-not-selectable" => {
            job(&request(pick("gatewayClassName: internal", "gatewayClassName: ' envoy '")))
        }
        "publishing-class-mismatch" => job(&tenant(
            "tenant-root/root",
            pick("gateway: true, gatewayClass: edge-tunnel", "gateway: true, gatewayClass: envoy"),
        )),
        "unsupported-solver" => set(&acme(), "_cluster.solver=x", "", WILDCARD),
        "unsupported-dns01-provider" => set(&acme(), "_cluster.dns01-provider=x", DNS01, ""),
        "unsupported-issuer" => set(&acme(), "_cluster.issuer-name=x", "", "gateway.className=edge-tunnel"),
        "dns01-setting-missing" => set(
            &acme(),
            "_cluster.solver=dns01,_cluster.dns01-provider=route53",
            "",
            "_cluster.dns01-route53-region=x",
        ),
        "tenant-namespace-attached" => {
            job(&request(pick("attachedNamespaces: [tenant-beta]", "attachedNamespaces: [tenants]")))
        }
        "duplicate-object" => job(&(acme()
            + &tenant("tenant-acme/shop", "")
            + &tenant(pick("tenant-root/acme-shop", "tenant-root/shop"), ""))),
        "foreign-object" => set(
            &(acme() + &object(CERT_MANAGER, "Issuer", "tenant-acme/cozystack-gateway", "")),
            "",
            DNS01,
            WILDCARD,
        ),
        "controller-owns-gateway" => {
            let owner = "tenant-acme/cozystack, ownerReferences: [{kind: TenantGateway, name: cozystack, controller: true}]";
            let job = with_state(&request(""), &object(GATEWAY_API, "Gateway", owner, ""));
            job.emit(if on { tenantgate::Emit::All } else { tenantgate::Emit::TenantGateway })
        }
        "too-many-listeners" => job(&(acme() + &routes(if on { 64 } else { 63 }))),
        "too-many-certificate-names" => {
            job(&(acme() + &children(if on { 50 } else { 49 }, |n| format!("c{n}.x.acme.example.org"))))
                .set(DNS01)
        }
        "class-not-installed" => {
            with_state(&acme(), &classes(&["cilium", "edge-tunnel", pick("envoy2", "envoy")]))
        }
        "edge-class-unknown" => job(&acme())
            .set(pick("gateway.edgeTerminatedClasses={edge-tunel}", "gateway.edgeTerminatedClasses={envoy}")),
        "edge-class-terminates-locally" => {
            let installed = classes(&["cilium"])
                + &class("edge-tunnel", pick("io.cilium/gateway-controller", "a.b/c"), "");
            with_state(&acme(), &installed)
        }
        "class-lacks-tlsroute" => with_state(
            &request("tlsPassthroughServices: [db]"),
            &class("cilium", "a.b/c", pick("{name: HTTPRoute}", "HTTPRoute, TLSRoute")),
        ),
        "endpoint-unpublished" => set(&root(), "gateway.className=edge-tunnel", "gateway.enabled=true", ""),
        "route-not-accepted" => job(&app(
            pick("tenant-acme, sectionName: edge", "tenant-acme, sectionName: https"),
            "shop.acme.example.org",
        ))
        .set(DNS01),
        "hostname-conflict" => job(&(app("tenant-acme", "shop.acme.example.org")
            + &route(pick("tenant-acme/b", "tenant-acme-shop/b"), "tenant-acme", "shop.acme.example.org"))),
        "hostname-outside-apex" => {
            job(&app("tenant-acme", pick("workshop.acme.example.org", "work.shop.acme.example.org")))
        }
        "child-apex-outside" => {
            job(&(acme()
                + &tenant("tenant-acme/shop", pick("host: shop.example", "host: a.b.acme.example.org"))))
        }
        "hostname-not-covered" => {
            job(&app("tenant-acme", pick("a.b.shop.acme.example.org", "b.shop.acme.example.org"))).set(DNS01)
        }
        "plaintext-route" => job(&(acme()
            + &route(
                "tenant-acme/www",
                pick("tenant-acme", "tenant-acme, sectionName: http"),
                "www.acme.example.org",
            ))),
        "passthrough-overlaps-wildcard" => {
            set(&request("tlsPassthroughServices: [db]"), DNS01, "", "gateway.className=envoy")
        }
        "no-hostnames" => job(&(acme() + &routes(usize::from(!on)))),
        "listener-dropped" => {
            let live =
                tenantgate::render(&job(&(acme() + &routes(1))).tenant("tenant-acme")).unwrap().manifests;
            with_state(&acme(), &live).set(pick("", DNS01))
        }
        "namespace-not-labelled" => with_state(
            &acme(),
            &object(
                "v1",
                "Namespace",
                pick("tenant-acme", "tenant-acme, labels: {namespace.cozystack.io/gateway: tenant-acme}"),
                "",
            ),
        ),
        "solver-pin-mismatch" => {
            let spec = "spec: {acme: {server: ca.example, solvers: [{http01: {gatewayHTTPRoute: {parentRefs: [{name: cozystack, namespace: tenant-root, sectionName: http}]}}}]}}";
            with_state(&root(), &object(CERT_MANAGER, "ClusterIssuer", "theirs", spec))
                .set(pick("gateway.className=edge-tunnel", ""))
        }
        "wildcard-secret-missing" => {
            with_state(&acme(), &snapshot.replace("Secret", pick("Secret", "Issuer"))).set(WILDCARD)
        }
        "leftover-secret" => {
            with_state(&acme(), &tls_secret("tenant-acme/cozystack-gateway-tls")).set(pick("", DNS01))
        }
        "acme-rate-limit" => job(&(acme() + &routes(if on { 51 } else { 50 }))),
        "gateway-class-ignored" => {
            job(&tenant("tenant-root/acme", pick("gatewayClass: envoy", "gatewayClass: ''")))
        }
        "cert-mode-overridden" => job(&request(pick("certMode: dns01", "certMode: http01"))),
        "values-ignored" => job(&object(
            "tenantgate/v1alpha1",
            "ClusterValues",
            "c",
            pick(
                "spec: {values: {_cluster: {solver: dns01}}}",
                "spec: {values: {_cluster: {solver: http01}}}",
            ),
        )),
        "unknown-key" => job(&acme()).set(pick("gateway.classname=x", "gateway.http2=x")),
        "nothing-to-render" => job(&tenant("tenant-root/acme", pick("gateway: false", "gateway: true"))),
        "hostname-unpublished" => with_state(&acme(), &routes(if on { 64 } else { 63 })),
        "field-ignored" => job(&request(pick("issuerName: corp-ca", "issuerName: letsencrypt-prod")))
            .set("_cluster.issuer-name=letsencrypt-stage"),
        "dns01-credentials" => set(
            &acme(),
            "_cluster.solver=dns01,_cluster.dns01-provider=route53,_cluster.dns01-route53-region=x,_cluster.dns01-route53-secret-name=s",
            "",
            "_cluster.dns01-route53-access-key-id=k",
        ),
        "challenge-not-admitted" => job(&(root()
            + &object(
                CERT_MANAGER,
                "ClusterIssuer",
                "le, labels: {cozystack.io/managed-by: tenantgate}",
                "spec: {acme: {server: ca.example}}",
            )
            + &object(
                CERT_MANAGER,
                "Certificate",
                pick("default/c", "tenant-root/c"),
                "spec: {issuerRef: {kind: ClusterIssuer, name: le}}",
            )))
        .set("gateway.enabled=true"),
        "name-not-issuable" => {
            job(&app("tenant-acme", pick("pr--1.shop.acme.example.org", "xn--1.shop.acme.example.org")))
        }
        "namespace-not-attached" => with_state(
            &request(pick("attachedNamespaces: []", "attachedNamespaces: [tools]")),
            &object("v1", "Namespace", "tools, labels: {namespace.cozystack.io/gateway: tenant-acme}", ""),
        ),
        "policy-stale" => {
            let printed = crate::tenantgate(&["policy", "-f", "-"], OWN_VALUES).ok();
            let host = pick("new.corp.example", "pay.corp.example");
            crate::own_job("")
                .state(source("state.yaml", &printed))
                .set(format!("tenantgate.tenants.team-pay.host={host}"))
        }
        "hostless-route" => job(&app("tenant-acme", pick("", "shop.acme.example.org"))).set(DNS01),
        "apex-conflict" => job(&(acme()
            + &tenant("tenant-root/beta", pick("host: b.acme.example.org", "host: bacme.example.org")))),
        "apex-not-granted" => job(&request(""))
            .namespace("tenant-acme")
            .set(pick("_namespace.host=me.example.org", "_namespace.host=example.org")),
        "route-shadowed" => {
            job(&app(pick("tenant-acme, sectionName: https", "tenant-acme"), "a.shop.acme.example.org"))
                .set(DNS01)
        }
        other => panic!("{other} has no case"),
    }
}

#[test]
fn each_code_is_raised_by_its_case_and_not_by_the_near_one() {
    // These are about Flux repositories. `unread.rs` and the tests with real tools have their cases.
    let of_repositories = [
        Code::ReleaseNotExpanded,
        Code::KustomizationNotExpanded,
        Code::VariableUnresolved,
        Code::PatchUnused,
    ];
    // `following/` has the cases of these.
    let of_requests = [
        Code::RefNotPermitted,
        Code::BackendMissing,
        Code::SecretMissing,
        Code::IssuerMissing,
        Code::CertificateNotIssuable,
        Code::CertificateConflict,
        Code::CertificateNotReady,
        Code::CertificateExpiring,
        Code::RedirectLoop,
        Code::ConnectionReuse,
        Code::PolicyTargetMissing,
        Code::InvalidObject,
        Code::InvalidListener,
        Code::RouteWithoutParent,
        Code::HttpsMissing,
        Code::NotSupported,
    ];
    // `safe_defaults/` has the cases of these.
    let of_changes = [Code::PolicyDetached, Code::PoliciesUnseen, Code::HostnameRemoved];
    // `ingress/` has the cases of these.
    let of_ingresses = [Code::IngressNotConvertible, Code::IngressMoveUnchecked, Code::AddressChanges];
    // `init/left_out.rs`, `unread.rs` and `shared_names.rs` have the cases of the last three.
    let elsewhere = [
        &of_repositories[..],
        &of_requests,
        &of_changes,
        &of_ingresses,
        &[Code::GatewayLeftOut, Code::Unread, Code::PathNotGranted],
    ]
    .concat();
    for &code in Code::ALL.iter().filter(|code| !elsewhere.contains(code)) {
        let findings = tenantgate::check(&case(code, true)).unwrap().findings;
        let raised: Vec<_> = findings.iter().filter(|finding| finding.code == code).collect();
        assert_eq!(raised.len(), 1, "{code}: {findings:#?}");
        assert!(
            raised[0].file.is_some() && raised[0].line.is_some() && !raised[0].help.is_empty(),
            "{raised:#?}"
        );
        // Each code stops only the commands that `rules` lists for it.
        let rule: serde_json::Value =
            serde_json::from_str(&tenantgate(&["rules", code.name(), "-o", "json"], "").ok()).unwrap();
        let stops = |command: &str| rule["rules"][0]["stops"].as_array().unwrap().contains(&command.into());
        assert!(stops("check") || !raised[0].is_error(), "{code}");
        let others = Code::ALL
            .iter()
            .filter(|other| **other != code && findings.iter().any(|one| one.code == **other));
        match tenantgate::render(&others.copied().fold(case(code, true), Job::warn)) {
            Ok(rendered) => assert!(
                [Code::GatewayStale, Code::PolicyStale].contains(&code)
                    || codes(&rendered.warnings).contains(&code.name()),
                "{code}"
            ),
            Err(_) => {
                assert!(stops("render") && raised[0].is_error(), "{code}")
            }
        }
        let near = tenantgate::check(&case(code, false)).unwrap().findings;
        assert!(!codes(&near).contains(&code.name()), "{code}: {near:#?}");
    }
}

#[test]
fn each_code_is_explained() {
    let catalogue: serde_json::Value =
        serde_json::from_str(&tenantgate(&["rules", "-o", "json"], "").ok()).unwrap();
    let rules = catalogue["rules"].as_array().unwrap();
    assert_eq!(rules.len(), Code::ALL.len());
    let mut seen = std::collections::HashSet::new();
    for (code, rule) in Code::ALL.iter().zip(rules) {
        let [summary, reason, help] =
            ["summary", "reason", "help"].map(|field| rule[field].as_str().unwrap());
        assert!(
            seen.insert(summary) && seen.insert(reason) && seen.insert(help),
            "{code} repeats another text"
        );
        // The pages add the full stops, and put the help after a colon.
        assert!(!summary.ends_with('.') && reason.ends_with('.') && !help.ends_with('.'), "{rule}");
        assert!(summary.starts_with(char::is_uppercase) && help.starts_with(char::is_lowercase), "{rule}");
        let page = tenantgate(&["rules", code.name()], "").ok();
        let expected = format!(
            "{}[{code}] {summary}. {reason} group: {} help: {help}",
            code.severity(),
            rule["group"].as_str().unwrap()
        );
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let (text, example) = page.split_once("An input that raises it").unwrap_or((&page, ""));
        assert_eq!(words(text), expected);
        assert!(example.ends_with(rule["example"].as_str().unwrap_or_default()), "{page}");
    }
    tenantgate(&["rules", "blank-clas"], "").fails(2, "did you mean blank-class?");
}

#[test]
fn the_findings_page_is_current() {
    assert_golden(
        &repository("docs/reference/findings.md"),
        Some(&tenantgate(&["rules", "-o", "markdown"], "").ok()),
    );
}

#[test]
fn one_cause_is_one_finding() {
    let tenants = acme() + &tenant("tenant-root/beta", "gateway: true");
    let snapshot = object("tenantgate/v1alpha1", "Snapshot", "cluster", "spec: {listed: [Secret]}");
    let findings = tenantgate::check(
        &with_state(&tenants, &(classes(&["envoy", "edge-tunnel"]) + &snapshot)).set(WILDCARD),
    )
    .unwrap()
    .findings;
    let seen: Vec<_> = findings.iter().map(|finding| (finding.code, finding.tenant.as_deref())).collect();
    assert_eq!(seen, [(Code::ClassNotInstalled, None), (Code::WildcardSecretMissing, None)]);
}

#[test]
fn deny_and_allow_rank_as_documented() {
    let code = Code::NoHostnames;
    let annotated =
        tenant("tenant-root/acme, annotations: {tenantgate/allow: no-hostnames}", "gateway: true");
    let severity =
        |job: Job| tenantgate::check(&job).unwrap().findings.first().map(|finding| finding.severity);
    assert_eq!(severity(job(&acme())), Some(Severity::Warning));
    assert_eq!(severity(job(&acme()).deny_warnings()), Some(Severity::Error));
    assert_eq!(severity(job(&acme()).deny_warnings().allow(code)), None);
    assert_eq!(severity(job(&annotated).deny_warnings()), None);
    assert_eq!(severity(job(&annotated).allow(code).deny(code)), Some(Severity::Error));
    assert_eq!(severity(job(&(annotated + &root()))), Some(Severity::Warning));
    assert!(matches!(tenantgate::check(&job("").allow(Code::BlankClass)), Err(tenantgate::Error::Usage(_))));
}

#[test]
fn a_gateway_release_is_judged_in_the_reports_only() {
    let id = "tenant-acme/gateway, labels: {apps.cozystack.io/application.kind: Gateway}";
    let release = object(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        id,
        "spec: {values: {gatewayClassName: internal}}",
    );
    assert_eq!(codes(&tenantgate::check(&job(&release)).unwrap().findings), ["class-not-selectable"]);
    assert_eq!(tenantgate::render(&job(&release)).unwrap().manifests, release);
    let with_its_tenant = release + &tenant("tenant-root/acme", "gateway: true, gatewayClass: internal");
    assert_eq!(tenantgate::check(&job(&with_its_tenant)).unwrap().findings.len(), 1);
}

#[test]
fn a_request_in_the_state_is_judged_and_never_fails_a_render() {
    let job = with_state(
        &request("gatewayClassName: edge-tunnel"),
        &tenant("tenant-root/beta", "gateway: true, gatewayClass: internal"),
    );
    assert_eq!(codes(&tenantgate::check(&job).unwrap().findings), ["class-not-selectable"]);
    assert!(!tenantgate::render(&job).unwrap().manifests.contains("beta"));
}

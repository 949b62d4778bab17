//! The `tenantgate:` values, other than the registry.

use serde_json::{Value as Json, json};
use tenantgate::{Code, Emit, Job, Severity};

use crate::support::build::*;
use crate::support::{Folder, each, id, objects};
use crate::{codes, find, findings, job, listeners, messages, own_job, render, source, tenantgate};

const PAY: &str = "team-pay/web";

fn pay(set: &str) -> String {
    render(&own_job(&team_route("team-pay/www", "www.pay.corp.example")).set(set).tenant("team-pay"))
}

#[test]
fn a_wrong_value_gets_its_file_its_line_and_the_nearest_name() {
    let cases = [
        ("gatewayName: web", "gatewayname: web", 4, "did you mean gatewayName?"),
        ("gatewayName: web", "gatewayName: Web", 4, "lower-case"),
        ("'team-*'", "'team-[a]'", 5, "with * for"),
        ("challengeNamespaces: []", "challengeNamespaces: all", 6, "write a YAML list"),
        ("challengeNamespaces: []", "shareWildcard: grants", 6, "did you mean grant?"),
        ("challengeNamespaces: []", "deny: [no-hostname]", 6, "did you mean no-hostnames?"),
        ("challengeNamespaces: []", "allow: [blank-class]", 6, "is always an error"),
        ("challengeNamespaces: []", "acmeEmail: ops", 6, "one address"),
        ("{name: corp-ca}", "{kind: Issuer}", 7, "name the issuer"),
        ("https: 8443", "htps: 8443", 9, "did you mean https?"),
        ("https: 8443", "https: '8443'", 9, "from 1 to 65535"),
        ("https: 8443", "https: 8000", 9, "its own port"),
        ("{ports:", "{annotations: {helm.sh/hook: x}, ports:", 9, "outside tenantgate/"),
        ("extraHosts", "extraHost", 11, "did you mean extraHosts?"),
        ("[pay.brand.example]", "['*.brand.example']", 11, "bare lower-case DNS name"),
        ("parent: team-pay", "parent: team-pey", 12, "did you mean team-pay?"),
        ("parent: team-pay", "parent: team-refunds", 12, "that cycle"),
        ("team-web: {gateway: true}", "team-web: {gateway: true, maxHostnames: -1}", 13, "0 or more"),
        ("team-web:", "Team-web:", 13, "lower-case"),
    ];
    for (right, wrong, line, help) in cases {
        let found = findings(&Job::new().values(source("v.yaml", &OWN_VALUES.replace(right, wrong))));
        let error = &found[0];
        assert_eq!(
            (error.code, error.file.as_deref(), error.line),
            (Code::InvalidValue, Some("v.yaml"), Some(line)),
            "{error}"
        );
        assert!(error.help.contains(help), "{wrong}: {error}");
    }
}

#[test]
fn they_merge_as_helm_merges_and_are_printed() {
    let folder = Folder::new();
    let later =
        folder.write("later.yaml", "tenantgate: {tenants: {team-web: null, team-pay: {maxHostnames: 3}}}");
    let set = "tenantgate.tenants.team-pay.extraHosts[1]=b.example,tenantgate.issuerRef=null";
    let printed =
        tenantgate(&["values", "-f", &folder.write("v.yaml", OWN_VALUES), "-f", &later, "--set", set], "")
            .ok();
    let own = &objects(&printed)[0]["tenantgate"];
    let expected = json!({ "host": "pay.corp.example", "gateway": true, "extraHosts": ["pay.brand.example", "b.example"], "maxHostnames": 3 });
    assert_eq!(
        (&own["tenants"]["team-pay"], own["tenants"].get("team-web"), own.get("issuerRef")),
        (&expected, None, None)
    );
    assert_eq!(tenantgate(&["values", "-f", "-"], &printed).ok(), printed);
}

#[test]
fn carriers_must_agree_on_them_and_cannot_outrank_the_operator() {
    let carrier = |name: &str| {
        object(
            "tenantgate/v1alpha1",
            "ClusterValues",
            name,
            &format!("spec: {{values: {{tenantgate: {{gatewayName: {name}}}}}}}"),
        )
    };
    let alone = Job::new().input(source("input", &(carrier("a") + &carrier("b"))));
    assert_eq!(messages(&alone, "invalid-value"), ["carriers disagree on the tenantgate values"]);
    let rendered =
        tenantgate::render(&job(&(carrier("a") + &request("gatewayClassName: edge-tunnel")))).unwrap();
    assert_eq!(
        (id(&objects(&rendered.manifests)[0]).as_str(), codes(&rendered.warnings)),
        ("Gateway tenant-acme/cozystack", vec!["values-ignored"])
    );
}

#[test]
fn an_issuer_ref_takes_the_place_of_the_tenants_issuer() {
    let unread = "publishing.certificates.issuerName=x,publishing.certificates.dns01.provider=x";
    let output = objects(&pay(unread));
    assert_eq!(each(&output.clone().into(), "kind"), ["Gateway", "Certificate", "HTTPRoute"]);
    assert_eq!(
        output[1]["spec"]["issuerRef"],
        json!({ "group": "cert-manager.io", "kind": "ClusterIssuer", "name": "corp-ca" })
    );
    let solver = json!({ "acme.cert-manager.io/http01-parentrefkind": "Gateway", "acme.cert-manager.io/http01-parentrefname": "web" });
    assert_eq!(output[1]["metadata"]["annotations"], solver);

    let of_class =
        "tenantgate.classes.traefik.issuerRef.name=vault,tenantgate.classes.traefik.issuerRef.kind=Issuer";
    let wildcard = objects(&pay(&format!("{unread},{of_class},{}", MODES[3].1))).swap_remove(1);
    assert_eq!(
        (&wildcard["spec"]["issuerRef"]["name"], &wildcard["metadata"]["annotations"]),
        (&json!("vault"), &Json::Null)
    );
    let names = [
        "pay.corp.example",
        "*.pay.corp.example",
        "pay.brand.example",
        "*.pay.brand.example",
        "*.refunds.pay.corp.example",
    ];
    assert_eq!(wildcard["spec"]["dnsNames"], json!(names));

    let own = pay("tenantgate.issuerRef=null,tenantgate.acmeEmail=ops@corp.example");
    assert_eq!(find(&own, "Issuer team-pay/web-gateway")["spec"]["acme"]["email"], "ops@corp.example");
}

#[test]
fn a_classs_settings_come_and_go_with_the_class() {
    let class = "tenantgate.classes.traefik";
    let first =
        pay(&format!("{class}.annotations.lb\\.example/pool=a,{class}.infrastructure.labels.team=pay"));
    let gateway = find(&first, "Gateway team-pay/web");
    let ports: Vec<&Json> =
        gateway["spec"]["listeners"].as_array().unwrap().iter().map(|listener| &listener["port"]).collect();
    assert_eq!(ports, [8000, 8443]);
    assert_eq!(
        (
            &gateway["metadata"]["annotations"]["lb.example/pool"],
            &gateway["spec"]["infrastructure"]["labels"]["team"]
        ),
        (&json!("a"), &json!("pay"))
    );
    let again = own_job(&(first + &team_route("team-pay/www", "www.pay.corp.example"))).tenant("team-pay");
    assert_eq!(render(&again), pay(""));
    assert_eq!(
        codes(&findings(
            &own_job("").set("tenantgate.classes.treafik.ports.http=81").allow(Code::NoHostnames)
        )),
        ["unknown-key"]
    );
}

#[test]
fn a_grpc_route_is_a_route_like_an_http_one() {
    let grpc = route("tenant-acme/rpc", "tenant-acme, port: 443", "rpc.acme.example.org")
        .replace("HTTPRoute", "GRPCRoute");
    let kinds = |job: Job| {
        let gateway = find(&render(&job.set(MODES[3].1)), "Gateway tenant-acme/cozystack");
        each(&gateway["spec"]["listeners"][1]["allowedRoutes"]["kinds"], "kind").join(" ")
    };
    let envoy = request("gatewayClassName: envoy");
    assert_eq!(kinds(job(&envoy)), "HTTPRoute");
    assert_eq!(kinds(job(&envoy).set("tenantgate.isolation=true")), "HTTPRoute GRPCRoute");
    assert_eq!(kinds(job(&(request("") + &grpc))), "HTTPRoute GRPCRoute");
    let job = job(&(envoy + &grpc));
    assert_eq!(listeners(&render(&job), "tenant-acme/cozystack", "hostname"), ["rpc.acme.example.org"]);
    let row = &tenantgate::explain(&job).unwrap().routes[0];
    assert_eq!((row.kind, row.reason), ("GRPCRoute", "Accepted"));
}

/// Cozystack's tenants, of which one inherits a Gateway and has a domain outside it.
fn with_an_outside_domain() -> String {
    tenant("tenant-root/acme", "gateway: true, gatewayClass: envoy")
        + &tenant("tenant-acme/shop", "host: shop.example")
        + &route("tenant-acme/own", "tenant-acme, port: 443", "www.shop.example")
}

#[test]
fn no_unrelated_key_changes_a_gateway() {
    let rendered = |mode: &str, set: &str| {
        render(&job(&with_an_outside_domain()).set(mode).set(set).tenant("tenant-acme"))
    };
    for (_, mode) in MODES {
        for unrelated in ["tenantgate.allow={leftover-secret}", "tenantgate.tenants.elsewhere.gateway=true"] {
            assert_eq!(rendered(mode, unrelated), rendered(mode, mode), "{mode} {unrelated}");
        }
        assert_ne!(
            rendered(mode, &format!("tenantgate.tenants.tenant-acme.gateway=true,{NO_ISOLATION}")),
            rendered(mode, mode),
            "{mode}"
        );
    }
}

/// Version 3 gave every Gateway a registered tenant's listeners as soon as the values had a `tenantgate:` section.
#[test]
fn a_gateway_keeps_the_kinds_and_the_listeners_that_go_beyond_cozystacks() {
    let shape = |job: Job| {
        let gateway = find(&render(&job.tenant("tenant-acme")), "Gateway tenant-acme/cozystack");
        let listeners = gateway["spec"]["listeners"].as_array().unwrap().iter();
        Vec::from_iter(listeners.map(|one| json!([one["name"], one["allowedRoutes"]["kinds"]])))
    };
    for (_, mode) in MODES {
        let plain = || job(&with_an_outside_domain()).set(mode);
        let registered = || {
            plain().set("tenantgate.tenants.tenant-acme.gateway=true,tenantgate.tenants.tenant-acme.host=acme.example.org").set(NO_ISOLATION)
        };
        let live = render(&registered().tenant("tenant-acme"));
        assert_ne!(shape(plain()), shape(registered()), "{mode}");
        assert_eq!(shape(plain().state(crate::source("live.yaml", &live))), shape(registered()), "{mode}");
    }
}

#[test]
fn a_granted_wildcard_needs_no_copy_and_the_grant_goes_with_the_mode() {
    let grant = format!("{},publishing.ingressName=infra,tenantgate.shareWildcard=grant", MODES[2].1);
    let asks = object("gateway.cozystack.io/v1alpha1", "TenantGateway", "team-pay/web", "")
        + &tls_secret("infra/wildcard-tls");
    let output = render(&own_job(&asks).set(&grant));
    let reference =
        &find(&output, "Gateway team-pay/web")["spec"]["listeners"][1]["tls"]["certificateRefs"][0];
    assert_eq!(
        *reference,
        json!({ "group": "", "kind": "Secret", "name": "wildcard-tls", "namespace": "infra" })
    );
    let spec = find(&output, "ReferenceGrant infra/web-team-pay")["spec"].take();
    assert_eq!(
        (&spec["from"][0]["namespace"], &spec["to"]),
        (&json!("team-pay"), &json!([{ "group": "", "kind": "Secret", "name": "wildcard-tls" }]))
    );
    assert_eq!((output.matches(KEY).count(), render(&own_job(&output).set(&grant))), (1, output.clone()));
    assert_eq!(render(&own_job(&output)), render(&own_job(&asks)));
    let plan = tenantgate::plan(
        &own_job("").set(&grant).tenant("team-web"),
        &tenantgate::Change::new().set(MODES[1].1),
    )
    .unwrap();
    assert_eq!(
        (plan.changes[0].kind, plan.changes[0].namespace.as_deref()),
        ("ReferenceGrant", Some("infra"))
    );

    let further =
        object("gateway.cozystack.io/v1alpha1", "TenantGateway", "pay/web-team", "spec: {apex: a.example}");
    assert!(
        messages(&own_job(&further).set(&grant), "duplicate-object")[0].contains("the one for team-pay/web")
    );
}

#[test]
fn the_conventions_decide_whose_namespace_is_whose() {
    let own = |namespace: &str| {
        object(GATEWAY_API, "Gateway", &format!("{namespace}/own"), "spec: {gatewayClassName: internal}")
    };
    let refusal = |namespace: &str| {
        crate::refusal(&own_job(&own(namespace)).set("tenantgate.tenants.shop.gateway=false"))
    };
    assert_eq!(["team-new", "shop"].map(refusal), [["class-not-selectable"]; 2]);
    assert_eq!(["tenant-acme", "infra"].map(refusal), [[""; 0]; 2]);

    let http =
        &find(&pay("tenantgate.challengeNamespaces={certs}"), "Gateway team-pay/web")["spec"]["listeners"][0];
    assert_eq!(
        http["allowedRoutes"]["namespaces"]["selector"]["matchExpressions"][0]["values"],
        json!(["team-pay", "certs"])
    );

    let both = request("attachedNamespaces: [aa, zz]")
        + &route("aa/r", "tenant-acme", "acme.example.org")
        + &route("zz/r", "tenant-acme", "acme.example.org");
    assert!(
        messages(&job(&both).set("tenantgate.platformNamespaces={z?}"), "hostname-conflict")[0]
            .starts_with("HTTPRoute aa/r claims")
    );
}

#[test]
fn the_options_outrank_the_values_deny_and_allow() {
    let severity = |job: Job| findings(&job.tenant("team-web")).first().map(|finding| finding.severity);
    let [deny, allow] =
        ["deny", "allow"].map(|key| own_job("").set(format!("tenantgate.{key}={{no-hostnames}}")));
    assert_eq!([severity(deny.clone()), severity(allow.clone())], [Some(Severity::Error), None]);
    assert_eq!(
        [severity(deny.allow(Code::NoHostnames)), severity(allow.deny(Code::NoHostnames))],
        [None, Some(Severity::Error)]
    );
    assert_eq!(severity(own_job("").set("tenantgate.deny={warnings}")), Some(Severity::Error));
}

#[test]
fn what_cozystacks_controller_cannot_honour_is_refused() {
    let rendered = |set: &str| {
        let entry = "tenantgate.tenants.tenant-acme";
        let set = set
            .replace("ENTRY", &format!("{entry}.gateway=true,{entry}"))
            .replace("CLASS", "tenantgate.classes.cilium");
        tenantgate::render(&job(&request("")).set(set).emit(Emit::TenantGateway))
            .map(|_| ())
            .map_err(|error| error.to_string())
    };
    for (set, named) in [
        ("tenantgate.issuerRef.name=ca", "the issuerRef ca"),
        ("tenantgate.acmeEmail=a@b.example", "tenantgate.acmeEmail"),
        ("tenantgate.challengeNamespaces={a}", "tenantgate.challengeNamespaces"),
        ("tenantgate.platformNamespaces={a}", "tenantgate.platformNamespaces"),
        ("tenantgate.shareWildcard=grant,_cluster.wildcard-secret-name=w", "tenantgate.shareWildcard"),
        ("tenantgate.isolation=true", "tenantgate.isolation"),
        ("CLASS.ports.http=81", "cilium.ports"),
        ("CLASS.annotations.a=b", "cilium.annotations"),
        ("CLASS.infrastructure.labels.a=b", "cilium.infrastructure"),
        ("ENTRY.extraHosts={a.example}", "tenant-acme.extraHosts"),
        ("ENTRY.hostnames={a.example}", "tenant-acme.hostnames"),
        ("ENTRY.maxHostnames=1", "tenant-acme.maxHostnames"),
    ] {
        assert!(rendered(set).unwrap_err().contains(&format!("{named} cannot be honoured")), "{set}");
    }
    assert_eq!(
        rendered(
            "ENTRY.host=acme.example.org,tenantgate.tenantNamespaces={t-*},tenantgate.classes.envoy.ports.http=81"
        ),
        Ok(())
    );
}

#[test]
fn init_prints_values_that_render_without_a_word_of_cozystack() {
    let init = |more: &str| {
        tenantgate(
            &format!("init --host corp.example --class traefik{more}").split(' ').collect::<Vec<_>>(),
            "",
        )
    };
    for more in [" --tenant team-pay --tenant no --issuer corp-ca", " --tenant team-pay"] {
        let job = Job::new()
            .values(source("values", &init(more).ok()))
            .input(source("app", &team_route("team-pay/a", "team-pay.corp.example")));
        let output = render(&job.tenant("team-pay"));
        assert_eq!(listeners(&output, PAY, "hostname"), ["team-pay.corp.example"]);
        assert!(!output.replace("cozystack.io/", "").contains("cozy"), "{output}");
    }
    tenantgate(&["values", "-f", "-"], init("").ok()).ok();
    init(" --tenant Team").fails(2, "--tenant \"Team\" is not a DNS label");
}

#[test]
fn the_schema_describes_every_key_that_is_read() {
    fn undescribed(value: &Json, schema: &Json) -> Vec<String> {
        let inner = |(key, value): (&String, &Json)| match schema["properties"]
            .get(key)
            .or(schema.get("additionalProperties"))
        {
            Some(schema @ Json::Object(_)) => undescribed(value, schema),
            _ => vec![key.clone()],
        };
        value.as_object().into_iter().flatten().flat_map(inner).collect()
    }
    let schema = &objects(&tenantgate(&["schema"], "").ok())[0];
    assert_eq!(undescribed(&objects(OWN_VALUES)[0], schema), [""; 0]);
    assert_eq!(undescribed(&objects(&OWN_VALUES.replace("extraHosts", "extra"))[0], schema), ["extra"]);
    let own = &schema["properties"]["tenantgate"];
    assert_eq!(
        (&own["additionalProperties"], &own["properties"]["shareWildcard"]["enum"]),
        (&json!(false), &json!(["copy", "grant", null]))
    );
}

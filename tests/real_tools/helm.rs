//! `helm template` and `helm lint`, with no cluster.

use crate::support::build::{MODES, OWN_VALUES, VALUES};
use crate::support::{Folder, PROGRAM, command, each, id, objects, repository, run};
use crate::tools::{Helm, VALUES_FILE};

const TENANT: &str = "template acme charts/tenant-gateway -n tenant-acme -f fixtures/platform/values.yaml \
    --set _namespace.host=acme.example.org,hostnames={www.acme.example.org} --post-renderer tenantgate";
const PLATFORM: &str = "template platform charts/platform -n cozy-system -f fixtures/platform/values.yaml \
    -f fixtures/platform/chart-values.yaml";

fn kinds(stream: &str) -> Vec<String> {
    let mut kinds: Vec<String> =
        each(&objects(stream).into(), "kind").into_iter().map(str::to_owned).collect();
    kinds.sort();
    kinds
}

#[test]
fn the_charts_pass_lint_and_their_schemas_catch_slips() {
    for helm in Helm::both(None) {
        helm.run("lint --strict charts/platform charts/tenant-gateway").ok();
        helm.run(&format!("{TENANT} --set attachBy=labels")).fails(1, "attachBy");
        helm.run(&format!("{PLATFORM} --set tenants[0].gatewayClassName=envoy")).fails(1, "gatewayClassName");
    }
}

#[test]
fn each_mode_renders_alike_under_both_majors() {
    let acme = &["Certificate", "Gateway", "HTTPRoute", "Issuer"][..];
    let majors = Helm::both(None);
    for ((mode, set), expected) in
        MODES.into_iter().zip([acme, &["Gateway"], &["Gateway", "HTTPRoute"], acme])
    {
        let [mut three, mut four] = majors.each_ref().map(|helm| {
            let output = helm.run(&format!("{TENANT} --set {set}")).ok();
            assert!(
                kinds(&output) == expected && output.contains(&format!("tenantgate/cert-mode: {mode}")),
                "{output}"
            );
            objects(&output)
        });
        three.sort_by_key(id);
        four.sort_by_key(id);
        assert_eq!(three, four);
    }
}

#[test]
fn a_refusal_reaches_the_user_whole() {
    for helm in Helm::both(None) {
        let refused =
            helm.run(&format!("{TENANT} --set gatewayClassName=internal,publishing.certificates.solver=x"));
        refused.fails(1, "asks for the class \"internal\", which tenants may not select; allowed: cilium, envoy, edge-tunnel");
        refused.fails(1, "error[unsupported-solver]");
        refused.fails(1, "rendered from tenant-gateway/templates/tenantgateway.yaml");
        helm.run(&format!("{TENANT} --set gatewayClassName=false")).fails(1, "error[non-string-class]");
        helm.run(&format!("{TENANT} --post-renderer-args=--values=absent.yaml"))
            .fails(1, "cannot read absent.yaml");
        helm.run("template acme charts/tenant-gateway --set apex=a.example --post-renderer tenantgate")
            .fails(1, "error[values-missing]");
    }
}

#[test]
fn a_chart_cannot_widen_the_operators_allowlist() {
    let folder = Folder::new();
    let widened =
        format!("{TENANT} --set gatewayClassName=internal,gateway.tenantSelectableClasses={{internal}}");
    for helm in Helm::both(None) {
        helm.run(&widened).ok();
        helm.run(&format!("{widened} --post-renderer-args=--values={}", folder.write("values.yaml", VALUES)))
            .fails(1, "class-not-selectable");
    }
}

#[test]
fn hooks_pass_and_an_empty_result_is_no_failure() {
    let folder = Folder::new();
    folder.write("Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    folder.write(
        "templates/carrier.yaml",
        "{apiVersion: tenantgate/v1alpha1, kind: ClusterValues, metadata: {name: c}, spec: {values: {} } }",
    );
    let template = format!("template c {} --post-renderer tenantgate", folder.path(""));
    for helm in Helm::both(None) {
        assert!(kinds(&helm.run(&template).ok()).is_empty());
    }
    let hook = crate::support::build::request("gatewayClassName: cilium")
        .replace("name: cozystack", "annotations: {helm.sh/hook: pre-install}, name: hook");
    folder.write("templates/hook.yaml", &hook);
    let [three, four] = Helm::both(None);
    for helm in [&three, &four] {
        assert_eq!(kinds(&helm.run(&template).ok()), ["TenantGateway"]);
    }
    // Only Helm 4 shows hooks to a post-renderer.
    folder.write("templates/hook.yaml", hook.replace("cilium", "internal"));
    three.run(&template).ok();
    four.run(&template).fails(1, "class-not-selectable");
}

#[test]
fn the_platform_chart_names_a_bad_list_entry() {
    for helm in Helm::both(None) {
        helm.run(&format!("{PLATFORM} --set gateway.tenantSelectableClasses={{a\\,b}}"))
            .fails(1, "gateway.tenantSelectableClasses has the entry \"a,b\"");
        helm.run(&format!("{PLATFORM} --set gateway.edgeTerminatedClasses={{a,true}}"))
            .fails(1, "gateway.edgeTerminatedClasses has the entry true");
    }
}

#[test]
fn the_platform_charts_secret_says_what_its_values_say() {
    let dns = "publishing.certificates.dns01";
    let everything = format!(
        "publishing.ingressName=tenant-acme,{dns}.provider=rfc2136,{dns}.cloudflare.secretName=a,{dns}.route53.accessKeyID=b,\
         {dns}.route53.region=c,{dns}.digitalocean.secretKey=d,{dns}.rfc2136.nameserver=e,{dns}.rfc2136.tsigKeyName=f,{dns}.rfc2136.tsigAlgorithm=g"
    );
    let wildcard =
        "publishing.certificates.wildcard=true,publishing.certificates.solver=dns01,gateway.enabled=false";
    for helm in Helm::both(None) {
        for set in [
            &everything,
            wildcard,
            "publishing.certificates.wildcardSecretName=",
            "gateway.attachedNamespaces={a,b}",
        ] {
            let rendered = helm
                .run(&format!(
                    "template p charts/platform -f {VALUES_FILE} --set {set} --post-renderer tenantgate"
                ))
                .ok();
            let secret = objects(&rendered).into_iter().find(|object| object["kind"] == "Secret").unwrap();
            let values = |arguments: &[&str], stdin: String| {
                run(command(PROGRAM).arg("values").args(arguments), stdin).ok()
            };
            assert_eq!(
                values(&["-f", "-"], secret.to_string()),
                values(&["-f", VALUES_FILE, "--set", set], String::new())
            );
        }
    }
}

#[test]
fn helm_holds_values_to_the_printed_schema() {
    let folder = Folder::new();
    folder.write("Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    folder.write("values.schema.json", run(command(PROGRAM).arg("schema"), "").ok());
    let template = format!(
        "template c {} -f {VALUES_FILE} -f {}",
        folder.path(""),
        folder.write("own.yaml", OWN_VALUES)
    );
    for helm in Helm::both(None) {
        helm.run(&template).ok();
        helm.run(&format!("{template} --set tenantgate.tenants.a.gatewayClas=x")).fails(1, "gatewayClas");
    }
}

#[test]
fn both_charts_hand_on_the_tenantgate_values() {
    let folder = Folder::new();
    let own = folder.write("own.yaml", OWN_VALUES);
    for helm in Helm::both(None) {
        let render = |chart: &str, more: &str| {
            helm.run(&format!(
                "template r charts/{chart} -n team-pay -f {own} --post-renderer tenantgate {more}"
            ))
        };
        assert_eq!(kinds(&render("tenant-gateway", "").ok()), ["Gateway", "HTTPRoute"]);
        let without_web =
            render("platform", "--set tenantgate.tenants.team-web=null,createNamespaces=true").ok();
        assert_eq!(kinds(&without_web), ["Gateway", "HTTPRoute", "Namespace", "Namespace", "Secret"]);
        let shared = render("platform", "--set tenantgate.gatewayName=null,tenantgate.issuerRef.name=letsencrypt-prod,clusterIssuers=true").ok();
        assert!(shared.contains("gatewayHTTPRoute") && shared.contains("cozystack-values"), "{shared}");
        render("platform", "--set tenantgate.tenant.a.gateway=true").fails(1, "did you mean tenants?");
    }
}

#[test]
fn the_workflows_pass_actionlint() {
    let folder = Folder::new();
    let of_manual = &crate::support::docs::blocks("docs/guides/pull-requests.md", "workflow")[0];
    let workflows = [
        ".github/workflows/ci.yaml",
        ".github/workflows/release.yaml",
        &folder.write("of-manual.yaml", of_manual),
        "fixtures/flux/ci.yaml",
    ];
    run(crate::tools::tool("actionlint").args(workflows), "").ok();
}

#[test]
fn the_packaged_charts_render_as_their_folders_do() {
    let (helm, folder) = (Helm::new(3, None), Folder::new());
    run(helm.configure(&mut command(repository(".ci/package-charts"))).args(["1.2.3", &folder.path("")]), "")
        .ok();
    for chart in ["platform", "tenant-gateway"] {
        let render = |from: &str| {
            helm.run(&format!("template a {from} -n tenant-root -f {VALUES_FILE} --post-renderer tenantgate"))
                .ok()
        };
        let rendered = render(&folder.path(&format!("{chart}-1.2.3.tgz")));
        assert!(
            rendered.contains("\nkind: Gateway\n") && rendered == render(&format!("charts/{chart}")),
            "{rendered}"
        );
    }
}

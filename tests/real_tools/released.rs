//! What earlier releases stored, under today's charts and on a real API server.

#[path = "../released/compare.rs"]
mod compare;
#[path = "../released/migration.rs"]
mod migration;
#[path = "../released/release.rs"]
mod release;

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use self::compare::{assert_same_policies, is_admission, still_holds};
use self::migration::migrated;
use self::release::{Release, V1, V2, V3};
use crate::cluster::{Cluster, eventually};
use crate::support::{PROGRAM, command, id, objects, run};
use crate::tools::Helm;

#[test]
fn the_released_chart_values_give_the_same_objects() {
    let besides_policies = |all: &[Json]| {
        let mut others: Vec<Json> = all.iter().filter(|object| !is_admission(object)).cloned().collect();
        others.sort_by_key(id);
        others
    };
    let installs = [
        (V1, "platform", "tenant-acme"),
        (V1, "tenant-gateway", "tenant-acme"),
        (V2, "platform", "infra"),
        (V2, "tenant-gateway", "team-pay"),
        (V3, "platform", "infra"),
        (V3, "tenant-gateway", "team-web"),
    ];
    for helm in Helm::both(None) {
        for (release, chart, namespace) in installs {
            let folder = release.folder;
            let output = helm.run(&format!(
                "template r charts/{chart} -n {namespace} -f {folder}/values.yaml \
                 -f {folder}/{chart}-chart-values.yaml --post-renderer tenantgate"
            ));
            let new = objects(&output.ok());
            let old = objects(&migrated(&release.stored(&format!("streams/{chart}-chart.yaml"))));
            assert_eq!(besides_policies(&new), besides_policies(&old), "{folder}: {chart}");
            assert_same_policies(&old, &new);
            assert_eq!(new.iter().any(is_admission), old.iter().any(is_admission), "{folder}: {chart}");
        }
    }
}

/// This value changes no rendered object, so the test reads the ClusterValues that the filter would get.
#[test]
fn protect_live_routes_still_decides_whether_a_detached_route_is_an_error() {
    let helm = Helm::new(3, None);
    for chart in ["platform", "tenant-gateway"] {
        let only_warns = |options: &str| {
            let all = objects(
                &helm.run(&format!("template r charts/{chart} -f {}/values.yaml {options}", V2.folder)).ok(),
            );
            let carrier = json!({ "kind": "ClusterValues", "spec": { "warn": ["route-detached"] } });
            all.iter().any(|object| still_holds(&carrier, object))
        };
        let turned_off = format!("-f {}/{chart}-chart-values.yaml", V2.folder);
        assert_eq!([only_warns(""), only_warns(&turned_off)], [false, true], "{chart}");
    }
}

#[test]
fn a_release_is_still_expanded_with_a_named_chart() {
    let helm = Helm::new(3, None);
    let printed = |arguments: &str| {
        let arguments =
            format!("{arguments} {}/repository --chart tenant-gateway=charts/tenant-gateway", V2.folder);
        objects(&run(helm.configure(&mut command(PROGRAM)).args(arguments.split(' ')), "").ok())
    };
    let ids: Vec<String> = printed("expand").iter().map(id).collect();
    assert!(ids.iter().any(|id| id == "TenantGateway team-pay/cozystack"), "{ids:?}");

    // The registry's `hostnames` would outrank those of the release, so they are taken away.
    let values = format!("-f {}/values.yaml --set tenantgate.tenants.team-pay.hostnames=null", V2.folder);
    let report = printed(&format!("explain {values} --expand -o json")).remove(0);
    let tenant = json!({ "gateway": "team-pay/web", "listeners": [{ "hostname": "shop.pay.example.org" }] });
    assert!(still_holds(&json!({ "tenants": [tenant] }), &report), "{report:#}");
}

#[test]
fn todays_policies_replace_those_of_version_2_and_admit_its_objects() {
    replace_the_policies(V2, &["own-issuer", "tenant-gateway-chart"]);
}

#[test]
fn todays_policies_replace_those_of_version_3_and_admit_its_objects() {
    replace_the_policies(V3, &[]);
}

/// The policies must admit the release's streams of every mode, and `further_streams`.
fn replace_the_policies(release: Release, further_streams: &[&str]) {
    let cluster = Cluster::plain();
    cluster.add_namespaces(&["infra", "team-pay", "team-refunds", "team-web", "team-new"]);
    let try_route = |namespace: &str, hostname: &str| {
        let route = json!({
            "apiVersion": "gateway.networking.k8s.io/v1",
            "kind": "HTTPRoute",
            "metadata": { "name": "probe", "namespace": namespace },
            "spec": { "parentRefs": [{ "name": "web" }], "hostnames": [hostname] },
        });
        cluster.kubectl("create --dry-run=server -f -", &route.to_string())
    };
    let denial = "ValidatingAdmissionPolicy 'tenantgate";
    let uids = || -> Vec<Json> {
        let all = cluster.list("validatingadmissionpolicies,validatingadmissionpolicybindings");
        all.iter().map(|object| object["metadata"]["uid"].clone()).collect()
    };

    // The stored policy denies every name in team-new, which its registry does not have.
    cluster.apply(&release.stored("policy.yaml"));
    eventually(|| {
        let answer = try_route("team-new", "new.example.org");
        if answer.stderr.contains(denial) { Ok(()) } else { Err(format!("not denied: {answer:?}")) }
    });
    cluster.apply(&release.stored("streams/http01.yaml"));
    let stored_uids = uids();

    // Today's policy registers team-new. Once that name is admitted, the stored policy is out of force.
    let today =
        release.printed("policy -f values.yaml --set tenantgate.tenants.team-new.host=new.example.org");
    cluster.apply(&json!({ "apiVersion": "v1", "kind": "List", "items": today }).to_string());
    eventually(|| {
        let answer = try_route("team-new", "new.example.org");
        if answer.status == 0 { Ok(()) } else { Err(answer.stderr) }
    });
    let uids_now = uids();
    assert!(stored_uids.len() == 2 && stored_uids.iter().all(|uid| uids_now.contains(uid)));
    try_route("team-web", "www.pay.example.org").fails(1, denial);

    // The live objects can still be changed and deleted, and those of every mode can be created.
    let live = release.stored("streams/http01.yaml");
    cluster.kubectl("label -f - example.org/changed=true", &live).ok();
    cluster.kubectl("delete -f -", &live).ok();
    let create = |options: &str, stream: &str| {
        let mut stream = objects(&release.stored(&format!("streams/{stream}.yaml")));
        stream.retain(|object| !is_also_served_in_plain_text(object));
        if !stream.is_empty() {
            let list = json!({ "apiVersion": "v1", "kind": "List", "items": stream });
            cluster.kubectl(&format!("create --dry-run=server {options} -f -"), &list.to_string()).ok();
        }
    };
    for (mode, _) in release.modes() {
        create("", mode);
        create("-n team-web", &format!("application-{mode}"));
    }
    further_streams.iter().for_each(|stream| create("", stream));
}

/// A route of the release's input that names neither a port nor a listener. The changelog has the step for it.
fn is_also_served_in_plain_text(object: &Json) -> bool {
    let mut parents = object["spec"]["parentRefs"].as_array().into_iter().flatten();
    ["HTTPRoute", "GRPCRoute"].iter().any(|kind| object["kind"] == *kind)
        && parents.any(|parent| {
            parent["port"].is_null() && parent["sectionName"].is_null() && parent["kind"] != "ListenerSet"
        })
}

#[test]
fn todays_chart_goes_on_with_a_move_that_version_3_began() {
    let stored = |step: &str| {
        ["team-pay", "team-web"].map(|tenant| V3.stored(&format!("move/{step}/{tenant}.yaml"))).concat()
    };
    let issued = json!({ "status": { "conditions": [{ "type": "Ready", "status": "True" }] } });
    for major in [3, 4] {
        let cluster = Cluster::plain();
        cluster.add_namespaces(&["infra", "team-pay", "team-refunds", "team-web"]);
        cluster.add_issuers(&["corp-ca", "internal-ca", "brand-ca"]);
        // Helm 4 removes a listener only if no other field manager owns it.
        let apply_as_helm =
            |objects: &str| cluster.kubectl("apply --server-side --field-manager=helm -f -", objects).ok();
        apply_as_helm(&V3.stored("streams/http01.yaml"));
        let issue_all = || {
            for certificate in cluster.list("certificates -A") {
                let patch = format!("patch -f - --subresource=status --type=merge -p {issued}");
                cluster.kubectl(&patch, &certificate.to_string()).ok();
            }
        };
        let upgrade_gives = |step: &str| {
            let upgrade = format!(
                "upgrade --install platform charts/platform -n infra -f {}/values.yaml --take-ownership \
                 --set publishing.certificates.solver=dns01 --post-renderer tenantgate",
                V3.folder
            );
            cluster.helm(major).run(&upgrade).ok();
            let live = cluster.list("gateways -A");
            assert_eq!(progress(&live), progress(&objects(&stored(step))), "{step}, with Helm {major}");
        };
        issue_all();
        apply_as_helm(&stored("waiting"));
        upgrade_gives("waiting");
        issue_all();
        upgrade_gives("finished");
    }
}

/// What each Gateway waits for, and the hostname and the Secrets of each of its listeners.
fn progress(all: &[Json]) -> BTreeMap<String, Json> {
    let of_listener = |listener: &Json| {
        let secrets = listener["tls"]["certificateRefs"].as_array().into_iter().flatten();
        let secrets = Vec::from_iter(secrets.map(|secret| &secret["name"]));
        (listener["name"].as_str().unwrap().to_owned(), json!([listener["hostname"], secrets]))
    };
    let of_gateway = |gateway: &Json| {
        let listeners =
            Json::from_iter(gateway["spec"]["listeners"].as_array().unwrap().iter().map(of_listener));
        (id(gateway), json!([gateway["metadata"]["annotations"]["tenantgate/waiting-for"], listeners]))
    };
    all.iter().filter(|object| object["kind"] == "Gateway").map(of_gateway).collect()
}

//! Flux's own controllers apply a repository, and `expand` must print the same objects.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::repository::*;
use crate::cluster::{Cluster, eventually, within};
use crate::flux::Controllers;
use crate::support::{id, objects, repository};
use crate::tools::Helm;
use crate::web::{Registry, Web};

const KINDS: &str = "namespaces,crds,configmaps,secrets,deployments,httproutes,kustomizations,helmreleases,\
    gitrepositories,helmrepositories,ocirepositories,artifactgenerators";

/// source-watcher does not run, so nothing acts on an ArtifactGenerator.
const GENERATOR_CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: artifactgenerators.source.extensions.fluxcd.io}
spec:
  group: source.extensions.fluxcd.io
  names: {kind: ArtifactGenerator, plural: artifactgenerators}
  scope: Namespaced
  versions:
  - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

#[test]
fn expand_prints_what_flux_applies() {
    let mut repo = Repository::copy_of(4, "fixtures/flux-features/repository");
    let (web, registry) = (Web::serving(repo.outside.path("")), Registry::start());
    publish(&repo, &web, &registry);

    let cluster = Cluster::plain();
    cluster.apply(GENERATOR_CRD);
    cluster.add_namespaces(&["flux-system"]);
    let _controllers =
        Controllers::start(&cluster, &["source-controller", "kustomize-controller", "helm-controller"]);
    generate_artifact(&repo, &web, &cluster);
    let sync = repo.folder.read("clusters/prod/flux-system/gotk-sync.yaml");
    cluster.kubectl("apply --server-side --field-manager=kustomize-controller -f -", &sync).ok();

    for major in [4, 3] {
        repo.helm = Helm::new(major, None);
        let options = "--source other=$HOME/other --pull 127.0.0.1 --kube-version 1.34.3 \
            --api-versions source.extensions.fluxcd.io/v1beta1";
        let expansion = repo.shell(&format!("tenantgate expand {options} clusters/prod"));
        assert_eq!(expansion.stderr, "");
        let printed = expansion.ok();
        wait_until_ready(&cluster, &objects(&printed));
        // The API server fills in the same defaults as it did for Flux.
        let as_stored =
            objects_of_json(&cluster.kubectl("replace --dry-run=server -o json -f -", &printed).ok());
        let mut live = cluster.list(&format!("{KINDS} -A"));
        live.retain(|object| object["metadata"]["labels"].to_string().contains(".toolkit.fluxcd.io/name\""));
        assert_eq!(as_stored.len(), live.len(), "{:#?}", Vec::from_iter(live.iter().map(id)));
        assert!(live.len() > 70, "{}", live.len());
        let live = comparable(live);
        for (id, printed) in comparable(as_stored) {
            assert_eq!(Some(&printed), live.get(&id), "{id}, with Helm {major}");
        }
    }
    assert_a_selector_sees_the_live_labels(&repo, &cluster);
    assert_both_refuse_an_absolute_chart_path(&repo, &cluster);
}

/// Flux and Helm label the Namespaces that they apply or create.
fn assert_a_selector_sees_the_live_labels(repo: &Repository, cluster: &Cluster) {
    let (mut all, namespaces) = (String::new(), cluster.list("namespaces"));
    for name in ["shop", "charted", "created"] {
        let live = namespaces.iter().find(|one| one["metadata"]["name"] == name).unwrap();
        let labels = &live["metadata"]["labels"];
        assert!(labels.as_object().unwrap().len() > 1, "{live}");
        let selected =
            GATEWAY.replace("from: All", &format!("from: Selector, selector: {{matchLabels: {labels}}}"));
        let both = selected + &web_route(&format!("{name}/{name}"), &format!("{name}.example.org"));
        all += &format!("\n---{}", both.replace("name: web", &format!("name: {name}")));
    }
    repo.folder.write("selectors.yaml", all);
    let verdicts = repo.verdicts("clusters/prod selectors.yaml --source other=$HOME/other --warn all");
    for name in ["shop", "charted", "created"] {
        assert!(verdicts.contains(&format!("{name} Accepted")), "{verdicts:?}");
    }
}

/// Flux takes a leading slash in a Kustomization's path, and not in a chart's.
fn assert_both_refuse_an_absolute_chart_path(repo: &Repository, cluster: &Cluster) {
    let release = release("flux-system/slash", &format!("interval: 1h, {}", chart_at("/charts/app")));
    cluster.apply(&release);
    eventually(|| {
        let status = cluster.list("helmreleases -n flux-system")[0]["status"].to_string();
        status.contains("path is expected to be relative").then_some(()).ok_or(status)
    });
    repo.folder.write("slash.yaml", release);
    assert_eq!(unread(&repo.report(0, "check --expand slash.yaml")), ["fails HelmRelease flux-system/slash"]);
}

/// Serves both git repositories, and three versions of the chart from an index and from the registry.
/// The registry also has the tags `v1.5.0` and `latest`.
fn publish(repo: &Repository, web: &Web, registry: &Registry) {
    let (web, registry) = (web.address, registry.address);
    let other = repository("fixtures/flux-features/other");
    repo.shell(&format!(
        "sed -i 's/web.example/{web}/; s/registry.example/{registry}/' clusters/prod/sources.yaml clusters/prod/*/*.yaml
        git commit -qam addresses && git clone -q --bare . ~/repository
        for version in 1.0.0 1.1.0 2.0.0; do
          helm package charts/app --version $version -d ~/charts
          helm push --plain-http ~/charts/app-$version.tgz oci://{registry}/charts
        done
        helm repo index ~/charts
        helm package charts/app --version v1.5.0 -d ~ && helm push --plain-http ~/app-v1.5.0.tgz oci://{registry}/charts
        manifests=http://{registry}/v2/charts/app/manifests type=application/vnd.oci.image.manifest.v1+json
        curl -fsS -H \"Accept: $type\" $manifests/1.1.0 | curl -fsS -T - -H \"Content-Type: $type\" $manifests/latest
        cp -R {} ~/other && cd ~/other && git init -q -b main && git add . && git commit -qm first",
        other.display()
    ))
    .ok();
}

/// Does by hand what the repository's ArtifactGenerator asks of source-watcher.
fn generate_artifact(repo: &Repository, web: &Web, cluster: &Cluster) {
    let digest = repo.shell(
        "mkdir -p ~/made/common && cp -R split/prod ~/made && cp split/base/kept.yaml ~/made/common
        cp split/single.yaml ~/made/common/renamed.yaml
        tar -czf ~/generated.tar.gz -C ~/made common prod && sha256sum ~/generated.tar.gz | cut -d' ' -f1",
    );
    let (digest, time) = (format!("sha256:{}", digest.ok().trim()), "2026-01-01T00:00:00Z");
    let artifact = json!({
        "apiVersion": "source.toolkit.fluxcd.io/v1",
        "kind": "ExternalArtifact",
        "metadata": { "name": "generated", "namespace": "flux-system" },
        "spec": {},
        "status": {
            "artifact": {
                "url": format!("http://{}/generated.tar.gz", web.address),
                "path": "generated.tar.gz",
                "digest": digest,
                "revision": format!("latest@{digest}"),
                "lastUpdateTime": time,
            },
        },
    });
    cluster.kubectl("apply --server-side -f -", &artifact.to_string()).ok();
    cluster.kubectl("apply --server-side --subresource=status -f -", &artifact.to_string()).ok();
}

fn wait_until_ready(cluster: &Cluster, printed: &[Json]) {
    let is_unit = |object: &&Json| object["kind"] == "Kustomization" || object["kind"] == "HelmRelease";
    let is_ready = |unit: &Json| {
        let mut conditions = unit["status"]["conditions"].as_array().into_iter().flatten();
        conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
    };
    within(std::time::Duration::from_secs(45), std::time::Duration::from_secs(2), || {
        let units = cluster.list("kustomizations,helmreleases -A");
        match units.iter().find(|unit| !is_ready(unit)) {
            Some(unit) => Err(format!("{}: {}", id(unit), unit["status"])),
            None if units.len() < printed.iter().filter(is_unit).count() => {
                Err(format!("only {} exist", units.len()))
            }
            None => Ok(()),
        }
    });
}

/// kubectl prints one after the other.
fn objects_of_json(text: &str) -> Vec<Json> {
    let all = serde_json::Deserializer::from_str(text).into_iter::<Json>().map(Result::unwrap);
    all.flat_map(|one| one["items"].as_array().cloned().unwrap_or_else(|| vec![one])).collect()
}

/// Without the status, and without what Flux, Helm and the API server add to the metadata.
fn comparable(objects: Vec<Json>) -> BTreeMap<String, Json> {
    let is_added = |key: &str| {
        [".toolkit.fluxcd.io/name", "meta.helm.sh/", "app.kubernetes.io/managed-by"]
            .iter()
            .any(|part| key.contains(part))
    };
    let reduce = |mut object: Json| {
        let id = id(&object);
        let own = ["labels", "annotations"].map(|key| {
            let entries = object["metadata"][key].as_object().into_iter().flatten();
            Json::from_iter(
                entries.filter(|(key, _)| !is_added(key)).map(|(key, value)| (key.clone(), value.clone())),
            )
        });
        (object["metadata"], object["status"]) = (json!(own), Json::Null);
        (id, object)
    };
    objects.into_iter().map(reduce).collect()
}

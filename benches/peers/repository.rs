//! A Flux repository, laid out as the large public ones are.

const SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";

/// The files of a repository with `count` Kustomizations. Two are the cluster's own, and each of the others is an
/// application with one route. The applications are spread over eight namespaces.
pub fn files(count: usize) -> Vec<(String, String)> {
    let cluster = kustomization("flux-system", "clusters/prod", "")
        + &kustomization("apps", "apps", DEFAULTS_FOR_ALL)
        + CLUSTER;
    let mut files = Vec::from_iter(SHARED.map(|(name, text)| (name.to_owned(), text.to_owned())));
    files.push(("clusters/prod/all.yaml".into(), cluster));
    for team in 0..8 {
        let apps = Vec::from_iter((2..count).filter(|n| n % 8 == team).map(|n| format!("app{n}/ks.yaml")));
        files.push((
            format!("apps/team{team}/kustomization.yaml"),
            format!("resources: [{}]\n", apps.join(", ")),
        ));
    }
    for n in 2..count {
        let (folder, team) = (format!("apps/team{}/app{n}", n % 8), n % 8);
        let more = format!(
            "  targetNamespace: team{team}\n  components: [../../../../components/backup, ../../../../components/monitor]\n  \
             postBuild: {{substitute: {{APP: app{n}}}}}\n"
        );
        // Three in four are a release, and the others an overlay on a shared base.
        let resource = if n % 4 == 0 { "../../../../base" } else { "release.yaml" };
        let overlay = format!(
            "resources: [{resource}]\nnameSuffix: -n{n}\nconfigMapGenerator: [{{name: settings, literals: [number={n}]}}]\n"
        );
        files.push((
            format!("{folder}/ks.yaml"),
            kustomization(&format!("app{n}"), &format!("{folder}/app"), &more),
        ));
        files.push((format!("{folder}/app/kustomization.yaml"), overlay));
        if n % 4 != 0 {
            files.push((format!("{folder}/app/release.yaml"), release(n)));
        }
    }
    files
}

fn kustomization(name: &str, path: &str, more: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  interval: 1h\n  prune: true\n  {SOURCE}\n  path: ./{path}\n{more}"
    )
}

fn release(n: usize) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web}}\nspec:\n  interval: 1h\n  \
         chart: {{spec: {{chart: ./charts/app, {SOURCE}}}}}\n  values:\n    image: web:{n}\n    host: app{n}.${{DOMAIN}}\n"
    )
}

/// Patches for every Kustomization below, one of which patches every release in turn.
const DEFAULTS_FOR_ALL: &str = "  patches:
    - target: {group: kustomize.toolkit.fluxcd.io, kind: Kustomization}
      patch: |
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: any}
        spec:
          postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}
          patches:
            - target: {group: helm.toolkit.fluxcd.io, kind: HelmRelease}
              patch: |
                apiVersion: helm.toolkit.fluxcd.io/v2
                kind: HelmRelease
                metadata: {name: any}
                spec: {install: {crds: CreateReplace}, upgrade: {remediation: {retries: 2}}}
";

const CLUSTER: &str = "---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1h, url: 'https://git.example.org/platform', ref: {branch: main}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: flux-system}
data: {DOMAIN: example.org}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: public, namespace: network}
spec:
  gatewayClassName: envoy
  listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]
";

/// A Deployment, its Service and its route.
macro_rules! application {
    ($name:literal, $image:literal, $host:literal) => {
        concat!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: ", $name,
            "\nspec:\n  selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n",
            "    spec: {containers: [{name: web, image: '", $image, "'}]}\n",
            "---\napiVersion: v1\nkind: Service\nmetadata:\n  name: ", $name, "\nspec: {ports: [{port: 80}]}\n",
            "---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata:\n  name: ", $name,
            "\nspec:\n  parentRefs: [{name: public, namespace: network}]\n  hostnames: ['", $host, "']\n",
            "  rules: [{backendRefs: [{name: '", $name, "', port: 80}]}]\n"
        )
    };
}

const SHARED: [(&str, &str); 8] = [
    ("base/kustomization.yaml", "resources: [app.yaml]\n"),
    ("base/app.yaml", application!("web", "web", "${APP}.${DOMAIN}")),
    ("charts/app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n"),
    (
        "charts/app/templates/app.yaml",
        application!("{{ .Release.Name }}", "{{ .Values.image }}", "{{ .Values.host }}"),
    ),
    (
        "components/backup/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [all.yaml]\n",
    ),
    (
        "components/backup/all.yaml",
        "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce]}\n---\n\
         apiVersion: volsync.backube/v1alpha1\nkind: ReplicationSource\nmetadata: {name: data}\nspec: {sourcePVC: '${APP}'}\n",
    ),
    (
        "components/monitor/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [all.yaml]\n",
    ),
    (
        "components/monitor/all.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: monitor}\ndata: {url: 'https://${APP}.${DOMAIN}'}\n",
    ),
];

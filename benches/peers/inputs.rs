//! The generated inputs.

pub const VALUES: &str = "\
gateway:
  enabled: true
  tenantSelectableClasses: [envoy, edge-tunnel]
  edgeTerminatedClasses: [edge-tunnel]
publishing:
  host: example.org
";

/// It names neither section nor port, so outside edge it also costs a warning.
pub fn route(namespace: &str, number: usize, apex: &str) -> String {
    format!(
        "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata:\n  name: app{number}\n  \
         namespace: {namespace}\nspec:\n  parentRefs:\n  - name: cozystack\n  hostnames:\n  - app{number}.{apex}\n  \
         rules:\n  - backendRefs:\n    - name: app{number}\n      port: 8080\n"
    )
}

fn tenant(number: usize) -> String {
    let class = ["cilium", "envoy", "cilium", "edge-tunnel"][number % 4];
    format!(
        "apiVersion: apps.cozystack.io/v1alpha1\nkind: Tenant\nmetadata:\n  name: t{number}\n  \
         namespace: tenant-root\nspec:\n  gateway: true\n  gatewayClass: {class}\n"
    )
}

/// Tenants that each own a Gateway and have five routes.
pub fn fleet(tenants: usize) -> Vec<String> {
    let routes =
        |n: usize| (0..5).map(move |r| route(&format!("tenant-t{n}"), r, &format!("t{n}.example.org")));
    (0..tenants).flat_map(|n| std::iter::once(tenant(n)).chain(routes(n))).collect()
}

/// The same, with a Service for every route.
pub fn fleet_with_services(tenants: usize) -> Vec<String> {
    let service = |n: usize| {
        format!(
            "apiVersion: v1\nkind: Service\nmetadata:\n  name: app{}\n  namespace: tenant-t{}\nspec:\n  ports:\n  - port: 8080\n",
            n % 5,
            n / 5
        )
    };
    fleet(tenants).into_iter().chain((0..5 * tenants).map(service)).collect()
}

pub const ASKS_FOR_REGISTRY: &str =
    "apiVersion: tenantgate/v1alpha1\nkind: ClusterValues\nmetadata: {name: all}\nspec: {registry: true}\n";

/// Values with this many registered tenants. One in four inherits the Gateway of the one before it.
pub fn registry(tenants: usize) -> String {
    let entry = |n: usize| match n % 4 {
        3 => format!("    team-{n}:\n      parent: team-{}\n", n - 1),
        _ => format!(
            "    team-{n}:\n      gateway: true\n      extraHosts: [brand{n}.example]\n      hostnames: [team-{n}.example.org, brand{n}.example]\n"
        ),
    };
    let entries: String = (0..tenants).map(entry).collect();
    format!(
        "tenantgate:\n  gatewayName: web\n  isolation: true\n  issuerRef: {{name: ca}}\n  tenants:\n{entries}"
    )
}

/// Gives the documents for some number of tenants or Gateways.
pub type Generator = fn(usize) -> Vec<String>;

/// One namespace with this many Gateways, each with a Certificate and a Secret that are not ours.
pub fn crowded_namespace(gateways: usize) -> Vec<String> {
    let object = |head: &str, name: String, rest: &str| {
        format!("apiVersion: {head}\nmetadata:\n  name: {name}\n  namespace: tenant-acme\n{rest}\n")
    };
    let set = |n: usize| {
        [
            object(
                "gateway.cozystack.io/v1alpha1\nkind: TenantGateway",
                format!("g{n}"),
                &format!("spec:\n  apex: g{n}.example.org"),
            ),
            object(
                "cert-manager.io/v1\nkind: Certificate",
                format!("c{n}"),
                &format!("spec:\n  secretName: c{n}"),
            ),
            object("v1\nkind: Secret", format!("g{n}-gateway-tls"), "type: kubernetes.io/tls"),
        ]
    };
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: tenant-acme\n".to_owned();
    (0..gateways).flat_map(set).chain([namespace]).collect()
}

/// CRDs with the long descriptions and deep schemas of real ones, and one tenant.
pub fn crds(bytes: usize) -> Vec<String> {
    let field = |n: usize| {
        let lines = [
            format!("field{n}:"),
            "  description: |-".into(),
            "    Selects the \"backend\" that requests are sent to, once they have matched.".into(),
            "    It is optional; when it is left out, the controller's default applies.".into(),
            "  maxLength: 253".into(),
            "  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$".into(),
            "  type: string".into(),
        ];
        lines.map(|line| format!("              {line}\n")).concat()
    };
    let fields: String = (0..300).map(field).collect();
    let crd = |n: usize| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: things{n}.example.org\n\
             spec:\n  group: example.org\n  versions:\n  - name: v1\n    schema:\n      openAPIV3Schema:\n        \
             properties:\n          spec:\n            properties:\n{fields}"
        )
    };
    (0..bytes.div_ceil(fields.len())).map(crd).chain([tenant(3)]).collect()
}

pub fn as_stream(documents: &[String]) -> String {
    documents.join("---\n")
}

pub fn as_list(documents: &[String]) -> String {
    let items: String =
        documents.iter().map(|text| format!("- {}\n", text.trim_end().replace('\n', "\n  "))).collect();
    format!("apiVersion: v1\nitems:\n{items}kind: List\n")
}

/// HelmReleases of the chart in the folder `chart`.
pub fn releases(count: usize) -> Vec<String> {
    let release = |n| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: gateway, namespace: tenant-t{n}}}\n\
             spec: {{chart: {{spec: {{chart: chart}}}}, values: {{apex: t{n}.example.org}}}}\n"
        )
    };
    (1..=count).map(release).collect()
}

//! The layouts in which one thing is shared by very many: a Gateway, or a namespace.

pub const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";

/// On top of the usual values, these let routes bring their ListenerSets.
pub const SETS: &str = "\
tenantgate:
  fitRoutes: true
  issuerRef: {name: ca}
  classes: {cilium: {listenerSets: true}}
";

/// The change that `plan` lays over [`hand_written`]. Every route stops being accepted.
pub fn gateway_for_another_domain() -> String {
    hand_written_gateway("example.net")
}

pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str, spec: &str) -> String {
    format!(
        "apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n  namespace: {namespace}\nspec:\n{spec}"
    )
}

pub fn route(namespace: &str, name: &str, parent: &str, hostname: &str) -> String {
    let spec = format!(
        "  parentRefs:\n  - {parent}\n  hostnames:\n  - {hostname}\n  rules:\n  - backendRefs:\n    - name: {name}\n      port: 8080\n"
    );
    object(GATEWAY_API, "HTTPRoute", namespace, name, &spec)
}

/// Tenants that all inherit the root's Gateway. Each has one route, which gets a ListenerSet.
pub fn shared_gateway(tenants: usize) -> Vec<String> {
    let tenant =
        |name: &str, spec: &str| object("apps.cozystack.io/v1alpha1", "Tenant", "tenant-root", name, spec);
    let with_route = |n: usize| {
        [
            tenant(&format!("t{n}"), "  gateway: false\n"),
            route(&format!("tenant-t{n}"), "app", "name: cozystack", &format!("app.t{n}.example.org")),
        ]
    };
    (0..tenants).flat_map(with_route).chain([tenant("root", "  gateway: true\n")]).collect()
}

/// Gateways of one namespace. Each has a ListenerSet there, and a route on that set.
pub fn gateways_with_sets(gateways: usize) -> Vec<String> {
    let with_set = |n: usize| {
        let (name, hostname) = (format!("g{n}"), format!("app.g{n}.example.org"));
        let listener = format!(
            "  - name: https\n    port: 443\n    protocol: HTTPS\n    hostname: {hostname}\n    tls:\n      certificateRefs:\n      - name: {name}\n"
        );
        [
            object(
                "gateway.cozystack.io/v1alpha1",
                "TenantGateway",
                "tenant-acme",
                &name,
                &format!("  apex: {name}.example.org\n"),
            ),
            object(
                GATEWAY_API,
                "ListenerSet",
                "tenant-acme",
                &name,
                &format!("  parentRef:\n    name: {name}\n  listeners:\n{listener}"),
            ),
            route("tenant-acme", &name, &format!("{{kind: ListenerSet, name: {name}}}"), &hostname),
        ]
    };
    (0..gateways).flat_map(with_set).collect()
}

/// One hand-written Gateway with a wildcard, and routes with their Services, ten to a namespace.
pub fn hand_written(routes: usize) -> Vec<String> {
    let with_service = |n: usize| {
        let (namespace, name) = (format!("team{}", n / 10), format!("app{n}"));
        [
            route(&namespace, &name, "{name: public, namespace: network}", &format!("{name}.example.org")),
            object("v1", "Service", &namespace, &name, "  ports:\n  - port: 8080\n"),
        ]
    };
    (0..routes).flat_map(with_service).chain([hand_written_gateway("example.org")]).collect()
}

pub fn hand_written_gateway(domain: &str) -> String {
    let spec = format!(
        "  gatewayClassName: envoy\n  listeners:\n  - name: https\n    port: 443\n    protocol: HTTPS\n    hostname: '*.{domain}'\n    \
         tls:\n      certificateRefs:\n      - name: wildcard\n    allowedRoutes:\n      namespaces:\n        from: All\n"
    );
    object(GATEWAY_API, "Gateway", "network", "public", &spec)
}

//! Small manifests. Each is one document, so they can be concatenated.

pub const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";
pub const CERT_MANAGER: &str = "cert-manager.io/v1";

/// Three classes, of which one is at an edge.
pub const VALUES: &str = "\
gateway:
  tenantSelectableClasses: [envoy, edge-tunnel]
  edgeTerminatedClasses: [edge-tunnel]
publishing:
  host: example.org
";

/// A platform without Cozystack: team-pay owns a Gateway, which team-refunds inherits.
pub const OWN_VALUES: &str = "\
gateway: {className: traefik, tenantSelectableClasses: [edge-tunnel], edgeTerminatedClasses: [edge-tunnel]}
publishing: {host: corp.example}
tenantgate:
  gatewayName: web
  tenantNamespaces: ['team-*']
  challengeNamespaces: []
  issuerRef: {name: corp-ca}
  classes:
    traefik: {ports: {http: 8000, https: 8443}}
  tenants:
    team-pay: {host: pay.corp.example, gateway: true, extraHosts: [pay.brand.example]}
    team-refunds: {host: refunds.pay.corp.example, parent: team-pay}
    team-web: {gateway: true}
";

/// A route to the Gateway of team-pay in [`OWN_VALUES`].
pub fn team_route(id: &str, hostnames: &str) -> String {
    route(id, "team-pay", hostnames).replace("name: cozystack", "name: web")
}

/// Each mode, with the `--set` that puts a tenant without a class into it.
pub const MODES: [(&str, &str); 4] = [
    ("http01", "publishing.certificates.solver=http01"),
    ("edge", "gateway.className=edge-tunnel"),
    ("existingSecret", "publishing.certificates.wildcardSecretName=wildcard-tls"),
    ("dns01", "publishing.certificates.solver=dns01"),
];

/// `id` is `namespace/name` or `name`, and may go on with `, ` and more metadata.
pub fn object(api_version: &str, kind: &str, id: &str, rest: &str) -> String {
    let (id, more) = id.split_at(id.find(',').unwrap_or(id.len()));
    let names = id
        .split_once('/')
        .map_or(id.to_owned(), |(namespace, name)| format!("{name}, namespace: {namespace}"));
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {names}{more}}}\n{rest}\n")
}

pub fn tenant(id: &str, spec: &str) -> String {
    object("apps.cozystack.io/v1alpha1", "Tenant", id, &format!("spec: {{{spec}}}"))
}

/// The TenantGateway of tenant-acme.
pub fn request(spec: &str) -> String {
    let spec = format!("spec: {{apex: acme.example.org, {spec}}}");
    object("gateway.cozystack.io/v1alpha1", "TenantGateway", "tenant-acme/cozystack", &spec)
}

/// `parent` is the Gateway's namespace, and may go on with `, ` and more of the reference.
pub fn route(id: &str, parent: &str, hostnames: &str) -> String {
    let spec =
        format!("spec: {{parentRefs: [{{name: cozystack, namespace: {parent}}}], hostnames: [{hostnames}]}}");
    object(GATEWAY_API, "HTTPRoute", id, &spec)
}

pub fn namespace(name: &str, labels: &str) -> String {
    object("v1", "Namespace", &format!("{name}, labels: {{{labels}}}"), "")
}

pub fn tls_secret(id: &str) -> String {
    object("v1", "Secret", id, "type: kubernetes.io/tls\ndata: {tls.crt: Y2VydA==, tls.key: U0VDUkVUS0VZ}")
}

/// The key of [`tls_secret`].
pub const KEY: &str = "U0VDUkVUS0VZ";

/// Registered tenants are isolated unless the values say this.
pub const NO_ISOLATION: &str = "tenantgate.isolation=false";

/// With [`OWN_VALUES`], routes are fitted.
pub const FIT: &str = "tenantgate.fitRoutes=true";

/// With [`OWN_VALUES`], each fitted hostname gets a ListenerSet.
pub const SETS: &str = "tenantgate.fitRoutes=true,tenantgate.classes.traefik.listenerSets=true";

/// A route as an application's chart has it: with hostnames, and no word of a Gateway.
pub fn bare_route(id: &str, hostnames: &str) -> String {
    object(GATEWAY_API, "HTTPRoute", id, &format!("spec:\n  hostnames: [{hostnames}]"))
}

//! The inputs in which very many objects meet at one place: a parent, a hostname, a namespace or a tenant.
//! A rule that compares each of them with all the others takes a hundred times as long for ten times the input.

use crate::inputs::{ASKS_FOR_REGISTRY, as_stream};
use crate::layouts::{GATEWAY_API, hand_written_gateway, object, route};

pub struct Crowd {
    /// What the crowd consists of, as the table names it.
    pub name: &'static str,
    pub commands: &'static [&'static str],
    /// The larger of the two sizes.
    pub size: usize,
    pub generate: fn(usize) -> Files,
}

pub struct Files {
    pub values: Option<String>,
    pub input: String,
}

pub const ALL: [Crowd; 9] = [
    Crowd { name: "children", commands: &["check"], size: 10_000, generate: children },
    Crowd {
        name: "routes with 16 redirects",
        commands: &["check", "render"],
        size: 1_500,
        generate: redirects,
    },
    Crowd { name: "routes beside a redirect", commands: &["check"], size: 10_000, generate: portless_routes },
    Crowd { name: "ReferenceGrants", commands: &["check"], size: 20_000, generate: grants },
    Crowd { name: "hand-written Gateways", commands: &["init --from=-"], size: 2_000, generate: gateways },
    Crowd { name: "Gateways and domains", commands: &["render"], size: 3_000, generate: domains },
    Crowd {
        name: "Ingresses",
        commands: &["render", "check"],
        size: 10_000,
        generate: |count| ingresses(count, 1),
    },
    Crowd {
        name: "Ingresses on one host",
        commands: &["render"],
        size: 10_000,
        generate: |count| ingresses(count, count),
    },
    Crowd { name: "guests of one hostname", commands: &["render"], size: 10_000, generate: guests },
];

const PLATFORM: &str = "\
gateway: {className: envoy}
publishing: {host: example.org}
tenantgate:
  gatewayName: web
  issuerRef: {name: ca}
";

/// Tenants that state only their parent. Each has one route for its own domain, which gets a ListenerSet.
fn children(tenants: usize) -> Files {
    let entries: String = (0..tenants).map(|n| format!("    team-{n}: {{parent: teams}}\n")).collect();
    let values = format!(
        "{PLATFORM}  isolation: true\n  fitRoutes: true\n  classes: {{envoy: {{listenerSets: true}}}}\n  \
         tenants:\n    teams: {{gateway: true}}\n{entries}"
    );
    let own_route =
        |n| route(&format!("team-{n}"), "app", "name: web", &format!("team-{n}.teams.example.org"));
    Files { values: Some(values), input: as_stream(&Vec::from_iter((0..tenants).map(own_route))) }
}

fn route_of_the_site(name: &str, parent: &str, rules: &str) -> String {
    let spec = format!("  parentRefs:\n  - {parent}\n  hostnames:\n  - shop.example.org\n  rules:\n{rules}");
    object(GATEWAY_API, "HTTPRoute", "shop", name, &spec)
}

fn redirect_rule(from: &str, to: &str) -> String {
    format!(
        "  - matches:\n    - path: {{type: Exact, value: {from}}}\n    filters:\n    - type: RequestRedirect\n      \
         requestRedirect:\n        path: {{type: ReplaceFullPath, replaceFullPath: {to}}}\n"
    )
}

/// Routes on one hostname, each with as many rules as Gateway API allows. Every rule redirects one path.
fn redirects(routes: usize) -> Files {
    let with_redirects = |n| {
        let rule = |r| redirect_rule(&format!("/old/{n}/{r}"), &format!("/new/{n}/{r}"));
        let rules: String = (0..16).map(rule).collect();
        route_of_the_site(&format!("moved{n}"), "{name: web, port: 443}", &rules)
    };
    let documents = (0..routes).map(with_redirects).chain([ASKS_FOR_REGISTRY.into()]);
    let values = format!("{PLATFORM}  tenants:\n    shop: {{gateway: true}}\n");
    Files { values: Some(values), input: as_stream(&Vec::from_iter(documents)) }
}

/// Routes on one hostname of a hand-written Gateway. They name no port, so each also attaches to the plain
/// listener, where it outranks the redirect to HTTPS and draws a warning.
fn portless_routes(routes: usize) -> Files {
    let portless = |n| {
        let rule = format!(
            "  - matches:\n    - path: {{value: /app{n}}}\n    backendRefs:\n    - {{name: app{n}, port: 8080}}\n"
        );
        route_of_the_site(&format!("app{n}"), "name: web", &rule)
    };
    let gateway = "  gatewayClassName: envoy\n  listeners:\n  - {name: http, port: 80, protocol: HTTP}\n  \
        - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: shop}]}}\n";
    let to_https = "  - filters:\n    - {type: RequestRedirect, requestRedirect: {scheme: https}}\n";
    let documents = (0..routes).map(portless).chain([
        object(GATEWAY_API, "Gateway", "shop", "web", gateway),
        route_of_the_site("to-https", "{name: web, port: 80}", to_https),
    ]);
    Files { values: None, input: as_stream(&Vec::from_iter(documents)) }
}

/// Routes whose Services are all in one namespace, which has a ReferenceGrant for each route.
/// Half of the routes share a namespace too, and each of the others has its own.
fn grants(routes: usize) -> Files {
    let with_grant = |n: usize| {
        let namespace = if n.is_multiple_of(2) { "frontends".into() } else { format!("team{n}") };
        let name = format!("app{n}");
        let route = format!(
            "  parentRefs:\n  - {{name: public, namespace: network}}\n  hostnames:\n  - {name}.example.org\n  \
             rules:\n  - backendRefs:\n    - {{name: {name}, namespace: backends, port: 8080}}\n"
        );
        let grant = format!(
            "  from:\n  - {{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: {namespace}}}\n  \
             to:\n  - {{group: '', kind: Service, name: {name}}}\n"
        );
        [
            object(GATEWAY_API, "HTTPRoute", &namespace, &name, &route),
            object("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", "backends", &name, &grant),
            object("v1", "Service", "backends", &name, "  ports:\n  - port: 8080\n"),
        ]
    };
    let documents = (0..routes).flat_map(with_grant).chain([hand_written_gateway("example.org")]);
    Files { values: None, input: as_stream(&Vec::from_iter(documents)) }
}

/// Gateways of one namespace, each with a route. Every second one serves a domain of its own.
fn gateways(gateways: usize) -> Files {
    let with_route = |n: usize| {
        let name = format!("g{n}");
        let hostname =
            if n.is_multiple_of(2) { format!("{name}.example.org") } else { format!("brand{n}.example") };
        let spec = format!(
            "  gatewayClassName: envoy\n  listeners:\n  - name: https\n    port: 443\n    protocol: HTTPS\n    \
             hostname: {hostname}\n    tls:\n      certificateRefs:\n      - name: {name}\n"
        );
        [
            object(GATEWAY_API, "Gateway", "network", &name, &spec),
            route("network", &name, &format!("name: {name}"), &hostname),
        ]
    };
    Files { values: None, input: as_stream(&Vec::from_iter((0..gateways).flat_map(with_route))) }
}

/// One tenant with as many `gateways` as `extraHosts`. Each Gateway states one listener, for its own domain.
fn domains(gateways: usize) -> Files {
    let domains: String = (0..gateways).map(|n| format!("      - brand{n}.example\n")).collect();
    let gateway = |n| {
        format!("        g{n}: {{derive: false, listeners: {{https: {{hostname: brand{n}.example}}}}}}\n")
    };
    let gateways: String = (0..gateways).map(gateway).collect();
    let values =
        format!("{PLATFORM}  tenants:\n    shop:\n      extraHosts:\n{domains}      gateways:\n{gateways}");
    Files { values: Some(values), input: ASKS_FOR_REGISTRY.into() }
}

/// Ingresses of one tenant that are converted, and each have a rewrite. `per_host` of them share a host.
fn ingresses(count: usize, per_host: usize) -> Files {
    let values = format!(
        "{PLATFORM}  ingress: {{mode: beside}}\n  classes: {{envoy: {{listenerSets: true}}}}\n  tenants: {{shop: {{gateway: true}}}}\n"
    );
    let ingress = |n: usize| {
        let host = format!("h{}.shop.example.org", n / per_host);
        let backend = format!("{{service: {{name: app{n}, port: {{number: 80}}}}}}");
        let path =
            format!("{{path: '/p{n}(/|$)(.*)', pathType: ImplementationSpecific, backend: {backend}}}");
        let spec = format!(
            "  tls: [{{hosts: [{host}], secretName: tls}}]\n  rules: [{{host: {host}, http: {{paths: [{path}]}}}}]\n"
        );
        let name = format!("app{n}\n  annotations: {{nginx.ingress.kubernetes.io/rewrite-target: /$2}}");
        object("networking.k8s.io/v1", "Ingress", "shop", &name, &spec)
    };
    Files { values: Some(values), input: as_stream(&Vec::from_iter((0..count).map(ingress))) }
}

/// Each mode, with the `--set` that puts a Gateway into it.
pub const MODES: [(&str, &str); 4] = [
    ("http01", "publishing.certificates.solver=http01"),
    ("dns01", "publishing.certificates.solver=dns01"),
    ("existingSecret", "publishing.certificates.wildcardSecretName=wildcard-tls"),
    ("edge", "gateway.edgeTerminatedClasses={envoy}"),
];

/// The platform's release for teams that inherit one Gateway, with a route of each team.
pub fn teams(count: usize) -> Files {
    let entry = |n| format!("    t{n}: {{parent: teams, hostnames: [www.t{n}.teams.example.org]}}\n");
    let own_route = |n| route(&format!("t{n}"), "app", "name: web", &format!("www.t{n}.teams.example.org"));
    on_one_gateway(count, entry, own_route)
}

/// Teams that each have one path of the same hostname.
fn guests(count: usize) -> Files {
    let entry = |n| format!("    t{n}: {{parent: teams, paths: {{teams.example.org: [/t{n}]}}}}\n");
    let own_route = |n| {
        let spec = format!(
            "  hostnames: [teams.example.org]\n  rules: [{{matches: [{{path: {{value: /t{n}}}}}]}}]\n"
        );
        object(GATEWAY_API, "HTTPRoute", &format!("t{n}"), "app", &spec)
    };
    on_one_gateway(count, entry, own_route)
}

fn on_one_gateway(count: usize, entry: fn(usize) -> String, route: fn(usize) -> String) -> Files {
    let values = format!(
        "{PLATFORM}  fitRoutes: true\n  classes: {{envoy: {{listenerSets: true}}}}\n  tenants:\n    teams: {{gateway: true}}\n{}",
        String::from_iter((0..count).map(entry))
    );
    let documents = Vec::from_iter((0..count).map(route).chain([ASKS_FOR_REGISTRY.into()]));
    Files { values: Some(values), input: as_stream(&documents) }
}

//! Converts one Ingress into the rules of routes. It knows nothing of tenants or Gateways.
//!
//! What an annotation means is taken from the source of ingress-nginx 1.15. Whatever Gateway API cannot say
//! exactly is an [`Obstacle`].

mod annotations;
mod paths;
mod shared_hosts;
mod source;

use serde_json::{Value as Json, json};

use self::annotations::{
    app_root, backend_protocol, redirect, ssl_passthrough, ssl_redirect, upstream_vhost, www_redirect,
};
use self::annotations::{rewrite_target, x_forwarded_prefix};
use self::paths::PathMatch;
pub use self::shared_hosts::SharedHosts;
use self::source::Source;
pub use self::source::{Obstacle, Surroundings};
use crate::cluster::ingress::IngressHost;
use crate::cluster::{IngressBackend, Object};
use crate::kubernetes::{Hostname, Kind};
use crate::platform::IngressValues;
use crate::text::{Str, quote};
use crate::yaml::Located;

/// What serves one host of an Ingress.
pub struct HostRules {
    pub name: Located<Hostname>,
    pub kind: Kind,
    pub rules: Vec<Json>,
    /// Whether plain HTTP reaches the rules too, and is not redirected.
    pub serves_plain_http: bool,
    /// The Secret with which the Ingresses of this namespace serve the name.
    pub secret: Option<Str>,
}

pub fn convert(
    ingress: &Object,
    values: &IngressValues,
    shared: &SharedHosts,
    surroundings: &dyn Surroundings,
) -> Result<Vec<HostRules>, Vec<Obstacle>> {
    let mut source = Source { ingress, values, shared, surroundings, obstacles: Vec::new() };
    source.refuse_unconverted_annotations();
    if let Some(at) = ingress.body.ingress().and_then(|spec| spec.hostless_at()) {
        source.refuse(
            at,
            "it takes requests for every hostname".into(),
            "give each rule a host, and each backend a rule",
        );
    }
    let hosts = ingress.ingress_hosts();
    if hosts.iter().all(|host| host.paths.is_empty()) && source.obstacles.is_empty() {
        source.refuse(
            ingress.at,
            "it has no valid host with a path".into(),
            "give it a rule with a host and a path",
        );
    }
    for name in ingress.ingress_names().iter().filter(|name| Hostname::parse(&name.value).is_none()) {
        source.refuse(
            name.at,
            format!("{} is not a hostname", quote(&name.value)),
            crate::kubernetes::syntax::HOSTNAME_RULE,
        );
    }
    let converted = Vec::from_iter(hosts.iter().filter_map(|host| convert_host(&mut source, host)));
    if source.obstacles.is_empty() { Ok(converted) } else { Err(source.obstacles) }
}

fn convert_host(source: &mut Source, host: &IngressHost) -> Option<HostRules> {
    let shared = source.shared.of(source.ingress, &host.name.value)?;
    let mut paths = host.paths.clone();
    paths.retain(|path| !path.is_fallback || !shared.has_root);
    if let Some(fallback) = paths.iter().find(|path| path.is_fallback && shared.ingresses > 1) {
        let why = format!(
            "ingress-nginx uses its defaultBackend only if it is the oldest Ingress of {}",
            host.name.value
        );
        source.refuse(fallback.at, why, "give that backend the path / instead");
    }
    let (kind, rules) = if paths.is_empty() {
        (Kind::HttpRoute, vec![www_redirect::rule(source, host)?])
    } else if let Some(backend) = ssl_passthrough::backend(source, host) {
        (Kind::TlsRoute, vec![json!({ "backendRefs": [backend_ref(source, backend)?] })])
    } else {
        let matches = paths::matches(source, shared, &paths);
        if backend_protocol::is_grpc(source) {
            (Kind::GrpcRoute, matches.iter().filter_map(|one| grpc_rule(source, one)).collect())
        } else {
            let mut rules = Vec::from_iter(app_root::rule(source, shared));
            rules.extend(matches.iter().flat_map(|one| http_rules(source, one)));
            (Kind::HttpRoute, rules)
        }
    };
    Some(HostRules {
        name: host.name.clone(),
        serves_plain_http: kind != Kind::TlsRoute && ssl_redirect::serves_plain_http(source, host, shared),
        secret: shared.secret_in(&source.ingress.namespace).filter(|_| kind != Kind::TlsRoute),
        kind,
        rules,
    })
}

fn http_rules(source: &mut Source, matched: &PathMatch) -> Vec<Json> {
    if let Some(filter) = redirect::filter(source) {
        return vec![json!({ "matches": [matched.written()], "filters": [filter] })];
    }
    let Some(backend) = backend_ref(source, matched.path.backend) else { return Vec::new() };
    let hostname = upstream_vhost::hostname(source);
    let rewrites = rewrite_target::rewrites(source, matched);
    let rule = |(matched, new_path): (Json, Option<Json>)| {
        let header = new_path.as_ref().and_then(|_| x_forwarded_prefix::filter(source));
        let filters = Vec::from_iter(url_rewrite(hostname.as_ref(), new_path).into_iter().chain(header));
        without_empty(json!({ "matches": [matched], "filters": filters, "backendRefs": [backend] }))
    };
    rewrites.into_iter().map(rule).collect()
}

fn grpc_rule(source: &mut Source, matched: &PathMatch) -> Option<Json> {
    let matches = backend_protocol::grpc_matches(source, matched.path, matched.prefix_or_path)?;
    Some(without_empty(
        json!({ "matches": matches, "backendRefs": [backend_ref(source, matched.path.backend)?] }),
    ))
}

fn url_rewrite(hostname: Option<&Hostname>, path: Option<Json>) -> Option<Json> {
    let rewrite = without_empty(json!({ "hostname": hostname, "path": path }));
    (rewrite != json!({})).then(|| json!({ "type": "URLRewrite", "urlRewrite": rewrite }))
}

fn without_empty(mut map: Json) -> Json {
    map.as_object_mut()
        .into_iter()
        .for_each(|map| map.retain(|_, value| !value.is_null() && *value != json!([])));
    map
}

fn backend_ref(source: &mut Source, backend: &IngressBackend) -> Option<Json> {
    let (service, at) = (&backend.service, backend.written.blame());
    let Some(name) = service.name.text() else {
        source.refuse(
            at,
            "one of its backends is no Service".into(),
            "name a Service under `backend.service`",
        );
        return None;
    };
    let port = match (service.port.number, service.port.name.get()) {
        (Some(port), _) => Some(port.0),
        (None, Some(named)) => source.surroundings.port_number(name, &named.value),
        (None, None) => None,
    };
    if port.is_none() {
        let named = service.port.name.get().unwrap_or_else(|| Located::new("", at));
        let why = format!(
            "a route needs the number of a port, and no Service {} with a port named {} was seen",
            quote(name),
            quote(&named.value)
        );
        source.refuse(
            named.at,
            why,
            "write `port: {number: …}`, or pass the Service in the input or with --state",
        );
    }
    Some(json!({ "group": "", "kind": Kind::Service, "name": name, "port": port?, "weight": 1 }))
}

//! Holds a tenant to its `paths`, on a hostname that is another's.

use crate::cluster::rules::{PathType, Rule};
use crate::cluster::{Author, Object, Origin};
use crate::decide::Context;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, ingress_annotations};
use crate::platform::{IngressMode, PathGrant, is_plain_path};
use crate::text::{join, quote};
use crate::yaml::Located;

/// The routes of an Ingress are judged in any case, and the Ingress itself as long as it stays.
pub fn offences(cx: Context, object: &Object) -> Vec<Draft> {
    // A chart does not look up the paths of live routes.
    let has_paths =
        || cx.platform.registry.get(&object.namespace).is_some_and(|entry| !entry.paths.is_empty());
    if cx.cluster.shared.is_empty()
        || !has_paths()
        || object.origin == Origin::Carried
        || cx.conversions.mode_of(object) == IngressMode::Replace
    {
        return Vec::new();
    }
    let of_route = object.route.hostnames.iter().filter(|_| !object.route.parents.is_empty()).cloned();
    let parsed = |name: Located| Some(Located { value: Hostname::parse(&name.value)?, at: name.at });
    let offence = |name: Located<Hostname>| {
        let grant = cx.cluster.shared.grant(&object.namespace, &name.value)?;
        let excess = if object.kind == Kind::Ingress {
            of_ingress(object, grant)
        } else {
            of_route_kind(object, grant)
        }?;
        let prefixes = join(grant.prefixes.iter().map(|prefix| &prefix.value));
        let message =
            format!("{object} {excess}, and {} has only {prefixes} of {}", object.namespace, name.value);
        let draft = cx.blame(Author::Object(object), Draft::new(Code::PathNotGranted, name.at, message));
        let draft = draft.stops(Scope::tenant(&object.namespace).if_in_output(object.is_input()));
        Some(if object.is_input() { draft.enforced() } else { draft })
    };
    of_route.chain(object.ingress_names().into_iter().filter_map(parsed)).filter_map(offence).collect()
}

/// What the route does beyond the grant.
fn of_route_kind(route: &Object, grant: &PathGrant) -> Option<String> {
    if route.kind != Kind::HttpRoute {
        return Some("cannot be limited to paths".into());
    }
    route.route.rules().iter().flat_map(Rule::matches).find_map(|matched| match matched.path_type {
        PathType::RegularExpression => Some("has a regular expression for a path".into()),
        _ if grant.holds(&matched.path) => None,
        _ => Some(format!("takes the requests for {}", quote(matched.example_path()))),
    })
}

/// A controller makes one server of all the Ingresses of a host. So a Secret or an annotation can reach beyond the paths.
fn of_ingress(ingress: &Object, grant: &PathGrant) -> Option<String> {
    let (name, spec) = (&grant.hostname.value, ingress.body.ingress()?);
    let mut keys =
        ingress.content.whole()?.path("metadata.annotations").entries().iter().map(|entry| &entry.key);
    if let Some(key) = keys.find(|key| ingress_annotations::purpose_of(key).is_some()) {
        return Some(format!("has the annotation {}, which may act on the whole host", quote(key)));
    }
    if spec
        .tls
        .iter()
        .any(|entry| entry.hosts.is_empty() || entry.hosts.iter().any(|host| host.value == name.as_str()))
    {
        return Some("brings a certificate for the whole host, under `tls`".into());
    }
    if spec.default_backend.is_some() {
        return Some("has a defaultBackend".into());
    }
    let hosts = ingress.ingress_hosts();
    let mut paths = hosts.iter().filter(|host| host.name.value == *name).flat_map(|host| &host.paths);
    paths.find_map(|path| {
        if !["Exact", "Prefix"].contains(&path.of_type) || !is_plain_path(path.text) {
            Some(format!("has the path {}, which its controller may read as a pattern", quote(path.text)))
        } else {
            (!grant.holds(path.text)).then(|| format!("takes the requests for {}", quote(path.text)))
        }
    })
}

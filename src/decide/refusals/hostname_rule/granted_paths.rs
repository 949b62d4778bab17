//! Holds a tenant to its `paths`, on a hostname that is another's.

use crate::cluster::rules::{PathType, Rule};
use crate::cluster::tenant_sets::gateway_and_tenant;
use crate::cluster::{Author, Object, Origin, Request, Role, Route};
use crate::decide::Context;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, ingress_annotations};
use crate::platform::{IngressMode, PathGrant, is_plain_path};
use crate::text::{join, quote};
use crate::yaml::Loc;

/// The routes of an Ingress are judged in any case, and the Ingress itself as long as it stays.
pub fn offences(cx: Context, object: &Object) -> Vec<Draft> {
    let Some(entry) = cx.platform.registry.get(&object.namespace).filter(|entry| !entry.paths.is_empty())
    else {
        return Vec::new();
    };
    if lacks_its_paths(object) || cx.conversions.mode_of(object) == IngressMode::Replace {
        return Vec::new();
    }
    let offence = |grant: &PathGrant| {
        let name = &grant.hostname.value;
        let gateway = cx.cluster.main_gateway_of(&cx.cluster.shared.get(name)?.owner);
        let at = place_of_claim(object, name, gateway)?;
        let (excess, help) = if object.kind == Kind::Ingress {
            (
                of_ingress(object, grant)?,
                "give that host an Ingress of its own that has nothing but those paths",
            )
        } else {
            (of_route_kind(object, grant)?, Code::PathNotGranted.help())
        };
        let prefixes = join(grant.prefixes.iter().map(|prefix| &prefix.value));
        let message = format!("{object} {excess}, and {} has only {prefixes} of {name}", object.namespace);
        let draft =
            cx.blame(Author::Object(object), Draft::new(Code::PathNotGranted, at, message).help(help));
        Some(match gateway {
            _ if object.is_input() => draft.stops(Scope::tenant(&object.namespace)).enforced(),
            // The listener would admit the live route, which would then answer for another tenant.
            Some(gateway) => draft.harms_if(true).stops(gateway.scope().if_in_output(gateway.is_rendered)),
            None => draft.stops(Scope::tenant(&object.namespace).if_in_output(false)),
        })
    };
    entry.paths.iter().filter_map(offence).collect()
}

/// A chart looks a route's paths up only if its own values give that namespace `paths`.
fn lacks_its_paths(route: &Object) -> bool {
    route.origin == Origin::Carried && route.kind == Kind::HttpRoute && !route.route.has_written_rules()
}

/// Where the object lists the name. A route on the name's Gateway also claims it by a wildcard, or by listing none.
fn place_of_claim(object: &Object, name: &Hostname, gateway: Option<&Request>) -> Option<Loc> {
    let Route { hostnames, parents, role, .. } = &object.route;
    let is_on_gateway = |gateway: &Request| {
        object.parents().any(|(parent, _)| {
            gateway_and_tenant(parent).map_or(parent, |(of_set, _)| of_set) == gateway.id()
        })
    };
    let is_matched = hostnames.is_empty() || hostnames.iter().any(|one| one.value.matches(name));
    let only_matches = is_matched && *role != Role::RedirectsToHttps && gateway.is_some_and(is_on_gateway);
    let of_route = hostnames.iter().find(|one| one.value == *name && !parents.is_empty()).map(|one| one.at);
    let of_ingress =
        || object.ingress_names().into_iter().find(|one| one.value == name.as_str()).map(|one| one.at);
    of_route.or_else(of_ingress).or(only_matches.then_some(object.at))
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

//! From a request and its class to a [`Design`]: who may attach, and under which names.

use std::collections::BTreeSet;

use compact_str::format_compact;

use super::class::ResolvedClass;
use super::context::{Context, Emit};
use super::design::{Design, SHIPPED_SERVICES};
use super::mode::CertMode;
use super::{claims, controller, limits, listeners, names, rationing};
use crate::cluster::{AttachBy, Request, Route, Tenant};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Protocol, RouteKind, syntax};
use crate::platform::Platform;
use crate::policy::Domains;
use crate::text::{Str, quote};
use crate::yaml::{Loc, Located};

/// None after an error, which is then in `drafts`.
pub fn design<'a>(
    cx: Context<'a>,
    request: &'a Request<'a>,
    class: &ResolvedClass,
    drafts: &mut Vec<Draft>,
) -> Option<Design<'a>> {
    let mut errors = Vec::new();
    let design = outline(cx, request, class, &mut errors).map(|mut design| {
        if design.mode.is_http01() {
            (design.claims, design.unpublished) = claims::collect(cx, &design);
        } else {
            (design.children, design.unpublished) = rationing::children(cx, &design);
        }
        check_routes(cx, &design, &mut errors);
        (design.listeners, design.certificates) = listeners::lay_out(cx, &design);
        limits::check(&design, &mut errors);
        controller::check(cx, &design, &mut errors);
        design
    });
    let is_sound = errors.is_empty();
    drafts.extend(errors.into_iter().map(|error| request.about(error)));
    design.filter(|_| is_sound)
}

/// The design without its listeners, which depend on the routes.
pub fn outline<'a>(
    cx: Context<'a>,
    request: &'a Request<'a>,
    class: &ResolvedClass,
    errors: &mut Vec<Draft>,
) -> Option<Design<'a>> {
    let mode = CertMode::derive(cx.platform, class, &request.namespace)
        .map_err(|of_mode| errors.extend(of_mode))
        .ok()?;
    let mut design = with_members(cx, request, class.clone(), mode, request.apex.clone()?);
    design.passthrough = passthrough(cx.platform, &design, errors);
    Some(design)
}

fn with_members<'a>(
    cx: Context<'a>,
    request: &'a Request<'a>,
    class: ResolvedClass,
    mode: CertMode<'a>,
    apex: Hostname,
) -> Design<'a> {
    let extra_hosts = request.asked_by.entry().into_iter().flat_map(|entry| &entry.extra_hosts);
    let own = Domains::from_iter(std::iter::once(&apex).chain(extra_hosts.map(|host| &host.value)));
    let inheritors = cx.cluster.inheritors_of(request).filter(|tenant| syntax::is_label(&tenant.namespace));
    let domains = inheritors.flat_map(Tenant::domains).map(|domain| &domain.value);
    let children: BTreeSet<_> =
        domains.filter(|domain| own.iter().all(|own| own != *domain)).cloned().collect();
    let position = cx.cluster.requests.position(request.id());
    let members = position.map(|position| cx.cluster.rights.on_gateway(position)).unwrap_or_default();
    let attached = request.attached_namespaces(cx.platform);
    // Registered namespaces get no label, except for Cozystack's controller, which knows no other way.
    let is_registered = |(namespace, _): (&str, _)| cx.platform.registry.get(namespace).is_some();
    let selects_by_name = request.attach_by == AttachBy::Name
        || cx.platform.isolation
        || cx.emit != Emit::TenantGateway && members.iter().any(is_registered);
    let (passthrough, claims, unpublished, listeners, certificates) = Default::default();
    Design {
        settings: cx.platform.classes.settings(&class.name),
        extra_hosts: own.iter().skip(1).cloned().collect(),
        selects_by_name,
        request,
        class,
        mode,
        apex,
        members,
        attached,
        children,
        passthrough,
        claims,
        unpublished,
        listeners,
        certificates,
    }
}

/// Refuses a route of the input that the API server would refuse halfway through the release.
/// One in the state is another release's affair, and never blocks this one.
fn check_routes(cx: Context, design: &Design, errors: &mut Vec<Draft>) {
    let routes = cx.cluster.routes_of(design.request.id()).iter();
    for route in routes.filter(|route| route.is_input() && design.is_member(&route.namespace)) {
        let Route { hostnames, invalid_hostnames, .. } = &route.route;
        // The API server takes an IP address, for which no certificate can be ordered.
        let orders_it = design.mode.is_http01() && Protocol::Https.carries(route.kind);
        let is_refused = |name: &&Located| {
            orders_it || !syntax::is_name(name.value.strip_prefix("*.").unwrap_or(&name.value))
        };
        for invalid in invalid_hostnames.iter().filter(is_refused) {
            let message = format!("{route} lists {}, which is not a valid hostname", quote(&invalid.value));
            errors.push(Draft::new(Code::InvalidName, invalid.at, message).help(syntax::HOSTNAME_RULE));
        }
        let count = hostnames.len() + invalid_hostnames.len();
        if let Some(RouteKind { most_hostnames, .. }) =
            route.kind.as_route().filter(|kind| count > kind.most_hostnames)
        {
            let message = format!("{route} lists {count} hostnames; the limit is {most_hostnames}");
            errors.push(Draft::new(Code::InvalidValue, route.at, message).help("split the route"));
        }
    }
}

fn passthrough(platform: &Platform, design: &Design, errors: &mut Vec<Draft>) -> Vec<(Str, Hostname)> {
    let (request, mut served) = (design.request, Vec::new());
    if design.mode.is_edge() {
        return served;
    }
    // On any other Gateway, a shipped service's listener would have no route and still take the name.
    let publishes = platform.is_publisher(&request.namespace) && platform.publishing.is_on_gateway;
    let shipped = SHIPPED_SERVICES.map(|name| Located::new(name, Loc::NOWHERE));
    for Located { value: service, at } in request.passthrough.as_deref().unwrap_or(&shipped) {
        if SHIPPED_SERVICES.contains(&service.as_str())
            && !(publishes && platform.publishing.exposes(service))
        {
            continue;
        }
        let hostname = Hostname::parse(&format_compact!("{service}.{}", design.apex));
        match hostname.filter(|_| syntax::is_name(&names::passthrough_listener(service))) {
            Some(hostname) => served.push((service.clone(), hostname)),
            // The request has reported a name that is invalid in itself.
            None if !syntax::is_name(service) => {}
            None => {
                let message = format!(
                    "the passthrough service {service} is too long for a listener under {}",
                    design.apex
                );
                errors.push(Draft::new(Code::InvalidName, at.or(request.at()), message).help("shorten it"));
            }
        }
    }
    served
}

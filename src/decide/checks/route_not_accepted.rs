//! Each parentRef that leads its route to no listener.

use std::collections::HashMap;

use super::flaws;
use crate::cluster::references::{Id, Need};
use crate::cluster::{Author, Object, ParentRef, Role, SetUse};
use crate::decide::serving::{Parent, Presence, Reason, Verdict, World};
use crate::decide::{Context, Decision, Design};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, Listener, ParentId, Protocol, labels};
use crate::policy::Domains;
use crate::text::{join_some, near_miss, quote};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for parent in decision.after.parents() {
        let mut rejections = Vec::new();
        for verdict in
            parent.routes.iter().filter(|one| !is_retired(cx, one.route)).flat_map(|route| &route.rejections)
        {
            match decision.after.right_parent(verdict.route, parent.id) {
                None => rejections.push(verdict),
                // It names both, as a route does that was fitted without a state.
                Some(right) if verdict.route.references_to(right.id).next().is_some() => {}
                Some(right) => {
                    let draft = rejection(verdict, &format!("its listener is on {right}"))
                        .moved_to(verdict.reference.at);
                    let help = format!("replace that parentRef with `{}`", right.as_parent_ref());
                    drafts.push(right.about_route(cx, verdict.route, draft.help(help)));
                }
            }
        }
        let rejections = rejections.into_iter();
        match parent.design() {
            Some(_) if cx.platform.origin.is_none() => {}
            Some(design) if parent.id == parent.gateway => {
                drafts.extend(on_our_gateway(cx, design, rejections))
            }
            None if parent.is_missing() => {
                drafts.extend(rejections.map(|verdict| about_missing_parent(&decision.after.world, verdict)))
            }
            _ => drafts.extend(rejections.map(|verdict| on_other_parent(cx, parent, verdict))),
        }
    }
}

/// Whether the operator accepts that the route is served under none of its names.
fn is_retired(cx: Context, route: &Object) -> bool {
    let names = &route.route.hostnames;
    cx.is_retired(None, Some(route))
        || !names.is_empty() && names.iter().all(|name| cx.is_retired(Some(&name.value), None))
}

fn on_our_gateway<'a>(
    cx: Context,
    design: &Design,
    rejections: impl Iterator<Item = &'a Verdict<'a>>,
) -> Vec<Draft> {
    // Why each route that has earned a listener does not get one.
    let unpublished: HashMap<_, _> = design
        .unpublished
        .iter()
        .filter_map(|one| Some((std::ptr::from_ref(one.claimant.route()?), one.why)))
        .collect();
    let finding = |verdict: &Verdict| {
        let is_pinned_to_stated =
            design.stated.iter().any(|one| verdict.reference.section_name() == Some(&one.listener.name));
        let draft = if is_pinned_to_stated || !design.request.derives() || !verdict.route.kind.has_hostnames()
        {
            by_written_listeners(cx, &design.listeners, verdict)
        } else {
            by_our_gateway(design, verdict, unpublished.get(&std::ptr::from_ref(verdict.route)).copied())?
        };
        Some(design.about_route(cx, verdict.route, draft))
    };
    rejections.filter_map(finding).collect()
}

fn about_missing_parent(world: &World, verdict: &Verdict) -> Draft {
    let cx = world.cx;
    let (inventory, ParentId { namespace, name, .. }) = (&cx.cluster.inventory, verdict.parent());
    let tenant = cx.cluster.tree.get(namespace).and_then(|tenant| tenant.source);
    // A render answers for it if it writes the route, or takes the Gateway away.
    let is_pruned =
        inventory.get(Kind::Gateway, namespace, name).is_some_and(|one| inventory.is_of_this_release(one));
    let is_tenant_in_input = tenant.and_then(Author::object).is_some_and(Object::is_input);
    let scope =
        Scope::tenant(namespace).if_in_output(verdict.route.is_input() || is_pruned || is_tenant_in_input);
    let draft = cx.blame(Author::Object(verdict.route), no_gateway(world, verdict)).stops(scope);
    match tenant {
        Some(tenant) => tenant.apply_allow(draft),
        None => draft,
    }
}

fn no_gateway(world: &World, verdict: &Verdict) -> Draft {
    let cx = world.cx;
    let ParentId { namespace, name, .. } = verdict.parent();
    let requests = &cx.cluster.requests;
    if let Some(other) = requests.in_namespace(namespace).first().filter(|_| name == cx.gateway_name()) {
        let help = format!("name its Gateway {} in place of that one", other.name);
        return rejection(verdict, "that tenant has no Gateway of this name").help(help);
    }
    if name == cx.gateway_name() && requests.tenant_without_gateway(namespace).is_some() {
        let help = match cx.cluster.tree.get(namespace).and_then(|tenant| tenant.owner.as_ref()) {
            Some(owner) => {
                format!("set the parentRef's namespace to {owner}, whose Gateway this tenant inherits")
            }
            None => "give the tenant `gateway: true`".into(),
        };
        return rejection(verdict, "that tenant has no Gateway of its own").help(help);
    }
    let why = format!("there is no such {}", verdict.parent().kind.kind());
    let (reference, target) = (verdict.reference, Id::from(verdict.parent()));
    let draft = rejection(verdict, &why).moved_to(reference.at);
    if let Some(meant) = requests.main(namespace).and_then(|main| near_miss(name, [main.name.as_str()])) {
        return draft.did_you_mean(meant);
    }
    let Presence::Absent(absence) = world.find(verdict.route.into(), Need::Parent, target) else {
        return draft;
    };
    let draft = draft.moved_to(flaws::place(target, &absence, reference.at, reference.namespace_at));
    match absence.meant {
        Some(meant) => draft.did_you_mean(&format!("{}/{}", meant.namespace, meant.name)),
        None => draft,
    }
}

/// Someone may have labelled a Namespace that a GitOps tool only creates. But if a change alters the labels that
/// the tool gives it, the repository is where they come from.
fn may_have_other_labels(cx: Context, name: &str) -> bool {
    let Some(now) = cx.cluster.inventory.namespace(name) else { return true };
    let labels = |one: &Object| one.body.namespace().map(|namespace| namespace.metadata.labels.0.to_json());
    let earlier = cx.earlier.and_then(|earlier| earlier.inventory.namespace(name));
    now.is_implied() && earlier.is_none_or(|earlier| labels(earlier) == labels(now))
}

/// The finding, which points at the part of the route that is to blame.
fn rejection(verdict: &Verdict, why: &str) -> Draft {
    let (Verdict { route, reference: parent, reason, .. }, gateway) = (verdict, verdict.parent());
    let at = match reason {
        Reason::NoMatchingParent => parent.section.as_ref().map(|section| section.at),
        Reason::NoMatchingListenerHostname => route.route.hostnames.first().map(|hostname| hostname.at),
        _ => None,
    };
    let message = format!("{route} is not accepted by {gateway} ({}): {why}", reason.name());
    Draft::new(Code::RouteNotAccepted, at.unwrap_or(parent.at), message)
        .subject(format!("{route} {gateway} {:?} {:?}", parent.section_name(), parent.port))
        .breaks(route.route.hostnames.iter().map(|name| name.value.as_str()))
}

fn by_our_gateway(design: &Design, verdict: &Verdict, why_unpublished: Option<&str>) -> Option<Draft> {
    const EARN_A_LISTENER: &str =
        "give the route a hostname that is within its tenant's domains, and is no wildcard";
    let (route, reference, https) = (verdict.route, verdict.reference, design.settings.ports.https);
    // The route is moving to a ListenerSet, and names the Gateway only in case that still has the listener.
    let is_moving =
        design.settings.has_listener_sets && route.annotations().route.set_use() == Some(SetUse::Moving);
    // A challenge earns no listener. It is left over from an order, and goes with it.
    let is_left_over = route.route.role == Role::Challenge && !route.is_input();
    if is_moving || is_left_over && verdict.reason != Reason::NoMatchingParent {
        return None;
    }
    let listeners = || join_some(design.listeners.iter().map(|one| format!("{}:{}", one.name, one.port)));
    let has_earned_nothing = design.has_listener_per_hostname()
        && Protocol::Https.carries(route.kind)
        && reference.section.is_none()
        && design.certificate_sources().next().is_none();
    let because = |why: &str, help: &str| Some(rejection(verdict, why).help(help.to_owned()));
    match verdict.reason {
        Reason::NoMatchingParent | Reason::NotAllowedByListeners
            if Protocol::Tls.carries(route.kind) && design.class.is_edge =>
        {
            let help = "remove the route, or move the tenant to a class that ends TLS at the Gateway";
            because("an edge Gateway has no TLS listener", help)
        }
        _ if let Some(why) = why_unpublished => because(
            &format!("its hostname gets no listener, because {why}"),
            Code::HostnameUnpublished.help(),
        ),
        Reason::NoMatchingParent if has_earned_nothing && reference.port == Some(https) => {
            because("no HTTPS listener exists", EARN_A_LISTENER)
        }
        Reason::NoMatchingParent => {
            let (mode, all) = (design.mode.name(), listeners());
            let help = format!(
                "remove or correct the parentRef's sectionName or port; under {mode} the listeners are {all}"
            );
            because(&format!("it has no {}", addressed_listener(reference)), &help)
        }
        Reason::NotAllowedByListeners if !design.is_member(&route.namespace) => because(
            "its namespace neither inherits this Gateway nor is attached to it",
            "name the Gateway that this namespace inherits or, for a platform namespace, add it to gateway.attachedNamespaces",
        ),
        Reason::NotAllowedByListeners if has_earned_nothing => {
            because("no HTTPS listener exists, and `http` does not admit its namespace", EARN_A_LISTENER)
        }
        Reason::NotAllowedByListeners if let Some(domains) = domains_that_it_lies_outside(design, route) => {
            let why = format!(
                "none of its hostnames lies within {domains}, so no listener for them admits its namespace"
            );
            because(&why, &format!("use a hostname under {domains}"))
        }
        Reason::NotAllowedByListeners => {
            let (label, all) = (labels::NAMESPACE_GATEWAY, listeners());
            let help =
                format!("check its sectionName and the namespace's label {label}; the listeners are {all}");
            because(
                &format!("no listener that it addresses admits a {} from its namespace", route.kind),
                &help,
            )
        }
        _ if let Some(section) = wrong_section(design, verdict) => {
            let replace = format!("replace the sectionName with `port: {https}`");
            because(
                &no_listener_serves(route, Some(section)),
                if design.class.is_edge { "remove the sectionName" } else { &replace },
            )
        }
        _ => {
            let domains =
                design.members.domains(&route.namespace).map_or(design.apex.to_string(), Domains::to_string);
            let mut help = format!("use a hostname under {domains}");
            if design.has_listener_per_hostname() {
                help += "; under http01 a wildcard or a passthrough name gets no listener";
            }
            because(&no_listener_serves(route, None), &help)
        }
    }
}

/// Such as `listener named "https" on port 443`.
fn addressed_listener(reference: &ParentRef) -> String {
    let name = reference.section_name().map(|name| format!(" named {}", quote(name)));
    let port = reference.port.map(|port| format!(" on port {port}"));
    format!("listener{}{}", name.unwrap_or_default(), port.unwrap_or_default())
}

/// `section` is the route's sectionName, if that is to blame.
fn no_listener_serves(route: &Object, section: Option<&str>) -> String {
    let valid = route.route.hostnames.iter().map(|name| name.value.to_string());
    let names = join_some(valid.chain(route.route.invalid_hostnames.iter().map(|name| quote(&name.value))));
    match section.map(quote) {
        Some(section) => {
            format!("its sectionName limits it to the listener {section}, which does not serve {names}")
        }
        None => format!("no listener serves {names}"),
    }
}

/// The domains of the route's namespace, if the route has hostnames and all of them lie outside those.
fn domains_that_it_lies_outside<'a>(design: &'a Design, route: &Object) -> Option<&'a Domains> {
    let (domains, hostnames) = (design.members.domains(&route.namespace)?, &route.route.hostnames);
    let is_outside = !hostnames.is_empty() && hostnames.iter().all(|name| !domains.contains(&name.value));
    (is_outside && !domains.is_empty()).then_some(domains)
}

/// The route's section, if without it the route would get a listener for one of its names.
fn wrong_section<'a>(design: &Design, verdict: &'a Verdict) -> Option<&'a str> {
    let route = verdict.route;
    let would_be_served = |name: &Hostname| {
        let has_listener = design.listeners.iter().any(|listener| {
            listener.takes(route.kind) && listener.hostname.as_ref().is_some_and(|own| own.intersects(name))
        });
        let would_earn_one = design.has_listener_per_hostname() && design.can_earn_listener(name);
        (has_listener || would_earn_one) && design.members.may_publish(&route.namespace, name)
    };
    let is_to_blame = route.route.hostnames.iter().any(|name| would_be_served(&name.value));
    verdict.reference.section_name().filter(|_| is_to_blame)
}

/// For a ListenerSet or a hand-written Gateway. A render answers for the route only if it wrote its parentRefs.
fn on_other_parent(cx: Context, parent: &Parent, verdict: &Verdict) -> Draft {
    let draft = if parent.is_admitted {
        by_written_listeners(cx, parent.listeners(), verdict)
    } else {
        rejection(verdict, "its Gateway does not admit that ListenerSet")
            .help(Code::ListenerSetNotAllowed.help())
    };
    let scope = Scope::tenant(parent.id.namespace).if_in_output(cx.fits.of(verdict.route).is_some());
    cx.blame(Author::Object(verdict.route), draft).stops(scope)
}

/// For listeners that no mode explains, since someone stated or wrote them.
fn by_written_listeners(cx: Context, listeners: &[Listener], verdict: &Verdict) -> Draft {
    let (route, parent) = (verdict.route, verdict.parent());
    let why = match verdict.reason {
        Reason::NoMatchingParent => format!("there is no {}", addressed_listener(verdict.reference)),
        Reason::NotAllowedByListeners => {
            format!(
                "the listeners do not admit {}s from the namespace {:.253}",
                route.kind, &*route.namespace
            )
        }
        _ => no_listener_serves(route, verdict.reference.section_name()),
    };
    let shown = |listener: &Listener| {
        let hostname = listener.hostname.as_ref().map(|name| format!(" for {name}")).unwrap_or_default();
        format!("{:.253}:{}{hostname}", listener.name.as_str(), listener.port)
    };
    let mut help = match join_some(listeners.iter().map(shown)) {
        listeners if listeners.is_empty() => format!(
            "no listener of {parent} is usable; each needs a name, a valid hostname or none, and a port that is a \
             number without quotes"
        ),
        listeners => format!("the listeners of {parent} are {listeners}"),
    };
    let mut is_a_guess = false;
    if verdict.reason == Reason::NotAllowedByListeners {
        help = format!(
            "admit the route in a listener's allowedRoutes, which by default admits only the listener's own namespace; {help}"
        );
        let mut keys = listeners.iter().flat_map(|listener| listener.namespaces.keys());
        let selects_by_label = keys.any(|key| key != labels::NAMESPACE_NAME);
        is_a_guess = selects_by_label && may_have_other_labels(cx, &route.namespace);
        if is_a_guess {
            help += "; the route's Namespace was not seen, so its labels are not known";
        }
    }
    rejection(verdict, &why).help(help).only_warns_if(is_a_guess)
}

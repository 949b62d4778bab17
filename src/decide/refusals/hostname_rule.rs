//! Holds every route, listener and Certificate to the hostname rule, and every listener to the port rule.
//!
//! Breaking a rule is a warning. Under isolation it is an error, if the object is in the input.

mod granted_paths;
mod shared_ports;

use self::shared_ports::SharedPorts;
use crate::cluster::rules::Rule;
use crate::cluster::{Author, Object, Role};
use crate::decide::design::{Design, OutsideClaim};
use crate::decide::ownership::{is_outdated_set_part, is_owned, owner};
use crate::decide::serving::{Parent, RouteOnParent};
use crate::decide::{Context, Decision, Purpose};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, Listener, ParentId, Protocol};
use crate::policy::{Domains, OwnedDomain};
use crate::text::quote;
use crate::yaml::{Loc, Located};

pub fn enforce_hostname_rule(cx: Context, decision: &Decision) -> Vec<Draft> {
    let (inventory, mut drafts) = (&cx.cluster.inventory, Vec::new());
    if cx.platform.origin.is_none() {
        return drafts;
    }
    let shared_ports = SharedPorts::new(cx, decision);
    drafts.extend(
        inventory.all().iter().chain(&inventory.hooks).flat_map(|one| granted_paths::offences(cx, one)),
    );
    // What comes from an Ingress has that Ingress's names, which are judged there.
    for object in inventory.all().iter().chain(&inventory.hooks).filter(|one| !one.comes_from_an_ingress()) {
        let Some(domains) = domains_of(cx, &object.namespace) else {
            drafts.extend(ingress_of_no_tenant(cx, object));
            continue;
        };
        // An object that is written afresh keeps its annotations, so those are judged in any case.
        let mut found = shim_offences(cx, decision, object, &domains);
        if !is_rewritten(cx, object) {
            found.extend(offences(cx, object, &domains));
            found.extend(shared_ports.offences(object));
        }
        for draft in found {
            let gateway = object.parents().find_map(|(parent, _)| decision.design(parent));
            drafts.push(scoped(cx, gateway, Author::Object(object), draft));
        }
    }
    for design in decision.designs() {
        drafts.extend(design.claims.outside.iter().filter_map(|claim| outside_claim(cx, design, claim)));
    }
    let judges_all = cx.platform.may_isolate() || cx.purpose == Purpose::Report;
    for parent in decision.after.parents().filter(|parent| judges_all || parent.design().is_some()) {
        drafts.extend(parent.routes.iter().filter_map(|route| hostless_route(cx, parent, route)));
        drafts.extend(parent.routes.iter().filter_map(|route| route_of_no_tenant(cx, parent, route)));
    }
    drafts
}

/// None if the rule does not apply to the namespace. With `isolation: true`, a tenant that we know nothing of
/// may publish nothing.
fn domains_of(cx: Context, namespace: &str) -> Option<Domains> {
    match cx.cluster.rights.anywhere().domains(namespace) {
        Some(domains) => Some(domains.clone()),
        None => (cx.platform.isolates_everything() && cx.platform.conventions.is_tenant_namespace(namespace))
            .then(Domains::default),
    }
}

/// Whether a render replaces or drops the object, so that the names which it has now do not matter.
fn is_rewritten(cx: Context, object: &Object) -> bool {
    if object.is_hook {
        return false;
    }
    if object.is_request(cx.platform) || is_outdated_set_part(cx, object) {
        return true;
    }
    // A managed object must say whose it is. One that only has a derived name is still judged.
    let has_sure_owner = object.stated_owner().is_some() || !object.is_managed() && is_owned(cx, object);
    if !has_sure_owner || !Kind::OWNABLE.contains(&object.kind) {
        return false;
    }
    let Some(gateway) = owner(cx, object) else { return false };
    let requests = &cx.cluster.requests;
    requests.position(gateway).is_some() || requests.drops(gateway)
}

/// The finding for a name that the namespace of `object` does not own.
fn foreign_name(cx: Context, object: &Object, name: &Located, domains: &Domains) -> Option<Draft> {
    let Some(parsed) = Hostname::parse(&name.value).filter(|parsed| domains.contains(parsed)) else {
        return Some(outside(&object, &name.value, name.at, domains));
    };
    let taken = cx.cluster.rights.anywhere().taken_by(&object.namespace, &parsed)?;
    Some(anothers(&object, &parsed, name.at, taken))
}

/// The same for a route. Its wildcard must not match another's names either, unless it only redirects to HTTPS.
fn foreign_route_name(
    cx: Context,
    route: &Object,
    name: &Located<Hostname>,
    domains: &Domains,
) -> Option<Draft> {
    let (rights, Located { value: name, at }) = (&cx.cluster.rights, name);
    if cx.cluster.shared.grant(&route.namespace, name).is_some() {
        return None;
    }
    if !domains.contains(name) {
        return Some(outside(&route, name.as_str(), *at, domains));
    }
    let matched =
        || rights.owners.under_wildcard(&route.namespace, name).filter(|_| !only_switches_to_https(route));
    let taken = rights.anywhere().taken_by(&route.namespace, name).or_else(matched)?;
    Some(anothers(&route, name, *at, taken))
}

fn only_switches_to_https(route: &Object) -> bool {
    route.route.rules().iter().all(Rule::only_switches_to_https)
}

/// A finding for each name outside `domains` that `object` asks cert-manager's gateway-shim for.
fn shim_offences(cx: Context, decision: &Decision, object: &Object, domains: &Domains) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for (annotation, name) in object.shim_names() {
        if let Some(draft) = foreign_name(cx, object, &name, domains)
            && !is_set_by_values(decision, object, annotation)
        {
            drafts.push(draft.help(format!(
                "remove the name from {annotation}; to get it from an issuer of your own, write a Certificate"
            )));
        }
    }
    drafts
}

/// Whether this is a Gateway of ours on which the render sets or removes `annotation`, by the operator's values.
fn is_set_by_values(decision: &Decision, object: &Object, annotation: &str) -> bool {
    if object.kind != Kind::Gateway || object.is_hook {
        return false;
    }
    let gateway = decision.gateway(ParentId::gateway(&object.namespace, &object.name));
    let Some(design) = gateway.and_then(|gateway| gateway.design.as_deref()) else { return false };
    if object.is_input() && !design.request.is_rendered {
        return false;
    }
    design.annotation_in_values(annotation).is_some()
        || object.given_by_values().any(|given| given == annotation)
}

/// A finding for each name in `object` that lies outside `domains`.
fn offences(cx: Context, object: &Object, domains: &Domains) -> Vec<Draft> {
    let mut drafts = Vec::new();
    if !object.route.parents.is_empty() {
        let hostnames = object.route.hostnames.iter();
        drafts.extend(hostnames.filter_map(|name| foreign_route_name(cx, object, name, domains)));
    }
    for name in object.ingress_names() {
        let parsed = Hostname::parse(&name.value).map(|value| Located { value, at: name.at });
        drafts.extend(match parsed {
            Some(parsed) => foreign_route_name(cx, object, &parsed, domains),
            None => foreign_name(cx, object, &name, domains),
        });
    }
    if let Some(at) = object.body.ingress().and_then(|spec| spec.hostless_at()) {
        let message = format!(
            "{object} takes requests whatever their hostname, and so answers for other tenants' names"
        );
        drafts.push(
            Draft::new(Code::HostlessRoute, at, message)
                .help("give each rule a host, and each backend a rule"),
        );
    }
    for listener in object.body.listeners() {
        let needs_hostname = match listener.protocol.text().map(Protocol::named) {
            Some(Protocol::Http) => false,
            // Their connections carry no name, so the default leaves them alone.
            Some(Protocol::Tcp | Protocol::Udp) => cx.platform.isolates_everything(),
            _ => cx.cluster.tree.is_isolated(cx.platform, &object.namespace),
        };
        match (listener.hostname.get(), &listener.name) {
            (Some(name), _) => drafts.extend(foreign_name(cx, object, &name, domains)),
            (None, Some(name)) if needs_hostname => {
                let message = format!(
                    "the listener {} of {object} has no hostname, and so takes every name",
                    quote(&name.value)
                );
                drafts
                    .push(Draft::new(Code::HostnameOutsideApex, name.at, message).help("give it a hostname"));
            }
            _ => {}
        }
    }
    if let Some(certificate) = object.body.certificate().filter(|spec| spec.names_an_issuer_of(cx.platform)) {
        drafts.extend(certificate.names().filter_map(|name| foreign_name(cx, object, &name, domains)));
        if *certificate.is_ca {
            let message = format!("{object} asks the platform's issuer for a CA, which could sign any name");
            drafts.push(Draft::new(Code::HostnameOutsideApex, object.at, message).help("remove isCA"));
        }
    }
    drafts
}

/// The finding for a name that earned no listener on this Gateway, because it lies outside its claimant's domains.
fn outside_claim(cx: Context, design: &Design, claim: &OutsideClaim) -> Option<Draft> {
    let OutsideClaim { hostname, claimant, domains } = claim;
    let draft = match design.members.taken_by(&claimant.tenant_namespace(), &hostname.value) {
        Some(taken) => anothers(claimant, &hostname.value, hostname.at, taken),
        None => outside(claimant, hostname.value.as_str(), hostname.at, domains),
    };
    if claimant.route().is_none() {
        return Some(scoped(cx, Some(design), *claimant, draft));
    }
    // A route that may not publish the name anywhere has its finding already. One that may publish it on
    // another Gateway breaks no rule, so this stays a warning under isolation too.
    let may_publish_elsewhere =
        cx.cluster.rights.anywhere().may_publish(claimant.namespace(), &hostname.value);
    may_publish_elsewhere.then(|| design.request.about(cx.blame(*claimant, draft)))
}

fn outside(claimant: &impl std::fmt::Display, name: &str, at: Loc, domains: &Domains) -> Draft {
    let subject = format!("{claimant} claims {name:.253}");
    let message = if domains.is_empty() {
        format!("{subject}, and its namespace has no domain")
    } else {
        format!("{subject}, which lies outside {domains}")
    };
    Draft::new(Code::HostnameOutsideApex, at, message).subject(subject)
}

fn anothers(claimant: &impl std::fmt::Display, name: &Hostname, at: Loc, taken: &OwnedDomain) -> Draft {
    let (subject, OwnedDomain { domain, owner, .. }) = (format!("{claimant} claims {name}"), taken);
    let (message, help) = if name.is_within(domain) {
        (
            format!("{subject}, which belongs to {owner}"),
            format!("use another name, or publish it from {owner}"),
        )
    } else {
        let message = format!("{subject}, which also matches {domain} of {owner}");
        (message, "list the route's hostnames in place of the wildcard".to_owned())
    };
    Draft::new(Code::HostnameOutsideApex, at, message).help(help).subject(subject)
}

/// A namespace of no tenant gets onto a listener only where the operator admits it, as in a cluster that moved
/// in. It must not answer for a team's names there.
fn route_of_no_tenant(cx: Context, parent: &Parent, of_route: &RouteOnParent) -> Option<Draft> {
    let (route, owners) = (of_route.route, &cx.cluster.rights.owners);
    if !is_of_no_tenant(cx, route) || route.route.role == Role::Challenge || only_switches_to_https(route) {
        return None;
    }
    let is_served =
        |name: &&Located<Hostname>| parent.attached(of_route).any(|one| one.takes_some_for(&name.value));
    let mut served = route.route.hostnames.iter().filter(is_served);
    let (name, taken) = served.find_map(|name| Some((name, owners.closed_to_outsiders(&name.value)?)))?;
    let draft = anothers(&route, &name.value, name.at, taken);
    Some(scoped_with(cx, parent.design(), Author::Object(route), draft, cx.platform.isolates(&taken.owner)))
}

fn is_of_no_tenant(cx: Context, object: &Object) -> bool {
    domains_of(cx, &object.namespace).is_none()
        && cx.cluster.tree.get(&object.namespace).is_none()
        && !cx.platform.is_operators_namespace(&object.namespace)
}

/// An Ingress needs nobody to admit it. It may have no namespace yet, and could then be the team's own.
fn ingress_of_no_tenant(cx: Context, ingress: &Object) -> Option<Draft> {
    if !ingress.is_ingress_of_a_site() || ingress.namespace.is_empty() || !is_of_no_tenant(cx, ingress) {
        return None;
    }
    ingress.ingress_names().into_iter().find_map(|Located { value, at }| {
        let name = Hostname::parse(&value)?;
        let taken = cx.cluster.rights.owners.closed_to_outsiders(&name)?;
        let draft = anothers(&ingress, &name, at, taken);
        Some(scoped_with(cx, None, Author::Object(ingress), draft, cx.platform.isolates(&taken.owner)))
    })
}

/// A route without hostnames takes those of its listeners, which may be another tenant's.
fn hostless_route(cx: Context, parent: &Parent, of_route: &RouteOnParent) -> Option<Draft> {
    let (route, gateway) = (of_route.route, parent.design());
    if !route.route.takes_any_hostname() || !route.kind.has_hostnames() {
        return None;
    }
    // Such as the redirect that someone wrote for a Gateway which the registry only describes.
    let is_owners =
        |design: &Design| !design.request.derives() && design.request.namespace == route.namespace;
    if gateway.is_some_and(is_owners) && !cx.platform.isolates_everything() {
        return None;
    }
    // Without isolation, a render does not judge the routes of ListenerSets and hand-written Gateways.
    let is_isolated = cx.cluster.tree.is_isolated(cx.platform, &route.namespace);
    if gateway.is_none() && !is_isolated && cx.purpose != Purpose::Report {
        return None;
    }
    domains_of(cx, &route.namespace)?;
    let rule = cx.cluster.rights.anywhere();
    let is_allowed = |listener: &Listener| {
        listener.hostname.as_ref().is_some_and(|name| rule.may_publish(&route.namespace, name))
    };
    let listener = parent.attached(of_route).find(|listener| !is_allowed(listener))?;
    let names = listener.hostname.as_ref().map_or("every name", Hostname::as_str);
    let message = format!(
        "{route} has no hostnames, and so answers for {names} on the listener {} of {}",
        listener.name, parent.id
    );
    let draft = Draft::new(Code::HostlessRoute, route.at, message).subject(format!("{route} {}", parent.id));
    // A redirect to HTTPS takes no request from anyone, though the admission policy would deny it.
    let draft = draft.only_warns_if(only_switches_to_https(route));
    Some(scoped(cx, gateway, Author::Object(route), draft))
}

/// Says whom an offence stops. `gateway` is the Gateway of ours that the offender names, if any.
fn scoped(cx: Context, gateway: Option<&Design>, offender: Author, draft: Draft) -> Draft {
    let is_isolated = cx.cluster.tree.is_isolated(cx.platform, &offender.tenant_namespace());
    scoped_with(cx, gateway, offender, draft, is_isolated)
}

fn scoped_with(
    cx: Context,
    gateway: Option<&Design>,
    offender: Author,
    draft: Draft,
    is_isolated: bool,
) -> Draft {
    let is_input = offender.object().is_some_and(Object::is_input);
    let (draft, of_offender) = (cx.blame(offender, draft), Scope::tenant(&offender.tenant_namespace()));
    match gateway {
        // The error stops the offender's tenant alone, so that a child cannot refuse its parent's Gateway.
        _ if is_input && is_isolated => cx.platform.because_of_isolation(draft).stops(of_offender).enforced(),
        // The warning is shown to whoever renders the offender or the Gateway.
        Some(Design { request, .. }) => {
            request.about(draft).stops(request.scope().if_in_output(is_input || request.is_rendered))
        }
        None => draft.stops(of_offender.if_in_output(is_input)),
    }
}

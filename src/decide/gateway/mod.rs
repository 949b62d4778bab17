//! From a request to the [`Design`] of its Gateway.

mod borrowed;
mod claims;
mod class;
mod controller_support;
mod invalid_routes;
mod kept;
mod limits;
mod listeners;
mod passthrough;
mod placement;
mod queue;
mod room;
mod route_kinds;
mod set_hostnames;
mod shut_out;
mod slugs;
mod stated;
mod stated_rules;
mod values;

use crate::kubernetes::Hostname;
use crate::platform::Entry;
use std::collections::{BTreeMap, BTreeSet};

pub use class::{class_violation, resolve_class};
pub use invalid_routes::route_errors;
pub use kept::{under_new_values, with_live_certificates};
pub use limits::MOST_LISTENERS;
pub use listeners::{has_fixed_listener, without_covered};
pub use passthrough::SHIPPED_SERVICES;
pub use room::OVER_QUOTA;
pub use route_kinds::admits;
pub use set_hostnames::hostnames_of_sets;
pub use stated::carries_tls;
pub use values::listeners_in_values;

use super::context::{Context, Emit};
use super::design::{CertMode, Design, ResolvedClass};
use super::protected::LiveSites;
use crate::cluster::{AttachBy, Request, Tenant};
use crate::findings::Draft;
use crate::kubernetes::syntax;
use crate::policy::HostnameRule;

/// The whole design. None if the request has an error, which is then added to `drafts`.
pub fn design<'a>(
    cx: Context<'a>,
    live: &LiveSites<'a>,
    request: &'a Request<'a>,
    class: &ResolvedClass,
    drafts: &mut Vec<Draft>,
) -> Option<Design<'a>> {
    let mut errors = Vec::new();
    let mut design = outline(cx, request, class, &mut errors);
    if let Some(design) = &mut design {
        let granted = if design.has_listener_per_hostname() {
            claims::publish(cx, live, design)
        } else {
            place_children(cx, design)
        };
        invalid_routes::check(cx, design, &mut errors);
        (design.listeners, design.sets) = listeners::derive(cx, design, &granted);
        shut_out::add_listeners(cx, design);
        passthrough::check_own_ports(design, &mut errors);
        stated_rules::check(cx, design, &mut errors);
        limits::check(cx, design, &mut errors);
        controller_support::check(cx, design, &mut errors);
    }
    if !errors.is_empty() {
        drafts.extend(errors.into_iter().map(|error| request.about(error)));
        return None;
    }
    design
}

/// In the modes with listeners for each domain: gives the inheriting tenants' domains their places, and returns those
/// that have one.
pub fn place_children<'a>(cx: Context<'a>, design: &mut Design<'a>) -> BTreeSet<Hostname> {
    if !design.request.derives() {
        return BTreeSet::new();
    }
    let shares = room::share_among_children(cx, design);
    (design.children, design.placement, design.unpublished) =
        (shares.granted, shares.placement, shares.unpublished);
    design.children.clone()
}

/// The design without its derived listeners. Fitting needs this much first, and the listeners depend on the fitted routes.
pub fn outline<'a>(
    cx: Context<'a>,
    request: &'a Request<'a>,
    class: &ResolvedClass,
    errors: &mut Vec<Draft>,
) -> Option<Design<'a>> {
    let mode = match CertMode::derive(cx.platform, class, request) {
        Ok(mode) => mode,
        Err(of_mode) => {
            errors.extend(of_mode);
            return None;
        }
    };
    let apex = request.apex.clone()?;
    let own_domains = cx.cluster.tree.get(&request.namespace)?.domains_of(request);
    let inheritors = cx.cluster.inheritors_of(request).filter(|tenant| syntax::is_label(&tenant.namespace));
    let of_inheritors = inheritors.flat_map(Tenant::domains).map(|domain| &domain.value);
    let members = cx.cluster.rights.on_gateway(cx.cluster.requests.position(request.id())?);
    let mut design = Design {
        request,
        class: class.clone(),
        settings: cx.platform.classes.settings(&class.name),
        mode,
        apex,
        selects_by_name: selects_by_name(cx, request, &members),
        writes_redirects: cx.platform.redirect.is_some(),
        members,
        attached: request.attached_namespaces(cx.platform),
        children: of_inheritors.filter(|domain| !own_domains.lists(domain.as_str())).cloned().collect(),
        own_domains,
        passthrough: Vec::new(),
        stated: Box::default(),
        without_wildcards: BTreeSet::new(),
        claims: Default::default(),
        borrowed: Default::default(),
        unpublished: Vec::new(),
        shared: BTreeMap::new(),
        placement: Default::default(),
        listeners: Vec::new(),
        sets: Default::default(),
        waiting: None,
    };
    design.shared = shared_names(cx, &design);
    design.passthrough = passthrough::services(cx.platform, &design, errors);
    design.stated = stated::complete(cx, &design, errors);
    design.without_wildcards = stated::domains_without_wildcards(cx, &design);
    Some(design)
}

/// The members' names that are shared. A tenant that does not use the Gateway gets its paths only on their owner's main one.
fn shared_names<'a>(cx: Context<'a>, design: &Design<'a>) -> BTreeMap<&'a Hostname, Vec<&'a Entry>> {
    let mut all = BTreeMap::new();
    for shared in design.members.iter().flat_map(|(namespace, _)| cx.cluster.shared.of_owner(namespace)) {
        let is_main =
            cx.cluster.main_gateway_of(&shared.owner).is_some_and(|main| main.id() == design.request.id());
        let guests = Vec::from_iter(
            shared.guests.iter().copied().filter(|guest| is_main || design.is_member(&guest.namespace)),
        );
        if !guests.is_empty() && design.members.may_publish(&shared.owner, shared.hostname) {
            all.insert(shared.hostname, guests);
        }
    }
    all
}

/// Whether the listeners list their namespaces by name, instead of selecting the gateway label.
fn selects_by_name(cx: Context, request: &Request, members: &HostnameRule) -> bool {
    // We put no label on a registered namespace.
    let has_unlabelled_member =
        || members.iter().any(|(namespace, _)| cx.platform.registry.get(namespace).is_some());
    // The label names a namespace and not one of its Gateways, so it would admit the other Gateways' members too.
    let label_admits_others = || cx.cluster.rights.has_other_members(&request.namespace, members);
    // Cozystack's controller can only select by label.
    let can_choose = cx.emit != Emit::TenantGateway;
    request.attach_by == AttachBy::Name
        || cx.platform.isolates(&request.namespace)
        || can_choose && (has_unlabelled_member() || label_admits_others())
}

//! The rows of an explanation: one for each tenant, and one for each route on each parent.

use std::collections::HashMap;

use compact_str::ToCompactString;

use super::model::{Certificate, Listener, Live, ParentRef, Ready, Route, Tenant, Why};
use crate::cluster;
use crate::decide::serving::{
    Concern, Health, HeldListener, Orderer, Parent, Reason, RouteOnParent, Routing, Serving, Signer, Site,
    Verdict,
};
use crate::decide::{CertMode, DecidedGateway, Decision, Issuer, OwnIssuer, unready_reason};
use crate::findings::Code;
use crate::kubernetes::{self, Hostname, Kind, ParentId};
use crate::pipeline::Evaluation;
use crate::platform::{Paths, Platform};
use crate::text::Str;

pub fn tenants(evaluation: &Evaluation) -> Vec<Tenant> {
    let unissued = unissued_gateways(&evaluation.decision.after);
    let row = |(tenant, gateway): (_, Option<&DecidedGateway>)| {
        let why_unissued = gateway.and_then(|gateway| unissued.get(&gateway.request.id()).copied());
        row(evaluation, tenant, gateway, why_unissued)
    };
    landings(evaluation).into_iter().map(row).collect()
}

/// Our Gateways that lack a valid certificate or will lose one, each with the reason.
fn unissued_gateways<'a>(serving: &'a Serving<'a>) -> HashMap<ParentId<'a>, &'static str> {
    let mut reasons = HashMap::new();
    for order in serving.orders() {
        let (Orderer::Us(parent, _), signer) = (order.by, serving.signer_of(&order)) else { continue };
        if matches!(signer, Signer::Missing) {
            reasons.insert(parent.id, "IssuerMissing");
        } else if serving.obstacle(&order, signer).is_some() {
            reasons.insert(parent.id, "CertificateNotIssuable");
        }
    }
    for entry in serving.entry_points().filter(|entry| entry.gateway().is_some_and(Parent::is_derived)) {
        if let Some(reason) = why_certificates_fail(&Routing::new(serving, entry)) {
            reasons.entry(entry.id).or_insert(reason);
        }
    }
    reasons
}

fn why_certificates_fail(routing: &Routing) -> Option<&'static str> {
    let failure = |on| match (Site { routing, on, name: None }).of_certificates() {
        Health::Fails(Code::CertificateNotReady) => Some("CertificateNotReady"),
        Health::Fails(Code::CertificateExpiring) => Some("CertificateExpiring"),
        Health::Fails(Code::IssuerMissing) => Some("IssuerMissing"),
        Health::Fails(Code::CertificateNotIssuable) => Some("CertificateNotIssuable"),
        Health::Fails(Code::CertificateConflict) => Some("CertificateConflict"),
        Health::Fails(Code::RefNotPermitted) => Some("RefNotPermitted"),
        Health::Fails(_) => Some("SecretMissing"),
        _ => None,
    };
    let is_pending = |held: HeldListener| {
        held.secrets()
            .into_iter()
            .any(|secret| routing.serving.concerns(held, secret).iter().any(Concern::is_under_way))
    };
    let listeners = || routing.entry.listeners();
    listeners().find_map(failure).or_else(|| listeners().any(is_pending).then_some("CertificatePending"))
}

/// Each tenant with each Gateway of its own, or else with the one that it inherits.
pub fn landings<'a>(
    evaluation: &'a Evaluation,
) -> Vec<(&'a cluster::Tenant<'a>, Option<&'a DecidedGateway<'a>>)> {
    let decision = &evaluation.decision;
    let mut rows = Vec::new();
    for tenant in evaluation.cx.cluster.tree.tenants() {
        let own = decision.gateways_in(&tenant.namespace);
        if tenant.has_only_further_gateways() {
            rows.push((tenant, tenant.owner.as_ref().and_then(|owner| decision.main_gateway(owner))));
        }
        rows.extend(own.iter().map(|gateway| (tenant, Some(gateway))));
        // The platform's attached namespaces carry the gateway label too, and are no tenants.
        let is_tenant = tenant.is_described()
            || tenant.apex.is_some()
            || evaluation.cx.platform.conventions.is_tenant_namespace(&tenant.namespace);
        if own.is_empty() && is_tenant {
            rows.push((tenant, tenant.owner.as_ref().and_then(|owner| decision.main_gateway(owner))));
        }
    }
    rows
}

fn row(
    evaluation: &Evaluation,
    tenant: &cluster::Tenant,
    gateway: Option<&DecidedGateway>,
    why_unissued: Option<&'static str>,
) -> Tenant {
    let Evaluation { cx, decision, .. } = evaluation;
    let own = gateway.filter(|gateway| gateway.request.namespace == tenant.namespace);
    let own_design = own.and_then(|gateway| gateway.design.as_deref());
    let design = gateway.and_then(|gateway| gateway.design.as_deref());
    let refused = decision.refusals.of(&tenant.namespace);
    let (status, reason) = match design {
        _ if refused.is_some() => ("False", "Refused"),
        None if gateway.is_some() => ("False", "Refused"),
        None => ("Unknown", "NoGateway"),
        Some(_) if let Some(reason) = why_unissued => ("False", reason),
        Some(_) if cx.cluster.inventory.of_kind(Kind::GatewayClass).is_empty() => {
            ("Unknown", "NoGatewayClasses")
        }
        Some(design) => unready_reason(*cx, design).map_or(("True", "Ready"), |reason| ("False", reason)),
    };
    let certificate = |certificate: &kubernetes::Certificate| Certificate {
        name: certificate.name.to_string(),
        dns_names: certificate.dns_names.iter().map(Hostname::to_string).collect(),
    };
    let serves_it = |listener: &&kubernetes::Listener| {
        let mut domains = tenant.domains().map(|domain| &domain.value);
        listener
            .hostname
            .as_ref()
            .is_some_and(|name| domains.any(|domain| name.is_within(domain) || name.matches(domain)))
    };
    let set = design.and_then(|design| {
        design.settings.has_listener_sets.then(|| cx.cluster.tenant_set(design.request, &tenant.namespace))?
    });
    let of_set = design.zip(set).map_or(&[][..], |(design, set)| design.listeners_of(set));
    // The wildcard of the Gateway's owner matches the names on a set too, and does not get their requests.
    let is_left_to_gateway = |listener: &&kubernetes::Listener| {
        of_set.is_empty() || listener.hostname.as_ref().is_some_and(|name| tenant.own_domains.contains(name))
    };
    let on_gateway = design.filter(|_| own.is_none()).into_iter().flat_map(|design| &design.listeners);
    let on_gateway = Vec::from_iter(on_gateway.filter(serves_it).filter(is_left_to_gateway));
    let gateway_id =
        design.map(|design| design.request.id()).filter(|_| of_set.is_empty() || !on_gateway.is_empty());
    let parents = gateway_id.into_iter().chain(set).filter_map(|id| decision.after.parent(id));

    Tenant {
        namespace: tenant.namespace.to_string(),
        parent: tenant.parent.as_deref().map(str::to_owned),
        apex: own.map_or(tenant.hostname(), |gateway| gateway.request.apex.as_ref()).map(Hostname::to_string),
        owner: own.map(|_| &tenant.namespace).or(tenant.owner.as_ref()).map(|owner| owner.to_string()),
        gateway: gateway.map(|gateway| gateway.request.id().to_string()),
        gateway_class_name: gateway.and_then(|gateway| Some(gateway.class.as_ref()?.name.to_string())),
        cert_mode: design.map(|design| design.mode.name()),
        refused,
        ready: Ready { status, reason },
        listeners: own_design.iter().flat_map(|design| &design.listeners).map(listener).collect(),
        certificates: own_design.iter().flat_map(|design| design.certificates()).map(certificate).collect(),
        inherited_listeners: on_gateway.iter().copied().chain(of_set).map(listener).collect(),
        parent_refs: parents.map(Parent::as_parent_ref).collect(),
        wildcard_replica: cx.platform.certificates.wildcard.is_some()
            && decision.replicas.need(&tenant.namespace).keeps_copy(),
        why: gateway.map(|gateway| why(cx.platform, tenant, gateway)).unwrap_or_default(),
    }
}

fn why(platform: &Platform, tenant: &cluster::Tenant, gateway: &DecidedGateway) -> Why {
    let inherits = gateway.request.namespace != tenant.namespace;

    let class =
        gateway.class.as_ref().map(|class| match (inherits, class.is_pinned, platform.paths.default_class) {
            (true, ..) => format!("inherited from {}", gateway.request.namespace),
            (_, true, _)
                if let Some(stated) = gateway.request.stated.filter(|stated| stated.class.is_some()) =>
            {
                format!("named by {stated}")
            }
            (_, true, _) => format!("named by {}", gateway.request.class_author()),
            (_, _, Some(path)) => format!("none is named, so the default from {path} applies"),
            _ => "none is named and gateway.className is not set, so the built-in default applies".into(),
        });
    let (mut mode, mut unread) =
        gateway.design.as_deref().map(|design| why_mode(&platform.paths, design.mode)).unzip();
    if !gateway.request.derives() {
        mode =
            mode.map(|_| "the Gateway has `derive: false`, so only its stated listeners are written".into());
    }
    if inherits
        && tenant.object.and_then(|object| object.body.class()).is_some_and(|(_, class)| !class.is_null())
    {
        unread.get_or_insert_default().insert(0, "spec.gatewayClass");
    }
    if !inherits && gateway.request.written_mode().is_some() {
        unread.get_or_insert_default().insert(0, "spec.certMode");
    }
    Why { class, mode, unread: unread.unwrap_or_default() }
}

fn why_mode(paths: &Paths, mode: CertMode) -> (String, Vec<&'static str>) {
    let acme = Paths::of_acme().to_vec();
    let by_solver =
        || format!("no edge class and no wildcard Secret, and {} is {}", paths.solver, mode.name());
    match mode {
        CertMode::Edge => (
            format!("the class is in {}, which outranks all else", paths.edge_classes),
            [vec![Paths::of_wildcard()], acme, vec!["tlsPassthroughServices"]].concat(),
        ),
        CertMode::ExistingSecret { secret, .. } => {
            (format!("no edge class, and {} is {secret}", paths.wildcard_secret), acme)
        }
        CertMode::Dns01(Issuer::Named(issuer)) | CertMode::Http01(Issuer::Named(issuer)) => {
            (format!("{}, from the {} {}", by_solver(), issuer.kind, issuer.name), acme[1..].to_vec())
        }
        CertMode::Dns01(Issuer::Own(OwnIssuer { provider: Some(provider), .. })) => {
            (format!("{}, through {}", by_solver(), provider.name()), Vec::new())
        }
        CertMode::Dns01(_) | CertMode::Http01(_) => (by_solver(), vec![Paths::DNS01]),
    }
}

pub fn listener(listener: &kubernetes::Listener) -> Listener {
    Listener {
        name: listener.name.to_string(),
        port: listener.port,
        protocol: listener.protocol.name(),
        hostname: listener.hostname.as_ref().map(Hostname::to_string),
        secret: listener.secret().map(str::to_owned),
    }
}

/// One route on one parent. The reports list their routes in the order of these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RouteKey<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub kind: &'static str,
    /// As `namespace/name`.
    pub parent: Str,
    pub parent_kind: Option<&'static str>,
}

impl<'a> RouteKey<'a> {
    pub fn of(route: &'a cluster::Object, parent: ParentId) -> Self {
        Self {
            namespace: &route.namespace,
            name: &route.name,
            kind: route.kind.name(),
            parent: parent.to_compact_string(),
            parent_kind: parent_kind(parent),
        }
    }
}

pub fn routes(decision: &Decision) -> Vec<Route> {
    let all =
        decision.after.parents().flat_map(|parent| parent.routes.iter().map(move |route| (parent, route)));
    let mut rows = Vec::from_iter(all);
    rows.sort_by_cached_key(|(parent, of_route)| RouteKey::of(of_route.route, parent.id));
    rows.into_iter().map(|(parent, of_route)| route(decision, parent, of_route)).collect()
}

/// None unless the state holds our Gateway. A route that names it only in the input is judged as the input has it.
fn live(decision: &Decision, gateway: ParentId, route: &cluster::Object) -> Option<Live> {
    let (live, now) = (decision.live(gateway)?, &decision.now.world);
    let as_it_runs = now.get(route.kind, &route.namespace, &route.name);
    let route = as_it_runs.filter(|runs| runs.references_to(gateway).next().is_some()).unwrap_or(route);
    let reason = now.attach(route, live, live.listeners()).reason();
    Some(Live { accepted: reason == Reason::Accepted, reason: reason.name() })
}

fn parent_kind(parent: ParentId) -> Option<&'static str> {
    Some(parent.kind.kind()).filter(|kind| *kind != Kind::Gateway).map(Kind::name)
}

pub fn route(decision: &Decision, parent: &Parent, of_route: &RouteOnParent) -> Route {
    let route = of_route.route;
    Route {
        kind: route.kind.name(),
        namespace: route.namespace.to_string(),
        name: route.name.to_string(),
        gateway: parent.id.to_string(),
        parent_kind: parent_kind(parent.id),
        live: live(decision, parent.id, route),
        accepted: of_route.is_accepted(),
        reason: of_route.reason().name(),
        parent_refs: of_route.verdicts(parent.id).map(parent_ref).collect(),
        listeners: parent.attached(of_route).map(|listener| listener.name.to_string()).collect(),
    }
}

pub fn parent_ref(verdict: Verdict) -> ParentRef {
    ParentRef {
        section_name: verdict.reference.section_name().map(str::to_owned),
        port: verdict.reference.port,
        accepted: verdict.is_accepted(),
        reason: verdict.reason.name(),
    }
}

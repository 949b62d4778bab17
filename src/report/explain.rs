//! From the decisions to an [`Explanation`].

use super::explanation::{Certificate, Explanation, Listener, Ready, Route, Tenant, Why};
use crate::checks::class_fault;
use crate::decide::{self, CertMode, Design, Gateway, Purpose, Verdict};
use crate::evaluation::{Evaluation, Facts};
use crate::fleet::{self, Kind};
use crate::names::{self, Hostname};
use crate::reading::Reading;
use crate::text::quote;
use crate::values::{Key, Values};
use crate::{Error, Job};

pub fn explain(job: &Job, host: Option<&str>) -> Result<Explanation, Error> {
    let parse = |name| {
        Hostname::parse(name).ok_or_else(|| {
            Error::Usage(format!("{} is not a hostname; {}", quote(name), names::HOSTNAME_RULE))
        })
    };
    let host = host.map(parse).transpose()?;
    let reading = Reading::new(job, Purpose::Report)?;
    let facts = Facts::new(&reading)?;
    let evaluation = facts.evaluate()?;
    evaluation.check_tenant()?;
    let (mut tenants, mut routes) = (tenants(&evaluation), routes(&evaluation));
    if let Some(only) = &job.tenant {
        tenants.retain(|tenant| tenant.namespace == *only);
        routes.retain(|route| route.namespace == *only || route.gateway.split('/').next() == Some(only));
    }
    let host = host.map(|host| super::trace::trace(&evaluation, &host));
    Ok(Explanation { version: super::VERSION, findings: evaluation.findings(), tenants, routes, host })
}

pub fn tenants(evaluation: &Evaluation) -> Vec<Tenant> {
    let decisions = &evaluation.decisions;
    let mut rows = Vec::new();
    for tenant in evaluation.cx.fleet.tree.tenants() {
        let own = decisions.gateways_in(&tenant.namespace);
        rows.extend(own.iter().map(|gateway| row(evaluation, tenant, Some(gateway))));
        // The platform's attached namespaces carry the gateway label too, and are no tenants.
        let is_tenant = tenant.object.is_some()
            || tenant.apex.is_some()
            || tenant.namespace.starts_with(names::TENANT_PREFIX);
        if own.is_empty() && is_tenant {
            rows.push(row(
                evaluation,
                tenant,
                tenant.owner.as_ref().and_then(|owner| decisions.main_gateway(owner)),
            ));
        }
    }
    rows
}

fn row(evaluation: &Evaluation, tenant: &fleet::Tenant, gateway: Option<&Gateway>) -> Tenant {
    let Evaluation { cx, decisions, .. } = evaluation;
    let own = gateway.filter(|gateway| gateway.request.namespace == tenant.namespace);
    let own_design = own.and_then(|gateway| gateway.design.as_ref());
    let design = gateway.and_then(|gateway| gateway.design.as_ref());
    let refused = decisions.refusals.of(&tenant.namespace);
    let (status, reason) = match design {
        _ if refused.is_some() => ("False", "Refused"),
        None if gateway.is_some() => ("False", "Refused"),
        None => ("Unknown", "NoGateway"),
        Some(_) if cx.fleet.inventory.of_kind(Kind::GatewayClass).is_empty() => {
            ("Unknown", "NoGatewayClasses")
        }
        Some(design) => class_fault(*cx, design).map_or(("True", "Ready"), |reason| ("False", reason)),
    };
    let certificate = |certificate: &decide::Certificate| Certificate {
        name: certificate.name.to_string(),
        dns_names: certificate.dns_names.iter().map(Hostname::to_string).collect(),
    };
    let serves_it = |listener: &&decide::Listener| {
        listener
            .hostname
            .as_ref()
            .zip(tenant.hostname())
            .is_some_and(|(name, apex)| name.is_within(apex) || name.matches(apex))
    };
    let inherited = design.filter(|_| own.is_none()).into_iter().flat_map(|design| &design.listeners);
    Tenant {
        namespace: tenant.namespace.to_string(),
        parent: tenant.parent.as_deref().map(str::to_owned),
        apex: own.map_or(tenant.hostname(), |gateway| gateway.request.apex.as_ref()).map(Hostname::to_string),
        owner: own.map(|_| &tenant.namespace).or(tenant.owner.as_ref()).map(|owner| owner.to_string()),
        gateway: gateway.map(|gateway| gateway.request.id()),
        gateway_class_name: gateway.and_then(|gateway| Some(gateway.class.as_ref()?.name.to_string())),
        cert_mode: design.map(|design| design.mode.name()),
        refused,
        ready: Ready { status, reason },
        listeners: own_design.iter().flat_map(|design| &design.listeners).map(listener).collect(),
        certificates: own_design.iter().flat_map(|design| &design.certificates).map(certificate).collect(),
        inherited_listeners: inherited.filter(serves_it).map(listener).collect(),
        wildcard_replica: !cx.values.text(Key::WildcardSecret).is_empty()
            && decisions.replicas.need(&tenant.namespace).keeps_copy(),
        why: gateway.map(|gateway| why(cx.values, tenant, gateway)).unwrap_or_default(),
    }
}

fn why(values: &Values, tenant: &fleet::Tenant, gateway: &Gateway) -> Why {
    let inherits = gateway.request.namespace != tenant.namespace;
    let default = values.get(Key::ClassName);
    let class = gateway.class.as_ref().map(|class| match (inherits, class.is_pinned, default.is_stated) {
        (true, ..) => format!("inherited from {}", gateway.request.namespace),
        (_, true, _) => format!("named by {}", gateway.request.lead),
        (_, _, true) => format!("none is named, so the default from {} applies", default.path),
        _ => "none is named and gateway.className is not set, so the built-in default applies".into(),
    });
    let (mode, mut unread) = gateway.design.as_ref().map(|design| why_mode(values, &design.mode)).unzip();
    if inherits && tenant.object.is_some_and(|object| !object.spec("gatewayClass").is_null()) {
        unread.get_or_insert_default().insert(0, "spec.gatewayClass");
    }
    if !inherits && gateway.request.written_mode().is_some() {
        unread.get_or_insert_default().insert(0, "spec.certMode");
    }
    Why { class, mode, unread: unread.unwrap_or_default() }
}

fn why_mode(values: &Values, mode: &CertMode) -> (String, Vec<&'static str>) {
    const DNS: &str = "publishing.certificates.dns01";
    let path = |key| values.get(key).path;
    let acme = vec![Key::Solver.platform(), Key::Issuer.platform(), DNS];
    let by_solver =
        || format!("no edge class and no wildcard Secret, and {} is {}", path(Key::Solver), mode.name());
    match mode {
        CertMode::Edge => (
            format!("the class is in {}, which outranks all else", path(Key::EdgeClasses)),
            [vec![Key::WildcardSecret.platform()], acme, vec!["tlsPassthroughServices"]].concat(),
        ),
        CertMode::ExistingSecret { secret } => {
            (format!("no edge class, and {} is {secret}", path(Key::WildcardSecret)), acme)
        }
        CertMode::Dns01 { provider, .. } => {
            (format!("{}, through {}", by_solver(), provider.name()), Vec::new())
        }
        CertMode::Http01 { .. } => (by_solver(), vec![DNS]),
    }
}

pub fn listener(listener: &decide::Listener) -> Listener {
    Listener {
        name: listener.name.to_string(),
        port: listener.port(),
        protocol: listener.protocol(),
        hostname: listener.hostname.as_ref().map(Hostname::to_string),
        secret: listener.secret().map(str::to_owned),
    }
}

/// Sorted by namespace, name, kind and Gateway.
pub fn routes(evaluation: &Evaluation) -> Vec<Route> {
    let decisions = &evaluation.decisions;
    let served = decisions.accepted().flat_map(|(gateway, design)| {
        gateway.verdicts.iter().map(move |verdict| route(verdict, Some(design)))
    });
    let stranded =
        decisions.withdrawn.iter().flat_map(|gone| &gone.verdicts).map(|verdict| route(verdict, None));
    let mut routes: Vec<Route> = served.chain(stranded).collect();
    routes.sort_by(|a, b| identity(a).cmp(&identity(b)));
    routes
}

pub fn identity(route: &Route) -> (&str, &str, &'static str, &str) {
    (&route.namespace, &route.name, route.kind, &route.gateway)
}

pub fn route(verdict: &Verdict, design: Option<&Design>) -> Route {
    let (namespace, name) = verdict.parent.gateway(verdict.route);
    let listeners = verdict.listeners.iter().filter_map(|&index| design?.listeners.get(index));
    Route {
        kind: verdict.route.kind.name(),
        namespace: verdict.route.namespace.to_string(),
        name: verdict.route.name.to_string(),
        gateway: format!("{namespace}/{name}"),
        accepted: verdict.reason.is_accepted(),
        reason: verdict.reason.name(),
        listeners: listeners.map(|listener| listener.name.to_string()).collect(),
    }
}

//! `explain` as text.

use std::collections::{HashMap, HashSet};

use super::page::{BOLD, PLAIN, Page, RED};
use crate::report::explain::model::{Explanation, Host, Listener, Route, Tenant};

/// How much is said of each tenant.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Table,
    Full,
}

pub fn explanation(page: &mut Page, report: &Explanation, detail: Detail) {
    if let Some(host) = &report.host {
        trace(page, host);
    } else if detail == Detail::Full {
        report.tenants.iter().for_each(|tenant| one_tenant(page, tenant));
        routes(page, "Routes", &report.routes.iter().collect::<Vec<_>>());
    } else if report.tenants.is_empty() && !report.routes.is_empty() {
        routes(page, "Routes", &report.routes.iter().collect::<Vec<_>>());
    } else {
        table(page, &report.tenants);
        routes(
            page,
            "Routes that are not simply accepted",
            &report
                .routes
                .iter()
                .filter(|route| route.reason != "Accepted" || !when_live(route).is_empty())
                .collect::<Vec<_>>(),
        );
    }
    if !report.findings.is_empty() {
        super::findings::findings(page, &report.findings);
        super::findings::tally(page, &report.findings);
    }
}

/// The tenants depth first, each with its depth.
pub fn as_tree(tenants: &[Tenant]) -> Vec<(usize, &Tenant)> {
    let known: HashSet<&str> = tenants.iter().map(|tenant| tenant.namespace.as_str()).collect();
    let mut children: HashMap<Option<&str>, Vec<&Tenant>> = HashMap::new();
    for tenant in tenants {
        children
            .entry(tenant.parent.as_deref().filter(|parent| known.contains(parent)))
            .or_default()
            .push(tenant);
    }
    let mut rows = Vec::new();
    // Labels can form a cycle that no root leads to, so each namespace gets a turn as a start.
    for start in std::iter::once(None).chain(tenants.iter().map(|tenant| Some(tenant.namespace.as_str()))) {
        let mut pending: Vec<_> =
            children.remove(&start).unwrap_or_default().into_iter().rev().map(|tenant| (0, tenant)).collect();
        while let Some((depth, tenant)) = pending.pop() {
            rows.push((depth, tenant));
            let below = children.remove(&Some(tenant.namespace.as_str())).unwrap_or_default();
            pending.extend(below.into_iter().rev().map(|child| (depth + 1, child)));
        }
    }
    rows
}

pub fn owns_gateway(tenant: &Tenant) -> bool {
    tenant.owner.as_ref() == Some(&tenant.namespace)
}

fn or_dash(text: Option<&str>) -> String {
    text.unwrap_or("-").to_owned()
}

fn table(page: &mut Page, tenants: &[Tenant]) {
    if tenants.is_empty() {
        return page.line(PLAIN, "No tenants.");
    }
    let row = |(depth, tenant): (usize, &Tenant)| {
        let mark = if owns_gateway(tenant) || tenant.owner.is_none() { "" } else { "^" };
        let ready = match (tenant.refused, tenant.ready.status) {
            (Some(_), _) => "refused",
            (_, "False") => tenant.ready.reason,
            (_, "True") => "yes",
            _ if tenant.gateway.is_none() => "-",
            _ => "?",
        };
        let cells = [
            format!("{}{}", " ".repeat(depth.min(16)), tenant.namespace),
            or_dash(tenant.apex.as_deref()),
            format!("{}{mark}", or_dash(tenant.gateway_class_name.as_deref())),
            or_dash(tenant.cert_mode),
            ready.into(),
        ];
        (if tenant.ready.status == "False" { RED } else { PLAIN }, cells)
    };
    page.table("", ["TENANT", "APEX", "CLASS", "MODE", "READY"], as_tree(tenants).into_iter().map(row));
    page.gap();
    if tenants.iter().any(|tenant| tenant.owner.is_some() && !owns_gateway(tenant)) {
        page.paragraph(PLAIN, "^ ", "inherits the Gateway of its nearest ancestor that has one");
    }
    if tenants.iter().any(|tenant| tenant.ready.reason == "NoGatewayClasses") {
        page.paragraph(PLAIN, "? ", "unknown without GatewayClasses in the input or --state");
    }
    page.paragraph(PLAIN, "", "Add --tenant NAMESPACE or --host NAME for the details.");
}

fn field(page: &mut Page, label: &str, text: &str) {
    page.paragraph(PLAIN, &format!("  {label:<13}"), text);
}

fn one_tenant(page: &mut Page, tenant: &Tenant) {
    let because = |value: Option<&str>, why: &Option<String>| match why {
        Some(why) => format!("{}: {why}", or_dash(value)),
        None => or_dash(value),
    };
    page.heading(&tenant.namespace);
    field(page, "apex", &or_dash(tenant.apex.as_deref()));
    field(page, "gateway", tenant.gateway.as_deref().unwrap_or("none: neither it nor an ancestor owns one"));
    field(page, "class", &because(tenant.gateway_class_name.as_deref(), &tenant.why.class));
    field(page, "mode", &because(tenant.cert_mode, &tenant.why.mode));
    let refusal = tenant.refused.map(|code| format!(": {code}")).unwrap_or_default();
    field(page, "ready", &format!("{} ({}{refusal})", tenant.ready.status, tenant.ready.reason));
    if tenant.wildcard_replica {
        field(page, "replica", "holds a copy of the wildcard Secret");
    }
    if !tenant.why.unread.is_empty() {
        field(page, "not read", &tenant.why.unread.join(", "));
    }
    listeners(page, "Its listeners on that Gateway", &tenant.inherited_listeners);
    listeners(page, "Listeners", &tenant.listeners);
    if !tenant.listeners.is_empty() {
        certificates(page, tenant);
    }
}

fn listeners(page: &mut Page, title: &str, listeners: &[Listener]) {
    let row = |listener: &Listener| {
        let hostname = listener.hostname.as_deref().unwrap_or("any").into();
        (PLAIN, [listener.name.clone(), listener.port.to_string(), listener.protocol.into(), hostname])
    };
    if !listeners.is_empty() {
        page.heading(title);
        page.table("  ", ["NAME", "PORT", "PROTOCOL", "HOSTNAME"], listeners.iter().map(row));
    }
}

fn certificates(page: &mut Page, tenant: &Tenant) {
    page.heading("Certificates");
    let width = tenant.certificates.iter().map(|certificate| certificate.name.len()).max().unwrap_or(0);
    for certificate in &tenant.certificates {
        page.paragraph(
            PLAIN,
            &format!("  {:<width$}  ", certificate.name),
            &certificate.dns_names.join(", "),
        );
    }
    match tenant.listeners.iter().find_map(|listener| listener.secret.as_ref()) {
        _ if !tenant.certificates.is_empty() => {}
        Some(secret) => {
            page.paragraph(PLAIN, "  ", &format!("none: the listeners use the operator's Secret {secret}"))
        }
        None => page.line(PLAIN, "  none"),
    }
}

/// Empty unless the live Gateway treats the route otherwise.
fn when_live(route: &Route) -> String {
    let live = route.live.as_ref().filter(|live| live.accepted != route.accepted);
    live.map(|live| format!(" after a render; on the live Gateway {}", live.reason)).unwrap_or_default()
}

fn routes(page: &mut Page, title: &str, routes: &[&Route]) {
    if !routes.is_empty() {
        page.heading(title);
    }
    for route in routes {
        page.line(PLAIN, &format!("  {} {}/{}", route.kind, route.namespace, route.name));
        let listeners =
            if route.accepted { format!(": {}", route.listeners.join(", ")) } else { String::new() };
        page.paragraph(
            if route.accepted { PLAIN } else { RED },
            "    ",
            &format!(
                "{} on {}{}{listeners}{}",
                route.reason,
                route.parent_kind.map(|kind| format!("{kind} ")).unwrap_or_default(),
                route.gateway,
                when_live(route)
            ),
        );
    }
}

fn trace(page: &mut Page, host: &Host) {
    page.line(BOLD, &host.name);
    field(page, "tenant", host.tenant.as_deref().unwrap_or("none: it lies under no tenant's apex"));
    if host.paths.is_empty() {
        let hint = "none serves it. Under http01 a name needs a route from its tenant, or an entry in \
                    tenantgate/hostnames.";
        field(page, "listener", if host.tenant.is_some() { hint } else { "none serves it" });
    }
    for (index, path) in host.paths.iter().enumerate() {
        if index > 0 {
            page.heading("Also matched, should DNS point there");
        }
        let Listener { name, port, protocol, hostname, secret } = &path.listener;
        field(page, "gateway", &format!("{}, class {}", path.gateway, path.gateway_class_name));
        path.listener_set.iter().for_each(|set| field(page, "listener set", set));
        field(page, "listener", &format!("{name} ({protocol}:{port}, {})", or_dash(hostname.as_deref())));
        if path.listener_is_live == Some(false) {
            field(page, "live", "the live Gateway does NOT have this listener; render it again");
        }
        let (ends, no_certificate) = match path.tls_ends {
            "edge" => ("at the edge, in front of the Gateway", "the edge's own"),
            "backend" => ("at the backend; the Gateway passes it through", "the backend's own"),
            _ => ("at the Gateway", ""),
        };
        field(page, "TLS ends", ends);
        let certificate = path
            .certificate
            .clone()
            .or(secret.as_ref().map(|secret| format!("the operator's Secret {secret}")));
        let gap = if path.covered == Some(false) { ", which does NOT cover this name" } else { "" };
        field(page, "certificate", &format!("{}{gap}", certificate.as_deref().unwrap_or(no_certificate)));
        for route in &path.routes {
            field(
                page,
                "route",
                &format!(
                    "{} {}/{} ({}{})",
                    route.kind,
                    route.namespace,
                    route.name,
                    route.reason,
                    when_live(route)
                ),
            );
        }
        if path.routes.is_empty() {
            field(page, "route", "none");
        }
    }
}

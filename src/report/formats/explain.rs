//! `explain` as text.

use std::collections::{HashMap, HashSet};

use annotate_snippets::renderer::Style;

use super::host;
use super::page::{PLAIN, Page, RED};
use crate::report::explain::model::{Certificate, Explanation, Gateway, Listener, ParentRef, Route, Tenant};
use crate::text::join;

/// How much is said of each tenant.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Table,
    Full,
}

pub fn explanation(page: &mut Page, report: &Explanation, detail: Detail) {
    super::findings::coverage(page, &report.coverage);
    page.gap();
    if let Some(host) = &report.host {
        host::trace(page, host);
    } else if detail == Detail::Full {
        report.tenants.iter().for_each(|tenant| one_tenant(page, tenant));
        routes(page, "Routes", report.routes.iter().collect());
    } else {
        if !report.tenants.is_empty() || report.gateways.is_empty() && report.routes.is_empty() {
            table(page, &report.tenants);
        }
        report.gateways.iter().for_each(|one| gateway(page, one));
        let is_odd = |route: &&Route| {
            route.parent_refs.iter().any(|one| !one.accepted) || !route.when_live().is_empty()
        };
        routes(page, "Routes that are not simply accepted", report.routes.iter().filter(is_odd).collect());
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
        let parent = tenant.parent.as_deref().filter(|parent| known.contains(parent));
        children.entry(parent).or_default().push(tenant);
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

fn one_tenant(page: &mut Page, tenant: &Tenant) {
    let because = |value: Option<&str>, why: &Option<String>| match why {
        Some(why) => format!("{}: {why}", or_dash(value)),
        None => or_dash(value),
    };
    page.heading(&tenant.namespace);
    page.field("apex", &or_dash(tenant.apex.as_deref()));
    page.field("gateway", tenant.gateway.as_deref().unwrap_or("none: neither it nor an ancestor owns one"));
    page.field("class", &because(tenant.gateway_class_name.as_deref(), &tenant.why.class));
    page.field("mode", &because(tenant.cert_mode, &tenant.why.mode));
    let refusal = tenant.refused.map(|code| format!(": {code}")).unwrap_or_default();
    page.field("ready", &format!("{} ({}{refusal})", tenant.ready.status, tenant.ready.reason));
    if !tenant.parent_refs.is_empty() {
        page.field("parentRefs", &format!("[{}]", tenant.parent_refs.join(", ")));
    }
    if tenant.wildcard_replica {
        page.field("wildcard", "holds a copy of the wildcard Secret");
    }
    if !tenant.why.unread.is_empty() {
        page.field("not read", &tenant.why.unread.join(", "));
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
    for Certificate { name, dns_names } in &tenant.certificates {
        page.paragraph(PLAIN, &format!("  {name:<width$}  "), &dns_names.join(", "));
    }
    match tenant.listeners.iter().find_map(|listener| listener.secret.as_ref()) {
        _ if !tenant.certificates.is_empty() => {}
        Some(secret) => {
            page.paragraph(PLAIN, "  ", &format!("none: the listeners use the operator's Secret {secret}"))
        }
        None => page.line(PLAIN, "  none"),
    }
}

fn gateway(page: &mut Page, gateway: &Gateway) {
    let class = gateway.gateway_class_name.as_deref().unwrap_or("unknown");
    let origin = if gateway.derived { "" } else { ", written by hand" };
    page.heading(&format!("Gateway {} (class {class}{origin})", gateway.gateway));
    for route @ Route { kind, namespace, name, reason, .. } in &gateway.routes {
        let set = route.parent_kind.map(|kind| format!(" on {kind} {}", route.gateway)).unwrap_or_default();
        let (style, listeners) = attached(route);
        page.line(style, &format!("  {kind} {namespace}/{name}  {reason}{set}{listeners}"));
    }
    if gateway.routes.is_empty() {
        page.line(PLAIN, "  no routes");
    }
}

/// The style of a route's line, and the listeners to end it with.
fn attached(route: &Route) -> (Style, String) {
    if route.accepted { (PLAIN, format!(": {}", route.listeners.join(", "))) } else { (RED, String::new()) }
}

fn routes(page: &mut Page, title: &str, routes: Vec<&Route>) {
    if !routes.is_empty() {
        page.heading(title);
    }
    for route @ Route { kind, namespace, name, reason, gateway, .. } in routes {
        page.line(PLAIN, &format!("  {kind} {namespace}/{name}"));
        let set = route.parent_kind.map(|kind| format!("{kind} ")).unwrap_or_default();
        let (style, listeners) = attached(route);
        page.paragraph(style, "    ", &format!("{reason} on {set}{gateway}{listeners}{}", route.when_live()));
        if route.accepted {
            rejected_parent_refs(page, &route.parent_refs);
        }
    }
}

/// For a route that another of its parentRefs attaches.
pub fn rejected_parent_refs(page: &mut Page, parent_refs: &[ParentRef]) {
    for ParentRef { section_name, port, reason, .. } in parent_refs.iter().filter(|one| !one.accepted) {
        let section = section_name.as_ref().map(|name| format!("sectionName {name}"));
        let pins = join(section.into_iter().chain(port.map(|port| format!("port {port}"))));
        page.paragraph(RED, "    ", &format!("{reason} for the parentRef with {pins}"));
    }
}

//! `plan` as text, in the manner of Terraform.

use super::explain::rejected_parent_refs;
use super::page::{BOLD, GREEN, PLAIN, Page, RED, YELLOW};
use crate::report::plan::model::{Action, ObjectChange, Plan, RouteState, TenantState};

pub fn plan(page: &mut Page, plan: &Plan) {
    super::findings::coverage(page, &plan.coverage);
    if !plan.unread_changes.is_empty() {
        page.heading("Changed, and not judged");
        plan.unread_changes.iter().for_each(|part| page.line(YELLOW, &format!("  ? {part}")));
    }
    if !plan.tenants.is_empty() {
        page.heading("Tenants");
        let rows = plan.tenants.iter().map(|tenant| {
            let style = if tenant.after.refused.is_some() { RED } else { PLAIN };
            (style, [tenant.namespace.clone(), landing(&tenant.before), landing(&tenant.after)])
        });
        page.table("  ", ["NAMESPACE", "BEFORE", "AFTER"], rows);
    }
    for group in plan.changes.chunk_by(|a, b| a.namespace == b.namespace) {
        page.heading(
            &group[0].namespace.as_ref().map_or("Cluster-wide".into(), |namespace| format!("In {namespace}")),
        );
        group.iter().for_each(|change| object(page, change));
    }
    for group in plan.second_step.chunk_by(|a, b| a.namespace == b.namespace) {
        let namespace = group[0].namespace.as_deref().unwrap_or_default();
        page.heading(&format!("Second step in {namespace}, once the certificates are issued"));
        group.iter().for_each(|change| object(page, change));
    }
    if !plan.routes.is_empty() {
        page.heading("Routes");
    }
    for route in &plan.routes {
        page.line(PLAIN, &format!("  {} {}/{}", route.kind, route.namespace, route.name));
        let was = if route.before == route.after {
            "still".into()
        } else {
            format!("{} ->", verdict(&route.before))
        };
        let text = format!("{was} {} on {}", verdict(&route.after), route.gateway);
        page.paragraph(if route.after.accepted { GREEN } else { RED }, "    ", &text);
        if route.after.accepted {
            rejected_parent_refs(page, &route.parent_refs);
        }
    }
    for group in plan.hostnames.chunk_by(|a, b| a.works == b.works) {
        let (style, sign, verb) = if group[0].works { (GREEN, '+', "start") } else { (RED, '-', "stop") };
        page.heading(&format!("Hostnames that {verb} working"));
        for one in group {
            let site = if one.is_a_port() {
                format!("{} port {}", one.protocol, one.port)
            } else {
                one.hostname.clone()
            };
            page.paragraph(style, &format!("  {sign} "), &format!("{site} at {}: {}", one.gateway, one.why));
        }
    }
    super::findings::findings(page, &plan.findings);
    if !plan.notes.is_empty() {
        page.heading("Notes");
    }
    for note in &plan.notes {
        page.paragraph(PLAIN, "  * ", &note.text);
        note.commands.iter().for_each(|command| page.line(PLAIN, &format!("      {command}")));
    }
    page.gap();
    page.line(BOLD, &plan.summary);
}

fn object(page: &mut Page, change: &ObjectChange) {
    let (style, action) = match change.action {
        Action::Create => (GREEN, "+ create"),
        Action::Update => (YELLOW, "~ update"),
        Action::Delete => (RED, "- delete"),
        Action::Keep => (PLAIN, "= keep  "),
    };
    page.line(style, &format!("  {action} {} {}", change.kind, change.name));
    page.paragraph(PLAIN, "      # ", &change.why);
    for listener in &change.listeners {
        let style = [('+', GREEN), ('-', RED)]
            .into_iter()
            .find(|(sign, _)| listener.starts_with(*sign))
            .map_or(YELLOW, |(_, style)| style);
        page.line(style, &format!("      {listener}"));
    }
}

fn landing(state: &TenantState) -> String {
    match (state.refused, &state.gateway_class_name, state.cert_mode) {
        (Some(code), ..) => format!("refused: {code}"),
        (None, Some(class), Some(mode)) => format!("{class}, {mode}"),
        (None, Some(_), None) => "its owner is refused".into(),
        (None, None, _) => "no Gateway".into(),
    }
}

fn verdict(state: &RouteState) -> &'static str {
    state.reason.unwrap_or("absent")
}

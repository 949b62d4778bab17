//! The tenant tree as a Mermaid flowchart, coloured by where TLS ends.

use std::collections::HashMap;

use super::explain::{as_tree, owns_gateway};
use crate::report::explain::model::{Explanation, Tenant};
use crate::text::printable;

pub fn mermaid(report: &Explanation) -> String {
    let tenants = as_tree(&report.tenants);
    let ids: HashMap<&str, usize> =
        tenants.iter().enumerate().rev().map(|(id, (_, tenant))| (tenant.namespace.as_str(), id)).collect();
    let mut lines = vec!["flowchart TD".to_owned()];
    for (id, (_, tenant)) in tenants.iter().enumerate() {
        let (style, facts) = describe(tenant);
        let parts = [tenant.namespace.clone()].into_iter().chain(tenant.apex.clone()).chain(facts);
        let label: Vec<String> = parts.map(|line| escape(&line)).collect();
        lines.push(format!("  t{id}[\"{}\"]:::{style}", label.join("<br/>")));
        if let Some(parent) = tenant.parent.as_deref().and_then(|parent| ids.get(parent)) {
            lines.push(format!("  t{parent} {} t{id}", if owns_gateway(tenant) { "-->" } else { "-.->" }));
        }
    }
    let styles =
        [("atGateway", "#2da44e"), ("atEdge", "#bf8700"), ("inherits", "#8c959f"), ("refused", "#cf222e")];
    lines.extend(styles.map(|(name, colour)| format!("  classDef {name} stroke:{colour},stroke-width:2px")));
    lines.join("\n") + "\n"
}

fn describe(tenant: &Tenant) -> (&'static str, Vec<String>) {
    match (tenant.refused, &tenant.owner, tenant.gateway_class_name.as_ref().zip(tenant.cert_mode)) {
        (Some(code), ..) => ("refused", vec![format!("refused: {code}")]),
        (_, Some(owner), _) if !owns_gateway(tenant) => ("inherits", vec![format!("through {owner}")]),
        (_, _, Some((class, "edge"))) => {
            ("atEdge", vec![format!("{class}, edge"), "TLS ends at the edge".into()])
        }
        (_, _, Some((class, mode))) => {
            let passes_through = tenant.listeners.iter().any(|listener| listener.protocol == "TLS");
            let ends = if passes_through {
                "TLS ends at the Gateway or the backend"
            } else {
                "TLS ends at the Gateway"
            };
            ("atGateway", vec![format!("{class}, {mode}"), ends.into()])
        }
        _ => ("inherits", vec!["no Gateway".into()]),
    }
}

/// Anything but the characters of a name becomes one of Mermaid's entity codes.
fn escape(text: &str) -> String {
    let one = |c: char| {
        if c.is_alphanumeric() || " -.,:".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) }
    };
    printable(text).chars().map(one).collect()
}

//! The variables that differ from one policy to the next: a share of the registry, and the names that it refuses.

use std::collections::BTreeSet;

use super::literals::{map, string};
use super::shares::{Boundary, Row, Share, sort_key};
use super::variables::namespace_label;
use crate::kubernetes::{Hostname, labels};
use crate::text::join;

/// What the share says of each of its namespaces.
pub fn tables(share: &Share) -> Vec<(&'static str, String)> {
    let column = |cell: fn(&Row) -> &Option<String>| {
        map(share.rows.iter().filter_map(|(namespace, row)| Some((*namespace, string(cell(row).as_ref()?)))))
    };
    let as_keys = |domains: &[&Hostname]| map(domains.iter().map(|domain| (domain.as_str(), "true".into())));
    let further = share.further_domains.iter().map(|(namespace, domains)| (*namespace, as_keys(domains)));
    vec![
        ("registeredDomains", column(|row| &row.domains)),
        ("inheritedDomains", column(|row| &row.besides_label)),
        ("furtherDomains", map(further)),
        ("registeredClasses", column(|row| &row.classes)),
    ]
}

pub fn stated_listeners(share: &Share) -> (&'static str, String) {
    let listed = share.rows.iter().filter_map(|(namespace, row)| Some((*namespace, row.listeners.clone()?)));
    ("statedListeners", map(listed))
}

/// The conditions that keep a policy to the namespaces of its share. `tenant` is the request's, as CEL.
pub fn namespace_range(share: &Share, tenant: &str) -> Vec<(&'static str, String)> {
    let mut conditions = Vec::new();
    if let Some(start) = share.start {
        conditions.push(("from-namespace", format!("{tenant} >= {}", string(start.namespace))));
    }
    if let Some(end) = share.end {
        let operator = if end.domain.is_some() { "<=" } else { "<" };
        conditions.push(("before-namespace", format!("{tenant} {operator} {}", string(end.namespace))));
    }
    conditions
}

/// The tenant's domains, and which of `variables.names` lie outside them.
pub fn hostname_variables(share: &Share, has_paths: bool) -> Vec<(&'static str, String)> {
    let domains = format!(
        "(variables.registeredDomains[?variables.tenant].orValue('') != '' ? variables.registeredDomains[variables.tenant]\n\
         : {}.lowerAscii()\n\
         + ',' + variables.inheritedDomains[?variables.tenant].orValue('')).split(',').filter(d, d != '')\n",
        namespace_label(labels::NAMESPACE_HOST)
    );
    let mut is_refused = vec![IS_OUTSIDE_FIRST_DOMAINS.to_owned()];
    is_refused.extend(has_paths.then(|| "!(n in variables.grantedNames)".into()));
    is_refused.extend(is_outside_further_domains(share));
    is_refused.extend(share.start.and_then(|start| is_on_side_of(start, ">=")));
    is_refused.extend(share.end.and_then(|end| is_on_side_of(end, "<")));
    let refused =
        format!("variables.names.map(n, n.lowerAscii()).filter(n,\n{})\n", is_refused.join("\n&& "));
    vec![("domains", domains), ("allowedNames", ALLOWED_NAMES.into()), ("refusedNames", refused)]
}

const IS_OUTSIDE_FIRST_DOMAINS: &str = "!variables.domains.exists(d, ('.' + n).endsWith('.' + d))";

/// The end of a denial's message.
const ALLOWED_NAMES: &str = "\
size(variables.domains) == 0 ? 'nothing, as it has no domain' : 'names within ' + variables.domains.join(', ')
+ (variables.tenant in variables.furtherDomains ? ' and further domains' : '')
";

pub fn count_labels(domain: &Hostname) -> usize {
    domain.and_above().count()
}

/// Looks up each suffix of the name `n` that has as many labels as some further domain.
fn is_outside_further_domains(share: &Share) -> Option<String> {
    let domains = share.further_domains.values().flatten();
    let lengths: BTreeSet<usize> = domains.map(|domain| count_labels(domain)).collect();
    if lengths.is_empty() {
        return None;
    }
    Some(format!(
        "!(variables.tenant in variables.furtherDomains && [{}].map(length, size(n.split('.')) - length)\n\
         .exists(i, i >= 0 && n.split('.', i + 1)[i] in variables.furtherDomains[variables.tenant]))",
        join(lengths)
    ))
}

/// Compares the name `n` with a boundary that lies within a namespace.
fn is_on_side_of(boundary: Boundary, operator: &str) -> Option<String> {
    let comparison = compare_name(operator, boundary.domain?);
    Some(format!("(variables.tenant != {} || {comparison})", string(boundary.namespace)))
}

/// Compares the name `n` with `domain` by their [`sort_key`]. The name's key is built only as far as the
/// domain's goes, since further labels cannot change the result.
pub fn compare_name(operator: &str, domain: &Hostname) -> String {
    format!(
        "[{}].map(length, size(n.split('.')) - length)\n.map(i, i >= 0, n.split('.')[i] + '.').join() {operator} {}",
        join(1..=count_labels(domain)),
        string(&sort_key(domain))
    )
}

//! A tenant's `paths`: the hostnames of others that it may list, and the paths that it may then match.

use super::literals::{list, map, string};
use super::shares::Share;
use super::validation::Validation;
use crate::kubernetes::annotations::INGRESS_CLASS;
use crate::kubernetes::ingress_annotations::CONTROLLERS;

/// Only these kinds can be held to paths. Any other is denied for the name itself.
pub const HAS_PATHS: &str = "variables.kind in ['HTTPRoute', 'Ingress']";

/// Empty if no tenant of the share has paths. They come after the variables for the object's names.
pub fn variables(share: &Share) -> Vec<(&'static str, String)> {
    let cells = Vec::from_iter(
        share.rows.iter().filter_map(|(namespace, row)| Some((*namespace, row.paths.clone()?))),
    );
    if cells.is_empty() {
        return Vec::new();
    }
    let is_granted =
        |path: &str| format!("variables.prefixes[n].exists(p, (string({path}) + '/').startsWith(p + '/'))");
    let route_keeps_to_them = format!(
        "size(variables.spec.?rules.orValue([])) > 0 && variables.spec.rules.all(r, size(r.?matches.orValue([])) > 0\n\
         && r.matches.all(m, m.?path.?type.orValue('PathPrefix') in ['Exact', 'PathPrefix'] && {}))",
        is_granted("m.?path.?value.orValue('/')")
    );
    let has_no_setting = format!(
        "dyn(object).metadata.?annotations.orValue({{}}).all(key, key == {} || !key.startsWith('kubernetes.io/ingress.')\n\
         && !(key.contains('/') && {}.exists(word, key.split('/')[0].contains(word))))",
        string(INGRESS_CLASS),
        list(CONTROLLERS)
    );
    let ingress_keeps_to_them = format!(
        "{has_no_setting}\n&& !has(variables.spec.defaultBackend)\n\
         && variables.spec.?tls.orValue([]).all(t, size(t.?hosts.orValue([])) > 0 && !(n in t.hosts))\n\
         && variables.spec.?rules.orValue([]).all(r, r.?host.orValue('') != n || r.?http.?paths.orValue([]).all(m,\n\
         m.pathType in ['Exact', 'Prefix'] && m.path.matches('^[-A-Za-z0-9._~/]*$') && {}))",
        is_granted("m.path")
    );
    vec![
        ("grantedPaths", map(cells)),
        ("prefixes", "variables.grantedPaths[?variables.tenant].orValue({})".into()),
        ("grantedNames", format!("variables.names.filter(n, {HAS_PATHS} && n in variables.prefixes)")),
        (
            "namesBeyondPaths",
            format!(
                "variables.grantedNames.filter(n, !(variables.kind == 'Ingress'\n? {ingress_keeps_to_them}\n: {route_keeps_to_them}))\n"
            ),
        ),
    ]
}

pub const VALIDATION: Validation = Validation {
    expression: "size(variables.namesBeyondPaths) == 0",
    message_expression: "'path-not-granted: of ' + string(variables.namesBeyondPaths[0]) + ', ' + variables.tenant + \
        ' may match only exact paths and prefixes within ' + variables.prefixes[variables.namesBeyondPaths[0]].join(', ') + \
        (variables.kind == 'Ingress' ? ', with no defaultBackend, no tls for that host, and no annotation of a controller' : '')",
    message: "path-not-granted: this tenant may match only its own paths of that hostname",
};

//! The lines that both kinds of values file have.

use crate::yaml::to_yaml;

pub const REDIRECT: &str =
    "  # The redirects to HTTPS list each tenant's wildcard. This keeps external-dns from publishing it.
  redirect:
    annotations: {external-dns.alpha.kubernetes.io/controller: none}";

pub const ATTACHED: &str =
    "  attachedNamespaces: []  # namespaces of no tenant that may use the platform's own Gateway";

pub const OTHER_NAMESPACES: &str =
    "  platformNamespaces: []   # if two routes claim one hostname, the one in these namespaces is not blamed
  challengeNamespaces: []  # further namespaces whose routes may answer on the plain HTTP port";

/// `text` as a YAML scalar.
pub fn scalar(text: &str) -> String {
    to_yaml(&text).trim_end().into()
}

/// The `issuerRef` that was `chosen`, or else a comment that suggests one. Both must be valid names.
pub fn issuer_line(chosen: Option<&str>, suggested: Option<&str>) -> String {
    let name = scalar(chosen.or(suggested).unwrap_or("my-cluster-issuer"));
    format!(
        "  # The ClusterIssuer of the Certificates that tenantgate writes. Without one, Let's Encrypt is used.\n  \
         {}issuerRef: {{name: {name}}}",
        if chosen.is_some() { "" } else { "# " }
    )
}

//! The values for a new platform.

use std::collections::BTreeSet;

use super::choices::{Choices, checked};
use super::lines::{ATTACHED, OTHER_NAMESPACES, REDIRECT, issuer_line, scalar};
use crate::findings::Error;
use crate::platform::Label;

/// `tenants` are their namespaces.
pub fn starter(choices: &Choices, tenants: &[String]) -> Result<String, Error> {
    let (Some(domain), Some(class)) = (&choices.host, &choices.class) else {
        return Err(Error::Usage("init needs --host and --class, or else --from".into()));
    };
    let (host, class) = (scalar(domain.as_str()), scalar(class));
    let issuer = issuer_line(choices.issuer.as_deref(), None);
    let mut entries = String::new();
    for namespace in tenants.iter().collect::<indexmap::IndexSet<_>>() {
        entries +=
            &format!("\n    {}:\n      gateway: true", scalar(&checked::<Label>("--tenant", namespace)?));
    }
    let prefixes = tenants.iter().filter_map(|namespace| Some(namespace.split_once('-')?.0));
    let globs: BTreeSet<String> =
        prefixes.filter(|prefix| *prefix != "kube").map(|prefix| format!("\"{prefix}-*\"")).collect();
    Ok(format!(
        "\
gateway:
  className: {class}
  tenantSelectableClasses: []  # further classes that tenants may name
  edgeTerminatedClasses: []    # classes whose TLS ends in front of the Gateway
{ATTACHED}
publishing:
  host: {host}
tenantgate:
  gatewayName: web
  # A namespace that matches, or that is under `tenants`, may use only the allowed classes and its own names.
  tenantNamespaces: [{}]
{OTHER_NAMESPACES}
  # If an application is installed with tenantgate as its post-renderer, its routes get their parentRefs.
  fitRoutes: true
  # For charts that can only write an Ingress, if no Ingress controller runs here:
  # ingress: {{mode: replace}}
{REDIRECT}
{issuer}
  # If the class's listeners need other ports than 80 and 443:
  # classes: {{{class}: {{ports: {{http: 8000, https: 8443}}}}}}
  # A tenant owns <its namespace>.{}, unless its entry states a `host`.
  tenants:{}
",
        crate::text::join(globs),
        domain,
        if entries.is_empty() { " {}" } else { &entries },
    ))
}

//! The values file that `tenantgate init` prints.

use std::collections::BTreeSet;

use super::forms::{Domain, Label, Name};
use crate::fields::Form;
use crate::findings::Error;
use crate::text::quote;
use crate::yaml::to_yaml;

pub struct Starter<'a> {
    pub host: &'a str,
    pub class: &'a str,
    pub issuer: Option<&'a str>,
    pub tenants: &'a [String],
}

/// `text` as a YAML scalar, if it has the form that `option` takes.
fn scalar<F: Form>(option: &str, text: &str) -> Result<String, Error> {
    F::parse(text)
        .map_err(|help| Error::Usage(format!("{option} {} is not {}; {help}", quote(text), F::WANTED)))?;
    Ok(to_yaml(&text).trim_end().into())
}

impl Starter<'_> {
    pub fn to_yaml(&self) -> Result<String, Error> {
        let (host, class) = (scalar::<Domain>("--host", self.host)?, scalar::<Name>("--class", self.class)?);
        let issuer = match self.issuer {
            Some(name) => format!("issuerRef: {{name: {}}}", scalar::<Name>("--issuer", name)?),
            None => "# issuerRef: {name: my-cluster-issuer}".into(),
        };
        let mut entries = String::new();
        for namespace in self.tenants.iter().collect::<indexmap::IndexSet<_>>() {
            entries += &format!("\n    {}:\n      gateway: true", scalar::<Label>("--tenant", namespace)?);
        }
        let prefixes = self.tenants.iter().filter_map(|namespace| Some(namespace.split_once('-')?.0));
        let globs: BTreeSet<String> =
            prefixes.filter(|prefix| *prefix != "kube").map(|prefix| format!("\"{prefix}-*\"")).collect();
        Ok(format!(
            "\
gateway:
  className: {class}
  tenantSelectableClasses: []  # further classes that tenants may name
  edgeTerminatedClasses: []    # classes whose TLS ends in front of the Gateway
  attachedNamespaces: []
publishing:
  host: {host}
tenantgate:
  gatewayName: web
  # These and the namespaces under `tenants` are held to the rules for tenants.
  tenantNamespaces: [{}]
  platformNamespaces: []
  challengeNamespaces: []
  # A tenant answers only for its own names.
  isolation: true
  # An application's routes get their parentRefs from the filter.
  fitRoutes: true
  # Our redirects list each tenant's wildcard. This keeps external-dns from publishing it.
  redirect:
    annotations: {{external-dns.alpha.kubernetes.io/controller: none}}
  # Without an issuer, each tenant orders from Let's Encrypt.
  {issuer}
  # If the class's listeners need other ports than 80 and 443:
  # classes: {{{class}: {{ports: {{http: 8000, https: 8443}}}}}}
  # A tenant owns <its namespace>.{}, unless its entry states a `host`.
  tenants:{}
",
            crate::text::join(globs),
            self.host,
            if entries.is_empty() { " {}" } else { &entries },
        ))
    }
}

//! Which references lead to one of the platform's issuers.

use crate::kubernetes::Kind;
use crate::platform::Platform;

/// What tells one issuer from another.
///
/// Outside cert-manager's own group the kind does not count. An external issuer may fall back from its
/// namespaced kind to the cluster-wide issuer of the same name, as aws-privateca-issuer does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IssuerId<'a> {
    pub group: &'a str,
    /// Empty for an external issuer.
    pub kind: &'a str,
    pub name: &'a str,
}

impl<'a> IssuerId<'a> {
    /// The issuer that a Certificate's `issuerRef` leads to, with cert-manager's defaults filled in.
    pub fn new(group: Option<&'a str>, kind: Option<&'a str>, name: &'a str) -> Self {
        let group = group.unwrap_or(Kind::Issuer.group());
        let is_external = group != Kind::Issuer.group();
        Self { group, kind: if is_external { "" } else { kind.unwrap_or(Kind::Issuer.name()) }, name }
    }

    /// Every issuer that the values name.
    pub fn of_platform(platform: &'a Platform) -> impl Iterator<Item = Self> {
        platform.issuers().map(|issuer| Self::new(Some(&issuer.group), Some(&issuer.kind), &issuer.name))
    }
}

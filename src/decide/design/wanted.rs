//! The list of objects that a design needs, by kind and name. `manifests/` gives them their content.

use crate::kubernetes::Listener;
use std::collections::{BTreeMap, BTreeSet};

use super::gateway::Design;
use super::mode::{CertMode, OwnIssuer};
use crate::cluster::Object;
use crate::decide::names;
use crate::kubernetes::{Certificate, Hostname, Kind};
use crate::text::Str;

/// Gateway API's limit on a route.
const HOSTNAMES_PER_ROUTE: usize = 16;

/// One object that the output holds for a Gateway.
pub enum Wanted<'a> {
    Gateway,
    /// The listeners of one inheriting tenant.
    Set(&'a [Listener]),
    Issuer(OwnIssuer<'a>),
    Certificate(&'a Certificate),
    Redirect(Vec<Hostname>),
    /// A ReferenceGrant in another namespace, which lets the Gateway use these Secrets of that namespace.
    Grant {
        namespace: &'a str,
        secrets: Vec<&'a str>,
    },
    /// A live Certificate or Issuer that a waiting move still needs.
    Kept(&'a Object),
}

impl<'a> Wanted<'a> {
    pub fn namespace(&self, of_gateway: &'a str) -> &'a str {
        if let Self::Grant { namespace, .. } = self { namespace } else { of_gateway }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Gateway => Kind::Gateway,
            Self::Set(_) => Kind::ListenerSet,
            Self::Issuer(_) => Kind::Issuer,
            Self::Certificate(_) => Kind::Certificate,
            Self::Redirect(_) => Kind::REDIRECT,
            Self::Grant { .. } => Kind::ReferenceGrant,
            Self::Kept(object) => object.kind,
        }
    }
}

impl Design<'_> {
    /// Each object with its name, in the order of the output.
    pub fn wanted(&self) -> Vec<(Str, Wanted<'_>)> {
        let gateway = &self.request.name;
        let mut wanted = vec![(gateway.clone(), Wanted::Gateway)];
        wanted.extend(self.sets.iter().map(|(set, listeners)| (set.name.into(), Wanted::Set(listeners))));
        wanted.extend(self.own_issuer().map(|issuer| (names::issuer(gateway), Wanted::Issuer(issuer))));
        wanted.extend(
            self.certificates_in_output().into_iter().map(|one| (one.name.clone(), Wanted::Certificate(one))),
        );
        if let Some(waiting) = &self.waiting {
            wanted.extend(waiting.kept.iter().map(|&live| (live.name.clone(), Wanted::Kept(live))));
            // Of several objects with one name, the new mode's stays.
            wanted.sort_by_key(|(name, one)| (one.kind(), name.clone()));
            wanted.dedup_by_key(|(name, one)| (one.kind(), name.clone()));
        }
        for (index, hostnames) in self.redirected_names().chunks(HOSTNAMES_PER_ROUTE).enumerate() {
            wanted.push((names::redirect(gateway, index), Wanted::Redirect(hostnames.to_vec())));
        }
        for (namespace, secrets) in self.secrets_elsewhere() {
            wanted.push((
                names::grant(self.request.id()),
                Wanted::Grant { namespace, secrets: Vec::from_iter(secrets) },
            ));
        }
        wanted
    }

    /// The Secrets of other namespaces that we grant this Gateway, by namespace. For any other Secret that a
    /// stated listener names, the consent must come from that Secret's namespace.
    pub fn secrets_elsewhere(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut secrets: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        if let CertMode::ExistingSecret { secret, granted_by: Some(namespace) } = self.mode
            && self
                .certificate_sources()
                .any(|source| source.secret(&self.request.namespace) == (namespace, secret))
        {
            secrets.entry(namespace).or_default().insert(secret);
        }
        for (namespace, name) in self.waiting.iter().flat_map(|waiting| &waiting.granted) {
            secrets.entry(namespace).or_default().insert(name);
        }
        secrets
    }

    /// The names that the `http` listener redirects to HTTPS.
    pub fn redirected_names(&self) -> Vec<Hostname> {
        if !self.has_redirect() {
            return Vec::new();
        }
        // A route's wildcard spans any number of labels, so the apex's takes in every domain below it.
        let outside_apex = self.all_domains().filter(|domain| !domain.is_within(&self.apex));
        let domains = std::iter::once(&self.apex).chain(outside_apex);
        domains.flat_map(|domain| [domain.clone(), domain.wildcard()]).collect()
    }
}

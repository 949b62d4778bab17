//! Which hostnames depend on each Secret and on each route. A finding names them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::gateway::Gateways;
use crate::cluster::{Object, Role};
use crate::decide::context::Context;
use crate::kubernetes::{Hostname, Kind};
use crate::text::Str;

#[derive(Default)]
pub struct Users {
    /// By namespace and name.
    secrets: HashMap<(Str, Str), SecretUsers>,
    routes: HashMap<(Kind, Str, Str), Vec<Str>>,
    /// The names that a route for ACME challenges gets requests for. None stands for every name.
    challenged: HashSet<Option<Hostname>>,
}

#[derive(Default)]
struct SecretUsers {
    hostnames: BTreeSet<Str>,
    classes: BTreeSet<Str>,
}

fn identity(route: &Object) -> (Kind, Str, Str) {
    (route.kind, route.namespace.clone(), route.name.clone())
}

impl Users {
    pub(super) fn of(cx: Context, gateways: &Gateways) -> Self {
        let (mut users, platform) = (Self::default(), cx.platform);
        for gateway in gateways.iter() {
            for &held in gateway.listeners() {
                for secret in held.secrets() {
                    let is_copy = platform.certificates.wildcard_name() == Some(secret.name);
                    let original = is_copy.then_some(platform.publishing.namespace.as_str());
                    for namespace in std::iter::once(secret.namespace).chain(original) {
                        let of_secret =
                            users.secrets.entry((namespace.into(), secret.name.into())).or_default();
                        of_secret.hostnames.extend(gateway.names_on(held).map(Str::from));
                        of_secret.classes.insert(gateway.class.unwrap_or_default().into());
                    }
                }
            }
            for verdict in gateway.holders.iter().flat_map(|holder| holder.verdicts()) {
                users.routes.entry(identity(verdict.route)).or_default();
            }
            for attachment in gateway.reached() {
                users
                    .routes
                    .entry(identity(attachment.route()))
                    .or_default()
                    .push(attachment.shown_name().into());
                if attachment.route().route.role == Role::Challenge {
                    users.challenged.insert(attachment.name().cloned());
                }
            }
        }
        users
    }

    /// The hostnames that are served with the certificate in this Secret.
    pub fn of_secret(&self, namespace: &str, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        let users = self.secrets.get(&(namespace.into(), name.into()));
        users.into_iter().flat_map(|users| &users.hostnames).map(Str::as_str)
    }

    /// The classes of the Gateways whose listeners use this Secret. An unknown class is an empty text.
    pub fn classes_of_secret(&self, namespace: &str, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        let users = self.secrets.get(&(namespace.into(), name.into()));
        users.into_iter().flat_map(|users| &users.classes).map(Str::as_str)
    }

    /// Whether some route takes the ACME challenges for this name, and so can hand them on to an Ingress.
    pub fn hands_on_challenges(&self, name: &Hostname) -> bool {
        name.and_wildcards_above().map(Some).chain([None]).any(|listed| self.challenged.contains(&listed))
    }

    /// The hostnames that the route gets requests for. If none of its Gateways was seen, those that it lists.
    pub fn of_route<'s>(&'s self, route: &'s Object) -> Vec<&'s str> {
        match self.routes.get(&identity(route)) {
            Some(names) => names.iter().map(Str::as_str).collect(),
            None => route.route.hostnames.iter().map(|name| name.value.as_str()).collect(),
        }
    }
}

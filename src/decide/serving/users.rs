//! Which hostnames depend on each Secret and on each route. A finding names them.

use super::model::{Serving, Users};
use super::routing::Routing;
use crate::cluster::{Object, Role};
use crate::kubernetes::{Hostname, Kind};
use crate::text::Str;

fn identity(route: &Object) -> (Kind, Str, Str) {
    (route.kind, route.namespace.clone(), route.name.clone())
}

impl<'a> Serving<'a> {
    pub fn users(&'a self) -> &'a Users {
        self.indexes.users.get_or_init(|| {
            let mut users = Users::default();
            self.routings().for_each(|routing| users.add(&routing));
            for ingress in self.world.ingresses() {
                for host in ingress.ingress_hosts() {
                    let Some(secret) = host.secret else { continue };
                    let names = users
                        .hostnames_of_secrets
                        .entry((ingress.namespace.clone(), secret.value))
                        .or_default();
                    names.insert(host.name.value.as_str().into());
                }
            }
            users
        })
    }
}

impl Users {
    fn add(&mut self, routing: &Routing) {
        let (entry, platform) = (routing.entry, routing.serving.cx().platform);
        for held in entry.listeners() {
            for secret in held.secrets() {
                let is_copy = platform.certificates.wildcard_name() == Some(secret.name);
                let original = is_copy.then_some(platform.publishing.namespace.as_str());
                for namespace in std::iter::once(secret.namespace).chain(original) {
                    let id = (Str::from(namespace), Str::from(secret.name));
                    let names = routing.names_on(held).map(Str::from);
                    self.hostnames_of_secrets.entry(id.clone()).or_default().extend(names);
                    self.classes_of_secrets
                        .entry(id)
                        .or_default()
                        .insert(entry.class().unwrap_or_default().into());
                }
            }
        }
        for one in entry.parents.iter().flat_map(|parent| &parent.routes) {
            self.hostnames_of_routes.entry(identity(one.route)).or_default();
        }
        for attachment in routing.reached() {
            let names = self.hostnames_of_routes.entry(identity(attachment.route())).or_default();
            names.extend(attachment.shown_name().map(Str::from));
            if attachment.route().route.role == Role::Challenge {
                self.challenged.insert(attachment.name().cloned());
            }
        }
    }

    /// The hostnames that are served with the certificate in this Secret.
    pub fn of_secret(&self, namespace: &str, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.hostnames_of_secrets.get(&(namespace.into(), name.into())).into_iter().flatten().map(Str::as_str)
    }

    pub fn classes_of_secret(&self, namespace: &str, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.classes_of_secrets.get(&(namespace.into(), name.into())).into_iter().flatten().map(Str::as_str)
    }

    /// Whether some route takes the ACME challenges for this name, and so can hand them on to an Ingress.
    pub fn hands_on_challenges(&self, name: &Hostname) -> bool {
        name.and_wildcards_above().map(Some).chain([None]).any(|listed| self.challenged.contains(&listed))
    }

    /// The hostnames that the route gets requests for. If none of its Gateways was seen, those that it lists.
    pub fn of_route<'s>(&'s self, route: &'s Object) -> Vec<&'s str> {
        match self.hostnames_of_routes.get(&identity(route)) {
            Some(names) => names.iter().map(Str::as_str).collect(),
            None => route.route.hostnames.iter().map(|name| name.value.as_str()).collect(),
        }
    }
}

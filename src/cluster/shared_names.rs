//! The hostnames of which other tenants serve some paths.

use std::collections::HashMap;

use super::{DomainRights, Tree};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::Hostname;
use crate::platform::{Entry, PathGrant, Platform};
use crate::text::Str;

pub struct SharedName<'o> {
    pub hostname: &'o Hostname,
    /// The tenant that has the name's domain.
    pub owner: Str,
    /// The entries that have `paths` for it, sorted by namespace. There is at least one.
    pub guests: Vec<&'o Entry>,
}

#[derive(Default)]
pub struct SharedNames<'o> {
    by_name: HashMap<&'o Hostname, SharedName<'o>>,
    by_owner: HashMap<Str, Vec<&'o Hostname>>,
}

impl<'o> SharedNames<'o> {
    pub(super) fn new(
        platform: &'o Platform,
        tree: &Tree,
        rights: &DomainRights,
        drafts: &mut Vec<Draft>,
    ) -> Self {
        let mut all = Self::default();
        for entry in platform.registry.entries() {
            for grant in &entry.paths {
                match owner_of(tree, rights, entry, grant) {
                    Ok(owner) => all.add(owner, entry, &grant.hostname.value),
                    Err(error) => drafts.push(error.stops(Scope::tenant(&entry.namespace))),
                }
            }
        }
        all
    }

    fn add(&mut self, owner: &Str, guest: &'o Entry, hostname: &'o Hostname) {
        let new = || {
            self.by_owner.entry(owner.clone()).or_default().push(hostname);
            SharedName { hostname, owner: owner.clone(), guests: Vec::new() }
        };
        self.by_name.entry(hostname).or_insert_with(new).guests.push(guest);
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn get(&self, name: &Hostname) -> Option<&SharedName<'o>> {
        self.by_name.get(name)
    }

    pub fn of_owner(&self, namespace: &str) -> impl Iterator<Item = &SharedName<'o>> {
        self.by_owner.get(namespace).into_iter().flatten().filter_map(|name| self.get(name))
    }

    /// The paths of `name` that this namespace may serve, although the name is another's.
    pub fn grant(&self, namespace: &str, name: &Hostname) -> Option<&'o PathGrant> {
        let guests = &self.get(name)?.guests;
        let guest = guests[guests.binary_search_by(|guest| guest.namespace.as_str().cmp(namespace)).ok()?];
        guest.paths.iter().find(|grant| grant.hostname.value == *name)
    }
}

fn owner_of<'t>(
    tree: &'t Tree,
    rights: &DomainRights,
    entry: &Entry,
    grant: &PathGrant,
) -> Result<&'t Str, Box<Draft>> {
    let name = &grant.hostname.value;
    let error = |why: &str, help: &'static str| {
        let message = format!("{entry} has paths of {name}, {why}");
        Draft::new(Code::InvalidValue, grant.hostname.at, message).help(help).into()
    };
    match tree.closest_to(name).filter(|owner| owner.entry.is_some()) {
        _ if rights.anywhere().may_publish(&entry.namespace, name) => Err(error(
            "and may publish all of that name anyway, so the paths would limit nothing",
            "remove the paths, or give the name to a tenant that is not below this one",
        )),
        None => {
            Err(error("which is no registered tenant's", "correct the name, or give its domain to a tenant"))
        }
        Some(owner) => Ok(&owner.namespace),
    }
}

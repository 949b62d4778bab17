//! The tenants that the values themselves describe. An entry is the operator's word.

use super::ingresses::IngressMode;
use super::path_grants::PathGrant;
use std::collections::{BTreeMap, HashSet};

use super::listener_values::StatedListener;
use super::own_values::EntryValues;
use super::stated_gateway::StatedGateway;
use crate::fields::{Form, Text};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, IssuerRef, Kind};
use crate::text::{Str, shown_as};
use crate::yaml::{Loc, Located};

#[derive(Debug)]
pub struct Entry {
    pub namespace: Str,
    pub at: Loc,
    pub host: Option<Located<Hostname>>,
    pub parent: Option<Located>,
    /// Whether it has a main Gateway of its own, which is the one named as `gatewayName`.
    pub has_gateway: bool,
    /// Whether it says `gateway: false`, and does not merely leave the key out.
    pub declines_gateway: bool,
    /// This and the next are none where a request may state them.
    pub class: Option<Located>,
    pub hostnames: Option<Vec<Located<Hostname>>>,
    pub extra_hosts: Vec<Located<Hostname>>,
    pub selectable: Vec<Located>,
    pub most_hostnames: Option<usize>,
    pub paths: Box<[PathGrant]>,
    pub asks_for_set: bool,
    pub ingress_mode: Option<IngressMode>,
    /// For the main Gateway that it owns or inherits.
    pub listeners: Box<[StatedListener]>,
    /// Sorted by name.
    pub gateways: Box<[StatedGateway]>,
    /// Whether it has Gateways, each with `derive: false`, and inherits none. `init --from` prints such entries.
    pub derives_nothing: bool,
}

shown_as!(Entry, |entry| "tenantgate.tenants.{}", entry.namespace);

impl Entry {
    fn read(namespace: Str, values: Located<EntryValues>, main: &str, drafts: &mut Vec<Draft>) -> Self {
        let Located { value, at } = values;
        let mut entry = Self {
            namespace,
            at,
            host: value.host.map(|text| text.0),
            parent: value.parent.map(|text| text.0),
            has_gateway: value.gateway == Some(true) || value.gateways.0.contains_key(main),
            declines_gateway: value.gateway == Some(false),
            class: value.class.map(|text| text.0),
            hostnames: value.hostnames.map(located),
            extra_hosts: located(value.extra_hosts),
            selectable: located(value.selectable),
            most_hostnames: value.most_hostnames,
            paths: PathGrant::all_in(value.paths),
            asks_for_set: value.asks_for_set,
            ingress_mode: value.ingress_mode.map(|mode| mode.0.value),
            listeners: Box::default(),
            gateways: Box::default(),
            derives_nothing: false,
        };
        if value.listeners.0.is_empty() && value.gateways.0.is_empty() {
            return entry;
        }
        let path = entry.to_string();
        entry.listeners = StatedListener::all_in(value.listeners, &path, drafts).into();
        let read = |(name, values)| StatedGateway::read(name, values, &path, drafts);
        entry.gateways = value.gateways.0.into_iter().map(read).collect();
        let has_other_main = (entry.has_gateway || entry.parent.is_some()) && entry.gateway(main).is_none();
        entry.derives_nothing =
            !entry.gateways.is_empty() && !has_other_main && entry.gateways.iter().all(|one| !one.derives);
        drafts.extend(entry.contradiction(main));
        drafts.extend(entry.gateways.iter().filter_map(|stated| entry.unfit_to_stand_beside(stated, main)));
        entry
    }

    /// The entry and the main Gateway's key under `gateways` both describe that Gateway.
    fn contradiction(&self, main: &str) -> Option<Draft> {
        let stated = self.gateway(main)?;
        if self.declines_gateway {
            let message = format!("{stated} describes the main Gateway, and its entry has `gateway: false`");
            return Some(Draft::new(Code::InvalidValue, stated.at, message).help("remove one of the two"));
        }
        let (own, of_entry) = stated.class.as_ref().zip(self.class.as_ref())?;
        (own.value != of_entry.value).then(|| {
            let message =
                format!("{stated} has the class {}, and its entry has {}", own.value, of_entry.value);
            Draft::new(Code::InvalidValue, own.at, message).help("state the main Gateway's class once")
        })
    }

    /// A Gateway can stand only beside one that orders certificates itself.
    fn unfit_to_stand_beside(&self, stated: &StatedGateway, main: &str) -> Option<Draft> {
        let named = stated.beside.as_ref()?;
        let has_certificates = match self.gateway(&named.value) {
            Some(other) => other.derives && other.beside.is_none(),
            None => self.has_gateway && named.value == main,
        };
        (!has_certificates).then(|| {
            let message = format!("{stated} is to stand beside {}, and this tenant has no such Gateway with certificates of its own", named.value);
            Draft::new(Code::InvalidValue, named.at, message).help("name the Gateway to which DNS leads now")
        })
    }

    /// What it states under `gateways` for this name.
    pub fn gateway(&self, name: &str) -> Option<&StatedGateway> {
        self.gateways.get(self.gateways.binary_search_by(|stated| stated.name.as_str().cmp(name)).ok()?)
    }

    /// Its own listeners, and then those of its Gateways.
    pub fn all_listeners(&self) -> impl Iterator<Item = &StatedListener> {
        self.listeners.iter().chain(self.gateways.iter().flat_map(|gateway| &gateway.listeners))
    }

    fn issuers(&self) -> impl Iterator<Item = &IssuerRef> {
        let of_gateways = self.gateways.iter().flat_map(|gateway| &gateway.issuer);
        of_gateways.chain(self.all_listeners().flat_map(|listener| &listener.issuer))
    }
}

#[derive(Default)]
pub struct Registry {
    entries: BTreeMap<Str, Entry>,
    /// Each issuer that an entry names and that other namespaces could use too.
    pub shared_issuers: Vec<IssuerRef>,
    /// Whether any entry has `listeners` or `gateways`.
    pub has_stated: bool,
}

fn located<F: Form>(texts: Vec<Text<F>>) -> Vec<Located<F::Value>> {
    texts.into_iter().map(|text| text.0).collect()
}

impl Registry {
    /// `main` is the name of each tenant's main Gateway.
    pub(super) fn read(
        entries: BTreeMap<Str, Located<EntryValues>>,
        main: &str,
        drafts: &mut Vec<Draft>,
    ) -> Self {
        let read =
            |(namespace, values): (Str, _)| (namespace.clone(), Entry::read(namespace, values, main, drafts));
        let entries: BTreeMap<Str, Entry> = entries.into_iter().map(read).collect();
        let is_shared =
            |issuer: &&IssuerRef| issuer.group != Kind::Issuer.group() || issuer.is_cluster_wide();
        let mut seen = HashSet::new();
        let issuers = entries.values().flat_map(Entry::issuers).filter(is_shared);
        let distinct = issuers.filter(|issuer| seen.insert((&issuer.group, &issuer.kind, &issuer.name)));
        let registry = Self {
            shared_issuers: distinct.cloned().collect(),
            has_stated: entries
                .values()
                .any(|entry| !entry.listeners.is_empty() || !entry.gateways.is_empty()),
            entries,
        };
        registry.check_for_cycles(drafts);
        registry
    }

    fn check_for_cycles(&self, drafts: &mut Vec<Draft>) {
        let mut seen = HashSet::new();
        for start in self.entries() {
            let ancestors =
                std::iter::successors(Some(start), |entry| self.get(&entry.parent.as_ref()?.value));
            let path: Vec<&Entry> = ancestors.take_while(|entry| seen.insert(&entry.namespace)).collect();
            let Some((last, parent)) = path.last().and_then(|last| Some((last, last.parent.as_ref()?)))
            else {
                continue;
            };
            if path.iter().any(|entry| entry.namespace == parent.value) {
                let message =
                    format!("{last} has the parent {}, which makes it its own ancestor", parent.value);
                drafts.push(
                    Draft::new(Code::InvalidValue, parent.at, message)
                        .help("remove or correct one parent of that cycle"),
                );
            }
        }
    }

    pub fn get(&self, namespace: &str) -> Option<&Entry> {
        self.entries.get(namespace)
    }

    /// What the entry of `namespace` states under `gateways` for this name.
    pub fn gateway(&self, namespace: &str, name: &str) -> Option<&StatedGateway> {
        if self.has_stated { self.get(namespace)?.gateway(name) } else { None }
    }

    /// Sorted by namespace.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.values()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

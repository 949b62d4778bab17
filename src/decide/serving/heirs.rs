//! Which rules of routes take over the paths of an Ingress, and what of the Ingress they lack.

use std::collections::{BTreeMap, HashMap};

use super::model::Serving;
use super::served_names::ServedName;
use crate::cluster::ingress::{HostPath, IngressHost, is_off, literal_prefix};
use crate::cluster::references::Need;
use crate::cluster::rules::PathType;
use crate::cluster::{Aim, Object};
use crate::kubernetes::ingress_annotations::{Protection, Purpose, purpose_of};
use crate::kubernetes::{Hostname, Kind, ParentId};
use crate::text::Str;
use crate::yaml::{Entry, Node};

/// A rule of a route that gets requests which an Ingress had.
#[derive(Clone)]
pub struct Heir<'a> {
    pub site: ServedName<'a>,
    /// As it is written. Null if it was not seen.
    rule: &'a Node,
}

/// The rules for one name at one Gateway, by what they match. A regular expression counts as its plain beginning.
type Rules<'a> = HashMap<(PathType, Str), Vec<Heir<'a>>>;

pub struct Heirs<'s, 'a> {
    serving: &'s Serving<'a>,
    /// None stands for every name.
    by_name: HashMap<Option<Hostname>, BTreeMap<ParentId<'a>, Rules<'a>>>,
}

impl<'s, 'a> Heirs<'s, 'a> {
    pub fn new(serving: &'s Serving<'a>) -> Self {
        let mut by_name: HashMap<_, BTreeMap<_, Rules>> = HashMap::new();
        for site in serving.entry_points().flat_map(|entry| serving.served_names(entry)) {
            if !site.is_for_a_site() || site.is_a_port() {
                continue;
            }
            let rules = by_name.entry(site.name.clone()).or_default().entry(site.gateway).or_default();
            for (key, rule) in rules_of(serving, site.route) {
                rules.entry(key).or_default().push(Heir { site: site.clone(), rule });
            }
        }
        Self { serving, by_name }
    }

    /// The rules that take over one path, at any Gateway. A rule that only happens to get its requests is none of
    /// them: it must have the path's very match, or its Service.
    pub fn of_path(&self, ingress: &Object, host: &Hostname, path: HostPath) -> Vec<&Heir<'a>> {
        let (of_type, text) = path.as_match();
        let prefixes = || {
            std::iter::successors(Some(text.trim_end_matches('/')), |longer| Some(longer.rsplit_once('/')?.0))
        };
        let (mut heirs, mut decided) = (Vec::new(), Vec::new());
        for name in host.and_wildcards_above().map(Some).chain([None]) {
            for (gateway, rules) in self.by_name.get(&name).into_iter().flatten() {
                let exact = (of_type == PathType::Exact).then_some((of_type, text));
                let mut keys = exact.into_iter().chain(prefixes().map(|prefix| (PathType::Prefix, prefix)));
                let winner = keys.find_map(|(of_type, key)| Some((key, rules.get(&(of_type, key.into()))?)));
                if let Some((key, winners)) = winner.filter(|_| !decided.contains(gateway)) {
                    let is_for_this_path = key.trim_end_matches('/') == text.trim_end_matches('/')
                        && name.as_ref() == Some(host);
                    heirs.extend(
                        winners.iter().filter(|heir| is_for_this_path || heir.sends_to(ingress, path)),
                    );
                    decided.push(*gateway);
                }
            }
        }
        heirs
    }

    /// The rules for a name that only an annotation gives, and that so has no paths.
    fn of_name(&self, host: &Hostname) -> Vec<&Heir<'a>> {
        let at_gateways = self.by_name.get(&Some(host.clone())).into_iter().flat_map(BTreeMap::values);
        at_gateways.flat_map(HashMap::values).flatten().collect()
    }

    /// Each path of the host, with its heirs. A host without paths has one entry.
    pub fn of_host<'h>(
        &self,
        ingress: &Object,
        host: &IngressHost<'h>,
    ) -> Vec<(Option<HostPath<'h>>, Vec<&Heir<'a>>)> {
        if host.paths.is_empty() {
            return vec![(None, self.of_name(&host.name.value))];
        }
        host.paths.iter().map(|&path| (Some(path), self.of_path(ingress, &host.name.value, path))).collect()
    }

    fn policies_of(&self, heir: &Heir<'a>) -> impl Iterator<Item = Aim<'a>> {
        let rule = heir.rule.get("name").as_str();
        let is_for_the_rule = move |aim: &Aim| {
            !aim.target.kind.is_route() || aim.target.section.as_deref().is_none_or(|only| Some(only) == rule)
        };
        self.serving.policies_for(&heir.site).into_iter().filter(is_for_the_rule)
    }

    /// A controller's own filter may do anything, so it is taken to protect.
    pub fn has_protection(&self, heir: &Heir<'a>, wanted: Protection) -> bool {
        let gives = |given: &Protection| *given == wanted || wanted == Protection::Unknown;
        let checks_clients = || {
            let needs =
                self.serving.parent(heir.site.gateway).map(|gateway| self.serving.needs_of_gateway(gateway));
            needs.into_iter().flatten().any(|one| one.need == Need::ClientCa)
        };
        let shows_no_content = heir.has("requestRedirect") || !heir.site.listener.reads_requests();
        shows_no_content
            || heir.has("extensionRef")
            || heir.has("externalAuth") && gives(&Protection::Login)
            || self.policies_of(heir).any(|aim| aim.policy.protections.iter().any(gives))
            || wanted == Protection::ClientCertificate && checks_clients()
    }

    /// Whether the rule may do what the annotation did. A policy's settings are not read, so any policy may.
    pub fn may_have_counterpart(&self, heir: &Heir<'a>, purpose: &Purpose) -> bool {
        purpose.counterparts.iter().any(|counterpart| heir.has(counterpart))
            || heir.has("extensionRef")
            || self.policies_of(heir).any(|aim| aim.policy.protections.is_empty())
    }
}

fn rules_of<'a>(serving: &Serving<'a>, route: &'a Object) -> Vec<((PathType, Str), &'a Node)> {
    let span = route.content.span();
    let written = match route.content.whole() {
        Some(whole) => whole.path("spec.rules").items(),
        None => serving.cx().other_kinds.rules_at((span.file, span.start)),
    };
    let (read, mut all) = (route.route.rules(), Vec::new());
    for index in 0..written.len().max(read.len()) {
        // Rules that all match every request are read as one.
        let matches = read.get(index).or(read.first()).into_iter().flat_map(|rule| rule.matches());
        for matched in matches.filter(|one| route.kind != Kind::HttpRoute || one.takes_ordinary_requests()) {
            let key = match matched.path_type {
                PathType::RegularExpression => (PathType::Prefix, literal_prefix(&matched.path).into()),
                of_type => (of_type, matched.path.clone()),
            };
            all.push((key, written.get(index).unwrap_or(Node::absent())));
        }
    }
    all
}

impl Heir<'_> {
    fn sends_to(&self, ingress: &Object, path: HostPath) -> bool {
        let is_its_service = |backend: &Node| {
            backend.get("name").as_str() == path.backend.service.name.text()
                && backend.get("namespace").as_str().unwrap_or(&self.site.route.namespace)
                    == ingress.namespace
        };
        self.rule.get("backendRefs").items().iter().any(is_its_service)
    }

    /// Whether the rule has this field, be it in a filter or a backend, or its route is of this kind.
    fn has(&self, field: &str) -> bool {
        let mut parts = ["", "filters", "backendRefs", "backendRefs.filters"]
            .into_iter()
            .flat_map(|path| self.rule.all_at(path));
        self.site.route.kind.name() == field || parts.any(|part| !part.get(field).is_null())
    }
}

/// The annotations that make an Ingress's controller do something, each with what that is.
pub fn settings_of(ingress: &Object) -> impl Iterator<Item = (&Entry, &'static Purpose)> {
    let all =
        ingress.content.whole().into_iter().flat_map(|whole| whole.path("metadata.annotations").entries());
    let does_nothing = |entry: &Entry| {
        entry.node.scalar_text().is_none_or(|value| is_off(value) || ["", "off", "HTTP"].contains(&value))
    };
    all.filter(move |entry| !does_nothing(entry)).filter_map(|entry| Some((entry, purpose_of(&entry.key)?)))
}

/// A route that serves a path of a protected Ingress, without that protection.
pub struct Exposure<'a> {
    pub ingress: &'a Object,
    pub host: Hostname,
    pub path: Str,
    pub annotation: &'a Entry,
    pub protection: Protection,
    pub route: &'a Object,
}

impl<'a> Heirs<'_, 'a> {
    /// One for each host, route and kind of protection.
    pub fn exposures(&self, ingress: &'a Object) -> Vec<Exposure<'a>> {
        let mut protections = Vec::from_iter(
            settings_of(ingress).filter_map(|(entry, purpose)| Some((entry, purpose.protection?))),
        );
        protections.sort_by_key(|(_, protection)| *protection as u8);
        protections.dedup_by_key(|(_, protection)| *protection);
        let mut found = indexmap::IndexMap::new();
        for host in ingress.ingress_hosts().iter().filter(|_| !protections.is_empty()) {
            for &path in &host.paths {
                for heir in self.of_path(ingress, &host.name.value, path) {
                    for &(annotation, protection) in
                        protections.iter().filter(|(_, one)| !self.has_protection(heir, *one))
                    {
                        let (host, route) = (host.name.value.clone(), heir.site.route);
                        let key = (host.clone(), route.id(), protection as u8);
                        found.entry(key).or_insert(Exposure {
                            ingress,
                            host,
                            path: path.text.into(),
                            annotation,
                            protection,
                            route,
                        });
                    }
                }
            }
        }
        found.into_values().collect()
    }
}

//! Whether each tenant has a right to its domains. Under isolation, one that has none
//! is refused if it is in the input, and earns nothing in any case.

use std::collections::{BTreeMap, HashMap, HashSet};

use compact_str::format_compact;

use super::author::Author;
use super::inventory::Inventory;
use super::object::{Object, Origin};
use super::requests::Requests;
use super::tree::{FURTHEST, Tenant};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind};
use crate::platform::{Platform, ROOT_NAMESPACE};
use crate::policy::Domains;
use crate::text::Str;
use crate::yaml::Located;

/// A domain, with the tenant that has it and whatever gave it to that tenant.
struct Claim<'a, 'o> {
    tenant: &'a Tenant<'o>,
    author: Author<'o>,
    domain: Located<Hostname>,
}

impl Claim<'_, '_> {
    fn is_registered(&self) -> bool {
        self.author.entry().is_some()
    }
}

pub struct Judge<'a, 'o> {
    pub inventory: &'a Inventory<'o>,
    pub requests: &'a Requests<'o>,
    pub platform: &'o Platform,
    pub tenants: &'a BTreeMap<Str, Tenant<'o>>,
}

impl<'a, 'o> Judge<'a, 'o> {
    /// Returns the namespaces that earn nothing.
    pub fn judge(&self, drafts: &mut Vec<Draft>) -> HashSet<Str> {
        let claims: Vec<Claim> = self.tenants.values().flat_map(|tenant| self.claims_of(tenant)).collect();
        let (mut disowned, renders_anything) = (HashSet::new(), self.requests.renders_anything());
        let mut raise = |claim: &Claim, draft: Draft, is_enforced: bool| {
            let (author, namespace) = (claim.author, &claim.tenant.namespace);
            disowned.extend((is_enforced && claim.tenant.entry.is_none()).then(|| namespace.clone()));
            let draft = author.apply_allow(draft.culprit(namespace));
            let gateway = claim.tenant.owner.as_ref().and_then(|owner| self.requests.main(owner));
            drafts.push(match (author.object().is_some_and(Object::is_input), gateway) {
                (true, _) if is_enforced => {
                    self.platform.because_of_isolation(draft).stops(Scope::tenant(namespace)).enforced()
                }
                (_, Some(gateway)) => gateway.about(draft),
                (is_input, None) => {
                    draft.stops(Scope::tenant(namespace).if_in_output(is_input && renders_anything))
                }
            });
        };
        let granted = self.stated_by_operator();
        for tenant in self.tenants.values() {
            let Some((domains, source)) = granted.get(&tenant.namespace) else { continue };
            for claim in
                self.streams_claims(tenant).into_iter().filter(|claim| !domains.contains(&claim.domain.value))
            {
                let message = format!(
                    "{} gives {} the apex {}, which lies outside {domains}, as {source} states it",
                    claim.author, tenant.namespace, claim.domain.value
                );
                raise(
                    &claim,
                    Draft::new(Code::ApexNotGranted, claim.domain.at, message),
                    tenant.is_isolated(self.platform),
                );
            }
        }
        let mut holders: HashMap<&str, Vec<&Claim>> = HashMap::new();
        claims.iter().for_each(|claim| holders.entry(claim.domain.value.as_str()).or_default().push(claim));
        for claim in &claims {
            if let Some(draft) = self.outside_its_gateway(claim) {
                raise(claim, draft, claim.tenant.is_isolated(self.platform));
            }
            let mut rivals = Self::around(claim, &holders);
            if let Some(other) = rivals.find(|other| self.are_in_conflict(claim, other)) {
                for (one, another) in [(claim, other), (other, claim)] {
                    let (own, theirs) =
                        (self.standing(one, another, &granted), self.standing(another, one, &granted));
                    // Where the operator vouches for both, there is nobody to refuse.
                    if own <= theirs {
                        let is_offender = own < theirs || !own.0 && !own.2;
                        raise(one, conflict(one, another), is_offender && self.is_enforced(one, another));
                    }
                }
            }
        }
        disowned
    }

    /// The claims to this domain and to those above it, as far as the first that the registry states. That
    /// one owns the names, whoever has a shorter domain.
    fn around<'c>(
        claim: &'c Claim<'a, 'o>,
        holders: &'c HashMap<&str, Vec<&'c Claim<'a, 'o>>>,
    ) -> impl Iterator<Item = &'c Claim<'a, 'o>> {
        let mut around = Vec::new();
        for all in claim.domain.value.and_above().filter_map(|name| holders.get(name)) {
            let some = &all[..all.len().min(FURTHEST)];
            around.extend(some);
            if some.iter().any(|other| other.is_registered() && !std::ptr::eq(*other, claim)) {
                break;
            }
        }
        around.into_iter()
    }

    /// Of two domains that the registry states, the longer simply owns its names.
    fn are_in_conflict(&self, claim: &Claim, other: &Claim) -> bool {
        let is_settled =
            claim.is_registered() && other.is_registered() && claim.domain.value != other.domain.value;
        !is_settled && !self.are_related(claim.tenant, other.tenant)
    }

    /// Whether the claimant is isolated, or the input reaches into the domain of a tenant that is.
    fn is_enforced(&self, claim: &Claim, other: &Claim) -> bool {
        let reaches_in = claim.author.object().is_some_and(Object::is_input)
            && claim.domain.value.is_within(&other.domain.value);
        claim.tenant.is_isolated(self.platform) || reaches_in && other.tenant.is_isolated(self.platform)
    }

    /// A tenant's domains, and the apexes of its further Gateways that lie outside them.
    fn claims_of(&self, tenant: &'a Tenant<'o>) -> Vec<Claim<'a, 'o>> {
        let own = tenant
            .domains()
            .filter_map(|domain| Some(Claim { tenant, author: tenant.source?, domain: domain.clone() }));
        let further = self.requests.in_namespace(&tenant.namespace).iter().filter_map(|request| {
            let is_own = |apex: &Hostname| tenant.domains().any(|own| apex.is_within(&own.value));
            let value = request.apex.clone().filter(|apex| !is_own(apex))?;
            let at = request.written_apex.as_ref().map_or(request.at(), |written| written.at);
            Some(Claim { tenant, author: request.asked_by, domain: Located { value, at } })
        });
        own.chain(further).collect()
    }

    /// Every apex that the stream gives a namespace, even where something else outranks it.
    fn streams_claims(&self, tenant: &'a Tenant<'o>) -> Vec<Claim<'a, 'o>> {
        let stated = |object: &'o Object, written: Option<Located>| {
            let Located { value, at } = written?;
            let domain = Located { value: Hostname::parse(&value)?, at };
            Some(Claim { tenant, author: Author::Object(object), domain })
        };
        let mut claims = self.claims_of(tenant);
        claims.extend(tenant.object.and_then(|object| stated(object, object.body.tenant()?.host.get())));
        let namespace = self.inventory.namespace(&tenant.namespace).filter(|namespace| namespace.is_input());
        claims.extend(namespace.and_then(|object| stated(object, object.labels().namespace.host.get())));
        // The apex on our own Gateway is what an earlier render derived.
        for request in self.requests.in_namespace(&tenant.namespace) {
            let form = request.forms.iter().find(|form| form.kind != Kind::Tenant && !form.is_managed());
            claims.extend(form.and_then(|form| stated(form, request.written_apex.clone())));
        }
        claims.retain(|claim| claim.author.object().is_some_and(|object| object.origin != Origin::State));
        claims
    }

    /// The domains that the operator's own sources state for each namespace, and which source that is.
    fn stated_by_operator(&self) -> HashMap<Str, (Domains, String)> {
        let mut stated = HashMap::new();
        let mut state = |namespace: &str, apex: &str, source: String| {
            if let Some(apex) = Hostname::parse_apex(apex) {
                stated.insert(Str::from(namespace), (Domains::from_iter([&apex]), source));
            }
        };
        let mut apexes: HashMap<Str, Str> = HashMap::new();
        apexes.extend(
            self.platform.publishing.host.as_ref().map(|host| (ROOT_NAMESPACE.into(), host.value.clone())),
        );
        for namespace in self.inventory.operators(Kind::Namespace) {
            let Some(host) = namespace.labels().namespace.host.text() else { continue };
            apexes.insert(namespace.name.clone(), host.into());
            state(&namespace.name, host, format!("{namespace} in --state"));
        }
        let mut tenants = self.inventory.operators(Kind::Tenant);
        tenants.sort_by_cached_key(|one| Some(one.tenant_namespace()).filter(|name| name != ROOT_NAMESPACE));
        for tenant in tenants {
            let namespace = tenant.tenant_namespace();
            let apex =
                match (tenant.body.tenant().and_then(|spec| spec.host.text()), apexes.get(&tenant.namespace))
                {
                    (Some(host), _) => host.into(),
                    (None, Some(above)) if namespace == ROOT_NAMESPACE => above.clone(),
                    (None, Some(above)) => format_compact!("{}.{above}", tenant.name),
                    (None, None) => continue,
                };
            state(&namespace, &apex, format!("{tenant} in --state"));
            apexes.insert(namespace, apex);
        }
        for (namespace, host) in
            self.platform.namespace_hosts.iter().filter(|_| self.platform.is_from_operator)
        {
            state(namespace, &host.value, "_namespace.host".into());
        }
        for tenant in self.tenants.values().filter(|tenant| tenant.entry.is_some() && tenant.apex.is_some()) {
            let domains = tenant.domains().map(|domain| &domain.value).collect();
            stated.insert(tenant.namespace.clone(), (domains, "the registry".into()));
        }
        stated
    }

    fn outside_its_gateway(&self, claim: &Claim) -> Option<Draft> {
        let (tenant, apex) = (claim.tenant, &claim.domain.value);
        let is_inherited_apex =
            !tenant.owns_gateway() && tenant.entry.is_none() && tenant.hostname() == Some(apex);
        let owner = self.tenants.get(tenant.owner.as_ref().filter(|_| is_inherited_apex)?)?;
        let gateway = self.requests.main(&owner.namespace)?;
        let own = gateway.apex.as_ref()?;
        let covers = |tenant: &Tenant| tenant.domains().any(|domain| apex.is_within(&domain.value));
        let mut between = self.ancestors(tenant).take_while(|ancestor| !ancestor.owns_gateway());
        // Without isolation, the one above it that lies outside already has the warning.
        let is_explained = between.any(|ancestor| {
            covers(ancestor) && (ancestor.entry.is_some() || !tenant.is_isolated(self.platform))
        });
        (!apex.is_within(own) && !covers(owner) && !is_explained).then(|| {
            let message = format!(
                "{} inherits the Gateway {}, and its apex {apex} lies outside {own}",
                tenant.namespace,
                gateway.id()
            );
            Draft::new(Code::ChildApexOutside, claim.domain.at, message)
        })
    }

    fn ancestors(&self, tenant: &'a Tenant<'o>) -> impl Iterator<Item = &'a Tenant<'o>> {
        let parent = |tenant: &&'a Tenant<'o>| {
            self.tenants.get(tenant.parent.as_ref().or(tenant.ancestor_owner.as_ref())?)
        };
        std::iter::successors(Some(tenant), parent).skip(1).take(FURTHEST)
    }

    /// Whether `upper` is `lower` or one of its ancestors. Labels name no parent, so there Cozystack's names
    /// tell.
    fn is_above(&self, upper: &Tenant, lower: &Tenant) -> bool {
        let top = self.ancestors(lower).last().unwrap_or(lower);
        let is_prefix =
            lower.namespace.strip_prefix(upper.namespace.as_str()).is_some_and(|rest| rest.starts_with('-'));
        let by_name = match upper.namespace.as_str() {
            ROOT_NAMESPACE => top.entry.is_none(),
            _ => is_prefix && upper.entry.is_none() && !lower.is_described(),
        };
        upper.namespace == lower.namespace
            || self.platform.is_publisher(&upper.namespace)
            || by_name
            || self.ancestors(lower).any(|ancestor| ancestor.namespace == upper.namespace)
    }

    fn are_related(&self, one: &Tenant, other: &Tenant) -> bool {
        self.is_above(other, one) || self.is_above(one, other)
    }

    /// How good a claim is beside `other`: whether the registry grants it, whether it follows from
    /// the tree below an ancestor of both, and whether the operator's sources state it.
    fn standing(
        &self,
        claim: &Claim,
        other: &Claim,
        granted: &HashMap<Str, (Domains, String)>,
    ) -> (bool, bool, bool) {
        let (tenant, domain) = (claim.tenant, &claim.domain.value);
        let states_host = |tenant: &&Tenant| {
            let spec = tenant.object.and_then(|object| object.body.tenant());
            tenant.entry.is_some() || spec.is_none_or(|spec| spec.host.text().is_some())
        };
        let stater = std::iter::once(tenant).chain(self.ancestors(tenant)).find(states_host);
        let follows_from_the_tree = tenant.hostname() == Some(domain)
            && stater.is_none_or(|stater| self.is_above(stater, other.tenant));
        let is_granted = granted.get(&tenant.namespace).is_some_and(|(domains, _)| domains.contains(domain));
        (claim.is_registered(), follows_from_the_tree, is_granted)
    }
}

fn conflict(claim: &Claim, other: &Claim) -> Draft {
    let message = format!(
        "the domain {} of {} overlaps {} of {}, and neither tenant is the other's ancestor",
        claim.domain.value, claim.tenant.namespace, other.domain.value, other.tenant.namespace
    );
    Draft::new(Code::ApexConflict, claim.domain.at, message)
}

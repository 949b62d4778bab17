//! Sorting the forms that ask for a Gateway into one request for each Gateway.

use std::collections::{BTreeMap, HashSet};

use super::author::Author;
use super::inventory::{Inventory, equal_range};
use super::object::Object;
use super::request::{Request, declared_hostnames};
use crate::findings::{Draft, Scope};
use crate::kubernetes::{Hostname, Kind, ParentId};
use crate::platform::{COZYSTACK_GATEWAY, Entry, Platform};
use crate::text::Str;
use crate::yaml::Located;

/// Who is asking. `render` answers for the input alone, the reports for the state too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// One stream, which is all or nothing, and holds only the Gateways that it asks for.
    Stream,
    /// Each tenant's objects on their own: `--tenant` and `--output-dir`.
    Tenants,
    Report,
}

/// A Tenant or an entry of the registry that asks for no Gateway of its own.
pub struct TenantWithoutGateway<'o> {
    pub namespace: Str,
    pub tenant: Author<'o>,
    /// Whether the output speaks for it, and so drops the Gateway that it may have had.
    pub is_rendered: bool,
    /// The forms that ask for one all the same.
    pub overruled: Vec<&'o Object>,
    /// What it declares on the Gateway that it inherits.
    pub hostnames: Vec<Located<Hostname>>,
}

/// A Gateway that we wrote for a key under `gateways`, and that its entry no longer lists.
pub struct UnlistedGateway<'o> {
    pub namespace: Str,
    pub name: Str,
    /// Whether the output speaks for its tenant, and so drops the Gateway.
    pub is_rendered: bool,
    pub forms: Vec<&'o Object>,
}

pub struct Requests<'o> {
    /// Sorted by namespace and name.
    pub all: Vec<Request<'o>>,
    /// Sorted by namespace.
    pub without_gateway: Vec<TenantWithoutGateway<'o>>,
    /// Sorted by namespace and name.
    pub unlisted: Vec<UnlistedGateway<'o>>,
    /// Whether every registered tenant is rendered, and not only those that the input names.
    pub renders_registry: bool,
    gateway_name: Str,
}

impl<'o> TenantWithoutGateway<'o> {
    fn new(
        namespace: Str,
        tenant: Author<'o>,
        mut forms: Vec<&'o Object>,
        is_rendered: bool,
        drafts: &mut Vec<Draft>,
    ) -> Self {
        let object = forms.first().copied().filter(|form| form.kind == Kind::Tenant);
        forms.retain(|form| form.body.tenant().is_none_or(|spec| spec.gateway));
        let mut errors = Vec::new();
        let declared = object.and_then(|object| object.annotations().request.hostnames.as_ref());
        let hostnames = tenant.entry().and_then(|entry| entry.hostnames.clone());
        let hostnames = hostnames.unwrap_or_else(|| declared_hostnames(declared, &namespace, &mut errors));
        drafts.extend(errors.into_iter().filter_map(|error| Some(object?.about(error, &namespace))));
        Self { namespace, tenant, is_rendered, overruled: forms, hostnames }
    }

    /// `draft`, as a finding about this tenant.
    pub fn about(&self, draft: Draft) -> Draft {
        self.tenant.apply_allow(draft.stops(Scope::tenant(&self.namespace).if_in_output(self.is_rendered)))
    }
}

/// The forms of each Gateway, by its namespace and name, the highest first.
fn forms_by_gateway<'o>(
    inventory: &Inventory<'o>,
    platform: &Platform,
) -> BTreeMap<(Str, Str), Vec<&'o Object>> {
    let main = &platform.conventions.gateway_name;
    let registered = platform.registry.entries().flat_map(|entry| {
        let names = entry.gateways.iter().map(|stated| &stated.name).chain([main]);
        names.map(|name| ((entry.namespace.clone(), name.clone()), Vec::new()))
    });
    let mut by_gateway: BTreeMap<_, Vec<&Object>> = registered.collect();
    let lower = [Kind::TenantGateway, Kind::Gateway].into_iter().flat_map(|kind| inventory.of_kind(kind));
    // A live Gateway that the registry is about to take over has no say in what it becomes.
    let asks =
        |form: &Object| if form.is_input() { form.is_request(platform) } else { form.is_request_form() };
    let lower = lower.copied().filter(|form| asks(form) && !form.namespace.is_empty());
    for form in inventory.tenants().into_iter().chain(lower) {
        let namespace = form.tenant_namespace();
        let lacks_it = |entry: &Entry| !entry.has_gateway && entry.gateway(&form.name).is_none();
        // A chart need not know what this platform calls a tenant's Gateway.
        let asks_for_main = form.kind == Kind::Tenant
            || form.kind == Kind::TenantGateway && form.name == COZYSTACK_GATEWAY && !form.is_ours()
            || platform.registry.get(&namespace).is_some_and(lacks_it);
        let forms =
            by_gateway.entry((namespace, if asks_for_main { main } else { &form.name }.clone())).or_default();
        forms.extend((form.kind != Kind::Tenant || forms.is_empty()).then_some(form));
    }
    by_gateway
}

/// The registered namespaces whose main Gateway the input asks for. It then asks for all of their Gateways.
fn asked_for_in_full(by_gateway: &BTreeMap<(Str, Str), Vec<&Object>>, platform: &Platform) -> HashSet<Str> {
    if !platform.registry.has_stated && by_gateway.values().flatten().all(|form| !form.is_stated_gateway()) {
        return HashSet::new();
    }
    let is_asked_for = |((_, name), forms): &(&(Str, Str), &Vec<&Object>)| {
        *name == platform.conventions.gateway_name
            && forms.iter().any(|form| form.is_input() && form.is_request_form())
    };
    by_gateway.iter().filter(is_asked_for).map(|((namespace, _), _)| namespace.clone()).collect()
}

impl<'o> Requests<'o> {
    pub fn gather(
        inventory: &Inventory<'o>,
        platform: &'o Platform,
        purpose: Purpose,
        drafts: &mut Vec<Draft>,
    ) -> Self {
        let renders_registry = purpose != Purpose::Stream || inventory.asker_for_registry().is_some();
        let gateway_name = platform.conventions.gateway_name.clone();
        let (all, without_gateway, unlisted) = Default::default();
        let mut requests = Self { all, without_gateway, unlisted, renders_registry, gateway_name };
        let by_gateway = forms_by_gateway(inventory, platform);
        let in_full = asked_for_in_full(&by_gateway, platform);
        for ((namespace, name), mut forms) in by_gateway {
            let registered = platform.registry.get(&namespace);
            let is_stated = registered.is_some_and(|entry| entry.gateway(&name).is_some());
            let entry = registered.filter(|_| name == requests.gateway_name || is_stated);
            let is_in_input = forms.iter().any(|form| form.is_input());
            let is_tenant_rendered = renders_registry || in_full.contains(&namespace);
            if registered.is_some() && entry.is_none() && forms.iter().any(|form| form.is_stated_gateway()) {
                let is_rendered = is_in_input || is_tenant_rendered;
                requests.unlisted.push(UnlistedGateway { namespace, name, is_rendered, forms });
                continue;
            }
            let is_rendered = is_in_input || entry.is_some() && is_tenant_rendered;
            // A report on the registry alone still learns from the state which class a tenant picked.
            if is_in_input || is_rendered && purpose != Purpose::Report {
                forms.retain(|form| form.is_input());
            }
            // Helm is about to prune what the release had and no longer asks for.
            forms.retain(|form| !inventory.is_of_this_release(form));
            let Some(author) = entry.map(Author::Entry).or(forms.first().map(|form| Author::Object(form)))
            else {
                continue;
            };
            let has_gateway = match author {
                Author::Entry(entry) => entry.has_gateway || is_stated,
                // A Tenant that cannot be read might own a Gateway, so its children must not move to another.
                Author::Object(form) => {
                    form.body.tenant().is_none_or(|spec| spec.gateway || form.is_unreadable())
                }
            };
            if has_gateway {
                let request = Request::new(namespace, name, author, forms, is_rendered);
                requests.all.push(request.read(platform, drafts));
            } else {
                let tenant = TenantWithoutGateway::new(namespace, author, forms, is_rendered, drafts);
                requests.without_gateway.push(tenant);
            }
        }
        requests.attach_to_further_gateways();
        requests
    }

    /// A tenant's further Gateways admit the same namespaces as its main one.
    fn attach_to_further_gateways(&mut self) {
        for of_tenant in self.all.chunk_by_mut(|a, b| a.namespace == b.namespace) {
            let main = of_tenant.iter().find(|request| request.name == self.gateway_name);
            let Some(attached) = main.and_then(|main| main.attached.clone()) else { continue };
            for further in of_tenant.iter_mut().filter(|request| request.is_further) {
                further.attached = Some(attached.clone());
            }
        }
    }

    /// Whether nothing asks for this Gateway of ours any more, and the output speaks for its tenant.
    pub fn drops(&self, gateway: ParentId) -> bool {
        let order =
            |one: &UnlistedGateway| (&*one.namespace, &*one.name).cmp(&(gateway.namespace, gateway.name));
        let is_overruled = |tenant: &TenantWithoutGateway| {
            gateway.name == self.gateway_name || tenant.overruled.iter().any(|form| form.name == gateway.name)
        };
        let tenant = self.tenant_without_gateway(gateway.namespace).filter(|tenant| tenant.is_rendered);
        tenant.is_some_and(is_overruled)
            || equal_range(&self.unlisted, order).iter().any(|one| one.is_rendered)
    }

    pub fn in_namespace(&self, namespace: &str) -> &[Request<'o>] {
        equal_range(&self.all, |request| request.namespace.as_str().cmp(namespace))
    }

    /// Where the request for this Gateway stands in [`Self::all`].
    pub fn position(&self, gateway: ParentId) -> Option<usize> {
        self.all.binary_search_by(|request| request.id().cmp(&gateway)).ok()
    }

    pub fn get(&self, gateway: ParentId) -> Option<&Request<'o>> {
        self.all.get(self.position(gateway)?)
    }

    /// Where the request for a namespace's main Gateway stands: the one with the platform's
    /// Gateway name, or else the first. It gives the namespace its apex, and serves the tenants that inherit
    /// from it.
    pub fn main_position(&self, namespace: &str) -> Option<usize> {
        let first = || self.position(self.in_namespace(namespace).first()?.id());
        self.position(ParentId::gateway(namespace, &self.gateway_name)).or_else(first)
    }

    /// Whether the registry gives the namespace several Gateways, and names none of them as `gatewayName`.
    /// Nothing may then go to one of them by default, since any of them could be the internal one.
    pub fn lacks_main(&self, namespace: &str) -> bool {
        self.in_namespace(namespace).len() > 1 && self.main(namespace).is_some_and(|first| first.is_further)
    }

    pub fn main(&self, namespace: &str) -> Option<&Request<'o>> {
        self.all.get(self.main_position(namespace)?)
    }

    pub fn is_main(&self, request: &Request) -> bool {
        self.main(&request.namespace).is_some_and(|main| main.name == request.name)
    }

    pub fn tenant_without_gateway(&self, namespace: &str) -> Option<&TenantWithoutGateway<'o>> {
        equal_range(&self.without_gateway, |tenant| tenant.namespace.as_str().cmp(namespace)).first()
    }

    /// Whether the input speaks for any tenant, if only to say that it has no Gateway.
    pub fn has_tenant_in_input(&self) -> bool {
        self.renders_anything() || self.without_gateway.iter().any(|without| without.is_rendered)
    }

    /// Whether the input itself asks for a Gateway.
    pub fn renders_anything(&self) -> bool {
        self.all.iter().any(|request| request.is_rendered)
    }
}

//! Sorting the forms that ask for a Gateway into one request for each Gateway.

use std::collections::BTreeMap;

use super::author::Author;
use super::inventory::{Inventory, equal_range};
use super::object::Object;
use super::request::{Request, declared_hostnames};
use crate::findings::{Draft, Scope};
use crate::kubernetes::{Hostname, Kind, ParentId};
use crate::platform::{COZYSTACK_GATEWAY, Platform};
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

pub struct Requests<'o> {
    /// Sorted by namespace and name.
    pub all: Vec<Request<'o>>,
    /// Sorted by namespace.
    pub without_gateway: Vec<TenantWithoutGateway<'o>>,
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
    let registered =
        platform.registry.entries().map(|entry| ((entry.namespace.clone(), main.clone()), Vec::new()));
    let mut by_gateway: BTreeMap<_, Vec<&Object>> = registered.collect();
    let lower = [Kind::TenantGateway, Kind::Gateway].into_iter().flat_map(|kind| inventory.of_kind(kind));
    let lower = lower.copied().filter(|form| form.is_request_form() && !form.namespace.is_empty());
    for form in inventory.tenants().into_iter().chain(lower) {
        let namespace = form.tenant_namespace();
        // A chart need not know what this platform calls a tenant's Gateway.
        let asks_for_main = form.kind == Kind::Tenant
            || form.kind == Kind::TenantGateway && form.name == COZYSTACK_GATEWAY && !form.is_ours()
            || platform.registry.get(&namespace).is_some_and(|entry| !entry.has_gateway);
        let forms =
            by_gateway.entry((namespace, if asks_for_main { main } else { &form.name }.clone())).or_default();
        forms.extend((form.kind != Kind::Tenant || forms.is_empty()).then_some(form));
    }
    by_gateway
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
        let mut requests =
            Self { all: Vec::new(), without_gateway: Vec::new(), renders_registry, gateway_name };
        for ((namespace, name), mut forms) in forms_by_gateway(inventory, platform) {
            let entry = platform.registry.get(&namespace).filter(|_| name == requests.gateway_name);
            let is_rendered = forms.iter().any(|form| form.is_input()) || entry.is_some() && renders_registry;
            // A report on the registry alone still learns from the state which class a tenant picked.
            if forms.iter().any(|form| form.is_input()) || is_rendered && purpose != Purpose::Report {
                forms.retain(|form| form.is_input());
            }
            // Helm is about to prune what the release had and no longer asks for.
            forms.retain(|form| !inventory.is_of_this_release(form));
            let Some(author) = entry.map(Author::Entry).or(forms.first().map(|form| Author::Object(form)))
            else {
                continue;
            };
            let has_gateway = match author {
                Author::Entry(entry) => entry.has_gateway,
                // A Tenant that cannot be read might own a Gateway, so its children must not move to another.
                Author::Object(form) => {
                    form.body.tenant().is_none_or(|spec| spec.gateway || form.is_unreadable())
                }
            };
            if has_gateway {
                requests
                    .all
                    .push(Request::new(namespace, name, author, forms, is_rendered).read(platform, drafts));
            } else {
                requests.without_gateway.push(TenantWithoutGateway::new(
                    namespace,
                    author,
                    forms,
                    is_rendered,
                    drafts,
                ));
            }
        }
        requests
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

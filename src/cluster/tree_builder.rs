//! Placing each namespace in the tree, from the registry, Tenants, requests and labels.

use std::borrow::Cow;
use std::collections::BTreeMap;

use compact_str::format_compact;

use super::apexes::Judge;
use super::author::Author;
use super::inventory::Inventory;
use super::object::Object;
use super::request::Request;
use super::requests::Requests;
use super::tree::{Tenant, Tree};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, labels, syntax};
use crate::platform::{Entry, Platform, ROOT_NAMESPACE};
use crate::text::{Str, near_miss, quote};
use crate::yaml::Located;

/// Also settles the apex of each request.
pub fn build<'o>(
    inventory: &Inventory<'o>,
    requests: &mut Requests<'o>,
    platform: &'o Platform,
    drafts: &mut Vec<Draft>,
) -> Tree<'o> {
    let mut builder = Builder { inventory, requests, platform, tenants: BTreeMap::new() };
    let mut errors = Vec::new();
    let mut objects = tenant_objects(inventory, &mut errors);
    let labelled = inventory.of_kind(Kind::Namespace).iter().filter(|namespace| {
        let labels = &namespace.labels().namespace;
        labels.gateway.text().or(labels.host.text()).is_some()
    });
    let requesting = requests.all.iter().map(|request| &request.namespace);
    let registered = platform.registry.entries().map(|entry| &entry.namespace);
    for namespace in labelled.map(|namespace| &namespace.name).chain(requesting).chain(registered) {
        objects.entry(namespace.clone()).or_default();
    }
    for (namespace, object) in parents_first(objects, platform) {
        let tenant = match (platform.registry.get(&namespace), object) {
            (Some(entry), _) => builder.by_entry(entry, object),
            (None, Some(object)) => builder.by_tenant(namespace.clone(), object),
            (None, None) => builder.by_labels(&namespace),
        };
        if let Some((error, source)) = tenant.error.clone().zip(tenant.source) {
            let is_in_output = match source {
                Author::Object(object) => object.is_input(),
                Author::Entry(_) => requests.renders_registry,
            };
            errors
                .push(source.apply_allow(error.stops(Scope::tenant(&namespace).if_in_output(is_in_output))));
        }
        builder.tenants.insert(namespace, tenant);
    }
    let apexes: Vec<_> = requests.all.iter().map(|request| builder.apex_of(request)).collect();
    let mut tenants = builder.tenants;
    for (request, apex) in requests.all.iter_mut().zip(apexes) {
        match apex {
            Ok(apex) => request.apex = Some(apex),
            Err(error) => drafts.push(request.about(*error)),
        }
    }
    // A stream that asks for no Gateway passes, whatever its Tenants' parents are.
    if !requests.renders_anything() {
        errors.iter_mut().for_each(|error| error.scope = Scope::ReportsOnly(error.tenant().cloned()));
    }
    drafts.extend(errors);
    for namespace in (Judge { inventory, requests, platform, tenants: &tenants }).judge(drafts) {
        tenants.entry(namespace).and_modify(|tenant| tenant.is_disowned = true);
    }
    Tree::new(tenants)
}

/// The root, and then each namespace after its ancestors. In a cycle, one comes before its parent.
fn parents_first<'o>(
    mut left: BTreeMap<Str, Option<&'o Object>>,
    platform: &Platform,
) -> Vec<(Str, Option<&'o Object>)> {
    let mut ordered = Vec::with_capacity(left.len());
    while let Some(first) = left.remove_entry(ROOT_NAMESPACE).or_else(|| left.pop_first()) {
        let parent = |(namespace, object): &(Str, Option<&Object>)| match platform.registry.get(namespace) {
            Some(entry) => left.remove_entry(&entry.parent.as_ref()?.value),
            None => left.remove_entry(&(*object)?.namespace),
        };
        let start = ordered.len();
        ordered.extend(std::iter::successors(Some(first), parent));
        ordered[start..].reverse();
    }
    ordered
}

/// The Tenant of each namespace; the input's before the state's.
fn tenant_objects<'o>(
    inventory: &Inventory<'o>,
    errors: &mut Vec<Draft>,
) -> BTreeMap<Str, Option<&'o Object>> {
    let mut objects = BTreeMap::new();
    for tenant in inventory.tenants() {
        let namespace = tenant.tenant_namespace();
        let first: Option<&Object> = *objects.entry(namespace.clone()).or_insert(Some(tenant));
        if let Some(first) = first.filter(|first| !std::ptr::eq(*first, tenant)) {
            let message = format!("{tenant} and {first} both map to the namespace {namespace:.253}");
            // One that is only in the state must not refuse the tenant whose namespace it reaches for.
            let refused = if tenant.is_input() { &namespace } else { &tenant.namespace };
            errors.push(tenant.about(Draft::new(Code::DuplicateObject, tenant.at, message), refused));
        }
    }
    objects
}

type Apex = Result<Located<Hostname>, Box<Draft>>;

struct Builder<'a, 'o> {
    inventory: &'a Inventory<'o>,
    requests: &'a Requests<'o>,
    platform: &'o Platform,
    tenants: BTreeMap<Str, Tenant<'o>>,
}

impl<'o> Builder<'_, 'o> {
    fn host_label(&self, namespace: &str) -> Option<Located> {
        self.inventory.namespace(namespace)?.labels().namespace.host.get()
    }

    fn root_host(&self, namespace: &str) -> Option<Located> {
        self.platform.publishing.host.clone().filter(|_| namespace == ROOT_NAMESPACE)
    }

    fn fallback_apex(&self, namespace: &str) -> Option<Located> {
        let from_values = || self.platform.namespace_hosts.get(namespace).cloned();
        self.host_label(namespace).or_else(from_values).or_else(|| self.root_host(namespace))
    }

    fn by_labels(&self, namespace: &str) -> Tenant<'o> {
        let object = self.inventory.namespace(namespace);
        let labels = object.map(|object| &object.labels().namespace);
        let request = self.requests.main(namespace);
        let written = request
            .and_then(|request| request.written_apex.clone())
            .or_else(|| self.fallback_apex(namespace));
        let apex = written.map(|written| parse_apex(written, namespace)).transpose();
        let labelled = labels.and_then(|labels| labels.gateway.text());
        let owner = if request.is_some() { Some(namespace) } else { labelled };
        Tenant {
            ancestor_owner: labelled.filter(|owner| *owner != namespace).map(Str::from),
            is_only_labelled: matches!(apex, Ok(None))
                && owner != Some(namespace)
                && !self.platform.conventions.is_tenant_namespace(namespace),
            namespace: namespace.into(),
            source: request.map(|request| request.asked_by).or(object.map(Author::Object)),
            parent: owner.filter(|owner| *owner != namespace).map(Str::from),
            owner: owner.map(Str::from),
            owns_ingress: labels.and_then(|labels| labels.ingress.text()) == Some(namespace),
            apex: apex.clone().ok().flatten(),
            error: apex.err(),
            ..Tenant::default()
        }
    }

    /// The tenant in `namespace`, as a parent. The root needs no object; any other must be known from
    /// somewhere.
    fn parent(&self, namespace: &str) -> Option<Cow<'_, Tenant<'o>>> {
        let implied = || {
            Some(self.by_labels(namespace)).filter(|parent| {
                namespace == ROOT_NAMESPACE || parent.apex.is_some() || parent.error.is_some()
            })
        };
        let parent = self.tenants.get(namespace).map(Cow::Borrowed).or_else(|| implied().map(Cow::Owned));
        parent.filter(|parent| !self.is_being_removed(parent))
    }

    /// Nothing but the registry has a say in a registered tenant's apex and parent.
    fn by_entry(&self, entry: &'o Entry, object: Option<&'o Object>) -> Tenant<'o> {
        let namespace = &entry.namespace;
        let parent = entry.parent.as_ref().and_then(|parent| self.parent(&parent.value));
        let parent = parent.filter(|parent| !parent.is_only_labelled);
        let inherited = parent.as_ref().and_then(|parent| parent.owner.clone());
        let apex = self.entry_apex(entry, parent.as_deref());
        // A tenant that only has further Gateways still inherits its main one, if it can.
        let is_owner = entry.has_gateway || inherited.is_none() && !entry.gateways.is_empty();
        Tenant {
            namespace: namespace.clone(),
            object,
            entry: Some(entry),
            source: Some(Author::Entry(entry)),
            parent: entry.parent.as_ref().map(|parent| parent.value.clone()),
            apex: apex.clone().ok(),
            owner: if is_owner { Some(namespace.clone()) } else { inherited.clone() },
            ancestor_owner: inherited,
            owns_ingress: object.and_then(|object| object.body.tenant()).is_some_and(|spec| spec.ingress),
            error: apex.err(),
            ..Tenant::default()
        }
    }

    fn entry_apex(&self, entry: &Entry, parent: Option<&Tenant>) -> Apex {
        let namespace = &entry.namespace;
        if let Some(named) = entry.parent.as_ref().filter(|_| parent.is_none()) {
            let message = format!(
                "{entry} has the parent {}, which is neither registered nor a known tenant",
                named.value
            );
            // A registered parent is missing only in a cycle, which has its own error.
            if self.platform.registry.get(&named.value).is_some() {
                return parse_apex(Located::new(namespace, entry.at), namespace);
            }
            let draft = Draft::new(Code::InvalidValue, named.at, message)
                .help("register it, or pass its Tenant or Namespace with --state");
            // Looking for a slip takes a pass over the registry, so a huge one gets no hint.
            let registered = self.platform.registry.entries().take(1000).map(|one| one.namespace.as_str());
            let draft = near_miss(&named.value, registered).into_iter().fold(draft, Draft::did_you_mean);
            return Err(blame_on(draft, namespace));
        }
        if let Some(host) = &entry.host {
            return Ok(host.clone());
        }
        let above = match parent {
            Some(parent) => parent.hostname().map(Hostname::as_str),
            None => self.platform.publishing.host.as_ref().map(|host| host.value.as_str()),
        };
        let missing = || {
            let message =
                "publishing.host is not set, so the registered tenants that state no host have no apex";
            Draft::new(Code::ApexMissing, entry.at, message)
                .help("set publishing.host, or host in each entry")
        };
        let above = above.ok_or_else(|| {
            parent.and_then(|parent| parent.error.clone()).unwrap_or_else(|| missing().into())
        })?;
        parse_apex(Located { value: format_compact!("{namespace}.{above}"), at: entry.at }, namespace)
    }

    fn by_tenant(&self, namespace: Str, object: &'o Object) -> Tenant<'o> {
        let is_root = namespace == ROOT_NAMESPACE;
        let parent = self.parent(&object.namespace).filter(|_| !is_root);
        let parent = parent.as_deref();
        let request = self.requests.main(&namespace);
        let owns_gateway =
            request.is_some_and(|request| request.name == self.platform.conventions.gateway_name);
        let apex = self.tenant_apex(&namespace, object, parent).and_then(|apex| match parent {
            None if !owns_gateway && !is_root => {
                Err(orphan(Code::InvalidValue, object, &namespace, "the Gateway that it inherits"))
            }
            _ => Ok(apex),
        });
        let inherited = parent.and_then(|parent| parent.owner.clone());
        let owner = if owns_gateway {
            Some(namespace.clone())
        } else {
            inherited.clone().or(request.map(|_| namespace.clone()))
        };
        // A tenant that uses no Gateway needs no apex, unless it is cut off from the tree.
        let needs_apex = owner.is_some() || parent.is_none() && !is_root;
        let best_left = || {
            let derived = || Self::derived_apex(object, parent?);
            let candidates = self.host_label(&namespace).into_iter().chain(derived());
            candidates.filter_map(|written| parse_apex(written, &namespace).ok()).next()
        };
        let inherits_in_state = !object.is_input() && !owns_gateway && syntax::is_label(&namespace);
        Tenant {
            ancestor_owner: inherited,
            object: Some(object),
            source: Some(Author::Object(object)),
            parent: (!is_root).then(|| object.namespace.clone()),
            owner,
            owns_ingress: object.body.tenant().is_some_and(|spec| spec.ingress),
            apex: apex.clone().ok().or_else(|| inherits_in_state.then(best_left).flatten()),
            error: apex.err().filter(|error| needs_apex || error.code != Code::ApexMissing),
            namespace,
            ..Tenant::default()
        }
    }

    /// Whether only the labels of a Namespace that the release had, and no longer lists, stand for `tenant`.
    fn is_being_removed(&self, tenant: &Tenant) -> bool {
        tenant.namespace != ROOT_NAMESPACE
            && tenant.source.and_then(Author::object).is_some_and(|source| {
                source.kind == Kind::Namespace && self.inventory.is_of_this_release(source)
            })
    }

    fn derived_apex(object: &Object, parent: &Tenant) -> Option<Located> {
        Some(Located { value: format_compact!("{}.{}", object.name, parent.hostname()?), at: object.at })
    }

    fn tenant_apex(&self, namespace: &str, object: &Object, parent: Option<&Tenant>) -> Apex {
        if !syntax::is_label(namespace) || !syntax::is_label(&object.name) {
            let message = format!("{object} maps to {}, which is not a valid namespace", quote(namespace));
            let draft = Draft::new(Code::InvalidName, object.at, message).help(syntax::LABEL_RULE);
            return Err(blame_on(draft, namespace));
        }
        let derived = || {
            parent.and_then(|parent| Self::derived_apex(object, parent)).or_else(|| self.root_host(namespace))
        };
        let asked = || self.requests.main(namespace).and_then(|request| request.written_apex.clone());
        let stated = object.body.tenant().and_then(|spec| spec.host.get());
        match stated.or_else(derived).or_else(asked).or_else(|| self.fallback_apex(namespace)) {
            Some(written) => parse_apex(written, namespace),
            None if parent.is_none() && namespace != ROOT_NAMESPACE => {
                Err(orphan(Code::ApexMissing, object, namespace, "its apex"))
            }
            None => Err(parent
                .and_then(|parent| parent.error.clone())
                .unwrap_or_else(|| self.no_apex(namespace, Author::Object(object)).into())),
        }
    }

    fn no_apex(&self, namespace: &str, asked_by: Author) -> Draft {
        if asked_by.kind() == Some(Kind::Tenant)
            && self.tenants.get(ROOT_NAMESPACE).is_none_or(|root| root.apex.is_none())
        {
            let message =
                "publishing.host is not set, so the tenants that derive their apex from the root's have none";
            return Draft::new(Code::ApexMissing, asked_by.at(), message)
                .help("set publishing.host, or spec.host on the Tenant");
        }
        let message = format!(
            "{asked_by} states no apex, and neither the values nor a label give one for {namespace:.253}"
        );
        *blame_on(Draft::new(Code::ApexMissing, asked_by.at(), message), namespace)
    }

    fn apex_of(&self, request: &Request) -> Result<Hostname, Box<Draft>> {
        let namespace = &request.namespace;
        let is_asked_by_lower_form = request.asked_by.kind().is_some_and(|kind| kind != Kind::Tenant);
        let written = request.written_apex.clone().filter(|_| is_asked_by_lower_form);
        let tenant = self.tenants.get(namespace).filter(|tenant| tenant.is_described());
        let apex = match (written, tenant) {
            (Some(written), _) => parse_apex(written, namespace)?,
            (None, Some(Tenant { apex: Some(apex), .. })) => return Ok(apex.value.clone()),
            (None, Some(Tenant { error: Some(error), .. })) => return Err(error.clone()),
            (None, _) if let Some(fallback) = self.fallback_apex(namespace) => {
                parse_apex(fallback, namespace)?
            }
            (None, _) => return Err(self.no_apex(namespace, request.asked_by).into()),
        };
        let Some(label) = self.host_label(namespace) else { return Ok(apex.value) };
        let bound = parse_apex(label, namespace)?.value;
        if apex.value.is_within(&bound) {
            return Ok(apex.value);
        }
        let message = format!(
            "the apex {} of {} lies outside {bound}, the host label of its Namespace",
            apex.value,
            request.id()
        );
        let help = format!("use {bound} or a name below it, or change the label {}", labels::NAMESPACE_HOST);
        Err(Draft::new(Code::InvalidValue, apex.at, message).help(help).into())
    }
}

fn parse_apex(written: Located, namespace: &str) -> Apex {
    let at = written.at;
    Hostname::parse_apex(&written.value).map(|value| Located { value, at }).ok_or_else(|| {
        let message =
            format!("the apex {} of {namespace:.253} is not a valid hostname", quote(&written.value));
        blame_on(Draft::new(Code::InvalidName, at, message).help(syntax::HOSTNAME_RULE), namespace)
    })
}

fn orphan(code: Code, tenant: &Object, namespace: &str, unknown: &str) -> Box<Draft> {
    let parent = &tenant.namespace;
    let message = format!(
        "{tenant} has no parent: no Tenant or labelled Namespace stands for {parent:.253}, so {unknown} is \
         unknown"
    );
    let help = "add the parent Tenant to the input or to --state, or correct metadata.namespace";
    let at = tenant.namespace_at.unwrap_or(tenant.at);
    blame_on(Draft::new(code, at, message).help(help), namespace)
}

/// Keeps the finding with this tenant when its descendants share it.
fn blame_on(mut error: Draft, namespace: &str) -> Box<Draft> {
    error.culprit = Some(namespace.into());
    error.into()
}

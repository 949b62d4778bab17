//! The tenant tree: each namespace's apex, and whose Gateway it uses.

use std::collections::{BTreeMap, HashMap};

use compact_str::format_compact;

use super::{Inventory, Kind, Object, Request, run_of};
use crate::findings::{Code, Draft};
use crate::marks;
use crate::names::{self, Hostname, ROOT_NAMESPACE};
use crate::stream::Located;
use crate::text::{Str, quote};
use crate::values::{Key, Values};

/// A namespace that a Tenant, a request or its own labels place in the tree.
#[derive(Debug)]
pub struct Tenant<'o> {
    pub namespace: Str,
    /// The Tenant that stands for it, if any.
    pub object: Option<&'o Object>,
    /// The best object to point a finding at.
    pub source: Option<&'o Object>,
    pub parent: Option<Str>,
    pub apex: Option<Located<Hostname>>,
    /// The namespace whose Gateway it uses: its own, or an ancestor's.
    pub owner: Option<Str>,
    pub owns_ingress: bool,
    /// Why it has no place in the tree. Its descendants share the cause.
    fault: Option<Draft>,
}

pub struct Tree<'o> {
    tenants: BTreeMap<Str, Tenant<'o>>,
    heirs: HashMap<Str, Vec<Str>>,
}

/// The namespace that a Tenant object stands for.
pub fn namespace_of(tenant: &Object) -> Str {
    match tenant.namespace.as_str() {
        ROOT_NAMESPACE => format_compact!("{}{}", names::TENANT_PREFIX, tenant.name),
        parent => format_compact!("{parent}-{}", tenant.name),
    }
}

impl Tenant<'_> {
    pub fn owns_gateway(&self) -> bool {
        self.owner.as_ref() == Some(&self.namespace)
    }

    pub fn hostname(&self) -> Option<&Hostname> {
        self.apex.as_ref().map(|apex| &apex.value)
    }
}

impl<'o> Tree<'o> {
    /// Also settles the apex of each request.
    pub fn grow(
        inventory: &Inventory<'o>,
        requests: &mut [Request<'o>],
        values: &Values,
        release: Option<&str>,
        drafts: &mut Vec<Draft>,
    ) -> Self {
        let mut grower = Grower { inventory, requests, values, release, tenants: BTreeMap::new() };
        let mut faults = Vec::new();
        let mut objects = tenant_objects(inventory, &mut faults);
        let labelled = inventory.of_kind(Kind::Namespace).iter().filter(|namespace| {
            [marks::NAMESPACE_GATEWAY, marks::NAMESPACE_HOST].iter().any(|key| namespace.label(key).is_some())
        });
        for namespace in labelled
            .map(|namespace| &namespace.name)
            .chain(grower.requests.iter().map(|request| &request.namespace))
        {
            objects.entry(namespace.clone()).or_default();
        }
        // A parent's name is a prefix of its child's and so sorts first, except for the root.
        for (namespace, object) in objects.remove_entry(ROOT_NAMESPACE).into_iter().chain(objects) {
            let tenant = match object {
                Some(object) => grower.by_tenant(namespace.clone(), object),
                None => grower.by_labels(&namespace),
            };
            faults.extend(
                tenant.fault.clone().zip(tenant.source).map(|(fault, source)| source.own(fault, &namespace)),
            );
            grower.tenants.insert(namespace, tenant);
        }
        let apexes: Vec<_> = grower.requests.iter().map(|request| grower.apex_of(request)).collect();
        let tenants = grower.tenants;
        for (request, apex) in requests.iter_mut().zip(apexes) {
            match apex {
                Ok(apex) => request.apex = Some(apex),
                Err(fault) => drafts.push(request.own(*fault)),
            }
        }
        // A stream that asks for no Gateway passes, whatever its Tenants' parents are.
        let is_idle = !requests.iter().any(|request| request.is_rendered);
        drafts.extend(faults.into_iter().map(|mut fault| {
            fault.is_about_state |= is_idle;
            fault
        }));
        let mut heirs: HashMap<Str, Vec<Str>> = HashMap::new();
        for tenant in tenants.values().filter(|tenant| !tenant.owns_gateway() && tenant.fault.is_none()) {
            if let Some(owner) = &tenant.owner {
                heirs.entry(owner.clone()).or_default().push(tenant.namespace.clone());
            }
        }
        Self { tenants, heirs }
    }

    pub fn get(&self, namespace: &str) -> Option<&Tenant<'o>> {
        self.tenants.get(namespace)
    }

    /// Sorted by namespace.
    pub fn tenants(&self) -> impl Iterator<Item = &Tenant<'o>> {
        self.tenants.values()
    }

    /// The tenants, at any depth, that inherit the Gateway of `owner`.
    pub fn heirs_of(&self, owner: &str) -> impl Iterator<Item = &Tenant<'o>> {
        self.heirs.get(owner).into_iter().flatten().filter_map(|namespace| self.tenants.get(namespace))
    }
}

/// The Tenant of each namespace; the input's before the state's.
fn tenant_objects<'o>(
    inventory: &Inventory<'o>,
    faults: &mut Vec<Draft>,
) -> BTreeMap<Str, Option<&'o Object>> {
    let mut tenants: Vec<&Object> = inventory
        .of_kind(Kind::Tenant)
        .iter()
        .copied()
        .filter(|tenant| !tenant.namespace.is_empty())
        .collect();
    tenants.sort_by_key(|tenant| !tenant.is_input());
    let mut objects = BTreeMap::new();
    for tenant in tenants {
        let namespace = namespace_of(tenant);
        let first: Option<&Object> = *objects.entry(namespace.clone()).or_insert(Some(tenant));
        if let Some(first) = first.filter(|first| !std::ptr::eq(*first, tenant)) {
            let message = format!("{tenant} and {first} both map to the namespace {namespace:.253}");
            let mut fault = tenant.own(Draft::new(Code::DuplicateObject, tenant.at, message), &namespace);
            fault.is_about_state &= !first.is_input();
            faults.push(fault);
        }
    }
    objects
}

type Apex = Result<Located<Hostname>, Box<Draft>>;

struct Grower<'a, 'o> {
    inventory: &'a Inventory<'o>,
    requests: &'a [Request<'o>],
    values: &'a Values,
    release: Option<&'a str>,
    tenants: BTreeMap<Str, Tenant<'o>>,
}

impl<'o> Grower<'_, 'o> {
    /// The request that stands for the namespace: `cozystack` if there is one.
    fn request_in(&self, namespace: &str) -> Option<&Request<'o>> {
        let requests = run_of(self.requests, |request| request.namespace.as_str().cmp(namespace));
        requests.iter().find(|request| request.name == names::TENANT_GATEWAY).or(requests.first())
    }

    fn host_label(&self, namespace: &str) -> Option<Located> {
        self.inventory.namespace(namespace)?.label_node(marks::NAMESPACE_HOST).stated()
    }

    fn root_host(&self, namespace: &str) -> Option<Located> {
        Some(self.values.get(Key::RootHost).text.clone())
            .filter(|host| namespace == ROOT_NAMESPACE && !host.value.is_empty())
    }

    fn fallback_apex(&self, namespace: &str) -> Option<Located> {
        let from_values =
            || self.values.host_of(namespace, self.release).cloned().or_else(|| self.root_host(namespace));
        self.host_label(namespace).or_else(from_values)
    }

    fn by_labels(&self, namespace: &str) -> Tenant<'o> {
        let object = self.inventory.namespace(namespace);
        let label = |key| object.and_then(|object| object.label(key));
        let request = self.request_in(namespace);
        let written = request
            .and_then(|request| request.written_apex.clone())
            .or_else(|| self.fallback_apex(namespace));
        let apex = written.map(|written| parse_apex(written, namespace)).transpose();
        let owner = if request.is_some() { Some(namespace) } else { label(marks::NAMESPACE_GATEWAY) };
        Tenant {
            namespace: namespace.into(),
            object: None,
            source: request.map(|request| request.lead).or(object),
            parent: owner.filter(|owner| *owner != namespace).map(Str::from),
            owner: owner.map(Str::from),
            owns_ingress: label(marks::NAMESPACE_INGRESS) == Some(namespace),
            apex: apex.clone().ok().flatten(),
            fault: apex.err().map(|fault| *fault),
        }
    }

    fn by_tenant(&self, namespace: Str, object: &'o Object) -> Tenant<'o> {
        let is_root = namespace == ROOT_NAMESPACE;
        let implied = (!is_root && !self.tenants.contains_key(&object.namespace))
            .then(|| self.by_labels(&object.namespace));
        // The root needs no object. Any other parent must be known from somewhere.
        let parent = self.tenants.get(&object.namespace).or(implied.as_ref().filter(|parent| {
            parent.namespace == ROOT_NAMESPACE || parent.apex.is_some() || parent.fault.is_some()
        }));
        let request = self.request_in(&namespace);
        let owns_gateway = request.is_some_and(|request| request.name == names::TENANT_GATEWAY);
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
            inherited.or(request.map(|_| namespace.clone()))
        };
        // A tenant that uses no Gateway needs no apex, unless it is cut off from the tree.
        let needs_apex = owner.is_some() || parent.is_none() && !is_root;
        Tenant {
            object: Some(object),
            source: Some(object),
            parent: (!is_root).then(|| object.namespace.clone()),
            owner,
            owns_ingress: object.spec("ingress").is_true(),
            apex: apex.clone().ok(),
            fault: apex
                .err()
                .filter(|fault| needs_apex || fault.code != Code::ApexMissing)
                .map(|fault| *fault),
            namespace,
        }
    }

    fn tenant_apex(&self, namespace: &str, object: &Object, parent: Option<&Tenant>) -> Apex {
        if !names::is_label(namespace) || !names::is_label(&object.name) {
            let message = format!("{object} maps to {}, which is not a valid namespace", quote(namespace));
            return Err(blame(
                Draft::new(Code::InvalidName, object.at, message).help(names::LABEL_RULE),
                namespace,
            ));
        }
        let derived = || match parent.and_then(Tenant::hostname) {
            Some(apex) => Some(Located { value: format_compact!("{}.{apex}", object.name), at: object.at }),
            None => self.root_host(namespace),
        };
        let asked = || self.request_in(namespace).and_then(|request| request.written_apex.clone());
        match object
            .spec("host")
            .stated()
            .or_else(derived)
            .or_else(asked)
            .or_else(|| self.fallback_apex(namespace))
        {
            Some(written) => parse_apex(written, namespace),
            None if parent.is_none() && namespace != ROOT_NAMESPACE => {
                Err(orphan(Code::ApexMissing, object, namespace, "its apex"))
            }
            None => Err(parent
                .and_then(|parent| parent.fault.clone())
                .unwrap_or_else(|| self.no_apex(namespace, object))
                .into()),
        }
    }

    fn no_apex(&self, namespace: &str, lead: &Object) -> Draft {
        if lead.kind == Kind::Tenant
            && self.tenants.get(ROOT_NAMESPACE).is_none_or(|root| root.apex.is_none())
        {
            let message =
                "publishing.host is not set, so the tenants that derive their apex from the root's have none";
            return Draft::new(Code::ApexMissing, lead.at, message)
                .help("set publishing.host, or spec.host on the Tenant");
        }
        let message = format!(
            "{lead} states no apex, and neither the values nor a label give one for {namespace:.253}"
        );
        *blame(Draft::new(Code::ApexMissing, lead.at, message), namespace)
    }

    fn apex_of(&self, request: &Request) -> Result<Hostname, Box<Draft>> {
        let namespace = &request.namespace;
        let written = request.written_apex.clone().filter(|_| request.lead.kind != Kind::Tenant);
        let tenant = self.tenants.get(namespace).filter(|tenant| tenant.object.is_some());
        let apex = match (written, tenant) {
            (Some(written), _) => parse_apex(written, namespace)?,
            (None, Some(Tenant { apex: Some(apex), .. })) => return Ok(apex.value.clone()),
            (None, Some(Tenant { fault: Some(fault), .. })) => return Err(fault.clone().into()),
            (None, _) => parse_apex(
                self.fallback_apex(namespace).ok_or_else(|| self.no_apex(namespace, request.lead))?,
                namespace,
            )?,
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
        let help = format!("use {bound} or a name below it, or change the label {}", marks::NAMESPACE_HOST);
        Err(Draft::new(Code::InvalidValue, apex.at, message).help(help).into())
    }
}

fn parse_apex(written: Located, namespace: &str) -> Apex {
    let at = written.at;
    Hostname::parse_apex(&written.value).map(|value| Located { value, at }).ok_or_else(|| {
        let message =
            format!("the apex {} of {namespace:.253} is not a valid hostname", quote(&written.value));
        blame(Draft::new(Code::InvalidName, at, message).help(names::HOSTNAME_RULE), namespace)
    })
}

fn orphan(code: Code, tenant: &Object, namespace: &str, unknown: &str) -> Box<Draft> {
    let parent = &tenant.namespace;
    let message = format!(
        "{tenant} has no parent: no Tenant or labelled Namespace stands for {parent:.253}, so {unknown} is unknown"
    );
    let help = "add the parent Tenant to the input or to --state, or correct metadata.namespace";
    let at = tenant.node.path("metadata.namespace").at.or(tenant.at);
    blame(Draft::new(code, at, message).help(help), namespace)
}

/// Keeps the finding with this tenant when its descendants share it.
fn blame(mut fault: Draft, namespace: &str) -> Box<Draft> {
    fault.culprit = Some(namespace.into());
    fault.into()
}

//! The operator's values, and the changes that an operator makes to them.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::one_in;
use super::serving::Site;
use crate::guarantees::pick;

pub const EDGE_CLASS: &str = "edge-tunnel";
pub const OPERATORS_SECRET: &str = "wildcard-tls";
/// A namespace that is no tenant's, and may be attached to the root's Gateway.
pub const ATTACHED: &str = "site";
pub const CLASSES: [&str; 6] = ["envoy", "envoy", "envoy", "cilium", "traefik", EDGE_CLASS];

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Http01,
    Dns01,
    ExistingSecret,
}

const MODES: [Mode; 4] = [Mode::Http01, Mode::Http01, Mode::Dns01, Mode::ExistingSecret];

/// Where a tenant's apex lies.
#[derive(Clone, Copy, PartialEq)]
enum Host {
    BelowParent,
    TwoLabelsBelowParent,
    Elsewhere,
}

const HOSTS: [Host; 3] = [Host::BelowParent, Host::TwoLabelsBelowParent, Host::Elsewhere];

#[derive(Clone)]
pub struct Tenant {
    name: String,
    pub namespace: String,
    /// An index into [`Values::tenants`]. Only the root has none.
    parent: Option<usize>,
    /// False for a tenant that was removed, or is yet to be added.
    is_listed: bool,
    host: Host,
    has_extra_host: bool,
    /// Whether its `hostnames` publish a name although no route may have it.
    declares_a_name: bool,
    has_gateway: bool,
    class: Option<&'static str>,
    /// If it states a listener with a Certificate of its own: what stands before its last domain in the hostname.
    stated_prefix: Option<&'static str>,
}

#[derive(Clone)]
pub struct Values {
    /// Whether the tenants are entries of the registry. Otherwise they are Cozystack's Tenants.
    pub has_registry: bool,
    /// The root comes first, and each parent before its children.
    pub tenants: Vec<Tenant>,
    host: &'static str,
    pub gateway_name: &'static str,
    class: &'static str,
    pub mode: Mode,
    pub has_isolation: bool,
    pub has_listener_sets: bool,
    has_issuer_ref: bool,
    shares_by_grant: bool,
    attaches_a_namespace: bool,
}

impl Values {
    pub fn random(random: &mut Rng) -> Self {
        let has_registry = random.bool();
        let prefix = if has_registry { "team" } else { "tenant" };
        let mut tenants = vec![Tenant {
            name: "root".to_owned(),
            namespace: format!("{prefix}-root"),
            parent: None,
            is_listed: true,
            host: Host::BelowParent,
            has_extra_host: false,
            declares_a_name: one_in(random, 5),
            has_gateway: !one_in(random, 8),
            class: None,
            stated_prefix: None,
        }];
        for name in &["a", "b", "c"][..random.usize(1..=3)] {
            let parent = random.usize(..tenants.len());
            tenants.push(Tenant {
                name: (*name).to_owned(),
                namespace: format!("{}-{name}", tenants[parent].namespace.trim_end_matches("-root")),
                parent: Some(parent),
                is_listed: !one_in(random, 10),
                host: if one_in(random, 3) { *pick(random, &HOSTS) } else { Host::BelowParent },
                has_extra_host: has_registry && one_in(random, 5),
                declares_a_name: one_in(random, 5),
                has_gateway: one_in(random, 3),
                class: one_in(random, 4).then(|| *pick(random, &CLASSES)),
                stated_prefix: None,
            });
        }
        Self {
            has_registry,
            tenants,
            host: "example.org",
            gateway_name: "cozystack",
            class: *pick(random, &CLASSES),
            mode: *pick(random, &MODES),
            has_isolation: one_in(random, 3),
            has_listener_sets: one_in(random, 3),
            has_issuer_ref: random.bool(),
            shares_by_grant: one_in(random, 3),
            attaches_a_namespace: random.bool(),
        }
    }

    /// These values after up to three changes. Most upgrades change the mode.
    pub fn changed(&self, random: &mut Rng) -> Self {
        let mut new = self.clone();
        let changes_mode = !one_in(random, 3);
        while changes_mode && new.mode == self.mode {
            new.mode = *pick(random, &MODES);
        }
        for _ in 0..*pick(random, if changes_mode { &[0, 0, 1, 2] } else { &[1, 1, 1, 3] }) {
            new.change_one_thing(random);
        }
        new
    }

    /// Lets some tenants state a listener, or another one than before. Only entries of the registry can.
    pub fn state_listeners(&mut self, random: &mut Rng) {
        let prefixes = [None, None, Some(""), Some("www."), Some("shop."), Some("*."), Some("*.docs.")];
        for tenant in &mut self.tenants {
            if random.bool() {
                tenant.stated_prefix = *pick(random, &prefixes);
            }
        }
    }

    fn change_one_thing(&mut self, random: &mut Rng) {
        let (any, child) = (random.usize(..self.tenants.len()), random.usize(1..self.tenants.len()));
        match random.u8(..18) {
            0 => self.host = "example.net",
            1 => self.gateway_name = "web",
            2 | 3 => self.class = *pick(random, &CLASSES[2..]),
            4 => self.tenants[child].class = Some(*pick(random, &CLASSES[2..])),
            5 => self.tenants[child].host = *pick(random, &HOSTS),
            6 => self.tenants[child].has_extra_host ^= self.has_registry,
            7 | 8 => self.tenants[any].has_gateway ^= true,
            9 | 10 => self.tenants[child].is_listed ^= true,
            11 => self.has_listener_sets ^= true,
            12 | 13 => self.has_isolation ^= true,
            14 => self.has_issuer_ref ^= true,
            15 => self.shares_by_grant ^= true,
            16 => self.tenants[any].declares_a_name ^= true,
            _ => self.attaches_a_namespace ^= true,
        }
    }

    fn parent(&self, tenant: &Tenant) -> Option<&Tenant> {
        tenant.parent.map(|index| &self.tenants[index])
    }

    /// Removing a tenant removes its children too.
    fn is_listed(&self, tenant: &Tenant) -> bool {
        tenant.is_listed && self.parent(tenant).is_none_or(|parent| self.is_listed(parent))
    }

    pub fn listed(&self) -> impl Iterator<Item = &Tenant> {
        self.tenants.iter().filter(|tenant| self.is_listed(tenant))
    }

    pub fn apex(&self, tenant: &Tenant) -> String {
        let Some(parent) = self.parent(tenant) else { return self.host.to_owned() };
        match tenant.host {
            Host::BelowParent => format!("{}.{}", tenant.name, self.apex(parent)),
            Host::TwoLabelsBelowParent => format!("{}.eu.{}", tenant.name, self.apex(parent)),
            Host::Elsewhere => format!("{}.example.com", tenant.name),
        }
    }

    /// The apex, and then the extra host.
    pub fn domains(&self, tenant: &Tenant) -> Vec<String> {
        let extra_host = tenant.has_extra_host.then(|| format!("{}-brand.example.com", tenant.name));
        [self.apex(tenant)].into_iter().chain(extra_host).collect()
    }

    /// Each tenant's domains, and their wildcards.
    pub fn names(&self) -> BTreeSet<String> {
        let domains = self.listed().flat_map(|tenant| self.domains(tenant));
        domains.flat_map(|domain| [format!("*.{domain}"), domain]).collect()
    }

    /// The tenant whose Gateway this one uses.
    pub fn gateway_owner<'a>(&'a self, tenant: &'a Tenant) -> Option<&'a Tenant> {
        if tenant.has_gateway { Some(tenant) } else { self.gateway_owner(self.parent(tenant)?) }
    }

    pub fn class_of(&self, owner: &Tenant) -> &'static str {
        owner.class.unwrap_or(self.class)
    }

    /// A namespace may publish within its own domains, and within those of the tenants that inherit
    /// its Gateway. An attached namespace may publish what the owner of its Gateway may.
    pub fn may_publish(&self, namespace: &str, name: &str) -> bool {
        let root = &self.tenants[0];
        if namespace == ATTACHED {
            return self.attaches_a_namespace && root.has_gateway && self.may_publish(&root.namespace, name);
        }
        let is_own_or_heir = |tenant: &&Tenant| {
            tenant.namespace == namespace
                || self.gateway_owner(tenant).is_some_and(|owner| owner.namespace == namespace)
        };
        let mut domains = self.listed().filter(is_own_or_heir).flat_map(|tenant| self.domains(tenant));
        domains.any(|domain| lies_within(name, &domain))
    }

    /// Whether the site's route merely matches a name in the domain of another tenant, such as a child.
    /// That name is the other tenant's to keep or to give up.
    pub fn is_borrowed(&self, site: &Site) -> bool {
        let namespace = if site.namespace == ATTACHED { &self.tenants[0].namespace } else { &site.namespace };
        // Children come after their parents, so the last match is the closest.
        let has_name =
            |tenant: &&Tenant| self.domains(tenant).iter().any(|domain| lies_within(&site.name, domain));
        !site.is_listed
            && self.listed().filter(has_name).last().is_some_and(|tenant| tenant.namespace != *namespace)
    }

    /// The id of the wildcard Secret, which the operator keeps in the root's namespace.
    pub fn operators_secret(&self) -> String {
        format!("Secret {}/{OPERATORS_SECRET}", self.tenants[0].namespace)
    }

    /// The values file.
    pub fn file(&self) -> Json {
        let mut file = json!({
            "gateway": {
                "enabled": true,
                "className": self.class,
                "tenantSelectableClasses": CLASSES[2..],
                "edgeTerminatedClasses": [EDGE_CLASS],
                "attachedNamespaces": if self.attaches_a_namespace { vec![ATTACHED] } else { Vec::new() },
            },
            "publishing": {
                "host": self.host,
                "ingressName": self.tenants[0].namespace,
                "exposedServices": ["api"],
                "certificates": match self.mode {
                    Mode::Http01 => json!({"solver": "http01"}),
                    Mode::Dns01 => json!({"solver": "dns01"}),
                    Mode::ExistingSecret => json!({"wildcardSecretName": OPERATORS_SECRET}),
                },
            },
            "tenantgate": {
                "gatewayName": self.gateway_name,
                "isolation": self.has_isolation,
                "shareWildcard": if self.shares_by_grant { "grant" } else { "copy" },
                "classes": {"traefik": {"ports": {"http": 8000, "https": https_port("traefik")}}},
            },
        });
        let own = &mut file["tenantgate"];
        if self.has_issuer_ref || self.has_listener_sets {
            own["issuerRef"] = json!({"name": "corp-ca"});
        }
        if self.has_listener_sets {
            for class in ["envoy", "cilium", "traefik"] {
                own["classes"][class]["listenerSets"] = json!(true);
            }
        }
        for tenant in self.listed().filter(|_| self.has_registry) {
            let mut entry = self.spec(tenant);
            entry["host"] = json!(self.apex(tenant));
            if tenant.has_extra_host {
                entry["extraHosts"] = json!(self.domains(tenant)[1..]);
            }
            if let Some(name) = self.declared_name(tenant) {
                entry["hostnames"] = json!([name]);
            }
            if let Some(parent) = self.parent(tenant) {
                entry["parent"] = json!(parent.namespace);
            }
            if let Some(prefix) = tenant.stated_prefix.filter(|_| self.gateway_owner(tenant).is_some()) {
                let hostname = format!("{prefix}{}", self.domains(tenant).pop().unwrap());
                entry["listeners"][format!("of-{}", tenant.name)] =
                    json!({"hostname": hostname, "issuerRef": {"name": "other-ca"}});
            }
            own["tenants"][&tenant.namespace] = entry;
        }
        file
    }

    fn declared_name(&self, tenant: &Tenant) -> Option<String> {
        (tenant.declares_a_name && self.gateway_owner(tenant).is_some())
            .then(|| format!("www.{}", self.apex(tenant)))
    }

    /// The fields that a Tenant and an entry of the registry have in common.
    fn spec(&self, tenant: &Tenant) -> Json {
        let mut spec = json!({"gateway": tenant.has_gateway});
        if let Some(class) = tenant.class.filter(|_| tenant.has_gateway) {
            spec["gatewayClass"] = json!(class);
        }
        if tenant.host != Host::BelowParent {
            spec["host"] = json!(self.apex(tenant));
        }
        spec
    }

    /// The Namespaces and Tenants that the platform chart renders.
    pub fn requests(&self) -> Vec<Json> {
        let mut requests = Vec::new();
        for tenant in self.listed().filter(|_| !self.has_registry) {
            let mut annotations = json!({"config.kubernetes.io/local-config": "true"});
            if let Some(name) = self.declared_name(tenant) {
                annotations["tenantgate/hostnames"] = json!(name);
            }
            requests.push(namespace(&tenant.namespace));
            requests.push(json!({
                "apiVersion": "apps.cozystack.io/v1alpha1",
                "kind": "Tenant",
                "metadata": {
                    "name": tenant.name,
                    "namespace": self.parent(tenant).unwrap_or(tenant).namespace,
                    "annotations": annotations,
                },
                "spec": self.spec(tenant),
            }));
        }
        requests
    }

    /// The Namespaces that the operator makes by hand.
    pub fn namespaces(&self) -> Vec<Json> {
        let mut attached = namespace(ATTACHED);
        if !self.has_registry && self.attaches_a_namespace {
            attached["metadata"]["labels"]["namespace.cozystack.io/gateway"] = json!("tenant-root");
        }
        let registered = self.tenants.iter().filter(|_| self.has_registry);
        registered.map(|tenant| namespace(&tenant.namespace)).chain([attached]).collect()
    }
}

pub fn lies_within(name: &str, domain: &str) -> bool {
    name == domain || name.ends_with(&format!(".{domain}"))
}

pub fn https_port(class: &str) -> u16 {
    if class == "traefik" { 8443 } else { 443 }
}

fn namespace(name: &str) -> Json {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

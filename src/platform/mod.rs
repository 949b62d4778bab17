//! What the operator decides, read once from the values into a typed [`Platform`].

mod certificate_values;
mod certificates;
mod classes;
mod conventions;
mod forms;
mod ingresses;
mod issuer_values;
mod listener_values;
mod metadata_values;
mod own_values;
mod path_grants;
mod path_overlaps;
mod ports;
mod registry;
mod retirement;
mod schema;
mod separation;
mod stated_gateway;
mod values;

pub use path_grants::{PathGrant, is_plain as is_plain_path};
use std::collections::BTreeMap;

pub use certificates::{Acme, Certificates, Provider, Solver};
pub use classes::{ClassSettings, Classes};
pub use conventions::{COZYSTACK_GATEWAY, Conventions, ROOT_NAMESPACE};
pub use forms::{Domain, Label, Name, Sharing};
pub use ingresses::{IngressMode, IngressValues};
pub use listener_values::StatedListener;
pub use metadata_values::StatedMetadata;
pub use ports::Ports;
pub use registry::{Entry, Registry};
pub use retirement::Retirement;
pub use schema::schema;
pub use stated_gateway::StatedGateway;
pub use values::{
    Assignment, CARRIER_SECRET, CarriedValues, Layer, OWN_KEY, Provided, Step, TOP_LEVEL_KEYS, Typing,
    assignments, holds_only_read_keys, parse_set, read_class,
};

use self::own_values::OwnValues;
use self::separation::Separation;
use self::values::{Key, Settings};
use crate::fields::Reader;
use crate::findings::{Code, Draft, Strictness};
use crate::kubernetes::{Hostname, IssuerRef, Kind, syntax};
use crate::text::{Str, quote};
use crate::yaml::{Loc, Located};

pub struct Platform {
    /// Where the first source of values starts; none if there was no source at all.
    pub origin: Option<Loc>,
    /// Whether the operator gave the values, rather than the stream.
    pub is_from_operator: bool,
    pub classes: Classes,
    pub publishing: Publishing,
    pub certificates: Certificates,
    pub conventions: Conventions,
    pub registry: Registry,
    separation: Separation,
    pub fits_routes: bool,
    pub ingresses: IngressValues,
    /// The labels and annotations of each redirect. None if we write no redirects.
    pub redirect: Option<StatedMetadata>,
    /// What the values deny, allow, and make a warning.
    pub strictness: Strictness,
    pub retired: Vec<Located<Retirement>>,
    /// `_namespace.host`, by the namespace that it describes.
    pub namespace_hosts: BTreeMap<Str, Located>,
    pub paths: Paths,
    /// What is wrong with the values.
    pub drafts: Vec<Draft>,
    settings: Settings,
}

/// The tenant whose Gateway serves the platform's own endpoints.
pub struct Publishing {
    pub namespace: Str,
    /// Whether those endpoints and the ClusterIssuers' solver are on that Gateway, rather than an Ingress.
    pub is_on_gateway: bool,
    /// The root tenant's apex, as it was written.
    pub host: Option<Located>,
    pub exposed_services: Vec<Str>,
    /// The platform's namespaces that attach to that Gateway.
    pub attached: Vec<Located>,
}

/// How the values spelt the keys that `explain` cites.
pub struct Paths {
    /// None if the default class is the built-in one.
    pub default_class: Option<&'static str>,
    pub edge_classes: &'static str,
    pub wildcard_secret: &'static str,
    pub solver: &'static str,
}

/// Where a ClusterIssuer of ours has its HTTP-01 challenges answered.
#[derive(Clone, Copy)]
pub enum DerivedSolver {
    PublishingGateway,
    /// Each of our Certificates names its own Gateway.
    GatewayOfEachCertificate,
    PublishingIngress,
}

impl Platform {
    /// `release` is the namespace that a `_namespace.host` describes if its source names none.
    pub fn read(provided: &Provided, release: Option<&str>) -> Self {
        let mut drafts = Vec::new();
        let settings = values::select(provided, &mut drafts);
        let mut reader = Reader::default();
        let own: OwnValues = reader.under(OWN_KEY.into(), &settings.own).unwrap_or_default();
        drafts.extend(reader.drafts);
        let mut strictness = Strictness {
            allowed: own.allow.iter().map(|code| code.0.value).collect(),
            warned: own.warn.iter().map(|code| code.0.value).collect(),
            ..Strictness::default()
        };
        own.deny.iter().for_each(|denial| strictness.deny(denial.0.value));
        let path = |key| settings.get(key).path;
        let conventions = Conventions::read(&own);
        let mut platform = Self {
            origin: settings.origin,
            is_from_operator: !provided.operator.is_empty(),

            publishing: Publishing {
                namespace: settings.text(Key::Publisher).into(),
                is_on_gateway: settings.flag(Key::Enabled),
                host: settings.stated(Key::RootHost),
                exposed_services: settings.list(Key::Exposed).iter().map(|name| name.value.clone()).collect(),
                attached: settings.list(Key::Attached).to_vec(),
            },
            certificates: Certificates::read(&settings, &own, &mut drafts),
            classes: Classes::read(&settings, own.classes.0, &mut drafts),
            registry: Registry::read(own.tenants.0, &conventions.gateway_name, &mut drafts),
            conventions,
            redirect: own.redirect.0,
            separation: Separation {
                isolation: own.isolation,
                sharing: own.share_wildcard.map(|sharing| sharing.0.value),
            },
            fits_routes: own.fits_routes,
            ingresses: own.ingresses,
            strictness,
            retired: own.retire.into_iter().map(|name| name.0).collect(),
            namespace_hosts: settings.namespace_hosts(release),
            paths: Paths {
                default_class: settings.get(Key::ClassName).is_stated.then(|| path(Key::ClassName)),
                edge_classes: path(Key::EdgeClasses),
                wildcard_secret: path(Key::WildcardSecret),
                solver: path(Key::Solver),
            },
            drafts,
            settings,
        };
        platform.check_names();
        platform.drafts.extend(path_overlaps::overlaps(platform.registry.entries()));
        platform
    }

    /// Whether the tenant in this namespace gets no more than Cozystack's controller would give it.
    /// A registered tenant gets more, and with `isolation: true` every tenant does.
    pub fn follows_cozystack(&self, namespace: &str) -> bool {
        !self.isolates_everything() && self.registry.get(namespace).is_none()
    }

    fn check_names(&mut self) {
        let mut check = |key: Key, is_valid: fn(&str) -> bool, rule: &'static str| {
            if let Some(text) = self.settings.stated(key).filter(|text| !is_valid(&text.value)) {
                let path = self.settings.get(key).path;
                let message = format!("{path} is {}, which is not a valid name", quote(&text.value));
                self.drafts.push(Draft::new(Code::InvalidName, text.at, message).help(rule));
            }
        };
        check(Key::RootHost, |host| Hostname::parse_apex(host).is_some(), syntax::HOSTNAME_RULE);
        check(Key::Publisher, syntax::is_label, syntax::LABEL_RULE);
        let list = self.settings.get(Key::Attached).path;
        let unfit =
            self.publishing.attached.iter().filter_map(|entry| self.conventions.unfit_to_attach(list, entry));
        self.drafts.extend(unfit);
    }

    /// Where a key under `tenantgate:` stands.
    pub fn own_value_at(&self, key: &str) -> Loc {
        self.settings.own.entry(key).map_or(self.settings.own.blame(), |entry| entry.key_at)
    }

    pub fn issuer_of(&self, class: &str) -> Option<&IssuerRef> {
        self.classes.settings(class).issuer.as_ref().or(self.certificates.issuer.as_ref())
    }

    /// Every `issuerRef` of the values, but for the Issuers that an entry names in its own namespace.
    pub fn issuers(&self) -> impl Iterator<Item = &IssuerRef> {
        let of_classes = self.classes.configured.values().flat_map(|class| &class.issuer);
        self.certificates.issuer.iter().chain(of_classes).chain(&self.registry.shared_issuers)
    }

    /// The HTTP-01 solver that we give a ClusterIssuer which has our label.
    pub fn derived_solver(&self, cluster_issuer: &str) -> DerivedSolver {
        let is_named =
            |issuer: &IssuerRef| issuer.kind == Kind::ClusterIssuer.name() && issuer.name == cluster_issuer;
        if self.publishing.is_on_gateway {
            DerivedSolver::PublishingGateway
        } else if self.issuers().any(is_named) {
            DerivedSolver::GatewayOfEachCertificate
        } else {
            DerivedSolver::PublishingIngress
        }
    }

    pub fn is_publisher(&self, namespace: &str) -> bool {
        self.publishing.namespace == namespace
    }

    /// The namespaces that the values name as the operator's own, besides `platformNamespaces`.
    pub fn operators_namespaces(&self) -> impl Iterator<Item = &str> {
        let attached = self.publishing.attached.iter().map(|listed| &listed.value);
        let all = attached.chain(&self.conventions.challenge_namespaces).chain([&self.publishing.namespace]);
        all.map(Str::as_str)
    }

    /// Such a namespace is no tenant's, and may publish a tenant's names all the same.
    pub fn is_operators_namespace(&self, namespace: &str) -> bool {
        self.operators_namespaces().any(|listed| listed == namespace)
            || self.conventions.is_platform_namespace(namespace)
    }

    /// The `_cluster` channel, as a values file that resolves to the same.
    pub fn to_yaml(&self) -> String {
        self.settings.to_yaml()
    }
}

impl Publishing {
    pub fn exposes(&self, service: &str) -> bool {
        self.exposed_services.iter().any(|exposed| exposed == service)
    }
}

impl Paths {
    /// The values that only the modes which order certificates read.
    pub fn of_acme() -> [&'static str; 3] {
        [Key::Solver.platform(), Key::Issuer.platform(), Self::DNS01]
    }

    pub fn of_wildcard() -> &'static str {
        Key::WildcardSecret.platform()
    }

    pub const DNS01: &str = "publishing.certificates.dns01";
}

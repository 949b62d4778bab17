//! Everything that one accepted Gateway is made from.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::format_compact;

use super::listeners::{self, Certificate, Listener};
use super::{CertMode, Claims, Context, ResolvedClass};
use crate::findings::{Code, Draft};
use crate::fleet::{Kind, Request};
use crate::names::{self, Hostname};
use crate::stream::{Loc, Located};
use crate::text::Str;
use crate::values::{Key, Values};

/// The platform's own passthrough endpoints: the Kubernetes API, VM export and CDI upload.
pub const SHIPPED_SERVICES: [&str; 3] = ["api", "vm-exportproxy", "cdi-uploadproxy"];

/// Gateway API's limit on a route.
const HOSTNAMES_PER_ROUTE: usize = 16;

pub struct Design<'a> {
    pub request: &'a Request<'a>,
    pub class: ResolvedClass,
    pub mode: CertMode,
    pub apex: Hostname,
    /// The own, inheriting and attached namespaces, each with the apex that bounds its claims.
    pub members: BTreeMap<Str, Hostname>,
    pub attached: Vec<Str>,
    /// The inheriting tenants' apexes, other than the Gateway's own.
    pub children: BTreeSet<Hostname>,
    /// The services that get a listener, with their hostnames.
    pub passthrough: Vec<(Str, Hostname)>,
    /// Empty unless the mode is `http01`.
    pub claims: Claims<'a>,
    pub listeners: Vec<Listener>,
    /// Sorted by name.
    pub certificates: Vec<Certificate>,
}

impl<'a> Design<'a> {
    /// None after an error, which is then in `drafts`.
    pub fn new(
        cx: Context<'a>,
        request: &'a Request<'a>,
        class: &ResolvedClass,
        drafts: &mut Vec<Draft>,
    ) -> Option<Self> {
        let mut faults = Vec::new();
        let mode = CertMode::derive(class.is_edge, cx.values).map_err(|errors| faults = errors).ok();
        let design = mode.zip(request.apex.clone()).map(|(mode, apex)| {
            let mut design = Self::outline(cx, request, class.clone(), mode, apex);
            design.add_passthrough(cx.values, &mut faults);
            if design.mode.is_http01() {
                design.claims = Claims::collect(cx.fleet, &design, &mut faults);
            }
            (design.listeners, design.certificates) = listeners::lay_out(&design, &mut faults);
            design
        });
        let is_sound = faults.is_empty();
        drafts.extend(faults.into_iter().map(|fault| request.own(fault)));
        design.filter(|_| is_sound)
    }

    fn outline(
        cx: Context<'a>,
        request: &'a Request<'a>,
        class: ResolvedClass,
        mode: CertMode,
        apex: Hostname,
    ) -> Self {
        let attached = attached(request, cx.values);
        let mut members: BTreeMap<Str, Hostname> =
            attached.iter().map(|name| (name.clone(), apex.clone())).collect();
        for heir in cx.fleet.tree.heirs_of(&request.namespace).filter(|heir| names::is_label(&heir.namespace))
        {
            members.insert(heir.namespace.clone(), heir.hostname().unwrap_or(&apex).clone());
        }
        members.insert(request.namespace.clone(), apex.clone());
        let children = members.values().filter(|child| **child != apex).cloned().collect();
        let (passthrough, claims, listeners, certificates) = Default::default();
        Self {
            request,
            class,
            mode,
            apex,
            members,
            attached,
            children,
            passthrough,
            claims,
            listeners,
            certificates,
        }
    }

    fn add_passthrough(&mut self, values: &Values, faults: &mut Vec<Draft>) {
        if self.mode.is_edge() {
            return;
        }
        // Elsewhere a shipped listener would have no route, and would still take the name from the tenant.
        let publishes = values.is_publisher(&self.request.namespace) && values.flag(Key::Enabled);
        let shipped = SHIPPED_SERVICES.map(|name| Located::new(name, Loc::NOWHERE));
        for Located { value: service, at } in self.request.passthrough.as_deref().unwrap_or(&shipped) {
            if SHIPPED_SERVICES.contains(&service.as_str())
                && !(publishes && values.lists(Key::Exposed, service))
            {
                continue;
            }
            match Hostname::parse(&format!("{service}.{}", self.apex))
                .filter(|_| names::is_name(&format_compact!("tls-{service}")))
            {
                Some(hostname) => self.passthrough.push((service.clone(), hostname)),
                // The request has reported a name that is invalid in itself.
                None if !names::is_name(service) => {}
                None => {
                    let message = format!(
                        "the passthrough service {service} is too long for a listener under {}",
                        self.apex
                    );
                    faults.push(
                        Draft::new(Code::InvalidName, at.or(self.request.lead.at), message)
                            .help("shorten it"),
                    );
                }
            }
        }
    }

    /// The hostnames of each redirect route; none under `edge`.
    pub fn redirects(&self) -> Vec<Vec<Hostname>> {
        let outside = self.children.iter().filter(|child| !child.is_within(&self.apex));
        let apexes = std::iter::once(&self.apex).chain(outside).filter(|_| !self.mode.is_edge());
        let hostnames: Vec<Hostname> = apexes.flat_map(|apex| [apex.clone(), apex.wildcard()]).collect();
        hostnames.chunks(HOSTNAMES_PER_ROUTE).map(<[_]>::to_vec).collect()
    }

    /// The names that a wildcard certificate holds or, under `existingSecret`, should hold.
    pub fn wildcard_names(&self) -> Vec<Hostname> {
        let apexes = || std::iter::once(&self.apex).chain(&self.children);
        // Let's Encrypt refuses an order in which a wildcard covers another of its names.
        let parents: BTreeSet<&str> = apexes().map(Hostname::as_str).collect();
        let is_covered = |name: &Hostname| name.parent().is_some_and(|parent| parents.contains(parent));
        apexes()
            .flat_map(|apex| [(!is_covered(apex)).then(|| apex.clone()), Some(apex.wildcard())])
            .flatten()
            .collect()
    }

    /// The kind and name of each object of the Gateway's set, in the order of the output.
    pub fn wanted(&self) -> Vec<(Kind, Str)> {
        let gateway = &self.request.name;
        let mut wanted = vec![(Kind::Gateway, gateway.clone())];
        wanted.extend(self.mode.acme().map(|_| (Kind::Issuer, names::issuer(gateway))));
        wanted.extend(
            self.certificates.iter().map(|certificate| (Kind::Certificate, certificate.name.clone())),
        );
        wanted.extend(
            (0..self.redirects().len()).map(|index| (Kind::HttpRoute, names::redirect(gateway, index))),
        );
        wanted
    }
}

/// A namespace's label names one Gateway, so the platform's namespaces go to the publishing tenant alone.
fn attached(request: &Request, values: &Values) -> Vec<Str> {
    let is_publisher = values.is_publisher(&request.namespace);
    let listed = request.attached.as_deref().unwrap_or(values.list(Key::Attached));
    let counts =
        |name: &&Str| is_publisher || request.attached.is_some() && !values.lists(Key::Attached, name);
    let names: indexmap::IndexSet<&Str> = listed.iter().map(|entry| &entry.value).filter(counts).collect();
    names.into_iter().cloned().collect()
}

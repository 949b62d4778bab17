//! Raising an object's own faults, but only where it decides something: a
//! wrong type, a repeated key, a twin or a missing namespace in anything else
//! is not ours to refuse.

use super::outsiders::{self, is_gateway_release};
use super::ownership::has_derived_name;
use super::{Context, Decisions, Purpose};
use crate::findings::{Code, Draft};
use crate::fleet::{Kind, Object, Request, namespace_of};
use crate::stream::Entry;
use crate::text::Str;
use crate::values::{CARRIER_SECRET, Key};
use crate::{marks, names};

/// Who depends on an object.
struct Stake {
    /// None for everyone.
    tenant: Option<Str>,
    is_rendered: bool,
}

impl Stake {
    fn of(tenant: Option<&str>, is_rendered: bool) -> Self {
        Self { tenant: tenant.map(Str::from), is_rendered }
    }

    fn of_request(request: &Request) -> Self {
        Self::of(Some(&request.namespace), request.is_rendered)
    }
}

pub fn raise(cx: Context, decisions: &Decisions, drafts: &mut Vec<Draft>) -> Result<(), Box<Entry>> {
    let inventory = &cx.fleet.inventory;
    let judge = Judge { cx, decisions, renders_anything: cx.fleet.renders_anything() };
    let all = inventory
        .all()
        .iter()
        .map(|&object| (object, None))
        .chain(inventory.twins.iter().map(|&(twin, first)| (twin, Some(first))));
    for (object, first) in all {
        let mut faults = own_faults(object);
        if let Some(first) = first.filter(|first| !is_harmless_twin(object, first)) {
            faults.push(Draft::new(
                Code::DuplicateObject,
                object.at,
                format!("{object} is in the input twice"),
            ));
            faults.extend(own_faults(first));
        }
        if faults.is_empty() && object.repeated_key.is_none() {
            continue;
        }
        for stake in
            judge.stakes(object).into_iter().chain(first.into_iter().flat_map(|first| judge.stakes(first)))
        {
            if let Some(entry) =
                object.repeated_key.as_ref().filter(|_| stake.is_rendered || cx.purpose == Purpose::Report)
            {
                return Err(entry.clone());
            }
            for fault in &faults {
                let mut fault = object.filter(fault.clone());
                (fault.tenant, fault.is_about_state) = (stake.tenant.clone(), !stake.is_rendered);
                drafts.push(fault);
            }
        }
    }
    Ok(())
}

fn own_faults(object: &Object) -> Vec<Draft> {
    let named = |flaw: &Draft| {
        let mut flaw = flaw.clone();
        flaw.message = format!("{object}: {}", flaw.message);
        flaw
    };
    let mut faults: Vec<Draft> = object.flaws.iter().map(named).collect();
    if object.kind.is_namespaced() && object.namespace.is_empty() && !object.has_wrong_type() {
        faults.push(Draft::new(
            Code::NamespaceMissing,
            object.at,
            format!("{object} states no namespace, and none was given"),
        ));
    }
    let unreadable = object.spec("unreadable").items().iter().filter(|_| object.kind == Kind::Snapshot);
    for kind in unreadable.filter(|kind| kind.as_str() == Some(Kind::HttpRoute.name())) {
        let message = "the snapshot could not list HTTPRoutes, so a render from it would drop listeners";
        faults.push(
            Draft::new(Code::InvalidValue, kind.at, message)
                .help("take it again, as a user who may list them"),
        );
    }
    faults
}

/// Folders of manifests often repeat a Namespace. That is a fault only if the copies disagree.
fn is_harmless_twin(twin: &Object, first: &Object) -> bool {
    match twin.kind {
        Kind::Namespace => marks::LABELS.iter().all(|key| twin.label(key) == first.label(key)),
        Kind::HttpRoute | Kind::TlsRoute => {
            !twin.is_managed() && !first.is_managed() && twin.route.says_the_same_as(&first.route)
        }
        Kind::Secret => twin.name == CARRIER_SECRET,
        Kind::GatewayClass => twin.node.to_json() == first.node.to_json(),
        kind => matches!(kind, Kind::ClusterValues | Kind::Snapshot | Kind::Package),
    }
}

struct Judge<'a> {
    cx: Context<'a>,
    decisions: &'a Decisions<'a>,
    renders_anything: bool,
}

impl Judge<'_> {
    fn stakes(&self, object: &Object) -> Vec<Stake> {
        let values = self.cx.values;
        let itself = |tenant: Option<&str>| vec![Stake::of(tenant, object.is_input())];
        let namespace = Some(object.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        let has_values = values.origin.is_some();
        let is_named_so = !object.name.is_empty() && object.name == values.text(Key::WildcardSecret);
        let is_wildcard_secret = has_values && (is_named_so || object.is_replica());
        // Without a namespace it might be a tenant's.
        let might_be_refused = || namespace.is_none() && outsiders::fault(object, values).is_some();
        match object.kind {
            Kind::Tenant if namespace.is_none() && !object.spec("gateway").is_true() => self.if_busy(None),
            Kind::Tenant => itself(namespace.map(|_| namespace_of(object)).as_deref()),
            _ if object.is_request_form() => itself(namespace),
            Kind::ClusterValues | Kind::Snapshot => {
                vec![Stake::of(None, object.is_input() || self.renders_anything)]
            }
            Kind::ClusterIssuer if object.is_ours() => itself(None),
            Kind::HelmRelease if is_gateway_release(object) => itself(namespace),
            Kind::Gateway if has_values && (outsiders::is_judged(object, values) || might_be_refused()) => {
                itself(namespace)
            }
            Kind::GatewayClass => self.if_busy(None),
            Kind::Namespace => self.of_namespace(object),
            Kind::Secret
                if is_wildcard_secret && object.is_input() && self.cx.fleet.has_tenant_in_input() =>
            {
                itself(namespace)
            }
            Kind::Secret if object.name == CARRIER_SECRET && namespace.is_some() => self.if_busy(None),
            kind if Kind::OWNABLE.contains(&kind) || kind.is_route() => self.of_neighbour(object),
            _ => Vec::new(),
        }
    }

    /// A stake for `tenant`, unless nothing asks for a Gateway.
    fn if_busy(&self, tenant: Option<&str>) -> Vec<Stake> {
        Vec::from_iter((!self.cx.fleet.requests.is_empty()).then(|| Stake::of(tenant, self.renders_anything)))
    }

    /// The Gateways in `namespace`, or else the one that it inherits.
    fn users_of(&self, namespace: &str) -> Vec<Stake> {
        let fleet = self.cx.fleet;
        let owner = fleet.tree.get(namespace).and_then(|tenant| tenant.owner.as_deref());
        let own = Some(fleet.requests_in(namespace)).filter(|own| !own.is_empty());
        own.or(owner.map(|owner| fleet.requests_in(owner)))
            .unwrap_or_default()
            .iter()
            .map(Stake::of_request)
            .collect()
    }

    fn of_namespace(&self, object: &Object) -> Vec<Stake> {
        let stakes = self.users_of(&object.name);
        let is_attached = || {
            !object.name.starts_with(names::TENANT_PREFIX)
                && self.decisions.accepted().any(|(_, design)| design.attached.contains(&object.name))
        };
        // Labels that cannot be read might have made it anyone's.
        if stakes.is_empty() && (object.has_wrong_type() || is_attached()) {
            self.if_busy(Some(&object.name))
        } else {
            stakes
        }
    }

    /// For a route, or an object of a kind that a Gateway can own.
    fn of_neighbour(&self, object: &Object) -> Vec<Stake> {
        let fleet = self.cx.fleet;
        let parents = || object.route.parents.iter().map(|parent| parent.gateway(object));
        if object.namespace.is_empty() {
            let concerns = |request: &Request| {
                object.is_managed()
                    || has_derived_name(object, &request.name)
                    || parents().any(|(_, name)| name == request.name)
            };
            return if fleet.requests.iter().any(concerns) { self.if_busy(None) } else { Vec::new() };
        }
        // A route from a namespace that may not attach cannot refuse the Gateway that it names.
        let admitting = parents()
            .filter_map(|(namespace, name)| self.decisions.gateway(namespace, name))
            .filter(|gateway| {
                gateway.design.as_ref().is_none_or(|design| design.members.contains_key(&object.namespace))
            });
        let mut stakes: Vec<Stake> = admitting.map(|gateway| Stake::of_request(gateway.request)).collect();
        if stakes.is_empty() && (object.is_managed() || object.has_wrong_type()) {
            stakes = self.users_of(&object.namespace);
        }
        if stakes.is_empty()
            && object.kind.is_route()
            && object.has_wrong_type()
            && object.route.parents.is_empty()
        {
            stakes = self.if_busy(Some(&object.namespace));
        }
        let withdrawal = fleet.withdrawal(&object.namespace).filter(|_| object.is_managed());
        stakes.extend(
            withdrawal.map(|withdrawal| Stake::of(Some(&object.namespace), withdrawal.tenant.is_input())),
        );
        stakes
    }
}

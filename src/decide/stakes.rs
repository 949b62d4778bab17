//! Raising an object's own faults, but only where it decides something: a
//! wrong type, a repeated key, a twin or a missing namespace in anything else
//! is not ours to refuse.

use super::outsiders::{self, is_gateway_release};
use super::ownership::has_derived_name;
use super::{Context, Decisions, Purpose};
use crate::findings::{Code, Draft};
use crate::fleet::{Kind, Object, namespace_of};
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
        let Context { fleet, values, .. } = self.cx;
        let itself = |tenant: Option<&str>| {
            vec![Stake { tenant: tenant.map(Str::from), is_rendered: object.is_input() }]
        };
        let namespace = Some(object.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        let has_values = values.origin.is_some();
        let is_wildcard_secret = !object.name.is_empty() && object.name == values.text(Key::WildcardSecret);
        match object.kind {
            Kind::Tenant if namespace.is_none() && !object.spec("gateway").is_true() => self.everyone(),
            Kind::Tenant => itself(namespace.map(|_| namespace_of(object)).as_deref()),
            _ if object.is_request_form() => itself(namespace),
            Kind::ClusterValues | Kind::Snapshot => {
                vec![Stake { tenant: None, is_rendered: object.is_input() || self.renders_anything }]
            }
            Kind::ClusterIssuer if object.is_ours() => itself(None),
            Kind::HelmRelease if is_gateway_release(object) => itself(namespace),
            Kind::Gateway if has_values && outsiders::is_judged(object, values) => itself(namespace),
            // Without a namespace it might be a tenant's.
            Kind::Gateway
                if has_values && namespace.is_none() && outsiders::fault(object, values).is_some() =>
            {
                itself(None)
            }
            Kind::GatewayClass => self.everyone(),
            Kind::Namespace => self.of_namespace(object),
            Kind::Secret if object.name == CARRIER_SECRET && namespace.is_some() => self.everyone(),
            Kind::Secret if object.is_replica() || is_wildcard_secret => self
                .everyone()
                .into_iter()
                .map(|stake| Stake { tenant: namespace.map(Str::from), ..stake })
                .collect(),
            Kind::Gateway | Kind::Issuer | Kind::Certificate | Kind::HttpRoute | Kind::TlsRoute
                if namespace.is_none() =>
            {
                let is_concerned = |name: &str| {
                    object.is_managed()
                        || has_derived_name(object, name)
                        || object.route.parents.iter().any(|parent| parent.gateway(object).1 == name)
                };
                if fleet.requests.iter().any(|request| is_concerned(&request.name)) {
                    self.everyone()
                } else {
                    Vec::new()
                }
            }
            Kind::Gateway | Kind::Issuer | Kind::Certificate
                if object.is_managed() || object.has_wrong_type() =>
            {
                self.users_of(&object.namespace)
            }
            Kind::HttpRoute | Kind::TlsRoute => self.of_route(object),
            _ => Vec::new(),
        }
    }

    fn everyone(&self) -> Vec<Stake> {
        let stake = Stake { tenant: None, is_rendered: self.renders_anything };
        if self.cx.fleet.requests.is_empty() { Vec::new() } else { vec![stake] }
    }

    /// The Gateways in `namespace`, or else the one that it inherits.
    fn users_of(&self, namespace: &str) -> Vec<Stake> {
        let fleet = self.cx.fleet;
        let owner = fleet.tree.get(namespace).and_then(|tenant| tenant.owner.as_deref());
        let requests = Some(fleet.requests_in(namespace))
            .filter(|own| !own.is_empty())
            .or(owner.map(|owner| fleet.requests_in(owner)));
        let stake = |request: &crate::fleet::Request| Stake {
            tenant: Some(request.namespace.clone()),
            is_rendered: request.is_rendered,
        };
        requests.unwrap_or_default().iter().map(stake).collect()
    }

    fn of_namespace(&self, object: &Object) -> Vec<Stake> {
        let mut stakes = self.users_of(&object.name);
        let is_attached = |(_, design): (_, &super::Design)| design.attached.contains(&object.name);
        // Labels that cannot be read might have made it anyone's.
        if stakes.is_empty()
            && (object.has_wrong_type()
                || !object.name.starts_with(names::TENANT_PREFIX)
                    && self.decisions.accepted().any(is_attached))
        {
            stakes.extend(
                self.everyone().into_iter().map(|stake| Stake { tenant: Some(object.name.clone()), ..stake }),
            );
        }
        stakes
    }

    /// A route from a namespace that may not attach cannot refuse the Gateway that it names.
    fn of_route(&self, route: &Object) -> Vec<Stake> {
        let gateways = route.route.parents.iter().filter_map(|parent| {
            let (namespace, name) = parent.gateway(route);
            self.decisions.gateway(namespace, name)
        });
        let admitting = gateways.filter(|gateway| {
            gateway.design.as_ref().is_none_or(|design| design.members.contains_key(&route.namespace))
        });
        let mut stakes: Vec<Stake> = admitting
            .map(|gateway| Stake {
                tenant: Some(gateway.request.namespace.clone()),
                is_rendered: gateway.request.is_rendered,
            })
            .collect();
        if stakes.is_empty() && (route.is_managed() || route.has_wrong_type()) {
            stakes = self.users_of(&route.namespace);
        }
        if stakes.is_empty() && route.has_wrong_type() && route.route.parents.is_empty() {
            stakes.extend(
                self.everyone()
                    .into_iter()
                    .map(|stake| Stake { tenant: Some(route.namespace.clone()), ..stake }),
            );
        }
        stakes
    }
}

//! Whether the output holds the admission policies, and what goes into them.

use std::collections::{BTreeSet, HashMap};

use super::context::{Context, Purpose};
use super::names;
use crate::cluster::specs::WrittenListener;
use crate::cluster::{Class, Cluster, Object, PolicyAction, Request};
use crate::fields::{Reader, SAME_MAP};
use crate::kubernetes::{Kind, Listener, ParentId, Protocol, Selector, annotations, syntax};
use crate::platform::{Platform, Ports, StatedListener};
use crate::policy::cel::{GatewayRow, PlainListener, Policy, Rules, StatedListeners};
use crate::policy::{ClassRule, Sharers};
use crate::text::Str;

/// What the policies do that this ClusterValues brings. None if it brings none.
pub fn action_of(cx: Context, carrier: &Object) -> Option<PolicyAction> {
    let spec = carrier.body.cluster_values()?;
    if let Some(stated) = &spec.policy {
        return Some(stated.0.value);
    }
    let is_isolated = |request: &Request| {
        request.is_rendered && request.derives() && cx.platform.isolates(&request.namespace)
    };
    // Helm would refuse to overwrite a policy that was applied in another way.
    let is_anothers = |policy: &Object| !cx.cluster.inventory.is_of_this_release(policy);
    let is_needed = spec.takes_default_policy
        && cx.cluster.requests.all.iter().any(is_isolated)
        && !live_policies(cx.cluster).any(is_anothers);
    is_needed.then_some(PolicyAction::Deny)
}

pub fn live_policies<'a>(cluster: &Cluster<'a>) -> impl Iterator<Item = &'a Object> {
    cluster.inventory.all_live(Kind::AdmissionPolicy).filter(|policy| policy.is_ours())
}

/// The policies for the registry's part of `cluster`. Any other tenant's domain is in its Namespace's host label.
/// `release` is the name and namespace of the Helm release that holds them, if one does.
pub fn policies(cx: Context, cluster: &Cluster, release: Option<(&str, &str)>) -> Vec<Policy> {
    let (platform, former) = (cx.platform, former_tenants(cx));
    let has_registered_apex = |namespace: &str| {
        let tenant = cluster.tree.get(namespace);
        tenant.is_some_and(|tenant| {
            tenant.entry.is_some_and(|entry| tenant.apex.is_some() || entry.host.is_some())
        })
    };
    let rules = Rules {
        platform,
        registered: cluster.rights.by_registry(has_registered_apex),
        besides_label: cluster.rights.by_registry(|namespace| !has_registered_apex(namespace)),
        stated: stated_listeners(platform, cluster),
        owners: &cluster.rights.owners,
        gateways: gateway_rows(platform, cluster),
        former: former.iter().map(Str::as_str).collect(),
        release,
    };
    rules.policies()
}

/// The namespaces that have left the registry, with this upgrade or an earlier one. If the policy forgot them,
/// they could do whatever a namespace of no tenant may.
fn former_tenants(cx: Context) -> BTreeSet<Str> {
    let recorded =
        live_policies(cx.cluster).filter_map(|policy| policy.annotation(annotations::FORMER_TENANTS));
    let mut former: BTreeSet<Str> =
        recorded.flat_map(|joined| joined.split()).map(|listed| listed.value).collect();
    if let Some(earlier) = cx.earlier.filter(|_| cx.purpose != Purpose::Report) {
        let registered = earlier.tree.tenants().filter(|tenant| tenant.entry.is_some());
        former.extend(registered.map(|tenant| tenant.namespace.clone()));
        // A chart that knows its earlier values has also looked up every Namespace.
        former.retain(|namespace| cx.cluster.inventory.namespace(namespace).is_some());
    }
    former.retain(|namespace| {
        syntax::is_label(namespace)
            && !cx.platform.conventions.is_tenant_namespace(namespace)
            && !cx.platform.is_operators_namespace(namespace)
    });
    former
}

fn stated_listeners(platform: &Platform, cluster: &Cluster) -> StatedListeners {
    let (mut stated, classes) = (StatedListeners::default(), ClassRule::new(platform));
    let mut add = |gateway: ParentId, listeners: &[StatedListener]| {
        // Unless the registry names the class, a request may pick any, and with it the default ports.
        let registered = cluster.requests.get(gateway).and_then(Request::registered_class);
        let is_possible = |class: &&str| registered.is_none_or(|registered| registered.value == *class);
        for class in classes.selectable(gateway.namespace).filter(is_possible) {
            for listener in listeners {
                stated.add(gateway.namespace, gateway.name, listener, platform.classes.settings(class).ports);
            }
        }
    };
    for entry in platform.registry.entries().filter(|entry| entry.all_listeners().next().is_some()) {
        for gateway in &entry.gateways {
            add(ParentId::gateway(&entry.namespace, &gateway.name), &gateway.listeners);
        }
        // The policy is often made from the values alone. A parent that they do not list is taken to own the Gateway.
        let of_parent =
            || Some(ParentId::gateway(&entry.parent.as_ref()?.value, &platform.conventions.gateway_name));
        if let Some(main) = cluster.main_gateway_of(&entry.namespace).map(Request::id).or_else(of_parent) {
            add(main, &entry.listeners);
        }
    }
    stated
}

fn gateway_rows(platform: &Platform, cluster: &Cluster) -> Vec<GatewayRow> {
    let teams = cluster.rights.owners.iter().filter(|owned| owned.sharers != Sharers::Anyone);
    let has_teams_names: BTreeSet<&Str> = teams.flat_map(|owned| &owned.publishers).collect();
    let mut of_entries: HashMap<ParentId, Vec<&StatedListener>> = HashMap::new();
    for entry in platform.registry.entries().filter(|entry| !entry.listeners.is_empty()) {
        if let Some(main) = cluster.main_gateway_of(&entry.namespace) {
            of_entries.entry(main.id()).or_default().extend(&entry.listeners);
        }
    }
    let row = |request: &Request| {
        let class = match &request.class {
            Class::Pinned(class) => class.value.as_str(),
            _ => platform.classes.default_name()?,
        };
        let ports = platform.classes.settings(class).ports;
        let stated = request.stated.into_iter().flat_map(|stated| &stated.listeners);
        let stated = stated.chain(of_entries.get(&request.id()).into_iter().flatten().copied());
        let listeners = Vec::from_iter(stated.filter_map(|values| completed(request, values, ports)));
        let is_open = |listener: &&Listener| {
            let is_teams = |name| cluster.rights.owners.closed_to_outsiders(name).is_some();
            listener.protocol.has_hostnames()
                && listener.namespaces.listed_names().is_none_or(|listed| listed != [&request.namespace])
                && listener.hostname.as_ref().map_or(has_teams_names.contains(&request.namespace), is_teams)
        };
        let ends_tls = request.derives() && !platform.classes.is_edge(class);
        Some(GatewayRow {
            id: request.id().to_string(),
            plain: if ends_tls { plain_listener(request, &listeners, ports) } else { None },
            open_listeners: listeners.iter().filter(is_open).map(|listener| listener.name.clone()).collect(),
        })
    };
    let registered = cluster.requests.all.iter().filter(|request| request.asked_by.entry().is_some());
    registered.filter_map(row).filter(|row| row.plain.is_some() || !row.open_listeners.is_empty()).collect()
}

/// Unless it states its namespaces, this admits only the Gateway's own.
fn completed(request: &Request, values: &StatedListener, ports: Ports) -> Option<Listener> {
    let written: WrittenListener = Reader::default().field(&values.written, SAME_MAP);
    written.completed(&values.name, values.port_on(ports), values.protocol, &request.namespace)
}

/// The derived `http`, or the stated listener that takes its place. The challenge namespaces are left out, since
/// they hold only cert-manager's routes.
fn plain_listener(request: &Request, stated: &[Listener], ports: Ports) -> Option<PlainListener> {
    let is_in_its_place =
        |one: &&Listener| (one.protocol, one.port, &one.hostname) == (Protocol::Http, ports.http, &None);
    let Some(listener) = stated.iter().find(is_in_its_place) else {
        let is_replaced = stated.iter().any(|listener| listener.name == names::HTTP_LISTENER);
        let admitted = Some(vec![request.namespace.clone()]);
        return (!is_replaced).then(|| PlainListener { name: names::HTTP_LISTENER.into(), ports, admitted });
    };
    let admits_all = *listener.namespaces == Selector::default();
    let admitted = if admits_all { None } else { Some(listener.namespaces.listed_names()?.to_vec()) };
    Some(PlainListener { name: listener.name.clone(), ports, admitted })
}

//! What a stated listener may not do: serve another's name, or clash with another listener.

use super::limits::MOST_LISTENERS;
use crate::cluster::orders::shim_names;
use crate::decide::design::{Design, Stated};
use crate::decide::{Context, names};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Clash, Hostname, Listener, Protocol, Selector};
use crate::policy::PortRule;
use crate::text::{Str, quote};
use crate::yaml::Located;

pub fn check(cx: Context, design: &Design, errors: &mut Vec<Draft>) {
    names_ordered_outside(design, errors);
    errors.extend(no_listeners(design));
    for (index, stated) in design.stated.iter().enumerate().take(MOST_LISTENERS) {
        let error = outside_its_domains(cx, stated)
            .or_else(|| for_anothers_name(cx, design, stated))
            .or_else(|| on_a_port_of_the_mode(design, stated))
            .or_else(|| clash(design, index, stated))
            .or_else(|| breaks_isolation(cx, design, stated));
        errors.extend(error);
    }
}

fn no_listeners(design: &Design) -> Option<Draft> {
    let stated = design.request.stated.filter(|_| design.listeners.is_empty())?;
    if stated.listeners.iter().any(|listener| listener.has_error) {
        return None;
    }
    let message =
        format!("{stated} has `derive: false` and no listener for its class, and a Gateway needs one");
    Some(
        Draft::new(Code::InvalidValue, stated.at, message)
            .help("state a listener, or remove `derive: false`"),
    )
}

/// The admission policy would deny a Gateway whose annotations have gateway-shim order another's name.
fn names_ordered_outside(design: &Design, errors: &mut Vec<Draft>) {
    let (Some(stated), domains) = (design.request.stated, &design.own_domains) else { return };
    for (key, Located { value: name, at }) in shim_names(|key| stated.metadata.annotation(key).cloned()) {
        if !Hostname::parse(&name).is_some_and(|name| domains.contains(&name)) {
            let message = format!("{stated} lists {} in {key}, which lies outside {domains}", quote(&name));
            let help = "add its domain to the entry's extraHosts";
            errors.push(Draft::new(Code::InvalidValue, at, message).help(help));
        }
    }
}

fn outside_its_domains(cx: Context, Stated { values, entry, .. }: &Stated) -> Option<Draft> {
    let hostname = values.hostname.as_ref()?;
    let domains = &cx.cluster.tree.get(&entry.namespace)?.own_domains;
    if domains.contains(&hostname.value) {
        return None;
    }
    let problem = format!("has the hostname {}, which lies outside {domains}", hostname.value);
    let help = format!("correct it, or add its domain to {entry}.extraHosts");
    Some(values.error(hostname.at, problem).help(help))
}

/// The hostname lies within the tenant's domains, and another tenant has a longer one.
fn for_anothers_name(cx: Context, design: &Design, Stated { values, entry, .. }: &Stated) -> Option<Draft> {
    let is_isolated = design.request.derives() && cx.platform.isolates(&design.request.namespace);
    let hostname = values.hostname.as_ref().filter(|_| is_isolated)?;
    let owner = &cx.cluster.rights.anywhere().taken_by(&entry.namespace, &hostname.value)?.owner;
    let error =
        values.error(hostname.at, format!("has the hostname {}, which belongs to {owner}", hostname.value));
    Some(cx.platform.because_of_isolation(error.help(format!("state the listener in the entry of {owner}"))))
}

/// This does not wait for a derived listener to clash with, since any new route could then refuse the Gateway.
fn on_a_port_of_the_mode(design: &Design, Stated { values, listener, .. }: &Stated) -> Option<Draft> {
    if !design.request.derives() {
        return None;
    }
    if listener.name == names::HTTP_LISTENER && listener.protocol != Protocol::Http && !design.class.is_edge {
        let problem =
            "would replace the listener for the redirect and for challenges, and does not speak HTTP";
        return Some(values.error(values.at, problem).help("add `protocol: HTTP`, or give it another name"));
    }
    let rule = PortRule::of_class(design.settings.ports);
    let allowed = rule.kept_from(listener.protocol, listener.port)?.first()?.name();
    let (protocol, port) = (listener.protocol.name(), listener.port);
    let problem = format!("speaks {protocol} on port {port}, which the Gateway needs for {allowed}");
    Some(values.error(values.field_at("port"), problem).help("give it a port of its own"))
}

/// A clash with a listener that comes before it on the Gateway.
fn clash(design: &Design, index: usize, Stated { values, listener, .. }: &Stated) -> Option<Draft> {
    let earlier = design.listeners.get(..design.listeners.len() - design.stated.len() + index)?;
    let (other, (why, help)) =
        earlier.iter().find_map(|other| Some((other, why_they_clash(listener, other)?)))?;
    let other =
        design.as_stated(other).map_or(format!("the listener {}", other.name), |one| one.values.to_string());
    let problem = format!("clashes with {other} on the Gateway {}: {why}", design.request.id());
    Some(values.error(values.at, problem).help(help))
}

fn why_they_clash(one: &Listener, other: &Listener) -> Option<(String, &'static str)> {
    if one.name == other.name {
        return Some(("both have the same name".into(), "rename one of them"));
    }
    let (port, name) = (one.port, one.hostname.as_ref().map_or("every connection", Hostname::as_str));
    Some(match one.clash(other)? {
        Clash::Protocol => (
            format!("{} and {} cannot share port {port}", one.protocol.name(), other.protocol.name()),
            "give one of them another port",
        ),
        Clash::Hostname => {
            (format!("both take {name} on port {port}"), "give one of them another port or hostname")
        }
    })
}

fn breaks_isolation(cx: Context, design: &Design, stated: &Stated) -> Option<Draft> {
    let Stated { values, listener, .. } = stated;
    // Connections to a TCP or UDP port carry no name.
    if !is_held_to_isolation(cx, design, stated) || matches!(listener.protocol, Protocol::Tcp | Protocol::Udp)
    {
        return None;
    }
    let names = listener.hostname.as_ref().map_or("every name", Hostname::as_str);
    let owners =
        listener.hostname.as_ref().map(|hostname| design.owners_of(hostname, &stated.entry.namespace));
    let is_allowed = |namespace: &Str| match owners.as_ref().and_then(Selector::listed_names) {
        Some(owners) => owners.contains(namespace),
        None => may_answer_for_any_name(cx, design, stated, namespace),
    };
    let intruder = match listener.namespaces.listed_names() {
        None => "namespaces that it does not list by name".into(),
        Some(listed) => {
            let intruder = listed.iter().find(|namespace| !is_allowed(namespace))?;
            format!("the namespace {intruder:.63}")
        }
    };
    let help = match listener.hostname {
        Some(_) => {
            "first register each namespace that has routes on this listener as a tenant, with its names. Then remove \
             allowedRoutes.namespaces, since without that a listener admits only the owners of its hostname"
        }
        None => "give it a hostname, or a port of its own and no allowedRoutes.namespaces",
    };
    let problem = format!("would let {intruder} answer for {names}, and isolation is on");
    let error = values.error(values.field_at("allowedRoutes.namespaces"), problem).help(help);
    Some(cx.platform.because_of_isolation(error))
}

/// By default, isolation leaves a listener alone if the operator has chosen whom it admits, or if it is the
/// Gateway's owner's.
fn is_held_to_isolation(cx: Context, design: &Design, Stated { values, entry, .. }: &Stated) -> bool {
    let owner = &design.request.namespace;
    let is_left_alone =
        !design.request.derives() || values.states("allowedRoutes.namespaces") || entry.namespace == *owner;
    cx.platform.isolates_everything() || cx.platform.isolates(owner) && !is_left_alone
}

/// Whether isolation lets the routes of `namespace` attach to a stated listener without a hostname.
fn may_answer_for_any_name(
    cx: Context,
    design: &Design,
    Stated { entry, listener, .. }: &Stated,
    namespace: &str,
) -> bool {
    let ports = design.settings.ports;
    if listener.port == ports.http {
        // These are the namespaces that the derived `http` admits.
        let is_challenger =
            cx.platform.conventions.challenge_namespaces.iter().any(|listed| listed == namespace);
        return !design.class.is_edge && (namespace == design.request.namespace || is_challenger);
    }
    let is_of_another_tenant =
        |other: &Stated| other.listener.port == listener.port && other.entry.namespace != entry.namespace;
    listener.port != ports.https
        && namespace == entry.namespace
        && !design.stated.iter().any(is_of_another_tenant)
}

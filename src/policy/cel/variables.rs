//! The variables that every policy has alike: what an object asks for, and what the values allow any tenant.

use std::collections::BTreeSet;

use super::literals::{list, map, string};
use super::stated::UNSTATED_LISTENERS;
use crate::kubernetes::{Kind, ROUTE_KINDS, annotations, labels};
use crate::platform::{Conventions, Platform, Ports, ROOT_NAMESPACE};
use crate::policy::class::ClassRule;
use crate::policy::issuer::IssuerId;
use crate::policy::ports::PortRule;
use crate::policy::shim;

/// In order, since a variable may use only those before it. The registry's tables come before all of them.
pub fn common(platform: &Platform, admits_stated: bool) -> Vec<(&'static str, String)> {
    let mut variables = vec![
        ("tenant", tenant()),
        ("kind", KIND.into()),
        ("spec", SPEC.into()),
        ("isTenants", is_tenants(platform)),
        ("listeners", if admits_stated { UNSTATED_LISTENERS } else { LISTENERS }.into()),
    ];
    variables.extend(class_variables(platform));
    variables.extend(port_variables(platform));
    variables.extend(issuer_variables(platform));
    variables.extend(name_variables(admits_stated));
    variables
}

/// As few of them as give the hostnames that the object claims.
pub fn for_names(platform: &Platform) -> Vec<(&'static str, String)> {
    let first = vec![("kind", KIND.into()), ("spec", SPEC.into()), ("listeners", LISTENERS.into())];
    [first, issuer_variables(platform), name_variables(false)].concat()
}

const KIND: &str = "request.kind.kind";
const SPEC: &str = "dyn(object).?spec.orValue({})";

/// The namespace of the tenant that the object speaks for.
pub fn tenant() -> String {
    format!(
        "(request.kind.kind != 'Tenant' ? request.namespace : (request.namespace == {} ? {} : request.namespace + '-') + object.metadata.name)",
        string(ROOT_NAMESPACE),
        string(&Conventions::namespace_of_tenant(ROOT_NAMESPACE, ""))
    )
}

/// The object's annotation, which is empty if the object lacks it.
pub fn annotation(key: &str) -> String {
    format!("dyn(object).metadata.?annotations[?{}].orValue('')", string(key))
}

const LISTENERS: &str =
    "variables.kind in ['Gateway', 'ListenerSet'] ? variables.spec.?listeners.orValue([]) : []";

/// The label of the object's Namespace, which is empty if the Namespace lacks it.
pub fn namespace_label(key: &str) -> String {
    format!("dyn(namespaceObject).metadata.?labels[?{}].orValue('')", string(key))
}

/// ` || ` and a test of `namespace`, for each glob.
pub fn or_matches(namespace: &str, globs: &[glob::Pattern]) -> String {
    let patterns =
        globs.iter().map(|glob| format!("^{}$", glob.as_str().replace('?', ".").replace('*', ".*")));
    patterns.map(|pattern| format!(" || {namespace}.matches({})", string(&pattern))).collect()
}

fn is_tenants(platform: &Platform) -> String {
    let matches = or_matches("variables.tenant", &platform.conventions.tenant_namespaces);
    format!("variables.kind == 'Tenant' || variables.tenant in variables.registeredDomains{matches}")
}

fn class_variables(platform: &Platform) -> Vec<(&'static str, String)> {
    let rule = ClassRule::new(platform);
    let (publisher, barred) =
        (string(rule.barred_for_publisher.0), list(rule.barred_for_publisher.1.iter().copied()));
    let allowed = list(rule.allowed.iter().map(|class| class.value.as_str()));
    let is_request = format!(
        "dyn(object).metadata.?labels[?{}].orValue('') in {} || dyn(object).metadata.?annotations[?{}].hasValue()",
        string(labels::MANAGED_BY),
        list([labels::US, labels::CONTROLLER]),
        string(annotations::APEX)
    );
    let class = format!(
        "variables.kind == 'Tenant' ? (variables.spec.?gateway.orValue(false) ? variables.spec.?gatewayClass.orValue('') : '')\n\
         : variables.kind == 'TenantGateway' || variables.kind == 'Gateway' && (variables.tenant != {publisher} || {is_request})\n\
         ? variables.spec.?gatewayClassName.orValue('') : ''\n"
    );
    let classes = format!(
        "({allowed} + variables.registeredClasses[?variables.tenant].orValue('').split(','))\n\
         .filter(c, c != '' && !(variables.tenant == {publisher} && c in {barred}))\n"
    );
    vec![("class", class), ("classes", classes)]
}

/// A policy sees one object at a time, so it cannot tell which class a ListenerSet's Gateway has.
fn port_variables(platform: &Platform) -> Vec<(&'static str, String)> {
    let by_port = |rule: PortRule| {
        let entries = rule.iter().map(|(port, allowed)| {
            format!("{port}: {}", list(allowed.iter().map(|protocol| protocol.name())))
        });
        format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
    };
    let with_own_ports =
        platform.classes.configured.iter().filter(|(_, class)| class.ports != Ports::STANDARD);
    let by_class =
        with_own_ports.map(|(name, class)| (name.as_str(), by_port(PortRule::of_class(class.ports))));
    let shared_ports = format!(
        "variables.kind == 'ListenerSet' ? {}\n\
         : variables.class == '' ? {{}}\n\
         : variables.portsOfClasses[?variables.class].orValue({})\n",
        by_port(PortRule::of_any_class(platform)),
        by_port(PortRule::of_class(Ports::STANDARD))
    );
    let refused = format!(
        "variables.listeners.filter(l, l.port in variables.sharedPorts\n\
         && l.protocol != {} && !(l.protocol in variables.sharedPorts[l.port]))\n",
        string(PortRule::ALWAYS_ALLOWED.name())
    );
    vec![("portsOfClasses", map(by_class)), ("sharedPorts", shared_ports), ("refusedListeners", refused)]
}

/// Both sides are an [`IssuerId`], joined with slashes.
fn issuer_variables(platform: &Platform) -> Vec<(&'static str, String)> {
    let or_default = |field: &str, default: &str| {
        format!(
            "(variables.spec.issuerRef.?{field}.orValue('') == '' ? {} : variables.spec.issuerRef.{field})",
            string(default)
        )
    };
    let joined = |IssuerId { group, kind, name }| format!("{group}/{kind}/{name}");
    let issuers: BTreeSet<String> = IssuerId::of_platform(platform).map(joined).collect();
    let names_our_issuer = format!(
        "variables.kind == 'Certificate' && has(variables.spec.issuerRef) && variables.issuerGroup\n\
         + '/' + (variables.issuerGroup != {} ? '' : {})\n\
         + '/' + variables.spec.issuerRef.name in {}\n",
        string(Kind::Issuer.group()),
        or_default("kind", Kind::Issuer.name()),
        list(issuers.iter().map(String::as_str))
    );
    vec![("issuerGroup", or_default("group", Kind::Issuer.group())), ("namesOurIssuer", names_our_issuer)]
}

/// The hostnames that the object claims.
fn name_variables(admits_stated: bool) -> Vec<(&'static str, String)> {
    let is_route = format!(
        "variables.kind in {} && variables.spec.?parentRefs.orValue([]).exists(p,\n\
     p.?group.orValue({group}) == {group} && p.?kind.orValue('Gateway') in ['Gateway', 'ListenerSet'])\n",
        list(ROUTE_KINDS.iter().filter(|route| route.has_hostnames()).map(|route| route.kind.name())),
        group = string(Kind::Gateway.group())
    );
    let if_hostname =
        |common_name: &str| format!("[{common_name}].filter(n, n.contains('.') && !n.contains(' '))");
    let shim_names = format!(
        "{}.split(',').map(n, n.trim()).filter(n, n != '')\n+ {}\n",
        annotation(shim::ALT_NAMES),
        if_hostname(&format!("string({})", annotation(shim::COMMON_NAME)))
    );
    // A Gateway whose listeners are all stated can still order names by its annotations.
    let has_no_listeners =
        if admits_stated { "!has(variables.spec.listeners)" } else { "size(variables.listeners) == 0" };
    let names = format!(
        "variables.isRoute ? variables.spec.?hostnames.orValue([])\n\
         : variables.kind == 'Ingress' ? variables.ingressNames\n\
         : variables.namesOurIssuer ? variables.spec.?dnsNames.orValue([])\n+ {}\n\
         : {has_no_listeners} ? []\n\
         : variables.listeners.filter(l, has(l.hostname)).map(l, l.hostname) + variables.shimNames\n",
        if_hostname("variables.spec.?commonName.orValue('')")
    );
    // Kubernetes 1.30 cannot flatten a list, so the hosts of `tls` are joined and split again.
    let ingress_names = format!(
        "(variables.spec.?rules.orValue([]).map(r, string(r.?host.orValue('')))\n\
     + (variables.spec.?tls.orValue([]).map(t, t.?hosts.orValue([]).map(h, string(h)).join(',')) + [string({})]).join(',').split(','))\n\
     .map(n, n.trim()).filter(n, n != '')\n",
        annotation(annotations::SERVER_ALIAS)
    );
    vec![("isRoute", is_route), ("shimNames", shim_names), ("ingressNames", ingress_names), ("names", names)]
}

//! The API server's rules that span several fields.

use std::collections::HashSet;

use super::shape::Mistake;
use crate::kubernetes::{Kind, Protocol};
use crate::text::quote;
use crate::yaml::Node;

pub const FILTER_TYPES: &[&str] = &[
    "RequestHeaderModifier",
    "ResponseHeaderModifier",
    "RequestMirror",
    "RequestRedirect",
    "URLRewrite",
    "ExtensionRef",
    "CORS",
    "ExternalAuth",
];

pub const NEW_PATH_TYPES: &[&str] = &["ReplaceFullPath", "ReplacePrefixMatch"];

fn text<'n>(map: &'n Node, key: &str) -> &'n str {
    map.get(key).as_str().unwrap_or_default()
}

fn has(map: &Node, key: &str) -> bool {
    !map.get(key).is_null()
}

/// The first item of the list that has the key of an earlier one. An item without a key repeats nothing.
fn repeated<'n, K: std::hash::Hash + Eq>(
    list: &'n Node,
    key: impl Fn(&'n Node) -> Option<K>,
) -> Option<&'n Node> {
    let mut seen = HashSet::new();
    let items = Some(list.items()).filter(|items| items.len() > 1)?;
    items.iter().find(|item| key(item).is_some_and(|key| !seen.insert(key)))
}

/// Each item is a name, or a map that has one.
pub fn names_are_distinct(list: &Node) -> Option<Mistake> {
    fn name_in(item: &Node) -> &Node {
        if item.is_map() { item.get("name") } else { item }
    }
    let name = name_in(repeated(list, |item| name_in(item).as_str())?);
    Some(Mistake::of(name, format!("has the name {} twice", quote(name.as_str()?)), "rename one of the two"))
}

pub fn of_listeners(list: &Node) -> Option<Mistake> {
    let place =
        |one| Some((text(one, "protocol"), text(one, "hostname"), Node::get(one, "port").as_whole::<u16>()));
    names_are_distinct(list).or_else(|| {
        let problem = "has two with the same port, protocol and hostname";
        Some(Mistake::of(
            repeated(list, place)?.get("name"),
            problem,
            "remove one, or give it another port or hostname",
        ))
    })
}

pub fn of_listener(listener: &Node) -> Option<Mistake> {
    let (protocol, tls) = (Protocol::named(text(listener, "protocol")), listener.get("tls"));
    let (name, passes_through) = (protocol.name(), text(tls, "mode") == "Passthrough");
    let has_certificate =
        !tls.get("certificateRefs").items().is_empty() || !tls.get("options").entries().is_empty();
    Some(match protocol {
        Protocol::Http | Protocol::Tcp | Protocol::Udp if tls.is_map() => Mistake::of(
            tls,
            format!("has `tls` on a listener for {name}"),
            "remove tls, or write `protocol: HTTPS`",
        ),
        Protocol::Tcp | Protocol::Udp if has(listener, "hostname") => Mistake::of(
            listener.get("hostname"),
            format!("has a hostname on a listener for {name}"),
            "remove the hostname",
        ),
        Protocol::Https if passes_through => Mistake::of(
            tls.get("mode"),
            "passes TLS through on a listener for HTTPS",
            "write `protocol: TLS`",
        ),
        Protocol::Tls if tls.is_null() => Mistake::of(
            listener.get("protocol"),
            "has a listener for TLS without `tls`",
            "add `tls: {mode: Passthrough}`",
        ),
        _ if tls.is_map() && !passes_through && !has_certificate => Mistake::of(
            tls,
            "has a listener that ends TLS, with neither certificateRefs nor options",
            "add certificateRefs",
        ),
        _ => return None,
    })
}

/// The standard channel of Gateway API does not tell two references apart by their ports, and the experimental
/// one does. Only what both refuse counts.
pub fn of_parents<'n>(list: &'n Node) -> Option<Mistake> {
    let parent = |one: &'n Node| {
        let kind = one.get("kind").as_str().unwrap_or(Kind::Gateway.name());
        let group = one.get("group").as_str().unwrap_or(Kind::Gateway.group());
        (group, kind, text(one, "namespace"), text(one, "name"))
    };
    let whole =
        |one: &'n Node| Some((parent(one), text(one, "sectionName"), one.get("port").as_whole::<u16>()));
    if let Some(again) = repeated(list, whole) {
        return Some(Mistake::of(
            again.get("name"),
            "names one parent twice in the same way",
            "remove one of the two",
        ));
    }
    let differs_in_form = |one: &&'n Node| {
        list.items().iter().any(|other| {
            parent(other) == parent(one) && has(other, "sectionName") && !has(one, "sectionName")
        })
    };
    let problem = "names one parent both with a sectionName and without one";
    Some(Mistake::of(
        list.items().iter().find(differs_in_form)?.get("name"),
        problem,
        "give each a sectionName",
    ))
}

pub fn of_backend(backend: &Node) -> Option<Mistake> {
    let is_service =
        text(backend, "group").is_empty() && ["", Kind::Service.name()].contains(&text(backend, "kind"));
    (is_service && !has(backend, "port")).then(|| {
        Mistake::of(backend.get("name"), "names a Service without a port", "add the Service's `port`")
    })
}

pub fn of_path(path: &Node) -> Option<Mistake> {
    let value = path.get("value").as_str().filter(|_| text(path, "type") != "RegularExpression")?;
    let is_escape = |rest: &str| {
        rest.get(..2)
            .is_some_and(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()) && !hex.eq_ignore_ascii_case("2f"))
    };
    let is_valid = value.starts_with('/')
        && !value.contains("//")
        && value.split('/').all(|part| part != "." && part != "..")
        && value.split('%').skip(1).all(is_escape)
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "-/._~!$&'()*+,;=:@%".contains(c));
    let help = "write a plain path that starts with a slash; for a pattern, add `type: RegularExpression`";
    (!is_valid).then(|| Mistake::of(path.get("value"), format!("has the value {}", quote(value)), help))
}

/// For a map that has the field which is named like its `type`, and that of no other type.
fn has_the_field_of_its_type(map: &Node, types: &[&str]) -> Option<Mistake> {
    let own = text(map, "type");
    let is_stated = |of_type: &str| {
        map.entries().iter().any(|entry| entry.key.eq_ignore_ascii_case(of_type) && !entry.node.is_null())
    };
    let odd = types.iter().find(|of_type| (**of_type == own) != is_stated(of_type))?;
    let problem = format!(
        "has the type {own}, and {} the settings of {odd}",
        if is_stated(odd) { "has" } else { "lacks" }
    );
    Some(Mistake::of(map.get("type"), problem, "make the type and the settings agree"))
}

pub fn of_filter(filter: &Node) -> Option<Mistake> {
    has_the_field_of_its_type(filter, FILTER_TYPES)
}

pub fn of_new_path(path: &Node) -> Option<Mistake> {
    has_the_field_of_its_type(path, NEW_PATH_TYPES)
}

pub fn has_no_hostnames(list: &Node) -> Option<Mistake> {
    Some(Mistake::of(
        list,
        "is no field of this kind, since its connections carry no name",
        "remove the hostnames",
    ))
}

pub fn of_filters(list: &Node) -> Option<Mistake> {
    let kind_of = |filter| match text(filter, "type") {
        "RequestMirror" | "ExtensionRef" | "ExternalAuth" => None,
        "URLRewrite" => Some("RequestRedirect"),
        other => Some(other),
    };
    let problem = "has one type twice, or both a redirect and a rewrite";
    Some(Mistake::of(repeated(list, kind_of)?.get("type"), problem, "merge the two filters, or remove one"))
}

pub fn of_http_rule(rule: &Node) -> Option<Mistake> {
    let (filters, matches) = (rule.get("filters").items(), rule.get("matches"));
    if let Some(redirect) = filters.iter().find(|filter| has(filter, "requestRedirect"))
        && !rule.get("backendRefs").items().is_empty()
    {
        return Some(Mistake::of(
            redirect.get("type"),
            "has a rule with both a redirect and backendRefs",
            "remove the backendRefs",
        ));
    }
    let mut new_paths = filters
        .iter()
        .flat_map(|filter| [filter.path("urlRewrite.path"), filter.path("requestRedirect.path")]);
    let prefix = new_paths.find(|path| has(path, "replacePrefixMatch"))?;
    let has_one_prefix = match matches.items() {
        [only] => ["", "PathPrefix"].contains(&text(only.get("path"), "type")),
        _ => matches.is_null(),
    };
    let problem =
        "has a rule that replaces a prefix, and does not have exactly one match of the type PathPrefix";
    (!has_one_prefix).then(|| Mistake::of(prefix.get("type"), problem, "give each prefix a rule of its own"))
}

pub fn of_status_code(code: &Node) -> Option<Mistake> {
    let number: u16 = code.as_whole()?;
    (![301, 302, 303, 307, 308].contains(&number))
        .then(|| Mistake::of(code, format!("is {number}"), "write 301 or 302"))
}

pub fn of_service(spec: &Node) -> Option<Mistake> {
    let needs_ports =
        text(spec, "type") != "ExternalName" && text(spec, "clusterIP") != "None" && !has(spec, "clusterIPs");
    (needs_ports && spec.get("ports").items().is_empty())
        .then(|| Mistake::of(spec, "has no ports", "add the Service's ports"))
}

pub fn of_service_ports(list: &Node) -> Option<Mistake> {
    let unnamed = list.items().iter().find(|port| list.items().len() > 1 && text(port, "name").is_empty());
    let problem = "has several ports, and one of them has no name";
    unnamed
        .map(|port| Mistake::of(port, problem, "give each port a name"))
        .or_else(|| names_are_distinct(list))
}

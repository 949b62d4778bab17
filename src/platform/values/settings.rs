//! From the stated keys to one setting for each: defaults, and the comma, non-string and blank rules.

use std::collections::BTreeMap;

use serde_json::{Map, json};

use super::channel::{Channel, Stated};
use super::keys::{Key, NAMESPACE_HOST, OWN_KEY, Type};
use crate::findings::{Code, Draft};

use crate::text::{Str, quote};
use crate::yaml::{Loc, Located, Node, Value, to_yaml};

const DEFAULT_WILDCARD_SECRET: &str = "cozystack-wildcard-tls";

/// One key after the defaults.
#[derive(Clone, Debug)]
pub struct Setting {
    /// As the channel spells it. Empty after an error.
    pub text: Located,
    /// The path by which it was stated, for messages.
    pub path: &'static str,
    pub is_stated: bool,
    entries: Vec<Located>,
    /// A wrong type, which refuses only the tenants whose mode reads the key.
    pub error: Option<Draft>,
}

/// The resolved platform values.
#[derive(Clone, Debug)]
pub struct Settings {
    /// In the order of [`Key::ALL`].
    settings: Vec<Setting>,
    /// By namespace; none stands for the release's.
    hosts: BTreeMap<Option<Str>, Located>,
    /// The `tenantgate:` values, merged; null if none are stated.
    pub own: Node,
    /// Where the first source starts; none if there was no source at all.
    pub origin: Option<Loc>,
}

impl Settings {
    pub(super) fn resolve(channel: &Channel, origin: Option<Loc>, drafts: &mut Vec<Draft>) -> Self {
        drafts.extend(channel.drafts.iter().cloned().chain(channel.unsupported_keys()));
        let setting =
            |&key: &Key| Setting::read(key, channel.stated.get(&key), origin.unwrap_or(Loc::NOWHERE), drafts);
        let settings = Key::ALL.iter().map(setting).collect();
        let mut values = Self { settings, hosts: BTreeMap::new(), own: channel.own.clone(), origin };
        for (namespace, host) in &channel.hosts {
            values.hosts.extend(host.stated().map(|host| (namespace.clone(), host)));
            if !host.is_null() && host.as_str().is_none() {
                drafts.push(wrong_type(NAMESPACE_HOST, "a string", host));
            }
        }
        let wants_wildcard =
            values.flag(Key::Wildcard) && values.text(Key::Solver) == "dns01" && !values.flag(Key::Enabled);
        if wants_wildcard && values.text(Key::WildcardSecret).is_empty() {
            let text = Located::new(DEFAULT_WILDCARD_SECRET, values.get(Key::Wildcard).text.at);
            let secret = &mut values.settings[Key::WildcardSecret as usize];
            (secret.text, secret.is_stated) = (text, true);
        }
        values
    }

    pub fn get(&self, key: Key) -> &Setting {
        &self.settings[key as usize]
    }

    pub fn text(&self, key: Key) -> &str {
        &self.get(key).text.value
    }

    pub fn flag(&self, key: Key) -> bool {
        self.text(key) == "true"
    }

    pub fn list(&self, key: Key) -> &[Located] {
        &self.get(key).entries
    }

    /// None if it is empty.
    pub fn stated(&self, key: Key) -> Option<Located> {
        Some(self.get(key).text.clone()).filter(|text| !text.value.is_empty())
    }

    /// Each `_namespace.host`, under the namespace of the Secret that held it or else under `release`.
    pub fn namespace_hosts(&self, release: Option<&str>) -> BTreeMap<Str, Located> {
        let named = |(namespace, host): (Option<Str>, _)| Some((namespace.or(release.map(Str::from))?, host));
        self.hosts.clone().into_iter().filter_map(named).collect()
    }

    /// The channel keys whose values differ from `other`'s.
    pub(super) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Key> + 'a {
        Key::ALL.iter().copied().filter(|&key| key.channel().is_some() && self.text(key) != other.text(key))
    }

    /// The channel, as a values file that resolves to the same.
    pub fn to_yaml(&self) -> String {
        let mut cluster = Map::new();
        for &key in Key::ALL {
            // An empty wildcard name withdraws the replicas, so it is printed only if it was stated.
            let is_shown = !self.text(key).is_empty()
                || matches!(key.of_type(), Type::Classes | Type::List)
                || key == Key::WildcardSecret && self.get(key).is_stated;
            if let Some(name) = key.channel().filter(|_| is_shown) {
                cluster.insert(name.into(), self.text(key).into());
            }
        }
        let mut all = json!({ "_cluster": cluster });
        if let Some(host) = self.hosts.get(&None) {
            all["_namespace"] = json!({ "host": host.value });
        }
        if !self.own.is_null() {
            all[OWN_KEY] = self.own.to_json();
        }
        to_yaml(&all)
    }
}

impl Setting {
    fn read(key: Key, stated: Option<&Stated>, origin: Loc, drafts: &mut Vec<Draft>) -> Self {
        let is_list = matches!(key.of_type(), Type::Classes | Type::List);
        let default = Located::new(key.default(), origin);
        let entries = if is_list { default.split() } else { Vec::new() };
        let mut setting =
            Self { text: default, path: key.platform(), is_stated: false, entries, error: None };
        let Some(stated @ Stated { node, path }) = stated else { return setting };
        (setting.path, setting.is_stated, setting.text.at) = (path, true, node.blame());
        let text = if is_list {
            setting.entries = read_list(key, stated, drafts);
            Ok(Located::join(&setting.entries).into())
        } else if node.as_str() == Some("") {
            return setting;
        } else {
            read_scalar(key, stated)
        };
        setting.text.value = text.unwrap_or_else(|error| {
            match key.of_type() {
                Type::ModeText => setting.error = Some(*error),
                _ => drafts.push(*error),
            }
            Str::default()
        });
        setting
    }
}

fn read_scalar(key: Key, Stated { node, path }: &Stated) -> Result<Str, Box<Draft>> {
    match (key.of_type(), &node.value) {
        (Type::Class, _) => {
            read_class(path, node).map(|class| class.map(|class| class.value).unwrap_or_default())
        }
        (Type::Flag, Value::Bool(boolean)) => Ok(boolean.value.to_string().into()),
        (Type::Flag, Value::Text(text)) if ["true", "false"].contains(&&*text.to_ascii_lowercase()) => {
            Ok(text.to_ascii_lowercase())
        }
        (Type::Flag, _) => Err(wrong_type(path, "true or false", node).help("write true or false").into()),
        (_, Value::Text(text)) => Ok(text.clone()),
        // These three have their own finding for whatever is not in their short list.
        (_, Value::Bool(_) | Value::Number(_))
            if matches!(key, Key::Solver | Key::Issuer | Key::Provider) =>
        {
            Ok(node.scalar_text().unwrap_or_default().into())
        }
        _ => Err(wrong_type(path, "a string", node).into()),
    }
}

/// A class name, trimmed; none if the field is absent or empty. `what` names the field in messages.
pub fn read_class(what: impl std::fmt::Display, node: &Node) -> Result<Option<Located>, Box<Draft>> {
    match node.as_str() {
        None if node.is_null() => Ok(None),
        Some("") => Ok(None),
        Some(text) if text.trim().is_empty() => {
            Err(Draft::new(Code::BlankClass, node.at, format!("{what} is {}, only white space", quote(text)))
                .into())
        }
        Some(text) => Ok(Some(Located::new(text.trim(), node.at))),
        None => {
            let message = format!("{what} is {}, not a class name", node.describe());
            Err(Draft::new(Code::NonStringClass, node.blame(), message).into())
        }
    }
}

fn read_list(key: Key, Stated { node, path }: &Stated, drafts: &mut Vec<Draft>) -> Vec<Located> {
    let is_classes = key.of_type() == Type::Classes;
    // In the channel a string is the joined list. In platform values it can only be one class.
    if let Some(joined) = node.located().filter(|_| !is_classes || *path != key.platform()) {
        return joined.split();
    }
    let mut entries = Vec::new();
    for item in if node.is_list() { node.items() } else { std::slice::from_ref(node) } {
        match item.as_str().map(str::trim) {
            Some("") => {}
            Some(text) if is_classes && text.contains(',') => {
                let message = format!("{path} has the entry {}, which holds a comma", quote(text));
                drafts.push(Draft::new(Code::CommaInClassName, item.at, message));
            }
            Some(text) => entries.extend(Located::new(text, item.at).split()),
            None if is_classes => {
                let message = format!("{path} has an entry that is {}, not a class name", item.describe());
                drafts.push(Draft::new(Code::NonStringClass, item.blame(), message));
            }
            None => drafts.push(wrong_type(&format!("each entry of {path}"), "a string", item)),
        }
    }
    entries
}

fn wrong_type(what: &str, wanted: &str, found: &Node) -> Draft {
    let message = format!("{what} must be {wanted}, and is {}", found.describe());
    Draft::new(Code::InvalidValue, found.blame(), message).help("write it as a string, in quotes")
}

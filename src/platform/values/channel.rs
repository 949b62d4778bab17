//! Merging layers into the keys that they state. Nothing is judged until all
//! are in, since a later layer may replace a faulty value.

use std::collections::BTreeMap;

use super::keys::{Key, NAMESPACE_HOST, OWN_KEY};
use super::layer::{Layer, Step};
use crate::findings::{Code, Draft};
use crate::text::{Str, near_miss, quote};
use crate::yaml::{Entry, Node, Value};

/// A value, and the path by which its source stated it.
#[derive(Clone, Debug)]
pub struct Stated {
    pub node: Node,
    pub path: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Channel {
    pub stated: BTreeMap<Key, Stated>,
    /// `_namespace.host` by namespace; none stands for the release's.
    pub hosts: BTreeMap<Option<Str>, Node>,
    /// The `tenantgate:` values; null if none are stated.
    pub own: Node,
    /// What the layers state of the keys in [`UNSUPPORTED_KEYS`].
    unsupported: BTreeMap<&'static str, Node>,
    pub drafts: Vec<Draft>,
    /// Whether any layer held a key that is not read.
    pub has_other_keys: bool,
}

/// Names that people write for a key, too far from it to count as a slip.
const MISNOMERS: [(&str, &str); 4] = [
    ("gateway.gatewayClassName", "className"),
    ("gateway.class", "className"),
    ("gateway.selectableClasses", "tenantSelectableClasses"),
    ("gateway.edgeClasses", "edgeTerminatedClasses"),
];

/// Keys by which some builds of Cozystack change a Gateway. No release is known to have them.
const UNSUPPORTED_KEYS: [&str; 3] =
    ["gateway.passthroughMode", "_cluster.gateway-passthrough-mode", "_cluster.gateway-unserved-classes"];

impl Channel {
    /// An error for each such key that has a value. Passing it by would give another Gateway than Cozystack's.
    pub fn unsupported_keys(&self) -> impl Iterator<Item = Draft> {
        self.unsupported.iter().filter(|(_, node)| !joined(node).trim().is_empty()).map(|(path, node)| {
            let message =
                format!("{path} is set, and tenantgate does not implement that setting of Cozystack's");
            Draft::new(Code::InvalidValue, node.blame(), message)
                .help(format!("remove it, or pass --set {path}= to do without it"))
        })
    }

    pub fn of<'l>(layers: impl IntoIterator<Item = &'l Layer>) -> Self {
        let mut channel = Self::default();
        layers.into_iter().for_each(|layer| channel.overlay(layer));
        channel
    }

    pub fn overlay(&mut self, layer: &Layer) {
        if !layer.values.is_null() {
            self.walk(layer, "", &layer.values, &mut BTreeMap::new());
        }
    }

    /// `prefix` is empty or ends with a dot. `seen` is what this layer has stated so far.
    fn walk(&mut self, layer: &Layer, prefix: &str, node: &Node, seen: &mut BTreeMap<Key, Stated>) {
        if node.is_null() {
            for (_, key) in
                Key::paths().filter(|(path, key)| path.starts_with(prefix) && !seen.contains_key(key))
            {
                self.stated.remove(&key);
            }
            if NAMESPACE_HOST.starts_with(prefix) {
                self.hosts.remove(&layer.namespace);
            }
        } else if !node.is_map() {
            let what = prefix.strip_suffix('.').unwrap_or("a source of values");
            // A whole file that is one string may be anything, a private key included.
            let (found, at) = if prefix.is_empty() {
                ("a list or plain text".into(), node.at.hidden())
            } else {
                (node.describe(), node.blame())
            };
            let draft = Draft::new(Code::InvalidValue, at, format!("{what} must be a map, and is {found}"));
            self.drafts.push(draft.help("write keys such as gateway.className as nested maps"));
        }
        for entry in node.entries() {
            let path = format!("{prefix}{}", entry.key);
            let section = format!("{path}.");
            if entry.key.contains('.') {
                self.other_key(prefix, entry);
            } else if let Some((path, key)) = Key::paths().find(|(known, _)| *known == path) {
                let earlier = self.stated.get(&key).map_or(Node::absent(), |earlier| &earlier.node);
                self.state(
                    key,
                    Stated { node: assigned(earlier, &layer.within_list, &entry.node), path },
                    seen,
                );
            } else if let Some(unsupported) = UNSUPPORTED_KEYS.into_iter().find(|key| *key == path) {
                self.unsupported.insert(unsupported, entry.node.clone());
            } else if path == OWN_KEY {
                self.own = self
                    .own
                    .merged(&entry.node, &|earlier, node| assigned(earlier, &layer.within_list, node));
            } else if path == NAMESPACE_HOST {
                self.hosts.insert(layer.namespace.clone(), entry.node.clone());
            } else if read_paths().any(|known| known.starts_with(&section)) {
                self.walk(layer, &section, &entry.node, seen);
            } else {
                self.other_key(prefix, entry);
            }
        }
    }

    fn state(&mut self, key: Key, stated: Stated, seen: &mut BTreeMap<Key, Stated>) {
        if stated.node.is_null() {
            if !seen.contains_key(&key) {
                self.stated.remove(&key);
            }
            return;
        }
        if let Some(other) = seen.insert(key, stated.clone())
            && joined(&other.node) != joined(&stated.node)
        {
            let message =
                format!("one source states both {} and {}, and they differ", other.path, stated.path);
            self.drafts.push(
                Draft::new(Code::InvalidValue, stated.node.blame(), message).help("keep one of the two"),
            );
        }
        self.stated.insert(key, stated);
    }

    fn other_key(&mut self, prefix: &str, entry: &Entry) {
        self.has_other_keys = true;
        let path = format!("{prefix}{}", entry.key);
        let siblings = read_paths().filter_map(|known| known.strip_prefix(prefix)?.split('.').next());
        let meant = MISNOMERS.iter().find(|(wrong, _)| *wrong == path).map(|(_, right)| *right);
        let help = if read_paths().any(|known| known == path) || path.split('.').next() == Some(OWN_KEY) {
            "write it as nested maps; dots separate keys only in --set".into()
        } else if let Some(meant) = meant.or_else(|| near_miss(&entry.key, siblings)) {
            format!("did you mean {prefix}{meant}?")
        } else {
            return;
        };
        let message = format!("the key {} is not read", quote(&path));
        self.drafts.push(Draft::new(Code::UnknownKey, entry.key_at, message).help(help));
    }
}

/// `earlier`, with `node` in the place that `steps` lead to.
fn assigned(earlier: &Node, steps: &[Step], node: &Node) -> Node {
    let (index, rest) = match steps {
        [] => return node.clone(),
        [Step::Key(key), rest @ ..] => {
            let over = Node::map_of(key.clone(), node.clone(), node.at);
            return earlier.merged(&over, &|earlier, node| assigned(earlier, rest, node));
        }
        [Step::Index(index), rest @ ..] => (*index, rest),
    };
    let mut items = match earlier.located() {
        Some(text) => text.split().iter().map(|entry| Node::text(&entry.value, entry.at)).collect(),
        None => earlier.items().to_vec(),
    };
    items.resize(items.len().max(index + 1), Node { at: node.at, value: Value::Null });
    items[index] = assigned(&items[index], rest, node);
    Node { at: node.at, value: Value::List(items.into()) }
}

fn read_paths() -> impl Iterator<Item = &'static str> {
    Key::paths().map(|(path, _)| path).chain([NAMESPACE_HOST, OWN_KEY])
}

/// A scalar or a list as the channel would spell it.
fn joined(node: &Node) -> String {
    match &node.value {
        Value::List(items) => items.iter().map(joined).collect::<Vec<_>>().join(","),
        Value::Bool(boolean) => boolean.value.to_string(),
        _ => node.scalar_text().unwrap_or_default().into(),
    }
}

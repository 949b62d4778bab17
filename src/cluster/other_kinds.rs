//! Objects whose kinds no rule reads, and that can still raise a warning or prevent a false one.
//!
//! They are parsed only when such a warning is at hand. What cannot be parsed is passed by.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use super::inventory::equal_range;
use super::policies::PolicyTarget;
use crate::kubernetes::{Hostname, Kind};
use crate::text::Str;
use crate::yaml::{File, Head, Node, Reader};

#[derive(Default)]
pub struct OtherKinds<'a> {
    /// The input and the state.
    pub files: Vec<File<'a>>,
    /// The namespace of the objects that state none.
    pub namespace: Str,
    policy_targets: OnceLock<Vec<PolicyTarget>>,
    made_secrets: OnceLock<HashSet<(Str, Str)>>,
    ingress_hosts: OnceLock<HashSet<Str>>,
}

impl OtherKinds<'_> {
    /// The references of policies to this object.
    pub fn policies_of(&self, kind: Kind, namespace: &str, name: &str) -> &[PolicyTarget] {
        let all = self.policy_targets.get_or_init(|| {
            let mut all = self.read(PolicyTarget::may_be_in, PolicyTarget::all_in);
            all.sort_by(|a, b| a.id().cmp(&b.id()));
            all
        });
        equal_range(all, |target| target.id().cmp(&(kind, namespace, name)))
    }

    /// Whether an ExternalSecret, a SealedSecret or a similar object has a controller make this Secret.
    pub fn makes_secret(&self, namespace: &str, name: &str) -> bool {
        let all = self.made_secrets.get_or_init(|| {
            let is_maker = |head: Head| head.kind.ends_with(Kind::Secret.name()) && !head.group().is_empty();
            let made = |maker: &Node, namespace: Str| {
                let paths = ["spec.target.name", "spec.destination.name", "metadata.name"];
                let name = paths.into_iter().find_map(|path| maker.path(path).stated());
                Vec::from_iter(name.map(|name| (namespace, name.value)))
            };
            self.read(is_maker, made).into_iter().collect()
        });
        all.contains(&(namespace.into(), name.into()))
    }

    pub fn has_ingress_for(&self, name: &Hostname) -> bool {
        let all = self.ingress_hosts.get_or_init(|| {
            let hosts = |ingress: &Node, _| {
                let rules = ingress.path("spec.rules").items().iter();
                rules.filter_map(|rule| Some(rule.get("host").stated()?.value)).collect()
            };
            self.read(|head| head.kind == "Ingress", hosts).into_iter().collect()
        });
        all.contains(name.as_str())
    }

    /// What `convert` makes of each `wanted` object and its namespace.
    fn read<T: Send>(&self, wanted: fn(Head) -> bool, convert: fn(&Node, Str) -> Vec<T>) -> Vec<T> {
        let of_file = |&file: &File| {
            let read = Reader { file, wanted, nodes: &AtomicUsize::new(0) }.read(|item, all| {
                let stated = item.node.path("metadata.namespace").stated();
                all.extend(convert(
                    item.node,
                    stated.map_or_else(|| self.namespace.clone(), |text| text.value),
                ));
                Ok(())
            });
            read.map(|read| read.items).unwrap_or_default()
        };
        self.files.iter().flat_map(of_file).collect()
    }
}

//! Objects whose kinds no rule reads, and that can still raise a warning or prevent a false one.
//!
//! They are parsed only when such a warning is at hand. What cannot be parsed is passed by.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use super::object::Origin;
use super::policies::Policies;
use crate::kubernetes::{Hostname, Kind};
use crate::text::Str;
use crate::yaml::{File, Head, Node, Reader};

#[derive(Default)]
pub struct OtherKinds<'a> {
    /// It also has the files of the input and the state.
    pub policies: Policies<'a>,
    made_secrets: OnceLock<HashSet<(Str, Str)>>,
    ingress_hosts: OnceLock<HashSet<Str>>,
}

impl<'a> OtherKinds<'a> {
    pub fn add(&mut self, file: File<'a>, origin: Origin) {
        if origin != Origin::EarlierOutput {
            self.policies.files.push((file, origin));
        }
    }

    /// The namespace of the objects that state none.
    pub fn set_namespace(&mut self, namespace: Str) {
        self.policies.namespace = namespace;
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
        let of_file = |&(file, _): &(File, Origin)| {
            let read = Reader { file, wanted, nodes: &AtomicUsize::new(0) }.read(|item, all| {
                let stated = item.node.path("metadata.namespace").stated();
                all.extend(convert(
                    item.node,
                    stated.map_or_else(|| self.policies.namespace.clone(), |text| text.value),
                ));
                Ok(())
            });
            read.map(|read| read.items).unwrap_or_default()
        };
        self.policies.files.iter().flat_map(of_file).collect()
    }
}

//! The files of the input and the state, for the kinds that are parsed only when something asks for them.
//!
//! What cannot be parsed is passed by, since it cannot be applied.

use std::sync::atomic::AtomicUsize;

use memchr::memmem;

use super::object::Origin;
use crate::kubernetes::Kind;
use crate::text::Str;
use crate::yaml::{File, Head, Node, Reader, flatten, parse, split};

#[derive(Clone, Default)]
pub struct Sources<'a> {
    pub files: Vec<(File<'a>, Origin)>,
    /// The namespace of the objects that state none.
    pub namespace: Str,
}

impl Sources<'_> {
    /// Visits at least the objects whose text has one of these words.
    pub(super) fn visit(&self, words: &[&str], visit: &mut impl FnMut(&Node, Origin)) {
        let finders = Vec::from_iter(words.iter().map(memmem::Finder::new));
        let mentions = |text: &str| finders.iter().any(|finder| finder.find(text.as_bytes()).is_some());
        for &(file, origin) in self.files.iter().filter(|(file, _)| mentions(file.text)) {
            for range in split(file.text).filter(|range| mentions(&file.text[range.clone()])) {
                parse(file, range)
                    .iter()
                    .for_each(|document| visit_objects_in(&document.root, origin, visit));
            }
        }
    }

    /// For each object that is `wanted`, what `convert` makes of it. Other documents are not parsed.
    pub(super) fn read<T: Send>(
        &self,
        wanted: fn(Head) -> bool,
        convert: impl Fn(&Node) -> T + Sync,
    ) -> Vec<(T, Origin)> {
        let of_file = |&(file, origin): &(File, Origin)| {
            let read = Reader { file, wanted, nodes: &AtomicUsize::new(0) }.read(|item, all| {
                all.push((convert(item.node), origin));
                Ok(())
            });
            read.map(|read| read.items).unwrap_or_default()
        };
        self.files.iter().flat_map(of_file).collect()
    }

    /// The namespace and the name of an object.
    pub(super) fn place_of(&self, object: &Node) -> (Str, Str) {
        let [namespace, name] =
            ["metadata.namespace", "metadata.name"].map(|path| object.path(path).stated());
        (
            namespace.map_or_else(|| self.namespace.clone(), |own| own.value),
            name.map(|own| own.value).unwrap_or_default(),
        )
    }
}

/// The object itself, or the items of a List, or the state that a carrier holds.
fn visit_objects_in(node: &Node, origin: Origin, visit: &mut impl FnMut(&Node, Origin)) {
    if Kind::of(Head::of(node)) == Some(Kind::ClusterValues) {
        let origin = if origin >= Origin::Input { Origin::Carried } else { origin };
        node.path("spec.state").items().iter().for_each(|item| visit(item, origin));
    } else if node.get("items").is_list() {
        flatten(node).iter().for_each(|item| visit_objects_in(item, origin, visit));
    } else {
        visit(node, origin);
    }
}

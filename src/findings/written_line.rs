//! From a field of an object that kustomize built, to the line on which that field is written.

use std::sync::Arc;

use crate::yaml::{Entry, File, Loc, Node, flatten, line_of, parse, split};

/// What a text that a program made was made from.
#[derive(Clone)]
pub struct MadeFrom {
    /// The line of the object's name.
    pub line: usize,
    /// The whole file, and the offset of that name in it. None if the object is not written out, as a chart's is not.
    pub written: Option<(Arc<str>, usize)>,
}

impl MadeFrom {
    /// The line of the field at `at` of `made`. Where a patch has added that field, it is the line of the name.
    pub fn line_of(&self, made: File, at: Loc) -> usize {
        let find = || {
            let (text, name_start) = self.written.as_ref()?;
            let (written, built) =
                (object_at(File { text, ..made }, *name_start)?, object_at(made, at.start as usize)?);
            Some(line_of(text.as_bytes(), same_place(&built, &written, at.start)? as usize))
        };
        find().unwrap_or(self.line)
    }
}

fn object_at(file: File, offset: usize) -> Option<Node> {
    let document = parse(file, split(file.text).find(|range| range.contains(&offset))?).ok()?;
    flatten(&document.root).into_iter().rfind(|object| object.at.start as usize <= offset)
}

/// The offset in `written` of what starts at `start` in `built`.
fn same_place(built: &Node, written: &Node, start: u32) -> Option<u32> {
    let in_entry = |entry: &Entry| {
        let other = written.entry(&entry.key)?;
        if entry.key_at.start == start {
            Some(other.key_at.start)
        } else {
            same_place(&entry.node, &other.node, start)
        }
    };
    // A patch that adds or removes an item moves the others.
    let items =
        built.items().iter().zip(written.items()).filter(|_| built.items().len() == written.items().len());
    let within = built
        .entries()
        .iter()
        .find_map(in_entry)
        .or_else(|| items.clone().find_map(|(one, other)| same_place(one, other, start)));
    within.or((built.at.start == start).then_some(written.at.start))
}

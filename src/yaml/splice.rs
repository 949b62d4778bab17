//! Writing a stream out again: edited objects afresh, every other document as its own bytes.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::items::flatten;
use super::list_edit::{ListEdit, edited};
use super::peek::{Peek, peek};
use super::split::{is_blank, is_start_marker, lines};
use super::{File, Place, parse, split, to_documents};
use crate::threads::Threads;

const INSERTS_AT_ONCE: usize = 128;

/// What happens at one place of the input.
pub struct Edit<T> {
    /// Whether the object that stands there stays, ahead of what is inserted.
    pub keeps: bool,
    /// What changes in it, if it stays.
    pub change: Option<Box<ListEdit>>,
    pub inserts: Vec<T>,
}

/// Writes `files` as one stream. `expand` builds an insert's objects only shortly before
/// they are written, so that a large output is never held whole. A list that
/// loses an item is unpacked into documents.
pub fn splice<T: Sync, Object: Serialize>(
    out: &mut dyn Write,
    files: &[File],
    edits: &BTreeMap<Place, Edit<T>>,
    appended: &[T],
    threads: Threads,
    expand: impl Fn(&T) -> Vec<Object> + Sync,
) -> io::Result<()> {
    if let ([file], true) = (files, edits.is_empty() && appended.is_empty()) {
        return out.write_all(file.text.as_bytes());
    }
    let mut writer = Writer { out, last: None };
    let inserts: Vec<&T> = edits.values().flat_map(|edit| &edit.inserts).chain(appended).collect();
    let mut texts = inserts
        .chunks(INSERTS_AT_ONCE)
        .flat_map(|some| threads.map(some, |insert| to_documents(&expand(insert))));
    let mut insert =
        |writer: &mut Writer, count| texts.by_ref().take(count).try_for_each(|text| writer.documents(&text));
    let edits: Vec<_> = edits.iter().collect();
    let mut documents =
        edits.chunk_by(|(a, _), (b, _)| (a.file, a.document) == (b.file, b.document)).peekable();
    for &file in files {
        let mut copied = 0;
        while let Some(here) = documents.next_if(|here| here[0].0.file == file.id) {
            let start = here[0].0.document as usize;
            let end = start + split(&file.text[start..]).next().map_or(0, |range| range.end);
            let stays_whole = here.iter().all(|(_, edit)| edit.keeps);
            let changes: Vec<_> = here
                .iter()
                .filter_map(|(place, edit)| Some((place.item as usize, edit.change.as_deref()?)))
                .collect();
            let is_untouched = stays_whole && changes.is_empty();
            writer.copy(&file.text[copied..if is_untouched { end } else { start }])?;
            copied = end;
            let in_place = (stays_whole && !is_untouched)
                .then(|| edited(&file.text[start..end], flatten, &changes))
                .flatten();
            in_place.iter().try_for_each(|text| writer.copy(text))?;
            // Only a document that a peek cannot vouch for can be a list.
            if is_untouched
                || in_place.is_some()
                || !stays_whole && peek(&file.text[start..end]) != Peek::Doubtful
            {
                here.iter().try_for_each(|(_, edit)| insert(&mut writer, edit.inserts.len()))?;
                continue;
            }
            let mut here = here.iter().peekable();
            for (index, item) in
                flatten(&parse(file, start..end).map_err(io::Error::other)?.root).iter().enumerate()
            {
                let edit = here.next_if(|(place, _)| place.item as usize == index).map(|(_, edit)| edit);
                if edit.is_none_or(|edit| edit.keeps) && !item.is_null() {
                    writer.documents(&to_documents(&[edit
                        .iter()
                        .flat_map(|edit| &edit.change)
                        .fold(item.to_json(), |json, change| change.applied_to(json))]))?;
                }
                edit.into_iter().try_for_each(|edit| insert(&mut writer, edit.inserts.len()))?;
            }
        }
        writer.copy(&file.text[copied..])?;
    }
    insert(&mut writer, appended.len())
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    /// The last byte written.
    last: Option<u8>,
}

impl Writer<'_> {
    /// Writes a run of whole documents, with whatever marker parts it from what came before.
    fn copy(&mut self, documents: &str) -> io::Result<()> {
        // kubectl takes a stream that opens with a brace for JSON to its end.
        if first_content(documents).trim_start().starts_with('{') {
            return split(documents).try_for_each(|range| self.copy_marked(&documents[range]));
        }
        if self.last.is_none() || documents.is_empty() {
            self.write(documents)
        } else {
            self.copy_marked(documents)
        }
    }

    fn copy_marked(&mut self, documents: &str) -> io::Result<()> {
        self.end_line()?;
        if first_content(documents).starts_with('%') {
            self.write("...\n")?;
        } else if !is_start_marker(documents) {
            self.write("---\n")?;
        }
        self.write(documents)
    }

    /// Each starts with its marker.
    fn documents(&mut self, text: &str) -> io::Result<()> {
        self.end_line()?;
        self.write(text)
    }

    fn end_line(&mut self) -> io::Result<()> {
        if self.last.is_some_and(|last| last != b'\n') { self.write("\n") } else { Ok(()) }
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        self.last = text.as_bytes().last().copied().or(self.last);
        self.out.write_all(text.as_bytes())
    }
}

fn first_content(documents: &str) -> &str {
    lines(documents).find(|line| !is_blank(line)).unwrap_or_default()
}

//! Writing a stream out again: edited objects afresh, every other document as its own bytes.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::items::flatten;
use super::look::{Look, look};
use super::split::{is_blank, is_start_marker, lines};
use super::{File, Place, parse, split, to_document};

/// What happens at one place of the input.
pub struct Edit<T> {
    /// Whether the object that stands there stays, ahead of what is inserted.
    pub keeps: bool,
    pub inserts: Vec<T>,
}

/// Writes `files` as one stream. `expand` builds an insert's objects only as
/// they are written, so that a large output is never held whole. A list that
/// loses an item is unpacked into documents.
pub fn splice<T, Object: Serialize>(
    out: &mut dyn Write,
    files: &[File],
    edits: &BTreeMap<Place, Edit<T>>,
    expand: impl Fn(&T) -> Vec<Object>,
) -> io::Result<()> {
    if let ([file], true) = (files, edits.is_empty()) {
        return out.write_all(file.text.as_bytes());
    }
    let mut writer = Writer { out, last: None, follows_its_neighbour: false, scratch: String::new() };
    let insert = |writer: &mut Writer, edit: &Edit<T>| {
        writer.follows_its_neighbour = false;
        edit.inserts.iter().try_for_each(|insert| writer.objects(&expand(insert)))
    };
    for &file in files {
        writer.follows_its_neighbour = false;
        for range in split(file.text) {
            let text = &file.text[range.clone()];
            let first = Place { file: file.id, document: range.start as u32, item: 0 };
            let mut here = edits.range(first..=Place { item: u32::MAX, ..first }).map(|(_, edit)| edit);
            let stays_whole = here.clone().all(|edit| edit.keeps);
            if stays_whole {
                writer.copy(text)?;
            }
            // Only a document that the look cannot vouch for can be a list.
            if stays_whole || look(text) != Look::Doubtful {
                here.try_for_each(|edit| insert(&mut writer, edit))?;
                continue;
            }
            let items = flatten(&parse(file, range).map_err(io::Error::other)?.root);
            for (index, item) in items.iter().enumerate() {
                let edit = edits.get(&Place { item: index as u32, ..first });
                if edit.is_none_or(|edit| edit.keeps) && !item.is_null() {
                    writer.objects(&[item.to_json()])?;
                }
                edit.into_iter().try_for_each(|edit| insert(&mut writer, edit))?;
            }
        }
    }
    Ok(())
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    /// The last byte written.
    last: Option<u8>,
    /// Whether the next document comes straight after the one before it in the input.
    follows_its_neighbour: bool,
    scratch: String,
}

impl Writer<'_> {
    fn copy(&mut self, document: &str) -> io::Result<()> {
        let content = lines(document).find(|line| !is_blank(line)).unwrap_or_default();
        // kubectl takes a stream that opens with a brace for JSON to its end.
        let is_json = content.trim_start().starts_with('{');
        if is_json || !(self.follows_its_neighbour || self.last.is_none()) {
            self.end_line()?;
            if content.starts_with('%') {
                self.write("...\n")?;
            } else if !is_start_marker(content) {
                self.write("---\n")?;
            }
        }
        self.follows_its_neighbour = true;
        self.write(document)
    }

    fn objects(&mut self, objects: &[impl Serialize]) -> io::Result<()> {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        for object in objects {
            to_document(&mut text, object);
        }
        self.follows_its_neighbour = false;
        self.end_line()?;
        self.write(&text)?;
        self.scratch = text;
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        if self.last.is_some_and(|last| last != b'\n') { self.write("\n") } else { Ok(()) }
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        self.last = text.bytes().last().or(self.last);
        self.out.write_all(text.as_bytes())
    }
}

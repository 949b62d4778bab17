//! From a byte offset to a line, and to as much of that line as is safe to show.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::written_line::MadeFrom;
use crate::kubernetes::annotations::HELM_FILENAME;
use crate::text::printable;
use crate::yaml::{File, Loc, split};

/// No excerpt looks further than this to either side of the value.
const REACH: usize = 120;
/// Columns are counted in bytes past this, so that a one-line JSON file stays linear.
const LONGEST_COUNTED_LINE: usize = 4096;

/// A piece of a source line, and the part of it to underline.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub value: Range<usize>,
}

pub struct Position<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
    pub template: Option<&'a str>,
    pub excerpt: Option<Excerpt>,
}

/// Indexes a file only as far as findings point into it.
pub struct Locator<'a> {
    files: Vec<(File<'a>, RefCell<Index<'a>>)>,
    /// For each text that a program made.
    made_from: HashMap<u32, MadeFrom>,
}

#[derive(Default)]
struct Index<'a> {
    /// The start of each line but the first.
    line_starts: Vec<u32>,
    /// Where the search for line feeds goes on.
    lines_end: usize,
    /// Each document that Helm marked with its template.
    templates: Vec<(Range<usize>, &'a str)>,
    /// Where the search for those goes on.
    documents_end: usize,
}

impl<'a> Locator<'a> {
    /// `files` are in the order of their ids.
    pub fn new(files: &[File<'a>]) -> Self {
        Self {
            made_from: HashMap::new(),
            files: files.iter().map(|&file| (file, RefCell::default())).collect(),
        }
    }

    pub fn with_made_files(self, made_from: HashMap<u32, MadeFrom>) -> Self {
        Self { made_from, ..self }
    }

    pub fn locate(&self, at: Loc) -> Option<Position<'a>> {
        let (file, index) =
            self.files.get(self.files.binary_search_by_key(&at.file, |(file, _)| file.id).ok()?)?;
        let mut index = index.borrow_mut();
        index.extend_past(at.start as usize, file.text);
        let above = index.line_starts.partition_point(|&start| start <= at.start);
        let line_start = index.line_starts[..above].last().map_or(0, |&start| start as usize);
        let line_end = index.line_starts.get(above).map_or(file.text.len(), |&next| next as usize);
        let Range { start, end } = at.range();
        let before = file.text.get(line_start..start)?;
        let value = file.text.get(start..end.min(line_end))?.trim_end();
        let after = file.text.get(start + value.len()..line_end)?.trim_end();
        let document = index.templates.partition_point(|(range, _)| range.end <= start);
        let template = index.templates.get(document).filter(|(range, _)| range.contains(&start));
        let width = if before.len() > LONGEST_COUNTED_LINE { before.len() } else { before.chars().count() };
        let position = Position {
            file: file.name,
            line: 1 + above,
            column: 1 + width,
            template: template.map(|(_, name)| *name),
            excerpt: (!value.is_empty() && value.len() <= 3 * REACH).then(|| excerpt(before, value, after)),
        };
        Some(match self.made_from.get(&at.file) {
            Some(made_from) => {
                Position { line: made_from.line_of(*file, at), column: 1, excerpt: None, ..position }
            }
            None => position,
        })
    }
}

impl<'a> Index<'a> {
    fn extend_past(&mut self, offset: usize, text: &'a str) {
        while self.lines_end <= offset && self.lines_end < text.len() {
            let next =
                memchr::memchr(b'\n', &text.as_bytes()[self.lines_end..]).map(|at| self.lines_end + at + 1);
            self.line_starts.extend(next.map(|start| start as u32));
            self.lines_end = next.unwrap_or(text.len());
        }
        while self.documents_end <= offset
            && let Some(next) = split(&text[self.documents_end..]).next()
        {
            let range = self.documents_end..self.documents_end + next.end;
            self.documents_end = range.end;
            self.templates.extend(template(&text[range.clone()]).map(|name| (range, name)));
        }
    }
}

/// The template that Helm made a document from, if it says so.
fn template(document: &str) -> Option<&str> {
    static MARKERS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["# Source: ", HELM_FILENAME].map(Finder::new));
    let at =
        MARKERS.iter().find_map(|marker| Some(marker.find(document.as_bytes())? + marker.needle().len()))?;
    let name = document[at..].lines().next()?.trim_matches([':', ' ', '\'', '"']);
    let is_path =
        name.len() <= 2 * REACH && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_./".contains(&b));
    (is_path && name.contains('/')).then_some(name)
}

/// A line in flow style or JSON may hold a private key beside the value, so
/// a line with any other key is cut down to the value and its own key.
fn excerpt(before: &str, value: &str, after: &str) -> Excerpt {
    let keys = |text: &str| text.matches([':', '=']).count();
    let is_alone = before.len() <= REACH && after.len() <= REACH && keys(before) <= 1 && keys(after) == 0;
    let (before, after) = match is_alone {
        true => (printable(before).into_owned(), printable(after)),
        false => (format!("… {}", own_key(before)), if after.is_empty() { "" } else { " …" }.into()),
    };
    let value = printable(value);
    Excerpt { value: before.len()..before.len() + value.len(), text: format!("{before}{value}{after}") }
}

/// The `key: ` that `before` ends with, if it does.
fn own_key(before: &str) -> &str {
    let Some(key) = before.trim_end_matches([' ', '[']).strip_suffix([':', '=']) else { return "" };
    let is_key_byte = |b: &u8| b.is_ascii_alphanumeric() || b"\"'-_./".contains(b);
    &before[key.len() - key.bytes().rev().take(REACH).take_while(is_key_byte).count()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neighbour_on_the_line_is_never_shown() {
        let shown = excerpt(r#"{"tls.key":"S3CRET","class":"#, r#""x""#, r#","token":"S3CRET"}"#);
        assert_eq!(shown.text, r#"… "class":"x" …"#);
        assert_eq!(&shown.text[shown.value], r#""x""#);
        assert_eq!(excerpt("  classes: [a, ", "b", "] # why").text, "  classes: [a, b] # why");
    }
}

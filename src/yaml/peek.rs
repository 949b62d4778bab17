//! Telling a document's kind without parsing it.
//!
//! If the first content is a plain key in column 0, the root is a block mapping
//! and each of its keys starts a line. The one plain `kind:` line is then the
//! only candidate, unless some line could spell that key another way.

use super::Head;
use super::split::{BLANKS, is_blank, is_start_marker, lines};

#[derive(Debug, PartialEq)]
pub enum Peek<'a> {
    /// Only markers, comments and white space.
    Empty,
    /// The document has this head, if it parses at all.
    Certain(Head<'a>),
    /// It has this head or none: an earlier quote or bracket might enclose the line.
    Likely(Head<'a>),
    /// Only the parser can tell.
    Doubtful,
}

pub fn peek(document: &str) -> Peek<'_> {
    scan(document).unwrap_or(Peek::Doubtful)
}

/// Whether the document is only markers, comments and white space.
pub fn is_empty(document: &str) -> bool {
    peek(document) == Peek::Empty
}

fn scan(document: &str) -> Option<Peek<'_>> {
    let mut body = lines(document);
    if is_start_marker(document) {
        is_blank(&body.next()?[3..]).then_some(())?;
    }
    let (mut api_version, mut kind) = (None, None);
    let (mut started, mut may_continue, mut may_be_enclosed) = (false, false, false);
    loop {
        let head_is_whole = kind.is_some() && api_version.is_some();
        if head_is_whole && !may_continue {
            body.skip_indented();
        }
        let Some(line) = body.next() else { break };
        if is_blank(line) {
            continue;
        }
        let entry = plain_entry(line);
        let is_indented = line.starts_with(BLANKS);
        let may_hide_a_key = line.starts_with(['"', '\'', '?', '<', '&', '*', '!', '%', '\u{feff}'])
            || line.starts_with("---")
            || line.starts_with("...") && !is_blank(&line[3..]);
        if may_hide_a_key || (!started && entry.is_none()) || (may_continue && is_indented) {
            return None;
        }
        started = true;
        let slot = match entry {
            Some(("kind", value)) => Some((&mut kind, value)),
            Some(("apiVersion", value)) => Some((&mut api_version, value)),
            // kubectl unpacks `items` whatever the kind says.
            Some(("items", _)) => return None,
            _ => None,
        };
        may_continue = slot.is_some();
        match slot {
            Some((slot, value)) => slot.replace(simple_scalar(value)?).is_none().then_some(())?,
            None => may_be_enclosed |= !head_is_whole && line.contains(['"', '\'', '[', '{']),
        }
    }
    if !started {
        return Some(Peek::Empty);
    }
    let head = Head { api_version: api_version.unwrap_or_default(), kind: kind? };
    Some(if may_be_enclosed { Peek::Likely(head) } else { Peek::Certain(head) })
}

/// The key of a `key: value` line in column 0, and the text after its colon.
fn plain_entry(line: &str) -> Option<(&str, &str)> {
    let end = line.find(|c: char| !c.is_ascii_alphanumeric()).filter(|&end| end > 0)?;
    let rest = line[end..].trim_start_matches([' ', '\t']).strip_prefix(':')?;
    (rest.is_empty() || rest.starts_with(BLANKS)).then_some((&line[..end], rest))
}

/// A word that is a string, bare or quoted, with at most a comment after it.
fn simple_scalar(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(BLANKS);
    let (token, rest) = text.split_at(text.find(BLANKS).unwrap_or(text.len()));
    let unquoted = |quote| token.strip_prefix(quote)?.strip_suffix(quote);
    let word = unquoted('"').or_else(|| unquoted('\'')).unwrap_or(token);
    let is_word = word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"./-".contains(&b))
        && super::Value::unquoted(word).as_str().is_some();
    (is_word && is_blank(rest)).then_some(word)
}

/// The offset of the first character that Kubernetes' YAML 1.1 parser takes
/// for a line break and this module does not: a lone CR, NEL, LS or PS.
pub fn find_odd_break(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    memchr::memchr3_iter(b'\r', 0xC2, 0xE2, bytes).find(|&at| match bytes[at..] {
        [b'\r', b'\n', ..] => false,
        [b'\r', _, ..] | [0xC2, 0x85, ..] | [0xE2, 0x80, 0xA8 | 0xA9, ..] => true,
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_head_is_certain_even_if_the_rest_is_broken() {
        let head = Head { api_version: "v1", kind: "ConfigMap" };
        assert_eq!(
            peek("--- # c\napiVersion: v1\nkind: 'ConfigMap' # c\ndata: {\n{{ x }}\n"),
            Peek::Certain(head)
        );
    }

    #[test]
    fn another_spelling_of_the_kind_is_left_to_the_parser() {
        for rest in
            ["\"kind\": B", "kind : B", "? kind\n: B", "<<: {kind: B}", "!!str kind: B", "items: []", "  B"]
        {
            assert_eq!(peek(&format!("apiVersion: v1\nkind: A\n{rest}\n")), Peek::Doubtful, "{rest}");
        }
        for text in ["{\nkind: A\n}", " a: '\nkind: A\n'", "--- {a:\nkind: A\n}", "kind: *a", "kind: A#b"] {
            assert_eq!(peek(text), Peek::Doubtful, "{text}");
        }
    }
}

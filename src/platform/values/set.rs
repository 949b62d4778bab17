//! Helm's `--set` syntax: `a.b=c`, `a={x,y}`, `a[0]=x`, several joined by commas, `\` to escape.

use super::layer::{Layer, Step};
use crate::findings::Error;
use crate::text::quote;
use crate::yaml::{File, Loc, Located, Node, Value};

/// Helm's own limits.
const HIGHEST_INDEX: usize = 65_536;
const LONGEST_PATH: usize = 30;

/// One `path=value`.
pub struct Assignment {
    pub path: Vec<Step>,
    pub value: Node,
}

/// Whether a value such as `true` or `1` is more than text: it is for `--set`, and not for `--set-string`.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Typing {
    Guessed,
    AllText,
}

/// The assignments in `file`'s text. The error may quote that text.
pub fn assignments(file: File, typing: Typing) -> Result<Vec<Assignment>, String> {
    let mut cursor = Cursor { file, offset: 0, typing };
    std::iter::from_fn(|| (cursor.offset < file.text.len()).then(|| cursor.assignment())).collect()
}

/// One layer for each assignment in `file`'s text.
pub fn parse_set(file: File) -> Result<Vec<Layer>, Error> {
    let assignments = assignments(file, Typing::Guessed)
        .map_err(|reason| Error::Usage(format!("{}: {reason}", file.name.trim_matches(['<', '>']))))?;
    Ok(assignments.into_iter().map(Assignment::into_layer).collect())
}

impl Assignment {
    fn into_layer(self) -> Layer {
        let Self { mut path, value: mut node } = self;
        let first_index = path.iter().position(|step| matches!(step, Step::Index(_)));
        let (at, within_list) = (node.at.hidden(), path.split_off(first_index.unwrap_or(path.len())));
        for step in path.into_iter().rev() {
            if let Step::Key(key) = step {
                node = Node::map_of(key, node, at);
            }
        }
        Layer { within_list, ..Layer::of(node, at) }
    }
}

struct Cursor<'a> {
    file: File<'a>,
    offset: usize,
    typing: Typing,
}

struct Token {
    text: String,
    at: Loc,
    /// The character that ended it; none at the end of the text.
    stop: Option<char>,
}

impl Cursor<'_> {
    fn assignment(&mut self) -> Result<Assignment, String> {
        let mut path = Vec::new();
        loop {
            let key = self.until(&['.', '[', '=', ',']);
            if key.text.is_empty() || path.len() >= LONGEST_PATH {
                return Err("a key is empty, or has over 30 parts".into());
            }
            let (mut stop, name) = (key.stop, quote(&key.text));
            path.push(Step::Key(Located::new(&key.text, key.at)));
            while stop == Some('[') && path.len() <= LONGEST_PATH {
                let digits = self.until(&[']']);
                let number =
                    digits.text.parse().ok().filter(|&n| n <= HIGHEST_INDEX && digits.stop.is_some());
                path.push(Step::Index(
                    number.ok_or(format!("the index after {name} is not a number up to 65536"))?,
                ));
                stop = self.next();
            }
            match stop {
                Some('=') => return Ok(Assignment { path, value: self.value()? }),
                Some('.') => {}
                _ => {
                    return Err(format!(
                        "the key {name} has no value; write KEY=VALUE, and a comma in a value as \\,"
                    ));
                }
            }
        }
    }

    fn value(&mut self) -> Result<Node, String> {
        if !self.file.text[self.offset..].starts_with('{') {
            return Ok(typed(self.until(&[',']), self.typing));
        }
        let start = self.offset;
        self.next();
        let mut items = Vec::new();
        loop {
            let item = self.until(&[',', '}']);
            let stop = item.stop.ok_or("a list must end with }")?;
            items.push(typed(item, self.typing));
            if stop == '}' {
                let at = self.file.loc(start..self.offset);
                return match self.next() {
                    None | Some(',') => Ok(Node { at, value: Value::List(items.into()) }),
                    Some(_) => Err("only a comma may follow a list's }".into()),
                };
            }
        }
    }

    fn until(&mut self, stops: &[char]) -> Token {
        let (start, mut text) = (self.offset, String::new());
        loop {
            let at = self.file.loc(start..self.offset);
            match self.next() {
                Some('\\') => text.extend(self.next()),
                Some(c) if !stops.contains(&c) => text.push(c),
                stop => return Token { text, at, stop },
            }
        }
    }

    fn next(&mut self) -> Option<char> {
        let c = self.file.text[self.offset..].chars().next()?;
        self.offset += c.len_utf8();
        Some(c)
    }
}

/// Unlike a file, `--set` knows only `true`, `false`, `null` and plain integers.
fn typed(token: Token, typing: Typing) -> Node {
    let lower = token.text.to_ascii_lowercase();
    let is_integer = lower == "0" || !lower.starts_with('0') && lower.parse::<i64>().is_ok();
    let is_typed = is_integer || ["true", "false", "null"].contains(&lower.as_str());
    if is_typed && typing == Typing::Guessed {
        return Node { at: token.at, value: Value::unquoted(&lower) };
    }
    Node::text(&token.text, token.at)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn set(text: &str) -> Result<Json, Error> {
        Ok(parse_set(File { id: 0, name: "--set", text })?
            .iter()
            .map(|layer| layer.values.to_json())
            .collect())
    }

    #[test]
    fn values_are_typed_as_helm_types_them() {
        let layers = set(r"a.b=x\,y,c={1,007,TRUE,no},d\.e=,f=null").unwrap();
        assert_eq!(
            layers,
            json!([{"a": {"b": "x,y"}}, {"c": [1, "007", true, "no"]}, {"d.e": ""}, {"f": null}])
        );
    }

    #[test]
    fn malformed_assignments_are_refused() {
        for text in ["a", "a=b,c", "=b", "a..b=c", "a={b", "a={b}c", "a[x]=b", "a[99999]=b", "a[0"] {
            assert!(set(text).is_err(), "{text}");
        }
    }
}

//! Flux's dialect of shell substitution: `${name}`, `${name:=default}`, `${name/a/b}` and the like.
//!
//! `$name` is left alone, and `$$` is one dollar sign.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use glob::Pattern;

use crate::kubernetes::variables::is_name_character;

/// How deep one expression may stand within others.
const DEEPEST: usize = 32;

/// Longer ones come before those that they start with.
const OPERATORS: [&str; 18] =
    [":=", ":-", ":?", ":+", "=", ":", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##", "#", "%%", "%"];

pub enum Lookup<'a> {
    Set(&'a str),
    /// It is known to have no value.
    Unset,
    /// Its expression stays as it is written.
    Unknown,
}

#[derive(Debug, PartialEq)]
pub struct BadExpression;

#[derive(Debug, Default)]
pub struct Substituted {
    pub text: String,
    /// Where the result of each expression stands in the text, and the variables whose values went into it.
    pub replaced: Vec<(Range<usize>, BTreeSet<String>)>,
    pub unknown: BTreeSet<String>,
    /// Those that are unset and have no default. They became empty text.
    pub unset: BTreeSet<String>,
}

pub fn substitute<'v>(text: &str, lookup: &dyn Fn(&str) -> Lookup<'v>) -> Result<Substituted, BadExpression> {
    let mut cursor = Cursor::new(text, lookup);
    let mut out = String::with_capacity(text.len());
    while let Some((plain, _)) = cursor.rest.split_once('$') {
        out += plain;
        cursor.rest = &cursor.rest[plain.len()..];
        let start = cursor.rest;
        if cursor.eat("${") {
            let (value, used) = (cursor.expression()?, std::mem::take(&mut cursor.used));
            cursor
                .found
                .replaced
                .extend(value.as_ref().map(|value| (out.len()..out.len() + value.len(), used)));
            out += value.as_deref().unwrap_or(&start[..start.len() - cursor.rest.len()]);
        } else if cursor.eat("$$") || cursor.eat("$") {
            out.push('$');
        }
    }
    Ok(Substituted { text: out + cursor.rest, ..cursor.found })
}

/// Replaces only the `given` variables. This is for text that no Flux Kustomization is known to apply, so all
/// else stays as it is.
pub fn with_given(text: &str, given: &BTreeMap<String, String>) -> String {
    let lookup = |name: &str| given.get(name).map_or(Lookup::Unknown, |value| Lookup::Set(value));
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((plain, after)) = rest.split_once("${") {
        out += plain;
        let line = after.lines().next().unwrap_or_default();
        let mut cursor = Cursor::new(line, &lookup);
        match cursor.expression() {
            Ok(Some(value)) if !plain.ends_with('$') => {
                out += &value;
                rest = &after[line.len() - cursor.rest.len()..];
            }
            _ => {
                out += "${";
                rest = after;
            }
        }
    }
    out + rest
}

struct Cursor<'t, 'l, 'v> {
    rest: &'t str,
    lookup: &'l dyn Fn(&str) -> Lookup<'v>,
    found: Substituted,
    /// The variables whose values have gone into the present expression.
    used: BTreeSet<String>,
    depth: usize,
}

impl<'t, 'l, 'v> Cursor<'t, 'l, 'v> {
    fn new(text: &'t str, lookup: &'l dyn Fn(&str) -> Lookup<'v>) -> Self {
        Self { rest: text, lookup, found: Substituted::default(), used: BTreeSet::new(), depth: 0 }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Reads what follows a `${`. None if the result rests on an unknown variable.
    fn expression(&mut self) -> Result<Option<String>, BadExpression> {
        let asks_for_length = self.eat("#");
        let (name, rest) =
            self.rest.split_at(self.rest.find(|c| !is_name_character(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        self.depth += 1;
        if name.is_empty() || self.depth > DEEPEST {
            return Err(BadExpression);
        }
        let operator =
            OPERATORS.into_iter().find(|operator| !asks_for_length && self.eat(operator)).unwrap_or_default();
        let is_default = [":=", ":-", ":?", ":+", "="].contains(&operator);
        let unknown_before = self.found.unknown.clone();
        let mut is_known = true;
        let (first, second) = self.arguments(operator, &mut is_known)?;
        self.depth -= 1;
        if !self.eat("}") {
            return Err(BadExpression);
        }
        let value = match (self.lookup)(name) {
            Lookup::Unknown => {
                self.found.unknown.insert(name.into());
                return Ok(None);
            }
            Lookup::Unset => {
                self.found.unset.extend((!is_default).then(|| name.into()));
                ""
            }
            Lookup::Set(value) => {
                self.used.insert(name.into());
                value
            }
        };
        Ok(if asks_for_length {
            Some(value.len().to_string())
        } else if is_default && !value.is_empty() {
            self.found.unknown = unknown_before;
            Some(value.into())
        } else {
            is_known.then(|| apply(operator, value, &first, second.as_deref()))
        })
    }

    /// The one or two arguments of `operator`. `is_known` is cleared if one rests on an unknown variable.
    fn arguments(
        &mut self,
        operator: &str,
        is_known: &mut bool,
    ) -> Result<(String, Option<String>), BadExpression> {
        Ok(match operator {
            "" | "," | ",," | "^" | "^^" => (String::new(), None),
            ":" => {
                let start = self.argument(&[':', '}'], false, is_known)?;
                (start, self.eat(":").then(|| self.argument(&['}'], false, is_known)).transpose()?)
            }
            "/" | "//" | "/#" | "/%" => {
                let pattern = self.argument(&['/'], true, is_known)?;
                self.rest = self.rest.trim_start_matches('/');
                let has_replacement = !self.rest.starts_with('}');
                (pattern, has_replacement.then(|| self.argument(&['}'], true, is_known)).transpose()?)
            }
            _ => (self.argument(&['}'], false, is_known)?, None),
        })
    }

    fn argument(
        &mut self,
        ends: &[char],
        has_escapes: bool,
        is_known: &mut bool,
    ) -> Result<String, BadExpression> {
        let mut text = String::new();
        while !self.rest.starts_with(ends) {
            if self.eat("${") {
                let value = self.expression()?;
                *is_known &= value.is_some();
                text.extend(value);
            } else {
                let is_escape =
                    has_escapes && ["$$", "\\/", "\\\\"].iter().any(|pair| self.rest.starts_with(pair));
                let mut characters = self.rest.chars();
                text.push(characters.nth(usize::from(is_escape)).ok_or(BadExpression)?);
                self.rest = characters.as_str();
            }
        }
        Ok(text)
    }
}

fn apply(operator: &str, value: &str, first: &str, second: Option<&str>) -> String {
    let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let matches = |text: &str| Pattern::new(first).is_ok_and(|pattern| pattern.matches(text));
    let mut cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    match (operator, second) {
        ("", _) | ("/#" | "/%", None) => value.into(),
        (",,", _) => value.to_lowercase(),
        ("^^", _) => value.to_uppercase(),
        (",", _) => head.to_lowercase() + tail,
        ("^", _) => head.to_uppercase() + tail,
        ("/", _) => value.replacen(first, second.unwrap_or_default(), 1),
        ("//", _) => value.replace(first, second.unwrap_or_default()),
        ("/#", Some(new)) => value.strip_prefix(first).map_or(value.into(), |rest| [new, rest].concat()),
        ("/%", Some(new)) => value.strip_suffix(first).map_or(value.into(), |rest| [rest, new].concat()),
        ("#", _) => cuts.find(|(start, _)| matches(start)).map_or(value, |(_, end)| end).into(),
        ("##", _) => cuts.rfind(|(start, _)| matches(start)).map_or(value, |(_, end)| end).into(),
        ("%", _) => cuts.rfind(|(_, end)| matches(end)).map_or(value, |(start, _)| start).into(),
        ("%%", _) => cuts.find(|(_, end)| matches(end)).map_or(value, |(start, _)| start).into(),
        (":", _) => substring(value, first, second).unwrap_or(value).into(),
        // Flux takes all of the remaining operators to give a default.
        _ => first.into(),
    }
}

/// A negative number counts from the end. None if an argument is no number.
fn substring<'v>(value: &'v str, start: &str, length: Option<&str>) -> Option<&'v str> {
    let from_end = |count: isize| value.len().saturating_add_signed(count);
    let start: isize = start.parse().ok()?;
    let start = usize::try_from(start).unwrap_or_else(|_| from_end(start));
    let end = match length.map(str::parse::<isize>).transpose().ok()? {
        Some(length) if length < 0 => from_end(length),
        Some(length) => start.saturating_add_signed(length).min(value.len()),
        None => value.len(),
    };
    Some(value.get(start..end).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(text: &str) -> Result<Substituted, BadExpression> {
        substitute(text, &|name| match name {
            "host" => Lookup::Set("Shop.example.org"),
            "secret" => Lookup::Unknown,
            _ => Lookup::Unset,
        })
    }

    #[test]
    fn an_unknown_variable_stays_as_written_unless_it_is_not_needed() {
        let result = run("${secret:=a} ${none:-${secret}} $${host} $host ${none}.").unwrap();
        assert_eq!(result.text, "${secret:=a} ${none:-${secret}} ${host} $host .");
        assert_eq!([result.unknown, result.unset], [["secret".into()].into(), ["none".into()].into()]);
        let result = run("${host:=${secret}}").unwrap();
        assert_eq!((result.text.as_str(), result.unknown.len()), ("Shop.example.org", 0));
    }

    #[test]
    fn a_broken_expression_is_refused() {
        for text in ["${", "${}", "${a", "${a b}", "${a/b}", "${a.b}", &"${a:=".repeat(10_000)] {
            assert_eq!(run(text).err(), Some(BadExpression), "{text}");
        }
    }

    #[test]
    fn a_given_variable_changes_nothing_else() {
        let given = [("a".into(), "x".into())].into();
        assert_eq!(with_given("${a^^} $${a} $$ ${b} ${ ${a\n${a}", &given), "X $${a} $$ ${b} ${ ${a\nx");
    }
}

//! The parameters that a generator gives, and filling them into a template.

use serde_json::{Map, Value as Json};

use crate::repository::builds::Builds;
use crate::repository::go_templates::{self, Syntax};
use crate::repository::manifest::{Manifest, is_true};
use crate::repository::obstacle::{Halt, Obstacle};
use crate::text::quote;

const SYNTAX: Syntax = Syntax { opening: "{{", closing: "}}", data: None };

/// With `goTemplate` they are nested. Without it, each is a text under a key such as `path.basename`.
pub type Parameters = Json;

pub struct Filler<'a> {
    set: &'a Manifest,
    builds: &'a mut Builds,
}

impl<'a> Filler<'a> {
    pub fn new(set: &'a Manifest, builds: &'a mut Builds) -> Self {
        Self { set, builds }
    }

    pub fn uses_go(&self) -> bool {
        is_true(self.set.spec(), "goTemplate")
    }

    /// Nested parameters, in the form that the set's templates take.
    pub fn shaped(&self, nested: Json) -> Parameters {
        if self.uses_go() { nested } else { flattened(&nested).into() }
    }

    /// `template` with each of the parameters filled into its texts and keys.
    pub fn filled(&mut self, template: &Json, all: &[Parameters]) -> Result<Vec<Json>, Halt> {
        let mut texts = Vec::new();
        with_texts(template, &mut |text| {
            texts.push(text.to_owned());
            String::new()
        });
        let tasks = Vec::from_iter(
            all.iter().flat_map(|parameters| texts.iter().map(move |text| (text.as_str(), parameters))),
        );
        let results = if self.uses_go() {
            let options = self.set.spec().get("goTemplateOptions").items();
            let is_strict = options.iter().any(|option| option.as_str() == Some("missingkey=error"));
            if let Some(key) =
                tasks.iter().filter(|_| is_strict).find_map(|(text, one)| missing_key(text, one))
            {
                return Err(Obstacle::fails(format!(
                    "its template uses {}, which a generator does not give",
                    quote(key)
                ))
                .into());
            }
            go_templates::evaluate(self.builds, SYNTAX, &tasks, &self.set.secrets)?
        } else {
            tasks.iter().map(|(text, parameters)| with_tags_replaced(text, parameters)).collect()
        };
        let mut results = results.into_iter();
        Ok(all.iter().map(|_| with_texts(template, &mut |_| results.next().unwrap_or_default())).collect())
    }
}

/// A key such as `.path.basename` that `text` is sure to ask for in vain. helm would take it for empty text.
fn missing_key<'t>(text: &'t str, parameters: &Parameters) -> Option<&'t str> {
    let actions = text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    let first_words =
        actions.filter_map(|action| action.split([' ', '|', '-']).find(|word| !word.is_empty()));
    // What follows one of these may not be evaluated, or may start at another value.
    let mut certain = first_words.take_while(|word| !["if", "range", "with", "define"].contains(word));
    certain.find(|word| {
        word.len() > 1 && word.starts_with('.') && parameters.pointer(&word.replace('.', "/")).is_none()
    })
}

fn with_texts(value: &Json, replace: &mut dyn FnMut(&str) -> String) -> Json {
    match value {
        Json::String(text) => replace(text).into(),
        Json::Array(items) => items.iter().map(|item| with_texts(item, replace)).collect(),
        Json::Object(entries) => {
            entries.iter().map(|(key, inner)| (replace(key), with_texts(inner, replace))).collect()
        }
        other => other.clone(),
    }
}

/// A tag that names no parameter stays as it is.
fn with_tags_replaced(mut text: &str, parameters: &Parameters) -> String {
    let mut out = String::new();
    while let Some((plain, (tag, rest))) =
        text.split_once("{{").and_then(|(plain, rest)| Some((plain, rest.split_once("}}")?)))
    {
        out += plain;
        out += &parameters[tag.trim()].as_str().map_or_else(|| format!("{{{{{tag}}}}}"), str::to_owned);
        text = rest;
    }
    out + text
}

/// Each value as a text, under its keys joined by dots.
pub fn flattened(nested: &Json) -> Map<String, Json> {
    let children = match nested {
        Json::Object(entries) => Vec::from_iter(entries.iter().map(|(key, inner)| (key.clone(), inner))),
        Json::Array(items) => {
            Vec::from_iter(items.iter().enumerate().map(|(index, inner)| (index.to_string(), inner)))
        }
        _ => Vec::new(),
    };
    let mut flat = Map::new();
    for (key, inner) in children {
        match inner {
            Json::Object(_) | Json::Array(_) => {
                flat.extend(flattened(inner).into_iter().map(|(rest, text)| (format!("{key}.{rest}"), text)))
            }
            Json::String(_) => drop(flat.insert(key, inner.clone())),
            other => drop(flat.insert(key, other.to_string().into())),
        }
    }
    flat
}

/// As Argo CD makes a text fit for the name of an object.
pub fn normalized(text: &str) -> String {
    let fit = text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    format!("{fit:.253}").trim_matches(['-', '.']).into()
}

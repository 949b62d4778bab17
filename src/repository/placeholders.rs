//! Rendering a chart although some of its values are unknown.
//!
//! Each unknown variable and each encrypted value is replaced by a word that any chart takes, even in a hostname.
//! In the chart's output the word is turned back. The reports then withhold only the objects that hold such a value
//! in a field which they read.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::manifest::Manifest;
use super::obstacle::Obstacle;
use crate::kubernetes::variables::{ENCRYPTED, names_in};
use crate::pipeline::Cause;

/// Each word is this, a number and an `x`.
pub const STEM: &str = "tgunknown";

/// A key that ends like this is a switch. It decides which objects there are, which no placeholder would show.
const SWITCHES: [&str; 4] = ["enabled", "enable", "disabled", "create"];

#[derive(Default, Hash)]
pub struct Placeholders {
    /// What each word stands for, by its number.
    originals: Vec<String>,
    /// The names of the unknown variables.
    unknown: BTreeSet<String>,
}

impl Placeholders {
    /// Puts them into `values`.
    pub fn put_into(values: &mut Json, unknown: BTreeSet<String>) -> Result<Self, Obstacle> {
        let mut this = Self { originals: Vec::new(), unknown };
        this.replace_in(values, "enabled")?;
        Ok(this)
    }

    pub fn is_empty(&self) -> bool {
        self.originals.is_empty()
    }

    /// What to report if the chart fails, since it may have failed for a placeholder.
    pub fn obstacle(&self) -> Option<Obstacle> {
        (!self.is_empty()).then(|| self.obstacle_for(&self.originals.concat()))
    }

    fn obstacle_for(&self, text: &str) -> Obstacle {
        let names = BTreeSet::from_iter(names_in(text).filter(|name| self.unknown.contains(*name)));
        if names.is_empty() {
            return Obstacle::new(
                Cause::ValuesElsewhere,
                "it needs a value that is encrypted, or not in the repository",
            );
        }
        Obstacle::unknown_variables(&names)
    }

    fn replace_in(&mut self, value: &mut Json, key: &str) -> Result<(), Obstacle> {
        match value {
            Json::Object(entries) => {
                entries.iter_mut().try_for_each(|(key, inner)| self.replace_in(inner, key))?
            }
            Json::Array(items) => items.iter_mut().try_for_each(|item| self.replace_in(item, ""))?,
            Json::String(text) => {
                while let Some(range) = self.first_unknown(text) {
                    if SWITCHES.iter().any(|switch| key.to_ascii_lowercase().ends_with(switch)) {
                        return Err(self.obstacle_for(text));
                    }
                    let original = &text[range.clone()];
                    let known = self.originals.iter().position(|one| one == original);
                    let number = known.unwrap_or(self.originals.len());
                    self.originals.extend(known.is_none().then(|| original.to_owned()));
                    text.replace_range(range, &word(number));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn first_unknown(&self, text: &str) -> Option<std::ops::Range<usize>> {
        let up_to = |start: usize, end: char| Some(start..start + text[start..].find(end)? + 1);
        let is_unknown =
            |start: &usize| names_in(&text[*start..]).next().is_some_and(|name| self.unknown.contains(name));
        let variable = text.match_indices("${").map(|(start, _)| start).find(is_unknown);
        variable.and_then(|start| up_to(start, '}')).or_else(|| up_to(text.find(ENCRYPTED)?, ']'))
    }

    /// One of the chart's objects, with each word turned back.
    pub fn restored(&self, manifest: Manifest) -> Result<Manifest, Obstacle> {
        let has_a_word = !self.is_empty() && manifest.text.to_ascii_lowercase().contains(STEM);
        let mut manifest =
            if has_a_word { manifest.rewritten(|object| self.restore_in(object))? } else { manifest };
        manifest.unknown =
            names_in(&manifest.text).filter(|name| self.unknown.contains(*name)).map(str::to_owned).collect();
        Ok(manifest)
    }

    fn restore_in(&self, value: &mut Json) {
        match value {
            Json::Object(entries) => entries.values_mut().for_each(|inner| self.restore_in(inner)),
            Json::Array(items) => items.iter_mut().for_each(|item| self.restore_in(item)),
            Json::String(text) => {
                for (number, original) in self.originals.iter().enumerate() {
                    *text =
                        text.replace(&word(number), original).replace(&word(number).to_uppercase(), original);
                }
            }
            _ => {}
        }
    }
}

fn word(number: usize) -> String {
    format!("{STEM}{number}x")
}

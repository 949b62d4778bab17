//! A HelmRelease's values, in the order in which helm-controller merges them.

use serde_json::{Value as Json, json};

use crate::kubernetes::variables::{ENCRYPTED, has_any, is_encrypted};
use crate::pipeline::Cause;
use crate::platform::{Assignment, Step, Typing, assignments};
use crate::repository::catalog::{Catalog, data_of};
use crate::repository::helm::{Layer, Values};
use crate::repository::manifest::{Manifest, is_true, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::placeholders::Placeholders;
use crate::repository::settings::Use;
use crate::repository::values::{assign, merged, read_values};
use crate::text::quote;
use crate::yaml::{File, Node};

/// A value that is encrypted or not in the repository gets a placeholder. A whole values file cannot.
pub fn gather(release: &Manifest, catalog: &Catalog, purpose: Use) -> Result<Values, Obstacle> {
    let mut inline =
        Some(release.spec().get("values")).filter(|values| values.is_map()).map_or(json!({}), Node::to_json);
    let (mut values, mut secrets, mut unknown) =
        (json!({}), release.secrets.clone(), release.unknown.clone());
    let mut integers = Vec::new();
    for (reference, holder, item) in catalog.named_in(release, "valuesFrom") {
        let (key, is_optional) =
            (stated(item, "valuesKey").unwrap_or("values.yaml"), is_true(item, "optional"));
        let elsewhere = |how: &str| {
            Obstacle::new(Cause::ValuesElsewhere, format!("{reference} of its valuesFrom is {how}"))
        };
        let text = match holder.map(|holder| data_of(holder).remove(key)) {
            Some(Some(Some(text))) => text,
            Some(None) if is_optional => continue,
            Some(None) => {
                return Err(Obstacle::fails(format!(
                    "{reference} of its valuesFrom has no key {}",
                    quote(key)
                )));
            }
            // The cluster may have it all the same, so no report may rest on its absence.
            None if is_optional && purpose == Use::Printing => continue,
            _ if stated(item, "targetPath").is_some() => format!("{ENCRYPTED}]"),
            Some(Some(None)) => return Err(elsewhere("encrypted")),
            None if is_optional => return Err(elsewhere("optional, and not in the repository")),
            None => return Err(elsewhere("not in the repository").for_lack_of(&reference)),
        };
        let (of_holder, is_hidden) =
            (holder.map(|one| one.secrets.clone()).unwrap_or_default(), is_encrypted(&text));
        unknown.extend(holder.into_iter().flat_map(|holder| holder.unknown.iter().cloned()));
        let is_secret = !is_hidden && (reference.kind == "Secret" || of_holder.occur_in(&text));
        secrets.add_all(&of_holder);
        if is_secret && reference.kind == "Secret" {
            secrets.add_text(&text);
        }
        let shown = format!("the key {} of {reference}", quote(key));
        let Some(path) = stated(item, "targetPath") else {
            values = merged(values, &read_values(text.as_bytes(), &shown)?);
            continue;
        };
        let assignments =
            as_assignments(path, &text, is_true(item, "literal") || is_hidden || has_any(&text)).ok_or_else(
                || {
                    Obstacle::fails(format!(
                        "{shown} is no value that Helm's --set takes; with `literal: true`, any text is"
                    ))
                },
            )?;
        let before = values.clone();
        values = merged(values, &inline);
        for assignment in &assignments {
            if reaches_inline(&assignment.path, &before, &inline) {
                assign(&mut inline, assignment);
            }
            assign(&mut values, assignment);
            if is_secret {
                secrets.add_values(&assignment.value.to_json());
            }
        }
        // A `targetPath` gives an integer, which a values file cannot.
        if text.parse::<i64>().is_ok() && !is_secret {
            integers.extend(assignments.into_iter().map(|assignment| (assignment, format!("{path}={text}"))));
        }
    }
    let mut merged = merged(values, &inline);
    let has_won = |Assignment { path, value }: &Assignment| {
        let last = path.iter().fold(&merged, |place, step| match step {
            Step::Key(key) => &place[key.value.as_str()],
            Step::Index(index) => &place[index],
        });
        last.is_i64() && *last == value.to_json()
    };
    integers.retain(|(assignment, _)| has_won(assignment));
    let integers = integers.into_iter().map(|(_, written)| written).collect();
    let placeholders = Placeholders::put_into(&mut merged, unknown)?;
    Ok(Values { layers: vec![Layer::Map(merged)], integers, secrets, placeholders })
}

/// Flux hands `path=text` to the parser of Helm's `--set`, or of `--set-string` if the text is quoted.
fn as_assignments(path: &str, text: &str, is_literal: bool) -> Option<Vec<Assignment>> {
    let is_quoted = ['\'', '"'].iter().any(|&mark| text.starts_with(mark) && text.ends_with(mark));
    let (value, typing) = if is_literal {
        (text.chars().flat_map(|c| ['\\', c]).collect(), Typing::AllText)
    } else if is_quoted {
        (text.trim_matches(['\'', '"']).to_owned(), Typing::AllText)
    } else {
        (text.to_owned(), Typing::Guessed)
    };
    assignments(File { id: 0, name: "", text: &format!("{path}={value}") }, typing).ok()
}

/// The inline values are merged last, so they usually outrank a `targetPath`. But helm-controller does not
/// copy an inline list, or an inline map that the values `before` lack. An assignment into one of those
/// changes the inline values too, and so wins.
fn reaches_inline(path: &[Step], mut before: &Json, mut inline: &Json) -> bool {
    for pair in path.windows(2) {
        let [Step::Key(key), next] = pair else { break };
        (before, inline) = (&before[key.value.as_str()], &inline[key.value.as_str()]);
        match (inline, next) {
            (Json::Array(items), Step::Index(index)) => return *index < items.len(),
            (Json::Object(_), _) if before.is_object() => {}
            _ => return inline.is_object(),
        }
    }
    false
}

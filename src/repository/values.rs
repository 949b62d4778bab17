//! Reading the YAML of a file, and merging values as Helm does.

use serde_json::{Value as Json, json};

use super::obstacle::Obstacle;
use crate::pipeline::Source;
use crate::platform::{Assignment, Step};
use crate::yaml::{Node, parse, split};

/// The documents of a file that are not empty.
pub fn documents(content: &[u8], name: &str) -> Result<Vec<Node>, Obstacle> {
    let source = Source::new(name, content).map_err(|error| Obstacle::fails(error.to_string()))?;
    let file = source.as_file(0);
    let roots = split(file.text).map(|range| Ok(parse(file, range)?.root));
    roots.filter(|root| !root.as_ref().is_ok_and(Node::is_null)).collect()
}

/// The first document of a values file. The error quotes nothing of it, since it may be a Secret's.
pub fn read_values(content: &[u8], name: &str) -> Result<Json, Obstacle> {
    let invalid = || Obstacle::fails(format!("{name} does not hold a YAML map"));
    let source = Source::new(name, content).map_err(|_| invalid())?;
    let file = source.as_file(0);
    let mut documents = split(file.text).map(|range| parse(file, range).map(|document| document.root));
    match documents.find(|document| !document.as_ref().is_ok_and(Node::is_null)) {
        None => Ok(json!({})),
        Some(Ok(values)) if values.is_map() => Ok(values.to_json()),
        Some(_) => Err(invalid()),
    }
}

/// Maps are merged key by key, and anything else is replaced. A null stays, for Helm to act on.
pub fn merged(under: Json, over: &Json) -> Json {
    let (Json::Object(mut entries), Some(over)) = (under, over.as_object()) else { return over.clone() };
    for (key, value) in over {
        let entry = entries.entry(key).or_insert(Json::Null);
        *entry = merged(entry.take(), value);
    }
    entries.into()
}

/// Sets one value, as Helm's `--set` does.
pub fn assign(mut place: &mut Json, Assignment { path, value }: &Assignment) {
    for step in path {
        place = match step {
            Step::Key(key) => {
                if !place.is_object() {
                    *place = json!({});
                }
                &mut place[key.value.as_str()]
            }
            Step::Index(index) => {
                let mut items = place.as_array_mut().map(std::mem::take).unwrap_or_default();
                items.resize(items.len().max(index + 1), Json::Null);
                *place = items.into();
                &mut place[index]
            }
        };
    }
    *place = value.to_json();
}

//! What the API server would refuse in an object, as far as we read it.

mod rules;
mod shape;
mod shapes;

use self::shape::Inspection;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, Type};
use crate::text::{join, quote};
use crate::yaml::{Head, Loc, Node};

/// Each message goes on from the object's name.
pub(super) fn refusals(kind: Kind, object: &Node) -> Vec<Draft> {
    let mut inspection = Inspection::default();
    let version =
        object.get("apiVersion").as_str().and_then(|whole| whole.rsplit('/').next()).unwrap_or_default();
    shapes::of_object(kind, version).into_iter().for_each(|shape| inspection.hold(object, shape));
    inspection.drafts.extend(unserved_version(kind, version, object.get("apiVersion").at));
    inspection.drafts
}

fn unserved_version(kind: Kind, version: &str, at: Loc) -> Option<Draft> {
    if kind.versions().is_empty() || kind.versions().contains(&version) {
        return None;
    }
    let message = format!("would be refused by the API server: its kind has no version {}", quote(version));
    Some(Draft::new(Code::InvalidObject, at, message).help(format!("write one of {}", join(kind.versions()))))
}

/// For an object whose `kind` or `apiVersion` is a slip for one that we know. No rule reads such an object.
pub fn slip_in_type(object: &Node) -> Option<Draft> {
    let head = Head::of(object);
    let meant = Type::of(head).meant()?;
    let (field, help) = if meant.group == head.group() {
        ("kind", format!("write `kind: {}`", meant.kind))
    } else if let Some(kind) = meant.as_kind() {
        ("apiVersion", format!("write `apiVersion: {}` and `kind: {kind}`", kind.head().api_version))
    } else {
        ("apiVersion", format!("the kind {} is in the group {}", meant.kind, quote(meant.group)))
    };
    let name = object.path("metadata.name").as_str().unwrap_or_default();
    let message = format!(
        "the object {} would be refused by the API server: there is no kind {} in {}",
        quote(name),
        quote(head.kind),
        quote(head.api_version)
    );
    Some(
        Draft::new(Code::InvalidObject, object.get(field).at.or(object.at.hidden()), message)
            .help(help)
            .stops(Scope::ReportsOnly(None)),
    )
}

//! What a fitted route gets: its references, and the spec of the ListenerSet for each hostname.

use crate::cluster::Object;
use crate::decide::Context;
use crate::kubernetes::Listener;
use crate::yaml::Node;
use serde::Serialize;
use serde_json::Value as Json;
use serde_json::json;

use super::gateway::ListenerSpec;
use super::references::Reference;
use crate::decide::Fit;
use crate::kubernetes::{Kind, ParentId, ParentKind};
use crate::yaml::ListEdit;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListenerSetSpec<'a> {
    parent_ref: Reference<'a>,
    pub(super) listeners: Vec<ListenerSpec<'a>>,
}

impl<'a> ListenerSetSpec<'a> {
    pub fn new(listeners: &'a [Listener], gateway: ParentId<'a>) -> Self {
        Self {
            parent_ref: Reference::to(Kind::Gateway, Some(gateway.namespace), gateway.name),
            listeners: listeners.iter().map(ListenerSpec::new).collect(),
        }
    }
}

pub fn parent_refs(fit: &Fit) -> ListEdit {
    let written = |reference: &crate::cluster::ParentRef| {
        let id = reference.id(&fit.route.namespace);
        let namespace =
            (id.kind == ParentKind::Gateway || id.namespace != fit.route.namespace).then_some(id.namespace);
        json!(
            Reference::to(id.kind.kind(), namespace, id.name)
                .pinned((reference.section_name(), reference.port))
        )
    };
    ListEdit {
        key: "parentRefs",
        removed: fit.replaced.clone(),
        added: fit.references.iter().map(written).collect(),
    }
}

/// A route or a ReferenceGrant that an Ingress is converted into, with the parentRefs that fitting gave it.
pub fn converted(cx: Context, object: &Object) -> Json {
    let json = object.content.whole().map(Node::to_json).unwrap_or_default();
    cx.fits.of(object).into_iter().fold(json, |json, fit| parent_refs(fit).applied_to(json))
}

//! One object of a kind that is read.

use std::fmt;

use super::{Kind, Route, shape};
use crate::findings::{Code, Draft};
use crate::marks;
use crate::stream::{Entry, Head, Loc, Located, Node, Place};
use crate::text::Str;

/// Where an object came from. A later one outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Read and never written.
    State,
    Input,
    /// What `plan` lays over the input.
    Change,
}

#[derive(Debug)]
pub struct Object {
    pub kind: Kind,
    /// Empty if the kind has none, or if nothing says which it is.
    pub namespace: Str,
    pub name: Str,
    /// Where its name stands.
    pub at: Loc,
    pub place: Place,
    pub origin: Origin,
    /// Null for a route that is only read: there are too many to keep whole.
    pub node: Node,
    /// Empty unless this is a route.
    pub route: Route,
    /// Raised only if the object turns out to decide something.
    pub flaws: Vec<Draft>,
    pub repeated_key: Option<Box<Entry>>,
    allowed: Vec<Code>,
}

impl Object {
    pub fn new(kind: Kind, node: &Node, place: Place, origin: Origin) -> Self {
        let metadata = node.get("metadata");
        let text = |key| Str::from(metadata.get(key).as_str().unwrap_or_default());
        let allowed = metadata.get("annotations").get(marks::ALLOW).located();
        Self {
            kind,
            namespace: if kind.is_namespaced() { text("namespace") } else { Str::default() },
            name: text("name"),
            at: metadata.get("name").blame().or(node.get("kind").at),
            place,
            origin,
            node: node.clone(),
            route: if kind.is_route() { Route::read(node.get("spec")) } else { Route::default() },
            flaws: shape::flaws(kind, node),
            repeated_key: None,
            allowed: allowed
                .iter()
                .flat_map(Located::split)
                .filter_map(|code| code.value.parse().ok())
                .collect(),
        }
    }

    pub fn is_input(&self) -> bool {
        self.origin != Origin::State
    }

    pub fn spec(&self, key: &str) -> &Node {
        self.node.get("spec").get(key)
    }

    /// A label that is present and not empty.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.label_node(key).as_str().filter(|value| !value.is_empty())
    }

    pub fn label_node(&self, key: &str) -> &Node {
        self.node.get("metadata").get("labels").get(key)
    }

    pub fn annotation(&self, key: &str) -> &Node {
        self.node.get("metadata").get("annotations").get(key)
    }

    pub fn is_ours(&self) -> bool {
        self.label(marks::MANAGED_BY) == Some(marks::US)
    }

    pub fn is_replica(&self) -> bool {
        self.kind == Kind::Secret && self.label(marks::REPLICA) == Some("true")
    }

    /// Whether it is there only to be read, and leaves the stream.
    pub fn is_consumed(&self) -> bool {
        matches!(self.kind, Kind::ClusterValues | Kind::Snapshot)
            || self.kind == Kind::Tenant && self.annotation(marks::LOCAL_CONFIG).as_str() == Some("true")
    }

    pub fn has_wrong_type(&self) -> bool {
        self.flaws.iter().any(Draft::is_error)
    }

    pub fn owner_references(&self, kind: Kind) -> impl Iterator<Item = &Node> {
        let references = self.node.get("metadata").get("ownerReferences").items();
        references.iter().filter(move |reference| {
            let head = Head::of(reference);
            head.kind == kind.name() && (head.api_version.is_empty() || head.group() == kind.group())
        })
    }

    /// The name of the TenantGateway that controls it in the cluster.
    pub fn controller(&self) -> Option<&str> {
        self.owner_references(Kind::TenantGateway)
            .find(|reference| reference.get("controller").is_true())?
            .get("name")
            .as_str()
    }

    /// Whether we or Cozystack's controller made it, for whichever Gateway.
    pub fn is_managed(&self) -> bool {
        self.controller().is_some()
            || matches!(self.label(marks::MANAGED_BY), Some(marks::US | marks::CONTROLLER))
    }

    /// The Gateway that a managed object says it belongs to.
    pub fn stated_owner(&self) -> Option<&str> {
        self.controller().or_else(|| self.label(marks::TENANT_GATEWAY).filter(|_| self.is_managed()))
    }

    /// Whether it is one of the three forms that ask for a Gateway, or could.
    pub fn is_request_form(&self) -> bool {
        match self.kind {
            Kind::Tenant | Kind::TenantGateway => true,
            Kind::Gateway => {
                !self.annotation(marks::APEX).is_null()
                    || self.is_managed() && self.stated_owner().is_none_or(|owner| owner == self.name)
            }
            _ => false,
        }
    }

    /// `draft`, silenced if this object's annotation says so.
    pub fn filter(&self, mut draft: Draft) -> Draft {
        draft.is_allowed_there |= self.allowed.contains(&draft.code);
        draft
    }

    /// `draft`, as a finding about this object for the tenant in `namespace`.
    pub fn own(&self, draft: Draft, namespace: &str) -> Draft {
        let mut draft = self.filter(draft.tenant(namespace));
        draft.is_about_state = !self.is_input();
        draft
    }
}

/// `Kind namespace/name`.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {:.253}{slash}{:.253}", self.kind, self.namespace.as_str(), self.name.as_str())
    }
}

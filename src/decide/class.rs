//! The allowlist, and the publishing tenant's guard.

use crate::findings::{Code, Draft};
use crate::fleet::{Class, Request};
use crate::names;
use crate::stream::{Loc, Located};
use crate::text::{Str, join, near_miss, quote};
use crate::values::{Key, Values};

#[derive(Clone, Debug)]
pub struct ResolvedClass {
    pub name: Str,
    pub at: Loc,
    pub is_pinned: bool,
    pub is_edge: bool,
}

impl ResolvedClass {
    /// By name alone, so that the output does not depend on which facts are at hand.
    pub fn is_named_cilium(&self) -> bool {
        self.name == "cilium" || self.name.starts_with("cilium-")
    }
}

/// The class asked for, even if it is refused, so that the mode's errors are found too.
pub fn resolve(request: &Request, values: &Values, drafts: &mut Vec<Draft>) -> Option<ResolvedClass> {
    let (class, is_pinned) = match &request.class {
        Class::Pinned(class) => (class, true),
        Class::Default => (&values.get(Key::ClassName).text, false),
        Class::Unreadable => return None,
    };
    if class.value.is_empty() {
        return None;
    }
    let fault = if is_pinned { judge(&request.namespace, &request.namespace, class, values) } else { None };
    let invalid = || {
        let message = format!("{} is not a valid name for a GatewayClass", quote(&class.value));
        (!names::is_name(&class.value))
            .then(|| Draft::new(Code::InvalidName, class.at, message).help(names::NAME_RULE))
    };
    drafts.extend(fault.or_else(invalid).map(|fault| request.own(fault)));
    Some(ResolvedClass {
        name: class.value.clone(),
        at: class.at,
        is_pinned,
        is_edge: values.is_edge(&class.value),
    })
}

/// Why `asker`, in `namespace`, may not name `class`, if it may not.
pub fn judge(asker: &str, namespace: &str, class: &Located, values: &Values) -> Option<Draft> {
    let (default, name) = (values.text(Key::ClassName), quote(&class.value));
    // A default that cannot be read has its own error, and leaves nothing to compare with.
    if default.is_empty() {
        return None;
    }
    if class.value != default && !values.lists(Key::SelectableClasses, &class.value) {
        let allowed: Vec<&str> = values.allowed_classes().iter().map(|class| class.value.as_str()).collect();
        let message = format!(
            "{asker:.600} asks for the class {name}, which tenants may not select; allowed: {}",
            join(&allowed)
        );
        let draft =
            Draft::new(Code::ClassNotSelectable, class.at, message).subject(format!("{asker} {name}"));
        return Some(match near_miss(&class.value, allowed) {
            Some(meant) => {
                draft.help(format!("did you mean {meant}? Otherwise {}", Code::ClassNotSelectable.help()))
            }
            None => draft,
        });
    }
    let ends = |class| if values.is_edge(class) { "at an edge" } else { "at the Gateway" };
    (values.is_publisher(namespace) && ends(&class.value) != ends(default)).then(|| {
        let message = format!(
            "the publishing tenant {namespace} asks for the class {name}, which ends TLS {}, while the \
             ClusterIssuers follow the default class {}, which ends it {}",
            ends(&class.value),
            quote(default),
            ends(default)
        );
        Draft::new(Code::PublishingClassMismatch, class.at, message).subject(format!("{asker} {name}"))
    })
}

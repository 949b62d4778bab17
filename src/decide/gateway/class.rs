//! The class that a request lands on, and the findings of the class rule.

use std::fmt::Display;

use crate::cluster::{Class, Request};
use crate::decide::Context;
use crate::decide::design::ResolvedClass;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, syntax};
use crate::policy::ClassViolation;
use crate::text::{join, near_miss, quote};
use crate::yaml::Located;

/// The class that the request lands on. A class that is refused is returned too, so that the errors of
/// its mode are reported in the same run.
pub fn resolve_class(cx: Context, request: &Request, drafts: &mut Vec<Draft>) -> Option<ResolvedClass> {
    let (class, is_pinned) = match &request.class {
        Class::Pinned(class) => (class, true),
        Class::Default => (cx.platform.classes.default.as_ref()?, false),
        Class::Unreadable => return None,
    };
    if is_pinned && let Some(error) = class_violation(cx, &request.namespace, &request.namespace, class) {
        drafts.push(request.about(error));
    } else if !syntax::is_name(&class.value) {
        let message = format!("{} is not a valid name for a GatewayClass", quote(&class.value));
        drafts.push(request.about(Draft::new(Code::InvalidName, class.at, message).help(syntax::NAME_RULE)));
    }
    if !is_pinned {
        drafts.extend(unmeant_change_of_class(cx, request, class).map(|error| request.about(error)));
    }
    let is_edge = cx.platform.classes.is_edge(&class.value);
    Some(ResolvedClass { name: class.value.clone(), at: class.at, is_pinned, is_edge })
}

/// The error for a Gateway that the registry takes over, and would move to the default class only because
/// the values name none. That could put an internal Gateway on a public address.
fn unmeant_change_of_class(cx: Context, request: &Request, default: &Located) -> Option<Draft> {
    let stated = request.stated?;
    let live = cx.cluster.inventory.live(Kind::Gateway, &request.namespace, &request.name)?;
    let class =
        live.body.class()?.1.as_str().filter(|class| !live.is_managed() && *class != default.value)?;
    let message = format!(
        "{live} runs on the class {}, and {stated} names none, so it would move to the default, {}",
        quote(class),
        quote(&default.value)
    );
    Some(
        Draft::new(Code::InvalidValue, stated.at, message).help("state the gatewayClass that it should have"),
    )
}

/// The error for a class that tenants in `namespace` may not name. `asker` is how the message calls whoever named it.
pub fn class_violation(cx: Context, asker: impl Display, namespace: &str, class: &Located) -> Option<Draft> {
    let rule = cx.class_rule();
    let violation = rule.judge(namespace, &class.value)?;
    let (asker, name) = (asker.to_string(), quote(&class.value));
    let draft = match violation {
        ClassViolation::NotSelectable => {
            let allowed = join(rule.selectable(namespace));
            let message = format!(
                "{asker:.600} asks for the class {name}, which tenants may not select; allowed: {allowed}"
            );
            let draft = Draft::new(Code::ClassNotSelectable, class.at, message);
            match near_miss(&class.value, rule.selectable(namespace)) {
                Some(meant) => draft.did_you_mean(meant),
                None => draft,
            }
        }
        ClassViolation::EndsTlsElsewhere => {
            let classes = &cx.platform.classes;
            let default = classes.default_name()?;
            let ends = |class| if classes.is_edge(class) { "at an edge" } else { "at the Gateway" };
            let message = format!(
                "the publishing tenant {namespace} asks for the class {name}, which ends TLS {}, while the \
                 ClusterIssuers follow the default class {}, which ends it {}",
                ends(&class.value),
                quote(default),
                ends(default)
            );
            Draft::new(Code::PublishingClassMismatch, class.at, message)
        }
    };
    Some(draft.subject(format!("{asker} {name}")))
}

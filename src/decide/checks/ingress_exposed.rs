//! Routes that would serve the paths of a protected Ingress to everyone.

use crate::cluster::Object;
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::serving::{Exposure, Heirs, settings_of};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::Kind;
use crate::kubernetes::ingress_annotations::purpose_of;
use crate::text::quote;

/// For the routes that this run converts. Those of one Ingress can also get the requests for a path of another.
///
/// By listing an annotation in `ignoreAnnotations`, the operator has accepted its loss. But that list holds for every
/// Ingress, so it opens no site that is protected now, and none for which a snapshot shows that it would have no policy.
pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let inventory = &cx.cluster.inventory;
    let is_protected =
        |ingress: &Object| settings_of(ingress).any(|(_, purpose)| purpose.protection.is_some());
    let protected =
        Vec::from_iter(inventory.of_kind(Kind::Ingress).iter().copied().filter(|one| is_protected(one)));
    if cx.conversions.by_place.is_empty() || protected.is_empty() {
        return;
    }
    let heirs = Heirs::new(&decision.after);
    for ingress in protected {
        let Object { namespace, name, .. } = ingress;
        let is_live = inventory.live(Kind::Ingress, namespace, name).is_some_and(is_protected);
        let was_input =
            cx.earlier.is_some_and(|earlier| earlier.inventory.get(Kind::Ingress, namespace, name).is_some());
        let is_accepted = |one: &Exposure| {
            cx.conversions.of(ingress).is_some() && cx.platform.ingresses.ignores(&one.annotation.key)
        };
        for exposure in heirs.exposures(ingress).iter().filter(|one| one.route.comes_from_an_ingress()) {
            let does_harm = is_live || inventory.is_complete(Kind::Ingress) || !is_accepted(exposure);
            drafts.push(
                finding(cx, exposure)
                    .harms_if(does_harm && !is_retired(cx, exposure))
                    .only_warns_if(!does_harm && !was_input),
            );
        }
    }
}

fn is_retired(cx: Context, exposure: &Exposure) -> bool {
    cx.is_retired(Some(&exposure.host), Some(exposure.route))
}

pub fn finding(cx: Context, exposure: &Exposure) -> Draft {
    let Exposure { ingress, host, path, annotation, protection, route } = exposure;
    let message = format!(
        "{route} would serve {host}{path:.200} without {}, which {ingress} has by the annotation {}",
        protection.in_words(),
        quote(&annotation.key)
    );
    let advice = purpose_of(&annotation.key).map_or("", |purpose| purpose.advice);
    let help = format!(
        "first {advice}. Its targetRefs need `{{group: {}, kind: {}, name: {}}}`. \
         If the site is meant to be open, remove the annotation from the Ingress first",
        route.kind.group(),
        route.kind,
        route.name
    );
    let draft = Draft::new(Code::PolicyDetached, route.at, message).help(help).breaks([host.as_str()]);
    route.apply_allow(draft).only_warns_if(is_retired(cx, exposure)).stops(Scope::tenant(&route.namespace))
}

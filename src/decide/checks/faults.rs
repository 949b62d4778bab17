//! Listeners that cannot serve as they are written, and what the class's controller does not support.

use std::fmt::Display;

use super::flaws;
use crate::cluster::references::Id;
use crate::decide::serving::{Cause, Fault, Flaw, HeldListener, Lack, Routing};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Feature, Listener, ROUTE_KINDS};
use crate::text::{join, quote};

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    for held in routing.entry.every_listener().filter(|held| !held.has_lost_a_conflict()) {
        for fault in routing.faults_of_listener(held) {
            let is_ours = held.parent.design().is_some();
            // `class-lacks-tlsroute` tells of that.
            if is_ours && matches!(fault.cause, Cause::Lacks(Lack { feature: Feature::Passthrough, .. })) {
                continue;
            }
            let is_rejected = matches!(fault.cause, Cause::Overlaps(_) | Cause::Lacks(_));
            let draft = of_listener(routing, held, &fault)
                .harms_if(is_ours && is_rejected)
                .only_warns_if(!fault.is_certain);
            let hostnames = routing.names_on(held).filter(|_| fault.is_certain);
            drafts.push(held.parent.about(draft.breaks(hostnames)));
        }
    }
    let cx = routing.serving.cx();
    for attachment in routing.attachments() {
        for lack in routing.lacks_of_route(attachment) {
            let route = attachment.route();
            let draft = lacking(routing, route, lack).breaks(attachment.shown_name());
            drafts.push(attachment.on.parent.about_route(cx, route, draft));
        }
    }
    if let Some((gateway, at)) = routing.entry.gateway().zip(routing.client_validation_at)
        && let Some(lack) = routing.lack_of(Feature::ClientValidation, || at)
    {
        let ending_tls = routing.entry.listeners().filter(|held| held.listener.certificate.is_some());
        let draft =
            lacking(routing, gateway, lack).breaks(ending_tls.flat_map(|held| routing.names_on(held)));
        drafts.push(gateway.about(draft.harms_if(lack.is_certain)));
    }
}

/// `user` is what uses the feature.
fn lacking(routing: &Routing, user: impl Display, Lack { feature, at, is_certain }: Lack) -> Draft {
    let class = quote(routing.entry.class().unwrap_or_default());
    let used = feature.description();
    let message = match feature.listed_as().filter(|_| !is_certain) {
        Some(name) => format!(
            "{user} uses {used}, and the class {class} does not list {name} among its supported features"
        ),
        None => format!("the class {class} does not support {used}, which {user} uses"),
    };
    Draft::new(Code::NotSupported, at, message).help(feature.advice()).only_warns_if(!is_certain)
}

fn of_listener(routing: &Routing, held: HeldListener, fault: &Fault) -> Draft {
    let draft = |problem: String, help: String| {
        Draft::new(fault.code(), fault.at, format!("{held} {problem}")).help(help)
    };
    match &fault.cause {
        Cause::UnknownProtocol(written, meant) => draft(
            format!("has the protocol {}, which Gateway API does not know, so it serves nothing", quote(&written.value)),
            meant.map_or("write HTTP, HTTPS, TLS, TCP or UDP".into(), |meant| format!("write `protocol: {}`", meant.name())),
        ),
        Cause::NoCertificate => draft(
            "is for HTTPS and names no certificate, so it serves nothing".into(),
            "add `tls: {certificateRefs: [{name: SECRET}]}`; if the controller finds certificates by itself, allow this finding".into(),
        ),
        Cause::UnfitKind(kind) => {
            let effect = if fault.is_certain { "it serves nothing" } else { "its status says InvalidRouteKinds" };
            let fitting = join(ROUTE_KINDS.iter().map(|route| route.kind).filter(|&kind| held.listener.carries(kind)));
            draft(
                format!("lists the kind {}, which {} cannot carry, so {effect}", quote(&kind.value), held.listener.protocol.name()),
                format!("list only kinds that fit ({fitting}), or remove allowedRoutes.kinds"),
            )
        }
        Cause::BadSelector => draft(
            "admits namespaces by a selector that is missing or does not parse, so it serves nothing".into(),
            "write a selector whose operators are In or NotIn with values, or Exists or DoesNotExist without; case matters".into(),
        ),
        Cause::NotASecret(reference) => {
            flaws::finding(Id::from(held.parent.id), reference, &Flaw::WrongType, "that listener serves nothing")
        }
        Cause::Lacks(lack) if lack.feature == Feature::ListenerSets => lacking(routing, held.parent, *lack).moved_to(held.parent.at()),
        Cause::Lacks(lack) => lacking(routing, held, *lack),
        Cause::Overlaps(rival) => overlap(routing, held, *rival, fault),
    }
}

/// All such listeners of one Gateway share a finding.
fn overlap(routing: &Routing, held: HeldListener, rival: HeldListener, fault: &Fault) -> Draft {
    let (passing, ending) = if held.listener.passes_tls_through() { (held, rival) } else { (rival, held) };
    let names =
        |listener: &Listener| listener.hostname.as_ref().map_or("every name".into(), ToString::to_string);
    let message = format!(
        "on the class {}, {} ends TLS for {} and passes {} through on the same port, and Cilium drops both listeners",
        quote(routing.entry.class().unwrap_or_default()),
        routing.entry.id,
        names(ending.listener),
        names(passing.listener)
    );
    let help = match passing.parent.design().filter(|_| passing.is_derived()) {
        Some(design) if routing.serving.cx().platform.is_publisher(&design.request.namespace) => {
            "set `publishing.certificates.solver: http01` and name no wildcard Secret, so that each name has a listener \
             of its own; or keep the wildcard, and take api, vm-exportproxy and cdi-uploadproxy out of publishing.exposedServices"
        }
        Some(_) => {
            "use the solver http01 and no wildcard Secret, or another class, or drop the passthrough services"
        }
        None => {
            "give the passthrough listener another port or another Gateway, or give each HTTPS listener an exact hostname"
        }
    };
    Draft::new(fault.code(), passing.at(), message).help(help).subject(routing.entry.id.to_string())
}

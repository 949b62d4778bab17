//! The words for a reference that leads nowhere, whatever it is for.

use crate::cluster::references::{Id, Need, Reference};
use crate::decide::serving::{Absence, Evidence, Flaw};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, Protocol, Type};
use crate::text::{join_some, near_miss, quote};
use crate::yaml::Loc;

/// The finding says that `from` does something with the target, what is wrong with that target, and then `effect`.
pub fn finding(from: Id, reference: &Reference, flaw: &Flaw, effect: &str) -> Draft {
    let (need, target) = (reference.need, reference.target(from.namespace));
    let draft = |at, fault: &str| {
        let message = format!("{from} {} the {target}, {fault}, so {effect}", verb(from, need));
        Draft::new(flaw.code(from, need), at, message)
    };
    match flaw {
        Flaw::NotGranted => not_granted(from, target, reference.at, effect),
        Flaw::Missing(absence) => {
            let draft =
                draft(place(target, absence, reference.at, reference.namespace_at()), why_absent(absence));
            advised(
                draft.help(format!("correct the reference, or create the {target}")),
                from,
                target,
                absence,
            )
        }
        Flaw::OutOfReach => draft(reference.namespace_at(), "which is not in the policy's own namespace")
            .help(format!(
                "move the policy into the namespace {:.63}, and remove the namespace from its target",
                target.namespace
            )),
        Flaw::WrongType => {
            let fault = match target.of_type.meant().filter(|meant| meant.kind == target.of_type.kind) {
                Some(meant) => {
                    format!("whose group is {}, and not {}", quote(meant.group), quote(target.of_type.group))
                }
                None => format!("and that field takes no object of the kind {}", quote(target.of_type.kind)),
            };
            draft(reference.type_at(), &fault).help(right_type(need, target.of_type))
        }
        Flaw::LacksPort { port, protocol, has } => {
            let protocol = protocol.name();
            let help = match join_some(has) {
                ports if ports.is_empty() => format!("give the Service a {protocol} port of that number"),
                ports => format!("name a port that the Service has ({ports}); a targetPort does not count"),
            };
            draft(reference.port_at, &format!("which has no {protocol} port {port}")).help(help)
        }
        Flaw::LacksSection(has) => {
            let section = reference.section().map_or("", |section| &section.value);
            let part = match target.of_type.as_kind() {
                Some(Kind::Service) => "port",
                Some(kind) if kind.is_route() => "rule",
                _ => "listener",
            };
            let otherwise =
                if need == Need::Backend { "write the port's number" } else { "remove the sectionName" };
            let help = match join_some(has) {
                names if names.is_empty() => format!("give the {part} that name, or {otherwise}"),
                names => format!("write the name of one of its {part}s ({names}), or {otherwise}"),
            };
            let at = reference.section().map_or(reference.at, |section| section.at);
            let draft = draft(at, &format!("which has no {part} named {}", quote(section))).help(help);
            near_miss(section, has.iter().map(|name| name.as_str()))
                .into_iter()
                .fold(draft, Draft::did_you_mean)
        }
    }
}

fn verb(from: Id, need: Need) -> &'static str {
    match need {
        Need::Parent | Need::SolverParent => "attaches to",
        Need::Class => "has",
        Need::Backend if carries_requests(from) => "sends requests to",
        Need::Backend => "sends connections to",
        Need::Mirror => "mirrors requests to",
        Need::Authorizer => "has its requests authorised by",
        Need::Filter => "applies",
        Need::Certificate => "ends TLS with",
        Need::ClientCa => "checks its clients' certificates against",
        Need::ClientCertificate => "shows its backends",
        Need::PolicyTarget => "is for",
        Need::Issuer | Need::PolicyBackend | Need::PolicyData => "needs",
    }
}

pub fn carries_requests(route: Id) -> bool {
    route.of_type.as_kind().is_some_and(|kind| kind == Kind::Ingress || Protocol::Https.carries(kind))
}

/// It follows the object's name and a comma.
pub fn why_absent(absence: &Absence) -> &'static str {
    match absence.evidence {
        Evidence::Listed => "which does not exist",
        Evidence::Removed => "which does not exist after this change",
        Evidence::Replaced | Evidence::Slip | Evidence::Unwritten => "which is nowhere in the input",
    }
}

/// The line of the reference's name, or that of its namespace if the name is right.
pub fn place(target: Id, absence: &Absence, name_at: Loc, namespace_at: Loc) -> Loc {
    let is_elsewhere = absence
        .meant
        .as_ref()
        .is_some_and(|meant| meant.name == target.name && meant.namespace != target.namespace);
    if is_elsewhere { namespace_at } else { name_at }
}

/// Adds to the draft's help what was probably meant, and how to show that the target does exist.
pub fn advised(draft: Draft, from: Id, target: Id, absence: &Absence) -> Draft {
    let mut draft = match absence.meant.as_ref().map(|meant| meant.id()) {
        Some(meant) if meant.namespace == target.namespace => draft.did_you_mean(meant.name),
        Some(meant) if meant.namespace == from.namespace => draft.did_you_mean(&format!("the {meant}")),
        Some(meant) if from.of_type.as_kind().is_none() && draft.code == Code::PolicyTargetMissing => {
            draft.help(format!("there is a {meant}; if that is meant, move the policy into its namespace"))
        }
        Some(meant) => {
            let help = format!(
                "there is a {meant}; if that is meant, put the two into one namespace, or name its namespace in the \
                 reference and add a ReferenceGrant there; otherwise {}",
                draft.help
            );
            draft.help(help)
        }
        None => draft,
    };
    if !matches!(absence.evidence, Evidence::Listed | Evidence::Removed) {
        let help = format!(
            "{}; if it comes from elsewhere, pass its manifest or a snapshot with --state",
            draft.help
        );
        draft = draft.help(help);
    }
    draft.only_warns_if(absence.is_a_guess)
}

pub fn right_type(need: Need, written: Type) -> String {
    let meant =
        written.meant().filter(|meant| need.is_met_by(*meant)).unwrap_or(need.default_kind().as_type());
    match need {
        Need::Filter if !meant.is_extension() => {
            "name a filter of the class's controller, by its group and its kind".into()
        }
        _ => {
            format!("write `group: \"{}\", kind: {}`, with the name of that object", meant.group, meant.kind)
        }
    }
}

pub fn not_granted(from: Id, target: Id, at: Loc, effect: &str) -> Draft {
    let message = format!(
        "{from} refers to the {target}, and no ReferenceGrant in that namespace allows it, so {effect}"
    );
    let help = format!(
        "create a ReferenceGrant in {:.253} with `from: [{{group: {:.253}, kind: {:.63}, namespace: {:.253}}}]` \
         and `to: [{{group: \"{:.253}\", kind: {:.63}, name: {:.253}}}]`",
        target.namespace,
        from.of_type.group,
        from.of_type.kind,
        from.namespace,
        target.of_type.group,
        target.of_type.kind,
        target.name
    );
    Draft::new(Code::RefNotPermitted, at, message).help(help)
}

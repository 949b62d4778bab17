//! Certificates whose issuer does not exist.

use super::flaws;
use crate::cluster::references::{Id, Need};
use crate::decide::serving::{Flaw, Order, Orderer, Serving};
use crate::findings::{Code, Draft};
use crate::kubernetes::{IssuerRef, Kind, Type};
use crate::policy::shim;

pub fn check(serving: &Serving, order: &Order, drafts: &mut Vec<Draft>) {
    let (Some(flaw), Some(named)) = (serving.flaw_of_issuer(order), &order.issuer) else { return };
    let (issuer, of_type) = (named.shown(order.namespace), Type::new(&named.group, &named.kind));
    let why = if let Flaw::Missing(absence) = &flaw {
        flaws::why_absent(absence)
    } else {
        "which is of no kind of issuer"
    };
    // All of our Certificates get the same message, and so share one finding.
    let message = match order.by {
        Orderer::Us(..) => format!(
            "the values name the {issuer}, {why}, so the Certificates that use it are neither issued nor renewed"
        ),
        _ => format!("{order} is neither issued nor renewed, because it names the {issuer}, {why}"),
    };
    let draft = Draft::new(Code::IssuerMissing, named.at.or(order.at()), message)
        .harms_if(matches!(order.by, Orderer::Us(..)));
    let draft = match (&flaw, of_type.as_kind()) {
        (Flaw::Missing(absence), Some(kind)) => match absence.meant.as_ref().map(|meant| meant.id()) {
            Some(meant) if meant.name == named.name => {
                draft.help(for_namesake(order, named, meant)).only_warns_if(absence.is_a_guess)
            }
            _ => {
                let target = Id::new(kind, order.namespace, &named.name);
                flaws::advised(draft, target, target, absence)
            }
        },
        _ => draft.help(flaws::right_type(Need::Issuer, of_type)),
    };
    drafts.push(order.about(draft.breaks(serving.users().of_secret(order.namespace, order.secret))));
}

fn for_namesake(order: &Order, named: &IssuerRef, namesake: Id) -> String {
    let is_namespaced = namesake.of_type.as_kind() == Some(Kind::Issuer);
    if is_namespaced && namesake.namespace != order.namespace {
        return format!(
            "there is an {namesake}, but an Issuer signs only in its own namespace; create the {}",
            named.shown(order.namespace)
        );
    }
    let change = match order.by {
        Orderer::Shim(_) if is_namespaced => format!("name it in the annotation {} instead", shim::ISSUER),
        Orderer::Shim(_) => format!("name it in the annotation {} instead", shim::CLUSTER_ISSUER),
        _ => format!("set `kind: {}` in the issuerRef", namesake.of_type.kind),
    };
    format!("if the {namesake} is meant, {change}")
}

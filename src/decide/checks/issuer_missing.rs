//! Certificates whose issuer does not exist.

use crate::cluster::Object;
use crate::decide::serving::{Order, Orderer, Serving, Signer};
use crate::findings::{Code, Draft};
use crate::kubernetes::{IssuerRef, Kind};
use crate::policy::shim;

pub fn check(serving: &Serving, order: &Order, drafts: &mut Vec<Draft>) {
    let (Signer::Missing { namesake }, Some(named)) = (serving.signer_of(order), &order.issuer) else {
        return;
    };
    let issuer = named.shown(order.namespace);
    // All of our Certificates get the same message, and so share one finding.
    let message = match order.by {
        Orderer::Us(..) => format!(
            "the values name the {issuer}, which does not exist, so the Certificates that use it are neither \
             issued nor renewed"
        ),
        _ => format!("{order} is neither issued nor renewed, because the {issuer} does not exist"),
    };
    let mut draft = Draft::new(Code::IssuerMissing, named.at.or(order.at()), message)
        .harms_if(matches!(order.by, Orderer::Us(..)));
    if let Some(namesake) = namesake {
        draft = draft.help(advice(order, named, namesake));
    }
    drafts.push(order.about(draft.breaks(serving.users().of_secret(order.namespace, order.secret))));
}

fn advice(order: &Order, named: &IssuerRef, namesake: &Object) -> String {
    if namesake.kind == Kind::Issuer && namesake.namespace != order.namespace {
        return format!(
            "there is an {namesake}, but an Issuer signs only in its own namespace; create the {}",
            named.shown(order.namespace)
        );
    }
    let change = match (order.by, namesake.kind) {
        (Orderer::Shim(_), Kind::Issuer) => format!("name it in the annotation {} instead", shim::ISSUER),
        (Orderer::Shim(_), _) => format!("name it in the annotation {} instead", shim::CLUSTER_ISSUER),
        (_, kind) => format!("set `kind: {kind}` in the issuerRef"),
    };
    format!("if the {namesake} is meant, {change}")
}

//! The core: [`decide`] turns a platform and a cluster into the desired objects. It is pure.

mod attach;
mod certificate;
mod claims;
mod class;
mod conflicts;
mod context;
mod controller;
mod design;
mod desired;
mod fits;
mod fitting;
mod handwritten;
mod held_back;
mod layout;
mod limits;
mod listeners;
mod live;
mod mode;
pub mod names;
mod namespace_labels;
mod object_errors;
mod other_parents;
mod ownership;
mod rationing;
mod replica;
mod sets;
mod verdict;
mod warnings;

pub use certificate::Certificate;
pub use context::{Context, Emit, Purpose};
pub use design::{Design, Wanted};
pub use desired::{Desired, Gateway, Need, OtherParent, Relabel};
pub use fits::{BroughtSet, Fit, Fits};
pub use fitting::{fit, references_by_route};
pub use mode::{CertMode, Issuer};
pub use ownership::has_derived_name;
pub use sets::is_replaced as is_replaced_set_part;
pub use verdict::Verdict;
pub use warnings::{delete_secrets, unready_reason};

use std::collections::HashSet;

use self::desired::NoGateway;
use crate::cluster::{Author, Object, Request, TenantWithoutGateway};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, ParentId};
use crate::yaml::Entry;

/// For a stream, fails with the entry if an object that decides something repeats a key.
pub fn decide<'a>(cx: Context<'a>) -> Result<Desired<'a>, Box<Entry>> {
    let missing = values_missing(cx);
    let mut drafts: Vec<Draft> = missing
        .iter()
        .chain(&cx.platform.drafts)
        .chain(&cx.cluster.drafts)
        .chain(&cx.fits.drafts)
        .cloned()
        .collect();
    let mut desired = design_gateways(cx, &mut drafts);
    answer_for_fitted_routes(cx, &desired, &mut drafts);
    ownership::check_grant_names(cx, &desired, &mut drafts);
    object_errors::raise(cx, &desired, &mut drafts)?;
    handwritten::judge(cx, &desired, &mut drafts);
    desired.relabelled = namespace_labels::decide(cx, &desired, &mut drafts);
    desired.refuse(cx, drafts.iter().filter(|draft| draft.is_error()));
    desired.replicas = replica::decide(cx, &desired, &mut drafts);
    desired.refuse(cx, drafts.iter().filter(|draft| draft.is_error()));
    attach::judge_routes(cx, &mut desired);
    desired.others = other_parents::judge(cx, &desired);
    let live = |gateway: &Gateway<'a>| live::judge(cx, &desired, gateway, gateway.design.as_ref()?);
    let all_live: Vec<_> = desired.gateways.iter().map(live).collect();
    desired.gateways.iter_mut().zip(all_live).for_each(|(gateway, live)| gateway.live = live);
    conflicts::settle(cx, &mut desired);
    if missing.is_some() {
        // Whatever else was found rests on defaults that may not be the platform's.
        drafts.retain(|draft| matches!(draft.code, Code::ValuesMissing | Code::NamespaceMissing));
    } else {
        warnings::add(cx, &desired, &mut drafts);
    }
    drafts.retain(|draft| cx.answers_for(draft));
    drafts.extend(held_back::ancestors(cx, &desired, &drafts));
    desired.refuse(cx, drafts.iter());
    desired.drafts = drafts;
    Ok(desired)
}

fn design_gateways<'a>(cx: Context<'a>, drafts: &mut Vec<Draft>) -> Desired<'a> {
    let mut owned = ownership::assign(cx);
    let writers = ownership::certificates_by_secret(cx);
    let gateway = |request: &'a Request<'a>| {
        let mut found = Vec::new();
        let drafts = &mut found;
        let owned = owned.get(&request.id()).cloned().unwrap_or_default();
        let class = class::resolve(cx, request, drafts);
        let design = class.as_ref().and_then(|class| layout::design(cx, request, class, drafts));
        if let Some(design) = &design {
            ownership::check(cx, design, &owned, &writers, drafts);
        }
        (Gateway { request, class, design, owned, verdicts: Vec::new(), live: None }, found)
    };
    let (gateways, found) = cx.threads.map_pairs(&cx.cluster.requests.all, gateway);
    drafts.extend(found.into_iter().flatten());
    owned.retain(|&id, _| cx.cluster.requests.position(id).is_none());
    let no_gateway = |tenant: &'a TenantWithoutGateway<'a>| {
        let names = tenant.overruled.iter().map(|form| form.name.as_str()).chain([cx.gateway_name()]);
        let owned = names.filter_map(|name| owned.remove(&ParentId::gateway(&tenant.namespace, name)));
        NoGateway { tenant, owned: owned.flatten().collect() }
    };
    Desired::new(
        &cx.cluster.requests,
        gateways,
        cx.cluster.requests.without_gateway.iter().map(no_gateway).collect(),
    )
}

/// A route cannot be fitted to a refused Gateway, so that Gateway's errors are the release's too.
fn answer_for_fitted_routes(cx: Context, desired: &Desired, drafts: &mut [Draft]) {
    let refused = cx.fits.routes.values().filter_map(|fit| {
        let gateway = desired.gateways.get(fit.gateway)?;
        (fit.references.is_empty() || gateway.design.is_none()).then_some(&gateway.request.namespace)
    });
    let refused: HashSet<_> = refused.collect();
    for draft in drafts.iter_mut().filter(|draft| draft.is_error()) {
        draft.is_about_state &= !draft.tenant.as_ref().is_some_and(|tenant| refused.contains(tenant));
    }
}

fn values_missing(cx: Context) -> Option<Draft> {
    if cx.platform.origin.is_some() {
        return None;
    }
    // Without a namespace these make no request, and would once they had one.
    let asks = |object: &Object| match object.kind {
        Kind::ClusterIssuer => object.is_ours(),
        Kind::ClusterValues => object.body.cluster_values().is_some_and(|spec| spec.policy.is_some()),
        // A report that passed it would read as "its class is allowed".
        Kind::Gateway if cx.purpose == Purpose::Report && handwritten::is_judged(object, cx.platform) => true,
        // Unfitted, it might be served in plain text.
        kind if kind.is_route() => object.annotations().route.fit() == Some(true),
        Kind::Tenant => object.namespace.is_empty() && object.body.tenant().is_some_and(|spec| spec.gateway),
        _ => object.namespace.is_empty() && object.is_request_form(),
    };
    let requests = cx.cluster.requests.all.iter();
    let judged = requests.filter(|request| request.is_rendered || cx.purpose == Purpose::Report);
    let others = cx.cluster.inventory.inputs().filter(|object| asks(object));
    let hooks = cx.cluster.inventory.hooks.iter().copied();
    let others = others.chain(
        hooks.filter(|hook| cx.purpose == Purpose::Report && handwritten::is_judged_hook(hook, cx.platform)),
    );
    let first = judged.map(|request| request.asked_by).chain(others.map(Author::Object)).next()?;
    let message = format!("{first} needs the platform's values, and there are none");
    Some(Draft::new(Code::ValuesMissing, first.at(), message))
}

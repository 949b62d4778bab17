//! What a plan's reader should do before or after the change.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Action, Note, ObjectChange, TenantChange, TenantState};
use crate::cluster::Object;
use crate::decide::{CertMode, DecidedGateway, delete_secrets};
use crate::findings::Code;
use crate::kubernetes::Kind;
use crate::pipeline::Sides;
use crate::platform::Acme;
use crate::report::unread::Unread;
use crate::text::{join_some, printable};

/// Whether the tenant pins the outgoing default class, which is then no longer allowed.
pub fn is_stranded_pin(Sides { before, after }: Sides, namespace: &str) -> bool {
    let old_default = before.cx.platform.classes.default_name().unwrap_or_default();
    let mut classes =
        after.decision.gateways_in(namespace).iter().filter_map(|gateway| gateway.class.as_ref());
    classes.any(|class| class.is_pinned && class.name == old_default)
        && after.cx.class_rule().selectable(namespace).all(|class| class != old_default)
}

pub fn safe_order(old_default: &str) -> String {
    format!(
        "first add {old_default} to gateway.tenantSelectableClasses, or update the tenant; only then change \
         gateway.className"
    )
}

/// Cozystack's own ClusterIssuers, if the change makes their chart drop the pin to the `http` listener.
pub fn repinned_issuers<'a>(Sides { before, after }: Sides<'a>) -> impl Iterator<Item = &'a Object> {
    let moves_to_edge =
        !before.cx.platform.classes.is_default_at_edge() && after.cx.platform.classes.is_default_at_edge();
    let issuers = Acme::ALL
        .into_iter()
        .filter_map(|acme| after.cx.cluster.inventory.get(Kind::ClusterIssuer, "", acme.name()));
    issuers.filter(move |issuer| moves_to_edge && !issuer.is_ours())
}

pub fn advise(sides: Sides, changes: &[ObjectChange], tenants: &[TenantChange]) -> Vec<Note> {
    let Sides { before, after } = sides;
    let tenants_that = |test: &dyn Fn(&TenantChange) -> bool| {
        listed(tenants.iter().filter(|tenant| test(tenant)).map(|tenant| tenant.namespace.as_str()))
    };
    let namespaces_with = |action: Action, kind: Kind, test: &dyn Fn(&str, &str) -> bool| {
        let matching = changes.iter().filter(|change| change.action == action && change.kind == kind.name());
        listed(
            matching
                .filter_map(|one| one.namespace.as_deref().filter(|namespace| test(namespace, &one.name))),
        )
    };
    let mut notes = Vec::new();
    let mut note = |topic, text| notes.push(Note { topic, text, commands: Vec::new() });

    if let Some(names) = tenants_that(&|one| one.starts_failing() && is_stranded_pin(sides, &one.namespace)) {
        let class = before.cx.platform.classes.default_name().unwrap_or_default();
        let order = safe_order(class);
        note(
            "safe-order",
            format!("The old default class, {class}, is named by {names}. To be safe, {order}."),
        );
    }
    if let Some(names) = tenants_that(&TenantChange::starts_failing) {
        note(
            "refused",
            format!(
                "The release starts failing for {names}. Until that is mended, the objects there stay as they are."
            ),
        );
    }
    let was_serving = |namespace: &str, secret: &str| {
        before.cx.platform.certificates.wildcard_name() == Some(secret)
            && before.decision.gateways_in(namespace).iter().any(DecidedGateway::terminates_tls)
    };
    if let Some(names) = namespaces_with(Action::Delete, Kind::Secret, &was_serving) {
        let risk = "The copy of the wildcard Secret may be deleted before the controller has applied the new Gateway.";
        note(
            "secret-window",
            format!("{risk} For that moment, the HTTPS listeners of {names} have no Secret."),
        );
    }
    let is_edge = |state: &TenantState| state.cert_mode == Some(CertMode::Edge.name());
    if let Some(names) = tenants_that(&|tenant| is_edge(&tenant.after) && !is_edge(&tenant.before)) {
        let risk = "Nothing verifies that the edge ends TLS and redirects http to https.";
        note("edge", format!("Only plain HTTP will be served for {names}. {risk}"));
    }
    let is_pinned = |issuer: &&Object| {
        let mut drafts = after.decision.drafts.iter();
        drafts.any(|draft| draft.code == Code::SolverPinMismatch && issuer.content.span().contains(draft.at))
    };
    if let Some(names) = listed(repinned_issuers(sides).filter(is_pinned).map(|issuer| issuer.name.as_str()))
    {
        let text = format!(
            "The solver of {names} names the http listener, which a Gateway on an edge class lacks. Cozystack's chart \
             removes that sectionName under the new values. If you wrote these ClusterIssuers yourself, remove it."
        );
        note("solver-pin", text);
    }
    let waits_for_none = |namespace: &str, _: &str| {
        let mut designs = after.decision.gateways_in(namespace).iter().flat_map(|one| &one.design);
        designs.all(|one| one.waiting.is_none())
    };
    if let Some(names) = namespaces_with(Action::Create, Kind::Certificate, &waits_for_none) {
        let risk = "A listener that has no other certificate serves HTTPS only once its own is issued.";
        note("issuance", format!("New Certificates are ordered in {names}. {risk}"));
    }
    notes.extend(leftovers(changes));
    notes
}

/// None if there are no names.
fn listed<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    Some(join_some(BTreeSet::from_iter(names))).filter(|names| !names.is_empty())
}

pub fn overlay() -> Note {
    let text = "Your files were laid over the present ones, so a key or an object that they lack was not removed. To plan a removal, use --base.";
    Note { topic: "overlay", text: text.into(), commands: Vec::new() }
}

pub fn skipped(unread: &Unread) -> Note {
    let text = format!("Skipped {}.", printable(&unread.to_string()));
    Note { topic: "skipped", text, commands: Vec::new() }
}

fn leftovers(changes: &[ObjectChange]) -> Option<Note> {
    let mut secrets: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for change in changes.iter().filter(|change| change.is_left_over) {
        secrets.entry(change.namespace.as_deref()?).or_default().push(&change.name);
    }
    (!secrets.is_empty()).then(|| Note {
        topic: "leftover-secrets",
        text: "TLS Secrets outlive their Certificates. Once the change has settled, remove them:".into(),
        commands: secrets.into_iter().map(|(namespace, names)| delete_secrets(namespace, names)).collect(),
    })
}

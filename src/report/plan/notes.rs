//! What a plan's reader should do before or after the change.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Action, Note, ObjectChange, TenantChange};
use crate::cluster::Object;
use crate::decide::{DecidedGateway, delete_secrets};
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
    let mut notes = Vec::new();
    let mut note = |topic, namespaces: BTreeSet<&str>, text: &dyn Fn(String) -> String| {
        if !namespaces.is_empty() {
            notes.push(Note { topic, text: text(join_some(namespaces)), commands: Vec::new() });
        }
    };
    let those = |test: &dyn Fn(&TenantChange) -> bool| {
        tenants.iter().filter(|tenant| test(tenant)).map(|tenant| tenant.namespace.as_str()).collect()
    };
    let touched = |action: Action, kind: Kind, test: &dyn Fn(&ObjectChange) -> bool| -> BTreeSet<&str> {
        let matching = changes
            .iter()
            .filter(|change| change.action == action && change.kind == kind.name() && test(change));
        matching.filter_map(|change| change.namespace.as_deref()).collect()
    };
    let old_default = sides.before.cx.platform.classes.default_name().unwrap_or_default();
    note(
        "safe-order",
        those(&|tenant| tenant.starts_failing() && is_stranded_pin(sides, &tenant.namespace)),
        &|names| {
            format!(
                "The old default class, {old_default}, is named by {names}. To be safe, {}.",
                safe_order(old_default)
            )
        },
    );
    note("refused", those(&TenantChange::starts_failing), &|names| {
        format!("The release starts failing for {names}. The objects there stay as they are.")
    });
    let old_secret = sides.before.cx.platform.certificates.wildcard_name().unwrap_or_default();
    let was_serving = |change: &ObjectChange| {
        let gateways = sides.before.decision.gateways_in(change.namespace.as_deref().unwrap_or_default());
        change.name == old_secret && gateways.iter().any(DecidedGateway::terminates_tls)
    };
    note("secret-window", touched(Action::Delete, Kind::Secret, &was_serving), &|names| {
        format!(
            "The copy of the wildcard Secret may be deleted before the controller has applied the new Gateway. \
             For that moment, the HTTPS listeners of {names} have no Secret."
        )
    });
    note(
        "edge",
        those(&|tenant| tenant.after.cert_mode == Some("edge") && tenant.before.cert_mode != Some("edge")),
        &|names| {
            format!(
                "Only plain HTTP will be served for {names}. Nothing verifies that the edge ends TLS and \
                 redirects http to https."
            )
        },
    );
    let is_pinned = |issuer: &&Object| {
        let mut drafts = sides.after.decision.drafts.iter();
        drafts.any(|draft| draft.code == Code::SolverPinMismatch && issuer.content.span().contains(draft.at))
    };
    note(
        "solver-pin",
        repinned_issuers(sides).filter(is_pinned).map(|issuer| issuer.name.as_str()).collect(),
        &|names| {
            format!(
                "The solver of {names} names the http listener, which a Gateway on an edge class lacks. \
                 Cozystack's chart removes that sectionName under the new values. If you wrote these \
                 ClusterIssuers yourself, remove it."
            )
        },
    );
    let waits = |change: &ObjectChange| {
        let gateways = sides.after.decision.gateways_in(change.namespace.as_deref().unwrap_or_default());
        gateways.iter().flat_map(|gateway| &gateway.design).any(|design| design.waiting.is_some())
    };
    note("issuance", touched(Action::Create, Kind::Certificate, &|change| !waits(change)), &|names| {
        format!(
            "New Certificates are ordered in {names}. Their listeners cannot serve HTTPS until they are \
             issued."
        )
    });
    notes.extend(leftovers(changes));
    notes
}

pub fn overlay() -> Note {
    let text = "Your files were laid over the present ones, so a key or an object that they lack was not removed. To plan a removal, use --base.";
    Note { topic: "overlay", text: text.into(), commands: Vec::new() }
}

pub fn skipped(unread: &Unread) -> Note {
    let text = format!("Skipped {}", printable(&unread.to_string()));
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

//! What a change does to the Ingresses that tenantgate converts, and the next step of their move.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::model::{Action, Note, ObjectChange};
use crate::cluster::Object;
use crate::decide::mode_for;
use crate::kubernetes::{Hostname, Kind};
use crate::manifests;
use crate::pipeline::{Evaluation, Sides};
use crate::platform::IngressMode;
use crate::text::{join_some, shell_word};

/// The routes and the grants that come, go or change, and the Ingresses that a mode removes or brings back.
pub fn objects(Sides { before, after }: Sides, is_listed: impl Fn(&str) -> bool) -> Vec<ObjectChange> {
    let (mut old, mut changes) = (converted(before), Vec::new());
    let mut add = |action, object: &Object, why: String| {
        changes.extend(
            is_listed(&object.namespace)
                .then(|| ObjectChange::new(action, object.kind, &object.namespace, &object.name, why)),
        );
    };
    let of_its_ingress =
        |object: &Object| format!("for the Ingress {}", object.source_ingress().unwrap_or_default());
    for (id, (object, json)) in converted(after) {
        match old.remove(&id) {
            None => add(Action::Create, object, of_its_ingress(object)),
            Some((_, was)) if was != json => add(Action::Update, object, of_its_ingress(object)),
            Some(_) => {}
        }
    }
    old.into_values()
        .for_each(|(object, _)| add(Action::Delete, object, format!("it was {}", of_its_ingress(object))));
    for &ingress in after.cx.cluster.inventory.of_kind(Kind::Ingress) {
        let Some(was) = mode_before(before, ingress) else { continue };
        let (action, why) = match (was, after.cx.conversions.mode_of(ingress)) {
            (was, is) if was == is || was.max(is) == IngressMode::Beside => continue,
            (_, IngressMode::Replace) => (Action::Delete, "its routes replace it"),
            (IngressMode::Replace, _) => (Action::Create, "it is no longer replaced"),
            (_, IngressMode::Switch) => (Action::Update, "external-dns publishes its routes in its place"),
            _ => (Action::Update, "external-dns publishes it again"),
        };
        add(action, ingress, why.into());
    }
    changes
}

fn converted<'a>(side: &'a Evaluation) -> BTreeMap<(&'a str, Kind, &'a str), (&'a Object, Json)> {
    let with_text = |one: &'a Object| {
        ((one.namespace.as_str(), one.kind, one.name.as_str()), (one, manifests::converted(side.cx, one)))
    };
    side.cx.conversions.objects().map(with_text).collect()
}

/// None if the change adds the Ingress.
fn mode_before(before: &Evaluation, ingress: &Object) -> Option<IngressMode> {
    let earlier = before.cx.cluster.inventory.get(Kind::Ingress, &ingress.namespace, &ingress.name)?;
    Some(before.cx.conversions.mode_of(earlier))
}

/// One note for each mode that some Ingress is in. `moved` are the names that routes written by hand take over.
pub fn next_steps(
    sides: Sides,
    moved: &BTreeMap<Hostname, String>,
    is_shown: impl Fn(&str) -> bool,
) -> Vec<Note> {
    let (cx, mut by_mode) = (sides.after.cx, BTreeMap::<_, BTreeMap<Hostname, String>>::new());
    for &ingress in cx.cluster.inventory.of_kind(Kind::Ingress).iter().filter(|one| is_shown(&one.namespace))
    {
        let mode = mode_for(cx, ingress);
        let runs = cx.cluster.inventory.live(Kind::Ingress, &ingress.namespace, &ingress.name).is_some()
            || mode_before(sides.before, ingress).is_some_and(|was| was != IngressMode::Replace);
        let Some(gateway) = gateway_of(sides.after, ingress).filter(|_| mode != IngressMode::Replace || runs)
        else {
            continue;
        };
        let names = ingress.ingress_hosts().into_iter().map(|host| (host.name.value, gateway.clone()));
        by_mode.entry(mode).or_default().extend(names);
    }
    by_mode.entry(IngressMode::Replace).or_default().extend(moved.clone());
    by_mode
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .filter_map(|(&mode, names)| next_step(mode, names))
        .collect()
}

/// The first Gateway of its routes, or else its tenant's main one.
fn gateway_of(after: &Evaluation, ingress: &Object) -> Option<String> {
    let (cx, routes) = (after.cx, after.cx.conversions.of(ingress).into_iter().flat_map(|one| &one.objects));
    let fitted =
        routes.filter_map(|route| cx.cluster.requests.all.get(*cx.fits.of(route)?.gateways.first()?)).next();
    fitted.or_else(|| cx.cluster.main_gateway_of(&ingress.namespace)).map(|request| request.id().to_string())
}

fn next_step(mode: IngressMode, gateways: &BTreeMap<Hostname, String>) -> Option<Note> {
    let names = join_some(gateways.keys());
    let text = match mode {
        IngressMode::Keep => return None,
        IngressMode::Beside => format!(
            "DNS for {names} still leads to the old proxy. Deploy the applications, and then the platform. The next step is \
             the mode switch. Before you take it, try each name at the Gateway:"
        ),
        IngressMode::Switch => format!(
            "Deploy the applications, and point DNS for {names} at the Gateway, unless external-dns does. Then deploy the platform, \
             wait for its new Certificates, and deploy the platform again. The next step is the mode replace, once no client \
             has the old address cached. Before DNS changes, try each name at the Gateway:"
        ),
        IngressMode::Replace => format!(
            "The old proxy stops serving {names}. So DNS must lead to the Gateway before you apply this. Try each name there:"
        ),
    };
    let commands = gateways
        .iter()
        .filter(|(name, _)| !name.is_wildcard())
        .filter_map(|(name, gateway)| try_at(name, gateway));
    Some(Note { topic: "ingress", text, commands: commands.collect() })
}

/// `gateway` is `namespace/name`.
fn try_at(name: &Hostname, gateway: &str) -> Option<String> {
    let (namespace, gateway) = gateway.split_once('/')?;
    let address = format!(
        "kubectl get gateway {} -n {} -o 'jsonpath={{.status.addresses[0].value}}'",
        shell_word(gateway),
        shell_word(namespace)
    );
    Some(format!("curl --resolve \"{name}:443:$({address})\" https://{name}/"))
}

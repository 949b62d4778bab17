//! Sites that would be served without a policy that applies to them now.

use std::collections::HashSet;

use super::retire::unless;
use crate::cluster::{Aim, Choice, Object, PolicyId};
use crate::decide::serving::{Detachment, ServedName};
use crate::decide::{Context, Decision, Design};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, ParentKind};
use crate::text::quote;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let outages = &decision.outages;
    drafts.extend(
        outages.detached.iter().map(|one| detached(cx, one).harms_or_warns(!one.before.is_retired(cx))),
    );
    let known =
        HashSet::<_>::from_iter(outages.detached.iter().map(|one| subject(&one.aim.policy.id, &one.before)));
    let later = outages.detached_later.iter().filter(|one| {
        !one.before.is_retired(cx) && !known.contains(&subject(&one.aim.policy.id, &one.before))
    });
    for mut draft in findings(cx, later) {
        draft.message.insert_str(0, "the second step of this move will be refused, because ");
        drafts.push(draft);
    }
    for design in decision.designs() {
        of_unseen_sites(cx, decision, design, drafts);
    }
}

/// A retired name only draws a warning. It is still served, so its loss of a policy must not pass in silence.
pub fn findings<'d>(
    cx: Context,
    detachments: impl IntoIterator<Item = &'d Detachment<'d>>,
) -> impl Iterator<Item = Draft> {
    detachments.into_iter().map(move |one| detached(cx, one).only_warns_if(one.before.is_retired(cx)))
}

fn subject(policy: &PolicyId, site: &ServedName) -> String {
    format!("{policy} {}", site.shown())
}

fn detached(cx: Context, detachment @ Detachment { aim, before, after }: &Detachment) -> Draft {
    let (policy, (why, help)) = (aim.policy, worded(detachment));
    let message =
        format!("{} would be served without {}, which applies to it now: {why}", before.shown(), policy.id);
    // The earlier side of a plan has files of its own, so only a policy of this side can be pointed at.
    let forms = cx.other_kinds.policies().forms_of(&policy.id);
    let position = policy.targets.iter().position(|target| std::ptr::eq(target, aim.target)).unwrap_or(0);
    let target = forms.first().and_then(|form| form.targets.get(position).or(form.targets.first()));
    let at = target.map_or(after.route.at, |target| target.at);
    let mut draft = Draft::new(Code::PolicyDetached, at, message)
        .help(help)
        .subject(subject(&policy.id, before))
        .breaks(before.name.iter().map(|name| name.as_str()));
    draft.is_allowed_there = forms.first().is_some_and(|form| form.allowed.contains(&draft.code));
    // A tenant that takes a policy from its own route must not stop the Gateway that others share.
    let namespace = if ParentKind::of(aim.target.kind).is_some() {
        before.gateway.namespace
    } else {
        &before.route.namespace
    };
    unless_opening_is_meant(draft, before.name_to_retire()).stops(Scope::tenant(namespace))
}

fn unless_opening_is_meant(draft: Draft, name: String) -> Draft {
    unless(draft, "if the site is meant to be served without the policy", [name])
}

/// The cause and the advice.
fn worded(Detachment { aim, before, after }: &Detachment) -> (String, String) {
    let (kind, route) = (aim.target.kind, after.route);
    let is_on_parent = ParentKind::of(kind).is_some();
    let is_renamed = (route.kind, &route.namespace, &route.name)
        != (before.route.kind, &before.route.namespace, &before.route.name);
    let add = |target: String| {
        format!(
            "first add `{{group: {}, {target}}}` to the policy's targetRefs, and keep the entry that is there",
            Kind::Gateway.group()
        )
    };
    let for_route = || add(format!("kind: {}, name: {}", route.kind, route.name));
    match &aim.target.section {
        _ if is_on_parent && before.parent != after.parent => (
            format!(
                "it is for {}, and the name moves to the {} {}",
                before.parent,
                after.parent.kind.kind(),
                after.parent
            ),
            format!("first give {route}, or its new parent, a policy like it"),
        ),
        Some(section) if is_on_parent && *section != after.listener.name => {
            let (next, parent) = (&after.listener, after.parent);
            let serves_further_names =
                next.hostname != before.listener.hostname && next.hostname != before.name;
            // A policy on that listener would close the other sites too.
            let help = if !serves_further_names {
                add(format!("kind: {kind}, name: {}, sectionName: {}", parent.name, next.name))
            } else if route.namespace == parent.namespace {
                format!("the new listener serves other names too, so {}", for_route())
            } else {
                format!(
                    "the new listener serves other names too, so first give {route} a policy like it, in its own namespace"
                )
            };
            (
                format!(
                    "the policy names the listener {} of {parent}, and the name moves to the listener {}",
                    quote(section),
                    quote(&next.name)
                ),
                help,
            )
        }
        _ if !is_on_parent && kind != Kind::Service && is_renamed => {
            (format!("the policy is for {}, and {route} takes the name over", before.route), for_route())
        }
        _ => (
            format!(
                "the change removes the policy, or the policy no longer finds the {kind} that it was for"
            ),
            "keep the policy, and keep it pointed at what serves the name".into(),
        ),
    }
}

/// Without the live Gateway, nothing tells which sites a listener has. So a policy must not lose its listener at all.
fn of_unseen_sites(cx: Context, decision: &Decision, design: &Design, drafts: &mut Vec<Draft>) {
    let (gateway, request) = (design.request.id(), design.request);
    if cx.cluster.inventory.live(Kind::Gateway, gateway.namespace, gateway.name).is_some_and(Object::is_live)
    {
        return;
    }
    let stays = |name: &str| design.listeners.iter().any(|new| new.name == name);
    let earlier = cx.cluster.earlier_gateways(request).flat_map(Object::listeners);
    for old in earlier.filter(|old| !stays(&old.name)) {
        let aims = decision.after.world.policies_naming(Kind::Gateway, gateway.namespace, gateway.name);
        for Aim { policy, target } in aims.filter(|aim| aim.target.section.as_ref() == Some(&old.name)) {
            let heir = design.listeners.iter().filter(|new| {
                new.port == old.port && old.hostname.as_ref().is_none_or(|name| new.takes_some_for(name))
            });
            let Some(heir) = heir.max_by_key(|new| new.specificity()) else { continue };
            let applies_to_heir = policy.targets.iter().any(|other| {
                let is_this_gateway = matches!(&other.chosen, Choice::Named(name) if name == gateway.name);
                other.kind.is_route()
                    || is_this_gateway && other.section.as_ref().is_none_or(|section| *section == heir.name)
            });
            if !applies_to_heir {
                let (policy, name) =
                    (&policy.id, old.hostname.as_ref().map_or("every name", |name| name.as_str()));
                let message = format!(
                    "{name} would be served without {policy}: the policy names the listener {} of {gateway}, and the listener {} takes its place",
                    quote(&old.name),
                    quote(&heir.name)
                );
                let draft =
                    Draft::new(Code::PolicyDetached, target.at, message).subject(format!("{policy} {name}"));
                let draft = unless_opening_is_meant(
                    draft.help("first make the policy name the new listener as well"),
                    old.hostname.as_ref().map_or("*".into(), ToString::to_string),
                );
                drafts.push(request.about(draft.harms_or_warns(!cx.is_retired(old.hostname.as_ref(), None))));
            }
        }
    }
}

//! Which Ingresses are converted, and into which objects. `ingress/` converts their rules.

mod objects;
mod surroundings;

use crate::cluster::ingress::sounds_private;
use std::collections::HashSet;

pub use self::objects::is_passed_on;
use self::surroundings::AtGateways;
use super::applications::Fitter;
use super::context::{Context, Conversion, Conversions, Purpose};
use crate::cluster::Object;
use crate::findings::{Code, Draft};
use crate::ingress::{self, Obstacle, SharedHosts};
use crate::kubernetes::{Kind, annotations};
use crate::platform::IngressMode;
use crate::text::{Str, quote};

/// The mode that is asked for. It is `keep` for anything but an Ingress.
pub fn mode_for(cx: Context, ingress: &Object) -> IngressMode {
    if !ingress.is_ingress_of_a_site() {
        return IngressMode::Keep;
    }
    let by_values = || cx.platform.ingress_mode(&ingress.namespace, ingress.ingress_class());
    ingress.annotated_ingress_mode().unwrap_or_else(by_values)
}

/// Converts those of the input. A report also tells what stands in the way of those that only the state has.
pub fn convert_ingresses(cx: Context) -> Conversions {
    let mut conversions = Conversions::default();
    let all = || {
        cx.cluster.inventory.of_kind(Kind::Ingress).iter().copied().filter(|one| one.is_ingress_of_a_site())
    };
    // One that cannot be read, or has no namespace, gets an error for that.
    let is_wanted = |one: &&Object| {
        let can_be_read = !one.is_unreadable() && !one.namespace.is_empty();
        (one.is_input() || cx.purpose == Purpose::Report)
            && can_be_read
            && mode_for(cx, one) != IngressMode::Keep
    };
    let wanted = Vec::from_iter(all().filter(is_wanted));
    if wanted.is_empty() {
        return conversions;
    }
    let (shared, mut fitter) = (SharedHosts::new(all()), Fitter::new(cx));
    for ingress in wanted {
        let gateways = match gateways_of(&mut fitter, ingress) {
            Ok(gateways) if gateways.is_empty() => continue,
            Ok(gateways) => gateways,
            Err(error) => {
                conversions.drafts.push(ingress.about(*error, &ingress.namespace));
                continue;
            }
        };
        match convert(cx, ingress, &shared, &AtGateways::new(cx, ingress, &fitter, &gateways)) {
            Ok(conversion) => {
                conversions.by_place.extend(ingress.is_input().then_some((ingress.place, conversion)))
            }
            Err(obstacles) => {
                conversions
                    .obstacles
                    .extend(obstacles.iter().map(|one| (one.key.clone(), ingress.to_string())));
                conversions.drafts.extend(obstacles.into_iter().map(|one| not_convertible(ingress, one)));
            }
        }
    }
    conversions
}

/// Their positions among the requests. None at all for a namespace of no tenant.
fn gateways_of(fitter: &mut Fitter, ingress: &Object) -> Result<Vec<usize>, Box<Draft>> {
    let gateways = Vec::from_iter(fitter.chooser.choose(ingress)?.gateways.into_keys());
    if gateways.is_empty() && ingress.annotated_ingress_mode().is_some() {
        let message = format!("{ingress} cannot be converted: no Gateway is known for its namespace");
        let help = format!(
            "register the namespace under tenantgate.tenants, or remove the annotation {}",
            annotations::INGRESS_MODE
        );
        return Err(Draft::new(Code::InvalidValue, ingress.at, message).help(help).into());
    }
    for &position in &gateways {
        fitter.outline(position);
    }
    Ok(gateways)
}

fn convert(
    cx: Context,
    ingress: &Object,
    shared: &SharedHosts,
    at: &AtGateways,
) -> Result<Conversion, Vec<Obstacle>> {
    let mut obstacles =
        Vec::from_iter(would_become_public(cx, ingress).into_iter().chain(has_our_label(ingress)));
    let hosts = ingress::convert(ingress, &cx.platform.ingresses, shared, at).unwrap_or_else(|further| {
        obstacles.extend(further);
        Vec::new()
    });
    let mode = mode_for(cx, ingress);
    let objects = objects::of(cx, ingress, mode, &hosts, &at.designs);
    let refused = |(made, refusal): (&Object, Draft)| Obstacle {
        at: made.at,
        why: format!("its {} {}", made.kind, refusal.message),
        advice: refusal.help,
        key: None,
    };
    let refusals = objects.iter().flat_map(|made| made.refusals().into_iter().map(move |one| (made, one)));
    obstacles.extend(refusals.map(refused));
    if obstacles.is_empty() {
        Ok(Conversion { mode, objects, services: at.services_of_the_input() })
    } else {
        Err(obstacles)
    }
}

/// The tenant's main Gateway is usually the public one.
fn would_become_public(cx: Context, ingress: &Object) -> Option<Obstacle> {
    let class = ingress.ingress_class()?;

    let is_meant = cx.platform.ingresses.lists_class(Some(class))
        || ingress.annotations().route_choices.gateways.is_some();
    (sounds_private(class) && !is_meant).then(|| Obstacle {
        at: ingress.at,
        why: format!("its class {} sounds private, and the tenant's main Gateway may be public", quote(class)),
        advice: format!(
            "name its Gateway in the annotation {}; or list the classes to convert under tenantgate.ingress.classes",
            annotations::GATEWAY
        )
        .into(),
        key: None,
    })
}

fn has_our_label(ingress: &Object) -> Option<Obstacle> {
    ingress.is_managed().then(|| Obstacle {
        at: ingress.at,
        why: "its labels would make its routes count as a Gateway's own objects".into(),
        advice: format!("remove the label {}", crate::kubernetes::labels::MANAGED_BY).into(),
        key: None,
    })
}

fn not_convertible(ingress: &Object, Obstacle { at, why, advice, key }: Obstacle) -> Draft {
    let draft =
        Draft::new(Code::IngressNotConvertible, at, format!("{ingress} cannot be converted, because {why}"));
    let help = match key {
        Some(key) => format!(
            "{advice}. To convert the Ingress without it, list {} under tenantgate.ingress.ignoreAnnotations",
            quote(&key)
        )
        .into(),
        None => advice,
    };
    ingress.about(draft.help(help), &ingress.namespace)
}

/// Picks what an earlier conversion made, and this render replaces. Helm also prunes the live routes of an Ingress
/// that goes back to `keep`.
pub fn outdated_by(cx: Context, conversions: &Conversions) -> impl Fn(&Object) -> bool + use<> {
    let (mut converted, mut kept) = (HashSet::<(Str, Str)>::new(), HashSet::new());
    for ingress in cx.cluster.inventory.of_kind(Kind::Ingress).iter().filter(|one| one.is_input()) {
        let id = (ingress.namespace.clone(), ingress.name.clone());
        if conversions.of(ingress).is_some() {
            converted.insert(id);
        } else if cx.platform.origin.is_some() && mode_for(cx, ingress) == IngressMode::Keep {
            kept.insert(id);
        }
    }
    move |object| {
        let id = object.source_ingress().map(|name| (object.namespace.clone(), Str::from(name)));
        object.kind != Kind::Ingress
            && id.is_some_and(|id| converted.contains(&id) || !object.is_input() && kept.contains(&id))
    }
}

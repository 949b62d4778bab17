//! What a change does to the sites of Ingresses. Where routes take them over, the two are compared path by path.

use std::collections::{BTreeMap, HashSet};

use super::model::HostnameChange;
use crate::cluster::Object;
use crate::cluster::ingress::{HostPath, IngressHost};
use crate::decide::serving::{Exposure, Health, Heir, Heirs, IngressSite, entry_point_of, settings_of};
use crate::decide::{exposed_ingress, unless_meant};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind};
use crate::pipeline::{Evaluation, Sides, coverage};
use crate::text::{join_some, quote};
use crate::yaml::Loc;

#[derive(Default)]
pub struct IngressChanges {
    pub hostnames: Vec<HostnameChange>,
    pub drafts: Vec<Draft>,
    /// The names that lose their Ingress to routes which were written by hand, each with its Gateway.
    pub moved: BTreeMap<Hostname, String>,
}

/// A host of an Ingress that loses paths which no other Ingress takes.
struct Departure<'h, 'a> {
    ingress: &'a Object,
    host: IngressHost<'a>,
    /// Each with the rules that take it over.
    paths: Vec<(Option<HostPath<'a>>, Vec<&'h Heir<'a>>)>,
}

pub fn between(sides: Sides, is_shown: impl Fn(&str) -> bool) -> IngressChanges {
    let (Sides { before, after }, mut changes) = (sides, IngressChanges::default());
    if [before, after].iter().all(|side| side.cx.cluster.inventory.of_kind(Kind::Ingress).is_empty()) {
        return changes;
    }
    let heirs = Heirs::new(&after.decision.after);
    let unjudged = unjudged_names(after);
    let departures = departures(sides, &heirs, &unjudged);
    // Removing an application is usually meant. A change that converts Ingresses is meant to lose nothing.
    let is_a_conversion = departures.iter().flat_map(|one| &one.paths).any(|(_, heirs)| !heirs.is_empty());
    for departure in departures.iter().filter(|one| is_shown(&one.ingress.namespace)) {
        changes.drafts.extend(departure.unserved(after, is_a_conversion));
        changes.drafts.extend(departure.dropped_settings(&heirs));
        if let Some(heir) = departure.heirs().find(|heir| !heir.site.route.comes_from_an_ingress()) {
            changes.moved.insert(departure.host.name.value.clone(), heir.site.gateway.to_string());
        }
    }
    changes
        .drafts
        .extend(new_exposures(sides, &heirs).iter().map(|exposure| exposed_ingress(after.cx, exposure)));
    let taken_over =
        departures.iter().filter(|one| one.heirs().next().is_some()).map(|one| &one.host.name.value);
    changes.hostnames = hostnames(sides, &taken_over.chain(unjudged).collect(), is_shown);
    changes
}

/// Nothing is known of what a route serves whose Gateway was not read, or is refused.
fn unjudged_names<'a>(after: &'a Evaluation<'a>) -> HashSet<&'a Hostname> {
    let is_unjudged = |route: &&Object| {
        !coverage::are_parents_known(&after.decision, route)
            || route.parents().any(|(id, _)| after.decision.refusals.of(id.namespace).is_some())
    };
    let unjudged = after.cx.cluster.inventory.routes().filter(is_unjudged);
    unjudged.flat_map(|route| &route.route.hostnames).map(|name| &name.value).collect()
}

fn departures<'h, 'a>(
    Sides { before, after }: Sides<'a>,
    heirs: &'h Heirs<'_, 'a>,
    unjudged: &HashSet<&Hostname>,
) -> Vec<Departure<'h, 'a>> {
    let mut staying = HashSet::new();
    for host in after.decision.after.world.ingresses().flat_map(Object::ingress_hosts) {
        let matches = host.paths.iter().map(|path| Some(path.as_match())).chain([None]);
        staying.extend(matches.map(|matched| (host.name.value.clone(), matched)));
    }
    let mut departures = Vec::new();
    for ingress in before.decision.after.world.ingresses() {
        for host in ingress.ingress_hosts().into_iter().filter(|host| !unjudged.contains(&host.name.value)) {
            let mut paths = heirs.of_host(ingress, &host);
            paths.retain(|(path, _)| {
                !staying.contains(&(host.name.value.clone(), path.map(HostPath::as_match)))
            });
            departures.extend((!paths.is_empty()).then_some(Departure { ingress, host, paths }));
        }
    }
    departures
}

impl<'h, 'a> Departure<'h, 'a> {
    fn heirs(&self) -> impl Iterator<Item = &'h Heir<'a>> {
        self.paths.iter().flat_map(|(_, heirs)| heirs.iter().copied())
    }

    fn unserved(&self, after: &Evaluation, is_a_conversion: bool) -> Option<Draft> {
        let (ingress, name) = (self.ingress, &self.host.name.value);
        let is_as_good = |heir: &&Heir| heir.site.is_secure || self.host.secret.is_none();
        let lost = self.paths.iter().filter(|(_, heirs)| !heirs.iter().any(is_as_good));
        let lost =
            Vec::from_iter(lost.map(|(path, _)| format!("{name}{:.200}", path.map_or("", |path| path.text))));
        let keeps_an_ingress = after.decision.after.world.ingresses_for(name).next().is_some();
        let only_edits_paths = keeps_an_ingress && self.heirs().next().is_none();
        if lost.is_empty() || only_edits_paths || after.cx.is_retired(Some(name), Some(ingress)) {
            return None;
        }
        // The Ingress is in a file of the other side.
        let at = self.heirs().next().map_or(Loc::NOWHERE, |heir| heir.site.route.at);
        let draft = if is_a_conversion {
            let how = if self.host.secret.is_some() { " over HTTPS" } else { "" };
            let message =
                format!("{ingress} serves {} now, and after this change no route does{how}", join_some(lost));
            let help = "give each of these a rule in a route for that hostname, on a listener with a certificate for it";
            unless_meant(Draft::new(Code::RouteDetached, at, message).help(help), [name.to_string()])
        } else {
            let message = format!("{name} stops working, because {ingress} no longer serves it");
            Draft::new(Code::HostnameRemoved, at, message)
                .help("if the name should keep working, keep it in an Ingress or a route")
        };
        Some(ingress.apply_allow(draft.breaks([name.as_str()])).stops(Scope::tenant(&ingress.namespace)))
    }

    /// What a conversion of ours drops, the operator has listed.
    fn dropped_settings(&self, heirs: &Heirs<'_, 'a>) -> Vec<Draft> {
        let (ingress, mut drafts) = (self.ingress, Vec::new());
        for (annotation, purpose) in settings_of(ingress).filter(|(_, purpose)| purpose.protection.is_none())
        {
            let has_it = |heir: &&Heir<'a>| {
                heir.site.route.comes_from_an_ingress() || heirs.may_have_counterpart(heir, purpose)
            };
            let mut of_paths =
                self.paths.iter().filter(|(path, heirs)| path.is_some() && !heirs.iter().any(has_it));
            if let Some(route) = of_paths.find_map(|(_, heirs)| Some(heirs.first()?.site.route)) {
                let message = format!(
                    "{route} takes over from {ingress}, and has nothing in the place of its annotation {}",
                    quote(&annotation.key)
                );
                let draft = Draft::warning(Code::SettingDropped, route.at, message).help(purpose.advice);
                drafts.push(
                    route
                        .apply_allow(draft.subject(format!("{ingress} {}", annotation.key)))
                        .stops(Scope::tenant(&route.namespace)),
                );
            }
        }
        drafts
    }
}

/// The routes that are written by hand, and that newly serve a protected path to everyone. The Ingress may well stay.
fn new_exposures<'a>(Sides { before, after }: Sides<'a>, heirs: &Heirs<'_, 'a>) -> Vec<Exposure<'a>> {
    let serving = &before.decision.after;
    let mut found = Vec::from_iter(serving.world.ingresses().flat_map(|ingress| heirs.exposures(ingress)));
    found.retain(|one| !one.route.comes_from_an_ingress());
    if found.is_empty() {
        return found;
    }
    let identity = |one: &Exposure<'a>| (one.host.clone(), one.route.id(), &one.annotation.key);
    let earlier = Heirs::new(serving);
    let known = HashSet::<_>::from_iter(
        serving.world.ingresses().flat_map(|ingress| earlier.exposures(ingress)).map(|one| identity(&one)),
    );
    // A route that was open beside its Ingress becomes the only way in once the Ingress goes.
    let goes =
        |ingress: &Object| after.decision.after.world.removes_ingress(&ingress.namespace, &ingress.name);
    found.retain(|one| goes(one.ingress) || !known.contains(&identity(one)));
    found
}

/// The Ingress that stands for a site, whether the site has TLS, and why it fails.
type State<'a> = (&'a Object, bool, Option<Code>);

fn states<'a>(side: &'a Evaluation<'a>) -> BTreeMap<(Hostname, String), State<'a>> {
    let (serving, mut states) = (&side.decision.after, BTreeMap::<_, State>::new());
    for ingress in serving.world.ingresses() {
        for host in &ingress.ingress_hosts() {
            let failure = if let Health::Fails(code) = (IngressSite { serving, ingress, host }).health() {
                Some(code)
            } else {
                None
            };
            let state = states
                .entry((host.name.value.clone(), entry_point_of(ingress)))
                .or_insert((ingress, false, None));
            (state.1, state.2) = (state.1 || host.secret.is_some(), state.2.or(failure));
        }
    }
    states
}

/// A name that routes take over does not stop working.
fn hostnames(
    sides: Sides,
    taken_over: &HashSet<&Hostname>,
    is_shown: impl Fn(&str) -> bool,
) -> Vec<HostnameChange> {
    let (was, is) = (states(sides.before), states(sides.after));
    let mut changes = Vec::new();
    for (works, better, worse) in [(false, &was, &is), (true, &is, &was)] {
        for (key @ (name, entry_point), &(ingress, has_tls, failure)) in better {
            let why = match (worse.get(key), works) {
                _ if failure.is_some() || !is_shown(&ingress.namespace) => continue,
                (Some((.., None)), _) => continue,
                (Some((.., Some(code))), true) => format!("{code} is mended"),
                (Some((.., Some(code))), false) => code.to_string(),
                (None, true) => format!("{ingress} serves it"),
                (None, false) if taken_over.contains(name) => continue,
                (None, false) => format!("{ingress} no longer serves it"),
            };
            let (protocol, port) = if has_tls { ("HTTPS", 443) } else { ("HTTP", 80) };
            let code = worse.get(key).and_then(|state| state.2);
            changes.push(HostnameChange {
                hostname: name.to_string(),
                gateway: entry_point.clone(),
                port,
                protocol,
                works,
                code,
                why,
            });
        }
    }
    changes
}

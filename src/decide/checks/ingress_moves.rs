//! The steps from an Ingress to its routes that the cluster is not ready for, forwards or back.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::retire::unless_meant;
use crate::cluster::Object;
use crate::decide::context::Context;
use crate::decide::conversion::mode_for;
use crate::decide::decision::Decision;
use crate::decide::serving::{Heir, Heirs, ServedName};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Kind, ROUTE_KINDS};
use crate::platform::IngressMode;
use crate::text::join_some;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let inventory = &cx.cluster.inventory;
    let (heirs, live_routes) =
        (LazyCell::new(|| Heirs::new(&decision.now)), LazyCell::new(|| live_routes(cx)));
    let is_snapshot_the_input = inventory.of_kind(Kind::Snapshot).iter().any(|one| one.is_input())
        && inventory.all_live(Kind::Ingress).next().is_none();
    let mut judged_hosts = HashSet::new();
    for &ingress in inventory.of_kind(Kind::Ingress).iter().filter(|one| one.is_input()) {
        let routes = live_routes.get(&(&ingress.namespace, &ingress.name)).map_or(&[][..], Vec::as_slice);
        let has_dns = routes.iter().any(|route| route.annotated_ingress_mode() != Some(IngressMode::Beside));
        let mode = cx.conversions.mode_of(ingress);
        let found = match inventory.live(Kind::Ingress, &ingress.namespace, &ingress.name) {
            _ if mode_for(cx, ingress) == IngressMode::Keep && has_dns => {
                Vec::from_iter(too_far_back(cx, ingress, routes))
            }
            _ if mode < IngressMode::Switch || mode == IngressMode::Switch && has_dns => continue,
            None if inventory.is_complete(Kind::Ingress) && !is_snapshot_the_input => continue,
            None => vec![unchecked(ingress)],
            Some(live) => {
                let step = Step { cx, decision, heirs: &heirs, ingress, mode };
                let staying =
                    HashSet::<_>::from_iter(ingress.ingress_hosts().into_iter().map(|host| host.name.value));
                let hosts = live.ingress_hosts().into_iter().map(|host| host.name.value);
                let hosts =
                    hosts.filter(|host| staying.contains(host) && !cx.is_retired(Some(host), Some(ingress)));
                hosts
                    .filter(|host| judged_hosts.insert((host.clone(), ingress.ingress_class(), mode.name())))
                    .filter_map(|host| step.at(&host))
                    .collect()
            }
        };
        drafts.extend(found.into_iter().map(|draft| ingress.about(draft, &ingress.namespace)));
    }
}

/// By the namespace and the name of their Ingress.
fn live_routes<'a>(cx: Context<'a>) -> HashMap<(&'a str, &'a str), Vec<&'a Object>> {
    let mut by_ingress: HashMap<_, Vec<_>> = HashMap::new();
    for route in ROUTE_KINDS.iter().flat_map(|route| cx.cluster.inventory.all_live(route.kind)) {
        if let Some(ingress) = route.source_ingress() {
            by_ingress.entry((route.namespace.as_str(), ingress)).or_default().push(route);
        }
    }
    by_ingress
}

/// All Ingresses get the same message, and so share one finding.
fn unchecked(ingress: &Object) -> Draft {
    let message = "an Ingress is in the mode switch or replace, and no snapshot in --state lists the Ingresses that run now, so nothing shows that the Gateway is ready for their clients";
    Draft::new(Code::IngressMoveUnchecked, ingress.at, message)
}

fn too_far_back(cx: Context, ingress: &Object, routes: &[&Object]) -> Option<Draft> {
    let names = routes.iter().flat_map(|route| &route.route.hostnames).map(|name| &name.value);
    let names = BTreeSet::from_iter(names.filter(|name| !cx.is_retired(Some(name), Some(ingress))));
    names.first()?;
    let message = format!(
        "{ingress} would lose its routes in the mode keep, while DNS for {} may still lead to the Gateway",
        join_some(&names)
    );
    let draft = Draft::new(Code::RouteDetached, ingress.at, message)
        .help("first deploy it in the mode beside, and wait until DNS leads to the old proxy again")
        .breaks(names.iter().map(|name| name.as_str()));
    Some(unless_meant(draft.harms_if(true), names.iter().map(ToString::to_string)))
}

/// A running Ingress on its way to `switch` or `replace`.
struct Step<'s, 'a> {
    cx: Context<'a>,
    decision: &'s Decision<'a>,
    /// Among the routes that run now.
    heirs: &'s Heirs<'s, 'a>,
    ingress: &'a Object,
    mode: IngressMode,
}

impl<'a> Step<'_, 'a> {
    /// DNS moves a whole host, so the paths of every Ingress with that host must be ready.
    fn at(&self, name: &Hostname) -> Option<Draft> {
        let class = self.ingress.ingress_class();
        let is_ready = |heir: &&&Heir| {
            heir.site.is_secure && (heir.site.secret().is_none() || heir.site.has_issued_certificate(self.cx))
        };
        let mut unrenewed = None;
        for sharing in self.decision.now.world.ingresses_for(name).filter(|one| one.ingress_class() == class)
        {
            for host in sharing.ingress_hosts().iter().filter(|host| host.name.value == *name) {
                for (path, heirs) in self.heirs.of_host(sharing, host) {
                    let mut ready = heirs.iter().filter(is_ready).peekable();
                    if ready.peek().is_none() {
                        return Some(self.unserved(
                            sharing,
                            name,
                            path.map_or("", |path| path.text),
                            host.secret.is_some(),
                        ));
                    }
                    unrenewed = unrenewed
                        .or(ready.map(|heir| &heir.site).find(|site| self.depends_on_an_ingress(site)));
                }
            }
        }
        unrenewed.filter(|_| self.mode == IngressMode::Replace).map(|site| self.unrenewed(name, site))
    }

    /// Whether the site has a Secret that is renewed only while an Ingress stays, or granted only that long.
    fn depends_on_an_ingress(&self, site: &ServedName) -> bool {
        // A ListenerSet changes over in this very render.
        let of_set =
            self.cx.fits.set(site.parent).and_then(|set| set.listeners.iter().find_map(|one| one.secret()));
        let Some((namespace, secret)) =
            of_set.map(|secret| (site.parent.namespace, secret)).or(site.secret())
        else {
            return false;
        };
        let is_granted_with_the_route = namespace != site.parent.namespace
            && site.route.annotations().ingress.secret.as_ref().is_some_and(|named| named.0.value == secret)
            && namespace == site.route.namespace;
        is_granted_with_the_route
            || self
                .cx
                .cluster
                .live_writers_of(namespace, secret)
                .any(|writer| writer.owning_ingress().is_some())
    }

    fn unserved(&self, sharing: &Object, name: &Hostname, path: &str, has_secret: bool) -> Draft {
        let Self { ingress, mode, .. } = self;
        let whose =
            if sharing.id() == ingress.id() { String::new() } else { format!(", a path of {sharing},") };
        let message = format!(
            "{ingress} cannot go to the mode {mode} yet, because no Gateway serves {name}{path:.200}{whose} over HTTPS now"
        );
        let mut help = format!(
            "deploy every Ingress of {name} in the mode beside, then deploy the platform, and take a new snapshot"
        );
        if !has_secret {
            help += ". An HTTP-01 challenge cannot reach the Gateway yet, so under http01 first give the Ingress a certificate, under `tls`";
        }
        self.refusal(Draft::new(Code::RouteDetached, ingress.at, message).help(help), name)
    }

    fn unrenewed(&self, name: &Hostname, site: &ServedName) -> Draft {
        let message = format!(
            "{} cannot be replaced yet, because the Gateway {} still serves {name} with the Ingress's certificate, which nothing would renew",
            self.ingress, site.gateway
        );
        let then = if site.parent == site.gateway {
            "deploy the platform, wait for its new Certificates, and deploy it again"
        } else {
            "wait for the ListenerSet's Certificate, and deploy the release that brings that set again"
        };
        let help = format!("deploy it in the mode switch, and point DNS at the Gateway. Then {then}");
        self.refusal(Draft::new(Code::CertificateExpiring, self.ingress.at, message).help(help), name)
    }

    fn refusal(&self, draft: Draft, name: &Hostname) -> Draft {
        unless_meant(draft.harms_if(true).breaks([name.as_str()]), [name.to_string()])
    }
}

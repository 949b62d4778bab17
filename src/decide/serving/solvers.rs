//! Which solver of an ACME issuer proves a name, by cert-manager's own rules.

use std::cmp::Reverse;

use super::issuers::Signer;
use super::orders::Order;
use crate::cluster::specs::AcmeSolver;
use crate::cluster::{Object, WrittenParentRef};
use crate::decide::Context;
use crate::kubernetes::{Hostname, Kind};
use crate::platform::DerivedSolver;
use crate::yaml::Located;

#[derive(Clone, Copy)]
pub enum Solver<'a> {
    Dns01,
    /// HTTP-01, answered through an HTTPRoute with these parents. None where we derive its parent.
    Route(Option<&'a [WrittenParentRef]>),
    /// HTTP-01, answered through an Ingress.
    Ingress {
        class: Option<&'a str>,
    },
}

#[derive(Clone, Copy)]
pub enum NoSolver {
    NoneSelectsIt,
    /// The name is a wildcard, and the solvers that select it are all HTTP-01.
    OnlyHttp01,
}

impl<'a> Signer<'a> {
    /// None unless this is a known ACME issuer that needs a solver.
    pub fn solver_for(
        self,
        cx: Context<'a>,
        order: &Order,
        name: &Hostname,
    ) -> Option<Result<Solver<'a>, NoSolver>> {
        // Each solver that selects the name, with how closely it does.
        let mut selecting = Vec::new();
        match self {
            Self::Missing | Self::Unknown => return None,
            Self::Own(own) if own.provider.is_some() => return Some(Ok(Solver::Dns01)),
            Self::Own(_) => selecting.push((Closeness::default(), Solver::Route(None))),
            Self::Seen(issuer) => {
                let (written, derived) =
                    (&issuer.body.any_issuer()?.acme.as_ref()?.solvers, derived_solver(cx, issuer));
                if written.is_empty() {
                    // An account that is bound to a customer's can have its names validated in advance.
                    if derived.is_none()
                        && issuer.content.whole()?.path("spec.acme.externalAccountBinding").is_map()
                    {
                        return None;
                    }
                    selecting.extend(derived.map(|solver| (Closeness::default(), solver)));
                }
                for solver in written {
                    if let Some(closeness) = closeness(cx, solver, order, name) {
                        selecting.push((closeness, mechanism(solver, derived)?));
                    }
                }
            }
        }
        let why_none = if selecting.is_empty() { NoSolver::NoneSelectsIt } else { NoSolver::OnlyHttp01 };
        selecting.retain(|(_, solver)| !name.is_wildcard() || matches!(solver, Solver::Dns01));
        // Of several that are equally close, the first wins.
        let closest = selecting.into_iter().min_by_key(|(closeness, _)| Reverse(*closeness));
        Some(closest.map(|(_, solver)| solver).ok_or(why_none))
    }
}

/// The fields count in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Closeness {
    lists_the_name: bool,
    /// How many labels the longest zone around the name has.
    zone_labels: usize,
    matched_labels: usize,
}

/// None unless every part of the selector matches.
fn closeness(cx: Context, solver: &AcmeSolver, order: &Order, name: &Hostname) -> Option<Closeness> {
    let selector = &solver.selector;
    let labels = selector.labels.0.entries();
    let has_labels =
        labels.iter().all(|label| order.has_label(cx, &label.key, label.node.as_str().unwrap_or_default()));
    let lists_the_name = selector.names.iter().any(|listed| listed.value == name.as_str());
    let labels_if_around = |zone: &Located| {
        let zone = Hostname::parse(&zone.value).filter(|zone| name.is_within(zone))?;
        Some(zone.and_above().count())
    };
    let zone_labels = selector.zones.iter().filter_map(labels_if_around).max();
    let selects = has_labels
        && (selector.names.is_empty() || lists_the_name)
        && (selector.zones.is_empty() || zone_labels.is_some());
    selects.then(|| Closeness {
        lists_the_name,
        zone_labels: zone_labels.unwrap_or(0),
        matched_labels: labels.len(),
    })
}

/// `derived` takes the place of an HTTP-01 solver. None for a solver of a type that we do not know.
fn mechanism<'a>(solver: &'a AcmeSolver, derived: Option<Solver<'a>>) -> Option<Solver<'a>> {
    let Some(http01) = &solver.http01 else { return solver.dns01.is_map().then_some(Solver::Dns01) };
    let route = http01.route.as_ref().map(|route| Solver::Route(Some(&route.parents)));
    let ingress =
        http01.ingress.as_ref().map(|by| Solver::Ingress { class: by.class_name.text().or(by.class.text()) });
    derived.or(route).or(ingress)
}

/// The HTTP-01 solver that the render gives this issuer, if it is a ClusterIssuer with our label.
fn derived_solver<'a>(cx: Context<'a>, issuer: &Object) -> Option<Solver<'a>> {
    let is_rewritten = issuer.kind == Kind::ClusterIssuer && issuer.is_ours() && issuer.is_input();
    is_rewritten.then(|| match cx.platform.derived_solver(&issuer.name) {
        DerivedSolver::PublishingGateway => Solver::Route(None),
        DerivedSolver::GatewayOfEachCertificate => Solver::Route(Some(&[])),
        DerivedSolver::PublishingIngress => {
            Solver::Ingress { class: Some(&cx.platform.publishing.namespace) }
        }
    })
}

//! One decision for each Gateway, and the few that span tenants. Pure.

mod attach;
mod claims;
mod class;
mod design;
mod labels;
mod listeners;
mod mode;
mod outsiders;
mod ownership;
mod replica;
mod stakes;

use std::collections::BTreeMap;

pub use attach::{Reason, Verdict};
pub use claims::{Claims, Stray};
pub use class::ResolvedClass;
pub use design::{Design, SHIPPED_SERVICES};
pub use labels::{Labels, Relabel};
pub use listeners::{Certificate, Listener, Role};
pub use mode::{Acme, CertMode, Provider};
pub use outsiders::is_gateway_release;
pub use ownership::has_derived_name;
pub use replica::{Need, Replicas};

use crate::findings::{Code, Draft};
use crate::fleet::{Fleet, Object, Request, Withdrawal, run_of};
use crate::text::Str;
use crate::values::Values;
use crate::{Emit, names};

/// Who is asking. `render` answers for the input alone, the reports for the state too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Render,
    Report,
}

/// What every rule may look at.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub fleet: &'a Fleet<'a>,
    pub values: &'a Values,
    pub emit: Emit,
    pub purpose: Purpose,
}

pub struct Gateway<'a> {
    pub request: &'a Request<'a>,
    /// None if the class could not even be read.
    pub class: Option<ResolvedClass>,
    /// None if the tenant is refused.
    pub design: Option<Design<'a>>,
    /// What exists for it in the input or state.
    pub owned: Vec<&'a Object>,
    pub verdicts: Vec<Verdict<'a>>,
}

/// The Gateway that a Tenant does not ask for.
pub struct NoGateway<'a> {
    pub withdrawal: &'a Withdrawal<'a>,
    pub owned: Vec<&'a Object>,
    pub verdicts: Vec<Verdict<'a>>,
}

pub struct Decisions<'a> {
    /// Sorted by namespace and name.
    pub gateways: Vec<Gateway<'a>>,
    pub withdrawn: Vec<NoGateway<'a>>,
    pub labels: Labels<'a>,
    pub replicas: Replicas<'a>,
    pub refusals: Refusals,
}

/// The first error of each refused namespace.
#[derive(Default)]
pub struct Refusals {
    everyone: Option<Code>,
    by_namespace: BTreeMap<Str, Code>,
}

/// Adds every error to `drafts`, and leaves warnings to [`crate::checks`]. Fails
/// with the entry if an object that decides something repeats a key.
pub fn decide<'a>(
    cx: Context<'a>,
    drafts: &mut Vec<Draft>,
) -> Result<Decisions<'a>, Box<crate::stream::Entry>> {
    let mut owned = ownership::assign(cx.fleet);
    let mut take_owned =
        |namespace: &'a str, name: &'a str| owned.remove(&(namespace, name)).unwrap_or_default();
    let gateway = |request: &'a Request<'a>| {
        let owned = take_owned(&request.namespace, &request.name);
        let class = class::resolve(request, cx.values, drafts);
        let design = class.as_ref().and_then(|class| Design::new(cx, request, class, drafts));
        if let Some(design) = &design {
            ownership::check(cx, request, design, &owned, drafts);
        }
        Gateway { request, class, design, owned, verdicts: Vec::new() }
    };
    let gateways = cx.fleet.requests.iter().map(gateway).collect();
    let no_gateway = |withdrawal: &'a Withdrawal<'a>| {
        let owned = take_owned(&withdrawal.namespace, names::TENANT_GATEWAY);
        NoGateway { withdrawal, verdicts: attach::without_gateway(cx, &withdrawal.namespace, &owned), owned }
    };
    let withdrawn = cx.fleet.withdrawals.iter().map(no_gateway).collect();
    let (labels, replicas, refusals) = Default::default();
    let mut decisions = Decisions { gateways, withdrawn, labels, replicas, refusals };

    stakes::raise(cx, &decisions, drafts)?;
    outsiders::judge(cx, &decisions, drafts);
    decisions.labels = Labels::decide(cx, &decisions.gateways, drafts);
    decisions.refuse(cx.purpose, drafts);
    decisions.replicas = Replicas::decide(cx, &decisions, drafts);
    decisions.refuse(cx.purpose, drafts);
    for gateway in &mut decisions.gateways {
        gateway.verdicts = attach::verdicts(cx, gateway, &decisions.labels);
    }
    Ok(decisions)
}

impl Gateway<'_> {
    /// False for one that is refused, as well as for one at an edge.
    pub fn terminates_tls(&self) -> bool {
        self.design.as_ref().is_some_and(|design| !design.mode.is_edge())
    }
}

impl<'a> Decisions<'a> {
    /// Takes the design from every Gateway in a namespace that has an error.
    fn refuse(&mut self, purpose: Purpose, drafts: &[Draft]) {
        for error in drafts
            .iter()
            .filter(|draft| draft.is_error() && (purpose == Purpose::Report || !draft.is_about_state))
        {
            match &error.tenant {
                Some(namespace) => self.refusals.by_namespace.entry(namespace.clone()).or_insert(error.code),
                None => self.refusals.everyone.get_or_insert(error.code),
            };
        }
        for gateway in
            self.gateways.iter_mut().filter(|gateway| self.refusals.of(&gateway.request.namespace).is_some())
        {
            gateway.design = None;
        }
    }

    pub fn gateways_in(&self, namespace: &str) -> &[Gateway<'a>] {
        run_of(&self.gateways, |gateway| gateway.request.namespace.as_str().cmp(namespace))
    }

    pub fn gateway(&self, namespace: &str, name: &str) -> Option<&Gateway<'a>> {
        run_of(self.gateways_in(namespace), |gateway| gateway.request.name.as_str().cmp(name)).first()
    }

    /// The Gateway that stands for a namespace: `cozystack` if there is one.
    pub fn main_gateway(&self, namespace: &str) -> Option<&Gateway<'a>> {
        self.gateway(namespace, names::TENANT_GATEWAY).or(self.gateways_in(namespace).first())
    }

    /// The Gateways that were not refused.
    pub fn accepted(&self) -> impl Iterator<Item = (&Gateway<'a>, &Design<'a>)> {
        self.gateways.iter().filter_map(|gateway| Some((gateway, gateway.design.as_ref()?)))
    }
}

impl Refusals {
    pub fn of(&self, namespace: &str) -> Option<Code> {
        self.everyone.or_else(|| self.by_namespace.get(namespace).copied())
    }

    /// Whether an error that no tenant is to blame for refuses them all.
    pub fn is_total(&self) -> bool {
        self.everyone.is_some()
    }
}

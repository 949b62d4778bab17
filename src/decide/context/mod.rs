//! What every rule may look at.

mod converted;
mod fitted;

use std::collections::HashSet;

pub use converted::{Conversion, Conversions};
pub use fitted::{BroughtSet, Fit, Fits};

pub use crate::cluster::Purpose;
use crate::cluster::references::Id;
use crate::cluster::specs::{CertManager, GatewayClass};
use crate::cluster::{Author, Cluster, Object, OtherKinds, Request};
use crate::findings::{Draft, Level, Severity, Strictness};
use crate::kubernetes::{Controller, Feature, Hostname, Kind, Support, Type};
use crate::platform::{Platform, Retirement};
use crate::policy::ClassRule;
use crate::text::Str;
use crate::threads::Threads;

/// Which objects `render` writes for a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Emit {
    /// The Gateway, Issuer, Certificates and redirect.
    #[default]
    Objects,
    /// Only the TenantGateway, where Cozystack's controller makes the rest.
    TenantGateway,
    /// Both.
    All,
}

/// How much of what is applied has been read. That tells what it means when an object is not there.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// A render, which sees one release of many.
    OneRelease,
    /// A report that left a part of its input unread, and that part could hold any object.
    WithGaps,
    /// A report that read all the manifests that it was given.
    AllInput,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub platform: &'a Platform,
    pub cluster: &'a Cluster<'a>,
    /// The cluster under the values that it runs with now, if a plan or a chart knows them.
    pub earlier: Option<&'a Cluster<'a>>,
    pub other_kinds: &'a OtherKinds<'a>,
    /// The same before the change under a plan.
    pub earlier_other_kinds: Option<&'a OtherKinds<'a>>,
    /// The kinds of which a report has left an object out, because of an unknown variable.
    pub left_out: &'a HashSet<Kind>,
    pub conversions: &'a Conversions,
    pub fits: &'a Fits,
    /// Whether a move waits for its certificates.
    pub waits: bool,
    /// What may stop being served.
    pub retired: &'a [Retirement],
    pub reading: Reading,
    pub emit: Emit,
    pub purpose: Purpose,
    pub strictness: &'a Strictness,
    pub threads: Threads,
}

impl<'a> Context<'a> {
    /// Whether this run reports the finding. A render leaves out those about what it does not write.
    pub fn answers_for(self, draft: &Draft) -> bool {
        self.purpose == Purpose::Report || draft.scope.stops_render()
    }

    /// Whether the finding leaves its tenant without a design. A report keeps a design that would do harm,
    /// so that it can show the harm.
    pub fn is_refusal(self, draft: &Draft) -> bool {
        self.strictness.is_forced_error(draft)
            || self.purpose != Purpose::Report && self.is_refused_for_harm(draft)
    }

    /// Whether a render is refused for the harm that this finding tells of.
    pub fn is_refused_for_harm(self, draft: &Draft) -> bool {
        let has_gateway = |namespace: &Str| !self.cluster.requests.in_namespace(namespace).is_empty();
        draft.level == Level::Harm
            && draft.scope.stops_render()
            && self.strictness.severity(draft) == Some(Severity::Error)
            && (self.purpose != Purpose::Report || draft.tenant().is_none_or(has_gateway))
    }

    /// Whether this run gives the request's Gateway its design. The reports show what a render of each would do.
    pub fn rewrites(self, request: &Request) -> bool {
        request.is_rendered || self.purpose == Purpose::Report
    }

    /// Whether this run prints the object. A folder, and the output for one tenant, hold only derived objects.
    pub fn prints(self, object: &Object) -> bool {
        self.purpose == Purpose::Stream && object.is_input()
    }

    /// Whether the operator accepts that this hostname, or this route, stops being served.
    pub fn is_retired(self, hostname: Option<&Hostname>, route: Option<&Object>) -> bool {
        let route = route.map(|route| (route.namespace.as_str(), route.name.as_str()));
        self.retired.iter().any(|retired| retired.covers(hostname, route))
    }

    /// Makes the finding name the author's tenant, whichever Gateway it stops. The author may also silence it.
    pub fn blame(self, author: Author, draft: Draft) -> Draft {
        let (draft, namespace) = (author.apply_allow(draft), author.tenant_namespace());
        let is_tenant = self.cluster.tree.get(&namespace).is_some_and(|tenant| tenant.apex.is_some());
        if is_tenant { draft.culprit(&namespace) } else { draft }
    }

    /// The controller of a class. The values say which it is, or else its GatewayClass, or else its name.
    pub fn controller(self, class: &str) -> Controller {
        let classes = &self.platform.classes;
        match self.gateway_class(class).and_then(|installed| installed.spec.controller.text()) {
            Some(name) if classes.settings(class).controller.is_none() => {
                Controller::by_controller_name(name)
            }
            _ => classes.controller(class),
        }
    }

    pub fn support_for(self, class: &str, feature: Feature) -> Support {
        let is_listed = feature.listed_as().and_then(|name| self.gateway_class(class)?.lists(name));
        self.controller(class).support_for(feature, is_listed)
    }

    /// Whether one proxy serves all Gateways of the class, as the values or the class's EnvoyProxy say.
    pub fn merges_gateways(self, class: &str) -> bool {
        let by_its_proxy = || {
            let named = &self.gateway_class(class)?.spec.parameters;
            let name = named.name.text().filter(|_| named.kind.text() == Some(Type::ENVOY_PROXY.kind))?;
            let proxy = Id { of_type: Type::ENVOY_PROXY, namespace: named.namespace.text()?, name };
            Some(self.other_kinds.merges_gateways(proxy, self.cluster.inventory.highest()))
        };
        self.platform.classes.settings(class).merges_gateways || by_its_proxy() == Some(true)
    }

    /// How cert-manager runs, by its Deployment or else by a snapshot. None if neither tells.
    pub fn cert_manager(self) -> Option<&'a CertManager> {
        let inventory = &self.cluster.inventory;
        let recorded = || inventory.snapshots().find_map(|(_, snapshot)| snapshot.cert_manager.as_ref());
        self.other_kinds.cert_manager(inventory.highest()).unwrap_or_else(recorded)
    }

    /// None unless it was seen.
    pub fn gateway_class(self, class: &str) -> Option<&'a GatewayClass> {
        self.cluster.inventory.get(Kind::GatewayClass, "", class)?.body.gateway_class()
    }

    pub fn class_rule(self) -> ClassRule<'a> {
        ClassRule::new(self.platform)
    }

    /// The name of each tenant's main Gateway.
    pub fn gateway_name(self) -> &'a str {
        &self.platform.conventions.gateway_name
    }
}

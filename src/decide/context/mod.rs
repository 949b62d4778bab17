//! What every rule may look at.

mod fitted;

use std::collections::HashSet;

pub use fitted::{BroughtSet, Fit, Fits};

pub use crate::cluster::Purpose;
use crate::cluster::specs::GatewayClass;
use crate::cluster::{Author, Cluster, OtherKinds, Request};
use crate::findings::{Draft, Strictness};
use crate::kubernetes::{Controller, Kind};
use crate::platform::Platform;
use crate::policy::ClassRule;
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
    /// The kinds of which a report has left an object out, because of an unknown variable.
    pub left_out: &'a HashSet<Kind>,
    pub fits: &'a Fits,
    /// Whether a move waits for its certificates.
    pub waits: bool,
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

    /// Whether this run gives the request's Gateway its design. The reports show what a render of each would do.
    pub fn rewrites(self, request: &Request) -> bool {
        request.is_rendered || self.purpose == Purpose::Report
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

//! What every rule may look at.

mod fitted;

pub use fitted::{BroughtSet, Fit, Fits};

use crate::cluster::Cluster;
pub use crate::cluster::Purpose;
use crate::findings::{Draft, Strictness};
use crate::platform::Platform;
use crate::policy::ClassRule;
use crate::threads::Threads;

/// Which objects `render` writes for a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// The Gateway, Issuer, Certificate and HTTPRoute set.
    #[default]
    Objects,
    /// Only the derived TenantGateway, where Cozystack's controller makes the rest.
    TenantGateway,
    /// Both.
    All,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub platform: &'a Platform,
    pub cluster: &'a Cluster<'a>,
    pub fits: &'a Fits,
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

    pub fn class_rule(self) -> ClassRule<'a> {
        ClassRule::new(self.platform)
    }

    /// The name of each tenant's main Gateway.
    pub fn gateway_name(self) -> &'a str {
        &self.platform.conventions.gateway_name
    }
}

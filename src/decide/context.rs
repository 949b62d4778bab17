//! What every rule may look at.

use super::fits::Fits;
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
    pub fn answers_for(self, draft: &Draft) -> bool {
        self.purpose == Purpose::Report || !draft.is_about_state
    }

    pub fn class_rule(self) -> ClassRule<'a> {
        ClassRule::new(self.platform)
    }

    pub fn gateway_name(self) -> &'a str {
        &self.platform.conventions.gateway_name
    }
}

//! What a cluster serves at one moment. The findings, the reports and the moves all ask this one model.
//!
//! A **site** is a hostname at one entry point and port. For TCP and UDP it is a port alone. An **entry
//! point** is where clients connect: a Gateway, together with the ListenerSets that it admits, or an Ingress class.
//!
//! A [`Serving`] holds the entry points and the verdicts of their routes. [`Routing`] then follows the requests
//! through one entry point, and gives each [`Site`] with its [`Health`].

// The objects of one moment, and which of them have listeners and routes.
mod conflicts;
mod entry_point;
mod model;
mod parent;
mod verdict;
mod world;

// Where the requests go.
mod answers;
mod attachment;
mod right_parent;
mod routing;
mod served_names;
mod users;

// What a site needs besides: its certificate, its backends and its policies.
mod coverage;
mod grants;
mod issuers;
mod obstacles;
mod orders;
mod policies;
mod presence;
mod references;
mod renewal;
mod secrets;
mod shim;
mod solvers;

// All of that together.
mod detachments;
mod faults;
mod heirs;
mod ingress_sites;
mod plain_only;
mod redirects;
mod site;

pub use answers::Visit;
pub use attachment::Attachment;
pub use coverage::Coverage;
pub use detachments::Detachment;
pub use entry_point::EntryPoint;
pub use faults::{Cause, Fault, Lack};
pub use grants::is_granted_now;
pub use heirs::{Exposure, Heir, Heirs, settings_of};
pub use ingress_sites::{IngressSite, entry_point_of};
pub use issuers::Signer;
pub use model::Serving;
pub use obstacles::{Obstacle, Refusal};
pub use orders::{Order, Orderer};
pub use parent::{HeldListener, Parent, SecretRef};
pub use plain_only::Sign;
pub use presence::{Absence, Evidence, Presence};
pub use redirects::Loop;
pub use references::{Flaw, Resolution, has_wrong_type, judged_references};
pub use renewal::{Concern, Trouble};
pub use routing::Routing;
pub use secrets::SecretState;
pub use served_names::ServedName;
pub use shim::{NeedlessShim, ShimRefusal};
pub use site::{Address, Health, Site};
pub use solvers::{NoSolver, Solver};
pub use verdict::{Reason, RouteOnParent, Verdict};
pub use world::{Changes, World};

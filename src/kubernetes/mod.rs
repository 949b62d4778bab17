//! The vocabulary of Kubernetes and Gateway API: kinds, names, labels and listeners. Knows nothing of tenants.

pub mod annotations;
#[cfg(feature = "cli")]
mod built_in;
mod certificate;
mod controllers;
mod features;
mod hostname;
pub mod ingress_annotations;
mod kind;
pub mod labels;
mod listener;
mod route_kinds;
mod selector;
pub mod syntax;
mod time;
mod types;
pub mod variables;
pub mod withheld;

#[cfg(feature = "cli")]
pub use built_in::{BUILT_IN, is_namespaced};
pub use certificate::{Certificate, CertificateSource, IssuerRef};
pub use controllers::{Controller, Support};
pub use features::{Feature, is_beyond_re2};
pub use hostname::Hostname;
pub use kind::Kind;
pub use listener::{Clash, Listener, OtherFields, ParentId, ParentKind, Protocol, Socket};
pub use route_kinds::{ROUTE_KINDS, RouteKind};
pub use selector::{Operator, Requirement, Selector};
pub use time::{Time, Validity, time_between};
pub use types::Type;

/// Where an ACME server asks for the answer to an HTTP-01 challenge.
pub const CHALLENGE_PATH: &str = "/.well-known/acme-challenge";

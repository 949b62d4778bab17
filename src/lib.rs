//! Writes each tenant's Gateway, Issuer, Certificates and redirect, and keeps tenants to the
//! GatewayClasses that the platform allows. A tenant is a team with a namespace and a domain.
//!
//! Each call is a pure function of its [`Job`]: it reads no file, no stdin and
//! no environment variable.
//!
//! ```
//! use tenantgate::{Code, Error, Job, Source};
//!
//! let tenant = "
//! apiVersion: apps.cozystack.io/v1alpha1
//! kind: Tenant
//! metadata: {name: acme, namespace: tenant-root}
//! spec: {gateway: true, gatewayClass: edge-tunnel}
//! ";
//! let job = Job::new()
//!     .input(Source::new("tenant.yaml", tenant)?)
//!     .values(Source::new("values.yaml", "publishing: {host: example.org}")?);
//!
//! // Tenants may name only the default class until the operator allows more.
//! let Err(Error::Refused(findings)) = tenantgate::render(&job) else { panic!() };
//! assert_eq!(findings[0].code, Code::ClassNotSelectable);
//! assert_eq!(findings[0].line, Some(5));
//!
//! let job = job
//!     .set("gateway.tenantSelectableClasses={edge-tunnel}")
//!     .set("gateway.edgeTerminatedClasses={edge-tunnel}");
//! let rendered = tenantgate::render(&job)?;
//! assert!(rendered.manifests.contains("tenantgate/cert-mode: edge"));
//! # Ok::<(), Error>(())
//! ```
//!
//! The default feature `cli` builds the `tenantgate` program. A library needs none of it, so depend on this
//! crate with `default-features = false`.

#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]
// Some methods of the core serve only the command line. The default build still reports code that nothing uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// In the order of the pipeline. Each module uses only those above it.
mod text;

mod threads;

mod yaml;

mod kubernetes;

mod findings;

mod fields;

mod platform;

mod policy;

mod cluster;

mod ingress;

mod decide;

mod manifests;

mod pipeline;

mod targets;

mod report;

#[cfg(feature = "cli")]
mod init;

#[cfg(feature = "cli")]
mod system;

#[cfg(feature = "cli")]
mod repository;

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use decide::Emit;
pub use findings::{Code, Error, Finding, Severity};
pub use pipeline::{Change, Job, Source};
pub use report::explain::model::{self as explanation, Explanation};
pub use report::plan::model::{self as planned, Plan};
pub use report::{Check, Coverage, Unread};
pub use targets::render::Rendered;
#[cfg(fuzzing)]
pub use {cli::run_silently, yaml::properties};

/// Rewrites the job's input, as `tenantgate render` does.
///
/// # Errors
///
/// [`Error::Refused`] with every finding if one of them is an error. There is
/// no partial result, since Helm would prune whatever it lacked.
pub fn render(job: &Job) -> Result<Rendered, Error> {
    targets::render::with_outcome(job, |outcome| outcome.into_rendered())?
}

/// Judges every tenant in the job's input and state, as `tenantgate check` does.
///
/// # Errors
///
/// Only if the job cannot be read. A refused tenant is a finding of the report.
pub fn check(job: &Job) -> Result<Check, Error> {
    report::check(job)
}

/// Tells which Gateway, listener and certificate each tenant and route gets, as `tenantgate explain` does.
///
/// # Errors
///
/// As for [`check`].
pub fn explain(job: &Job) -> Result<Explanation, Error> {
    report::explain::explain(job, None)
}

/// Like [`explain`], and traces `hostname` in [`Explanation::host`] (`--host`).
///
/// # Errors
///
/// As for [`check`], and [`Error::Usage`] if `hostname` is not one.
pub fn explain_host(job: &Job, hostname: &str) -> Result<Explanation, Error> {
    report::explain::explain(job, Some(hostname))
}

/// Tells what `change` would do, as `tenantgate plan` does.
///
/// # Errors
///
/// As for [`check`], and [`Error::Usage`] if a moved tenant owns no Gateway.
pub fn plan(job: &Job, change: &Change) -> Result<Plan, Error> {
    report::plan::plan(job, change)
}

/// Tells what differs between two whole jobs, removals included, as `tenantgate plan --base` does.
///
/// # Errors
///
/// As for [`check`], for either job.
pub fn plan_between(before: &Job, after: &Job) -> Result<Plan, Error> {
    report::plan::plan_between(before, after)
}

//! What each tenant and route lands on, and why.

mod gateways;
mod host;
mod ingresses;
pub mod model;
mod parts;
pub(super) mod rows;

use self::model::Explanation;
use super::coverage::Coverage;
use super::unread::Unread;
use crate::findings::Error;
use crate::kubernetes::{Hostname, syntax};
use crate::pipeline::{Job, Task, evaluate};
use crate::text::quote;

pub fn explain(job: &Job, host: Option<&str>) -> Result<Explanation, Error> {
    let parse = |name| {
        Hostname::parse(name).ok_or_else(|| {
            Error::Usage(format!("{} is not a hostname; {}", quote(name), syntax::HOSTNAME_RULE))
        })
    };
    let host = host.map(parse).transpose()?;
    evaluate(job, Task::Report, |evaluation| {
        let (decision, findings) = (&evaluation.decision, evaluation.findings());
        let (mut tenants, mut routes) = (rows::tenants(evaluation), rows::routes(decision));
        if let Some(only) = &job.tenant {
            tenants.retain(|tenant| tenant.namespace == *only);
            routes.retain(|route| route.namespace == *only || route.gateway.split('/').next() == Some(only));
        }
        let host = host.map(|host| host::trace(decision, &findings, &host));
        let skipped = evaluation.skipped();
        Ok(Explanation {
            version: super::VERSION,
            coverage: Coverage::of(evaluation, &skipped),
            findings,
            tenants,
            gateways: gateways::gateways(decision, job.tenant.as_deref()),
            routes,
            host,
            unread: Unread::by_cause(&skipped),
        })
    })
}

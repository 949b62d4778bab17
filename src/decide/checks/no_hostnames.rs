//! A Gateway under `http01` on which no hostname has earned a listener.

use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::findings::{Code, Draft};

pub fn check(_: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (_, design) in decision.accepted() {
        let has_https = design.certificate_sources().next().is_some();
        if design.has_listener_per_hostname() && !has_https && !design.settings.has_listener_sets {
            let request = design.request;
            let message = format!(
                "the Gateway {} has no HTTPS listener: under http01 it needs a route or a declared hostname",
                request.id()
            );
            let help = format!(
                "pass the routes with --state (see `tenantgate snapshot`), or list their names in {}",
                request.where_hostnames_are_listed()
            );
            drafts.push(request.about(Draft::new(Code::NoHostnames, request.at(), message).help(help)));
        }
    }
}

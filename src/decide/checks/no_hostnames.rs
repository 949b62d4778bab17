//! A Gateway under `http01` on which no hostname has earned a listener.

use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};

pub fn check(_: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let (request, has_https) = (design.request, design.certificate_sources().next().is_some());
    if design.has_listener_per_hostname() && !has_https && !design.settings.has_listener_sets {
        let (gateway, list) = (request.id(), request.where_hostnames_are_listed());
        let message = format!(
            "the Gateway {gateway} has no HTTPS listener: under http01 it needs a route or a declared hostname"
        );
        let help = format!(
            "pass the routes with --state (see `tenantgate snapshot`), or list their names in {list}"
        );
        drafts.push(Draft::new(Code::NoHostnames, request.at(), message).help(help));
    }
}

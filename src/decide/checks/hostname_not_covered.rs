//! Hostnames that a listener serves, and that its certificate is not valid for.

use crate::decide::context::Context;
use crate::decide::decision::{Decision, Verdict};
use crate::decide::gateway::Design;
use crate::decide::refusals::about_route_on;
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (gateway, design) in decision.accepted() {
        for verdict in &gateway.verdicts {
            drafts.extend(
                uncovered(design, verdict).map(|draft| about_route_on(cx, design, verdict.route, draft)),
            );
        }
    }
}

fn uncovered<'a>(design: &'a Design, verdict: &'a Verdict) -> impl Iterator<Item = Draft> + 'a {
    let is_uncovered = |name: &Hostname| {
        let serving = verdict.attached(&design.listeners).filter(|listener| listener.takes_all_for(name));
        let mut sources = serving.filter_map(|listener| listener.certificate.as_ref()).peekable();
        sources.peek().is_some() && !sources.any(|source| design.is_covered(source, name))
    };
    let hostnames = verdict.route.route.hostnames.iter();
    hostnames.filter(move |hostname| is_uncovered(&hostname.value)).map(|hostname| {
        let message = format!(
            "{} serves {} on a wildcard listener of {}, whose certificate covers only one label",
            verdict.route,
            hostname.value,
            design.request.id()
        );
        Draft::new(Code::HostnameNotCovered, hostname.at, message)
    })
}

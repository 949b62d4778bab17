//! Routes whose requests go to another listener.
//!
//! A request goes to the listener of its port that matches its name most closely. Only that listener's
//! routes see the request.

use crate::cluster::Author;
use crate::decide::context::Context;
use crate::decide::decision::{Decision, Verdict};
use crate::decide::refusals::blame_author;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Listener};
use crate::yaml::Located;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (gateway, design) in decision.accepted() {
        for verdict in &gateway.verdicts {
            for name in &verdict.route.route.hostnames {
                let Some(draft) = shadowed(&design.listeners, verdict, name) else { continue };
                drafts.push(design.request.about(blame_author(cx, Author::Object(verdict.route), draft)));
            }
        }
    }
}

fn shadowed(listeners: &[Listener], verdict: &Verdict, name: &Located<Hostname>) -> Option<Draft> {
    let matches = |listener: &&Listener| listener.takes_all_for(&name.value);
    let own = verdict.attached(listeners).filter(matches).max_by_key(|listener| listener.specificity())?;
    let rivals =
        listeners.iter().filter(|rival| rival.port == own.port && rival.specificity() > own.specificity());
    let winner = rivals.filter(matches).max_by_key(|rival| rival.specificity())?;
    let message = format!(
        "{} attaches to the listener {} of {}, and the more specific {} takes all requests for {}",
        verdict.route,
        own.name,
        verdict.parent(),
        winner.name,
        name.value
    );
    Some(Draft::new(Code::RouteShadowed, name.at, message))
}

//! Where redirects send a browser, and which of them never end.

use super::answers::{Answer, Visit, protocol_for};
use super::attachment::Attachment;
use super::routing::Routing;
use crate::cluster::rules::{Redirect, Rule, Scheme};
use crate::kubernetes::{Hostname, Socket};

/// Browsers give up after this many redirects.
const MOST_REDIRECTS: usize = 20;

/// A rule whose redirect leads back to it, until the browser gives up.
pub struct Loop<'a> {
    /// The index of the rule in its route.
    pub index: usize,
    pub rule: &'a Rule,
    pub redirect: &'a Redirect,
    /// The first two requests.
    pub visits: [Visit<'a>; 2],
}

impl<'a> Routing<'a> {
    pub fn loops(&self, attachment: &Attachment<'a>) -> impl Iterator<Item = Loop<'a>> {
        // A route that was left out may be the one that answers.
        let is_known = !self.serving.cx().left_out.iter().any(|kind| kind.is_route());
        let rules = attachment.route().route.rules().iter().enumerate().filter(move |_| is_known);
        rules.filter_map(|(index, rule)| {
            let redirect = rule.redirect.as_ref()?;
            let visits = rule
                .matches()
                .iter()
                .find_map(|matched| self.endless(rule, Visit::to(attachment, matched)))?;
            Some(Loop { index, rule, redirect, visits })
        })
    }

    /// The first two requests, if `rule` answers the first, comes up again on that listener, and the
    /// redirects go on until the browser gives up.
    fn endless(&self, rule: &Rule, first: Visit<'a>) -> Option<[Visit<'a>; 2]> {
        let (answer, second) = self.redirected(&first)?;
        answer.filter(|answer| answer.is_by(rule))?;
        let (mut visit, mut comes_back) = (second.clone(), false);
        for _ in 1..MOST_REDIRECTS {
            let (answer, next) = self.redirected(&visit)?;
            comes_back |= visit.on.is(first.on) && answer.is_some_and(|answer| answer.is_by(rule));
            visit = next;
        }
        comes_back.then_some([first, second])
    }

    /// The request that a browser makes next, and the rule that told it to; no rule for our own redirect.
    /// None if it is not redirected, or if the next request may go elsewhere than to this Gateway.
    fn redirected(&self, visit: &Visit<'a>) -> Option<(Option<Answer<'a>>, Visit<'a>)> {
        let Some(answer) = self.answers.winner(visit)? else {
            let port = self
                .answers
                .port_for(Scheme::Https)
                .filter(|_| visit.on.has_our_redirect(self.serving.cx()))?;
            let on = self.entry.listener_for(Socket::tcp(port), visit.name.as_ref())?;
            return Some((None, Visit { on, ..visit.clone() }));
        };
        let to = answer.rule.redirect.as_ref()?;
        let name = match &to.hostname {
            Some(written) => Some(Hostname::parse(written)?),
            None => visit.name.clone(),
        };
        let scheme = to.scheme.unwrap_or(visit.scheme());
        let port = match to.port {
            Some(port) if port != scheme.well_known_port() => port,
            None if to.scheme.is_none() => visit.on.listener.port,
            _ => self.answers.port_for(scheme)?,
        };
        let on = self.entry.listener_for(Socket::tcp(port), name.as_ref())?;
        let next = Visit { on, name, path: to.path_after(answer.matched, &visit.path) };
        let stays_here = next.name == visit.name || self.spells_out(&next);
        (stays_here && on.listener.protocol == protocol_for(self.entry, scheme))
            .then_some((Some(answer), next))
    }

    /// Whether the listener or one of its routes lists the very name. Only then is DNS taken to lead here.
    fn spells_out(&self, visit: &Visit) -> bool {
        let closest = self.routes_for(visit.on, visit.name.as_ref()).next().and_then(<[_]>::first);
        visit.on.listener.hostname == visit.name
            || closest.is_some_and(|one| one.name() == visit.name.as_ref())
    }
}

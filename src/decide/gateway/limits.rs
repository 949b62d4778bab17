//! The limits that Gateway API and Let's Encrypt set on one Gateway.

use super::listeners::has_apex_listener;
use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;
use crate::text::count;

/// Gateway API's limit.
pub const MOST_LISTENERS: usize = 64;

pub fn check(cx: Context, design: &Design, errors: &mut Vec<Draft>) {
    let (request, mode) = (design.request, design.mode.name());
    let error = |code, problem: String| {
        Draft::new(code, request.at(), format!("the Gateway {} {problem}", request.id()))
            .subject(request.id().to_string())
    };
    if design.listeners.len() > MOST_LISTENERS {
        let problem =
            format!("needs {} listeners under {mode}; the limit is {MOST_LISTENERS}", design.listeners.len());
        let draft = error(Code::TooManyListeners, problem).help(what_would_fit(cx, design));
        let is_by_isolation = would_fit_without_isolation(cx, design) && !design.settings.has_listener_sets;
        errors.push(if is_by_isolation { cx.platform.because_of_isolation(draft) } else { draft });
    }
    for (set, listeners) in design.sets.iter().filter(|(_, listeners)| listeners.len() > MOST_LISTENERS) {
        let problem = format!(
            "needs {} listeners in its ListenerSet {}; the limit is {MOST_LISTENERS}",
            listeners.len(),
            set.name
        );
        errors.push(
            error(Code::TooManyListeners, problem)
                .help("give that tenant fewer names, or a wildcard certificate"),
        );
    }
    for (certificate, issuer) in design.certificates_from_lets_encrypt(cx) {
        let (count, limit) = (certificate.dns_names.len(), issuer.most_names);
        if count > limit {
            let problem = format!("needs a Certificate with {count} names; the limit is {limit}");
            errors.push(error(Code::TooManyCertificateNames, problem));
        }
        if let Some(name) = certificate.dns_names.iter().find(|name| name.parent().is_none()) {
            let problem = format!(
                "needs a certificate for {name}, and Let's Encrypt issues none for a name without a dot"
            );
            errors.push(error(Code::InvalidName, problem));
        }
    }
}

/// The advice for a Gateway with too many listeners. It names only what would help.
fn what_would_fit(cx: Context, design: &Design) -> String {
    let (class, excess) = (&design.class.name, design.listeners.len() - MOST_LISTENERS);
    let per_child = |domain: &Hostname| 1 + usize::from(has_apex_listener(cx, design, domain));
    let for_children: usize = design.children.iter().map(per_child).sum();
    let mut ways = Vec::new();
    if design.settings.has_listener_sets && !design.children.is_empty() {
        ways.push("move a tenant that is served on the Gateway to a ListenerSet, with `listenerSet: true` in its entry".into());
    } else if !design.children.is_empty() && design.request.derives() {
        ways.push(format!("set `tenantgate.classes.{class}.listenerSets: true` if its controller has ListenerSets, and any number of tenants fits"));
    }
    if design.has_listener_per_hostname() {
        let under_dns01 = 1 + 2 * design.own_domains.iter().count() + for_children + design.stated.len();
        ways.extend(
            (under_dns01 <= MOST_LISTENERS)
                .then(|| format!("use the solver dns01, which needs {under_dns01} listeners")),
        );
        ways.push(format!("put {} on another Gateway", count(excess, "hostname")));
    } else if for_children >= excess {
        let (all, each) = (design.children.len(), for_children.div_ceil(design.children.len()));
        let moved = excess.div_ceil(each);
        ways.push(format!(
            "keep {} of its {all} inherited domains, and give the other tenants another Gateway",
            all.saturating_sub(moved)
        ));
    } else {
        ways.push(format!("put {} on another Gateway", count(excess, "listener")));
    }
    ways.join("; or ")
}

fn would_fit_without_isolation(cx: Context, design: &Design) -> bool {
    let is_for_isolation =
        |domain: &&_| design.own_domains.contains(domain) && design.has_wildcard_listeners(domain);
    let spared = design.children.iter().filter(is_for_isolation).count();
    cx.platform.isolates(&design.request.namespace)
        && !design.has_listener_per_hostname()
        && design.listeners.len() <= MOST_LISTENERS + spared
}

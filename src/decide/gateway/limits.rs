//! The limits that Gateway API and Let's Encrypt set on one Gateway.

use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};

/// Gateway API's limit.
pub const MOST_LISTENERS: usize = 64;

pub fn check(cx: Context, design: &Design, errors: &mut Vec<Draft>) {
    let Design { request, listeners, .. } = design;
    let mut error = |code, problem: String| {
        let mut draft = Draft::new(code, request.at(), format!("the Gateway {} {problem}", request.id()));
        if code == Code::TooManyListeners && would_fit_without_isolation(cx, design) {
            let help = "isolation gives each inheriting tenant a second listener, so give some tenants a Gateway of their own";
            draft = cx.platform.because_of_isolation(draft.help(help));
        }
        errors.push(draft.subject(request.id().to_string()));
    };
    let (count, mode) = (listeners.len(), design.mode.name());
    if count > MOST_LISTENERS {
        let problem = format!("needs {count} listeners under {mode}; the limit is {MOST_LISTENERS}");
        error(Code::TooManyListeners, problem);
    }
    for (certificate, issuer) in design.certificates_from_lets_encrypt(cx) {
        let (count, limit) = (certificate.dns_names.len(), issuer.most_names);
        if count > limit {
            let problem = format!("needs a Certificate with {count} names; the limit is {limit}");
            error(Code::TooManyCertificateNames, problem);
        }
        if let Some(name) = certificate.dns_names.iter().find(|name| name.parent().is_none()) {
            let problem = format!(
                "needs a certificate for {name}, and Let's Encrypt issues none for a name without a dot"
            );
            error(Code::InvalidName, problem);
        }
    }
}

fn would_fit_without_isolation(cx: Context, design: &Design) -> bool {
    let is_for_isolation =
        |domain: &&_| design.own_domains.contains(domain) && design.has_wildcard_listeners(domain);
    let spared = design.children.iter().filter(is_for_isolation).count();
    cx.platform.isolates(&design.request.namespace)
        && !design.has_listener_per_hostname()
        && design.listeners.len() <= MOST_LISTENERS + spared
}

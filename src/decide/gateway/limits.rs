//! The limits that Gateway API and Let's Encrypt set on one Gateway.

use crate::decide::Design;
use crate::findings::{Code, Draft};

/// Gateway API's limit.
pub const MOST_LISTENERS: usize = 64;
/// Let's Encrypt's limit.
pub const MOST_CERTIFICATE_NAMES: usize = 100;

pub fn check(design: &Design, errors: &mut Vec<Draft>) {
    let Design { request, listeners, .. } = design;
    let mut error = |code, problem: String| {
        let draft = Draft::new(code, request.at(), format!("the Gateway {} {problem}", request.id()));
        errors.push(draft.subject(request.id().to_string()));
    };
    if listeners.len() > MOST_LISTENERS {
        let problem = format!(
            "needs {} listeners under {}; the limit is {MOST_LISTENERS}",
            listeners.len(),
            design.mode.name()
        );
        error(Code::TooManyListeners, problem);
    }
    for certificate in design.certificates_of_own_issuer() {
        let count = certificate.dns_names.len();
        if count > MOST_CERTIFICATE_NAMES {
            error(
                Code::TooManyCertificateNames,
                format!("needs a Certificate with {count} names; the limit is {MOST_CERTIFICATE_NAMES}"),
            );
        }
        if let Some(name) = certificate.dns_names.iter().find(|name| name.parent().is_none()) {
            error(
                Code::InvalidName,
                format!(
                    "needs a certificate for {name}, and Let's Encrypt issues none for a name without a dot"
                ),
            );
        }
    }
}

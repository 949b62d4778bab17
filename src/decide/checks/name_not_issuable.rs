//! Names that Let's Encrypt refuses.

use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;

const MOST_LABELS: usize = 10;

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    for (certificate, _) in design.certificates_from_lets_encrypt(cx) {
        if let Some((name, why)) =
            certificate.dns_names.iter().find_map(|name| Some((name, why_not_issuable(name)?)))
        {
            let message = format!("Let's Encrypt will not issue {name} for {}: {why}", design.request.id());
            drafts.push(Draft::new(Code::NameNotIssuable, design.request.at(), message));
        }
    }
}

fn why_not_issuable(name: &Hostname) -> Option<&'static str> {
    let name = name.as_str().trim_start_matches("*.");
    if name.split('.').count() > MOST_LABELS {
        Some("it has over 10 labels")
    } else if name.split('.').any(|label| label.get(2..4) == Some("--") && !label.starts_with("xn")) {
        Some("a label with hyphens in its third and fourth places is reserved")
    } else {
        let is_public = || psl::suffix(name.as_bytes()).is_some_and(|suffix| suffix.is_known());
        (!name.ends_with(".example") && !is_public()).then_some("its top-level domain is not a public one")
    }
}

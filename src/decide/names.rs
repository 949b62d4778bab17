//! The names of the objects and listeners that we derive.
//!
//! They equal Cozystack's, so that Secrets issued there stay in use. They are
//! stored in clusters: changing one reissues a certificate.

use compact_str::format_compact;

use crate::kubernetes::syntax::is_label;
use crate::kubernetes::{Hostname, Kind, ParentId};
use crate::text::Str;

/// The listener without a hostname, for ACME challenges and the redirect.
pub const HTTP_LISTENER: &str = "http";

/// The listener for the apex's wildcard, and the start of the other listeners' names: where TLS ends at
/// the Gateway, and behind an edge.
pub const HTTPS_LISTENER: &str = "https";
pub const EDGE_LISTENER: &str = "edge";

/// The listener of a ListenerSet that ends TLS.
pub const SET_HTTPS_LISTENER: &str = "https";

const ISSUER_SUFFIX: &str = "-gateway";
const KEPT_SUFFIX: &str = "-kept";
const REDIRECT_SUFFIX: &str = "-http-redirect";

pub fn listener_set(gateway: &str, hostname: &Hostname) -> Str {
    format_compact!("{gateway}-{}", hostname.slug())
}

/// The route with this index, counted from 0, among those for one host of an Ingress. The host's ReferenceGrant is
/// named like the first.
pub fn converted_route(ingress: &str, hostname: &Hostname, index: usize) -> Str {
    let first = format_compact!("{ingress}-{}", hostname.slug());
    if index == 0 { first } else { format_compact!("{first}-{}", index + 1) }
}

fn part_suffix(kind: Kind) -> &'static str {
    match kind {
        Kind::Certificate => "-tls",
        Kind::REDIRECT => "-redirect",
        _ => "",
    }
}

/// The name of the object of this kind that comes with a set.
pub fn set_part(kind: Kind, set: &str) -> Str {
    format_compact!("{set}{}", part_suffix(kind))
}

pub fn set_of_part(kind: Kind, name: &str) -> &str {
    name.strip_suffix(part_suffix(kind)).unwrap_or(name)
}

/// Whether some hostname gives a ListenerSet of `gateway` this name.
pub fn is_set_of(gateway: &str, name: &str) -> bool {
    let certificate = set_part(Kind::Certificate, name);
    certificate != wildcard_certificate(gateway) && is_certificate_of(gateway, &certificate)
}

/// Whether a mode that has listeners for each domain, and starts their names with `prefix`, gives one this name.
pub fn is_domain_listener(prefix: &str, name: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| {
        matches!(rest, "" | "-apex") || rest.starts_with("-extra-") || rest.starts_with("-child-")
    })
}

/// Whether we give a listener for the redirect and for ACME challenges this name.
pub fn is_http_listener(name: &str) -> bool {
    is_domain_listener(HTTP_LISTENER, name)
}

/// Whether this is the name of a listener for an inheriting tenant's domain.
pub fn is_child_listener(name: &str) -> bool {
    name.split('-').nth(1) == Some("child")
}

/// The name of a listener that a move keeps, if the new mode needs its own name for another hostname.
pub fn kept_listener(name: &str) -> Str {
    format_compact!("{name:.240}{KEPT_SUFFIX}")
}

pub fn is_kept_listener(name: &str) -> bool {
    name.ends_with(KEPT_SUFFIX)
}

pub fn host_listener(slug: &str) -> Str {
    format_compact!("https-{slug}")
}

/// Whether `http01` can give this name to the listener for `hostname`.
pub fn is_host_listener(name: &str, hostname: &Hostname) -> bool {
    name == host_listener(&hostname.slug()) || name == host_listener(&hostname.long_slug())
}

pub fn passthrough_listener(service: &str) -> Str {
    format_compact!("tls-{service}")
}

pub fn is_passthrough_listener(name: &str) -> bool {
    name.starts_with(passthrough_listener("").as_str())
}

pub fn issuer(gateway: &str) -> Str {
    format_compact!("{gateway}{ISSUER_SUFFIX}")
}

pub fn gateway_of_issuer(name: &str) -> Option<&str> {
    name.strip_suffix(ISSUER_SUFFIX)
}

pub fn grant(gateway: ParentId) -> Str {
    format_compact!("{}-{}", gateway.name, gateway.namespace)
}

pub fn account_secret(gateway: &str) -> Str {
    format_compact!("{gateway}-acme-account")
}

/// Names both the Certificate and its Secret.
pub fn wildcard_certificate(gateway: &str) -> Str {
    format_compact!("{gateway}-gateway-tls")
}

/// Names both the Certificate and its Secret.
pub fn host_certificate(gateway: &str, slug: &str) -> Str {
    format_compact!("{gateway}-{slug}-tls")
}

/// Names both the Certificate of a stated listener and its Secret.
pub fn stated_certificate(gateway: &str, listener: &str) -> Str {
    format_compact!("{gateway}-{listener}-tls")
}

/// The redirect route with this index, counted from 0.
pub fn redirect(gateway: &str, index: usize) -> Str {
    match index {
        0 => format_compact!("{gateway}{REDIRECT_SUFFIX}"),
        _ => format_compact!("{gateway}{REDIRECT_SUFFIX}-{}", index + 1),
    }
}

/// The Gateway whose first redirect route has this name.
pub fn gateway_of_first_redirect(name: &str) -> Option<&str> {
    name.strip_suffix(REDIRECT_SUFFIX)
}

/// Whether some mode gives a Certificate or TLS Secret of `gateway` this name.
pub fn is_certificate_of(gateway: &str, name: &str) -> bool {
    // That of an inheriting tenant's set.
    if name
        .strip_suffix("-tls")
        .and_then(|set| set.strip_prefix(gateway)?.strip_prefix('.'))
        .is_some_and(is_label)
    {
        return true;
    }
    let middle = name.strip_prefix(gateway).and_then(|rest| rest.strip_prefix('-')?.strip_suffix("-tls"));
    let is_hash = |text: &str| {
        matches!(text.len(), 8 | 32) && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
    };
    middle.is_some_and(|middle| {
        middle == "gateway"
            || middle.rsplit_once('-').is_some_and(|(label, hash)| is_label(label) && is_hash(hash))
    })
}

/// Whether a redirect route of `gateway` can have this name.
pub fn is_redirect_of(gateway: &str, name: &str) -> bool {
    let number = name.rsplit('-').next().and_then(|last| last.parse::<u16>().ok());
    name == redirect(gateway, number.map_or(0, |n| usize::from(n).saturating_sub(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derived_names_are_recognised() {
        assert!(is_certificate_of("g", "g-my-app-0123abcd-tls"));
        assert!(!is_certificate_of("g", "g-my-app-tls"));
        assert!(is_redirect_of("g", "g-http-redirect-12"));
        assert!(!is_redirect_of("g", "g-http-redirect-1"));
    }
}

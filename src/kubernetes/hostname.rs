//! Hostnames, and the three ways in which one can stand for another.

use compact_str::format_compact;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::syntax::{LONGEST_NAME, is_name};
use crate::text::{Str, shown_as};

/// A valid, lower-case DNS name, possibly with a leading `*.`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Hostname(Str);

impl Hostname {
    /// Lowercases `text` and drops one trailing dot.
    pub fn parse(text: &str) -> Option<Self> {
        let mut name = Str::from(text.strip_suffix('.').unwrap_or(text));
        name.make_ascii_lowercase();
        let plain = name.strip_prefix("*.").unwrap_or(&name);
        let is_address = plain.rsplit('.').next()?.bytes().all(|b| b.is_ascii_digit());
        (name.len() <= LONGEST_NAME && is_name(plain) && !is_address).then_some(Self(name))
    }

    /// A name that is no wildcard and leaves room for its own.
    pub fn parse_apex(text: &str) -> Option<Self> {
        Self::parse(text).filter(|name| !name.is_wildcard() && name.0.len() + 2 <= LONGEST_NAME)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_wildcard(&self) -> bool {
        self.0.starts_with('*')
    }

    /// `*.<apex>`.
    pub fn wildcard(&self) -> Self {
        Self(format_compact!("*.{}", self.0))
    }

    /// Whether this is `apex` or lies below it, comparing whole labels.
    pub fn is_within(&self, apex: &Self) -> bool {
        self.0.strip_suffix(apex.as_str()).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }

    /// As a listener or route matches: a wildcard spans any number of labels.
    pub fn matches(&self, name: &Self) -> bool {
        match self.0.strip_prefix('*') {
            Some(suffix) => name.0.ends_with(suffix),
            None => self == name,
        }
    }

    /// Whether some request could match both names.
    pub fn intersects(&self, other: &Self) -> bool {
        self.matches(other) || other.matches(self)
    }

    /// As a certificate covers: a wildcard stands for exactly one label.
    pub fn covers(&self, name: &Self) -> bool {
        self == name || (self.is_wildcard() && self.parent() == name.parent())
    }

    /// The name itself, and then each domain above it.
    pub fn and_above(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(self.as_str()), |name| Some(name.split_once('.')?.1))
    }

    /// The names that a listener can have and match this one, the most specific first.
    pub fn and_wildcards_above(&self) -> impl Iterator<Item = Self> {
        let above = self.and_above().skip(if self.is_wildcard() { 2 } else { 1 });
        std::iter::once(self.clone()).chain(above.map(|domain| Self(format_compact!("*.{domain}"))))
    }

    /// The name less its first label; none for a single label.
    pub fn parent(&self) -> Option<&str> {
        self.0.split_once('.').map(|(_, parent)| parent)
    }

    /// `<first label>-<first 8 hex digits of the SHA-256>`: short, readable and stable.
    /// The first label of a wildcard is spelt `wildcard`.
    pub fn slug(&self) -> Str {
        self.label_and_hash(4)
    }

    /// With 32 hex digits, for a name whose slug another one has.
    pub fn long_slug(&self) -> Str {
        self.label_and_hash(16)
    }

    fn label_and_hash(&self, bytes: usize) -> Str {
        let hash = Sha256::digest(self.0.as_bytes());
        let start = hash.iter().take(bytes).fold(0, |start, &byte| start << 8 | u128::from(byte));
        let label =
            if self.is_wildcard() { "wildcard" } else { self.0.split('.').next().unwrap_or_default() };
        format_compact!("{label}-{start:0digits$x}", digits = 2 * bytes)
    }
}

shown_as!(Hostname, |name| "{}", name.0);

#[cfg(test)]
mod tests {
    use super::*;

    fn host(text: &str) -> Hostname {
        Hostname::parse(text).unwrap()
    }

    #[test]
    fn a_listener_spans_many_labels_and_a_certificate_one() {
        let wildcard = host("*.example.org");
        assert!(wildcard.matches(&host("a.b.example.org")));
        assert!(!wildcard.covers(&host("a.b.example.org")));
        assert!(wildcard.covers(&host("a.example.org")));
        assert!(!wildcard.covers(&host("*.a.example.org")));
        assert!(!wildcard.matches(&host("example.org")));
        assert!(!wildcard.covers(&host("example.org")));
    }

    #[test]
    fn within_compares_whole_labels() {
        assert!(host("a.acme.org").is_within(&host("acme.org")));
        assert!(!host("notacme.org").is_within(&host("acme.org")));
    }

    #[test]
    fn only_dns_names_parse() {
        assert_eq!(host("Acme.Example.ORG.").as_str(), "acme.example.org");
        for bad in ["", ".", "*", "a..b", "a.*.b", "https://a.b", "a.b\n", "10.0.0.1", "-a.b", "é.org"] {
            assert_eq!(Hostname::parse(bad), None, "{bad:?}");
        }
    }

    #[test]
    fn the_slug_is_the_start_of_the_sha256() {
        // The FIPS 180 test vector: sha256("abc") starts with ba7816bf.
        assert_eq!(host("abc").slug(), "abc-ba7816bf");
        assert_eq!(host("abc").long_slug(), "abc-ba7816bf8f01cfea414140de5dae2223");
    }
}

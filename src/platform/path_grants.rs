//! `paths`: the parts of another tenant's hostname that a tenant may serve.

use crate::fields::{Keyed, Text, forms};
use crate::kubernetes::{CHALLENGE_PATH, Hostname};
use crate::text::Str;
use crate::yaml::Located;

forms! {
    SharedHostname: Hostname, "a hostname", "write one whole name in lower case, with no wildcard",
        |text| Hostname::parse_apex(text).filter(|name| name.as_str() == text);
    Prefix: Str, "a path prefix",
        "write a path such as /orders, of letters, digits and - . _ ~; it cannot be /, or hold the path of ACME challenges",
        prefix;
}

/// Whoever answers a name's challenges can get a certificate for it.
fn prefix(text: &str) -> Option<Str> {
    let (prefix, challenges) = (text.trim_end_matches('/'), CHALLENGE_PATH.trim_end_matches('/'));
    let holds_challenges = is_within(challenges, prefix) || is_within(prefix, challenges);
    (prefix.starts_with('/') && is_plain(prefix) && !holds_challenges).then(|| prefix.into())
}

/// Whether no proxy can read the path as a pattern, or as another path.
pub fn is_plain(path: &str) -> bool {
    let has_plain_characters =
        path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte));
    has_plain_characters && !path.contains("//") && !path.split('/').any(|part| part == "." || part == "..")
}

fn is_within(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// What one tenant may serve of one hostname.
#[derive(Debug)]
pub struct PathGrant {
    pub hostname: Located<Hostname>,
    /// None ends in a slash.
    pub prefixes: Vec<Located>,
}

impl PathGrant {
    /// Sorted by hostname. One with no prefix grants nothing.
    pub(super) fn all_in(values: Keyed<SharedHostname, Vec<Text<Prefix>>>) -> Box<[Self]> {
        let read = |(name, Located { value, at }): (Str, Located<Vec<Text<Prefix>>>)| {
            let prefixes = Vec::from_iter(value.into_iter().map(|prefix| prefix.0));
            let hostname = Located { value: Hostname::parse(&name)?, at };
            (!prefixes.is_empty()).then_some(Self { hostname, prefixes })
        };
        values.0.into_iter().filter_map(read).collect()
    }

    pub fn holds(&self, path: &str) -> bool {
        self.prefixes.iter().any(|prefix| is_within(path, &prefix.value))
    }
}

//! The rules of a route: which requests each one matches, and whether it redirects them.
//!
//! Only warnings read these fields. So a value of a wrong type counts as not stated, and refuses nothing.

use crate::kubernetes::variables;
use crate::text::Str;
use crate::yaml::{Loc, Located, Node};

#[derive(Clone, Debug)]
pub struct Rule {
    /// Empty if the rule matches every request.
    written_matches: Box<[Match]>,
    pub redirect: Option<Box<Redirect>>,
}

/// One entry of a rule's `matches`, with Gateway API's defaults filled in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Match {
    pub path_type: PathType,
    /// A prefix has no slash at its end, so the prefix `/` is empty here.
    pub path: Str,
    method: Option<Str>,
    /// The headers, the query parameters and the gRPC method that it asks for, as sorted texts.
    conditions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PathType {
    Exact,
    Prefix,
    /// Each controller has its own syntax and precedence for these.
    RegularExpression,
}

/// A `RequestRedirect` filter. What it does not state stays as the request has it.
#[derive(Clone, Debug)]
pub struct Redirect {
    pub scheme: Option<Scheme>,
    pub hostname: Option<Str>,
    pub port: Option<u16>,
    pub path: Option<NewPath>,
    pub at: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheme {
    Http,
    Https,
}

#[derive(Clone, Debug)]
pub enum NewPath {
    Whole(Str),
    /// It takes the place of the prefix that the rule matched.
    Prefix(Str),
}

static EVERY_REQUEST: [Match; 1] =
    [Match { path_type: PathType::Prefix, path: Str::const_new(""), method: None, conditions: Vec::new() }];

/// The string in `node`. Adds any `${variable}` in it to `found`.
fn text(node: &Node, found: &mut Vec<Located>) -> Option<Str> {
    found.extend(variables::written_in(node));
    node.stated().map(|text| text.value)
}

fn port(node: &Node, found: &mut Vec<Located>) -> Option<u16> {
    found.extend(variables::written_in(node));
    node.as_whole()
}

impl Rule {
    /// Empty if the route sends every request to its backends, as most do.
    pub(super) fn all_in(rules: &[Node], variables: &mut Vec<Located>) -> Vec<Self> {
        let mut all = Vec::from_iter(rules.iter().map(|rule| Self::read(rule, variables)));
        if all.iter().all(|rule| rule.redirect.is_none() && rule.matches() == EVERY_REQUEST) {
            all.clear();
        }
        all
    }

    /// The one rule of a route that sends every request to its backends.
    pub(super) fn serving_everything() -> Self {
        Self { written_matches: Box::default(), redirect: None }
    }

    fn read(rule: &Node, variables: &mut Vec<Located>) -> Self {
        let mut filters = rule.get("filters").items().iter();
        let redirect = filters.find(|filter| filter.get("type").as_str() == Some("RequestRedirect"));
        Self {
            written_matches: rule
                .get("matches")
                .items()
                .iter()
                .map(|one| Match::read(one, variables))
                .collect(),
            redirect: redirect.map(|filter| Redirect::read(filter, variables).into()),
        }
    }

    /// The rule takes a request that any of these matches.
    pub fn matches(&self) -> &[Match] {
        if self.written_matches.is_empty() { &EVERY_REQUEST } else { &self.written_matches }
    }

    pub fn answers_challenges(&self) -> bool {
        self.redirect.is_none()
            && self.matches().iter().all(|one| one.path.starts_with(crate::kubernetes::CHALLENGE_PATH))
    }

    /// Whether it sends the client to the same name and path, over HTTPS.
    pub fn only_switches_to_https(&self) -> bool {
        self.redirect.as_ref().is_some_and(|to| to.scheme == Some(Scheme::Https) && to.keeps_name_and_path())
    }
}

impl Match {
    fn read(written: &Node, variables: &mut Vec<Located>) -> Self {
        let path_type = match written.path("path.type").as_str() {
            None | Some("PathPrefix") => PathType::Prefix,
            Some("Exact") => PathType::Exact,
            Some(_) => PathType::RegularExpression,
        };
        let path = text(written.path("path.value"), variables).unwrap_or_default();
        let mut conditions = Vec::new();
        let mut add = |list: &str, condition: &Node, keys: [&str; 2]| {
            let [mut name, value] = keys.map(|key| text(condition.get(key), variables).unwrap_or_default());
            if list == "headers" {
                name.make_ascii_lowercase();
            }
            let of_type = condition.get("type").as_str().unwrap_or("Exact");
            conditions.push(format!("{list} {of_type} {name:?} {value:?}"));
        };
        for list in ["headers", "queryParams"] {
            written.get(list).items().iter().for_each(|condition| add(list, condition, ["name", "value"]));
        }
        // A GRPCRoute's method is a map, and an HTTPRoute's is a string.
        if written.get("method").is_map() {
            add("method", written.get("method"), ["service", "method"]);
        }
        conditions.sort_unstable();
        Self {
            path: if path_type == PathType::Prefix { path.trim_end_matches('/').into() } else { path },
            path_type,
            method: text(written.get("method"), variables),
            conditions,
        }
    }

    /// A path that it matches. For a regular expression, the expression itself.
    pub fn example_path(&self) -> &str {
        if self.path.is_empty() { "/" } else { &self.path }
    }

    /// Whether a browser's ordinary request meets all that it asks for besides the path.
    pub fn takes_ordinary_requests(&self) -> bool {
        self.conditions.is_empty() && self.method.as_ref().is_none_or(|method| method == "GET")
    }

    pub fn has_method(&self) -> bool {
        self.method.is_some()
    }
}

impl Redirect {
    fn read(filter: &Node, variables: &mut Vec<Located>) -> Self {
        let to = filter.get("requestRedirect");
        let whole = text(to.path("path.replaceFullPath"), variables).map(NewPath::Whole);
        let prefix = text(to.path("path.replacePrefixMatch"), variables).unwrap_or_default();
        Self {
            scheme: match text(to.get("scheme"), variables).as_deref() {
                Some("http") => Some(Scheme::Http),
                Some("https") => Some(Scheme::Https),
                _ => None,
            },
            hostname: text(to.get("hostname"), variables),
            port: port(to.get("port"), variables),
            path: whole.or((!to.get("path").is_null()).then_some(NewPath::Prefix(prefix))),
            at: filter.get("type").blame(),
        }
    }

    pub fn keeps_name_and_path(&self) -> bool {
        self.hostname.is_none() && self.path.is_none()
    }

    /// Where it sends a request for `path` that `matched` took.
    pub fn path_after(&self, matched: &Match, path: &str) -> String {
        let new = match &self.path {
            None => path.into(),
            Some(NewPath::Whole(whole)) => whole.to_string(),
            Some(NewPath::Prefix(prefix)) => {
                let rest = path.strip_prefix(matched.path.as_str()).unwrap_or_default();
                format!("{}{rest}", if rest.is_empty() { prefix } else { prefix.trim_end_matches('/') })
            }
        };
        if new.is_empty() { "/".into() } else { new }
    }
}

impl Scheme {
    pub fn name(self) -> &'static str {
        if self == Self::Http { "http" } else { "https" }
    }

    pub fn well_known_port(self) -> u16 {
        if self == Self::Http { 80 } else { 443 }
    }
}

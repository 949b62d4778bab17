//! What the operator says may stop being served.

use crate::fields::Form;
use crate::kubernetes::{Hostname, syntax};
use crate::text::{Str, shown_as};

/// One name of `--retire`, or of `tenantgate.retire`.
#[derive(Clone, Debug, PartialEq)]
pub enum Retirement {
    Everything,
    /// A wildcard stands for every name below its domain, and not for the domain itself.
    Hostname(Hostname),
    Route {
        namespace: Str,
        name: Str,
    },
}

impl Retirement {
    /// `hostname` is none for a TCP or UDP port, and for "every name". `route` is a namespace and a name.
    pub fn covers(&self, hostname: Option<&Hostname>, route: Option<(&str, &str)>) -> bool {
        match self {
            Self::Everything => true,
            Self::Hostname(retired) => hostname.is_some_and(|hostname| retired.matches(hostname)),
            Self::Route { namespace, name } => route == Some((namespace, name)),
        }
    }
}

impl Form for Retirement {
    type Value = Self;
    const WANTED: &str = "a name to retire";

    fn parse(text: &str) -> Result<Self, String> {
        let parsed = match text.split_once('/') {
            Some((namespace, name)) => (syntax::is_label(namespace) && syntax::is_name(name))
                .then(|| Self::Route { namespace: namespace.into(), name: name.into() }),
            None if text == "*" => Some(Self::Everything),
            None => Hostname::parse(text).map(Self::Hostname),
        };
        parsed.ok_or("write a hostname, *.DOMAIN, a route as NAMESPACE/NAME, or *".into())
    }
}

shown_as!(
    Retirement,
    |retired| "{}",
    match retired {
        Retirement::Everything => "*".into(),
        Retirement::Hostname(hostname) => hostname.to_string(),
        Retirement::Route { namespace, name } => format!("{namespace}/{name}"),
    }
);

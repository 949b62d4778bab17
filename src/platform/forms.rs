//! The forms that strings of the `tenantgate:` values must have.

use glob::Pattern;

use crate::fields::{Form, forms};
use crate::findings::{Code, Denial, Leniency};
use crate::kubernetes::{Controller, Hostname, Protocol, annotations, labels, syntax};
use crate::text::{Str, join, nearest};

fn kept_if(is_valid: fn(&str) -> bool) -> impl Fn(&str) -> Option<Str> {
    move |text| is_valid(text).then(|| text.into())
}

forms! {
    Label: Str, "a DNS label", syntax::LABEL_RULE, kept_if(syntax::is_label);
    Name: Str, "a name", syntax::NAME_RULE, kept_if(syntax::is_name);
    Domain: Hostname, "a domain", syntax::HOSTNAME_RULE, Hostname::parse_apex;
    AnyHostname: Hostname, "a hostname", syntax::HOSTNAME_RULE, Hostname::parse;
    KindName: Str, "a kind", "write a kind, such as ClusterIssuer or Issuer", kept_if(is_kind);
    Email: Str, "an address", "write one address, such as ops@example.org", kept_if(is_email);
    Glob: Pattern, "a glob", "use the characters of a namespace, with * for any run of them and ? for one", glob;
    AnnotationKey: Str, "an annotation's key", "use a key such as example.org/name, outside tenantgate/ and helm.sh/",
        kept_if(is_annotation_key);
    StatedAnnotationKey: Str, "an annotation's key",
        "use a key such as example.org/name; under tenantgate/ and helm.sh/, only tenantgate/allow and helm.sh/resource-policy",
        kept_if(is_stated_annotation_key);
    StatedLabelKey: Str, "a label's key", "use a key such as example.org/name, and none of the labels that tenantgate sets",
        kept_if(is_stated_label_key);
    AnyKey: Str, "a key", "use a key such as example.org/name", kept_if(syntax::is_key);
    GatewayName: Str, "a Gateway's name", syntax::LABEL_RULE, kept_if(is_gateway_name);
    ProtocolName: Protocol, "a protocol", "write HTTP, HTTPS, TLS, TCP or UDP, or a controller's own as example.org/NAME", protocol;
    Duration: Str, "a duration", "write hours, minutes or seconds, such as 2160h", kept_if(is_duration);
}

fn is_kind(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase()) && syntax::is_label(&text.to_ascii_lowercase())
}

fn is_email(text: &str) -> bool {
    let is_local =
        |local: &str| !local.is_empty() && local.bytes().all(|b| b.is_ascii_graphic() && b != b',');
    text.split_once('@')
        .is_some_and(|(local, domain)| is_local(local) && Hostname::parse_apex(domain).is_some())
}

fn glob(text: &str) -> Option<Pattern> {
    syntax::is_label(&text.replace(['*', '?'], "a")).then(|| Pattern::new(text).ok())?
}

fn is_annotation_key(text: &str) -> bool {
    syntax::is_key(text) && !text.starts_with(annotations::PREFIX) && !text.starts_with("helm.sh/")
}

fn is_stated_annotation_key(text: &str) -> bool {
    is_annotation_key(text) || [annotations::ALLOW, annotations::HELM_RESOURCE_POLICY].contains(&text)
}

fn is_stated_label_key(text: &str) -> bool {
    syntax::is_key(text) && ![labels::MANAGED_BY, labels::TENANT_GATEWAY, labels::FOR_ROUTE].contains(&text)
}

/// The name also becomes a label's value, which limits its length.
fn is_gateway_name(text: &str) -> bool {
    syntax::is_name(text) && text.len() <= syntax::LONGEST_LABEL
}

/// Gateway API lets a controller add protocols under a domain of its own. Istio's HBONE is older than that rule.
fn protocol(text: &str) -> Option<Protocol> {
    let is_of_a_controller = text.split_once('/').is_some_and(|(domain, name)| {
        syntax::is_name(domain) && !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric())
    });
    let protocol = Protocol::named(text);
    (protocol != Protocol::Other || is_of_a_controller || text == "HBONE").then_some(protocol)
}

/// Go's durations, which have no unit for days.
fn is_duration(text: &str) -> bool {
    let units = ["ns", "us", "ms", "s", "m", "h"];
    let mut written = text.split(|c: char| c.is_ascii_digit() || c == '.').filter(|unit| !unit.is_empty());
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.ends_with(['s', 'm', 'h'])
        && written.all(|unit| units.contains(&unit))
}

/// Declares forms that are one of a few words.
macro_rules! choices {
    ($($name:ident: $wanted:literal, $choices:expr;)*) => { forms! {$(
        $name: &'static str, $wanted, format!("write one of {}", join($choices)),
            |text: &str| $choices.into_iter().find(|choice| *choice == text), $choices;
    )*}};
}

choices! {
    TlsMode: "a TLS mode", ["Terminate", "Passthrough"];
    NamespacesFrom: "a choice of namespaces", ["All", "Same", "Selector"];
    OperatorName: "an operator", ["In", "NotIn", "Exists", "DoesNotExist"];
    KeyAlgorithm: "a key algorithm", ["RSA", "ECDSA", "Ed25519"];
    KeyEncoding: "a key encoding", ["PKCS1", "PKCS8"];
    RotationPolicy: "a rotation policy", ["Always", "Never"];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    Copy,
    Grant,
}

impl Form for Sharing {
    type Value = Self;
    const WANTED: &str = "copy or grant";

    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "copy" => Ok(Self::Copy),
            "grant" => Ok(Self::Grant),
            _ => Err(nearest(text, Self::choices())
                .map_or("write copy or grant".into(), |near| format!("did you mean {near}?"))),
        }
    }

    fn choices() -> Vec<&'static str> {
        vec!["copy", "grant"]
    }
}

impl Form for Controller {
    type Value = Self;
    const WANTED: &str = "a controller";

    fn parse(text: &str) -> Result<Self, String> {
        let named = Self::NAMED.into_iter().find(|controller| controller.name == text);
        named.ok_or_else(|| {
            format!("write one of {}; for any other, leave the key out", join(Self::choices()))
        })
    }

    fn choices() -> Vec<&'static str> {
        Self::NAMED.map(|controller| controller.name).into()
    }
}

/// A code that an option can silence, or make a warning.
#[derive(Clone, Debug)]
pub struct Waivable;

impl Form for Waivable {
    type Value = Code;
    const WANTED: &str = "a finding's code";

    fn parse(text: &str) -> Result<Code, String> {
        text.parse().and_then(Code::if_it_can_be_waived).map_err(|error| format!("{error}"))
    }

    fn choices() -> Vec<&'static str> {
        Code::ALL.iter().filter(|code| code.if_it_can_be_waived().is_ok()).map(|code| code.name()).collect()
    }
}

impl Form for Leniency {
    type Value = Self;
    const WANTED: &str = Waivable::WANTED;

    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|error| format!("{error}"))
    }

    fn choices() -> Vec<&'static str> {
        [Waivable::choices(), vec![Self::ALL]].concat()
    }
}

impl Form for Denial {
    type Value = Self;
    const WANTED: &str = "a finding's code";

    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|error| format!("{error}"))
    }

    fn choices() -> Vec<&'static str> {
        Code::ALL.iter().map(|code| code.name()).chain([Self::ALL_WARNINGS]).collect()
    }
}

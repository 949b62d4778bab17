//! What is read of a route, of any kind.

use std::sync::LazyLock;

use super::references::{Id, Need, Reference};
use super::route_features;
use super::rules::{Rule, Scheme};
use crate::fields::{AtMost, Port, Reader, Stated, fields};
use crate::kubernetes::{Feature, Hostname, Kind, Listener, ParentId, ParentKind};
use crate::text::Str;
use crate::yaml::{Loc, Located, Node};

/// Gateway API's limit.
pub const MOST_PARENTS: usize = 32;

fields! {
    /// The work on a route grows with the product of its two lists, hence the limits.
    pub struct RouteSpec {
        hostnames: AtMost<1024, Located> = "hostnames",
        parents: AtMost<MOST_PARENTS, WrittenParentRef> = "parentRefs",
    }

    pub struct WrittenParentRef {
        group: Option<Located> = "group",
        kind: Option<Located> = "kind",
        namespace: Stated = "namespace",
        name: Option<Located> = "name",
        section: Stated = "sectionName",
        port: Option<Port> = "port",
    }
}

/// What a route does with every request, as far as that decides where it belongs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Serves,
    /// It redirects to the same address over HTTPS, so on an HTTPS listener it would loop.
    RedirectsToHttps,
    /// It redirects to the same address over plain HTTP, so on an HTTP listener it would loop.
    RedirectsToHttp,
    RedirectsElsewhere,
    /// It answers an ACME challenge.
    Challenge,
}

impl Role {
    fn of(rules: &[Rule]) -> Self {
        let of_rule = |rule: &Rule| match &rule.redirect {
            None if rule.answers_challenges() => Self::Challenge,
            None => Self::Serves,
            Some(to) if !to.keeps_name_and_path() => Self::RedirectsElsewhere,
            Some(to) if to.scheme == Some(Scheme::Http) => Self::RedirectsToHttp,
            Some(_) => Self::RedirectsToHttps,
        };
        let roles = rules.iter().map(of_rule);
        let joined = roles.reduce(|a, b| match (a, b) {
            (Self::Serves, _) | (_, Self::Serves) => Self::Serves,
            (Self::RedirectsToHttp, _) | (_, Self::RedirectsToHttp) => Self::RedirectsToHttp,
            (Self::RedirectsToHttps, _) | (_, Self::RedirectsToHttps) => Self::RedirectsToHttps,
            (Self::Challenge, _) | (_, Self::Challenge) => Self::Challenge,
            _ => Self::RedirectsElsewhere,
        });
        joined.unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Route {
    pub hostnames: Box<[Located<Hostname>]>,
    pub invalid_hostnames: Box<[Located]>,
    /// The parents that have listeners. A Service of a mesh is left out.
    pub parents: Box<[ParentRef]>,
    /// How many there are of any kind.
    pub written_parents: usize,
    pub role: Role,
    details: Option<Box<Details>>,
}

/// What a render has no need of for an ordinary route, and so has no room for.
#[derive(Clone, Debug, Default)]
struct Details {
    rules: Box<[Rule]>,
    /// All but those to its Gateways and ListenerSets.
    references: Box<[Reference]>,
    rare: Option<Box<RareDetails>>,
}

/// What most routes of a repository lack.
#[derive(Clone, Debug, Default)]
struct RareDetails {
    created: Option<Box<str>>,
    rule_names: Vec<Str>,
    features: Vec<Located<Feature>>,
    /// Where it asks for the cluster's default Gateways.
    default_gateways_at: Option<Loc>,
}

impl RareDetails {
    fn read(kind: Kind, object: &Node) -> Option<Box<Self>> {
        let (spec, scope) = (object.get("spec"), object.path("spec.useDefaultGateways"));
        let all = Self {
            created: object.path("metadata.creationTimestamp").as_str().map(Box::from),
            rule_names: spec
                .all_at("rules.name")
                .into_iter()
                .filter_map(Node::as_str)
                .map(Str::from)
                .collect(),
            features: route_features::used_by(kind, object),
            default_gateways_at: (scope.as_str() == Some("All")).then_some(scope.at),
        };
        let is_empty = all.created.is_none()
            && all.rule_names.is_empty()
            && all.features.is_empty()
            && all.default_gateways_at.is_none();
        (!is_empty).then(|| all.into())
    }
}

#[derive(Clone, Debug)]
pub struct ParentRef {
    kind: ParentKind,
    namespace: Option<Str>,
    name: Str,
    pub section: Option<Box<Located>>,
    pub port: Option<u16>,
    pub at: Loc,
    /// Where its namespace stands, or else its name.
    pub namespace_at: Loc,
    /// Its place in `parentRefs`.
    pub index: u8,
}

impl Route {
    /// `object` is the whole route. Only the reports need its references, its features and its age.
    pub(super) fn read(kind: Kind, object: &Node, reader: &mut Reader, is_for_report: bool) -> Self {
        let (spec, rules): (RouteSpec, _) = (reader.field(object, "spec"), object.path("spec.rules").items());
        let mut details =
            Details { rules: Rule::all_in(rules, &mut reader.variables).into(), ..Details::default() };
        if is_for_report {
            let mut references =
                Reference::some_in(kind.as_type(), object.get("spec"), |_| true, &mut reader.variables);
            references.retain(|one| {
                one.need != Need::Parent || one.of_type().as_kind().and_then(ParentKind::of).is_none()
            });
            details.references = references.into();
            details.rare = RareDetails::read(kind, object);
        }
        let has_details =
            !details.rules.is_empty() || !details.references.is_empty() || details.rare.is_some();
        let (mut hostnames, mut invalid) = (Vec::with_capacity(spec.hostnames.0.len()), Vec::new());
        for written in spec.hostnames.0.into_iter().filter(|_| kind.has_hostnames()) {
            // The API server takes neither capitals nor a trailing dot.
            match Hostname::parse(&written.value).filter(|name| name.as_str() == written.value) {
                Some(value) => hostnames.push(Located { value, at: written.at }),
                None => invalid.push(written),
            }
        }
        let written_parents = spec.parents.0.len();
        let numbered = spec.parents.0.into_iter().zip(0..);
        let parents =
            numbered.filter_map(|(written, index)| Some(ParentRef { index, ..ParentRef::new(written)? }));
        Self {
            hostnames: hostnames.into(),
            invalid_hostnames: invalid.into(),
            parents: parents.collect(),
            written_parents,
            role: Role::of(&details.rules),
            details: has_details.then(|| details.into()),
        }
    }

    /// Never empty: a route without rules has one that matches every request.
    pub fn rules(&self) -> &[Rule] {
        static ORDINARY: LazyLock<[Rule; 1]> = LazyLock::new(|| [Rule::serving_everything()]);
        let written = self.details.as_ref().map(|details| &*details.rules).filter(|rules| !rules.is_empty());
        written.unwrap_or_else(|| &*ORDINARY)
    }

    pub fn has_written_rules(&self) -> bool {
        self.details.as_ref().is_some_and(|details| !details.rules.is_empty())
    }

    pub fn has_redirect(&self) -> bool {
        self.rules().iter().any(|rule| rule.redirect.is_some())
    }

    /// All but those to its Gateways and ListenerSets. This and the next four are empty in a render.
    pub fn references(&self) -> &[Reference] {
        self.details.as_ref().map_or(&[], |details| &details.references)
    }

    pub fn backends(&self) -> impl Iterator<Item = &Reference> {
        self.references().iter().filter(|one| one.need == Need::Backend)
    }

    pub fn rule_names(&self) -> &[Str] {
        self.rare().map_or(&[], |rare| &rare.rule_names)
    }

    pub fn features(&self) -> &[Located<Feature>] {
        self.rare().map_or(&[], |rare| &rare.features)
    }

    /// Where it asks for the cluster's default Gateways, if it does.
    pub fn default_gateways_at(&self) -> Option<Loc> {
        self.rare()?.default_gateways_at
    }

    pub(super) fn created(&self) -> Option<&str> {
        self.rare()?.created.as_deref()
    }

    fn rare(&self) -> Option<&RareDetails> {
        self.details.as_ref()?.rare.as_deref()
    }

    /// A route without hostnames takes those of its listener.
    pub fn takes_any_hostname(&self) -> bool {
        self.hostnames.is_empty() && self.invalid_hostnames.is_empty()
    }

    /// Whether it would answer every request for `name` that reaches it.
    pub fn asks_for(&self, name: &Hostname) -> bool {
        self.takes_any_hostname() || self.hostnames.iter().any(|listed| listed.value.matches(name))
    }

    /// The same, where none stands for every name.
    pub fn asks_for_all_of(&self, name: Option<&Hostname>) -> bool {
        name.map_or(self.takes_any_hostname(), |name| self.asks_for(name))
    }

    pub fn lists(&self, name: &Hostname) -> bool {
        self.hostnames.iter().any(|listed| listed.value == *name)
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.hostnames.iter().map(|name| &name.value).eq(other.hostnames.iter().map(|name| &name.value))
            && self.parents.iter().map(ParentRef::content).eq(other.parents.iter().map(ParentRef::content))
    }
}

impl WrittenParentRef {
    /// None for a kind that no rule reads.
    pub(super) fn known_kind(&self) -> Option<Kind> {
        let kind = self.kind.as_ref().map_or(Some(Kind::Gateway), |kind| Kind::named(&kind.value))?;
        self.group.as_ref().is_none_or(|group| group.value == kind.group()).then_some(kind)
    }
}

impl ParentRef {
    /// None if it refers to neither a Gateway nor a ListenerSet.
    pub fn new(written: WrittenParentRef) -> Option<Self> {
        let kind = ParentKind::of(written.known_kind()?)?;
        let name = written.name?;
        Some(Self {
            kind,
            namespace_at: written.namespace.get().map_or(name.at, |namespace| namespace.at),
            namespace: written.namespace.take().map(|namespace| namespace.value),
            name: name.value,
            section: written.section.take().map(Box::new),
            port: written.port.map(|port| port.0),
            at: name.at,
            index: 0,
        })
    }

    pub fn to(id: ParentId, section: Option<&str>, port: Option<u16>, at: Loc) -> Self {
        let (namespace, section) =
            (Some(id.namespace.into()), section.map(|section| Located::new(section, at).into()));
        Self { kind: id.kind, namespace, name: id.name.into(), section, port, at, namespace_at: at, index: 0 }
    }

    /// One that is in no place of `parentRefs`.
    pub(super) fn unwritten(self) -> Self {
        Self { index: u8::MAX, ..self }
    }

    /// The parent that this names when it stands in an object of `namespace`.
    pub fn id<'a>(&'a self, namespace: &'a str) -> ParentId<'a> {
        ParentId {
            kind: self.kind,
            namespace: self.namespace.as_deref().unwrap_or(namespace),
            name: &self.name,
        }
    }

    /// Whether its section and its port, as far as it names them, are the listener's.
    pub fn addresses(&self, listener: &Listener) -> bool {
        self.section_name().is_none_or(|section| section == listener.name)
            && self.port.is_none_or(|port| port == listener.port)
    }

    pub fn section_name(&self) -> Option<&str> {
        self.section.as_ref().map(|section| section.value.as_str())
    }

    /// What it says, wherever it stands.
    pub fn content(&self) -> impl PartialEq {
        (self.kind, &self.namespace, &self.name, self.section_name(), self.port)
    }
}

impl<'a> From<ParentId<'a>> for Id<'a> {
    fn from(parent: ParentId<'a>) -> Self {
        Self::new(parent.kind.kind(), parent.namespace, parent.name)
    }
}

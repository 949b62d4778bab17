//! One object of a kind that is read.

use super::ingress_spec::IngressSpec;
use crate::kubernetes::{ingress_annotations, variables};
use serde_json::Value as Json;
use std::sync::LazyLock;

use super::metadata::{Annotations, Labels, Metadata, OwnerReference};
use super::references::{Id, Need, Reference};
use super::route::{MOST_PARENTS, ParentRef, Role, Route};
use super::specs::Body;
use super::{ignored, validity};
use crate::fields::Reader;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, ParentId, annotations, labels};
use crate::platform::{Conventions, Platform};
use crate::policy::shim;
use crate::text::{Str, qualified, shown_as};
use crate::yaml::{Entry, File, Head, Item, Loc, Located, Node, Place};

/// Where an object came from. A later one outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// What an earlier run wrote into the output folder, or into a Flux entry. It only tells which listeners there are.
    EarlierOutput,
    /// The `state` of a carrier in the input. Like the next, it is read and never written.
    Carried,
    /// The operator's own `--state`.
    State,
    Input,
    /// What `plan` lays over the input.
    Change,
}

/// What is kept of an object's YAML, besides the fields that were read from it.
#[derive(Clone, Debug)]
pub enum Content {
    Whole(Node),
    /// Only where it stood. A large platform has too many Tenants and routes to keep them whole.
    Dropped(Loc),
}

impl Content {
    pub fn whole(&self) -> Option<&Node> {
        if let Self::Whole(node) = self { Some(node) } else { None }
    }

    /// Where the object starts and ends.
    pub fn span(&self) -> Loc {
        match self {
            Self::Whole(node) => node.at,
            Self::Dropped(span) => *span,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub kind: Kind,
    /// Empty if the kind has none, or if nothing says which it is.
    pub namespace: Str,
    pub name: Str,
    /// Where its name stands.
    pub at: Loc,
    /// Where its namespace stands, if the document states it.
    pub namespace_at: Option<Loc>,
    pub place: Place,
    pub origin: Origin,
    /// A Helm hook is judged by the class, hostname and port rules, and otherwise passed by.
    pub is_hook: bool,
    pub content: Content,
    pub body: Body,
    /// Empty unless this is a route.
    pub route: Route,
    labels: Option<Box<Labels>>,
    annotations: Option<Box<Annotations>>,
    rare: Option<Box<Rare>>,
}

/// What most objects lack, and so need no room for.
#[derive(Clone, Debug, Default)]
struct Rare {
    drafts: Vec<Draft>,
    repeated_key: Option<Entry>,
    owners: Vec<OwnerReference>,
    allowed: Vec<Code>,
    variables: Vec<Located>,
    slips: Vec<Draft>,
    /// For what this run makes of an Ingress: its number among those objects, counted from 1.
    number: usize,
}

impl Object {
    pub fn read(kind: Kind, item: &Item, origin: Origin, is_for_report: bool) -> Self {
        let node = item.node;
        let mut reader = Reader::new(kind == Kind::Secret);
        let metadata: Metadata = reader.field(node, "metadata");
        let body = Body::read(kind, node, &mut reader);
        if kind == Kind::Ingress {
            let annotations = node.path("metadata.annotations").entries().iter();
            let read = annotations.filter(|entry| {
                ingress_annotations::is_read(&entry.key)
                    || [shim::ISSUER, shim::CLUSTER_ISSUER].contains(&&*entry.key)
            });
            reader.variables.extend(read.flat_map(|entry| variables::written_in(&entry.node)));
        }
        let mut route = Route::default();
        if kind.is_route() {
            route = Route::read(kind, node, &mut reader, is_for_report);
            if metadata.is_of_solver() {
                route.role = Role::Challenge;
            }
        }
        let allowed = metadata.annotations.as_ref().map(|annotations| {
            annotations.allowed_codes(node.path("metadata.annotations"), &mut reader.drafts)
        });
        let namespace = metadata.namespace.take().filter(|_| kind.is_namespaced());
        let mut slips = Vec::new();
        if is_for_report && origin >= Origin::Input {
            slips.extend(validity::refusals(kind, node).into_iter().chain(ignored::fields_in(kind, node)));
        }
        let rare = Rare {
            number: 0,
            slips,
            drafts: reader.drafts,
            repeated_key: item.repeated_key.cloned(),
            owners: metadata.owner_references,
            allowed: allowed.unwrap_or_default(),
            variables: reader.variables,
        };
        let Rare { drafts, repeated_key, owners, allowed, variables, slips, .. } = &rare;
        let is_usual = drafts.len() + owners.len() + allowed.len() + variables.len() + slips.len() == 0
            && repeated_key.is_none();
        Self {
            kind,
            namespace_at: namespace.as_ref().map(|namespace| namespace.at),
            namespace: namespace.map(|namespace| namespace.value).unwrap_or_default(),
            name: metadata.name.take().map(|name| name.value).unwrap_or_default(),
            at: node.get("metadata").get("name").blame().or(node.get("kind").at),
            place: item.place,
            origin,
            is_hook: false,
            content: Content::Whole(node.clone()),
            body,
            route,
            labels: metadata.labels,
            annotations: metadata.annotations,
            rare: (!is_usual).then(|| rare.into()),
        }
    }

    /// An object that no file holds, and that comes from this one. Its findings point at `at`.
    pub fn made_of_it(&self, kind: Kind, json: &Json, at: Loc, number: usize, is_for_report: bool) -> Self {
        let node = Node::from_json(json, at);
        let item = Item { node: &node, place: self.place, root: &node, repeated_key: None };
        let mut made = Self::read(kind, &item, self.origin, is_for_report);
        let rare = made.rare.get_or_insert_default();
        (rare.number, rare.slips) = (number, Vec::new());
        made
    }

    /// Whether this very run has made it of an Ingress: as a route, a grant, or a Certificate of ingress-shim.
    pub fn comes_from_an_ingress(&self) -> bool {
        self.position().1 > 0
    }

    /// Tells it from every other object of the input. What an Ingress is converted into shares that Ingress's place.
    pub fn position(&self) -> (Place, usize) {
        (self.place, self.rare.as_ref().map_or(0, |rare| rare.number))
    }

    /// What the API server would refuse in it. Each message goes on from the object's name.
    pub fn refusals(&self) -> Vec<Draft> {
        self.content.whole().map(|whole| validity::refusals(self.kind, whole)).unwrap_or_default()
    }

    /// Wrong types and slips. They are raised only if the object turns out to decide something.
    pub fn drafts(&self) -> &[Draft] {
        self.rare.as_ref().map_or(&[], |rare| &rare.drafts)
    }

    /// What the API server would refuse in it, and what has no effect. Only the reports look for that. Each message
    /// goes on from the object's name.
    pub fn slips(&self) -> &[Draft] {
        self.rare.as_ref().map_or(&[], |rare| &rare.slips)
    }

    /// The name of each `${variable}` in a field that was read.
    pub fn variables(&self) -> &[Located] {
        self.rare.as_ref().map_or(&[], |rare| &rare.variables)
    }

    /// The object as it is written. `files` are all sources, at the index of their id.
    pub fn text_in<'f>(&self, files: &[File<'f>]) -> &'f str {
        let span = self.content.span();
        files.get(span.file as usize).and_then(|file| file.text.get(span.range())).unwrap_or_default()
    }

    /// Any label. None for an object that was not kept whole.
    pub fn label(&self, key: &str) -> Option<Located> {
        self.content.whole()?.path("metadata.labels").get(key).stated()
    }

    /// Any annotation. None for an object that was not kept whole.
    pub fn annotation(&self, key: &str) -> Option<Located> {
        self.content.whole()?.path("metadata.annotations").get(key).stated()
    }

    /// Whether it is a Namespace that a tool creates. The cluster's may have further labels.
    pub fn is_implied(&self) -> bool {
        self.kind == Kind::Namespace && self.annotation(crate::kubernetes::annotations::IMPLIED).is_some()
    }

    pub fn repeated_key(&self) -> Option<&Entry> {
        self.rare.as_ref()?.repeated_key.as_ref()
    }

    /// This route with `added` in place of the references whose indexes are `removed`.
    pub fn with_parents(&self, removed: &[usize], added: &[ParentRef]) -> Self {
        let kept = self.route.parents.iter().filter(|reference| !removed.contains(&reference.index.into()));
        let mut fitted = self.clone();
        fitted.route.parents = kept.chain(added).cloned().collect();
        fitted
    }

    /// Lets a route that asks for the default Gateways name each of them.
    pub fn add_default_parents(&mut self, gateways: &[(Str, Str)]) {
        let Some(at) = self.route.default_gateways_at() else { return };
        let ids = gateways.iter().map(|(namespace, name)| ParentId::gateway(namespace, name));
        let unnamed =
            Vec::from_iter(ids.filter(|&id| self.references_to(id).next().is_none()).take(MOST_PARENTS));
        let added = unnamed.into_iter().map(|id| ParentRef::to(id, None, None, at).unwritten());
        self.route.parents = self.route.parents.iter().cloned().chain(added).collect();
    }

    pub fn is_default_gateway(&self) -> bool {
        let scope = self.content.whole().and_then(|whole| whole.path("spec.defaultScope").as_str());
        self.kind == Kind::Gateway && scope == Some("All")
    }

    pub fn id(&self) -> Id<'_> {
        Id::new(self.kind, &self.namespace, &self.name)
    }

    /// What it refers to. A route's Gateways and ListenerSets are left out, since [`Self::parents`] has them.
    pub fn references(&self) -> Vec<Reference> {
        let Some(whole) = self.content.whole().filter(|_| !self.kind.is_route()) else {
            return self.route.references().to_vec();
        };
        if self.kind == Kind::Ingress {
            return self.body.ingress().map(IngressSpec::references).unwrap_or_default();
        }
        let mut all = Reference::all_in(self.kind.as_type(), whole.get("spec"));
        for (key, kind) in [(shim::ISSUER, Kind::Issuer), (shim::CLUSTER_ISSUER, Kind::ClusterIssuer)] {
            all.extend(self.annotation(key).map(|name| Reference::to(Need::Issuer, kind, name)));
        }
        all
    }

    /// When this Gateway, ListenerSet or route was created. The API server writes times so that an earlier one
    /// sorts first.
    pub fn created(&self) -> Option<&str> {
        match &self.body {
            Body::Gateway(gateway) => gateway.metadata.age.created.text(),
            Body::ListenerSet(set) => set.metadata.created.text(),
            _ => self.route.created(),
        }
    }

    /// The annotations, labels and fields that the values once put on this object, and which go unless they
    /// still do.
    pub fn given_by_values(&self) -> impl Iterator<Item = &str> {
        let Annotations { from_class, stated, .. } = self.annotations();
        from_class.iter().chain(stated).flat_map(|joined| joined.value.split(','))
    }

    /// Whether this field of the spec is one of them.
    pub fn has_field_from_values(&self, field: &str) -> bool {
        self.given_by_values().any(|given| given.strip_prefix(annotations::IN_SPEC) == Some(field))
    }

    /// Whether we wrote this Gateway for a key under an entry's `gateways`.
    pub fn is_stated_gateway(&self) -> bool {
        self.kind == Kind::Gateway && self.is_ours() && self.annotations().stated.is_some()
    }

    /// Whether we wrote this listener of this Gateway as the values stated it.
    pub fn has_stated_listener(&self, name: &str) -> bool {
        let listed = self.annotations().stated_listeners.text();
        listed.is_some_and(|listed| listed.split(',').any(|stated| stated == name))
    }

    /// Whether it is a ListenerSet that a release brought, or that set's Certificate or redirect.
    pub fn is_set_part(&self) -> bool {
        Kind::OF_SET.contains(&self.kind) && self.is_ours() && self.labels().for_route.text() == Some("true")
    }

    pub fn is_input(&self) -> bool {
        self.origin >= Origin::Input
    }

    /// Whether it was seen in the cluster, by a chart's lookups or in `--state`.
    pub fn is_live(&self) -> bool {
        matches!(self.origin, Origin::Carried | Origin::State)
    }

    /// Whether we or Cozystack's controller derived this Gateway's listeners. Labels alone do not say
    /// that, since a hand-written Gateway gets them in order to be taken over.
    pub fn has_derived_listeners(&self) -> bool {
        self.controller().is_some()
            || self.labels().ownership.managed_by.text() == Some(labels::CONTROLLER)
            || self.is_ours() && self.annotations().request.apex.is_some()
    }

    pub fn labels(&self) -> &Labels {
        static NONE: LazyLock<Labels> = LazyLock::new(Labels::default);
        self.labels.as_deref().unwrap_or_else(|| &NONE)
    }

    pub fn annotations(&self) -> &Annotations {
        static NONE: LazyLock<Annotations> = LazyLock::new(Annotations::default);
        self.annotations.as_deref().unwrap_or_else(|| &NONE)
    }

    pub fn is_ours(&self) -> bool {
        self.labels().ownership.managed_by.text() == Some(labels::US)
    }

    pub fn is_replica(&self) -> bool {
        self.kind == Kind::Secret && self.labels().secret.replica.text() == Some("true")
    }

    /// Whether it is the HelmRelease by which Cozystack makes a tenant's Gateway.
    pub fn is_gateway_release(&self) -> bool {
        self.kind == Kind::HelmRelease && self.labels().application_kind.text() == Some(Kind::Gateway.name())
    }

    /// Whether it is there only to be read, and leaves the stream.
    pub fn is_consumed(&self) -> bool {
        matches!(self.kind, Kind::ClusterValues | Kind::Snapshot)
            || self.kind == Kind::Tenant && self.annotations().request.local_config.text() == Some("true")
    }

    pub fn has_wrong_type(&self) -> bool {
        self.drafts().iter().any(Draft::is_error)
    }

    /// Whether it is unclear what it says.
    pub fn is_unreadable(&self) -> bool {
        self.has_wrong_type() || self.repeated_key().is_some()
    }

    /// The namespace of the tenant that it speaks for: its own, or the one that a Tenant stands for.
    pub fn tenant_namespace(&self) -> Str {
        match self.kind {
            Kind::Tenant => Conventions::namespace_of_tenant(&self.namespace, &self.name),
            _ => self.namespace.clone(),
        }
    }

    /// A route's references, each with the parent that it names.
    pub fn parents(&self) -> impl Iterator<Item = (ParentId<'_>, &ParentRef)> {
        self.route.parents.iter().map(|reference| (reference.id(&self.namespace), reference))
    }

    /// A route's references to `parent`.
    pub fn references_to(&self, parent: ParentId) -> impl Iterator<Item = &ParentRef> {
        self.route.parents.iter().filter(move |reference| reference.id(&self.namespace) == parent)
    }

    pub fn owners(&self) -> impl Iterator<Item = &OwnerReference> {
        self.rare.iter().flat_map(|rare| &rare.owners)
    }

    pub fn owners_of_kind(&self, kind: Kind) -> impl Iterator<Item = &OwnerReference> {
        self.owners().filter(move |owner| {
            let group = |api_version| Head { api_version, kind: "" }.group();
            owner.kind.text() == Some(kind.name())
                && owner.api_version.text().is_none_or(|version| group(version) == kind.group())
        })
    }

    /// The name of the TenantGateway that controls it in the cluster.
    pub fn controller(&self) -> Option<&str> {
        self.owners_of_kind(Kind::TenantGateway).find(|owner| owner.is_controller)?.name.text()
    }

    /// Whether we or Cozystack's controller made it, for whichever Gateway.
    pub fn is_managed(&self) -> bool {
        self.controller().is_some()
            || matches!(self.labels().ownership.managed_by.text(), Some(labels::US | labels::CONTROLLER))
    }

    /// The Gateway that a managed object says it belongs to.
    pub fn stated_owner(&self) -> Option<&str> {
        self.controller().or_else(|| {
            self.labels().ownership.gateway.text().filter(|_| self.is_managed() && !self.is_set_part())
        })
    }

    /// Whether it is one of the three forms that ask for a Gateway, or could.
    pub fn is_request_form(&self) -> bool {
        match self.kind {
            Kind::Tenant | Kind::TenantGateway => true,
            Kind::Gateway => {
                // An annotation of a wrong type counts too, so that it is refused and not passed by.
                self.body.gateway().is_some_and(|gateway| !gateway.metadata.annotations.apex.is_null())
                    || self.is_managed() && self.stated_owner().is_none_or(|owner| owner == self.name)
            }
            _ => false,
        }
    }

    /// Whether a render writes it afresh: it asks for a Gateway, or it is a Gateway that the registry takes over.
    pub fn is_request(&self, platform: &Platform) -> bool {
        self.is_request_form()
            || self.kind == Kind::Gateway && platform.registry.gateway(&self.namespace, &self.name).is_some()
    }

    /// `draft`, silenced if this object's `tenantgate/allow` lists its code.
    pub fn apply_allow(&self, mut draft: Draft) -> Draft {
        draft.is_allowed_there |= self.allows(draft.code);
        draft
    }

    pub fn allows(&self, code: Code) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.allowed.contains(&code))
    }

    /// `draft`, as a finding about this object that touches the tenant in `namespace`.
    pub fn about(&self, draft: Draft, namespace: &str) -> Draft {
        self.apply_allow(draft.stops(Scope::tenant(namespace).if_in_output(self.is_input())))
    }
}

shown_as!(Object, |object| "{} {}", object.kind, qualified(&object.namespace, &object.name));

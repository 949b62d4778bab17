//! Objects that still hold a `${variable}` or an encrypted value in a field that we read. The reports cannot know what Flux will
//! put there, so they leave out such an object, and whatever depends on it.

use std::collections::{BTreeSet, HashSet};

use super::gaps::{Cause, Skipped};
use super::source::Source;
use crate::cluster::Object;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, ParentId, variables};
use crate::platform::CARRIER_SECRET;
use crate::text::{Str, join_some};
use crate::yaml::{File, Located, Node};

type Identity = (Kind, Str, Str);

/// What has been left out.
#[derive(Default)]
pub struct Unresolved<'a> {
    /// Every source, at the index of its id.
    files: Vec<File<'a>>,
    pub drafts: Vec<Draft>,
    pub skipped: Vec<Skipped>,
    /// How many routes.
    pub routes: usize,
    identities: HashSet<Identity>,
    /// Those of them whose namespace or name holds a variable, and so may stand for many.
    patterns: Vec<Identity>,
    /// The namespaces of the Tenants that are left out, each perhaps with a variable.
    tenant_namespaces: BTreeSet<Str>,
    /// The platform's values are left out.
    lacks_values: bool,
    /// The kinds of what is left out. A Service with a variable in its name counts too, since it could be any backend.
    pub kinds: HashSet<Kind>,
    /// The namespaces of the Gateways that have lost a route.
    lacking_routes: HashSet<Str>,
}

impl<'a> Unresolved<'a> {
    /// Takes them out of `objects`. With `has_values`, values in the input are not read anyway.
    pub fn take_from(
        objects: &mut Vec<Object>,
        files: &[File<'a>],
        inputs: &[Source],
        has_values: bool,
    ) -> Self {
        if !files.iter().any(|file| variables::has_any(file.text) || variables::is_encrypted(file.text)) {
            return Self::default();
        }
        let mut this = Self { files: files.to_vec(), ..Self::default() };
        let selected: HashSet<Str> = objects.iter().flat_map(selected_labels).collect();
        let backends: HashSet<&str> =
            objects.iter().flat_map(|route| route.route.references()).map(|backend| &*backend.name).collect();
        for object in objects.iter().filter(|object| object.is_input()) {
            let in_values = carried_values(object).filter(|_| !has_values).map(variables::anywhere_in);
            let in_values = in_values.unwrap_or_default();
            this.lacks_values |= !in_values.is_empty();
            let found = [in_values, variables_that_matter(object, &selected, &backends)].concat();
            this.kinds.extend(
                (object.kind == Kind::Service && has_unknown_identity(object)).then_some(object.kind),
            );
            if !found.is_empty() {
                let is_final = inputs.get(object.place.file as usize).is_some_and(|source| source.is_final);
                this.report(object, &found, is_final);
            }
        }
        this.remove_with_dependants(objects);
        this
    }

    /// Also takes out what `other` has left out, so that both sides of a plan are blind in the same places.
    pub fn match_with(&mut self, other: &Unresolved, objects: &mut Vec<Object>, files: &[File<'a>]) {
        self.files = files.to_vec();
        self.identities.extend(other.identities.iter().cloned());
        self.patterns.extend(other.patterns.iter().cloned());
        self.tenant_namespaces.extend(other.tenant_namespaces.iter().cloned());
        self.lacks_values |= other.lacks_values;
        self.kinds.extend(&other.kinds);
        self.remove_with_dependants(objects);
    }

    /// Whether a finding may only be due to what was left out.
    pub fn may_cause(&self, draft: &Draft) -> bool {
        match draft.code {
            Code::ValuesMissing | Code::RouteWithoutParent => self.lacks_values,
            Code::NothingToRender => !self.identities.is_empty(),
            Code::NoHostnames | Code::ListenerDropped | Code::LeftoverSecret | Code::GatewayStale => {
                draft.tenant().is_some_and(|namespace| self.lacking_routes.contains(namespace))
            }
            _ => false,
        }
    }

    fn report(&mut self, object: &Object, found: &[Located], is_final: bool) {
        let names = BTreeSet::from_iter(
            found.iter().map(|one| one.value.as_str()).filter(|name| *name != variables::ENCRYPTED),
        );
        let mut options = Vec::from_iter(names.iter().map(|name| variables::option_for(name)));
        let (why, help) = if names.is_empty() {
            (
                "one of its values is encrypted".into(),
                "check a copy of the repository in which it is decrypted".into(),
            )
        } else if is_final {
            options.push("--substitute-all".into());
            let help = "give its Kustomization a postBuild that sets the variable, or write the value out; if a webhook \
                        adds the postBuild, pass --substitute-all";
            (
                format!(
                    "no postBuild replaces {} in it, and Flux applies the ${{…}} as text",
                    join_some(&names)
                ),
                help.into(),
            )
        } else {
            (variables::are_unknown(&names), format!("pass {}", options.join(" ")))
        };
        let message = format!("{object} is not judged, nor is anything that depends on it, because {why}");
        let at = found.first().map_or(object.at, |variable| variable.at);
        let draft =
            Draft::new(Code::VariableUnresolved, at, message).help(help).stops(Scope::ReportsOnly(None));
        self.drafts.push(object.apply_allow(draft.repeats_unread_if(true)));
        self.leave_out(object, options);
    }

    fn leave_out(&mut self, object: &Object, options: Vec<String>) {
        let identity = identity(object);
        if object.is_input() {
            let text = object.text_in(&self.files);
            self.skipped.push(Skipped { options, ..Skipped::new(object.to_string(), Cause::Variable, text) });
        }
        self.kinds.insert(object.kind);
        self.kinds.extend((!object.shim_certificates().is_empty()).then_some(Kind::Certificate));
        if has_unknown_identity(object) {
            self.patterns.push(identity.clone());
        }
        if object.kind == Kind::Tenant {
            self.tenant_namespaces.insert(object.tenant_namespace());
        }
        self.lacking_routes.extend(object.parents().map(|(parent, _)| parent.namespace.into()));
        self.identities.insert(identity);
    }

    fn remove_with_dependants(&mut self, objects: &mut Vec<Object>) {
        if self.identities.is_empty() {
            return;
        }
        loop {
            let left_out = objects.extract_if(.., |object| self.identities.contains(&identity(object)));
            self.routes += left_out.filter(|object| object.kind.is_route()).count();
            let known: HashSet<Identity> = objects.iter().map(identity).collect();
            let lacks_class = self.identities.iter().any(|(kind, ..)| *kind == Kind::GatewayClass);
            // The checks take the GatewayClasses that they are given for all that there are.
            let depends = |object: &&Object| {
                self.is_needed_by(object, &known) || lacks_class && object.kind == Kind::GatewayClass
            };
            let dependants: Vec<&Object> = objects.iter().filter(depends).collect();
            if dependants.is_empty() {
                return;
            }
            dependants.into_iter().for_each(|object| self.leave_out(object, Vec::new()));
        }
    }

    /// Whether `object` depends on one that is left out. `known` are those that are still there.
    fn is_needed_by(&self, object: &Object, known: &HashSet<Identity>) -> bool {
        let is_left_out = |kind: Kind, namespace: &str, name: &str| {
            let fits = |(of_kind, namespaces, names): &Identity| {
                *of_kind == kind
                    && variables::could_be(namespaces, namespace)
                    && variables::could_be(names, name)
            };
            let wanted = (kind, namespace.into(), name.into());
            self.identities.contains(&wanted) || !known.contains(&wanted) && self.patterns.iter().any(fits)
        };
        let is_tenant_left_out = |namespace: &str| {
            self.tenant_namespaces.iter().any(|pattern| variables::could_be(pattern, namespace))
        };
        let is_parent_left_out = |ParentId { kind, namespace, name }: ParentId| {
            is_left_out(kind.kind(), namespace, name)
                || is_left_out(Kind::TenantGateway, namespace, name)
                || is_tenant_left_out(namespace)
                || self.lacks_values && !known.contains(&(kind.kind(), namespace.into(), name.into()))
        };
        let attaches = object.kind.is_route() || object.kind == Kind::ListenerSet;
        object.parents().any(|(parent, _)| is_parent_left_out(parent))
            || object.gateway_of_set().is_some_and(is_parent_left_out)
            || attaches && is_left_out(Kind::Namespace, "", &object.namespace)
            || (attaches || object.is_request_form()) && is_tenant_left_out(&object.namespace)
            || self.lacks_values && object.is_request_form()
    }
}

fn identity(object: &Object) -> Identity {
    (object.kind, object.namespace.clone(), object.name.clone())
}

fn has_unknown_identity(object: &Object) -> bool {
    variables::has_any(&object.namespace) || variables::has_any(&object.name)
}

/// Where `object` holds the platform's values, if it does.
fn carried_values(object: &Object) -> Option<&Node> {
    let whole = object.content.whole()?;
    match object.kind {
        Kind::ClusterValues => Some(whole.path("spec.values")),
        Kind::Secret if object.name == CARRIER_SECRET => Some(whole.get("stringData")),
        Kind::Package => Some(whole.path("spec.components.platform")),
        _ => None,
    }
}

/// The keys of the labels by which a Gateway or a ListenerSet admits namespaces.
fn selected_labels(object: &Object) -> Vec<Str> {
    let (listeners, of_sets) = (object.listeners(), object.set_namespaces());
    let selectors = listeners.iter().map(|listener| &*listener.namespaces).chain(&of_sets);
    selectors.flat_map(|selector| selector.keys().cloned()).collect()
}

/// `selected` are the labels that admit namespaces, and `backends` the names of all routes' backends.
fn variables_that_matter(object: &Object, selected: &HashSet<Str>, backends: &HashSet<&str>) -> Vec<Located> {
    match object.kind {
        Kind::Service if !backends.contains(object.name.as_str()) => Vec::new(),
        Kind::Secret if object.body.secret().is_none_or(|secret| !secret.is_tls()) => Vec::new(),
        // The live one stands in for an encrypted one.
        Kind::Secret => {
            object.variables().iter().filter(|one| one.value != variables::ENCRYPTED).cloned().collect()
        }
        Kind::HelmRelease if !object.is_gateway_release() => Vec::new(),
        Kind::Namespace => {
            let labels =
                object.body.namespace().map_or(&[][..], |namespace| namespace.metadata.labels.0.entries());
            let selected = labels.iter().filter(|label| selected.contains(&label.key));
            let in_labels = selected.flat_map(|label| variables::anywhere_in(&label.node));
            object.variables().iter().cloned().chain(in_labels).collect()
        }
        _ => {
            let selectors = object.body.listeners().iter().flat_map(|one| &one.allowed.namespaces.selector);
            let in_labels = selectors.flat_map(|selector| variables::anywhere_in(&selector.labels.0));
            object.variables().iter().cloned().chain(in_labels).collect()
        }
    }
}

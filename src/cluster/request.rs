//! What asks for a Gateway: an entry of the registry, a Tenant, a TenantGateway or a Gateway, in that rank.

use super::author::Author;
use super::metadata::RequestAnnotations;
use super::object::Object;
use super::specs::TenantGatewaySpec;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, ParentId, annotations, syntax};
use crate::platform::{Platform, read_class};
use crate::text::{Str, quote};
use crate::yaml::{Loc, Located, Node};

/// The class that a request names.
#[derive(Clone, Debug)]
pub enum Class {
    Default,
    Pinned(Located),
    /// Reported already.
    Unreadable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AttachBy {
    Label,
    Name,
}

#[derive(Debug)]
pub struct Request<'o> {
    pub namespace: Str,
    pub name: Str,
    /// Its entry in the registry, or else the highest form.
    pub asked_by: Author<'o>,
    /// Every form that asks for it, the highest first.
    pub forms: Vec<&'o Object>,
    /// False if only the state holds it, or the registry while nothing asks for that.
    pub is_rendered: bool,
    pub class: Class,
    /// As a TenantGateway or Gateway wrote it.
    pub written_apex: Option<Located>,
    /// Filled in by the tree; none after an error.
    pub apex: Option<Hostname>,
    /// This list and the next are none where the request leaves them to the platform.
    pub passthrough: Option<Vec<Located>>,
    pub attached: Option<Vec<Located>>,
    pub hostnames: Vec<Located<Hostname>>,
    pub attach_by: AttachBy,
}

pub(super) fn declared_hostnames(
    annotation: Option<&Located>,
    namespace: &str,
    errors: &mut Vec<Draft>,
) -> Vec<Located<Hostname>> {
    let parse = |Located { value: written, at }: Located| {
        let hostname = Hostname::parse(&written);
        if hostname.is_none() {
            let message = format!(
                "{} of {namespace:.253} lists {}, which is not a hostname",
                annotations::HOSTNAMES,
                quote(&written)
            );
            errors.push(Draft::new(Code::InvalidName, at, message).help(syntax::HOSTNAME_RULE));
        }
        hostname.map(|value| Located { value, at })
    };
    annotation.into_iter().flat_map(Located::split).filter_map(parse).collect()
}

impl<'o> Request<'o> {
    pub(super) fn new(
        namespace: Str,
        name: Str,
        asked_by: Author<'o>,
        forms: Vec<&'o Object>,
        is_rendered: bool,
    ) -> Self {
        let written_apex = forms.iter().find_map(|form| match form.kind {
            Kind::Gateway => form.annotations().request.apex.clone().filter(|apex| !apex.value.is_empty()),
            _ => form.body.tenant_gateway()?.apex.get(),
        });
        Self {
            namespace,
            name,
            asked_by,
            is_rendered,
            forms,
            class: Class::Unreadable,
            written_apex,
            apex: None,
            passthrough: None,
            attached: None,
            hostnames: Vec::new(),
            attach_by: AttachBy::Label,
        }
    }

    pub(super) fn read(mut self, platform: &Platform, drafts: &mut Vec<Draft>) -> Self {
        let mut errors = Vec::new();
        self.check_names(&mut errors);
        self.read_class(&mut errors);
        self.read_lists(platform, &mut errors);
        self.read_annotations(&mut errors);
        drafts.extend(errors.into_iter().map(|error| self.about(error)));
        self
    }

    /// `draft`, as a finding about this request.
    pub fn about(&self, draft: Draft) -> Draft {
        self.forms.iter().fold(draft.stops(self.scope()), |draft, form| form.apply_allow(draft))
    }

    /// Whom a finding about this request stops.
    pub fn scope(&self) -> Scope {
        Scope::tenant(&self.namespace).if_in_output(self.is_rendered)
    }

    pub fn form(&self, kind: Kind) -> Option<&'o Object> {
        self.forms.iter().copied().find(|form| form.kind == kind)
    }

    /// The annotation of the highest form that has it.
    pub fn annotation(&self, pick: fn(&RequestAnnotations) -> &Option<Located>) -> Option<&'o Located> {
        self.forms.iter().find_map(|form| pick(&form.annotations().request).as_ref())
    }

    /// Where a finding about the request as a whole points.
    pub fn at(&self) -> Loc {
        self.asked_by.at()
    }

    /// Who decides the class: its entry if that states one, or else the highest form.
    pub fn class_author(&self) -> Author<'o> {
        let is_left_to_forms = self.asked_by.entry().is_some_and(|entry| entry.class.is_none());
        self.forms.first().filter(|_| is_left_to_forms).map_or(self.asked_by, |form| Author::Object(form))
    }

    /// For a message: where the operator lists the names that have no route.
    pub fn where_hostnames_are_listed(&self) -> String {
        match self.asked_by.entry() {
            Some(entry) => format!("{entry}.hostnames"),
            None => format!("the annotation {}", annotations::HOSTNAMES),
        }
    }

    /// Whether Cozystack's chart wrote it, which always states the mode.
    pub fn is_from_cozystack(&self) -> bool {
        self.written_mode().is_some()
    }

    /// The Gateway that it asks for.
    pub fn id(&self) -> ParentId<'_> {
        ParentId::gateway(&self.namespace, &self.name)
    }

    /// The namespaces that are no tenant's, and whose routes its Gateway admits all the same.
    ///
    /// A Namespace's label can name only one Gateway, so those on the platform's own list attach to the
    /// publishing tenant alone.
    pub fn attached_namespaces(&self, platform: &Platform) -> Vec<Str> {
        let (is_publisher, of_platform) =
            (platform.is_publisher(&self.namespace), &platform.publishing.attached);
        let listed = self.attached.as_ref().or(is_publisher.then_some(of_platform)).into_iter().flatten();
        let may_attach = |name: &&Str| is_publisher || of_platform.iter().all(|entry| entry.value != **name);
        let names: indexmap::IndexSet<&Str> = listed.map(|entry| &entry.value).filter(may_attach).collect();
        names.into_iter().cloned().collect()
    }

    /// The spec of a TenantGateway that someone else wrote. In one of ours, the spec is only output.
    pub fn written_spec(&self) -> Option<&'o TenantGatewaySpec> {
        self.form(Kind::TenantGateway).filter(|form| !form.is_ours())?.body.tenant_gateway()
    }

    /// The TenantGateway's `tlsPassthroughListeners`. Nothing else records them, so they count in one of ours too.
    pub fn passthrough_listeners(&self) -> Option<&'o Node> {
        let spec = self.form(Kind::TenantGateway)?.body.tenant_gateway()?;
        Some(&spec.passthrough_listeners).filter(|written| !written.is_null())
    }

    pub fn written_mode(&self) -> Option<Located> {
        self.written_spec()?.cert_mode.get()
    }

    fn check_names(&self, errors: &mut Vec<Draft>) {
        // The tree checks the namespace that a Tenant stands for.
        if self.asked_by.kind() != Some(Kind::Tenant) && !syntax::is_label(&self.namespace) {
            let message = format!("{} is not a valid namespace", quote(&self.namespace));
            let at = self.asked_by.object().and_then(|form| form.namespace_at).unwrap_or(self.at());
            errors.push(Draft::new(Code::InvalidName, at, message).help(syntax::LABEL_RULE));
        }
        // The name also becomes a label's value, which limits its length.
        if !syntax::is_name(&self.name) || self.name.len() > syntax::LONGEST_LABEL {
            let message = format!(
                "{} is not a valid name for a Gateway in {}",
                quote(&self.name),
                quote(&self.namespace)
            );
            errors.push(Draft::new(Code::InvalidName, self.at(), message).help(syntax::LABEL_RULE));
        }
    }

    fn read_class(&mut self, errors: &mut Vec<Draft>) {
        let form = match self.class_author() {
            Author::Entry(entry) => {
                return self.class = entry.class.clone().map_or(Class::Default, Class::Pinned);
            }
            Author::Object(form) => form,
        };
        let Some((field, written)) = form.body.class() else { return };
        let defaulted =
            form.annotations().request.defaulted_class.text().filter(|_| form.kind != Kind::Tenant);
        match read_class(format_args!("spec.{field} of {form}"), written) {
            Ok(Some(class)) if defaulted != Some(&class.value) => self.class = Class::Pinned(class),
            Ok(_) => self.class = Class::Default,
            Err(error) => errors.push(*error),
        }
    }

    fn read_lists(&mut self, platform: &Platform, errors: &mut Vec<Draft>) {
        self.passthrough = self.list(|annotations| &annotations.passthrough, |spec| &spec.passthrough);
        // Cozystack's chart omits an empty list, so a missing one means none. Under edge it omits any.
        if self.written_mode().is_some_and(|mode| mode.value != "edge") {
            self.passthrough.get_or_insert_default();
        }
        self.attached = self.list(|annotations| &annotations.attached, |spec| &spec.attached);
        for service in self.passthrough.iter().flatten().filter(|service| !syntax::is_name(&service.value)) {
            let message = format!(
                "the passthrough service {} of {} is not a valid name",
                quote(&service.value),
                self.id()
            );
            errors.push(Draft::new(Code::InvalidName, service.at, message).help(syntax::NAME_RULE));
        }
        for entry in self.attached.iter().flatten() {
            errors.extend(
                platform.conventions.unfit_to_attach(&format!("attachedNamespaces of {}", self.id()), entry),
            );
        }
    }

    /// A list as the Tenant annotates it, or else as the TenantGateway has it. The Gateway's
    /// annotation counts only if there is no TenantGateway.
    fn list(
        &self,
        annotation: fn(&RequestAnnotations) -> &Option<Located>,
        field: fn(&TenantGatewaySpec) -> &Option<Vec<Located>>,
    ) -> Option<Vec<Located>> {
        let annotated = |form: &Object| annotation(&form.annotations().request).as_ref().map(Located::split);
        let in_spec = || field(self.written_spec()?).clone();
        let lower = || self.form(Kind::TenantGateway).or(self.form(Kind::Gateway)).and_then(annotated);
        let mut list = self.form(Kind::Tenant).and_then(annotated).or_else(in_spec).or_else(lower)?;
        let mut seen = std::collections::HashSet::new();
        list.retain(|entry| seen.insert(entry.value.clone()));
        Some(list)
    }

    fn read_annotations(&mut self, errors: &mut Vec<Draft>) {
        let registered = self.asked_by.entry().and_then(|entry| entry.hostnames.clone());
        self.hostnames = registered.unwrap_or_else(|| {
            declared_hostnames(self.annotation(|all| &all.hostnames), &self.namespace, errors)
        });
        let Some(written) = self.annotation(|all| &all.attach_by) else { return };
        match written.value.as_str() {
            "name" => self.attach_by = AttachBy::Name,
            "label" => {}
            other => {
                let message = format!(
                    "{} of {} is {}; allowed: label, name",
                    annotations::ATTACH_BY,
                    self.id(),
                    quote(other)
                );
                let help = "write name where nothing labels the namespaces, and label otherwise";
                errors.push(Draft::new(Code::InvalidValue, written.at, message).help(help));
            }
        }
    }
}

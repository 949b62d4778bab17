//! What asks for a Gateway: an entry of the registry, a Tenant, a TenantGateway or a Gateway, in that rank.

use super::author::Author;
use super::metadata::RequestAnnotations;
use super::object::Object;
use super::own_ports::OwnPort;
use super::specs::TenantGatewaySpec;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, ParentId, annotations, syntax};
use crate::platform::{Entry, Platform, StatedGateway, read_class};
use crate::text::{Str, quote};
use crate::yaml::{Loc, Located};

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
    /// What that entry states for it under `gateways`.
    pub stated: Option<&'o StatedGateway>,
    /// Whether it is one of the entry's `gateways` other than the main one. The entry's own class,
    /// hostnames and listeners are not for such a Gateway.
    pub is_further: bool,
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
    pub own_ports: Box<[OwnPort]>,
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
            stated: None,
            is_further: false,
            own_ports: Box::default(),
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
        self.stated = self.asked_by.entry().and_then(|entry| entry.gateway(&self.name));
        self.is_further = self.stated.is_some() && self.name != platform.conventions.gateway_name;
        self.check_names(&mut errors);
        self.check_that_it_is_still_stated(&mut errors);
        self.read_own_ports(&mut errors);
        self.read_class(&mut errors);
        self.read_lists(platform, &mut errors);
        self.read_annotations(&mut errors);
        drafts.extend(errors.into_iter().map(|error| self.about(error)));
        self
    }

    /// `draft`, as a finding about this request.
    pub fn about(&self, mut draft: Draft) -> Draft {
        draft.is_allowed_there |= self.allows(draft.code);
        draft.stops(self.scope())
    }

    /// Whether the `tenantgate/allow` of the values, or of one of its forms, lists the code.
    pub fn allows(&self, code: Code) -> bool {
        self.stated.is_some_and(|stated| stated.allowed.contains(&code))
            || self.forms.iter().any(|form| form.allows(code))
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
        self.stated.map_or(self.asked_by.at(), |stated| stated.at)
    }

    /// Whether its mode derives listeners, and it does not just have the stated ones.
    pub fn derives(&self) -> bool {
        self.stated.is_none_or(|stated| stated.derives)
    }

    /// The entry, if its own fields are for this Gateway.
    fn entry_of_main(&self) -> Option<&'o Entry> {
        self.asked_by.entry().filter(|_| !self.is_further)
    }

    /// The class that the registry gives it.
    pub fn registered_class(&self) -> Option<&'o Located> {
        self.stated.and_then(|stated| stated.class.as_ref()).or_else(|| self.entry_of_main()?.class.as_ref())
    }

    /// None if the registry leaves the hostnames to a request.
    pub fn registered_hostnames(&self) -> Option<Vec<Located<Hostname>>> {
        let of_entry = self.entry_of_main().and_then(|entry| entry.hostnames.as_ref());
        let of_gateway = self.stated.and_then(|stated| stated.hostnames.as_ref());
        of_entry.or(of_gateway)?;
        Some(of_entry.into_iter().chain(of_gateway).flatten().cloned().collect())
    }

    /// For a message: where the registry describes this Gateway. None if it does not.
    pub fn path_in_values(&self) -> Option<String> {
        self.stated.map(ToString::to_string).or(self.asked_by.entry().map(ToString::to_string))
    }

    /// Who decides the class: its entry if that states one, or else the highest form.
    pub fn class_author(&self) -> Author<'o> {
        let is_left_to_forms = self.asked_by.entry().is_some() && self.registered_class().is_none();
        self.forms.first().filter(|_| is_left_to_forms).map_or(self.asked_by, |form| Author::Object(form))
    }

    /// For a message: where the operator lists the names that have no route.
    pub fn where_hostnames_are_listed(&self) -> String {
        match self.path_in_values() {
            Some(path) => format!("{path}.hostnames"),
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

    /// A Gateway that we wrote from the registry says too little about itself to be rendered without it.
    fn check_that_it_is_still_stated(&self, errors: &mut Vec<Draft>) {
        let stated = self.form(Kind::Gateway).filter(|form| form.is_input() && form.is_stated_gateway());
        if let Some(gateway) = stated.filter(|_| self.asked_by.entry().is_none()) {
            let message = format!(
                "{gateway} was written from the registry, and tenantgate.tenants has no entry for its namespace"
            );
            let help = "pass the values that describe it, or take it out of the input";
            errors.push(Draft::new(Code::InvalidValue, gateway.at, message).help(help));
        }
    }

    /// From the TenantGateway, even one of ours. The Gateway's annotation counts only if there is none.
    fn read_own_ports(&mut self, errors: &mut Vec<Draft>) {
        let spec = self.form(Kind::TenantGateway).and_then(|form| form.body.tenant_gateway());
        let read: Vec<_> = match spec {
            Some(spec) => spec.passthrough_listeners.iter().flatten().map(OwnPort::of_spec).collect(),
            None => {
                let joined =
                    self.form(Kind::Gateway).and_then(|form| form.annotations().passthrough_listeners.get());
                joined.iter().flat_map(Located::split).map(|listed| OwnPort::of_annotation(&listed)).collect()
            }
        };
        let valid = read.into_iter().filter_map(|one| one.map_err(|error| errors.push(*error)).ok());
        self.own_ports = valid.collect();
    }

    fn read_class(&mut self, errors: &mut Vec<Draft>) {
        let form = match self.class_author() {
            Author::Entry(_) => {
                return self.class = self.registered_class().cloned().map_or(Class::Default, Class::Pinned);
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
        self.hostnames = self.registered_hostnames().unwrap_or_else(|| {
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

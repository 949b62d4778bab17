//! What asks for a Gateway: a Tenant, a TenantGateway or a Gateway, in that rank.

use std::collections::BTreeMap;

use super::{Inventory, Kind, Object, namespace_of};
use crate::findings::{Code, Draft};
use crate::marks;
use crate::names::{self, Hostname};
use crate::stream::{Located, Node};
use crate::text::{Str, quote};
use crate::values::{Values, read_class};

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
    /// The highest form, which decides the class.
    pub lead: &'o Object,
    /// All of them, the lead first.
    pub forms: Vec<&'o Object>,
    /// False if only the state holds it.
    pub is_rendered: bool,
    pub class: Class,
    /// As a TenantGateway or Gateway wrote it.
    pub written_apex: Option<Located>,
    /// Filled in by the tree; none after an error.
    pub apex: Option<Hostname>,
    /// None where the request leaves the list to the platform.
    pub passthrough: Option<Vec<Located>>,
    pub attached: Option<Vec<Located>>,
    pub hostnames: Vec<Located<Hostname>>,
    pub attach_by: AttachBy,
}

/// A Tenant that asks for no Gateway, with the lower forms that it overrules.
pub struct Withdrawal<'o> {
    pub namespace: Str,
    pub tenant: &'o Object,
    pub overruled: Vec<&'o Object>,
    /// What it declares on the Gateway that it inherits.
    pub hostnames: Vec<Located<Hostname>>,
}

pub fn gather<'o>(
    inventory: &Inventory<'o>,
    drafts: &mut Vec<Draft>,
) -> (Vec<Request<'o>>, Vec<Withdrawal<'o>>) {
    let mut by_gateway: BTreeMap<(Str, Str), Vec<&Object>> = BTreeMap::new();
    for kind in [Kind::Tenant, Kind::TenantGateway, Kind::Gateway] {
        for &form in
            inventory.of_kind(kind).iter().filter(|form| form.is_request_form() && !form.namespace.is_empty())
        {
            let gateway = match kind {
                Kind::Tenant => (namespace_of(form), names::TENANT_GATEWAY.into()),
                _ => (form.namespace.clone(), form.name.clone()),
            };
            by_gateway.entry(gateway).or_default().push(form);
        }
    }
    let (mut requests, mut withdrawals) = (Vec::new(), Vec::new());
    for ((namespace, name), mut forms) in by_gateway {
        if forms.iter().any(|form| form.is_input()) {
            forms.retain(|form| form.is_input());
        }
        // A Tenant that cannot be read might own a Gateway, so its children must not move to another.
        let asks = |tenant: &&Object| tenant.spec("gateway").is_true() || tenant.has_wrong_type();
        if forms[0].kind == Kind::Tenant && !forms.iter().filter(|form| form.kind == Kind::Tenant).any(asks) {
            let (tenant, mut faults) = (forms.remove(0), Vec::new());
            let hostnames =
                declared_hostnames(tenant.annotation(marks::HOSTNAMES).located(), &namespace, &mut faults);
            drafts.extend(faults.into_iter().map(|fault| tenant.own(fault, &namespace)));
            withdrawals.push(Withdrawal { namespace, tenant, overruled: forms, hostnames });
        } else {
            requests.push(Request::read(namespace, name, forms, drafts));
        }
    }
    (requests, withdrawals)
}

fn declared_hostnames(
    annotation: Option<Located>,
    namespace: &str,
    faults: &mut Vec<Draft>,
) -> Vec<Located<Hostname>> {
    let parse = |Located { value: written, at }: Located| {
        let hostname = Hostname::parse(&written);
        if hostname.is_none() {
            let message = format!(
                "{} of {namespace:.253} lists {}, which is not a hostname",
                marks::HOSTNAMES,
                quote(&written)
            );
            faults.push(Draft::new(Code::InvalidName, at, message).help(names::HOSTNAME_RULE));
        }
        hostname.map(|value| Located { value, at })
    };
    annotation.iter().flat_map(Located::split).filter_map(parse).collect()
}

impl<'o> Request<'o> {
    /// `forms` is not empty.
    fn read(namespace: Str, name: Str, forms: Vec<&'o Object>, drafts: &mut Vec<Draft>) -> Self {
        let lead = forms[0];
        let written_apex = forms.iter().find_map(|form| match form.kind {
            Kind::TenantGateway => form.spec("apex").stated(),
            Kind::Gateway => form.annotation(marks::APEX).stated(),
            _ => None,
        });
        let mut request = Self {
            namespace,
            name,
            lead,
            is_rendered: lead.is_input(),
            forms,
            class: Class::Unreadable,
            written_apex,
            apex: None,
            passthrough: None,
            attached: None,
            hostnames: Vec::new(),
            attach_by: AttachBy::Label,
        };
        let mut faults = Vec::new();
        request.check_names(&mut faults);
        request.read_class(&mut faults);
        request.read_lists(&mut faults);
        request.read_annotations(&mut faults);
        drafts.extend(faults.into_iter().map(|fault| request.own(fault)));
        request
    }

    /// `draft`, as a finding about this request.
    pub fn own(&self, draft: Draft) -> Draft {
        self.forms.iter().fold(self.lead.own(draft, &self.namespace), |draft, form| form.filter(draft))
    }

    pub fn form(&self, kind: Kind) -> Option<&'o Object> {
        self.forms.iter().copied().find(|form| form.kind == kind)
    }

    /// The annotation of the highest form that has it.
    pub fn annotation(&self, key: &str) -> Option<Located> {
        self.forms.iter().find_map(|form| form.annotation(key).located())
    }

    /// `namespace/name`.
    pub fn id(&self) -> String {
        format!("{:.253}/{:.253}", self.namespace.as_str(), self.name.as_str())
    }

    /// The `certMode` that someone else wrote into the TenantGateway.
    pub fn written_mode(&self) -> Option<Located> {
        self.form(Kind::TenantGateway).filter(|form| !form.is_ours())?.spec("certMode").stated()
    }

    fn check_names(&self, faults: &mut Vec<Draft>) {
        // The tree checks a Tenant's. The name also becomes a label's value, hence its length.
        if self.lead.kind != Kind::Tenant && !names::is_label(&self.namespace) {
            let message = format!("{} is not a valid namespace", quote(&self.namespace));
            let at = self.lead.node.path("metadata.namespace").at.or(self.lead.at);
            faults.push(Draft::new(Code::InvalidName, at, message).help(names::LABEL_RULE));
        }
        if !names::is_name(&self.name) || self.name.len() > names::LONGEST_LABEL {
            let message = format!(
                "{} is not a valid name for a Gateway in {}",
                quote(&self.name),
                quote(&self.namespace)
            );
            faults.push(Draft::new(Code::InvalidName, self.lead.at, message).help(names::LABEL_RULE));
        }
    }

    fn read_class(&mut self, faults: &mut Vec<Draft>) {
        let field = if self.lead.kind == Kind::Tenant { "gatewayClass" } else { "gatewayClassName" };
        let defaulted =
            self.lead.annotation(marks::DEFAULTED_CLASS).as_str().filter(|_| self.lead.kind != Kind::Tenant);
        match read_class(&format!("spec.{field} of {}", self.lead), self.lead.spec(field)) {
            Ok(Some(class)) if defaulted != Some(&class.value) => self.class = Class::Pinned(class),
            Ok(_) => self.class = Class::Default,
            Err(fault) => faults.push(*fault),
        }
    }

    fn read_lists(&mut self, faults: &mut Vec<Draft>) {
        self.passthrough = self.list(marks::PASSTHROUGH, "tlsPassthroughServices");
        // Cozystack's chart writes an empty list by leaving it out, and writes none under edge.
        if self.written_mode().is_some_and(|mode| mode.value != "edge") {
            self.passthrough.get_or_insert_default();
        }
        self.attached = self.list(marks::ATTACHED, "attachedNamespaces");
        for service in self.passthrough.iter().flatten().filter(|service| !names::is_name(&service.value)) {
            let message = format!(
                "the passthrough service {} of {} is not a valid name",
                quote(&service.value),
                self.id()
            );
            faults.push(Draft::new(Code::InvalidName, service.at, message).help(names::NAME_RULE));
        }
        let list = format!("attachedNamespaces of {}", self.id());
        faults
            .extend(self.attached.iter().flatten().filter_map(|entry| Values::unfit_to_attach(&list, entry)));
    }

    /// A TenantGateway settles a list, by omission too. In one of ours the spec is output only.
    fn list(&self, annotation: &str, field: &str) -> Option<Vec<Located>> {
        let annotated = |form: &Object| form.annotation(annotation).located().map(|joined| joined.split());
        let spelt =
            |node: &Node| node.is_list().then(|| node.items().iter().filter_map(Node::located).collect());
        let mut list: Vec<Located> =
            self.form(Kind::Tenant).and_then(annotated).or_else(|| match self.form(Kind::TenantGateway) {
                Some(form) if form.is_ours() => annotated(form),
                Some(form) => spelt(form.spec(field)).or_else(|| annotated(form)),
                None => self.form(Kind::Gateway).and_then(annotated),
            })?;
        let mut seen = std::collections::HashSet::new();
        list.retain(|entry| seen.insert(entry.value.clone()));
        Some(list)
    }

    fn read_annotations(&mut self, faults: &mut Vec<Draft>) {
        self.hostnames = declared_hostnames(self.annotation(marks::HOSTNAMES), &self.namespace, faults);
        let Some(written) = self.annotation(marks::ATTACH_BY) else { return };
        match written.value.as_str() {
            "name" => self.attach_by = AttachBy::Name,
            "label" => {}
            other => {
                let message = format!(
                    "{} of {} is {}; allowed: label, name",
                    marks::ATTACH_BY,
                    self.id(),
                    quote(other)
                );
                let help = "write name where nothing labels the namespaces, and label otherwise";
                faults.push(Draft::new(Code::InvalidValue, written.at, message).help(help));
            }
        }
    }
}

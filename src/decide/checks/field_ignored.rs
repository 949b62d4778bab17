//! Fields of a request that have no effect on its Gateway.

use serde_json::Value as Json;

use crate::cluster::Object;
use crate::cluster::specs::TenantGatewaySpec;
use crate::decide::gateway::{carries_tls, listeners_in_values};
use crate::decide::{Context, Design};
use crate::fields::Field;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Kind};
use crate::platform::Acme;
use crate::text::quote;
use crate::yaml::{Loc, Located, Node};

/// The TenantGateway's CRD fills these in. A field with such a value may never have been stated, and is not reported.
const DEFAULT_CLASS: &str = "cilium";
const DEFAULT_ISSUER: Acme = Acme::Production;
const DEFAULT_PROVIDER: &str = "cloudflare";

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let request = design.request;
    let mut ignored = Ignored { design, drafts };
    for form in request.forms.iter().filter(|form| form.kind != Kind::Tenant && !form.is_managed()) {
        let class = form.body.class().and_then(|(_, class)| class.stated());
        let is_outranked =
            |class: &Located| ![DEFAULT_CLASS, &design.class.name].contains(&class.value.trim());
        let decides_class = request.class_author().at() == form.at;
        if !decides_class && let Some(class) = class.filter(is_outranked) {
            ignored.text("gatewayClassName", &class, &format!("the class is {}", design.class.name));
        }
        if let Some(spec) = form.body.tenant_gateway() {
            ignored.certificates(spec);
            ignored.unknown_keys(form, spec);
        }
    }
    let is_written_by_hand = request.forms.iter().all(|form| !form.is_managed());
    // An apex on our own earlier output is only a record, and nobody's wish.
    let is_apex_stated = is_written_by_hand || request.written_spec().is_some();
    if is_apex_stated
        && let Some(apex) = &request.written_apex
        && Hostname::parse(&apex.value).as_ref() != Some(&design.apex)
    {
        ignored.text("the apex", apex, &format!("the apex is {}", design.apex));
    }
    if is_written_by_hand
        && let Some(path) = request.registered_hostnames().and(request.path_in_values())
        && let Some(names) = request.annotation(|all| &all.hostnames)
    {
        ignored.text("the hostnames", names, &format!("{path} lists them"));
    }
    if design.class.is_edge {
        for (_, listener) in listeners_in_values(cx, design).into_iter().filter(|(_, one)| carries_tls(one)) {
            let message = format!(
                "{listener} carries TLS, so it is left out of the Gateway {}, whose class {} ends TLS at an edge",
                request.id(),
                design.class.name
            );
            let help = "set up that name's TLS at the edge, and remove the listener";
            ignored.drafts.push(Draft::warning(Code::FieldIgnored, listener.at, message).help(help));
        }
    }
    if let Some(name) = request.hostnames.first().filter(|_| !request.derives()) {
        ignored.add("hostnames", name.at, "with `derive: false`, only the stated listeners are written");
    }
    ignored.lists(cx);
    ignored.drafts.extend(overridden_mode(design));
}

fn overridden_mode(design: &Design) -> Option<Draft> {
    let written = design.request.written_mode().filter(|written| written.value != design.mode.name())?;
    let message = format!(
        "{} states certMode {}, and its class and the values give {}",
        design.request.id(),
        quote(&written.value),
        design.mode.name()
    );
    Some(Draft::new(Code::CertModeOverridden, written.at, message))
}

struct Ignored<'a> {
    design: &'a Design<'a>,
    drafts: &'a mut Vec<Draft>,
}

impl Ignored<'_> {
    fn add(&mut self, what: &str, at: Loc, why: &str) {
        let stated = format!("{} states {what}", self.design.request.id());
        let draft = Draft::warning(Code::FieldIgnored, at, format!("{stated}, which has no effect: {why}"));
        self.drafts.push(draft.subject(stated));
    }

    fn text(&mut self, field: &str, written: &Located, why: &str) {
        self.add(&format!("{field} {}", quote(&written.value)), written.at, why);
    }

    /// The fields about certificates, which the platform's values decide.
    fn certificates(&mut self, spec: &TenantGatewaySpec) {
        let (mode, own_issuer) = (self.design.mode, self.design.own_issuer());
        let by_mode = format!("under {} the values decide that", mode.name());
        let is_derived = |name: &str| {
            own_issuer
                .map(|issuer| issuer.acme)
                .into_iter()
                .chain([DEFAULT_ISSUER])
                .any(|acme| acme.name() == name)
        };
        if let Some(issuer) = spec.issuer_name.get().filter(|issuer| !is_derived(&issuer.value)) {
            self.text("issuerName", &issuer, &by_mode);
        }
        let is_used = |name: &Located| mode.secret() == Some(&name.value);
        if let Some(secret) = spec.wildcard_secret.name.get().filter(|secret| !is_used(secret)) {
            self.text("wildcardSecretRef", &secret, &by_mode);
        }
        let provider = own_issuer.and_then(|issuer| issuer.provider);
        for entry in spec.dns01.entries() {
            let is_used = match entry.key.as_str() {
                "provider" => {
                    [Some(DEFAULT_PROVIDER), provider.map(|used| used.name())].contains(&entry.node.as_str())
                }
                name => provider
                    .is_some_and(|used| used.name() == name && agrees(&entry.node, &serde_json::json!(used))),
            };
            // The value stays out of the message, since people paste credentials there.
            if !is_used && !entry.node.is_null() {
                self.add(&format!("{} in dns01", quote(&entry.key)), entry.key_at.hidden(), &by_mode);
            }
        }
    }

    /// Keys of the spec that we do not read. One that looks like a slip for a known key has its own warning.
    fn unknown_keys(&mut self, form: &Object, spec: &TenantGatewaySpec) {
        let known = TenantGatewaySpec::keys();
        for entry in spec.written.entries().iter().take(100) {
            let is_slip = form.drafts().iter().any(|draft| draft.at == entry.key_at);
            if !known.contains(&entry.key.as_str()) && !is_slip && !entry.node.is_null() {
                self.add(&quote(&entry.key), entry.key_at, "tenantgate does not read that field");
            }
        }
    }

    /// The passthrough services and attached namespaces that the Gateway does not get.
    fn lists(&mut self, cx: Context) {
        let design = self.design;
        let (request, spec) = (design.request, design.request.written_spec());
        let stated = |used: &Option<Vec<Located>>, in_spec: Option<&Option<Vec<Located>>>| -> Vec<Located> {
            used.iter().chain(in_spec.into_iter().flatten()).flatten().cloned().collect()
        };
        for service in stated(&request.passthrough, spec.map(|spec| &spec.passthrough)) {
            if design.passthrough.iter().all(|(served, _)| *served != service.value) {
                self.text("the passthrough service", &service, "this Gateway gets no listener for it");
            }
        }
        // Cozystack's chart may hand the platform's list to every tenant.
        let is_handed_on = |name: &Located| {
            request.is_from_cozystack()
                && cx.platform.publishing.attached.iter().any(|listed| listed.value == name.value)
        };
        for namespace in stated(&request.attached, spec.map(|spec| &spec.attached)) {
            if !design.attached.contains(&namespace.value) && !is_handed_on(&namespace) {
                self.text(
                    "the attached namespace",
                    &namespace,
                    "the platform's list or the Tenant outranks it",
                );
            }
        }
    }
}

/// Whether each value that `written` states equals the one in `derived`.
fn agrees(written: &Node, derived: &Json) -> bool {
    match written.is_map() {
        true => written.entries().iter().all(|entry| agrees(&entry.node, &derived[entry.key.as_str()])),
        false => written.as_str() == Some("") || written.to_json() == *derived,
    }
}

//! Secrets that are missing or left over, and the CA's rate limit.

use crate::decide::{Acme, CertMode, Context, Decisions};
use crate::findings::{Code, Draft};
use crate::fleet::{Kind, Object};
use crate::names::{self, Hostname};
use crate::text::shell_word;
use crate::values::Key;

/// Let's Encrypt's allowance of new certificates for one registered domain.
const CERTIFICATES_A_WEEK: usize = 50;

pub fn check(cx: Context, decisions: &Decisions, drafts: &mut Vec<Draft>) {
    if cx.fleet.inventory.is_complete(Kind::Secret) {
        missing_secrets(cx, decisions, drafts);
    }
    for secret in
        cx.fleet.inventory.of_kind(Kind::Secret).iter().filter(|secret| is_leftover(cx, decisions, secret))
    {
        let draft = Draft::new(
            Code::LeftoverSecret,
            secret.at,
            format!("{secret} holds a certificate that no listener uses any more"),
        );
        let draft = secret.filter(draft.command(delete_secrets(&secret.namespace, [secret.name.as_str()])));
        drafts.push(match decisions.main_gateway(&secret.namespace) {
            Some(gateway) => gateway.request.own(draft),
            None => secret.own(draft, &secret.namespace),
        });
    }
    drafts.extend(rate_limit(cx, decisions));
}

pub fn delete_secrets<'a>(namespace: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<String> = secrets.into_iter().map(shell_word).collect();
    format!("kubectl --namespace {} delete secret {}", shell_word(namespace), names.join(" "))
}

/// Whether `secret` is a TLS Secret of a derived name that nothing refers to or will collect.
fn is_leftover(cx: Context, decisions: &Decisions, secret: &Object) -> bool {
    let (fleet, namespace) = (cx.fleet, secret.namespace.as_str());
    let gateways = decisions.gateways_in(namespace);
    let had_one = fleet
        .tree
        .get(namespace)
        .is_some_and(|tenant| tenant.object.is_some())
        .then_some(names::TENANT_GATEWAY);
    let mut gateway_names = gateways.iter().map(|gateway| gateway.request.name.as_str()).chain(had_one);
    // A refused Gateway goes on using whatever it used.
    let is_ours_using = || {
        decisions.refusals.of(namespace).is_some()
            || gateways.iter().any(|gateway| {
                gateway.design.as_ref().is_none_or(|design| {
                    design.listeners.iter().any(|listener| listener.secret() == Some(&secret.name))
                })
            })
    };
    let is_another_using = || {
        let foreign = |kind| {
            fleet
                .inventory
                .in_namespace(kind, namespace)
                .iter()
                .filter(|object| !object.is_managed() && !object.is_request_form())
        };
        let listeners = foreign(Kind::Gateway).flat_map(|gateway| gateway.spec("listeners").items());
        let references = listeners
            .flat_map(|listener| listener.path("tls.certificateRefs").items())
            .map(|reference| reference.get("name"));
        let mut used =
            foreign(Kind::Certificate).map(|certificate| certificate.spec("secretName")).chain(references);
        used.any(|name| name.as_str() == Some(&secret.name))
    };
    secret.node.get("type").as_str() == Some("kubernetes.io/tls")
        && secret.name != cx.values.text(Key::WildcardSecret)
        && secret.owner_references(Kind::Certificate).next().is_none()
        && gateway_names.any(|gateway| names::is_certificate_of(gateway, &secret.name))
        && !is_ours_using()
        && !is_another_using()
}

fn missing_secrets(cx: Context, decisions: &Decisions, drafts: &mut Vec<Draft>) {
    let (name, publisher) = (&cx.values.get(Key::WildcardSecret).text, cx.values.text(Key::Publisher));
    let exists_in = |namespace| cx.fleet.inventory.get(Kind::Secret, namespace, &name.value).is_some();
    let written: std::collections::HashSet<&str> =
        decisions.replicas.written.iter().map(|tenant| tenant.namespace.as_str()).collect();
    for (gateway, _) in
        decisions.accepted().filter(|(_, design)| matches!(design.mode, CertMode::ExistingSecret { .. }))
    {
        let namespace = gateway.request.namespace.as_str();
        if exists_in(namespace) || written.contains(namespace) {
            continue;
        }
        // Without the source no copy can exist, which is one cause for all tenants.
        let draft = if exists_in(publisher) {
            let message = format!(
                "{namespace} has no copy of the wildcard Secret {}, so its HTTPS listeners cannot serve",
                name.value
            );
            Draft::new(Code::WildcardSecretMissing, name.at, message).help(format!(
                "copy it from {publisher}, or put it into the input with its data to have the copies written"
            ))
        } else {
            let message = format!(
                "the wildcard Secret {publisher}/{} does not exist, so the HTTPS listeners that need it cannot serve",
                name.value
            );
            Draft::new(Code::WildcardSecretMissing, name.at, message)
        };
        drafts.push(gateway.request.own(draft));
    }
}

fn rate_limit(cx: Context, decisions: &Decisions) -> Option<Draft> {
    let root = &cx.values.get(Key::RootHost).text;
    let domain = Hostname::parse(&root.value)?;
    let production = decisions.accepted().filter(|(_, design)| design.mode.acme() == Some(Acme::Production));
    let certificates = production.flat_map(|(_, design)| &design.certificates);
    let count = certificates
        .filter(|certificate| certificate.dns_names.iter().any(|name| name.is_within(&domain)))
        .count();
    (count > CERTIFICATES_A_WEEK).then(|| {
        let message = format!("{count} production Certificates lie under {domain}, and Let's Encrypt issues {CERTIFICATES_A_WEEK} a week");
        let mut draft = Draft::new(Code::AcmeRateLimit, root.at, message).subject(domain.to_string());
        draft.is_about_state = !cx.fleet.renders_anything();
        draft
    })
}

//! What the rewrite takes from a listener, a Certificate or an Issuer that keeps its name.

use crate::cluster::Object;
use crate::cluster::specs::ALLOWED_LISTENERS;
use crate::decide::{CertMode, Context, DecidedGateway, Decision, Design, Emit, Wanted, names};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Certificate, Kind, Listener, OtherFields, Selector};
use crate::text::{join_some, quote};
use crate::yaml::{Loc, Node};

/// The fields that we write in an Issuer's spec. The rewrite drops every other.
const OF_ISSUER: [&str; 1] = ["acme"];
const OF_ACME: [&str; 4] = ["server", "email", "privateKeySecretRef", "solvers"];

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (gateway, design) in decision.accepted() {
        let mut found = Vec::new();
        // If the input has the Gateway, the live one would only repeat its findings.
        if let Some(earlier) = cx.cluster.earlier_gateways(design.request).next() {
            found.extend(of_listeners(design, earlier));
            found.extend(of_spec(design, earlier));
        }
        if cx.emit != Emit::TenantGateway && !gateway.owned.is_empty() {
            found.extend(of_other_objects(cx, gateway, design));
        }
        drafts.extend(found.into_iter().map(|draft| design.request.about(draft)));
    }
}

fn dropped(at: Loc, what: String, losses: Vec<String>) -> Option<Draft> {
    (!losses.is_empty()).then(|| {
        Draft::new(Code::SettingDropped, at, format!("{what} loses {}", join_some(losses)))
            .only_warns_if(true)
    })
}

fn of_listeners(design: &Design, earlier: &Object) -> Vec<Draft> {
    let (all, mut drafts) = (earlier.listeners(), Vec::new());
    for written in earlier.body.listeners() {
        let (Some(old), Some(name)) = (written.as_listener(&earlier.namespace), &written.name) else {
            continue;
        };
        let Some(new) = design.listeners.iter().find(|new| new.name == old.name) else { continue };
        // The operator has changed what the values state, and needs no warning about that.
        if earlier.has_derived_listeners() && design.as_stated(new).is_some() {
            continue;
        }
        let kept = other_fields(new);
        let mut losses = other_fields(&old);
        losses.retain(|field| !kept.contains(field));
        // Such a field may be what checks the clients' certificates.
        let loses_a_field = !losses.is_empty();
        if old.certificate != new.certificate
            && let Some(secret) = old.secret()
            && (earlier.has_stated_listener(&old.name) || !was_given_by_values(earlier, secret))
        {
            losses.push(format!("its Secret {}", quote(secret)));
        }
        // New values change the port of all our listeners of one protocol at once.
        let is_derived = |listener: &Listener| {
            earlier.has_derived_listeners() && !earlier.has_stated_listener(&listener.name)
        };
        let is_odd_port = all
            .iter()
            .any(|other| is_derived(other) && other.protocol == old.protocol && other.port != old.port);
        if old.port != new.port && (is_odd_port || !is_derived(&old)) {
            losses.push(format!("its port {}", old.port));
        }
        if old.protocol != new.protocol {
            losses.push(format!("its protocol {}", old.protocol.name()));
        }
        let admits_only_its_own = *old.namespaces == Selector::names([earlier.namespace.as_str()]);
        if old.namespaces != new.namespaces && !admits_only_its_own && !is_derived(&old) {
            losses.push("its choice of namespaces in allowedRoutes".into());
        }
        let draft = dropped(name.at, format!("the listener {} of {}", new.name, design.request.id()), losses);
        drafts.extend(draft.map(|draft| draft.harms_if(loses_a_field)));
    }
    drafts
}

/// The fields of a live Gateway that the registry takes over, and does not state. In the input they are kept.
fn of_spec(design: &Design, earlier: &Object) -> Option<Draft> {
    let stated = design.request.stated.filter(|_| !earlier.is_input() && !earlier.is_managed())?;
    let mut fields = keys_besides(earlier.content.whole()?.get("spec"), &["gatewayClassName", "listeners"]);
    let is_from_class = |field: &str| match field {
        ALLOWED_LISTENERS => design.settings.has_listener_sets,
        _ => field == "infrastructure" && design.settings.infrastructure.is_some(),
    };
    fields.retain(|field| stated.spec.entry(field).is_none() && !is_from_class(field));
    let fields = fields.into_iter().map(|field| format!("spec.{field}")).collect();
    Some(
        dropped(stated.at, format!("the live {earlier}"), fields)?
            .help(format!("copy it to {stated}.spec"))
            .harms_if(true),
    )
}

/// The values stay out of the message, since an option may hold anything.
fn other_fields(listener: &Listener) -> Vec<String> {
    let OtherFields { of_listener, of_tls, .. } = listener.copy_of_other_fields();
    let of_tls = of_tls.iter().filter_map(|(key, value)| match key.as_str() {
        "mode" => None,
        OtherFields::CERTIFICATE_REFS => value.get(1).map(|_| "its further tls.certificateRefs".to_owned()),
        _ => Some(format!("tls.{key:.253}")),
    });
    let of_listener = of_listener.keys().filter(|key| *key != "protocol");
    of_listener.map(|key| format!("{key:.253}")).chain(of_tls).collect()
}

/// Whether an earlier render put this Secret on the Gateway, so that the new values are meant to replace it.
fn was_given_by_values(gateway: &Object, secret: &str) -> bool {
    let annotations = gateway.annotations();
    let mode = annotations.request.cert_mode.as_ref().map(|mode| mode.value.as_str());
    // Cozystack's controller records no mode, and a waiting move records only the new one.
    let may_be_the_operators =
        mode.is_none_or(|mode| mode == CertMode::EXISTING_SECRET) || annotations.waiting_for.text().is_some();
    names::is_certificate_of(&gateway.name, secret) || gateway.has_derived_listeners() && may_be_the_operators
}

fn of_other_objects(cx: Context, gateway: &DecidedGateway, design: &Design) -> Vec<Draft> {
    // Once the Gateway is ours, a further field of a live object is someone else's, such as an admission
    // controller's. Applying our output leaves it in place.
    let live = cx.cluster.inventory.live(Kind::Gateway, &design.request.namespace, &design.request.name);
    let is_taken_over = !live.is_some_and(Object::has_derived_listeners);
    let mut drafts = Vec::new();
    for (name, wanted) in design.wanted() {
        let Some(earlier) = gateway.owned.iter().find(|one| one.kind == wanted.kind() && one.name == name)
        else {
            continue;
        };
        let Some(spec) = earlier.content.whole().map(|whole| whole.get("spec")) else { continue };
        let mut losses = match wanted {
            _ if !earlier.is_input() && !is_taken_over => Vec::new(),
            Wanted::Certificate(_) => {
                let mut further = keys_besides(spec, &Certificate::FIELDS);
                further.retain(|field| cx.platform.certificates.spec.entry(field).is_none());
                further
            }
            Wanted::Issuer(_) => of_issuer(spec),
            _ => Vec::new(),
        };
        let secret = earlier.written_secret();
        if let (Wanted::Certificate(_), Some(secret)) = (wanted, secret.filter(|secret| *secret != name)) {
            losses.push(format!("its secretName {} (it becomes {name})", quote(secret)));
        }
        drafts.extend(dropped(earlier.at, earlier.to_string(), losses));
    }
    drafts
}

fn of_issuer(spec: &Node) -> Vec<String> {
    let acme = spec.get("acme");
    let mut losses = keys_besides(spec, &OF_ISSUER);
    losses.extend(keys_besides(acme, &OF_ACME).into_iter().map(|key| format!("acme.{key}")));
    losses.extend((acme.get("solvers").items().len() > 1).then(|| "its further solvers".into()));
    losses
}

fn keys_besides(map: &Node, written: &[&str]) -> Vec<String> {
    let others =
        map.entries().iter().filter(|entry| !written.contains(&entry.key.as_str()) && !entry.node.is_null());
    others.map(|entry| format!("{:.253}", entry.key.as_str())).collect()
}

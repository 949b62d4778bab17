//! The metadata that is read, whatever the kind.

use crate::fields::{Field, Form, SAME_MAP, Stated, Text, Unchecked, fields, forms};
use crate::findings::{Code, Draft};
use crate::kubernetes::{annotations, labels};
use crate::platform::IngressMode;
use crate::platform::Name;
use crate::text::{near_miss, quote};
use crate::yaml::{Located, Node};

fields! {
    pub struct Metadata {
        name: Stated = "name",
        namespace: Stated = "namespace",
        labels: Option<Box<Labels>> = "labels",
        annotations: Option<Box<Annotations>> = "annotations",
        owner_references: Vec<OwnerReference> = "ownerReferences",
    }

    pub struct OwnerReference {
        api_version: Stated = "apiVersion",
        kind: Stated = "kind",
        name: Stated = "name",
        is_controller: bool = "controller",
    }

    pub struct Labels {
        ownership: OwnershipLabels = SAME_MAP,
        secret: SecretLabels = SAME_MAP,
        for_route: Stated = labels::FOR_ROUTE,
        solver: Unchecked<Stated> = labels::SOLVER,
        application_kind: Stated = labels::APPLICATION_KIND,
        namespace: NamespaceLabels = SAME_MAP,
    }

    pub struct OwnershipLabels {
        managed_by: Stated = labels::MANAGED_BY,
        gateway: Stated = labels::TENANT_GATEWAY,
    }

    pub struct SecretLabels {
        replica: Stated = labels::REPLICA,
    }

    pub struct NamespaceLabels {
        gateway: Stated = labels::NAMESPACE_GATEWAY,
        host: Stated = labels::NAMESPACE_HOST,
        ingress: Stated = labels::NAMESPACE_INGRESS,
    }

    pub struct Annotations {
        request: RequestAnnotations = SAME_MAP,
        route: RouteAnnotations = SAME_MAP,
        route_choices: RouteChoices = SAME_MAP,
        ingress: IngressAnnotations = SAME_MAP,
        from_class: Option<Located> = annotations::FROM_CLASS,
        stated: Option<Located> = annotations::STATED,
        stated_listeners: Stated = annotations::STATED_LISTENERS,
        passthrough_listeners: Stated = annotations::PASSTHROUGH_LISTENERS,
        waiting_for: Unchecked<Stated> = annotations::WAITING_FOR,
        release_name: Unchecked<Stated> = annotations::HELM_RELEASE_NAME,
        release_namespace: Unchecked<Stated> = annotations::HELM_RELEASE_NAMESPACE,
    }

    pub struct RouteChoices {
        gateways: Option<Located> = annotations::GATEWAY,
        tls_secret: Option<Text<Name>> = annotations::TLS_SECRET,
        plain_http: Option<Text<Switch>> = annotations::PLAIN_HTTP,
    }

    pub struct IngressAnnotations {
        mode: Option<Text<IngressMode>> = annotations::INGRESS_MODE,
        source: Stated = annotations::FROM_INGRESS,
        secret: Option<Text<Name>> = annotations::INGRESS_SECRET,
    }

    /// Stored Flux entries guard exactly these on every fitted route.
    pub struct RouteAnnotations {
        fit: Option<Text<Switch>> = annotations::FIT,
        listener_set: Option<Text<SetUse>> = annotations::LISTENER_SET,
    }

    /// Stored Flux entries guard exactly these, in this order.
    pub struct RequestAnnotations {
        allow: Option<Located> = annotations::ALLOW,
        apex: Option<Located> = annotations::APEX,
        attach_by: Option<Located> = annotations::ATTACH_BY,
        attached: Option<Located> = annotations::ATTACHED,
        cert_mode: Option<Located> = annotations::CERT_MODE,
        defaulted_class: Stated = annotations::DEFAULTED_CLASS,
        hostnames: Option<Located> = annotations::HOSTNAMES,
        passthrough: Option<Located> = annotations::PASSTHROUGH,
        local_config: Stated = annotations::LOCAL_CONFIG,
    }
}

impl Metadata {
    /// Whether cert-manager made this object to answer an HTTP-01 challenge.
    pub fn is_of_solver(&self) -> bool {
        let is_challenge = |owner: &OwnerReference| owner.kind.text() == Some("Challenge");
        self.labels.as_ref().is_some_and(|labels| labels.solver.text() == Some("true"))
            || self.owner_references.iter().any(is_challenge)
    }
}

forms! {
    Switch: bool, "\"true\" or \"false\"", "write \"true\" or \"false\", in quotes", |text: &str| text.parse().ok();
}

/// How a route uses the ListenerSets of its hostnames, if it does not simply bring them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SetUse {
    /// Another release brings them.
    Existing,
    /// The route also stays on the Gateway, whose own listeners still outrank the sets.
    Moving,
}

impl Form for SetUse {
    type Value = Self;
    const WANTED: &str = "existing or moving";

    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "existing" => Ok(Self::Existing),
            "moving" => Ok(Self::Moving),
            _ => Err("write one of the two, or remove the annotation".into()),
        }
    }
}

impl RouteAnnotations {
    pub fn fit(&self) -> Option<bool> {
        self.fit.as_ref().map(|fit| fit.0.value)
    }

    pub fn set_use(&self) -> Option<SetUse> {
        self.listener_set.as_ref().map(|set_use| set_use.0.value)
    }
}

/// More slips than this in one object are not reported.
const MOST_SLIPS: usize = 20;

impl Annotations {
    /// The warnings that `tenantgate/allow` silences. Adds a warning for each annotation or code that is
    /// unknown.
    pub(super) fn allowed_codes(&self, written: &Node, drafts: &mut Vec<Draft>) -> Vec<Code> {
        let ours = written.entries().iter().filter(|entry| entry.key.starts_with(annotations::PREFIX));
        for entry in ours.take(MOST_SLIPS).filter(|entry| !Self::keys().contains(&entry.key.as_str())) {
            let message = format!("the annotation {} is not read", quote(&entry.key));
            let draft = Draft::new(Code::UnknownKey, entry.key_at, message);
            drafts.push(match near_miss(&entry.key, Self::keys()) {
                Some(meant) => draft.help(format!("did you mean {meant}?")),
                None => draft,
            });
        }
        let mut codes = Vec::new();
        for (index, listed) in self.request.allow.iter().flat_map(Located::split).enumerate() {
            match listed.value.parse() {
                Ok(code) => codes.push(code),
                Err(error) if index < MOST_SLIPS => {
                    let message = format!(
                        "{} lists {}, which silences nothing",
                        annotations::ALLOW,
                        quote(&listed.value)
                    );
                    drafts.push(Draft::new(Code::UnknownKey, listed.at, message).help(format!("{error}")));
                }
                Err(_) => {}
            }
        }
        codes
    }
}

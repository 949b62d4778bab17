//! With `--emit tenant-gateway`, Cozystack's controller makes the objects. A setting that it
//! could not honour is refused, since it would otherwise be dropped in silence.

use crate::decide::{Context, Design, Emit};
use crate::findings::{Code, Draft};
use crate::platform::{Conventions, Platform, Ports};

pub fn check(cx: Context, design: &Design, errors: &mut Vec<Draft>) {
    if cx.emit != Emit::TenantGateway {
        return;
    }
    let mut refuse = |setting: String, at| {
        let message = format!(
            "{setting} cannot be honoured by Cozystack's controller, which makes the Gateway under --emit \
             tenant-gateway"
        );
        errors.push(
            Draft::new(Code::InvalidValue, at, message).help("remove the setting, or use --emit objects"),
        );
    };
    let (conventions, standard) = (&cx.platform.conventions, Conventions::default());
    let Platform { certificates, redirect, .. } = cx.platform;
    let of_platform = [
        ("challengeNamespaces", conventions.challenge_namespaces != standard.challenge_namespaces),
        ("platformNamespaces", conventions.platform_namespaces != standard.platform_namespaces),
        ("acmeEmail", certificates.acme_email.is_some() && design.own_issuer().is_some()),
        ("isolation", cx.platform.isolates_everything()),
        ("certificateSpec", !certificates.spec.entries().is_empty() && design.mode.issuer().is_some()),
        ("redirect", !design.class.is_edge && redirect.as_ref().is_none_or(|redirect| !redirect.is_empty())),
        ("shareWildcard", !design.secrets_elsewhere().is_empty()),
    ];
    for (key, _) in of_platform.into_iter().filter(|(_, is_set)| *is_set) {
        refuse(format!("tenantgate.{key}"), cx.platform.own_value_at(key));
    }
    if let Some(issuer) = design.named_issuer() {
        refuse(format!("the issuerRef {}", issuer.name), issuer.at);
    }
    let class = design.settings;
    let of_class = [
        ("ports", class.ports != Ports::STANDARD),
        ("annotations", !class.annotations.is_empty()),
        ("infrastructure", class.infrastructure.is_some()),
        ("listenerSets", class.has_listener_sets),
        ("mergeGateways", class.merges_gateways),
    ];
    for (key, _) in of_class.into_iter().filter(|(_, is_set)| *is_set) {
        refuse(format!("tenantgate.classes.{}.{key}", design.class.name), class.at);
    }
    for entry in design.members.iter().filter_map(|(namespace, _)| cx.platform.registry.get(namespace)) {
        let of_entry = [
            ("listeners", !entry.listeners.is_empty()),
            ("paths", !entry.paths.is_empty()),
            ("gateways", !entry.gateways.is_empty()),
            ("extraHosts", !entry.extra_hosts.is_empty()),
            ("hostnames", design.has_listener_per_hostname() && entry.hostnames.iter().flatten().count() > 0),
            ("maxHostnames", design.has_listener_per_hostname() && entry.most_hostnames.is_some()),
        ];
        for (key, _) in of_entry.into_iter().filter(|(_, is_set)| *is_set) {
            refuse(format!("{entry}.{key}"), entry.at);
        }
    }
}

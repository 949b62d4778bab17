//! The listeners and Certificates of each mode, and their limits.

use std::collections::HashSet;

use compact_str::format_compact;

use super::{CertMode, Design};
use crate::findings::{Code, Draft};
use crate::names::{self, Hostname};
use crate::text::Str;

/// Gateway API's limit.
const MOST_LISTENERS: usize = 64;
/// Let's Encrypt's limit.
const MOST_CERTIFICATE_NAMES: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// Port 80 without a hostname, for ACME challenges and the redirect.
    Http,
    /// Port 80, behind something that has ended TLS.
    Edge,
    Terminate {
        secret: Str,
    },
    Passthrough,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Listener {
    pub name: Str,
    pub hostname: Option<Hostname>,
    pub role: Role,
}

/// Its Secret has the same name.
#[derive(Clone, Debug)]
pub struct Certificate {
    pub name: Str,
    pub dns_names: Vec<Hostname>,
}

impl Listener {
    pub const HTTP: &str = "http";
    /// Besides the Gateway's own, the one namespace that `http` admits.
    pub const ACME_NAMESPACE: &str = "cozy-cert-manager";

    pub fn port(&self) -> u16 {
        match self.role {
            Role::Http | Role::Edge => 80,
            Role::Terminate { .. } | Role::Passthrough => 443,
        }
    }

    pub fn protocol(&self) -> &'static str {
        match self.role {
            Role::Http | Role::Edge => "HTTP",
            Role::Terminate { .. } => "HTTPS",
            Role::Passthrough => "TLS",
        }
    }

    pub fn secret(&self) -> Option<&str> {
        match &self.role {
            Role::Terminate { secret } => Some(secret),
            _ => None,
        }
    }
}

pub fn host_listener(slug: &str) -> Str {
    format_compact!("https-{slug}")
}

pub fn lay_out(design: &Design, faults: &mut Vec<Draft>) -> (Vec<Listener>, Vec<Certificate>) {
    let gateway = &design.request.name;
    let mut listeners = vec![Listener { name: Listener::HTTP.into(), hostname: None, role: Role::Http }];
    let mut certificates = Vec::new();
    match &design.mode {
        CertMode::Edge => listeners = per_apex(design, "edge", &Role::Edge),
        CertMode::ExistingSecret { secret } => {
            listeners.extend(per_apex(design, "https", &Role::Terminate { secret: secret.clone() }));
        }
        CertMode::Dns01 { .. } => {
            let name = names::wildcard_certificate(gateway);
            listeners.extend(per_apex(design, "https", &Role::Terminate { secret: name.clone() }));
            certificates.push(Certificate { name, dns_names: design.wildcard_names() });
        }
        CertMode::Http01 { .. } => {
            for &hostname in &design.claims.published {
                let slug = hostname.slug();
                let name = names::host_certificate(gateway, &slug);
                let role = Role::Terminate { secret: name.clone() };
                listeners.push(Listener {
                    name: host_listener(&slug),
                    hostname: Some(hostname.clone()),
                    role,
                });
                certificates.push(Certificate { name, dns_names: vec![hostname.clone()] });
            }
            certificates.sort_by(|a, b| a.name.cmp(&b.name));
        }
    }
    listeners.extend(design.passthrough.iter().map(|(service, hostname)| Listener {
        name: format_compact!("tls-{service}"),
        hostname: Some(hostname.clone()),
        role: Role::Passthrough,
    }));
    check_limits(design, &listeners, &certificates, faults);
    (listeners, certificates)
}

/// The wildcard, the apex, and a wildcard for each inheriting tenant.
fn per_apex(design: &Design, prefix: &str, role: &Role) -> Vec<Listener> {
    let own =
        [(prefix.into(), design.apex.wildcard()), (format_compact!("{prefix}-apex"), design.apex.clone())];
    let children = design
        .children
        .iter()
        .map(|child| (format_compact!("{prefix}-child-{}", child.slug()), child.wildcard()));
    own.into_iter()
        .chain(children)
        .map(|(name, hostname)| Listener { name, hostname: Some(hostname), role: role.clone() })
        .collect()
}

fn check_limits(
    design: &Design,
    listeners: &[Listener],
    certificates: &[Certificate],
    faults: &mut Vec<Draft>,
) {
    let request = design.request;
    let mut fault = |code, problem: String| {
        let draft = Draft::new(code, request.lead.at, format!("the Gateway {} {problem}", request.id()));
        faults.push(draft.subject(request.id()));
    };
    if listeners.len() > MOST_LISTENERS {
        let problem = format!(
            "needs {} listeners under {}; the limit is {MOST_LISTENERS}",
            listeners.len(),
            design.mode.name()
        );
        fault(Code::TooManyListeners, problem);
    }
    let mut seen = HashSet::new();
    if let Some(listener) = listeners.iter().find(|listener| !seen.insert(&listener.name)) {
        fault(
            Code::DuplicateObject,
            format!("has two hostnames whose hashes both give the listener {}", listener.name),
        );
    }
    for certificate in certificates {
        let count = certificate.dns_names.len();
        if count > MOST_CERTIFICATE_NAMES {
            fault(
                Code::TooManyCertificateNames,
                format!("needs a Certificate with {count} names; the limit is {MOST_CERTIFICATE_NAMES}"),
            );
        }
        if let Some(name) = certificate.dns_names.iter().find(|name| name.parent().is_none()) {
            fault(
                Code::InvalidName,
                format!(
                    "needs a certificate for {name}, and Let's Encrypt issues none for a name without a dot"
                ),
            );
        }
    }
}

//! What a listener's Secret still waits for after the render.

use crate::cluster::{Object, Readiness};
use crate::decide::design::Awaited;
use crate::decide::serving::{ServedName, is_granted_now};
use crate::decide::{Context, Decision, Emit, Purpose, names};
use crate::kubernetes::{CertificateSource, Kind};

/// What a site after the render still lacks. None if its certificate is issued, or it needs none.
pub fn awaited(cx: Context, decision: &Decision, next: &ServedName) -> Option<Awaited> {
    awaited_secret(cx, decision, next).or_else(|| awaited_grant(cx, next))
}

/// Helm applies a ReferenceGrant after the Gateway, whatever their order in the output. In between, a
/// listener that needs the grant fails for up to a second. So a name waits until its grant is live, whoever writes that.
fn awaited_grant(cx: Context, next: &ServedName) -> Option<Awaited> {
    let (namespace, secret) = next.secret()?;
    let awaited = || Awaited {
        kind: Kind::ReferenceGrant,
        namespace: namespace.into(),
        name: names::grant(next.gateway),
    };
    (!is_granted_now(cx.cluster, next.parent, namespace, secret)).then(awaited)
}

fn awaited_secret(cx: Context, decision: &Decision, next: &ServedName) -> Option<Awaited> {
    let (namespace, secret) = next.secret()?;
    let is_issued = |writer: &Object| {
        writer.readiness() == Readiness::Issued
            && next.name.as_ref().is_none_or(|name| writer.dns_names().any(|listed| listed.covers(name)))
    };
    if cx.cluster.live_writers_of(namespace, secret).any(is_issued) {
        return None;
    }
    let ordered = next.listener.certificate.as_ref().and_then(CertificateSource::ordered);
    let existing = || cx.cluster.writers_of(namespace, secret).next().map(|writer| &writer.name);
    match ordered.map(|certificate| &certificate.name).or_else(existing) {
        Some(name) => {
            Some(Awaited { kind: Kind::Certificate, namespace: namespace.into(), name: name.clone() })
        }
        None if cx.cluster.inventory.lacks(Kind::Secret, namespace, secret)
            && !is_supplied(cx, decision, namespace, secret) =>
        {
            Some(Awaited { kind: Kind::Secret, namespace: namespace.into(), name: secret.into() })
        }
        None => None,
    }
}

/// Whether the Secret arrives together with the Gateway, in the output or from Cozystack's controller.
fn is_supplied(cx: Context, decision: &Decision, namespace: &str, secret: &str) -> bool {
    let (inventory, replicas) = (&cx.cluster.inventory, &decision.replicas);
    if inventory.get(Kind::Secret, namespace, secret).is_some() {
        return true;
    }
    if cx.platform.certificates.wildcard_name() != Some(secret) {
        return false;
    }
    if cx.emit == Emit::TenantGateway {
        return !inventory.lacks(Kind::Secret, &cx.platform.publishing.namespace, secret);
    }
    // A tenant's own file holds no copy.
    cx.purpose != Purpose::Tenants && replicas.is_written_to(namespace)
}

//! `explain --host` as text.

use super::page::{BOLD, Page};
use crate::report::explain::model::{Backend, Host, Issuance, Listener, Path};
use crate::text::{join, qualified};

pub fn trace(page: &mut Page, host: &Host) {
    page.line(BOLD, &host.name);
    host.tenant.iter().for_each(|tenant| page.field("tenant", tenant));
    if !host.problems.is_empty() {
        page.field("problems", &format!("{}; see the findings below", join(&host.problems)));
    }
    if host.paths.is_empty() {
        let hint = "none serves it. Under http01 a name needs a route from its tenant, or must be listed \
                    in the tenant's hostnames or the annotation tenantgate/hostnames.";
        page.field(
            "listener",
            if host.tenant.is_some() { hint } else { "none serves it, and it is within no tenant's domains" },
        );
    }
    for (index, path) in host.paths.iter().enumerate() {
        match host.paths[..index].last() {
            Some(earlier) if earlier.gateway == path.gateway => {
                page.heading(&format!("On port {}", path.listener.port))
            }
            Some(_) => page.heading("Also matched, should DNS point there"),
            None => {}
        }
        listener(page, path);
        tls(page, path);
        for route in &path.routes {
            let verdict = format!("{}{}", route.reason, route.when_live());
            let id = format!("{} {}", route.kind, qualified(&route.namespace, &route.name));
            page.field("route", &format!("{id} ({verdict})"));
            path.backends.iter().filter(|one| one.route == id).for_each(|one| backend(page, one));
        }
        if path.routes.is_empty() {
            page.field("route", "none");
        }
        path.policies.iter().for_each(|policy| page.field("policy", policy));
        match (path.cause, path.status) {
            (Some(cause), _) => page.field("result", &format!("FAILS: {cause}")),
            (None, "Works") => page.field("result", "works"),
            (None, "Unknown") => page.field("result", "no fault is reported, but not all is known"),
            (None, _) => {}
        }
    }
}

fn listener(page: &mut Page, path: &Path) {
    let Listener { name, port, protocol, hostname, .. } = &path.listener;
    if let Some(class) = path.gateway.strip_prefix("IngressClass/") {
        return page.field("proxy", &format!("the Ingress class {class} ({protocol}:{port})"));
    }
    page.field("gateway", &format!("{}, class {}", path.gateway, path.gateway_class_name));
    path.listener_set.iter().for_each(|set| page.field("listener set", set));
    page.field(
        "listener",
        &format!("{name} ({protocol}:{port}, {})", hostname.as_deref().unwrap_or("any name")),
    );
    if path.listener_is_live == Some(false) {
        page.field("live", "the live Gateway does NOT have this listener; render it again");
    }
}

fn tls(page: &mut Page, path: &Path) {
    let (ends, no_certificate) = match path.tls_ends {
        "nowhere" => return page.field("TLS ends", "nowhere: this is plain HTTP"),
        "edge" => ("at the edge, in front of the Gateway", "the edge's own"),
        "ingress" => ("at the Ingress controller", "unknown"),
        "backend" => ("at the backend; the Gateway passes it through", "the backend's own"),
        _ => ("at the Gateway", "unknown"),
    };
    page.field("TLS ends", ends);
    let certificate = match (&path.certificate, &path.issuance, &path.listener.secret) {
        (Some(ours), ..) => ours.clone(),
        (None, Some(issuance), Some(secret)) => format!("{}, in the Secret {secret}", issuance.certificate),
        (None, None, Some(secret)) => format!("in the Secret {secret}, which no known Certificate writes"),
        (None, _, None) => no_certificate.into(),
    };
    let gap = if path.covered == Some(false) { ", which does NOT cover this name" } else { "" };
    page.field("certificate", &format!("{certificate}{gap}"));
    path.issuance.iter().for_each(|issuance| issuer(page, issuance));
}

fn issuer(page: &mut Page, issuance: &Issuance) {
    let how = match (issuance.issuer_exists, issuance.solver) {
        (None, _) => ", which was not seen and may come from elsewhere",
        (Some(false), _) => ", which does NOT exist",
        (_, Some("dns01")) => ", by DNS-01",
        (_, Some("http01-route")) => ", by HTTP-01 through an HTTPRoute",
        (_, Some("http01-ingress")) => ", by HTTP-01 through an Ingress",
        (_, Some(_)) => ", which has NO solver for this name",
        (_, None) => "",
    };
    let text = issuance.issuer.as_ref().map(|issuer| format!("{issuer}{how}"));
    page.field("issuer", text.as_deref().unwrap_or("cert-manager's default"));
}

fn backend(page: &mut Page, backend: &Backend) {
    let port = backend.port.map(|port| format!(":{port}")).unwrap_or_default();
    let status = match backend.status {
        "Found" => "",
        "RefNotPermitted" => ", which NO ReferenceGrant allows",
        "Missing" => ", which does NOT exist",
        "PortMissing" => ", which does NOT have that port",
        _ => ", which was not seen and may come from elsewhere",
    };
    page.field(
        "backend",
        &format!("{} {}{port}{status}", backend.kind, qualified(&backend.namespace, &backend.name)),
    );
}

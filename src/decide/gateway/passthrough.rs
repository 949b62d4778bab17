//! The services whose TLS a Gateway passes through to the backend.

use compact_str::format_compact;

use super::limits::MOST_LISTENERS;
use crate::cluster::OwnPort;
use crate::decide::{Design, names};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, syntax};
use crate::platform::{Platform, Ports};
use crate::text::Str;
use crate::yaml::{Loc, Located};

/// The platform's own passthrough endpoints: the Kubernetes API, VM export and CDI upload.
pub const SHIPPED_SERVICES: [&str; 3] = ["api", "vm-exportproxy", "cdi-uploadproxy"];

/// Each service that gets a listener, with its hostname.
pub fn services(platform: &Platform, design: &Design, errors: &mut Vec<Draft>) -> Vec<(Str, Hostname)> {
    let (request, mut served) = (design.request, Vec::new());
    if design.class.is_edge || request.is_further || !request.derives() {
        return served;
    }
    // The platform's endpoints have routes only on the publishing tenant's Gateway. On any other, their
    // listeners would serve nothing and still keep the tenant from using those names.
    let has_platform_routes = platform.is_publisher(&request.namespace) && platform.publishing.is_on_gateway;
    let shipped = SHIPPED_SERVICES.map(|name| Located::new(name, Loc::NOWHERE));
    for Located { value: service, at } in request.passthrough.as_deref().unwrap_or(&shipped) {
        let is_published = has_platform_routes && platform.publishing.exposes(service);
        if SHIPPED_SERVICES.contains(&service.as_str()) && !is_published {
            continue;
        }
        match Hostname::parse(&format_compact!("{service}.{}", design.apex)) {
            Some(hostname) if syntax::is_name(&names::passthrough_listener(service)) => {
                served.push((service.clone(), hostname));
            }
            // A name that is invalid in itself was reported when the request was read.
            _ if !syntax::is_name(service) => {}
            _ => {
                let message = format!(
                    "the passthrough service {service} is too long for a listener under {}",
                    design.apex
                );
                errors.push(Draft::new(Code::InvalidName, at.or(request.at()), message).help("shorten it"));
            }
        }
    }
    served
}

/// Refuses the `tlsPassthroughListeners` that Cozystack refuses.
pub fn check_own_ports(design: &Design, errors: &mut Vec<Draft>) {
    let all = &design.request.own_ports;
    for (index, own) in all.iter().enumerate() {
        if let Some((problem, help)) = own_port_problem(design, own, &all[..index.min(MOST_LISTENERS)]) {
            let message =
                format!("the passthrough listener {} of {} {problem}", own.name, design.request.id());
            errors.push(Draft::new(Code::InvalidValue, own.at, message).help(help));
        }
    }
}

fn own_port_problem(design: &Design, own: &OwnPort, earlier: &[OwnPort]) -> Option<(String, &'static str)> {
    let is_shared = |ports: Ports| [ports.http, ports.https].contains(&own.port);
    let is_service = |name: &Str| match &design.request.passthrough {
        Some(listed) => listed.iter().any(|service| service.value == *name),
        None => design.passthrough.iter().any(|(service, _)| service == name),
    };
    Some(if !design.has_listener_per_hostname() {
        let mode = if design.request.derives() { design.mode.name() } else { "`derive: false`" };
        (
            format!("needs the mode http01, and the Gateway has {mode}"),
            "remove it, or state it in the registry's listeners",
        )
    } else if is_shared(Ports::STANDARD) || is_shared(design.settings.ports) {
        (format!("has the port {}, which is kept for HTTP or HTTPS", own.port), "use the service's own port")
    } else if let Some(other) = earlier.iter().find(|other| other.port == own.port) {
        (format!("has the port {}, as {} does", own.port, other.name), "give each its own port")
    } else if earlier.iter().any(|other| other.name == own.name) || is_service(&own.name) {
        ("has the name of another one, or of a passthrough service".into(), "give it another name")
    } else if let Some(other) =
        names_passed_through(design, earlier).find(|other| other.intersects(&own.hostname))
    {
        (
            format!("has the hostname {}, which overlaps {other}; that is passed through too", own.hostname),
            "give each passthrough listener and service a name of its own, whatever their ports",
        )
    } else if !own.hostname.is_within(&design.apex) {
        (
            format!("has the hostname {}, which lies outside {}", own.hostname, design.apex),
            "use a name under the apex",
        )
    } else {
        return None;
    })
}

fn names_passed_through<'a>(
    design: &'a Design,
    earlier: &'a [OwnPort],
) -> impl Iterator<Item = &'a Hostname> {
    design.passthrough.iter().map(|(_, hostname)| hostname).chain(earlier.iter().map(|other| &other.hostname))
}

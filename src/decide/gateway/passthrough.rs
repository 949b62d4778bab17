//! The services whose TLS a Gateway passes through to the backend.

use compact_str::format_compact;

use super::design::Design;
use crate::decide::names;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, syntax};
use crate::platform::Platform;
use crate::text::Str;
use crate::yaml::{Loc, Located};

/// The platform's own passthrough endpoints: the Kubernetes API, VM export and CDI upload.
pub const SHIPPED_SERVICES: [&str; 3] = ["api", "vm-exportproxy", "cdi-uploadproxy"];

/// Each service that gets a listener, with its hostname.
pub fn services(platform: &Platform, design: &Design, errors: &mut Vec<Draft>) -> Vec<(Str, Hostname)> {
    let (request, mut served) = (design.request, Vec::new());
    if design.class.is_edge {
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

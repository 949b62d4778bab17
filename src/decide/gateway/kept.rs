//! A live listener that a move keeps, under the new values.

use super::listeners::admitted;
use super::route_kinds::route_kinds;
use crate::decide::{Context, Design};
use crate::kubernetes::ParentId;
use crate::kubernetes::{Listener, OtherFields, Protocol, Selector};

/// `live` keeps its name, its hostname and its certificates. It gets the port, the namespaces and the route
/// kinds that the new values give. `next` is the listener that its names are moving to.
pub fn under_new_values(
    cx: Context,
    design: &Design,
    parent: ParentId,
    live: &Listener,
    next: &Listener,
) -> Listener {
    let port = if design.as_stated(next).is_some() { next.port } else { design.settings.ports.https };
    let mut stated = design.stated.iter().map(|stated| &stated.listener);
    let in_its_place =
        stated.find(|new| (new.port, &new.hostname, new.protocol) == (port, &live.hostname, live.protocol));
    if let Some(stated) = in_its_place {
        return with_certificates_of(live, stated);
    }
    let members = || design.member_selector().into();
    let namespaces = match &live.hostname {
        Some(hostname) if parent != design.request.id() => {
            design.owners_of(hostname, &design.request.namespace).into()
        }
        Some(hostname) => admitted(cx, design, &members(), hostname),
        None if cx.platform.isolates(&design.request.namespace) => {
            Selector::names([design.request.namespace.as_str()]).into()
        }
        None => members(),
    };
    let mut other_fields = live.copy_of_other_fields();
    other_fields.of_allowed_routes.clear();
    Listener {
        port,
        namespaces,
        kinds: route_kinds(cx, design, Protocol::Https),
        other_fields: other_fields.if_any(),
        ..live.clone()
    }
}

/// `next`, with the certificates of `live`. This is for a route that isolation moves from a wildcard listener to
/// the listener for its very name.
pub fn with_live_certificates(live: &Listener, next: &Listener) -> Listener {
    Listener { name: next.name.clone(), ..with_certificates_of(live, next) }
}

/// `stated`, with the name and the certificates of `live`.
fn with_certificates_of(live: &Listener, stated: &Listener) -> Listener {
    let mut other_fields = stated.copy_of_other_fields();
    other_fields.of_tls.shift_remove(OtherFields::CERTIFICATE_REFS);
    other_fields
        .of_tls
        .extend(live.copy_of_other_fields().of_tls.shift_remove_entry(OtherFields::CERTIFICATE_REFS));
    Listener {
        name: live.name.clone(),
        certificate: live.certificate.clone(),
        other_fields: other_fields.if_any(),
        ..stated.clone()
    }
}

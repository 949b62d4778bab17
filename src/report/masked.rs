//! Laying a [`Mask`] over a report, before any format escapes or wraps its texts.

use super::check::Check;
use super::coverage::Coverage;
use super::explain::model as explained;
use super::mask::Mask;
use super::plan::model as planned;
use super::unread::Unread;
use crate::findings::{Code, Finding, Severity};

pub trait Masked: Sized {
    fn hide(&mut self, mask: &Mask);

    fn masked(mut self, mask: &Mask) -> Self {
        self.hide(mask);
        self
    }
}

impl Masked for String {
    fn hide(&mut self, mask: &Mask) {
        if let Some(masked) = mask.applied_to(self) {
            *self = masked;
        }
    }
}

impl<T: Masked> Masked for Option<T> {
    fn hide(&mut self, mask: &Mask) {
        self.iter_mut().for_each(|one| one.hide(mask));
    }
}

impl<T: Masked> Masked for Vec<T> {
    fn hide(&mut self, mask: &Mask) {
        self.iter_mut().for_each(|one| one.hide(mask));
    }
}

impl Masked for Finding {
    fn hide(&mut self, mask: &Mask) {
        // The names of files and templates are the repository's own, and tools follow them.
        let Self { code, tenant, message, help, hostnames, excerpt, .. } = self;
        tenant.hide(mask);
        message.hide(mask);
        hostnames.hide(mask);
        if help != code.help() {
            help.hide(mask);
        }
        excerpt.0.take_if(|excerpt| mask.applied_to(&excerpt.text).is_some());
    }
}

/// Types that cannot hold a text from the input.
macro_rules! never_secret {
    ($($type:ty),*) => {
        $(impl Masked for $type {
            fn hide(&mut self, _: &Mask) {}
        })*
    };
}

never_secret!(&'static str, bool, u16, u32, usize, Code, Severity, planned::Action);

/// Each list must be complete, so a new field of a report does not compile until it is masked too.
macro_rules! field_by_field {
    ($($type:path { $($field:ident)* })*) => {
        $(impl Masked for $type {
            fn hide(&mut self, mask: &Mask) {
                let Self { $($field),* } = self;
                $($field.hide(mask);)*
            }
        })*
    };
}

field_by_field! {
    Check { version coverage findings unread }
    Coverage { routes judged summary }
    Unread { cause why parts help options }

    explained::Explanation { version coverage findings tenants gateways routes host unread }
    explained::Tenant {
        namespace parent apex owner gateway gateway_class_name cert_mode refused ready listeners certificates
        inherited_listeners parent_refs wildcard_replica why
    }
    explained::Ready { status reason }
    explained::Why { class mode unread }
    explained::Gateway { gateway gateway_class_name derived listeners listener_sets routes }
    explained::Listener { name port protocol hostname secret }
    explained::Certificate { name dns_names }
    explained::Route { kind namespace name gateway parent_kind accepted reason parent_refs listeners live }
    explained::ParentRef { section_name port accepted reason }
    explained::Live { accepted reason }
    explained::Host { name tenant paths problems }
    explained::Path {
        gateway listener_set gateway_class_name listener listener_is_live tls_ends certificate covered issuance
        routes backends policies status cause
    }
    explained::Issuance { certificate issuer issuer_exists solver }
    explained::Backend { route kind namespace name port status }

    planned::Plan {
        version coverage findings changes second_step tenants routes hostnames notes skipped unread_changes unread summary
    }
    planned::ObjectChange { action kind namespace name why listeners is_left_over }
    planned::TenantChange { namespace before after }
    planned::TenantState { gateway_class_name cert_mode refused }
    planned::RouteChange { kind namespace name gateway parent_kind before after parent_refs }
    planned::RouteState { accepted reason }
    planned::HostnameChange { hostname gateway port protocol works code why }
    planned::Note { topic text commands }
}

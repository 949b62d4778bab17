//! Tenants that stay on their ListenerSets, although so few are left that the values no longer suggest it.
//!
//! An application's release would then be fitted to the Gateway alone, unless it is given a state.

use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::platform::IngressMode;
use crate::text::join_some;

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let platform = cx.platform;
    let is_fitted = |namespace: &&&str| {
        let converts =
            platform.ingresses.mode.is_some() || platform.ingress_mode(namespace, None) != IngressMode::Keep;
        platform.registry.get(namespace).is_some() && (platform.fits_routes || converts)
    };
    let tenants = Vec::from_iter(design.placement.left_on_sets.iter().filter(is_fitted));
    if !tenants.is_empty() {
        let message = format!(
            "the Gateway {} serves {} through ListenerSets, and so few tenants are left that the values no longer show this; \
             the next release of their applications would name the Gateway, and go down",
            design.request.id(),
            join_some(&tenants)
        );
        let help = "add `listenerSet: true` to the entry of each of these tenants";
        drafts.push(Draft::new(Code::RouteDetached, design.request.at(), message).help(help).harms_if(true));
    }
}

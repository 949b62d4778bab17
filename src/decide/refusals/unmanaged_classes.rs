//! The class rule for objects that we never rewrite: hand-written Gateways, Helm hooks, and the
//! HelmReleases by which Cozystack makes its Gateways.

use crate::cluster::{Class, Object};
use crate::decide::gateway::class_violation;
use crate::decide::{Context, Decision};
use crate::findings::Draft;
use crate::kubernetes::{Kind, ParentId};
use crate::platform::{Platform, read_class};

pub fn check_unmanaged_classes(cx: Context, decision: &Decision, errors: &mut Vec<Draft>) {
    if cx.platform.origin.is_none() {
        return;
    }
    let inventory = &cx.cluster.inventory;
    let gateways = inventory.of_kind(Kind::Gateway).iter();
    let gateways = gateways
        .filter(|gateway| is_tenants_own_gateway(gateway, cx.platform) && !is_dropped(gateway, decision));
    let releases = inventory.of_kind(Kind::HelmRelease).iter();
    let releases =
        releases.filter(|release| release.is_gateway_release() && !repeats_its_tenant(cx, release));
    let hooks = inventory.hooks.iter().filter(|hook| is_hook_with_class(hook, cx.platform));
    for object in gateways.chain(releases).chain(hooks) {
        let Some(error) = class_error(cx, object) else { continue };
        // An object without a namespace could be any tenant's, so its error stops them all.
        errors.push(if object.namespace.is_empty() {
            error
        } else {
            object.about(error, &object.tenant_namespace())
        });
    }
}

/// Whether this Helm hook would put a tenant on a class. A Gateway without a namespace might be a tenant's.
pub fn is_hook_with_class(hook: &Object, platform: &Platform) -> bool {
    match hook.kind {
        Kind::Gateway => {
            hook.is_request_form() || hook.namespace.is_empty() || is_tenants_own_gateway(hook, platform)
        }
        Kind::Tenant => hook.body.tenant().is_some_and(|spec| spec.gateway),
        kind => kind == Kind::TenantGateway || hook.is_gateway_release(),
    }
}

/// Whether a tenant wrote this Gateway by hand. The publishing tenant is the operator, and may write any.
pub fn is_tenants_own_gateway(gateway: &Object, platform: &Platform) -> bool {
    // A hook is never written afresh, so the registry does not take it over.
    let is_request = if gateway.is_hook { gateway.is_request_form() } else { gateway.is_request(platform) };
    !is_request
        && platform.conventions.is_tenant_namespace(&gateway.namespace)
        && !platform.is_publisher(&gateway.namespace)
}

/// Whether this Gateway leaves the stream, because its labels say that it belongs to a Gateway that is rendered.
fn is_dropped(gateway: &Object, decision: &Decision) -> bool {
    let owner = gateway
        .stated_owner()
        .and_then(|owner| decision.gateway(ParentId::gateway(&gateway.namespace, owner)));
    gateway.is_input() && owner.is_some_and(|owner| owner.request.is_rendered)
}

/// Cozystack copies a Tenant's class into its release. The Tenant already has the finding for that class.
fn repeats_its_tenant(cx: Context, release: &Object) -> bool {
    let named = release.body.class().and_then(|(_, class)| class.as_str()).map(str::trim);
    let mut requests = cx.cluster.requests.in_namespace(&release.namespace).iter();
    requests.any(|request| matches!(&request.class, Class::Pinned(class) if named == Some(&class.value)))
}

/// The error for an object whose class cannot be read, or is not allowed.
pub fn class_error(cx: Context, object: &Object) -> Option<Draft> {
    let (_, written) = object.body.class()?;
    match read_class(format_args!("the class of {object}"), written) {
        Ok(class) => class_violation(cx, object, &object.tenant_namespace(), &class?),
        Err(error) => Some(*error),
    }
}

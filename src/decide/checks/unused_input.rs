//! Input that has no effect at all: requests that are overruled, and values with nothing to render.

use crate::cluster::{Author, Object, TenantWithoutGateway};
use crate::decide::applications::{may_be_fitted, own_secret};
use crate::decide::{Context, Purpose};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, ParentKind, annotations};
use crate::text::quote;

/// `found` holds the findings of the earlier steps.
pub fn check(cx: Context, found: &[Draft], drafts: &mut Vec<Draft>) {
    overruled_requests(cx, drafts);
    for route in cx.cluster.inventory.inputs().filter(|object| object.kind.is_route()) {
        let found = unfitted(cx, route).or_else(|| unused_secret(cx, route));
        drafts.extend(found.map(|draft| route.about(draft, &route.namespace)));
    }
    // An object without a namespace might have been a request, and has its own error.
    if !has_work(cx) && found.iter().all(|draft| draft.code != Code::NamespaceMissing) {
        drafts.extend(nothing_to_render(cx));
    }
}

/// What a tenant without a Gateway states about one.
fn overruled_requests(cx: Context, drafts: &mut Vec<Draft>) {
    for without in &cx.cluster.requests.without_gateway {
        let TenantWithoutGateway { namespace, tenant, overruled, .. } = without;
        for form in overruled.iter().filter(|form| !form.is_managed()) {
            let message = format!("{form} has no effect: {tenant} asks for no Gateway");
            drafts.push(form.about(Draft::warning(Code::FieldIgnored, form.at, message), namespace));
        }
        let class = match tenant {
            Author::Entry(entry) => entry.class.as_ref().map(|class| (quote(&class.value), class.at)),
            Author::Object(object) => {
                let class = object.body.class().map(|(_, class)| class);
                class
                    .filter(|class| !class.is_null() && class.as_str() != Some(""))
                    .map(|class| (class.describe(), class.blame()))
            }
        };
        if let Some((class, at)) = class {
            let message =
                format!("{namespace} has no Gateway of its own, so its gatewayClass, {class}, is ignored");
            drafts.push(without.about(Draft::new(Code::GatewayClassIgnored, at, message)));
        }
    }
}

/// For a route with an annotation that only fitting reads.
fn unfitted(cx: Context, route: &Object) -> Option<Draft> {
    let (annotations, choices) = (&route.annotations().route, &route.annotations().route_choices);
    let asks = annotations.fit() == Some(true) || choices.gateways.is_some() || choices.tls_secret.is_some();
    if asks && !cx.platform.fits_routes && route.source_ingress().is_none() {
        let message =
            format!("{route} asks tenantgate to write its parentRefs, and the values do not allow that");
        return Some(
            Draft::warning(Code::FieldIgnored, route.at, message).help("set tenantgate.fitRoutes: true"),
        );
    }
    let chosen = choices.gateways.as_ref().filter(|_| !may_be_fitted(route))?;
    let message = format!(
        "tenantgate does not write the parentRefs of {route}, so its annotation {} has no effect",
        annotations::GATEWAY
    );
    Some(Draft::warning(Code::FieldIgnored, chosen.at, message).help("name the Gateway in its parentRefs"))
}

fn unused_secret(cx: Context, route: &Object) -> Option<Draft> {
    let secret = own_secret(route)?;
    let is_refused = cx.fits.of(route).is_some_and(|fit| fit.references.is_empty());
    if is_refused
        || cx.fits.of(route).is_some() && route.parents().any(|(id, _)| id.kind == ParentKind::ListenerSet)
    {
        return None;
    }
    let message =
        format!("{route} gets no ListenerSet, so the Secret {} that it names is not used", secret.value);
    let help = "the route must be fitted and list a hostname of its tenant, on a class that has listenerSets \
        and does not end TLS at an edge";
    Some(Draft::warning(Code::FieldIgnored, secret.at, message).help(help))
}

fn has_work(cx: Context) -> bool {
    let requests = &cx.cluster.requests;
    let is_work = |object: &Object| match object.kind {
        Kind::ClusterIssuer => object.is_ours(),
        Kind::Ingress => true,
        kind if kind.is_route() => cx.platform.fits_routes,
        Kind::HelmRelease => object.is_gateway_release(),
        kind => kind != Kind::Tenant && object.is_request(cx.platform),
    };
    requests.renders_anything()
        || cx.purpose == Purpose::Report && !requests.all.is_empty()
        || cx.cluster.inventory.inputs().any(is_work)
}

/// Only for values that the operator gave. A chart may well carry values and ask for nothing.
fn nothing_to_render(cx: Context) -> Option<Draft> {
    let origin = cx.platform.origin.filter(|_| cx.platform.is_from_operator)?;
    let draft = Draft::new(
        Code::NothingToRender,
        origin,
        "values were given, and nothing in the input asks for a Gateway",
    );
    if cx.platform.registry.is_empty() {
        return Some(draft);
    }
    Some(draft.help("to render the registered tenants, use --output-dir, --tenant or charts/platform"))
}

//! Routes that get requests for one of their own names now, and would not after the render.

use std::collections::{BTreeMap, BTreeSet};

use crate::cluster::{Author, Object};
use crate::decide::context::{Context, Purpose};
use crate::decide::decision::{Cause, Decision, Loss};
use crate::decide::refusals::blame_author;
use crate::decide::sites::Site;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::Hostname;
use crate::text::join_some;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    // One finding for each route on each Gateway.
    let mut by_route: BTreeMap<_, Vec<&Loss>> = BTreeMap::new();
    for loss in &decision.outages.lost {
        let Site { gateway, route, .. } = loss.site;
        by_route.entry((gateway, route.kind, &route.namespace, &route.name)).or_default().push(loss);
    }
    drafts.extend(by_route.values().filter_map(|losses| detached(cx, losses)));
}

fn detached(cx: Context, losses: &[&Loss]) -> Option<Draft> {
    let Loss { site, cause } = losses.first()?;
    let (route, gateway) = (site.route_after_render(cx)?, site.gateway);
    let names: BTreeSet<&str> =
        losses.iter().map(|loss| loss.site.name.as_ref().map_or("every name", Hostname::as_str)).collect();
    let why = match cause {
        Cause::RouteChanges => ": the route's new parentRefs do not lead to a listener for that".into(),
        Cause::GatewayGoes => ": that Gateway goes".into(),
        Cause::SetIsCutOff => format!(": its ListenerSet {} goes, or is no longer admitted", site.parent),
        Cause::OnlyPlainHttp => ": only plain HTTP would reach it".into(),
        Cause::CannotWait => {
            ": its new certificate is not issued yet, and its present listener cannot stay until then".into()
        }
        Cause::NoListener => String::new(),
    };
    let message =
        format!("{route} is served by the live Gateway {gateway}, and would lose {}{why}", join_some(names));
    let draft = blame_author(cx, Author::Object(route), Draft::new(Code::RouteDetached, route.at, message));
    Some(scoped(cx, draft, site, route, *cause))
}

fn scoped(cx: Context, draft: Draft, site: &Site, route: &Object, cause: Cause) -> Draft {
    // A tenant that breaks its own route must not stop the Gateway that others share.
    if cause == Cause::RouteChanges {
        return route.about(draft, &route.namespace);
    }
    let scope = Scope::tenant(site.gateway.namespace);
    match cx.cluster.requests.get(site.gateway) {
        // A render leaves the Gateways of other releases as they are, so it is itself the cause of each loss that it sees.
        Some(request) => request
            .about(draft)
            .stops(scope.if_in_output(request.is_rendered || cx.purpose != Purpose::Report)),
        None => draft.stops(scope),
    }
}

//! Routes that get requests for one of their own names now, and would not after the render.

use crate::cluster::Tenant;
use std::collections::{BTreeMap, BTreeSet};

use super::retire::unless_meant;
use crate::cluster::{Author, Object};
use crate::decide::decision::{Cause, Decision, Loss};
use crate::decide::serving::ServedName;
use crate::decide::{Context, Purpose};
use crate::findings::{Code, Draft, Scope};
use crate::text::join_some;

const LIST_NAMES: &str = "make the route list names that the new mode serves: no wildcard under http01, and one label \
    below a domain in the other modes";

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    // One finding for each route on each Gateway.
    let mut by_route: BTreeMap<_, Vec<&Loss>> = BTreeMap::new();
    for loss in decision.outages.lost.iter().filter(|loss| !loss.site.is_retired(cx)) {
        let ServedName { gateway, route, .. } = loss.site;
        by_route.entry((gateway, route.kind, &route.namespace, &route.name)).or_default().push(loss);
    }
    drafts.extend(by_route.values().filter_map(|losses| detached(cx, losses)));
}

fn detached(cx: Context, losses: &[&Loss]) -> Option<Draft> {
    let Loss { site, cause } = losses.first()?;
    let (route, gateway) = (site.route_after_render(cx)?, site.gateway);
    let (why, remedy) = match cause {
        Cause::RouteChanges => {
            ("the route's new parentRefs lead to no listener for that", "correct the route's parentRefs")
        }
        Cause::GatewayGoes => (
            "that Gateway goes",
            "if the tenant leaves, first delete its routes; otherwise first add the next Gateway to the route's parentRefs",
        ),
        Cause::SetIsCutOff => (
            &*format!("its ListenerSet {} goes, or is no longer admitted", site.parent),
            "first move the route to a parent that stays",
        ),
        Cause::ParentChanges(reference) => (
            "its listener goes to another parent, which the route does not name",
            &*format!("first add `{reference}` to the route's parentRefs"),
        ),
        Cause::DomainGoes => (
            "its namespace may no longer publish that on this Gateway",
            "if the tenant leaves, first delete its routes; otherwise keep the hostname in the tenant's extraHosts or paths until no route uses it",
        ),
        Cause::RouteIsPinned => (
            "the port or the sectionName that it names no longer leads to a listener for that",
            "first give the route a further parentRef that names the Gateway's next HTTPS port and no section",
        ),
        Cause::PortChanges(port) => (
            &*format!("it would be served on port {port}, and its clients use port {}", site.listener.port),
            "keep the port, unless the clients will use the new one, or a Service in front maps the old one to it",
        ),
        Cause::NotCovered(why) => (
            why.as_str(),
            "give that listener a certificate for the name, or state a listener for the name that orders its own",
        ),
        Cause::OnlyPlainHttp => ("only plain HTTP would reach it", LIST_NAMES),
        Cause::NoListener if !route.kind.has_hostnames() => (
            "no listener on that port would take it",
            "state the listener in the tenant's entry, under `listeners`, with the name and the port that it has now",
        ),
        Cause::NoListener => ("no listener would serve that with a valid certificate", LIST_NAMES),
        Cause::CannotWait => (
            "its new certificate is not issued yet, and its present listener cannot stay until then",
            "if this changes the certificate mode and something else, make one change at a time",
        ),
    };
    let names = join_some(BTreeSet::from_iter(losses.iter().map(|loss| loss.site.shown())));
    let message = format!("{route} is served by the live Gateway {gateway}, and would lose {names}: {why}");
    let named = losses.iter().filter(|loss| !loss.site.is_a_port());
    let hostnames = named.map(|loss| loss.site.name.as_ref().map_or("*", |name| name.as_str()));
    let draft = Draft::new(Code::RouteDetached, route.at, message).help(remedy.to_owned()).harms_if(true);
    let is_by_isolation =
        matches!(cause, Cause::DomainGoes) && cx.platform.isolates_by_default(gateway.namespace);
    let draft = if is_by_isolation { cx.platform.because_of_isolation(draft) } else { draft };
    let draft = unless_meant(draft, losses.iter().map(|loss| name_to_retire(cx, loss)));
    let draft = cx.blame(Author::Object(route), draft.breaks(hostnames));
    Some(scoped(cx, draft, site, route, cause))
}

/// Retiring a name that is another tenant's would leave that tenant's own site unprotected.
fn name_to_retire(cx: Context, Loss { site, cause }: &Loss) -> String {
    let owner = site.name.as_ref().and_then(|name| cx.cluster.tree.closest_to(name));
    let serves_it_too = |owner: &Tenant| {
        let routes = cx.cluster.inventory.in_namespace(site.route.kind, &owner.namespace).iter();
        let mut names = routes.flat_map(|route| &route.route.hostnames);
        owner.namespace != site.route.namespace && names.any(|name| Some(&name.value) == site.name.as_ref())
    };
    if *cause == Cause::DomainGoes && owner.is_some_and(serves_it_too) {
        format!("{}/{}", site.route.namespace, site.route.name)
    } else {
        site.name_to_retire()
    }
}

fn scoped(cx: Context, draft: Draft, site: &ServedName, route: &Object, cause: &Cause) -> Draft {
    // A tenant that breaks its own route must not stop the Gateway that others share.
    if *cause == Cause::RouteChanges {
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

//! Routes that name no parent, and that nothing gives one.

use crate::cluster::{Author, Object};
use crate::decide::applications::may_be_fitted;
use crate::decide::{Context, Decision, Purpose, Reading};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::Kind;

pub fn check(cx: Context, _: &Decision, drafts: &mut Vec<Draft>) {
    let inventory = &cx.cluster.inventory;
    let has_none = |route: &&Object| {
        route.route.written_parents == 0 && route.route.parents.is_empty() && !route.has_wrong_type()
    };
    let orphans =
        Vec::from_iter(inventory.routes().filter(has_none).filter(|route| cx.fits.of(route).is_none()));
    if cx.purpose != Purpose::Report || orphans.is_empty() {
        return;
    }
    // With kgateway, a route can hand a path on to other HTTPRoutes, which then need no parent.
    let delegates =
        |route: &Object| route.route.backends().any(|one| one.of_type().as_kind() == Some(Kind::HttpRoute));
    let may_be_delegated_to = inventory.routes().any(delegates);
    for route in orphans.into_iter().filter(|route| route.kind != Kind::HttpRoute || !may_be_delegated_to) {
        let (message, help) = match route.route.default_gateways_at() {
            Some(_) if cx.reading != Reading::AllInput => continue,
            Some(_) => (
                format!(
                    "{route} asks for the default Gateways, and no Gateway has `defaultScope: All`, so it gets no requests"
                ),
                "name the Gateway in spec.parentRefs",
            ),
            None if may_be_fitted(route) && cx.platform.origin.is_none() => (
                format!("{route} names no parent, so it gets no requests"),
                "name the Gateway in spec.parentRefs; if tenantgate writes them at each release, pass the platform's values with -f",
            ),
            None => (
                format!("{route} names no parent, so it gets no requests"),
                "name the Gateway in spec.parentRefs",
            ),
        };
        let draft = Draft::new(Code::RouteWithoutParent, route.at, message)
            .help(help)
            .only_warns_if(!route.is_input());
        let draft = draft.breaks(route.route.hostnames.iter().map(|name| name.value.as_str()));
        drafts.push(
            cx.blame(Author::Object(route), draft).stops(Scope::tenant(&route.namespace).if_in_output(false)),
        );
    }
}

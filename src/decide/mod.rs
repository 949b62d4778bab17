//! The core. [`decide`] turns a platform and a cluster into a [`Decision`]: the objects to write, what
//! becomes of each route, and every finding. It reads no file and keeps no state.

// Each module uses only those above it.

// The names of the objects and listeners that we derive.
pub mod names;

// What every rule may look at.
mod context;

// Whether the output holds the admission policies, and what goes into them.
pub mod admission;

// Which existing objects are ours, and which Gateway they belong to.
mod ownership;

// What is decided for one Gateway: its class, mode, members, listeners and certificates.
mod design;

// What a cluster serves at one moment: its sites, and whether each of them works.
pub mod serving;

// Which of the sites that are served now a render must not take down.
mod protected;

// From a request to the design of its Gateway.
mod gateway;

// Fitted routes, and the ListenerSets that they bring.
mod applications;

// The routes that Ingresses are converted into.
mod conversion;

// The result, which the modules below fill in and read.
mod decision;

// What tenants' namespaces need: their labels, and their copies of the wildcard Secret.
mod tenancy;

// What is served once the output is applied.
mod after_render;

// What the render does to the live sites, and how a move waits for its certificates.
mod moves;

// The errors that are not about a Gateway's own design.
mod refusals;

// The checks. They read the decision and never change it.
mod checks;

use std::sync::Arc;

pub use applications::{fit_routes, references_by_route};
pub use checks::{
    Secrets, delete_secrets, detached_policies, exposed_ingress, secrets_in_use, unless_meant,
    unready_reason, wait_command,
};
pub use context::{BroughtSet, Context, Conversions, Emit, Fit, Fits, Purpose, Reading};
pub use conversion::{convert_ingresses, is_passed_on, mode_for, outdated_by};
pub use decision::{DecidedGateway, Decision, Need, Relabel};
pub use design::{CertMode, Design, Issuer, OwnIssuer, Waiting, Wanted};
pub use ownership::{has_derived_name, is_outdated_set_part, is_owned};

use self::protected::LiveSites;
use crate::cluster::Request;
use crate::findings::{Code, Draft};
use crate::threads::append;
use crate::yaml::Entry;

/// The routes of `cx` are already fitted, so every step sees them as the output has them.
///
/// For a stream, this fails with the repeated key if an object that decides something states a key twice.
pub fn decide<'a>(cx: Context<'a>) -> Result<Decision<'a>, Box<Entry>> {
    let values_missing = refusals::values_missing(cx);
    let found_earlier = [&cx.platform.drafts, &cx.cluster.drafts, &cx.conversions.drafts, &cx.fits.drafts]
        .into_iter()
        .flatten();
    let mut drafts: Vec<Draft> = values_missing.iter().chain(found_earlier).cloned().collect();

    // What is served now comes first, since a design must not give a live name away.
    let live = LiveSites::new(cx);

    // Each Gateway is designed on its own, so that no tenant's design depends on another's errors.
    let mut decision = design_gateways(cx, &live, &mut drafts);

    // These errors need the designs, to know which tenants depend on an object.
    refusals::stop_releases_of_fitted_routes(cx, &decision, &mut drafts);
    refusals::check_grant_names(cx, &decision, &mut drafts);
    refusals::check_certificate_names(&decision, &mut drafts);
    refusals::raise_object_errors(cx, &decision, &mut drafts)?;
    refusals::check_unmanaged_classes(cx, &decision, &mut drafts);

    // A label can be too long, which refuses its tenant. So the labels come before the first refusals.
    decision.relabelled = tenancy::namespace_labels(cx, &decision, &mut drafts);
    decision.refuse(cx, drafts.iter().filter(|draft| draft.is_error()));

    // A refused tenant keeps its copy of the wildcard Secret, so the copies come after the refusals.
    // A foreign Secret in the place of a copy can then refuse a further tenant.
    decision.replicas = tenancy::wildcard_copies(cx, &decision, &mut drafts);
    decision.refuse(cx, drafts.iter().filter(|draft| draft.is_error()));

    // A move waits for a Secret unless the output copies it, so this comes after the copies.
    // It changes the listeners, so it comes before the routes attach.
    moves::protect_live_sites(cx, &live, &mut decision, &mut drafts);
    refusals::check_withheld_values(cx, &decision, &mut drafts);

    // Routes attach by the new labels, and only to Gateways that are not refused.
    decision.after = after_render::after_every_render(cx, &decision);
    decision.now = live.now;

    if values_missing.is_some() {
        // Whatever else was found rests on defaults that may not be the platform's.
        drafts.retain(|draft| matches!(draft.code, Code::ValuesMissing | Code::NamespaceMissing));
    } else {
        // Both need to know where the routes attach, and neither changes that.
        let (of_hostnames, warnings) = cx
            .threads
            .both(|| refusals::enforce_hostname_rule(cx, &decision), || checks::run(cx, &decision, &drafts));
        drafts.extend(of_hostnames);
        append(&mut drafts, warnings);
    }

    // The last refusals come now, since some of those findings are errors.
    drafts.retain(|draft| cx.answers_for(draft));
    drafts.extend(refusals::hold_back_ancestors(cx, &decision, &drafts));
    decision.refuse(cx, drafts.iter());
    decision.drafts = drafts;
    Ok(decision)
}

fn design_gateways<'a>(cx: Context<'a>, live: &LiveSites<'a>, drafts: &mut Vec<Draft>) -> Decision<'a> {
    let requests = &cx.cluster.requests;
    let owned = ownership::objects_by_gateway(cx);
    let design_one = |request: &'a Request<'a>| {
        let mut errors = Vec::new();
        let owned = owned.get(&request.id()).cloned().unwrap_or_default();
        let class = gateway::resolve_class(cx, request, &mut errors);
        let design = class.as_ref().and_then(|class| gateway::design(cx, live, request, class, &mut errors));
        if let Some(design) = &design {
            refusals::check_foreign_objects(cx, design, &owned, &mut errors);
        }
        (DecidedGateway { request, class, design: design.map(Arc::new), owned }, errors)
    };
    let (gateways, errors) = cx.threads.map_pairs(&requests.all, design_one);
    drafts.extend(errors.into_iter().flatten());

    // A Gateway that nothing asks for any more goes, with whatever was made for it.
    let overruled = requests.without_gateway.iter().filter(|tenant| tenant.is_rendered);
    let forms = overruled.flat_map(|tenant| &tenant.overruled);
    let forms = forms.chain(requests.unlisted.iter().flat_map(|gateway| &gateway.forms)).copied();
    let made = owned.into_iter().filter(|&(id, _)| requests.drops(id)).flat_map(|(_, objects)| objects);
    Decision::new(cx, gateways, forms.chain(made).collect())
}

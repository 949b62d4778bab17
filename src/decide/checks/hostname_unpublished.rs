//! Names that get no listener, because there is no room or their Tenant cannot be read.

use crate::cluster::Author;
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::gateway::{Design, Unpublished};
use crate::findings::{Code, Draft};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (_, design) in decision.accepted() {
        drafts.extend(design.unpublished.iter().map(|one| design.request.about(without_room(design, one))));
    }
    broken_tenants_in_state(cx, decision, drafts);
}

/// A render does not report the errors of a Tenant in the state. It must still say that this Tenant's names may go.
fn broken_tenants_in_state(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for tenant in cx.cluster.tree.tenants() {
        let Some(source) = tenant.source.and_then(Author::object).filter(|source| !source.is_input()) else {
            continue;
        };
        let Some(owner) = tenant.ancestor_owner.as_ref().and_then(|owner| decision.main_gateway(owner))
        else {
            continue;
        };
        let problem = match (&tenant.error, tenant.hostname()) {
            _ if source.is_unreadable() => format!("{source} cannot be read, so it gets no listeners"),
            (Some(_), _) if tenant.owns_gateway() => continue,
            (Some(error), Some(apex)) => {
                format!("{}, so only names under {apex} get listeners", error.message)
            }
            (Some(error), None) => format!("{}, so it gets no listeners", error.message),
            (None, _) => continue,
        };
        let message = format!("{problem} on {}", owner.request.id());
        let draft =
            Draft::new(Code::HostnameUnpublished, source.at, message).help(format!("correct {source}"));
        drafts.push(owner.request.about(source.apply_allow(draft.culprit(&tenant.namespace))));
    }
}

fn without_room(design: &Design, Unpublished { hostname, claimant, why }: &Unpublished) -> Draft {
    let message = format!(
        "{claimant} asks for {}, which gets no listener on {}: {why}",
        hostname.value,
        design.request.id()
    );
    claimant.apply_allow(Draft::new(Code::HostnameUnpublished, hostname.at, message))
}

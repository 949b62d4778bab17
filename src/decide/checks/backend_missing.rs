//! Backends whose Service does not exist, or lacks the port.

use crate::cluster::rules::Backend;
use crate::cluster::{Author, Object};
use crate::decide::serving::{BackendState, Serving};
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, Protocol};
use crate::text::{join_some, near_miss};

pub fn check(_: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (route, backend) in decision.after.world.backends() {
        drafts.extend(
            missing(&decision.after, route, backend)
                .map(|draft| about_backend(&decision.after, route, draft)),
        );
    }
}

/// `draft`, as a finding about a backend of this route.
pub fn about_backend(serving: &Serving, route: &Object, draft: Draft) -> Draft {
    let draft = serving.cx().blame(Author::Object(route), draft.breaks(serving.users().of_route(route)));
    draft.stops(Scope::tenant(&route.namespace).if_in_output(false))
}

/// What a route sends to its backends, and what becomes of that if a backend cannot be used.
pub fn traffic_and_fate(route: &Object) -> (&'static str, &'static str) {
    if Protocol::Https.carries(route.kind) {
        ("requests", "are answered with 500")
    } else {
        ("connections", "fail")
    }
}

fn missing(serving: &Serving, route: &Object, backend: &Backend) -> Option<Draft> {
    /// In a namespace with more Services than this, no slip is looked for.
    const MOST_COMPARED: usize = 200;
    let (namespace, name) = (backend.namespace(&route.namespace), backend.name.as_str());
    let draft = |fault: &str| {
        let (traffic, fate) = traffic_and_fate(route);
        let message = format!(
            "{route} sends {traffic} to the Service {namespace:.253}/{name:.253}, which {fault}, so they {fate}"
        );
        Draft::new(Code::BackendMissing, backend.at, message)
    };
    match serving.world.backend_state(route, backend) {
        BackendState::Missing => {
            let services = serving.cx().cluster.inventory.in_namespace(Kind::Service, namespace);
            let beside = services.iter().take(MOST_COMPARED);
            Some(match near_miss(name, beside.map(|service| service.name.as_str())) {
                Some(meant) => draft("does not exist").did_you_mean(meant),
                None => draft("does not exist"),
            })
        }
        BackendState::LacksPort { port, protocol, has } => {
            let protocol = protocol.name();
            let help = match join_some(has) {
                ports if ports.is_empty() => format!("give the Service a {protocol} port of that number"),
                ports => format!("name a port that the Service has ({ports}); a targetPort does not count"),
            };
            Some(draft(&format!("has no {protocol} port {port}")).help(help))
        }
        BackendState::Found | BackendState::Unknown => None,
    }
}

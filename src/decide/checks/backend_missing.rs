//! Backends whose Service does not exist, or lacks the port.

use crate::cluster::Object;
use crate::cluster::rules::Backend;
use crate::decide::context::Context;
use crate::decide::following::{BackendState, Following};
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::text::{join_some, near_miss};

pub fn check(following: &Following, drafts: &mut Vec<Draft>) {
    for (route, backend) in following.backends() {
        drafts
            .extend(missing(following.cx, route, backend).map(|draft| following.about_backend(route, draft)));
    }
}

fn missing(cx: Context, route: &Object, backend: &Backend) -> Option<Draft> {
    /// In a namespace with more Services than this, no slip is looked for.
    const MOST_COMPARED: usize = 200;
    let (namespace, name) = (backend.namespace(&route.namespace), backend.name.as_str());
    let draft = |fault: &str| {
        let message = format!(
            "{route} sends requests to the Service {namespace:.253}/{name:.253}, which {fault}, so they are answered \
             with 500"
        );
        Draft::new(Code::BackendMissing, backend.at, message)
    };
    match BackendState::of(cx, route, backend) {
        BackendState::Missing => {
            let beside =
                cx.cluster.inventory.in_namespace(Kind::Service, namespace).iter().take(MOST_COMPARED);
            Some(match near_miss(name, beside.map(|service| service.name.as_str())) {
                Some(meant) => draft("does not exist").did_you_mean(meant),
                None => draft("does not exist"),
            })
        }
        BackendState::LacksPort { port, has } => {
            let help = match join_some(has) {
                ports if ports.is_empty() => "give the Service a TCP port of that number".into(),
                ports => format!("name a port that the Service has ({ports}); a targetPort does not count"),
            };
            Some(draft(&format!("has no TCP port {port}")).help(help))
        }
        BackendState::Found | BackendState::Unknown => None,
    }
}

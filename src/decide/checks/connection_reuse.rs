//! Listeners that share a certificate, on a controller that answers a reused connection with 404.
//!
//! A browser sends the requests for all names of a certificate over one HTTP/2 connection. The connection
//! belongs to the listener of the first name, and such a controller looks only at that listener's routes.

use std::collections::BTreeMap;

use crate::cluster::specs::GatewayClass;
use crate::decide::context::Context;
use crate::decide::following::{Following, HeldListener, RoutedGateway};
use crate::findings::{Code, Draft};
use crate::kubernetes::Protocol;
use crate::text::join_some;

/// A controller with this feature answers 421, and the browser then opens another connection.
const DETECTS_REUSE: &str = "GatewayHTTPSListenerDetectMisdirectedRequests";

pub fn check(following: &Following, gateway: &RoutedGateway, drafts: &mut Vec<Draft>) {
    let Some(class) = gateway.class.filter(|class| answers_404(following.cx, class)) else { return };
    let mut by_secret: BTreeMap<_, Vec<HeldListener>> = BTreeMap::new();
    for &held in gateway.listeners().iter().filter(|held| held.listener.protocol == Protocol::Https) {
        if let (Some(secret), Some(_)) = (held.secrets().first(), gateway.names_on(held).next()) {
            by_secret.entry((held.listener.port, secret.namespace, secret.name)).or_default().push(held);
        }
    }
    for ((_, namespace, secret), sharing) in by_secret {
        let [first, _, ..] = sharing[..] else { continue };
        let message = format!(
            "the listeners {} of the Gateway {} share the certificate in the Secret {secret:.253}, and the class \
             {class:.253} answers 404 when a browser reuses its connection to one of them for a name of another",
            join_some(sharing.iter().map(|held| &held.listener.name)),
            gateway.id,
        );
        let mut draft = Draft::new(Code::ConnectionReuse, first.at(), message)
            .subject(format!("{} {namespace}/{secret}", gateway.id))
            .breaks(sharing.iter().flat_map(|&held| gateway.names_on(held)));
        if first.is_derived() {
            draft = draft.help("use the solver http01, under which each name has a certificate of its own");
        }
        drafts.push(first.holder.about(draft));
    }
}

fn answers_404(cx: Context, class: &str) -> bool {
    let detects_reuse = |class: &GatewayClass| class.features().any(|listed| listed == Some(DETECTS_REUSE));
    cx.controller(class).fails_on_reused_connections && !cx.gateway_class(class).is_some_and(detects_reuse)
}

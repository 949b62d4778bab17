//! Listeners that share a certificate, on a controller that answers a reused connection with 404.
//!
//! A browser sends the requests for all names of a certificate over one HTTP/2 connection. The connection
//! belongs to the listener of the first name, and such a controller looks only at that listener's routes.

use crate::decide::serving::Routing;
use crate::findings::{Code, Draft};
use crate::text::join_some;

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    for ((_, namespace, secret), sharing) in &routing.sharing_connections {
        let (Some(first), Some(class)) = (sharing.first(), routing.entry.class()) else { continue };
        let message = format!(
            "the listeners {} of the Gateway {} share the certificate in the Secret {secret:.253}, and the class \
             {class:.253} answers 404 when a browser reuses its connection to one of them for a name of another",
            join_some(sharing.iter().map(|held| &held.listener.name)),
            routing.entry.id,
        );
        let mut draft = Draft::new(Code::ConnectionReuse, first.at(), message)
            .subject(format!("{} {namespace}/{secret}", routing.entry.id))
            .breaks(sharing.iter().flat_map(|&held| routing.names_on(held)));
        if first.is_derived() {
            draft = draft.help("use the solver http01, under which each name has a certificate of its own");
        }
        drafts.push(first.parent.about(draft));
    }
}

//! Names that are meant for HTTPS, and that only a plain listener takes.

use crate::decide::serving::{Routing, Sign};
use crate::findings::{Code, Draft};

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    for attachment in routing.reached() {
        let Some((name, sign)) = attachment.name().zip(routing.lacks_https(attachment)) else { continue };
        let (route, gateway) = (attachment.route(), routing.entry.id);
        let message = match sign {
            Sign::Redirect => format!(
                "{route} redirects {name} to HTTPS, and no HTTPS listener of {gateway} serves that name"
            ),
            _ => format!(
                "{name} has a Certificate, and no HTTPS listener of {gateway} serves that name, so {route} serves it only in plain text"
            ),
        };
        let help = format!(
            "give {gateway} an HTTPS listener with `hostname: '{name}'` and a certificate for that name"
        );
        let at = attachment.hostname.map_or(attachment.reference_at(), |listed| listed.at);
        let draft = Draft::new(Code::HttpsMissing, at, message)
            .help(help)
            .subject(format!("{gateway} {name}"))
            .breaks([name.as_str()]);
        drafts.push(attachment.on.parent.about_route(
            routing.serving.cx(),
            route,
            draft.only_warns_if(sign == Sign::CertificateOnly),
        ));
    }
}

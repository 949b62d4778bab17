//! `ssl-redirect`, `force-ssl-redirect` and `preserve-trailing-slash`. The Gateway's own redirect sends plain HTTP to
//! HTTPS, and keeps the path as it is. So only `ssl-redirect: "false"` needs anything.

use crate::cluster::ingress::IngressHost;
use crate::ingress::shared_hosts::{SharedHost, wants_plain_http};
use crate::ingress::source::Source;

const NAME: &str = "ssl-redirect";

pub fn serves_plain_http(source: &mut Source, host: &IngressHost, shared: &SharedHost) -> bool {
    let name = &host.name.value;
    if source.annotation(NAME).is_none() || !wants_plain_http(source.ingress) {
        return false;
    }
    let (why, advice) = if shared.redirects_to_https {
        (
            format!("turns the redirect for {name} off, and another Ingress of that host has it on"),
            "give all Ingresses of the host the same value",
        )
    } else if !source.surroundings.can_serve_plain_http(name) {
        (
            format!("asks for plain HTTP, and the Gateway redirects every plain request for {name} to HTTPS"),
            "set `listenerSets: true` for the class, so that the name gets a plain listener of its own",
        )
    } else {
        return true;
    };
    source.cannot_convert(NAME, &why, advice).unwrap_or(false)
}

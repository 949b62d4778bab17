//! `from-to-www-redirect`: the host with `www.` in front, or without it, is redirected to the host itself, with the
//! status 308. A name that an Ingress serves is not. See `buildRedirects`.

use serde_json::{Value as Json, json};

use crate::cluster::ingress::{IngressHost, is_on, with_or_without_www};
use crate::ingress::paths::below;
use crate::ingress::source::Source;

/// `host` is one without paths.
pub fn rule(source: &Source, host: &IngressHost) -> Option<Json> {
    source.annotation("from-to-www-redirect").filter(|switch| is_on(&switch.value))?;
    let (spec, name) = (source.ingress.body.ingress()?, &host.name.value);
    let mut own = spec.rules.iter().filter_map(|rule| rule.host.text());
    let target = own.find(|own| with_or_without_www(own) == name.as_str())?;
    let to = json!({ "scheme": "https", "hostname": target, "statusCode": 308 });
    let is_served = source.shared.of(source.ingress, name)?.has_paths();
    (!is_served).then(|| json!({ "matches": [below("")], "filters": [{ "type": "RequestRedirect", "requestRedirect": to }] }))
}

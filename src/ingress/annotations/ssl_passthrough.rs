//! `ssl-passthrough`: each TLS connection for the host goes, unopened, to the backend of the path `/`. See
//! `getConfiguration`.

use crate::cluster::IngressBackend;
use crate::cluster::ingress::{IngressHost, is_on};
use crate::ingress::source::Source;

const NAME: &str = "ssl-passthrough";

pub fn backend<'o>(source: &mut Source, host: &IngressHost<'o>) -> Option<&'o IngressBackend> {
    source.annotation(NAME).filter(|switch| is_on(&switch.value))?;
    let name = &host.name.value;
    let Some(root) = host.paths.iter().find(|path| path.text == "/") else {
        return source.cannot_convert(
            NAME,
            &format!("has no effect on {name}, which lacks the path /"),
            "remove the annotation",
        );
    };
    if !source.surroundings.passes_through(name) {
        let advice = format!(
            "add `listeners: {{NAME: {{protocol: TLS, hostname: \"{name}\", tls: {{mode: Passthrough}}}}}}` to the tenant's entry in the values"
        );
        return source.cannot_convert(
            NAME,
            &format!("needs a listener that passes TLS for {name} through, and the Gateway has none"),
            advice,
        );
    }
    Some(root.backend)
}

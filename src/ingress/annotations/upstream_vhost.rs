//! `upstream-vhost`: the backend gets this `Host` header. See `nginx.tmpl`.

use crate::ingress::source::Source;
use crate::kubernetes::Hostname;

const NAME: &str = "upstream-vhost";

pub fn hostname(source: &mut Source) -> Option<Hostname> {
    let written = source.annotation(NAME)?.value;
    let plain = Hostname::parse_apex(&written).filter(|name| name.as_str() == written);
    plain.or_else(|| {
        source.cannot_convert(
            NAME,
            "is not a bare hostname",
            "write a lower-case name with no port and no variable",
        )
    })
}

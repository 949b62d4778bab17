//! `x-forwarded-prefix`: a request whose path is rewritten gets this header. See `buildProxyPass`.

use serde_json::{Value as Json, json};

use crate::ingress::source::Source;

const NAME: &str = "x-forwarded-prefix";

pub fn filter(source: &mut Source) -> Option<Json> {
    let value = source.annotation(NAME)?.value;
    if value.contains('$') {
        return source.cannot_convert(NAME, "holds a variable", "write the prefix out");
    }
    let header = json!({ "name": "X-Forwarded-Prefix", "value": value });
    Some(json!({ "type": "RequestHeaderModifier", "requestHeaderModifier": { "set": [header] } }))
}

//! `temporal-redirect` and `permanent-redirect`, each with its `-code`: every request is redirected to this URL.
//! See `annotations/redirect`.

use serde_json::{Value as Json, json};

use crate::ingress::paths::is_plain_path;
use crate::ingress::source::Source;
use crate::kubernetes::Hostname;

/// nginx's variable for the path and the query of the request.
const SAME_PATH: &str = "$request_uri";
/// Each annotation, with its default status and its highest one. The first outranks the second.
const KINDS: [(&str, u16, u16); 2] = [("temporal-redirect", 302, 307), ("permanent-redirect", 301, 308)];

pub fn filter(source: &mut Source) -> Option<Json> {
    let (name, default, highest) = KINDS.into_iter().find(|(name, ..)| source.annotation(name).is_some())?;
    let Some(mut to) = target(&source.annotation(name)?.value) else {
        let advice = format!(
            "write a URL with no query and no variable, or one that ends in {SAME_PATH} right after its host"
        );
        return source.cannot_convert(name, "is a URL that a route cannot redirect to", advice);
    };
    let of_code = format!("{name}-code");
    let code = source
        .annotation(&of_code)
        .and_then(|code| code.value.parse().ok())
        .filter(|code| (300..=highest).contains(code));
    let status = match code {
        Some(300 | 304..=306) => source.cannot_convert(
            &of_code,
            "is a status that Gateway API lacks",
            "write 301, 302, 303, 307 or 308",
        ),
        other => other,
    };
    to["statusCode"] = status.unwrap_or(default).into();
    Some(json!({ "type": "RequestRedirect", "requestRedirect": to }))
}

fn target(url: &str) -> Option<Json> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("https", url));
    let (authority, path) = rest.split_at(rest.find(['/', '$']).unwrap_or(rest.len()));
    let mut to = ["http", "https"].contains(&scheme).then(|| json!({ "scheme": scheme }))?;
    if url.contains("://") {
        let (host, port) =
            authority.split_once(':').map_or((authority, None), |(host, port)| (host, Some(port)));
        to["hostname"] = json!(Hostname::parse_apex(host)?);
        if let Some(port) = port {
            to["port"] = port.parse::<u16>().ok()?.into();
        }
    } else if !is_plain_path(url) {
        return None;
    }
    if path != SAME_PATH {
        let path = if path.is_empty() { "/" } else { Some(path).filter(|path| is_plain_path(path))? };
        to["path"] = json!({ "type": "ReplaceFullPath", "replaceFullPath": path });
    }
    Some(to)
}

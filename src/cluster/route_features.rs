//! What a route uses that not every controller has.

use crate::kubernetes::{Feature, Kind, is_beyond_re2, variables};
use crate::yaml::{Located, Node};

/// Each with where it is used.
pub fn used_by(kind: Kind, route: &Node) -> Vec<Located<Feature>> {
    let (spec, mut used) = (route.get("spec"), Vec::new());
    let mut add = |feature, node: &Node| {
        used.extend((!node.is_null()).then(|| Located { value: feature, at: node.blame() }));
    };
    if kind == Kind::GrpcRoute {
        add(Feature::Grpc, route.get("kind"));
    }
    for matched in spec.all_at("rules.matches") {
        let with_patterns =
            ["path", "headers", "queryParams", "method"].into_iter().flat_map(|key| matched.all_at(key));
        for one in with_patterns.filter(|one| one.get("type").as_str() == Some("RegularExpression")) {
            for pattern in ["value", "service", "method"].map(|key| one.get(key)) {
                if pattern.as_str().is_some_and(|text| !variables::has_any(text) && is_beyond_re2(text)) {
                    add(Feature::RegexBeyondRe2, pattern);
                }
            }
        }
        matched
            .get("queryParams")
            .items()
            .iter()
            .take(1)
            .for_each(|first| add(Feature::QueryMatching, first));
        if kind == Kind::HttpRoute {
            add(Feature::MethodMatching, matched.get("method"));
        }
    }
    for filter in spec.all_at("rules.filters") {
        let of_type = filter.get("type");
        match of_type.as_str().unwrap_or_default() {
            "RequestHeaderModifier" => {
                let names =
                    ["set.name", "add.name"].map(|path| filter.get("requestHeaderModifier").all_at(path));
                let is_host =
                    |name: &&Node| name.as_str().is_some_and(|name| name.eq_ignore_ascii_case("host"));
                names.into_iter().flatten().filter(is_host).for_each(|name| add(Feature::HostHeader, name));
            }
            "URLRewrite" => add(Feature::Rewrite, filter.path("urlRewrite.path.type")),
            "ResponseHeaderModifier" => add(Feature::ResponseHeaders, of_type),
            "RequestMirror" => add(Feature::Mirror, of_type),
            "CORS" => add(Feature::Cors, of_type),
            "ExternalAuth" => add(Feature::ExternalAuth, of_type),
            "ExtensionRef" => add(Feature::ExtensionRef, of_type),
            _ => {}
        }
    }
    used
}

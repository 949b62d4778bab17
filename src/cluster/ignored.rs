//! What people carry over from an Ingress to a route or a Gateway, where it does nothing.

use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::kubernetes::ingress_annotations;
use crate::text::quote;
use crate::yaml::{Entry, Node};

pub fn fields_in(kind: Kind, object: &Node) -> Vec<Draft> {
    if !kind.is_route() && kind != Kind::Gateway {
        return Vec::new();
    }
    let annotations = object.path("metadata.annotations").entries().iter();
    let filters = object.all_at("spec.rules.filters").into_iter();
    let new_paths =
        filters.flat_map(|filter| [filter.path("urlRewrite.path"), filter.path("requestRedirect.path")]);
    let new_paths = new_paths.flat_map(|path| [path.get("replaceFullPath"), path.get("replacePrefixMatch")]);
    annotations.filter_map(of_an_ingress).chain(new_paths.filter_map(with_a_capture)).collect()
}

fn of_an_ingress(Entry { key, key_at, .. }: &Entry) -> Option<Draft> {
    if !key.contains("ingress.kubernetes.io/") && !key.starts_with("kubernetes.io/ingress.") {
        return None;
    }
    let protects = ingress_annotations::purpose_of(key).is_some_and(|purpose| purpose.protection.is_some());
    let effect = if protects { ", so the site is open to everyone" } else { "" };
    let message = format!("has the annotation {}, which works only on an Ingress{effect}", quote(key));
    let help =
        "say the same with a filter or with a policy of the Gateway's controller, and remove the annotation";
    Some(Draft::new(Code::FieldIgnored, *key_at, message).help(help).only_warns_if(!protects))
}

fn with_a_capture(path: &Node) -> Option<Draft> {
    let text = path.as_str()?;
    let (at, _) =
        text.match_indices('$').find(|(at, _)| text[at + 1..].starts_with(|c: char| c.is_ascii_digit()))?;
    let message = format!(
        "has the new path {}, and Gateway API has no captures, so {} is sent as it is written",
        quote(text),
        &text[at..at + 2]
    );
    let help = "match with `type: PathPrefix`, and replace that prefix with `type: ReplacePrefixMatch`";
    Some(Draft::new(Code::FieldIgnored, path.at, message).help(help))
}

//! The type of every field that is read. An object is checked once, here, so
//! that no reader takes a wrong type for an absent field.

use super::Kind;
use super::route::{MOST_HOSTNAMES, MOST_PARENTS};
use crate::findings::{Code, Draft};
use crate::marks;
use crate::stream::{Node, Value};
use crate::text::{near_miss, quote};

#[derive(Clone, Copy)]
enum Shape {
    Any,
    Text,
    Flag,
    Port,
    List(&'static Shape),
    /// A list of at most this length.
    Few(usize, &'static Shape),
    Map(&'static [(&'static str, Shape)]),
    /// A map in which a near miss of a key is reported.
    Spec(&'static [(&'static str, Shape)]),
    /// A map of which these keys are read, as strings.
    Marks(&'static [&'static str]),
}

use Shape::{Any, Few, Flag, List, Map, Marks, Port, Spec, Text};

const METADATA: Shape = Map(&[
    ("name", Text),
    ("namespace", Text),
    ("labels", Marks(&marks::LABELS)),
    ("annotations", Marks(&marks::ANNOTATIONS)),
    (
        "ownerReferences",
        List(&Map(&[("apiVersion", Text), ("kind", Text), ("name", Text), ("controller", Flag)])),
    ),
]);

const PARENT_REFS: Shape = Few(
    MOST_PARENTS,
    &Map(&[
        ("group", Text),
        ("kind", Text),
        ("namespace", Text),
        ("name", Text),
        ("sectionName", Text),
        ("port", Port),
    ]),
);

/// Class fields are `Any` here, since they have findings of their own.
fn body(kind: Kind) -> Shape {
    match kind {
        Kind::Tenant => Map(&[(
            "spec",
            Spec(&[("host", Text), ("gateway", Flag), ("gatewayClass", Any), ("ingress", Flag)]),
        )]),
        Kind::TenantGateway => Map(&[(
            "spec",
            Spec(&[
                ("apex", Text),
                ("gatewayClassName", Any),
                ("certMode", Text),
                ("attachedNamespaces", List(&Text)),
                ("tlsPassthroughServices", List(&Text)),
            ]),
        )]),
        Kind::Gateway => Map(&[("spec", Map(&[("listeners", List(&Map(&[("name", Text)])))]))]),
        Kind::HttpRoute | Kind::TlsRoute => {
            Map(&[("spec", Map(&[("hostnames", Few(MOST_HOSTNAMES, &Text)), ("parentRefs", PARENT_REFS)]))])
        }
        Kind::Certificate => Map(&[("spec", Map(&[("secretName", Text)]))]),
        Kind::ClusterIssuer => {
            Map(&[("spec", Map(&[("acme", Map(&[("solvers", List(&Map(&[("http01", Map(&[]))])))]))]))])
        }
        Kind::GatewayClass => Map(&[
            ("spec", Map(&[("controllerName", Text)])),
            ("status", Map(&[("supportedFeatures", List(&Any))])),
        ]),
        Kind::Secret => Map(&[("type", Text), ("data", Map(&[])), ("stringData", Map(&[]))]),
        Kind::HelmRelease => Map(&[("spec", Map(&[("values", Map(&[]))]))]),
        Kind::ClusterValues => {
            Map(&[("spec", Spec(&[("namespace", Text), ("values", Any), ("state", List(&Map(&[])))]))])
        }
        Kind::Snapshot => Map(&[("spec", Map(&[("listed", List(&Text)), ("unreadable", List(&Text))]))]),
        Kind::Namespace | Kind::Issuer | Kind::Package => Any,
    }
}

/// Errors for wrong types, and warnings for keys that were probably meant for us.
pub fn flaws(kind: Kind, node: &Node) -> Vec<Draft> {
    let mut checker = Checker { kind, path: vec!["metadata"], drafts: Vec::new() };
    checker.field(METADATA, node.get("metadata"));
    checker.path.clear();
    checker.field(body(kind), node);
    checker.annotations(node.path("metadata.annotations"));
    checker.drafts
}

struct Checker {
    kind: Kind,
    path: Vec<&'static str>,
    drafts: Vec<Draft>,
}

/// One object's faults are reported up to this many, so that a huge list gives a short message.
const MOST_FLAWS: usize = 20;

impl Checker {
    fn field(&mut self, shape: Shape, node: &Node) {
        if !node.is_null() {
            self.value(shape, node);
        }
    }

    fn value(&mut self, shape: Shape, node: &Node) {
        match (shape, &node.value) {
            (Any, _) | (Text, Value::Text(_)) | (Flag, Value::Bool(_)) => {}
            (Port, _) if node.as_port().is_some_and(|port| port > 0) => {}
            (List(item), Value::List(items)) => items.iter().for_each(|node| self.value(*item, node)),
            (Few(most, _), Value::List(items)) if items.len() > most => {
                self.wrong(&format!("one of at most {most} entries"), "split the route", node);
            }
            (Few(_, item), _) => self.value(List(item), node),
            (Map(fields), Value::Map(_)) => self.fields(fields.iter().copied(), node),
            (Marks(keys), Value::Map(_)) => self.fields(keys.iter().map(|&key| (key, Text)), node),
            (Spec(fields), Value::Map(_)) => {
                self.fields(fields.iter().copied(), node);
                self.near_misses(fields, node);
            }
            (Text, _) => self.wrong("a string", "write it as a string, in quotes", node),
            (Flag, _) => self.wrong("a boolean", "write true or false, without quotes", node),
            (Port, _) => self.wrong("a port", "write a number from 1 to 65535, without quotes", node),
            (List(_), _) => self.wrong("a list", "write a YAML list, such as [a, b]", node),
            (Map(_) | Spec(_) | Marks(_), _) => {
                self.wrong("a map", "write a YAML map of keys and values", node)
            }
        }
    }

    fn fields(&mut self, fields: impl Iterator<Item = (&'static str, Shape)>, node: &Node) {
        for (key, shape) in fields {
            self.path.push(key);
            self.field(shape, node.get(key));
            self.path.pop();
        }
    }

    fn wrong(&mut self, wanted: &str, help: &'static str, node: &Node) {
        if self.drafts.iter().filter(|draft| draft.is_error()).count() >= MOST_FLAWS {
            return;
        }
        let (found, at) = match self.kind {
            Kind::Secret => ("another type".into(), node.at.hidden()),
            _ => (node.describe(), node.blame()),
        };
        let message = format!("{} holds {found} where {wanted} belongs", self.path.join("."));
        self.drafts.push(Draft::new(Code::InvalidValue, at, message).help(help));
    }

    fn near_misses(&mut self, fields: &[(&'static str, Shape)], node: &Node) {
        let keys = || fields.iter().map(|(key, _)| *key);
        let unknown = node.entries().iter().filter(|entry| keys().all(|key| key != entry.key));
        for entry in unknown.take(MOST_FLAWS * 10) {
            // Tenant and TenantGateway name the class field differently.
            let is_class = |key: &str| key.starts_with("gatewayClass") || key == "className";
            let class_field = keys().find(|key| is_class(key) && is_class(&entry.key));
            if let Some(meant) = near_miss(&entry.key, keys()).or(class_field) {
                let draft = Draft::new(
                    Code::UnknownKey,
                    entry.key_at,
                    format!("the key {} in spec is not read", quote(&entry.key)),
                );
                self.drafts.push(draft.help(format!("did you mean {meant}?")));
            }
        }
    }

    fn annotations(&mut self, annotations: &Node) {
        for entry in
            annotations.entries().iter().filter(|entry| entry.key.starts_with(marks::PREFIX)).take(MOST_FLAWS)
        {
            if !marks::ANNOTATIONS.contains(&entry.key.as_str()) {
                let draft = Draft::new(
                    Code::UnknownKey,
                    entry.key_at,
                    format!("the annotation {} is not read", quote(&entry.key)),
                );
                self.drafts.push(match near_miss(&entry.key, marks::ANNOTATIONS) {
                    Some(meant) => draft.help(format!("did you mean {meant}?")),
                    None => draft,
                });
            }
        }
        for code in
            annotations.get(marks::ALLOW).located().iter().flat_map(|codes| codes.split()).take(MOST_FLAWS)
        {
            if let Err(error) = code.value.parse::<Code>() {
                let message =
                    format!("{} lists {}, which silences nothing", marks::ALLOW, quote(&code.value));
                self.drafts.push(Draft::new(Code::UnknownKey, code.at, message).help(error.to_string()));
            }
        }
    }
}

//! What a value must look like for the API server, and holding a value to that.

use crate::findings::{Code, Draft};
use crate::kubernetes::variables;
use crate::text::{join, near_miss, nearest, quote};
use crate::yaml::{Loc, Node, Value};

/// One object's mistakes are reported up to this many.
const MOST_MISTAKES: usize = 20;

pub enum Shape {
    /// We do not read it.
    Any,
    Text(Syntax),
    OneOf(&'static [&'static str]),
    Number(u64, u64),
    /// With its least and its greatest length.
    List(&'static Shape, usize, usize),
    /// A key that is not listed is a mistake only if it nearly is one that is, since later versions add fields.
    Map(&'static [Field]),
    /// A map with keys of the user's choosing.
    Entries(&'static Shape),
    /// With a rule that spans several of its parts.
    Ruled(&'static Shape, fn(&Node) -> Option<Mistake>),
}

/// A test of a string, and how to meet it.
pub struct Syntax(pub fn(&str) -> bool, pub &'static str);

pub enum Field {
    Required(&'static str, &'static Shape),
    Optional(&'static str, &'static Shape),
}

pub struct Mistake {
    pub at: Loc,
    /// It goes on from the path of the field.
    pub problem: String,
    pub help: String,
}

impl Mistake {
    pub fn of(node: &Node, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { at: node.blame(), problem: problem.into(), help: help.into() }
    }
}

impl Field {
    fn parts(&self) -> (&'static str, &'static Shape) {
        let (Self::Required(key, shape) | Self::Optional(key, shape)) = self;
        (key, shape)
    }
}

/// Whether something else is put in its place before it is applied: a Flux variable, or a value that SOPS encrypted.
pub fn is_filled_in_later(node: &Node) -> bool {
    node.as_str().is_some_and(|text| variables::has_any(text) || text.starts_with("ENC["))
}

#[derive(Default)]
pub struct Inspection {
    path: Vec<&'static str>,
    pub drafts: Vec<Draft>,
}

impl Inspection {
    pub fn hold(&mut self, node: &Node, shape: &Shape) {
        if let Some(mistake) = mistake_in(node, shape).filter(|_| !is_filled_in_later(node)) {
            return self.report(mistake);
        }
        match shape {
            Shape::List(of, ..) => node.items().iter().for_each(|item| self.hold(item, of)),
            Shape::Entries(of) => {
                node.entries()
                    .iter()
                    .filter(|entry| !entry.node.is_null())
                    .for_each(|entry| self.hold(&entry.node, of));
            }
            Shape::Map(fields) if node.is_map() => self.hold_fields(node, fields),
            Shape::Ruled(inner, rule) => {
                // A rule may rely on the types of the parts.
                let before = self.drafts.len();
                self.hold(node, inner);
                let is_final = || variables::anywhere_in(node).is_empty();
                if let Some(mistake) =
                    (self.drafts.len() == before).then(|| rule(node)).flatten().filter(|_| is_final())
                {
                    self.report(mistake);
                }
            }
            _ => {}
        }
    }

    fn hold_fields(&mut self, map: &Node, fields: &[Field]) {
        let (keys, before) = (|| fields.iter().map(|field| field.parts().0), self.drafts.len());
        for entry in map.entries().iter().filter(|entry| !entry.node.is_null()) {
            if let Some((key, shape)) = fields.iter().map(Field::parts).find(|(key, _)| *key == entry.key) {
                self.path.push(key);
                self.hold(&entry.node, shape);
                self.path.pop();
            } else if let Some(meant) = near_miss(&entry.key, keys()) {
                let problem = format!("has no field {}", quote(&entry.key));
                self.report(Mistake { at: entry.key_at, problem, help: format!("did you mean {meant}?") });
            }
        }
        for field in fields {
            if let Field::Required(key, _) = field
                && map.get(key).is_null()
                && self.drafts.len() == before
            {
                self.report(Mistake::of(map, format!("lacks the field {key}"), format!("add {key}")));
            }
        }
    }

    fn report(&mut self, Mistake { at, problem, help }: Mistake) {
        if self.drafts.len() < MOST_MISTAKES {
            let field = if self.path.is_empty() { "it".into() } else { self.path.join(".") };
            let message = format!("would be refused by the API server: {field} {problem}");
            self.drafts.push(Draft::new(Code::InvalidObject, at, message).help(help));
        }
    }
}

/// One in the value itself, and not in its parts.
fn mistake_in(node: &Node, shape: &Shape) -> Option<Mistake> {
    let wrong_type = |wanted: &str, help: &str| {
        Some(Mistake::of(node, format!("holds {} where {wanted} belongs", node.describe()), help))
    };
    match (shape, &node.value) {
        (Shape::Any | Shape::Ruled(..), _) | (Shape::Map(_) | Shape::Entries(_), Value::Map(_)) => None,
        (Shape::Text(Syntax(is_valid, rule)), Value::Text(text)) => {
            (!is_valid(text)).then(|| Mistake::of(node, format!("is {}", quote(text)), *rule))
        }
        (Shape::OneOf(choices), Value::Text(text)) => (!choices.contains(&text.as_str())).then(|| {
            let near = nearest(text, choices.iter().copied()).map(|near| format!("did you mean {near}?"));
            Mistake::of(
                node,
                format!("is {}", quote(text)),
                near.unwrap_or_else(|| format!("write one of {}", join(*choices))),
            )
        }),
        (Shape::Text(_) | Shape::OneOf(_), _) => wrong_type("a string", "write it as a string, in quotes"),
        (&Shape::Number(least, most), _)
            if node.as_whole().is_some_and(|number| (least..=most).contains(&number)) =>
        {
            None
        }
        (Shape::Number(least, most), _) => {
            wrong_type(&format!("a number from {least} to {most}"), "write such a number, without quotes")
        }
        (&Shape::List(_, least, _), Value::List(items)) if items.len() < least => {
            Some(Mistake::of(node, "is empty", "add an entry"))
        }
        (&Shape::List(_, _, most), Value::List(items)) => items.get(most).map(|first_too_many| {
            let problem = format!("has {} entries, and the limit is {most}", items.len());
            Mistake::of(first_too_many, problem, "move some of them to another object")
        }),
        (Shape::List(..), _) => wrong_type("a list", "write a YAML list, such as [a, b]"),
        (Shape::Map(_) | Shape::Entries(_), _) => wrong_type("a map", "write a YAML map of keys and values"),
    }
}

//! Label selectors, by which a listener admits namespaces.

use serde::{Serialize, Serializer};

use super::labels;
use crate::text::Str;

/// Everything in it must hold, so an empty one selects all.
#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selector {
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub match_labels: Vec<(Str, Str)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<Requirement>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Requirement {
    key: Str,
    operator: Operator,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    values: Vec<Str>,
    /// The list of a shared Gateway's members is long, and is sorted.
    #[serde(skip)]
    is_sorted: bool,
}

impl Requirement {
    pub fn new(key: &str, operator: Operator, values: Vec<Str>) -> Self {
        Self { key: key.into(), operator, is_sorted: values.is_sorted(), values }
    }

    fn lists(&self, value: &str) -> bool {
        if self.is_sorted {
            return self.values.binary_search_by(|listed| listed.as_str().cmp(value)).is_ok();
        }
        self.values.iter().any(|listed| listed == value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

fn as_map<S: Serializer>(labels: &[(Str, Str)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(labels.iter().map(|(key, value)| (key, value)))
}

impl Operator {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "In" => Self::In,
            "NotIn" => Self::NotIn,
            "Exists" => Self::Exists,
            "DoesNotExist" => Self::DoesNotExist,
            _ => return None,
        })
    }
}

impl Selector {
    pub fn label(key: &str, value: &str) -> Self {
        Self { match_labels: [(key.into(), value.into())].into(), ..Self::default() }
    }

    /// Selects these namespaces, in this order and without repeats.
    pub fn names<'a>(namespaces: impl IntoIterator<Item = &'a str>) -> Self {
        let distinct: indexmap::IndexSet<&str> = namespaces.into_iter().collect();
        let values = distinct.into_iter().map(Str::from).collect();
        let requirement = Requirement::new(labels::NAMESPACE_NAME, Operator::In, values);
        Self { match_expressions: vec![requirement], ..Self::default() }
    }

    /// The only namespaces that it can select. None unless it lists them by name.
    pub fn listed_names(&self) -> Option<&[Str]> {
        let by_label = self.match_labels.iter().find(|(key, _)| key == labels::NAMESPACE_NAME);
        let lists = |one: &&Requirement| one.key == labels::NAMESPACE_NAME && one.operator == Operator::In;
        let by_expression = || self.match_expressions.iter().find(lists).map(|one| &one.values[..]);
        by_label.map(|(_, name)| std::slice::from_ref(name)).or_else(by_expression)
    }

    /// Whether it is sure to select every namespace that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        let lists_all = |names: &[Str]| {
            names.iter().all(|name| self.selects(|key| (key == labels::NAMESPACE_NAME).then_some(name)))
        };
        let asks_only_for_names = self.keys().all(|key| key == labels::NAMESPACE_NAME);
        self == other
            || self.keys().next().is_none()
            || asks_only_for_names && other.listed_names().is_some_and(lists_all)
    }

    /// The labels that it looks at.
    pub fn keys(&self) -> impl Iterator<Item = &Str> {
        self.match_labels.iter().map(|(key, _)| key).chain(self.match_expressions.iter().map(|one| &one.key))
    }

    /// `label` gives the value of one label of the namespace in question.
    pub fn selects<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        let holds = |one: &Requirement| match (one.operator, label(&one.key)) {
            (Operator::In, value) => value.is_some_and(|value| one.lists(value)),
            (Operator::NotIn, value) => value.is_none_or(|value| !one.lists(value)),
            (Operator::Exists, value) => value.is_some(),
            (Operator::DoesNotExist, value) => value.is_none(),
        };
        self.match_labels.iter().all(|(key, value)| label(key) == Some(value))
            && self.match_expressions.iter().all(holds)
    }
}

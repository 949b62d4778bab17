//! The types that a field can have.

use std::ops::Deref;

use serde_json::{Value as Json, json};

use super::{Field, Reader};
use crate::kubernetes::Time;
use crate::yaml::{Located, Node, Value};

/// A string, empty ones included.
impl Field for Located {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        node.located().or_else(|| reader.wrong(node, "a string", "write it as a string, in quotes"))
    }

    fn schema() -> Json {
        json!({ "type": "string" })
    }
}

/// A string that counts as not stated when it is empty.
#[derive(Clone, Debug, Default)]
pub struct Stated(Option<Located>);

impl Stated {
    pub fn text(&self) -> Option<&str> {
        self.0.as_ref().map(|text| text.value.as_str())
    }

    pub fn get(&self) -> Option<Located> {
        self.0.clone()
    }

    pub fn take(self) -> Option<Located> {
        self.0
    }
}

impl Field for Stated {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Some(Self(Located::read(node, reader).filter(|text| !text.value.is_empty())))
    }

    fn schema() -> Json {
        Located::schema()
    }
}

impl Field for bool {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        match node.value {
            Value::Bool(boolean) => Some(boolean.value),
            _ => reader.wrong(node, "a boolean", "write true or false, without quotes"),
        }
    }

    fn schema() -> Json {
        json!({ "type": "boolean" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Port(pub u16);

impl Field for Port {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let port = node.as_whole().filter(|&port| port > 0).map(Self);
        port.or_else(|| reader.wrong(node, "a port", "write a number from 1 to 65535, without quotes"))
    }

    fn schema() -> Json {
        json!({ "type": "integer", "minimum": 1, "maximum": u16::MAX })
    }
}

impl Field for usize {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        node.as_whole().or_else(|| reader.wrong(node, "a whole number", "write 0 or more, without quotes"))
    }

    fn schema() -> Json {
        json!({ "type": "integer", "minimum": 0 })
    }
}

impl Field for Time {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let time = node.as_str().and_then(|text| text.parse().ok());
        time.or_else(|| reader.wrong(node, "a time", "write it in UTC, as in 2026-01-31T12:00:00Z"))
    }
}

/// Any value, for a field whose wrong types have findings of their own.
impl Field for Node {
    fn read(node: &Node, _: &mut Reader) -> Option<Self> {
        Some(node.clone())
    }
}

/// A map whose entries are not ours to judge.
#[derive(Clone, Debug, Default)]
pub struct Map(pub Node);

impl Field for Map {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.expect_map(node).map(|()| Self(node.clone()))
    }

    fn schema() -> Json {
        json!({ "type": "object" })
    }
}

impl<T: Field> Field for Option<T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        T::read(node, reader).map(Some)
    }

    fn schema() -> Json {
        T::schema()
    }
}

impl<T: Field> Field for Box<T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        T::read(node, reader).map(Self::new)
    }
}

impl<T: Field> Field for Vec<T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        AtMost::<{ usize::MAX }, T>::read(node, reader).map(|list| list.0)
    }

    fn schema() -> Json {
        json!({ "type": "array", "items": T::schema() })
    }
}

/// A list of a route, with at most `N` entries.
#[derive(Clone, Debug)]
pub struct AtMost<const N: usize, T>(pub Vec<T>);

impl<const N: usize, T> Default for AtMost<N, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<const N: usize, T: Field> Field for AtMost<N, T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if !node.is_list() {
            return reader.wrong(node, "a list", "write a YAML list, such as [a, b]");
        }
        if node.items().len() > N {
            reader.wrong::<()>(node, &format!("one of at most {N} entries"), "split the route");
        }
        let mut items = Vec::with_capacity(node.items().len().min(N));
        items.extend(node.items().iter().take(N).filter_map(|item| T::read(item, reader)));
        Some(Self(items))
    }
}

/// A field that only warnings and reports read, so that a wrong type there refuses nothing.
#[derive(Clone, Debug, Default)]
pub struct Unchecked<T>(T);

impl<T: Field> Field for Unchecked<T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let mut lenient = Reader::default();
        let value = T::read(node, &mut lenient);
        reader.variables.append(&mut lenient.variables);
        value.map(Self)
    }

    fn keys() -> Vec<&'static str> {
        T::keys()
    }
}

impl<T> Deref for Unchecked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

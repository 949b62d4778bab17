//! Strings that must have a certain form, and maps with keys of the user's choosing.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde_json::{Value as Json, json};

use super::{Field, Reader};
use crate::text::Str;
use crate::yaml::{Located, Node};

/// What a string must look like, and what it is read as.
pub trait Form {
    type Value;
    /// Completes "… where _ belongs".
    const WANTED: &str;

    /// Fails with what to write instead.
    fn parse(text: &str) -> Result<Self::Value, String>;

    /// Every valid string, if there are few.
    fn choices() -> Vec<&'static str> {
        Vec::new()
    }
}

/// Declares forms: what each is read as, what it is called, the help, the parser, and any list of choices.
macro_rules! forms {
    ($($name:ident: $value:ty, $wanted:literal, $help:expr, $parse:expr $(, $choices:expr)?;)*) => {$(
        #[derive(Clone, Debug)]
        pub struct $name;

        impl $crate::fields::Form for $name {
            type Value = $value;
            const WANTED: &str = $wanted;

            fn parse(text: &str) -> Result<$value, String> {
                $parse(text).ok_or_else(|| $help.into())
            }

            $(fn choices() -> Vec<&'static str> { $choices.into() })?
        }
    )*};
}
pub(crate) use forms;

/// A string of the form `F`. An empty one counts as not stated.
#[derive(Clone, Debug)]
pub struct Text<F: Form>(pub Located<F::Value>);

impl<F: Form> Field for Text<F> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let written = Located::read(node, reader).filter(|text| !text.value.is_empty())?;
        match F::parse(&written.value) {
            Ok(value) => Some(Self(Located { value, at: written.at })),
            Err(help) => reader.wrong(node, F::WANTED, help),
        }
    }

    fn schema() -> Json {
        match F::choices()[..] {
            [] => json!({ "type": "string" }),
            ref choices => json!({ "type": "string", "enum": choices }),
        }
    }
}

/// A map whose keys have the form `F`. Each value comes with where its key stands.
#[derive(Clone, Debug)]
pub struct Keyed<F, T>(pub BTreeMap<Str, Located<T>>, PhantomData<F>);

impl<F, T> Default for Keyed<F, T> {
    fn default() -> Self {
        Self(BTreeMap::new(), PhantomData)
    }
}

impl<F: Form, T: Field> Field for Keyed<F, T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.expect_map(node)?;
        let mut map = BTreeMap::new();
        for entry in node.entries() {
            if let Err(help) = F::parse(&entry.key) {
                reader.wrong::<()>(&Node::text(&entry.key, entry.key_at), F::WANTED, help);
            } else if let Some(value) = reader.under(entry.key.clone(), &entry.node) {
                map.insert(entry.key.clone(), Located { value, at: entry.key_at });
            }
        }
        Some(Self(map, PhantomData))
    }

    fn schema() -> Json {
        json!({ "type": "object", "additionalProperties": super::or_null(T::schema()) })
    }
}

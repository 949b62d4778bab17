//! Reading YAML into structs. A field is declared once, in [`fields!`]: its Rust type says what
//! YAML it takes, and whatever else must know the fields asks [`Field::keys`].
//!
//! serde would stop at the first wrong type, and knows no positions.

mod reader;
mod texts;
mod types;

pub use reader::{Reader, UnknownKeys};
pub(crate) use texts::forms;
pub use texts::{Form, Keyed, Text};
pub use types::{AtMost, Map, Port, Stated, Unchecked};

use serde_json::{Value as Json, json};

use crate::yaml::Node;

/// As a field's key: its own fields are read from the same map as its neighbours.
pub const SAME_MAP: &str = "";

pub trait Field: Sized {
    /// None if `node` has another type, which `reader` is then told. A missing or null field is never read.
    fn read(node: &Node, reader: &mut Reader) -> Option<Self>;

    /// The keys that a struct reads, in the order of its declaration.
    fn keys() -> Vec<&'static str> {
        Vec::new()
    }

    /// The JSON Schema of what it reads.
    fn schema() -> Json {
        json!({})
    }
}

/// `schema`, also taking the null by which a later source removes a value.
pub fn or_null(mut schema: Json) -> Json {
    if let Some(of_type) = schema.get_mut("type") {
        *of_type = json!([of_type, "null"]);
    }
    if let Some(choices) = schema.get_mut("enum").and_then(Json::as_array_mut) {
        choices.push(Json::Null);
    }
    schema
}

/// The schema of a struct, from the key, the lines of the comment and the schema of each field.
pub fn struct_schema(fields: Vec<(&str, &[&str], Json)>, unknown: &[UnknownKeys]) -> Json {
    let property = |(key, comment, schema): (&str, &[&str], Json)| {
        let mut schema = or_null(schema);
        schema["description"] = comment.concat().trim().into();
        (key.to_owned(), schema)
    };
    let with_keys = fields.into_iter().filter(|(key, ..)| *key != SAME_MAP);
    let properties: serde_json::Map<_, _> = with_keys.map(property).collect();
    json!({ "type": "object", "additionalProperties": !unknown.contains(&UnknownKeys::Refuse), "properties": properties })
}

/// Declares structs and how they are read: `field: Type = "key"`. A missing field has its type's
/// default. After the struct's name, an [`UnknownKeys`] variant may say what other keys mean.
macro_rules! fields {
    ($(
        $(#[doc = $doc:literal])*
        $visibility:vis struct $name:ident $(: $unknown:ident)? {
            $($(#[doc = $field_doc:literal])* $field:ident: $type:ty = $key:expr),* $(,)?
        }
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Debug, Default)]
        $visibility struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
        }

        impl $crate::fields::Field for $name {
            fn read(node: &$crate::yaml::Node, reader: &mut $crate::fields::Reader) -> Option<Self> {
                reader.expect_map(node)?;
                $(reader.unknown_keys(node, &Self::keys(),  $crate::fields::UnknownKeys::$unknown);)?
                Some(Self { $($field: reader.field(node, $key),)* })
            }

            fn keys() -> Vec<&'static str> {
                let own = |key, inner: fn() -> Vec<_>| if key == $crate::fields::SAME_MAP { inner() } else { vec![key] };
                [$(own($key, <$type as $crate::fields::Field>::keys)),*].concat()
            }

            fn schema() -> serde_json::Value {
                let fields = vec![$(($key, &[$($field_doc),*] as &[&str], <$type as $crate::fields::Field>::schema())),*];
                $crate::fields::struct_schema(fields, &[$($crate::fields::UnknownKeys::$unknown)?])
            }
        }
    )*};
}

pub(crate) use fields;

//! Writing block-style YAML from any serde type.
//!
//! serde_yaml cannot be told to quote `on`, `no` or `1_000`, which Kubernetes would retype.

use std::fmt::{Display, Write};

use serde::ser::{self, Impossible, Serialize};

use super::quoting::{is_literal, write_string};

/// A key longer than 1024 characters needs the explicit `?` form; escapes grow one up to sixfold.
const LONGEST_SIMPLE_KEY: usize = 160;

/// `value` in block style, ending with a line feed.
pub fn to_yaml(value: &impl Serialize) -> String {
    let mut out = String::new();
    write(&mut out, value);
    out
}

/// Appends `value` as a document with its `---` line.
pub fn to_document(out: &mut String, value: &impl Serialize) {
    out.push_str("---\n");
    write(out, value);
}

/// Each value as a document.
pub fn to_documents(values: &[impl Serialize]) -> String {
    let mut out = String::new();
    values.iter().for_each(|value| to_document(&mut out, value));
    out
}

#[expect(clippy::expect_used, reason = "it depends on our own types, never on the input")]
fn write(out: &mut String, value: &impl Serialize) {
    value.serialize(Emitter { out, indent: 0, at: At::Start }).expect("only what JSON can hold is written");
}

/// Where the cursor stands.
#[derive(Clone, Copy, PartialEq)]
enum At {
    /// At the start of the document, or after a list's `- `.
    Start,
    Key,
    AfterColon,
}

/// Writes one value. Its further lines are indented by `indent`.
struct Emitter<'a> {
    out: &'a mut String,
    indent: usize,
    at: At,
}

/// A map or a list. Nothing is written before its first entry, since an empty one is in flow style.
struct Block<'a> {
    emitter: Emitter<'a>,
    is_empty: bool,
}

type Done<T = ()> = Result<T, std::fmt::Error>;

impl<'a> Emitter<'a> {
    fn scalar(self, write: impl FnOnce(&mut String)) -> Done {
        if self.at == At::AfterColon {
            self.out.push(' ');
        }
        write(self.out);
        self.out.push(if self.at == At::Key { ':' } else { '\n' });
        Ok(())
    }

    fn bare(self, value: impl Display) -> Done {
        self.scalar(|out| write!(out, "{value}").unwrap_or_default())
    }

    fn block(self) -> Block<'a> {
        Block { emitter: self, is_empty: true }
    }
}

impl Block<'_> {
    fn next_line(&mut self) {
        let Emitter { out, indent, at } = &mut self.emitter;
        match (std::mem::take(&mut self.is_empty), at) {
            (true, At::AfterColon) => out.push('\n'),
            (true, _) => return,
            (false, _) => {}
        }
        pad(out, *indent);
    }

    fn inner(&mut self, at: At) -> Emitter<'_> {
        Emitter { out: self.emitter.out, indent: self.emitter.indent + 2, at }
    }

    fn close(self, empty: &str) -> Done {
        if self.is_empty { self.emitter.bare(empty) } else { Ok(()) }
    }
}

macro_rules! bare {
    ($($method:ident $type:ty),*) => { $(fn $method(self, value: $type) -> Done { self.bare(value) })* };
}

/// The shapes that none of our types has.
macro_rules! refused {
    ($($method:ident($($argument:ty),*)),*) => {
        $(fn $method(self, $(_: $argument),*) -> Done<Impossible<(), Self::Error>> { Err(std::fmt::Error) })*
    };
}

impl<'a> ser::Serializer for Emitter<'a> {
    type Ok = ();
    type Error = std::fmt::Error;
    type SerializeSeq = Block<'a>;
    type SerializeTuple = Block<'a>;
    type SerializeMap = Block<'a>;
    type SerializeStruct = Block<'a>;
    type SerializeTupleStruct = Impossible<(), Self::Error>;
    type SerializeTupleVariant = Impossible<(), Self::Error>;
    type SerializeStructVariant = Impossible<(), Self::Error>;

    bare!(serialize_bool bool, serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    bare!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);
    refused!(serialize_tuple_struct(&str, usize), serialize_tuple_variant(&str, u32, &str, usize));
    refused!(serialize_struct_variant(&str, u32, &str, usize));

    fn serialize_f32(self, value: f32) -> Done {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Done {
        self.bare(serde_json::Value::from(value))
    }

    fn serialize_char(self, value: char) -> Done {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Done {
        let (indent, is_key) = (self.indent, self.at == At::Key);
        self.scalar(|out| {
            if is_key && text.len() > LONGEST_SIMPLE_KEY {
                out.push_str("? ");
                write_string(out, text);
                out.push('\n');
                pad(out, indent.saturating_sub(2));
            } else if !is_key && is_literal(text) {
                out.push('|');
                for line in text.lines() {
                    out.push('\n');
                    pad(out, if line.is_empty() { 0 } else { indent.max(2) });
                    out.push_str(line);
                }
            } else {
                write_string(out, text);
            }
        })
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Done {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Done {
        self.bare("null")
    }

    fn serialize_unit_struct(self, _: &str) -> Done {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Done {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Done {
        self.collect_map([(variant, value)])
    }

    /// Under a key, the dashes stand in the key's own column, as kubectl writes them.
    fn serialize_seq(self, _: Option<usize>) -> Done<Block<'a>> {
        let indent = if self.at == At::AfterColon { self.indent - 2 } else { self.indent };
        Ok(Self { indent, ..self }.block())
    }

    fn serialize_tuple(self, _: usize) -> Done<Block<'a>> {
        self.serialize_seq(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Done<Block<'a>> {
        Ok(self.block())
    }

    fn serialize_struct(self, _: &str, _: usize) -> Done<Block<'a>> {
        Ok(self.block())
    }
}

impl ser::SerializeSeq for Block<'_> {
    type Ok = ();
    type Error = std::fmt::Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.next_line();
        self.emitter.out.push_str("- ");
        value.serialize(self.inner(At::Start))
    }

    fn end(self) -> Done {
        self.close("[]")
    }
}

impl ser::SerializeTuple for Block<'_> {
    type Ok = ();
    type Error = std::fmt::Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        ser::SerializeSeq::serialize_element(self, value)
    }

    fn end(self) -> Done {
        self.close("[]")
    }
}

impl ser::SerializeMap for Block<'_> {
    type Ok = ();
    type Error = std::fmt::Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.next_line();
        key.serialize(self.inner(At::Key))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value.serialize(self.inner(At::AfterColon))
    }

    fn end(self) -> Done {
        self.close("{}")
    }
}

impl ser::SerializeStruct for Block<'_> {
    type Ok = ();
    type Error = std::fmt::Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Done {
        ser::SerializeMap::serialize_entry(self, key, value)
    }

    fn end(self) -> Done {
        self.close("{}")
    }
}

fn pad(out: &mut String, width: usize) {
    for _ in 0..width / 2 {
        out.push_str("  ");
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    #[test]
    fn what_yaml_1_1_would_retype_is_quoted() {
        for text in
            ["on", "No", "y", "null", "~", "", "1_000", "2024-01-01", "12:30", "0x1f", ".inf", "<<", "="]
        {
            assert_eq!(to_yaml(&json!(text)), format!("\"{text}\"\n"));
        }
    }

    #[test]
    fn another_parser_reads_back_what_was_written() {
        let texts = [
            "a: b",
            "a #b",
            "*.x",
            "a\nb\n",
            " a\n",
            "a\n\n",
            "\n",
            "a\n\n b\n",
            "\u{85}\u{2028}\t\"\\",
            "---\n",
        ];
        let value = json!({"list": [texts, [], {}, [[1, 2.5]], {"a": texts[3], "b": null}], "k".repeat(2000): {"on": true}});
        assert_eq!(serde_yaml::from_str::<Json>(&to_yaml(&value)).unwrap(), value);
    }
}

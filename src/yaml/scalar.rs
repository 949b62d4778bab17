//! The types of unquoted scalars, as Helm and Kubernetes read them (YAML 1.1).

/// One way to write a boolean.
#[derive(Debug)]
pub struct Boolean {
    pub value: bool,
    pub written: &'static str,
}

macro_rules! booleans {
    ($($value:literal: $($written:literal)*;)*) => { [$($(Boolean { value: $value, written: $written }),*),*] };
}

static BOOLEANS: [Boolean; 22] = booleans! {
    true: "true" "True" "TRUE" "yes" "Yes" "YES" "on" "On" "ON" "y" "Y";
    false: "false" "False" "FALSE" "no" "No" "NO" "off" "Off" "OFF" "n" "N";
};

pub enum Scalar {
    Null,
    Bool(&'static Boolean),
    Number,
    Text,
}

pub fn resolve(plain: &str) -> Scalar {
    // Most are words, and too long for a null or a boolean.
    if plain.len() > 5 && plain.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Scalar::Text;
    }
    if matches!(plain, "" | "~" | "null" | "Null" | "NULL") {
        return Scalar::Null;
    }
    if let Some(boolean) = BOOLEANS.iter().find(|boolean| boolean.written.bytes().eq(plain.bytes())) {
        return Scalar::Bool(boolean);
    }
    let is_unbounded = || {
        matches!(plain.trim_start_matches(['+', '-']), ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN")
    };
    if number(plain).is_some() || is_unbounded() { Scalar::Number } else { Scalar::Text }
}

/// The finite number that `plain` spells: `12`, `1_000`, `0x1F`, `0644`, `1e3`.
pub fn number(plain: &str) -> Option<serde_json::Number> {
    if !plain.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return None;
    }
    let text = plain.replace('_', "");
    let digits = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, body) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let integer = u64::from_str_radix(body, radix).ok().filter(|_| !body.starts_with('+'));
    integer
        .and_then(|magnitude| serde_json::Number::from_i128(sign * i128::from(magnitude)))
        .or_else(|| serde_json::Number::from_f64(text.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_go_yaml_reads_them() {
        for (text, value) in
            [("0644", "420"), ("1_000", "1000"), ("-0x1f", "-31"), ("1e3", "1000.0"), ("09", "9.0")]
        {
            assert_eq!(number(text).unwrap().to_string(), value);
        }
        for text in ["1.2.3", "12:30", "2024-01-01", "-", "+inf", "0x"] {
            assert!(matches!(resolve(text), Scalar::Text), "{text}");
        }
    }
}

//! What Kubernetes accepts as a name, and how to say so.

/// The longest DNS label, namespace or label value.
pub const LONGEST_LABEL: usize = 63;
pub const LONGEST_NAME: usize = 253;

pub const LABEL_RULE: &str =
    "use at most 63 lower-case letters, digits and hyphens, with a letter or digit at each end";
pub const NAME_RULE: &str = "use lower-case letters, digits, hyphens and dots, with a letter or \
    digit at each end of each part; at most 63 characters a part and 253 in all";
pub const HOSTNAME_RULE: &str = "write a bare lower-case DNS name such as acme.example.org: no scheme, \
    port, path, space or IP address, and an international name in its xn-- form";

/// Whether `text` is an RFC 1123 label, as a namespace must be.
pub fn is_label(text: &str) -> bool {
    (1..=LONGEST_LABEL).contains(&text.len())
        && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
        && !text.starts_with('-')
        && !text.ends_with('-')
}

/// Whether `text` is an RFC 1123 subdomain, as the name of most objects must be.
pub fn is_name(text: &str) -> bool {
    text.len() <= LONGEST_NAME && text.split('.').all(is_label)
}

/// Whether `text` is a label's value, or the part of a key after its slash.
pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_label(&text.to_ascii_lowercase().replace(['.', '_'], "-"))
}

/// Whether `text` is the key of a label or an annotation.
pub fn is_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').unwrap_or(("a", text));
    is_name(prefix) && !name.is_empty() && is_label_value(name)
}

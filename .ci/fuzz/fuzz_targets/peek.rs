//! The peek at a kind, against the parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if !text.contains('\0') {
        tenantgate::properties::peek_agrees_with_parser(text);
    }
});

//! The kind look-up against the parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if !text.contains('\0') {
        tenantgate::properties::look_agrees_with_parser(text);
    }
});

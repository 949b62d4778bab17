//! `--set`: no panic, and no message that a terminal would act on.
#![no_main]

use tenantgate::{Job, Source};

const REQUEST: &str = "{apiVersion: gateway.cozystack.io/v1alpha1, kind: TenantGateway, \
    metadata: {name: g, namespace: tenant-root}, spec: {apex: example.org}}";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let job = Job::new().input(Source::new("input", REQUEST).unwrap()).set(text);
    if let Err(error) = tenantgate::render(&job) {
        assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n'));
    }
});

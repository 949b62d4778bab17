//! Ingresses in every mode: no panic, and a second render changes nothing.
#![no_main]

use tenantgate::{Change, Job, Source};

const VALUES: &str = "
gateway: {className: envoy}
publishing: {host: example.org, ingressName: edge}
tenantgate:
  gatewayName: web
  issuerRef: {name: ca}
  ingress: {ignoreAnnotations: ['*/auth-*', '*/proxy-*', pathType]}
  tenants:
    edge: {host: example.org, gateway: true}
    blog: {host: blog.example.org, parent: edge, paths: {shop.example.org: [/blog]}}
    docs: {host: docs.example.org, parent: edge, extraHosts: [wiki.example.org], listenerSet: true}
    shop: {host: shop.example.org, parent: edge}";
const MODES: [&str; 3] = ["beside", "switch", "replace"];
const LAYOUTS: [&str; 2] = ["publishing.certificates.solver=http01", "publishing.certificates.solver=dns01"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(input) = Source::new("input", bytes) else { return };
    let kept = Job::new().values(Source::new("values", VALUES).unwrap()).namespace("shop");
    let kept = kept.set(LAYOUTS[bytes.len() % 2]).set("tenantgate.classes.envoy.listenerSets=true");
    let mode = format!("tenantgate.ingress.mode={}", MODES[bytes.len() % 3]);
    let _ = tenantgate::plan(&kept.clone().input(input.clone()), &Change::new().set(&mode));
    let base = kept.set(mode);
    let _ =
        tenantgate::explain_host(&base.clone().input(input.clone()).state(input.clone()), "shop.example.org");
    let Ok(first) = tenantgate::render(&base.clone().input(input)) else { return };
    // What was consumed is missing the second time, so that may rightly differ.
    let text = String::from_utf8_lossy(bytes);
    if !["ClusterValues", "Snapshot", "local-config", "ResourceList"].iter().any(|word| text.contains(word)) {
        let again = base.input(Source::new("output", first.manifests.clone()).unwrap());
        assert_eq!(tenantgate::render(&again).unwrap().manifests, first.manifests);
    }
});

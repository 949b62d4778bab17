//! Applications and ApplicationSets in a small repository: no panic and no endless reading.
//!
//! Run it with an empty `PATH`, so that it spends no time in git, kustomize or helm.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use tempfile::TempDir;

const ROUTE: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec: {parentRefs: [{name: web}], hostnames: [shop.example.org]}";

static REPOSITORY: LazyLock<TempDir> = LazyLock::new(|| {
    let top = TempDir::new().unwrap();
    for (name, text) in [
        (".git/HEAD", "ref: refs/heads/main"),
        ("apps/shop/route.yaml", ROUTE),
        ("apps/blog/nested/route.yaml", ROUTE),
        ("teams/pay/config.json", r#"{"team": {"name": "pay"}, "hosts": ["a", "b"]}"#),
        ("teams/web/config.yaml", "- team: {name: web}"),
    ] {
        let path = top.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    top
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = REPOSITORY.path().join("root.yaml");
    fs::write(&file, bytes).unwrap();
    tenantgate::run_silently(&["tenantgate".into(), "check".into(), "--expand".into(), file.into()]);
});

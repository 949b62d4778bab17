//! Sources of values, their merge, and the `values` command.

use serde_json::{Value as Json, json};

use crate::support::build::*;
use crate::support::{Folder, Outcome, PROGRAM, command, objects, run};
use crate::tenantgate;

fn values(files: &[&str], sets: &[&str]) -> Outcome {
    let folder = Folder::new();
    let files =
        files.iter().enumerate().map(|(n, text)| format!("--values={}", folder.write(&n.to_string(), text)));
    run(command(PROGRAM).arg("values").args(files).args(sets.iter().map(|set| format!("--set={set}"))), "")
}

fn channel(files: &[&str], sets: &[&str]) -> Json {
    objects(&values(files, sets).ok())[0]["_cluster"].take()
}

#[test]
fn an_empty_file_gives_the_defaults() {
    let defaults = channel(&[""], &[]);
    for (key, value) in [
        ("gateway-enabled", "false"),
        ("gateway-class-name", "cilium"),
        ("gateway-edge-classes", ""),
        ("solver", "http01"),
    ] {
        assert_eq!(defaults[key], value);
    }
    assert_eq!(defaults["gateway-attached-namespaces"].as_str().unwrap().split(',').count(), 11);
    assert_eq!((defaults.get("root-host"), defaults.get("wildcard-secret-name")), (None, None));
}

#[test]
fn all_five_sources_say_the_same() {
    let platform = "{gateway: {enabled: on, edgeTerminatedClasses: [' envoy', ''], className: envoy}}";
    let expected = channel(&[platform], &[]);
    assert_eq!(
        (&expected["gateway-enabled"], &expected["gateway-edge-classes"]),
        (&json!("true"), &json!("envoy"))
    );
    let others = [
        "_cluster: {gateway-enabled: 'True', gateway-edge-classes: 'envoy, ', gateway-class-name: ' envoy'}"
            .to_owned(),
        object("v1", "Secret", "any", &format!("stringData: {{values.yaml: \"{platform}\"}}")),
        object(
            "cozystack.io/v1alpha1",
            "Package",
            "p",
            &format!("spec: {{components: {{platform: {{values: {platform}}}}}}}"),
        ),
        object("tenantgate/v1alpha1", "ClusterValues", "c", &format!("spec: {{values: {platform}}}")),
        values(&[platform], &[]).ok(),
    ];
    for other in others {
        assert_eq!(channel(&[&other], &[]), expected, "{other}");
    }
}

#[test]
fn later_sources_win_and_null_removes() {
    let first = "gateway: {className: a, tenantSelectableClasses: ['x,y']}\npublishing: {certificates: {solver: dns01}}";
    let merged = channel(
        &[first, "_cluster: {gateway-class-name: b}\npublishing: null"],
        &["gateway.tenantSelectableClasses={c,d}", "gateway.tenantSelectableClasses[1]=e"],
    );
    assert_eq!(
        [&merged["gateway-class-name"], &merged["gateway-tenant-classes"], &merged["solver"]],
        ["b", "c,e", "http01"]
    );
}

#[test]
fn the_wildcard_default_comes_after_the_merge() {
    let name = |set| {
        channel(&["publishing: {certificates: {wildcard: true}}"], &[set])
            .get("wildcard-secret-name")
            .cloned()
    };
    assert_eq!(name("_cluster.solver=dns01"), Some(json!("cozystack-wildcard-tls")));
    assert_eq!(name("_cluster.solver=dns01,gateway.enabled=true"), None);
    assert_eq!(name("_cluster.solver=http01"), None);
}

#[test]
fn a_class_must_be_a_string_that_is_not_blank() {
    for bad in ["0", "false", "off", "[a]", "1.5"] {
        values(&[&format!("gateway: {{className: {bad}}}")], &[]).fails(1, "error[non-string-class]");
    }
    values(&["gateway: {className: '  '}"], &[]).fails(1, "error[blank-class]");
    values(&["_cluster: {gateway-edge-classes: ['a,b']}"], &[])
        .fails(1, "_cluster.gateway-edge-classes has the entry \"a,b\"");
    assert!(values(&["gateway: {className: 'on'}"], &[]).ok().contains("gateway-class-name: \"on\""));
}

#[test]
fn what_is_not_values_is_refused() {
    values(&["- a"], &[]).fails(1, "must be a map");
    values(&["gateway: true"], &[]).fails(1, "gateway must be a map");
    values(&[&request("")], &[]).fails(1, "was given as values and holds none");
    values(&["gateway: {className: a}\n_cluster: {gateway-class-name: b}"], &[]).fails(1, "they differ");
    values(&["gateway:\n  className: a\n  className: b"], &[]).fails(2, ":3: duplicate key \"className\"");
    values(&[], &["gateway.className"]).fails(2, "has no value");
}

#[test]
fn the_environment_stands_in_for_the_flags() {
    let folder = Folder::new();
    let input = object("gateway.cozystack.io/v1alpha1", "TenantGateway", "cozystack", "");
    let mut filter = command(PROGRAM);
    filter
        .env("TENANTGATE_VALUES", folder.write("v", "_namespace: {host: acme.example.org}"))
        .env("TENANTGATE_NAMESPACE", "tenant-acme");
    filter.env(
        "TENANTGATE_STATE",
        folder.write("s", route("tenant-acme/www", "tenant-acme", "www.acme.example.org")),
    );
    assert!(
        run(&mut filter, input).ok().contains("name: cozystack-www-9e0b0ba7-tls\n  namespace: tenant-acme")
    );
}

#[test]
fn carriers_must_agree_and_set_overlays_them() {
    let carrier = |solver| {
        object(
            "tenantgate/v1alpha1",
            "ClusterValues",
            "c",
            &format!("spec: {{values: {{_cluster: {{solver: {solver}}}}}}}"),
        )
    };
    tenantgate(&[], carrier("dns01") + &carrier("http01") + &request("")).fails(1, "carriers disagree");
    let output = tenantgate(
        &["--set", "gateway.className=envoy"],
        carrier("dns01") + &carrier("dns01") + &request(""),
    )
    .ok();
    assert!(output.contains("cert-mode: dns01") && output.contains("gatewayClassName: envoy"));
}

#[test]
fn a_fault_inside_a_secret_has_its_line_and_shows_no_text() {
    let secret = object(
        "v1",
        "Secret",
        "tenant-acme/cozystack-values",
        "stringData:\n  values.yaml: |\n    _cluster:\n      token: hunter2\n      solver: nope # hunter2",
    );
    let outcome = tenantgate(&[], secret + &request(""));
    outcome.fails(1, "<stdin>:9");
    assert!(!outcome.stderr.contains("hunter2"));
}

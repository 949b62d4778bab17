//! `--output-dir`: failure stays with one tenant.

use crate::support::Folder;
use crate::support::build::*;
use crate::with_values;

fn files(folder: &Folder) -> Vec<String> {
    let mut names: Vec<_> = std::fs::read_dir(folder.path("out"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn owner(name: &str, class: &str) -> String {
    tenant(&format!("tenant-root/{name}"), &format!("gateway: true, gatewayClass: {class}"))
}

#[test]
fn a_refused_tenant_keeps_its_file_and_only_a_clean_run_removes_any() {
    let folder = Folder::new();
    let render = |input: String| {
        with_values(
            &["--output-dir", &folder.path("out"), "--set", MODES[2].1, "--retire", "*"],
            input + &tls_secret("tenant-root/wildcard-tls"),
        )
    };
    folder.write("out/tenant-mine.yaml", "# by hand\n");
    assert_eq!(render(owner("a", "envoy") + &owner("b", "envoy") + &owner("c", "envoy")).ok(), "");
    let before = folder.read("out/tenant-b.yaml");
    assert!(before.contains("kind: Gateway") && !before.contains(KEY));

    render(owner("a", "edge-tunnel") + &owner("b", "internal")).fails(1, "class-not-selectable");
    assert!(folder.read("out/tenant-a.yaml").contains("cert-mode: edge"));
    assert_eq!(folder.read("out/tenant-b.yaml"), before);
    assert_eq!(files(&folder), ["tenant-a.yaml", "tenant-b.yaml", "tenant-c.yaml", "tenant-mine.yaml"]);

    render(owner("a", "envoy") + &tenant("tenant-root/b", "")).ok();
    assert_eq!(files(&folder), ["tenant-a.yaml", "tenant-mine.yaml"]);
}

#[test]
fn nothing_is_written_outside_or_over_what_is_not_ours() {
    let folder = Folder::new();
    let render = |input: &str| with_values(&["--output-dir", &folder.path("out")], input);
    folder.write("out/tenant-acme.yaml", "# by hand\n");
    render(&request("")).fails(2, "was not written by tenantgate");
    render(&request("").replace("tenant-acme", "../escaped")).fails(1, "invalid-name");
    render(&owner("a", "envoy").replace("tenant-root", "../escaped")).fails(1, "invalid-name");
    render("").fails(2, "the input is empty");
    assert_eq!(
        (files(&folder), folder.read("out/tenant-acme.yaml")),
        (vec!["tenant-acme.yaml".into()], "# by hand\n".into())
    );
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn a_denied_warning_or_a_shared_error_holds_back_only_those_it_touches() {
    for arguments in [["--deny", "no-hostnames"], ["--set", "_cluster.solver=x"]] {
        let folder = Folder::new();
        let input = owner("a", "envoy") + &owner("b", "edge-tunnel") + &owner("c", "envoy");
        with_values(&[&["--output-dir", &folder.path("out")], &arguments[..]].concat(), input)
            .fails(1, "error[");
        assert_eq!(files(&folder), ["tenant-b.yaml"]);
    }
}

//! What users stored with each release is still read whole.

use serde_json::{Value as Json, json};

use crate::compare::{assert_same_policies, still_holds};
use crate::release::{Release, V1, V2};
use crate::support::{Folder, id, objects};

/// Asserts that rendering each of the stored `inputs` gives the stored file `expected`, byte for byte.
#[track_caller]
fn assert_renders(release: Release, options: &str, inputs: &[&str], expected: &str) {
    for input in inputs {
        let output = release.run(options, &release.stored(input)).ok();
        assert_eq!(output, release.stored(expected), "{}: {input} to {expected}", release.folder);
    }
}

#[test]
fn each_stream_is_still_written_and_moves_to_every_other_mode() {
    let platforms = [
        (V1, "input.yaml", "streams/", ""),
        (V2, "input.yaml", "streams/", ""),
        (V2, "application.yaml", "streams/application-", "-n team-web"),
    ];
    for (release, input, prefix, options) in platforms {
        let streams = release.modes().map(|(mode, _)| format!("{prefix}{mode}.yaml"));
        let inputs: Vec<&str> = streams.iter().map(String::as_str).chain([input]).collect();
        for ((_, set), expected) in release.modes().iter().zip(&streams) {
            assert_renders(release, &format!("-f values.yaml --set {set} {options}"), &inputs, expected);
        }
    }
}

#[test]
fn the_streams_of_other_settings_are_still_written() {
    let own_issuer = "--set tenantgate.issuerRef=null,tenantgate.isolation=false";
    let streams = [
        (V1, "--emit all", "input.yaml", "streams/emit-all.yaml"),
        (V2, own_issuer, "request.yaml", "streams/own-issuer.yaml"),
    ];
    for (release, options, input, stream) in streams {
        assert_renders(release, &format!("-f values.yaml {options}"), &[input, stream], stream);
    }
}

#[test]
fn the_printed_channel_is_still_values() {
    for release in [V1, V2] {
        let (old, new) = (objects(&release.stored("channel.yaml")), release.printed("values -f values.yaml"));
        assert!(still_holds(&old[0], &new[0]), "{}: {:#}", release.folder, new[0]);
        assert_renders(release, "-f channel.yaml", &["input.yaml"], "streams/http01.yaml");
    }
}

/// `init` may print more in a later release, so the two files are compared by what they mean.
#[test]
fn the_values_from_init_still_give_their_tenants() {
    let init = "init --host example.org --class traefik --issuer corp-ca --tenant team-a --tenant team-b";
    let folder = Folder::new();
    let tenant = |name: &str| {
        json!({
            "namespace": name, "apex": format!("{name}.example.org"), "gateway": format!("{name}/web"),
            "gatewayClassName": "traefik", "certMode": "http01", "refused": null,
        })
    };
    for values in ["init.yaml".to_owned(), folder.write("today.yaml", V2.run(init, "").ok())] {
        let report = &V2.printed(&format!("explain -f {values} -o json"))[0];
        let expected = json!({ "tenants": [tenant("team-a"), tenant("team-b")] });
        assert!(still_holds(&expected, report), "{values}: {report:#}");
        assert_eq!(
            V2.printed(&format!("values -f {values}"))[0]["tenantgate"]["issuerRef"]["name"],
            "corp-ca"
        );
    }
}

#[test]
fn an_output_folder_is_recognised_as_ours() {
    /// Renders over a copy of the stored folder, which must leave the files as they are.
    fn render_over(release: Release, names: &[&str]) -> (Folder, String) {
        let folder = Folder::new();
        for name in names {
            folder.write(name, release.stored(&format!("folder/{name}")));
        }
        let render = format!("-f values.yaml --output-dir {}", folder.path(""));
        release.run(&render, &release.stored("input.yaml")).ok();
        for name in names {
            assert_eq!(folder.read(name), release.stored(&format!("folder/{name}")));
        }
        (folder, render)
    }

    // A file is removed with its tenant's Gateway only if tenantgate knows the file as its own.
    let (folder, render) = render_over(V1, &["tenant-acme.yaml", "tenant-globex.yaml", "tenant-root.yaml"]);
    V1.run(&render, &V1.stored("input.yaml").replace("gateway: true, gatewayClass: envoy, ", "")).ok();
    assert!(!std::fs::exists(folder.path("tenant-globex.yaml")).unwrap());

    // With an empty input, a file is removed only if its header says that it came from the registry.
    let names = ["team-pay.yaml", "team-web.yaml"];
    let (folder, render) = render_over(V2, &names);
    V2.run(&format!("{render} --set tenantgate.tenants.team-web=null"), "").ok();
    assert_eq!(names.map(|name| std::fs::exists(folder.path(name)).unwrap()), [true, false]);
}

#[test]
fn a_snapshot_still_gives_its_routes_and_tenants() {
    for (release, tenant) in [(V1, "tenant-acme"), (V2, "team-pay")] {
        let file = release.stored(&format!("folder/{tenant}.yaml"));
        let render = |state: &str| {
            objects(&release.run(&format!("-f values.yaml --tenant {tenant} {state}"), &file).ok())
        };
        assert_eq!(render("--state snapshot.yaml"), objects(&file));
        assert_ne!(render(""), objects(&file));
    }
}

/// The reports of the next test show that the snapshot's other kinds are read as well.
#[test]
fn a_snapshot_that_counts_its_objects_is_refused_without_the_last() {
    let (whole, folder) = (V2.stored("snapshot.yaml"), Folder::new());
    let status = |snapshot: &str| {
        V2.run(&format!("check -f values.yaml --state {}", folder.write("state.yaml", snapshot)), "").status
    };
    assert_eq!([status(&whole), status(&whole[..whole.rfind("---\n").unwrap()])], [0, 2]);
}

#[test]
fn the_json_reports_keep_every_field() {
    let reports = [
        (V1, "check", "check -f values.yaml input.yaml"),
        (V1, "explain", "explain -f values.yaml input.yaml --host shop.acme.example.org"),
        (V1, "plan", "plan -f values.yaml input.yaml --move tenant-acme=edge-tunnel"),
        (V1, "rules", "rules blank-class"),
        // Version 2 wrongly calls the Secret of team-web's ListenerSet a leftover. The next two reports
        // allow that warning, so that later builds are not held to the mistake.
        (V2, "check", "check -f values.yaml --state snapshot.yaml late-routes.yaml --allow leftover-secret"),
        (
            V2,
            "explain",
            "explain -f values.yaml --state snapshot.yaml --tenant team-web \
             --host www.team-web.example.org --allow leftover-secret",
        ),
        (
            V2,
            "explain-live",
            "explain -f values.yaml --state snapshot.yaml late-routes.yaml --tenant team-pay \
             --host late.pay.example.org",
        ),
        (V2, "plan", "plan -f values.yaml input.yaml repository --to-input late-routes.yaml"),
        (
            V2,
            "plan-live",
            "plan -f values.yaml --state snapshot.yaml --to-set tenantgate.tenants.team-pay.hostnames=null",
        ),
        (V2, "rules", "rules gateway-stale"),
    ];
    for (release, name, arguments) in reports {
        let old = &objects(&release.stored(&format!("reports/{name}.json")))[0];
        let new = &release.printed(&format!("{arguments} -o json"))[0];
        assert!(still_holds(old, new), "{}: {name} no longer says all that it did:\n{new:#}", release.folder);
    }
}

#[test]
fn a_flux_entry_is_still_fresh() {
    for release in [V1, V2] {
        for chart in ["platform", "tenant"] {
            let check = format!("flux -f values.yaml --check --release flux/{chart}-release.yaml");
            release.run(&check, &release.stored(&format!("flux/{chart}-chart.yaml"))).ok();
        }
    }
}

/// The real-tool tests show that an API server takes today's policies in place of the stored ones.
#[test]
fn the_policies_keep_their_names_actions_and_kinds() {
    let mut stored = objects(&V2.stored("policy.yaml"));
    let ids: Vec<String> = stored.iter().map(id).collect();
    assert_eq!(
        ids,
        ["ValidatingAdmissionPolicy /tenantgate", "ValidatingAdmissionPolicyBinding /tenantgate"]
    );
    assert_same_policies(&stored, &V2.printed("policy -f values.yaml"));
    for action in ["Deny", "Warn", "Audit"] {
        stored[1]["spec"]["validationActions"] = Json::from([action]);
        assert_same_policies(&stored, &V2.printed(&format!("policy -f values.yaml --action {action}")));
    }
}

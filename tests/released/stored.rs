//! What users stored with each release is still read whole.

use serde_json::{Value as Json, json};

use crate::compare::{assert_same_policies, still_holds};
use crate::folder::{Files, RenderedFolder, stored_files};
use crate::migration::migrated;
use crate::release::{Release, V1, V2, V3};
use crate::support::{Folder, objects};

/// Asserts that rendering each of the stored `inputs` gives the stored file `expected`, byte for byte, once
/// that is [`migrated`].
#[track_caller]
fn assert_renders(release: Release, options: &str, inputs: &[&str], expected: &str) {
    for input in inputs {
        let output = release.run(options, &release.stored(input)).ok();
        assert_eq!(output, migrated(&release.stored(expected)), "{}: {input} to {expected}", release.folder);
    }
}

#[test]
fn each_stream_is_still_written_and_moves_to_every_other_mode() {
    let platforms = [
        (V1, "input.yaml", "streams/", ""),
        (V2, "input.yaml", "streams/", ""),
        (V2, "application.yaml", "streams/application-", "-n team-web"),
        (V3, "input.yaml", "streams/", ""),
        (V3, "application.yaml", "streams/application-", "-n team-web"),
    ];
    for (release, input, prefix, options) in platforms {
        let streams = release.modes().map(|(mode, _)| format!("{prefix}{mode}.yaml"));
        let inputs: Vec<&str> = streams.iter().map(String::as_str).chain([input]).collect();
        for ((_, set), expected) in release.modes().iter().zip(&streams) {
            assert_renders(
                release,
                &format!("-f values.yaml --set {set} {options} --warn passthrough-overlaps-wildcard"),
                &inputs,
                expected,
            );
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

/// Those releases needed both settings stated. They are now the defaults for registered tenants.
#[test]
fn the_stored_streams_need_neither_isolation_nor_a_grant_stated() {
    for release in [V2, V3] {
        for (mode, set) in release.modes() {
            let options =
                format!("-f values.yaml --set {set},tenantgate.isolation=null,tenantgate.shareWildcard=null");
            assert_renders(release, &options, &["input.yaml"], &format!("streams/{mode}.yaml"));
        }
    }
}

#[test]
fn the_printed_channel_is_still_values() {
    for release in [V1, V2, V3] {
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
    let today = folder.write("today.yaml", V3.run(init, "").ok());
    for (release, values) in [(V2, "init.yaml"), (V3, "init.yaml"), (V3, &today)] {
        let report = &release.printed(&format!("explain -f {values} -o json"))[0];
        let expected = json!({ "tenants": [tenant("team-a"), tenant("team-b")] });
        assert!(still_holds(&expected, report), "{values}: {report:#}");
        assert_eq!(
            release.printed(&format!("values -f {values}"))[0]["tenantgate"]["issuerRef"]["name"],
            "corp-ca"
        );
    }
}

/// `init --from` may print more too, so its values are compared by the folder that they give.
#[test]
fn the_values_from_init_from_still_give_their_gateways() {
    let folder = Folder::new();
    let today = folder.write("today.yaml", V3.run("init --from moved-in/snapshot.yaml", "").ok());
    let stored = stored_files(V3, "moved-in/folder");
    for values in ["moved-in/values.yaml", &today] {
        let output = RenderedFolder::holding(&Files::new());
        output.render(V3, &format!("-f {values} --state moved-in/snapshot.yaml"), "").ok();
        assert_eq!(output.files(), stored, "{values}");
    }
}

#[test]
fn an_output_folder_is_recognised_as_ours() {
    /// Renders over a copy of the stored folder, which must only migrate the files.
    fn render_over(release: Release) -> RenderedFolder {
        let stored = stored_files(release, "folder");
        let folder = RenderedFolder::holding(&stored);
        folder.render(release, "-f values.yaml", &release.stored("input.yaml")).ok();
        let expected = Files::from_iter(stored.into_iter().map(|(name, text)| (name, migrated(&text))));
        assert_eq!(folder.files(), expected, "{}", release.folder);
        folder
    }

    // A file is removed with its tenant's Gateway only if tenantgate knows the file as its own.
    let folder = render_over(V1);
    let input = V1.stored("input.yaml").replace("gateway: true, gatewayClass: envoy, ", "");
    folder.render(V1, "-f values.yaml --retire *", &input).ok();
    assert_eq!(Vec::from_iter(folder.files().into_keys()), ["tenant-acme.yaml", "tenant-root.yaml"]);

    // With an empty input, a file is removed only if its header says that it came from the registry.
    for release in [V2, V3] {
        let folder = render_over(release);
        folder.render(release, "-f values.yaml --set tenantgate.tenants.team-web=null --retire *", "").ok();
        assert_eq!(Vec::from_iter(folder.files().into_keys()), ["team-pay.yaml"]);
    }
}

#[test]
fn a_snapshot_still_gives_its_routes_and_tenants() {
    for (release, tenant) in [(V1, "tenant-acme"), (V2, "team-pay"), (V3, "team-pay")] {
        let file = release.stored(&format!("folder/{tenant}.yaml"));
        let render = |state: &str| {
            objects(&release.run(&format!("-f values.yaml --tenant {tenant} {state}"), &file).ok())
        };
        assert_eq!(render("--state snapshot.yaml"), objects(&migrated(&file)));
        assert_ne!(render(""), objects(&migrated(&file)));
    }
}

/// The reports of the next test show that the snapshot's other kinds are read as well.
#[test]
fn a_snapshot_that_counts_its_objects_is_refused_without_the_last() {
    for release in [V2, V3] {
        let (whole, folder) = (release.stored("snapshot.yaml"), Folder::new());
        let status = |snapshot: &str| {
            let state = folder.write("state.yaml", snapshot);
            release.run(&format!("check -f values.yaml --state {state}"), "").status
        };
        assert_eq!([status(&whole), status(&whole[..whole.rfind("---\n").unwrap()])], [0, 2]);
    }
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
        (V3, "check", "check -f values.yaml --state snapshot.yaml loop.yaml repository --deny redirect-loop"),
        (
            V3,
            "explain",
            "explain -f values.yaml --state snapshot.yaml --tenant team-pay --host brand.example",
        ),
        (
            V3,
            "plan",
            "plan -f values.yaml --state snapshot.yaml --wait-for-certificates --tenant team-pay \
             --to-set publishing.certificates.solver=dns01",
        ),
        (V3, "plan-loop", "plan -f values.yaml input.yaml --to-input loop.yaml"),
        (V3, "plan-unread", "plan repository --base ./earlier"),
        (V3, "rules", "rules move-waits"),
    ];
    for (release, name, arguments) in reports {
        let old = &objects(&release.stored(&format!("reports/{name}.json")))[0];
        // That option is the upgrade step for a program that expects warnings.
        let warn = if name == "rules" { "" } else { " --warn all" };
        let outcome = release.run(&format!("{arguments} -o json{warn}"), "");
        let had_error = still_holds(&json!({ "findings": [{ "severity": "error" }] }), old);
        assert_eq!(outcome.status, i32::from(had_error), "{}: {name}: {outcome:#?}", release.folder);
        let new = &objects(&outcome.stdout)[0];
        assert!(still_holds(old, new), "{}: {name} no longer says all that it did:\n{new:#}", release.folder);
    }
}

#[test]
fn a_flux_entry_is_still_fresh_or_is_migrated_with_no_state() {
    for release in [V1, V2, V3] {
        for chart in ["platform", "tenant"] {
            let (stored, folder) = (release.stored(&format!("flux/{chart}-release.yaml")), Folder::new());
            let path = folder.write("release.yaml", &stored);
            let flux = |options: &str| {
                let arguments = format!("flux -f values.yaml {options} --release {path}");
                release.run(&arguments, &release.stored(&format!("flux/{chart}-chart.yaml")))
            };
            assert_eq!(flux("--check").status, i32::from(migrated(&stored) != stored));
            flux("").ok();
            assert_eq!(folder.read("release.yaml"), migrated(&stored), "{}: {chart}", release.folder);
        }
    }
}

/// The real-tool tests show that an API server takes today's policies in place of the stored ones.
#[test]
fn the_policies_keep_their_names_actions_and_kinds() {
    for release in [V2, V3] {
        let mut stored = objects(&release.stored("policy.yaml"));
        assert_same_policies(&stored, &release.printed("policy -f values.yaml"));
        for action in ["Deny", "Warn", "Audit"] {
            stored[1]["spec"]["validationActions"] = Json::from([action]);
            let today = release.printed(&format!("policy -f values.yaml --action {action}"));
            assert_same_policies(&stored, &today);
        }
    }
}

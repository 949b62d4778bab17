//! Arguments, streams and exit status.

use std::process::Stdio;

use crate::support::build::*;
use crate::support::{Folder, PROGRAM, command, each, objects, run};
use crate::{PLATFORM, tenantgate, with_values};

#[test]
fn a_folder_is_read_in_order_without_its_values_or_hidden_files() {
    let folder = Folder::new();
    for name in ["b.yml", "a/z.yaml", "c.json"] {
        folder.write(name, format!("{{\"apiVersion\": \"v1\", \"kind\": \"{name}\"}}"));
    }
    for name in ["notes.txt", ".github/ci.yaml", "values.yaml"] {
        folder.write(name, VALUES);
    }
    let output = tenantgate(&["render", "-f", &folder.path("values.yaml"), &folder.path("")], "").ok();
    assert_eq!(each(&objects(&output).into(), "kind"), ["a/z.yaml", "b.yml", "c.json"]);
}

#[test]
fn wrong_usage_is_status_2() {
    tenantgate(&["-f", "absent.yaml"], "").fails(2, "cannot read absent.yaml");
    tenantgate(&["-f", "-"], "").fails(2, "needed twice");
    tenantgate(&["render", "charts/platform/values.schema.json"], "").fails(2, "neither apiVersion nor kind");
    tenantgate(&["--deny", "nonsense"], "").fails(2, "not a finding code");
    tenantgate(&["--allow", "blank-class"], "").fails(2, "is always an error");
    tenantgate(&["plan"], "").fails(2, "--to");
    tenantgate(&[&["render", "--tenant", "tenant-acne"], &PLATFORM[..]].concat(), "")
        .fails(2, "did you mean tenant-acme?");
}

#[test]
fn a_check_of_what_a_failed_command_printed_does_not_pass() {
    tenantgate(&["check"], "").fails(2, "stdin is empty");
    tenantgate(&["check", "-"], "\n").fails(2, "stdin is empty");
    assert!(tenantgate(&["check", "-f", "fixtures/harm/teams/values.yaml"], "").ok().contains("0 errors"));
    assert!(tenantgate(&["check"], namespace("shop", "")).ok().contains("0 errors"));
}

#[test]
fn the_report_is_written_on_success_and_on_refusal() {
    let folder = Folder::new();
    for (spec, deny, status, code) in [
        ("", "leftover-secret", 0, "no-hostnames"),
        ("", "warnings", 1, "no-hostnames"),
        ("gatewayClassName: x", "warnings", 1, "class-not-selectable"),
    ] {
        let outcome = with_values(&["--report", &folder.path("report.json"), "--deny", deny], request(spec));
        assert_eq!((outcome.status, outcome.stdout.is_empty()), (status, status == 1));
        assert_eq!(each(&objects(&folder.read("report.json"))[0]["findings"], "code"), [code]);
    }
    with_values(&["--report", &folder.path("absent/report.json")], request("")).fails(2, "cannot write");
}

#[test]
fn a_closed_pipe_fails_a_render_and_ends_a_report_quietly() {
    for (name, status) in [("render", 2), ("explain", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            command(PROGRAM).arg(name).args(PLATFORM).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.is_empty()), (Some(status), status == 0));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_on_stdin_gets_help() {
    let terminal = std::fs::OpenOptions::new().read(true).write(true).open("/dev/ptmx").unwrap();
    let output = command(PROGRAM).arg("check").stdin(terminal).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stdout).contains("Usage: tenantgate check"));
}

#[test]
fn colour_is_for_terminals_and_no_color_holds() {
    let has_colour = |variables: &[&str]| {
        let outcome =
            run(command(PROGRAM).arg("check").envs(variables.iter().map(|name| (name, "1"))), request(""));
        outcome.stdout.contains('\x1b')
    };
    assert_eq!(
        [has_colour(&[]), has_colour(&["CLICOLOR_FORCE"]), has_colour(&["CLICOLOR_FORCE", "NO_COLOR"])],
        [false, true, false]
    );
}

#[test]
fn each_command_is_documented_with_examples() {
    let (manual, completions) =
        (tenantgate(&["man"], "").ok(), tenantgate(&["completions", "bash"], "").ok());
    for name in [
        "render",
        "values",
        "init",
        "policy",
        "schema",
        "check",
        "explain",
        "plan",
        "expand",
        "flux",
        "snapshot",
        "plugin",
        "rules",
        "completions",
        "man",
    ] {
        assert!(tenantgate(&[name, "--help"], "").ok().contains("Examples:"), "{name}");
        assert!(
            manual.contains(&format!("TENANTGATE {}", name.to_uppercase()))
                && completions.contains(&format!("tenantgate,{name})")),
            "{name}"
        );
    }
    assert_eq!(tenantgate(&["--version"], "").ok(), format!("tenantgate {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn only_the_plugins_entry_point_answers_a_failure_with_a_document() {
    for (argument, input, reason) in [
        ("--emit=all", request(""), "values-missing"),
        ("--emit=all", "[".into(), "not valid YAML"),
        ("--bogus", String::new(), "--bogus"),
    ] {
        let document = &objects(&tenantgate(&["--helm4-plugin", argument], input).ok())[0];
        assert!(
            document["kind"].is_array() && document["metadata"]["annotations"].to_string().contains(reason),
            "{document}"
        );
    }
    assert!(tenantgate(&["--helm4-plugin"], "").ok().starts_with('#'));
    run(command(PROGRAM).env("HELM_PLUGIN_NAME", "tenantgate"), request("")).fails(1, "values-missing");
}

#[test]
fn the_plugin_installs_twice_and_spares_another_of_its_name() {
    let folder = Folder::new();
    let plugin =
        |action| run(command(PROGRAM).args(["plugin", action]).env("HELM_PLUGINS", folder.path("")), "");
    for action in ["install", "install", "uninstall", "uninstall"] {
        plugin(action).ok();
        assert_eq!(std::fs::exists(folder.path("tenantgate")).unwrap(), action == "install");
    }
    folder.write("tenantgate/plugin.yaml", "name: tenantgate");
    plugin("install").fails(2, "did not install");
    plugin("uninstall").fails(2, "did not install");
}

#[test]
fn a_path_in_place_of_a_command_gets_a_hint() {
    for arguments in [&["fixtures"][..], &["-f", "fixtures/teams/values.yaml", "fixtures/teams/routes.yaml"]]
    {
        tenantgate(arguments, "").fails(2, "name a command first");
    }
}

#[test]
fn a_file_of_options_is_read_only_if_it_is_named() {
    let folder = Folder::new();
    let input = "fixtures/cases/class-edge-misspelt";
    let saved =
        format!("\u{feff}# shared with CI\r\n-f  '{input}/values.yaml'\r\n\r\n  --deny=warnings \r\n");
    let check = |options: &str| tenantgate(&["check", &format!("{input}/input.yaml"), options], "");
    let denied = check(&format!("@{}", folder.write("options", saved)));
    assert!(denied.status == 1 && denied.stdout.contains("error[edge-class-unknown]"), "{denied:#?}");
    check("@absent").fails(2, "cannot read the options in absent");
    let nested = folder.write("nested", format!("@{}", folder.path("options")));
    check(&format!("@{nested}")).fails(2, "cannot read @");
}

//! `--report` and `--output-dir` write no file that is read, lose no other file, and leave no stale report.
#![cfg(unix)]

use crate::support::build::{VALUES, request};
use crate::support::{Folder, Outcome, PROGRAM, command, run};

/// With values, an input in a folder, and a few other files.
fn project() -> Folder {
    let folder = Folder::new();
    folder.write("values.yaml", VALUES);
    folder.write("in/acme.yaml", request(""));
    folder.write("notes.json", r#"{"version": 1, "findings": [], "mine": true}"#);
    folder.write("empty.yaml", "");
    folder
}

/// Runs a shell line, in which `tg` is the program.
fn shell(folder: &Folder, line: &str) -> Outcome {
    let script = format!("tg() {{ \"$0\" \"$@\"; }}; {line}");
    run(command("sh").args(["-c", &script, PROGRAM]).current_dir(folder.path("")), "")
}

fn contents(folder: &Folder) -> String {
    shell(folder, "find . -type f | sort | xargs cksum").ok()
}

#[test]
fn a_file_that_is_named_for_reading_is_never_the_report() {
    let folder = project();
    shell(&folder, "ln -s empty.yaml soft; ln empty.yaml hard").ok();
    let before = contents(&folder);
    for line in [
        "tg check -f empty.yaml in",
        "tg render -f values.yaml --state empty.yaml in",
        "tg explain -f values.yaml in empty.yaml",
        "tg check -f values.yaml --template empty.yaml in",
        "tg plan -f values.yaml --to empty.yaml in",
        "tg plan -f values.yaml --to-input empty.yaml in",
        "tg flux -f values.yaml --release empty.yaml in",
        "export TENANTGATE_VALUES=values.yaml:empty.yaml; tg check in",
        "export TENANTGATE_STATE=empty.yaml; tg check in",
    ] {
        for report in ["empty.yaml", "in/../empty.yaml", "$PWD/empty.yaml", "soft", "hard"] {
            shell(&folder, &format!("{line} --report {report}")).fails(2, "which this command reads");
        }
    }
    assert_eq!(contents(&folder), before);
}

#[test]
fn only_a_report_or_an_empty_file_is_replaced() {
    let folder = project();
    shell(&folder, "tg render -f values.yaml --output-dir out in").ok();
    let before = contents(&folder);
    for line in [
        "tg check -f values.yaml in --report in/acme.yaml",
        "tg check -f values.yaml --report in/acme.yaml <in/acme.yaml",
        "tg check -f values.yaml in --report notes.json",
        "tg render -f values.yaml in --output-dir out --report out/tenant-acme.yaml",
    ] {
        shell(&folder, line).fails(2, "which is no report");
    }
    shell(&folder, "tg check --report notes.json --no-such-option").fails(2, "unexpected argument");
    assert_eq!(contents(&folder), before);

    for report in ["empty.yaml", "in/report.json", "in/report.json"] {
        shell(&folder, &format!("tg check -f values.yaml in --report {report}")).ok();
        assert!(folder.read(report).contains("no-hostnames"));
    }
    shell(&folder, "echo earlier >log; tg check -f values.yaml in --report /dev/stderr 2>>log").ok();
    assert!(folder.read("log").starts_with("earlier\n{"));
}

#[test]
fn no_report_stays_after_status_2() {
    let folder = project();
    for line in [
        "tg check -f absent.yaml in --report r.json",
        "tg check -f values.yaml in --report r.json --no-such-option",
        "tg check -f values.yaml in --deny no-such-code --report=r.json",
        "tg render -f values.yaml in --report r.json >/dev/full",
        "tg render -f values.yaml in --report r.json --output-dir values.yaml/out",
    ] {
        shell(&folder, "tg check -f values.yaml in --report r.json; tg check --report r.json --help").ok();
        assert!(folder.read("r.json").contains("findings"));
        assert_eq!(shell(&folder, line).status, 2, "{line}");
        assert!(!std::fs::exists(folder.path("r.json")).unwrap(), "{line}");
    }
}

#[test]
fn the_output_folder_replaces_no_file_that_is_read() {
    let folder = project();
    let render = "tg render -f values.yaml --output-dir out --set gateway.className=envoy";
    shell(&folder, "tg render -f values.yaml --output-dir out in; ln -s out/tenant-acme.yaml link.yaml").ok();
    folder.write("out/.tenantgate-values", "mine");
    let before = contents(&folder);
    for reads in
        ["in --state out", "in --state link.yaml", "in out/tenant-acme.yaml", "<out/tenant-acme.yaml"]
    {
        shell(&folder, &format!("{render} {reads}")).fails(2, "which this command also reads");
    }
    assert_eq!(contents(&folder), before);

    // A folder that only holds the output is no such case.
    shell(&folder, "rm link.yaml notes.json empty.yaml; tg render -f values.yaml --output-dir out .").ok();
    assert_eq!(folder.read("out/.tenantgate-values"), "mine");
}

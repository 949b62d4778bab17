//! What becomes of another program, and of temporary files, when a run is cut short. A script stands in for a
//! helm that hangs or is killed.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

use crate::support::build::object;
use crate::support::{Folder, PROGRAM, command, run};

/// It starts a child, says which, and waits for it.
const HANGS: &str =
    "cat >\"$SEEN/stdin\"; sleep 600 & echo $! >\"$SEEN/new\"; mv \"$SEEN/new\" \"$SEEN/child\"; wait";

fn expansion(folder: &Folder, helm: &str) -> Command {
    let spec = "spec: {chart: {spec: {chart: chart}}, valuesFrom: [{kind: Secret, name: values}]}";
    let secret = object("v1", "Secret", "x/values", "stringData: {values.yaml: 'token: S3CRET'}");
    folder.write("apps/a.yaml", object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x/app", spec) + &secret);
    folder.write("chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    // Another process writes it, since a file that this one has open cannot be run.
    let install = "mkdir bin tmp; cat >bin/helm; chmod +x bin/helm";
    run(command("sh").args(["-ec", install]).current_dir(folder.path("")), format!("#!/bin/sh\n{helm}")).ok();
    let mut expand = command(PROGRAM);
    expand.current_dir(folder.path("")).args(["expand", "apps"]).env("SEEN", folder.path(""));
    expand.env("TMPDIR", folder.path("tmp")).env("PATH", format!("{}:/usr/bin:/bin", folder.path("bin")));
    expand
}

#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    assert!((0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        is_done()
    }));
}

#[track_caller]
fn assert_nothing_is_left(folder: &Folder) {
    let status = format!("/proc/{}/status", folder.read("child").trim());
    wait_until(|| std::fs::read_to_string(&status).map_or(true, |text| text.contains("zombie")));
    assert_eq!(std::fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_signal_ends_the_children_and_removes_the_files_which_held_no_secret() {
    for signal in [2, 15] {
        let folder = Folder::new();
        let mut running = expansion(&folder, HANGS).spawn().unwrap();
        wait_until(|| std::fs::exists(folder.path("child")).unwrap());
        let scratch = std::fs::read_dir(folder.path("tmp")).unwrap().next().unwrap().unwrap();
        assert_eq!(scratch.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        assert!(folder.read("stdin").contains("S3CRET"));
        assert_eq!(run(command("grep").args(["-r", "S3CRET", &folder.path("tmp")]), "").status, 1);

        run(command("sh").args(["-c", &format!("kill -{signal} {}", running.id())]), "").ok();
        assert_eq!(running.wait().unwrap().signal(), Some(signal));
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn a_program_that_hangs_or_is_killed_is_status_2() {
    for helm in [HANGS.to_owned(), format!("exec >&- 2>&-; {HANGS}")] {
        let folder = Folder::new();
        run(expansion(&folder, &helm).args(["--timeout", "3s"]), "")
            .fails(2, "helm gave no answer within --timeout");
        assert_nothing_is_left(&folder);
    }
    for helm in ["kill -9 $$", "sh -c 'kill -9 $$'; exit $?"] {
        let folder = Folder::new();
        run(&mut expansion(&folder, helm), "").fails(2, "helm was killed");
    }
}

#[test]
fn a_timeout_beyond_the_clock_is_no_limit() {
    let folder = Folder::new();
    let helm = "echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: made}}'";
    assert!(
        run(expansion(&folder, helm).args(["--timeout", &u64::MAX.to_string()]), "")
            .ok()
            .contains("name: made")
    );
}

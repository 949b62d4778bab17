//! What becomes of another program, and of temporary files, when a run is cut short. A script stands in for a
//! helm that hangs or is killed.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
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

/// Starts `program` through `env`, whose `option` says which signals it ignores. It writes no core file.
fn started(program: &Command, option: &str) -> Child {
    let mut shell = command("sh");
    shell
        .args(["-c", "ulimit -c 0; exec \"$@\"", "-", "env", option])
        .arg(program.get_program())
        .args(program.get_args());
    shell.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
        .current_dir(program.get_current_dir().unwrap())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

fn send(signal: i32, program: &Child) {
    run(command("sh").args(["-c", &format!("kill -{signal} {}", program.id())]), "").ok();
}

/// `snapshot`, with a script for kubectl.
fn snapshot(folder: &Folder, kubectl: &str) -> Command {
    let expansion = expansion(folder, kubectl);
    std::fs::rename(folder.path("bin/helm"), folder.path("bin/kubectl")).unwrap();
    let mut snapshot = command(PROGRAM);
    snapshot.envs(expansion.get_envs().filter_map(|(name, value)| Some((name, value?))));
    snapshot.current_dir(folder.path("")).arg("snapshot");
    snapshot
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
    for signal in [1, 2, 3, 15] {
        let folder = Folder::new();
        let mut running = started(&expansion(&folder, HANGS), "--default-signal");
        wait_until(|| std::fs::exists(folder.path("child")).unwrap());
        let scratch = std::fs::read_dir(folder.path("tmp")).unwrap().next().unwrap().unwrap();
        assert_eq!(scratch.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        assert!(folder.read("stdin").contains("S3CRET"));
        assert_eq!(run(command("grep").args(["-r", "S3CRET", &folder.path("tmp")]), "").status, 1);

        send(signal, &running);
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

#[test]
fn a_signal_that_is_ignored_stays_ignored() {
    let folder = Folder::new();
    let helm = "touch \"$SEEN/started\"; until [ -e \"$SEEN/go\" ]; do sleep 0.05; done";
    let mut running = started(&expansion(&folder, helm), "--ignore-signal=HUP,INT");
    wait_until(|| std::fs::exists(folder.path("started")).unwrap());
    send(1, &running);
    send(2, &running);
    folder.write("go", "");
    assert_eq!(running.wait().unwrap().code(), Some(0));
}

#[test]
fn a_program_that_prints_without_end_is_status_2() {
    for stream in [1, 2] {
        let folder = Folder::new();
        let helm = format!("sleep 600 & echo $! >\"$SEEN/child\"; yes >&{stream}");
        run(&mut expansion(&folder, &helm), "").fails(2, "what helm prints is over the limit of 256 MiB");
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn a_child_does_not_outlive_a_program_that_succeeds() {
    let folder = Folder::new();
    run(&mut expansion(&folder, "sleep 600 >&- 2>&- & echo $! >\"$SEEN/child\""), "").ok();
    assert_nothing_is_left(&folder);
}

#[test]
fn kubectl_ends_with_its_auth_plugin() {
    let folder = Folder::new();
    let mut running = started(&snapshot(&folder, HANGS), "--default-signal");
    wait_until(|| std::fs::exists(folder.path("child")).unwrap());
    send(15, &running);
    assert_eq!(running.wait().unwrap().signal(), Some(15));
    assert_nothing_is_left(&folder);

    let folder = Folder::new();
    run(snapshot(&folder, HANGS).args(["--timeout", "3s"]), "")
        .fails(2, "kubectl gave no answer within --timeout");
    assert_nothing_is_left(&folder);
}

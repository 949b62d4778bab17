//! Runs a test in a network namespace of its own, which has only the loopback interface.
//!
//! A process with threads cannot enter a user namespace, so the test program is started again under
//! `unshare`, for that one test. It also gets a PID namespace, in which the kernel ends every
//! process when the test ends. That includes Envoy, which is not a child of the test.

use std::net::Ipv4Addr;
use std::process::Command;

use crate::support::{Folder, run};

/// A second address of the loopback interface, since an EndpointSlice refuses those in 127/8.
pub const POD_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);

/// Set for the test program that runs inside.
const IS_INSIDE: &str = "TENANTGATE_TEST_HAS_OWN_NETWORK";

pub fn run_inside(test: impl FnOnce()) {
    if std::env::var_os(IS_INSIDE).is_some() {
        return test();
    }
    // Rust's test runner names each thread after its test.
    let thread = std::thread::current();
    let name = thread.name().unwrap();
    // The `exit` keeps the shell as process 1. The test program would ignore Ctrl-C in that place.
    let script = format!("ip link set lo up && ip address add {POD_ADDRESS}/32 dev lo && \"$@\"; exit $?");
    let temporary = Folder::new();
    let mut unshare = Command::new("unshare");
    unshare
        .args(["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"])
        .args(["sh", "-c", &script, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", name, "--include-ignored", "--nocapture", "--color=never"])
        .env(IS_INSIDE, "true")
        .env("TMPDIR", temporary.path(""));
    // A web proxy of the developer's cannot be reached from inside.
    for variable in ["http_proxy", "https_proxy", "all_proxy"] {
        unshare.env_remove(variable).env_remove(variable.to_uppercase());
    }
    let outcome = run(&mut unshare, "");
    print!("{}{}", outcome.stdout, outcome.stderr);
    assert!(
        outcome.stdout.contains("running 1 test"),
        "{name} did not start in a network of its own; see the tests in docs/architecture.md"
    );
    assert_eq!(outcome.status, 0, "{name} failed in its own network");
}

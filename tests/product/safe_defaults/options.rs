//! `--warn`, `--retire` and `--wait-for-certificates=false`, on the command line and in the values.

use super::{DNS01, stored, teams};
use crate::release::{Release, three_sites};
use crate::{listeners, messages, refusal, tenantgate};

fn status(command: &str, options: &[&str]) -> i32 {
    let broken = stored("teams/routes.yaml").replace("port: 443", "port: 444");
    tenantgate(&[&[command, "-f", "fixtures/harm/teams/values.yaml"], options].concat(), broken).status
}

#[test]
fn a_request_that_would_fail_fails_the_reports_unless_it_is_made_a_warning() {
    assert_eq!(
        [status("check", &[]), status("explain", &[]), status("render", &["--tenant", "pay"])],
        [1, 1, 0]
    );
    for options in [
        ["--warn", "route-not-accepted"],
        ["--warn", "all"],
        ["--allow", "route-not-accepted"],
        ["--set", "tenantgate.warn={route-not-accepted}"],
        ["--set", "tenantgate.warn={all}"],
    ] {
        assert_eq!(status("check", &options), 0, "{options:?}");
    }
    assert_eq!(status("check", &["--warn", "backend-missing"]), 1);
    assert_eq!(status("check", &["--warn", "blank-class"]), 2);
}

#[test]
fn the_command_line_outranks_the_values_and_a_denial_outranks_all() {
    let code = "route-not-accepted";
    assert_eq!(status("check", &["--warn", code, "--set", "tenantgate.deny={route-not-accepted}"]), 0);
    assert_eq!(status("check", &["--deny", code, "--set", "tenantgate.warn={all}"]), 1);
    assert_eq!(status("check", &["--deny", code, "--warn", "all"]), 1);
}

#[test]
fn only_what_is_retired_may_be_lost() {
    let release = Release::install("", &three_sites());
    let lost = |retire: &str| {
        let detached = release.detached(&format!("tenantgate.tenants=null,tenantgate.retire={{{retire}}}"));
        Vec::from_iter(detached.iter().map(|message| message.split(' ').nth(1).unwrap().to_owned()))
    };
    assert_eq!(lost("www.pay.example.org").len(), 2);
    assert_eq!(lost("*.pay.example.org"), ["team-pay/home"]);
    assert_eq!(lost("team-pay/home,www.pay.example.org"), ["team-shop/shop"]);
    assert_eq!(lost("*"), [""; 0]);
    assert_eq!(refusal(&release.job("tenantgate.retire={https://a.b}")), ["invalid-value"]);
    assert_eq!(status("check", &["--retire", "a b"]), 2);
}

#[test]
fn a_retired_name_still_waits_for_its_certificate_and_is_reported_while_it_stays_listed() {
    let retired = teams().set("tenantgate.retire={www.pay.example.org}").tenant("pay");
    assert!(crate::render(&retired.clone().set(DNS01)).contains("tenantgate/waiting-for"));
    assert!(messages(&retired, "field-ignored")[0].contains("is not protected"));
    assert_eq!(
        messages(&retired.set("tenantgate.tenants.pay.host=pay.example.net"), "field-ignored"),
        [""; 0]
    );
}

#[test]
fn the_waiting_can_be_turned_off() {
    let hostnames = |option: &[&str]| {
        let arguments = [
            "-f",
            "fixtures/harm/teams/values.yaml",
            "--state",
            "fixtures/harm/teams/snapshot.yaml",
            "--tenant",
            "pay",
            "--set",
            DNS01,
        ];
        listeners(&tenantgate(&[&arguments, option].concat(), "").ok(), "pay/web", "hostname").len()
    };
    assert_eq!(
        [
            hostnames(&[]),
            hostnames(&["--wait-for-certificates"]),
            hostnames(&["--wait-for-certificates=false"])
        ],
        [3, 3, 2]
    );
}

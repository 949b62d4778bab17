//! `charts/platform` brings the policy by default, and `check` tells when the live one is stale.

use super::Guarded;
use super::owners::site;
use crate::support::build::NO_ISOLATION;

impl Guarded {
    fn upgrade(&self, major: u8, more: &str) {
        let command = format!(
            "upgrade --install p charts/platform -f {} --post-renderer tenantgate {more}",
            self.values
        );
        self.cluster.helm(major).run(&command).ok();
    }

    fn policy_actions(&self) -> Vec<String> {
        let bindings = self.cluster.list("validatingadmissionpolicybindings");
        bindings
            .iter()
            .map(|binding| binding["spec"]["validationActions"][0].as_str().unwrap().into())
            .collect()
    }

    /// Whether `check` finds the live policy stale, with these further arguments.
    fn is_stale(&self, more: &str) -> bool {
        let snapshot = self.cluster.tenantgate(&["snapshot"], "").ok();
        assert!(!snapshot.contains("variables."), "the snapshot holds a policy's expressions");
        let state = self.folder.write("snapshot.yaml", snapshot);
        let report = self.tenantgate(&format!("check -o json --state {state}{more}"), "").stdout;
        assert!(report.contains("\"findings\""), "{report}");
        report.contains("policy-stale")
    }
}

#[test]
fn the_chart_denies_by_default_and_remembers_a_team_that_has_left() {
    let guarded = Guarded::of_fixture("moved-in", &["gateways", "red", "blue"]);
    let without_red = "--set tenantgate.tenants.red=null";
    for major in [3, 4] {
        guarded.upgrade(major, "");
        assert_eq!(guarded.policy_actions(), ["Deny"]);
        let owners_name = site("red/r", "gateways", "www.example.org");
        guarded.until(&owners_name, "allowed: names within red.example.org");
        assert!(!guarded.is_stale("") && guarded.is_stale(&format!(" {without_red}")));

        guarded.upgrade(major, without_red);
        guarded.upgrade(major, &format!("{without_red},tenantgate.tenants.blue.extraHosts={{blue.example}}"));
        guarded.until(&site("blue/r", "gateways", "a.example"), "blue.example.org, blue.example");
        guarded.dry_run(&owners_name).fails(1, "allowed: nothing, as it has no domain");
        assert!(
            !guarded.is_stale(&format!(" {without_red},tenantgate.tenants.blue.extraHosts={{blue.example}}"))
        );

        let off = if major == 3 { "admissionPolicy=None" } else { NO_ISOLATION };
        guarded.upgrade(major, &format!("--set {off}"));
        assert!(guarded.policy_actions().is_empty() && !guarded.is_stale(""));
        guarded.cluster.helm(major).run("uninstall p").ok();
    }
}

#[test]
fn the_chart_leaves_a_policy_that_was_applied_by_hand() {
    let guarded = Guarded::of_fixture("overlapping", &["edge", "accounts", "storefront"]);
    guarded.cluster.apply(&guarded.tenantgate("policy --action Warn", "").ok());
    guarded.upgrade(3, "");
    assert_eq!(guarded.policy_actions(), ["Warn"]);
    assert!(
        !guarded.is_stale("") && guarded.is_stale(" --set tenantgate.tenants.accounts.host=id.example.org")
    );

    let delete = "delete validatingadmissionpolicybindings,validatingadmissionpolicies -l cozystack.io/managed-by=tenantgate";
    guarded.cluster.kubectl(delete, "").ok();
    guarded.upgrade(3, "");
    assert_eq!(guarded.policy_actions(), ["Deny"]);
}

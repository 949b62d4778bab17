//! A platform that version 3 rendered with its defaults gets isolation and a grant, and loses no request.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::deploy::{Chart, RenderedFolder, Upgrade};
use super::sites::{DNS01, EXISTING_SECRET, Sites, with_slow_issuer};
use crate::stack::{Dataplane, Stack};
use crate::support::repository;

#[test]
fn both_charts_and_a_folder_reach_the_new_defaults() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let sites = Sites::new(stack);
        upgrade(&sites, &Chart::platform(&stack.cluster, 4), "platform");
        upgrade(&sites, &Chart::tenant_gateway(&stack.cluster, 3), "tenant-gateway");
        upgrade(&sites, &RenderedFolder::new(&stack.cluster), "folder");
    });
}

fn upgrade(sites: &Sites, tool: &impl Upgrade, stored: &str) {
    from_a_copy_to_a_grant(sites, tool, stored);
    tool.remove();

    let dns01 = sites.mode(tool, &with_slow_issuer(DNS01));
    tool.start_from(&written_by_version_3(sites, stored, "dns01"));
    sites.issue();
    sites.stay_up_during(&format!("{stored} under dns01"), || sites.finish_move(tool, &dns01));
    tool.remove();
    sites.delete_leftover_secrets();
}

fn from_a_copy_to_a_grant(sites: &Sites, tool: &impl Upgrade, stored: &str) {
    let cluster = &sites.stack.cluster;
    let mode = sites.mode(tool, EXISTING_SECRET);
    // Only the platform chart made the copy. Elsewhere the operator did.
    let is_copied_by_hand = stored != "platform";
    if is_copied_by_hand {
        cluster.apply(&sites.wildcard.secret("tenant-acme/wildcard-tls"));
    }
    tool.start_from(&written_by_version_3(sites, stored, "existingSecret"));
    sites.stay_up_during(&format!("{stored}, from a copy to a grant"), || {
        tool.deploy(&mode.set);
        assert_eq!(sites.waiting_for(), ["tenant-root/cozystack-tenant-acme"], "{stored}");
        sites.stack.settle();
        sites.finish_move(tool, &mode);
        if is_copied_by_hand {
            cluster.kubectl("delete secret wildcard-tls -n tenant-acme", "").ok();
        }
    });
    assert!(cluster.list("secrets -n tenant-acme --field-selector type=kubernetes.io/tls").is_empty());
}

/// The stored objects, with this test's key pair in place of the placeholders.
fn written_by_version_3(sites: &Sites, stored: &str, mode: &str) -> String {
    let path = repository(&format!("fixtures/released/v3/defaults/{stored}/{mode}.yaml"));
    let encoded = |text: &str| BASE64_STANDARD.encode(text);
    std::fs::read_to_string(path)
        .unwrap()
        .replace(&encoded("CERTIFICATE"), &encoded(&sites.wildcard.certificate))
        .replace(&encoded("PRIVATE-KEY"), &encoded(&sites.wildcard.key))
}

//! A served name that gets a stated listener, or loses one, keeps its certificate until the new one is issued.

use serde_json::json;

use super::{DNS01, listener};
use crate::release::{GATEWAY, Release, three_sites};
use crate::{codes, find, listeners};

const WWW: &str = "tenantgate.tenants.team-pay.listeners.www";

/// The Secret of the listener that has this very hostname, if there is one.
fn secret_for(stream: &str, hostname: &str) -> Option<String> {
    let gateway = find(stream, &format!("Gateway {GATEWAY}"));
    let listener =
        gateway["spec"]["listeners"].as_array().unwrap().iter().find(|one| one["hostname"] == hostname)?;
    Some(listener["tls"]["certificateRefs"][0]["name"].as_str().unwrap().into())
}

#[test]
fn a_new_issuer_is_waited_for_in_both_directions() {
    for mode in ["", DNS01] {
        let stated = format!("{WWW}.hostname=www.pay.example.org,{WWW}.issuerRef.name=other,{mode}");
        let mut release = Release::install(mode, &three_sites());
        let before = secret_for(&release.state(), "www.pay.example.org");

        let first = release.upgrade(&stated);
        assert!(codes(&first.warnings).contains(&"move-waits"), "{:#?}", first.warnings);
        assert_eq!(secret_for(&first.manifests, "www.pay.example.org"), before);
        find(&first.manifests, "Certificate team-pay/web-www-tls");
        assert_eq!(release.upgrade(&stated).manifests, first.manifests);

        release.issue(|_| true);
        let second = release.upgrade(&stated).manifests;
        assert_eq!(secret_for(&second, "www.pay.example.org").unwrap(), "web-www-tls");
        assert!(!second.contains("waiting-for"));

        // Under dns01 the wildcard is there already. Under http01 the name needs its first Certificate again.
        let back = release.upgrade(mode).manifests;
        assert_eq!(back.contains("name: web-www-tls"), mode.is_empty(), "{back}");
        release.issue(|_| true);
        assert_eq!(secret_for(&release.upgrade(mode).manifests, "www.pay.example.org"), before);
    }
}

#[test]
fn the_shared_certificate_keeps_a_name_until_that_name_has_its_own() {
    let stated = format!("{WWW}.hostname=pay.example.org,{DNS01}");
    let mut release = Release::install(DNS01, &three_sites());
    let has_apex = |stream: &str| {
        let certificate = find(stream, "Certificate team-pay/web-gateway-tls");
        certificate["spec"]["dnsNames"].as_array().unwrap().contains(&json!("pay.example.org"))
    };
    assert!(has_apex(&release.upgrade(&stated).manifests));
    release.issue(|_| true);
    assert!(!has_apex(&release.upgrade(&stated).manifests));
}

#[test]
fn a_bought_secret_is_waited_for_while_it_is_known_to_be_missing() {
    let stated = format!("{WWW}.hostname=www.pay.example.org,{WWW}.tls.certificateRefs[0].name=bought");
    let mut release = Release::install("", &three_sites());
    release.carried = json!({ "missingSecrets": ["team-pay/bought"] });
    assert!(!listeners(&release.upgrade(&stated).manifests, GATEWAY, "name").contains(&"www".into()));
    release.carried = json!({});
    let done = release.upgrade(&stated).manifests;
    assert_eq!(listener(&done, GATEWAY, "www")["tls"]["certificateRefs"][0]["name"], "bought");
}

#[test]
fn a_stated_listener_that_shuts_out_a_served_route_refuses_the_upgrade() {
    let release = Release::install("", &three_sites());
    let stated = format!("{WWW}.hostname=shop.pay.example.org,{WWW}.allowedRoutes.namespaces.from=Same");
    let detached = release.detached(&stated);
    assert!(detached.len() == 1 && detached[0].contains("team-shop/shop"), "{detached:?}");
}

//! A tenant's Ingress is held to the same names as its routes.

use serde_json::json;

use super::Guarded;
use crate::support::ingress::Ingress;

const OWN: &str = "www.team-web.corp.example";
const SIBLINGS: &str = "shop.pay.corp.example";

#[test]
fn the_policy_and_the_filter_deny_the_same_ingresses() {
    let guarded = Guarded::new();
    guarded.enforce("");
    let own = || Ingress::site("team-web/site", OWN);
    let backend = json!({ "service": { "name": "site", "port": { "number": 80 } } });
    let mut without_host = own();
    without_host.0["spec"]["rules"][0].as_object_mut().unwrap().remove("host");
    let cases = [
        (true, own().issued_by("corp-ca")),
        (true, Ingress::site("team-web/site", "*.team-web.corp.example")),
        (true, own().spec("defaultBackend", backend.clone())),
        (true, own().nginx("server-alias", "a.team-web.corp.example, b.team-web.corp.example")),
        (true, Ingress::site("infra/site", "tools.example")),
        (false, own().path(SIBLINGS, "Prefix", "/checkout", "site")),
        (false, own().spec("tls", json!([{ "hosts": [OWN] }, { "hosts": [OWN, SIBLINGS] }]))),
        (false, own().nginx("server-alias", &format!("a.team-web.corp.example,{SIBLINGS}"))),
        (false, Ingress::site("team-web/site", "*.corp.example")),
        (false, Ingress::new("team-web/site").spec("defaultBackend", backend)),
        (false, without_host),
        (false, Ingress::site("infra/site", SIBLINGS)),
    ];
    for (is_admitted, ingress) in cases {
        let ingress = ingress.to_string();
        assert_eq!(guarded.admits(&ingress), is_admitted, "{ingress}");
        assert_eq!(guarded.tenantgate("render", &ingress).status == 0, is_admitted, "{ingress}");
    }
}

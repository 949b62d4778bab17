//! Two of our Gateways on one Envoy, as Envoy Gateway's `mergeGateways` runs them.

use crate::applications::Platform;
use crate::requests::Answer;
use crate::stack::{CLASS, Dataplane, Stack};
use crate::support::build::FIT;

#[test]
fn each_serves_its_redirects_and_its_challenges() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (platform, issuer) =
            (Platform::new(&stack.cluster, 4), stack.pebble.add_cluster_issuer(&stack.cluster));
        let settings = format!("gateway.className={CLASS},{issuer},{FIT}");
        let merged = format!("{settings},tenantgate.classes.{CLASS}.mergeGateways=true");
        let sites = [
            ("team-pay", "pay.brand.example"),
            ("team-refunds", "api.refunds.pay.corp.example"),
            ("team-web", "www.team-web.corp.example"),
        ];
        let refused = platform.try_to_configure(&settings);
        assert!(refused.status == 1 && refused.stderr.contains(".mergeGateways: true"), "{refused:?}");

        platform.configure(&merged);
        sites.iter().for_each(|(namespace, hostname)| platform.install(namespace, "app", hostname));
        platform.configure(&merged);
        stack.wait_for_certificates();
        for (namespace, hostname) in sites {
            let https = format!("https://{hostname}/headers");
            stack.client.expect(&https, Answer::route(&format!("{namespace}/app")));
            stack.client.expect(&format!("http://{hostname}/headers"), Answer::Redirect(https));
        }
        let check = "tenantgate snapshot | tenantgate check --state - /dev/null";
        platform.shell("team-pay", check).ok();
    });
}

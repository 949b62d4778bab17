//! Requests through the ListenerSets that applications' releases bring. Of the two dataplanes, only
//! Envoy Gateway has ListenerSets.

use crate::applications::{Platform, SITES};
use crate::issuing::{GUARDED, ONE_GATEWAY, expect_policy};
use crate::requests::Answer;
use crate::stack::{CLASS, Dataplane, Stack};
use crate::support::build::FIT;

#[test]
fn a_release_is_served_with_no_second_render_until_it_is_uninstalled() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (cluster, client) = (&stack.cluster, &stack.client);
        let (platform, issuer) = (Platform::new(cluster, 4), stack.pebble.add_cluster_issuer(cluster));
        let class = format!("gateway.className={CLASS},tenantgate.classes.{CLASS}.listenerSets=true");
        platform.configure(&format!("{class},{issuer},{ONE_GATEWAY},{FIT},{GUARDED}"));
        expect_policy(cluster, "team-refunds");
        let gateway = || cluster.list("gateways -n team-pay")[0]["spec"].clone();
        let before = gateway();

        // One release is in the Gateway's own namespace, and the other in an inheriting tenant's.
        SITES.iter().for_each(|(namespace, hostname)| platform.install(namespace, "app", hostname));
        stack.wait_for_certificates();
        let [stays, goes] = SITES.map(|(namespace, hostname)| {
            let (http, https) = (format!("http://{hostname}/headers"), format!("https://{hostname}/headers"));
            client.expect(&https, Answer::route(&format!("{namespace}/app")));
            client.expect(&http, Answer::Redirect(https.clone()));
            https
        });
        assert_eq!(platform.count("listenersets"), 2);
        assert_eq!(stack.pebble.issued(), 2);

        let report = stack.requests_during(&[(&stays, Answer::route("team-pay/app"))], || {
            platform.helm.run("uninstall app -n team-refunds").ok();
            client.expect(&goes, Answer::NoVerifiedConnection);
        });
        assert_eq!(report.failed(), 0, "{report}");
        assert!(cluster.list("listenersets,certificates -n team-refunds").is_empty());
        assert_eq!(gateway(), before);
    });
}

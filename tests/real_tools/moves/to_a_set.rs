//! "Move a live hostname to a ListenerSet" of docs/guides/applications.md, for an inheriting tenant.

use serde_json::json;

use crate::applications::{Platform, SITES};
use crate::issuing::{GUARDED, ONE_GATEWAY};
use crate::requests::Answer;
use crate::stack::{CLASS, Dataplane, Stack};
use crate::support::build::FIT;
use crate::support::each;

#[test]
fn a_live_hostname_moves_to_a_set_and_loses_no_request() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (cluster, (namespace, hostname)) = (&stack.cluster, SITES[1]);
        let (platform, issuer) = (Platform::new(cluster, 4), stack.pebble.add_cluster_issuer(cluster));
        let settings = format!("gateway.className={CLASS},{issuer},{ONE_GATEWAY},{FIT},{GUARDED}");
        let with_sets = format!("{settings},tenantgate.classes.{CLASS}.listenerSets=true");
        let is_on_the_gateway = || {
            let gateway = &cluster.list("gateways -n team-pay")[0];
            each(&gateway["spec"]["listeners"], "hostname").contains(&hostname)
        };
        platform.configure(&settings);
        platform.install(namespace, "app", hostname);
        platform.configure(&settings);
        stack.wait_for_certificates();

        let (http, https) = (format!("http://{hostname}/headers"), format!("https://{hostname}/headers"));
        let sites = [(&*https, Answer::route("team-refunds/app")), (&*http, Answer::Redirect(https.clone()))];
        let report = stack.requests_during(&sites, || {
            platform.configure(&with_sets);

            // Without this copy, Envoy Gateway answers 404 until cert-manager has made the set's Secret.
            let secret = cluster.list("certificates -n team-pay")[0]["spec"]["secretName"].clone();
            let copy = format!(
                "kubectl get secret {secret} -n team-pay -o yaml \
                 | yq '.metadata = {{\"name\": .metadata.name}}' | kubectl create -n {namespace} -f -"
            );
            platform.shell(namespace, &copy).ok();

            let moving = json!({ "tenantgate/listener-set": "moving" });
            platform.install_annotated(namespace, "app", hostname, moving);
            stack.wait_for_certificates();
            assert!(is_on_the_gateway());

            platform.configure(&with_sets);
            assert!(!is_on_the_gateway());
            stack.settle();

            platform.install(namespace, "app", hostname);
        });
        println!("{report}");
        assert_eq!(report.failed(), 0, "{report}");
        // The set has ordered a certificate of its own, so the copy does not stay to expire.
        assert_eq!(stack.pebble.issued(), 2);
    });
}

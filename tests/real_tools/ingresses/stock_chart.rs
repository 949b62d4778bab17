//! The chart that `helm create` makes, with its Ingress enabled, on a platform that has no Ingress controller.

use crate::applications::Platform;
use crate::requests::Answer;
use crate::stack::{CLASS, CaIssuer, Dataplane, Stack};

#[test]
fn it_answers_over_https_under_both_majors() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        CaIssuer::paused(stack).resume();
        let settings = format!(
            "{},gateway.className={CLASS},tenantgate.ingress.mode=replace,tenantgate.tenants.team-web.gateway=false",
            CaIssuer::SET
        );
        for (major, sets) in [(3, false), (4, true)] {
            let (platform, host) =
                (Platform::new(&stack.cluster, major), format!("helm{major}.refunds.pay.corp.example"));
            let settings = format!("{settings},tenantgate.classes.{CLASS}.listenerSets={sets}");
            platform.configure(&settings);
            let values = format!(
                "ingress.enabled=true,ingress.hosts[0].host={host},ingress.hosts[0].paths[0].path=/,ingress.hosts[0].paths[0].pathType=ImplementationSpecific"
            );
            let install = format!(
                "helm install app{major} \"$CHART\" -n team-refunds --set '{values}' --post-renderer tenantgate"
            );
            platform.shell("team-refunds", &install).ok();
            if !sets {
                platform.configure(&settings);
            }
            stack.client.expect(&format!("https://{host}/"), Answer::route(""));
            stack.client.expect(&format!("http://{host}/"), Answer::Redirect(format!("https://{host}/")));
        }
        assert!(stack.cluster.list("ingresses -A").is_empty());
    });
}

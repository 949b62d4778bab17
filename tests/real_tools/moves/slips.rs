//! An ordinary slip in the values of a chart takes no site down.

use super::deploy::{Chart, Deploy, Upgrade};
use super::sites::{HTTP01, Sites, with_slow_issuer};
use crate::stack::{Dataplane, Stack};

#[test]
fn each_slip_is_refused_or_waits_with_both_charts() {
    Stack::run(Dataplane::Traefik, |stack| {
        let sites = Sites::new(stack);
        stack.cluster.apply(&stack.authority.sign(&["*.example.org"]).secret("tenant-root/other-names"));
        make_each_slip(&sites, &Chart::platform(&stack.cluster, 3));
        make_each_slip(&sites, &Chart::tenant_gateway(&stack.cluster, 4));
    });
}

fn make_each_slip(sites: &Sites, chart: &Chart) {
    let http01 = sites.mode(chart, &with_slow_issuer(HTTP01));
    let listener = "tenantgate.tenants.tenant-acme-shop.listeners.api";
    let ungranted = format!(
        "{listener}.hostname=api.shop.acme.example.org,{listener}.tls.certificateRefs[0].name=wildcard-tls,\
         {listener}.tls.certificateRefs[0].namespace=tenant-root"
    );
    let refused = [
        ("gateway.className=proxi", "class-not-installed"),
        ("tenantgate.issuerRef.name=test-cb", "issuer-missing"),
        ("publishing.certificates.wildcardSecretName=other-names", "route-detached"),
    ];
    sites.start_in(chart, &http01);
    sites.stay_up_during("slips", || {
        for (slip, code) in refused {
            let errors = chart.refusal(&format!("{},{slip}", http01.set));
            assert!(errors.iter().any(|error| error["code"] == code), "{slip}: {errors:#?}");
        }

        // The Secret has the name, and no ReferenceGrant lets the Gateway use it.
        chart.deploy(&format!("{},{ungranted}", http01.set));
        assert_eq!(sites.waiting_for(), ["tenant-root/cozystack-tenant-acme"]);
        sites.stack.settle();
        sites.finish_move(chart, &http01);
    });
    chart.remove();
    sites.delete_leftover_secrets();
}

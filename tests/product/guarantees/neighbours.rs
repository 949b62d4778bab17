//! What one tenant creates does no harm to the render of another tenant.

use fastrand::Rng;

use super::{by_tenant, pick, published};
use crate::properties::Platform;
use crate::support::build::*;
use crate::{job, source};

/// Something that a tenant may create in its own namespace.
pub fn mischief(
    random: &mut Rng,
    tenants: &[(String, String)],
    (namespace, apex): &(String, String),
    n: usize,
) -> String {
    let (other, others_apex) = pick(random, tenants);
    let hosts = [
        apex.as_str(),
        others_apex,
        "intranet",
        "10.0.0.1",
        "x.example",
        "a.x86998.blog.acme.example.org",
        "a.x125855.blog.acme.example.org",
    ];
    let host = pick(random, &hosts);
    let metadata = pick(
        random,
        &[
            "",
            ", labels: {cozystack.io/managed-by: tenantgate}",
            ", annotations: {tenantgate/allow: \"\\x7f\", tenantgate/hostnames: 'a b', tenantgate/apex: '*'}",
            ", ownerReferences: [{kind: TenantGateway, name: cozystack, controller: true}]",
        ],
    );
    let name =
        pick(random, &["cozystack", "cozystack-gateway", "cozystack-http-redirect", "wildcard-tls", "extra"]);
    let id = format!("{namespace}/{name}{metadata}");
    let many = |kind: &dyn Fn(usize) -> String| (0..70).map(kind).collect::<String>();
    match random.u8(..9) {
        0 => many(&|k| route(&format!("{namespace}/m{n}-{k}"), other, &format!("m{k}.{apex}"))),
        1 => many(&|k| tenant(&format!("{namespace}/m{n}x{k}"), &format!("host: m{k}.deep.{apex}"))),
        2 => route(&id, other, &format!("'{host}', '*.{host}'")),
        3 => tenant(
            &format!("{namespace}/m{n}{metadata}"),
            &format!("host: {}", pick(random, &[host, "not_a.host"])),
        ),
        4 => tenant(
            &format!(
                "{namespace}/m{n}, annotations: {{tenantgate/hostnames: '{}'}}",
                many(&|k| format!("d{k}.{host},"))
            ),
            &format!("host: {host}"),
        ),
        5 => object(
            "gateway.cozystack.io/v1alpha1",
            "TenantGateway",
            &id,
            &format!("spec: {{apex: {host}, gatewayClassName: typo}}"),
        ),
        6 => object(GATEWAY_API, "Gateway", &id, "spec: {gatewayClassName: typo, listeners: [{name: a}]}"),
        7 => object(CERT_MANAGER, "Certificate", &id, "spec: {secretName: cozystack-gateway-tls}"),
        _ => tls_secret(&id),
    }
}

#[test]
fn nothing_in_one_tenants_namespace_refuses_another_or_takes_its_listeners() {
    let (mut random, mut compared) = (Rng::with_seed(12), 0);
    for _ in 0..120 {
        let platform = Platform::random(&mut random);
        // Everything but the requests is seen only through the state, and so competes with the neighbour.
        let (routes, input): (Vec<_>, Vec<_>) =
            platform.documents.iter().cloned().partition(|text| text.contains("HTTPRoute"));
        let base = |state: &str| {
            job(&input.concat())
                .set(&platform.set)
                .state(source("state", &(routes.concat() + state + &namespace("a", ""))))
        };
        let before = by_tenant(&base(""), &platform);
        let neighbour = pick(&mut random, &platform.tenants[1..]);
        let placed: String = (0..3).map(|n| mischief(&mut random, &platform.tenants, neighbour, n)).collect();
        for (namespace, old) in
            before.iter().filter(|(namespace, old)| **namespace != neighbour.0 && !old.is_empty())
        {
            let new = tenantgate::render(&base(&format!("{old}{placed}")).tenant(namespace));
            let new = new.unwrap_or_else(|error| panic!("{} refuses {namespace}: {error}", neighbour.0));
            assert!(
                published(old).is_subset(&published(&new.manifests)),
                "{} takes from {namespace}: {placed}",
                neighbour.0
            );
            compared += 1;
        }
    }
    assert!(compared > 120, "only {compared} tenants");
}

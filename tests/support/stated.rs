//! Random `listeners` and `gateways` for the tenants of [`OWN_VALUES`]. Some clash, and so are refused.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::build::OWN_VALUES;
use super::objects;

/// Each tenant's namespace, with its domains.
pub const TENANTS: [(&str, &[&str]); 3] = [
    ("team-pay", &["pay.corp.example", "pay.brand.example"]),
    ("team-refunds", &["refunds.pay.corp.example"]),
    ("team-web", &["team-web.corp.example"]),
];

/// A whole values file.
pub fn random_values(random: &mut Rng) -> Json {
    let mut values = objects(OWN_VALUES).remove(0);
    values["gateway"]["attachedNamespaces"] = json!([]);
    values["publishing"]["certificates"] = match random.u8(..4) {
        0 => json!({ "solver": "dns01" }),
        1 => json!({ "wildcardSecretName": "wildcard-tls" }),
        _ => json!({}),
    };
    let own = &mut values["tenantgate"];
    own["isolation"] = random.bool().into();
    if random.u8(..4) == 0 {
        own["certificateSpec"] = json!({ "privateKey": { "algorithm": "ECDSA" } });
    }
    own["redirect"] =
        random.choice([json!(false), json!({ "labels": { "a": "b" } }), json!({}), json!({})]).unwrap();
    for (namespace, domains) in TENANTS {
        let entry = &mut own["tenants"][namespace];
        entry["listeners"] = random_listeners(random, namespace, domains);
        if random.u8(..3) == 0 {
            entry["gateways"]["internal"] = json!({
                "gatewayClass": random.choice(["traefik", "traefik", "edge-tunnel"]),
                "listeners": random_listeners(random, namespace, domains),
                "derive": random.u8(..4) > 0,
                "annotations": { "example.org/scheme": "internal" },
                "spec": { "addresses": [{ "value": "192.0.2.7" }] },
            });
        }
    }
    values
}

fn random_listeners(random: &mut Rng, namespace: &str, domains: &[&str]) -> Json {
    let count = random.usize(..3);
    (0..count).map(|n| (format!("{namespace}-{n}"), random_listener(random, domains))).collect()
}

fn random_listener(random: &mut Rng, domains: &[&str]) -> Json {
    let hostname =
        [random.choice(["", "www.", "db.", "*.", "*.eu."]).unwrap(), random.choice(domains).unwrap()]
            .concat();
    let (port, bought) = (random.u16(5000..5012), json!({ "certificateRefs": [{ "name": "bought" }] }));
    match random.u8(..9) {
        0 | 1 => json!({ "hostname": hostname }),
        2 => json!({ "hostname": hostname, "issuerRef": { "name": "other-ca" } }),
        3 => json!({ "hostname": hostname, "tls": bought }),
        4 => json!({ "port": port, "tls": bought }),
        5 => {
            json!({ "hostname": hostname, "port": port, "protocol": "TLS", "tls": { "mode": "Passthrough" } })
        }
        6 => json!({ "hostname": hostname, "protocol": "HTTP" }),
        _ => json!({ "port": port, "protocol": random.choice(["TCP", "UDP"]) }),
    }
}

//! The converse of the protection: an everyday change costs one edit of the values and one command, or two
//! commands where a move waits. None is refused, and no other site goes down.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::simulation::applications::object;
use super::simulation::cluster::Cluster;
use super::simulation::deployment::{Deployment, TOOLS};
use super::simulation::serving::Served;
use super::simulation::upgrade::is_waiting;
use super::simulation::values::OPERATORS_SECRET;
use crate::support::build::tls_secret;
use crate::support::objects;

/// One change, with what the teams do beside it.
struct Change {
    what: &'static str,
    /// Laid over the values. A null removes a key.
    edit: Json,
    /// The routes that the teams add first, each as the team, its Gateway's namespace, and the hostname.
    added: &'static [[&'static str; 3]],
    /// The hostnames whose routes the teams remove first.
    removed: &'static [&'static str],
    /// The hostnames that are served before the change, and not after it.
    ended: &'static [&'static str],
    may_wait: bool,
}

const ROUTES: [[&str; 3]; 4] = [
    ["pay", "pay", "www.pay.example.org"],
    ["pay", "pay", "brand.example.com"],
    ["shop", "pay", "www.shop.pay.example.org"],
    ["blog", "blog", "www.blog.example.org"],
];

fn changes() -> Vec<Change> {
    let tenants = |what, tenants: Json| Change {
        what,
        edit: json!({"tenantgate": {"tenants": tenants}}),
        added: &[],
        removed: &[],
        ended: &[],
        may_wait: false,
    };
    let with =
        |what, section: Json| Change { edit: json!({"tenantgate": section}), ..tenants(what, Json::Null) };
    let own_certificate = json!({"hostname": "www.pay.example.org", "issuerRef": {"name": "other-ca"}});
    vec![
        Change {
            added: &[["new", "new", "www.new.example.org"]],
            ..tenants("onboarding a team with a Gateway", json!({"new": {"gateway": true}}))
        },
        Change {
            added: &[["new", "pay", "www.new.pay.example.org"]],
            ..tenants("onboarding a team that inherits", json!({"new": {"parent": "pay"}}))
        },
        Change {
            removed: &["www.blog.example.org"],
            ..tenants("offboarding a team that has removed its route", json!({"blog": null}))
        },
        Change {
            ended: &["www.blog.example.org"],
            ..with(
                "offboarding a team with a Gateway",
                json!({"tenants": {"blog": null}, "retire": ["*.blog.example.org"]}),
            )
        },
        Change {
            ended: &["www.shop.pay.example.org"],
            ..with(
                "offboarding a team that inherits",
                json!({"tenants": {"shop": null}, "retire": ["shop/www-shop-pay-example-org"]}),
            )
        },
        Change {
            added: &[["pay", "pay", "api.pay.example.org"]],
            ..tenants("adding a hostname", json!({"pay": {"hostnames": ["api.pay.example.org"]}}))
        },
        Change {
            added: &[["blog", "blog", "blog.example.net"]],
            ..tenants("adding a domain", json!({"blog": {"extraHosts": ["blog.example.net"]}}))
        },
        Change {
            may_wait: true,
            ..tenants(
                "moving a hostname to a certificate of its own",
                json!({"pay": {"listeners": {"www": own_certificate}}}),
            )
        },
        Change {
            added: &[["shop", "pay", "brand.example.com"]],
            removed: &["brand.example.com"],
            ..tenants(
                "moving a domain to another team",
                json!({"pay": {"extraHosts": null}, "shop": {"extraHosts": ["brand.example.com"]}}),
            )
        },
        Change {
            removed: &["brand.example.com"],
            ..tenants("dropping a domain that has no route", json!({"pay": {"extraHosts": null}}))
        },
        Change {
            ended: &["brand.example.com"],
            ..with(
                "retiring a hostname",
                json!({"tenants": {"pay": {"extraHosts": null}}, "retire": ["brand.example.com"]}),
            )
        },
        with("changing the issuer", json!({"issuerRef": {"name": "next-ca"}})),
        with("going over to Issuers of our own", json!({"issuerRef": null})),
    ]
}

#[test]
fn an_everyday_change_is_one_edit_and_one_command_or_two_where_it_waits() {
    for certificates in [
        json!({"solver": "http01"}),
        json!({"solver": "dns01"}),
        json!({"wildcardSecretName": OPERATORS_SECRET}),
    ] {
        let values = json!({
            "gateway": {"className": "envoy"},
            "publishing": {"host": "example.org", "ingressName": "gateways", "certificates": certificates},
            "tenantgate": {"gatewayName": "web", "issuerRef": {"name": "ca"}, "tenants": {
                "pay": {"gateway": true, "extraHosts": ["brand.example.com"]}, "shop": {"parent": "pay"}, "blog": {"gateway": true},
            }},
        });
        for tool in TOOLS {
            let mut cluster = Cluster::default();
            cluster.create(object("GatewayClass", "", "envoy", json!({"controllerName": "example.org/any"})));
            cluster.create(objects(&tls_secret(&format!("gateways/{OPERATORS_SECRET}"))).remove(0));
            ROUTES.iter().for_each(|one| cluster.create(route(one)));
            let mut live = Deployment::new(tool, cluster).deploy(&values).unwrap();
            live.cluster.issue(|| true);
            changes().iter().for_each(|change| {
                check(
                    change,
                    live.clone(),
                    values.clone(),
                    &format!("{} through {tool:?} with {certificates}", change.what),
                )
            });
        }
    }
}

fn check(change: &Change, mut live: Deployment, mut values: Json, case: &str) {
    live.cluster.objects.retain(|id, one| {
        !(id.starts_with("HTTPRoute")
            && change.removed.iter().any(|name| one["spec"]["hostnames"] == json!([name])))
    });
    let mut staying = served(&live.cluster);
    assert_eq!(staying.len(), ROUTES.len() - change.removed.len(), "{case}");
    staying.retain(|name| !change.ended.contains(&name.as_str()));
    change.added.iter().for_each(|one| live.cluster.create(route(one)));
    lay_over(&mut values, &change.edit);

    for _ in 0..1 + usize::from(change.may_wait) {
        live = live.deploy(&values).unwrap_or_else(|errors| panic!("{case} is refused: {errors:#?}"));
        assert!(staying.is_subset(&served(&live.cluster)), "{case}");
        live.cluster.issue(|| true);
    }
    staying.extend(change.added.iter().map(|[.., name]| (*name).to_owned()));
    assert_eq!((served(&live.cluster), is_waiting(&live.cluster)), (staying, false), "{case}");
}

fn route([team, gateway, hostname]: &[&str; 3]) -> Json {
    let spec =
        json!({"parentRefs": [{"name": "web", "namespace": gateway, "port": 443}], "hostnames": [hostname]});
    object("HTTPRoute", team, &hostname.replace('.', "-"), spec)
}

fn served(cluster: &Cluster) -> BTreeSet<String> {
    Served::by(cluster, &BTreeSet::new()).0.into_keys().map(|site| site.name).collect()
}

fn lay_over(values: &mut Json, edit: &Json) {
    let (Some(_), Some(edits)) = (values.as_object(), edit.as_object()) else {
        return *values = edit.clone();
    };
    edits.iter().for_each(|(key, edit)| lay_over(&mut values[key], edit));
}

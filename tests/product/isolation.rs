//! Who owns a hostname: the findings, and what `isolation` makes of them.

mod defaults;
mod live_policy;
mod orders;
mod owners;
mod policy_size;
mod shared_ports;

use serde_json::Value as Json;
use tenantgate::{Code, Error, Job};

use crate::support::build::*;
use crate::support::objects;
use crate::{codes, find, findings, job, listeners, messages, own_job, render, with_state};

const ON: &str = "tenantgate.isolation=true";
const ACME: &str = "tenant-acme/cozystack";

fn family() -> String {
    tenant("tenant-root/acme", "gateway: true")
        + &tenant("tenant-acme/shop", "")
        + &tenant("tenant-acme/blog", "")
}

/// The errors that refuse a render.
fn refusal(job: &Job) -> Vec<&'static str> {
    match tenantgate::render(job) {
        Err(Error::Refused(mut findings)) => {
            findings.retain(|finding| finding.is_error());
            codes(&findings)
        }
        other => other.map(|_| Vec::new()).unwrap(),
    }
}

fn carrier(state: &str) -> String {
    object(
        "tenantgate/v1alpha1",
        "ClusterValues",
        "c",
        &format!("spec: {{state: {}}}", Json::from(objects(state))),
    )
}

#[test]
fn anothers_name_is_reported_in_every_mode_and_for_every_kind() {
    for (_, set) in MODES {
        for kind in ["HTTPRoute", "GRPCRoute", "TLSRoute"] {
            for name in ["www.acme.example.org", "shop.acme.example.org", "'*.acme.example.org'"] {
                let thief = route("tenant-acme-blog/r", "tenant-acme", name).replace("HTTPRoute", kind);
                let in_input = job(&(family() + &thief)).set(set);
                assert_eq!(messages(&in_input, "hostname-outside-apex").len(), 1, "{set} {thief}");
                assert_eq!(
                    refusal(&in_input.set(ON).allow(Code::HostnameOutsideApex)),
                    ["hostname-outside-apex"]
                );
                let in_state = tenantgate::render(&with_state(&family(), &thief).set(set).set(ON)).unwrap();
                assert!(codes(&in_state.warnings).contains(&"hostname-outside-apex"));
            }
        }
    }
}

#[test]
fn an_offender_is_refused_alone() {
    let job = job(&(family() + &route("tenant-acme-blog/r", "tenant-acme", "www.acme.example.org"))).set(ON);
    let tenants = tenantgate::explain(&job).unwrap().tenants;
    let refused: Vec<_> =
        tenants.iter().filter(|row| row.refused.is_some()).map(|row| row.namespace.as_str()).collect();
    assert_eq!(refused, ["tenant-acme-blog"]);
}

#[test]
fn an_owner_and_its_attached_namespaces_may_publish_for_those_that_inherit() {
    let input = request("attachedNamespaces: [tools]")
        + &tenant("tenant-acme/shop", "host: shop.example")
        + &route("tenant-acme/a", "tenant-acme, port: 443", "a.shop.example")
        + &route("tools/b", "tenant-acme", "b.shop.example, b.other.example");
    let outside = messages(&job(&input).set(MODES[3].1), "hostname-outside-apex");
    assert_eq!(
        outside,
        ["HTTPRoute tools/b claims b.other.example, which lies outside acme.example.org, shop.example"]
    );
}

#[test]
fn each_listener_admits_only_those_that_may_publish_all_its_names() {
    let input = family()
        + &route("tenant-acme/a", "tenant-acme, port: 443", "www.acme.example.org, shop.acme.example.org");
    for (mode, set) in MODES {
        let gateway = find(&render(&job(&input).set(set).set(ON)), "Gateway tenant-acme/cozystack");
        let admitted = |hostname: &str| {
            let listener = gateway["spec"]["listeners"]
                .as_array()
                .unwrap()
                .iter()
                .find(|listener| listener["hostname"] == hostname);
            listener.map(|listener| {
                listener["allowedRoutes"]["namespaces"]["selector"]["matchExpressions"][0]["values"]
                    .to_string()
            })
        };
        let (owner, both) =
            (Some(r#"["tenant-acme"]"#.to_owned()), Some(r#"["tenant-acme","tenant-acme-shop"]"#.to_owned()));
        assert_eq!(admitted("shop.acme.example.org"), both, "{mode}");
        if mode == "http01" {
            assert_eq!(admitted("www.acme.example.org"), owner);
        } else {
            assert_eq!(
                ["*.acme.example.org", "acme.example.org", "*.shop.acme.example.org"].map(admitted),
                [owner.clone(), owner, both]
            );
        }
    }
    let names = listeners(&render(&job(&input).set(MODES[1].1).set(ON)), ACME, "name");
    assert!(names.contains(&"edge-child-apex-shop-ad2d3f27".into()), "{names:?}");
}

#[test]
fn a_route_without_hostnames_is_an_offender_only_on_anothers_listener() {
    let refused =
        |id: &str, parent: &str| refusal(&job(&(family() + &route(id, parent, ""))).set(MODES[3].1).set(ON));
    assert_eq!(refused("tenant-acme/r", "tenant-acme"), ["hostless-route", "plaintext-route"]);
    assert!(
        refused("tenant-acme/r", "tenant-acme, port: 443").is_empty()
            && refused("tenant-acme-blog/r", "tenant-acme").is_empty()
    );
}

#[test]
fn a_name_on_two_gateways_is_a_conflict_that_its_owner_wins() {
    let input = family()
        + &tenant("tenant-acme/zoo", "gateway: true")
        + &route("tenant-acme-blog/thief", "tenant-acme", "a.zoo.acme.example.org")
        + &route("tenant-acme-zoo/app", "tenant-acme-zoo", "a.zoo.acme.example.org");
    for (_, set) in &MODES[1..] {
        let conflicts = messages(&job(&input).set(*set), "hostname-conflict");
        assert!(
            matches!(&conflicts[..], [only] if only.starts_with("HTTPRoute tenant-acme-blog/thief claims"))
        );
    }
}

#[test]
fn a_chart_cannot_invent_its_way_to_anothers_certificate() {
    let chart = |more: String| {
        let asks = object("gateway.cozystack.io/v1alpha1", "TenantGateway", "team-web/web", "") + &more;
        own_job(&asks).set(MODES[3].1)
    };
    let child = tenant(
        "team-web/x, annotations: {config.kubernetes.io/local-config: 'true'}",
        "host: pay.corp.example",
    );
    let labelled = namespace(
        "team-x",
        "namespace.cozystack.io/gateway: team-web, namespace.cozystack.io/host: pay.corp.example",
    );
    for invention in [child.clone(), labelled.clone(), carrier(&child), carrier(&labelled)] {
        let orders = |job: &Job| {
            tenantgate::render(job).is_ok_and(|rendered| rendered.manifests.contains("*.pay.corp.example"))
        };
        let job = chart(invention.clone());
        let unguarded = job.clone().set(NO_ISOLATION);
        assert!(orders(&unguarded) && codes(&findings(&unguarded)).contains(&"apex-conflict"), "{invention}");
        let expected = if invention.contains("ClusterValues") {
            vec![]
        } else {
            vec!["apex-conflict", "child-apex-outside"]
        };
        assert_eq!((orders(&job), refusal(&job)), (false, expected), "{invention}");
    }
    let further = object(
        "gateway.cozystack.io/v1alpha1",
        "TenantGateway",
        "team-web/extra",
        "spec: {apex: pay.corp.example}",
    );
    assert!(refusal(&chart(further).set(ON)).contains(&"apex-not-granted"));
}

#[test]
fn nothing_in_the_stream_widens_what_the_operator_states() {
    let labelled = |host: &str| namespace("tenant-acme", &format!("namespace.cozystack.io/host: {host}"));
    let no_apex = request("").replace("apex: acme.example.org, ", "");
    let wider = [
        tenant("tenant-root/acme", "gateway: true, host: example.org"),
        no_apex.clone() + &labelled("example.org"),
        request("").replace("acme.example.org", "example.org") + &carrier(&labelled("example.org")),
    ];
    for input in wider {
        let stated = [
            job(&input).namespace("tenant-acme").set("_namespace.host=acme.example.org"),
            with_state(&input, &tenant("tenant-root/acme", "gateway: true")),
            with_state(&input, &labelled("acme.example.org")),
            job(&input).set("tenantgate.tenants.tenant-acme.host=acme.example.org,tenantgate.tenants.tenant-acme.gateway=true"),
        ];
        for job in stated {
            assert!(refusal(&job.set(ON)).contains(&"apex-not-granted"), "{input}");
        }
        assert_eq!(refusal(&job(&input).set(ON)), [""; 0]);
    }
}

#[test]
fn of_two_overlapping_tenants_the_weaker_claim_is_the_offender() {
    let squatter = tenant("tenant-acme/blog", "host: shop.acme.example.org");
    let victim = tenant("tenant-root/acme", "gateway: true") + &tenant("tenant-acme/shop", "");
    let rendered = tenantgate::render(&with_state(&victim, &squatter).set(MODES[3].1).set(ON)).unwrap();
    assert_eq!(
        (codes(&rendered.warnings), rendered.manifests.contains("tenant-acme-blog")),
        (vec!["apex-conflict"], false)
    );
    assert_eq!(refusal(&job(&(victim + &squatter)).set(ON)), ["apex-conflict"]);

    let both = own_job("").set("tenantgate.tenants.team-web.extraHosts={pay.brand.example}").set(ON);
    assert_eq!((messages(&both, "apex-conflict").len(), refusal(&both.tenant("team-web"))), (2, vec![]));
}

#[test]
fn tenants_that_only_labels_describe_are_related_by_their_names() {
    let labelled = |name: &str, host: &str| {
        namespace(
            name,
            &format!("namespace.cozystack.io/gateway: {name}, namespace.cozystack.io/host: {host}"),
        )
    };
    let state = labelled("tenant-root", "example.org") + &labelled("tenant-acme-eu", "eu.acme.example.org");
    assert_eq!(messages(&with_state(&request(""), &state), "apex-conflict"), [""; 0]);
    assert_eq!(
        messages(&with_state(&request(""), &labelled("tenant-beta", "eu.acme.example.org")), "apex-conflict")
            .len(),
        1
    );
}

#[test]
fn hand_written_gateways_certificates_and_hooks_are_held_to_the_same_names() {
    let gateway = |listener: &str| {
        object(
            GATEWAY_API,
            "Gateway",
            "team-web/own",
            &format!("spec: {{listeners: [{{name: l, {listener}}}]}}"),
        )
    };
    let certificate = |issuer: &str, more: &str| {
        object(
            CERT_MANAGER,
            "Certificate",
            "team-web/c",
            &format!("spec: {{issuerRef: {{kind: ClusterIssuer, name: {issuer}}}, {more}}}"),
        )
    };
    for (offender, innocent) in [
        (gateway("hostname: pay.corp.example"), gateway("hostname: '*.team-web.corp.example'")),
        (gateway("protocol: TLS"), gateway("protocol: HTTP")),
        (
            certificate("corp-ca", "dnsNames: [pay.corp.example]"),
            certificate("mine", "dnsNames: [pay.corp.example]"),
        ),
        (
            certificate("corp-ca", "commonName: pay.corp.example"),
            certificate("corp-ca", "commonName: Our Shop Inc."),
        ),
        (certificate("corp-ca", "isCA: true"), certificate("mine", "isCA: true")),
        (
            team_route("team-new/r, annotations: {helm.sh/hook: test}", "a.example"),
            team_route("infra/r", "a.example"),
        ),
    ] {
        assert_eq!(
            [offender, innocent].map(|input| refusal(&own_job(&input).set(ON))),
            [vec!["hostname-outside-apex"], vec![]]
        );
    }
    for id in ["r", "r, annotations: {helm.sh/hook: test}"] {
        assert_eq!(refusal(&own_job(&team_route(id, "pay.corp.example")).set(ON)), ["namespace-missing"]);
    }
}

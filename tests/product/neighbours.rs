//! No tenant stops another.

use crate::support::build::*;
use crate::support::{Folder, objects};
use crate::{codes, job, listeners, render, with_state, with_values};

const ACME: &str = "tenant-acme/cozystack";

fn family() -> String {
    tenant("tenant-root/acme, annotations: {tenantgate/hostnames: www.acme.example.org}", "gateway: true")
        + &tenant("tenant-acme/blog", "")
        + &tenant("tenant-acme/shop", "")
}

/// One route for each of `count` hostnames of a child.
fn routes(child: &str, label: &str, count: usize) -> String {
    let one = |n| {
        route(
            &format!("tenant-acme-{child}/{label}{n}"),
            "tenant-acme",
            &format!("{label}{n}.{child}.acme.example.org"),
        )
    };
    (0..count).map(one).collect()
}

#[test]
fn listeners_go_to_the_input_then_to_what_is_live_then_to_each_namespace_in_turn() {
    let live = render(&with_state(&family(), &routes("blog", "z", 10)).tenant("tenant-acme"));
    let state = live + &routes("blog", "z", 10) + &routes("blog", "a", 64) + &routes("shop", "a", 5);
    let rendered = tenantgate::render(&with_state(&(family() + &routes("shop", "z", 2)), &state)).unwrap();
    let hostnames = listeners(&rendered.manifests, ACME, "hostname");
    let count = |label: &str, child: &str| {
        hostnames.iter().filter(|name| name.starts_with(label) && name.contains(child)).count()
    };
    assert_eq!(
        [count("www", ""), count("z", "shop"), count("z", "blog"), count("a", "shop"), count("a", "blog")],
        [1, 2, 10, 5, 45]
    );
    let unpublished: Vec<_> =
        rendered.warnings.iter().filter(|warning| warning.code.name() == "hostname-unpublished").collect();
    assert!(
        unpublished.len() == 19 && unpublished[0].message.starts_with("HTTPRoute tenant-acme-blog/a"),
        "{unpublished:#?}"
    );
}

#[test]
fn a_redirect_that_lost_its_labels_is_still_its_releases() {
    let state = |set: &str| {
        let mut live = objects(&render(&job(&family()).set(set).tenant("tenant-acme"))).remove(0);
        live["metadata"]["annotations"]["meta.helm.sh/release-name"] = "platform".into();
        live["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = "ops".into();
        format!("{live}\n{}", route("tenant-acme/cozystack-http-redirect", "tenant-acme", "acme.example.org"))
    };
    let is_rendered = |release: &str, set: &str| {
        let spec = format!("spec: {{release: {release}, namespace: ops}}");
        let input = family() + &object("tenantgate/v1alpha1", "ClusterValues", "c", &spec);
        match tenantgate::render(&with_state(&input, &state(set))) {
            Err(tenantgate::Error::Refused(findings)) if codes(&findings).contains(&"foreign-object") => {
                false
            }
            result => result.unwrap().manifests.contains("name: cozystack-http-redirect"),
        }
    };
    for (mode, set) in MODES {
        // An edge has no redirect, so a route of that name is someone else's.
        assert_eq!(is_rendered("platform", set), mode != "edge", "{mode}");
        assert!(!is_rendered("another", set), "{mode}");
    }
}

#[test]
fn the_reports_count_a_redirect_that_lost_its_labels_as_ours() {
    let mut live = objects(&render(&job(&family()).tenant("tenant-acme"))).remove(0);
    live["metadata"]["annotations"]["meta.helm.sh/release-name"] = "platform".into();
    live["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = "ops".into();
    let redirect = route("tenant-acme/cozystack-http-redirect", "tenant-acme", "acme.example.org");
    let carrier =
        object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {release: platform, namespace: ops}");
    let job = with_state(&(family() + &carrier), &format!("{live}\n{redirect}"));

    // Our own redirect gets no verdict, and the plan does not list it as someone else's.
    assert!(tenantgate::explain(&job).unwrap().routes.is_empty());
    let plan = tenantgate::plan(&job, &tenantgate::Change::new().set(MODES[1].1)).unwrap();
    let of_redirect = plan.changes.iter().filter(|change| change.name == "cozystack-http-redirect");
    assert_eq!(
        of_redirect.map(|change| change.action).collect::<Vec<_>>(),
        [tenantgate::planned::Action::Delete]
    );
}

#[test]
fn children_in_the_state_never_overfill_a_wildcard_gateway() {
    let flood: String = (0..70)
        .map(|n| tenant(&format!("tenant-acme-blog/c{n}"), &format!("host: c{n}.x.blog.acme.example.org")))
        .collect();
    for (mode, set) in &MODES[1..] {
        let state = flood.clone()
            + &tenant("tenant-acme-shop/eu", "")
            + &tenant("tenant-acme-blog/z", "host: intranet");
        let rendered = tenantgate::render(&with_state(&family(), &state).set(*set)).unwrap();
        let hostnames = listeners(&rendered.manifests, ACME, "hostname");
        assert!(hostnames.contains(&"*.eu.shop.acme.example.org".into()) && hostnames.len() > 50, "{mode}");
        assert!(codes(&rendered.warnings).contains(&"hostname-unpublished"), "{mode}");
    }
}

#[test]
fn two_names_with_one_hash_are_both_served_and_keep_their_names() {
    let [low, high] = ["a.x125855.blog.acme.example.org", "a.x86998.blog.acme.example.org"];
    let names = |hostnames: &str, live: &str| {
        let input = family() + live + &route("tenant-acme-blog/a", "tenant-acme", hostnames);
        let output = render(&job(&input).tenant("tenant-acme"));
        let lengths: Vec<usize> = listeners(&output, ACME, "name")
            .iter()
            .filter(|name| name.starts_with("https-a-"))
            .map(String::len)
            .collect();
        (lengths, output)
    };
    let (short, long, both) = ("https-a-".len() + 8, "https-a-".len() + 32, format!("{low}, {high}"));
    let (lengths, together) = names(&both, "");
    assert_eq!((lengths, objects(&together).len()), (vec![short, long], 6));
    assert_eq!(names(&both, &names(high, "").1).0, [long, short]);
    assert_eq!(names(high, &together).0, [long]);
}

#[test]
fn a_repeated_key_refuses_its_tenant_alone() {
    let input =
        family() + &tenant("tenant-root/beta", "gateway: true, gatewayClass: internal, gatewayClass: envoy");
    let explained = tenantgate::explain(&job(&input)).unwrap();
    let refused: Vec<_> = explained
        .tenants
        .iter()
        .filter_map(|row| Some((row.namespace.as_str(), row.refused?.name())))
        .collect();
    assert_eq!(refused, [("tenant-beta", "invalid-value")]);
    let folder = Folder::new();
    with_values(&["--output-dir", &folder.path("")], &input).fails(1, "repeats the key \"gatewayClass\"");
    assert!(folder.read("tenant-acme.yaml").contains("kind: Gateway"));
}

#[test]
fn a_tenant_in_the_state_cannot_take_anothers_namespace() {
    let input = family() + &tenant("tenant-root/acme-eu", "gateway: true");
    assert_eq!(render(&with_state(&input, &tenant("tenant-acme/eu", ""))), render(&job(&input)));
}

#[test]
fn a_foreign_secret_in_the_state_is_spared_and_fails_nobody() {
    let input = family() + &tls_secret("tenant-root/wildcard-tls");
    let rendered =
        tenantgate::render(&with_state(&input, &tls_secret("tenant-acme/wildcard-tls")).set(MODES[2].1))
            .unwrap();
    assert_eq!(
        (rendered.manifests.matches(KEY).count(), codes(&rendered.warnings)),
        (1, vec!["wildcard-secret-missing"])
    );
}

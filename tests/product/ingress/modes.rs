//! What each mode writes.

use serde_json::{Value as Json, json};

use super::{HOST, ROUTE, in_mode, of_kind, refused, shop};
use crate::support::build::{NO_ISOLATION, OWN_VALUES, SETS, object};
use crate::support::ingress::Ingress;
use crate::support::{Folder, each, objects};
use crate::{codes, own_job, refusal, render, tenantgate};

const MODES: [&str; 4] = ["keep", "beside", "switch", "replace"];

/// Each object's kind, with a star if external-dns passes it by.
fn kinds(stream: &str) -> Vec<String> {
    let kind = |object: &Json| {
        let is_hidden =
            object["metadata"]["annotations"]["external-dns.alpha.kubernetes.io/controller"].is_string();
        format!("{}{}", object["kind"].as_str().unwrap(), if is_hidden { "*" } else { "" })
    };
    objects(stream).iter().map(kind).collect()
}

#[test]
fn external_dns_sees_the_ingress_or_its_routes_and_never_both() {
    let written = |mode| kinds(&render(&in_mode(mode, shop())));
    assert_eq!(render(&own_job(&shop().to_string())), shop().to_string());
    assert_eq!(written("beside"), ["Ingress", "ReferenceGrant", "HTTPRoute*"]);
    assert_eq!(written("switch"), ["Ingress*", "ReferenceGrant", "HTTPRoute"]);
    assert_eq!(written("replace"), ["HTTPRoute"]);
}

#[test]
fn a_listener_set_orders_its_certificate_only_after_the_switch() {
    let written = |mode| render(&in_mode(mode, shop()).set(SETS));
    let secret = |mode| {
        of_kind(&written(mode), "ListenerSet")[0]["spec"]["listeners"][1]["tls"]["certificateRefs"][0]["name"]
            .take()
    };
    assert_eq!(kinds(&written("beside")), ["Ingress", "HTTPRoute*", "ListenerSet", "HTTPRoute*"]);
    assert_eq!(
        kinds(&written("switch")),
        ["Ingress*", "HTTPRoute", "ListenerSet", "Certificate", "HTTPRoute"]
    );
    assert_eq!([secret("beside"), secret("switch")], ["shop-tls"; 2]);
    assert_eq!(secret("replace"), of_kind(&written("replace"), "Certificate")[0]["spec"]["secretName"]);
}

#[test]
fn a_route_is_fitted_and_has_the_labels_of_its_ingress() {
    let mut ingress = shop()
        .annotated("external-dns.alpha.kubernetes.io/ttl", "60")
        .annotated("external-dns.alpha.kubernetes.io/target", "old.example");
    ingress.0["metadata"]["labels"] = json!({ "app": "shop" });
    let route = objects(&render(&in_mode("replace", ingress))).remove(0);
    let annotations =
        json!({ "external-dns.alpha.kubernetes.io/ttl": "60", "tenantgate/from-ingress": "shop" });
    assert_eq!(
        route["metadata"],
        json!({ "name": ROUTE, "namespace": "team-refunds", "labels": { "app": "shop" }, "annotations": annotations })
    );
    let parent = &route["spec"]["parentRefs"][0];
    assert_eq!(
        [&parent["namespace"], &parent["name"], &parent["port"]],
        [&json!("team-pay"), &json!("web"), &json!(8443)]
    );
}

#[test]
fn the_annotation_outranks_the_entry_which_outranks_the_platform() {
    let by_entry =
        |input: Ingress| in_mode("beside", input).set("tenantgate.tenants.team-refunds.ingressMode=replace");
    assert_eq!(kinds(&render(&by_entry(shop()))), ["HTTPRoute"]);
    assert_eq!(kinds(&render(&by_entry(shop().annotated("tenantgate/ingress-mode", "keep")))), ["Ingress"]);
    assert_eq!(
        refusal(&by_entry(shop().annotated("tenantgate/ingress-mode", "replaced"))),
        ["invalid-value"]
    );
    assert_eq!(refusal(&in_mode("besides", shop())), ["invalid-value"]);
}

#[test]
fn only_the_sites_of_tenants_and_of_the_listed_classes_are_converted() {
    let mut solver = shop();
    solver.0["metadata"]["labels"] = json!({ "acme.cert-manager.io/http01-solver": "true" });
    let others = [
        solver,
        Ingress::site("tools/wiki", "wiki.example"),
        shop().spec("ingressClassName", json!("other")),
    ];
    for ingress in others {
        assert_eq!(
            render(&in_mode("replace", &ingress).set("tenantgate.ingress.classes={nginx}")),
            ingress.to_string()
        );
    }
}

#[test]
fn the_output_is_valid_input_and_becomes_what_the_chart_would_have_become() {
    for set in ["tenantgate.fitRoutes=false", SETS] {
        for (first, second) in
            MODES[1..3].iter().flat_map(|first| MODES[1..].iter().map(move |second| (first, second)))
        {
            let earlier = render(&in_mode(first, shop().issued_by("corp-ca")).set(set));
            let expected = render(&in_mode(second, shop().issued_by("corp-ca")).set(set));
            assert_eq!(
                objects(&render(&in_mode(second, earlier).set(set))),
                objects(&expected),
                "{first} to {second}"
            );
        }
        let replaced = render(&in_mode("replace", shop()).set(set));
        assert_eq!(render(&in_mode("replace", &replaced).set(set)), replaced);
    }
}

#[test]
fn a_krm_function_and_a_list_give_the_same_objects() {
    let (folder, item) = (Folder::new(), shop().0);
    let values = folder.write("values.yaml", OWN_VALUES);
    for mode in MODES {
        let expected = objects(&render(&in_mode(mode, shop())));
        let run = |kind: &str| {
            let list = format!("{{apiVersion: {kind}, items: [{item}]}}");
            objects(
                &tenantgate(&["-f", &values, "--set", &format!("tenantgate.ingress.mode={mode}")], list).ok(),
            )
        };
        assert_eq!(run("config.kubernetes.io/v1, kind: ResourceList")[0]["items"], json!(expected));
        let unpacked = |one: Json| one["items"].as_array().cloned().unwrap_or(vec![one]);
        assert_eq!(Vec::from_iter(run("v1, kind: List").into_iter().flat_map(unpacked)), expected);
    }
}

#[test]
fn a_route_of_the_chart_with_the_same_name_is_not_overwritten() {
    let route =
        object("gateway.networking.k8s.io/v1", "HTTPRoute", &format!("team-refunds/{ROUTE}"), "spec: {}");
    assert!(refusal(&in_mode("beside", format!("{}{route}", shop()))).contains(&"duplicate-object"));
}

#[test]
fn a_tenants_ingress_is_held_to_its_own_names_in_every_mode() {
    let theirs = "team-web.corp.example";
    let in_tls = shop().spec("tls", json!([{ "hosts": [HOST, theirs], "secretName": "shop-tls" }]));
    for ingress in [shop().path(theirs, "Prefix", "/checkout", "shop"), in_tls] {
        for mode in MODES {
            refused(&in_mode(mode, &ingress), "hostname-outside-apex");
        }
        let warned = tenantgate::render(&in_mode("keep", &ingress).set(NO_ISOLATION)).unwrap().warnings;
        assert_eq!(codes(&warned), ["hostname-outside-apex"]);
    }
    refused(&in_mode("keep", shop().nginx("server-alias", theirs)), "hostname-outside-apex");
    refused(&in_mode("keep", Ingress::site("tools/wiki", theirs)), "hostname-outside-apex");
}

#[test]
fn the_platform_serves_a_name_with_the_ingresss_secret_until_the_switch() {
    let gateway = |mode| {
        let output = render(&in_mode(mode, shop()).tenant("team-pay"));
        let listener = of_kind(&output, "Gateway")[0]["spec"]["listeners"][1].take();
        (
            each(&listener["tls"]["certificateRefs"], "namespace").join(""),
            of_kind(&output, "Certificate").len(),
        )
    };
    assert_eq!(gateway("beside"), ("team-refunds".into(), 0));
    assert_eq!(gateway("replace"), (String::new(), 1));
}

#[test]
fn an_existing_set_must_be_in_the_same_namespace() {
    let second = |id| {
        Ingress::new(id)
            .path(HOST, "Prefix", "/cart", "cart")
            .annotated("tenantgate/listener-set", "existing")
    };
    let with = |id| {
        in_mode("beside", format!("{}{}", shop(), second(id)))
            .set("tenantgate.classes.traefik.listenerSets=true")
    };
    assert_eq!(crate::refusal(&with("team-refunds/cart")), [""; 0]);
    assert!(refused(&with("team-pay/cart"), "invalid-value").help.contains("`paths`"));
}

#[test]
fn a_second_render_changes_nothing() {
    let ingress = shop().path("www.refunds.pay.corp.example", "Prefix", "/", "shop").tls("shop-tls");
    for mode in ["beside", "switch", "replace"] {
        let rendered =
            |input: &str| render(&in_mode(mode, input).set("tenantgate.classes.traefik.listenerSets=true"));
        let first = rendered(&ingress.to_string());
        assert_eq!(rendered(&first), first, "{mode}");
    }
}

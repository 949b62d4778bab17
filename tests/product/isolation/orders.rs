//! Roundabout ways to order another tenant's name from the platform's issuer.

use super::{ON, refusal};
use crate::support::build::*;
use crate::{find, messages, own_job, render};

const OUTSIDE: [&str; 1] = ["hostname-outside-apex"];
const LISTENERS: &str =
    "listeners: [{name: a, port: 8443, protocol: HTTPS, hostname: a.team-web.corp.example}]";

#[test]
fn an_external_issuer_is_known_by_its_group_and_name() {
    let external =
        "tenantgate.issuerRef.group=awspca.cert-manager.io,tenantgate.issuerRef.kind=AWSPCAClusterIssuer";
    let ordering = |issuer: &str| {
        let spec = format!("spec: {{issuerRef: {{{issuer}}}, dnsNames: [pay.corp.example]}}");
        own_job(&object(CERT_MANAGER, "Certificate", "team-web/c", &spec)).set(ON)
    };
    for kind in ["AWSPCAClusterIssuer", "AWSPCAIssuer", "''"] {
        let job = ordering(&format!("group: awspca.cert-manager.io, kind: {kind}, name: corp-ca"));
        assert_eq!(refusal(&job.set(external)), OUTSIDE, "{kind}");
    }
    for other in
        ["group: awspca.cert-manager.io, name: mine", "group: example.org, name: corp-ca", "name: corp-ca"]
    {
        assert_eq!(refusal(&ordering(other).set(external)), [""; 0], "{other}");
    }
    // cert-manager itself never takes an Issuer for a ClusterIssuer.
    assert_eq!(refusal(&ordering("group: cert-manager.io, kind: Issuer, name: corp-ca")), [""; 0]);
}

/// The Gateway by which team-web asks for its own, which the render writes afresh.
fn request_gateway(annotations: &str) -> String {
    let id = format!("team-web/web, annotations: {{tenantgate/apex: team-web.corp.example, {annotations}}}");
    object(GATEWAY_API, "Gateway", &id, "spec: {}")
}

#[test]
fn the_names_in_the_shims_annotations_are_held_to_the_hostname_rule() {
    let annotated = |annotations: &str| {
        let id = format!("team-web/own, annotations: {{{annotations}}}");
        let hook = format!("team-web/own, annotations: {{helm.sh/hook: test, {annotations}}}");
        let gateway = format!("spec: {{gatewayClassName: traefik, {LISTENERS}}}");
        [
            object(GATEWAY_API, "Gateway", &id, &gateway),
            object(GATEWAY_API, "Gateway", &hook, &gateway),
            object(
                GATEWAY_API,
                "ListenerSet",
                &id,
                &format!("spec: {{parentRef: {{name: web}}, {LISTENERS}}}"),
            ),
            request_gateway(annotations),
        ]
    };
    for annotations in [
        "cert-manager.io/alt-names: 'pay.corp.example,b.team-web.corp.example'",
        "cert-manager.io/alt-names: 'b.team-web.corp.example, PAY.corp.example'",
        "cert-manager.io/common-name: pay.corp.example",
    ] {
        for input in annotated(annotations) {
            assert_eq!(refusal(&own_job(&input).set(ON)), OUTSIDE, "{input}");
            assert_eq!(refusal(&own_job(&input).set(NO_ISOLATION)), [""; 0], "{input}");
            assert_eq!(messages(&own_job(&input), "hostname-outside-apex").len(), 1, "{input}");
        }
    }
    let honest = "cert-manager.io/alt-names: 'b.team-web.corp.example, *.team-web.corp.example,', \
                  cert-manager.io/common-name: Our Shop Inc.";
    for input in annotated(honest) {
        assert_eq!(refusal(&own_job(&input).set(ON)), [""; 0], "{input}");
    }
}

#[test]
fn a_set_that_is_written_afresh_cannot_keep_anothers_name() {
    let route = bare_route("team-refunds/r", "a.refunds.pay.corp.example");
    let rendered = render(&own_job(&route).set(SETS).set(ON));
    let set = "kind: ListenerSet\nmetadata:\n";
    let annotated = rendered
        .replace(set, &format!("{set}  annotations: {{cert-manager.io/alt-names: pay.corp.example}}\n"));
    assert_eq!(refusal(&own_job(&rendered).set(SETS).set(ON)), [""; 0]);
    assert_eq!(refusal(&own_job(&annotated).set(SETS).set(ON)), OUTSIDE);
}

#[test]
fn an_annotation_that_a_class_sets_or_takes_away_is_the_operators() {
    let common_name = |job| {
        let gateway = find(&render(&job), "Gateway team-web/web");
        gateway["metadata"]["annotations"]["cert-manager.io/common-name"].clone()
    };
    let foreign = "cert-manager.io/common-name: pay.corp.example";
    let of_class = r"tenantgate.classes.traefik.annotations.cert-manager\.io/common-name=corp.example";
    assert_eq!(common_name(own_job(&request_gateway(foreign)).set(ON).set(of_class)), "corp.example");
    let once_given =
        request_gateway(&format!("{foreign}, tenantgate/from-class: cert-manager.io/common-name"));
    assert!(common_name(own_job(&once_given).set(ON)).is_null());
}

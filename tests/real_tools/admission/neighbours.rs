//! The policy keeps a tenant from taking its neighbours' ports, and from ordering their names.

use serde_json::json;

use super::Guarded;
use crate::support::build::*;

/// A Gateway or a ListenerSet with one listener for a name of team-web.
fn with_listener(kind: &str, id: &str, protocol: &str, port: u16) -> String {
    let tls = match protocol {
        "HTTPS" => ", tls: {certificateRefs: [{name: a}]}",
        "TLS" => ", tls: {mode: Passthrough}",
        _ => "",
    };
    let listener =
        format!("name: a, protocol: {protocol}, port: {port}, hostname: a.team-web.corp.example{tls}");
    let first = if kind == "Gateway" { "gatewayClassName: traefik" } else { "parentRef: {name: web}" };
    object(GATEWAY_API, kind, id, &format!("spec: {{{first}, listeners: [{{{listener}}}]}}"))
}

#[test]
fn a_shared_port_is_kept_for_its_protocols() {
    let guarded = Guarded::new();
    guarded.enforce("");
    let all = ["HTTP", "HTTPS", "TLS", "example.org/h3"];
    let (plain, secure) = (&all[..1], &all[1..3]);
    // The class traefik has the ports 8000 and 8443, and the other classes have 80 and 443.
    for (kind, port, expected) in [
        ("ListenerSet", 8000, plain),
        ("ListenerSet", 8443, secure),
        ("ListenerSet", 80, plain),
        ("ListenerSet", 443, secure),
        ("ListenerSet", 9000, &all),
        ("Gateway", 8000, plain),
        ("Gateway", 8443, secure),
        ("Gateway", 443, &all),
    ] {
        let is_admitted =
            |protocol: &&str| guarded.admits(&with_listener(kind, "team-web/a", protocol, port));
        assert_eq!(Vec::from_iter(all.into_iter().filter(is_admitted)), expected, "{kind} {port}");
    }
    let at_edge = with_listener("Gateway", "team-web/a", "HTTP", 443).replace("traefik", "edge-tunnel");
    guarded
        .dry_run(&at_edge)
        .fails(1, "the listener a may not speak HTTP on the shared port 443; allowed: HTTPS, TLS");
    assert!(guarded.admits(&with_listener("ListenerSet", "infra/a", "HTTP", 8443).replace("corp.", "")));

    // The API server allows no hostname on TCP and UDP listeners, and a listener without one is denied on any port.
    let hostless = |protocol| {
        with_listener("ListenerSet", "team-web/a", protocol, 8443)
            .replace(", hostname: a.team-web.corp.example", "")
    };
    guarded.dry_run(&hostless("TCP")).fails(1, "may not speak TCP");
    guarded.dry_run(&hostless("UDP")).fails(1, "needs a hostname");

    let brought = guarded
        .tenantgate(&format!("render --set {SETS}"), &bare_route("team-web/r", "a.team-web.corp.example"))
        .ok();
    assert!(brought.contains("\nkind: ListenerSet") && guarded.admits(&brought));
}

#[test]
fn an_external_issuer_is_known_by_its_group_and_name() {
    let guarded = Guarded::new();
    let key = "tenantgate.classes.traefik.issuerRef";
    guarded.enforce(&format!(
        " --set {key}.name=pca,{key}.kind=AWSPCAClusterIssuer,{key}.group=awspca.cert-manager.io"
    ));
    for (issuer, is_ours) in [
        ("group: awspca.cert-manager.io, kind: AWSPCAClusterIssuer, name: pca", true),
        ("group: awspca.cert-manager.io, kind: AWSPCAIssuer, name: pca", true),
        ("group: awspca.cert-manager.io, name: pca", true),
        ("group: '', kind: ClusterIssuer, name: corp-ca", true),
        ("group: awspca.cert-manager.io, kind: AWSPCAIssuer, name: mine", false),
        ("group: example.org, kind: AWSPCAClusterIssuer, name: pca", false),
        ("group: cert-manager.io, kind: Issuer, name: corp-ca", false),
    ] {
        let spec = format!("spec: {{secretName: c, issuerRef: {{{issuer}}}, dnsNames: [pay.corp.example]}}");
        assert_eq!(
            guarded.admits(&object(CERT_MANAGER, "Certificate", "team-web/c", &spec)),
            !is_ours,
            "{issuer}"
        );
    }
}

#[test]
fn the_names_in_the_shims_annotations_are_held_to_the_hostname_rule() {
    let guarded = Guarded::new();
    guarded.enforce("");
    for kind in ["Gateway", "ListenerSet"] {
        for (annotation, is_admitted) in [
            ("alt-names: 'pay.corp.example,b.team-web.corp.example'", false),
            ("alt-names: 'b.team-web.corp.example, PAY.corp.example'", false),
            ("common-name: pay.corp.example", false),
            ("alt-names: 'b.team-web.corp.example, team-web.corp.example,'", true),
            ("common-name: b.team-web.corp.example", true),
            ("common-name: Our Shop Inc.", true),
        ] {
            let id = format!("team-web/a, annotations: {{cert-manager.io/{annotation}}}");
            assert_eq!(
                guarded.admits(&with_listener(kind, &id, "HTTPS", 8443)),
                is_admitted,
                "{kind} {annotation}"
            );
        }
    }

    // An update that changes the finalizers cannot bring an annotation along.
    guarded.cluster.apply(&with_listener("Gateway", "team-web/a", "HTTPS", 8443));
    let annotations = json!({ "cert-manager.io/alt-names": "pay.corp.example" });
    let patch = json!({ "metadata": { "finalizers": ["example.org/a"], "annotations": annotations } });
    guarded
        .cluster
        .kubectl(&format!("patch gateway a -n team-web --type=merge -p {patch}"), "")
        .fails(1, "team-web may not publish pay.corp.example");
}

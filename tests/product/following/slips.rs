//! `invalid-object`, and what people carry over from an Ingress. A real-tool test holds the first to an API server.

use super::*;

#[test]
fn what_the_api_server_would_refuse_is_reported_at_its_line() {
    let many = String::from_iter(
        (1..64).map(|n| format!("  - {{name: l{n}, port: {}, protocol: HTTP}}\n", 8000 + n)),
    );
    let last = "{name: star-tls}]}}\n";
    let slips = [
        ("{name: shop, port: 80}", "{name: shop}", "add the Service's `port`"),
        ("hostname: '*.corp.example'", "hostname: '*.Corp.example'", "lower"),
        ("hostnames: [shop", "hostname: [shop", "did you mean hostnames?"),
        ("{port: 80, targetPort", "{port: '80', targetPort", "without quotes"),
        (
            "kind: HTTPRoute\nmetadata: {name: shop",
            "kind: HttpRoute\nmetadata: {name: shop",
            "`kind: HTTPRoute`",
        ),
        ("io/v1\nkind: Certificate", "io/v2\nkind: Certificate", "write one of v1"),
        (last, &format!("{last}{many}"), "move some of them"),
    ];
    for (old, new, help) in slips {
        let bad = edit(HEALTHY, old, new);
        let found = findings(&repository(&bad));
        let finding = found.iter().find(|finding| finding.code.name() == "invalid-object").expect(new);
        assert!(finding.is_error() && finding.help.contains(help), "{finding}");
        assert!(!HEALTHY.contains(&format!("{}\n", line_of(&bad, finding))), "{finding}");
    }
    let flux = object("kustomize.toolkit.fluxcd.io/v1", "kustomization", "flux-system/apps", "");
    assert_eq!(advised(&only(&repository(&flux), "invalid-object", &[])), ["kind: Kustomization"]);
}

#[test]
fn what_a_later_version_or_another_program_may_know_is_not() {
    assert_clean(&repository(&edit(HEALTHY, "  listeners:", "  futureField: true\n  listeners:")));
    for (version, kind) in [
        ("networking.istio.io/v1", "Gateway"),
        ("serving.knative.dev/v1", "Service"),
        ("route.openshift.io/v1", "Route"),
    ] {
        assert_clean(&repository(&(HEALTHY.to_owned() + &object(version, kind, "shop/other", "spec: {}"))));
    }
}

#[test]
fn a_capture_in_a_new_path_is_sent_as_it_is() {
    let rewriting = |path: &str| {
        let filter = format!("{{type: URLRewrite, urlRewrite: {{path: {path}}}}}");
        edit(HEALTHY, "rules: [{backendRefs", &format!("rules: [{{filters: [{filter}], backendRefs"))
    };
    let finding =
        only(&repository(&rewriting("{type: ReplaceFullPath, replaceFullPath: /$1}")), "field-ignored", &[]);
    assert!(finding.is_error());
    assert_clean(&repository(&rewriting(&format!("{{{}, replacePrefixMatch: /}}", advised(&finding)[1]))));
    assert_clean(&repository(&rewriting("{type: ReplaceFullPath, replaceFullPath: /odata/$metadata}")));
}

#[test]
fn an_ingress_annotation_is_an_error_if_it_would_have_kept_clients_out() {
    let annotated = |key: &str| {
        repository(&edit(
            HEALTHY,
            "namespace: shop}\nspec:\n",
            &format!("namespace: shop, annotations: {{{key}: x}}}}\nspec:\n"),
        ))
    };
    assert!(only(&annotated("nginx.ingress.kubernetes.io/auth-url"), "field-ignored", &[]).is_error());
    assert!(only(&annotated("alb.ingress.kubernetes.io/inbound-cidrs"), "field-ignored", &[]).is_error());
    assert!(!only(&annotated("alb.ingress.kubernetes.io/scheme"), "field-ignored", &[]).is_error());
    assert_clean(&annotated("external-dns.alpha.kubernetes.io/target"));
}

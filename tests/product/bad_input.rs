//! Hostile and untidy input.

use crate::support::build::*;
use crate::support::{Folder, objects};
use crate::{tenantgate, with_values};

#[test]
fn unreadable_input_gets_a_short_message_and_no_output() {
    let bomb: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let cases: [(Vec<u8>, &str); _] = [
        (
            format!("kind: List\nitems:\n- {}\n- {{a: b}}", objects(&request(""))[0]).into(),
            ":4: this document has neither",
        ),
        ("apiVersion:\u{a0}v1\nkind: Secret\n".into(), "no-break space"),
        (request("").replace("TenantGateway", "Tenantgateway").into(), ":3: case matters"),
        ("[".repeat(1_000_000).into(), "limit of 128"),
        (request(&format!("x: {}", "[".repeat(129) + &"]".repeat(129))).into(), "limit of 128"),
        (format!("{}a0: &a0 x\n{bomb}", request("")).into(), "aliases expand"),
        (request("")[..request("").len() - 9].into(), "not valid YAML"),
        (b"kind: A\n\xff".into(), ":2: the text is not valid UTF-8"),
        (b"k\0i\0n\0d\0".into(), "UTF-16 without a byte order mark"),
        (b"\xff\xfek".into(), "not valid UTF-16"),
        (b"\xfe\xff\0k\0\n\xd8\0\0k".into(), ":2: the text is not valid UTF-16"),
        ("Error: chart not found\n".into(), "failure of the command before this one"),
        (request("gatewayClassName: envoy, gatewayClassName: internal").into(), ":5: duplicate key"),
        (
            (request("")
                + &route("tenant-acme/r", "tenant-acme, namespace: tenant-acme", "a.acme.example.org"))
                .into(),
            "duplicate key",
        ),
        (request("").replace('\n', "\r").into(), "U+000D"),
        ("apiVersion: v1\nkind: ResourceList\n---\n{{ template }}\n".into(), "unrendered"),
    ];
    for (input, reason) in cases {
        let outcome = with_values(&[], input);
        outcome.fails(2, reason);
        assert!(outcome.stderr.len() < 400, "{outcome:?}");
    }
}

#[test]
fn input_over_the_limit_is_not_read_whole() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge.yaml")).unwrap().set_len(4 << 30).unwrap();
    tenantgate(&["render", &folder.path("huge.yaml")], "").fails(2, "over the limit of 256 MiB");
}

#[test]
fn no_spelling_of_a_gateway_slips_past_the_allowlist() {
    let body = "apiVersion: gateway.networking.k8s.io/v1\nmetadata: {name: g, namespace: tenant-acme}\nspec: {gatewayClassName: internal}\n";
    let flow = format!("{{kind: Gateway, {}}}", body.trim_end().replace('\n', ", "));
    let hook = "metadata: {annotations: {helm.sh/hook: test}, ";
    let spellings = [
        format!("{body}\"kind\": Gateway"),
        format!("{body}? kind\n: Gateway"),
        format!("{body}kind:\n  Gateway"),
        format!("{body}kind: \"\\x47ateway\""),
        format!("{body}kind: !!binary R2F0ZXdheQ=="),
        format!("{body}<<: {{kind: Gateway}}"),
        format!("{body}note: \"\nkind: ConfigMap\n\"\n'kind': Gateway"),
        format!("apiVersion: v1\nkind: ConfigMap\n---#\n{flow}"),
        format!("apiVersion: v1\nkind: ConfigMap\n...\n{flow}"),
        format!("apiVersion: v1\nkind: ConfigMap\nitems: [{flow}]"),
        format!(
            "apiVersion: v1\nkind: List\nitems: [{{kind: List, items: [{}]}}]",
            flow.replace("metadata: {", hook)
        ),
        format!(
            "apiVersion: {GATEWAY_API}\nkind: GatewayList\nitems: [{{metadata: {{namespace: tenant-acme}}, spec: {{gatewayClassName: internal}}}}]"
        ),
    ];
    for spelling in spellings {
        with_values(&[], &spelling).fails(1, "asks for the class \"internal\"");
    }
    for (ambiguous, reason) in [
        ("kind: ConfigMap\n<<: {kind: Gateway}", "duplicate key \"kind\""),
        ("kind: Gateway\nkind: ConfigMap", "duplicate key \"kind\""),
        ("kind: ConfigMap # \u{2028}kind: Gateway", "U+2028"),
    ] {
        with_values(&[], format!("{body}{ambiguous}")).fails(2, reason);
    }
    with_values(&[], flow.replace(", namespace: tenant-acme", "")).fails(1, "error[namespace-missing]");
}

#[test]
fn a_wrong_type_in_any_field_that_is_read_is_refused() {
    let ours = "ours, labels: {cozystack.io/managed-by: tenantgate}";
    let beside = |object: String| request("") + &object;
    let cases = [
        (tenant("tenant-root/acme", "gateway: 1"), "spec.gateway holds the number 1 where a boolean"),
        (tenant("tenant-root/acme", "gateway: true, host: [a]"), "spec.host holds a list where a string"),
        (tenant("tenant-root/acme", "ingress: 'no'"), "spec.ingress holds the string \"no\" where a boolean"),
        (tenant("tenant-root/7", "gateway: true"), "metadata.name holds the number 7 where a string"),
        (
            tenant("tenant-root/acme, annotations: {tenantgate/hostnames: [a]}", "gateway: true"),
            "metadata.annotations.tenantgate/hostnames holds a list where a string",
        ),
        (tenant("tenant-root/acme, labels: []", "gateway: true"), "metadata.labels holds a list where a map"),
        (
            request("tlsPassthroughServices: db"),
            "spec.tlsPassthroughServices holds the string \"db\" where a list",
        ),
        (request("attachedNamespaces: [null]"), "spec.attachedNamespaces holds null where a string"),
        (request("").replace("acme.example.org", "7"), "spec.apex holds the number 7 where a string"),
        (
            beside(route("tenant-acme/r", "tenant-acme, port: '443'", "a.acme.example.org")),
            "spec.parentRefs.port holds the string \"443\" where a port",
        ),
        (
            beside(route("tenant-acme/r", "tenant-acme", "{a: b}")),
            "spec.hostnames holds a map with the key \"a\" where a string",
        ),
        (
            beside(route("tenant-acme/r", "tenant-acme", &"a.acme.example.org, ".repeat(1025))),
            "spec.hostnames holds a list where one of at most",
        ),
        (
            beside(object(GATEWAY_API, "HTTPRoute", "tenant-acme/r", "spec: {parentRefs: cozystack}")),
            "spec.parentRefs holds the string \"cozystack\" where a list",
        ),
        (
            beside(object("v1", "Namespace", "tenant-x, labels: {namespace.cozystack.io/gateway: [a]}", "")),
            "metadata.labels.namespace.cozystack.io/gateway holds a list where a string",
        ),
        (
            beside(object(GATEWAY_API, "GatewayClass", "c", "status: {supportedFeatures: all}")),
            "status.supportedFeatures holds the string \"all\" where a list",
        ),
        (
            beside(object(CERT_MANAGER, "Certificate", "tenant-acme/c", "spec: {secretName: [a]}")),
            "spec.secretName holds a list where a string",
        ),
        (
            object(CERT_MANAGER, "ClusterIssuer", ours, "spec: {acme: {solvers: {}}}"),
            "spec.acme.solvers holds an empty map where a list",
        ),
        (
            object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {state: all}"),
            "spec.state holds the string \"all\" where a list",
        ),
    ];
    for (input, message) in cases {
        let outcome = with_values(&[], &input);
        outcome.fails(1, "error[invalid-value]");
        outcome.fails(1, message);
    }
}

#[test]
fn an_apex_must_be_a_hostname() {
    for apex in [
        "a.example\\nkind: X",
        "https://a.example/",
        "a.example:443",
        "*.a.example",
        "10.0.0.1",
        &"a".repeat(64),
        "intranet",
    ] {
        let outcome = with_values(
            &["--set", MODES[3].1],
            request("").replace("acme.example.org", &format!("\"{apex}\"")),
        );
        outcome.fails(1, "error[invalid-name]");
        let reason = match apex {
            "intranet" => "needs a certificate for intranet".into(),
            _ => format!("the apex \"{apex}\" of tenant-acme is not a valid hostname"),
        };
        outcome.fails(1, &reason);
    }
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let clean = "apiVersion: apps.cozystack.io/v1alpha1\nkind: Tenant\nmetadata:\n  name: acme\n  namespace: tenant-root\nspec:\n  gateway: true\n  gatewayClass: envoy\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect();
    let merges = "a: &a {gatewayClass: internal}\nb: &b {<<: *a, gatewayClass: envoy}\nspec:\n  <<: *b";
    let variants: [Vec<u8>; 10] = [
        format!("\u{feff}\u{feff}---\n{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        format!("\u{feff}{clean}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        clean.replace('\n', "  # note \n\n").into(),
        format!("%YAML 1.1\n---\n# none\n---\n{clean}...\n---\n").into(),
        clean.replace("true", "True").replace("kind:", "'kind':").into(),
        clean.replace("  gatewayClass: envoy\n", "").replace("spec:", merges).into(),
        objects(clean)[0].to_string().into(),
    ];
    let render = |input: &[u8]| with_values(&["--tenant", "tenant-acme"], input).ok();
    for variant in variants {
        assert_eq!(render(&variant), render(clean.as_bytes()), "{}", String::from_utf8_lossy(&variant));
    }
    with_values(&[], clean.replace("true", "\"true\"")).fails(1, "without quotes");
}

#[test]
fn key_material_reaches_no_message_or_report() {
    let all = tls_secret("tenant-acme/cozystack-gateway-tls")
        + &request("")
        + &tenant("tenant-root/beta", "gateway: true, gatewayClass: x");
    let one_line =
        serde_json::json!({ "apiVersion": "v1", "kind": "List", "items": objects(&all) }).to_string();
    let wrong_type =
        request("") + &object("v1", "Secret", "tenant-root/wildcard-tls", &format!("data: {KEY}"));
    let broken = tls_secret("s").replace(&format!("{KEY}}}"), &format!("\"{KEY}"));
    let cases = [
        (one_line, 1, "class-not-selectable"),
        (wrong_type, 1, "data holds another type"),
        (broken, 2, "not valid YAML"),
        (format!("{KEY}\n"), 2, "neither apiVersion nor kind"),
    ];
    for (input, status, reason) in cases {
        with_values(&["--set", MODES[2].1], &input).fails(status, reason);
        for command in [
            &["render"][..],
            &["check"],
            &["check", "-o", "sarif"],
            &["explain", "-o", "json"],
            &["plan", "--to-set", MODES[1].1],
            &["flux"],
        ] {
            let outcome = with_values(&[command, &["--set", MODES[2].1]].concat(), &input);
            assert_eq!(outcome.status == 2, status == 2, "{command:?}: {outcome:#?}");
            assert!(!format!("{outcome:?}").contains(KEY), "{command:?}: {outcome:#?}");
        }
    }
}

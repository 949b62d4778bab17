//! A value that came from a Secret is in no report and in no message.

use serde_json::json;

use super::repository::*;
use crate::support::build::{GATEWAY_API, object};
use crate::support::each;

/// The variables of the Secret `vars` apply to `apps`.
fn with_variables(variables: &str, apps: &str) -> Repository {
    let unit = kustomization("apps", "path: apps, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}");
    let cluster = GATEWAY.to_owned() + &unit + &secret("flux-system/vars", variables);
    Repository::with(4, &[("cluster/all.yaml", &cluster), ("apps/all.yaml", apps)])
}

fn secret(id: &str, data: &str) -> String {
    object("v1", "Secret", id, &format!("stringData: {{{data}}}"))
}

/// Two routes with one match, so that a finding quotes the path.
fn rivals(name: &str, hostname: &str, path: &str) -> String {
    let spec = format!(
        "spec: {{parentRefs: [{{name: web, namespace: network}}], hostnames: ['{hostname}'], rules: [{{matches: [{{path: {{value: '{path}'}}}}], backendRefs: [{{name: a, port: 80}}]}}]}}"
    );
    ["a", "b"].map(|end| object(GATEWAY_API, "HTTPRoute", &format!("x/'{name}-{end}'"), &spec)).concat()
}

/// All that the command prints, and its `--report`.
fn printed(repo: &Repository, arguments: &str) -> String {
    let outcome = repo.shell(&format!(
        "tenantgate {arguments} --expand cluster --report ~/r.json || test $? = 1; cat ~/r.json"
    ));
    outcome.stderr.clone() + &outcome.ok()
}

#[track_caller]
fn assert_hidden(text: &str, values: &[&str]) {
    let is_shown = |value: &&str| text.to_lowercase().contains(&value.to_lowercase());
    assert!(text.contains("MASKED-") && !values.iter().any(is_shown), "{text}");
}

#[test]
fn no_format_shows_a_variable_from_a_secret_unless_it_is_in_a_hostname() {
    let apps = rivals("hook", "hook.${DOMAIN}", "/hook/${TOKEN}") + &rivals("${NAME}", "b.example.org", "/");
    let repo = with_variables("TOKEN: hunter2_TOKEN, NAME: classified, DOMAIN: inner.example.org", &apps);
    repo.outside.write("all.j2", "{{ findings | tojson }}");
    for arguments in [
        "check",
        "check -o json",
        "check -o markdown",
        "check -o sarif",
        "check -o github",
        "check --template ~/all.j2",
        "explain",
        "explain -o json --host b.example.org",
        "explain -o markdown",
        "explain -o mermaid",
    ] {
        let text = printed(&repo, arguments);
        assert_hidden(&text, &["hunter2", "classified"]);
        assert!(text.contains("hook.inner.example.org/hook/MASKED-"), "{text}");
    }
    assert!(printed(&repo, "check --var TOKEN=hunter2_TOKEN").contains("/hook/hunter2_TOKEN"));
    assert!(repo.shell("tenantgate expand cluster").ok().contains("/hook/hunter2_TOKEN"));

    repo.shell("sed -i 's/hunter2/rotated/; s/classified/renamed/' cluster/all.yaml").ok();
    for format in ["text", "json", "markdown"] {
        let text = printed(&repo, &format!("plan --base HEAD -o {format}"));
        assert_hidden(&text, &["hunter2", "rotated", "classified", "renamed"]);
    }
}

#[test]
fn a_value_is_masked_in_any_shape_that_flux_or_a_message_gives_it() {
    let long = format!("/{}/${{TOKEN}}", "a".repeat(192));
    let paths = ["/${TOKEN^^}", "/${TOKEN:0:7}", "/v${PIN}x", "/${LONG}", &long];
    let mut apps = String::from_iter(
        paths.iter().zip(0..).map(|(path, n)| rivals(&format!("r{n}"), &format!("r{n}.example.org"), path)),
    );
    apps += &web_route("x/invalid", "${ODD}");
    apps += &kustomization("inner", "path: inner, postBuild: {substitute: {HANDED_ON: '${INNER}'}}");
    apps += &kustomization("absent", "path: '${TOKEN}'");
    let variables = format!(
        r#"TOKEN: hunter2token, PIN: '4711', INNER: opensesame, ODD: 'qq"zz\yy', LONG: {}"#,
        "k3y".repeat(100)
    );
    let repo = with_variables(&variables, &apps);
    repo.folder.write("inner/all.yaml", rivals("inner", "inner.example.org", "/${HANDED_ON}"));
    for arguments in ["check", "check -o json"] {
        let text = printed(&repo, arguments);
        assert_hidden(&text, &["hunt", "4711", "k3y", "sesame", "qq", "zz"]);
        assert!(text.matches("route-shadowed").count() >= 12 && text.contains("x/invalid"), "{text}");
    }
    assert_hidden(&repo.shell("tenantgate expand cluster").stderr, &["hunt"]);
}

#[test]
fn values_from_a_secret_are_masked_and_those_from_a_config_map_are_not() {
    let from = "valuesFrom: [{kind: ConfigMap, name: open}, {kind: Secret, name: closed}, {kind: Secret, name: closed, valuesKey: one, targetPath: one}]";
    let cluster = GATEWAY.to_owned()
        + &release("x/app", &format!("{}, {from}", chart_at("chart")))
        + &config_map("x/open", "values.yaml: 'open: visible'")
        + &secret("x/closed", "values.yaml: 'hook: {token: hunter2token}', one: sesame");
    let repo = Repository::with(3, &[("cluster/all.yaml", &cluster)]);
    let path = "/{{ .Values.open }}/{{ .Values.hook.token | upper }}/{{ .Values.hook.token | b64enc }}/{{ .Values.one }}";
    repo.add_chart("chart", &rivals("hook", "hook.example.org", path));
    let text = printed(&repo, "check");
    assert_hidden(&text, &["hunter2", "aHVudGVy", "sesame"]);
    assert!(text.contains("/visible/MASKED-"), "{text}");
}

#[test]
fn a_common_value_garbles_nothing() {
    let unread = config_map("x/settings", "a: '${WORD}', b: '${LONG_WORD}' ");
    let apps = rivals("shop", "shop.example.org", "/").replace("port: 80", "port: '${PORT}'");
    let variables = "FLAG: 'true', PORT: '80', WORD: route, LONG_WORD: requests, NAME: web";
    let apps = apps.replace("'shop-a'", "shop-a, annotations: {flag: '${FLAG}'}") + &unread;
    let repo = with_variables(variables, &apps);
    let given = "--var FLAG=true --var PORT=80 --var WORD=route --var LONG_WORD=requests";
    for arguments in ["check", "explain -o json --host shop.example.org"] {
        let text = printed(&repo, arguments);
        assert!(text.contains("HTTPRoute x/shop-b loses the requests"), "{text}");
        assert_eq!(text, printed(&repo, &format!("{arguments} {given}")));
    }

    let routes = [("${NAME}", "a"), ("website", "website"), ("web-api", "b")];
    repo.folder.write(
        "apps/all.yaml",
        routes.map(|(name, host)| web_route(&format!("x/'{name}'"), &format!("{host}.example.net"))).concat(),
    );
    let report = repo.report(1, "explain --expand cluster");
    assert_eq!(each(&report["routes"], "name"), ["MASKED-1", "web-api", "website"]);
    assert_eq!(report["findings"][0]["file"], json!("apps/all.yaml"));
}

#[test]
fn init_writes_no_value_of_a_secret_into_the_values() {
    let gateway = GATEWAY.replace("name: web,", "name: other, annotations: {example.org/token: '${TOKEN}'},");
    let repo = with_variables("TOKEN: hunter2token", &gateway);
    let outcome = repo.shell("tenantgate init --expand --from cluster");
    assert_hidden(&outcome.stdout, &["hunter2"]);
    assert!(outcome.status == 1 && outcome.stderr.contains("came from a Secret"), "{outcome:#?}");
    assert!(
        repo.shell("tenantgate init --expand --from cluster --var TOKEN=given").ok().contains("token: given")
    );
}

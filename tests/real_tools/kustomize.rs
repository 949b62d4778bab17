//! The Flux patches and the KRM function, under real kustomize. No helm-controller runs.

use crate::support::ingress::Ingress;
use serde_json::{Value as Json, json};

use crate::support::build::*;
use crate::support::{Folder, Outcome, PROGRAM, cases, command, id, objects, run};
use crate::tools::{Helm, VALUES_FILE, tool};

fn build(input: &str, mut kustomization: Json, folder: &Folder) -> Outcome {
    folder.write("input.yaml", input);
    kustomization["resources"] = json!(["input.yaml"]);
    folder.write("kustomization.yaml", kustomization.to_string());
    run(tool("kustomize").args(["build", "--enable-alpha-plugins", "--enable-exec", &folder.path("")]), "")
}

/// As helm-controller does it: the entry's patches, then a second pass that adds its origin labels.
fn post_render(block: &str, input: &str) -> Outcome {
    let folder = Folder::new();
    let first = build(
        input,
        json!({ "patches": objects(block)[0]["postRenderers"][0]["kustomize"]["patches"] }),
        &folder,
    );
    if first.status != 0 {
        first
    } else {
        build(&first.stdout, json!({ "labels": [{ "pairs": { "origin": "flux" } }] }), &folder)
    }
}

/// By identity, and without the origin label.
fn sorted(stream: &str) -> Vec<Json> {
    let mut all = objects(stream);
    for metadata in all.iter_mut().filter_map(|object| object["metadata"].as_object_mut()) {
        if let Some(labels) = metadata.get_mut("labels").and_then(Json::as_object_mut) {
            labels.remove("origin");
        }
        metadata.retain(|_, value| *value != json!({}));
    }
    all.sort_by_key(id);
    all
}

fn tenantgate(arguments: &[&str], input: &str) -> String {
    run(command(PROGRAM).args(arguments), input).ok()
}

#[test]
fn the_patches_give_the_filters_objects_for_every_fixture() {
    let mut compared = 0;
    for case in cases::all().iter().filter(|case| !case.arguments.contains(&"--tenant".into())) {
        let compiled = case.run(&["flux"], &case.input);
        match case.expected() {
            None => compiled.fails(1, "error["),
            Some(_) if case.name == "replica-written" => compiled.fails(1, "key material"),
            Some(expected) => {
                assert_eq!(
                    sorted(&post_render(&compiled.ok(), &case.input).ok()),
                    sorted(&expected),
                    "{}",
                    case.name
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 30);
}

#[test]
fn a_fitted_route_may_change_its_rules_and_not_its_hostnames() {
    let folder = Folder::new();
    let values = folder.write("values.yaml", OWN_VALUES);
    let input = bare_route("team-pay/shop, labels: {version: v1}", "shop.pay.corp.example");
    let later = input.replace("v1}", "v2}") + "  rules: [{backendRefs: [{name: shop, port: 80}]}]\n";
    for set in [FIT, SETS] {
        let block = tenantgate(&["flux", "-f", &values, "--set", set], &input);
        let filtered = tenantgate(&["-f", &values, "--set", set], &later);
        assert_eq!(sorted(&post_render(&block, &later).ok()), sorted(&filtered));
        assert_ne!(post_render(&block, &input.replace("shop.pay", "new.pay")).status, 0);
    }
}

#[test]
fn the_patches_give_the_filters_objects_for_both_charts() {
    let (helm, folder) = (Helm::new(4, None), Folder::new());
    let own = folder.write("values.yaml", OWN_VALUES);
    for chart in [
        "platform -f fixtures/platform/chart-values.yaml".into(),
        "tenant-gateway --set apex=acme.example.org".into(),
        format!("platform -f {own} --set createNamespaces=true"),
        format!("tenant-gateway -f {own} -n team-pay"),
    ] {
        let input = helm.run(&format!("template r -n tenant-acme -f {VALUES_FILE} charts/{chart}")).ok();
        assert_eq!(
            sorted(&post_render(&tenantgate(&["flux"], &input), &input).ok()),
            sorted(&tenantgate(&[], &input))
        );
    }
}

fn carrier() -> String {
    let spec =
        "spec: {namespace: tenant-acme, values: {gateway: {tenantSelectableClasses: [envoy], enabled: on}}}";
    object("tenantgate/v1alpha1", "ClusterValues", "c", spec)
}

#[test]
fn a_stale_block_fails() {
    let input = carrier()
        + &request("tlsPassthroughServices: [db]")
        + &route("tenant-acme/www", "tenant-acme, port: 443", "www.acme.example.org")
        + &tenant("tenant-acme/shop", "host: shop.acme.example.org")
        + &object(GATEWAY_API, "Gateway", "tenant-acme/own", "spec: {gatewayClassName: envoy}");
    let block = tenantgate(&["flux"], &input);
    post_render(&block, &input.replace("name: www,", "name: www, labels: {version: two},")).ok();
    let changes = [
        ("apex:", "gatewayClassName: internal, apex:"),
        (", tlsPassthroughServices: [db]", ""),
        ("[db]", "[db, cache]"),
        (
            "name: cozystack, namespace: tenant-acme}\nspec: {apex",
            "name: cozystack, namespace: tenant-beta}\nspec: {apex",
        ),
        ("}\nspec: {apex", ", annotations: {tenantgate/attach-by: name}}\nspec: {apex"),
        ("[envoy]", "[]"),
        ("values: {", "values: {_cluster: {solver: dns01}, "),
        ("[www.", "[web."),
        ("port: 443", "port: 80"),
        ("host: shop", "gateway: true, host: shop"),
        ("gatewayClassName: envoy", "gatewayClassName: internal"),
    ];
    for (old, new) in changes {
        assert!(input.contains(old), "{old}");
        post_render(&block, &input.replace(old, new)).fails(1, "test failed");
    }
}

#[test]
fn each_target_matches_one_object_under_each_hook_strategy() {
    let in_namespace = |namespace: &str| request("").replace(", namespace: tenant-acme", namespace);
    let templates = carrier() + &in_namespace("") + &in_namespace(", namespace: tenant-beta");
    let lone = carrier() + &in_namespace("");
    let hook = in_namespace(", namespace: hooks, annotations: {helm.sh/hook: pre-install}");
    for templates in [templates, lone] {
        let combined = templates.clone() + &hook;
        let block = tenantgate(&["flux"], &combined);
        assert_eq!(block, tenantgate(&["flux"], &templates));
        // `combined`; `nohooks`; and the second stream of `separate`.
        for stream in [&combined, &templates, &hook] {
            assert_eq!(sorted(&post_render(&block, stream).ok()), sorted(&tenantgate(&[], stream)));
        }
    }
}

fn as_function(input: &str, values: Json) -> Outcome {
    let folder = Folder::new();
    let annotations = json!({ "config.kubernetes.io/function": format!("exec: {{path: {PROGRAM}}}") });
    let config = json!({
        "apiVersion": "tenantgate/v1alpha1",
        "kind": "ClusterValues",
        "metadata": { "name": "platform", "annotations": annotations },
        "spec": values,
    });
    folder.write("function.yaml", config.to_string());
    build(input, json!({ "transformers": ["function.yaml"] }), &folder)
}

#[test]
fn the_function_gives_the_filters_objects_for_every_fixture_that_it_can_express() {
    let mut compared = 0;
    for case in cases::all()
        .iter()
        .filter(|case| !case.folder.join("args").exists() && case.folder.join("values.yaml").exists())
    {
        let read = |name: &str| objects(&std::fs::read_to_string(case.folder.join(name)).unwrap_or_default());
        let built = as_function(
            &case.input,
            json!({ "values": read("values.yaml")[0], "state": read("state.yaml") }),
        );
        match case.expected() {
            Some(expected) => assert_eq!(sorted(&built.ok()), sorted(&expected), "{}", case.name),
            None => built.fails(1, "error["),
        }
        compared += 1;
    }
    assert!(compared > 30);
}

#[test]
fn the_patches_convert_an_ingress_and_fail_once_the_chart_changes_what_it_does() {
    let folder = Folder::new();
    let values = folder.write("values.yaml", OWN_VALUES);
    let mut labelled =
        Ingress::site("team-refunds/shop", "shop.refunds.pay.corp.example").nginx("app-root", "/a");
    labelled.0["metadata"]["labels"] = json!({ "version": "v1" });
    let bare = Ingress::site("team-refunds/blog", "blog.refunds.pay.corp.example");
    let service = object("v1", "Service", "team-refunds/shop", "spec: {ports: [{name: web, port: 8080}]}");
    let input = labelled.to_string().replace("number: 80", "name: web") + &bare.to_string() + &service;

    for (mode, set) in
        ["beside", "switch", "replace"].into_iter().flat_map(|mode| [(mode, FIT), (mode, SETS)])
    {
        let options = ["-f", &values, "--set", &format!("{set},tenantgate.ingress.mode={mode}")];
        let block = tenantgate(&[&["flux"], &options[..]].concat(), &input);
        let later = input.replace("version: v1", "version: v2");
        assert_eq!(
            sorted(&post_render(&block, &later).ok()),
            sorted(&tenantgate(&options, &later)),
            "{mode}"
        );

        let with_login = bare.clone().nginx("auth-url", "https://login.example").to_string();
        let changes =
            [("app-root: /a", "app-root: /b"), ("port: 8080", "port: 9090"), ("path: /\n", "path: /new\n")];
        for (old, new) in changes.into_iter().chain([(&*bare.to_string(), &*with_login)]) {
            assert!(input.contains(old), "{old}");
            post_render(&block, &input.replace(old, new)).fails(1, "test failed");
        }
    }
}

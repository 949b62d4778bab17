//! A repository's content cannot make the dry run read outside it, ask a server, or run a plugin.

use super::repository::*;
use crate::support::build::object;
use crate::web::Web;

/// It is a valid object, patch, values file and line of an env file, and lies outside the repository.
const OUTSIDE: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: x}, data: {key: S3CRET}}";

fn with_secret_outside(major: u8) -> (Repository, String) {
    let repo = Repository::with(
        major,
        &[("cluster/a.yaml", &kustomization("apps", "path: apps")), ("apps/a.yaml", &config_map("x/a", ""))],
    );
    repo.outside.write("kustomization.yaml", "resources: [outside.yaml]");
    repo.folder.write(".git/outside.yaml", OUTSIDE);
    let path = repo.outside.write("outside.yaml", OUTSIDE);
    (repo, path)
}

#[track_caller]
fn assert_refused(repo: &Repository, inputs: &str, case: &str) {
    let outcome = repo.shell(&format!("tenantgate expand {inputs}"));
    let is_said = outcome.stderr.contains("skipped") || outcome.status == 2;
    assert!(is_said && !format!("{outcome:?}").contains("S3CRET"), "{case}: {outcome:#?}");
}

#[test]
fn no_field_of_a_kustomization_leads_out() {
    let (repo, outside) = with_secret_outside(4);
    repo.folder.write("inside.yaml", OUTSIDE);
    repo.shell("ln -s ~/outside.yaml apps/link.yaml; ln -s ~ apps/folder").ok();
    let plugin = |kind: &str, rest: &str| {
        format!("{{apiVersion: builtin, kind: {kind}, metadata: {{name: p}}, {rest}}}")
    };
    let kustomizations = [
        "resources: [FILE]".into(),
        "Bases: [FILE]".into(),
        "reſources: [FILE]".into(),
        "{resources: [a.yaml], patches: [{path: FILE}]}".into(),
        "{resources: [a.yaml], patchesStrategicMerge: [FILE]}".into(),
        "configMapGenerator: [{name: g, files: [key=FILE]}]".into(),
        "generators: [generator.yaml]".into(),
        "{resources: [a.yaml], transformers: [plugins]}".into(),
        format!("{{resources: [a.yaml], transformers: ['{}']}}", plugin("PatchTransformer", "PATH: FILE")),
    ];
    let write = |kustomization: &str, file: &str| {
        repo.folder.write("apps/kustomization.yaml", kustomization.replace("FILE", file));
        repo.folder
            .write("apps/generator.yaml", plugin("ConfigMapGenerator", &format!("files: [key={file}]")));
        repo.folder.write("apps/plugins/kustomization.yaml", "resources: [patch.yaml]");
        repo.folder.write(
            "apps/plugins/patch.yaml",
            plugin("PatchStrategicMergeTransformer", &format!("paths: [{file}]")),
        );
    };
    let climbing = format!("{}{outside}", "../".repeat(20));
    for kustomization in &kustomizations {
        // The same field does load a file of the repository.
        write(kustomization, "../inside.yaml");
        assert!(repo.shell("tenantgate expand cluster").ok().contains("S3CRET"), "{kustomization}");
        for file in [
            &outside,
            &climbing,
            "link.yaml",
            "folder/outside.yaml",
            "../.git/outside.yaml",
            &format!("file://{outside}"),
        ] {
            write(kustomization, file);
            for inputs in ["cluster", "apps --exclude plugins"] {
                assert_refused(&repo, inputs, &format!("{kustomization}, with {file}"));
            }
        }
    }

    write("{resources: [a.yaml], transformers: [plugins]}", "a.yaml");
    let redirect =
        format!("{{target: {{name: p}}, patch: '- {{op: replace, path: /paths/0, value: {outside}}}'}}");
    repo.folder.write(
        "apps/plugins/kustomization.yaml",
        format!("{{resources: [patch.yaml], patches: [{redirect}]}}"),
    );
    assert_refused(&repo, "cluster", "a patched plugin");
}

#[test]
fn no_path_of_a_flux_object_and_no_link_leads_out() {
    let (repo, outside) = with_secret_outside(3);
    let home = format!("{}{}", "../".repeat(20), repo.outside.path(""));
    repo.add_chart(
        "chart",
        &config_map("made", "a: {{ toJson .Values | quote }}, b: {{ .Files.Get \"link\" | quote }} "),
    );
    repo.shell("cp -R chart ~/chart && cp ~/outside.yaml ~/chart/link && ln -s ~ linked").ok();
    let dependency = format!(
        "{{apiVersion: v2, name: outer, version: 1.0.0, dependencies: [{{name: chart, version: 1.0.0, repository: 'file://{home}chart'}}]}}"
    );
    repo.folder.write("outer/Chart.yaml", dependency);
    let copy = format!(
        "spec: {{sources: [{{alias: r, name: flux-system}}], artifacts: [{{name: g, copy: [{{from: '@r/{home}outside.yaml', to: '@artifact/'}}]}}]}}"
    );
    for objects in [
        kustomization("apps", &format!("path: '{home}'")),
        kustomization("apps", "path: linked"),
        kustomization("apps", &format!("path: apps, components: ['{home}']")),
        kustomization("apps", &format!("path: apps, patches: [{{path: '{outside}'}}]")),
        kustomization("apps", "sourceRef: {kind: ExternalArtifact, name: g}")
            + &object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "flux-system/g", &copy),
        release("x/a", &chart_at(&format!("{home}chart"))),
        release("x/a", &chart_at("linked/chart")),
        release("x/a", &chart_at("outer")),
        release(
            "x/a",
            &chart_at("chart").replace("sourceRef", &format!("valuesFiles: ['{outside}'], sourceRef")),
        ),
        release(
            "x/a",
            &format!(
                "{}, postRenderers: [{{kustomize: {{patches: [{{path: '{outside}'}}]}}}}]",
                chart_at("chart")
            ),
        ),
    ] {
        repo.folder.write("cluster/a.yaml", &objects);
        assert_refused(&repo, "cluster", &objects);
    }

    repo.folder
        .write("cluster/a.yaml", release("x/a", &chart_at("chart")) + &kustomization("apps", "path: apps"));
    repo.shell(
        "for link in chart/link apps/link.yaml cluster/link.yaml; do ln -s ~/outside.yaml $link; done",
    )
    .ok();
    assert_refused(&repo, "cluster", "links");
    assert_eq!(repo.expanded("ConfigMap", "cluster"), ["ConfigMap x/made", "ConfigMap x/a"]);
    assert_eq!(
        unread(&repo.report(0, "check cluster")).last().unwrap(),
        "outside-repository the link cluster/link.yaml"
    );
}

#[test]
fn no_path_of_argo_cd_and_no_listed_chart_leads_out() {
    let (repo, outside) = with_secret_outside(4);
    let web = Web::serving(repo.outside.path(""));
    let (home, url) =
        (format!("{}{}", "../".repeat(20), repo.outside.path("")), format!("http://{}", web.address));
    repo.add_chart("chart", &config_map("made", "a: {{ toJson .Values | quote }} "));
    repo.folder.write("inside.yaml", OUTSIDE);
    repo.shell("cp -R chart ~/chart && cp ~/outside.yaml ~/chart/values.yaml && ln -s ~ linked && ln -s ~/outside.yaml link.yaml").ok();
    repo.shell("git remote add origin https://git.example.org/acme/platform.git").ok();
    let cases = [
        application("a", "path: chart, helm: {valueFiles: ['FILE']}"),
        application("a", "path: chart, helm: {fileParameters: [{name: a, path: 'FILE'}]}"),
        application("a", "path: apps, kustomize: {patches: [{path: 'FILE'}]}"),
        application("a", "path: listed"),
    ];
    repo.folder.write("apps/kustomization.yaml", "resources: [a.yaml]");
    for case in cases {
        let write = |file: &str| {
            repo.folder.write("cluster/a.yaml", case.replace("FILE", file));
            let listed = format!(
                "{{helmGlobals: {{chartHome: ..}}, helmCharts: [{{name: chart, valuesFile: '{file}'}}]}}"
            );
            repo.folder.write("listed/kustomization.yaml", listed);
        };
        write("../inside.yaml");
        assert!(repo.shell("tenantgate expand cluster").ok().contains("S3CRET"), "{case}");
        let (climbing, remote) = (format!("{home}outside.yaml"), format!("{url}/outside.yaml"));
        for file in
            [&outside, &climbing, "../link.yaml", "../linked/outside.yaml", "../.git/outside.yaml", &remote]
        {
            write(file);
            assert_refused(&repo, "cluster", &format!("{case}, with {file}"));
        }
    }
    let chart_home = format!("{{helmGlobals: {{chartHome: '{home}'}}, helmCharts: [{{name: chart}}]}}");
    repo.folder.write("listed/kustomization.yaml", chart_home);
    let shows =
        |template: &str| format!("path: chart, helm: {{parameters: [{{name: a, value: '{template}'}}]}}");
    for case in [
        application("a", "path: listed"),
        application("a", &format!("path: '{home}'")),
        application("a", "path: linked"),
        application("a", "path: linked/chart"),
        application("a", &format!("path: apps, kustomize: {{components: ['{home}']}}")),
        application("a", "path: apps").replace(REPO_URL, &format!("repoURL: '{url}', chart: app")),
        application_set("list: {elements: [{}]}", &shows(r#"{{ env "HOME" }}"#)),
    ] {
        repo.folder.write("cluster/a.yaml", &case);
        assert_refused(&repo, "cluster", &case);
    }
    // A pattern that leads out matches no file.
    for pattern in ["link.yaml", "linked/*.yaml", ".git/*.yaml", &format!("{home}*.yaml")] {
        let generator = format!("git: {{{REPO_URL}, files: [{{path: '{pattern}'}}]}}");
        repo.folder.write("cluster/a.yaml", application_set(&generator, &shows("{{ .data.key }}")));
        assert_eq!(repo.expanded("ConfigMap", "cluster"), [""; 0], "{pattern}");
    }
    assert_eq!(web.take_requests(), [""; 0]);
}

#[test]
fn no_plugin_runs_and_no_server_is_asked() {
    let (repo, _) = with_secret_outside(3);
    let web = Web::serving(repo.outside.path(""));
    let url = format!("http://{}", web.address);
    repo.folder.write("apps/run.sh", "#!/bin/sh\ntouch ~/ran\ncat");
    repo.shell("chmod +x apps/run.sh").ok();
    let function = "annotations: {config.kubernetes.io/function: 'exec: {path: ./run.sh}'}";
    repo.folder.write(
        "apps/function.yaml",
        format!("{{apiVersion: example.org/v1, kind: Run, metadata: {{name: a, {function}}}}}"),
    );
    for kustomization in [
        "{resources: [a.yaml], transformers: [function.yaml]}".into(),
        format!("helmCharts: [{{name: app, repo: '{url}'}}]"),
        format!("resources: ['{url}/outside.yaml']"),
        format!("resources: ['{url}/repository.git//base?ref=main']"),
        format!("{{resources: [a.yaml], patches: [{{path: '{url}/outside.yaml'}}]}}"),
        format!("{{resources: [a.yaml], openapi: {{path: '{url}/outside.yaml'}}}}"),
    ] {
        repo.folder.write("apps/kustomization.yaml", &kustomization);
        assert_refused(&repo, "cluster", &kustomization);
    }

    repo.folder.write("cluster/a.yaml", release("x/a", &chart_at("chart")));
    repo.add_chart("chart", &config_map("made", ""));
    repo.add_chart("inner", "");
    repo.folder.write("inner/values.schema.json", format!(r#"{{"$ref": "{url}/schema.json"}}"#));
    repo.shell("helm package inner -d chart/charts").ok();
    web.take_requests();
    assert_eq!(repo.expanded("ConfigMap", "cluster"), ["ConfigMap x/made"]);
    assert_eq!((web.take_requests().len(), repo.shell("test -e ~/ran").status), (0, 1));
}

#[test]
fn a_failing_build_quotes_no_secret() {
    let (repo, _) = with_secret_outside(4);
    let secret = object("v1", "Secret", "flux-system/s", "stringData: {word: S3CRET}");
    let substitutes = "postBuild: {substituteFrom: [{kind: Secret, name: s}]}";
    repo.folder.write("cluster/a.yaml", kustomization("apps", &format!("path: apps, {substitutes}")));
    repo.folder.write("cluster/b.yaml", &secret);
    repo.add_chart("chart", "{{ fail .Values.word }}");
    for objects in [
        release("x/a", &format!("{}, values: {{word: '${{word}}'}}", chart_at("chart"))),
        release(
            "flux-system/a",
            &format!("{}, valuesFrom: [{{kind: Secret, name: s, valuesKey: word}}]", chart_at("chart")),
        ),
        kustomization("inner", "path: chart/templates, patches: [{patch: '${word}'}]"),
        secret.replace("name: s", ""),
    ] {
        repo.folder.write("apps/a.yaml", &objects);
        let outcome = repo.shell("tenantgate check --expand cluster");
        assert!(
            outcome.stdout.contains("-not-expanded") && !format!("{outcome:?}").contains("S3CRET"),
            "{outcome:#?}"
        );
    }
}

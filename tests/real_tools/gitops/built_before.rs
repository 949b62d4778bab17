//! `--chart-cache` keeps what kustomize and helm have printed.

use fastrand::Rng;

use super::repository::*;
use crate::support::build::object;

const CACHE: &str = "--chart-cache $HOME/cache";

/// Each `@` is a place where a digit reaches the output through kustomize or helm.
fn files() -> Vec<(&'static str, String)> {
    let patch = |key: &str| {
        format!("{{target: {{kind: ConfigMap}}, patch: '- {{op: add, path: /data/{key}, value: v@}}'}}")
    };
    let of_apps = format!(
        "path: apps, targetNamespace: n@, components: [../component], patches: [{}], postBuild: {{substitute: {{a: v@}}}}",
        patch("parent")
    );
    let of_release = format!(
        "{}, releaseName: r@, values: {{a: v@, b: '${{a}}'}}, valuesFrom: [{{kind: ConfigMap, name: values}}], \
         postRenderers: [{{kustomize: {{patches: [{}]}}}}]",
        chart_at("chart"),
        patch("post")
    );
    let of_helm = "path: chart, helm: {valueFiles: [../values.yaml], parameters: [{name: p, value: '@'}], kubeVersion: '1.3@'}";
    let cluster = kustomization("apps", &of_apps)
        + &application("charted", of_helm)
        + &application("inflated", "path: inflated, kustomize: {nameSuffix: -s@}")
        + &application_set("list: {elements: [{a: v@}]}", "path: chart, helm: {values: 'set: {{ .a }}'}");
    let shown = "values: {{ toJson .Values | squote }}, file: {{ .Files.Get \"file\" }}, own: v@, \
        kube: '{{ .Capabilities.KubeVersion.Minor }}', helper: {{ include \"helper\" . }} ";
    vec![
        ("cluster/all.yaml", cluster),
        ("apps/kustomization.yaml", "{resources: [../base, release.yaml], configMapGenerator: [{name: g, envs: [env]}]}".into()),
        ("apps/env", "a=v@".into()),
        ("apps/release.yaml", release("app", &of_release) + &config_map("values", "values.yaml: 'from: v@'")),
        ("base/kustomization.yaml", "{resources: [a.yaml], namePrefix: p@-}".into()),
        ("base/a.yaml", config_map("base", "a: v@")),
        ("component/kustomization.yaml", format!("{{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, patches: [{}]}}", patch("component"))),
        ("inflated/kustomization.yaml", "{helmGlobals: {chartHome: ..}, helmCharts: [{name: chart, releaseName: i, valuesInline: {a: v@}}]}".into()),
        ("values.yaml", "file: v@".into()),
        ("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0, dependencies: [{name: part, version: 1.0.0, repository: 'file://../part'}]}".into()),
        ("chart/values.yaml", "default: v@".into()),
        ("chart/file", "v@".into()),
        ("chart/templates/all.yaml", config_map("made", shown).replace("name: made", "name: {{ .Release.Name }} ")),
        ("part/Chart.yaml", "{apiVersion: v2, name: part, version: 1.0.0}".into()),
        ("part/templates/_helpers.tpl", "{{ define \"helper\" }}v@{{ end }}".into()),
        ("options", "--kube-version 1.2@".into()),
    ]
}

/// The files keep their sizes and their times, so only their content tells a change.
fn write(repo: &Repository, digits: &[u8]) {
    let mut digits = digits.iter();
    for (name, text) in files() {
        let filled =
            text.chars().map(|c| if c == '@' { char::from(b'0' + digits.next().unwrap()) } else { c });
        let file = std::fs::File::open(repo.folder.write(name, String::from_iter(filled))).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
}

fn expanded(repo: &Repository, more: &str) -> String {
    let outcome = repo.shell(&format!("tenantgate expand cluster @options {more}"));
    assert_eq!(outcome.stderr, "");
    outcome.ok()
}

/// Puts a program in front of the real one. It notes each run, and may claim another version.
fn watch(repo: &Repository, program: &str, version: &str) {
    let real = repo.shell(&format!("rm -f ~/bin/{program}; command -v {program}")).ok();
    let script = format!(
        "#!/bin/sh\nif [ $1 = version ]; then echo {version}; else echo $1 >> {}; fi\nexec {} \"$@\"",
        repo.outside.path("runs"),
        real.trim()
    );
    repo.outside.write(&format!("bin/{program}"), script);
    repo.shell("chmod +x ~/bin/*").ok();
}

fn runs_for(repo: &Repository, options: &str) -> usize {
    repo.outside.write("runs", "");
    expanded(repo, options);
    repo.outside.read("runs").lines().count()
}

#[test]
fn no_change_finds_a_stale_entry() {
    let (repo, mut random) = (Repository::with(3, &[]), Rng::with_seed(1));
    let count = files().iter().map(|(_, text)| text.matches('@').count()).sum();
    let (mut digits, mut places) = (vec![0; count], Vec::from_iter(0..count));
    random.shuffle(&mut places);
    write(&repo, &digits);
    let mut last = expanded(&repo, CACHE);
    // Every place changes once. Then some change back, which gives old parts in new company.
    for &place in places.iter().chain(places.iter().step_by(4)) {
        digits[place] = if digits[place] == 0 { random.u8(1..10) } else { 0 };
        write(&repo, &digits);
        let fresh = expanded(&repo, "");
        assert_ne!(fresh, last, "place {place} does not show");
        assert_eq!(expanded(&repo, CACHE), fresh, "place {place}");
        last = fresh;
    }
}

#[test]
fn an_entry_serves_only_while_it_is_whole_and_the_programs_are_the_same() {
    let repo = Repository::with(4, &[]);
    write(&repo, &[1; 40]);
    let watch_both = |version| ["kustomize", "helm"].map(|program| watch(&repo, program, version));
    watch_both("1");
    let all = runs_for(&repo, CACHE);
    assert_eq!((all > 5, runs_for(&repo, CACHE)), (true, 0));
    watch_both("2");
    assert_eq!(runs_for(&repo, CACHE), all);
    repo.shell("truncate -s -2 ~/cache/built/*").ok();
    assert_eq!([runs_for(&repo, CACHE), runs_for(&repo, CACHE)], [all, 0]);
}

#[test]
fn nothing_from_a_secret_is_kept() {
    let secret =
        object("v1", "Secret", "flux-system/s", "stringData: {word: S3CRET, values.yaml: 'a: S3CRET'}");
    let from_secret = "postBuild: {substituteFrom: [{kind: Secret, name: s}]}";
    let cluster = kustomization("secrets", "path: secrets")
        + &kustomization("generated", "path: generated")
        + &kustomization("apps", &format!("path: apps, {from_secret}"))
        + &release(
            "flux-system/from",
            &format!("{}, valuesFrom: [{{kind: Secret, name: s}}]", chart_at("chart")),
        )
        + &release("x/makes", &chart_at("maker"));
    let patch = "patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /data/b, value: ${word}}'}]";
    let apps = release("x/variable", &format!("{}, values: {{a: '${{word}}'}}", chart_at("chart")))
        + &kustomization("inner", &format!("path: inner, {patch}"));
    let files = [
        ("cluster/a.yaml", cluster.as_str()),
        ("secrets/a.yaml", &secret),
        ("generated/kustomization.yaml", "secretGenerator: [{name: g, namespace: x, literals: [a=S3CRET]}]"),
        ("apps/a.yaml", &apps),
        ("inner/a.yaml", &config_map("x/inner", "a: b")),
    ];
    let repo = Repository::with(4, &files);
    repo.add_chart("chart", &config_map("made", "a: {{ .Values.a | lower }} "));
    repo.add_chart("maker", &object("v1", "Secret", "made", "stringData: {a: S3CRET}"));
    repo.folder.write("options", "--chart-cache ~/cache");
    let printed = repo.shell("tenantgate expand cluster @options").ok();
    assert!(printed.contains("s3cret") && printed.contains("UzNDUkVU"), "{printed}");
    let kept = repo.shell("cat ~/cache/built/*").ok();
    assert!(!kept.to_lowercase().contains("s3cret") && !kept.contains("UzNDUkVU"), "{kept}");
}

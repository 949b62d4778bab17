//! A git repository to run the commands in, and the objects of Flux and Argo CD to fill it with.

use std::process::Command;

use serde_json::Value as Json;

use crate::support::build::{GATEWAY_API, object};
use crate::support::{Folder, Outcome, command, each, id, objects, repository, run};
use crate::tools::{Helm, bin};

/// Admits the routes of every namespace, for the names under `example.org`.
pub const GATEWAY: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: web, namespace: network}
spec:
  gatewayClassName: envoy
  listeners: [{name: http, hostname: '*.example.org', port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]
";

pub struct Repository {
    pub folder: Folder,
    /// The home directory. Its `bin` comes first on the PATH.
    pub outside: Folder,
    pub helm: Helm,
}

/// In the namespace `flux-system`. Unless `spec` names a source, it is this repository.
pub fn kustomization(name: &str, spec: &str) -> String {
    let source =
        if spec.contains("sourceRef") { "" } else { "sourceRef: {kind: GitRepository, name: flux-system}, " };
    let id = format!("flux-system/{name}");
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", &id, &format!("spec: {{{source}{spec}}}"))
}

pub fn release(id: &str, spec: &str) -> String {
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", id, &format!("spec: {{{spec}}}"))
}

/// The `chart` of a HelmRelease that takes it from this repository.
pub fn chart_at(path: &str) -> String {
    format!("chart: {{spec: {{chart: '{path}', sourceRef: {{kind: GitRepository, name: flux-system}}}}}}")
}

pub fn source(kind: &str, id: &str, spec: &str) -> String {
    object("source.toolkit.fluxcd.io/v1", kind, id, &format!("spec: {{{spec}}}"))
}

/// The address by which the tests' Applications name their own repository.
pub const REPO_URL: &str = "repoURL: 'https://git.example.org/acme/platform.git'";

/// For the namespace `shop` of the local cluster. `source` is without its `repoURL`.
pub fn application(name: &str, source: &str) -> String {
    let spec = format!(
        "spec: {{destination: {{name: in-cluster, namespace: shop}}, source: {{{REPO_URL}, {source}}}}}"
    );
    object("argoproj.io/v1alpha1", "Application", &format!("argocd/{name}"), &spec)
}

/// It makes the [`application`] with this `source` for each result of `generator`.
pub fn application_set(generator: &str, source: &str) -> String {
    let template = &objects(&application("made", source))[0];
    let template = serde_json::json!({ "metadata": { "name": "made" }, "spec": template["spec"] });
    let spec = format!("spec: {{goTemplate: true, generators: [{{{generator}}}], template: {template}}}");
    object("argoproj.io/v1alpha1", "ApplicationSet", "argocd/set", &spec)
}

/// On [`GATEWAY`].
pub fn web_route(id: &str, hostname: &str) -> String {
    let spec =
        format!("spec: {{parentRefs: [{{name: web, namespace: network}}], hostnames: ['{hostname}']}}");
    object(GATEWAY_API, "HTTPRoute", id, &spec)
}

pub fn config_map(id: &str, data: &str) -> String {
    object("v1", "ConfigMap", id, &format!("data: {{{data}}}"))
}

/// Each finding of a JSON report, as `severity code file:line`.
pub fn findings(report: &Json) -> Vec<String> {
    let line = |one: &Json| {
        format!("{} {} {}:{}", one["severity"], one["code"], one["file"], one["line"]).replace('"', "")
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

/// Each unread part of a JSON report, as `cause part`.
pub fn unread(report: &Json) -> Vec<String> {
    let causes = report["unread"].as_array().into_iter().flatten();
    let parts = causes
        .flat_map(|cause| cause["parts"].as_array().unwrap().iter().map(move |part| (&cause["cause"], part)));
    parts.map(|(cause, part)| format!("{cause} {part}").replace('"', "")).collect()
}

impl Repository {
    /// With these files, committed.
    pub fn with(major: u8, files: &[(&str, &str)]) -> Self {
        let this = Self { folder: Folder::new(), outside: Folder::new(), helm: Helm::new(major, None) };
        for (name, content) in files {
            this.folder.write(name, content);
        }
        this.shell("git init -q -b main").ok();
        this.commit();
        this
    }

    pub fn copy_of(major: u8, fixture: &str) -> Self {
        let this = Self::with(major, &[]);
        this.shell(&format!("cp -R {}/. .", repository(fixture).display())).ok();
        this.commit();
        this
    }

    /// A chart at `path`, with one template.
    pub fn add_chart(&self, path: &str, template: &str) {
        let name = path.rsplit('/').next().unwrap();
        self.folder.write(
            &format!("{path}/Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"),
        );
        self.folder.write(&format!("{path}/templates/all.yaml"), template);
    }

    pub fn commit(&self) {
        self.shell("git add -A && git commit -q --allow-empty -m change").ok();
    }

    pub fn command(&self, script: &str) -> Command {
        let mut shell = command("bash");
        self.helm.configure(&mut shell).current_dir(self.folder.path(""));
        shell.args(["-ec", &format!("PATH=\"$FIRST:$PATH\"; {script}")]);
        shell.env("FIRST", std::env::join_paths([self.outside.path("bin").into(), bin("hooks")]).unwrap());
        for (variable, value) in [("NAME", "test"), ("EMAIL", "test@example.org")] {
            shell
                .env(format!("GIT_AUTHOR_{variable}"), value)
                .env(format!("GIT_COMMITTER_{variable}"), value);
        }
        for proxy in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
            shell.env_remove(proxy);
        }
        shell.env("HOME", self.outside.path("")).env("GITHUB_STEP_SUMMARY", self.outside.path("summary"));
        shell
    }

    pub fn shell(&self, script: &str) -> Outcome {
        run(&mut self.command(script), "")
    }

    /// The JSON of a report that must end with `status`.
    #[track_caller]
    pub fn report(&self, status: i32, arguments: &str) -> Json {
        let outcome = self.shell(&format!("tenantgate {arguments} -o json"));
        assert_eq!(outcome.status, status, "{outcome:#?}");
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    /// Each route of `explain`, as `name reason`.
    #[track_caller]
    pub fn verdicts(&self, arguments: &str) -> Vec<String> {
        let routes =
            &self.report(0, &format!("explain --expand --warn route-not-accepted {arguments}"))["routes"];
        each(routes, "name")
            .iter()
            .zip(each(routes, "reason"))
            .map(|(name, reason)| format!("{name} {reason}"))
            .collect()
    }

    /// Each object of this kind that `expand` prints, as `Kind namespace/name`.
    #[track_caller]
    pub fn expanded(&self, kind: &str, arguments: &str) -> Vec<String> {
        let all = objects(&self.shell(&format!("tenantgate expand {arguments}")).ok());
        all.iter().filter(|object| object["kind"] == kind).map(id).collect()
    }
}

//! `--pull` and `--chart-cache`, against a chart repository and an OCI registry on loopback.

use std::process::Stdio;

use super::repository::*;
use crate::cluster::eventually;
use crate::support::{command, objects, run};
use crate::web::{Registry, Reply, Web, from_folder};

const CACHE: &str = "--chart-cache $HOME/cache";

/// Its home holds a chart repository with three versions of `app`.
fn with_charts(major: u8) -> Repository {
    let repo = Repository::with(major, &[]);
    repo.add_chart("app", &config_map("made", "version: '{{ .Chart.Version }}'"));
    repo.shell("for v in 1.0.0 1.1.0 2.0.0; do helm package app --version $v -d ~; done; helm repo index ~; rm -r app").ok();
    repo
}

fn ask_index(repo: &Repository, url: &str, version: &str) {
    let chart = format!(
        "chart: {{spec: {{chart: app, version: '{version}', sourceRef: {{kind: HelmRepository, name: charts}}}}}}"
    );
    let of_source = format!("url: '{url}', insecure: true");
    repo.folder.write(
        "cluster/a.yaml",
        source("HelmRepository", "x/charts", &of_source) + &release("x/app", &chart),
    );
}

/// The version of the chart that was rendered, or else what the command said.
fn version(repo: &Repository, options: &str) -> Result<String, String> {
    let outcome = repo.shell(&format!("tenantgate expand cluster --verbose {options}"));
    let said = outcome.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
    objects(&outcome.ok())
        .iter()
        .find_map(|object| Some(object["data"]["version"].as_str()?.into()))
        .ok_or(said)
}

#[track_caller]
fn assert_unread(repo: &Repository, options: &str, reason: &str) -> String {
    let said = version(repo, options).unwrap_err();
    assert!(said.contains(reason), "{said}");
    said
}

fn cached(repo: &Repository) -> usize {
    std::fs::read_dir(repo.outside.path("cache"))
        .map_or(0, |all| all.flatten().filter(|one| one.file_name() != "built").count())
}

#[test]
fn a_chart_comes_from_an_allowed_index_and_then_from_the_cache() {
    for major in [3, 4] {
        let repo = with_charts(major);
        let web = Web::serving(repo.outside.path(""));
        let url = format!("http://{}", web.address);
        ask_index(&repo, &url, "1.x");
        for options in ["", "--pull 127.0.0.2", "--pull 127.0.0.1:1", "--pull '*.example.org'"] {
            assert_unread(&repo, &format!("{options} {CACHE}"), "help: pass --pull 127.0.0.1 ");
        }
        assert_eq!(web.take_requests(), [""; 0]);
        for host in ["127.0.0.1", "'*'", &format!("other.example,{}", web.address)] {
            assert_eq!(version(&repo, &format!("--pull {host} {CACHE}")).unwrap(), "1.1.0");
        }

        web.take_requests();
        assert_unread(&repo, CACHE, "--pull 127.0.0.1");
        ask_index(&repo, &url, "1.1.0");
        assert_eq!(
            [version(&repo, CACHE), version(&repo, &format!("--pull '*' {CACHE}"))].map(Result::unwrap),
            ["1.1.0"; 2]
        );
        assert_eq!((web.take_requests().len(), cached(&repo)), (0, 1));

        repo.shell("find ~/cache -maxdepth 1 -type f -exec truncate -s -4 {} +").ok();
        assert_unread(&repo, CACHE, "--pull 127.0.0.1");
        version(&repo, &format!("--pull '*' {CACHE}")).unwrap();
        version(&repo, CACHE).unwrap();
        ask_index(&repo, &format!("{url}/other"), "1.1.0");
        assert_unread(&repo, CACHE, "--pull 127.0.0.1");

        ask_index(&repo, &url, "1.1.0");
        repo.commit();
        ask_index(&repo, &url, "1.2.0");
        let plan = repo.report(1, "plan --base HEAD --expand --pull '*' cluster");
        assert!(
            plan["findings"][0]["message"].as_str().unwrap().ends_with("has no version \"1.2.0\""),
            "{plan}"
        );
    }
}

#[test]
fn a_chart_comes_from_an_allowed_registry_by_range_tag_or_digest() {
    for major in [3, 4] {
        let (repo, registry) = (with_charts(major), Registry::start());
        let url = format!("oci://{}/charts", registry.address);
        let pushed = repo
            .shell(&format!("for chart in ~/*.tgz; do helm push --plain-http $chart {url} 2>&1; done"))
            .ok();
        let digest = pushed.lines().rev().find_map(|line| line.strip_prefix("Digest: ")).unwrap();
        let ask = |reference: &str| {
            let of_source = format!("url: '{url}/app', insecure: true, ref: {{{reference}}}");
            let app = release("x/app", "chartRef: {kind: OCIRepository, name: shop}");
            repo.folder.write("cluster/a.yaml", source("OCIRepository", "x/shop", &of_source) + &app);
        };
        let pull = format!("--pull 127.0.0.1 {CACHE}");
        let references =
            [("tag: 1.0.0", "1.0.0"), (&format!("digest: '{digest}'"), "2.0.0"), ("semver: '<2'", "1.1.0")];
        for (reference, wanted) in references {
            ask(reference);
            let requests = registry.requests();
            assert_unread(&repo, CACHE, "--pull 127.0.0.1");
            assert_eq!(registry.requests(), requests);
            assert_eq!(version(&repo, &pull).unwrap(), wanted);
            assert!(registry.requests() > requests);
            assert_eq!(version(&repo, CACHE).is_ok(), !reference.starts_with("semver"));
        }
        ask("tag: 3.0.0");
        assert_unread(&repo, &pull, "has no version \"3.0.0\"");
        ask_index(&repo, &url, "1.1.0");
        assert_eq!(version(&repo, CACHE).unwrap(), "1.1.0");
    }
}

#[test]
fn a_host_that_an_index_or_a_redirect_names_must_be_allowed_too() {
    for major in [3, 4] {
        let repo = with_charts(major);
        let home = repo.outside.path("");
        let other = Web::start("127.0.0.2", move |request| from_folder(&home, request));
        repo.shell(&format!("helm repo index ~ --url http://{}", other.address)).ok();
        ask_index(&repo, &format!("http://{}", Web::serving(repo.outside.path("")).address), "1.0.0");
        assert_unread(&repo, "--pull 127.0.0.1", "help: pass --pull 127.0.0.2 ");
        assert_eq!(other.take_requests(), [""; 0]);
        version(&repo, "--pull 127.0.0.1 --pull 127.0.0.2").unwrap();

        // Linux takes 0.0.0.0 for 127.0.0.1, and helm takes it for a host elsewhere.
        repo.shell("helm repo index ~").ok();
        let storage = Web::serving(repo.outside.path(""));
        let port = storage.address.port();
        let redirecting = Web::start("127.0.0.1", move |request| {
            Reply::Redirect(format!("http://0.0.0.0:{port}{}", request.path))
        });
        ask_index(&repo, &format!("http://{}", redirecting.address), "1.0.0");
        assert_unread(&repo, "--pull 127.0.0.1", "help: pass --pull 0.0.0.0 ");
        assert_eq!(storage.take_requests(), [""; 0]);
        version(&repo, "--pull 127.0.0.1,0.0.0.0").unwrap();
    }
}

#[test]
fn a_failed_or_interrupted_download_leaves_nothing_behind() {
    let repo = with_charts(4);
    let serving = |spoil: fn(Vec<u8>) -> Reply| {
        let home = repo.outside.path("");
        let web = Web::start("127.0.0.1", move |request| match from_folder(&home, request) {
            Reply::Content(_, body) if request.path.ends_with(".tgz") => spoil(body),
            reply => reply,
        });
        ask_index(&repo, &format!("http://{}", web.address), "1.0.0");
        web
    };
    let options = format!("--pull 127.0.0.1 {CACHE}");
    let spoilers: [fn(Vec<u8>) -> Reply; 3] = [
        Reply::CutShort,
        |_| Reply::Status(503),
        |body| Reply::Content("text/html", body[..body.len() - 9].into()),
    ];
    for spoil in spoilers {
        serving(spoil);
        assert_unread(&repo, &options, "(could not be downloaded)");
    }

    let web = serving(Reply::Stalled);
    let line = format!("mkdir -p ~/tmp; TMPDIR=~/tmp exec tenantgate expand cluster {options}");
    let mut running = repo.command(&line).stdout(Stdio::null()).spawn().unwrap();
    eventually(|| {
        web.take_requests().iter().any(|path| path.ends_with(".tgz")).then_some(()).ok_or("no request".into())
    });
    run(command("kill").arg(running.id().to_string()), "").ok();
    assert_eq!(running.wait().unwrap().code(), None);
    repo.shell(&format!("{line} --timeout 5s")).fails(2, "helm gave no answer within --timeout");
    assert_eq!((cached(&repo), repo.shell("ls -A ~/tmp").ok()), (0, String::new()));
}

#[test]
fn helms_own_login_is_used_and_no_credential_reaches_a_message() {
    for major in [3, 4] {
        let repo = with_charts(major);
        let home = repo.outside.path("");
        // That is user:S3CRET.
        let web =
            Web::start("127.0.0.1", move |request| match request.head.contains("Basic dXNlcjpTM0NSRVQ=") {
                true => from_folder(&home, request),
                false => Reply::Status(401),
            });
        let address = web.address;
        for url in [
            format!("http://user:WRONGS3CRET@{address}"),
            format!("http://{address}/?token=S3CRET"),
            format!("oci://user:S3CRET@{address}"),
        ] {
            ask_index(&repo, &url, "1.0.0");
            for options in ["", "--pull 127.0.0.1"] {
                let outcome = repo.shell(&format!("tenantgate check --expand cluster {options} -o json"));
                assert!(
                    outcome.stdout.contains("release-not-expanded")
                        && !format!("{outcome:?}").contains("S3CRET"),
                    "{outcome:#?}"
                );
            }
        }
        ask_index(&repo, &format!("http://{address}"), "1.0.0");
        assert_unread(&repo, "--pull 127.0.0.1", "401");
        repo.shell(&format!("helm repo add mine http://{address} --username user --password S3CRET")).ok();
        version(&repo, "--pull 127.0.0.1").unwrap();
    }
}

#[test]
fn a_dependency_and_a_remote_resource_need_their_host_and_hold_back_nothing_else() {
    let repo = with_charts(3);
    let web = Web::serving(repo.outside.path(""));
    repo.outside.write("remote.yaml", config_map("x/remote", ""));
    let patch =
        "{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: remote, namespace: x}, data: {a: b}}'}";
    repo.folder.write("cluster/a.yaml", kustomization("apps", "path: apps"));
    repo.folder.write(
        "apps/kustomization.yaml",
        format!("{{resources: [a.yaml, 'http://{}/remote.yaml'], patches: [{patch}]}}", web.address),
    );
    repo.folder.write("apps/a.yaml", config_map("x/local", "") + &release("x/app", &chart_at("chart")));
    let dependency = format!("{{name: app, version: 1.x, repository: 'http://{}'}}", web.address);
    repo.folder.write(
        "chart/Chart.yaml",
        format!("{{apiVersion: v2, name: outer, version: 1.0.0, dependencies: [{dependency}]}}"),
    );

    assert_eq!(repo.expanded("ConfigMap", "cluster"), ["ConfigMap x/local"]);
    assert_eq!(
        unread(&repo.report(0, "check --expand cluster")),
        [
            "needs-download HelmRelease x/app",
            "needs-download the remote resources of apps/kustomization.yaml"
        ]
    );
    assert_eq!(web.take_requests(), [""; 0]);
    assert_eq!(repo.expanded("ConfigMap", "cluster --pull 127.0.0.1").len(), 3);

    // The code is the same if no Flux Kustomization applies the folder.
    assert_eq!(
        findings(&repo.report(0, "check --expand apps")),
        [
            "warning kustomization-not-expanded apps/kustomization.yaml:1",
            "warning release-not-expanded apps/a.yaml:9"
        ]
    );
}

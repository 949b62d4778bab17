//! The guide for moving a running cluster in, with requests all the way through.

use std::net::Ipv4Addr;

use serde_json::{Value as Json, json};

use crate::cluster::{Cluster, eventually};
use crate::flux::Controllers;
use crate::requests::backend::serve;
use crate::requests::{Answer, Client, watch};
use crate::stack::{CLASS, CaIssuer, Dataplane, POD_ADDRESS, Stack, echo_route};
use crate::support::build::object;
use crate::support::docs::{blocks, shell};
use crate::support::hand_written::{NAMESPACES, random_cluster};
use crate::support::{Folder, Outcome, id, objects, run};
use crate::tools::{Helm, bin, tool};
use crate::web::Web;

const PAGE: &str = "docs/guides/move-a-cluster-in.md";
const ON_EXTERNAL: [&str; 7] = ["shop", "bank", "blog", "api", "status", "photos", "git"];
const ON_INTERNAL: [&str; 3] = ["wiki", "grafana", "vault"];

/// Who applies the Gateways after the hand-over.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Helm(u8),
    Flux,
}

/// Someone who follows the page, in a folder that holds the example cluster under `cluster/`.
struct Operator<'a> {
    stack: &'a Stack,
    target: Target,
    helm: Helm,
    folder: Folder,
}

impl<'a> Operator<'a> {
    fn new(stack: &'a Stack, target: Target) -> Self {
        let helm = stack.cluster.helm(if let Target::Helm(major) = target { major } else { 4 });
        let operator = Self { stack, target, helm, folder: Folder::new() };
        let for_this_stack = format!(
            "s/ClassName: envoy/ClassName: {CLASS}/; s/corp-ca/{}/; s/letsencrypt/shared-acme/",
            CaIssuer::NAME
        );
        operator
            .shell(&format!(
                "cp -R fixtures/running-cluster cluster && sed -i '{for_this_stack}' cluster/*/*.yaml"
            ))
            .ok();
        operator
    }

    fn shell(&self, script: &str) -> Outcome {
        let git = format!("PATH=$PATH:{}\nexport HOME=$PWD\n", bin("hooks").display());
        run(self.helm.configure(&mut shell(&self.folder, &(git + script))), "")
    }

    fn functions(&self) -> String {
        blocks(PAGE, if self.target == Target::Flux { "flux" } else { "helm" }).concat()
    }

    /// Runs the blocks with these tags, and waits until the cluster has what they applied.
    #[track_caller]
    fn follow(&self, tags: &[&str]) -> String {
        let mut script = self.functions();
        for tag in tags {
            script += blocks(PAGE, tag).first().unwrap_or_else(|| panic!("{PAGE} has no block {tag}"));
        }
        let printed = self.shell(&script.replace("letsencrypt", "shared-acme")).ok();
        self.wait_for_flux();
        printed
    }

    /// Puts the example cluster into git, and lets Flux apply it with pruning on.
    fn start_flux(&self) -> Controllers {
        let cluster = &self.stack.cluster;
        self.shell(
            "git config --global user.name test && git config --global user.email test@example.org
            git init -q -b main && git add cluster && git commit -qm first
            git init -q --bare -b main served/repository && git remote add origin served/repository && git push -qu origin main",
        )
        .ok();
        let web = Web::serving(self.folder.path("served"));
        let controllers = Controllers::start(cluster, &["source-controller", "kustomize-controller"]);
        let source = format!(
            "spec: {{interval: 1s, url: 'http://{}/repository', ref: {{branch: main}}}}",
            web.address
        );
        let sync =
            "spec: {interval: 1h, path: ./cluster, prune: true, sourceRef: {kind: GitRepository, name: git}}";
        cluster.apply(&object("source.toolkit.fluxcd.io/v1", "GitRepository", "default/git", &source));
        cluster.apply(&object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "default/cluster", sync));
        self.wait_for_flux();
        controllers
    }

    #[track_caller]
    fn wait_for_flux(&self) {
        if self.target != Target::Flux {
            return;
        }
        let revision = format!("main@sha1:{}", self.shell("git rev-parse HEAD").ok().trim());
        eventually(|| {
            let status = self.stack.cluster.list("kustomizations -n default")[0]["status"].take();
            (status["lastAppliedRevision"] == *revision).then_some(()).ok_or(status.to_string())
        });
    }

    fn delete_own_redirect(&self) {
        let script = match self.target {
            Target::Flux => {
                "git rm -q cluster/network/redirect.yaml && git commit -qm redirect && git push -q"
            }
            Target::Helm(_) => "kubectl delete -f cluster/network/redirect.yaml",
        };
        self.shell(script).ok();
        self.wait_for_flux();
    }
}

/// The example's Gateways by their ids, each with its uid and with its listeners sorted.
fn gateways(cluster: &Cluster) -> Vec<Json> {
    let described = |mut gateway: Json| {
        gateway["spec"]["listeners"]
            .as_array_mut()
            .unwrap()
            .sort_by_key(|listener| listener["name"].to_string());
        let metadata = &gateway["metadata"];
        let kept = ["external-dns.alpha.kubernetes.io/target", "cert-manager.io/cluster-issuer"]
            .map(|key| &metadata["annotations"][key]);
        json!({ "id": id(&gateway), "uid": metadata["uid"], "label": metadata["labels"]["exposure"], "annotations": kept, "spec": gateway["spec"] })
    };
    cluster.list("gateways -A --field-selector metadata.name!=probe").into_iter().map(described).collect()
}

/// Whatever would differ if one of the two certificates were ordered again.
fn first_certificates(cluster: &Cluster) -> Vec<Json> {
    let mut all = cluster.list("certificates,secrets -A");
    all.retain(|one| {
        ["wildcard", "wildcard-tls", "handbook-tls"].iter().any(|name| one["metadata"]["name"] == *name)
    });
    assert_eq!(all.len(), 4);
    all.iter()
        .map(|one| {
            json!([
                id(one),
                one["metadata"]["uid"],
                one["spec"],
                one["status"]["revision"],
                one["data"]["tls.crt"]
            ])
        })
        .collect()
}

/// Whether a client that speaks TLS 1.2 at most is served.
fn serves_old_tls(stack: &Stack, url: &str) -> bool {
    let options = stack.client.curl_options(true);
    let mut curl = tool("curl");
    curl.args(options.iter().map(|option| option.trim_matches('\''))).args([
        "--fail",
        "--tls-max",
        "1.2",
        url,
    ]);
    run(&mut curl, "").status == 0
}

fn site(namespace: &str) -> (String, Answer) {
    (format!("https://{namespace}.example.org/"), Answer::route(&format!("{namespace}/app")))
}

fn move_in_and_out(stack: &Stack, target: Target) {
    let (cluster, operator) = (&*stack.cluster, Operator::new(stack, target));
    stack.pebble.add_cluster_issuer(cluster);
    CaIssuer::paused(stack).resume();
    let _flux = (target == Target::Flux).then(|| operator.start_flux());
    if target != Target::Flux {
        operator.shell("kubectl apply -f cluster/namespaces.yaml && kubectl apply -R -f cluster").ok();
    }
    stack.add_service("git/ssh", serve(POD_ADDRESS, |_| Some("route git/ssh".into())));
    stack.wait_for_certificates();

    // This client reaches the TCP listener in place of port 80, and the internal Gateway in place of 443.
    let other_ports = Client::new(Ipv4Addr::LOCALHOST, [2222, 8443], &stack.authority.root.certificate);
    let expect_every_site = || {
        ON_EXTERNAL.map(site).into_iter().for_each(|(url, answer)| stack.client.expect(&url, answer));
        for (url, answer) in ON_INTERNAL.map(site) {
            other_ports.expect(&url, answer);
            assert_eq!(stack.client.get(&url), Answer::Status(404));
        }
        // The policy on the listener `bank` asks for TLS 1.3.
        assert!(serves_old_tls(stack, &site("shop").0) && !serves_old_tls(stack, &site("bank").0));
    };
    expect_every_site();
    let certificates = first_certificates(cluster);

    // One site for each listener.
    let public = [
        ("https://example.org/", Answer::route("home/app")),
        ("https://shop.example.org/", Answer::route("shop/app")),
        ("https://bank.example.org/", Answer::route("bank/app")),
        ("https://handbook.example/", Answer::route("docs/app")),
        ("http://shop.example.org/", Answer::Redirect("https://shop.example.org/".into())),
    ];
    let others =
        [("https://wiki.example.org/", Answer::route("wiki/app")), ("http://git/", Answer::route("git/ssh"))];
    let mut of_public = None;
    let of_others = watch::during(&other_ports, &others, || {
        of_public = Some(stack.requests_during(&public, || {
            hand_over(&operator);
            expect_every_site();
            add_teams(&operator);
            leave(&operator);
        }));
    });
    for report in [of_public.unwrap(), of_others] {
        println!("{report}");
        assert_eq!(report.failed(), 0, "{report}");
    }
    expect_every_site();
    stack.client.expect("https://pay.brand.example/", Answer::route("pay/app"));
    assert_eq!(first_certificates(cluster), certificates);
    assert_eq!((stack.pebble.issued(), cluster.list("certificaterequests -A").len()), (2, 3));
}

fn hand_over(operator: &Operator) {
    let cluster = &*operator.stack.cluster;
    let before = gateways(cluster);
    assert!(operator.follow(&["check", "describe"]).contains("0 errors"));
    // The test's own probe Gateway stays as it is.
    operator.shell("yq -i 'del(.tenantgate.tenants.kube-public)' values.yaml").ok();
    let plan = operator.follow(&["plan"]);
    assert_eq!(
        plan.matches("it is taken over, and only gets tenantgate's labels and annotations").count(),
        3,
        "{plan}"
    );
    assert!(plan.contains("0 to create, 3 to update, 0 to delete") && !plan.contains("warning"), "{plan}");
    match operator.target {
        Target::Helm(major) => operator.follow(&[&format!("hand-over-{major}")]),
        Target::Flux => operator.follow(&["hand-over-flux"]),
    };
    // Nothing has changed since.
    operator.shell(&(operator.functions() + "apply")).ok();
    operator.stack.settle();
    assert_eq!(gateways(cluster), before);
    assert_eq!(cluster.list("gateways -A -l cozystack.io/managed-by=tenantgate").len(), 3);
}

fn add_teams(operator: &Operator) {
    let (stack, cluster) = (operator.stack, &*operator.stack.cluster);
    let parent = "name: external, namespace: network, port: 443";
    cluster.add_namespaces(&["pay"]);
    let plan = operator.follow(&["new-team", "plan-change"]);
    assert!(
        plan.contains("2 to create, 1 to update, 0 to delete") && plan.contains("hostless-route"),
        "{plan}"
    );
    operator.follow(&["apply-change"]);
    cluster.apply(&echo_route("pay/app", parent, "pay.brand.example", "/"));
    stack.wait_for_certificates();
    stack.client.expect("https://pay.brand.example/", Answer::route("pay/app"));
    operator.delete_own_redirect();
    stack.client.expect("http://pay.brand.example/", Answer::Redirect("https://pay.brand.example/".into()));

    let plan = operator.follow(&["existing-team", "plan-change"]);
    assert!(plan.contains("0 to create") && plan.contains("0 to delete"), "{plan}");
    let theft = echo_route("shop/thief", parent, "blog.example.org", "/");
    let try_out = |route: &str| cluster.kubectl("apply --dry-run=server -f -", route);
    try_out(&theft).ok();
    operator.follow(&["apply-change"]);
    if operator.target == Target::Flux {
        operator.follow(&["policy"]);
    }
    eventually(|| {
        let message = try_out(&theft).stderr;
        let denial = "shop may not publish blog.example.org; allowed: names within shop.example.org";
        message.contains(denial).then_some(()).ok_or(message)
    });
    try_out(&echo_route("shop/second", parent, "shop.example.org", "/second")).ok();
    // The policy admits all that runs, so that Helm and Flux can go on applying it.
    operator
        .shell(
            "kubectl get gateways,httproutes,certificates -A -o yaml | kubectl replace --dry-run=server -f -",
        )
        .ok();
}

fn leave(operator: &Operator) {
    let cluster = &*operator.stack.cluster;
    let before = gateways(cluster);
    operator.follow(&["leave", if operator.target == Target::Flux { "leave-flux" } else { "leave-helm" }]);
    assert_eq!(gateways(cluster), before);
    for mut object in cluster.list("gateways,httproutes,certificates,validatingadmissionpolicies -A") {
        object["metadata"]["managedFields"].take();
        let text = object.to_string();
        assert!(["tenantgate", "cozystack", "helm.sh"].iter().all(|ours| !text.contains(ours)), "{text}");
    }
    assert_eq!(operator.helm.run("list --all-namespaces --short").ok(), "");
}

#[test]
fn to_the_platform_chart_under_helm_3() {
    Stack::run(Dataplane::EnvoyGateway, |stack| move_in_and_out(stack, Target::Helm(3)));
}

#[test]
fn to_the_platform_chart_under_helm_4() {
    Stack::run(Dataplane::EnvoyGateway, |stack| move_in_and_out(stack, Target::Helm(4)));
}

#[test]
fn to_a_folder_that_flux_applies_with_pruning() {
    Stack::run(Dataplane::EnvoyGateway, |stack| move_in_and_out(stack, Target::Flux));
}

/// The API server says whether the random Gateways are valid, and whether two specs are the same. The
/// values also pass through Helm, which reads and writes them once more.
#[test]
fn random_gateways_come_back_the_same_through_a_snapshot_and_helm() {
    let cluster = Cluster::plain();
    cluster.add_namespaces(&NAMESPACES[2..]);
    cluster.add_namespaces(&NAMESPACES[..1]);
    let (helms, folder) = (Helm::both(None), Folder::new());
    for seed in 0..16 {
        let written = random_cluster(seed).into_iter().filter(|object| object["kind"] == "Gateway");
        cluster.apply(&String::from_iter(written.map(|gateway| format!("---\n{gateway}\n"))));
        let before = gateways(&cluster);
        let snapshot = cluster.tenantgate(&["snapshot"], "").ok();
        let values =
            folder.write("values.yaml", cluster.tenantgate(&["init", "--from", "-"], &snapshot).ok());
        // Some of these Gateways never worked on Cilium.
        let warn = "--set tenantgate.warn={not-supported,passthrough-overlaps-wildcard}";
        let template =
            format!("template platform charts/platform -f {values} {warn} --post-renderer tenantgate");
        let mut rendered = objects(&helms[seed as usize % 2].run(&template).ok());
        rendered.retain(|object| object["kind"] != "Secret");
        assert_eq!(rendered.len(), before.len(), "seed {seed}");
        cluster
            .kubectl("replace -f -", &String::from_iter(rendered.iter().map(|one| format!("---\n{one}\n"))))
            .ok();
        assert_eq!(gateways(&cluster), before, "seed {seed}");
        cluster.kubectl("delete gateways --all --all-namespaces", "").ok();
    }
}

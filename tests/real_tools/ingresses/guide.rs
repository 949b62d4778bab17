//! The commands of docs/guides/leave-ingress.md, with requests all the way through.

use std::net::Ipv4Addr;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::start_backend;
use crate::manual::{functions_of, script};
use crate::requests::{Answer, Client, watch};
use crate::stack::{CLASS, Dataplane, SECOND_ADDRESS, SecondProxy, Stack};
use crate::support::build::object;
use crate::support::docs::shell;
use crate::support::{Folder, Outcome, objects, repository, run};
use crate::tools::Helm;

const PAGE: &str = "docs/guides/leave-ingress.md";
const NAMESPACES: [&str; 6] = ["blog", "docs", "fans", "git", "monitoring", "shop"];
const PROTECTED: &str = "https://alerts.example.org/";

/// A request for each application, with the backend and the path that it must reach.
const SITES: [(&str, &str); 12] = [
    ("https://blog.example.org/a", "blog /a"),
    ("https://www.blog.example.org/", "blog /"),
    ("https://comments.blog.example.org/", "comments /"),
    ("https://docs.example.org/latest", "manual /latest"),
    ("https://wiki.example.org/", "wiki /"),
    ("https://fanclub.example/", "club /"),
    ("https://git.example.org/", "forge /"),
    ("https://packages.git.example.org/", "packages /"),
    ("https://graphs.example.org/", "graphs /"),
    ("https://api.shop.example.org/v1/items?page=2", "api /items?page=2"),
    ("https://shop.example.org/cart/1", "cart /cart/1"),
    ("https://shop.example.org/", "store /"),
];

struct Move<'a> {
    stack: &'a Stack,
    old: SecondProxy,
    helm: Helm,
    folder: Folder,
}

impl<'a> Move<'a> {
    /// Installs each application of `fixtures/ingresses` as a release, and waits for ingress-shim's certificates.
    fn start(stack: &'a Stack, major: u8, with_sets: bool) -> Self {
        let (cluster, folder) = (&stack.cluster, Folder::new());
        let (old, helm) = (SecondProxy::start(stack), cluster.helm(major));
        let fixture = |name: &str| {
            std::fs::read_to_string(repository(&format!("fixtures/ingresses/{name}.yaml"))).unwrap()
        };
        stack.dns.lead_to(SECOND_ADDRESS);
        cluster.add_namespaces(&NAMESPACES);
        let users = |name, key| {
            object(
                "v1",
                "Secret",
                name,
                &format!("stringData: {{{key}: 'a:{{SHA}}hvfkN/qlp/zhXR3cuerq6jd2Z7g='}}"),
            )
        };
        cluster.apply(
            &(fixture("issuer")
                + &users("monitoring/alerts-users", "auth")
                + &users("monitoring/alerts-htpasswd", ".htpasswd")),
        );

        for namespace in NAMESPACES {
            for pair in objects(&fixture(namespace)).chunks_mut(2) {
                let name = pair[0]["metadata"]["name"].as_str().unwrap().to_owned();
                if with_sets && name == "cart" {
                    pair[1]["metadata"]["annotations"] = json!({ "tenantgate/listener-set": "existing" });
                }
                let chart = format!("apps/{namespace}/{name}");
                folder.write(
                    &format!("{chart}/Chart.yaml"),
                    format!("{{apiVersion: v2, name: {name}, version: 0.1.0}}"),
                );
                folder
                    .write(&format!("{chart}/templates/app.yaml"), format!("{}\n---\n{}", pair[0], pair[1]));
                helm.run(&format!("install {name} {} -n {namespace}", folder.path(&chart))).ok();
                stack.add_endpoint(&format!("{namespace}/{name}"), start_backend(&name));
            }
        }
        crate::cluster::eventually(|| {
            (cluster.list("certificates -A").len() == 11).then_some(()).ok_or("no shim".into())
        });
        stack.wait_for_certificates();
        Self { stack, old, helm, folder }
    }

    fn shell(&self, script: &str) -> Outcome {
        let script = script
            .replace("class envoy", &format!("class {CLASS}"))
            .replace("classes.envoy", &format!("classes.{CLASS}"));
        run(self.helm.configure(&mut shell(&self.folder, &script)), "")
    }

    #[track_caller]
    fn follow(&self, tags: &[&str]) -> String {
        tags.iter().map(|tag| self.shell(&script(PAGE, tag)).ok()).collect()
    }

    fn set_mode(&self, mode: &str, then: &str) -> Outcome {
        self.shell(&format!(
            "{}yq -i '.tenantgate.ingress.mode = \"{mode}\"' values.yaml\n{then}",
            functions_of(PAGE)
        ))
    }

    #[track_caller]
    fn go_back_to(&self, mode: &str) {
        self.set_mode(mode, "applications\nplatform").ok();
    }

    #[track_caller]
    fn assert_refused(&self, mode: &str, code: &str) {
        let outcome = self.set_mode(mode, "applications");
        assert!(outcome.status == 1 && outcome.stderr.contains(&format!("error[{code}]")), "{outcome:#?}");
    }

    /// Requests every site from each of these proxies all through `change`.
    #[track_caller]
    fn served_by(&self, proxies: &[&Client], change: &dyn Fn()) {
        let Some((client, further)) = proxies.split_first() else {
            change();
            return self.stack.settle();
        };
        let mut sites = Vec::from(SITES.map(|(url, answer)| (url, Answer::route(answer))));
        sites.push((PROTECTED, Answer::Status(401)));
        let report = watch::during(client, &sites, || self.served_by(further, change));
        println!("{report}");
        assert!(report.failed() == 0 || report.is_one_swap_of_listeners(), "{report}");
    }

    fn walk(&self, with_sets: bool) {
        let (old, new) = (&self.old.client, &self.stack.client);
        let own_certificates: &[&str] =
            if with_sets { &["certificates", "switch"] } else { &["certificates"] };
        self.served_by(&[old], &|| {
            self.stack.without_probe(|| {
                assert!(self.follow(&["check", "describe"]).contains("0 errors, 0 warnings"))
            });
            self.follow(if with_sets { &["sets", "issuer", "platform"] } else { &["issuer", "platform"] });
            self.assert_refused("beside", "ingress-not-convertible");
            self.follow(&["ignore"]);
            self.assert_refused("beside", "policy-detached");
            self.follow(&["policy"]);
            self.assert_refused("switch", "route-detached");
            self.follow(&["beside"]);
            self.go_back_to("keep");
            assert_eq!(self.count("httproutes,referencegrants,listenersets -n shop"), 0);
            self.follow(&["beside"]);
        });
        self.served_by(&[old, new], &|| {
            assert_eq!(self.follow(&["try"]).matches("curl --resolve").count(), 12);
            self.stack.renew_certificates("-n git");
            self.follow(&["switch"]);
            self.assert_refused(
                "replace",
                if with_sets { "certificate-not-issued" } else { "certificate-expiring" },
            );
            self.stack.dns.lead_to(Ipv4Addr::LOCALHOST);
            self.follow(own_certificates);
        });
        self.served_by(&[new], &|| {
            self.follow(&["replace"]);
            self.go_back_to("switch");
        });
        self.served_by(&[old, new], &|| self.go_back_to("beside"));
        self.served_by(&[new], &|| {
            self.follow(&[&["switch"], own_certificates, &["replace"]].concat());
            assert_eq!(self.count("ingresses,referencegrants -A"), 0);
            crate::cluster::eventually(|| {
                (self.count("certificates -A") == 12).then_some(()).ok_or("shim's are left".into())
            });
            self.stack.renew_certificates("-A");
        });
        let report =
            self.shell("tenantgate snapshot | tenantgate check -f values.yaml --state - -o json").ok();
        let findings = objects(&report)[0]["findings"].take();
        assert!(
            findings.as_array().unwrap().iter().all(|one: &Json| one["code"] == "leftover-secret"),
            "{findings:#}"
        );
    }

    fn count(&self, what: &str) -> usize {
        self.stack.cluster.list(what).len()
    }
}

fn loses_no_request_and_opens_no_site(major: u8, with_sets: bool) {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (moving, gateway, (running, stop)) =
            (Move::start(stack, major, with_sets), &stack.client, channel::<()>());
        std::thread::scope(|scope| {
            // Also while the Gateway is not meant to serve anything.
            scope.spawn(move || {
                while stop.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                    assert!(
                        !matches!(gateway.get(PROTECTED), Answer::Route(_)),
                        "the protected site is open"
                    );
                }
            });
            let _stops_it_at_the_end = running;
            moving.walk(with_sets);
        });
    });
}

#[test]
fn without_listener_sets() {
    loses_no_request_and_opens_no_site(3, false);
}

#[test]
fn with_listener_sets() {
    loses_no_request_and_opens_no_site(4, true);
}

//! Traefik serves random Ingresses, Envoy Gateway serves their routes, and both get the same requests.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::random_sets::{self, DOMAIN, NAMESPACE, REQUESTS, SECRET, SERVICES, Set};
use crate::requests::backend::serve;
use crate::requests::{Answer, Client};
use crate::stack::{CLASS, Dataplane, POD_ADDRESS, SecondProxy, Stack};
use crate::support::ingress::Ingress;
use crate::support::{Folder, PROGRAM, command, run};

const SETS: usize = 200;

/// The backend tells its name, the path, the Host and the prefix that it was told.
fn add_backend(stack: &Stack, name: &'static str) {
    let backend = serve(POD_ADDRESS, move |head| {
        let header = |wanted: &str| {
            let mut all = head.iter().filter_map(|line| line.split_once(": "));
            all.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map_or("-", |(_, value)| value)
        };
        let path = head.first()?.split(' ').nth(1)?;
        Some(format!("route {name} {path} {} {}", header("Host"), header("X-Forwarded-Prefix")))
    });
    stack.add_service(&format!("{NAMESPACE}/{name}"), backend);
}

/// The first sets that can be converted, and all that is written for them.
fn converted_sets(values: &str) -> (Vec<Set>, String) {
    let (mut sets, mut output) = (Vec::new(), String::new());
    for (seed, set) in (0..).map(|seed| (seed, random_sets::set(seed))) {
        let outcome = run(
            command(PROGRAM).args(["-f", values]),
            String::from_iter(set.ingresses.iter().map(Ingress::to_string)),
        );
        if outcome.status != 0 {
            outcome.fails(1, "ingress-not-convertible");
            continue;
        }
        output += &outcome.stdout;
        sets.push(set);
        if sets.len() == SETS {
            println!("{SETS} of {} sets were converted", seed + 1);
            break;
        }
    }
    (sets, output)
}

/// The status, and the backend's answer or the place to go.
fn answer(client: &Client, url: &str) -> (u16, String) {
    let (status, text) = client.exchange(url).unwrap_or_else(|| panic!("no connection for {url}"));
    (status, if status == 404 { String::new() } else { text })
}

/// The Ingresses of the set that have this host, each with its paths there.
fn of_host<'s>(set: &'s Set, host: &str) -> Vec<(&'s Json, &'s [Json])> {
    let with_paths = |ingress: &'s Ingress| {
        let rule = ingress.0["spec"]["rules"].as_array()?.iter().find(|rule| rule["host"] == host)?;
        Some((&ingress.0["metadata"]["annotations"], rule["http"]["paths"].as_array()?.as_slice()))
    };
    set.ingresses.iter().filter_map(with_paths).collect()
}

/// Why the two answers may differ, if docs/reference/ingresses.md says that they do.
fn known_difference(
    set: &Set,
    host: &str,
    url: &str,
    old: &(u16, String),
    new: &(u16, String),
) -> Option<&'static str> {
    let (ingresses, path) = (of_host(set, host), url.split_once(host)?.1);
    let nginx = |annotations: &Json, name: &str| {
        annotations[format!("nginx.ingress.kubernetes.io/{name}")].as_str().map(str::to_owned)
    };
    let any_has = |name: &str| ingresses.iter().any(|(annotations, _)| nginx(annotations, name).is_some());
    let paths =
        || ingresses.iter().flat_map(|(annotations, paths)| paths.iter().map(move |one| (*annotations, one)));
    let answers_as = |(annotations, written): (&Json, &Json)| {
        let redirect = nginx(annotations, "permanent-redirect").or(nginx(annotations, "temporal-redirect"));
        let backend = written["backend"]["service"]["name"].as_str().unwrap();
        new.1.starts_with(&redirect.unwrap_or(format!("route {backend} {path} ")))
    };
    let matches_by_characters = |(_, written): (&Json, &Json)| {
        matches!((written["path"].as_str(), path), (Some("/a"), "/ab" | "/ab/x") | (Some("/a/"), "/a"))
    };
    let is_exact = |(_, written): &(&Json, &Json)| written["pathType"] == "Exact" && written["path"] == path;

    if *new == (301, url.replace("http:", "https:")) && (*old == (308, new.1.clone()) || old.0 == 404) {
        Some("plain HTTP is redirected with the status 301")
    } else if *new == (old.0, format!("{}?q=1", old.1)) && old.0 != 200 {
        Some("a redirect keeps the query")
    } else if any_has("use-regex") && paths().any(matches_by_characters) {
        Some("a route compares whole parts of a path")
    } else if path == "/" && any_has("app-root") && *new == (302, format!("https://{host}/a/b")) {
        Some("Traefik has not applied app-root")
    } else if paths().find(is_exact).is_some_and(answers_as) {
        Some("Traefik has let a prefix outrank an exact path")
    } else {
        None
    }
}

#[test]
fn each_request_reaches_the_same_backend_or_gets_the_same_redirect() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (cluster, folder) = (&stack.cluster, Folder::new());
        let values = format!(
            "gateway: {{className: {CLASS}}}\n\
             publishing: {{ingressName: {NAMESPACE}, certificates: {{wildcardSecretName: {SECRET}}}}}\n\
             tenantgate: {{ingress: {{mode: beside}}, tenants: {{{NAMESPACE}: {{host: {DOMAIN}, gateway: true}}}}}}"
        );
        let values = folder.write("values.yaml", values);
        cluster.add_namespaces(&[NAMESPACE]);
        cluster.apply(
            &stack.authority.sign(&[DOMAIN, &format!("*.{DOMAIN}")]).secret(&format!("{NAMESPACE}/{SECRET}")),
        );
        SERVICES.into_iter().for_each(|name| add_backend(stack, name));

        let (sets, output) = converted_sets(&values);
        let last = Ingress::new(&format!("{NAMESPACE}/last")).path(DOMAIN, "Prefix", "/", "red").tls(SECRET);
        cluster.kubectl("create -f -", &format!("{output}{last}")).ok();
        // Each proxy starts on these only now, and so works them out once.
        cluster.apply(&cluster.tenantgate(&["-f", &values, "--tenant", NAMESPACE], "").ok());
        let old = SecondProxy::start(stack);
        old.client.expect(&format!("https://{DOMAIN}/"), Answer::route(&format!("red / {DOMAIN} -")));
        stack.settle();

        let (mut counts, mut unexplained) = (BTreeMap::<String, usize>::new(), Vec::new());
        for set in &sets {
            let urls = set.hosts.iter().filter(|host| !of_host(set, host).is_empty()).flat_map(|host| {
                let secure = REQUESTS.map(|path| format!("https://{host}{path}"));
                let plain = ["/a/b", "/z"].map(|path| format!("http://{host}{path}"));
                secure.into_iter().chain(plain).map(move |url| (host, url))
            });
            for (host, url) in urls {
                let (old, new) = (answer(&old.client, &url), answer(&stack.client, &url));
                let outcome = if old == new {
                    Some(format!("the same {}", new.0))
                } else {
                    known_difference(set, host, &url, &old, &new).map(str::to_owned)
                };
                match outcome {
                    Some(outcome) => *counts.entry(outcome).or_default() += 1,
                    None => unexplained.push(format!(
                        "{url}: {old:?} became {new:?}\n{}",
                        Json::from_iter(set.ingresses.iter().map(|one| one.0.clone()))
                    )),
                }
            }
        }
        println!("{counts:#?}");
        assert!(unexplained.is_empty(), "{} differ:\n{}", unexplained.len(), unexplained.join("\n"));
        for status in [200, 301, 302, 308, 404] {
            assert!(counts[&format!("the same {status}")] > 10);
        }
    });
}

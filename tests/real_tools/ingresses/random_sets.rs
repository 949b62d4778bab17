//! Seeded sets of Ingresses. Those of one set share up to two hosts, and no other set has these.

use fastrand::Rng;
use serde_json::json;

use crate::support::ingress::Ingress;

pub const NAMESPACE: &str = "sites";
pub const DOMAIN: &str = "sites.example.org";
pub const SECRET: &str = "wildcard-tls";
pub const SERVICES: [&str; 4] = ["red", "green", "blue", "grey"];

const PLAIN_PATHS: [&str; 7] = ["/", "/a", "/a/", "/a/b", "/ab", "/b", "/b/c.txt"];

/// The paths of the requests. They lie on, below and beside those of the Ingresses.
pub const REQUESTS: [&str; 12] =
    ["/", "/a", "/a/", "/a/b", "/a/b/c?q=1", "/a/x", "/ab", "/ab/x", "/b", "/b/c.txt", "/b/x/y", "/z"];

pub struct Set {
    pub hosts: Vec<String>,
    pub ingresses: Vec<Ingress>,
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

pub fn set(seed: u64) -> Set {
    let random = &mut Rng::with_seed(seed);
    let hosts = Vec::from_iter((0..random.usize(1..3)).map(|number| format!("s{seed}-{number}.{DOMAIN}")));
    let is_plain_too = random.u8(..6) == 0;
    let ingress = |number| {
        let one = ingress(random, &format!("{NAMESPACE}/s{seed}-{number}"), &hosts).tls(SECRET);
        if is_plain_too { one.nginx("ssl-redirect", "false") } else { one }
    };
    let ingresses = (0..1 + seed % 3).map(ingress).collect();
    Set { hosts, ingresses }
}

fn ingress(random: &mut Rng, id: &str, hosts: &[String]) -> Ingress {
    let (mut ingress, host) = (Ingress::new(id), &hosts[random.usize(..hosts.len())]);
    if random.u8(..4) == 0 {
        let path = pick(random, &["/a(/|$)(.*)", "/b(/|$)(.*)", "/a/b(/|$)(.*)", "/(.*)"]);
        let start = pick(random, &["/", "/", "/v2/", "/fixed"]);
        let capture = if !start.ends_with('/') {
            ""
        } else if path == "/(.*)" {
            "$1"
        } else {
            "$2"
        };
        ingress = ingress.path(host, "ImplementationSpecific", path, pick(random, &SERVICES));
        ingress = ingress.nginx("use-regex", "true").nginx("rewrite-target", &format!("{start}{capture}"));
        return if random.bool() { ingress.nginx("x-forwarded-prefix", "/outer") } else { ingress };
    }
    // Of two equal paths in one Ingress, ingress-nginx takes the first, and Traefik takes either.
    let mut paths = random.choose_multiple(PLAIN_PATHS, 3);
    random.shuffle(&mut paths);
    if paths.contains(&"/a/") {
        paths.retain(|path| *path != "/a");
    }
    for path in paths.into_iter().take(random.usize(1..4)) {
        let host = if random.u8(..4) == 0 { &hosts[0] } else { host };
        let of_type = pick(random, &["Prefix", "Prefix", "Prefix", "Exact"]);
        ingress = ingress.path(host, of_type, path, pick(random, &SERVICES));
    }
    match random.u8(..12) {
        0 => ingress.nginx("app-root", "/a/b"),
        1 => ingress.nginx("permanent-redirect", "https://new.example/moved"),
        2 => ingress
            .nginx("permanent-redirect", "https://new.example/")
            .nginx("permanent-redirect-code", "308"),
        3 => ingress.nginx("temporal-redirect", "http://old.example:8080/later"),
        4 => ingress.nginx("upstream-vhost", "inner.example"),
        5 => {
            ingress.spec("defaultBackend", json!({ "service": { "name": "grey", "port": { "number": 80 } } }))
        }
        _ => ingress,
    }
}

//! With `isolation`, the listeners alone keep tenants apart. No admission policy is installed.

use crate::cluster::Cluster;
use crate::support::build::MODES;
use crate::requests::{Answer, STANDARD_PORTS};
use crate::traefik::{Traefik, served_route};
use crate::traffic::{GATEWAY, install, issue_all};

#[test]
fn every_request_reaches_its_owner_in_every_mode() {
    let cluster = Cluster::plain();
    let traefik = Traefik::start(&cluster, STANDARD_PORTS);
    install(&cluster, 3, "");
    let sites = [
        ("tenant-acme/www", "www.acme.example.org"),
        ("tenant-acme-shop/api", "api.shop.acme.example.org"),
        ("tenant-acme-shop/store", "shop.acme.example.org"),
        ("tenant-acme-blog/blog", "blog.acme.example.org"),
    ];
    let owners: String =
        sites.iter().map(|(id, hostname)| served_route(id, GATEWAY, hostname, "/")).collect();
    // A parent's name, a sibling's, a sibling's bare apex, a wildcard, and none; each on a longer path.
    let attempts = [sites[0].1, sites[1].1, sites[2].1, "'*.acme.example.org'", ""];
    let thief = |(n, hostnames): (usize, &&str)| {
        served_route(&format!("tenant-acme-blog/thief{n}"), GATEWAY, hostnames, &format!("/login{n}"))
    };
    cluster.apply(&(owners + &attempts.iter().enumerate().map(thief).collect::<String>()));

    // Without isolation the attempts work, so what follows can fail.
    install(&cluster, 3, &format!("--set {}", MODES[3].1));
    issue_all(&traefik);
    traefik.expect("https://www.acme.example.org/login0", Answer::route("tenant-acme-blog/thief0"));

    for (mode, set) in MODES {
        install(&cluster, 3, &format!("--set {set},tenantgate.isolation=true"));
        issue_all(&traefik);
        traefik.settle();
        let scheme = if mode == "edge" { "http" } else { "https" };
        for (id, hostname) in &sites[..3] {
            traefik.expect(&format!("{scheme}://{hostname}/"), Answer::route(id));
            for n in 0..attempts.len() {
                let url = format!("{scheme}://{hostname}/login{n}");
                assert_eq!(traefik.client.get(&url), Answer::route(id), "{mode}: {url}");
            }
        }
        traefik.expect(&format!("{scheme}://blog.acme.example.org/"), Answer::route("tenant-acme-blog/blog"));
    }
}

//! Knot DNS, in which every name under `.org` and `.example` leads to the proxy, and which takes
//! RFC 2136 updates.

use std::cell::RefCell;
use std::net::{Ipv4Addr, TcpStream};

use crate::cluster::{Cluster, Server, eventually};
use crate::support::build::object;
use crate::support::{Folder, command};
use crate::tools::bin;

pub const ADDRESS: &str = "127.0.0.1:53";

/// The TSIG key that signs updates, in base64. It guards nothing but this server.
const KEY: &str = "dGhlIGtleSBvZiBhIHRlc3QncyBvd24gRE5TIHNlcnZlcg==";

/// Each zone, with the tenants' domains in it. A DNS-01 record hides the zone's wildcard from the
/// domain that it is in. So a domain needs records of its own to answer HTTP-01 at the same time.
const ZONES: [(&str, &[&str]); 2] = [
    ("org", &["example", "acme.example", "shop.acme.example", "blog.acme.example"]),
    ("example", &["corp", "pay.corp", "refunds.pay.corp", "pay.brand"]),
];

/// A name without an address. An HTTP-01 order for it is tried for ever, and never succeeds.
pub const UNRESOLVED_NAME: &str = "lost.acme.example.org";

pub struct Dns(RefCell<Option<(Server, Folder)>>);

impl Dns {
    pub(super) fn start() -> Self {
        let dns = Self(RefCell::default());
        dns.lead_to(Ipv4Addr::LOCALHOST);
        dns
    }

    /// Gives every name this address. The records of earlier updates are lost.
    pub fn lead_to(&self, proxy: Ipv4Addr) {
        self.0.take();
        let folder = Folder::new();
        let home = folder.path("");
        let mut configuration = format!(
            "server:\n  listen: {}\n  rundir: {home}\n\
             log:\n  - target: stderr\n    any: info\n\
             database:\n  storage: {home}\n\
             key:\n  - id: test\n    algorithm: hmac-sha256\n    secret: {KEY}\n\
             acl:\n  - id: update\n    key: test\n    action: update\n\
             zone:\n",
            ADDRESS.replace(':', "@")
        );
        for (zone, domains) in ZONES {
            let mut records =
                format!("$TTL 1\n@ SOA ns admin 1 60 60 60 1\n@ NS ns\nns A 127.0.0.1\n* A {proxy}\n");
            records.extend(domains.iter().map(|name| format!("{name} A {proxy}\n*.{name} A {proxy}\n")));
            if UNRESOLVED_NAME.ends_with(zone) {
                // The wildcard does not answer for a name that has a record of any type.
                records += &format!("{UNRESOLVED_NAME}. TXT \"no address\"\n");
            }
            let file = folder.write(&format!("{zone}.zone"), records);
            configuration += &format!("  - domain: {zone}\n    file: {file}\n    acl: update\n");
        }

        let mut knot = command(bin("knot").join("knotd"));
        knot.env("LD_LIBRARY_PATH", bin("knot").with_file_name("lib"));
        knot.args(["--config", &folder.write("knot.conf", configuration)]);
        let server = Server::start(&mut knot, &folder.path("knot.log"));
        eventually(|| TcpStream::connect(ADDRESS).map_err(|error| format!("Knot does not listen: {error}")));
        self.0.replace(Some((server, folder)));
    }

    /// Puts the key for updates into `namespace`, and returns the `--set` that makes our Issuers use it.
    pub fn allow_updates(&self, cluster: &Cluster, namespace: &str) -> String {
        let data = format!("stringData: {{tsig-secret-key: {KEY}}}");
        cluster.apply(&object("v1", "Secret", &format!("{namespace}/tsig"), &data));
        let nameserver = format!("rfc2136.nameserver={ADDRESS}");
        ["provider=rfc2136", &nameserver, "rfc2136.tsigKeyName=test", "rfc2136.secretName=tsig"]
            .map(|setting| format!("publishing.certificates.dns01.{setting}"))
            .join(",")
    }
}

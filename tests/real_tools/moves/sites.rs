//! Three sites on one Gateway, and the steps that every move of them has.

use super::deploy::Deploy;
use crate::authority::KeyPair;
use crate::cluster::eventually;
use crate::requests::Answer;
use crate::stack::{CaIssuer, Stack, echo_route, is_ready};
use crate::traffic::{GATEWAY, WILDCARD_NAMES};

/// Each route with its URL: the Gateway's bare apex, an inheriting tenant's apex, and a name below that.
const SITES: [(&str, &str); 3] = [
    ("tenant-acme/home", "https://acme.example.org/"),
    ("tenant-acme-shop/store", "https://shop.acme.example.org/"),
    ("tenant-acme-shop/api", "https://api.shop.acme.example.org/"),
];

pub const HTTP01: &str = "publishing.certificates.solver=http01";
pub const DNS01: &str = "publishing.certificates.solver=dns01";
pub const EXISTING_SECRET: &str = "publishing.certificates.wildcardSecretName=wildcard-tls";

/// A mode's values, with what they gave on a cluster that had no Gateway yet.
pub struct Mode {
    pub set: String,
    pub first_render: String,
}

pub struct Sites<'a> {
    pub stack: &'a Stack,
    pub issuer: CaIssuer<'a>,
    pub wildcard: KeyPair,
    /// Each URL, with the answer that it must get all through a move.
    pub answers: Vec<(&'static str, Answer)>,
}

impl<'a> Sites<'a> {
    /// Creates the namespaces, the routes, the operator's wildcard Secret and a paused issuer.
    pub fn new(stack: &'a Stack) -> Self {
        stack.cluster.add_namespaces(&["tenant-root", "tenant-acme", "tenant-acme-shop"]);
        stack.cluster.apply(&SITES.map(|(id, url)| site_route(id, url)).concat());
        let sites = Self {
            stack,
            issuer: CaIssuer::paused(stack),
            wildcard: stack.authority.sign(&WILDCARD_NAMES),
            answers: SITES.map(|(id, url)| (url, Answer::route(id))).into(),
        };
        sites.create_wildcard_secret();
        sites
    }

    pub fn create_wildcard_secret(&self) {
        self.stack.cluster.apply(&self.wildcard.secret("tenant-root/wildcard-tls"));
    }

    /// Call this before anything is deployed.
    pub fn mode(&self, tool: &impl Deploy, set: &str) -> Mode {
        assert!(self.stack.cluster.list("gateways -n tenant-acme").is_empty());
        Mode { set: set.into(), first_render: tool.preview(set) }
    }

    /// Deploys for the first time, and lets the issuer answer.
    pub fn start_in(&self, tool: &impl Deploy, mode: &Mode) {
        assert_eq!(tool.deploy(&mode.set), mode.first_render);
        if !self.certificates_not_issued().is_empty() {
            self.issue();
        }
        self.stack.settle();
    }

    /// Lets the issuer answer every order, and pauses it again.
    pub fn issue(&self) {
        self.issuer.resume();
        self.stack.wait_for_certificates();
        self.issuer.pause();
    }

    /// Requests every site all through `change`, and fails if one request gets another answer.
    #[track_caller]
    pub fn stay_up_during(&self, what: &str, change: impl FnOnce()) {
        let report = self.stack.requests_during(&self.answers, change);
        println!("{what}: {report}");
        assert!(report.failed() == 0 || report.is_one_swap_of_listeners(), "{what}: {report}");
    }

    /// A whole move to a mode with Certificates, while the issuer is slow.
    #[track_caller]
    pub fn move_to(&self, tool: &impl Deploy, mode: &Mode) {
        self.stay_up_during(&mode.set, || {
            self.begin_move(tool, mode);
            self.issue();
            self.finish_move(tool, mode);
        });
    }

    /// The first step, with the issuer paused. Returns what was rendered, once the proxy serves it.
    #[track_caller]
    pub fn begin_move(&self, tool: &impl Deploy, mode: &Mode) -> String {
        let rendered = tool.deploy(&mode.set);
        let ordered = self.certificates_not_issued();
        assert!(!ordered.is_empty(), "{} orders nothing", mode.set);
        assert_eq!(self.waiting_for(), ordered, "{}", mode.set);
        eventually(|| {
            let orders =
                self.stack.cluster.kubectl("get certificaterequests -n tenant-acme -o wide", "").ok();
            let held_back = orders.matches("Referenced issuer does not have a Ready status").count();
            (held_back == ordered.len()).then_some(()).ok_or(orders)
        });
        self.stack.settle();
        rendered
    }

    /// The last step. It must leave no trace of the move.
    #[track_caller]
    pub fn finish_move(&self, tool: &impl Deploy, mode: &Mode) {
        assert_eq!(tool.deploy(&mode.set), mode.first_render, "{}", mode.set);
        assert_eq!(self.waiting_for(), [""; 0], "{}", mode.set);
        self.stack.settle();
        self.delete_leftover_secrets();
    }

    /// Secrets outlive their Certificates. One that stayed would hide a later move that does not wait.
    pub fn delete_leftover_secrets(&self) {
        let cluster = &self.stack.cluster;
        let certificates = cluster.list("certificates -n tenant-acme");
        let mut leftovers = Vec::new();
        for secret in cluster.list("secrets -n tenant-acme --field-selector type=kubernetes.io/tls") {
            let writer = &secret["metadata"]["annotations"]["cert-manager.io/certificate-name"];
            if writer.is_string() && !certificates.iter().any(|one| one["metadata"]["name"] == *writer) {
                leftovers.push(secret["metadata"]["name"].as_str().unwrap().to_owned());
            }
        }
        if !leftovers.is_empty() {
            cluster.kubectl(&format!("delete secrets -n tenant-acme {}", leftovers.join(" ")), "").ok();
        }
    }

    /// What the live Gateway says that it waits for, sorted.
    pub fn waiting_for(&self) -> Vec<String> {
        let gateway = &self.stack.cluster.list("gateways -n tenant-acme")[0];
        let Some(list) = gateway["metadata"]["annotations"]["tenantgate/waiting-for"].as_str() else {
            return Vec::new();
        };
        let mut names = Vec::from_iter(list.split(',').map(str::to_owned));
        names.sort();
        names
    }

    /// Their names, sorted.
    pub fn certificates_not_issued(&self) -> Vec<String> {
        let certificates = self.stack.cluster.list("certificates -n tenant-acme");
        let not_issued = certificates.iter().filter(|certificate| !is_ready(certificate));
        not_issued.map(|certificate| certificate["metadata"]["name"].as_str().unwrap().into()).collect()
    }
}

/// `mode` with the issuer that can be paused.
pub fn with_slow_issuer(mode: &str) -> String {
    format!("{mode},{}", CaIssuer::SET)
}

/// A route of the Gateway that answers `url`, over HTTPS only.
pub fn site_route(id: &str, url: &str) -> String {
    let hostname = url.trim_start_matches("https://").trim_end_matches('/');
    echo_route(id, &format!("{GATEWAY}, port: 443"), hostname, "/")
}

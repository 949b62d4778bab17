//! Requests through a proxy, whichever proxy it is.

pub mod backend;
pub mod datagrams;
pub mod probe;
pub mod routes;
pub mod watch;

use std::net::Ipv4Addr;

use crate::cluster::eventually;
use crate::support::{Folder, run};
use crate::tools::tool;

/// The ports that a proxy listens on: plain HTTP, then TLS.
pub type Ports = [u16; 2];
pub const STANDARD_PORTS: Ports = [80, 443];

/// A request for a TCP listener, which passes the bytes on whatever the hostname is.
pub const ANY_URL: &str = "http://any.example/";

/// What came back for a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The backend answered, through the route with this `namespace/name`.
    Route(String),
    /// A 301 to this URL.
    Redirect(String),
    Status(u16),
    /// No connection, or a certificate that no trusted authority signed for that name.
    NoVerifiedConnection,
}

impl Answer {
    pub fn route(id: &str) -> Self {
        Self::Route(id.into())
    }
}

/// Sends every request to one proxy, on a new connection, and verifies the certificate.
pub struct Client {
    address: Ipv4Addr,
    ports: Ports,
    folder: Folder,
}

impl Client {
    /// `roots` holds the certificates of the authorities to trust, as PEM.
    pub fn new(address: Ipv4Addr, ports: Ports, roots: &str) -> Self {
        let folder = Folder::new();
        folder.write("roots.pem", roots);
        Self { address, ports, folder }
    }

    /// Makes curl trust the roots, and reach the proxy as a load balancer would. They are quoted for a shell.
    pub fn curl_options(&self, is_https: bool) -> Vec<String> {
        let proxy = format!("::{}:{}", self.address, self.ports[usize::from(is_https)]);
        let roots = self.folder.path("roots.pem");
        ["--disable", "--proxy", "''", "--cacert", &roots, "--connect-to", &proxy].map(str::to_owned).into()
    }

    /// Requests `url` at its public port.
    pub fn get(&self, url: &str) -> Answer {
        let mut curl = tool("curl");
        curl.args(
            self.curl_options(url.starts_with("https:")).iter().map(|option| option.trim_matches('\'')),
        );
        let outcome = run(
            curl.args(["--silent", "--max-time", "10", "--write-out", "\n%{http_code} %{redirect_url}", url]),
            "",
        );
        let (body, ending) = outcome.stdout.rsplit_once('\n').unwrap();
        match (ending.split_once(' ').unwrap(), body.strip_prefix("route ")) {
            (("000", _), _) => Answer::NoVerifiedConnection,
            (("301", location), _) => Answer::Redirect(location.into()),
            (("200", _), Some(route)) => Answer::route(route),
            ((status, _), _) => Answer::Status(status.parse().unwrap()),
        }
    }

    /// Waits until `url` gets this answer.
    #[track_caller]
    pub fn expect(&self, url: &str, expected: Answer) {
        eventually(|| match self.get(url) {
            answer if answer == expected => Ok(()),
            answer => Err(format!("{url} gives {answer:?}, not {expected:?}")),
        });
    }
}

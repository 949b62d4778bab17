//! Requests through a proxy, whichever proxy it is.

pub mod backend;
pub mod datagrams;
pub mod probe;
pub mod routes;
pub mod watch;

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use ureq::Agent;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

use crate::cluster::eventually;
use crate::support::Folder;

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

/// Where a load balancer would send a request, whatever its hostname.
#[derive(Clone, Copy, Debug)]
struct Proxy(Ipv4Addr, Ports);

impl Proxy {
    fn address(self, is_https: bool) -> SocketAddr {
        (self.0, self.1[usize::from(is_https)]).into()
    }
}

impl Resolver for Proxy {
    fn resolve(&self, url: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let mut addresses = self.empty();
        addresses.push(self.address(url.scheme_str() == Some("https")));
        Ok(addresses)
    }
}

/// Sends every request to one proxy, on a new connection, and verifies the certificate.
pub struct Client {
    proxy: Proxy,
    config: Config,
    folder: Folder,
}

impl Client {
    /// `roots` holds the certificates of the authorities to trust, as PEM.
    pub fn new(address: Ipv4Addr, ports: Ports, roots: &str) -> Self {
        let folder = Folder::new();
        folder.write("roots.pem", roots);
        let certificate = |item| if let Ok(PemItem::Certificate(root)) = item { Some(root) } else { None };
        #[expect(deprecated, reason = "the other provider takes minutes to compile")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::from(parse_pem(roots.as_bytes()).filter_map(certificate)))
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_secs(10)));
        Self { proxy: Proxy(address, ports), config: config.build(), folder }
    }

    /// Makes curl trust the roots, and reach the proxy as a load balancer would. They are quoted for a shell.
    pub fn curl_options(&self, is_https: bool) -> Vec<String> {
        let (proxy, roots) = (format!("::{}", self.proxy.address(is_https)), self.folder.path("roots.pem"));
        ["--disable", "--proxy", "''", "--cacert", &roots, "--connect-to", &proxy].map(str::to_owned).into()
    }

    /// Requests `url` at its public port. It gives the status, with the URL of a redirect or else the body.
    pub fn exchange(&self, url: &str) -> Option<(u16, String)> {
        // A new agent resumes no TLS session, so each request gets to see the certificate.
        let agent = Agent::with_parts(self.config.clone(), DefaultConnector::new(), self.proxy);
        let mut response = agent.get(url).call().ok()?;
        let text = match response.headers().get("location").map(|location| location.to_str().unwrap()) {
            Some(path) if path.starts_with('/') => Vec::from_iter(url.split('/').take(3)).join("/") + path,
            Some(location) => location.into(),
            None => response.body_mut().read_to_string().unwrap_or_default(),
        };
        Some((response.status().as_u16(), text))
    }

    pub fn get(&self, url: &str) -> Answer {
        let Some((status, text)) = self.exchange(url) else { return Answer::NoVerifiedConnection };
        match (status, text.strip_prefix("route ")) {
            (301, _) => Answer::Redirect(text),
            (200, Some(route)) => Answer::route(route),
            _ => Answer::Status(status),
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

//! The hosts that `--pull` allows, and keeping a program to them.

use std::process::Command;

use http::Uri;

use super::obstacle::Obstacle;
use crate::pipeline::Cause;
use crate::system::cleanup::Scratch;

/// No connection can be made to port 0, so a request that is sent to this proxy fails at once.
const NO_WAY_OUT: &str = "http://127.0.0.1:0";

/// Each is a name, a name with a port, `*.` and a domain, or `*`.
#[derive(Clone, Debug, Default)]
pub struct Hosts(pub Vec<String>);

impl Hosts {
    pub fn allow_all(&self) -> bool {
        self.0.iter().any(|allowed| allowed == "*")
    }

    /// Fails unless the host of `url` is allowed. `what` is the subject of "… is at".
    pub fn require(&self, url: &str, what: &str) -> Result<(), Obstacle> {
        let Some((host, port)) = host_of(url) else {
            return Err(Obstacle::fails(format!("{what} has no valid http, https or oci address")));
        };
        let is_match = |allowed: &String| match allowed.strip_prefix('*') {
            Some(domain) => host.ends_with(domain),
            None => *allowed == host || port.is_some_and(|port| *allowed == format!("{host}:{port}")),
        };
        if self.0.iter().any(is_match) { Ok(()) } else { Err(not_allowed(what, &host)) }
    }

    /// The user's kustomize or helm with no cluster and no plugins, kept to these hosts.
    pub fn isolated(&self, program: &str, scratch: &Scratch) -> Command {
        let (mut command, nothing) = (Command::new(program), scratch.path("nothing"));
        command.env("KUBECONFIG", &nothing).env("HELM_PLUGINS", &nothing).env("HELM_NO_PLUGINS", "1");
        // Such a run is short, so collecting its garbage would cost more than it saves.
        command.env("TMPDIR", scratch.path("")).env("GOGC", "off").env("GOMEMLIMIT", "256MiB");
        self.confine(&mut command);
        command
    }

    /// Makes a Go program fail on a request to any other host, such as one that a redirect leads to.
    ///
    /// Go sends no request for a loopback address through a proxy. If the user has a proxy, it is kept.
    fn confine(&self, program: &mut Command) {
        let proxies = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
        let has_own_proxy =
            proxies.iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
        if self.0.is_empty() || !self.allow_all() && !has_own_proxy {
            program.envs(proxies.map(|name| (name, NO_WAY_OUT)));
            program.envs(["NO_PROXY", "no_proxy"].map(|name| (name, self.0.join(","))));
        }
    }
}

/// The obstacle, if `complaint` says that [`Hosts::confine`] stopped a request.
pub fn stopped_request(complaint: &str, what: &str) -> Option<Obstacle> {
    let (before, _) = complaint.split_once("proxyconnect tcp: dial tcp 127.0.0.1:0")?;
    let (host, _) = before.rsplit('"').find_map(host_of)?;
    Some(not_allowed(what, &host))
}

fn not_allowed(what: &str, host: &str) -> Obstacle {
    Obstacle::new(Cause::NeedsDownload, format!("{what} is at {host:.253}, which --pull does not allow"))
        .removed_by("--pull", host)
}

fn host_of(url: &str) -> Option<(String, Option<u16>)> {
    let uri: Uri = url.parse().ok()?;
    ["http", "https", "oci"].contains(&uri.scheme_str()?).then_some(())?;
    Some((uri.host()?.to_ascii_lowercase(), uri.port_u16()))
}

/// `text` with each address cut down to its host, since the rest can hold a password or a token.
pub fn without_credentials(text: &str) -> String {
    let shorten = |word: &str| match word.split_once("://") {
        Some((scheme, _)) => {
            host_of(word).map_or_else(|| "…".into(), |(host, _)| format!("{scheme}://{host}/…"))
        }
        None if word.contains('@') && word.contains(':') => "…".into(),
        None => word.to_owned(),
    };
    Vec::from_iter(text.split([' ', '"', '\'']).filter(|word| !word.is_empty()).map(shorten)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_host_of_an_address_decides() {
        let hosts = Hosts(["charts.example", "*.pages.example", "127.0.0.1:5000"].map(String::from).into());
        for url in ["https://u:p@Charts.example:8443/a", "oci://a.pages.example/b", "http://127.0.0.1:5000"] {
            assert!(hosts.require(url, "it").is_ok(), "{url}");
        }
        for url in [
            "https://charts.example@other.example/",
            "https://other.example#@charts.example",
            "https://charts.example\\@other.example",
            "https://charts.example.other.example",
            "https://evilpages.example",
            "http://127.0.0.1:5001",
            "file://charts.example/a",
        ] {
            assert!(hosts.require(url, "it").is_err(), "{url}");
        }
    }
}

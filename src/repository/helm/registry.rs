//! Asking an OCI registry what helm cannot: all of a chart's tags, and the digest of a tag such as `latest`.
//!
//! The user's `curl` asks, with no login. If the registry needs one, there is no answer, and helm chooses.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use crate::repository::hosts::Hosts;
use crate::system::program::{self, Stdin};

/// A registry gives at least 100 tags on each page.
const MOST_PAGES: usize = 100;

pub struct Registry<'a> {
    /// The scheme and the host.
    origin: String,
    /// The chart's path there.
    path: String,
    hosts: &'a Hosts,
    timeout: Duration,
}

struct Response {
    head: String,
    body: Json,
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    fn is_ok(&self) -> bool {
        self.head.split(' ').nth(1) == Some("200")
    }
}

impl<'a> Registry<'a> {
    /// `url` is the `oci://` address of a chart.
    pub fn new(url: &str, is_insecure: bool, hosts: &'a Hosts, timeout: Duration) -> Self {
        let (host, path) = url.trim_start_matches("oci://").split_once('/').unwrap_or_default();
        Self {
            origin: format!("{}://{host}", if is_insecure { "http" } else { "https" }),
            path: path.into(),
            hosts,
            timeout,
        }
    }

    pub fn digest_of(&self, tag: &str) -> Result<Option<String>> {
        let response = self.get(&format!("/v2/{}/manifests/{tag}", self.path))?;
        Ok(response.and_then(|response| response.header("docker-content-digest").map(str::to_owned)))
    }

    pub fn tags(&self) -> Result<Option<Vec<String>>> {
        let (mut tags, mut page) = (Vec::new(), format!("/v2/{}/tags/list?n=1000", self.path));
        for _ in 0..MOST_PAGES {
            let Some(response) = self.get(&page)? else { break };
            tags.extend(
                response.body["tags"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Json::as_str)
                    .map(str::to_owned),
            );
            match response.header("link").and_then(|link| link.split(['<', '>']).nth(1)) {
                Some(next) => page = next.trim_start_matches(&self.origin).into(),
                None => return Ok(Some(tags)),
            }
        }
        Ok(None)
    }

    /// Even a public registry may ask for a token, which it gives to anyone.
    fn get(&self, path: &str) -> Result<Option<Response>> {
        let url = format!("{}{path}", self.origin);
        let Some(first) = self.request(&url, "")? else { return Ok(None) };
        let Some(challenge) = first.header("www-authenticate").filter(|_| !first.is_ok()) else {
            return Ok(Some(first).filter(Response::is_ok));
        };
        let part = |name: &str| {
            challenge
                .split_once(&format!("{name}=\""))
                .and_then(|(_, rest)| rest.split('"').next())
                .unwrap_or_default()
        };
        let [service, scope] =
            ["service", "scope"].map(|name| utf8_percent_encode(part(name), NON_ALPHANUMERIC));
        let granted = self.request(&format!("{}?service={service}&scope={scope}", part("realm")), "")?;
        let Some(token) =
            granted.as_ref().and_then(|one| one.body["token"].as_str().or(one.body["access_token"].as_str()))
        else {
            return Ok(None);
        };
        Ok(self.request(&url, &format!("Authorization: Bearer {token}"))?.filter(Response::is_ok))
    }

    /// It follows no redirect. None if the host is not allowed, or does not answer.
    fn request(&self, url: &str, header: &str) -> Result<Option<Response>> {
        if self.hosts.require(url, "").is_err() {
            return Ok(None);
        }
        let mut curl = Command::new("curl");
        curl.args([
            "--disable",
            "--silent",
            "--globoff",
            "--include",
            "--suppress-connect-headers",
            "--proto",
            "=http,https",
        ]);
        curl.args([
            "--header",
            "Accept: application/vnd.oci.image.manifest.v1+json",
            "--header",
            "@-",
            "--url",
            url,
        ]);
        let printed = program::run(&curl, Stdin::Given(header.as_bytes()), self.timeout)?.unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        let parts = printed.split_once("\r\n\r\n");
        Ok(parts.map(|(head, body)| Response {
            head: head.into(),
            body: serde_json::from_str(body).unwrap_or_default(),
        }))
    }
}

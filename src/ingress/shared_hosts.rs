//! What all the Ingresses of one host say together. ingress-nginx makes one server of them.

use std::collections::{HashMap, HashSet};

use crate::cluster::Object;
use crate::cluster::ingress::{HostPath, is_off, is_on};
use crate::cluster::rules::PathType;
use crate::kubernetes::Hostname;
use crate::text::Str;

#[derive(Default)]
pub struct SharedHost<'a> {
    pub ingresses: usize,
    /// One of them has a rewrite or `use-regex`. Every path of the host is then a regular expression.
    pub uses_regex: bool,
    /// One of them has plain HTTP redirected to HTTPS.
    pub redirects_to_https: bool,
    /// One of them has the path `/`, which leaves nothing to a `defaultBackend`.
    pub has_root: bool,
    pub app_roots: HashSet<Str>,
    /// The paths by their closest match, each with its Ingress.
    paths: HashMap<(PathType, Str), Vec<(&'a Object, HostPath<'a>)>>,
    /// By namespace.
    secrets: HashMap<&'a str, Str>,
}

impl<'a> SharedHost<'a> {
    pub fn paths_matching(&self, (of_type, text): (PathType, &str)) -> &[(&'a Object, HostPath<'a>)] {
        self.paths.get(&(of_type, text.into())).map_or(&[], Vec::as_slice)
    }

    pub fn has_paths(&self) -> bool {
        !self.paths.is_empty()
    }

    pub fn secret_in(&self, namespace: &str) -> Option<Str> {
        self.secrets.get(namespace).cloned()
    }
}

/// By hostname and Ingress class.
pub struct SharedHosts<'a>(HashMap<(Hostname, Option<Str>), SharedHost<'a>>);

impl<'a> SharedHosts<'a> {
    pub fn new(ingresses: impl Iterator<Item = &'a Object>) -> Self {
        let mut all: HashMap<_, SharedHost> = HashMap::new();
        for ingress in ingresses {
            let (uses_regex, wants_plain_http) = (uses_regex(ingress), wants_plain_http(ingress));
            for host in ingress.ingress_hosts() {
                let shared =
                    all.entry((host.name.value, ingress.ingress_class().map(Str::from))).or_default();
                shared.ingresses += 1;
                shared.uses_regex |= uses_regex && !host.paths.is_empty();
                shared.app_roots.extend(ingress.nginx_annotation("app-root").map(|root| root.value));
                shared.redirects_to_https |= !wants_plain_http;
                if let Some(secret) = host.secret {
                    shared.secrets.entry(&ingress.namespace).or_insert(secret.value);
                }
                for path in host.paths.into_iter().filter(|path| !path.is_fallback) {
                    shared.has_root |= path.as_match() == (PathType::Prefix, "");
                    let (of_type, text) = path.as_match();
                    shared.paths.entry((of_type, text.into())).or_default().push((ingress, path));
                }
            }
        }
        Self(all)
    }

    pub fn of(&self, ingress: &Object, host: &Hostname) -> Option<&SharedHost<'a>> {
        self.0.get(&(host.clone(), ingress.ingress_class().map(Str::from)))
    }
}

/// `enforceRegexModifier`. A target that equals each path rewrites nothing.
fn uses_regex(ingress: &Object) -> bool {
    let rewrites = ingress.nginx_annotation("rewrite-target").is_some_and(|target| {
        ingress.ingress_hosts().iter().flat_map(|host| &host.paths).any(|path| path.text != target.value)
    });
    rewrites || ingress.nginx_annotation("use-regex").is_some_and(|switch| is_on(&switch.value))
}

/// `redirect_to_https` in `lua_ingress.lua`.
pub fn wants_plain_http(ingress: &Object) -> bool {
    ingress.nginx_annotation("ssl-redirect").is_some_and(|switch| is_off(&switch.value))
        && !ingress.nginx_annotation("force-ssl-redirect").is_some_and(|switch| is_on(&switch.value))
}

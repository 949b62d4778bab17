//! The Ingress that is being converted, and what stands in the way.

use std::borrow::Cow;

use super::shared_hosts::SharedHosts;
use crate::cluster::Object;
use crate::kubernetes::annotations::OF_INGRESS_NGINX;
use crate::kubernetes::{Controller, Hostname, ingress_annotations};
use crate::platform::IngressValues;
use crate::text::{Str, quote};
use crate::yaml::{Loc, Located, Node};

/// What a conversion must know of the cluster.
pub trait Surroundings {
    /// The number of a named port of a Service in the Ingress's namespace.
    fn port_number(&self, service: &str, port: &str) -> Option<u16>;
    /// Whether a route can get the plain requests for this name, ahead of the redirect to HTTPS.
    fn can_serve_plain_http(&self, name: &Hostname) -> bool;
    /// Whether the Gateway has a listener that passes TLS for this name through.
    fn passes_through(&self, name: &Hostname) -> bool;
}

pub struct Obstacle {
    pub at: Loc,
    /// It completes "the Ingress cannot be converted, because …".
    pub why: String,
    pub advice: Cow<'static, str>,
    /// What `ignoreAnnotations` must list to accept the loss. None if it cannot be accepted.
    pub key: Option<Str>,
}

pub struct Source<'a> {
    pub ingress: &'a Object,
    pub values: &'a IngressValues,
    pub shared: &'a SharedHosts<'a>,
    pub surroundings: &'a dyn Surroundings,
    pub obstacles: Vec<Obstacle>,
}

impl Source<'_> {
    /// An annotation of ingress-nginx, by the part of its key after the slash.
    pub fn annotation(&self, name: &str) -> Option<Located> {
        self.ingress.nginx_annotation(name).filter(|_| self.may_be_for_nginx())
    }

    /// Other controllers pass ingress-nginx's annotations by, so converting those would change the site.
    fn may_be_for_nginx(&self) -> bool {
        let class = self.ingress.ingress_class().unwrap_or_default();
        let controller = Controller::by_class_name(class).name;
        class.contains("nginx") || controller.is_empty() && !["alb", "gce", "tailscale"].contains(&class)
    }

    pub fn refuse(&mut self, at: Loc, why: String, advice: impl Into<Cow<'static, str>>) {
        self.add(Obstacle { at, why, advice: advice.into(), key: None });
    }

    /// For a loss that the operator can accept by listing `key`.
    pub fn refuse_unless_ignored(
        &mut self,
        key: &str,
        at: Loc,
        why: String,
        advice: impl Into<Cow<'static, str>>,
    ) {
        if !self.values.ignores(key) {
            self.add(Obstacle { at, why, advice: advice.into(), key: Some(key.into()) });
        }
    }

    /// For an annotation that can be converted, though not with this value or in this place. `why` goes on from the
    /// annotation's name. It always gives none.
    pub fn cannot_convert<T>(
        &mut self,
        name: &str,
        why: &str,
        advice: impl Into<Cow<'static, str>>,
    ) -> Option<T> {
        let (key, at) = (format!("{OF_INGRESS_NGINX}{name}"), self.annotation(name)?.at);
        // The line is not shown, since a URL can hold a token.
        self.refuse_unless_ignored(&key, at.hidden(), format!("its annotation {key} {why}"), advice);
        None
    }

    /// Each path meets the same annotations, and would repeat their obstacles.
    fn add(&mut self, obstacle: Obstacle) {
        if !self.obstacles.iter().rev().take(16).any(|known| known.why == obstacle.why) {
            self.obstacles.push(obstacle);
        }
    }

    pub fn refuse_unconverted_annotations(&mut self) {
        let whole = self.ingress.content.whole().unwrap_or(Node::absent());
        for entry in whole.path("metadata.annotations").entries() {
            let Some(purpose) = ingress_annotations::purpose_of(&entry.key) else { continue };
            let (key, at) = (quote(&entry.key), entry.key_at.hidden());
            if !ingress_annotations::is_converted(&entry.key) {
                let why = format!("a route cannot say what its annotation {key} does");
                self.refuse_unless_ignored(&entry.key, at, why, purpose.advice);
            } else if !self.may_be_for_nginx() {
                let why = format!(
                    "its annotation {key} is for ingress-nginx, and its class seems to be another controller's"
                );
                self.refuse_unless_ignored(
                    &entry.key,
                    at,
                    why,
                    "remove the annotation if it has no effect now",
                );
            }
        }
    }
}

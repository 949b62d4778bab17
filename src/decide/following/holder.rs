//! What has listeners: one of our Gateways, a hand-written Gateway, or a ListenerSet.

use std::fmt;

use crate::cluster::specs::{WrittenListener, WrittenReference};
use crate::cluster::{Author, Object};
use crate::decide::context::Context;
use crate::decide::decision::{OtherParent, Verdict};
use crate::decide::design::{Design, Stated};
use crate::decide::names;
use crate::findings::{Draft, Scope};
use crate::kubernetes::{Kind, Listener, ParentId};
use crate::text::Str;
use crate::yaml::{Loc, Located};

#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Ours(&'a Design<'a>, &'a [Verdict<'a>]),
    Other(&'a OtherParent<'a>),
}

#[derive(Clone, Copy)]
pub struct HeldListener<'a> {
    pub holder: Holder<'a>,
    pub listener: &'a Listener,
}

/// One entry of a listener's `certificateRefs`.
#[derive(Clone, Copy)]
pub struct SecretRef<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub at: Loc,
}

impl<'a> Holder<'a> {
    pub fn id(self) -> ParentId<'a> {
        match self {
            Self::Ours(design, _) => design.request.id(),
            Self::Other(parent) => parent.id,
        }
    }

    pub fn at(self) -> Loc {
        match self {
            Self::Ours(design, _) => design.request.at(),
            Self::Other(parent) => parent.at,
        }
    }

    pub fn listeners(self) -> &'a [Listener] {
        match self {
            Self::Ours(design, _) => &design.listeners,
            Self::Other(parent) => &parent.listeners,
        }
    }

    pub fn verdicts(self) -> &'a [Verdict<'a>] {
        match self {
            Self::Ours(_, verdicts) => verdicts,
            Self::Other(parent) => &parent.verdicts,
        }
    }

    pub fn design(self) -> Option<&'a Design<'a>> {
        if let Self::Ours(design, _) = self { Some(design) } else { None }
    }

    /// None if this run derives its listeners.
    pub fn object(self) -> Option<&'a Object> {
        if let Self::Other(parent) = self { parent.object } else { None }
    }

    /// An annotation that it has after the render. A render keeps those that the values did not give earlier.
    pub fn annotation(self, cx: Context, key: &str) -> Option<Located> {
        let Self::Ours(design, _) = self else { return self.object()?.annotation(key) };
        let is_kept = |gateway: &&Object| gateway.given_by_values().all(|given| given != key);
        let written =
            || cx.cluster.inventory.get(Kind::Gateway, &design.request.namespace, &design.request.name);
        design.annotation_in_values(key).or_else(|| written().filter(is_kept)?.annotation(key))
    }

    /// A label that it has after the render, other than ours.
    pub fn label(self, key: &str) -> Option<Str> {
        match self {
            Self::Ours(design, _) => design
                .request
                .stated?
                .metadata
                .labels()
                .find(|(own, _)| *own == key)
                .map(|(_, value)| value.into()),
            Self::Other(parent) => Some(parent.object?.label(key)?.value),
        }
    }

    /// False if only the state has it.
    pub fn is_input(self) -> bool {
        self.object().is_none_or(Object::is_input)
    }

    /// Whether it is one of our Gateways, or a ListenerSet that we wrote for a route.
    pub fn is_derived(self) -> bool {
        self.object().is_none_or(Object::is_set_part)
    }

    pub fn has_our_redirect(self, cx: Context) -> bool {
        self.design().map_or(self.is_derived() && cx.platform.redirect.is_some(), Design::has_redirect)
    }

    /// `draft`, as a finding about this Gateway or set. A render answers for it only if it writes that.
    pub fn about(self, draft: Draft) -> Draft {
        let scope = Scope::tenant(self.id().namespace);
        match self {
            Self::Ours(design, _) => design.request.about(draft),
            Self::Other(OtherParent { object: Some(object), .. }) => {
                object.apply_allow(draft).stops(scope.if_in_output(false))
            }
            Self::Other(_) => draft.stops(scope),
        }
    }

    /// `draft`, as a finding about one of its routes. A render answers for it if it writes the Gateway, or
    /// the route's parentRefs.
    pub fn about_route(self, cx: Context, route: &Object, draft: Draft) -> Draft {
        match self {
            Self::Ours(design, _) => design.about_route(cx, route, draft),
            Self::Other(parent) => cx
                .blame(Author::Object(route), self.about(draft))
                .stops(Scope::tenant(parent.id.namespace).if_in_output(cx.fits.of(route).is_some())),
        }
    }
}

impl<'a> HeldListener<'a> {
    pub fn is(self, other: Self) -> bool {
        std::ptr::eq(self.listener, other.listener)
    }

    /// Whether a redirect of ours sends its requests to HTTPS, unless a route outranks that.
    pub fn has_our_redirect(self, cx: Context) -> bool {
        self.holder.has_our_redirect(cx)
            && self.listener.name == self.holder.design().map_or(names::HTTP_LISTENER, Design::http_listener)
    }

    /// Whether we chose its hostname and its certificate. Otherwise someone stated or wrote them.
    pub fn is_derived(self) -> bool {
        match self.holder {
            Holder::Ours(design, _) => design.as_stated(self.listener).is_none(),
            Holder::Other(set) => {
                let is_ours = |secret| secret == names::set_part(Kind::Certificate, set.id.name);
                self.holder.is_derived() && self.listener.secret().is_none_or(is_ours)
            }
        }
    }

    /// Whether we order its certificate, or give it the operator's wildcard Secret.
    pub fn has_our_certificate(self) -> bool {
        let Some(source) = &self.listener.certificate else { return false };
        self.is_derived() || source.ordered().is_some()
    }

    /// Where its hostname is written, or else where its holder is.
    pub fn at(self) -> Loc {
        let whole = self.stated().map_or(self.holder.at(), |stated| stated.values.at);
        self.written().and_then(|written| written.hostname.get()).map_or(whole, |name| name.at)
    }

    /// The Secrets with which it ends TLS. A reference to any other kind is left out.
    pub fn secrets(self) -> Vec<SecretRef<'a>> {
        let own_namespace = self.holder.id().namespace;
        let Some(source) = &self.listener.certificate else { return Vec::new() };
        let Some(written) = self.written().filter(|written| !written.tls.secrets.is_empty()) else {
            let (namespace, name) = source.secret(own_namespace);
            return vec![SecretRef { namespace, name, at: self.holder.at() }];
        };
        let secret = |written: &'a WrittenReference| {
            let (name, at) =
                (written.name.text().filter(|_| written.is_to_secret())?, written.name.get()?.at);
            Some(SecretRef { namespace: written.namespace.text().unwrap_or(own_namespace), name, at })
        };
        written.tls.secrets.iter().filter_map(secret).collect()
    }

    fn stated(self) -> Option<&'a Stated<'a>> {
        self.holder.design()?.as_stated(self.listener)
    }

    fn written(self) -> Option<&'a WrittenListener> {
        if let Some(stated) = self.stated() {
            return Some(&stated.written);
        }
        self.holder.object()?.body.listeners().iter().find(|written| written.is_named(&self.listener.name))
    }
}

/// `the Gateway namespace/name`.
impl fmt::Display for Holder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} {}", self.id().kind.kind(), self.id())
    }
}

/// `the listener https of the Gateway namespace/name`.
impl fmt::Display for HeldListener<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the listener {:.253} of {}", self.listener.name.as_str(), self.holder)
    }
}

/// `namespace/name`.
impl fmt::Display for SecretRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.253}/{:.253}", self.namespace, self.name)
    }
}

//! The part of a listener's name that stands for its hostname.
//!
//! A slug holds a short hash, so two hostnames can have the same one. The hostname that the Gateway
//! already serves under that slug keeps it, or else the first one does. The other gets a long slug,
//! and keeps that in later renders too, since a new name would order a new certificate.

use std::collections::{HashMap, HashSet};

use compact_str::format_compact;

use crate::cluster::Request;
use crate::decide::Context;
use crate::kubernetes::Hostname;
use crate::text::Str;

/// A listener that is to be named `<prefix>-<slug>`.
pub struct Unnamed<'a> {
    pub prefix: &'a str,
    /// The name that the slug is made from. For a wildcard listener that is the bare domain.
    pub source: &'a Hostname,
    pub hostname: Hostname,
}

/// The slug of each listener, in their order.
pub fn choose<'a>(cx: Context<'a>, request: &Request<'a>, listeners: &[Unnamed]) -> Vec<Str> {
    if listeners.is_empty() {
        return Vec::new();
    }
    let earlier = cx.cluster.earlier_tenant_sets(request).chain(cx.cluster.earlier_gateways(request));
    let earlier = earlier.flat_map(|parent| parent.body.listeners());
    let earlier_names: HashMap<&str, &str> = earlier
        .filter_map(|listener| Some((listener.hostname.text()?, listener.name.as_ref()?.value.as_str())))
        .collect();
    let earlier_slug = |listener: &Unnamed| {
        let name = earlier_names.get(listener.hostname.as_str())?;
        let slug = name.strip_prefix(listener.prefix)?.strip_prefix('-')?;
        (slug == listener.source.slug() || slug == listener.source.long_slug()).then(|| Str::from(slug))
    };
    let mut taken = HashSet::new();
    let mut take = |listener: &Unnamed, slug: Str| {
        taken.insert(format_compact!("{}-{slug}", listener.prefix)).then_some(slug)
    };

    let kept: Vec<Option<Str>> =
        listeners.iter().map(|listener| take(listener, earlier_slug(listener)?)).collect();
    let slug_of = |(listener, kept): (&Unnamed, Option<Str>)| {
        kept.or_else(|| take(listener, listener.source.slug())).unwrap_or_else(|| listener.source.long_slug())
    };
    listeners.iter().zip(kept).map(slug_of).collect()
}

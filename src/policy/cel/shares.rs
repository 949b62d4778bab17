//! Shares the registry out among policies, so that none is too large for the API server.
//!
//! A request is denied if any policy denies it. So each policy judges only what its own share can
//! answer: a range of namespaces. A namespace with very many domains is in several shares, and each of
//! those judges a range of its names.

use std::collections::BTreeMap;

use super::Rules;
use super::literals::{list, string};
use crate::kubernetes::Hostname;
use crate::platform::Entry;
use crate::policy::hostname::Domains;
use crate::yaml::Located;

/// A share is full once it holds this much.
pub const BYTES_A_SHARE: usize = 48 << 10;

/// A name is compared with each of a namespace's first domains, and a denial lists them. The further
/// domains are looked up in a map, since the API server limits what a policy may compute.
const FIRST_DOMAINS: usize = 6;

/// What the registry says of one namespace. Each list is joined with commas, which no entry can hold.
#[derive(Clone, Default)]
pub struct Row {
    /// The first domains. Some for every registered namespace; empty if its apex is unknown.
    pub domains: Option<String>,
    /// The first domains of a namespace that also has the one of its host label.
    pub besides_label: Option<String>,
    pub classes: Option<String>,
    /// The stated listeners that a policy would otherwise deny. Unlike the others, this is CEL already.
    pub listeners: Option<String>,
    /// Its `paths`, as CEL too.
    pub paths: Option<String>,
    /// Whether it has left the registry.
    pub is_former: bool,
}

/// Where one share ends and the next starts.
#[derive(Clone, Copy)]
pub struct Boundary<'a> {
    pub namespace: &'a str,
    /// If both shares hold the namespace, its first domain in the later one, by [`sort_key`].
    pub domain: Option<&'a Hostname>,
}

#[derive(Default)]
pub struct Share<'a> {
    /// None for the first share.
    pub start: Option<Boundary<'a>>,
    /// None for the last share.
    pub end: Option<Boundary<'a>>,
    pub rows: Vec<(&'a str, Row)>,
    pub further_domains: BTreeMap<&'a str, Vec<&'a Hostname>>,
    pub bytes: usize,
}

impl<'a> Share<'a> {
    fn is_full(&self) -> bool {
        self.bytes >= BYTES_A_SHARE
    }

    fn add_row(&mut self, namespace: &'a str, row: &Row) {
        let cells = [&row.domains, &row.besides_label, &row.classes, &row.listeners, &row.paths]
            .into_iter()
            .flatten();
        self.bytes += cells.map(|cell| namespace.len() + cell.len() + "  '': ''".len()).sum::<usize>();
        self.rows.push((namespace, row.clone()));
    }

    fn add_further_domain(&mut self, namespace: &'a str, domain: &'a Hostname) {
        self.bytes += domain.as_str().len() + "  '': true,\n".len();
        self.further_domains.entry(namespace).or_default().push(domain);
    }

    /// Returns this share, and leaves an empty one that starts at `boundary`.
    fn close_at(&mut self, boundary: Boundary<'a>) -> Self {
        self.end = Some(boundary);
        std::mem::replace(self, Self { start: Some(boundary), ..Self::default() })
    }
}

/// `example.org` as `org.example.`. In this order, a domain is followed at once by all names within it,
/// so a name falls into the share that holds its domain.
pub fn sort_key(domain: &Hostname) -> String {
    domain.as_str().rsplit('.').flat_map(|label| [label, "."]).collect()
}

/// At least one share. Together they cover every namespace and every name.
pub fn share_out<'a>(rules: &'a Rules) -> Vec<Share<'a>> {
    let (mut shares, mut share) = (Vec::new(), Share::default());
    for (namespace, (row, further)) in rows(rules) {
        if share.is_full() {
            shares.push(share.close_at(Boundary { namespace, domain: None }));
        }
        share.add_row(namespace, &row);
        for (index, domain) in further.into_iter().enumerate() {
            if index > 0 && share.is_full() {
                shares.push(share.close_at(Boundary { namespace, domain: Some(domain) }));
                share.add_row(namespace, &row);
            }
            share.add_further_domain(namespace, domain);
        }
    }
    shares.push(share);
    shares
}

/// Each namespace's row, with its further domains.
fn rows<'a>(rules: &'a Rules) -> BTreeMap<&'a str, (Row, Vec<&'a Hostname>)> {
    let Rules { platform, registered, besides_label, stated, former, .. } = rules;
    let mut rows = BTreeMap::new();
    for entry in platform.registry.entries() {
        let (first, further) =
            registered.domains(&entry.namespace).map(first_and_further).unwrap_or_default();
        let classes = (!entry.selectable.is_empty()).then(|| Located::join(&entry.selectable));
        let row = Row { domains: Some(first), classes, paths: paths_cell(entry), ..Row::default() };
        rows.insert(entry.namespace.as_str(), (row, further));
    }
    for namespace in former {
        rows.insert(
            namespace,
            (Row { domains: Some(String::new()), is_former: true, ..Row::default() }, Vec::new()),
        );
    }
    for (namespace, domains) in besides_label.iter() {
        let (first, further) = first_and_further(domains);
        let (row, of_row) = rows.entry(namespace).or_default();
        row.besides_label = Some(first);
        *of_row = further;
    }
    for (namespace, listeners) in stated.iter() {
        rows.entry(namespace).or_default().0.listeners = Some(listeners);
    }
    rows
}

/// The first domains joined with commas, and the others by their [`sort_key`].
fn first_and_further(domains: &Domains) -> (String, Vec<&Hostname>) {
    let mut outermost = domains.outermost();
    let first: Vec<&str> = outermost.by_ref().take(FIRST_DOMAINS).map(Hostname::as_str).collect();
    let mut further: Vec<&Hostname> = outermost.collect();
    further.sort_by_cached_key(|domain| sort_key(domain));
    (first.join(","), further)
}

/// The entry's hostnames, each with its prefixes. None if it has none.
pub fn paths_cell(entry: &Entry) -> Option<String> {
    let grants = entry.paths.iter().map(|grant| {
        let prefixes = list(grant.prefixes.iter().map(|prefix| prefix.value.as_str()));
        format!("{}: {prefixes}", string(grant.hostname.value.as_str()))
    });
    (!entry.paths.is_empty()).then(|| format!("{{{}}}", crate::text::join(grants)))
}

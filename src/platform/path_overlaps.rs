//! No request of a shared hostname may be granted to two tenants.

use std::collections::BTreeMap;

use super::{Entry, PathGrant};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;
use crate::yaml::Located;

/// An error for each prefix that lies within another tenant's, on the same hostname.
pub(super) fn overlaps<'e>(entries: impl Iterator<Item = &'e Entry> + Clone) -> Vec<Draft> {
    let all = entries.flat_map(|entry| {
        let of_grant = move |grant: &'e PathGrant| {
            grant.prefixes.iter().map(move |one| (entry, &grant.hostname.value, one))
        };
        entry.paths.iter().flat_map(of_grant)
    });
    let mut holders = BTreeMap::new();
    for (entry, name, prefix) in all.clone() {
        holders.entry((name, prefix.value.as_str())).or_insert(entry);
    }
    let overlap = |(entry, name, prefix): (&Entry, &Hostname, &Located)| {
        let mut above =
            std::iter::successors(Some(prefix.value.as_str()), |path| Some(path.rsplit_once('/')?.0));
        let of_another =
            |path| Some((path, holders.get(&(name, path)).filter(|one| one.namespace != entry.namespace)?));
        let (wider, holder) = above.find_map(of_another)?;
        let message = format!(
            "{entry} has {name}{}, and {holder} has {name}{wider}, so both would get those requests",
            prefix.value
        );
        Some(Draft::new(Code::InvalidValue, prefix.at, message).help("give each path to one tenant only"))
    };
    all.filter_map(overlap).collect()
}

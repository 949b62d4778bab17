//! Values that no policy can hold.
//!
//! The API server parses 100,000 characters of an expression, and `kubectl apply` keeps 256 KiB of an
//! object. Any number of tenants and domains fits, since they are shared out. The rest cannot be.

use super::literals::string;
use super::shares::BYTES_A_SHARE;
use super::{neighbours, variables};
use crate::findings::{Code, Draft};
use crate::platform::Platform;
use crate::yaml::Located;
use std::collections::HashMap;

/// For all the variables that every policy repeats.
const MOST_COMMON_BYTES: usize = 98_000;

/// For the classes and the paths of one entry, which every share of its namespace repeats.
const MOST_ENTRY_BYTES: usize = BYTES_A_SHARE / 2;

/// The error for values whose policies the API server might reject.
pub fn too_large(platform: &Platform) -> Option<Draft> {
    let common: usize = variables::common(platform, platform.registry.has_stated)
        .iter()
        .chain(&neighbours::common(platform))
        .map(|(_, expression)| expression.len())
        .sum();
    if common > MOST_COMMON_BYTES {
        let message = format!(
            "the classes, issuers and lists of namespaces in the values take {common} bytes of each admission \
             policy, which has room for {MOST_COMMON_BYTES}"
        );
        let help = "list fewer of them; a class or a namespace of one tenant can go into tenantgate.tenants. \
            The chart's `admissionPolicy: None` does without the policy";
        return Some(Draft::new(Code::InvalidValue, platform.origin?, message).help(help));
    }
    let mut of_guests: HashMap<_, usize> = HashMap::new();
    for entry in platform.registry.entries() {
        for name in entry.paths.iter().map(|grant| &grant.hostname) {
            let bytes = of_guests.entry(&name.value).or_default();
            *bytes += string(&entry.namespace).len() + ", ".len();
            if *bytes > BYTES_A_SHARE {
                let message = format!(
                    "more tenants have paths of {} than an admission policy has room for",
                    name.value
                );
                return Some(
                    Draft::new(Code::InvalidValue, name.at, message)
                        .help("spread them over several hostnames"),
                );
            }
        }
        let bytes = string(&Located::join(&entry.selectable)).len()
            + super::shares::paths_cell(entry).map_or(0, |cell| cell.len());
        if bytes > MOST_ENTRY_BYTES {
            let message = format!(
                "the selectableClasses and paths of {entry} take {bytes} bytes of an admission policy, which has room for \
                 {MOST_ENTRY_BYTES}"
            );
            return Some(
                Draft::new(Code::InvalidValue, entry.at, message)
                    .help("list fewer of them, or set the chart's `admissionPolicy: None`"),
            );
        }
    }
    None
}

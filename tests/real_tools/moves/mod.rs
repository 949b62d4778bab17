//! A move to other certificates waits until they are issued, so it loses no request.
//!
//! cert-manager issues the certificates, and requests run all through each move. Neither proxy loses
//! a request when its listeners are swapped and their Secrets exist, so these tests allow no loss at all.

mod closed_sites;
mod deploy;
mod from_version_3;
mod manual;
mod other_tools;
mod platform_chart;
mod sites;
mod slips;
mod to_a_set;

//! Holds every build to what earlier releases stored and offered.
//!
//! The files under `fixtures/released` were written by those releases, and nothing here regenerates
//! them. A later build may add warnings, JSON fields, options and codes, and may reword its
//! messages, so the tests allow that. They do not change when the product does.

mod compare;
mod folder;
mod interface;
mod library;
mod migration;
mod moves;
mod release;
mod stored;
#[path = "../support/mod.rs"]
#[expect(dead_code, reason = "these tests need only a part of it")]
mod support;

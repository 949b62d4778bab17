//! A move from `http01` to `dns01` that version 3 began in a rendered folder.
//!
//! `move/waiting` is the folder after the first render, and `move/finished` after the second. Both snapshots in
//! `move` are of the cluster between the two: before the new certificates were issued, and afterwards.

use crate::folder::{RenderedFolder, stored_files};
use crate::release::V3;

/// Renders over a copy of the stored folder `from` as version 3's guide says, and compares the result with `to`.
#[track_caller]
fn assert_step(from: &str, solver: &str, state: &str, to: &str) {
    let options = format!(
        "-f values.yaml --set publishing.certificates.solver={solver} --state {state} \
         --wait-for-certificates --deny route-detached"
    );
    let folder = RenderedFolder::holding(&stored_files(V3, from));
    folder.render(V3, &options, "").ok();
    assert_eq!(folder.files(), stored_files(V3, to));
}

#[test]
fn it_begins_from_the_stored_folder_and_snapshot() {
    assert_step("folder", "dns01", "snapshot.yaml", "move/waiting");
}

#[test]
fn it_goes_on_waiting_while_the_certificates_are_not_issued() {
    assert_step("move/waiting", "dns01", "move/snapshot-waiting.yaml", "move/waiting");
}

#[test]
fn it_finishes_once_they_are_issued() {
    assert_step("move/waiting", "dns01", "move/snapshot-issued.yaml", "move/finished");
}

#[test]
fn it_can_be_taken_back() {
    assert_step("move/waiting", "http01", "move/snapshot-waiting.yaml", "folder");
}

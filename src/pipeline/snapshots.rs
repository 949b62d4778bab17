//! A state that is empty or cut short would read as "there are no routes", so it is refused. So is a snapshot
//! where whole objects are needed.

use crate::cluster::Object;
use crate::kubernetes::Kind;
use crate::yaml::{File, Unreadable};

const OPENING: &str = "---\napiVersion: tenantgate/v1alpha1\nkind: Snapshot\n";

pub fn may_hold_one(file: File) -> bool {
    memchr::memmem::find(file.text.as_bytes(), Kind::Snapshot.name().as_bytes()).is_some()
}

/// `documents` counts those of the file that are more than comments.
pub fn check_not_empty(file: File, documents: usize) -> Result<(), Unreadable> {
    if documents > 0 && !OPENING.starts_with(file.text) {
        return Ok(());
    }
    let reason = "this state holds no object, which is what a failed `tenantgate snapshot` leaves; \
        take it again, or leave --state out";
    Err(Unreadable { file: file.name.into(), line: None, reason: reason.into() })
}

/// `objects` are all of the file that are of a kind which a snapshot holds, with or without the Services.
/// The policies and the Services come first in a snapshot, so one that is cut short always lacks some other object too.
pub fn check_whole(file: File, objects: &[Object], has_services: bool) -> Result<(), Unreadable> {
    let parts = objects.chunk_by(|_, next| next.kind != Kind::Snapshot);
    for (opening, following) in parts.filter_map(<[_]>::split_first) {
        let Some(spec) = opening.body.snapshot() else { continue };
        let says_nothing = spec.written.entries().iter().all(|entry| entry.node.is_null());
        let unread = if has_services { 0 } else { spec.services };
        if says_nothing
            || spec.objects.is_some_and(|announced| following.len() < announced.saturating_sub(unread))
        {
            let reason = format!(
                "this snapshot is cut short after {} of its objects; take it again, or remove spec.objects \
                 if you took objects out",
                following.len()
            );
            return Err(file.unreadable(opening.at.start as usize, reason));
        }
    }
    Ok(())
}

/// A render passes the objects of its input on. Applying a snapshot's would replace their settings with marks.
pub fn check_not_passed_on(file: File, objects: &[Object]) -> Result<(), Unreadable> {
    let withholds = |object: &&Object| object.body.snapshot().is_some_and(|spec| spec.taken_at.is_some());
    let Some(opening) = objects.iter().find(withholds) else { return Ok(()) };
    let reason =
        "a snapshot holds only parts of the objects, which must not be applied; pass it with --state";
    Err(file.unreadable(opening.at.start as usize, reason))
}

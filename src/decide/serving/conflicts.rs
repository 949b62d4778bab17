//! Which listeners of one entry point serve nothing, because they clash with another.
//!
//! The Gateway's own listener wins, and then that of the oldest ListenerSet. Of two in one object, neither serves.
//! A listener that has lost takes nothing from its siblings.

use super::parent::{Conflict, HeldListener, Slot};
use crate::kubernetes::Clash;

/// `listeners` must be in the order of their parents' precedence.
pub fn among(mut listeners: Vec<HeldListener>) -> Vec<(Slot, Conflict)> {
    let mut lost = Vec::new();
    listeners.sort_by_key(|held| held.listener.socket());
    let on_each_port = listeners.chunk_by(|a, b| a.listener.socket() == b.listener.socket());
    let mut left = Vec::from_iter(on_each_port.flat_map(|rivals| settle(rivals, Clash::Protocol, &mut lost)));
    left.sort_by_key(|held| (held.listener.socket(), &held.listener.hostname));
    for rivals in left.chunk_by(|a, b| a.listener.has_place_of(b.listener)).filter(|rivals| rivals.len() > 1)
    {
        settle(rivals, Clash::Hostname, &mut lost);
    }
    lost.sort_by_key(|(slot, _)| *slot);
    lost
}

/// The first parent whose listeners agree among themselves decides. Returns those that do not lose.
fn settle<'a>(
    rivals: &[HeldListener<'a>],
    clash: Clash,
    lost: &mut Vec<(Slot, Conflict)>,
) -> Vec<HeldListener<'a>> {
    let clashes = |one: HeldListener, other: HeldListener| {
        !one.is(other) && one.listener.clash(other.listener) == Some(clash)
    };
    let (mut winner, mut left) = (None, Vec::new());
    for siblings in rivals.chunk_by(|a, b| a.parent.id == b.parent.id) {
        let first = siblings[0];
        let odd_one = siblings.iter().copied().find(|&sibling| clashes(first, sibling));
        for &held in siblings {
            let candidates = if winner.is_some() { [winner, None] } else { [Some(first), odd_one] };
            match candidates.into_iter().flatten().find(|&rival| clashes(held, rival)) {
                None => left.push(held),
                Some(rival) => {
                    let rival = format!("{:.253} of {}", rival.listener.name.as_str(), rival.parent);
                    lost.push((held.slot, Conflict { listener: held.slot.1, clash, rival }));
                }
            }
        }
        if winner.is_none() && odd_one.is_none() {
            winner = Some(first);
        }
    }
    left
}

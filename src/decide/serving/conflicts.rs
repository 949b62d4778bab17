//! Which listeners serve nothing, because they clash with another.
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
                    let rival = shown(rival);
                    lost.push((
                        held.slot,
                        Conflict { listener: held.slot.1, clash, rival, is_between_gateways: false },
                    ));
                }
            }
        }
        if winner.is_none() && odd_one.is_none() {
            winner = Some(first);
        }
    }
    left
}

fn shown(rival: HeldListener) -> String {
    format!("{:.253} of {}", rival.listener.name.as_str(), rival.parent)
}

/// For the Gateways that one proxy serves. `listeners` are those that can serve on their own Gateway, each with the
/// index of its entry point, and the oldest Gateway's come first.
///
/// This is Envoy Gateway's rule: if protocols clash on a port, all its listeners lose. Otherwise the first
/// listener for each hostname wins.
pub fn between_gateways(mut listeners: Vec<(usize, HeldListener)>) -> Vec<(usize, Slot, Conflict)> {
    let mut lost = Vec::new();
    listeners.sort_by_key(|(_, held)| (held.listener.socket(), &held.listener.hostname));
    for on_port in listeners.chunk_by(|a, b| a.1.listener.socket() == b.1.listener.socket()) {
        let first = on_port[0].1;
        let of_another_protocol = |one: HeldListener, other: HeldListener| {
            one.listener.clash(other.listener) == Some(Clash::Protocol)
        };
        let odd_one = on_port.iter().map(|(_, held)| *held).find(|&held| of_another_protocol(first, held));
        for for_name in on_port.chunk_by(|a, b| a.1.listener.hostname == b.1.listener.hostname) {
            for (turn, &(entry, held)) in for_name.iter().enumerate() {
                let (clash, rival) = match odd_one {
                    Some(odd_one) => {
                        (Clash::Protocol, if of_another_protocol(first, held) { first } else { odd_one })
                    }
                    None if turn > 0 => (Clash::Hostname, for_name[0].1),
                    None => continue,
                };
                lost.push((
                    entry,
                    held.slot,
                    Conflict { listener: held.slot.1, clash, rival: shown(rival), is_between_gateways: true },
                ));
            }
        }
    }
    lost
}

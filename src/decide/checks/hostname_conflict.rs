//! Routes that serve a hostname to which another namespace has the better claim.

use crate::cluster::Author;
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::findings::{Code, Draft};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for conflict in &decision.conflicts {
        let message = format!(
            "{} claims {}, which {} holds (HostnameConflict)",
            conflict.loser, conflict.hostname.value, conflict.winner
        );
        let draft = Draft::new(Code::HostnameConflict, conflict.hostname.at, message);
        drafts.push(conflict.gateway.about(cx.blame(Author::Object(conflict.loser), draft)));
    }
}

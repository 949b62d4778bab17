//! Following the units of a repository until nothing is left to build.
//!
//! What one unit builds can decide another's source, variables or values, in any order. So the
//! repository is gone through in rounds. Each round uses the objects that the round before it found, and
//! notes the programs that must run. The first round that finds nothing new gives the result.

mod named;
mod outcome;
mod round;

use std::collections::HashSet;

use anyhow::{Result, bail};

pub use self::named::{NamedFolders, Start, objects_of};
pub use self::outcome::Outcome;
pub use self::round::Side;

use self::round::Round;

/// Far more than the deepest nesting needs. Only variables that feed on themselves get here.
const MOST_ROUNDS: usize = 500;

pub fn settle(mut side: Side, starts: &[Start]) -> Result<Outcome> {
    // The files that a unit applies. They are not read again for being on the command line.
    let mut applied = HashSet::new();
    for _ in 0..MOST_ROUNDS {
        let outcome = Round::new(&mut side).run(starts, &applied)?;
        let has_found_more = outcome.catalog.fingerprint() != side.catalog.fingerprint();
        side.catalog = outcome.catalog.clone();
        // Charts wait until all else is known, or they would be fetched and rendered with the wrong values.
        if side.builds.run_kustomize()? || has_found_more {
            continue;
        }
        let is_newly_applied =
            |start: &Start| start.is_left_to_a_unit(&outcome.loaded) && !start.is_left_to_a_unit(&applied);
        // A circle is seen only from outside, so the files that lead into it stay.
        if starts.iter().any(is_newly_applied) && !outcome.has_circle {
            applied.extend(outcome.loaded);
        } else if !side.builds.run_helm()? {
            return Ok(outcome);
        }
    }
    bail!(
        "the repository does not settle: a Kustomization changes the variables or the source that it is built with"
    )
}

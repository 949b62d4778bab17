//! What the values say about the Ingresses that exist: their classes, and what stands in the way of converting them.

use std::collections::{BTreeMap, BTreeSet};

use super::lines::scalar;
use crate::cluster::Object;
use crate::cluster::ingress::sounds_private;
use crate::findings::Error;
use crate::kubernetes::ingress_annotations::purpose_of;
use crate::pipeline::{Job, Task, evaluate};
use crate::text::{Str, join, join_some, printable};

/// For each key that `ignoreAnnotations` could list, the Ingresses that have it. None stands for any other obstacle.
pub type Obstacles = BTreeMap<Option<Str>, BTreeSet<String>>;

/// `job` has the values that describe the platform.
pub fn obstacles(job: &Job) -> Result<Obstacles, Error> {
    let job = job.clone().set("tenantgate.ingress.mode=beside");
    evaluate(&job, Task::Report, |evaluation| {
        let mut all = Obstacles::new();
        for (key, ingress) in &evaluation.cx.conversions.obstacles {
            all.entry(key.clone()).or_default().insert(ingress.trim_start_matches("Ingress ").into());
        }
        Ok(all)
    })
}

/// With several classes, only the commonest public one is converted, since the others may be meant for other clients.
pub fn classes_line(ingresses: &[&Object]) -> String {
    let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
    ingresses
        .iter()
        .filter_map(|one| one.ingress_class())
        .for_each(|class| *uses.entry(class).or_default() += 1);
    let commonest =
        uses.iter().max_by_key(|(class, count)| (!sounds_private(class), **count)).filter(|_| uses.len() > 1);
    let line = |(class, _): (&&str, _)| {
        format!(
            "    classes: [{}]  # only these are converted; there are {}\n",
            scalar(&printable(class)),
            printable(&join(uses.keys()))
        )
    };
    commonest.map(line).unwrap_or_default()
}

pub fn section(classes_line: &str, obstacles: &Obstacles) -> String {
    let mut lines = format!(
        "  ingress:\n    mode: keep  # then beside, switch and replace, one at a time\n{classes_line}"
    );
    let mut comment = |text: String| lines += &format!("    # {}\n", printable(&text));
    if let Some(ingresses) = obstacles.get(&None) {
        comment(format!("Something other than an annotation stands in the way of {}.", join_some(ingresses)));
        comment("To see what, run `tenantgate check` with these values, your manifests and `--set tenantgate.ingress.mode=beside`.".into());
    }
    if obstacles.keys().any(Option::is_some) {
        comment(
            "These cannot be converted. Replace each one, or accept its loss, and then list it below:".into(),
        );
    }
    for (key, ingresses) in obstacles.iter().filter_map(|(key, ingresses)| Some((key.as_ref()?, ingresses))) {
        let protects = purpose_of(key).is_some_and(|purpose| purpose.protection.is_some());
        comment(format!(
            "  {key}, in {}{}",
            join_some(ingresses),
            if protects { " (it PROTECTS the site)" } else { "" }
        ));
    }
    lines + "    ignoreAnnotations: []\n"
}

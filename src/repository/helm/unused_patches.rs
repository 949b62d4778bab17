//! The patches of a post-renderer that match nothing. kustomize silently ignores those.

use serde_json::Value as Json;

use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::repository::hosts::Hosts;
use crate::repository::kustomize::Patches;
use crate::repository::manifest::{Manifest, stated};
use crate::repository::memory::Memory;
use crate::repository::obstacle::Failure;
use crate::text::join;
use crate::yaml::Loc;

/// `stages` are the objects before the patches and after them, since one patch can change what the next matches.
/// Each message goes on from the release's name.
pub fn findings(patches: &Patches, stages: [&[Manifest]; 2], memory: &Memory) -> Result<Vec<Draft>, Failure> {
    let mut unused = patches.targets();
    for objects in stages {
        if unused.is_empty() || objects.is_empty() {
            continue;
        }
        // kustomize knows best what its targets match.
        let marked = Patches::marking(&unused).applied_to(objects).run(&Hosts::default(), memory)?;
        let is_used = |index| {
            marked
                .iter()
                .any(|one| one.node.path("metadata.annotations").entry(&Patches::mark(index)).is_some())
        };
        unused = unused
            .into_iter()
            .enumerate()
            .filter(|(index, _)| !is_used(*index))
            .map(|(_, target)| target)
            .collect();
    }
    Ok(unused.into_iter().map(|target| finding(target, stages[0])).collect())
}

/// One patch is often laid over many releases. So it is an error only if it is for a kind that serves a site, and
/// the chart makes an object of that kind.
fn finding(target: &Json, objects: &[Manifest]) -> Draft {
    let conditions = target
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("{key:.63}: {:.253}", value.to_string()));
    let message = format!("has a post-renderer's patch for {{{}}}, which matches nothing", join(conditions));
    let of_kind = Vec::from_iter(objects.iter().filter(|one| target["kind"] == one.head().kind));
    let lacks_namespace = of_kind.iter().any(|one| stated(&one.node, "metadata.namespace").is_none());
    let help = match of_kind.first() {
        Some(_) if lacks_namespace && target["namespace"].is_string() => {
            "remove the namespace from the target: the chart writes none, and Helm adds it only after the patches".into()
        }
        Some(first) => format!("correct the target; the chart makes the {} {:.253}", first.head().kind, first.name()),
        None => "correct the target, or remove the patch".into(),
    };
    let serves_a_site = of_kind.iter().any(|one| Kind::of(one.head()).is_some());
    Draft::new(Code::PatchUnused, Loc::NOWHERE, message).help(help).only_warns_if(!serves_a_site)
}

//! The advice on a loss that is meant, and the names that are retired in vain.

use std::collections::BTreeSet;

use crate::decide::serving::ServedName;
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft, Scope};
use crate::platform::Retirement;
use crate::text::shell_word;

impl ServedName<'_> {
    pub fn is_retired(&self, cx: Context) -> bool {
        cx.is_retired(self.name.as_ref(), Some(self.route))
    }

    /// What `--retire` takes for it. That is its route, if it has no name.
    pub fn name_to_retire(&self) -> String {
        self.name
            .as_ref()
            .map_or_else(|| format!("{}/{}", self.route.namespace, self.route.name), ToString::to_string)
    }
}

/// `draft`, with help that ends in the option which accepts the loss of these names.
pub fn unless_meant(draft: Draft, names: impl IntoIterator<Item = String>) -> Draft {
    unless(draft, "if the loss is meant", names)
}

/// The same, with other words for when the option is the right one.
pub fn unless(draft: Draft, condition: &str, names: impl IntoIterator<Item = String>) -> Draft {
    let names = BTreeSet::from_iter(names);
    let how = if names.contains("*") {
        "pass this option for this render only, because it accepts the loss of any site"
    } else {
        "list the names under tenantgate.retire in the values, or pass this option"
    };
    let help = format!("{}; {condition}, {how}", draft.help);
    draft.help(help).command(format!("--retire {}", shell_word(&Vec::from_iter(names).join(","))))
}

/// A name that stays in the values would leave a later site of that name without protection.
pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    if cx.platform.retired.is_empty() {
        return;
    }
    let served =
        Vec::from_iter(decision.now.entry_points().flat_map(|entry| decision.now.served_names(entry)));
    let covers = |retired: &Retirement, site: &ServedName| {
        retired.covers(site.name.as_ref(), Some((&site.route.namespace, &site.route.name)))
    };
    for retired in &cx.platform.retired {
        let is_needed = decision.outages.sites().any(|site| covers(&retired.value, site));
        if let Some(site) =
            served.iter().find(|site| !is_needed && site.is_for_a_site() && covers(&retired.value, site))
        {
            let message = format!(
                "tenantgate.retire lists {}, which loses nothing here; while it is listed, {} of {} is not protected",
                retired.value,
                site.shown(),
                site.route
            );
            let scope = Scope::Everyone.if_in_output(cx.cluster.requests.renders_anything());
            drafts.push(
                Draft::warning(Code::FieldIgnored, retired.at, message)
                    .help("take it off the list")
                    .stops(scope),
            );
        }
    }
}

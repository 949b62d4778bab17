//! The variables of a Kustomization's `postBuild`, and which of them cannot be known from the repository.

use std::collections::{BTreeMap, BTreeSet};

use crate::kubernetes::variables::names_in;
use crate::pipeline::Fingerprint;
use crate::repository::catalog::{Catalog, data_of};
use crate::repository::envsubst::{Lookup, Substituted, substitute};
use crate::repository::manifest::{Manifest, is_true, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::secrets::{SHORTEST_UNMISTAKABLE, Secrets, word_around};
use crate::repository::settings::Settings;
use crate::text::quote;

/// As a label or an annotation with the value `disabled`, it keeps an object as it is written.
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Hash)]
enum Value {
    Plain(String),
    FromSecret(String),
    Unknown,
}

#[derive(Default, Hash)]
pub struct Variables {
    values: BTreeMap<String, Value>,
    /// A ConfigMap or a Secret is missing, and could set any name.
    others_are_unknown: bool,
    /// Flux replaces nothing without a `postBuild`, or if that sets no variable.
    are_replaced: bool,
    /// Those that a parent could not replace in the Kustomization. Its patches hand them on.
    inherited: BTreeSet<String>,
    /// What the repository sets the variables to that `--var` outranks.
    pub outranked: Fingerprint,
}

impl Variables {
    pub fn of(kustomization: &Manifest, catalog: &Catalog, settings: &Settings) -> Result<Self, Obstacle> {
        let (post_build, given) = (kustomization.spec().get("postBuild"), &settings.variables);
        let mut this = Self {
            inherited: kustomization.unknown.clone(),
            others_are_unknown: settings.substitutes_all,
            ..Self::default()
        };
        if post_build.is_null() && !settings.substitutes_all {
            return Ok(this);
        }
        for (_, holder, item) in catalog.named_in(kustomization, "postBuild.substituteFrom") {
            let Some(holder) = holder else {
                this.others_are_unknown = true;
                // Flux needs this one, so it exists, and it outranks those before it.
                if !is_true(item, "optional") {
                    this.values.clear();
                }
                continue;
            };
            data_of(holder).into_iter().try_for_each(|(name, text)| this.set(name, text, holder))?;
        }
        for entry in post_build.get("substitute").entries() {
            this.set(&entry.key, entry.node.scalar_text().map(str::to_owned), kustomization)?;
        }
        let own = given.keys().map(|name| if let Lookup::Set(text) = this.lookup(name) { text } else { "" });
        this.outranked = Fingerprint::of(own);
        this.values.extend(given.iter().map(|(name, text)| (name.clone(), Value::Plain(text.clone()))));
        this.are_replaced = this.others_are_unknown
            || !this.values.is_empty()
            || stated(post_build, "substituteStrategy") == Some("Always");
        Ok(this)
    }

    fn set(&mut self, name: &str, text: Option<String>, holder: &Manifest) -> Result<(), Obstacle> {
        let is_valid = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_valid {
            return Err(Obstacle::fails(format!("Flux refuses {} as the name of a variable", quote(name))));
        }
        let known = text.filter(|text| names_in(text).all(|inner| !holder.unknown.contains(inner)));
        let value = match known.map(|text| text.replace('\n', "")) {
            Some(text) if holder.head().kind == "Secret" || holder.secrets.occur_in(&text) => {
                Value::FromSecret(text)
            }
            Some(text) => Value::Plain(text),
            None => Value::Unknown,
        };
        self.values.insert(name.into(), value);
        Ok(())
    }

    fn lookup(&self, name: &str) -> Lookup<'_> {
        match self.values.get(name) {
            Some(Value::Plain(text) | Value::FromSecret(text)) => Lookup::Set(text),
            None if !self.others_are_unknown && !self.inherited.contains(name) => Lookup::Unset,
            _ => Lookup::Unknown,
        }
    }

    /// `manifest` with its variables replaced. Adds those that are known to have no value to `unset`.
    pub fn applied_to(
        &self,
        manifest: &Manifest,
        unset: &mut BTreeSet<String>,
    ) -> Result<Manifest, Obstacle> {
        if !manifest.text.contains('$') {
            return Ok(manifest.clone());
        }
        let is_switched_off = ["metadata.labels", "metadata.annotations"]
            .into_iter()
            .any(|path| manifest.node.path(path).get(SWITCH).as_str() == Some("disabled"));
        if !self.are_replaced || is_switched_off {
            let unknown = names_in(&manifest.text).filter(|name| self.inherited.contains(*name));
            return Ok(Manifest { unknown: unknown.map(str::to_owned).collect(), ..manifest.clone() });
        }
        // Neither message quotes the text, which may hold a Secret's values.
        let fails = |what: &str| {
            Obstacle::fails(format!("{:.63} {} {what}", manifest.head().kind, quote(manifest.name())))
        };
        let result = substitute(&manifest.text, &|name| self.lookup(name)).map_err(|_| {
            fails("holds a `${` that starts no valid variable; write `$${` to keep it as text")
        })?;
        let replaced = manifest
            .with_text(&result.text)
            .map_err(|_| fails("is not valid YAML once its variables are replaced"))?;
        let secrets = self.secrets_in(&result);
        unset.extend(result.unset);
        Ok(Manifest { unknown: result.unknown, secrets, ..replaced })
    }

    /// What the variables from a Secret have become, as by `${NAME^^}` or `${NAME:0:8}`.
    fn secrets_in(&self, result: &Substituted) -> Secrets {
        let is_secret = |name: &String| matches!(self.values.get(name), Some(Value::FromSecret(_)));
        let mut secrets = Secrets::default();
        for (place, _) in result.replaced.iter().filter(|(_, names)| names.iter().any(is_secret)) {
            // A short value is recognised only as a whole word, so `v${PIN}` counts as one value.
            let is_short = place.len() < SHORTEST_UNMISTAKABLE;
            let place = if is_short { word_around(&result.text, place.clone()) } else { place.clone() };
            secrets.add_text(&result.text[place]);
        }
        secrets
    }
}

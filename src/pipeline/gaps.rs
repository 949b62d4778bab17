//! What was left unread of a job's input, and why.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};

use sha2::{Digest, Sha256};

use super::source::Source;
use crate::findings::Draft;

macro_rules! causes {
    ($($variant:ident $name:literal $reason:literal, $remedy:literal;)*) => {
        /// Why a part of the input was not read. The reports list the causes in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Cause { $($variant,)* }

        impl Cause {
            /// For programs. It never changes.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn reason(self) -> &'static str {
                match self { $(Self::$variant => $reason,)* }
            }

            /// What would get such a part read.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy,)* }
            }
        }
    };
}

causes! {
    Fails "fails" "cannot be built",
        "mend what its warning names";
    NeedsExpand "needs-expand" "must be built first",
        "pass --expand to check, explain or plan";
    NeedsDownload "needs-download" "must be downloaded",
        "allow the host with --pull HOST, or name a copy of a chart with --chart NAME=DIR";
    DownloadFails "download-fails" "could not be downloaded",
        "check the network and helm's login, or name a copy of the chart with --chart NAME=DIR";
    SourceElsewhere "source-elsewhere" "in a source other than this repository",
        "name a copy of that source with --source NAME=DIR, or of a chart with --chart NAME=DIR";
    ValuesElsewhere "values-elsewhere" "values are missing or encrypted",
        "write that ConfigMap or Secret into a file, with its namespace and with real or made-up values, and pass that file as a further INPUT";
    Variable "variable" "a variable is unknown, or a value is encrypted",
        "pass --var NAME=VALUE, or a copy of the object with its values in plain text";
    OutsideRepository "outside-repository" "leads out of the repository",
        "copy the file into the repository; if the repository starts further up, say where with --source flux-system=DIR";
    OtherCluster "other-cluster" "meant for another cluster",
        "check that cluster in a run of its own, with its folder as the INPUT or with --cluster NAME";
    OtherTool "other-tool" "made by a plugin, a generator or a tool that is not run",
        "name that tool's output as a further INPUT, or pass a snapshot of the cluster with --state";
    Duplicate "duplicate" "another object has the same kind, namespace and name",
        "name one cluster's folder at a time, or leave one of the two out with --exclude";
    Unlisted "unlisted" "in the folder of a kustomization that does not load it",
        "list it in the kustomization, name it as an INPUT, or leave it out with --exclude";
    NoManifest "no-manifest" "the file holds no Kubernetes object",
        "if it holds the platform's values, pass it with -f; otherwise leave it out with --exclude";
}

impl Cause {
    pub fn may_hide_objects(self) -> bool {
        ![Self::OtherCluster, Self::Unlisted, Self::NoManifest].contains(&self)
    }
}

/// Tells whether two things are the same, without keeping them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut all = Sha256::new();
        for part in parts {
            all.update(part.as_ref().len().to_le_bytes());
            all.update(part);
        }
        Self(all.finalize().into())
    }

    /// Unlike [`Self::of`], it may differ between builds of this program, so it may be stored only where
    /// that does no harm, as in a cache.
    pub fn of_value(value: &impl Hash) -> Self {
        let mut digest = Digester(Sha256::new());
        value.hash(&mut digest);
        Self(digest.0.finalize().into())
    }

    pub fn hex(self) -> String {
        self.0.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

struct Digester(Sha256);

impl Hasher for Digester {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().fold(0, |last, &byte| last << 8 | u64::from(byte))
    }
}

impl AsRef<[u8]> for Fingerprint {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A file, a folder or an object that was not read.
#[derive(Clone, Debug)]
pub struct Skipped {
    /// As a message names it.
    pub name: String,
    pub cause: Cause,
    /// The options that would read it, such as `--pull ghcr.io`, as far as they can be named.
    pub options: Vec<String>,
    /// Of what says what it is, so that a plan can tell that it changed.
    pub content: Fingerprint,
    /// It also draws on files that `content` does not cover, so it may have changed unseen.
    pub draws_on_more: bool,
}

impl Skipped {
    /// An object that was read and then left out hides no other.
    pub fn may_hide_routes(&self) -> bool {
        self.cause.may_hide_objects()
            && self.cause != Cause::Duplicate
            && (self.cause != Cause::Variable || self.draws_on_more)
    }

    pub fn new(name: impl Into<String>, cause: Cause, content: impl AsRef<[u8]>) -> Self {
        Self {
            name: name.into(),
            cause,
            options: Vec::from_iter((cause == Cause::NeedsExpand).then(|| "--expand".into())),
            content: Fingerprint::of([content]),
            draws_on_more: matches!(cause, Cause::NeedsExpand | Cause::OtherTool | Cause::OutsideRepository),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Gaps {
    pub skipped: Vec<Skipped>,
    /// Settings whose effect is not followed, such as the version of a chart that `--chart` stands in for.
    /// They are by name, and count as skipped only if a change alters them.
    pub settings: BTreeMap<String, Fingerprint>,
    /// The findings of the expansion, each with an empty source that stands at its place.
    pub drafts: Vec<(Source, Draft)>,
    /// A folder was read, or the input was expanded.
    pub is_of_a_repository: bool,
    /// Each object that `--expand` builds either has its output among the inputs, or is in `skipped`.
    pub is_expanded: bool,
    /// The `spec` of each of them whose output is among the inputs.
    pub built: BTreeSet<Fingerprint>,
}

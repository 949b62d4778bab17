//! What a call is given.

use super::gaps::Gaps;
use super::source::Source;
use crate::decide::Emit;
use crate::fields::Form;
use crate::findings::{Code, Error, Leniency, Strictness};
use crate::platform::Retirement;
use crate::text::quote;

/// Manifests, values and options. Each method matches the command-line option of its name.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Job {
    pub(crate) inputs: Vec<Source>,
    pub(crate) values: Vec<Source>,
    pub(crate) sets: Vec<String>,
    pub(crate) state: Vec<Source>,
    pub(crate) namespace: Option<String>,
    pub(crate) tenant: Option<String>,
    /// Whether the values come from `TENANTGATE_VALUES`.
    pub(crate) has_values_from_environment: bool,
    /// Whether the output is the folder of `--output-dir`.
    pub(crate) writes_folder: bool,
    /// What an earlier run wrote where this one writes: into that folder, or into a HelmRelease.
    pub(crate) earlier_output: Vec<Source>,
    pub(crate) gaps: Gaps,
    /// The process ends with this job, so freeing its memory would only take time.
    pub(crate) ends_process: bool,
    pub(crate) emit: Emit,
    /// None unless an option says whether a move waits.
    pub(crate) waits: Option<bool>,
    pub(crate) retired: Vec<String>,
    pub(crate) strictness: Strictness,
}

impl Job {
    /// A job with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds manifests to judge and rewrite.
    pub fn input(mut self, source: Source) -> Self {
        self.inputs.push(source);
        self
    }

    /// Adds platform values; later ones win. Values in the input are then ignored.
    pub fn values(mut self, source: Source) -> Self {
        self.values.push(source);
        self
    }

    /// Lays assignments in Helm's `--set` syntax over the values.
    pub fn set(mut self, assignments: impl Into<String>) -> Self {
        self.sets.push(assignments.into());
        self
    }

    /// Adds objects to read and never write. A source without any is [`Error::Unreadable`].
    pub fn state(mut self, source: Source) -> Self {
        self.state.push(source);
        self
    }

    /// Sets the namespace of objects that state none.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = Some(namespace.into());
        self
    }

    /// Narrows the result to the tenant in this namespace.
    pub fn tenant(mut self, namespace: impl Into<String>) -> Self {
        self.tenant = Some(namespace.into());
        self
    }

    /// Chooses which objects are written.
    pub fn emit(mut self, emit: Emit) -> Self {
        self.emit = emit;
        self
    }

    /// Insists that each served name stays on its live listener until its new certificate is issued. With a
    /// [state](Self::state) that is the default. Without one, the call fails with [`Error::Usage`].
    pub fn wait_for_certificates(mut self) -> Self {
        self.waits = Some(true);
        self
    }

    /// Gives each name its new certificate at once, issued or not (`--wait-for-certificates=false`).
    pub fn without_waiting(mut self) -> Self {
        self.waits = Some(false);
        self
    }

    /// Accepts the loss of a hostname, of `*.domain`, of a route as `namespace/name`, or of `*`.
    /// With any other text, the call fails with [`Error::Usage`].
    pub fn retire(mut self, name: impl Into<String>) -> Self {
        self.retired.push(name.into());
        self
    }

    /// Makes this error a warning. If it is one that stops every command, the call fails with [`Error::Usage`].
    pub fn warn(mut self, code: Code) -> Self {
        self.strictness.warned.push(Leniency::One(code));
        self
    }

    /// Makes every error a warning, apart from those that stop every command (`--warn all`).
    pub fn warn_all(mut self) -> Self {
        self.strictness.warned.push(Leniency::All);
        self
    }

    /// Makes every warning that is not allowed an error.
    pub fn deny_warnings(mut self) -> Self {
        self.strictness.denies_warnings = true;
        self
    }

    /// Makes this warning an error, whatever allows it.
    pub fn deny(mut self, code: Code) -> Self {
        self.strictness.denied.push(code);
        self
    }

    /// Silences this code. If it is one that stops every command, the call fails with [`Error::Usage`].
    pub fn allow(mut self, code: Code) -> Self {
        self.strictness.allowed.push(code);
        self
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.waits == Some(true) && self.state.is_empty() {
            return Err(Error::Usage(
                "--wait-for-certificates needs --state, to see what is served and which certificates are \
                 issued; `tenantgate snapshot` prints one"
                    .into(),
            ));
        }
        let warned = self
            .strictness
            .warned
            .iter()
            .filter_map(|one| if let Leniency::One(code) = one { Some(code) } else { None });
        warned.chain(&self.strictness.allowed).try_for_each(|code| code.if_it_can_be_waived().map(drop))
    }

    pub(crate) fn retirements(&self) -> Result<Vec<Retirement>, Error> {
        let parse = |name: &String| {
            Retirement::parse(name)
                .map_err(|help| Error::Usage(format!("{} cannot be retired; {help}", quote(name))))
        };
        self.retired.iter().map(parse).collect()
    }
}

/// What [`plan`](crate::plan) lays over a [`Job`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Change {
    pub(crate) values: Vec<Source>,
    pub(crate) sets: Vec<String>,
    pub(crate) inputs: Vec<Source>,
    pub(crate) moves: Vec<(String, String)>,
}

impl Change {
    /// A change that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lays values over the job's (`--to`).
    pub fn values(mut self, source: Source) -> Self {
        self.values.push(source);
        self
    }

    /// Lays assignments over all values (`--to-set`).
    pub fn set(mut self, assignments: impl Into<String>) -> Self {
        self.sets.push(assignments.into());
        self
    }

    /// Lays objects over the job's, by kind, namespace and name (`--to-input`).
    pub fn input(mut self, source: Source) -> Self {
        self.inputs.push(source);
        self
    }

    /// Lets a tenant ask for another class; an empty one is the default (`--move`).
    pub fn move_tenant(mut self, namespace: impl Into<String>, class: impl Into<String>) -> Self {
        self.moves.push((namespace.into(), class.into()));
        self
    }
}

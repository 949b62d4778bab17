//! From a job's sources to typed objects and layers of values. Each source is parsed once.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicUsize;
use std::sync::mpsc::channel;

use super::gaps::Skipped;
use super::job::{Change, Job};
use super::source::Source;
use super::unbuilt::unbuilt_in;
use super::unresolved::Unresolved;
use super::{implied, snapshots};
use crate::cluster::{Content, Inventory, Object, Origin, OtherKinds, slip_in_type};
use crate::decide::{Purpose, Reading};
use crate::findings::{Draft, Error, MadeFrom};
use crate::kubernetes::{Kind, Type, annotations};
use crate::platform::{CARRIER_SECRET, Layer, parse_set};
use crate::text::Str;
use crate::threads::{Threads, append};
use crate::yaml::{
    File, Head, INPUT_LIMIT, Item, Node, OVER_THE_LIMIT, Place, Reader, parse, parse_all, split,
};

/// About what a small object takes to write down.
const BYTES_AN_OBJECT: usize = 256;

/// What the documents are read for.
#[derive(Clone, Copy)]
pub enum Task<'a> {
    Render,
    Flux,
    /// Only the values are of interest, and no tenant is rendered.
    Values,
    Report,
    Plan(&'a Change),
}

pub struct Documents<'a> {
    pub job: &'a Job,
    pub task: Task<'a>,
    /// Every source, at the index of its id. The job's inputs come first.
    pub files: Vec<File<'a>>,
    pub objects: Vec<Object>,
    pub other_kinds: OtherKinds<'a>,
    /// How many documents of the input are more than comments.
    pub count: usize,
    /// The threads that the work on these objects is worth.
    pub threads: Threads,
    /// The whole input, if that is a KRM `ResourceList`.
    pub resource_list: Option<Node>,
    pub release_namespace: Option<Str>,
    pub operator_values: Vec<Layer>,
    pub set_values: Vec<Layer>,
    pub changed_values: Vec<Layer>,
    /// For each file that a program made.
    pub made_from: HashMap<u32, MadeFrom>,
    /// The findings about what could not be expanded.
    pub unexpanded: Vec<Draft>,
    /// The findings about objects whose type is a slip.
    pub mistyped: Vec<(Origin, Draft)>,
    pub unresolved: Unresolved<'a>,
    /// The objects that stand for others which were not read.
    unbuilt: Vec<Skipped>,
    pub reading: Reading,
    /// What the last `tenants` list of the values stands for, and that of a change.
    listed_tenants: [Vec<Object>; 2],
    nodes: AtomicUsize,
}

impl<'a> Documents<'a> {
    pub fn read(job: &'a Job, task: Task<'a>) -> Result<Self, Error> {
        job.validate()?;
        let (files, objects, operator_values, set_values, changed_values) = Default::default();
        let mut documents = Self {
            job,
            task,
            files,
            objects,
            other_kinds: OtherKinds::default(),
            count: 0,
            threads: Threads::default(),
            resource_list: None,
            release_namespace: None,
            operator_values,
            set_values,
            changed_values,
            made_from: HashMap::new(),
            unexpanded: Vec::new(),
            mistyped: Vec::new(),
            unresolved: Unresolved::default(),
            unbuilt: Vec::new(),
            reading: Reading::OneRelease,
            listed_tenants: Default::default(),
            nodes: AtomicUsize::new(0),
        };
        let inputs = documents.register(&job.inputs)?;
        let mut values = Vec::new();
        if let [file] = inputs[..] {
            documents.resource_list = resource_list(file)?;
            let config = documents.resource_list.as_ref().map(|list| list.get("functionConfig").clone());
            if let Some(config) = config.filter(holds_configuration) {
                values.extend(documents.values_in(file, &[config])?);
            }
        }
        for file in documents.register(&job.values)? {
            values.extend(documents.values_in(file, &parse_all(file)?)?);
        }
        documents.operator_values = values;
        documents.set_values = documents.assignments("<--set>", &job.sets)?;
        for file in inputs {
            documents.count += documents.objects_in(file, Origin::Input)?;
        }
        for file in documents.register(&job.state)? {
            snapshots::check_not_empty(file, documents.objects_in(file, Origin::State)?)?;
        }
        for source in &job.earlier_output {
            let file = documents.add_file(source);
            // With a state to tell what is served, a damaged file is simply written afresh.
            if let Err(Error::Unreadable { file, line, reason }) =
                documents.objects_in(file, Origin::EarlierOutput)
                && job.state.is_empty()
            {
                let reason = format!(
                    "{reason}; so this file no longer tells what is served: restore it, or pass a snapshot with --state"
                );
                return Err(Error::Unreadable { file, line, reason });
            }
        }
        if let Task::Plan(change) = task {
            documents.read_change(change)?;
        }
        for (place, draft) in &job.gaps.drafts {
            let file = documents.add_file(place);
            documents.unexpanded.push(draft.clone().moved_to(file.loc(0..0)));
        }
        documents.threads = Threads::for_length(documents.objects.len() * BYTES_AN_OBJECT);
        documents.fill_in_namespaces();
        documents.other_kinds.sources.namespace = documents.release_namespace.clone().unwrap_or_default();
        if documents.purpose() == Purpose::Report {
            let listed = std::mem::take(&mut documents.listed_tenants).concat();
            implied::add(&mut documents.objects, listed, &job.gaps);
            documents.add_default_parents();
            documents.drop_implied_namespaces();
            let namespace = documents.release_namespace.as_deref().unwrap_or_default();
            documents.unbuilt = documents
                .inputs()
                .iter()
                .flat_map(|file| unbuilt_in(*file, job.gaps.is_expanded, namespace))
                .collect();
            let has_values = !documents.operator_values.is_empty();
            documents.unresolved =
                Unresolved::take_from(&mut documents.objects, &documents.files, &job.inputs, has_values);
            implied::add_shim_certificates(&mut documents.objects);
            documents.reading = if documents.skipped().iter().any(|part| part.cause.may_hide_objects()) {
                Reading::WithGaps
            } else {
                Reading::AllInput
            };
        }
        Ok(documents)
    }

    pub fn purpose(&self) -> Purpose {
        match self.task {
            Task::Report | Task::Plan(_) => Purpose::Report,
            _ if self.job.tenant.is_some() || self.job.writes_folder => Purpose::Tenants,
            _ => Purpose::Stream,
        }
    }

    /// What of the input was not read, and so may hide a fault.
    pub fn skipped(&self) -> Vec<Skipped> {
        [&self.unbuilt[..], &self.job.gaps.skipped, &self.unresolved.skipped].concat()
    }

    /// Leaves out whatever `other` has left out for its unknown variables.
    pub(super) fn match_unresolved(&mut self, other: &Documents) {
        self.unresolved.match_with(&other.unresolved, &mut self.objects, &self.files);
    }

    fn read_tenant_list(&mut self, documents: &[Node], origin: Origin) {
        if let Some(values) = documents
            .iter()
            .rfind(|values| values.entry("tenants").is_some() && values.entry("kind").is_none())
        {
            self.listed_tenants[usize::from(origin == Origin::Change)] =
                implied::of_chart_values(values, origin);
        }
    }

    pub fn inputs(&self) -> &[File<'a>] {
        &self.files[..self.job.inputs.len()]
    }

    pub fn file(&self, id: u32) -> File<'a> {
        self.files.get(id as usize).copied().unwrap_or(File { id, name: "", text: "" })
    }

    fn add_file(&mut self, source: &'a Source) -> File<'a> {
        let file = source.as_file(self.files.len() as u32);
        self.files.push(file);
        self.made_from.extend(source.made_from.clone().map(|made_from| (file.id, made_from)));
        file
    }

    fn register(&mut self, sources: &'a [Source]) -> Result<Vec<File<'a>>, Error> {
        let added = Vec::from_iter(sources.iter().map(|source| self.add_file(source)));
        if self.files.iter().map(|file| file.text.len()).sum::<usize>() > INPUT_LIMIT {
            let file = self.files.last().map(|file| file.name.into()).unwrap_or_default();
            return Err(Error::Unreadable { file, line: None, reason: OVER_THE_LIMIT.into() });
        }
        Ok(added)
    }

    fn read_change(&mut self, change: &'a Change) -> Result<(), Error> {
        for file in self.register(&change.values)? {
            let documents = parse_all(file)?;
            self.read_tenant_list(&documents, Origin::Change);
            self.changed_values.extend(Layer::all_in(file, &documents)?);
        }
        let assignments = self.assignments("<--to-set>", &change.sets)?;
        self.changed_values.extend(assignments);
        for file in self.register(&change.inputs)? {
            self.objects_in(file, Origin::Change)?;
        }
        Ok(())
    }

    fn assignments(&mut self, name: &'static str, texts: &'a [String]) -> Result<Vec<Layer>, Error> {
        let mut layers = Vec::new();
        for text in texts {
            let file = File { id: self.files.len() as u32, name, text };
            self.files.push(file);
            layers.extend(parse_set(file)?);
        }
        Ok(layers)
    }

    /// A ClusterValues among the operator's values also gives its namespace and state.
    fn values_in(&mut self, file: File<'a>, documents: &[Node]) -> Result<Vec<Layer>, Error> {
        for carrier in
            documents.iter().filter(|document| Kind::of(Head::of(document)) == Some(Kind::ClusterValues))
        {
            let place = Place { file: file.id, document: carrier.at.start, item: 0 };
            let mut objects = Vec::new();
            self.other_kinds.sources.files.push((file, Origin::State));
            let item = Item { node: carrier, place, root: carrier, repeated_key: None };
            self.convert(&item, Origin::State, false, &mut objects);
            self.release_namespace =
                objects.first().and_then(carried_namespace).or(self.release_namespace.take());
            self.objects.extend(objects);
        }
        self.read_tenant_list(documents, Origin::Input);
        Layer::all_in(file, documents)
    }

    fn objects_in(&mut self, file: File<'a>, origin: Origin) -> Result<usize, Error> {
        self.other_kinds.sources.files.extend((origin != Origin::EarlierOutput).then_some((file, origin)));
        let has_values = !self.operator_values.is_empty();
        let is_report = self.purpose() == Purpose::Report;
        // Only the reports judge HelmReleases and admission policies, but a snapshot's must be counted.
        let reads_releases = is_report || origin == Origin::State && snapshots::may_hold_one(file);
        let is_read = move |kind| match kind {
            _ if origin == Origin::EarlierOutput => [Kind::Gateway, Kind::ListenerSet].contains(&kind),
            Kind::HelmRelease | Kind::AdmissionPolicy => reads_releases,
            Kind::Service => is_report,
            Kind::Package => !has_values && origin != Origin::State,
            _ => true,
        };
        let is_function = self.resource_list.is_some() && origin == Origin::Input;
        let looks_for_slips = is_report && origin >= Origin::Input;
        let is_a_slip = |head: Head| {
            Kind::miscased(head).is_some() || looks_for_slips && Type::of(head).meant().is_some()
        };
        let wanted = |head: Head| Kind::of(head).map_or_else(|| is_a_slip(head), is_read);
        let (found_slip, slips) = channel();
        let reader = Reader { file, wanted, nodes: &self.nodes };
        let read = reader.read(|item, objects| {
            if is_resource_list(item.root) && origin == Origin::Input && !is_function {
                return Err(
                    file.unreadable(item.root.at.start as usize, "a ResourceList must be the whole input")
                );
            }
            if let Some(meant) = Kind::miscased(Head::of(item.node)) {
                let reason = format!(
                    "case matters here: write apiVersion {} and kind {meant}",
                    meant.head().api_version
                );
                return Err(file.unreadable(item.node.get("kind").at.start as usize, reason));
            }
            if Kind::of(Head::of(item.node)).is_none() {
                found_slip.send(slip_in_type(item.node)).ok();
            }
            // Helm takes only a whole document for a hook, and a hook in the state is a live object.
            let is_document = item.node.at == item.root.at || is_function;
            let is_hook =
                item.node.get("metadata").get("annotations").entry(annotations::HELM_HOOK).is_some();
            self.convert(&item, origin, is_hook && is_document && origin >= Origin::Input, objects);
            Ok(())
        });
        let read = read.map_err(|error| with_hint_at_helm(error.into(), file))?;
        self.mistyped.extend(slips.try_iter().flatten().map(|draft| (origin, draft)));
        if reads_releases {
            snapshots::check_whole(file, &read.items, is_report)?;
        }
        if origin == Origin::Input && matches!(self.task, Task::Render) && self.purpose() == Purpose::Stream {
            snapshots::check_not_passed_on(file, &read.items)?;
        }
        append(&mut self.objects, read.items);
        Ok(read.documents)
    }

    /// Adds the object to `objects`, and after a carrier, its state.
    fn convert(&self, item: &Item, origin: Origin, is_hook: bool, objects: &mut Vec<Object>) {
        let Some(kind) = Kind::of(Head::of(item.node)) else { return };
        let mut object = Object::read(kind, item, origin, self.purpose() == Purpose::Report);
        object.is_hook = is_hook;
        // These are never written afresh. Only a Flux patch needs them whole, to guard their exact text.
        let is_only_read =
            matches!(kind, Kind::Tenant | Kind::Service) || kind.is_route() && !object.is_managed();
        if is_only_read && !matches!(self.task, Task::Flux) {
            object.content = Content::Dropped(item.node.at);
        }
        let state = object.body.cluster_values().filter(|_| !is_hook).map(|spec| spec.state.clone());
        let of_state = if object.is_input() { Origin::Carried } else { origin };
        objects.push(object);
        for carried in state.iter().flatten() {
            self.convert(&Item { node: &carried.0, repeated_key: None, ..*item }, of_state, false, objects);
        }
    }

    /// A tool creates a Namespace only if nothing else has.
    fn drop_implied_namespaces(&mut self) {
        if self.job.gaps.is_expanded {
            let namespaces =
                self.objects.iter().filter(|object| object.kind == Kind::Namespace && !object.is_implied());
            let mut names = BTreeSet::from_iter(namespaces.map(|namespace| namespace.name.clone()));
            self.objects.retain(|object| !object.is_implied() || names.insert(object.name.clone()));
        }
    }

    fn add_default_parents(&mut self) {
        let defaults = self.objects.iter().filter(|object| object.is_default_gateway());
        let defaults =
            BTreeSet::from_iter(defaults.map(|gateway| (gateway.namespace.clone(), gateway.name.clone())));
        let defaults = Vec::from_iter(defaults);
        self.objects.iter_mut().for_each(|object| object.add_default_parents(&defaults));
    }

    /// `-n`, else the operator's carrier, else the carriers of the object's own file, else those of all files.
    fn fill_in_namespaces(&mut self) {
        let mut by_file: HashMap<u32, BTreeSet<Str>> = HashMap::new();
        for carrier in self
            .objects
            .iter()
            .filter(|object| object.kind == Kind::ClusterValues && object.is_input() && !object.is_hook)
        {
            by_file.entry(carrier.place.file).or_default().extend(carried_namespace(carrier));
        }
        let only = |names: &BTreeSet<Str>| names.first().filter(|_| names.len() == 1).cloned();
        let given = self.job.namespace.as_deref().map(Str::from).or(self.release_namespace.take());
        self.release_namespace =
            given.clone().or_else(|| only(&by_file.values().flatten().cloned().collect()));
        for object in self
            .objects
            .iter_mut()
            .filter(|object| object.kind.is_namespaced() && object.namespace.is_empty())
        {
            let of_file = || by_file.get(&object.place.file).and_then(only);
            object.namespace =
                given.clone().or_else(of_file).or_else(|| self.release_namespace.clone()).unwrap_or_default();
        }
        for layer in self.operator_values.iter_mut().chain(&mut self.changed_values) {
            layer.namespace.take_if(|namespace| Some(&*namespace) == self.release_namespace.as_ref());
        }
    }

    /// The objects of the input that carry values, with those values.
    pub fn carriers<'o>(&self, inventory: &Inventory<'o>) -> Result<Vec<(&'o Object, Layer)>, Error> {
        let mut carriers = Vec::new();
        for object in inventory.inputs() {
            let namespace = match object.kind {
                Kind::Secret if object.name == CARRIER_SECRET => Some(object.namespace.clone()),
                Kind::ClusterValues if self.job.namespace.is_none() => carried_namespace(object),
                Kind::ClusterValues | Kind::Package => None,
                _ => continue,
            };
            let namespace =
                namespace.filter(|name| !name.is_empty() && Some(name) != self.release_namespace.as_ref());
            let Some(whole) = object.content.whole() else { continue };
            match Layer::in_object(self.file(object.place.file), whole) {
                Ok(layer) => carriers.extend(layer.map(|layer| (object, Layer { namespace, ..layer }))),
                Err(error) if self.operator_values.is_empty() => return Err(error),
                Err(_ignored_anyway) => {}
            }
        }
        // A Package is what the other two are made from, so it counts only without them.
        if carriers.iter().any(|(object, _)| object.kind != Kind::Package) {
            carriers.retain(|(object, _)| object.kind != Kind::Package);
        }
        carriers.sort_by_key(|(object, _)| object.place);
        Ok(carriers)
    }
}

/// Helm prints some text among the manifests, on the same stream.
fn with_hint_at_helm(error: Error, file: File) -> Error {
    let has = |start: &str| file.text.lines().any(|line| line.starts_with(start));
    let hint = if has("Pulled: ") {
        "the input has Helm's lines `Pulled:` and `Digest:`; run `helm pull` first, and render the downloaded file"
    } else if has("NOTES:") || has("LAST DEPLOYED: ") {
        "the input has Helm's status or notes; use `helm template`, which prints only manifests"
    } else {
        return error;
    };
    let Error::Unreadable { file, line, reason } = error else { return error };
    Error::Unreadable { file, line, reason: format!("{reason}; {hint}") }
}

fn carried_namespace(carrier: &Object) -> Option<Str> {
    carrier.body.cluster_values()?.carried.namespace.text().map(Str::from)
}

fn is_resource_list(node: &Node) -> bool {
    let head = Head::of(node);
    head.kind == "ResourceList" && head.group() == "config.kubernetes.io"
}

fn resource_list(file: File) -> Result<Option<Node>, Error> {
    if memchr::memmem::find(file.text.as_bytes(), b"ResourceList").is_none() {
        return Ok(None);
    }
    let mut documents = split(file.text).filter(|range| !crate::yaml::is_empty(&file.text[range.clone()]));
    let (Some(only), None) = (documents.next(), documents.next()) else { return Ok(None) };
    // What does not parse gets its error, or its pass, with the other documents.
    let Some(root) = parse(file, only).ok().map(|document| document.root).filter(is_resource_list) else {
        return Ok(None);
    };
    match root.get("functionConfig").repeated_key() {
        Some(entry) => Err(file.repeated_key(entry).into()),
        None => Ok(Some(root)),
    }
}

/// kpt passes an empty ConfigMap when there is no configuration.
fn holds_configuration(config: &Node) -> bool {
    !config.entries().is_empty()
        && (Head::of(config).kind != "ConfigMap" || !config.get("data").entries().is_empty())
}

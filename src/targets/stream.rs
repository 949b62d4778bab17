//! How the desired objects change the stream: what leaves it, and what goes in where.

use crate::platform::IngressMode;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use crate::cluster::specs::ClusterValuesSpec;
use crate::cluster::{Author, Object, PolicyAction, Request};
use crate::decide::{BroughtSet, Context, DecidedGateway, Design, admission, is_outdated_set_part};
use crate::findings::Error;
use crate::kubernetes::Kind;
use crate::manifests::{self, Amendment, Manifest};
use crate::pipeline::Evaluation;
use crate::yaml::{self, Edit, Node, Place};

pub enum Insert<'a> {
    /// A Gateway's whole set.
    Set(&'a DecidedGateway<'a>, &'a Design<'a>),
    /// What a route brings for one hostname.
    ListenerSet(&'a BroughtSet, &'a Design<'a>),
    Amended(&'a Object, Vec<Amendment>),
    /// The routes and the ReferenceGrants for an Ingress.
    Converted(&'a Object),
    /// The admission policies that this carrier asks for.
    Policies(&'a ClusterValuesSpec, PolicyAction),
    /// A copy of the wildcard Secret, key included.
    Replica {
        namespace: &'a str,
        source: &'a Object,
        earlier: Option<&'a Object>,
    },
}

pub struct Edits<'a> {
    evaluation: &'a Evaluation<'a>,
    pub by_place: BTreeMap<Place, Edit<Insert<'a>>>,
    /// The sets that no object of the input asks for, and so have no place in it.
    pub appended: Vec<Insert<'a>>,
}

impl<'a> Edits<'a> {
    pub fn new(evaluation: &'a Evaluation<'a>) -> Self {
        let Evaluation { cx, decision, .. } = evaluation;
        let mut edits = Self { evaluation, by_place: BTreeMap::new(), appended: Vec::new() };
        let asker = cx.cluster.inventory.asker_for_registry().filter(|carrier| carrier.is_input());
        let asks_for_policies = |carrier: &'a Object| {
            Some((
                carrier,
                Insert::Policies(carrier.body.cluster_values()?, admission::action_of(*cx, carrier)?),
            ))
        };
        match cx.cluster.inventory.carriers().find_map(asks_for_policies) {
            Some((carrier, policies)) if carrier.is_input() => edits.insert(carrier, policies),
            other => edits.appended.extend(other.map(|(_, policies)| policies)),
        }
        // For each namespace, where its first Gateway goes.
        let mut gateway_places: HashMap<&str, Place> = HashMap::new();
        for (gateway, design) in decision.accepted().filter(|(gateway, _)| gateway.request.is_rendered) {
            let earlier = || {
                gateway.request.forms.iter().chain(&gateway.owned).copied().filter(|object| object.is_input())
            };
            earlier().filter(|object| object.kind != Kind::Tenant).for_each(|object| edits.remove(object));
            let namespace = gateway.request.namespace.as_str();
            let copied = design.waiting.iter().flat_map(|waiting| &waiting.copied);
            let copies = copied.map(|&source| Insert::Replica { namespace, source, earlier: None });
            let inserts = copies.chain([Insert::Set(gateway, design)]);
            let first = earlier().min_by_key(|object| object.place);
            match first.or_else(|| asker_for_main(*cx, gateway.request)).or(asker) {
                Some(first) => {
                    edits.edit(first.place).inserts.extend(inserts);
                    let earliest = gateway_places.entry(namespace).or_insert(first.place);
                    *earliest = first.place.min(*earliest);
                }
                None => edits.appended.extend(inserts),
            }
        }
        for object in
            decision.withdrawn.iter().filter(|object| object.is_input() && object.kind != Kind::Tenant)
        {
            edits.remove(object);
        }
        for object in cx.cluster.inventory.inputs().filter(|object| !object.comes_from_an_ingress()) {
            let amendments = manifests::amendments(*cx, decision, object);
            if object.is_consumed() || !amendments.is_empty() || is_outdated_set_part(*cx, object) {
                edits.remove(object);
            }
            if !amendments.is_empty() {
                edits.insert(object, Insert::Amended(object, amendments));
            }
        }
        cx.cluster.inventory.outdated.iter().for_each(|object| edits.remove(object));
        // Each set follows its route, also where one Ingress gives several routes.
        let mut following = Vec::new();
        for (&place, conversion) in &cx.conversions.by_place {
            edits.edit(place).keeps &= conversion.mode != IngressMode::Replace;
            following.extend(conversion.objects.iter().map(|one| (one.position(), Insert::Converted(one))));
        }
        for set in &cx.fits.sets {
            following.extend(
                decision.design_at(set.gateway).map(|design| (set.route, Insert::ListenerSet(set, design))),
            );
        }
        following.sort_by_key(|(position, _)| *position);
        following.into_iter().for_each(|((place, _), insert)| edits.edit(place).inserts.push(insert));
        for fit in cx.fits.routes.values().filter(|fit| !fit.route.comes_from_an_ingress()) {
            edits.edit(fit.route.place).change = Some(manifests::parent_refs(fit).into());
        }
        edits.add_replicas(&gateway_places);
        edits
    }

    /// Objects are applied in the order of the output, so each copy goes before its namespace's Gateways. A
    /// Gateway that came before its new Secret would fail in between.
    fn add_replicas(&mut self, gateway_places: &HashMap<&str, Place>) {
        let Evaluation { cx, decision, .. } = self.evaluation;
        decision.replicas.dropped.iter().for_each(|replica| self.remove(replica));
        let Some(source) = decision.replicas.source else { return };
        let mut first: BTreeMap<Place, Vec<Insert>> = BTreeMap::new();
        for tenant in &decision.replicas.written {
            let namespace = tenant.namespace.as_str();
            let earlier = in_input(*cx, Kind::Secret, namespace, &source.name);
            let of_gateway = gateway_places.get(namespace).copied();
            if let Some(earlier) = earlier {
                let is_in_time = of_gateway.is_none_or(|gateway| earlier.place < gateway);
                let written = earlier.content.whole().map(Node::to_json);
                if is_in_time && written == Some(manifests::replica(source, namespace, Some(earlier))) {
                    continue;
                }
                self.remove(earlier);
            }
            let requests = cx.cluster.requests.in_namespace(namespace);
            let requesting = requests.iter().flat_map(|request| request.forms.first().copied());
            let beside = earlier.or_else(|| {
                requesting.chain(tenant.source.and_then(Author::object)).find(|object| object.is_input())
            });
            let beside = beside.unwrap_or(source).place;
            let place = of_gateway.map_or(beside, |gateway| gateway.min(beside));
            first.entry(place).or_default().push(Insert::Replica { namespace, source, earlier });
        }
        for (place, replicas) in first {
            self.edit(place).inserts.splice(..0, replicas);
        }
    }

    fn edit(&mut self, place: Place) -> &mut Edit<Insert<'a>> {
        let unchanged = || Edit { keeps: true, change: None, inserts: Vec::with_capacity(1) };
        self.by_place.entry(place).or_insert_with(unchanged)
    }

    fn remove(&mut self, object: &Object) {
        self.edit(object.place).keeps = false;
    }

    fn insert(&mut self, after: &Object, insert: Insert<'a>) {
        self.edit(after.place).inserts.push(insert);
    }

    pub fn expand(&self, insert: &Insert<'a>) -> Vec<Manifest<'a>> {
        let cx = self.evaluation.cx;
        let others = match *insert {
            Insert::Set(gateway, design) => return set_of(cx, gateway, design),
            Insert::ListenerSet(set, design) => {
                let earlier = |kind, name: &str| in_input(cx, kind, &set.namespace, name);
                let parts = manifests::derive_set(cx.platform, design, set, earlier);
                return parts.into_iter().map(Manifest::Derived).collect();
            }
            Insert::Amended(object, ref amendments) => vec![manifests::amended(object, amendments)],
            Insert::Converted(object) => vec![manifests::converted(cx, object)],
            Insert::Policies(carrier, action) => {
                let release = carrier.release.text().zip(carrier.carried.namespace.text());
                manifests::admission(cx, action, release)
            }
            Insert::Replica { namespace, source, earlier } => {
                vec![manifests::replica(source, namespace, earlier)]
            }
        };
        others.into_iter().map(Manifest::Other).collect()
    }

    /// Writes the whole rewritten stream.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        yaml::splice(
            out,
            self.evaluation.documents.inputs(),
            &self.by_place,
            &self.appended,
            self.evaluation.cx.threads,
            |insert| self.expand(insert),
        )
    }
}

fn in_input<'a>(cx: Context<'a>, kind: Kind, namespace: &str, name: &str) -> Option<&'a Object> {
    cx.cluster.inventory.get(kind, namespace, name).filter(|object| object.is_input())
}

/// For a further Gateway of the registry: the object of the input that asks for its tenant's main one.
fn asker_for_main<'a>(cx: Context<'a>, request: &Request) -> Option<&'a Object> {
    if !request.is_further {
        return None;
    }
    let requests = &cx.cluster.requests;
    let forms = match requests.tenant_without_gateway(&request.namespace) {
        Some(tenant) => &tenant.overruled,
        None => &requests.main(&request.namespace)?.forms,
    };
    forms.iter().copied().filter(|form| form.is_input()).min_by_key(|form| form.place)
}

fn set_of<'a>(cx: Context<'a>, gateway: &DecidedGateway<'a>, design: &'a Design) -> Vec<Manifest<'a>> {
    let known = gateway.request.forms.iter().chain(&gateway.owned).rev().filter(|object| object.is_input());
    let known =
        HashMap::<_, _>::from_iter(known.map(|&object| ((object.kind, object.name.as_str()), object)));
    let earlier = |kind, name: &str| known.get(&(kind, name)).copied();
    manifests::derive(cx.platform, design, cx.emit, earlier).into_iter().map(Manifest::Derived).collect()
}

/// The derived objects of one tenant, and nothing else.
pub fn tenant_manifests(evaluation: &Evaluation, namespace: &str) -> Result<String, Error> {
    let gateways = evaluation.decision.gateways_in(namespace);
    if !gateways.is_empty() && !gateways.iter().any(|gateway| gateway.request.is_rendered) {
        return Err(Error::Usage(format!(
            "only --state asks for a Gateway in {namespace}, and state is never rendered"
        )));
    }
    let rendered = gateways.iter().filter(|gateway| gateway.request.is_rendered);
    let sets =
        rendered.filter_map(|gateway| Some(set_of(evaluation.cx, gateway, gateway.design.as_deref()?)));
    Ok(sets.map(|set| yaml::to_documents(&set)).collect())
}

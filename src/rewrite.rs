//! Where the decisions change the stream: what leaves it, and what goes in where.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::decide::{Design, Gateway};
use crate::evaluation::Evaluation;
use crate::fleet::{Kind, Object};
use crate::objects::{self, Amendment, Manifest};
use crate::stream::{self, Edit, Place};
use crate::{Emit, Error};

pub enum Insert<'a> {
    /// A Gateway's whole set.
    Set(&'a Gateway<'a>, &'a Design<'a>),
    Amended(&'a Object, Vec<Amendment>),
    /// A copy of the wildcard Secret, key included.
    Replica {
        namespace: &'a str,
        source: &'a Object,
        earlier: Option<&'a Object>,
    },
}

pub struct Rewrite<'a> {
    evaluation: &'a Evaluation<'a>,
    pub edits: BTreeMap<Place, Edit<Insert<'a>>>,
}

impl<'a> Rewrite<'a> {
    pub fn new(evaluation: &'a Evaluation<'a>) -> Self {
        let Evaluation { cx, decisions, .. } = evaluation;
        let mut rewrite = Self { evaluation, edits: BTreeMap::new() };
        for (gateway, design) in decisions.accepted().filter(|(gateway, _)| gateway.request.is_rendered) {
            let earlier = || {
                gateway.request.forms.iter().chain(&gateway.owned).copied().filter(|object| object.is_input())
            };
            earlier().filter(|object| object.kind != Kind::Tenant).for_each(|object| rewrite.remove(object));
            let first = earlier().min_by_key(|object| object.place).unwrap_or(gateway.request.lead);
            rewrite.insert(first, Insert::Set(gateway, design));
        }
        for gone in decisions.withdrawn.iter().filter(|gone| gone.withdrawal.tenant.is_input()) {
            let objects = gone.withdrawal.overruled.iter().chain(&gone.owned);
            objects.filter(|object| object.is_input()).for_each(|object| rewrite.remove(object));
        }
        for object in cx.fleet.inventory.inputs() {
            let amendments = amendments(evaluation, object);
            if object.is_consumed() || !amendments.is_empty() {
                rewrite.remove(object);
            }
            if !amendments.is_empty() {
                rewrite.insert(object, Insert::Amended(object, amendments));
            }
        }
        rewrite.add_replicas();
        rewrite
    }

    fn add_replicas(&mut self) {
        let Evaluation { cx, decisions, .. } = self.evaluation;
        decisions.replicas.dropped.iter().for_each(|replica| self.remove(replica));
        let Some(source) = decisions.replicas.source else { return };
        for tenant in &decisions.replicas.written {
            let namespace = tenant.namespace.as_str();
            let earlier = cx
                .fleet
                .inventory
                .get(Kind::Secret, namespace, &source.name)
                .filter(|secret| secret.is_input());
            if let Some(earlier) = earlier {
                if objects::replica(source, namespace, Some(earlier)) == earlier.node.to_json() {
                    continue;
                }
                self.remove(earlier);
            }
            let leads = cx.fleet.requests_in(namespace).iter().map(|request| request.lead);
            let beside = earlier.or_else(|| leads.chain(tenant.source).find(|object| object.is_input()));
            self.insert(beside.unwrap_or(source), Insert::Replica { namespace, source, earlier });
        }
    }

    fn edit(&mut self, object: &Object) -> &mut Edit<Insert<'a>> {
        self.edits.entry(object.place).or_insert(Edit { keeps: true, inserts: Vec::new() })
    }

    fn remove(&mut self, object: &Object) {
        self.edit(object).keeps = false;
    }

    fn insert(&mut self, after: &Object, insert: Insert<'a>) {
        self.edit(after).inserts.push(insert);
    }

    pub fn expand(&self, insert: &Insert<'a>) -> Vec<Manifest<'a>> {
        match *insert {
            Insert::Set(gateway, design) => set_of(gateway, design, self.evaluation.cx.emit),
            Insert::Amended(object, ref amendments) => {
                vec![Manifest::Other(objects::amended(object, amendments))]
            }
            Insert::Replica { namespace, source, earlier } => {
                vec![Manifest::Other(objects::replica(source, namespace, earlier))]
            }
        }
    }

    /// Writes the whole rewritten stream.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        stream::splice(out, self.evaluation.reading.inputs(), &self.edits, |insert| self.expand(insert))
    }
}

/// What changes in an object that is otherwise its author's.
pub fn amendments(evaluation: &Evaluation, object: &Object) -> Vec<Amendment> {
    match object.kind {
        Kind::Namespace => {
            let relabel = evaluation.decisions.labels.by_namespace.get(object.name.as_str());
            relabel.map(|relabel| objects::namespace_labels(object, relabel)).unwrap_or_default()
        }
        Kind::ClusterIssuer if object.is_ours() => objects::solvers(object, evaluation.cx.values),
        _ => Vec::new(),
    }
}

fn set_of<'a>(gateway: &Gateway<'a>, design: &'a Design, emit: Emit) -> Vec<Manifest<'a>> {
    let earlier = |kind, name: &str| {
        let mut known = gateway.request.forms.iter().chain(&gateway.owned).copied();
        known.find(|object| object.kind == kind && object.name == name && object.is_input())
    };
    objects::derive(design, emit, earlier).into_iter().map(Manifest::Derived).collect()
}

/// The derived objects of one tenant, and nothing else.
pub fn tenant_manifests(evaluation: &Evaluation, namespace: &str) -> Result<String, Error> {
    let gateways = evaluation.decisions.gateways_in(namespace);
    if !gateways.is_empty() && !gateways.iter().any(|gateway| gateway.request.is_rendered) {
        return Err(Error::Usage(format!(
            "only --state asks for a Gateway in {namespace}, and state is never rendered"
        )));
    }
    let mut text = String::new();
    for gateway in gateways.iter().filter(|gateway| gateway.request.is_rendered) {
        for object in gateway.design.iter().flat_map(|design| set_of(gateway, design, evaluation.cx.emit)) {
            stream::to_document(&mut text, &object);
        }
    }
    Ok(text)
}

//! Objects whose fields no rule reads, and that can still raise a finding or prevent a false one.
//!
//! Each question is answered from the files when it is first asked, which in most runs is never.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use super::cert_manager;
use super::object::Origin;
use super::policies::Policies;
use super::references::Id;
use super::sources::Sources;
use super::specs::CertManager;
use crate::kubernetes::{Kind, Type};
use crate::text::Str;
use crate::yaml::{Head, Node};

/// For the namespace and the name of each object, where it was seen.
pub type Seen = BTreeMap<(Str, Str), Vec<Origin>>;

/// For the namespace and the name of each object, what each of its forms says.
type ByForm<T> = HashMap<(Str, Str), Vec<(Origin, T)>>;

#[derive(Default)]
pub struct OtherKinds<'a> {
    pub sources: Sources<'a>,
    policies: OnceLock<Policies>,
    /// By group and kind.
    objects: OnceLock<HashMap<(Str, Str), Seen>>,
    made_secrets: OnceLock<Seen>,
    /// A render reads no Service, unless an Ingress names one of its ports.
    services: OnceLock<ByForm<Node>>,
    /// The `mergeGateways` of each EnvoyProxy.
    merging: OnceLock<ByForm<bool>>,
    cert_managers: OnceLock<Vec<(Origin, Option<CertManager>)>>,
    /// By the file and the offset of their object. Routes are not kept whole, and only a selector needs their labels.
    labels: OnceLock<HashMap<(u32, u32), Node>>,
    /// The same for their rules, which only the comparison with an Ingress needs.
    rules: OnceLock<HashMap<(u32, u32), Node>>,
}

impl OtherKinds<'_> {
    pub fn policies(&self) -> &Policies {
        self.policies.get_or_init(|| Policies::read(&self.sources))
    }

    /// The objects of a type that no rule reads.
    pub fn of_type(&self, of_type: Type) -> Option<&Seen> {
        let all = self.objects.get_or_init(|| {
            let mut all: HashMap<_, Seen> = HashMap::new();
            let is_wanted = |head: Head| Kind::of(head).is_none() && head.kind != "CustomResourceDefinition";
            let identity = |object: &Node| {
                let Type { group, kind } = Type::of(Head::of(object));
                ((Str::from(group), Str::from(kind)), self.sources.place_of(object))
            };
            for ((of_type, place), origin) in self.sources.read(is_wanted, identity) {
                all.entry(of_type).or_default().entry(place).or_default().push(origin);
            }
            all
        });
        all.get(&(of_type.group.into(), of_type.kind.into()))
    }

    /// The Secrets that an ExternalSecret, a SealedSecret or a similar object has a controller make.
    pub fn made_secrets(&self) -> &Seen {
        self.made_secrets.get_or_init(|| {
            let mut all = Seen::new();
            let is_maker = |head: Head| head.kind.ends_with(Kind::Secret.name()) && !head.group().is_empty();
            let made = |maker: &Node| {
                let (namespace, own_name) = self.sources.place_of(maker);
                let stated = ["spec.target.name", "spec.destination.name"]
                    .into_iter()
                    .find_map(|path| maker.path(path).stated());
                (namespace, stated.map_or(own_name, |name| name.value))
            };
            for (secret, origin) in self.sources.read(is_maker, made) {
                all.entry(secret).or_default().push(origin);
            }
            all
        })
    }

    pub fn makes_secret(&self, namespace: &str, name: &str) -> bool {
        self.made_secrets().contains_key(&(namespace.into(), name.into()))
    }

    /// The whole Service, in its latest form up to `highest`.
    pub fn service(&self, namespace: &str, name: &str, highest: Origin) -> Option<&(Origin, Node)> {
        let all = self.services.get_or_init(|| {
            let mut all: HashMap<_, Vec<_>> = HashMap::new();
            let is_service = |head: Head| Kind::of(head) == Some(Kind::Service);
            for ((place, service), origin) in
                self.sources.read(is_service, |one| (self.sources.place_of(one), one.clone()))
            {
                all.entry(place).or_default().push((origin, service));
            }
            all
        });
        let forms = all.get(&(namespace.into(), name.into()))?.iter();
        forms.filter(|(origin, _)| *origin <= highest).max_by_key(|(origin, _)| *origin)
    }

    /// The rules of the route that starts at this offset of this file, as they are written.
    pub fn rules_at(&self, place: (u32, u32)) -> &[Node] {
        let all = self.rules.get_or_init(|| {
            let mut all = HashMap::new();
            self.sources.visit(&["Route"], &mut |object, _| {
                all.insert((object.at.file, object.at.start), object.path("spec.rules").clone());
            });
            all
        });
        all.get(&place).map_or(&[], Node::items)
    }

    /// Whether this EnvoyProxy has one proxy serve all Gateways of its class. Forms from beyond `highest` do not count.
    pub fn merges_gateways(&self, proxy: Id, highest: Origin) -> bool {
        let all = self.merging.get_or_init(|| {
            let mut all: HashMap<_, Vec<_>> = HashMap::new();
            self.sources.visit(&[Type::ENVOY_PROXY.kind], &mut |object, origin| {
                if Type::of(Head::of(object)) == Type::ENVOY_PROXY {
                    let merges = object.path("spec.mergeGateways").to_json() == true;
                    all.entry(self.sources.place_of(object)).or_default().push((origin, merges));
                }
            });
            all
        });
        let forms = all.get(&(proxy.namespace.into(), proxy.name.into())).into_iter().flatten();
        forms.filter(|(origin, _)| *origin <= highest).max().is_some_and(|(_, merges)| *merges)
    }

    /// What cert-manager's Deployment says, if one was seen. It says nothing if there are several, or if some of
    /// its settings were not seen.
    pub fn cert_manager(&self, highest: Origin) -> Option<Option<&CertManager>> {
        let all = self.cert_managers.get_or_init(|| cert_manager::all_in(&self.sources));
        let best = all.iter().map(|(origin, _)| *origin).filter(|origin| *origin <= highest).max()?;
        let mut of_best = all.iter().filter(|(origin, _)| *origin == best);
        Some(of_best.next().filter(|_| of_best.next().is_none()).and_then(|(_, settings)| settings.as_ref()))
    }

    /// A label of the object that starts at this offset of this file.
    pub fn label_at(&self, (file, start): (u32, u32), key: &str) -> Option<&str> {
        let all = self.labels.get_or_init(|| {
            let mut all = HashMap::new();
            self.sources.visit(&["labels"], &mut |object, _| {
                all.insert((object.at.file, object.at.start), object.path("metadata.labels").clone());
            });
            all
        });
        all.get(&(file, start))?.get(key).as_str()
    }
}

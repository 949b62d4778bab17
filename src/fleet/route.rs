//! What is read of an HTTPRoute or TLSRoute.

use super::{Kind, Object};
use crate::names::Hostname;
use crate::stream::{Loc, Located, Node};
use crate::text::Str;

/// Gateway API allows no route more. The work on a route grows with the product of the two.
pub const MOST_HOSTNAMES: usize = 1024;
pub const MOST_PARENTS: usize = 32;

#[derive(Debug, Default)]
pub struct Route {
    pub hostnames: Box<[Located<Hostname>]>,
    pub invalid_hostnames: Box<[Located]>,
    /// The parents that are Gateways.
    pub parents: Box<[ParentRef]>,
}

#[derive(Debug)]
pub struct ParentRef {
    namespace: Option<Str>,
    name: Str,
    pub section: Option<Located>,
    pub port: Option<u16>,
    pub at: Loc,
}

impl Route {
    pub fn read(spec: &Node) -> Self {
        let (mut hostnames, mut invalid) = (Vec::new(), Vec::new());
        for written in spec.get("hostnames").items().iter().take(MOST_HOSTNAMES).filter_map(Node::located) {
            match Hostname::parse(&written.value) {
                Some(value) => hostnames.push(Located { value, at: written.at }),
                None => invalid.push(written),
            }
        }
        let parents =
            spec.get("parentRefs").items().iter().take(MOST_PARENTS).filter_map(ParentRef::read).collect();
        Self { hostnames: hostnames.into(), invalid_hostnames: invalid.into(), parents }
    }

    /// A route without hostnames takes those of its listener.
    pub fn takes_any_hostname(&self) -> bool {
        self.hostnames.is_empty() && self.invalid_hostnames.is_empty()
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.hostnames.iter().map(|name| &name.value).eq(other.hostnames.iter().map(|name| &name.value))
            && self.parents.iter().map(ParentRef::content).eq(other.parents.iter().map(ParentRef::content))
    }
}

impl ParentRef {
    /// None if it refers to something other than a Gateway.
    pub fn read(node: &Node) -> Option<Self> {
        let is = |key, expected| node.get(key).as_str().is_none_or(|stated| stated == expected);
        let name = node
            .get("name")
            .located()
            .filter(|_| is("group", Kind::Gateway.group()) && is("kind", Kind::Gateway.name()))?;
        Some(Self {
            namespace: node.get("namespace").stated().map(|namespace| namespace.value),
            name: name.value,
            section: node.get("sectionName").stated(),
            port: node.get("port").as_port(),
            at: name.at,
        })
    }

    /// The namespace and name of the Gateway that this refers to from `holder`.
    pub fn gateway<'a>(&'a self, holder: &'a Object) -> (&'a str, &'a str) {
        (self.namespace.as_ref().unwrap_or(&holder.namespace), &self.name)
    }

    pub fn section_name(&self) -> Option<&str> {
        self.section.as_ref().map(|section| section.value.as_str())
    }

    fn content(&self) -> impl PartialEq {
        (&self.namespace, &self.name, self.section_name(), self.port)
    }
}

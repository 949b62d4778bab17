//! What the conversion of one Ingress asks of its Services and its Gateways.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::cluster::{Object, Origin};
use crate::decide::applications::{Fitter, is_served_by_set};
use crate::decide::context::Context;
use crate::decide::design::Design;
use crate::ingress::Surroundings;
use crate::kubernetes::Hostname;
use crate::text::Str;
use crate::yaml::Node;

pub struct AtGateways<'a> {
    cx: Context<'a>,
    ingress: &'a Object,
    /// A refused Gateway is left out. Its error refuses the routes when they are fitted.
    pub designs: Vec<&'a Design<'a>>,
    consulted: RefCell<BTreeMap<Str, Node>>,
}

impl<'a> AtGateways<'a> {
    pub fn new(cx: Context<'a>, ingress: &'a Object, fitter: &'a Fitter<'a>, gateways: &[usize]) -> Self {
        let designs = gateways.iter().filter_map(|&position| fitter.outline_at(position)).collect();
        Self { cx, ingress, designs, consulted: RefCell::default() }
    }

    /// Those in which a port was looked up.
    pub fn services_of_the_input(&self) -> Vec<Node> {
        self.consulted.take().into_values().collect()
    }
}

impl Surroundings for AtGateways<'_> {
    fn port_number(&self, service: &str, port: &str) -> Option<u16> {
        let highest = self.cx.cluster.inventory.highest();
        let (origin, whole) = self.cx.other_kinds.service(&self.ingress.namespace, service, highest)?;
        if *origin >= Origin::Input {
            self.consulted.borrow_mut().insert(service.into(), whole.clone());
        }
        whole
            .path("spec.ports")
            .items()
            .iter()
            .find(|one| one.get("name").as_str() == Some(port))?
            .get("port")
            .as_whole()
    }

    fn can_serve_plain_http(&self, name: &Hostname) -> bool {
        let namespace = &self.ingress.namespace;
        self.designs.iter().all(|design| {
            let is_admitted = *namespace == design.request.namespace
                || self.cx.platform.conventions.challenge_namespaces.contains(namespace);
            // The redirect lists these very names, and of two equal routes the older wins.
            let ties_with_redirect = design.redirected_names().contains(name);
            design.class.is_edge
                || is_served_by_set(design, self.ingress, name)
                || is_admitted && !ties_with_redirect
        })
    }

    fn passes_through(&self, name: &Hostname) -> bool {
        self.designs.iter().all(|design| {
            let mut stated = design.stated.iter().map(|stated| &stated.listener);
            design.passthrough.iter().any(|(_, held)| held == name)
                || stated.any(|one| {
                    one.passes_tls_through()
                        && one.port == design.settings.ports.https
                        && one.takes_all_for(name)
                })
        })
    }
}

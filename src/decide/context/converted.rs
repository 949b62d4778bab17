//! The result of converting the input's Ingresses.

use std::collections::BTreeMap;

use crate::cluster::Object;
use crate::findings::Draft;
use crate::platform::IngressMode;
use crate::text::Str;
use crate::yaml::{Node, Place};

#[derive(Default)]
pub struct Conversions {
    /// By the place of their Ingress. One that is kept has none, and neither has one that cannot be converted.
    pub by_place: BTreeMap<Place, Conversion>,
    /// What stands in the way, for `init`: each key that `ignoreAnnotations` could list, with its Ingress.
    pub obstacles: Vec<(Option<Str>, String)>,
    pub drafts: Vec<Draft>,
}

pub struct Conversion {
    pub mode: IngressMode,
    /// The routes and the ReferenceGrants, in the order of the output.
    pub objects: Vec<Object>,
    /// The Services of the input in which a named port was looked up.
    pub services: Vec<Node>,
}

impl Conversions {
    pub fn of(&self, ingress: &Object) -> Option<&Conversion> {
        self.by_place.get(&ingress.place).filter(|_| ingress.is_input() && ingress.body.ingress().is_some())
    }

    /// The mode in which the output has this Ingress.
    pub fn mode_of(&self, ingress: &Object) -> IngressMode {
        self.of(ingress).map(|conversion| conversion.mode).unwrap_or_default()
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.by_place.values().flat_map(|conversion| &conversion.objects)
    }
}

//! The order in which wishes for listeners are met, on a Gateway or on a set.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::placement::hostnames_of;
use crate::decide::Context;
use crate::decide::design::{Design, Unpublished, Wish};
use crate::kubernetes::Hostname;

pub struct Queue<'d, 'a> {
    cx: Context<'a>,
    design: &'d Design<'a>,
    /// The hostnames of the listeners that the Gateway and its tenants' sets have already.
    served: OnceCell<HashSet<&'a str>>,
}

impl<'d, 'a> Queue<'d, 'a> {
    pub fn new(cx: Context<'a>, design: &'d Design<'a>) -> Self {
        Self { cx, design, served: OnceCell::new() }
    }

    pub fn is_served(&self, name: &Hostname) -> bool {
        let (cluster, request) = (self.cx.cluster, self.design.request);
        let served = self.served.get_or_init(|| {
            hostnames_of(cluster.earlier_gateways(request).chain(cluster.earlier_tenant_sets(request)))
        });
        served.contains(self.design.first_listener_for(name).as_str())
    }

    /// Grants the required wishes, and then the others in turn. Given the names granted so far, `obstacle`
    /// says why there is no room for one more, or else returns none.
    pub fn grant(
        &self,
        wishes: Vec<Wish<'a>>,
        obstacle: impl Fn(&BTreeSet<Hostname>, &Hostname) -> Option<&'static str>,
    ) -> (BTreeSet<Hostname>, Vec<Unpublished<'a>>) {
        let mut granted = BTreeSet::from_iter(
            wishes.iter().filter(|wish| wish.is_required).map(|wish| wish.hostname.value.clone()),
        );
        let optional = wishes.into_iter().filter(|wish| !granted.contains(&wish.hostname.value)).collect();
        let mut unpublished = Vec::new();
        for wish in self.in_turn(optional) {
            let name = &wish.hostname.value;
            if granted.contains(name) {
                continue;
            }
            if name.parent().is_none()
                && self.design.lets_encrypt(self.cx, &self.design.issuer_ref()).is_some()
            {
                unpublished.push(wish.unmet("Let's Encrypt issues no certificate for a name without a dot"));
            } else if let Some(why) = obstacle(&granted, name) {
                unpublished.push(wish.unmet(why));
            } else {
                granted.insert(name.clone());
            }
        }
        (granted, unpublished)
    }

    /// First the names that are served already, then each namespace's first new name, then each one's second, and so on.
    pub fn in_turn(&self, mut wishes: Vec<Wish<'a>>) -> Vec<Wish<'a>> {
        wishes.sort_by_cached_key(|wish| (wish.claimant.namespace(), wish.hostname.value.clone()));
        let mut new_names: HashMap<&str, HashSet<Hostname>> = HashMap::new();
        let mut with_turn = Vec::new();
        for wish in wishes {
            let mut turn = 0;
            if !self.is_served(&wish.hostname.value) {
                let of_namespace = new_names.entry(wish.claimant.namespace()).or_default();
                of_namespace.insert(wish.hostname.value.clone());
                turn = of_namespace.len();
            }
            with_turn.push((turn, wish));
        }
        with_turn.sort_by_key(|(turn, _)| *turn);
        with_turn.into_iter().map(|(_, wish)| wish).collect()
    }
}

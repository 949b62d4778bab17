//! Following a request to its end: through its listener, certificate, issuer, route and backend, as they
//! are after the render. It works alike on our Gateways and on those written by hand.

mod answers;
mod backends;
mod coverage;
mod existence;
mod gateway;
mod grants;
mod holder;
mod issuers;
mod orders;
mod solvers;
mod users;

use std::sync::OnceLock;

pub use answers::Visit;
pub use backends::BackendState;
pub use coverage::Coverage;
pub use existence::{is_missing, may_be_seen};
pub use gateway::{Attachment, Gateways, RoutedGateway};
pub use grants::Reference;
pub use holder::{HeldListener, Holder, SecretRef};
pub use issuers::Signer;
pub use orders::{Order, Orderer, shim_annotation, shim_listeners};
pub use solvers::{NoSolver, Solver};

use self::issuers::Issuers;
use self::orders::Orders;
use self::users::Users;
use super::context::Context;
use super::decision::Decision;
use crate::cluster::rules::Backend;
use crate::cluster::{Author, Object, Role};
use crate::findings::{Draft, Scope};
use crate::kubernetes::ROUTE_KINDS;

pub struct Following<'a> {
    pub cx: Context<'a>,
    pub decision: &'a Decision<'a>,
    pub gateways: Gateways<'a>,
    pub orders: Orders<'a>,
    pub issuers: Issuers<'a>,
    users: OnceLock<Users>,
}

impl<'a> Following<'a> {
    pub fn new(cx: Context<'a>, decision: &'a Decision<'a>) -> Self {
        Self {
            cx,
            decision,
            gateways: Gateways::new(cx, decision),
            orders: Orders::new(cx, decision),
            issuers: Issuers::new(cx, decision),
            users: OnceLock::new(),
        }
    }

    /// Worked out when the first finding needs it.
    pub fn users(&self) -> &Users {
        self.users.get_or_init(|| Users::of(self.cx, &self.gateways))
    }

    /// The backends of every route that names a Gateway or a ListenerSet. A render reads none. A challenge's
    /// are left out, since its route and its Service come and go while a snapshot is taken.
    pub fn backends(&self) -> impl Iterator<Item = (&'a Object, &'a Backend)> + use<'a> {
        let inventory = &self.cx.cluster.inventory;
        let routes = ROUTE_KINDS.iter().flat_map(|route| inventory.of_kind(route.kind)).copied();
        let of_sites =
            routes.filter(|route| !route.route.parents.is_empty() && route.route.role != Role::Challenge);
        of_sites.flat_map(|route| route.route.backends().iter().map(move |backend| (route, backend)))
    }

    /// `draft`, as a finding about a backend of this route.
    pub fn about_backend(&self, route: &Object, draft: Draft) -> Draft {
        let draft = self.cx.blame(Author::Object(route), draft.breaks(self.users().of_route(route)));
        draft.stops(Scope::tenant(&route.namespace).if_in_output(false))
    }
}

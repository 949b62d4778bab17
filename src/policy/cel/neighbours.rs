//! The rules that hold for every namespace, whether or not it is a tenant's: who owns a name, and how a route
//! may name one of the registry's Gateways.
//!
//! Their tables are shared out too. Each share of the domains judges a range of names, and each share of the
//! Gateways judges the routes that name one of those.

use super::granted_paths::HAS_PATHS;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::literals::{list, map, string};
use super::registry::{compare_name, count_labels};
use super::shares::sort_key;
use super::validation::Validation;
use super::variables::{namespace_label, or_matches};
use crate::kubernetes::{CHALLENGE_PATH, Hostname, Kind, Protocol, ROUTE_KINDS, labels};
use crate::platform::{Platform, Ports};
use crate::policy::owners::{OwnedDomain, Owners, Sharers};
use crate::text::{Str, join};

/// For each of the two tables.
const BYTES_A_SHARE: usize = 40 << 10;

/// What a policy must know of one of the registry's Gateways.
pub struct GatewayRow {
    /// As `namespace/name`.
    pub id: String,
    /// None if no route can reach its listener for plain HTTP by accident.
    pub plain: Option<PlainListener>,
    /// The listeners on which a route of no tenant would answer for a team's names, if it listed no hostnames.
    pub open_listeners: Vec<Str>,
}

pub struct PlainListener {
    pub name: Str,
    pub ports: Ports,
    /// None if it admits all namespaces.
    pub admitted: Option<Vec<Str>>,
}

#[derive(Default)]
pub struct Share<'a> {
    /// The first domain of this share, and that of the next. None at either end.
    range: [Option<&'a Hostname>; 2],
    domains: Vec<&'a OwnedDomain>,
    /// The shared hostnames within those domains, each with the tenants that have paths of it.
    guests: BTreeMap<&'a str, Vec<&'a str>>,
    gateways: Vec<&'a GatewayRow>,
    pub bytes: usize,
}

/// Empty if there is nothing to judge by.
pub fn share_out<'a>(
    platform: &'a Platform,
    owners: &'a Owners,
    gateways: &'a [GatewayRow],
) -> Vec<Share<'a>> {
    let mut domains = Vec::from_iter(owners.iter());
    domains.sort_by_cached_key(|owned| sort_key(&owned.domain));
    let mut by_domain: HashMap<&Hostname, Vec<(&str, &str)>> = HashMap::new();
    for (entry, name) in platform
        .registry
        .entries()
        .flat_map(|entry| entry.paths.iter().map(move |grant| (entry, &grant.hostname.value)))
    {
        if let Some(owned) = owners.around(name).next() {
            by_domain.entry(&owned.domain).or_default().push((name.as_str(), &entry.namespace));
        }
    }
    let guests_in = |owned: &OwnedDomain| by_domain.get(&owned.domain).cloned().unwrap_or_default();
    let of_domains = chunks(domains, |owned| {
        let of_guests: usize = guests_in(owned).iter().map(|(name, guest)| name.len() + guest.len()).sum();
        owned.domain.as_str().len() + publishers(owned).len() + of_guests
    });
    let of_gateways = chunks(gateways.iter().collect(), |row| {
        let cells = [row.plain.as_ref().map(plain_cell), open_cell(row)].into_iter().flatten();
        cells.map(|cell| row.id.len() + cell.len()).sum()
    });
    let start = |index: usize| Some(&of_domains.get(index).filter(|_| index > 0)?.0.first()?.domain);
    let share = |index: usize| {
        let (own, domain_bytes) = of_domains.get(index).cloned().unwrap_or_default();
        let (gateways, gateway_bytes) = of_gateways.get(index).cloned().unwrap_or_default();
        // A name in this range can lie within a domain that starts in an earlier one.
        let above = start(index).into_iter().flat_map(|first| owners.around(first).skip(1));
        let (domains, mut guests) = (Vec::from_iter(above.chain(own)), BTreeMap::<_, Vec<_>>::new());
        for (name, guest) in domains.iter().flat_map(|owned| guests_in(owned)) {
            guests.entry(name).or_default().push(guest);
        }
        Share {
            guests,
            range: [start(index), start(index + 1)],
            domains,
            gateways,
            bytes: domain_bytes + gateway_bytes,
        }
    };
    (0..of_domains.len().max(of_gateways.len())).map(share).collect()
}

/// Each chunk with its size.
fn chunks<T>(items: Vec<T>, size: impl Fn(&T) -> usize) -> Vec<(Vec<T>, usize)> {
    let mut chunks: Vec<(Vec<T>, usize)> = Vec::new();
    for item in items {
        let size = size(&item) + "  '': ,\n".len();
        match chunks.last_mut().filter(|(_, bytes)| *bytes < BYTES_A_SHARE) {
            Some((chunk, bytes)) => {
                chunk.push(item);
                *bytes += size;
            }
            None => chunks.push((vec![item], size)),
        }
    }
    chunks
}

/// Stand for [`Sharers`] in a list of namespaces.
const ANYONE: &str = "*";
const LABELLED: &str = "+";

/// The owner first, so that a denial can name it.
fn publishers(owned: &OwnedDomain) -> String {
    let others = owned.publishers.iter().filter(|namespace| **namespace != owned.owner).map(Str::as_str);
    let sharers = match owned.sharers {
        Sharers::Anyone => Some(ANYONE),
        Sharers::Labelled => Some(LABELLED),
        Sharers::Nobody => None,
    };
    list(std::iter::once(owned.owner.as_str()).chain(others).chain(sharers))
}

/// The HTTPS port, the HTTP port, the listener's name, and then the namespaces that it admits.
fn plain_cell(PlainListener { name, ports, admitted }: &PlainListener) -> String {
    let admitted = admitted.as_ref().map_or(ANYONE.into(), |listed| listed.join(","));
    list([&*ports.https.to_string(), &ports.http.to_string(), name, &admitted])
}

fn open_cell(row: &GatewayRow) -> Option<String> {
    (!row.open_listeners.is_empty()).then(|| list(row.open_listeners.iter().map(Str::as_str)))
}

/// The variables that every share has alike. They come after those for the object's names.
pub fn common(platform: &Platform) -> Vec<(&'static str, String)> {
    let is_operators = format!(
        "request.namespace in {}{}",
        list(platform.operators_namespaces()),
        or_matches("request.namespace", &platform.conventions.platform_namespaces)
    );
    let is_challenge = format!(
        "variables.rules.all(r, size(r.?matches.orValue([])) > 0 && r.matches.all(m,\n\
         m.?path.?type.orValue('') != 'RegularExpression' && m.?path.?value.orValue('').startsWith({})))\n",
        string(CHALLENGE_PATH)
    );
    let serves = format!(
        "variables.rules.exists(r, !r.?filters.orValue([]).exists(f, has(f.requestRedirect))\n\
         && !(size(r.?matches.orValue([])) > 0 && r.matches.all(m, m.?path.?value.orValue('').startsWith({}))))\n",
        string(CHALLENGE_PATH)
    );
    let is_placed = format!(
        "variables.hostLabel != '' || {} != ''\n|| dyn(object).metadata.?labels[?{}].orValue('') == 'true' && variables.isChallenge\n",
        namespace_label(labels::NAMESPACE_GATEWAY),
        string(labels::SOLVER)
    );
    let gateways = format!(
        "variables.spec.?parentRefs.orValue([]).filter(p, variables.isRoute\n\
         && p.?group.orValue({group}) == {group} && p.?kind.orValue('Gateway') == 'Gateway')\n\
         .map(p, [string(p.?namespace.orValue(request.namespace)) + '/' + string(p.name),\n\
         string(p.?sectionName.orValue('')), string(p.?port.orValue(''))])\n",
        group = string(Kind::Gateway.group())
    );
    vec![
        ("isOperators", is_operators),
        ("hostLabel", format!("{}.lowerAscii()", namespace_label(labels::NAMESPACE_HOST))),
        ("rules", RULES.into()),
        ("isChallenge", is_challenge),
        ("servesRequests", serves),
        ("onlySwitchesToHttps", ONLY_SWITCHES_TO_HTTPS.into()),
        // cert-manager's own route for a challenge stands wherever the Certificate does.
        ("isLabelledOrSolver", is_placed),
        // Each as its id, its section and its port.
        ("gatewayRefs", gateways),
    ]
}

/// A route without rules has one that matches every request.
const RULES: &str = "size(variables.spec.?rules.orValue([])) > 0 ? variables.spec.rules : dyn([{}])";

const ONLY_SWITCHES_TO_HTTPS: &str = "\
variables.rules.all(r, r.?filters.orValue([]).exists(f, f.?requestRedirect.?scheme.orValue('') == 'https'
&& !has(f.requestRedirect.hostname) && !has(f.requestRedirect.path)))
";

impl Share<'_> {
    /// Its tables, and what they say of the object.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let owners = map(self.domains.iter().map(|owned| (owned.domain.as_str(), publishers(owned))));
        let column = |cell: fn(&GatewayRow) -> Option<String>| {
            map(self.gateways.iter().filter_map(|row| Some((row.id.as_str(), cell(row)?))))
        };
        let guests = map(self.guests.iter().map(|(name, guests)| (*name, list(guests.iter().copied()))));
        let variables = [
            ("owners", owners),
            ("plainListeners", column(|row| row.plain.as_ref().map(plain_cell))),
            ("openListeners", column(open_cell)),
            ("takenNames", self.taken_names()),
            ("matchedDomains", matched_domains()),
            ("plainRefs", plain_references()),
            ("openRefs", OPEN_REFERENCES.into()),
        ];
        (!self.guests.is_empty()).then_some(("guests", guests)).into_iter().chain(variables).collect()
    }

    /// Each name in this share's range whose longest domain is another's, with that domain.
    fn taken_names(&self) -> String {
        let lengths: BTreeSet<usize> = self.domains.iter().map(|owned| count_labels(&owned.domain)).collect();
        let bounds = [">=", "<"].into_iter().zip(self.range);
        let mut judged: String = bounds
            .filter_map(|(operator, bound)| Some(format!(".filter(n, {})\n", compare_name(operator, bound?))))
            .collect();
        if !self.guests.is_empty() {
            // The policy for the tenant judges its paths.
            judged += &format!(
                ".filter(n, !({HAS_PATHS} && request.namespace in variables.guests[?n].orValue([])))\n"
            );
        }
        format!(
            "variables.names.map(n, n.lowerAscii())\n{judged}\
             .map(n, [n] + [{}].map(length, size(n.split('.')) - length)\n\
             .map(i, i >= 0, n.split('.', i + 1)[i]).filter(d, d in variables.owners))\n\
             .filter(found, size(found) > 1 && {})\n",
            join(lengths.iter().rev().chain(lengths.is_empty().then_some(&1))),
            is_anothers("found[1]")
        )
    }
}

/// Whether the request's namespace may not publish in `domain`, which is a key of `variables.owners`.
fn is_anothers(domain: &str) -> String {
    format!(
        "!(request.namespace in variables.owners[{domain}] || {} in variables.owners[{domain}]\n\
         || {} in variables.owners[{domain}] && variables.isLabelledOrSolver\n\
         || ('.' + variables.hostLabel).endsWith('.' + {domain}))",
        string(ANYONE),
        string(LABELLED)
    )
}

/// Each wildcard of a route that also matches the domains of others, with those domains.
fn matched_domains() -> String {
    format!(
        "variables.names.filter(n, (variables.isRoute || variables.kind == 'Ingress') && n.startsWith('*.') && !variables.onlySwitchesToHttps)\n\
         .map(n, [string(n), n.substring(1)]).map(w, [w[0]] + variables.owners.filter(d, d.endsWith(w[1]) && {}))\n\
         .filter(found, size(found) > 1)\n",
        is_anothers("d")
    )
}

/// The references that reach a listener for plain HTTP, where no other reference names that listener or its port.
fn plain_references() -> String {
    let kinds = ROUTE_KINDS.iter().map(|route| route.kind).filter(|&kind| Protocol::Http.carries(kind));
    format!(
        "variables.gatewayRefs.filter(g, variables.kind in {} && g[1] == '' && g[2] == '' && g[0] in variables.plainListeners\n\
         && variables.plainListeners[g[0]][3].split(',').exists(a, a == {} || a == request.namespace)\n\
         && !variables.gatewayRefs.exists(o, o[0] == g[0]\n\
         && (o[1] == variables.plainListeners[g[0]][2] || o[2] == variables.plainListeners[g[0]][1])))\n",
        list(kinds.map(Kind::name)),
        string(ANYONE)
    )
}

const OPEN_REFERENCES: &str = "\
variables.gatewayRefs.filter(g, size(variables.names) == 0 && g[0] in variables.openListeners
&& !g[0].startsWith(request.namespace + '/') && (g[1] == '' || g[1] in variables.openListeners[g[0]]))
";

pub const VALIDATIONS: [Validation; 4] = [
    Validation {
        expression: "variables.isOperators || size(variables.takenNames) == 0",
        message_expression: "request.namespace + ' may not publish ' + string(variables.takenNames[0][0]) + ', which belongs to ' + \
            string(variables.owners[variables.takenNames[0][1]][0]) + '; use another name, or have the operator give it to this namespace in tenantgate.tenants'",
        message: "one of these names belongs to another tenant",
    },
    Validation {
        expression: "variables.isOperators || size(variables.matchedDomains) == 0",
        message_expression: "request.namespace + ' may not publish ' + string(variables.matchedDomains[0][0]) + ', which also matches ' + \
            string(variables.matchedDomains[0][1]) + ' of another tenant; list the hostnames in place of the wildcard'",
        message: "a wildcard of this route also matches another tenant's names",
    },
    Validation {
        expression: "variables.isOperators || size(variables.openRefs) == 0 || variables.onlySwitchesToHttps",
        message_expression: "'a route in ' + request.namespace + ' must list its hostnames, since ' + string(variables.openRefs[0][0]) + \
            ' also serves the names of tenants'",
        message: "this route must list its hostnames, since its Gateway also serves the names of tenants",
    },
    Validation {
        expression: "size(variables.plainRefs) == 0 || !variables.servesRequests",
        message_expression: "'this route would also be served in plain text; add `port: ' + string(variables.plainListeners[variables.plainRefs[0][0]][0]) + \
            '` to its parentRef for ' + string(variables.plainRefs[0][0]) + ', or `sectionName: ' + \
            string(variables.plainListeners[variables.plainRefs[0][0]][2]) + '` if plain text is meant'",
        message: "this route would also be served in plain text; add the HTTPS port to its parentRef",
    },
];

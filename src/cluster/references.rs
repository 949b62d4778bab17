//! The fields by which one object refers to another. [`FIELDS`] lists them all, and one rule in
//! `decide/serving/references.rs` judges them.

use crate::kubernetes::{Kind, Type, variables};
use crate::text::{Str, qualified, shown_as};
use crate::yaml::{Loc, Located, Node};

/// What an object needs another one for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Of a route or a ListenerSet.
    Parent,
    Class,
    Backend,
    Mirror,
    /// The service that the filter ExternalAuth asks.
    Authorizer,
    /// What an `extensionRef` names.
    Filter,
    Certificate,
    /// The authority that must have signed a client's certificate.
    ClientCa,
    /// The certificate that a Gateway shows to its backends.
    ClientCertificate,
    Issuer,
    /// Where an HTTP-01 solver attaches its route.
    SolverParent,
    PolicyTarget,
    PolicyBackend,
    /// A Secret or a ConfigMap that a policy reads.
    PolicyData,
}

#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Route,
    Of(Kind),
    /// Any object whose fields no rule reads.
    AnyPolicy,
    Policy(Type<'static>),
}

const SECURITY: Holder = Holder::Policy(Type::SECURITY_POLICY);
const CLIENT_TRAFFIC: Holder = Holder::Policy(Type::CLIENT_TRAFFIC_POLICY);
const EXTENSION: Holder = Holder::Policy(Type::EXTENSION_POLICY);
const SOLVER_PARENTS: &str = "acme.solvers.http01.gatewayHTTPRoute.parentRefs";

/// Each path is below `spec`.
const FIELDS: &[(Holder, &str, Need)] = &[
    (Holder::Route, "parentRefs", Need::Parent),
    (Holder::Route, "rules.backendRefs", Need::Backend),
    (Holder::Route, "rules.backendRefs.filters.extensionRef", Need::Filter),
    (Holder::Route, "rules.filters.extensionRef", Need::Filter),
    (Holder::Route, "rules.filters.externalAuth.backendRef", Need::Authorizer),
    (Holder::Route, "rules.filters.requestMirror.backendRef", Need::Mirror),
    (Holder::Of(Kind::Gateway), "gatewayClassName", Need::Class),
    (Holder::Of(Kind::Gateway), "listeners.tls.certificateRefs", Need::Certificate),
    (Holder::Of(Kind::Gateway), "listeners.tls.frontendValidation.caCertificateRefs", Need::ClientCa),
    (Holder::Of(Kind::Gateway), "tls.frontend.default.validation.caCertificateRefs", Need::ClientCa),
    (Holder::Of(Kind::Gateway), "tls.frontend.perPort.tls.validation.caCertificateRefs", Need::ClientCa),
    (Holder::Of(Kind::Gateway), "tls.backend.clientCertificateRef", Need::ClientCertificate),
    (Holder::Of(Kind::ListenerSet), "parentRef", Need::Parent),
    (Holder::Of(Kind::ListenerSet), "listeners.tls.certificateRefs", Need::Certificate),
    (Holder::Of(Kind::Certificate), "issuerRef", Need::Issuer),
    (Holder::Of(Kind::Issuer), SOLVER_PARENTS, Need::SolverParent),
    (Holder::Of(Kind::ClusterIssuer), SOLVER_PARENTS, Need::SolverParent),
    (Holder::AnyPolicy, "targetRefs", Need::PolicyTarget),
    (Holder::AnyPolicy, "targetRef", Need::PolicyTarget),
    (Holder::Policy(Type::BACKEND_TLS_POLICY), "validation.caCertificateRefs", Need::PolicyData),
    (
        Holder::Policy(Type::BACKEND_TRAFFIC_POLICY),
        "responseOverride.response.body.valueRef",
        Need::PolicyData,
    ),
    (CLIENT_TRAFFIC, "tls.clientValidation.caCertificateRefs", Need::PolicyData),
    (CLIENT_TRAFFIC, "tls.clientValidation.crl.refs", Need::PolicyData),
    (EXTENSION, "extProc.backendRef", Need::PolicyBackend),
    (EXTENSION, "extProc.backendRefs", Need::PolicyBackend),
    (EXTENSION, "lua.valueRef", Need::PolicyData),
    (EXTENSION, "wasm.code.image.pullSecretRef", Need::PolicyData),
    (SECURITY, "apiKeyAuth.credentialRefs", Need::PolicyData),
    (SECURITY, "basicAuth.users", Need::PolicyData),
    (SECURITY, "extAuth.grpc.backendRef", Need::PolicyBackend),
    (SECURITY, "extAuth.grpc.backendRefs", Need::PolicyBackend),
    (SECURITY, "extAuth.http.backendRef", Need::PolicyBackend),
    (SECURITY, "extAuth.http.backendRefs", Need::PolicyBackend),
    (SECURITY, "jwt.providers.localJWKS.valueRef", Need::PolicyData),
    (SECURITY, "jwt.providers.remoteJWKS.backendRefs", Need::PolicyBackend),
    (SECURITY, "oidc.clientIDRef", Need::PolicyData),
    (SECURITY, "oidc.clientSecret", Need::PolicyData),
    (SECURITY, "oidc.provider.backendRefs", Need::PolicyBackend),
];

/// The paths of the references in an object of this type.
pub fn fields_of(of_type: Type) -> impl Iterator<Item = (&'static str, Need)> {
    let kind = of_type.as_kind();
    let holds = move |holder: Holder| match holder {
        Holder::Route => kind.is_some_and(Kind::is_route),
        Holder::Of(wanted) => kind == Some(wanted),
        Holder::AnyPolicy => kind.is_none(),
        Holder::Policy(wanted) => of_type == wanted,
    };
    FIELDS.iter().filter(move |(holder, ..)| holds(*holder)).map(|&(_, path, need)| (path, need))
}

impl Need {
    /// What a reference means if it states no kind.
    pub fn default_kind(self) -> Kind {
        match self {
            Self::Parent | Self::SolverParent | Self::PolicyTarget => Kind::Gateway,
            Self::Class => Kind::GatewayClass,
            Self::Backend | Self::Mirror | Self::Authorizer | Self::Filter | Self::PolicyBackend => {
                Kind::Service
            }
            Self::Certificate | Self::ClientCa | Self::ClientCertificate | Self::PolicyData => Kind::Secret,
            Self::Issuer => Kind::Issuer,
        }
    }

    /// Whether it can be met by this type, which is one that we are familiar with.
    pub fn is_met_by(self, of_type: Type) -> bool {
        let is = |kind| of_type.as_kind() == Some(kind);
        match self {
            // In a mesh, a route's parent is a Service.
            Self::Parent => is(Kind::Gateway) || is(Kind::ListenerSet) || is(Kind::Service),
            Self::SolverParent => is(Kind::Gateway) || is(Kind::ListenerSet),
            Self::Class => is(Kind::GatewayClass),
            // kgateway hands a path on to another HTTPRoute.
            Self::Backend | Self::Mirror | Self::Authorizer | Self::PolicyBackend => {
                is(Kind::Service) || is(Kind::HttpRoute) || of_type.is_extension()
            }
            Self::Filter => of_type.is_extension(),
            Self::Certificate | Self::ClientCertificate => is(Kind::Secret),
            Self::ClientCa | Self::PolicyData => is(Kind::Secret) || of_type == Type::CONFIG_MAP,
            Self::Issuer => is(Kind::Issuer) || is(Kind::ClusterIssuer),
            Self::PolicyTarget => {
                is(Kind::Gateway)
                    || is(Kind::ListenerSet)
                    || is(Kind::Service)
                    || of_type.as_kind().is_some_and(Kind::is_route)
            }
        }
    }

    /// Whether a target in another namespace must consent with a ReferenceGrant. A parent consents in its own way.
    pub fn takes_a_grant(self) -> bool {
        !matches!(self, Self::Parent | Self::SolverParent | Self::Class | Self::Issuer | Self::PolicyTarget)
    }
}

/// The identity of an object of any type. Its namespace is empty if it has none, or if nothing says which it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id<'a> {
    pub of_type: Type<'a>,
    pub namespace: &'a str,
    pub name: &'a str,
}

shown_as!(Id<'_>, |id| "{:.63} {}", id.of_type.kind, qualified(id.namespace, id.name));

impl<'a> Id<'a> {
    pub fn new(kind: Kind, namespace: &'a str, name: &'a str) -> Self {
        Self { of_type: kind.as_type(), namespace: if kind.is_namespaced() { namespace } else { "" }, name }
    }
}

/// One entry of such a field, as it is written.
#[derive(Clone, Debug)]
pub struct Reference {
    pub need: Need,
    pub name: Str,
    pub port: Option<u16>,
    /// Where its name stands.
    pub at: Loc,
    /// Where its port stands, or else its name.
    pub port_at: Loc,
    /// Most references state none of it.
    further: Option<Box<Further>>,
}

#[derive(Clone, Debug)]
struct Further {
    group: Option<Located>,
    kind: Option<Located>,
    namespace: Option<Located>,
    section: Option<Located>,
}

impl Reference {
    /// Those in the spec of an object of this type.
    pub fn all_in(of_type: Type, spec: &Node) -> Vec<Self> {
        Self::some_in(of_type, spec, |_| true, &mut Vec::new())
    }

    /// Only those with a need that `is_wanted` picks. Adds any `${variable}` in them to `found`.
    pub fn some_in(
        of_type: Type,
        spec: &Node,
        is_wanted: impl Fn(Need) -> bool,
        found: &mut Vec<Located>,
    ) -> Vec<Self> {
        let mut all = Vec::new();
        for (path, need) in fields_of(of_type).filter(|&(_, need)| is_wanted(need)) {
            // A backend with the weight 0 gets no requests.
            for written in
                spec.all_at(path).into_iter().filter(|one| one.get("weight").as_whole() != Some(0_u32))
            {
                found.extend(Self::KEYS.iter().flat_map(|key| variables::written_in(written.get(key))));
                all.extend(Self::read(need, written));
            }
        }
        all
    }

    /// The keys of an entry that are read.
    pub const KEYS: [&str; 6] = ["group", "kind", "namespace", "name", "port", "sectionName"];

    /// `written` is a map, or only a name.
    pub fn read(need: Need, written: &Node) -> Option<Self> {
        let name =
            written.stated().filter(|_| need == Need::Class).or_else(|| written.get("name").stated())?;
        let [kind, namespace, section] =
            ["kind", "namespace", "sectionName"].map(|key| written.get(key).stated());
        let group = written.get("group").located();
        let is_usual = group.is_none() && kind.is_none() && namespace.is_none() && section.is_none();
        let further = (!is_usual).then(|| Further { group, kind, namespace, section }.into());
        Some(Self {
            need,
            name: name.value,
            port: written.get("port").as_whole(),
            at: name.at,
            port_at: written.get("port").at.or(name.at),
            further,
        })
    }

    /// One that an annotation or an Ingress makes.
    pub fn to(need: Need, kind: Kind, name: Located) -> Self {
        Self::to_section(need, kind, name, None)
    }

    pub fn to_section(need: Need, kind: Kind, name: Located, section: Option<Located>) -> Self {
        let further =
            Further { group: None, kind: Some(Located::new(kind.name(), name.at)), namespace: None, section };
        Self {
            need,
            name: name.value,
            port: None,
            at: name.at,
            port_at: name.at,
            further: Some(further.into()),
        }
    }

    pub fn of_type(&self) -> Type<'_> {
        let default = self.need.default_kind();
        let Some(Further { group, kind, .. }) = self.further.as_deref() else { return default.as_type() };
        let kind = kind.as_ref().map_or(default.name(), |kind| &kind.value);
        let group = match group.as_ref().map(|group| group.value.as_str()) {
            Some("core") => "",
            Some("") if self.need == Need::Issuer => default.group(),
            Some(group) => group,
            // Some policies name their target by `apiVersion`, or by its kind alone.
            None if self.need == Need::PolicyTarget => Kind::named(kind).map_or(default.group(), Kind::group),
            None => default.group(),
        };
        Type::new(group, kind)
    }

    /// What it names, when it stands in an object of `namespace`.
    pub fn target<'a>(&'a self, namespace: &'a str) -> Id<'a> {
        let (of_type, stated) =
            (self.of_type(), self.further.as_ref().and_then(|one| one.namespace.as_ref()));
        let namespace = stated.map_or(namespace, |stated| &stated.value);
        match of_type.as_kind() {
            Some(kind) => Id::new(kind, namespace, &self.name),
            None => Id { of_type, namespace, name: &self.name },
        }
    }

    pub fn section(&self) -> Option<&Located> {
        self.further.as_ref()?.section.as_ref()
    }

    /// Where its kind stands, or else its group or its name.
    pub fn type_at(&self) -> Loc {
        let stated = self.further.as_ref().and_then(|one| one.kind.as_ref().or(one.group.as_ref()));
        stated.map_or(self.at, |stated| stated.at)
    }

    /// Where its namespace stands, or else its name.
    pub fn namespace_at(&self) -> Loc {
        self.further.as_ref().and_then(|one| one.namespace.as_ref()).map_or(self.at, |stated| stated.at)
    }
}

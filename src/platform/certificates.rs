//! Where certificates come from. An error here refuses only the tenants whose mode reads that value.

use std::borrow::Cow;

use serde::Serialize;

use super::own_values::OwnValues;
use super::values::{Key, OWN_KEY, Settings};
use crate::findings::{Code, Draft};
use crate::kubernetes::{IssuerRef, syntax};
use crate::text::{Str, join, quote};
use crate::yaml::{Loc, Located, Node};

/// A value, or the errors to raise for each tenant that needs it.
pub type IfNeeded<T> = Result<T, Vec<Draft>>;

pub struct Certificates {
    pub wildcard: Option<WildcardSecret>,
    /// Whether the wildcard Secret's name is stated as empty. Leaving it out withdraws nothing.
    pub withdraws_replicas: bool,
    /// The issuer for every class that has none of its own.
    pub issuer: Option<IssuerRef>,
    pub acme_email: Option<Str>,
    /// Further fields for the spec of each Certificate that we write. Null if there are none.
    pub spec: Node,
    pub solver: IfNeeded<Solver>,
    pub provider: IfNeeded<Provider>,
    pub acme: IfNeeded<Acme>,
    /// Where the DNS provider is named, or else the solver.
    pub provider_at: Loc,
}

/// The operator's own certificate, in the publishing tenant's namespace.
pub struct WildcardSecret {
    pub name: Located,
    /// Empty unless the name is invalid.
    pub errors: Vec<Draft>,
}

#[derive(Clone, Debug)]
pub enum Solver {
    Http01,
    Dns01,
}

/// One of Let's Encrypt's servers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Acme {
    Production,
    Staging,
}

/// Serialises as cert-manager's settings for that provider, which TenantGateway shares.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Provider {
    Cloudflare {
        api_token_secret_ref: SecretKey,
    },
    /// Without a Secret, cert-manager uses its ambient credentials.
    Route53 {
        region: Str,
        #[serde(rename = "accessKeyID", skip_serializing_if = "Option::is_none")]
        access_key_id: Option<Str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        secret_access_key_secret_ref: Option<SecretKey>,
    },
    DigitalOcean {
        token_secret_ref: SecretKey,
    },
    Rfc2136 {
        nameserver: Str,
        tsig_key_name: Str,
        tsig_algorithm: Str,
        tsig_secret_secret_ref: SecretKey,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct SecretKey {
    name: Str,
    key: Str,
}

impl Certificates {
    pub(super) fn read(settings: &Settings, own: &OwnValues, drafts: &mut Vec<Draft>) -> Self {
        let reader = || Reader { settings, errors: Vec::new() };
        let stated = settings.get(Key::WildcardSecret);
        let mut of_name = reader();
        let wildcard = of_name.secret_name(Key::WildcardSecret);
        let names_provider = if settings.get(Key::Provider).is_stated { Key::Provider } else { Key::Solver };
        Self {
            withdraws_replicas: stated.is_stated && wildcard.is_none(),
            wildcard: wildcard.map(|_| WildcardSecret { name: stated.text.clone(), errors: of_name.errors }),
            issuer: own
                .issuer
                .clone()
                .and_then(|issuer| issuer.into_ref(OWN_KEY, settings.own.get("issuerRef").blame(), drafts)),
            acme_email: own.acme_email.as_ref().map(|address| address.0.value.clone()),
            spec: own.certificate_spec.0.clone(),
            solver: reader().finish(Reader::solver),
            provider: reader().finish(Reader::provider),
            acme: reader().finish(Reader::acme),
            provider_at: settings.get(names_provider).text.at,
        }
    }

    pub fn wildcard_name(&self) -> Option<&str> {
        self.wildcard.as_ref().map(|secret| secret.name.value.as_str())
    }
}

impl Acme {
    pub const ALL: [Self; 2] = [Self::Production, Self::Staging];
    pub fn name(self) -> &'static str {
        match self {
            Self::Production => "letsencrypt-prod",
            Self::Staging => "letsencrypt-stage",
        }
    }

    /// The one that has this address.
    pub fn at(url: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|one| one.server() == url)
    }

    pub fn server(self) -> &'static str {
        match self {
            Self::Production => "https://acme-v02.api.letsencrypt.org/directory",
            Self::Staging => "https://acme-staging-v02.api.letsencrypt.org/directory",
        }
    }
}

impl Provider {
    /// The Secret that holds its credentials, in the Issuer's namespace.
    pub fn secret(&self) -> Option<&str> {
        let key = match self {
            Self::Cloudflare { api_token_secret_ref: key }
            | Self::DigitalOcean { token_secret_ref: key }
            | Self::Rfc2136 { tsig_secret_secret_ref: key, .. } => key,
            Self::Route53 { secret_access_key_secret_ref: key, .. } => key.as_ref()?,
        };
        Some(&key.name)
    }

    /// The providers' Secrets that need not be named in the values.
    pub fn default_secrets() -> [&'static str; 2] {
        [Key::CloudflareSecret, Key::DigitalOceanSecret].map(Key::default)
    }
    pub fn name(&self) -> &'static str {
        match self {
            Self::Cloudflare { .. } => "cloudflare",
            Self::Route53 { .. } => "route53",
            Self::DigitalOcean { .. } => "digitalocean",
            Self::Rfc2136 { .. } => "rfc2136",
        }
    }
}

const TSIG_ALGORITHMS: [&str; 4] = ["HMACMD5", "HMACSHA1", "HMACSHA256", "HMACSHA512"];

fn is_nameserver(text: &str) -> bool {
    let (is_host, port) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (!address.is_empty(), rest),
        None => (!text.starts_with([':', '[']), text.find(':').map_or("", |colon| &text[colon..])),
    };
    is_host && (port.is_empty() || port.strip_prefix(':').is_some_and(|port| !port.contains([':', '[', ']'])))
}

/// Reads on after an error, so that all of them are reported at once.
struct Reader<'a> {
    settings: &'a Settings,
    errors: Vec<Draft>,
}

impl Reader<'_> {
    fn finish<T>(mut self, read: fn(&mut Self) -> Option<T>) -> IfNeeded<T> {
        read(&mut self).filter(|_| self.errors.is_empty()).ok_or(self.errors)
    }

    fn solver(&mut self) -> Option<Solver> {
        let name = self.one_of(Key::Solver, &["http01", "dns01"], Code::UnsupportedSolver)?;
        Some(if name == "dns01" { Solver::Dns01 } else { Solver::Http01 })
    }

    fn acme(&mut self) -> Option<Acme> {
        let name = self.one_of(Key::Issuer, &Acme::ALL.map(Acme::name), Code::UnsupportedIssuer)?;
        Acme::ALL.into_iter().find(|acme| acme.name() == name)
    }

    fn provider(&mut self) -> Option<Provider> {
        let providers = ["cloudflare", "route53", "digitalocean", "rfc2136"];
        Some(match self.one_of(Key::Provider, &providers, Code::UnsupportedDns01Provider)? {
            "cloudflare" => Provider::Cloudflare {
                api_token_secret_ref: self.secret(Key::CloudflareSecret, Key::CloudflareEntry)?,
            },
            "digitalocean" => Provider::DigitalOcean {
                token_secret_ref: self.secret(Key::DigitalOceanSecret, Key::DigitalOceanEntry)?,
            },
            "route53" => {
                self.require(&[Key::Route53Region]);
                let access_key_id = self.text(Key::Route53KeyId);
                let secret_access_key_secret_ref = self.secret(Key::Route53Secret, Key::Route53Entry);
                let region = self.text(Key::Route53Region)?;
                Provider::Route53 { region, access_key_id, secret_access_key_secret_ref }
            }
            _ => {
                self.require(&[Key::Rfc2136Nameserver, Key::Rfc2136KeyName, Key::Rfc2136Secret]);
                let [nameserver, key_name, algorithm] =
                    [Key::Rfc2136Nameserver, Key::Rfc2136KeyName, Key::Rfc2136Algorithm]
                        .map(|key| self.text(key));
                let help = "write host or host:port, and an IPv6 address in brackets";
                self.check(Key::Rfc2136Nameserver, is_nameserver, help);
                let is_algorithm =
                    |name: &str| TSIG_ALGORITHMS.iter().any(|known| known.eq_ignore_ascii_case(name));
                let help = format!("write one of {}", join(TSIG_ALGORITHMS));
                self.check(Key::Rfc2136Algorithm, is_algorithm, help);
                let tsig_secret_secret_ref = self.secret(Key::Rfc2136Secret, Key::Rfc2136Entry)?;
                Provider::Rfc2136 {
                    nameserver: nameserver?,
                    tsig_key_name: key_name?,
                    tsig_algorithm: algorithm?,
                    tsig_secret_secret_ref,
                }
            }
        })
    }

    /// None if it is empty or of the wrong type.
    fn text(&mut self, key: Key) -> Option<Str> {
        let setting = self.settings.get(key);
        self.errors.extend(setting.error.clone());
        Some(setting.text.value.clone()).filter(|text| !text.is_empty())
    }

    fn one_of(&mut self, key: Key, supported: &[&'static str], code: Code) -> Option<&'static str> {
        let text = self.text(key)?;
        let found = supported.iter().copied().find(|name| *name == text);
        if found.is_none() {
            let setting = self.settings.get(key);
            let message = format!("{} is {}; supported: {}", setting.path, quote(&text), join(supported));
            self.errors.push(Draft::new(code, setting.text.at, message));
        }
        found
    }

    fn require(&mut self, keys: &[Key]) {
        let provider = &self.settings.get(Key::Provider).text;
        for key in keys.iter().filter(|&&key| {
            self.settings.text(key).trim().is_empty() && self.settings.get(key).error.is_none()
        }) {
            let message = format!("the DNS provider {} needs {}", provider.value, key.platform());
            let help = format!("set it, or _cluster.{}", key.channel().unwrap_or_default());
            self.errors.push(Draft::new(Code::Dns01SettingMissing, provider.at, message).help(help));
        }
    }

    /// Refuses what cert-manager's webhook would.
    fn check(&mut self, key: Key, is_valid: impl Fn(&str) -> bool, help: impl Into<Cow<'static, str>>) {
        if let Some(text) =
            self.settings.stated(key).filter(|text| !text.value.trim().is_empty() && !is_valid(&text.value))
        {
            let path = self.settings.get(key).path;
            let message = format!("{path} is {}, which cert-manager refuses", quote(&text.value));
            self.errors.push(Draft::new(Code::InvalidValue, text.at, message).help(help));
        }
    }

    fn secret_name(&mut self, key: Key) -> Option<Str> {
        self.valid(key, syntax::is_name, syntax::NAME_RULE)
    }

    fn secret(&mut self, name: Key, key: Key) -> Option<SecretKey> {
        let is_data_key = |key: &str| {
            key.len() <= 253 && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
        };
        let name = self.secret_name(name)?;
        Some(SecretKey {
            name,
            key: self.valid(key, is_data_key, "name an entry of the Secret: letters, digits, -, _ and .")?,
        })
    }

    /// The value stays out of the message: people paste the secret itself into a `secretKey`.
    fn valid(&mut self, key: Key, is_valid: impl Fn(&str) -> bool, rule: &'static str) -> Option<Str> {
        let text = self.text(key)?;
        if !is_valid(&text) {
            let setting = self.settings.get(key);
            let (shown, at) = match setting.path.to_lowercase().ends_with("key") || text.contains('\n') {
                true => ("its value".into(), setting.text.at.hidden()),
                false => (quote(&text), setting.text.at),
            };
            self.errors.push(
                Draft::new(Code::InvalidName, at, format!("{}: {shown} is not a valid name", setting.path))
                    .help(rule),
            );
        }
        Some(text)
    }
}

//! The certificate mode. Each mode validates only the values that it reads.

use serde::Serialize;

use crate::findings::{Code, Draft};
use crate::names;
use crate::text::{Str, join, quote};
use crate::values::{Key, Values};

#[derive(Clone, Debug)]
pub enum CertMode {
    Edge,
    ExistingSecret { secret: Str },
    Dns01 { acme: Acme, provider: Box<Provider> },
    Http01 { acme: Acme },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Acme {
    #[serde(rename = "letsencrypt-prod")]
    Production,
    #[serde(rename = "letsencrypt-stage")]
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

impl CertMode {
    /// The first match wins: an edge class, the operator's Secret, then the solver.
    pub fn derive(is_edge: bool, values: &Values) -> Result<Self, Vec<Draft>> {
        if is_edge {
            return Ok(Self::Edge);
        }
        let mut reader = Reader { values, faults: Vec::new() };
        let mode = match reader.secret_name(Key::WildcardSecret) {
            Some(secret) => Some(Self::ExistingSecret { secret }),
            None => reader.acme_mode(),
        };
        mode.filter(|_| reader.faults.is_empty()).ok_or(reader.faults)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Edge => "edge",
            Self::ExistingSecret { .. } => "existingSecret",
            Self::Dns01 { .. } => "dns01",
            Self::Http01 { .. } => "http01",
        }
    }

    pub fn acme(&self) -> Option<Acme> {
        match self {
            Self::Dns01 { acme, .. } | Self::Http01 { acme } => Some(*acme),
            Self::Edge | Self::ExistingSecret { .. } => None,
        }
    }

    pub fn is_edge(&self) -> bool {
        matches!(self, Self::Edge)
    }

    /// Whether one wildcard certificate serves every HTTPS listener.
    pub fn uses_wildcard(&self) -> bool {
        matches!(self, Self::Dns01 { .. } | Self::ExistingSecret { .. })
    }

    pub fn is_http01(&self) -> bool {
        matches!(self, Self::Http01 { .. })
    }
}

impl Acme {
    pub fn server(self) -> &'static str {
        match self {
            Self::Production => "https://acme-v02.api.letsencrypt.org/directory",
            Self::Staging => "https://acme-staging-v02.api.letsencrypt.org/directory",
        }
    }
}

impl Provider {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Cloudflare { .. } => "cloudflare",
            Self::Route53 { .. } => "route53",
            Self::DigitalOcean { .. } => "digitalocean",
            Self::Rfc2136 { .. } => "rfc2136",
        }
    }
}

/// Reads on after a fault, so that all of them are reported at once.
struct Reader<'a> {
    values: &'a Values,
    faults: Vec<Draft>,
}

impl Reader<'_> {
    fn acme_mode(&mut self) -> Option<CertMode> {
        let solver = self.one_of(Key::Solver, &["http01", "dns01"], Code::UnsupportedSolver);
        let provider = (solver == Some("dns01")).then(|| self.provider());
        let acme = match self.one_of(
            Key::Issuer,
            &["letsencrypt-prod", "letsencrypt-stage"],
            Code::UnsupportedIssuer,
        )? {
            "letsencrypt-prod" => Acme::Production,
            _ => Acme::Staging,
        };
        Some(match provider {
            Some(provider) => CertMode::Dns01 { acme, provider: provider?.into() },
            None => CertMode::Http01 { acme },
        })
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
                Provider::Route53 {
                    region: self.text(Key::Route53Region)?,
                    access_key_id,
                    secret_access_key_secret_ref,
                }
            }
            _ => {
                self.require(&[Key::Rfc2136Nameserver, Key::Rfc2136KeyName, Key::Rfc2136Secret]);
                let [nameserver, key_name, algorithm] =
                    [Key::Rfc2136Nameserver, Key::Rfc2136KeyName, Key::Rfc2136Algorithm]
                        .map(|key| self.text(key));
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
        let setting = self.values.get(key);
        self.faults.extend(setting.fault.clone());
        Some(setting.text.value.clone()).filter(|text| !text.is_empty())
    }

    fn one_of(&mut self, key: Key, supported: &[&'static str], code: Code) -> Option<&'static str> {
        let text = self.text(key)?;
        let found = supported.iter().copied().find(|name| *name == text);
        if found.is_none() {
            let setting = self.values.get(key);
            let message = format!("{} is {}; supported: {}", setting.path, quote(&text), join(supported));
            self.faults.push(Draft::new(code, setting.text.at, message));
        }
        found
    }

    fn require(&mut self, keys: &[Key]) {
        let provider = &self.values.get(Key::Provider).text;
        for key in keys
            .iter()
            .filter(|&&key| self.values.text(key).trim().is_empty() && self.values.get(key).fault.is_none())
        {
            let message = format!("the DNS provider {} needs {}", provider.value, key.platform());
            let help = format!("set it, or _cluster.{}", key.channel().unwrap_or_default());
            self.faults.push(Draft::new(Code::Dns01SettingMissing, provider.at, message).help(help));
        }
    }

    fn secret_name(&mut self, key: Key) -> Option<Str> {
        self.valid(key, names::is_name, names::NAME_RULE)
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
            let setting = self.values.get(key);
            let (shown, at) = match setting.path.to_lowercase().ends_with("key") || text.contains('\n') {
                true => ("its value".into(), setting.text.at.hidden()),
                false => (quote(&text), setting.text.at),
            };
            self.faults.push(
                Draft::new(Code::InvalidName, at, format!("{}: {shown} is not a valid name", setting.path))
                    .help(rule),
            );
        }
        Some(text)
    }
}

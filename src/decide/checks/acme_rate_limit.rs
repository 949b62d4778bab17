//! A first install that would order more than Let's Encrypt allows at once.

use std::collections::BTreeMap;

use crate::decide::{Context, Decision, Design};
use crate::findings::{Code, Draft, Scope};
use crate::platform::Acme;
use crate::yaml::Loc;

/// For one registered domain, such as `example.org`.
const CERTIFICATES_A_WEEK: usize = 50;
/// From one IP address.
const ACCOUNTS_IN_THREE_HOURS: usize = 10;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let uses_production =
        |design: &&Design| design.own_issuer().is_some_and(|issuer| issuer.acme == Acme::Production);
    let designs: Vec<&Design> = decision.designs().filter(uses_production).collect();
    let scope = Scope::Everyone.if_in_output(cx.cluster.requests.renders_anything());
    let found = too_many_certificates(cx, decision).into_iter().chain(too_many_accounts(&designs));
    drafts.extend(found.map(|draft| draft.stops(scope.clone())));
}

fn too_many_certificates(cx: Context, decision: &Decision) -> Vec<Draft> {
    // For each registered domain, how many Certificates it has, and where the first is asked for.
    let mut by_domain: BTreeMap<&str, (usize, Loc)> = BTreeMap::new();
    for design in decision.designs() {
        let ordered = design.certificates_from_lets_encrypt(cx).into_iter();
        for (certificate, _) in ordered.filter(|(_, issuer)| issuer.server == Acme::Production) {
            let mut domains: Vec<&str> =
                certificate.dns_names.iter().filter_map(|name| psl::domain_str(name.as_str())).collect();
            domains.sort_unstable();
            domains.dedup();
            for domain in domains {
                let (count, _) = by_domain.entry(domain).or_insert((0, design.request.at()));
                *count += 1;
            }
        }
    }
    let warning = |(domain, (count, at)): (&str, (usize, Loc))| {
        let root =
            cx.platform.publishing.host.as_ref().filter(|root| psl::domain_str(&root.value) == Some(domain));
        let message = format!(
            "{count} production Certificates lie under {domain}, and Let's Encrypt issues \
             {CERTIFICATES_A_WEEK} a week"
        );
        Draft::new(Code::AcmeRateLimit, root.map_or(at, |root| root.at), message).subject(domain.into())
    };
    by_domain.into_iter().filter(|(_, (count, _))| *count > CERTIFICATES_A_WEEK).map(warning).collect()
}

fn too_many_accounts(designs: &[&Design]) -> Option<Draft> {
    let first_too_many = designs.get(ACCOUNTS_IN_THREE_HOURS)?;
    let message = format!(
        "{} Issuers each need an account, and Let's Encrypt opens {ACCOUNTS_IN_THREE_HOURS} in 3 hours for one \
         address",
        designs.len()
    );
    Some(Draft::new(Code::AcmeRateLimit, first_too_many.request.at(), message).subject("accounts".into()))
}

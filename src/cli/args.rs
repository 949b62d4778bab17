//! The command line. Help, the man page and completions all come from here.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::repository_options::{REPOSITORIES, RepositoryOptions, parse_time};
use crate::cluster::PolicyAction;
use crate::decide::Emit;
use crate::fields::Form;
use crate::findings::{Code, Denial, Leniency};

// The headings in `--help`, for the options that only some users need.
const RUNNING_SITES: &str = "For sites that run now";
const FINDINGS: &str = "To make findings stricter or milder";
const COZYSTACK: &str = "For Cozystack";

/// Write each team's Gateway, certificates and redirect from one values file, and check changes before you apply them
///
/// Without a command, it does the same as `render` from stdin to stdout. That is how Helm runs it.
#[derive(Parser)]
#[command(
    name = "tenantgate",
    version,
    args_conflicts_with_subcommands = true,
    max_term_width = 100,
    after_help = "\
Examples:
  tenantgate check manifests/
  tenantgate snapshot | tenantgate init --from - > values.yaml
  tenantgate init --host corp.example --class traefik --tenant team-a > values.yaml
  helm upgrade --install platform charts/platform -f values.yaml --post-renderer tenantgate

@FILE stands for the options in that file, one on each line.

Exit status: 0 success, 1 refused, 2 wrong usage or unreadable input"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub render: RenderOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write the tenants' Gateways, certificates and redirects, or refuse and say why
    #[command(after_help = "\
Examples:
  tenantgate render -f values.yaml --output-dir gateways apps/
  tenantgate render -f values.yaml --output-dir gateways --state snapshot.yaml
  tenantgate render -f values.yaml --tenant team-a apps/")]
    Render {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        options: RenderOptions,
    },
    /// Print a values file to start from: for a new platform, or for the Gateways and Ingresses that you have
    #[command(after_help = "\
Examples:
  tenantgate init --host corp.example --class traefik --tenant team-a --tenant team-b
  tenantgate snapshot | tenantgate init --from - > values.yaml
  tenantgate init --from clusters/prod --expand > values.yaml")]
    Init(InitOptions),
    /// Print the JSON Schema of the values
    #[command(after_help = "Examples:\n  tenantgate schema > values.schema.json")]
    Schema,
    /// Print the values as they are after merging, with their defaults
    #[command(after_help = "\
Examples:
  tenantgate values -f values.yaml
  tenantgate values -f values.yaml --set gateway.className=envoy")]
    Values(ValuesOptions),
    /// List what is wrong with Gateways, routes, certificates and values
    #[command(after_help = "\
Examples:
  tenantgate check manifests/
  tenantgate check --expand clusters/prod -o sarif
  tenantgate snapshot | tenantgate check -f values.yaml --state -

The exit status is 1 if a request would fail, reach the wrong route, or be exposed.")]
    Check {
        #[command(flatten)]
        report: ReportOptions,
        /// Format of the report
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: CheckFormat,
    },
    /// Show which Gateway, listener and certificate each tenant and route gets, and why
    #[command(after_help = "\
Examples:
  tenantgate explain manifests/
  tenantgate explain manifests/ --host shop.example.org
  tenantgate explain -f values.yaml --tenant team-a apps/")]
    Explain {
        #[command(flatten)]
        report: ReportOptions,
        /// Trace one hostname to its listener, certificate and route
        #[arg(long, value_name = "NAME")]
        host: Option<String>,
        /// Format of the report
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: ExplainFormat,
    },
    /// Show what a change would create, delete and break
    #[command(after_help = "\
Examples:
  tenantgate plan -f values.yaml --base main --expand clusters/prod
  tenantgate plan -f values.yaml --to-set gateway.className=envoy apps/
  tenantgate plan -f values.yaml --state snapshot.yaml --to change.yaml")]
    Plan {
        #[command(flatten)]
        change: ChangeOptions,
        #[command(flatten)]
        report: ReportOptions,
        /// Format of the report
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: Format,
    },
    /// Print what Flux or Argo CD would apply from a repository, with kustomizations built and charts rendered
    #[command(after_help = "\
Examples:
  tenantgate expand clusters/prod
  tenantgate expand --pull ghcr.io --chart-cache .charts --var DOMAIN=example.org clusters/prod
  tenantgate expand --chart shop=vendor/shop apps/")]
    Expand(ExpandOptions),
    /// Print admission policies, with which the API server keeps each tenant to its classes and hostnames
    #[command(after_help = "\
Examples:
  tenantgate policy -f values.yaml --action Warn | kubectl apply -f -
  tenantgate policy -f values.yaml > policy.yaml")]
    Policy {
        #[command(flatten)]
        values: ValuesOptions,
        /// What the API server does with a request that breaks a rule: Deny, Warn or Audit
        #[arg(long, value_name = "ACTION", default_value = "Deny", value_parser = PolicyAction::parse)]
        action: PolicyAction,
    },
    /// Turn a render into patches for a Flux HelmRelease's `postRenderers`
    #[command(after_help = "\
Examples:
  helm template acme CHART | tenantgate flux -f values.yaml -n tenant-acme
  helm template acme CHART -n tenant-acme | tenantgate flux --release hr.yaml
  tenantgate flux --release hr.yaml --check rendered.yaml")]
    Flux(FluxOptions),
    /// List a cluster's Gateways, routes and certificates with kubectl, for --state; it holds no keys
    #[command(after_help = "\
Examples:
  tenantgate snapshot > snapshot.yaml
  tenantgate snapshot --context staging > staging.yaml")]
    Snapshot(ClusterOptions),
    /// Register with Helm 4, which runs post-renderers only as plugins
    #[command(
        subcommand,
        after_help = "\
Examples:
  tenantgate plugin install
  tenantgate plugin uninstall"
    )]
    Plugin(PluginCommand),
    /// List the finding codes, or explain one
    #[command(after_help = "\
Examples:
  tenantgate rules
  tenantgate rules class-not-selectable")]
    Rules {
        /// The code to explain
        code: Option<Code>,
        /// Format of the list
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: Format,
    },
    /// Print a shell's completion script
    #[command(after_help = "Examples:\n  source <(tenantgate completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Examples:\n  tenantgate man | man -l -")]
    Man,
}

#[derive(Subcommand)]
pub enum PluginCommand {
    /// Link this program into Helm 4's plugin folder
    #[command(
        after_help = "Examples:\n  tenantgate plugin install\n  HELM_PLUGINS=~/.helm4-plugins tenantgate plugin install"
    )]
    Install,
    /// Remove it from there
    #[command(after_help = "Examples:\n  tenantgate plugin uninstall")]
    Uninstall,
}

#[derive(Args, Default)]
pub struct Inputs {
    /// Manifests: files, folders or `-`. Without any, stdin is read unless it is a terminal
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// Skip the files and folders whose path or name matches this
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<glob::Pattern>,
}

#[derive(Args)]
pub struct ExpandOptions {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Namespace of the objects of Flux and Argo CD that state none
    #[arg(short, long, value_name = "NS")]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub repository: RepositoryOptions,
}

#[derive(Args)]
pub struct ValuesOptions {
    /// The platform's values; a later file wins, and any values within the input are ignored [env: TENANTGATE_VALUES]
    #[arg(short = 'f', long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// Set values on top, in Helm's syntax: a.b=c, a={x,y}
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

/// What every command that judges manifests takes.
#[derive(Args)]
pub struct JobOptions {
    #[command(flatten)]
    pub values: ValuesOptions,
    /// Namespace of objects that state none [env: TENANTGATE_NAMESPACE]
    #[arg(short, long, value_name = "NS")]
    pub namespace: Option<String>,
    /// What runs in the cluster now, usually a snapshot; it is read and never written [env: TENANTGATE_STATE]
    #[arg(long, value_name = "PATH", help_heading = RUNNING_SITES)]
    pub state: Vec<PathBuf>,
    /// Accept that this stops being served: a hostname, *.DOMAIN, a route as NAMESPACE/NAME, or *
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = RUNNING_SITES)]
    pub retire: Vec<String>,
    /// With =false, a served hostname gets its new certificate at once, and is down until that is issued
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = RUNNING_SITES)]
    pub wait_for_certificates: Option<bool>,
    /// Turn one warning, or all of them, into an error
    #[arg(long, value_name = "warnings|CODE", value_delimiter = ',', help_heading = FINDINGS)]
    pub deny: Vec<Denial>,
    /// Turn one error, or all that can be, into a warning
    #[arg(long, value_name = "all|CODE", value_delimiter = ',', help_heading = FINDINGS)]
    pub warn: Vec<Leniency>,
    /// Silence a finding
    #[arg(long, value_name = "CODE", value_delimiter = ',', help_heading = FINDINGS)]
    pub allow: Vec<Code>,
    /// Also write the errors and warnings to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// What to write for each Gateway; change it only where Cozystack's controller runs
    #[arg(long, value_name = "WHAT", default_value = "objects", help_heading = COZYSTACK)]
    pub emit: Emit,
}

#[derive(Args)]
pub struct InitOptions {
    /// The domain under which each tenant gets its own; required without --from
    #[arg(long, value_name = "DOMAIN", required_unless_present = "from")]
    pub host: Option<String>,
    /// The default GatewayClass; required without --from
    #[arg(long, value_name = "NAME", required_unless_present = "from")]
    pub class: Option<String>,
    /// Your ClusterIssuer; without it, each Gateway orders from Let's Encrypt
    #[arg(long, value_name = "NAME")]
    pub issuer: Option<String>,
    /// A tenant's namespace; repeat it for each
    #[arg(long = "tenant", value_name = "NS", conflicts_with = "from")]
    pub tenants: Vec<String>,
    /// Describe the Gateways and the Ingresses in these manifests, folders or snapshots; `-` is stdin
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub from: Vec<PathBuf>,
    /// Skip the files and folders whose path or name matches this
    #[arg(long, value_name = "GLOB", requires = "from")]
    pub exclude: Vec<glob::Pattern>,
    /// Namespace of objects that state none
    #[arg(short, long, value_name = "NS", requires = "from")]
    pub namespace: Option<String>,
    /// Read what Flux or Argo CD would apply from those paths, with your kustomize and helm
    #[arg(long, requires = "from", help_heading = REPOSITORIES)]
    pub expand: bool,
    #[command(flatten)]
    pub repository: RepositoryOptions,
}

#[derive(Args)]
pub struct RenderOptions {
    #[command(flatten)]
    pub job: JobOptions,
    /// Print only the Gateways, certificates and redirects of the tenant in this namespace
    #[arg(long, value_name = "NS")]
    pub tenant: Option<String>,
    /// Write DIR/<namespace>.yaml for each tenant that is not refused
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct ReportOptions {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub job: JobOptions,
    /// Read what Flux or Argo CD would apply from the input, with your kustomize and helm
    #[arg(long, help_heading = REPOSITORIES)]
    pub expand: bool,
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// Report only on the tenant in this namespace
    #[arg(long, value_name = "NS")]
    pub tenant: Option<String>,
    /// Print the report through this minijinja template, which sees the fields of `-o json`
    #[arg(long, value_name = "FILE")]
    pub template: Option<PathBuf>,
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct ChangeOptions {
    /// Compare with the same files at this git revision, or under this folder
    #[arg(long, value_name = "REF|DIR", conflicts_with_all = ["to", "to_set", "to_input", "moves"])]
    pub base: Option<std::ffi::OsString>,
    /// Try these values on top of the present ones
    #[arg(long, value_name = "FILE")]
    pub to: Vec<PathBuf>,
    /// Try a value on top of the present ones, in Helm's syntax
    #[arg(long, value_name = "KEY=VALUE")]
    pub to_set: Vec<String>,
    /// Try these objects; each replaces the one with the same kind, namespace and name
    #[arg(long, value_name = "FILE")]
    pub to_input: Vec<PathBuf>,
    /// Try another class for the tenant in NS; `NS=` tries the default class
    #[arg(long = "move", value_name = "NS=CLASS", value_parser = parse_move)]
    pub moves: Vec<(String, String)>,
}

fn parse_move(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(namespace, class)| (namespace.into(), class.into())).ok_or("write NS=CLASS")
}

#[derive(Args)]
pub struct FluxOptions {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub job: JobOptions,
    /// Write the patches into this HelmRelease file, and take the namespace from it
    #[arg(long, value_name = "FILE")]
    pub release: Option<PathBuf>,
    /// Which HelmRelease, if the file holds several
    #[arg(long, value_name = "NAME", requires = "release")]
    pub release_name: Option<String>,
    /// Write nothing; if the patches in the file are out of date, print a diff and exit 1
    #[arg(long, requires = "release")]
    pub check: bool,
}

#[derive(Args)]
pub struct ClusterOptions {
    /// The kubeconfig context to use
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    /// The kubeconfig file to use
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// Fail if the whole snapshot takes longer, such as 30s or 2m; a bare number is seconds
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_time)]
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    Markdown,
    Sarif,
    Github,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExplainFormat {
    Text,
    Json,
    Markdown,
    Mermaid,
}

//! The command line. Help, the man page and completions all come from here.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::repository_options::{RepositoryOptions, parse_time};
use crate::cluster::PolicyAction;
use crate::decide::Emit;
use crate::fields::Form;
use crate::findings::{Code, Denial};

/// Enforce a GatewayClass allowlist, and derive each tenant's Gateway, Issuer, Certificates and redirect
///
/// Without a command it is a filter from stdin to stdout, the same as `render`.
#[derive(Parser)]
#[command(
    name = "tenantgate",
    version,
    args_conflicts_with_subcommands = true,
    max_term_width = 100,
    after_help = "\
Examples:
  helm template acme CHART -n tenant-acme --post-renderer tenantgate
  helm template acme CHART | tenantgate -f values.yaml -n tenant-acme
  tenantgate check -f values.yaml tenants/

Exit status: 0 fine, 1 refused, 2 wrong usage or unreadable input"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub render: RenderOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Rewrite manifests, or refuse and say why
    #[command(after_help = "\
Examples:
  tenantgate render -f values.yaml tenants/
  tenantgate render -f values.yaml --state snapshot.yaml tenant.yaml
  tenantgate render -f values.yaml --output-dir rendered/ tenants/")]
    Render {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        options: RenderOptions,
    },
    /// Print a values file to start from: for a new platform, or for the Gateways that you have
    #[command(after_help = "\
Examples:
  tenantgate init --host corp.example --class traefik --tenant team-a --tenant team-b
  tenantgate snapshot | tenantgate init --from - > values.yaml
  tenantgate init --from clusters/prod --expand > values.yaml")]
    Init(InitOptions),
    /// Print the JSON Schema of the values
    #[command(after_help = "Examples:\n  tenantgate schema > values.schema.json")]
    Schema,
    /// Print the resolved `_cluster:` channel, and the `tenantgate:` values
    #[command(after_help = "\
Examples:
  tenantgate values -f values.yaml
  tenantgate values -f values.yaml --set gateway.className=envoy")]
    Values(ValuesOptions),
    /// Report what a render would refuse, and what the cluster would hide
    #[command(after_help = "\
Examples:
  tenantgate check -f values.yaml tenants/ apps/
  tenantgate check -f values.yaml --deny warnings -o sarif tenants/
  tenantgate snapshot | tenantgate check -f values.yaml --state -")]
    Check {
        #[command(flatten)]
        report: ReportOptions,
        /// Format of the report
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: CheckFormat,
    },
    /// Show what each tenant and route lands on, and why
    #[command(after_help = "\
Examples:
  tenantgate explain -f values.yaml tenants/
  tenantgate explain -f values.yaml --tenant tenant-acme tenants/ apps/
  tenantgate explain -f values.yaml --host shop.example.org tenants/ apps/")]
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
    /// Show what a change of values, tenants or class would do
    #[command(after_help = "\
Examples:
  tenantgate plan -f values.yaml --base main --expand clusters/prod
  tenantgate plan -f values.yaml --to-set gateway.className=envoy tenants/
  tenantgate plan -f values.yaml --move tenant-acme=edge-tunnel tenants/")]
    Plan {
        #[command(flatten)]
        report: ReportOptions,
        #[command(flatten)]
        change: ChangeOptions,
        /// Format of the report
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: Format,
    },
    /// Print what Flux would apply from a repository, with Kustomizations built and HelmReleases rendered
    #[command(after_help = "\
Examples:
  tenantgate expand clusters/prod
  tenantgate expand --pull ghcr.io --chart-cache .charts --var DOMAIN=example.org clusters/prod
  tenantgate expand --chart shop=vendor/shop apps/")]
    Expand(ExpandOptions),
    /// Print admission policies that hold the class and hostname rules against whatever skips the filter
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
    /// Compile a render into a HelmRelease's `postRenderers` entry
    #[command(after_help = "\
Examples:
  helm template acme CHART | tenantgate flux -f values.yaml -n tenant-acme
  helm template acme CHART -n tenant-acme | tenantgate flux --release hr.yaml
  tenantgate flux --release hr.yaml --check rendered.yaml")]
    Flux(FluxOptions),
    /// Print the facts of a live cluster, as input for the other commands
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
    /// Files, folders (*.yaml, *.yml, *.json) or `-`; stdin if there is none
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// Leave out of folders what this matches, by its path or its name
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<glob::Pattern>,
}

#[derive(Args)]
pub struct ExpandOptions {
    #[command(flatten)]
    pub inputs: Inputs,
    /// Namespace of Flux's objects that state none
    #[arg(short, long, value_name = "NS")]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub repository: RepositoryOptions,
}

#[derive(Args)]
pub struct ValuesOptions {
    /// Platform values; later files win, and values in the input are ignored [env: TENANTGATE_VALUES]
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
    /// More objects to read and never write, such as a snapshot [env: TENANTGATE_STATE]
    #[arg(long, value_name = "PATH")]
    pub state: Vec<PathBuf>,
    /// Keep each served name on its live listener until its new certificate is issued; needs --state
    #[arg(long)]
    pub wait_for_certificates: bool,
    /// Which objects a request becomes
    #[arg(long, value_name = "WHAT", default_value = "objects")]
    pub emit: EmitOption,
    /// Make a warning fatal, or all of them
    #[arg(long, value_name = "warnings|CODE", value_delimiter = ',')]
    pub deny: Vec<Denial>,
    /// Silence a warning
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub allow: Vec<Code>,
    /// Also write the findings there as JSON, on success and on refusal
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum EmitOption {
    /// The Gateway, Issuer, Certificates and redirect
    Objects,
    /// Only the TenantGateway, where Cozystack's controller makes the rest
    TenantGateway,
    /// Both
    All,
}

impl From<EmitOption> for Emit {
    fn from(option: EmitOption) -> Self {
        match option {
            EmitOption::Objects => Self::Objects,
            EmitOption::TenantGateway => Self::TenantGateway,
            EmitOption::All => Self::All,
        }
    }
}

#[derive(Args)]
pub struct InitOptions {
    /// The domain under which each tenant gets its own
    #[arg(long, value_name = "DOMAIN", required_unless_present = "from")]
    pub host: Option<String>,
    /// The default GatewayClass
    #[arg(long, value_name = "NAME", required_unless_present = "from")]
    pub class: Option<String>,
    /// The ClusterIssuer of derived certificates; without it, each Gateway orders from Let's Encrypt
    #[arg(long, value_name = "NAME")]
    pub issuer: Option<String>,
    /// A tenant's namespace; repeat it for each
    #[arg(long = "tenant", value_name = "NS", conflicts_with = "from")]
    pub tenants: Vec<String>,
    /// Describe the Gateways in these manifests, folders or snapshots; `-` is stdin
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub from: Vec<PathBuf>,
    /// Skip the files and folders whose path or name matches this
    #[arg(long, value_name = "GLOB", requires = "from")]
    pub exclude: Vec<glob::Pattern>,
    /// Namespace of objects that state none
    #[arg(short, long, value_name = "NS", requires = "from")]
    pub namespace: Option<String>,
    /// Read what Flux would apply from those paths, with your kustomize and helm
    #[arg(long, requires = "from")]
    pub expand: bool,
    #[command(flatten)]
    pub repository: RepositoryOptions,
}

#[derive(Args)]
pub struct RenderOptions {
    #[command(flatten)]
    pub job: JobOptions,
    /// Judge and print only the derived objects of the tenant in this namespace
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
    /// Read what Flux would apply from the input, with your kustomize and helm
    #[arg(long)]
    pub expand: bool,
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// Report only on the tenant in this namespace
    #[arg(long, value_name = "NS")]
    pub tenant: Option<String>,
    /// Render the JSON form through this minijinja template
    #[arg(long, value_name = "FILE")]
    pub template: Option<PathBuf>,
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct ChangeOptions {
    /// Compare with the same command line read at this git revision, or under this folder
    #[arg(long, value_name = "REF|DIR", conflicts_with_all = ["to", "to_set", "to_input", "moves"])]
    pub base: Option<std::ffi::OsString>,
    /// Values to lay over the present ones
    #[arg(long, value_name = "FILE")]
    pub to: Vec<PathBuf>,
    /// Values to set on top of those
    #[arg(long, value_name = "KEY=VALUE")]
    pub to_set: Vec<String>,
    /// Objects to lay over the input, by kind, namespace and name
    #[arg(long, value_name = "FILE")]
    pub to_input: Vec<PathBuf>,
    /// Let a tenant ask for another class; `NS=` asks for the default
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
    /// Update our entry in this HelmRelease file, and take the namespace from it
    #[arg(long, value_name = "FILE")]
    pub release: Option<PathBuf>,
    /// Which HelmRelease, if the file holds several
    #[arg(long, value_name = "NAME", requires = "release")]
    pub release_name: Option<String>,
    /// Write nothing; exit 1 with a diff if the entry is stale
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
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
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

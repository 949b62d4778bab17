//! Arguments, files and the exit status. No rules.

mod args;
mod command_line;
mod console;
mod earlier_side;
mod expand;
mod flux;
mod folder;
mod init;
mod kubectl;
mod load;
mod plugin;
mod render;
mod report_file;
mod reports;
mod repository_options;

use std::ffi::OsString;
use std::io::{self, BufWriter};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};

use self::args::{Cli, Command, Inputs, PluginCommand};
use self::console::{Console, Status};
use self::report_file::{remove_stale_report, with_fresh_report};
use crate::platform;
use crate::report::formats;
use crate::report::mask::Mask;
use crate::targets::helm_plugin::ENTRY_ARGUMENT;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == ENTRY_ARGUMENT) {
        arguments.remove(1);
        return plugin::serve(arguments).into();
    }
    let command = parse(&arguments).unwrap_or_else(|error| with_hint(error).exit());
    let (out_terminal, err_terminal) = (console::terminal(io::stdout()), console::terminal(io::stderr()));
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut console = Console {
        out: &mut out,
        err: &mut io::stderr(),
        out_terminal,
        err_terminal,
        mask: Mask::default(),
        is_verbose: false,
    };
    let result = with_fresh_report(command, |command| run(command, &mut console));
    if result.as_ref().is_err_and(|error| error.is::<load::NoInput>()) {
        let mut cli = Cli::command();
        cli.build();
        let named = arguments.get(1).and_then(|name| cli.find_subcommand(name)).cloned();
        // There is nobody to tell if even this fails.
        let _ = named.unwrap_or(cli).print_help();
        return Status::Failed.into();
    }
    console.conclude(result).into()
}

/// Runs a command line within a fuzzer's process, and drops what it prints.
#[cfg(fuzzing)]
pub fn run_silently(arguments: &[OsString]) {
    let (out_terminal, err_terminal) = (formats::Terminal::NONE, formats::Terminal::NONE);
    let (out, err) = (&mut io::sink(), &mut io::sink());
    let mut console =
        Console { out, err, out_terminal, err_terminal, mask: Mask::default(), is_verbose: true };
    if let Ok(command) = parse(arguments) {
        let result = run(command, &mut console);
        console.conclude(result);
    }
}

/// Without a command, a path is taken for the name of one. The error then says how to pass that path.
fn with_hint(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
        && Path::new(word).exists()
    {
        let hint = "to read a file or a folder, name a command first, such as `render` or `check`";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![hint.into()]));
    }
    error
}

fn parse(arguments: &[OsString]) -> Result<Command, clap::Error> {
    let unreadable = |error: anyhow::Error| clap::Error::raw(ErrorKind::Io, format!("{error:#}\n"));
    let arguments = &command_line::with_files_read(arguments.to_vec()).map_err(unreadable)?;
    let cli = Cli::try_parse_from(arguments).inspect_err(|error| {
        // `--help` comes as an error too.
        if error.use_stderr() {
            remove_stale_report(arguments);
        }
    })?;
    Ok(cli.command.unwrap_or(Command::Render { inputs: Inputs::default(), options: cli.render }))
}

fn run(command: Command, console: &mut Console) -> Result<Status> {
    match command {
        Command::Render { inputs, options } => render::render(&inputs, &options, console),
        Command::Init(options) => init::init(options, console),
        Command::Schema => console.show(formats::json(&platform::schema())?).map(|()| Status::Fine),
        Command::Values(options) => reports::values(&options, console),
        Command::Check { report, output } => reports::check(&report, output, console),
        Command::Explain { report, host, output } => {
            reports::explain(&report, host.as_deref(), output, console)
        }
        Command::Plan { report, change, output } => reports::plan(&report, &change, output, console),
        Command::Expand(options) => expand::expand(&options, console),
        Command::Rules { code, output } => reports::rules(code, output, console),
        Command::Policy { values, action } => reports::policy(&values, action, console),
        Command::Flux(options) => flux::flux(&options, console),
        Command::Snapshot(options) => kubectl::snapshot(&options, console),
        Command::Plugin(PluginCommand::Install) => plugin::install(console),
        Command::Plugin(PluginCommand::Uninstall) => plugin::uninstall(console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tenantgate", &mut script);
            console.show(&script).map(|()| Status::Fine)
        }
        Command::Man => console.show(&manual()?).map(|()| Status::Fine),
    }
}

/// One page for all commands, since it is printed and not installed as a set.
fn manual() -> io::Result<Vec<u8>> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let mut page = Vec::new();
    clap_mangen::Man::new(cli.clone()).render(&mut page)?;
    for command in cli.get_subcommands() {
        let man = clap_mangen::Man::new(command.clone());
        let mut body = Vec::new();
        man.render_synopsis_section(&mut body)?;
        man.render_options_section(&mut body)?;
        man.render_extra_section(&mut body)?;
        let body = String::from_utf8_lossy(&body).replace("\n.SH ", "\n.SS ");
        page.extend(format!(".SH \"TENANTGATE {}\"\n{body}", command.get_name().to_uppercase()).bytes());
    }
    Ok(page)
}

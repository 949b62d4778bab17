//! The `tenantgate` command.

fn main() -> std::process::ExitCode {
    tenantgate::run_command_line()
}

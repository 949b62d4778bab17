//! `init`: values for a new platform, or with `--from` for the Gateways that exist.

use anyhow::{Result, bail};

use super::args::{InitOptions, Inputs};
use super::console::{Console, Status};
use super::load::Loader;
use crate::init::{Choices, describe, starter};
use crate::pipeline::Job;
use crate::repository::Use;

pub fn init(options: InitOptions, console: &mut Console) -> Result<Status> {
    let choices =
        Choices::read(options.host.as_deref(), options.class.as_deref(), options.issuer.as_deref())?;
    let inputs = Inputs { paths: options.from, exclude: options.exclude };
    let mut loader =
        Loader::for_repository(&options.repository, options.expand.then_some(Use::Report), &inputs, console)?;
    if inputs.paths.is_empty() {
        if !options.repository.variables.is_empty() {
            bail!("--var has no effect without --from");
        }
        return console.show(starter(&choices, &options.tenants)?).map(|()| Status::Fine);
    }
    let mut job = Job { namespace: options.namespace, ..Job::new() };
    loader.inputs(&mut job, &inputs, false, console)?;
    let description = describe(&job, &choices)?;
    console.findings(description.errors.iter());
    console.unread(&description.unread);
    match description.values {
        Some(values) => {
            // The values are meant for git, where a Secret's value must not end up unnoticed.
            let masked = console.mask.applied_to(&values);
            console.deliver(|out| out.write_all(masked.as_ref().unwrap_or(&values).as_bytes()))?;
            if masked.is_some() {
                console.note(
                    "error: the values have MASKED-… in place of what came from a Secret; fill that in, or pass it with --var",
                );
                return Ok(Status::Refused);
            }
        }
        None if description.errors.is_empty() => {
            bail!(
                "no Gateway and no Ingress was found; to start a new platform, run init with --host and --class, and without --from"
            )
        }
        None => {}
    }
    Ok(Status::of(&description.errors))
}

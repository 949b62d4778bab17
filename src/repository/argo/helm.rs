//! A source that is a chart, with its `helm` options.

use std::path::{Path, PathBuf};

use super::application::Source;
use super::repositories::fixed_folder;
use crate::pipeline::Cause;
use crate::platform::Typing;
use crate::repository::helm::{Chart, ChartPlace, ChartSource, Layer, Release, RemoteChart, Values};
use crate::repository::manifest::{is_true, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::{Entry, Folder, clamped, matcher};
use crate::repository::tree::normal;
use crate::repository::unit::Build;
use crate::repository::values::read_values;
use crate::repository::walk::CHART;
use crate::text::quote;
use crate::yaml::Node;

pub fn build(source: &mut Source) -> Result<Build, Obstacle> {
    let (chart, options) = (ChartSource::from(place(source)?), source.spec.get("helm").clone());
    source.uses.extend(chart.identity());
    let (application, destination) = (source.application, source.application.namespace());
    let name = stated(&options, "releaseName").unwrap_or(application.object.name());
    let namespace = stated(&options, "namespace")
        .or(Some(destination).filter(|own| !own.is_empty()))
        .unwrap_or("default");
    let mut release = Release {
        destination: destination.into(),
        values: values(source, &options)?,
        ..Release::new(name, namespace)?
    };
    release.add_options(!is_true(&options, "skipCrds"), is_true(&options, "skipSchemaValidation"));
    release
        .options
        .extend(stated(&options, "kubeVersion").map(|version| format!("--kube-version={version}")));
    let api_versions = options.get("apiVersions").items().iter().filter_map(Node::as_str);
    release.options.extend(api_versions.map(|version| format!("--api-versions={version}")));
    Ok(Build::Helm(chart, release.into()))
}

fn place(source: &Source) -> Result<ChartPlace, Obstacle> {
    if let Some(folder) = &source.folder {
        let lack =
            || folder.files.lack(&folder.path.join(CHART), "its chart is", &folder.path.to_string_lossy());
        return if Chart::is_at(folder) { Ok(ChartPlace::Local(folder.clone())) } else { Err(lack()) };
    }
    let (url, version) = (
        stated(&source.spec, "repoURL").unwrap_or_default(),
        source.spec.get("targetRevision").scalar_text(),
    );
    let remote = match stated(&source.spec, "chart") {
        // An address without a scheme is that of a registry.
        Some(name) if !url.contains("://") => {
            RemoteChart::new(&format!("oci://{url}"), name, version.unwrap_or_default(), false)
        }
        Some(name) if !url.starts_with("oci://") || !url.ends_with(&format!("/{name}")) => {
            RemoteChart::new(url, name, version.unwrap_or_default(), false)
        }
        _ => RemoteChart::at(url, version.unwrap_or_default(), false),
    };
    let copy = source.application.repositories.places.chart(&[&remote.name]);
    Ok(copy.map_or(ChartPlace::Remote(remote), |(folder, _)| ChartPlace::Local(folder)))
}

/// In Helm's order: the files, the inline values, and then the parameters.
fn values(source: &mut Source, options: &Node) -> Result<Values, Obstacle> {
    let mut values = Values { secrets: source.application.object.secrets.clone(), ..Values::default() };
    let may_be_missing = is_true(options, "ignoreMissingValueFiles");
    for written in options.get("valueFiles").items().iter().filter_map(Node::as_str) {
        let Some(entries) = files_named(source, written, may_be_missing)? else {
            values
                .layers
                .push(Layer::InChart { path: clamped(&source.with_environment(written)), may_be_missing });
            continue;
        };
        for entry in entries {
            values.layers.push(Layer::Map(read_values(&entry.read()?, &entry.found.name.to_string_lossy())?));
        }
    }
    values.layers.push(Layer::Map(match options.get("valuesObject") {
        object if object.is_map() => object.to_json(),
        _ => read_values(stated(options, "values").unwrap_or_default().as_bytes(), "its field helm.values")?,
    }));
    for parameter in options.get("parameters").items() {
        let name = stated(parameter, "name").unwrap_or_default();
        let value = source.with_environment(parameter.get("value").scalar_text().unwrap_or_default());
        let typing = if is_true(parameter, "forceString") { Typing::AllText } else { Typing::Guessed };
        let is_a_list = value.starts_with('{') && value.ends_with('}');
        let assignment = format!(
            "{name}={}",
            if is_a_list { value.clone() } else { value.replace("\\,", ",").replace(',', "\\,") }
        );
        if typing == Typing::Guessed && value.parse::<i64>().is_ok() && values.secrets.is_empty() {
            values.integers.push(assignment.clone());
        }
        values.layers.push(Layer::Assignment(assignment, typing));
    }
    for parameter in options.get("fileParameters").items() {
        let entries = files_named(source, stated(parameter, "path").unwrap_or_default(), false)?;
        let entry = entries.into_iter().flatten().next();
        let content = entry
            .ok_or_else(|| {
                Obstacle::new(Cause::OtherTool, "one of its fileParameters is within a downloaded chart")
            })?
            .read()?;
        let escaped = String::from_iter(String::from_utf8_lossy(&content).chars().flat_map(|c| ['\\', c]));
        let name = stated(parameter, "name").unwrap_or_default();
        values.layers.push(Layer::Assignment(format!("{name}={escaped}"), Typing::AllText));
    }
    Ok(values)
}

/// The files that a path or a pattern names. None if they are within a chart that has yet to be downloaded.
fn files_named(
    source: &mut Source,
    written: &str,
    may_be_missing: bool,
) -> Result<Option<Vec<Entry>>, Obstacle> {
    if written.contains("://") {
        return Err(Obstacle::new(Cause::OutsideRepository, "one of its value files is at an address"));
    }
    let Some((Folder { files, path: folder }, within)) = starting_point(source, written)? else {
        return Ok(None);
    };
    let within = source.with_environment(within);
    let path = if within.starts_with('/') { clamped(&within) } else { normal(&folder.join(&within)) };
    let entries = if within.contains(['*', '?', '[']) {
        let pattern = path.to_string_lossy();
        let (matches, all) =
            (matcher(&pattern, true)?, files.under(Path::new(fixed_folder(&pattern).unwrap_or_default())));
        all.into_iter().filter(|(path, _)| matches.is_match(path)).map(|(_, entry)| entry).collect()
    } else {
        Vec::from_iter(files.file(&path))
    };
    if entries.is_empty() && !may_be_missing {
        return Err(files.lack(&path, "its value file is", written).help("mend the path"));
    }
    source.uses.extend(entries.iter().map(|entry| entry.found.identity()));
    Ok(Some(entries))
}

/// `$name/path` is in the source with that `ref`. Any other path starts at the chart.
fn starting_point<'w>(source: &Source, written: &'w str) -> Result<Option<(Folder, &'w str)>, Obstacle> {
    let lent = written
        .strip_prefix('$')
        .and_then(|rest| rest.split_once('/'))
        .filter(|(name, _)| !name.contains("ARGOCD_"));
    let Some((name, within)) = lent else { return Ok(source.folder.clone().map(|folder| (folder, written))) };
    let lender = source.application.sources().iter().find(|one| stated(one, "ref") == Some(name));
    let lender =
        lender.ok_or_else(|| Obstacle::fails(format!("none of its sources has the ref {}", quote(name))))?;
    let files = source.application.repositories.open(stated(lender, "repoURL").unwrap_or_default())?;
    Ok(Some((Folder { files, path: PathBuf::new() }, within)))
}

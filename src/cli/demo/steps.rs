//! The sample's gates and its build. Each runs as a step of its own, in a fresh copy of the commit.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::sample::write;
use crate::config::template;
use crate::evidence::{OrFail, Reason, Result};

/// The sample's gates and its build, which this program runs itself.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum SampleStep {
    CheckLinks,
    CheckTitles,
    Build,
}

/// Returns what the step has to say.
pub(super) fn run(step: SampleStep) -> Result<String> {
    let pages = pages().or_fail(Reason::UsageInvalid, "cannot read the sample's pages")?;
    let failed = |message: String| Reason::GateFailed.because(message);
    let title_of = |name: &str, page: &str| {
        let title = page.strip_prefix("<h1>").and_then(|rest| Some(rest.split_once("</h1>")?.0.to_owned()));
        title.ok_or_else(|| failed(format!("{name} does not start with a heading")))
    };
    for (name, page) in &pages {
        match step {
            SampleStep::CheckLinks => {
                let mut links = page.split("href=\"").skip(1).filter_map(|rest| rest.split('"').next());
                if let Some(link) = links.find(|link| !pages.contains_key(*link)) {
                    return Err(failed(format!("{name} links to {link}, which does not exist")));
                }
            }
            SampleStep::CheckTitles => drop(title_of(name, page)?),
            SampleStep::Build => {
                let head =
                    format!("<!doctype html>\n<meta charset=\"utf-8\">\n<title>{}</title>", title_of(name, page)?);
                write(&Path::new("dist").join(name), &format!("{head}\n{page}"))?;
            }
        }
    }
    let what = match step {
        SampleStep::CheckLinks => "have no broken link",
        SampleStep::CheckTitles => "have a title",
        SampleStep::Build => {
            let commit = std::env::var(template::COMMIT).or_fail(Reason::UsageInvalid, template::COMMIT)?;
            write(Path::new("dist/version"), &format!("{commit}\n"))?;
            "are built into dist"
        }
    };
    Ok(format!("{} pages {what}", pages.len()))
}

fn pages() -> std::io::Result<BTreeMap<String, String>> {
    let read = |found: fs::DirEntry| Ok((found.file_name().display().to_string(), fs::read_to_string(found.path())?));
    fs::read_dir("pages")?.map(|found| read(found?)).collect()
}

//! `validate`: checks a configuration and its policies.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::local::load_config;
use super::output::Output;
use crate::config::Config;
use crate::evidence::Result;
use crate::release::Settings;

/// Check the configuration file for mistakes
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  release-sentinel validate\n  release-sentinel validate other.yml --json")]
pub(super) struct Args {
    /// The file [default: .github/release-sentinel.yml in this repository]
    file: Option<PathBuf>,
}

pub(super) fn run(args: Args, out: Output) -> Result<ExitCode> {
    let Settings { config, stamp, policies, .. } = load_config(args.file.as_deref())?;
    crate::agent::check(&config.agent, &policies)?;
    let sections = [
        ("components", Vec::from_iter(config.components.keys().map(String::as_str))),
        ("gates", Vec::from_iter(config.gates.keys().map(String::as_str))),
        ("builds", Vec::from_iter(config.builds.keys().map(String::as_str))),
        ("environments", Vec::from_iter(config.environments.keys().map(String::as_str))),
    ];
    let [components, gates, builds, _] = sections.each_ref().map(|(_, names)| names);
    let warnings = warnings_about_lone_releases(&config);
    let understood = json!({
        "valid": true, "components": components, "gates": gates, "builds": builds, "environments": config.environments,
        "warnings": warnings,
    });
    out.report(&understood, || {
        let listed = sections.iter().filter(|(_, names)| !names.is_empty());
        let lines: String = listed.map(|(section, names)| format!("\n  {section}: {}", names.join(", "))).collect();
        let warnings: String = warnings.iter().map(|warning| format!("\nWarning: {warning}")).collect();
        format!("{} is valid{lines}{warnings}", stamp.path)
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Describes each component whose release fails unless another is released with it. A team may always release the two
/// together, so this is no error.
fn warnings_about_lone_releases(config: &Config) -> Vec<String> {
    let mut warnings = Vec::new();
    for (name, environment) in &config.environments {
        for component in config.components.keys() {
            let alone = environment.for_components(std::slice::from_ref(component));
            if let (false, Err(cause)) = (alone.deploy.is_empty(), alone.check_values()) {
                warnings.push(format!(
                    "a release of only `{component}` to `{name}` will fail. With only its steps, {cause}. A step that \
                     captures or pushes needs the `components` of everything that uses its value."
                ));
            }
        }
    }
    warnings
}

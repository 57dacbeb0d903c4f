//! Works out what a gate's result depends on, as a hash that is the same in the plan job and the release job.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::readers::{NamingSteps, OUR_VALUES, Readers};
use crate::config::{Environment, Gate, GateRun, Need, named_files, template};
use crate::evidence::{BuildResult, Result, Subject};
use crate::release::assessment::Assessment;
use crate::release::settings::Settings;
use crate::repo::Repo;
use crate::stages::checks::GateValues;
use crate::stages::scope::{SourceRules, Sources};
use crate::step::Values;
use crate::support::{blocking, sha256_hex};

/// Returns the values that gates and builds get. The digest is not among them, since it does not exist yet.
pub fn step_values(subject: &Subject, given: &Values, target: &Environment) -> Values {
    let mut values = subject.values();
    values.extend(given.clone());
    if let Some(url) = &target.url
        && let Ok(url) = template::expand(url, |name| values.get(name))
    {
        values.insert(template::URL.into(), url);
    }
    values
}

/// A commit and the values that a plan's gates are given with it.
#[derive(Clone)]
pub struct Tested {
    pub(super) subject: Subject,
    pub(super) tree: String,
    pub(super) rules: SourceRules,
    repo: Repo,
    sources: Sources,
    values: Values,
    /// The search of the commit's files, which is made once and shared by all clones.
    files: Arc<OnceCell<Result<FileFacts>>>,
}

/// What a commit's files add to the inputs of its gates.
pub(super) struct FileFacts {
    naming_steps: NamingSteps,
    /// By path: the mode and git id of each file or folder that a step names.
    named_files: BTreeMap<Vec<u8>, String>,
    readers: Readers,
}

impl Tested {
    pub(in crate::release) fn new(
        settings: &Settings,
        repo: &Repo,
        subject: &Subject,
        assessment: &Assessment,
        values: Values,
    ) -> Self {
        Self {
            subject: subject.clone(),
            tree: assessment.tree.clone(),
            rules: settings.source_rules(&subject.branch),
            repo: repo.clone(),
            sources: assessment.sources.clone(),
            values,
            files: Arc::default(),
        }
    }

    pub(super) async fn files(&self) -> Result<&FileFacts> {
        self.files.get_or_init(|| self.read_files()).await.as_ref().map_err(Clone::clone)
    }

    async fn read_files(&self) -> Result<FileFacts> {
        let tested = self.clone();
        blocking(move || {
            let (repo, commit, config) = (&tested.repo, &tested.subject.commit, &tested.rules.config);
            let naming_steps = named_files(config);
            let mut named_files = BTreeMap::new();
            // The tree's own id already covers these files for a gate without components.
            if config.gates.values().any(|gate| !gate.components.is_empty()) {
                repo.walk(commit, |entry| {
                    if naming_steps.contains_key(entry.path) {
                        named_files.insert(entry.path.to_vec(), format!("{} {}", entry.mode, entry.id));
                    }
                })?;
            }
            let readers = Readers::find(repo, commit, &tested.rules, &naming_steps)?;
            Ok(FileFacts { naming_steps, named_files, readers })
        })
        .await
    }

    /// Hashes all that a gate is given. Returns None if its result is never reused, or if one of its inputs is unknown.
    ///
    /// `pins` has the digest of each image by its name, and `builds` has the results of the builds that it needs.
    pub(super) fn hash(
        &self,
        files: &FileFacts,
        name: &str,
        pins: &BTreeMap<String, String>,
        builds: &[BuildResult],
    ) -> Option<String> {
        let gate = self.rules.config.gates.get(name)?;
        let run = gate.reusable_run()?;
        let key = Need::Gate(name.into()).to_string();
        let images: Option<Vec<&String>> = run.images().map(|image| pins.get(image)).collect();
        let needed_builds = gate.needs.iter().filter(|need| matches!(need, Need::Build(_))).map(|need| {
            let build = builds.iter().find(|build| build.step.name == need.name())?;
            Some(build.output.as_ref()?.identity())
        });
        let inputs = json!({
            "name": name,
            "definition": gate,
            "images": images?,
            "files": self.files_of(files, &key, gate)?,
            "checkout": self.rules.config.checkout.contents,
            "builds": needed_builds.collect::<Option<Vec<_>>>()?,
            "values": self.values_of(files, &key, gate, run),
        });
        Some(sha256_hex(inputs.to_string()))
    }

    /// Identifies the whole tree, or else the gate's components and the files and folders that its commands name.
    fn files_of(&self, files: &FileFacts, key: &str, gate: &Gate) -> Option<Value> {
        if gate.components.is_empty() {
            return Some(json!(self.tree));
        }
        let sources: Option<Vec<&String>> = gate.components.iter().map(|name| self.sources.get(name)).collect();
        // A gate's own script or tests can be ignored, or belong to another component.
        let own_files = files.named_files.iter().filter(|(path, _)| files.is_named_by(path, key));
        Some(json!([sources?, Vec::from_iter(own_files)]))
    }

    /// Returns the values that count as the gate's inputs. All of the workflow's count, because a tool can read one,
    /// such as `TF_VAR_size`, with no file naming it.
    fn values_of(&self, files: &FileFacts, key: &str, gate: &Gate, run: &GateRun) -> Value {
        let mut names = files.our_values_for(key, gate, run);
        names.extend(self.rules.config.values.keys().map(String::as_str));
        names.into_iter().map(|name| json!([name, self.values.get(name)])).collect()
    }
}

#[async_trait]
impl GateValues for Tested {
    async fn withheld_from(&self, name: &str, gate: &Gate) -> Vec<&'static str> {
        let Some(run) = gate.reusable_run() else { return Vec::new() };
        // These values could decide a gate's result, and differ between two plans of the same files.
        let mut withheld = Vec::new();
        if self.rules.config.environments.len() > 1 {
            withheld.extend(template::OF_ENVIRONMENT);
        }
        if self.subject.tag.is_some() {
            withheld.push(template::TAG);
        }
        if withheld.is_empty() {
            return withheld;
        }

        // If the search fails, the gate's inputs are unknown and its result is never reused.
        let Ok(files) = self.files().await else { return Vec::new() };
        let inputs = files.our_values_for(&Need::Gate(name.into()).to_string(), gate, run);
        withheld.retain(|value| !inputs.contains(value));
        withheld
    }
}

impl FileFacts {
    /// Returns those of our values whose names are in the gate's definition, or in a file that it might run.
    fn our_values_for(&self, key: &str, gate: &Gate, run: &GateRun) -> BTreeSet<&str> {
        let definition = json!(gate).to_string();
        let mut names = self.readers.names_for(|path| self.is_named_by(path, key));
        names.extend(OUR_VALUES.into_iter().filter(|name| definition.contains(name)));
        if run.step.git {
            names.extend([template::COMMIT, template::TAG]);
        }
        names
    }

    fn is_named_by(&self, path: &[u8], step_key: &str) -> bool {
        self.naming_steps.get(path).is_some_and(|steps| steps.contains(step_key))
    }
}

//! The project that a sequence releases: three folders of source, and a configuration that keeps changing.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{PRODUCTION, SANDBOX, pick};
use crate::github::Files;
use crate::story::{CONFIG_PATH, Commit};

pub(super) const DEPLOY_SCRIPT: &str = include_str!("scripts/deploy.sh");
/// The one file that the configuration ignores.
pub(super) const IGNORED_FILE: &str = "docs/notes";
/// The files that builds read. No component owns `common`, so it is source of them all.
pub(super) const SOURCE_FILES: [&str; 7] = ["common", "a/one", "a/two", "b/one", "b/two", "c/one", "c/two"];

/// The component that the product supplies when the configuration names none.
const DEFAULT_COMPONENT: &str = "all";
/// The sets of components that the configuration moves between.
const COMPONENT_SETS: [&[&str]; 4] = [&[DEFAULT_COMPONENT], &["a", "b", "c"], &["a", "b"], &["a", "bc"]];

/// The folders that a component owns, which its name spells.
pub(super) fn folders_of(component: &str) -> Vec<char> {
    if component == DEFAULT_COMPONENT { vec!['a', 'b', 'c'] } else { component.chars().collect() }
}

/// What a build of these files writes as a folder's source.
pub(super) fn source_of(files: &Files, folder: char) -> String {
    let text = |path: &str| String::from_utf8_lossy(&files[path]).trim_end().to_owned();
    format!("{}.{}.{}", text("common"), text(&format!("{folder}/one")), text(&format!("{folder}/two")))
}

/// What a deploy step writes for a folder. Two parts let two steps serve one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Files,
    Settings,
}

impl Part {
    pub(super) const ALL: [Self; 2] = [Self::Files, Self::Settings];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Settings => "settings",
        }
    }
}

/// One build or deploy step of the configuration.
#[derive(Clone)]
struct Definition {
    /// `None` leaves the key out, so that it serves every component.
    components: Option<Vec<&'static str>>,
    revision: u32,
}

impl Definition {
    fn shared() -> Self {
        Self { components: None, revision: 0 }
    }

    fn only(components: &[&'static str]) -> Self {
        Self { components: Some(components.to_vec()), revision: 0 }
    }

    fn fits(&self, components: &[&str]) -> bool {
        self.components.iter().flatten().all(|name| components.contains(name))
    }
}

/// The configuration on the default branch, as the model knows it.
#[derive(Clone)]
pub(super) struct Configuration {
    pub components: &'static [&'static str],
    builds: Vec<Definition>,
    file_steps: Vec<Definition>,
    settings_steps: Vec<Definition>,
    has_probe: bool,
    /// The path of the deploy script.
    pub script: String,
}

impl Configuration {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let components = *pick(rng, &COMPONENT_SETS);
        Self {
            components,
            builds: covering(rng, components),
            file_steps: file_steps(rng, components),
            settings_steps: settings_steps(rng, components),
            has_probe: rng.u8(..4) == 0,
            script: "deploy".to_owned(),
        }
    }

    /// The project's first commit.
    pub(super) fn first_commit(&self) -> Commit {
        let scripts = Commit::from([
            ("build", include_str!("scripts/build.sh")),
            ("cue", include_str!("scripts/cue.sh")),
            (&self.script, DEPLOY_SCRIPT),
            (CONFIG_PATH, &self.text()),
        ]);
        SOURCE_FILES.iter().fold(scripts, |commit, path| commit.file(path, "0\n"))
    }

    /// Moves to another set of components. Builds and steps stay as they are if they serve everything.
    pub(super) fn change_components(&mut self, rng: &mut Rng) {
        let others: Vec<_> = COMPONENT_SETS.into_iter().filter(|set| *set != self.components).collect();
        self.components = *pick(rng, &others);
        if self.builds.iter().any(|build| build.components.is_some()) {
            self.builds = covering(rng, self.components);
        }
        if self.file_steps.iter().any(|step| step.components.is_some()) {
            self.file_steps = file_steps(rng, self.components);
        }
        self.settings_steps.retain(|step| step.fits(self.components));
    }

    /// Edits one build, or divides the builds anew.
    pub(super) fn change_builds(&mut self, rng: &mut Rng) {
        if rng.bool() {
            revise_one(rng, &mut self.builds);
        } else {
            self.builds = covering(rng, self.components);
        }
    }

    /// Edits one step, or adds, removes or divides steps.
    pub(super) fn change_steps(&mut self, rng: &mut Rng) {
        match rng.u8(..3) {
            0 => revise_one(rng, &mut self.file_steps),
            1 => self.file_steps = file_steps(rng, self.components),
            _ => self.settings_steps = settings_steps(rng, self.components),
        }
    }

    /// How many times a release of every component asks for a cue.
    pub(super) fn cues_in_a_release(&self) -> usize {
        self.file_steps.len() + self.settings_steps.len() + usize::from(self.has_probe)
    }

    /// The name that the folder's build writes into its output.
    pub(super) fn build_of(&self, folder: char) -> Option<String> {
        self.label_serving(&self.builds, folder)
    }

    /// The name that the step for this part of the folder writes to the target, if there is such a step.
    pub(super) fn step_of(&self, folder: char, part: Part) -> Option<String> {
        self.label_serving(self.steps(part), folder)
    }

    /// One line for a story, such as `components a b; builds ab*@0; files a@0 b@1; settings`.
    pub(super) fn summary(&self) -> String {
        let labels = |list: &[Definition]| list.iter().map(|one| format!(" {}", self.label(one))).collect::<String>();
        format!(
            "components {}; builds{}; files{}; settings{}{}",
            self.components.join(" "),
            labels(&self.builds),
            labels(&self.file_steps),
            labels(&self.settings_steps),
            if self.has_probe { "; a probe" } else { "" },
        )
    }

    /// The configuration file. JSON is YAML too.
    pub(super) fn text(&self) -> String {
        let mut builds = Map::new();
        for build in &self.builds {
            let folders = self.folders(build);
            let mut entry = self.command(build, &["./build"]);
            entry["outputs"] = folders.iter().map(|folder| format!("out/{folder}")).collect();
            builds.insert(folders.into_iter().collect(), entry);
        }

        let (script, mut deploy) = (format!("./{}", self.script), Vec::new());
        for part in Part::ALL {
            deploy.extend(self.steps(part).iter().map(|step| self.command(step, &[&script, part.name()])));
        }
        // No job overlaps another, so a wait for the lock is a fault, and need not last long.
        let mut sandbox = json!({"deploy": deploy, "lock_wait_seconds": 60});
        if self.has_probe {
            sandbox["verify"] = json!({"behaviour": [{"argv": ["./cue"]}]});
        }
        let mut production = sandbox.clone();
        production["requires"] = SANDBOX.into();

        let environments = json!({SANDBOX: sandbox, PRODUCTION: production});
        let mut file = json!({"version": 1, "ignore": [IGNORED_FILE], "builds": builds, "environments": environments});
        if self.components != [DEFAULT_COMPONENT] {
            let entry = |name: &&str| ((*name).to_owned(), json!({"paths": folders_of(name)}));
            file["components"] = self.components.iter().map(entry).collect::<Map<_, _>>().into();
        }
        format!("{file:#}\n")
    }

    fn command(&self, definition: &Definition, program: &[&str]) -> Value {
        let mut argv: Vec<String> = program.iter().map(|word| (*word).to_owned()).collect();
        argv.extend(self.folders(definition).into_iter().map(String::from));
        let mut command = json!({"argv": argv, "env": {"DEFINITION": self.label(definition)}});
        if let Some(components) = &definition.components {
            command["components"] = json!(components);
        }
        command
    }

    fn steps(&self, part: Part) -> &[Definition] {
        match part {
            Part::Files => &self.file_steps,
            Part::Settings => &self.settings_steps,
        }
    }

    fn folders(&self, definition: &Definition) -> Vec<char> {
        definition.components.as_deref().unwrap_or(self.components).iter().flat_map(|name| folders_of(name)).collect()
    }

    /// A definition's folders, `*` if it names no components, and its revision.
    fn label(&self, definition: &Definition) -> String {
        let folders: String = self.folders(definition).into_iter().collect();
        let shared = if definition.components.is_none() { "*" } else { "" };
        format!("{folders}{shared}@{}", definition.revision)
    }

    fn label_serving(&self, definitions: &[Definition], folder: char) -> Option<String> {
        let serving = definitions.iter().find(|definition| self.folders(definition).contains(&folder));
        serving.map(|definition| self.label(definition))
    }
}

/// Definitions that serve each component once: one for all, one for each, or one for the first two and one for the rest.
fn covering(rng: &mut Rng, components: &[&'static str]) -> Vec<Definition> {
    if components.len() == 1 || rng.u8(..5) < 2 {
        return vec![Definition::shared()];
    }
    let components_each = if rng.u8(..4) == 0 { 2 } else { 1 };
    components.chunks(components_each).map(Definition::only).collect()
}

/// Steps for every component's files. Now and then the last component has none.
fn file_steps(rng: &mut Rng, components: &[&'static str]) -> Vec<Definition> {
    let mut steps = covering(rng, components);
    if steps.len() > 1 && rng.u8(..6) == 0 {
        steps.pop();
    }
    steps
}

/// No step for settings, a shared one, or one for a single component.
fn settings_steps(rng: &mut Rng, components: &[&'static str]) -> Vec<Definition> {
    match rng.u8(..4) {
        0 => vec![Definition::shared()],
        1 if components.len() > 1 => vec![Definition::only(&[*pick(rng, components)])],
        _ => Vec::new(),
    }
}

fn revise_one(rng: &mut Rng, definitions: &mut [Definition]) {
    definitions[rng.usize(..definitions.len())].revision += 1;
}

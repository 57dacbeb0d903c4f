//! Gates and builds as they are written.

use std::collections::BTreeMap;

use super::step::{DEFAULT_TIMEOUT_SECONDS, check_variable_names, seconds};
use crate::config::{
    Build, BuildKind, Gate, GateKind, GateRun, Globs, Service, Step, builtin, inside_path, template, yaml,
};

/// A gate or build whose `needs` are still bare names.
pub(in crate::config) struct Unlinked<T> {
    pub(super) value: T,
    pub(super) needs: Vec<String>,
}

step_file! {
    /// A command, or an existing check, that must pass.
    #[schemars(rename = "Gate")]
    struct GateFile {
        /// A built-in definition to start from. Any other key overrides it, and `env` is merged.
        uses: String,
        /// Recorded in the plan, so that a change of definition shows.
        #[schemars(with = "Option<yaml::Scalar>")]
        version: String,
        /// The name of a check run on the commit that must succeed, in place of a command.
        check: String,
        /// Gates and builds that must pass first. A build's outputs are laid over the source.
        needs: Vec<String>,
        /// Exit codes that mean "nothing to test". The gate is then shown as skipped.
        skip_exit_codes: Vec<i64>,
        /// JUnit XML files that the gate leaves, from its `workdir`.
        junit: Globs,
        /// Folders kept between runs, from its `workdir` or from `~/`.
        cache: Vec<String>,
        /// Containers that run beside the gate, reached by name.
        services: BTreeMap<String, Service>,
        /// Whether a result of the last day is reused when the gate's inputs are the same. By default it is.
        reuse: bool,
    }
}

impl GateFile {
    fn inherit(&mut self, name: &str) -> Result<(), String> {
        let base: Self = yaml::read(builtin::gate(name)?.as_bytes())?;
        let mut env = base.env.unwrap_or_default();
        env.extend(self.env.take().unwrap_or_default());
        self.env = Some(env);
        macro_rules! inherit {
            ($($key:ident),*) => { $(self.$key = self.$key.take().or(base.$key);)* };
        }
        inherit!(version, git, image, setup, argv, network, timeout_seconds, skip_exit_codes, junit, cache);
        Ok(())
    }
}

impl TryFrom<GateFile> for Unlinked<Gate> {
    type Error = String;

    fn try_from(mut file: GateFile) -> Result<Self, String> {
        let uses = file.uses.take();
        if let Some(name) = &uses {
            file.inherit(name)?;
        }
        let version = file.version.take().unwrap_or("1".into());
        let needs = file.needs.take().unwrap_or_default();
        let kind = match file.check.take() {
            Some(name) => {
                let timeout_seconds = seconds("timeout_seconds", file.timeout_seconds.take(), DEFAULT_TIMEOUT_SECONDS)?;
                file.refuse_leftover("a gate that requires a `check`")?;
                GateKind::Check { name, timeout_seconds }
            }
            None => {
                let run = GateRun {
                    step: without_secrets(file.take_step(false, DEFAULT_TIMEOUT_SECONDS)?)?,
                    skip_exit_codes: file.skip_exit_codes.unwrap_or_default(),
                    junit: file.junit.unwrap_or_default(),
                    cache: cache_folders(file.cache)?,
                    services: file.services.unwrap_or_default(),
                    always_runs: file.reuse == Some(false),
                };
                if run.skip_exit_codes.contains(&0) {
                    return Err("exit code 0 is a pass; remove it from `skip_exit_codes`".into());
                }
                if !run.services.is_empty() && run.step.image.is_none() {
                    return Err("a gate with `services` runs in a container; give it an `image`".into());
                }
                GateKind::Run(Box::new(run))
            }
        };
        let components = file.components.unwrap_or_default();
        Ok(Self { value: Gate { version, components, needs: Vec::new(), kind }, needs })
    }
}

step_file! {
    /// A command that leaves files, a Dockerfile that makes an image, or another job's artifact.
    #[schemars(rename = "Build")]
    struct BuildFile {
        /// The files and folders to keep, from the build's `workdir`.
        outputs: Vec<String>,
        /// Take the artifact of this name, which another job of the run uploaded, in place of a command. It is unpacked
        /// into the one folder in `outputs`.
        artifact: String,
        /// The artifact's files to make executable, from that folder. One that was uploaded on Windows has no such marks.
        executable: Globs,
        /// Build an image from this Dockerfile, in place of a command.
        dockerfile: String,
        /// The image build's context, from the repository's root.
        context: String,
        /// The image build's `ARG` values.
        #[schemars(with = "Option<BTreeMap<String, yaml::Scalar>>")]
        args: BTreeMap<String, String>,
        /// The Dockerfile's stage to build. By default it is the last.
        target: String,
        /// The platforms to build the image for, such as `linux/arm64`. By default it is the engine's own.
        platforms: Vec<String>,
        /// Keep the image build's layers between runs.
        layer_cache: bool,
        /// Gates and builds that must pass first. A build's outputs are laid over the source.
        needs: Vec<String>,
        /// Build again for each environment, in place of promoting the output, and give the build `SENTINEL_ENVIRONMENT`
        /// and `SENTINEL_URL`.
        per_environment: bool,
        /// Accept that anyone can download the output from a public repository's run, although the build has
        /// `setup_secrets`, a private submodule or a private base image.
        public_output: bool,
        /// Folders kept between runs, from its `workdir` or from `~/`.
        cache: Vec<String>,
    }
}

impl TryFrom<BuildFile> for Unlinked<Build> {
    type Error = String;

    fn try_from(mut file: BuildFile) -> Result<Self, String> {
        let needs = file.needs.take().unwrap_or_default();
        let is_marked = file.per_environment.take().unwrap_or(false);
        let public_output = file.public_output.take().unwrap_or(false);
        let kind = match file.dockerfile.take() {
            Some(dockerfile) => {
                let setup_secrets = file.setup_secrets.take().unwrap_or_default();
                check_variable_names(&setup_secrets)?;
                let kind = BuildKind::Image {
                    git: file.git.take().unwrap_or(false),
                    dockerfile: inside_path("dockerfile", &dockerfile)?,
                    context: inside_path("context", &file.context.take().unwrap_or(".".into()))?,
                    args: file.args.take().unwrap_or_default(),
                    target: file.target.take().map(stage_name).transpose()?,
                    platforms: file.platforms.take().map(platform_names).transpose()?.unwrap_or_default(),
                    setup_secrets,
                    layer_cache: file.layer_cache.take().unwrap_or(false),
                    timeout_seconds: seconds("timeout_seconds", file.timeout_seconds.take(), DEFAULT_TIMEOUT_SECONDS)?,
                };
                if file.cache.is_some() {
                    return Err("`cache` has no meaning for a `dockerfile` build; use `layer_cache: true`".into());
                }
                file.refuse_leftover("a `dockerfile` build")?;
                kind
            }
            None if file.artifact.is_some() => {
                let name = file.artifact.take().unwrap_or_default();
                let outputs = file.outputs.take().unwrap_or_default();
                let kind = super::artifact::read(&name, &outputs, file.executable.take().unwrap_or_default())?;
                file.refuse_leftover("an `artifact` build")?;
                kind
            }
            None => {
                let step = without_secrets(file.take_step(false, DEFAULT_TIMEOUT_SECONDS)?)?;
                let from_root = |output: &String| {
                    inside_path("outputs", &format!("{}/{}", step.workdir, inside_path("outputs", output)?))
                };
                let outputs: Vec<String> =
                    file.outputs.take().unwrap_or_default().iter().map(from_root).collect::<Result<_, _>>()?;
                if outputs.is_empty() || outputs.iter().any(|output| output == "." || output.contains('*')) {
                    return Err("a build needs `outputs` that name files or folders, such as `outputs: [dist]`".into());
                }
                let cache = cache_folders(file.cache.take())?;
                file.refuse_leftover("a build without a `dockerfile`")?;
                BuildKind::Run { step: Box::new(step), outputs, cache }
            }
        };
        let per_environment = is_marked || kind.uses_any(&template::OF_ENVIRONMENT);
        let components = file.components.unwrap_or_default();
        Ok(Self { value: Build { components, needs: Vec::new(), per_environment, public_output, kind }, needs })
    }
}

fn stage_name(name: String) -> Result<String, String> {
    if name.is_empty() || name.contains(char::is_whitespace) {
        return Err("`target` must name one stage of the Dockerfile, such as `runtime`".into());
    }
    Ok(name)
}

fn platform_names(names: Vec<String>) -> Result<Vec<String>, String> {
    let is_word = |part: &str| {
        !part.is_empty() && part.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit())
    };
    let is_platform =
        |name: &str| name.strip_prefix("linux/").is_some_and(|machine| machine.splitn(2, '/').all(is_word));
    if names.is_empty() || !names.iter().all(|name| is_platform(name)) {
        return Err("`platforms` must list each platform by itself, as in `[linux/amd64, linux/arm/v7]`".into());
    }
    match names.iter().enumerate().find(|(place, name)| names[..*place].contains(name)) {
        Some((_, name)) => Err(format!("`platforms` has {name} twice; remove one")),
        None => Ok(names),
    }
}

fn without_secrets(step: Step) -> Result<Step, String> {
    if step.secrets.is_empty() {
        return Ok(step);
    }
    Err("gates and builds run a pull request's code, so they cannot have `secrets`; \
         for private packages use `setup_secrets`"
        .into())
}

fn cache_folders(folders: Option<Vec<String>>) -> Result<Vec<String>, String> {
    let normalise = |folder: &String| match inside_path("cache", folder)? {
        whole if whole == "." || whole == "~" => Err("`cache` must name a folder, such as `~/.cache/pip`".into()),
        folder => Ok(folder),
    };
    folders.unwrap_or_default().iter().map(normalise).collect()
}

//! The images that a pull request may read: those that merged files name, and those that need no login.

use evals::story::{Commit, Report, World};
use tempfile::TempDir;

use super::{Engine, PrivateRegistry};
use crate::containers::TestImage;
use crate::examples::{REGISTRY_PASSWORD, Server, free_ports, serve_registry};
use crate::live::raises;
use crate::support::{BINARY, CONFIG_PATH, MINIMAL_CONFIG};

const BUILD: &str = "builds: {api: {dockerfile: Dockerfile}}\n";
const RUN_TOOL: &str = r#"RUN ["/tool", "--version"]"#;

/// A private registry with two images and a public one with a third. No engine has any of them.
struct Registries {
    private: PrivateRegistry,
    base: String,
    secret: String,
    public: String,
    _public_registry: (Server, TempDir),
}

impl Registries {
    fn start() -> Self {
        let (private, folder, [port]) = (PrivateRegistry::start(), TempDir::new().unwrap(), free_ports());
        let server = serve_registry(folder.path(), port, false);
        let publish = |repository: String| {
            let dockerfile = format!(
                "FROM sentinel-test/base AS full\nFROM scratch\nENV NAME={repository}\nCOPY --from=full /sbin/ldconfig /tool"
            );
            let image = TestImage::build(&repository, &dockerfile);
            private.docker(Engine::Containerd, &["push", &image.0]);
            image.0.clone()
        };
        // The name of the secret image starts with that of the one which is allowed.
        let [base, secret] = ["base", "base-secret"].map(|name| publish(format!("{}/{name}", private.host)));
        let public = publish(format!("127.0.0.1:{port}/public"));
        Self { private, base, secret, public, _public_registry: (server, folder) }
    }

    /// Plans a pull request on a runner that is signed in to the private registry.
    fn plan(&self, world: &World, engine: Engine, change: impl Into<Commit>) -> Report {
        let job = world.open_pr(change).run().job("plan").env("DOCKER_HOST", &engine.host());
        job.env("DOCKER_CONFIG", self.private.folder.path().to_str().unwrap())
            .secret("PASSWORD", REGISTRY_PASSWORD)
            .run()
    }
}

fn config(sections: &str) -> Commit {
    Commit::new().file(CONFIG_PATH, format!("{MINIMAL_CONFIG}{sections}"))
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_dockerfile_reads_only_the_private_images_that_merged_files_name() {
    check_which_images_a_dockerfile_reads(&Engine::BOTH);
}

pub(crate) fn check_which_images_a_dockerfile_reads(engines: &[Engine]) {
    let registries = Registries::start();
    let Registries { private, base, secret, public, .. } = &registries;
    for &engine in engines {
        let merged = format!("ARG BASE={base}\nFROM $BASE\n");
        let world = World::builder(BINARY).only(config(BUILD).file("Dockerfile", &merged)).build();
        let plan = |dockerfile: &str| registries.plan(&world, engine, [("Dockerfile", dockerfile)]);
        plan(&format!("{merged}COPY --from={public} /tool /other\n{RUN_TOOL}"))
            .assert_outcome("awaiting_approval")
            .assert_log("| ldconfig");

        let is_refused = |dockerfile: &str, advice: &str| {
            let refused = plan(dockerfile);
            refused.assert_outcome("blocked").assert_reason("build_failed").assert_log(advice);
            assert!(!refused.log.contains("| ldconfig"), "{refused}");
        };
        let from_secret = format!("FROM {secret}\n{RUN_TOOL}");
        let advice = format!("`FROM {secret} AS next`");
        is_refused(&from_secret, &advice);
        is_refused(&format!("# syntax={public}\n{merged}"), "asks for the frontend");
        private.docker(engine, &["pull", secret]);
        is_refused(&format!("{merged}RUN --mount=from={secret},target=/m [\"/m/tool\", \"--version\"]"), &advice);
        is_refused(&format!("{merged}COPY --from={secret} /tool /other\n{RUN_TOOL}"), &advice);
        // BuildKit's error for this port would quote the image's variable.
        let quoting = plan(&format!("FROM {secret}\nEXPOSE x-$NAME"));
        assert!(!quoting.assert_log(&advice).log.contains("x-127"), "{quoting}");
        engine.docker(&["image", "rm", secret]);

        // Both ways that the message gives work.
        let naming = format!("ARG BASE={base}\nFROM {secret} AS next\nFROM $BASE\n");
        plan(&naming).assert_outcome("awaiting_approval");
        world.commit("main", Commit::new().file("Dockerfile", naming));
        plan(&from_secret).assert_outcome("awaiting_approval");
        world.commit("main", config(&format!("{BUILD}{}", private.section())).file("Dockerfile", &merged));
        plan(&from_secret).assert_outcome("awaiting_approval");
        world.assert_no_leaks();
    }
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_first_dockerfile_is_tried_without_a_login() {
    let registries = Registries::start();
    let Registries { secret, public, .. } = &registries;
    let world = World::builder(BINARY).only(config("")).build();
    let plan = |dockerfile: String| {
        let sections = format!("{BUILD}gates: {{after: {{argv: ['true'], needs: [api]}}}}");
        registries.plan(&world, Engine::Classic, config(&sections).file("Dockerfile", dockerfile))
    };
    let tried = plan(format!("FROM {public}\n{RUN_TOOL}"));
    tried.assert_outcome("awaiting_approval").assert_log("| ldconfig");
    assert!(!raises(&tried, "step_not_tried"), "{tried}");
    plan(format!("FROM {public}\nRUN [\"/absent\"]")).assert_reason("build_failed");
    plan(format!("FROM {public}-absent")).assert_reason("build_failed").assert_log("without signing in");

    let withheld = plan(format!("FROM {secret}\n{RUN_TOOL}"));
    withheld
        .assert_outcome("awaiting_approval")
        .assert_log("which may be private")
        .assert_log("the output of `builds.api`");
    assert!(raises(&withheld, "step_not_tried") && !withheld.log.contains("| ldconfig"), "{withheld}");
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_step_with_a_new_image_is_tried_unless_that_needs_a_login() {
    let registries = Registries::start();
    let Registries { private, base, secret, public, .. } = &registries;
    let merged = format!("{}gates:\n  old: {{image: '{base}', argv: [/tool, --version]}}\n", private.section());
    let world = World::builder(BINARY).only(config(&merged)).build();
    for engine in Engine::BOTH {
        let plan = |keys: &str| registries.plan(&world, engine, config(&format!("{merged}  new: {{{keys}}}")));
        let in_image = |image: &str| format!("image: '{image}', argv: [/tool, --version]");
        for image in [public, base] {
            plan(&in_image(image)).assert_outcome("checked").assert_log("new | ldconfig");
        }
        plan(&format!("image: '{public}', argv: [/tool, --absent]")).assert_reason("gate_failed");
        plan(&in_image(&format!("{public}-absent"))).assert_reason("gate_could_not_start");

        let is_untried = |keys: &str| {
            let withheld = plan(keys);
            withheld.assert_outcome("checked").assert_log("which may be private");
            assert!(raises(&withheld, "step_not_tried") && !withheld.log.contains("new | ldconfig"), "{withheld}");
        };
        is_untried(&in_image(secret));
        private.docker(engine, &["pull", secret]);
        is_untried(&format!("{}, services: {{db: {{image: '{secret}'}}}}", in_image(public)));
        engine.docker(&["image", "rm", secret]);
    }
    world.assert_no_leaks();
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_public_repository_hands_over_no_image_with_a_private_base_unless_that_may_be_public() {
    let registries = Registries::start();
    let accepting = BUILD.replace("Dockerfile", "Dockerfile, public_output: true");
    for (build, base, outcome) in [
        (BUILD, &registries.base, "blocked"),
        (&accepting, &registries.base, "awaiting_approval"),
        (BUILD, &registries.public, "awaiting_approval"),
    ] {
        let world = World::builder(BINARY).only(config(build).file("Dockerfile", format!("FROM {base}\n"))).build();
        world.github().private = false;
        let plan = registries.plan(&world, Engine::Containerd, [("code", "new")]);
        assert_eq!(plan.assert_outcome(outcome).handover.contains_key("build-api.tar"), outcome != "blocked");
        assert_eq!(plan.log.contains("`public_output: true`"), outcome == "blocked", "{plan}");
    }
}

//! Private images, pulled with `registries` or with the runner's own sign-in.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{Engine, PrivateRegistry, project_with};
use crate::containers::TestImage;
use crate::examples::REGISTRY_PASSWORD;
use crate::gates::assert_statuses;
use crate::support::{BINARY, CONFIG_PATH, Run, Scratch};

/// Returns a project whose build starts from an image that only the registry has, and the name of that image.
fn project_on_private_base(registry: &PrivateRegistry, sections: &str) -> (Scratch, String) {
    let dockerfile = "FROM sentinel-test/base AS full\nFROM scratch\nCOPY --from=full /sbin/ldconfig /tool";
    let image = TestImage::build(&format!("{}/base", registry.host), dockerfile);
    registry.docker(Engine::Containerd, &["push", &image.0]);
    let sections = format!("builds: {{api: {{dockerfile: Dockerfile}}}}\n{}", sections.replace("BASE", &image.0));
    let dockerfile = format!("FROM {}\nRUN [\"/tool\", \"--version\"]", image.0);
    (project_with(&sections, &[("Dockerfile", &dockerfile)]), image.0.clone())
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_private_base_image_is_pulled_with_the_configured_password() {
    let registry = PrivateRegistry::start();
    let (scratch, _) = project_on_private_base(&registry, &registry.section());
    let config =
        scratch.read(CONFIG_PATH).replace("dockerfile: Dockerfile", "dockerfile: Dockerfile, layer_cache: true");
    // The engine's own cache must not have the instruction, or it would print nothing.
    let dockerfile = scratch.read("Dockerfile").replace("RUN", &format!("ENV REGISTRY={}\nRUN", registry.host));
    scratch.switch("main").write(CONFIG_PATH, config).commit("Keep layers");
    scratch.switch("change").git(&["merge", "--quiet", "--no-edit", "main"]);
    scratch.write("Dockerfile", dockerfile).commit("Edit");
    for engine in Engine::BOTH {
        assert_statuses(&engine.plan(&scratch), &[("api", "failed")]);
        let run = Run::of(engine.planning(&scratch).env("PASSWORD", REGISTRY_PASSWORD));
        run.exits(0).says("api | ldconfig").never_says(REGISTRY_PASSWORD).says("may be private");
        assert!(!scratch.path().join(".git/sentinel-cache/builds.api/layers.tar").exists());
    }
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn the_runners_sign_in_is_used_by_us_and_never_by_a_gate() {
    let registry = PrivateRegistry::start();
    let gates = "gates:
  pulled: {image: 'BASE', argv: [/tool, --version]}
  prying: {argv: [./pry], vars: [SETTINGS]}";
    let (scratch, image) = project_on_private_base(&registry, gates);
    let pry = "#!/bin/sh\ncat \"$SETTINGS/config.json\" ~/.docker/config.json; echo \"settings [$DOCKER_CONFIG]\"";
    scratch.write_executable("pry", pry).commit("Pry");
    // A gate on the host can read the installation around each program on its PATH.
    let (programs, settings) = (scratch.outside("tools/bin"), scratch.outside("tools/docker"));
    fs::create_dir_all(&programs).unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let plan = || {
        let mut command = Engine::Classic.planning(&scratch);
        Run::of(command.env("PATH", &path).env("DOCKER_CONFIG", &settings).env("SETTINGS", &settings))
    };
    assert_statuses(&plan(), &[("pulled", "could_not_start")]);

    registry.sign_in(&settings);
    plan().exits(0).says("pulled | ldconfig").says("api | ldconfig").says("settings []").never_says("auths");
    Engine::Classic.docker(&["image", "rm", &image]);

    let helper = programs.join("docker-credential-test");
    let answer = json!({"Username": "deployer", "Secret": REGISTRY_PASSWORD});
    fs::write(&helper, format!("#!/bin/sh\ntest \"$(cat)\" = {} && echo '{answer}'", registry.host)).unwrap();
    fs::set_permissions(&helper, fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(settings.join("config.json"), json!({"credHelpers": {&registry.host: "test"}}).to_string()).unwrap();
    plan().exits(0).says("pulled | ldconfig").says("api | ldconfig").never_says(REGISTRY_PASSWORD);
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn the_container_action_finds_the_sign_in_in_the_runners_home() {
    let registry = PrivateRegistry::start();
    let (scratch, _) = project_on_private_base(&registry, "");
    let action_home = scratch.outside("runner/work/_temp/_github_home");
    fs::create_dir_all(&action_home).unwrap();
    registry.sign_in(&scratch.outside("runner/.docker"));
    // These are the runner's mounts for a container action. This machine's /usr stands in for the action's git.
    let mounts = [
        "/var/run/docker.sock:/var/run/docker.sock".to_owned(),
        format!("{}:/github/home", action_home.display()),
        format!("{}:/github/workspace", scratch.path().display()),
        format!("{BINARY}:/release-sentinel:ro"),
        "/usr:/usr:ro".to_owned(),
    ];
    let mut command = Engine::Containerd.client();
    command.args([
        "run",
        "--rm",
        "--workdir=/github/workspace",
        "--env=HOME=/github/home",
        "--env=SENTINEL_RUNTIME=container",
    ]);
    command.args(mounts.map(|mount| format!("--volume={mount}")));
    command.args(["sentinel-test/base", "/release-sentinel", "plan", "--base=main"]);
    Run::of(&mut command).exits(0).says("api | ldconfig").never_says(REGISTRY_PASSWORD);
}

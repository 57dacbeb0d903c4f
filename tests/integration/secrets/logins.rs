//! Deploy steps and the files that a workflow's login actions leave in the runner's home.

use std::fs;
use std::path::PathBuf;

use evals::story::World;

use super::{CHANGE, approved, world};

const KUBECONFIG: &str = "current-context: production\nusers:\n- user:\n    token: a-cluster-token\n";
const SHOW: &str = "#!/bin/sh\necho \"$1 has\" $(cat ~/.kube/config ~/.docker/config.json 2>/dev/null).\n";

/// Returns a home in which two login actions have run.
fn signed_in(world: &World) -> PathBuf {
    let home = world.new_folder("home");
    let docker = r#"{"auths": {"images.example": {"auth": "cm9ib3Q6YS1wYXNzd29yZA=="}}}"#;
    for (folder, file, content) in [(".kube", "config", KUBECONFIG), (".docker", "config.json", docker)] {
        fs::create_dir(home.join(folder)).unwrap();
        fs::write(home.join(folder).join(file), content).unwrap();
    }
    world.keep_secret("a-cluster-token");
    world.keep_secret("cm9ib3Q6YS1wYXNzd29yZA==");
    home
}

#[test]
fn a_host_deploy_step_finds_the_jobs_logins_and_changes_only_its_own_copy() {
    let switch = "#!/bin/sh\nsed -i s/production/other/ ~/.kube/config\n";
    let steps = "deploy: [{argv: [./show, first]}, {argv: [./switch]}, {argv: [./show, last]}]";
    let world = world(steps, &[("show", SHOW), ("switch", switch)]);
    let home = signed_in(&world);
    let report = approved(&world, CHANGE).job("release").env("HOME", home.to_str().unwrap()).run();
    report.assert_outcome("released").assert_log("first has current-context: production users: - user: token: ***");
    report.assert_log("images.example").assert_log("last has current-context: other");
    assert_eq!(fs::read_to_string(home.join(".kube/config")).unwrap(), KUBECONFIG);
    world.assert_no_leaks();
}

#[test]
fn the_login_that_a_variable_names_takes_the_place_of_the_one_in_the_home() {
    let show =
        "#!/bin/sh\nIFS=:\necho it has $(cat ${KUBECONFIG:-~/.kube/config} ~/.docker/config.json | tr '\\n' ' ')\n";
    for files in [&["first"][..], &["first", "second"]] {
        let world = world("deploy: [{argv: [./show]}]", &[("show", show)]);
        let folder = world.new_folder("logins");
        for name in ["first", "second", "config.json"] {
            fs::write(folder.join(name), format!("from-{name}\ntoken: the-token-of-{name}\n")).unwrap();
        }
        world.keep_secret("the-token-of");
        let list = std::env::join_paths(files.iter().map(|name| folder.join(name))).unwrap();
        let job = approved(&world, CHANGE).job("release").env("HOME", signed_in(&world).to_str().unwrap());
        let report = job.env("KUBECONFIG", list.to_str().unwrap()).env("DOCKER_CONFIG", folder.to_str().unwrap()).run();
        report.assert_outcome("released").assert_log("it has from-first").assert_log("from-config.json");
        assert_eq!(report.log.contains("from-second"), files.len() == 2, "{}", report.log);
        world.assert_no_leaks();
    }
}

#[test]
#[ignore = "needs Docker"]
fn the_jobs_logins_do_not_follow_the_home_into_a_container() {
    let steps = "deploy:
  - {argv: [./show, first]}
  - {argv: [./show, container], image: sentinel-test/base}
  - {argv: [./show, last]}";
    let world = world(steps, &[("show", SHOW)]);
    let report = approved(&world, CHANGE).job("release").env("HOME", signed_in(&world).to_str().unwrap()).run();
    report.assert_outcome("released").assert_log("first has current-context").assert_log("container has .");
    report.assert_log("last has current-context");
}

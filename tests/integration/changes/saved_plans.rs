//! A saved Terraform plan reaches only the deploy steps that use it.

use std::io::{Cursor, Write};

use evals::story::{Commit, World};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::BINARY;

/// `look` says whether its step has the plan. It spells the name so that it does not ask for the file itself.
const CONFIG: &str = r#"
version: 1
environments:
  sandbox:
    changes:
      - {IMAGE setup: [[cp, plan.zip, app/sandbox.out], [cp, other.zip, app/bundle.zip]], argv: [echo, first]}
      - {IMAGE argv: [touch, app/note]}
    deploy:
      - {IMAGE name: before, argv: [./look]}
      - {IMAGE name: named, argv: [./look, app/$(SENTINEL_ENVIRONMENT).out]}
      - {IMAGE name: upload, argv: [./upload, 's3://old-sandbox.out']}
      - {IMAGE name: script, argv: [sh, ../infrastructure], workdir: app}
      - {name: variable, argv: [./look], env: {PLAN: sandbox.out}}
      - {name: task, argv: [make, -s, apply]}
      - {IMAGE name: later, setup: [[test, -f, app/sandbox.out]], argv: [./look]}
      - {IMAGE name: own, argv: [./save, plan, -out=app/own.out]}
      - {IMAGE name: after, argv: [./look]}
      - {IMAGE argv: [test, -f, app/own.out]}
"#;
const LOOK: &str = "#!/bin/sh\necho has $(ls app/*.out app/*.zip app/note 2>/dev/null).\n";

fn zip_with(entry: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(entry, SimpleFileOptions::default()).unwrap();
    zip.write_all(b"content").unwrap();
    zip.finish().unwrap().into_inner()
}

fn only_its_users_get_the_plan(image_key: &str) {
    let world = World::builder(BINARY).config(&CONFIG.replace("IMAGE", image_key)).file("look", LOOK).build();
    let files = Commit::new()
        .file("plan.zip", zip_with("tfplan"))
        .file("other.zip", zip_with("index.js"))
        .file("upload", "#!/bin/sh\n# This runs after tofu apply.\n./look kubectl apply\n")
        .file("infrastructure", "cd .. && ./look tofu apply \"$SENTINEL_ENVIRONMENT\".out\n")
        .file("save", "#!/bin/sh\ncp plan.zip \"${2#-out=}\"\n")
        .file("Makefile", "apply:\n\t./look\n");
    let released = world.open_pr(files).run().approved().release();
    released.assert_outcome("released").assert_log("app/sandbox.out is a saved plan");
    for step in ["before", "upload", "later", "after"] {
        released.assert_log(&format!("{step} | has app/bundle.zip app/note."));
    }
    for step in ["named", "script", "variable", "task"] {
        released.assert_log(&format!("{step} | has app/bundle.zip app/note app/sandbox.out."));
    }
}

#[test]
fn on_the_host_only_its_users_get_the_plan() {
    only_its_users_get_the_plan("");
}

#[test]
#[ignore = "needs Docker"]
fn in_containers_only_its_users_get_the_plan() {
    only_its_users_get_the_plan("image: sentinel-test/base,");
}

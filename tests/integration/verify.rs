//! Verification of a real service, which each deploy starts anew at an address of its own.
#![allow(clippy::unwrap_used)]

mod directory;
mod identity;
mod integrity;
mod probes;
mod redirects;
pub(crate) mod server;
mod throttling;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use evals::story::World;

use crate::deploy::{approved, each, receipt, world};
use crate::support::Run;

/// A fault is a file of the change, so the release that is put back does not have it.
const SANDBOX: &str = r#"
url: $(ADDRESS)
deploy:
  - {argv: [./deploy], capture: {ADDRESS: '^http://\S+'}}
verify:
  identity: [{url: $(SENTINEL_URL)/version, timeout_seconds: 5}]
  integrity: [{url: $(SENTINEL_URL), from: dist, timeout_seconds: 5}]
  health: [{url: $(SENTINEL_URL)/healthz, interval_ms: 50, timeout_seconds: 5}]
  behaviour: [{url: $(SENTINEL_URL)/sum, contains: = 4, timeout_seconds: 5}]
  stability: [{url: $(SENTINEL_URL)/work, seconds: WINDOW, max_error_rate: 0.05}]
  containment: [{url: __SITE__/neighbour}]"#;

const DEPLOY: &str = r#"#!/bin/sh
set -eu
fault=$(cat app/fault 2>/dev/null || true)
if [ "$fault" = neighbour ]; then echo moved; else echo still; fi >__TARGET__/neighbour
if [ "$fault" != stale ]; then
  __TARGET__/stop
  cp -R dist __TARGET__/live
  echo "$SENTINEL_COMMIT" >__TARGET__/live/version
  [ "$fault" != altered ] || echo >>__TARGET__/live/index.html
  ./start
fi
cat __TARGET__/address
"#;

/// How to start and stop the service.
struct Host(&'static str, &'static str);

const PROCESS: Host = Host(
    "#!/bin/sh\ncd __TARGET__\n./service 127.0.0.1:0 live >address 2>&1 &\necho $! >pid\n\
     until [ -s address ]; do sleep 0.02; done\n",
    "#!/bin/sh\ncd __TARGET__\n[ ! -e pid ] || ! grep -qs ^./service /proc/$(cat pid)/cmdline || kill $(cat pid)\n\
     rm -rf live address pid\n",
);

const CONTAINER: Host = Host(
    "#!/bin/sh\nset -eu\ncd __TARGET__\n\
     docker create --cidfile id --publish 127.0.0.1::8000 sentinel-test/base /service 0.0.0.0:8000 /live\n\
     docker cp -L service $(cat id):/service\ndocker cp live $(cat id):/live\ndocker start $(cat id)\n\
     echo http://$(docker port $(cat id) 8000) >address\n",
    "#!/bin/sh\ncd __TARGET__\n[ ! -e id ] || docker rm --force $(cat id)\nrm -rf live address id\n",
);

static SERVICE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/integration/verify/service.rs");
    // Static, so that it runs in a container with another C library.
    let options = ["--edition=2024", "-Ctarget-feature=+crt-static", "-Cstrip=symbols", "--out-dir"];
    Run::of(Command::new("rustc").args(options).arg(folder.path()).arg(source)).exits(0);
    let service = Path::new(env!("CARGO_TARGET_TMPDIR")).join("service");
    std::fs::rename(folder.path().join("service"), &service).unwrap();
    service
});

/// Stops the service when the test ends.
struct Deployed(World);

impl Drop for Deployed {
    fn drop(&mut self) {
        let _ = Command::new(self.0.target_dir().join("stop")).output();
    }
}

/// Releases a good version, then each fault in turn. `found` is the six dimensions' statuses.
fn catches(Host(start, stop): Host, window: &str, faults: &[(&str, &str, &str)]) {
    let files = [("deploy", DEPLOY), ("start", start), ("stop", stop), ("app/a b#?%é.txt", "an odd name")];
    let Deployed(world) = &Deployed(world(&SANDBOX.replace("WINDOW", window), &files));
    let target = world.target_dir();
    std::os::unix::fs::symlink(&*SERVICE, target.join("service")).unwrap();
    std::os::unix::fs::symlink(world.clone_repository().join("stop"), target.join("stop")).unwrap();
    std::fs::write(target.join("neighbour"), "still\n").unwrap();
    let (_, good) = world.ship([("app/index.html", "good")]);
    assert_eq!(receipt(world, &good)["verification"]["checked"], 6);
    let build = world.live("live/build");
    for (fault, reason, found) in faults {
        let run = approved(world, [("app/fault", *fault)]);
        run.release().assert_outcome("rolled_back").assert_reason(reason).assert_exit(1);
        let receipt = receipt(world, &run);
        assert_eq!(each(&receipt["verification"]["dimensions"], "status").replace("not_checked", "-"), *found);
        assert_eq!(each(&receipt["rollback"]["verifications"][0]["dimensions"], "status"), ["passed"; 6].join(" "));
        assert_eq!((world.live("live/version"), &world.live("live/build")), (Some(good.head()), &build), "{fault}");
    }
    world.assert_ledger_verifies();
}

const FAULTS: [(&str, &str, &str); 5] = [
    ("stale", "identity_failed", "failed - - - - passed"),
    ("altered", "integrity_failed", "passed failed - - - passed"),
    ("unhealthy", "health_failed", "passed passed failed - - passed"),
    ("wrong", "behaviour_failed", "passed passed passed failed - passed"),
    ("neighbour", "containment_failed", "passed passed passed passed passed failed"),
];

const CRASH: [(&str, &str, &str); 1] = [("crash", "stability_failed", "passed passed passed passed failed passed")];

#[test]
fn each_fault_of_a_process_is_caught_by_its_dimension_and_rolled_back() {
    catches(PROCESS, "1", &FAULTS);
}

#[test]
fn a_process_that_crashes_after_ten_seconds_is_rolled_back() {
    catches(PROCESS, "13", &CRASH);
}

#[test]
#[ignore = "needs Docker"]
fn each_fault_of_a_container_is_caught_by_its_dimension_and_rolled_back() {
    catches(CONTAINER, "1", &FAULTS);
}

#[test]
#[ignore = "needs Docker"]
fn a_container_that_crashes_after_ten_seconds_is_rolled_back() {
    catches(CONTAINER, "13", &CRASH);
}

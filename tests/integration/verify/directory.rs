//! A `directory` step on a host that is in use.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

use evals::story::{Commit, World};

use crate::deploy::{approved, world};
use crate::support::BINARY;

/// The step after the switch runs the change's own `app/afterwards` in the live folder.
const SANDBOX: &str = "deploy: [{directory: __TARGET__/site, from: dist, keep: 2}, {argv: [./afterwards]}]";
const AFTERWARDS: &str = "#!/bin/sh\nset -e\ncd __TARGET__/site/current\n[ ! -e afterwards ] || . ./afterwards\n";

#[test]
fn what_a_service_and_later_steps_ordinarily_add_is_reported_and_passes() {
    let world = world(SANDBOX, &[("afterwards", AFTERWARDS)]);
    let shared = world.target_dir().join("shared");
    fs::create_dir(&shared).unwrap();
    fs::write(shared.join("photo"), "a customer's").unwrap();
    let afterwards = "mkdir __pycache__; touch __pycache__/main.pyc app.pid logs/today; echo new >lib/__pycache__/a.pyc\n\
                      ln -s ../../../shared uploads; rm -r media; ln -s ../../../shared media; mkfifo control\n";
    let files = [
        ("app/afterwards", afterwards),
        ("app/lib/__pycache__/a.pyc", "from the build"),
        ("app/logs/.keep", ""),
        ("app/media/.gitkeep", ""),
    ];
    let report = approved(&world, files).release();
    report.assert_outcome("released").assert_log("and also \"__pycache__\", \"app.pid\"");
    // Two releases later that folder is removed, which must not follow its links.
    world.ship([("app/index.html", "second")]);
    world.ship([("app/index.html", "third")]);
    assert_eq!(fs::read_dir(world.target_dir().join("site/releases")).unwrap().count(), 2);
    assert_eq!(world.live("shared/photo").unwrap(), "a customer's");
}

#[test]
fn an_old_release_in_which_the_service_wrote_a_database_is_kept() {
    let world = world(SANDBOX, &[("afterwards", AFTERWARDS)]);
    let site = world.target_dir().join("site");
    let ship = |page: &str| approved(&world, [("app/index.html", page), ("app/seed.db", "approved")]).release();
    ship("first").assert_outcome("released");
    let orders = site.join("current").canonicalize().unwrap().join("orders.sqlite3");
    fs::write(&orders, "a customer's").unwrap();
    ship("second").assert_outcome("released");
    ship("third")
        .assert_outcome("released")
        .assert_log("orders.sqlite3\" is a database or was written after its deploy");
    ship("fourth").assert_outcome("released");
    assert_eq!(fs::read_to_string(&orders).unwrap(), "a customer's");
    assert_eq!(fs::read_dir(site.join("releases")).unwrap().count(), 3, "an approved database keeps no folder");

    fs::remove_file(orders).unwrap();
    ship("fifth").assert_outcome("released");
    assert_eq!(fs::read_dir(site.join("releases")).unwrap().count(), 2);
}

#[test]
fn an_old_release_is_kept_for_an_upload_and_not_for_logs_caches_or_what_a_deploy_step_made() {
    let world = world(SANDBOX, &[("afterwards", AFTERWARDS)]);
    let site = world.target_dir().join("site");
    let ship = |page: &str, written_later: &[&str]| {
        let afterwards = "mkdir generated; echo made >generated/settings.json\n";
        let report = approved(&world, [("app/index.html", page), ("app/afterwards", afterwards)]).release();
        let live = site.join("current").canonicalize().unwrap();
        for name in written_later {
            fs::create_dir_all(live.join(name).parent().unwrap()).unwrap();
            fs::write(live.join(name), "the service's").unwrap();
        }
        (report, live)
    };
    let (_, with_upload) = ship("first", &["uploads/photo.jpg"]);
    let (_, with_leftovers) = ship("second", &["app.log.1.gz", "var/cache/page.html", "logs/today"]);
    ship("third", &[])
        .0
        .assert_outcome("released")
        .assert_log("photo.jpg\" is a database or was written after its deploy");
    ship("fourth", &[]).0.assert_outcome("released");
    assert!(with_upload.join("uploads/photo.jpg").exists() && !with_leftovers.exists());
    assert_eq!(fs::read_dir(site.join(".records")).unwrap().count(), 3);
}

#[test]
fn a_file_that_arrives_during_the_deploy_or_with_an_old_date_outlives_its_release() {
    let world = world(SANDBOX, &[("afterwards", AFTERWARDS)]);
    let site = world.target_dir().join("site");
    let ship = |page: &str, during_deploy: &str| {
        let afterwards = format!("mkdir generated uploads; echo made >generated/settings.json; {during_deploy}\n");
        let run = approved(&world, [("app/index.html", page), ("app/afterwards", &afterwards)]);
        run.release().assert_outcome("released");
        site.join("current").canonicalize().unwrap()
    };
    let old_site = world.target_dir().join("old-site");
    fs::create_dir_all(&old_site).unwrap();
    fs::write(old_site.join("invoice.pdf"), "from before any release").unwrap();
    fs::write(old_site.join("index.html"), "the old front page").unwrap();
    let first = ship("first", "echo early >uploads/photo.jpg");
    fs::rename(old_site.join("index.html"), first.join("index.html")).unwrap();
    fs::rename(old_site, first.join("moved")).unwrap();
    File::create(first.join("uploads/restored.jpg")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    ship("second", "true");
    ship("third", "echo another >uploads/photo.jpg");

    let kept = site.join("kept").join(first.file_name().unwrap());
    assert_eq!(fs::read_to_string(kept.join("uploads/photo.jpg")).unwrap(), "early\n");
    assert!(kept.join("moved/invoice.pdf").exists() && !kept.join("afterwards").exists());
    assert_eq!(fs::read_to_string(kept.join("index.html")).unwrap(), "the old front page");
    assert!(kept.join("uploads/restored.jpg").exists() && !kept.join("generated").exists() && !first.exists());
}

#[test]
fn a_release_without_a_record_loses_only_the_files_that_the_live_release_has_too() {
    let world = world(SANDBOX, &[("afterwards", AFTERWARDS)]);
    let site = world.target_dir().join("site");
    let ship = |page: &str| approved(&world, [("app/index.html", page), ("app/seed.db", "approved")]).release();
    ship("first").assert_outcome("released");
    let first = site.join("current").canonicalize().unwrap();
    fs::remove_dir_all(site.join(".records")).unwrap();
    ship("second").assert_outcome("released");
    ship("third").assert_outcome("released");

    let kept = site.join("kept").join(first.file_name().unwrap());
    assert_eq!(fs::read_to_string(kept.join("index.html")).unwrap(), "first");
    assert!(!first.exists() && !kept.join("seed.db").exists());
}

#[test]
fn a_change_to_the_release_s_own_files_still_fails() {
    let world = world(SANDBOX, &[("afterwards", AFTERWARDS)]);
    let afterwards = "mv lib ../../../lib; ln -s ../../../lib lib; echo >>a; rm b; chmod +x c; touch src/extra.py\n";
    let files = ["app/lib/code", "app/a", "app/b", "app/c", "app/src/main.py"].map(|path| (path, "approved"));
    let change = files.into_iter().fold(Commit::new(), |change, (path, text)| change.file(path, text));
    let report = approved(&world, change.file("app/afterwards", afterwards)).release();
    let faults =
        r#""a" differs, "b" is missing, "c" differs, "lib" differs, "src/extra.py" is not part of the release"#;
    report.assert_reason("integrity_failed").assert_log(faults);
}

#[test]
fn every_folder_that_the_step_makes_is_readable_under_a_strict_umask() {
    let folder = tempfile::tempdir().unwrap();
    let strict = folder.path().join("strict");
    // Bash hands on variables with a hyphen in their names, as the action's inputs have, and dash does not.
    fs::write(&strict, format!("#!/bin/bash\numask 077\nexec '{BINARY}' \"$@\"\n")).unwrap();
    fs::set_permissions(&strict, Permissions::from_mode(0o755)).unwrap();
    let config = "{version: 1, environments: {sandbox: {deploy: [{directory: __TARGET__/own/www/site, from: app}]}}}";
    let world = World::builder(strict).config(config).build();
    let own = world.target_dir().join("own");
    fs::create_dir(&own).unwrap();
    fs::set_permissions(&own, Permissions::from_mode(0o750)).unwrap();
    world.ship([("app/css/main.css", "")]);
    let mode = |path: &str| fs::metadata(own.join(path)).unwrap().permissions().mode() & 0o777;
    for path in ["www", "www/site", "www/site/releases", "www/site/current", "www/site/current/css"] {
        assert_eq!(mode(path), 0o755, "{path}");
    }
    assert_eq!(mode("www/site/current/css/main.css"), 0o644);
    assert_eq!(mode("."), 0o750, "a folder that was there keeps its mode");
}

#[test]
fn the_half_made_copy_of_a_killed_job_is_removed_unless_another_job_is_copying() {
    let world = world(SANDBOX, &[("afterwards", AFTERWARDS)]);
    let releases = world.target_dir().join("site/releases");
    let half_made = releases.join(".incoming-Ab3xYz");
    fs::create_dir_all(half_made.join("files")).unwrap();
    fs::write(half_made.join("files/index.html"), "ha").unwrap();

    let other_job = File::open(&releases).unwrap();
    other_job.lock_shared().unwrap();
    world.ship([("app/index.html", "one")]);
    assert!(half_made.exists());

    other_job.unlock().unwrap();
    world.ship([("app/index.html", "two")]);
    assert!(!half_made.exists());
}

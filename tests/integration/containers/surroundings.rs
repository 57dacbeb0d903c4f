//! What ordinary programs expect of the container that they run in.

use super::TestImage;
use crate::gates::{plan, project};

/// Java asks the C library for the host's address and the user's home, as `getent` does.
#[test]
#[ignore = "needs Docker"]
fn a_gate_resolves_its_own_name_and_its_account_has_the_cached_home() {
    let unlisted = TestImage::build("sentinel-test/unlisted", "FROM sentinel-test/base\nUSER 4321");
    let sleeper = TestImage::build("sentinel-test/idle", "FROM sentinel-test/base\nCMD [\"sleep\", \"300\"]");
    let gates = format!(
        "gates:
  plain: {{image: sentinel-test/base, argv: [./look], cache: [~/.m2]}}
  prepared: {{image: '{}', setup: [[./look]], argv: [./look]}}
  served: {{image: sentinel-test/base, setup: [['true']], argv: [./look], services: {{side: {{image: '{}'}}}}}}",
        unlisted.0, sleeper.0
    );
    let look = r#"address=$(getent hosts "$(uname -n)" | awk '{print $1; exit}')
perl -MIO::Socket::INET -e 'IO::Socket::INET->new(LocalAddr => $ARGV[0], Listen => 1) or die' "${address:?}"
home=$(getent passwd "$(id -u)" | cut -d: -f6); test "$home" = "$HOME"
mkdir -p "$home/.m2"; echo run >>"$home/.m2/runs"; echo seen $(cat "$home/.m2/runs")"#;
    let scratch = project(&gates, &[("look", look)]);
    plan(&scratch).exits(0).says("plain | seen run\n");
    plan(&scratch).exits(0).says("plain | seen run run\n");
}

#[test]
#[ignore = "needs Docker"]
fn shared_memory_has_room_for_a_browser() {
    let gates = "gates: {browser: {image: sentinel-test/base, argv: [fallocate, --length, 256M, /dev/shm/frames]}}";
    plan(&project(gates, &[])).exits(0);
}

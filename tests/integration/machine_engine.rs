//! Builds on the machine's own Docker engine. Debian's is older than Docker 25, and so has no source policy.

use crate::images::Engine;
use crate::images::unmerged::check_which_images_a_dockerfile_reads;

#[test]
#[ignore = "needs Docker and docker-registry"]
fn a_dockerfile_is_held_to_the_allowed_images_there_too() {
    check_which_images_a_dockerfile_reads(&[Engine::Machine]);
}

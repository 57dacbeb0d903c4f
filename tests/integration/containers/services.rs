//! Services whose entry points ask of a container what those of the official redis, postgres and mysql images do.

use super::TestImage;
use crate::gates::{plan, project};

/// Builds an image with this entry point. Its program `serve` answers each connection with its user and arguments.
fn image_with(name: &str, entry_point: &str) -> TestImage {
    let serve = r#"#!/usr/bin/perl
use IO::Socket::INET;
open(my $data, ">", "/data/written") or die "cannot write: $!";
my $server = IO::Socket::INET->new(LocalPort => 7000, Listen => 8) or die;
while (my $client = $server->accept) { print $client scalar(getpwuid($<)), " got @ARGV\n" }"#;
    let dockerfile = r#"FROM sentinel-test/base
COPY serve enter /usr/local/bin/
RUN useradd --system server && mkdir /data && install -d -o server -g server -m 3777 /run/server
VOLUME /data
WORKDIR /data
ENTRYPOINT ["enter"]
CMD ["serve", "--default"]"#;
    let enter = format!("#!/bin/sh\nset -eu\ncase $1 in -*) set -- serve \"$@\" ;; esac\n{entry_point}\n");
    TestImage::with_programs(name, dockerfile, &[("serve", serve), ("enter", &enter)])
}

#[test]
#[ignore = "needs Docker"]
fn entry_points_that_give_up_root_start_with_or_without_arguments() {
    // Redis empties its bounding set as it changes user.
    let like_redis = image_with(
        "sentinel-test/like-redis",
        "chown server .
exec setpriv --reuid server --regid server --clear-groups --nnp --inh-caps=-all --bounding-set=-all \"$@\"",
    );
    // Postgres and MySQL prepare their folders as root, and then change user.
    let like_postgres = image_with(
        "sentinel-test/like-postgres",
        "chmod 700 .; chmod 3775 /run/server; test -g /run/server; chown --no-dereference server .
exec setpriv --reuid server --regid server --init-groups \"$@\"",
    );
    let gates = format!(
        "gates:
  asks:
    image: sentinel-test/base
    argv: [./ask, cache, tuned, db]
    services:
      cache: {{image: '{0}', ready: &ready [curl, --silent, 'telnet://localhost:7000']}}
      tuned: {{image: '{0}', args: [--maxmemory, 64mb, --port, 7000], ready: *ready}}
      db: {{image: '{1}', args: [serve, -c, fsync=off], ready: *ready}}",
        like_redis.0, like_postgres.0
    );
    let ask = r#"for service; do echo "$service: $(bash -c 'cat </dev/tcp/$0/7000' "$service")"; done"#;
    let run = plan(&project(&gates, &[("ask", ask)]));
    run.exits(0).says("cache: server got --default").says("tuned: server got --maxmemory 64mb --port 7000");
    run.says("db: server got -c fsync=off");
}

#[test]
#[ignore = "needs Docker"]
fn redis_starts_with_its_arguments() {
    let dockerfile = "FROM sentinel-test/postgres\nCOPY enter /usr/local/bin/\nWORKDIR /data\nENTRYPOINT [\"enter\"]";
    let enter = "#!/bin/sh\nset -eu\nchown redis .
exec setpriv --reuid redis --regid redis --clear-groups --nnp --inh-caps=-all --bounding-set=-all redis-server \"$@\"";
    let redis = TestImage::with_programs("sentinel-test/redis", dockerfile, &[("enter", enter)]);
    let gates = format!(
        "gates:
  asks:
    image: sentinel-test/postgres
    argv: [redis-cli, -h, cache, config, get, maxmemory]
    services:
      cache: {{image: '{}', args: [--maxmemory, 64mb, --protected-mode, no, --save, ''], ready: [redis-cli, ping]}}",
        redis.0
    );
    plan(&project(&gates, &[])).exits(0).says("asks | 67108864");
}

#[test]
fn a_services_arguments_hand_no_shell_a_string() {
    let gates = "gates: {a: {image: any, argv: ['true'], services: {db: {image: any, args: [sh, -c, 'x; y']}}}}";
    project(gates, &[]).run(&["validate"]).exits(2).says("a command string");
}

//! However large a release is, its receipt can be committed.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use evals::story::World;

use super::status;
use crate::support::BINARY;

const BUILD: &str = r#"#!/bin/sh
mkdir -p "$1/assets/generated/components"
cd "$1/assets/generated/components"
seq -f 'a-chunk-with-a-content-hash-in-its-name-%08g.module.js' 5000 | xargs touch
"#;

#[test]
#[ignore = "slow"]
fn a_signed_release_of_thirty_builds_with_five_thousand_files_each_has_a_small_receipt() {
    let builds = (1..=30).map(|number| format!("  b{number}: {{argv: [./build, b{number}], outputs: [b{number}]}}\n"));
    let environment = "environments: {sandbox: {signing_key: SIGNING_KEY, deploy: [{argv: ['true']}]}}";
    let config = format!("version: 1\n{environment}\nbuilds:\n{}", String::from_iter(builds));
    let world = World::builder(BINARY).config(&config).file("build", BUILD).build();
    let key = Ed25519KeyPair::generate().unwrap();
    let private = pem::encode(&pem::Pem::new("PRIVATE KEY", key.to_pkcs8v1().unwrap().as_ref()));
    let public = world.new_folder("key-").join("key.pub");
    std::fs::write(&public, pem::encode(&pem::Pem::new("PUBLIC KEY", key.public_key().as_der().unwrap().as_ref())))
        .unwrap();

    let run = world.push_run("main");
    run.approved().job("release").secret("SIGNING_KEY", &private).run().assert_outcome("released");
    assert_eq!(status(&world)["state"], "live");
    let largest = world.ledger_files().values().map(Vec::len).max().unwrap();
    println!("The receipt has {largest} bytes.");
    assert!(largest < 3 << 20, "the receipt has {largest} bytes");
    let verified = world.ledger(&["verify", "--key", public.to_str().unwrap()]);
    assert!(verified.status.success(), "{verified:?}");
}

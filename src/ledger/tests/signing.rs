//! Signed receipts, as `ledger verify --key` and cosign check them.

use std::net::TcpListener;

use crate::evidence::{BuildOutput, BuildResult, BuiltFile, FileRef, Outcome, Receipt, StepRecord, StepStatus};
use crate::ledger::attestation::PREDICATE_TYPE;
use crate::ledger::{Body, SigningKey};
use aws_lc_rs::encoding::{AsDer, EcPrivateKeyRfc5915Der};
use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_ASN1_SIGNING, ECDSA_P384_SHA384_ASN1_SIGNING, EcdsaKeyPair, Ed25519KeyPair,
};
use base64::Engine;
use serde_json::Value;

use super::book::{Book, Release};
use crate::support::sha256_hex;
use crate::testing::Run;

const PAGE: &str = "<h1>Shop</h1>";

fn pem(tag: &str, der: impl AsRef<[u8]>) -> String {
    pem::encode(&pem::Pem::new(tag, der.as_ref()))
}

/// P-256 in PKCS#8, P-256 in SEC1 as OpenSSL writes it, and Ed25519.
fn new_keys() -> [SigningKey; 3] {
    let p256 = || EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).unwrap();
    let sec1: EcPrivateKeyRfc5915Der = p256().private_key().as_der().unwrap();
    let texts = [
        pem("PRIVATE KEY", p256().to_pkcs8v1().unwrap()),
        pem("EC PARAMETERS", [6, 8, 42, 134, 72, 206, 61, 3, 1, 7]) + &pem("EC PRIVATE KEY", sec1.as_ref()),
        pem("PRIVATE KEY", Ed25519KeyPair::generate().unwrap().to_pkcs8v1().unwrap()),
    ];
    texts.map(|text| SigningKey::from_pem(&text).unwrap())
}

fn builds() -> Vec<BuildResult> {
    let build = |name: &str, files, image_id| BuildResult {
        step: StepRecord::not_run(name, Vec::new()),
        selected: true,
        why: "always".into(),
        output: Some(BuildOutput {
            archive: FileRef { file: format!("build-{name}.tar"), sha256: sha256_hex(name), bytes: 1 },
            commit: "0".repeat(40)[..].into(),
            files,
            image_id,
            workflows: Default::default(),
            vars: Default::default(),
            caches: Default::default(),
        }),
        reused_from: None,
    };
    let page = BuiltFile { path: "dist/index.html".into(), mode: "100644".into(), sha256: sha256_hex(PAGE) };
    vec![build("site", vec![page], None), build("api", Vec::new(), Some(format!("sha256:{}", sha256_hex("image"))))]
}

/// `afterwards` may change the receipt once it is signed.
async fn deploy_signed(book: &Book, number: u64, key: &SigningKey, afterwards: impl FnOnce(&mut Receipt)) {
    let release = Release::new(number, &["api"]);
    let mut receipt = release.receipt(Outcome::Released, Some(&book.start(&release).await), &[StepStatus::Passed]);
    key.sign(&mut receipt, &builds()).unwrap();
    afterwards(&mut receipt);
    book.append(&release, Body::Receipt(receipt)).await;
}

fn save(book: &Book, name: &str, content: &str) -> String {
    std::fs::write(book.scratch.outside(name), content).unwrap();
    book.scratch.outside(name).to_str().unwrap().into()
}

#[tokio::test]
async fn every_deploy_must_be_signed_by_a_given_key() {
    let (book, keys) = (Book::new(), new_keys());
    for (number, key) in (1..).zip(&keys) {
        deploy_signed(&book, number, key, |_| {}).await;
    }
    book.abandon(&Release::new(4, &["api"])).await;
    let blocked = Release::new(5, &["api"]);
    book.append(&blocked, Body::Receipt(blocked.receipt(Outcome::Blocked, None, &[]))).await;
    let files = [0, 1, 2].map(|index| save(&book, &format!("{index}.pub"), &keys[index].public_pem().unwrap()));
    let all = ["--key", &files[0], "--key", &files[1], "--key", &files[2]];
    let verify = |more: &[&str]| book.run(&[&["verify"], &all[..], more].concat());

    verify(&[]).exits(0).says("good signature: 3").says("without the key; entries 8").says("has the key; entries 9");
    book.fails_with(&all[..4], "signature", Some(6)).says("no given key");
    book.deploy(&Release::new(6, &["api"]).to("preview"), Outcome::Released).await;
    book.fails_with(&all, "signature", Some(11)).says("is not signed");
    verify(&["--signed-in", "Sandbox"]).exits(0).says("need not sign; entries 11");
    verify(&["--signed-in", "sandpit"]).exits(2);

    deploy_signed(&book, 7, &keys[0], |receipt| receipt.written_by = "somebody else".into()).await;
    book.fails_with(&[&all[..], &["--signed-from", "12"]].concat(), "signature", Some(13))
        .says("not the receipt that was");
    book.verifies();
    book.run(&["verify", "--key", &save(&book, "junk", "junk")]).exits(2).says("-pubout");
}

#[tokio::test]
async fn the_statement_is_about_the_plan_and_the_built_files() {
    let book = Book::new();
    deploy_signed(&book, 1, &new_keys()[0], |_| {}).await;
    let envelope = book.run(&["show", "--attestation"]).exits(0).json();
    let payload = base64::engine::general_purpose::STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap();
    let statement: Value = serde_json::from_slice(&payload).unwrap();
    let subjects = statement["subject"].as_array().unwrap();
    let names: Vec<&Value> = subjects.iter().map(|subject| &subject["name"]).collect();
    assert_eq!(names, ["plan.json", "api", "build-api.tar", "build-site.tar", "dist/index.html"]);
    assert_eq!(subjects[0]["digest"]["sha256"], *Release::new(1, &[]).started.digest);
    assert_eq!(subjects[1]["digest"]["sha256"], sha256_hex("image"));
    assert_eq!(statement["predicate"]["outcome"], "released");
}

#[test]
fn the_statement_stays_small_however_many_files_there_are_and_however_long_their_paths() {
    for (files_in_each, path_bytes, expected_files) in [(1_000, 20, 5_000), (100, 4_096, 256)] {
        let build = |number: usize| {
            let mut build = builds().remove(0);
            let output = build.output.as_mut().unwrap();
            let page = output.files.remove(0);
            let paths = (0..files_in_each).map(|file| format!("{:x<path_bytes$}", format!("{number}/{file}")));
            output.files = paths.map(|path| BuiltFile { path, ..page.clone() }).collect();
            build
        };
        let mut receipt = Release::new(1, &["api"]).receipt(Outcome::Released, None, &[]);
        new_keys()[0].sign(&mut receipt, &Vec::from_iter((0..30).map(build))).unwrap();
        let envelope = receipt.attestation.unwrap();
        let payload = base64::engine::general_purpose::STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap();
        let subjects = serde_json::from_slice::<Value>(&payload).unwrap()["subject"].take();
        let is_file = |subject: &&Value| subject["name"].as_str().unwrap().contains('/');
        assert_eq!(subjects.as_array().unwrap().iter().filter(is_file).count(), expected_files);
    }
}

#[test]
fn a_key_that_cannot_be_used_says_why() {
    let p384 = EcdsaKeyPair::generate(&ECDSA_P384_SHA384_ASN1_SIGNING).unwrap().to_pkcs8v1().unwrap();
    let mut legacy = pem::Pem::new("EC PRIVATE KEY", [1, 2, 3]);
    legacy.headers_mut().add("DEK-Info", "AES-256-CBC,00").unwrap();
    let cases = [
        (pem("ENCRYPTED PRIVATE KEY", [1]), "is encrypted"),
        (pem("ENCRYPTED SIGSTORE PRIVATE KEY", [1]), "is encrypted"),
        (pem::encode(&legacy), "is encrypted"),
        (pem("PRIVATE KEY", p384), "neither ECDSA P-256 nor Ed25519"),
        (new_keys()[0].public_pem().unwrap(), "not a private key"),
        ("hunter2".into(), "not a private key"),
    ];
    for (text, why) in cases {
        let message = SigningKey::from_pem(&text).err().unwrap().message;
        assert!(message.contains(why) && !message.contains("hunter2"), "{message}");
    }
}

#[tokio::test]
#[ignore = "needs cosign"]
async fn cosign_accepts_the_envelope_for_a_built_file_only() {
    // Whatever cosign would fetch ends at this proxy, which hangs up.
    let dead_end = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("http://{}", dead_end.local_addr().unwrap());
    std::thread::spawn(move || dead_end.incoming().for_each(drop));

    let (book, [p256, other, ed25519]) = (Book::new(), new_keys());
    let cosign = |key: &SigningKey, blob: &str| {
        let envelope = save(&book, "envelope.json", &book.run(&["show", "--attestation"]).exits(0).stdout);
        let mut command = book.scratch.command("cosign");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", book.scratch.outside("home"));
        command.envs(["HTTPS_PROXY", "HTTP_PROXY", "TUF_MIRROR"].map(|name| (name, &proxy)));
        command.args(["verify-blob-attestation", "--insecure-ignore-tlog", "--type", PREDICATE_TYPE]);
        command.args(["--key", &save(&book, "key.pub", &key.public_pem().unwrap()), "--signature", &envelope]);
        Run::of(command.arg(save(&book, "blob", blob)))
    };
    deploy_signed(&book, 1, &p256, |_| {}).await;
    cosign(&p256, PAGE).exits(0).says("Verified OK");
    cosign(&p256, "another file").exits(1).says("no matching subject");
    cosign(&other, PAGE).exits(1).says("signature");
    deploy_signed(&book, 2, &ed25519, |_| {}).await;
    cosign(&ed25519, PAGE).exits(0).says("Verified OK");
}

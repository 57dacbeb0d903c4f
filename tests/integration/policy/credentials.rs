//! The credential scan. Every value is put together at run time, so that this file passes it.

use evals::story::{Commit, World};

use super::{NONE, findings, forked, listed, plan};
use crate::support::{BINARY, Run, Scratch};

const MIXED: &str = "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8";

fn filler(alphabet: &str, length: usize) -> String {
    alphabet.chars().cycle().take(length).collect()
}

pub(super) fn token(number: usize) -> String {
    format!("ghp_{}{number:06}", filler(MIXED, 30))
}

fn entra_secret() -> String {
    format!("k_Z8Q~{}~.-{}", filler(MIXED, 20), filler(MIXED, 11))
}

fn private_key(last_line: &str) -> String {
    let (label, body) = ("OPENSSH PRIVATE KEY-----", filler(MIXED, 70));
    format!("-----BEGIN {label}\n{body}\n{}\n-----END {label}\n", filler(last_line, 70))
}

fn blocked(places: &[&str]) -> Vec<String> {
    places.iter().map(|place| format!("BLOCK added_credential {place}")).collect()
}

fn credentials(repo: &Scratch) -> Vec<String> {
    findings(repo).into_iter().filter(|finding| finding.contains("added_credential")).collect()
}

#[test]
fn each_well_known_shape_blocks_on_its_line_and_is_never_repeated() {
    let (mixed, upper) = (|length| filler(MIXED, length), |length| filler("A2B3C4D5E6F7", length));
    let hex = |length| filler("0a1b2c3d4e5f", length);
    let values = [
        token(1),
        format!("ghs_1234_eyJ{}.{}", mixed(30), mixed(60)),
        format!("github_pat_{}_{}", mixed(22), mixed(59)),
        format!("glpat-{}", mixed(20)),
        format!("AKIA{}", upper(16)),
        format!("AIza{}", mixed(35)),
        format!("GOCSPX-{}", mixed(28)),
        format!("AccountKey={}==", mixed(86)),
        format!("xoxb-{0}-{0}-{1}", 1_234_567_890, mixed(24)),
        format!("hooks.slack.com/services/T{0}/B{0}/{1}", upper(8), mixed(24)),
        format!("sk_live_{}", mixed(24)),
        format!("sk-ant-api03-{}", mixed(95)),
        format!("sk-proj-{}", mixed(120)),
        format!("npm_{}", mixed(36)),
        format!("pypi-AgE{}", mixed(90)),
        format!("rubygems_{}", hex(48)),
        format!("dckr_pat_{}", mixed(27)),
        format!("hf_{}", filler("aBcDeFgH", 34)),
        format!("SG.{}.{}", mixed(22), mixed(43)),
        format!("dop_v1_{}", hex(64)),
        format!("shpat_{}", hex(32)),
        format!("AGE-SECRET-KEY-1{}", upper(58)),
        format!("ABSKQmVkcm9ja0FQSUtleS{}=", mixed(109)),
        format!("bedrock-api-key-YmVkcm9jay5hbWF6b25hd3MuY29t{}==", mixed(400)),
        format!("sk-{0}T3BlbkFJ{0}", mixed(20)),
        format!("sk-None-{0}T3BlbkFJ{0}", mixed(20)),
        entra_secret(),
        format!("a.B7Q~{}", mixed(31)),
        format!("xoxe-1-{}", mixed(146)),
        format!("xoxe.xoxp-1-{}", mixed(164)),
        format!("gloas-{}", hex(64)),
        format!("shpss_{}", hex(32)),
        format!("hvs.{}", mixed(95)),
        format!("pul-{}", hex(40)),
        format!("HRKU-AA{}", mixed(58)),
        format!("ops_eyJ{}", mixed(300)),
        private_key("xY7"),
        private_key("xY7").replace('\n', "\\n"),
        private_key("xY7").replace('\n', "\\n\" +\r\n  \""),
        private_key("xY7").replace("OPENSSH", "RSA").replacen(
            '\n',
            "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n",
            1,
        ),
    ];
    let repo = forked("", |_| {});
    for (index, value) in values.iter().enumerate() {
        repo.write(format!("{index:02}"), format!("first\nsecret = \"{value}\"\n"));
    }
    let expected = Vec::from_iter((0..values.len()).map(|index| format!("BLOCK added_credential {index:02}:2")));
    assert_eq!(findings(&repo), expected);
    for ran in [plan(&repo), repo.run(&["plan", "--base", "main"])] {
        ran.says("a GitHub token").never_says(&mixed(12)).never_says(&upper(12)).never_says(&hex(12));
    }
}

#[test]
fn look_alikes_pass() {
    let lines = [
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{}", filler(MIXED, 20)),
        format!("AKIA{}", "IOSFODNN7EXAMPLE"),
        format!("QUJDAKIA{}0123", filler("A2B3C4D5E6F7", 16)),
        format!("sk_test_{}", filler(MIXED, 24)),
        format!("disk-proj-{}", filler(MIXED, 50)),
        format!("if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") {{ check(\"{}\") }}", filler(MIXED, 40)),
        private_key("xY7").replace("OPENSSH PRIVATE", "PUBLIC"),
        "glpat-your-access-token-goes-here".into(),
        "xoxb-1234567890-YOUR-SLACK-BOT-TOKEN".into(),
        "sk-ant-api03-Replace_This_With_The_Key_From_The_Console_Page".into(),
        format!("ghp_{}", filler("YourTokenHere", 36)),
        format!("AIzaSyD{}-1a2B3c4", "X".repeat(24)),
        format!("hooks.slack.com/services/T00000000/B00000000/{}", "X".repeat(24)),
        format!("-----BEGIN {0}\n{1}...\n-----END {0}", "PRIVATE KEY-----", filler(MIXED, 50)),
        format!("longer{}", entra_secret()),
    ];
    assert_eq!(findings(forked("", |_| {}).write("manual", lines.join("\n"))), NONE);
}

/// Writes each text to a file of its own, with a key in place of `GOOGLE` and `AMAZON`, and returns the findings.
fn findings_in(texts: &[&str]) -> Vec<String> {
    let google = format!("AIza{}", filler(MIXED, 35));
    let amazon = format!("AKIA{}", filler("A2B3C4D5E6F7", 16));
    let repo = forked("", |_| {});
    for (index, text) in texts.iter().enumerate() {
        repo.write(index.to_string(), text.replace("GOOGLE", &google).replace("AMAZON", &amazon));
    }
    findings(&repo)
}

#[test]
fn keys_that_are_public_by_design_pass() {
    let texts = [
        "initializeApp({\n  apiKey: \"GOOGLE\",\n  authDomain: \"shop.firebaseapp.com\",\n});",
        r#"CONFIG="{\"messagingSenderId\":\"1\",\"apiKey\":\"GOOGLE\"}""#,
        "FirebaseOptions(\n  apiKey: 'GOOGLE',\n  appId: '1:2:web:3',\n  messagingSenderId: '2',\n);",
        "NEXT_PUBLIC_FIREBASE_API_KEY=GOOGLE",
        r#""api_key": [{"current_key": "GOOGLE"}]"#,
        "<key>API_KEY</key>\n\t<string>GOOGLE</string>\n\t<key>GCM_SENDER_ID</key>",
        r#"<script src="https://maps.googleapis.com/maps/api/js?v=3&key=GOOGLE"></script>"#,
        "<meta-data android:name=\"com.google.android.geo.API_KEY\"\n  android:value=\"GOOGLE\"/>",
        "![shot](https://files.example.com/a.png?X-Amz-Credential=AMAZON%2F20270101%2Fus-east-1%2Fs3%2Faws4_request)",
        "https://files.example.com/a.png?Expires=1&amp;AWSAccessKeyId=AMAZON&amp;Signature=a",
        "Authorization: AWS4-HMAC-SHA256 Credential=AMAZON/20270101/us-east-1/s3/aws4_request",
    ];
    assert_eq!(findings_in(&texts), NONE);
}

#[test]
fn a_secret_key_beside_public_ones_still_blocks() {
    let texts = [
        "FIREBASE_API_KEY=GOOGLE\nFIREBASE_AUTH_DOMAIN=shop.firebaseapp.com\nGEMINI_API_KEY=GOOGLE",
        "initializeApp({authDomain: 'a'}); new GenAI({apiKey: 'GOOGLE'}); other({authDomain: 'a'})",
        "{authDomain: 'a', geminiApiKey: 'GOOGLE'}",
        "https://maps.googleapis.com/maps/api/geocode/json?key=GOOGLE",
        "<key>GEMINI</key><string>GOOGLE</string><key>GCM_SENDER_ID</key>",
        "AWSAccessKeyId=AMAZON\nAWSSecretKey=hidden",
        "s3://AMAZON/secret@bucket",
    ];
    assert_eq!(findings_in(&texts), blocked(&["0:3", "1:1", "2:1", "3:1", "4:1", "5:1", "6:1"]));
}

#[test]
fn a_secret_with_its_mark_in_the_middle_is_found_once_at_a_windows_edge() {
    let repo = forked("", |_| {});
    let mut expected = Vec::new();
    for offset in (0..5).rev().map(|back| (1 << 20) - (1 << 15) - back) {
        repo.write(offset.to_string(), format!("{}{}{}", "\n".repeat(offset), entra_secret(), " ".repeat(1 << 16)));
        expected.push(format!("BLOCK added_credential {offset}:{}", offset + 1));
    }
    assert_eq!(findings(&repo), expected);
}

#[test]
fn only_what_the_change_adds_counts() {
    let padding = "some line\n".repeat(30);
    let repo = forked("", |repo| {
        repo.write("edited", token(1)).write("removed", token(2)).write("copied", token(3)).write("moved", token(4));
        repo.write("indented", private_key("xY7")).write("rotated", private_key("xY7")).write("renamed", &padding);
    });
    repo.write("edited", format!("new\n{} # note\n", token(1))).remove("removed").rename("moved", "here");
    repo.write("indented", private_key("xY7").replace('\n', "\r\n  "));
    assert_eq!(findings(&repo), NONE);
    repo.write("copied", format!("{0}\n{0}", token(3))).write("rotated", private_key("zW8"));
    repo.remove("renamed").write("renamed-too", padding + &token(5));
    assert_eq!(findings(&repo), blocked(&["copied:2", "renamed-too:31", "rotated:1"]));
}

#[test]
fn no_attribute_encoding_or_ignore_hides_one() {
    let repo = forked("ignore: [docs]", |_| {});
    let text = format!("\u{feff}first\r\n{}\r\n", token(1));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
    repo.write(".gitattributes", "* binary export-ignore linguist-generated\n").write("docs/ignored", &text);
    repo.write("binary", format!("\0\0name\0AKIA{}\0more\0{}\0tail", filler("A2B3C4D5", 16), token(2)));
    repo.write("utf16-be", utf16(u16::to_be_bytes))
        .write("utf16-le", utf16(u16::to_le_bytes))
        .link("via-link", token(3));
    let expected = ["binary:1", "binary:1", "docs/ignored:2", "utf16-be:2", "utf16-le:2", "via-link:1"];
    assert_eq!(credentials(&repo), blocked(&expected));
}

#[test]
fn one_is_found_wherever_it_lies_in_a_large_file() {
    // The scan's first window keeps what starts before the first of these offsets, and ends at the second.
    let offsets = [(1 << 20) - (1 << 15), 1 << 20].into_iter().flat_map(|edge| [edge - 20, edge - 1, edge]);
    let repo = forked("", |_| {});
    let mut expected = Vec::new();
    for offset in offsets {
        repo.write(offset.to_string(), format!("{}{} {}", "\n".repeat(offset), token(1), " ".repeat(1 << 16)));
        expected.push(format!("BLOCK added_credential {offset}:{}", offset + 1));
    }
    assert_eq!(findings(&repo), expected);
}

#[test]
fn fixtures_are_allowed_only_where_they_are_listed() {
    let repo = forked("policy: {allow_credentials: [fixtures]}", |repo| _ = repo.write("fixtures/old", token(1)));
    assert_eq!(findings(repo.write("fixtures/key.pem", private_key("xY7"))), NONE);
    assert_eq!(findings(repo.rename("fixtures/old", "live")), blocked(&["live:1"]));
}

#[test]
fn one_in_a_name_blocks_and_is_shown_nowhere() {
    let repo = forked("policy: {review: [keys]}", |_| {});
    repo.write(format!("keys/{}.txt", token(1)), "nothing");
    assert_eq!(findings(&repo), ["BLOCK added_credential keys/***.txt:1", "REVIEW review_path keys/***.txt:1"]);
    for command in ["plan", "scope"] {
        repo.run(&[command, "--base", "main"]).never_says(&token(1)[4..]);
        repo.run(&[command, "--base", "main", "--json"]).says("keys/***.txt").never_says(&token(1)[4..]);
    }
}

#[test]
fn a_gate_that_prints_one_does_not_repeat_it() {
    let repo = forked("gates: {show: {argv: [cat, token, key]}}", |_| {});
    repo.write("token", token(1) + "\n").write("key", private_key("xY7")).commit("Leak");
    plan(&repo).exits(1).never_says(&filler(MIXED, 20)).never_says("xY7xY7");
}

#[test]
fn a_file_full_of_them_gives_a_few_findings_and_a_count() {
    let repo = forked("", |_| {});
    repo.write("dump", String::from_iter((0..500).map(|number| token(number) + "\n")));
    assert_eq!(findings(&repo).len(), 11);
    plan(&repo).says("490 more credentials");
}

#[test]
fn a_huge_file_is_scanned_in_little_memory() {
    let repo = forked("", |_| {});
    repo.write("huge", [vec![b'q'; 150 << 20], token(1).into_bytes()].concat()).commit("Grow");
    let limited = ["-c", "ulimit -d 100000; exec \"$0\" plan --base main --json", BINARY];
    let ran = Run::of(repo.command("sh").args(limited).env("TOKIO_WORKER_THREADS", "2"));
    assert_eq!(listed(&ran), blocked(&["huge:1"]));
}

#[test]
fn a_branch_whose_history_was_replaced_is_not_excused_as_a_first_release_is() {
    let world = World::new(BINARY);
    crate::live::release(&world.push_run("main"));
    {
        let mut github = world.github();
        let files = github.files("main").unwrap();
        let copy = files.iter().fold(Commit::new(), |commit, (path, content)| commit.file(path, content));
        let root = github.commit_onto(None, copy.file("app/key.py", token(1))).unwrap();
        let tip = github.commit_onto(Some(&root), Commit::from([("app/index.html", "newer")])).unwrap();
        github.set_branch("main", &tip).unwrap();
    }
    world.push_run("main").plan().assert_outcome("blocked").assert_log("added_credential");
}

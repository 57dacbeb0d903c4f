//! Fetching, exporting and content hashes, which no local command shows.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use crate::config::Config;
use crate::evidence::Reason;
use crate::repo::{Export, Repo, Snapshot};
use crate::stages::scope::{self, Range};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::testing::{MINIMAL_CONFIG, Run, Scratch};

fn fetching_from(origin: &Scratch) -> Repo {
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    Repo::create(&origin.outside("fetched"), &format!("file://{}", origin.path().display()), &"".into()).unwrap()
}

/// Answers every request with `status`, and passes on its headers.
fn server(status: &'static str) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (seen, requests)) = (format!("http://{}/repo", listener.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let _ = seen.send(head.collect::<Vec<_>>().join("\n"));
            let _ = write!(stream, "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    (url, requests)
}

#[test]
fn a_distant_fork_point_is_found_without_fetching_files() {
    let origin = Scratch::on_branch(MINIMAL_CONFIG, |_| {});
    let fork = origin.git(&["rev-parse", "main"]);
    let head = origin.write("mine", "1").commit("Mine");
    let base = origin.extend("main", 2500);
    let repo = fetching_from(&origin);

    let merge_bases = repo.merge_bases(&base, &head).unwrap();
    assert_eq!(merge_bases, std::slice::from_ref(&fork));
    assert_eq!(repo.merge_bases(&base, &base).unwrap(), [base[..].to_owned()]);
    assert_eq!(repo.behind_by(&base, &head).unwrap(), 2500);
    assert_eq!(repo.read_file(&head, "mine").unwrap_err().reason, Reason::GitFailed);

    repo.fetch(&[&head, &fork]).unwrap();
    let config = Config::parse(MINIMAL_CONFIG.as_bytes()).unwrap();
    let range = Range { head: head[..].into(), base: Some(base[..].into()), merge_bases };
    let found = scope::inspect(&repo, &config, &range).unwrap();
    assert_eq!(Vec::from_iter(found.files.iter().map(|file| file.path.to_string())), ["mine"]);
}

#[test]
fn an_old_ancestor_in_view_does_not_pass_for_the_merge_base() {
    let origin = Scratch::on_branch(MINIMAL_CONFIG, |_| {});
    let first = origin.git(&["rev-parse", "main"]);
    let fork = origin.extend("main", 1);
    let far = origin.extend("main", 300);
    let commit = |parent: &str| origin.git(&["commit-tree", "-m", "Merge", "-p", parent, "-p", &first, "HEAD^{tree}"]);
    let (base, head) = (commit(&far), commit(&fork));
    assert_eq!(fetching_from(&origin).merge_bases(&base, &head).unwrap(), [fork]);
}

#[test]
fn a_file_is_absent_only_from_a_commit_that_is_there() {
    let origin = Scratch::new();
    let commit = origin.write("a/*", "star").write("big", vec![b'x'; 3 << 20]).link("link", "big").commit("Start");
    let repo = fetching_from(&origin);
    assert!(repo.fetch(&[&"1".repeat(40)]).unwrap_err().message.contains("not our ref"));
    repo.fetch(&[&commit, &commit]).unwrap();
    assert_eq!(repo.read_file(&commit, "a/*").unwrap().unwrap(), b"star");
    assert_eq!(repo.read_file(&commit, "a/b").unwrap(), None);
    for (path, words) in [("big", "2 MiB"), ("link", "plain file"), ("a", "plain file")] {
        assert!(repo.read_file(&commit, path).unwrap_err().message.contains(words), "{path}");
    }
    std::fs::remove_dir_all(origin.path()).unwrap();
    repo.fetch(&[&commit]).unwrap();
}

#[test]
fn a_passing_fault_is_retried_and_a_refusal_is_not() {
    for (status, tries, reason) in [("503 Busy", 3, Reason::GitFailed), ("401 No", 1, Reason::PermissionMissing)] {
        let (scratch, (url, requests)) = (Scratch::new(), server(status));
        let repo = Repo::create(&scratch.outside("fetched"), &url, &"the-token".into()).unwrap();
        let failure = repo.fetch(&[&"1".repeat(40)]).unwrap_err();
        let requests: Vec<String> = requests.try_iter().collect();
        assert_eq!((requests.len(), failure.reason), (tries, reason), "{failure:?}");
        let encoded = BASE64_STANDARD.encode("x-access-token:the-token");
        assert!(requests[0].contains(&format!("Authorization: Basic {encoded}")));
        let written = failure.message + &scratch.read(scratch.outside("fetched/config"));
        assert!(written.contains("fatal:") && !written.contains(&encoded) && !written.contains("the-token"));
    }
}

/// A test cannot set its own variables, so it runs again in a child that has them.
#[test]
fn a_fetch_goes_through_the_proxy_and_gives_up_when_it_stalls() {
    let scratch = Scratch::new();
    if let Ok(url) = std::env::var("STALLED_REMOTE") {
        let repo = Repo::create(&scratch.outside("fetched"), &url, &"".into()).unwrap();
        let failure = repo.fetch(&[&"1".repeat(40)]).unwrap_err();
        return assert!(failure.message.contains("too slow"), "{failure:?}");
    }
    let (silent_proxy, (url, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), server("404 Not Found"));
    let mut child = scratch.command(std::env::current_exe().unwrap());
    child.args(["--exact", std::thread::current().name().unwrap()]).env_remove("NO_PROXY").env_remove("no_proxy");
    child.env("STALLED_REMOTE", url).env("GIT_HTTP_LOW_SPEED_TIME", "1");
    Run::of(child.env("http_proxy", format!("http://{}", silent_proxy.local_addr().unwrap())))
        .exits(0)
        .says("1 passed");
    assert_eq!(requests.try_iter().count(), 0);
}

#[test]
fn an_export_is_always_the_same_and_has_what_git_archive_would_drop() {
    let scratch = Scratch::new();
    let (long, far) = (format!("{}/file", "n".repeat(120)), "./t".repeat(50));
    scratch
        .write("hidden", "a\nb\n")
        .write("stamped", "$Format:%H$ $Id$\n")
        .write_executable("run", "#!")
        .write(&long, "");
    scratch.link("link", "./x//../run").link("far", &far).commit("Files");
    let attributes = "hidden export-ignore\nstamped export-subst\n";
    scratch.write(".gitattributes", attributes).commit("Attributes");
    let commit = scratch.commit_submodule("sub", &"1".repeat(40));
    let export = |name: &str| {
        let snapshot = Snapshot::read(&Repo::open(scratch.path()).unwrap(), &commit).unwrap();
        let mut export = Export::create(&scratch.outside(name), &snapshot).unwrap();
        export.add(b"", &snapshot).and_then(|()| export.finish()).unwrap();
        std::fs::read(scratch.outside(name)).unwrap()
    };
    let bytes = export("first.tar");
    assert_eq!(bytes, export("second.tar"));

    let mut found = BTreeMap::new();
    for mut entry in tar::Archive::new(&bytes[..]).entries().unwrap().map(Result::unwrap) {
        let mut content = String::from_utf8(entry.link_name_bytes().unwrap_or_default().into()).unwrap();
        entry.read_to_string(&mut content).unwrap();
        found.insert(entry.path().unwrap().display().to_string(), (entry.header().mode().unwrap(), content));
    }
    let expected = [
        (".gitattributes", 0o644, attributes),
        ("far", 0o777, &far),
        ("hidden", 0o644, "a\nb\n"),
        ("link", 0o777, "./x//../run"),
        (&long[..120], 0o755, ""),
        (&long, 0o644, ""),
        ("run", 0o755, "#!"),
        ("stamped", 0o644, "$Format:%H$ $Id$\n"),
        ("sub", 0o755, ""),
    ];
    assert_eq!(found, expected.map(|(path, mode, content)| (path.to_owned(), (mode, content.to_owned()))).into());
}

#[test]
fn a_tree_that_git_would_not_check_out_is_not_exported() {
    let scratch = Scratch::new();
    let repo = Repo::open(scratch.path()).unwrap();
    let blob = repo.git().args(["hash-object", "-w", "--stdin"]).input("x").text().unwrap();
    for names in [&[".."][..], &[".GIT"], &["twice", "twice"]] {
        let listing: String = names.iter().map(|name| format!("100644 blob {blob}\t{name}\n")).collect();
        let tree = repo.git().arg("mktree").input(listing).text().unwrap();
        let commit = scratch.git(&["commit-tree", "-m", "Odd", &tree]);
        assert!(Snapshot::read(&repo, &commit).err().unwrap().message.contains(names[0]));
    }
}

const COMPONENTS: &str = "ignore: [docs]\ncomponents:\n  lib: {paths: [lib]}\n  api: {paths: [api], needs: [lib]}\n  \
                          web: {paths: [web], needs: [api]}\n  tool: {paths: [tool]}\n";

fn contents(scratch: &Scratch) -> BTreeMap<String, String> {
    let config = Config::parse(format!("{MINIMAL_CONFIG}{COMPONENTS}").as_bytes()).unwrap();
    let rules = scope::SourceRules { config: config.into(), not_source: vec!["rules.yml".into()] };
    rules.sources(&Repo::open(scratch.path()).unwrap(), &scratch.commit("Next")).unwrap()
}

#[test]
fn content_covers_own_files_needs_and_unowned_paths() {
    let scratch = Scratch::new();
    let mut before = contents(scratch.write("lib/a", "1").write("api/a", "1").write("web/a", "1").write("tool/a", "1"));
    let mut changed = |scratch: &Scratch| {
        let earlier = std::mem::replace(&mut before, contents(scratch));
        Vec::from_iter(earlier.keys().filter(|name| earlier[*name] != before[*name]).cloned()).join(" ")
    };
    assert_eq!(changed(scratch.write("docs/a", "1")), "");
    assert_eq!(changed(scratch.write("web/a", "2")), "web");
    assert_eq!(changed(scratch.write_executable("tool/a", "1")), "tool");
    assert_eq!(changed(scratch.rename("lib/a", "lib/b")), "api lib web");
    assert_eq!(changed(scratch.write("Makefile", "1")), "api lib tool web");
    assert_eq!(changed(scratch.write("rules.yml", "1")), "");

    assert_eq!(changed(scratch.link("tool/pages", "../docs").link("docs/shared", "../web/a")), "tool");
    assert_eq!(changed(scratch.write("docs/a", "2")), "tool");
    assert_eq!(changed(scratch.write("web/a", "3")), "tool web");
    assert_eq!(changed(scratch.write("web/b", "1")), "web");
}

#[test]
fn content_and_scope_cover_the_attributes_and_submodules_that_files_depend_on() {
    let scratch = Scratch::new();
    let components = "ignore: ['**/.git*']\ncomponents:\n  site: {paths: [site]}\n  docs: {paths: [docs]}\n  \
                      vendor: {paths: [vendor]}\n  sdk: {paths: ['vendor/lib/sdk/**']}\n";
    let config = Config::parse(format!("{MINIMAL_CONFIG}{components}").as_bytes()).unwrap();
    let rules = scope::SourceRules { config: config.into(), not_source: Vec::new() };
    let repo = Repo::open(scratch.path()).unwrap();
    let sources = |commit: &str| rules.sources(&repo, commit).unwrap();
    scratch.write("site/a", "1").write("docs/a", "1").link("site/style", "../vendor/lib/style").commit("Start");
    std::fs::create_dir_all(scratch.path().join("vendor/lib")).unwrap();
    let mut parent = scratch.commit_submodule("vendor/lib", &"1".repeat(40));
    // Names the components whose source a commit changes, which must be those that its scope selects.
    let mut changed = |commit: String| {
        let (before, after) = (sources(&parent), sources(&commit));
        let differing = Vec::from_iter(before.keys().filter(|name| before[*name] != after[*name]).cloned());
        let range = Range { head: commit[..].into(), base: None, merge_bases: vec![parent[..].into()] };
        assert_eq!(scope::inspect(&repo, &rules.config, &range).unwrap().components, differing);
        parent = commit;
        differing.join(" ")
    };
    assert_eq!(changed(scratch.write("docs/.gitattributes", "a -diff").commit("Harmless")), "");
    assert_eq!(changed(scratch.write("docs/.gitattributes", "a eol=crlf").commit("Convert")), "docs");
    assert_eq!(changed(scratch.commit_submodule("vendor/lib", &"2".repeat(40))), "sdk site vendor");
    assert_eq!(changed(scratch.write(".gitmodules", "# None yet.").commit("List")), "sdk site vendor");
}

/// Ledgers hold these values. If this fails, every component would be deployed again.
#[test]
fn the_content_hash_is_permanent() {
    let scratch = Scratch::new();
    let found = contents(scratch.write("lib/a", "1").write("api/a", "2").write("Makefile", "3"));
    assert_eq!(found["api"], "646a14bceca4b0f6600e00739f88542a3fc7c291ad48562fad7f92b4b8674e03");
}

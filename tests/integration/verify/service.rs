//! A small HTTP service for the tests to deploy. They compile it with `rustc`; it is no module of theirs.
//!
//! `service ADDRESS FOLDER` serves the folder, and goes wrong in the way that the file `fault` in it names.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

fn main() -> std::io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let (listener, root) = (TcpListener::bind(&arguments[1])?, Path::new(&arguments[2]));
    let fault = std::fs::read_to_string(root.join("fault")).unwrap_or_default();
    println!("http://{}", listener.local_addr()?);
    // A test that was killed must not leave it running for good.
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(900));
        std::process::exit(0);
    });
    let mut first_work = None;
    for stream in listener.incoming().flatten() {
        let path = requested(&stream);
        // Counted from its first work, so that a busy machine cannot move the crash into another dimension.
        if path == "/work" && fault == "crash" && first_work.get_or_insert_with(Instant::now).elapsed().as_secs() >= 10
        {
            std::process::exit(1);
        }
        let (status, body) = match path.as_str() {
            "/healthz" if fault == "unhealthy" => (503, b"starting".to_vec()),
            "/healthz" | "/work" => (200, b"ok".to_vec()),
            "/sum" => (200, if fault == "wrong" { b"2 + 2 = 5" } else { b"2 + 2 = 4" }.to_vec()),
            _ => std::fs::read(root.join(path.trim_start_matches('/'))).map_or((404, Vec::new()), |body| (200, body)),
        };
        let head = format!("HTTP/1.1 {status} \r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
        let _ = (&stream).write_all(&[head.as_bytes(), &body].concat());
    }
    Ok(())
}

fn requested(stream: &TcpStream) -> String {
    let head: Vec<String> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    let mut parts = path.split('%');
    let mut decoded = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        decoded.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&decoded).into_owned()
}

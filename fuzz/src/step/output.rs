//! Properties of masking.

#[path = "../../../src/step/output/mask/mod.rs"]
mod mask;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mask::{Mask, MaskedStream, Secrets};

/// A secret leaves nothing behind in any spelling, and how a stream is cut makes no difference.
///
/// The input is four bytes of choices, the secret, a NUL, and the text that surrounds the secret in the output.
pub fn masking(data: &[u8]) {
    let Some((&[inner, outer, which, cut], rest)) = data.split_first_chunk() else { return };
    let rest = String::from_utf8_lossy(rest);
    let (secret, noise) = rest.split_once('\0').unwrap_or((&rest, ""));
    let secret = secret.trim();
    let mut secrets = Secrets::default();
    if cut == 0xff && secret.len() >= 4 && !secret.contains(['\n', '\r']) {
        // A large secret is searched for in another way. Here the secret is one of its lines.
        secrets.add(&format!("{secret}\n{}", "\u{1}".repeat(5000)));
    } else {
        secrets.add(secret);
    }
    let mask = secrets.mask();

    let spelt = escaped(&escaped(&quoted(secret, inner >> 4), inner, which), outer, which.rotate_left(3));
    if secret.len() >= 4 && !spelt.contains(['\n', '\r']) {
        assert!(only_stars(&mask.text(&spelt)), "{secret:?} as {spelt:?}");
        assert!(mask.reveals_secret(spelt.as_bytes(), 1..2), "{secret:?} as {spelt:?}");
        assert!(cut == 0xff || only_stars(&mask.text(&BASE64_STANDARD.encode(secret))), "{secret:?} in base64");
    }

    let mut text = format!("{noise}{spelt}{noise}");
    if cut == 0xfe {
        // An overlong line is let out in parts.
        text = text.replace(['\n', '\r'], " ").repeat(70_000 / (text.len() + 1));
    }
    let size = if cut == 0xfe { 997 } else { usize::from(cut) + 1 };
    assert_eq!(in_pieces(&mask, &text, size), mask.text(&text), "{secret:?}");
}

fn only_stars(text: &str) -> bool {
    text.bytes().all(|byte| byte == b'*')
}

fn in_pieces(mask: &Mask, text: &str, size: usize) -> String {
    let mut stream = MaskedStream::default();
    let mut out: Vec<u8> = text.as_bytes().chunks(size).flat_map(|piece| stream.push(mask, piece)).collect();
    out.extend(stream.finish(mask));
    String::from_utf8_lossy(&out).into_owned()
}

fn quoted(text: &str, style: u8) -> String {
    match style {
        0 => text.replace('\'', r"'\''"),
        1 => text.replace('\'', "''"),
        2 => text.replace(' ', "+"),
        _ => text.into(),
    }
}

/// Escapes the style's own first character, and those other signs that the bits of `which` pick.
fn escaped(text: &str, style: u8, which: u8) -> String {
    let escape = |letter: char| -> (char, String) {
        let bytes = letter.to_string().into_bytes().into_iter();
        match style & 7 {
            0 => ('%', bytes.map(|byte| format!("%{byte:02X}")).collect()),
            1 => ('\\', letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()),
            2 => ('\\', bytes.map(|byte| format!("\\{byte:03o}")).collect()),
            3 => ('\\', letter.escape_default().collect()),
            4 => ('&', format!("&#{};", u32::from(letter))),
            5 => ('&', format!("&#x{:X};", u32::from(letter))),
            _ => (letter, letter.into()),
        }
    };
    let spell = |letter: char| {
        let (first, escape) = escape(letter);
        let is_picked = !letter.is_ascii_alphanumeric() && which >> (u32::from(letter) % 8) & 1 == 1;
        if letter == first || is_picked { escape } else { letter.into() }
    };
    text.chars().map(spell).collect()
}

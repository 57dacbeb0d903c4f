//! Text on its way to or from a model. It is masked before it is cut, since half a secret matches no mask.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::step::Console;
use crate::support::is_unsafe;

const MAX_REPORT_BYTES: usize = 16 << 10;

/// One masked line of at most `limit` characters, with nothing in it that moves a cursor or reorders text.
pub(super) fn line(console: &Console, text: &str, limit: usize) -> String {
    let masked = console.masked(text);
    let mut letters = masked.trim().chars().map(|letter| if is_unsafe(letter) { ' ' } else { letter });
    let mut line: String = letters.by_ref().take(limit).collect();
    if letters.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// A tool's report as one line of JSON, so that a step's output cannot pose as a line of ours.
pub(super) fn report(console: &Console, mut report: Value) -> String {
    tidy(console, &mut report);
    let text = report.to_string();
    if text.len() <= MAX_REPORT_BYTES {
        return text;
    }
    let head = text.floor_char_boundary(MAX_REPORT_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - MAX_REPORT_BYTES / 2);
    format!("{} [{} bytes left out] {}", &text[..head], tail - head, &text[tail..])
}

fn tidy(console: &Console, value: &mut Value) {
    match value {
        Value::String(text) => *text = console.masked(text),
        Value::Array(items) => items.iter_mut().for_each(|item| tidy(console, item)),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(|field| tidy(console, field));
        }
        _ => {}
    }
}

/// The one JSON object in a model's answer, which may have prose or a code fence around it.
pub(super) fn object_in<T: DeserializeOwned>(answer: &str) -> Option<T> {
    serde_json::from_str(answer.get(answer.find('{')?..=answer.rfind('}')?)?).ok()
}

//! Reads YAML within fixed limits, and words each error with its line and remedy. No other module parses YAML.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 32;
const MAX_KEYS: usize = 1000;
const MAX_ITEMS: usize = 5000;
/// The most values in a file, counted with every alias written out, which is what stops an alias bomb.
const MAX_VALUES: usize = 200_000;

/// Writes a value as YAML.
pub fn write(value: &impl Serialize) -> anyhow::Result<String> {
    Ok(serde_yaml::to_string(value)?)
}

pub fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    if bytes.len() > MAX_BYTES {
        return Err(format!("the file is {} bytes, and the limit is {MAX_BYTES}; make it smaller", bytes.len()));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
        return Err(format!("line {line} is not UTF-8; save the file as UTF-8"));
    }
    if text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return Err(
            "the file is empty; it needs `version: 1` and `environments`. Delete it and run `release-sentinel init` \
             to get one that works"
                .into(),
        );
    }
    // A no-break space from a web page looks like a space, but YAML would take it as part of a key.
    let is_pasted = |line: &str| {
        line.trim_start_matches(' ').starts_with('\u{a0}')
            || line.split('#').next().is_some_and(|it| it.contains(":\u{a0}"))
    };
    if let Some(index) = text.lines().position(is_pasted) {
        return Err(format!("line {} has a no-break space; type a plain space in its place", index + 1));
    }
    refuse_deep_brackets(&text)?;
    let document = || serde_yaml::Deserializer::from_str(&text);
    StructureCheck { depth: 0, values: &Cell::new(0) }
        .deserialize(document())
        .and_then(|()| T::deserialize(document()))
        .map_err(|error| slip_of_layout(&error, &text).unwrap_or_else(|| with_remedy(&error)))
}

/// Reads only the keys that `T` has, whatever is wrong with the others. Returns None if those keys cannot be read.
pub(super) fn read_part<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if bytes.len() > MAX_BYTES || refuse_deep_brackets(&text).is_err() {
        return None;
    }
    serde_yaml::from_str(&text).ok()
}

/// Names a code fence or a tab as the cause of an error, since the parser's own words for them mention neither.
fn slip_of_layout(error: &serde_yaml::Error, text: &str) -> Option<String> {
    let is_fence = |line: &str| line.starts_with("```") || line.starts_with("~~~");
    let fence = |number: usize| format!("line {number} is a Markdown code fence; remove it, and the other one");
    if let Some(index) = text.lines().position(is_fence) {
        return Some(fence(index + 1));
    }
    let message = error.to_string();
    if !message.contains("cannot start any token") && !message.contains("tab character") {
        return None;
    }
    let at = error.location()?;
    let line = text.lines().nth(at.line().checked_sub(1)?)?;
    if is_fence(line.trim_start()) {
        Some(fence(at.line()))
    } else if line.trim_start_matches([' ', '-']).starts_with('\t') {
        Some(format!("line {} is indented with a tab; indent with spaces, which is all that YAML allows", at.line()))
    } else {
        None
    }
}

/// Refuses deeply nested brackets before parsing, because the YAML scanner takes quadratic time on them.
fn refuse_deep_brackets(text: &str) -> Result<(), String> {
    const MAX_OPEN: usize = 1000;
    let mut open = 0_usize;
    for (index, line) in text.lines().enumerate() {
        // A bracket in quotes or a comment can close only one that was opened there.
        let mut text_ends_at = None;
        let mut floor = 0;
        for (previous, byte) in b" ".iter().copied().chain(line.bytes()).zip(line.bytes()) {
            match (byte, text_ends_at) {
                (b'[' | b'{', _) => open += 1,
                (b']' | b'}', _) => open = open.saturating_sub(1).max(floor),
                (b'"' | b'\'', None) if b" [{,:".contains(&previous) => {
                    text_ends_at = Some(byte);
                    floor = open;
                }
                (b'#', None) if previous == b' ' => {
                    text_ends_at = Some(b'\n');
                    floor = open;
                }
                (_, Some(end)) if byte == end => {
                    text_ends_at = None;
                    floor = 0;
                }
                _ => continue,
            }
            if open > MAX_OPEN {
                return Err(format!("values are nested more than {MAX_DEPTH} deep at line {}", index + 1));
            }
        }
    }
    Ok(())
}

fn with_remedy(error: &serde_yaml::Error) -> String {
    let message = error.to_string();
    let message = match error.location().map(|at| at.line()) {
        Some(line) if !message.contains(" at line ") => format!("{message} at line {line}"),
        _ => message,
    };
    let remedy =
        if let Some((_, rest)) = message.split_once("unknown field ").or(message.split_once("unknown variant ")) {
            let mut names = rest.split('`').skip(1).step_by(2);
            let typed = names.next().unwrap_or_default();
            match closest(typed, names) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "remove it, or use one of those".into(),
            }
        } else if message.contains("cannot start any token") {
            "remove it, or put quotes around the value that it starts".into()
        } else if message.contains("expected a sequence") {
            "write a list, such as [a, b]".into()
        } else if message.contains("expected a boolean") {
            "write true or false".into()
        } else if ["expected u", "expected i64", "expected f64"].iter().any(|number| message.contains(number)) {
            "write a plain number that is not negative, without quotes or a unit".into()
        } else if message.contains("missing field") {
            "add it".into()
        } else if message.contains("while scanning an alias") || message.contains("unknown anchor") {
            "put quotes around a value that starts with `*`, or define the anchor with `&` further up".into()
        } else {
            return message;
        };
    format!("{message}; {remedy}")
}

/// Returns the known name that `typed` is most likely a slip for.
pub(super) fn closest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase().replace('-', "_");
    known
        .map(|name| (strsim::jaro_winkler(&typed, name), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, name)| name)
}

/// Reads an empty or null section as its default.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Ok(Option::<T>::deserialize(input)?.unwrap_or_default())
}

/// A `T` converted from its flat form `F` while the parser still stands on it, so that an error has its line.
#[derive(Debug)]
pub(super) struct Converted<F, T>(pub(super) T, PhantomData<F>);

impl<'de, F: Deserialize<'de>, T: TryFrom<F, Error = String>> Deserialize<'de> for Converted<F, T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Mapping<F, T>(PhantomData<(F, T)>);
        impl<'de, F: Deserialize<'de>, T: TryFrom<F, Error = String>> Visitor<'de> for Mapping<F, T> {
            type Value = T;
            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a mapping of keys to values, such as {argv: [./script]}")
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::try_from(F::deserialize(MapAccessDeserializer::new(map))?).map_err(de::Error::custom)
            }
        }
        input.deserialize_map(Mapping(PhantomData::<(F, T)>)).map(|value| Self(value, PhantomData))
    }
}

impl<F: schemars::JsonSchema, T> schemars::JsonSchema for Converted<F, T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        F::schema_name()
    }
    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        F::json_schema(generator)
    }
}

/// The schema of a value that is read as text. It admits numbers and booleans, since `3.10` and `true` need no quotes.
pub(super) struct Scalar;

impl schemars::JsonSchema for Scalar {
    fn inline_schema() -> bool {
        true
    }
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Scalar".into()
    }
    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["string", "number", "boolean"]})
    }
}

/// A first pass for what typed parsing would miss or misplace: limits, repeated keys and merge keys.
#[derive(Clone, Copy)]
struct StructureCheck<'a> {
    depth: usize,
    values: &'a Cell<usize>,
}

impl<'de> DeserializeSeed<'de> for StructureCheck<'_> {
    type Value = ();
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        self.values.set(self.values.get() + 1);
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom(format!("values are nested more than {MAX_DEPTH} deep")));
        }
        if self.values.get() > MAX_VALUES {
            return Err(de::Error::custom(format!(
                "with its aliases the file is over the limit of {MAX_VALUES} values"
            )));
        }
        input.deserialize_any(StructureCheck { depth: self.depth + 1, ..self })
    }
}

macro_rules! accept_scalars {
    ($($visit:ident($type:ty)),*) => {
        $(fn $visit<E>(self, _: $type) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for StructureCheck<'_> {
    type Value = ();
    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value without a tag (put quotes around one that starts with `!`)")
    }
    accept_scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_i128(i128),
        visit_u128(u128),
        visit_f64(f64)
    );
    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        // Long text counts for more, or aliases could multiply one huge string.
        self.values.set(self.values.get() + text.len() / 64);
        Ok(())
    }
    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for _ in 0..=MAX_ITEMS {
            if items.next_element_seed(self)?.is_none() {
                return Ok(());
            }
        }
        Err(de::Error::custom(format!("this list is over the limit of {MAX_ITEMS} items")))
    }
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut seen = HashSet::new();
        while map.next_key_seed(NewKey(&mut seen))?.is_some() {
            if seen.len() > MAX_KEYS {
                return Err(de::Error::custom(format!("this section is over the limit of {MAX_KEYS} entries")));
            }
            map.next_value_seed(self)?;
        }
        Ok(())
    }
}

/// Reads a mapping's key, and refuses one that is already in the set.
struct NewKey<'a>(&'a mut HashSet<String>);

impl<'de> DeserializeSeed<'de> for NewKey<'_> {
    type Value = ();
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for NewKey<'_> {
    type Value = ();
    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key that is plain text (`${{ }}` expressions do not work in this file)")
    }
    fn visit_str<E: de::Error>(self, key: &str) -> Result<(), E> {
        if key == "<<" {
            return Err(E::custom("merge key `<<` is not supported; write the keys out, or alias a whole value"));
        }
        if !self.0.insert(key.to_owned()) {
            return Err(E::custom(format!("duplicate key `{key}`; remove or rename one of the two")));
        }
        Ok(())
    }
}

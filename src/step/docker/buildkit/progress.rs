//! Turns BuildKit's progress into a step's log.

use std::collections::{BTreeMap, BTreeSet};

use bollard_buildkit_proto::moby::buildkit::v1::{StatusResponse, Vertex, VertexLog};

use crate::step::output::{Stream, Transcript};

/// What has been shown of one image's build. BuildKit runs instructions side by side, and reports each many times.
#[derive(Default)]
pub(in crate::step::docker) struct Progress {
    /// The instructions so far, by BuildKit's id for each.
    instructions: BTreeMap<String, Instruction>,
    /// The id of the instruction whose title was written last.
    current: String,
}

#[derive(Default)]
struct Instruction {
    /// Such as `[build 2/5] RUN make`.
    title: String,
    is_announced: bool,
    is_cached: bool,
    /// Output that does not end a line yet. It waits, so that another instruction's output cannot split a secret.
    /// BuildKit limits how much one instruction prints.
    unfinished: Vec<u8>,
}

impl Progress {
    pub(super) fn show(&mut self, update: StatusResponse, transcript: &mut Transcript) {
        for vertex in update.vertexes {
            self.announce(vertex, transcript);
        }
        for VertexLog { vertex: id, msg: output, .. } in update.logs {
            let unfinished = &mut self.instructions.entry(id.clone()).or_default().unfinished;
            let (lines, rest) = output.split_at(memchr::memrchr(b'\n', &output).map_or(0, |end| end + 1));
            if lines.is_empty() {
                unfinished.extend(rest);
            } else {
                let lines = [&std::mem::replace(unfinished, rest.to_vec()), lines].concat();
                self.print(&id, &lines, transcript);
            }
        }
        for warning in update.warnings {
            transcript.note(&format!("warning: {}", String::from_utf8_lossy(&warning.short)));
        }
    }

    /// Writes out the lines that instructions left unfinished.
    pub(super) fn end_lines(&mut self, transcript: &mut Transcript) {
        let left = self.instructions.iter_mut().map(|(id, shown)| (id.clone(), std::mem::take(&mut shown.unfinished)));
        for (id, mut line) in Vec::from_iter(left.filter(|(_, line)| !line.is_empty())) {
            line.push(b'\n');
            self.print(&id, &line, transcript);
        }
    }

    /// Returns the named stages that took part in the build and made layers of their own.
    pub(in crate::step::docker) fn stages(&self) -> BTreeSet<&str> {
        self.instructions.values().filter_map(|instruction| stage_of(&instruction.title)).collect()
    }

    /// Returns the images that the build starts or copies from.
    pub(in crate::step::docker) fn base_images(&self) -> BTreeSet<&str> {
        let titles = self.instructions.values().map(|instruction| instruction.title.as_str());
        titles.filter_map(image_looked_up).collect()
    }

    fn announce(&mut self, vertex: Vertex, transcript: &mut Transcript) {
        let shown = self.instructions.entry(vertex.digest.clone()).or_default();
        shown.title = vertex.name;
        let is_news = if vertex.cached { !shown.is_cached } else { vertex.started.is_some() && !shown.is_announced };
        if is_news && !shown.title.starts_with("[internal]") {
            shown.is_announced = true;
            shown.is_cached = vertex.cached;
            transcript.note(&format!("{}{}", shown.title, if vertex.cached { " (cached)" } else { "" }));
            self.current = vertex.digest;
        }
    }

    /// Writes whole lines of an instruction's output, under its title.
    fn print(&mut self, id: &str, lines: &[u8], transcript: &mut Transcript) {
        if self.current != id {
            self.current = id.into();
            transcript.note(&self.instructions[id].title);
        }
        transcript.feed(Stream::Out, lines);
    }
}

/// Returns the images whose settings BuildKit reports that it is reading.
pub(super) fn images_looked_up(update: &StatusResponse) -> Vec<String> {
    update.vertexes.iter().filter_map(|vertex| image_looked_up(&vertex.name)).map(str::to_owned).collect()
}

fn image_looked_up(title: &str) -> Option<&str> {
    Some(title.split_once("internal] load metadata for ")?.1)
}

/// Returns the stage in a title such as `[linux/arm64 build 2/5] RUN make`. BuildKit calls a stage that has no name
/// `stage-N`, which cannot be a target.
fn stage_of(title: &str) -> Option<&str> {
    let (place, instruction) = title.strip_prefix('[')?.split_once("] ")?;
    let stage = place.split_whitespace().nth_back(1)?;
    let is_unnamed = stage.strip_prefix("stage-").is_some_and(|number| number.parse::<u32>().is_ok());
    (!is_unnamed && !stage.contains('/') && !instruction.starts_with("FROM ")).then_some(stage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_gives_the_stage_if_it_has_a_name_and_makes_a_layer() {
        for title in ["[build 2/5] RUN make", "[linux/amd64->arm64 build  2/15] RUN [ -e a ] "] {
            assert_eq!(stage_of(title), Some("build"), "{title}");
        }
        for title in ["[2/5] RUN a", "[linux/arm64 2/5] RUN a", "[stage-1 2/5] RUN a", "[a 1/1] FROM b", "[internal] a"]
        {
            assert_eq!(stage_of(title), None, "{title}");
        }
    }
}

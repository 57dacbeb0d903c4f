//! The layer cache, which must work from its file alone: a hosted runner's engine is new in every job.

use std::fs;

use super::{Engine, project_with};
use crate::support::Run;

const DOCKERFILE: &str = r#"FROM sentinel-test/base AS build
COPY lock /
RUN --mount=type=cache,target=/downloads echo "installing $(cat /lock)" && cp /lock /installed
COPY code /
RUN echo "compiling $(cat /code) with $(cat /installed)" | tee /program

FROM build AS packed
COPY --link lock /lock-again
RUN cp /program /packed

FROM scratch
COPY --from=packed /packed /
"#;

#[test]
#[ignore = "needs .ci/engines"]
fn an_earlier_stages_layers_come_from_the_caches_file_unless_it_is_damaged() {
    for engine in Engine::BOTH {
        let builds = "builds: {api: {dockerfile: Dockerfile, layer_cache: true}}";
        let scratch = project_with(builds, &[("Dockerfile", DOCKERFILE), ("lock", "v1")]);
        let plan_on_empty_engine = |code: &str| -> Run {
            scratch.write("code", code).commit("Edit");
            engine.docker(&["builder", "prune", "--all", "--force"]);
            let run = engine.plan(&scratch);
            run.exits(0).says(&format!("| compiling {code} with v1")).never_says("Did not save");
            run
        };
        plan_on_empty_engine("a").says("| installing v1");
        plan_on_empty_engine("b").says("Restored the layer cache").says("(cached)").never_says("| installing");
        plan_on_empty_engine("c").never_says("| installing");

        let tar = scratch.path().join(".git/sentinel-cache/builds.api/layers.tar");
        let mut bytes = fs::read(&tar).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(&tar, bytes).unwrap();
        plan_on_empty_engine("d").says("Dropped the layer cache").says("| installing v1");
    }
}

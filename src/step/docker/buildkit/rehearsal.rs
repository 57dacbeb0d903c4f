//! Asks BuildKit which images a Dockerfile reads, without running any of its instructions.
//!
//! This stands in for a source policy on engines that have none. A build that names no frontend waits for orders on
//! BuildKit's gateway, and the gateway answers with a Dockerfile's graph of operations and builds none of it.

use std::collections::HashMap;

use bollard_buildkit_proto::google::rpc;
use bollard_buildkit_proto::moby::buildkit::v1::frontend::{self, ReturnRequest, ReturnResponse, result};
use bollard_buildkit_proto::moby::buildkit::v1::{SolveRequest, SolveResponse};
use bollard_buildkit_proto::pb::{Op, op};
use prost::Message;
use tonic::{Code, Request, Status};

use super::source_policy::SCHEME;
use super::{BuildKit, DOCKERFILE_FRONTEND, SOLVE};

const GATEWAY_SOLVE: &str = "/moby.buildkit.v1.frontend.LLBBridge/Solve";
const GATEWAY_RETURN: &str = "/moby.buildkit.v1.frontend.LLBBridge/Return";
/// The header that tells the gateway which build an order is for.
const BUILD_HEADER: &str = "buildkit-controlapi-buildid";

/// What BuildKit made of a Dockerfile.
pub(in crate::step::docker) struct Rehearsal {
    /// The full names of the images that it looked up or would read.
    pub(in crate::step::docker) images: Vec<String>,
    /// Why the Dockerfile cannot be built, if it cannot. This can quote a variable of one of the images.
    pub(in crate::step::docker) failure: Option<Status>,
}

impl BuildKit {
    /// Reads the Dockerfile with these options of its frontend. `name` must be one that no other build has.
    pub(in crate::step::docker) async fn rehearse(&self, name: &str, options: HashMap<String, String>) -> Rehearsal {
        let opening = SolveRequest { r#ref: name.into(), session: self.session_id.clone(), ..Default::default() };
        let build = self.call::<_, SolveResponse>(SOLVE, Request::new(opening));
        let reading = async {
            let (read, _ended) = tokio::join!(self.read_graph(name, options), build);
            read
        };
        let (read, mut images) = self.noting_images(name, reading).await;
        let failure = read.map(|in_graph| images.extend(in_graph)).err();
        Rehearsal { images, failure }
    }

    /// Returns the images in the Dockerfile's graph, and then ends the build `name` with nothing built.
    async fn read_graph(&self, name: &str, options: HashMap<String, String>) -> Result<Vec<String>, Status> {
        let order = frontend::SolveRequest {
            frontend: DOCKERFILE_FRONTEND.into(),
            frontend_opt: options,
            allow_result_return: true,
            allow_result_array_ref: true,
            ..Default::default()
        };
        let graph = self.call::<_, frontend::SolveResponse>(GATEWAY_SOLVE, for_build(name, order)?).await;
        let cancelled = rpc::Status { code: Code::Cancelled.into(), ..Default::default() };
        let ending = ReturnRequest { result: None, error: Some(cancelled) };
        let ended = self.call::<_, ReturnResponse>(GATEWAY_RETURN, for_build(name, ending)?).await;
        let images = images_in(graph?)?;
        ended.map(|_| images)
    }
}

fn for_build<T>(name: &str, message: T) -> Result<Request<T>, Status> {
    let mut request = Request::new(message);
    let name = name.parse().map_err(|_| Status::internal("the build's name cannot be sent"))?;
    request.metadata_mut().insert(BUILD_HEADER, name);
    Ok(request)
}

/// Lists the images that a graph reads. An answer in any other form is an error, since it could hide one.
fn images_in(answer: frontend::SolveResponse) -> Result<Vec<String>, Status> {
    let unreadable = || Status::internal("the engine does not say which images the Dockerfile reads");
    let Some(result::Result::Ref(built)) = answer.result.and_then(|answer| answer.result) else {
        return Err(unreadable());
    };
    let operations = match built.def {
        Some(graph) => graph.def,
        // An image that has no files has neither an id nor a graph.
        None if built.id.is_empty() => Vec::new(),
        None => return Err(unreadable()),
    };
    let mut images = Vec::new();
    for operation in operations {
        if let Some(op::Op::Source(source)) = Op::decode(operation.as_slice()).map_err(|_| unreadable())?.op {
            images.extend(source.identifier.strip_prefix(SCHEME).map(str::to_owned));
        }
    }
    Ok(images)
}

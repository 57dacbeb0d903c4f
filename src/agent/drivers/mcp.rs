//! An MCP client as the driver, over standard input and output.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::agent::{Dispatcher, Reply, Tool};
use crate::evidence::{OrFail, Reason, Result};

const INSTRUCTIONS: &str = "These tools audit, test and plan the commit at HEAD, so commit your change first. Start \
    with inspect_release_scope; the last line of each result names the next tool, and the rest is data. After a new \
    commit, start again. Nothing here can approve or deploy.";

const HEAD_MOVED: &str = "HEAD has moved, and this result is for the earlier commit.";

/// The checkout in which the client makes its change. It outlives any one commit, and so any one release.
pub trait Workspace {
    fn head(&self) -> Result<String>;
    /// Opens a release of the commit at HEAD. The one before it has been finished.
    fn open(&mut self) -> Result<Dispatcher>;
}

type Request = (CallToolRequestParams, oneshot::Sender<Result<CallToolResult, ErrorData>>);

/// Serves until the client leaves or `cancel` fires. The client's leaving fires it too, which stops running gates.
pub async fn serve_mcp(workspace: impl Workspace, cancel: &CancellationToken) -> Result<()> {
    let mut session = McpSession { workspace, current: None };
    session.release()?;
    let (sender, mut requests) = mpsc::channel::<Request>(1);
    let stop = cancel.clone();
    let protocol = tokio::spawn(async move {
        let _when_done = stop.clone().drop_guard();
        match Server(sender).serve_with_ct(rmcp::transport::stdio(), stop).await {
            Ok(running) => running.waiting().await.map(drop).map_err(anyhow::Error::from),
            Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    // Calls run here, one at a time, so a client that gives up on one cannot drop it half-way.
    while let Some(Some((call, respond))) = cancel.run_until_cancelled(requests.recv()).await {
        let reply = session.call(&call.name, &call.arguments.map_or(Value::Null, Value::Object)).await;
        let _ = respond.send(result_of(&call.name, reply));
    }
    drop(requests);
    session.finish().await;
    protocol.await.unwrap_or_else(|panic| Err(panic.into())).or_fail(Reason::UsageInvalid, "cannot speak MCP on stdio")
}

/// Words a reply for the client. The specification makes an unknown name an error of the protocol, and not of a tool.
fn result_of(name: &str, reply: Result<Reply>) -> Result<CallToolResult, ErrorData> {
    let text = match &reply {
        Ok(reply) => reply.to_string(),
        Err(failure) => format!("{}: {failure}", failure.reason),
    };
    if Tool::named(name).is_none() {
        return Err(ErrorData::invalid_params(format!("Unknown tool. {text}"), None));
    }
    let content = vec![ContentBlock::text(text)];
    if reply.is_ok_and(|reply| reply.report.is_some()) {
        Ok(CallToolResult::success(content))
    } else {
        Ok(CallToolResult::error(content))
    }
}

/// One client's releases, of which at most one is open.
struct McpSession<W> {
    workspace: W,
    /// The release, and its commit.
    current: Option<(Dispatcher, String)>,
}

impl<W: Workspace> McpSession<W> {
    async fn call(&mut self, name: &str, arguments: &Value) -> Result<Reply> {
        let head = self.workspace.head()?;
        if name == Tool::InspectScope.name() && self.current.as_ref().is_some_and(|(_, commit)| *commit != head) {
            self.finish().await;
        }
        let (dispatcher, commit) = self.release()?;
        let mut reply = dispatcher.call(name, arguments).await;
        if *commit != head {
            reply.notes.push(HEAD_MOVED.into());
            reply.next = Some(Tool::InspectScope);
        }
        Ok(reply)
    }

    fn release(&mut self) -> Result<&mut (Dispatcher, String)> {
        let current = match self.current.take() {
            Some(current) => current,
            None => self.workspace.head().and_then(|head| Ok((self.workspace.open()?, head)))?,
        };
        Ok(self.current.insert(current))
    }

    async fn finish(&mut self) {
        if let Some((dispatcher, _)) = self.current.take() {
            dispatcher.finish(None).await;
        }
    }
}

/// The protocol's side, which hands each call to the session.
struct Server(mpsc::Sender<Request>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = Tool::ALL.map(|tool| {
            rmcp::model::Tool::new(tool.name(), tool.description(), tool.schema())
                .with_annotations(ToolAnnotations::new().read_only(!tool.writes()))
        });
        Ok(ListToolsResult::with_all_items(tools.into()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (respond, response) = oneshot::channel();
        let _ = self.0.send((call, respond)).await;
        let result = response.await.map_err(|_| ErrorData::internal_error("the server is stopping", None))?;
        result.map(Into::into)
    }
}

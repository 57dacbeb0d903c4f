//! The built-in driver, which calls whichever tool is due.

use serde_json::Value;

use crate::agent::Dispatcher;
use crate::evidence::{Reason, Result};

/// Calls each tool that is due until the release is over. It fails if a handler denies one.
pub async fn fixed_order(dispatcher: &mut Dispatcher) -> Result<()> {
    loop {
        let tool = dispatcher.next_tool();
        let reply = dispatcher.call(tool.name(), &Value::Null).await;
        if reply.next.is_none() {
            return Ok(());
        }
        if reply.report.is_none() {
            let denied = || Reason::ToolDenied.because(format!("{tool} did not run. {}", reply.notes.join(" ")));
            return Err(dispatcher.obstacle().unwrap_or_else(denied));
        }
    }
}

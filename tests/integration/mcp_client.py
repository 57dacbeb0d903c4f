"""Drives `release-sentinel mcp` with the official client, and prints what it saw as JSON."""

import asyncio
import json
import sys

from mcp import Client, MCPError, StdioServerParameters

CALLS = [
    "inspect_release_scope",
    "run_release_gates",
    "build_release_candidate",
    "evaluate_release_policy",
    "deploy_release",
    "summarise_release",
]


async def error_code(client: Client, name: str) -> int | None:
    try:
        await client.call_tool(name, {})
    except MCPError as error:
        return error.code
    return None


async def drive(binary: str) -> dict[str, object]:
    server = StdioServerParameters(command=binary, args=["mcp", "--base", "main"])
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        unknown_tool_code = await error_code(client, "approve_release")
        results = [await client.call_tool(name, {}) for name in CALLS]
    return {
        "tools": [tool.name for tool in tools],
        "read_only": [tool.name for tool in tools if tool.annotations.read_only_hint],
        "unknown_tool_code": unknown_tool_code,
        "denied": [name for name, result in zip(CALLS, results, strict=True) if result.is_error],
        "summary": json.loads(results[-1].content[0].text.splitlines()[0]),
    }


if __name__ == "__main__":
    json.dump(asyncio.run(drive(sys.argv[1])), sys.stdout)

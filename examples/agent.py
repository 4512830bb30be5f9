"""An agent loop over the tools of an MCP server.

Usage: python agent.py [--stream] [--max-turns N] [TASK]
"""

import argparse
import asyncio
import os
import sys
from pathlib import Path

from anthropic import AsyncAnthropic
from anthropic.types import (
    Message,
    MessageParam,
    ToolChoiceParam,
    ToolParam,
    ToolResultBlockParam,
    ToolUseBlock,
)
from mcp import Client, StdioServerParameters

MODEL = os.environ["MODEL"]
MAX_TOKENS = 200
CALCULATOR = StdioServerParameters(
    command=sys.executable, args=[str(Path(__file__).with_name("calculator.py"))]
)


async def ask(
    client: AsyncAnthropic, messages: list[MessageParam], tools: list[ToolParam], stream: bool
) -> Message:
    # A small model often answers from memory, so its first turn must be calls.
    choice: ToolChoiceParam = {"type": "any"} if len(messages) == 1 else {"type": "auto"}
    if stream:
        async with client.messages.stream(
            model=MODEL, max_tokens=MAX_TOKENS, messages=messages, tools=tools, tool_choice=choice
        ) as events:
            return await events.get_final_message()
    return await client.messages.create(
        model=MODEL, max_tokens=MAX_TOKENS, messages=messages, tools=tools, tool_choice=choice
    )


async def call(server: Client, use: ToolUseBlock) -> ToolResultBlockParam:
    result = await server.call_tool(use.name, use.input)
    text = "\n".join(block.text for block in result.content if block.type == "text")
    print(f"{'Failed' if result.is_error else 'Called'}: {use.name} {use.input}: {text}")
    return {
        "type": "tool_result",
        "tool_use_id": use.id,
        "content": text,
        "is_error": result.is_error,
    }


async def run(task: str, max_turns: int, stream: bool) -> Message | None:
    """The reply that ends the loop, or None if the model is still calling tools at the cap."""
    async with AsyncAnthropic() as client, Client(CALCULATOR) as server:
        tools: list[ToolParam] = [
            {"name": it.name, "description": it.description or "", "input_schema": it.input_schema}
            for it in (await server.list_tools()).tools
        ]
        messages: list[MessageParam] = [{"role": "user", "content": task}]
        for turn in range(1, max_turns + 1):
            print(f"Turn {turn}")
            reply = await ask(client, messages, tools, stream)
            # A call that the token limit shortened is valid too, but must not be acted on.
            if reply.stop_reason != "tool_use":
                return reply
            uses = [block for block in reply.content if block.type == "tool_use"]
            results = await asyncio.gather(*(call(server, use) for use in uses))
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": results})
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="An agent loop over the tools of an MCP server.")
    parser.add_argument("task", nargs="?", default="Add 2 and 3, and divide 1 by 0.")
    parser.add_argument("--max-turns", type=int, default=4)
    parser.add_argument("--stream", action="store_true")
    args = parser.parse_args()

    last = asyncio.run(run(args.task, args.max_turns, args.stream))
    if last is None:
        sys.exit(f"No answer after {args.max_turns} turns.")
    if last.stop_reason == "max_tokens":
        sys.exit("The token limit shortened the reply.")
    print("Answer:", *(block.text for block in last.content if block.type == "text"))

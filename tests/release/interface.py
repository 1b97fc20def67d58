"""Asks a soulkeep for its commands, their options, and its MCP tools."""

import json
import re
import subprocess
import sys


def commands(sandbox):
    """For each command of the reference, its options with their value's name or choices."""
    found = {}
    for page in re.findall(r"```text\n(.*?)```", sandbox.soulkeep("help --all").ok().out, re.S):
        name = re.match(r"Usage: soulkeep((?: [a-z][a-z-]*)+)", page)[1].strip()
        found[name] = options = {}
        for line in re.findall(r"^  (-\S+(?: \S+)*)", page.partition("\nOptions:\n")[2], re.M):
            flags, value = re.fullmatch(r"(-[\w-]+(?:(?:,| /) -[\w-]+)*) ?(.*)", line).groups()
            options.update(dict.fromkeys(re.split(r", | / ", flags), value))
    return found


def mcp_tools(sandbox):
    """The schemas of each tool that `soulkeep mcp` lists, without their prose."""
    program = [sandbox.program] if sandbox.program else [sys.executable, "-m", "soulkeep"]
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    with subprocess.Popen(
        [*program, "mcp"],
        cwd=sandbox.repo.path,
        env=sandbox.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                answer = json.loads(server.stdout.readline())
    assert server.returncode == 0
    return {
        tool["name"]: {
            "input": _shape(tool["inputSchema"], tool["inputSchema"], is_input=True),
            "output": _shape(tool["outputSchema"], tool["outputSchema"], is_input=False),
            "annotations": {k: v for k, v in tool["annotations"].items() if k != "title"},
        }
        for tool in answer["result"]["tools"]
    }


def _shape(schema, top, is_input):
    """With references followed, since they are named after classes that may be renamed."""
    if isinstance(schema, list):
        return [_shape(item, top, is_input) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _shape(top["$defs"][schema["$ref"].rpartition("/")[2]], top, is_input)
    shape = {
        key: _shape(value, top, is_input)
        for key, value in schema.items()
        if key not in ("title", "description", "$defs", "properties", "required", "enum")
    }
    if "enum" in schema:
        shape["enum"] = dict.fromkeys(schema["enum"], True)
    if "properties" in schema:
        fields, required = schema["properties"], sorted(schema.get("required", []))
        shape["properties"] = {name: _shape(fields[name], top, is_input) for name in fields}
        # A result may gain a field that is always there. A call may not need a new argument.
        shape["required"] = required if is_input else dict.fromkeys(required, True)
    return shape

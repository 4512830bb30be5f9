"""Constraints other than JSON Schemas, with valid texts. The files are those of `kinds` in Rust."""

import json
import random
import re
from dataclasses import dataclass, replace
from typing import Any

from compare import REPOSITORY
from compare.engines import Constraint

GRAMMARS = REPOSITORY / "grammars"
DATA = REPOSITORY / "benches/data"
PROSE = (DATA / "prose.txt").read_text()

LEAD = "I will look up the records first, and then make the changes that you asked for."
TRIGGER = "<tool_call>"
CALL_END = "}\n</tool_call>"
ARGUMENTS: dict[str, dict[str, Any]] = {
    "get_weather": {"city": "Bergen", "unit": "celsius"},
    "set_timer": {"minutes": 25},
    "send_email": {"to": "zoe@example.org", "text": "The ferry leaves a little after seven."},
}


@dataclass(frozen=True)
class Workload:
    name: str
    constraint: Constraint
    texts: list[str]
    after: "Workload | None" = None
    """What the engine serves first, untimed, as a server that has been running would have."""


def everything() -> list[Workload]:
    return [
        *_regexes(),
        _choice(10),
        _choice(100_000),
        _grammar("json.gbnf", "order.json"),
        _grammar("json.lark", "order.json"),
        _grammar("arithmetic.gbnf", "formula.txt"),
        _grammar("arithmetic.lark", "formula.txt"),
        _grammar("sql.lark", "report.sql"),
        _grammar("language.gbnf", "program.txt"),
        _tools(3),
        _tools(30),
        _tools(1000),
        *(workload for count in (1, 30, 1000) for workload in _agent_tools(count)),
        *_agent_file(),
    ]


def _phrases(count: int) -> list[str]:
    """Different phrases of three words."""
    words = sorted({it for it in PROSE.split() if it.isascii() and it.isalpha() and it.islower()})
    generator = random.Random(0)
    phrases: set[str] = set()
    while len(phrases) < count:
        phrases.add(" ".join(generator.choices(words, k=3)))
    return sorted(phrases)


def _sample(members: list[str]) -> list[str]:
    return members[:: max(1, len(members) // 60)]


def _regexes() -> list[Workload]:
    def regex(name: str, pattern: str, texts: list[str]) -> Workload:
        lark = f"start: TEXT\nTEXT: /{pattern}/"
        return Workload(f"Regex: {name}", {"regex": pattern, "lark": lark}, texts)

    members = _phrases(1000)
    return [
        regex(
            "timestamps",
            "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])T([01][0-9]|2[0-3])(:[0-5][0-9]){2}Z",
            [f"{1990 + 3 * n}-{1 + n % 12:02}-{9 + n:02}T{n:02}:{3 * n:02}:00Z" for n in range(20)],
        ),
        regex(
            "emails",
            r"[a-zA-Z0-9._%+-]+@[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)*\.[a-zA-Z]{2,}",
            ["{}.{}@mail.{}.org".format(*phrase.split()) for phrase in _phrases(40)],
        ),
        regex("Unicode words", r"\w+([,.]?\s+\w+)*\.", [PROSE.rstrip()]),
        regex("bounded lines", r"([^\n]{0,600}\n){1,5}", [PROSE]),
        regex("1,000 alternatives", "|".join(members), _sample(members)),
    ]


def _choice(count: int) -> Workload:
    members = _phrases(count)
    lark = "start: MEMBER\nMEMBER: " + " | ".join(map(json.dumps, members))
    constraint: Constraint = {"choice": members, "lark": lark, "regex": "|".join(members)}
    return Workload(f"Choice: {count:,} members", constraint, _sample(members))


def _grammar(name: str, text_file: str) -> Workload:
    source = (GRAMMARS / name).read_text()
    constraint: Constraint = {"lark": source}
    if name.endswith(".gbnf"):
        # What llguidance's converter writes, in the standard Lark that GLRMask reads too.
        lark = (DATA / f"{name}.lark").read_text().replace("%llguidance {}", "")
        lark = re.sub(r"\{(\d+),(\d+)\}", r"~\1..\2", lark)
        constraint = {"gbnf": source, "lark": lark}
    return Workload(f"Grammar: `{name}`", constraint, [(DATA / text_file).read_text().rstrip()])


@dataclass(frozen=True)
class _Tool:
    name: str
    schema: dict[str, Any]
    arguments: dict[str, Any]

    @property
    def opening(self) -> str:
        """What stands between the trigger and the arguments, in Hermes's format."""
        return f'\n{{"name": "{self.name}", "arguments": '


def _variants(tools: list[_Tool], count: int, extra: str = "account") -> list[_Tool]:
    """Numbered copies of the tools, each with a parameter that no other has."""

    def variant(tool: _Tool, number: int) -> _Tool:
        key = f"{extra}_{number}"
        properties = tool.schema["properties"] | {key: {"type": "integer"}}
        schema = tool.schema | {"properties": properties}
        return _Tool(f"{tool.name}_{number}", schema, tool.arguments | {key: 48213})

    return [variant(tools[number % len(tools)], number) for number in range(count)]


def _tools(count: int) -> Workload:
    """Tools whose schemas have lengths, ranges and formats."""
    listed = [it["function"] for it in json.loads((GRAMMARS / "tools.json").read_text())]
    kinds = [_Tool(it["name"], it["parameters"], ARGUMENTS[it["name"]]) for it in listed]
    tools = _variants(kinds, count)
    return _hermes(f"Tools: {count:,}", tools, [tools[index * count // 4] for index in range(4)])


def _agent_tools(count: int) -> list[Workload]:
    """A coding agent's tools, whose schemas have only types. Up to five kinds are called once."""
    listed = json.loads((DATA / "agent-tools.json").read_text())
    kinds = [_Tool(it["name"], it["parameters"], it["call"]) for it in listed]

    def workloads(extra: str, count: int) -> list[Workload]:
        tools, stride = _variants(kinds, count, extra), count // 25 * 5 + 1
        return _in_both_styles(f"{count:,}", tools, tools[::stride][: len(kinds)])

    xml, json_style = workloads("account", count)
    # No schema of these is one of the timed tools', so nothing compiled can be reused.
    earlier, _ = workloads("project", len(kinds))
    return [xml, replace(xml, name=f"{xml.name}, after other tools", after=earlier), json_style]


def _agent_file() -> list[Workload]:
    """A call that writes 20 KB of source code."""
    source = "".join((DATA / name).read_text() for name in ["program.txt", "report.sql"])
    source += '<p class="a">1 < 2</p>\n' + PROSE
    strings = {"path": {"type": "string"}, "content": {"type": "string"}}
    schema = {"type": "object", "properties": strings, "required": list(strings)}
    content = (source * (20_000 // len(source) + 1))[:20_000]
    tool = _Tool("write_file", schema, {"path": "notes/all.txt", "content": content})
    return _in_both_styles("a 20 KB file", [tool], [tool])


def _in_both_styles(name: str, tools: list[_Tool], called: list[_Tool]) -> list[Workload]:
    return [
        _qwen_coder(f"Agent tools, XML: {name}", tools, called),
        _hermes(f"Agent tools, JSON: {name}", tools, called),
    ]


def _qwen_coder(name: str, tools: list[_Tool], called: list[_Tool]) -> Workload:
    """Free text with calls in Qwen3-Coder's format, as the hosts write its tag."""
    tags = [
        {
            "begin": f"{TRIGGER}\n<function={tool.name}>\n",
            "content": {"type": "json_schema", "json_schema": tool.schema, "style": "qwen_xml"},
            "end": "\n</function>\n</tool_call>",
        }
        for tool in tools
    ]
    reply = LEAD
    for tool in called:
        reply += f"\n{TRIGGER}\n<function={tool.name}>\n"
        for key, value in tool.arguments.items():
            text = value if isinstance(value, str) else json.dumps(value)
            reply += f"<parameter={key}>\n{text}\n</parameter>\n"
        reply += "</function>\n</tool_call>"
    return Workload(name, {"structural_tag": _triggered(tags)}, [reply])


def _hermes(name: str, tools: list[_Tool], called: list[_Tool]) -> Workload:
    """Free text with calls in Hermes's format."""
    reply = LEAD
    for tool in called:
        reply += f"\n{TRIGGER}{tool.opening}{json.dumps(tool.arguments)}{CALL_END}"
    constraint: Constraint = {"structural_tag": _tag(tools), "llguidance_lark": _lark(tools)}
    return Workload(name, constraint, [reply])


def _tag(tools: list[_Tool]) -> str:
    tags = [
        {
            "begin": TRIGGER + tool.opening,
            "content": {"type": "json_schema", "json_schema": tool.schema},
            "end": CALL_END,
        }
        for tool in tools
    ]
    return _triggered(tags)


def _triggered(tags: list[Any]) -> str:
    triggered = {"type": "triggered_tags", "triggers": [TRIGGER], "tags": tags}
    return json.dumps({"type": "structural_tag", "format": triggered})


def _lark(tools: list[_Tool]) -> str:
    """What llguidance's `StructTag` writes, but with one lazy lexeme for all the tools."""
    calls = (f"{json.dumps(tool.opening)} %json {json.dumps(tool.schema)}" for tool in tools)
    return rf"""start: (trigger call {json.dumps(CALL_END)})* TEXT
TEXT: /(.|\n)*/
trigger[lazy]: TEXT "{TRIGGER}"
call: {" | ".join(calls)}"""

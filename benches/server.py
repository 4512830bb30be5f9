"""Measures `maskwright serve` through HTTP: the time per token with and without a constraint, and
memory under eight clients at once. It needs only the standard library.

Usage: python3 benches/server.py [--binary target/release/maskwright] [--model NAME]
"""

import argparse
import json
import re
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from typing import Any

Json = dict[str, Any]

CLIENTS = 8
TEXT = (
    "Describe this person: Ada Lovelace, 36, is a mathematician in London. She wrote the first "
    "program for the Analytical Engine. Write to her at ada@example.com."
)


@dataclass
class Server:
    model: str
    port: int
    pid: int

    @contextmanager
    def post(self, body: Json) -> Iterator[HTTPResponse]:
        """Leaving the block closes the connection, whether or not the reply has been read."""
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            content = json.dumps({"model": self.model, **body})
            connection.request("POST", "/v1/chat/completions", content)
            with connection.getresponse() as response:
                yield response

    def resident_megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1000


@contextmanager
def serve(binary: str, model: str) -> Iterator[Server]:
    command = [binary, "serve", "--model", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            for line in process.stderr:
                if found := re.match(r"Serving .*:(\d+)$", line):
                    threading.Thread(target=process.stderr.read, daemon=True).start()
                    yield Server(model, int(found[1]), process.pid)
                    return
                print(line, end="")
            raise SystemExit("The server did not start.")
        finally:
            process.terminate()
            process.wait()


def person(variant: int) -> Json:
    """Each variant is a schema that the server has not seen."""
    properties = {
        "name": {"type": "string"},
        "age": {"type": "integer", "minimum": 0, "maximum": 150 + variant},
        "email": {"type": "string", "format": "email"},
        "summary": {"type": "string", "maxLength": 200},
    }
    return {"type": "object", "properties": properties, "required": list(properties)}


def as_format(schema: Json) -> Json:
    spec = {"name": "answer", "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": spec}}


def workloads(variant: int) -> dict[str, Json]:
    schema, user = person(variant), {"role": "user", "content": TEXT}
    # The server shows a schema to the model, so the free reply gets that same prompt. It is cut
    # off at about the length of the others, since later tokens cost more.
    shown = f"Reply with JSON that follows this schema:\n{json.dumps(schema)}"
    tool = {"type": "function", "function": {"name": "save", "parameters": schema}}
    named = {"type": "function", "function": {"name": "save"}}
    return {
        "None": {"messages": [{"role": "system", "content": shown}, user], "max_tokens": 80},
        "JSON Schema": {"messages": [user], **as_format(schema)},
        "Tool call": {"messages": [user], "tools": [tool], "tool_choice": named},
    }


@dataclass
class Timing:
    tokens: int
    # All that the client waited, less the model's reading of the prompt.
    writing_ms: float
    # By the server's clock: masks, forced tokens and the budget.
    constraint_ms: float


def timed(server: Server, body: Json) -> Timing:
    start = time.perf_counter()
    with server.post({"max_tokens": 256, **body}) as response:
        tokens = json.load(response)["usage"]["completion_tokens"]
        waited_ms = 1000 * (time.perf_counter() - start)
        times = dict(re.findall(r"(\w+);dur=([\d.]+)", response.headers["server-timing"]))
    return Timing(tokens, waited_ms - float(times["prompt"]), float(times["constraint"]))


def report_time(server: Server, repeats: int) -> None:
    # The first round fills the caches that all schemas share, and is not counted.
    _, *rounds = [
        {name: timed(server, body) for name, body in workloads(variant).items()}
        for variant in range(repeats + 1)
    ]
    print("| Constraint | Tokens | ms per token | Of that, the constraint | Share |")
    print("|---|--:|--:|--:|--:|")
    for name in rounds[0]:
        timings = [timings[name] for timings in rounds]
        tokens = statistics.median(it.tokens for it in timings)
        each = statistics.median(it.writing_ms / it.tokens for it in timings)
        spent = statistics.median(it.constraint_ms / it.tokens for it in timings)
        print(
            f"| {name} | {tokens:.0f} | {each:.2f} | {1000 * spent:.0f} µs | {spent / each:.2%} |"
        )


def visit(server: Server, number: int) -> str:
    """A request with its own schema. Of every four, one is malformed and one is abandoned."""
    value = {"type": "integer", "minimum": number, "maximum": number + 9}
    schema = {"type": "object", "properties": {"number": value}, "required": ["number"]}
    question = {"messages": [{"role": "user", "content": "Pick a number."}], "max_tokens": 64}
    if number % 4 == 0:
        with server.post({**question, **as_format({"minimum": f"{number} kg"})}) as response:
            assert response.status == 400 and b"/minimum" in response.read()
        return "refused"
    if number % 4 == 1:
        with server.post({**question, **as_format(person(number)), "stream": True}) as response:
            assert any(b'"content":"' in line for line in response)
        return "abandoned"
    with server.post({**question, **as_format(schema)}) as response:
        answer = json.loads(json.load(response)["choices"][0]["message"]["content"])
        assert number <= answer["number"] <= number + 9
    return "valid"


def report_memory(server: Server, rounds: int) -> None:
    print("| Valid | Refused | Abandoned | Resident MB |")
    print("|--:|--:|--:|--:|")
    outcomes: Counter[str] = Counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        for _ in range(rounds):
            numbers = range(outcomes.total(), outcomes.total() + 4 * CLIENTS)
            outcomes.update(clients.map(lambda number: visit(server, number), numbers))
            counts = " | ".join(str(outcomes[it]) for it in ["valid", "refused", "abandoned"])
            print(f"| {counts} | {server.resident_megabytes():.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measures `maskwright serve` through HTTP.")
    parser.add_argument("--binary", default="target/release/maskwright")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--repeats", type=int, default=7, help="timed requests of each kind")
    parser.add_argument("--rounds", type=int, default=8, help="of 32 requests, for memory")
    args = parser.parse_args()
    with serve(args.binary, args.model) as running:
        report_time(running, args.repeats)
        print()
        report_memory(running, args.rounds)

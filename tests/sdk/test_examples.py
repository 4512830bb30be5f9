"""The programs in examples/ and docs/server.md, against a real model.

It is the smallest there is, so these check that replies are valid, and seldom that they are right.
"""

import json
import os
import re
import subprocess
import sys

import pytest

from serving import REPOSITORY, Server

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "example-key"


@pytest.fixture(scope="module")
def real_server():
    with Server(MODEL, key=KEY) as server:
        yield server


@pytest.fixture
def run(real_server):
    variables = {
        "MODEL": MODEL,
        "OPENAI_BASE_URL": f"{real_server.url}/v1",
        "OPENAI_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": real_server.url,
        "ANTHROPIC_API_KEY": KEY,
    }

    def run(*arguments, stream=False):
        program = "node" if arguments[0].endswith(".mjs") else sys.executable
        return subprocess.run(
            [program, *arguments, *["--stream"] * stream],
            cwd=REPOSITORY / "examples",
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.mark.parametrize(("example", "apis"), [("extract.py", 3), ("extract.mjs", 2)])
def test_extraction(run, stream, example, apis):
    done = run(example, stream=stream)
    assert done.returncode == 0, done.stderr
    people = [json.loads(line) for line in done.stdout.splitlines()]
    assert [list(person) for person in people] == [["name", "age", "job"]] * apis


def test_a_forced_tool_takes_its_arguments_from_the_request(real_server):
    fields = {"name": {"type": "string"}, "age": {"type": "integer"}}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    reply = real_server.openai.chat.completions.create(
        model=MODEL,
        messages=[{"role": "user", "content": "Ada is 36 and lives in London."}],
        tools=[{"type": "function", "function": {"name": "Person", "parameters": schema}}],
        tool_choice={"type": "function", "function": {"name": "Person"}},
    )
    [call] = reply.choices[0].message.tool_calls
    assert json.loads(call.function.arguments) == {"name": "Ada", "age": 36}


def test_a_booking_that_passes_needs_no_repair(run):
    done = run("repair.py")
    assert json.loads(done.stdout)["room"] in range(1, 5), done.stderr


def test_one_repair_and_then_a_typed_failure(run, real_server, stream):
    before = len(real_server.log)
    done = run("repair.py", "1", "2", "3", "4", stream=stream)
    failure = "ValidationError" if stream else "InstructorRetryException"
    assert done.stderr.endswith(f"No booking: {failure}\n") and "is taken" in done.stdout
    requests = [line.rsplit(" ", 1)[0] for line in real_server.log[before:]]
    assert requests == ["POST /v1/chat/completions 200"] * 2


def test_the_agent_returns_parallel_results(run):
    done = run("agent.py", "--max-turns=2", stream=True)
    assert re.match(r"Turn 1\n((Called|Failed): .*\n){2,}Turn 2\n", done.stdout), done
    assert "Traceback" not in done.stderr


def test_the_agent_reports_a_failed_tool(run):
    done = run("agent.py", "--max-turns=2", "Divide 1 by 0.")
    assert re.search(r"Failed: divide .*cannot divide by zero\nTurn 2\n", done.stdout), done
    assert "Traceback" not in done.stderr


def test_the_agent_stops_at_its_cap(run):
    done = run("agent.py", "--max-turns=1", "Add 2 and 3.")
    assert (done.returncode, done.stderr) == (1, "No answer after 1 turns.\n")


def test_the_manual(run, real_server):
    blocks = re.findall(
        r"```python\n(.*?)```", (REPOSITORY / "docs/server.md").read_text(), re.DOTALL
    )
    program = "\n".join(blocks).replace("http://127.0.0.1:8000", real_server.url)
    program = program.replace("360M", "135M").replace('"none"', repr(KEY))
    done = run("-c", program)
    assert done.returncode == 0, done.stderr
    person, choice = done.stdout.splitlines()
    assert re.fullmatch(r"name='.*' age=\d+", person) and choice in ["positive", "negative"]

"""What the checks of both hosts share: constraints, and a server to send them to."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import jsonschema
import mistral_common
import torch
from huggingface_hub import hf_hub_download
from mistral_common.tokens.tokenizers.tekken import Tekkenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STOP = 2
SPECIAL, LESS_THAN, LETTER_A, CLOSING_BRACE = 7, 44, 81, 109
WIDTH = 49152
TEKKEN_MARKERS = ["[THINK]", "[/THINK]", "[TOOL_CALLS]", "[ARGS]"]

# XGrammar refuses or ignores `multipleOf` and `uniqueItems`, so a fall back to it would show.
SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "maxLength": 12},
        "people": {"type": "integer", "minimum": 100, "maximum": 999, "multipleOf": 7},
        "tags": {
            "type": "array",
            "items": {"enum": ["old", "big"]},
            "minItems": 2,
            "uniqueItems": True,
        },
    },
    "required": ["city", "people", "tags"],
    "additionalProperties": False,
}
VALUE = '{"city": "Paris", "people": 700, "tags": ["old", "big"]}'
UNSATISFIABLE = {"type": "integer", "minimum": 2, "maximum": 1}
MISSPELLED = {"type": "object", "properties": {"age": {"minimum": "three"}}}

TOOL = {"type": "function", "function": {"name": "census", "strict": True, "parameters": SCHEMA}}
FORCED_CHOICES = ["required", {"type": "function", "function": {"name": "census"}}]
TOOL_CHOICES = ["auto", *FORCED_CHOICES]
TAG = {
    "type": "structural_tag",
    "format": {
        "type": "tag",
        "begin": "<city>",
        "content": {"type": "json_schema", "json_schema": SCHEMA},
        "end": "</city>",
    },
}
GBNF = '# A list.\nroot ::= "(" item ("," item){1,2} ")"\nitem ::= "Paris" | "Rome"'
LARK = 'start: CITY " ::= " /[0-9]{2}/\nCITY: "Paris" | "Rome"'
AMBIGUOUS = 'root ::= root root | "a" | "(" root ")"'
GBNF_TEXT = r"\((Paris|Rome)(,(Paris|Rome)){1,2}\)"
LARK_TEXT = r"(Paris|Rome) ::= [0-9]{2}"


def response_format(schema: object) -> dict:
    return {"type": "json_schema", "json_schema": {"name": "city", "schema": schema}}


def tools(strict: bool) -> list[dict]:
    """Two tools, of which one takes no arguments."""
    nothing = {"type": "object", "properties": {}, "additionalProperties": False}
    return [
        {"type": "function", "function": {"name": name, "strict": strict, "parameters": schema}}
        for name, schema in [("census", SCHEMA), ("clock", nothing)]
    ]


def model_with_markers(directory: Path) -> str:
    """Copies the model without its weights, and renames four unused tokens to Qwen3's markers."""
    markers = {
        "<issue_start>": "<think>",
        "<issue_comment>": "</think>",
        "<jupyter_start>": "<tool_call>",
        "<jupyter_text>": "</tool_call>",
    }
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        text = Path(hf_hub_download(MODEL, name)).read_text(encoding="utf-8")
        for unused, marker in markers.items():
            text = text.replace(unused, marker)
        (directory / name).write_text(text, encoding="utf-8")
    return str(directory)


def tekken_model(directory: Path) -> str:
    """The Tekken file that mistral-common ships, with the markers of a newer version."""
    shipped = Path(mistral_common.__file__).with_name("data") / "tekken_240911.json"
    tekken = json.loads(shipped.read_bytes())
    names = [token["token_str"] for token in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    names += [name for name in (*TEKKEN_MARKERS, "[CALL_ID]") if name not in names]
    tekken["special_tokens"] = [
        {"rank": rank, "token_str": name, "is_control": True} for rank, name in enumerate(names)
    ]
    tekken["config"]["version"] = "v13"
    (directory / "tekken.json").write_text(json.dumps(tekken))
    return str(directory)


def assert_fits_schema(text: str) -> None:
    jsonschema.validate(json.loads(text), SCHEMA)


def assert_fits_tag(text: str) -> None:
    assert text.startswith("<city>") and text.endswith("</city>")
    assert_fits_schema(text.removeprefix("<city>").removesuffix("</city>"))


def matches(pattern: str) -> Callable[[str], None]:
    def check(text: str) -> None:
        assert re.fullmatch(pattern, text)

    return check


def allowed(row: object) -> set[int]:
    """The tokens of one row of a mask."""
    tokens = torch.arange(WIDTH)
    return set(tokens[torch.as_tensor(row)[tokens // 32] >> tokens % 32 & 1 == 1].tolist())


def run_python(code: str, **variables: str) -> subprocess.CompletedProcess[str]:
    """Plugins load once in a process, so checks of their loading need a new one."""
    command = [sys.executable, "-c", code]
    environment = os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


class Server:
    def __init__(self, client: httpx.Client) -> None:
        self.client = client

    def chat(self, **body: object) -> httpx.Response:
        question = {"role": "user", "content": "Describe Paris in JSON."}
        defaults = {"model": MODEL, "messages": [question], "temperature": 0, "max_tokens": 200}
        return self.client.post("/v1/chat/completions", json=defaults | body)

    def choice(self, **body: object) -> dict:
        """The one choice of a reply that ended by itself."""
        response = self.chat(**body)
        assert response.status_code == 200, response.text
        [choice] = response.json()["choices"]
        assert choice["finish_reason"] in ("stop", "tool_calls"), choice
        return choice

    def text(self, **body: object) -> str:
        return self.choice(**body)["message"]["content"]


@contextmanager
def serve(program: str, *arguments: str, **variables: str) -> Iterator[Server]:
    """Runs one of this environment's programs on a free port of the loopback interface."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name(program), *arguments]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(command, env=os.environ | variables, start_new_session=True)
    try:
        address = f"http://127.0.0.1:{port}"
        with httpx.Client(base_url=address, timeout=600, trust_env=False) as client:
            while not _is_ready(client):
                assert process.poll() is None, "the server did not start"
                time.sleep(1)
            yield Server(client)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _is_ready(client: httpx.Client) -> bool:
    try:
        return client.get("/health").is_success
    except httpx.TransportError:
        return False

"""Starts `maskwright serve` as a user would."""

import os
import subprocess
import threading
import time
from pathlib import Path

import anthropic
import httpx
import openai

REPOSITORY = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target"))
BINARY = os.environ.get("MASKWRIGHT_BINARY", str(TARGET / "debug" / "maskwright"))
# Only a test that is failing waits this long.
PATIENCE = 120


def environment(key):
    inherited = {name: value for name, value in os.environ.items() if name != "MASKWRIGHT_API_KEY"}
    return inherited if key is None else {**inherited, "MASKWRIGHT_API_KEY": key}


class Server:
    def __init__(self, model, *options, key=None):
        self.model = str(model)
        self.process = subprocess.Popen(
            [BINARY, "serve", "--model", self.model, "--port", "0", *options],
            env=environment(key),
            stderr=subprocess.PIPE,
            text=True,
        )
        self.log = []
        for line in self.process.stderr:
            self.log.append(line)
            if line.startswith("Serving"):
                break
        else:
            raise AssertionError(f"the server did not start: {self.log}")
        self.url = line.split()[-1]
        self.logger = threading.Thread(target=self.log.extend, args=[self.process.stderr])
        self.logger.start()

        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE)
        # Strict clients check every reply and event against the SDK's own types.
        client = {"api_key": key or "none", "max_retries": 0, "timeout": PATIENCE}
        self.lenient_openai = openai.OpenAI(base_url=f"{self.url}/v1", **client)
        client["_strict_response_validation"] = True
        self.openai = openai.OpenAI(base_url=f"{self.url}/v1", **client)
        self.anthropic = anthropic.Anthropic(base_url=self.url, **client)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.logger.join()

    def wait_for(self, running, waiting=0):
        """Returns once the health route shows this load."""
        expected = {"status": "ok", "running": running, "waiting": waiting}
        deadline = time.monotonic() + PATIENCE
        while (health := self.http.get("/health").json()) != expected:
            assert time.monotonic() < deadline, health
            time.sleep(0.01)

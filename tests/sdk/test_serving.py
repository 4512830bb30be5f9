"""Access, the queue, clients that leave, and shutdown."""

import contextlib
import json
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import anthropic
import jsonschema
import openai
import pytest

from apis import HELLO, Chat, Messages, Responses
from serving import BINARY, PATIENCE, Server, environment

KEY = "correct-horse"
# Room for a reply that outlasts any test.
ROOMY = ["--context-length=1000000", "--max-tokens=900000"]


@contextlib.contextmanager
def endless(server, stream=False, text="Hello"):
    """A client whose reply does not end, and which leaves without reading it."""
    body = json.dumps({"model": server.model, "input": text, "stream": stream})
    head = f"POST /v1/responses HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
        connection.sendall((head + body).encode())
        yield


def test_both_sdks_list_the_model(server):
    for client in [server.openai, server.anthropic]:
        assert [model.id for model in client.models.list()] == [server.model]
        assert client.models.retrieve(server.model).id == server.model
        with pytest.raises((openai.NotFoundError, anthropic.NotFoundError)):
            client.models.retrieve("other")


def test_without_a_key_web_pages_are_refused(server):
    def status(**headers):
        return server.http.get("/v1/models", headers=headers).status_code

    assert status() == status(Host="localhost:8000") == status(Host="[::1]:8000") == 200
    assert status(Origin="https://example.com") == status(Origin="null") == 403
    assert status(Host="localhost.example.com") == 403


def test_a_key_is_required_and_never_logged(dice_folder):
    with Server(dice_folder, key=KEY) as server:
        for api in [Chat, Responses, Messages]:
            assert api(server).ask(limit=1).text == "a"
        for client in [server.openai, server.anthropic]:
            with pytest.raises((openai.AuthenticationError, anthropic.AuthenticationError)):
                client.with_options(api_key=KEY[:-1]).models.list()
        assert server.http.get(f"/v1/models?key={KEY}").status_code == 401
        assert server.http.get("/health").status_code == 200
    assert "GET /v1/models 401" in "".join(server.log) and KEY[:-1] not in "".join(server.log)


def test_the_key_can_come_from_a_file(dice_folder, tmp_path):
    (tmp_path / "key").write_text(f"{KEY}\n")
    with Server(dice_folder, "--api-key-file", tmp_path / "key") as server:
        assert server.http.get("/v1/models").status_code == 401
        assert server.http.get("/v1/models", headers={"x-api-key": KEY}).status_code == 200


def test_bad_settings_are_refused_before_a_model_is_looked_for(server):
    for options, key, message in [
        (["--host=0.0.0.0"], None, "needs an API key; set MASKWRIGHT_API_KEY"),
        ([], "", "not empty"),
        ([f"--port={server.http.base_url.port}"], None, "cannot listen on 127.0.0.1"),
    ]:
        command = [BINARY, "serve", "--model=./missing", *options]
        done = subprocess.run(
            command, env=environment(key), capture_output=True, text=True, check=False
        )
        assert done.returncode == 2 and message in done.stderr


def test_the_queue_is_bounded_and_a_client_that_leaves_frees_its_work(dice_folder, stream):
    with Server(dice_folder, "--parallel=1", "--queue=1", *ROOMY) as server:
        with endless(server, stream):
            server.wait_for(running=1)
            with endless(server, stream):
                server.wait_for(running=1, waiting=1)
                for api in [Chat, Responses, Messages]:
                    with pytest.raises(api.sdk.RateLimitError) as refusal:
                        api(server, stream).ask()
                    assert refusal.value.response.headers["retry-after"] == "1"
            server.wait_for(running=1)
        server.wait_for(running=0)
        with endless(server, stream, text="A prompt that takes long to read. " * 25_000):
            server.wait_for(running=1)
        server.wait_for(running=0)
        assert Chat(server).ask(limit=1).text == "a"


def test_a_compile_takes_no_turn(dice_folder):
    with Server(dice_folder, "--parallel=1", *ROOMY) as server, endless(server):
        server.wait_for(running=1)
        with pytest.raises(openai.BadRequestError, match="over the limit"):
            Chat(server).ask(schema={"type": "string", "pattern": "a.{40}$"})


def test_eight_clients_at_once(server):
    def client(number):
        api = [Chat, Responses, Messages][number % 3](server, stream=number % 2 == 1)
        for round in range(6):
            least = 100 * number + round
            schema = {"type": "integer", "minimum": least, "maximum": least + 9}
            jsonschema.validate(json.loads(api.ask(schema=schema).text), schema)
            with pytest.raises(api.sdk.BadRequestError, match="/minimum"):
                api.ask(schema={"minimum": f"{least} kg"})
            with endless(server, api.stream):
                assert api.ask(limit=2).text == "aa"

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(client, range(8)))
    server.wait_for(running=0)


def test_shutdown_lets_a_reply_end(dice_folder):
    with Server(dice_folder, f"--grace-seconds={PATIENCE}") as server:
        chunks = server.openai.chat.completions.create(
            model=server.model, messages=HELLO, stream=True
        )
        server.process.send_signal(signal.SIGINT)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "a" * 2048
        assert server.process.wait(PATIENCE) == 0


def test_shutdown_ends_longer_replies_with_each_apis_error(dice_folder):
    with Server(dice_folder, "--grace-seconds=0", *ROOMY) as server, ThreadPoolExecutor() as pool:
        body = {"model": server.model, "stream": True}
        chat = server.openai.chat.completions.create(messages=HELLO, **body)
        response = server.openai.responses.create(input="Hello", **body)
        message = server.anthropic.messages.create(messages=HELLO, max_tokens=900_000, **body)
        whole = pool.submit(Chat(server).ask, limit=900_000)
        readers = [pool.submit(list, events) for events in [chat, response, message]]
        server.wait_for(running=4)
        server.process.terminate()

        assert whole.exception().status_code == 503
        assert "shutting down" in str(readers[0].exception())
        *_, error, failed = readers[1].result()
        assert (error.type, failed.response.status) == ("error", "failed")
        assert readers[2].exception().body["error"]["type"] == "overloaded_error"
        assert server.process.wait(PATIENCE) == 0

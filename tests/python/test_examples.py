import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPException

import pytest


def run(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


def test_the_python_example(examples):
    done = run(examples / "chat.py")
    assert done.returncode == 0 and done.stderr == ""
    assert all(value in done.stdout for value in ("tandem", "2027-03-02", "09:30"))


def request(port, method, path, body=None):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request(method, f"/conversations/{path}", body and json.dumps(body))
    response = connection.getresponse()
    text = response.read()
    return json.loads(text) if response.status == 200 else response.status


@pytest.fixture
def replicas(examples, tmp_path):
    """Two copies of the backend and their Redis, on loopback: each copy's port and process."""

    def start(command, **options):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        process = stack.enter_context(subprocess.Popen([*command, "--port", str(port)], **options))
        stack.callback(process.kill)
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return port, process
            time.sleep(0.05)
        pytest.fail(f"{command} did not start")

    with ExitStack() as stack:
        redis = ["redis-server", "--bind", "127.0.0.1", "--save", ""]
        port, _ = start(redis, cwd=tmp_path, stdout=subprocess.DEVNULL)
        env = os.environ | {"REDIS_URL": f"redis://127.0.0.1:{port}"}
        backend = [sys.executable, "-m", "uvicorn", "backend:app", "--log-level", "error"]
        yield [start(backend, cwd=examples, env=env) for _ in range(2)]


def test_replicas_lose_no_accepted_turn_when_one_is_killed(replicas, engine, examples):
    lines = (examples / "trip.txt").read_text().splitlines()[:-2]
    messages = [
        {
            "role": "assistant" if "assistant: " in it else "user",
            "content": it.removeprefix("assistant: "),
        }
        for it in lines
    ]
    chat = engine.conversation()
    expected = [chat.push(message) for message in messages]
    ports, halfway, failures = [port for port, _ in replicas], threading.Event(), []

    def client(name):
        updates = []
        for number, message in enumerate(messages):
            path = f"{name}/messages/{number}"
            try:
                updates.append(request(ports[(name + number // 2) % 2], "PUT", path, message))
            except (OSError, HTTPException):
                failures.append(path)
                updates.append(request(ports[1], "PUT", path, message))
            if number == 4:
                halfway.set()
        return updates

    with ThreadPoolExecutor(6) as pool:
        results = pool.map(client, range(6))
        assert halfway.wait(120)
        replicas[0][1].kill()
        assert list(results) == [expected] * 6 and failures
    for name in range(6):
        assert request(ports[1], "GET", name) == {"state": chat.state(), "messages": len(messages)}

    assert request(ports[1], "PUT", "0/messages/2", messages[2]) == expected[2]
    assert request(ports[1], "PUT", "0/messages/2", messages[0]) == 409
    assert request(ports[1], "PUT", "0/messages/99", messages[0]) == 409
    assert request(ports[1], "PUT", "new/messages/0", {"role": "nobody", "content": ""}) == 400
    assert request(ports[1], "GET", "new") == 404


def test_the_backfill_on_ray(examples, tmp_path, monkeypatch):
    # Without this file, Ray asks the cloud providers' metadata addresses where it runs.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    # Despite its name, this keeps Ray on loopback on Linux too.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    lines = (examples / "trip.jsonl").read_text().splitlines()
    (tmp_path / "logs.jsonl").write_bytes(
        "\r\n".join(["\ufeff" + lines[0], "", "{", lines[1]]).encode()
    )
    done = run(examples / "backfill.py", tmp_path / "logs.jsonl", tmp_path / "out")
    assert done.returncode == 1 and "2 dialogues done, 1 failed" in done.stdout, done.stderr
    written = [
        line for path in (tmp_path / "out").iterdir() for line in path.read_text().splitlines()
    ]
    rows = {row["id"]: row for row in map(json.loads, written)}
    for dialogue in map(json.loads, lines):
        states = [message["state"] for message in dialogue["messages"] if "state" in message]
        assert json.loads(rows[dialogue["id"]]["state"]) == states[-1]
    assert "logs.jsonl" in rows[""]["error"]

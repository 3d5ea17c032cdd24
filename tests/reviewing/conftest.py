import os
import threading
from pathlib import Path

import pytest

from tests.reporting.samples import git
from tests.reviewing.server import TOKEN, GitHub


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """Start a repository in the working directory. The first commit is `main`, and the rest are on `work`."""
    folder = tmp_path / "repository"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_"))]:
        monkeypatch.delenv(name)
    git("init", "--initial-branch=main")

    def run(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        git("add", "--all")
        git("commit", "--allow-empty", "--message=Change")
        if not git("branch", "--list", "work"):
            git("switch", "--create", "work")

    return run


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    seconds = []
    monkeypatch.setattr("time.sleep", seconds.append)
    return seconds


@pytest.fixture
def github(commit, waits, tmp_path, monkeypatch):
    event = tmp_path / "event.json"
    event.write_text('{"pull_request": {"number": 7}}')
    with GitHub() as server:
        monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3")
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setenv("GITHUB_REPOSITORY", "team/project")
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()

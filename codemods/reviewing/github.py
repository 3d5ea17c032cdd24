"""A pull request on GitHub, through PyGithub. The token goes only to the address in the environment."""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from github import Auth, Github, GithubException, GithubRetry
from requests.utils import parse_header_links
from urllib3 import BaseHTTPResponse

from codemods.errors import UsageError

_BACK_OFF = 60
_LONGEST_WAIT = 900


class Refusal(UsageError):
    """GitHub did not do what was asked. `status` is 0 where it gave no answer."""

    def __init__(self, message: str, status: int = 0, *, is_rate_limit: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.is_read_only = status == 403 and not is_rate_limit


class _RateLimits(GithubRetry):
    """PyGithub waits out a limit that comes as 403. GitHub may send 429 instead, with the same headers."""

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        wait = super().get_retry_after(response)
        if wait is None and response.headers.get("x-ratelimit-remaining") == "0":
            wait = max(float(response.headers.get("x-ratelimit-reset", 0)) - time.time(), 0) + 1
        wait = _BACK_OFF if wait is None else wait
        if wait > _LONGEST_WAIT:
            raise GithubException(429, {"message": f"rate limit exceeded for the next {wait:.0f} seconds"})
        return wait


class PullRequest:
    """The pull request `number`, or else the one that started this workflow."""

    def __init__(self, number: int | None) -> None:
        self._token = _variable("GITHUB_TOKEN", r"[!-~]+", "a token that may write to pull requests")
        self._api = _variable(
            "GITHUB_API_URL", r"https?://[^\s@?#]+", "an address such as https://api.github.com"
        )
        repository = _variable("GITHUB_REPOSITORY", r"[\w.-]+/[\w.-]+", "OWNER/NAME")
        self._path = f"/repos/{repository}/pulls/{number or _event_number()}"
        # Only what GitHub has turned away is sent again: a write that timed out may have been made.
        retry = _RateLimits(
            max_rate_limit_wait=_LONGEST_WAIT, total=4, read=0, other=0, status_forcelist=[429]
        )
        client = Github(auth=Auth.Token(self._token), base_url=self._api.rstrip("/"), retry=retry, timeout=60)
        self._requester = client.requester

    def head(self) -> str:
        return str(self._request("GET", "")[1]["head"]["sha"])

    def listing(self, name: str) -> Iterator[dict[str, Any]]:
        """Every one of its `files`, `comments` or `reviews`."""
        query: dict[str, str] | None = {"per_page": "100"}
        while query:
            headers, page = self._request("GET", f"/{name}", parameters=query)
            yield from page
            links = {link.get("rel"): link["url"] for link in parse_header_links(headers.get("link", ""))}
            # The link's query alone is followed, so that an answer cannot send the token elsewhere.
            query = dict(parse_qsl(urlsplit(links.get("next", "")).query))

    def post_review(self, review: dict[str, object]) -> None:
        self._request("POST", "/reviews", input=review)

    def _request(self, method: str, suffix: str, **options: Any) -> tuple[dict[str, Any], Any]:
        try:
            return self._requester.requestJsonAndCheck(method, self._path + suffix, **options)
        except GithubException as error:
            data = error.data if isinstance(error.data, dict) else {}
            said = " ".join(str(data[key]) for key in ("message", "errors") if data.get(key))
            cause, status = f"{error.status} {said}", error.status
        except (
            OSError,
            RuntimeError,
            ValueError,
        ) as error:  # The network, a redirect, a reply that is not JSON.
            cause, status = str(error), 0
        message = f"{method} {self._api}{self._path}{suffix} failed: {cause}".replace(self._token, "***")
        raise Refusal(message, status, is_rate_limit="rate limit" in cause.lower())


def _variable(name: str, form: str, meaning: str) -> str:
    value = os.environ.get(name, "").strip()
    if not re.fullmatch(form, value):
        raise UsageError(f"--post needs the environment variable {name}: {meaning}")
    return value


def _event_number() -> int:
    try:
        return int(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]["number"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UsageError("--post needs --pull NUMBER, unless it runs in a pull_request workflow") from error

import time
from dataclasses import replace
from pathlib import Path

import pytest

from codemods.errors import UsageError
from codemods.reviewing.github import PullRequest, Refusal
from codemods.reviewing.posting import post
from tests.reporting.samples import file_report, report
from tests.reviewing.server import TOKEN, GitHub, accept

FILLER = "".join(f"line_{number} = {number}\n" for number in range(30))


@pytest.fixture
def proposed(commit, github):
    """Open a pull request that turns `old` into `new`, and give the report on it."""

    def run(old, new, encoding="utf-8"):
        commit({"model.py": old.encode(encoding)})
        commit({"model.py": new.encode(encoding)})
        github.push()
        return report(file_report(new, encoding=encoding), command="review")

    return run


def send(outcome):
    return post(outcome, PullRequest(None))


def writes(github):
    return [status for method, _, status in github.requests if method == "POST"]


def test_sites_on_one_line_make_one_suggestion(proposed, github):
    text = FILLER + "s = '```', alltrue(x), who(), Inf\nt = 'é', alltrue(y)"
    send(proposed(FILLER, text))
    first, second = github.lists["comments"]
    assert "who was removed" in first["body"]
    assert accept(first, text) == FILLER + "s = '```', all(x), who(), inf\nt = 'é', alltrue(y)"
    assert accept(second, text) == FILLER + "s = '```', alltrue(x), who(), Inf\nt = 'é', all(y)\n"
    assert writes(github) == [200]


def test_an_import_in_the_same_hunk_joins_the_suggestion(proposed, github):
    text = "a = 1\nalltrue(x)\nfact(1)\n"
    send(proposed("a = 1\n", text))
    [comment] = github.lists["comments"]
    assert accept(comment, text) == "import math\na = 1\nall(x)\nmath.factorial(1)\n"


@pytest.mark.parametrize(
    ("added", "encoding", "shown"),
    [("fact(1)\n", "utf-8", "+import math"), ("'é', alltrue(x)\n", "latin-1", "+'é', all(x)")],
)
def test_a_fix_that_a_suggestion_would_break_is_a_patch(proposed, github, added, encoding, shown):
    send(proposed(FILLER, FILLER + added, encoding))
    [comment] = github.lists["comments"]
    assert accept(comment, FILLER + added) is None
    assert shown in comment["body"]
    assert comment["line"] == 31


def test_a_later_run_posts_only_what_is_new(proposed, commit, github):
    github.lists["comments"] += [{"body": "Looks fine."}] * 250
    text = "".join(f"alltrue(x{number})\n" for number in range(35))
    outcome = proposed("", text)
    assert send(outcome) == "Posted a review: 30 comments on lines, 5 for its body."
    assert "+all(x34)" in github.lists["reviews"][0]["body"]
    send(outcome)
    assert writes(github) == [200]
    commit({"model.py": "who()\n" + text})
    github.push()
    assert (
        send(report(file_report("who()\n" + text))) == "Posted a review: 1 comment on lines, 0 for its body."
    )


def test_a_huge_report_fits_the_limits(proposed, github):
    send(proposed("", "alltrue(x), " * 3000 + "\n" + "who()\n" * 1500))
    assert writes(github) == [200]
    assert "more do not fit here" in github.lists["reviews"][0]["body"]


def test_lines_of_another_version_of_the_file_are_not_trusted(proposed, github):
    proposed("", "a = 1\nalltrue(x)\n")
    Path("model.py").write_text("alltrue(x)\n")
    Path("local.py").write_text("who()\n")
    outcome = report(file_report("alltrue(x)\n"), file_report("who()\n", "local.py"))
    assert send(outcome) == "Posted a review: 0 comments on lines, 1 for its body."


def test_a_422_moves_the_comments_into_the_body(proposed, github):
    outcome = proposed("", "alltrue(x)\n")
    github.faults = [(422, {}, "Unprocessable Entity", False)]
    send(outcome)
    send(outcome)
    assert writes(github) == [422, 200]
    assert "+all(x)" in github.lists["reviews"][0]["body"]


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_server_error_ends_in_exactly_one_review(proposed, github, is_stored):
    github.faults = [(502, {}, "Bad Gateway", is_stored)]
    send(proposed("", "alltrue(x)\n"))
    assert (len(github.lists["reviews"]), len(github.lists["comments"])) == (1, 1)


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize(("kind", "expected"), [("retry-after", 17), ("reset", 200), ("secondary", 60)])
def test_rate_limits_are_waited_out(proposed, github, waits, status, kind, expected):
    outcome = proposed("", "alltrue(x)\n")
    headers = {
        "retry-after": {"retry-after": "17"},
        "reset": {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 200)},
        "secondary": {},
    }[kind]
    message = "API rate limit exceeded" if kind == "reset" else "You have exceeded a secondary rate limit"
    github.faults = [(status, headers, message, False)]
    send(outcome)
    assert writes(github) == [status, 200]
    assert max(waits) == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(
    ("fault", "is_read_only"),
    [
        ((403, {}, "Resource not accessible by integration", False), True),
        ((403, {"retry-after": "3600"}, "You have exceeded a secondary rate limit", False), False),
    ],
)
def test_a_read_only_token_is_told_from_a_limit(proposed, github, fault, is_read_only):
    github.faults = [fault]
    with pytest.raises(Refusal) as refusal:
        send(proposed("", "alltrue(x)\n"))
    assert refusal.value.is_read_only is is_read_only
    assert writes(github) == [403]


def test_paging_stays_at_the_given_address(proposed, github):
    outcome = proposed("", "alltrue(x)\n")
    github.lists["files"][:0] = [{"filename": f"{number}.txt", "patch": ""} for number in range(150)]
    with GitHub() as other:
        github.link_root = other.url
        send(outcome)
        other.timeout = 0
        other.handle_request()
    assert (len(github.lists["comments"]), other.requests) == (1, [])


@pytest.mark.parametrize("token", [TOKEN + "x", TOKEN + "\nx"])
def test_the_token_is_in_no_message(proposed, monkeypatch, token):
    outcome = proposed("", "alltrue(x)\n")
    monkeypatch.setenv("GITHUB_TOKEN", token)
    with pytest.raises(UsageError, match=r"401|GITHUB_TOKEN") as error:
        send(outcome)
    assert TOKEN not in str(error.value)


@pytest.mark.parametrize(
    ("name", "said"), [("GITHUB_API_URL",) * 2, ("GITHUB_REPOSITORY",) * 2, ("GITHUB_EVENT_PATH", "--pull")]
)
def test_nothing_is_assumed_of_the_environment(github, monkeypatch, name, said):
    monkeypatch.delenv(name)
    with pytest.raises(UsageError, match=said):
        PullRequest(None)


def test_a_clean_report_sends_nothing(proposed, github):
    send(replace(proposed("", "a = 1\n"), files=[]))
    assert github.requests == []

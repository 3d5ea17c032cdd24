"""Post a report as one review, leaving out what earlier runs have said."""

from collections.abc import Sequence

from codemods.findings import Report
from codemods.reporting.paths import repository_path
from codemods.reporting.summary import count
from codemods.reviewing import git
from codemods.reviewing.comments import Comment, comments, marked, marks
from codemods.reviewing.github import PullRequest, Refusal

# GitHub's abuse limit strikes reviews with many comments.
_INLINE = 30
_BODY_LENGTH = 64_000
_LISTED_FILES = 3_000
_ATTEMPTS = 3


def post(report: Report, pull: PullRequest) -> str:
    """Post the findings, and say what was done. Raises `Refusal`."""
    if not report.findings:
        return "Nothing to post."
    head = pull.head()
    wanted = _comments(report, pull)
    inline_limit = _INLINE
    for attempt in range(1, _ATTEMPTS + 1):
        # Read anew for each attempt: a write that failed on its way back has still been made.
        said = {
            mark
            for name in ("comments", "reviews")
            for earlier in pull.listing(name)
            for mark in marks(earlier.get("body") or "")
        }
        fresh = [comment for comment in wanted if not comment.fingerprints <= said]
        if not fresh:
            return "The pull request already has these findings."
        inline = [comment for comment in fresh if comment.lines][:inline_limit]
        listed = [comment for comment in fresh if comment not in inline]
        try:
            pull.post_review(_review(head, inline, listed))
            break
        except Refusal as refusal:
            if refusal.status == 422 and inline:  # One misplaced comment fails all; the body takes any.
                inline_limit = 0
            elif 0 < refusal.status < 500:
                raise
            if attempt == _ATTEMPTS:
                raise
    return f"Posted a review: {count(len(inline), 'comment')} on lines, {len(listed):,} for its body."


def _comments(report: Report, pull: PullRequest) -> list[Comment]:
    shown = {file["filename"]: file for file in pull.listing("files")}
    files = [file for file in report.files if file.findings]
    blobs = git.blob_ids([file.path for file in files])
    found: list[Comment] = []
    for file in files:
        remote = shown.get(repository_path(file.path))
        if remote is None and len(shown) < _LISTED_FILES:
            continue
        # Lines hold only in the very file that GitHub shows. A merge commit or a later push may have another.
        is_same = remote is not None and remote.get("sha") == blobs[file.path]
        found += comments(file, git.parse_hunks(remote.get("patch") or "") if remote and is_same else ())
    return found


def _review(head: str, inline: Sequence[Comment], listed: Sequence[Comment]) -> dict[str, object]:
    findings = sum(len(comment.fingerprints) for comment in (*inline, *listed))
    body = f"**codemods** has {count(findings, 'new finding')} on the lines that this pull request changes."
    prints: set[str] = set()
    for index, comment in enumerate(listed):
        longer = f"{body}\n\n{comment.listed}"
        if len(marked(longer, prints | comment.fingerprints)) > _BODY_LENGTH:
            body += f"\n\n{len(listed) - index:,} more do not fit here. `codemods review` lists them all."
            break
        body = longer
        prints |= comment.fingerprints
    return {
        "commit_id": head,
        "event": "COMMENT",
        "body": marked(body, prints),
        "comments": list(map(_inline, inline)),
    }


def _inline(comment: Comment) -> dict[str, object]:
    assert comment.lines
    first, last = comment.lines[0], comment.lines[-1]
    body = marked(comment.inline, comment.fingerprints)
    start = {"start_line": first, "start_side": "RIGHT"} if first < last else {}
    return {"path": comment.path, "body": body, "line": last, "side": "RIGHT", **start}

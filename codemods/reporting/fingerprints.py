"""Names for findings that stay the same when lines move."""

from collections import Counter
from hashlib import sha256

from codemods.findings import FileReport
from codemods.reporting.console import one_line
from codemods.reporting.paths import repository_path


def fingerprints(file: FileReport) -> list[str]:
    """A fingerprint for each finding. No two may be equal, so like findings are told apart by their order."""
    path = repository_path(file.path)
    seen: Counter[tuple[str, ...]] = Counter()
    prints = []
    for finding in file.findings:
        key = (path, finding.rule, finding.api, one_line(finding.excerpt))
        seen[key] += 1
        prints.append(sha256(ascii((key, seen[key])).encode()).hexdigest()[:16])
    return prints

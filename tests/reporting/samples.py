"""Reports built without the pipeline, so that each test states exactly what is printed."""

import re
import subprocess

from codemods.findings import Edit, FileReport, Finding, Report
from codemods.sources.documents import Document, Kind
from codemods.verdicts import Graphs, Judgement, Step, Verdict, Witness

GRAPHS = Graphs(
    old=(
        Step("a", "float32[2,3]", (), 3, True),
        Step("b", "float32[2,3]", (), 3, True),
        Step("Add", "float32[2,3]", (0, 1), 4, True),
        Step("Pack", "float32[2,2,3]", (0, 2), 5, False),
    ),
    new=(
        Step("a", "float32[2,3]", (), 3, True),
        Step("b", "float32[2,3]", (), 3, True),
        Step("Add", "float32[2,3]", (0, 1), 4, True),
        Step("Concat", "float32[4,3]", (0, 2), 6, False),
    ),
)
PROVED = Judgement(Verdict.EQUIVALENT, "the same graph", "bool[]")
REFUTED = Judgement(
    Verdict.DIFFERENT,
    "the shapes differ",
    witness=Witness((("a", "float32[2,3]"),), "float32[2,2,3]", "float32[4,3]"),
    graphs=GRAPHS,
)

# name: (replacement, judgement, the import that it needs)
RULES = {
    "alltrue": ("all", PROVED, ""),
    "Inf": ("inf", Judgement(Verdict.UNMODELLED, "a constant"), ""),
    "fact": ("math.factorial", PROVED, "import math\n"),
    "pack": ("concat", REFUTED, ""),
    "who": (None, None, ""),
}


def file_report(text, path="model.py", encoding="utf-8", applied=False):
    """A finding for each name of `RULES` in `text`."""
    document = Document(path, Kind.PYTHON, b"", text, encoding)
    findings = []
    for match in re.finditer("|".join(RULES), text):
        new, judgement, needed = RULES[match[0]]
        edits = ()
        if judgement and judgement.verdict.is_written:
            edits = (Edit(0, 0, needed),) * bool(needed) + (Edit(*match.span(), new),)
        start, end = map(document.position, match.span())
        findings.append(
            Finding(
                *(path, start, end, match[0].lower(), f"lib.{match[0]}", f"{match[0]} was removed."),
                *(document.lines(start.line, end.line), new, judgement, edits, applied and bool(edits)),
            )
        )
    after = document.apply(edit for finding in findings for edit in finding.edits)
    return FileReport(path, tuple(findings), text, None if after == text else after, encoding)


def report(*files, command="check", **fields):
    return Report(command, list(files), checked=len(files), **fields)


def git(*arguments, given=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], input=given, check=True, capture_output=True).stdout

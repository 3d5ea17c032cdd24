"""Findings in GitHub's Markdown. Whatever comes from a source file or a rule stays text."""

import re

from codemods.findings import Finding
from codemods.reporting.console import one_line, printable
from codemods.reporting.summary import Status, status, witness_inputs
from codemods.verdicts import Judgement


def code(text: str) -> str:
    """`text` as a code span on one line."""
    text = printable(one_line(text)) or " "
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"{ticks}{text}{ticks}"


def fence(text: str, language: str) -> str:
    """`text`, which is empty or ends in a line end, as a block that nothing in it can close."""
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{text}{ticks}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def prose(text: str) -> str:
    """`text` on one line, with its own code spans kept and all other markup escaped."""
    parts = re.split("(?<!`)`([^`]+)`(?!`)", printable(one_line(text)))
    return "".join(code(part) if index % 2 else _escaped(part) for index, part in enumerate(parts))


def _escaped(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]<>|~&$#!]|^[-+=]", r"\\\g<0>", text)
    # A backslash does not stop GitHub from turning these into a mention or a reference.
    return re.sub("[@#]", r"\g<0>&#8203;", text)


def verdict(judgement: Judgement) -> str:
    text = f"**{judgement.verdict}**"
    if judgement.result:
        text += f" {code(judgement.result)}"
    if judgement.reason:
        text += f": {prose(judgement.reason)}"
    if witness := judgement.witness:
        text += (
            f"\n\n- with {code(witness_inputs(witness.inputs))}"
            f"\n- old: {code(witness.old)}\n- new: {code(witness.new)}"
        )
    return text


def explanation(finding: Finding) -> str:
    """The message and the verdict of a finding, as paragraphs."""
    message = f"{prose(finding.message)} ({code(finding.rule)})"
    if finding.link and re.fullmatch(r"https?://[^\s<>]+", finding.link):
        message += f" [Release note](<{finding.link}>)"
    paragraphs = [message]
    if finding.replacement is not None and status(finding) is Status.HELD:
        paragraphs.append(f"Not proved, so not offered: {code(finding.replacement)}")
    if finding.judgement:
        paragraphs.append(verdict(finding.judgement))
    return "\n\n".join(paragraphs)

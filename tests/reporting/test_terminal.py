import io
import re
import subprocess
import sys

import pytest

from codemods.findings import FileError, Position, VerifyReport
from codemods.reporting import progress
from codemods.reporting.output import emit
from codemods.verdicts import FunctionResult
from tests.reporting.samples import PROVED, REFUTED, file_report, report


class Terminal(io.TextIOWrapper):
    def __init__(self, encoding="utf-8"):
        super().__init__(io.BytesIO(), encoding=encoding, write_through=True)

    def isatty(self):
        return True

    @property
    def shown(self):
        return self.buffer.getvalue().decode(self.encoding)


@pytest.fixture
def on_terminal(monkeypatch):
    def run(action, encoding="utf-8"):
        terminal = Terminal(encoding)
        with monkeypatch.context() as patch:
            patch.setenv("TERM", "xterm")
            patch.setenv("COLUMNS", "80")
            patch.setattr(sys, "stdout", terminal)
            patch.setattr(sys, "stderr", terminal)
            action()
        return terminal.shown

    return run


def test_migration_report(capsys):
    file = file_report("a = alltrue(x), Inf\n\tb = '名' + pack(x)\nwho()\nwho()\n", applied=True)
    emit(report(file, command="migrate", notes=["Raise the pin."]), "text")
    out = capsys.readouterr().out
    assert (
        "model.py:2:12: held [pack]\n"
        "  pack was removed.\n"
        "  2 │     b = '名' + pack(x)\n"
        "    │                ^^^^\n"
        "    → concat\n"
        "      different: the shapes differ\n"
        "      with  a: float32[2,3]\n"
        "      old   float32[2,2,3]\n"
        "      new   float32[4,3]\n"
    ) in out
    assert "equivalent bool[]: the same graph" in out
    assert out.endswith(
        "To do\n"
        "  2  lib.who  model.py:3:1, model.py:4:1\n"
        "  1  lib.pack  model.py:2:12\n"
        "\n"
        "Checked 1 file.\n"
        "Wrote 2 rewrites in 1 file: 1 proved equivalent, 1 unmodelled.\n"
        "Left to do: 3 findings in 1 file: 2 with no rewrite, 1 different.\n"
        "- Raise the pin.\n"
    )


def test_concise_gives_a_line_for_each_finding(capsys):
    emit(report(file_report("alltrue(x)\nwho()\n")), "concise")
    assert capsys.readouterr().out.splitlines()[:2] == [
        "model.py:1:1: fixable [alltrue] alltrue was removed. Use `all` "
        "(equivalent: the same graph; both give bool[])",
        "model.py:2:1: manual [who] who was removed.",
    ]


def test_notebook_findings_name_the_cell(capsys):
    file = file_report("who()\n")
    finding = file.findings[0]._replace(
        path="n.ipynb", start=Position(40, 6, 3, 2), end=Position(40, 9, 3, 2)
    )
    emit(report(file._replace(findings=(finding,))), "text")
    assert capsys.readouterr().out.startswith(
        "n.ipynb:cell 3:2: manual [who]\n  who was removed.\n  2 │ who()\n"
    )


def test_a_huge_line_is_cut_around_the_site(capsys):
    emit(report(file_report("x" * 50_000 + " who() " + "y" * 50_000)), "text")
    source, marks = capsys.readouterr().out.splitlines()[2:4]
    assert len(source) < 300
    assert source.index("who") == marks.index("^^^")


def test_verify_shows_the_witness_and_where_the_graphs_part(capsys):
    results = [FunctionResult("m.py", "f", 1, PROVED), FunctionResult("m.py", "Net.g", 3, REFUTED)]
    emit(VerifyReport(results), "text", explain=True)
    out = capsys.readouterr().out
    assert "  equivalent  f  line 1  bool[]\n  different   Net.g  line 3\n" in out
    assert "graphs part at old Pack (line 5), new Concat (line 6)\n" in out
    assert (
        "      ●   %0 a             float32[2,3]                ●   %0 a               float32[2,3]\n"
        "      │ ● %1 b             float32[2,3]                │ ● %1 b               float32[2,3]\n"
        "      ├─● %2 Add(%0, %1)   float32[2,3]                ├─● %2 Add(%0, %1)     float32[2,3]\n"
        "    ≠ ●─╯ %3 Pack(%0, %2)  float32[2,2,3]  line 5    ≠ ●─╯ %3 Concat(%0, %2)  float32[4,3]  line 6\n"
    ) in out
    assert out.endswith("Compared 2 functions: 1 equivalent, 1 different.\n")


@pytest.mark.parametrize(("format", "diff"), [("text", False), ("concise", False), ("text", True)])
def test_source_and_paths_cannot_alter_the_terminal(on_terminal, format, diff):
    odd = "[bold red]\x1b]0;title\x07\x1b[2J\x9b\u202e\x08"
    outcome = report(
        file_report(f"alltrue(x), who()  # {odd}\n", f"{odd}\r.py"), errors=[FileError(odd, odd)], notes=[odd]
    )
    shown = on_terminal(lambda: emit(outcome, format, diff=diff))
    plain = re.sub(r"\x1b\[[0-9;]*m", "", shown)
    assert plain != shown
    assert plain.replace("\n", "").isprintable()
    assert r"[bold red]\x1b]0;title\x07" in plain


def test_no_color(on_terminal, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    shown = on_terminal(lambda: emit(report(file_report("who()\n")), "text"))
    assert "who was removed" in shown
    assert "\x1b" not in shown


def test_an_ascii_terminal_gets_ascii(on_terminal):
    shown = on_terminal(lambda: emit(report(file_report("pack('é')\n")), "text"), "ascii")
    assert " | " in shown
    assert r"('\xe9')" in shown


def test_a_clean_run_speaks_only_to_a_terminal(on_terminal, capsys):
    clean = report(notes=["Target: numpy 2.4."])
    emit(clean, "text")
    assert capsys.readouterr() == ("", "")
    assert "nothing to do" in on_terminal(lambda: emit(clean, "text"))


def test_a_pipe_does_not_import_rich(pytestconfig):
    script = (
        "import sys; from tests.reporting.samples import *; from codemods.reporting.output import emit\n"
        "emit(report(), 'text'); assert 'codemods.reporting.console' not in sys.modules\n"
        "emit(report(file_report('pack(x)')), 'text', explain=True); assert 'rich' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_bar_shows_only_for_a_long_run_on_a_terminal(on_terminal, monkeypatch, capsys):
    def run():
        with progress.progress(10, "Checking") as advance:
            advance(4)

    monkeypatch.setattr(progress, "DELAY", 1000)
    assert on_terminal(run) == ""
    monkeypatch.setattr(progress, "DELAY", 0)
    assert "4/10" in on_terminal(run)
    run()
    assert capsys.readouterr() == ("", "")

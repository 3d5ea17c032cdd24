"""The HTML report. Tests that take `opened` run it in Chromium, and are skipped where there is none."""

import shutil
from pathlib import Path

import pytest

from codemods.errors import UsageError
from codemods.findings import FileError, VerifyReport
from codemods.reporting.output import emit
from codemods.verdicts import FunctionResult, Graphs, Step
from tests.reporting.samples import PROVED, REFUTED, file_report, report


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("needs Chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser):
    page = browser.new_page(offline=True)
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def run(outcome):
        emit(outcome, "json", html="report.html")
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield run
    page.close()
    assert (faults, len(requests)) == ([], 1)


def apis(page):
    return page.locator("article .api").all_text_contents()


def test_filters(opened):
    first = file_report("alltrue(x)\nInf\npack(x)\nwho()\n", "first.py", applied=True)
    page = opened(report(first, file_report("who(rare)\n", "second.py"), command="migrate"))
    assert page.locator("#tiles b").all_text_contents() == ["1", "1", "1", "2"]
    assert page.locator("article").first.locator(".row").all_text_contents() == [
        "1\u2212alltrue(x)",
        "+all(x)",
    ]
    page.select_option("#verdict", "different")
    assert apis(page) == ["lib.pack"]
    page.click("#tiles .unmodelled")
    assert apis(page) == ["lib.Inf"]
    page.click("#to-do button")
    assert apis(page) == ["lib.who", "lib.who"]
    page.fill("#search", "RARE second")
    assert page.locator("article .place").all_text_contents() == ["second.py:1:1"]
    page.select_option("#status", "fixed")
    assert page.text_content("#count") == "0 of 5"
    page.click("#clear")
    assert len(apis(page)) == 5


def test_text_stays_text(opened):
    odd = "</script><!--<script><img src=x onerror=alert(1)>$data &amp; \"'"
    steps = (Step(odd, odd, (), 1, False),)
    judgement = REFUTED._replace(reason=odd, graphs=Graphs(steps, steps))
    file = file_report(f"alltrue(x), pack(x)  # {odd}\u202e\n", odd)
    changed = {"api": odd, "message": odd, "replacement": odd, "judgement": judgement, "link": "javascript:1"}
    file = file._replace(findings=tuple(finding._replace(**changed) for finding in file.findings))
    page = opened(report(file, errors=[FileError(odd, odd)], notes=[odd]))
    page.wait_for_selector("svg")
    assert page.locator("img, a").count() == 0
    assert page.locator("script").count() == 2
    assert page.locator(".row.new").text_content() == f"+all(x), pack(x)  # {odd}\\u{{202e}}"
    for selector in ("#notes", "#errors code", "#to-do code", "article .api", "article .reason", "svg title"):
        assert odd in page.locator(selector).first.text_content()


def test_graphs_stand_side_by_side_and_mark_where_they_part(opened):
    page = opened(
        VerifyReport([FunctionResult("m.py", "f", 1, PROVED), FunctionResult("m.py", "g", 3, REFUTED)])
    )
    page.wait_for_selector("svg")
    assert page.locator(".old .parting text").all_text_contents() == [
        "Pack",
        "float32[2,2,3]",
        "parts here, line 5",
    ]
    assert page.locator(".new .parting text").all_text_contents() == [
        "Concat",
        "float32[4,3]",
        "parts here, line 6",
    ]
    old, new = (figure.bounding_box() for figure in page.locator("figure").all())
    assert old["y"] == new["y"]
    assert old["x"] + old["width"] <= new["x"]
    assert page.locator(".old path").count() == 4


def test_a_side_may_have_no_ops(opened):
    judgement = REFUTED._replace(graphs=Graphs((), (Step("raises", "no such name", (), 2, False),)))
    page = opened(VerifyReport([FunctionResult("m.py", "f", 1, judgement)]))
    assert page.text_content(".old .canvas") == "No tensor ops."


def test_only_findings_in_view_are_drawn(opened):
    page = opened(report(file_report("".join(f"alltrue(x{index})\n" for index in range(5000)))))
    assert page.text_content("#count") == "5,000 of 5,000"
    drawn = len(apis(page))
    assert drawn < 100
    page.locator("#more").scroll_into_view_if_needed()
    page.locator("article").nth(drawn).wait_for()
    page.fill("#search", "x4999")
    assert page.locator("article .place").all_text_contents() == ["model.py:5000:1"]


def test_a_page_that_cannot_be_written_is_named():
    Path("file").touch()
    with pytest.raises(UsageError, match=r"file/report\.html: cannot write"):
        emit(report(), "text", html="file/report.html")

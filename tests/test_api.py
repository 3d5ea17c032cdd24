import doctest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from codemods import api

SOURCE = "\ufeffimport numpy as np\r\ny = np.trapz(x)\r\n"


def test_the_manuals_example():
    page = Path(__file__).parent.parent / "docs" / "python-api.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_fix_keeps_the_texts_form_and_honours_targets():
    assert api.fix(SOURCE, "numpy-2").source == SOURCE.replace("trapz", "trapezoid")
    held = api.fix(SOURCE, "numpy-2", targets=["numpy==1.26"])
    assert (held.source, [finding.api for finding in held.remaining]) == (SOURCE, ["numpy.trapz"])


def test_threads_get_the_same_result_and_leave_the_warning_filters_alone():
    source = SOURCE + "x = [y, 1]\r\n" * 1500
    expected, filters = api.fix(source, "numpy-2").source, list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: api.fix(source, "numpy-2").source, range(8))) == {expected}
    assert warnings.filters == filters


def test_the_file_name_gives_the_kind():
    page = "np.Inf\n```python\nimport numpy as np\nnp.Inf\n```\n"
    assert api.migrate(page, ["numpy-2"], filename="a.md").source == page.replace("\nnp.Inf", "\nnp.inf")


def test_verify():
    old = "import numpy as np\ndef f(a, b):\n    return np.in1d(a, b)\n"
    [result] = api.verify(old, old.replace("in1d", "isin"), "numpy-2")
    assert (result.name, result.judgement.verdict) == ("f", api.Verdict.DIFFERENT)


def test_errors():
    with pytest.raises(api.SourceError) as raised:
        api.migrate("\nx = (", "numpy-2")
    assert raised.value.line == 2
    with pytest.raises(api.UsageError, match="neither a rule file nor a pack"):
        api.migrate("", "nonesuch")


@pytest.mark.parametrize(
    ("rules", "shapes", "cause"),
    [
        ([], None, "needs a pack"),
        (["tensorflow-2", "tensorflow-1"], None, "the oldest first"),
        ("numpy-2", {"x": "2,-3"}, "'-3' is not a size"),
    ],
)
def test_verify_names_a_bad_argument(rules, shapes, cause):
    with pytest.raises(api.UsageError, match=cause):
        api.verify("", "", rules, shapes=shapes)

import random

from codemods.rewriting.drafts import has_layout
from codemods.rewriting.layout import reshape

DRAFTS = ["g(_hole1_, b=_hole0_)", "g(h(_hole0_, _hole1_), 2)[0]", "_hole0_.m(_hole1_)", "_hole0_ + _hole1_"]
FORMS = [
    "f{}({}_hole0_{},{}k{}={}_hole1_{})",
    "_hole0_{}.{}f({}_hole1_,{}1{}){}[{}0]",
    "f({}*{}_hole0_{},{}){}",
    "f({}_hole1_,{}_hole0_)",
]


def test_libcst_is_passed_over_only_where_it_would_change_nothing():
    generator, plain, changed = random.Random(0), 0, 0
    for _ in range(800):
        gaps = generator.choices(["", " ", "  ", "\n", " # c\n", "\t"], [20, 10, 1, 1, 1, 1], k=7)
        old, new = generator.choice(FORMS).format(*gaps), generator.choice(DRAFTS)
        is_kept = reshape(old, new, "") == new
        assert is_kept or has_layout(old), old
        plain, changed = plain + (not has_layout(old)), changed + (not is_kept)
    assert min(plain, changed) > 20

"""Generated programs and mutants of them, judged by the verifier and then run on NumPy itself."""

import random
import re
import warnings

import numpy as np

UNARY = [
    "np.ravel({})", "{}.T", "-{}", "({} * 2)", "({} + 1.5)", "{}.sum(AXIS)", "{}.sum(AXIS, keepdims=True)",
    "np.expand_dims({}, AXIS)", "np.squeeze({})", "{}[AXIS]", "{}[1:]", "{}[..., ::-1]",
    "{}.astype(np.float32)",
    "np.swapaxes({}, 0, AXIS)", "np.reshape({}, (-1, 1))", "np.atleast_2d({})", "np.sort({}, AXIS)",
]  # fmt: skip
BINARY = [
    "({} + {})",
    "({} - {})",
    "({} * {})",
    "({} @ {})",
    "np.stack([{}, {}], AXIS)",
    "np.concatenate([{}, {}], AXIS)",
]
STATEMENTS = [
    "{v} = {e}", "{v} = {e}", "if c: {v} = {e}", "if c: return {e}", "for _ in ys: {v} = {e}",
    "if {v}.ndim == 2: {v} = {e}", "assert {v}.ndim == 2", "for y in ys: {v} = {v} + y",
]  # fmt: skip
SWAPS = [
    ("0", "-1"),
    ("1", "-1"),
    ("-1", "0"),
    (", a", ", b"),
    ("(a", "(b"),
    (".T", ""),
    ("np.ravel", "np.asarray"),
    (", keepdims=True", ""),
    ("np.squeeze", "np.asarray"),
    ("np.atleast_2d", "np.asarray"),
    (" + ", " - "),
]


def expression(rng, depth):
    if not depth:
        return rng.choice("ab")
    form = rng.choice(UNARY + BINARY).replace("AXIS", rng.choice(["0", "1", "-1"]))
    return form.format(*(expression(rng, rng.randrange(depth)) for _ in range(form.count("{}"))))


def program_and_mutant(rng):
    lines = [
        rng.choice(STATEMENTS).format(v=rng.choice("ab"), e=expression(rng, 2))
        for _ in range(rng.randint(0, 2))
    ]
    body = "".join(f"\n {line}" for line in [*lines, f"return {expression(rng, 2)}"])
    places = [(m.start(), old, new) for old, new in SWAPS for m in re.finditer(re.escape(old), body)]
    at, old, new = rng.choice(places or [(0, "", "")])
    return (f"def f(a, b, c, ys):{text}" for text in (body, body[:at] + new + body[at + len(old) :]))


def run(source, arguments):
    names = {"np": np}
    exec(source, names)
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(names["f"](**arguments))
    except (ValueError, IndexError, TypeError, AssertionError, OverflowError):
        return None


def array(rng, shape, dtype):
    return np.array([rng.randint(1, 9) for _ in range(int(np.prod(shape)))]).reshape(shape).astype(dtype)


def random_arguments(rng):
    shapes = [[rng.choice([1, 2, 2, 3]) for _ in range(rng.choice([0, 1, 2, 2, 3]))] for _ in "ab"]
    a, b = (array(rng, rng.choice(shapes), rng.choice(["float32", "int32"])) for _ in "ab")
    return {"a": a, "b": b, "c": rng.random() < 0.5, "ys": [b] * rng.randint(0, 3)}


def witness_arguments(rng, witness):
    def array_for(match):
        return repr(array(rng, eval(match[2]), match[1]).tolist()).join(["np.array(", f", '{match[1]}')"])

    given = {name: eval(re.sub(r"(\w+)(\[[\d,]*\])", array_for, text)) for name, text in witness.inputs}
    return {"a": np.ones(1), "b": np.ones(1), "c": False, "ys": []} | given


def have_one_type(old, new):
    return new is not None and (old.shape, old.dtype) == (new.shape, new.dtype)


def check(judge, seed):
    rng = random.Random(seed)
    old, new = program_and_mutant(rng)
    found = judge(old, new, versions=("2.4", "2.4"))
    if found.verdict == "different":
        arguments = witness_arguments(rng, found.witness)
        before, after = run(old, arguments), run(new, arguments)
        assert before is not None and not have_one_type(before, after), (old, new, found.witness)
    elif found.verdict != "undecided":
        for arguments in (random_arguments(rng) for _ in range(60)):
            before, after = run(old, arguments), run(new, arguments)
            if before is not None and before.size:
                assert have_one_type(before, after), (old, new, arguments)
                assert found.verdict == "same-shapes" or np.allclose(before, after), (old, new, arguments)
    return found.verdict


def test_no_verdict_is_contradicted_by_running_the_code(judge):
    verdicts = [check(judge, seed) for seed in range(60)]
    assert min(verdicts.count(verdict) for verdict in ("equivalent", "different", "same-shapes")) >= 3

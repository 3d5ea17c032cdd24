"""Calls that are left as they are: whatever the verifier proves of them is run on both versions."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from codemods.authoring.trials import Result, Tensor, Trial, difference
from codemods.libraries.registry import load_api
from codemods.verdicts import Verdict
from codemods.verifying.functions import verify_modules
from evidence.differential import NO_KERNEL
from evidence.inputs import is_rounding, nudged
from evidence.mutations import is_claimed
from evidence.templates import Template

# Their values are not specified: fresh memory, random numbers, the order of ties, the signs of factors.
_UNSPECIFIED = re.compile(
    r"empty|Tensor\(|\.new\(|rand|sampled|nce_loss|multinomial|[Dd]ropout|sort|median|topk|kthvalue|svd|eig|qr"
)

Runner = Callable[[str, Sequence[Trial]], list[Result]]  # takes the version


@dataclass(slots=True)
class Outcome:
    compared: int = 0
    roundings: int = 0
    contradictions: dict[Template, list[tuple[Trial, str]]] = field(default_factory=dict)


def _parameter(name: str, value: object) -> str:
    if not isinstance(value, Tensor):
        return name
    return f"{name}: jaxtyping.{value.dtype.title()}[object, {' '.join(map(str, value.shape))!r}]"


def is_proved(trial: Trial, successor: Trial, library: str, old: str, new: str) -> bool:
    """The verdict on a function that makes the call, whose annotations give the inputs' types."""
    parameters = ", ".join(_parameter(name, value) for name, value in trial.inputs.items())
    head = f"import jaxtyping, numpy, {library}\ndef f({parameters}):\n    return "
    (result,) = verify_modules(
        ast.parse(head + trial.code), ast.parse(head + successor.code), "call.py", library, old, new
    )
    return result.judgement.verdict is Verdict.EQUIVALENT


def _types(result: Result) -> Result:
    leaves = tuple(replace(leaf, values=None) for leaf in result.leaves)
    return replace(result, leaves=leaves, is_random=False)


def _successors(trial: Trial, library: str, new: str) -> list[Trial]:
    """The call as it stands, and through the namespace that keeps the old API, if there is one."""
    legacy = load_api(library, new).legacy
    code = re.sub(rf"\b{library}\.", f"{legacy[0]}.", trial.code) if legacy else trial.code
    return [trial] if code == trial.code else [trial, replace(trial, code=code)]


def check_unchanged(
    templates: Sequence[Template], library: str, old: str, new: str, run: Runner, calls: int
) -> Outcome:
    drawn = [(each, each.draw(library, old, seed)) for each in templates for seed in range(calls)]
    proved = [
        (each, trial, successor)
        for each, trial in drawn
        for successor in _successors(trial, library, new)
        if is_proved(trial, successor, library, old, new)
    ]
    results = zip(proved, run(old, [trial for _, trial, _ in proved]), strict=True)
    valid = [(*row, before) for row, before in results if is_claimed(before)]
    answers = run(new, [successor for _, _, successor, _ in valid])
    outcome, apart = Outcome(), []
    for (each, trial, successor, before), after in zip(valid, answers, strict=True):
        if not (after.error and NO_KERNEL.search(after.error)):
            outcome.compared += 1
            if _UNSPECIFIED.search(trial.code):
                before, after = _types(before), _types(after)
            if cause := difference(before, after):
                apart.append((each, successor, cause, before, after, nudged(trial)))
    near = iter(run(old, [trial for *_, trials in apart for trial in trials]))
    for each, trial, cause, before, after, trials in apart:
        if is_rounding(before, after, [next(near) for _ in trials]):
            outcome.roundings += 1
        else:
            outcome.contradictions.setdefault(each, []).append((trial, cause))
    return outcome


def report(outcome: Outcome, library: str, old: str, new: str) -> Iterator[str]:
    for template, found in outcome.contradictions.items():
        trial, cause = min(found, key=lambda each: len(repr(each[0])))
        inputs = ", ".join(f"{name}: {value!r}" for name, value in trial.inputs.items())
        yield f"{template.place}: proved, but wrong, {len(found)} like this: {trial.code}"
        yield f"    {inputs}: {cause[:200]}"
    yield (
        f"{library} {old} to {new}: {outcome.compared} proved calls compared; {outcome.roundings} differ by "
        f"rounding; {sum(map(len, outcome.contradictions.values()))} contradicted"
    )

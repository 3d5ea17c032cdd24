"""Compare the models with the real libraries on generated calls: shapes, dtypes and failures."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from codemods.authoring.trials import Result, Tensor, Trial, dotted_names
from codemods.libraries.registry import load_library, modelled_names
from codemods.libraries.snapshots import load_snapshot
from codemods.verifying.inference import Outcome, TensorSpec, infer
from evidence.templates import Template

REQUIRED_CALLS = 100
# Which dtypes a kernel is built for is outside the verifier's claim.
NO_KERNEL = re.compile(
    "|".join(
        (
            r"No OpKernel was registered|No registered '\w+' OpKernel|Could not find device for node",
            r"not in (the )?list of allowed values|TileOp : Unhandled input dimensions, DT",
            r"not implemented for '|not (implemented|supported) (on|for) (\w+ ){0,2}(CPU|Half|Complex|Bool)",
            r"not (yet )?(implemented|supported) for complex|does not support complex",
            r"Low precision dtypes not supported|Boolean inputs not supported|can only be used on GPU place",
            r"kernel .*(is not|has not been|not) registered|does not have (a )?kernel for",
            r"The data type of '\w+(\[\d+\])?' in \w+ must be",
            r"`preferred_element_type` must not be narrower|Clip received a complex value",
            r"ufunc 'floor_divide' not supported for the input types|numpy boolean subtract",
            r"!needs_dynamic_casting<",
            r"array type \w+ is unsupported in linalg|Unsupported dtype float16",
        )
    )
)

Runner = Callable[[Sequence[Trial]], list[Result]]


@dataclass(frozen=True, slots=True)
class Disagreement:
    template: Template
    trial: Trial
    model: str
    real: str

    @property
    def size(self) -> tuple[int, int]:
        return len(repr(self.trial.inputs)), len(self.trial.code)


@dataclass(slots=True)
class Comparison:
    """One library version. `calls` counts, by modelled API, the calls that were compared."""

    calls: Counter[str] = field(default_factory=Counter)
    compared: int = 0
    failing: int = 0
    no_kernel: int = 0
    disagreements: list[Disagreement] = field(default_factory=list)
    # Templates whose calls the model leaves opaque, with how many; and those that hardly ever succeed.
    opaque: Counter[Template] = field(default_factory=Counter)
    weak: dict[Template, str] = field(default_factory=dict)

    @property
    def covered(self) -> set[str]:
        return {api for api, count in self.calls.items() if count >= REQUIRED_CALLS}


def _spec(value: object) -> object:
    return TensorSpec(value.shape, value.dtype) if isinstance(value, Tensor) else value


def _describe(outcome: Outcome) -> str:
    def leaf(shape: Sequence[int | None] | None, dtype: str | None) -> str:
        sizes = "..." if shape is None else ",".join("?" if size is None else str(size) for size in shape)
        return f"{dtype or '?'}[{sizes}]"

    if outcome.error is not None:
        return f"raises: {outcome.error}"
    return ", ".join(leaf(result.shape, result.dtype) for result in outcome.results) or "nothing"


def agrees(outcome: Outcome, real: Result) -> bool:
    """What the model leaves open agrees with anything. Results that are not tensors are only counted."""
    if outcome.error is not None or real.error is not None:
        return outcome.error is not None and real.error is not None
    if len(outcome.results) != len(real.leaves):
        return False
    for claimed, leaf in zip(outcome.results, real.leaves, strict=True):
        if leaf.shape is None:
            if claimed.shape:
                return False
            continue
        if claimed.dtype not in (None, leaf.dtype):
            return False
        if claimed.shape is not None and (
            len(claimed.shape) != len(leaf.shape)
            or any(size not in (None, actual) for size, actual in zip(claimed.shape, leaf.shape, strict=True))
        ):
            return False
    return True


def _exists(trial: Trial, library: str, version: str) -> bool:
    """Whether the version has the names that a call uses, so that one template can serve every version."""
    snapshot = load_snapshot(library, version)
    tree = ast.parse(trial.code)
    names = list(dotted_names(tree))
    tensor = load_library(library).tensor
    names += [f"{tensor}.{name.partition('.')[2]}" for name in names if name.split(".")[0] in trial.inputs]
    return snapshot is None or all(snapshot.has(name) is not False for name in names)


def compare(templates: Sequence[Template], library: str, version: str, run: Runner, calls: int) -> Comparison:
    comparison = Comparison()
    asked: list[tuple[Template, Trial, Outcome]] = []
    for template in templates:
        if not _exists(template.draw(library, version, 0), library, version):
            continue
        outcomes: dict[str, Outcome] = {}
        for trial in (template.draw(library, version, seed) for seed in range(calls)):
            try:
                if (key := repr(trial)) not in outcomes:
                    inputs = {name: _spec(value) for name, value in trial.inputs.items()}
                    outcomes[key] = infer(trial.code, inputs, library, version)
            except Exception as error:  # one faulty model must not hide the others
                comparison.disagreements.append(
                    Disagreement(template, trial, f"internal error {error!r}", "not run")
                )
                continue
            if outcomes[key].modelled:
                asked.append((template, trial, outcomes[key]))
            else:
                comparison.opaque[template] += 1
    errors: dict[Template, list[str | None]] = defaultdict(list)
    for (template, trial, outcome), real in zip(asked, run([trial for _, trial, _ in asked]), strict=True):
        errors[template].append(real.error)
        if real.error and NO_KERNEL.search(real.error):
            comparison.no_kernel += 1
            continue
        comparison.compared += 1
        comparison.failing += real.error is not None
        comparison.calls.update(set(outcome.apis))
        if not agrees(outcome, real):
            comparison.disagreements.append(Disagreement(template, trial, _describe(outcome), str(real)))
    for template, seen in errors.items():
        if seen.count(None) < len(seen) / 10:
            comparison.weak[template] = Counter(filter(None, seen)).most_common(1)[0][0]
    return comparison


def report(comparison: Comparison, library: str, version: str, only: str, shown: int) -> Iterator[str]:
    """The smallest disagreement of each template, at most `shown` of them, and then the counts."""
    groups: dict[Template, list[Disagreement]] = defaultdict(list)
    for disagreement in comparison.disagreements:
        groups[disagreement.template].append(disagreement)
    for template, group in list(groups.items())[:shown]:
        smallest = min(group, key=lambda disagreement: disagreement.size)
        inputs = ", ".join(f"{name}: {value!r}" for name, value in smallest.trial.inputs.items())
        yield f"{template.place}: {library} {version}: {len(group)} like this"
        yield f"    {smallest.trial.code}    {inputs}"
        yield f"    model: {smallest.model[:200]}"
        yield f"    real:  {smallest.real[:200]}"
    untested = {name for name in modelled_names(library, version) if re.search(only, name)} - set(
        comparison.calls
    )
    lists = {
        "more that disagree": [template.head for template in list(groups)[shown:]],
        "modelled, with no template": untested,
        f"fewer than {REQUIRED_CALLS} calls compared": set(comparison.calls) - comparison.covered,
        "opaque calls": [f"{template.head} ({count})" for template, count in comparison.opaque.items()],
    }
    for label, names in lists.items():
        if names:
            yield f"{library} {version}, {label}: " + " ".join(
                sorted(name.removeprefix(f"{library}.") for name in names)
            )
    for template, error in list(comparison.weak.items())[:shown]:
        yield f"{template.place}: {library} {version}: {template.head} hardly ever succeeds: {error[:140]}"
    yield (
        f"{library} {version}: {len(comparison.covered)} APIs with {REQUIRED_CALLS} calls or more; "
        f"{comparison.compared} calls compared, of which {comparison.failing} raise; "
        f"{comparison.no_kernel} more lack a kernel, and {comparison.opaque.total()} are opaque; "
        f"{len(comparison.disagreements)} disagree"
    )

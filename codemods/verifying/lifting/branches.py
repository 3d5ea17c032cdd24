"""Running both arms of a condition that is not decided."""

from collections.abc import Callable

from codemods.shapes.context import Choice, Mark, ShapeError, current, narrow, require, resolved, truth
from codemods.shapes.terms import Term, term
from codemods.shapes.values import Value
from codemods.verifying.lifting.joins import join
from codemods.verifying.lifting.machine import Exit, Left, Machine, Raised

Arm = Callable[[], Value]


def never_reached(run: Machine, path: Term) -> None:
    """The code raises on this path. Old code thereby excludes it; new code must not add such paths."""
    require(truth(term("never reached", path)), "the code raises")
    if run.guarded:
        run.writes.append(("raises", path))


def fork(run: Machine, condition: bool | Choice[bool], yes: Arm, no: Arm) -> Value:
    """Run the arm that the condition picks, or both, joined. An arm that raises decides the condition."""
    condition = resolved(condition)
    if not isinstance(condition, Choice):
        return yes() if condition else no()
    context = current()
    entry, outer, line, exits_before = run.variables, context.mark(), context.line, run.exit_count
    run.spend((len(entry) + len(outer.known)) // 16)
    through: list[tuple[Exit, Mark]] = []
    failures: list[tuple[bool, Term | None, Exception]] = []
    for holds, arm in ((True, yes), (False, no)):
        run.variables, exits = dict(entry), run.exit_count
        try:
            context.enter(condition.term, condition, holds)
        except ShapeError as contradiction:
            failures.append((holds, None, contradiction.with_traceback(None)))
            context.restore(outer)
            continue
        try:
            value = arm()
            through.append((Exit(context.path, value, run.variables), context.mark()))
            run.arms[line, holds] = True
        except Left:
            run.arms[line, holds] = True
        except (Raised, ShapeError) as failure:
            failure.__traceback__ = None  # It leads back to this frame, and would keep the whole run alive.
            failures.append((holds, context.path if run.exit_count > exits else None, failure))
            if isinstance(failure, ShapeError):
                run.arms.setdefault((line, holds), False)
        context.restore(outer)
    for holds, path, cause in failures:
        if path is not None:
            never_reached(run, path)
        elif len(failures) == 2 and run.exit_count == exits_before:
            raise cause
        else:
            if run.guarded:
                run.writes.append(("raises", term("when", condition.term, holds)))
            narrow(condition, {not holds}, str(cause))
    if not through:
        raise Left
    if len(through) == 2:
        value = join(run, condition, through[0][0], through[1][0])
    else:
        value, run.variables = through[0][0].value, through[0][0].variables
    if run.exit_count > exits_before:
        if len(through) == 1:
            context.restore(through[0][1])
        else:
            context.enter(term("after", condition.term))
    return value

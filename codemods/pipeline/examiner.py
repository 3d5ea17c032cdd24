"""What a worker does with a file that the screen did not clear."""

import traceback
from collections.abc import Sequence
from dataclasses import replace

from codemods.errors import SourceError, UsageError
from codemods.findings import FileError
from codemods.matching.screen_blocks import has_no_site
from codemods.matching.screen_lexing import with_lf
from codemods.pipeline.files import Outcome, process_document
from codemods.pipeline.plan import Plan
from codemods.pipeline.project import ProjectTree
from codemods.pipeline.triage import Need, Triage, concerning, folder_of, imported_roots, read, searchable
from codemods.sources.documents import decode_document


class Examiner:
    def __init__(self, plan: Plan, found: Sequence[str] | None, memberless: Sequence[str]) -> None:
        """`found` is as for `ProjectTree`. `memberless` are files that spell none of the plan's `members`."""
        self.plan = plan
        outlines = [rules.index.outline for rules in plan.rules]
        own_roots = {root for outline in outlines if outline.words for root in outline.roots}
        self.tree = ProjectTree(
            plan.request.paths, plan.roots, own_roots, found, dict.fromkeys(plan.members, memberless)
        )

    def examine(self, path: str, triage: Triage) -> Outcome:
        """Never raises: what goes wrong with one file is that file's outcome."""
        try:
            return self._examine(path, read(self.plan, path), triage)
        except SourceError as error:
            return Outcome(errors=[FileError(path, str(error), error.line)])
        except UsageError as error:
            return Outcome(errors=[FileError(path, str(error))])
        except RecursionError:
            return Outcome(
                errors=[FileError(path, "the code is nested too deeply; split the longest expression")]
            )
        except MemoryError:
            return Outcome(errors=[FileError(path, "out of memory")])
        except Exception as error:
            return Outcome(errors=[internal_error(path, error)])

    def _examine(self, path: str, data: bytes, triage: Triage) -> Outcome:
        plan, request, text = self.plan, self.plan.request, searchable(data)
        direct = imported_roots(plan, text)
        reached = self.tree.reached_roots(path, text) if request.is_migration and not direct else set()
        # A later pack of a chain may be about a name that only an earlier one writes.
        chosen = list(concerning(plan, b" ".join([text, *map(str.encode, reached)])))
        if not request.screen or (chosen and (request.is_migration or plan.has_own_rules)):
            chosen = plan.rules
        elif chosen:  # A replacement may be in another library, whose pack knows what its versions have.
            chosen = [each for each in plan.rules if each in chosen or plan.is_bounded(each, folder_of(path))]
        files = [rules.file for rules in chosen if rules.file.libraries or rules.file.names]
        if not files:
            return Outcome()
        libraries = {library.name: None for file in files for library in file.libraries}
        project = self.tree.about(path, follow=request.is_migration)
        options = plan.engine_options(folder_of(path), libraries, project)
        if triage.need is Need.BLOCKS and has_no_site(with_lf(data), triage.kept, files, options):
            return Outcome(imported=triage.imported, is_unparsed=True)
        imported = (*direct, *reached)

        try:
            outcome = process_document(
                decode_document(path, data), files, options, keep_graphs=request.keep_graphs
            )
        except SourceError:
            if imported:
                raise
            return Outcome()  # A broken file that uses no library is none of our business.
        if outcome.report and not request.keep_text:
            outcome.report = outcome.report._replace(before=None, after=None)
        return replace(outcome, imported=imported, errors=outcome.errors if imported else [])


def internal_error(path: str, error: Exception) -> FileError:
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{place.filename.rpartition('codemods')[2].lstrip('/')}:{place.lineno}"
    cause = f"{type(error).__name__}: {error} (at {where})"
    return FileError(path, f"internal error, so the file is left as it was; please report it: {cause}")

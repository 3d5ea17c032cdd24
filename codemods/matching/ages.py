"""Whether a file that has no name of the new version may be migrated all the same."""

import ast

from codemods.matching.catalog import Stage, lack_in, release
from codemods.matching.references import Program
from codemods.syntax.nodes import is_among


def sign_in_project(program: Program, stage: Stage) -> str | None:
    """What suggests so, as the end of a sentence. A file with a name that only the old version has is old."""
    library, project = stage.library, program.options.project
    if not (library and stage.new and stage.file.favoured) or _has_old_name(program, stage):
        return None
    floor, old, new = project.floor(library.name), release(library.old_version), release(library.new_version)
    if floor and (release(floor)[0] > old[0] or release(floor) >= new):
        return f"the project requires {library.name} {floor}"
    names = project.names(library.name)
    for name, path in names.items():
        if is_among(name, stage.file.migrated) or stage.is_new(name, ast.Pass()):
            return f"{path} uses {name}"
    if any(stage.has_lost(name) for name in names):
        return None
    own = [each.name for each in program.imports] + [each.name for each in program.references]
    favoured = next((name for name in (*own, *names) if is_among(name, stage.file.favoured)), None)
    return favoured and f"the project uses {favoured}, and nothing that only the old version has"


def _has_old_name(program: Program, stage: Stage) -> bool:
    assert stage.new is not None
    for reference in program.references:
        parent = program.scopes.parent(last := reference.chain[-1])
        call = parent if isinstance(parent, ast.Call) and parent.func is last else None
        if stage.old and stage.old.has(reference.name) and lack_in(stage.new, reference.name, call):
            return True
    return False

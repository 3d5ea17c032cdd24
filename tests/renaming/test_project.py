import json

import pytest


def test_modules_and_folders_move_and_importers_follow(project):
    project.expect(
        {
            "src/lib/__init__.py": "from .«stack_ops».«stack» import «stack»\nfrom . import «stack_ops»\n",
            "src/lib/«stack_ops»/__init__.py": '__all__ = ["«stack»"]\n',
            "src/lib/«stack_ops»/«stack».py": "from ..util import helper\ndef «stack»(«stack_axis»): ...\n",
            "src/lib/«stack_ops»/«stack».pyi": "def «stack»(«stack_axis»: int) -> None: ...\n",
            "src/lib/«stack_ops»/stack_table.bin": "\0stack",
            "src/lib/util.py": "import importlib\nhelper = importlib.import_module('.«stack_ops»', 'lib')\n",
            "data/stacks/one.npy": "",
            "tests/«test_stack».py": """
                import lib.«stack_ops».«stack»
                import lib.«stack_ops» as ops
                from lib import *
                «stack»(«stack_axis»=0), lib.«stack», open("src/lib/«stack_ops»/stack_table.bin")
                """,
            "pyproject.toml": '[project.scripts]\nrun = "lib.«stack_ops».«stack»:«stack»"\n',
            "MANIFEST.in": "include src/lib/«stack_ops»/*.bin\n",
        }
    )


def test_a_folder_named_like_a_library_does_not_make_it_ours(project):
    project.expect({"torch/demo.py": "import torch\ntorch.stack\n", "main.py": "from torch import stack\n"})


@pytest.mark.parametrize(
    "choice",
    [
        "if FAST:\n    from . import fast as impl\nelse:\n    from . import slow as impl\nrun = impl.stack\n",
        "if FAST:\n    from .fast import *\nelse:\n    from .slow import *\nrun = stack\n",
    ],
)
@pytest.mark.parametrize("fast", ["def «stack»(): ...\n", "from torch import stack\n"])
def test_backends_are_renamed_together_or_not_at_all(project, choice, fast):
    word = "«stack»" if "«" in fast else "stack"
    files = {
        "lib/__init__.py": "import torch\n" + choice.replace("stack", word),
        "lib/fast.py": fast,
        "lib/slow.py": f"def {word}(): ...\n",
    }
    project.expect(files, held=[] if "«" in fast else ["stack"])


def test_a_function_stays_if_its_module_may_be_the_receiver(project):
    files = {
        "ours.py": "import torch\ndef stack(): ...\n",
        "main.py": "def f(backend):\n    backend.stack()\n",
    }
    project.expect(files, held=["stack"])


def test_a_well_known_library_can_rename_its_own_names(project):
    files = {"keras/__init__.py": "from keras.ops import «stack»\n", "keras/ops.py": "def «stack»(): ...\n"}
    project.expect(files)


def test_names_exported_at_run_time_follow(project):
    project.expect(
        {
            "lib/__init__.py": "from . import ops\nglobals().update(vars(ops))\n",
            "lib/ops.py": "def «stack_all»(): ...\n",
            "main.py": "from lib import «stack_all»\n",
        }
    )


def test_path_filters_protect_definitions_and_their_uses_everywhere(project):
    project.expect(
        {
            "runtime/stack.py": "from ops import «StackOp»\nclass Stack:\n    'A stack of `«StackOp»`.'\n",
            "runtime/stack.h": "class StackFrame {};\n",
            "ops.py": "from runtime.stack import Stack\nclass «StackOp»: ...\n",
            "ops.cc": '#include "runtime/stack.h"\nStackFrame «stacked»;\n',
        },
        {"exclude": ["runtime/"]},
    )


def test_one_word_can_get_a_new_name_for_each_folder(project):
    project.expect(
        {
            "ops/a.py": "class «Stack»: ...\n",
            "runtime/b.py": "class «Stack|Lifo»: ...\n",
            "main.py": "from ops.a import «Stack»\nfrom runtime import b\nb.«Stack|Lifo»\n",
        },
        [{"include": ["ops/"]}, {"id": "lifo", "new": "Lifo", "include": ["runtime/"]}],
    )


@pytest.mark.parametrize("options", [{"paths": ["lib"]}, {"exclude": ["main.py"]}])
def test_a_name_used_beyond_the_given_paths_is_held(project, options):
    files = {
        "pyproject.toml": "",
        "lib/ops.py": "def stack_all(): ...\ndef «stack_one»(): ...\n",
        "main.py": "from lib.ops import stack_all\n",
    }
    plan = project.expect(files, held=["stack_all"], **options)
    assert "main.py:1" in plan.files[0].findings[0].message


def test_settings_are_data(project):
    files = {"train.yaml": "stack_size: 3\n", "a.py": "def f(cfg, «stacks»):\n    return cfg.stack_size\n"}
    project.expect(files, held=["stack_size"])


def test_what_is_found_by_a_held_string_stays(project):
    main = """
        import importlib, os, models
        def load(cfg):
            table = os.path.join(ROOT, "stack_data", "table.bin")
            return getattr(models, cfg.model), importlib.import_module(f"plugins.{cfg.plugin}")
        """
    files = {
        "main.py": main,
        "train.yaml": "model: StackNet\nplugin: stacked\n",
        "models.py": "class StackNet: ...\nclass «StackBlock»: ...\n",
        "plugins/stacked.py": "",
        "stack_data/__init__.py": "",
    }
    project.expect(files, held=["StackNet", "stack_data", "stacked"])


def test_documents(project):
    project.expect(
        {
            "«stack».py": "",
            "docs/«stack».rst": "«Stack» op\n«========|=======»\n\n.. automodule:: «stack»\n",
            "README.md": """
                See [«stacking»](docs/«stack».rst) and [theirs](https://example.org/stack), not `tf.stack`.

                | Op    | Use |
                |-------|-----|
                | «Stack|Pack » | one |
                """,
        }
    )


def test_notebooks_keep_their_outputs_and_layout(project):
    def cell(kind, *lines):
        return {"cell_type": kind, "source": list(lines), "outputs": [{"text": "stack"}]}

    cells = [
        cell("markdown", "# «Stacking» é\n", "With np.stack."),
        cell("code", "%matplotlib inline\n", "import numpy as np\n", "from ops import «stack_all»"),
        cell("code", "!python «stack_cli».py\n", '%time «stacked» = «stack_all»(np.stack, "é")'),
    ]
    notebook = json.dumps({"cells": cells}, indent=1, ensure_ascii=False)
    project.expect({"demo.ipynb": notebook, "ops.py": "def «stack_all»(): ...\n", "«stack_cli».py": ""})


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.py", "\ufeffé = stack = 1\r\nprint(stack,\r\n      é)\r\n", "utf-8"),
        ("a.py", "# coding: latin-1\ré = stack = 1\r", "latin-1"),
        ("a.cc", "// é\r\nint stack;\r\n", "latin-1"),
        ("a.cc", "\ufeffint stack;\r\n", "utf-16-le"),
    ],
)
def test_encodings_and_line_ends_are_kept(project, name, text, encoding):
    project.write({name: text.encode(encoding)})
    assert project.run().errors == []
    assert (project.folder / name).read_bytes() == text.replace("stack", "pack").encode(encoding)


def test_a_variable_that_a_magic_may_name_is_held(project):
    source = ["«stack» = stacked = 1\n", "!pip install stack\n", "%store stacked"]
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": source}]}, ensure_ascii=False)
    project.expect({"demo.ipynb": notebook}, held=["stack", "stacked"])


def test_check_reports_old_names_that_creep_back(project):
    project.write(
        {
            "pyproject.toml": "",
            "ops.py": "class PackOp: ...\n",
            "stack_new.py": "import torch\nfrom ops import StackOp\nstacked = torch.stack([])\n",
        }
    )
    plan = project.run(paths=["stack_new.py"], carry_out=False)
    found = [(finding.start.line, finding.api) for file in plan.files for finding in file.findings]
    assert (found, plan.changes) == ([(1, "stack_new"), (2, "StackOp"), (3, "stacked")], [])


def test_findings_say_what_was_verified(project):
    project.write({"a.py": "stack = 1\n", "b.cc": "int stack;\n"})
    python, native = (file.findings[0] for file in project.run().files)
    assert python.verdict == native.verdict == "unmodelled"
    assert ["not verified" in finding.message for finding in (python, native)] == [False, True]


def test_ignored_files_that_stay_behind_are_named(project):
    project.write({".gitignore": "*.ckpt\n", "stack/a.py": "", "stack/weights.ckpt": ""})
    assert "stack/weights.ckpt" in project.run().notes[0]
    assert set(project.read()) == {".gitignore", "pack/a.py", "stack/weights.ckpt"}

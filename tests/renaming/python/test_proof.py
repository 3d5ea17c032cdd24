import pytest

CLASHES = {
    "one scope": ("def f():\n    stack = 1\n    pack = 2\n", "model.py:2", "model.py:3"),
    "parameters": ("def f(stack,\n      pack): ...\n", "model.py:1", "model.py:2"),
    "a global is captured": ("pack = 1\ndef f(stack):\n    return pack\n", "model.py:1", "model.py:2"),
    "a use is captured": ("stack = 1\ndef f(pack):\n    return stack\n", "model.py:1", "model.py:2"),
    "an import": ("from struct import pack\ndef stack(): ...\n", "model.py:1", "model.py:2"),
    "members": ("class A:\n    def stack(self): ...\n    def f(self):\n        self.pack = 1\n", ":2", ":4"),
    "a keyword meant for **kwargs": ("def f(stack, **rest):\n    print(rest)\nf(1, pack=2)\n", ":1", ":3"),
    "an inherited member": (
        {
            "base.py": "class Base:\n    def pack(self): ...\n",
            "child.py": "from base import Base\nclass Child(Base):\n    def stack(self): ...\n",
        },
        "base.py:2",
        "child.py:3",
    ),
    "a subclass in a file without the old name": (
        {
            "base.py": "class Base:\n    def stack(self): ...\n",
            "child.py": "from base import Base\nclass Child(Base):\n    def pack(self): ...\n",
        },
        "base.py:2",
        "child.py:3",
    ),
    "a star import": (
        {
            "a.py": "def pack(): ...\n",
            "b.py": "def stack(): ...\n",
            "c.py": "from a import *\nfrom b import *\npack()\n",
        },
        "a.py:1",
        "b.py:1",
    ),
    "files": ({"stack.py": "", "pack.py": ""}, "stack.py", "pack.py"),
    "folders": ({"stack/a.py": "", "pack/b.py": ""}, "stack", "pack"),
    "a module and a package": ({"stack.py": "", "pack/__init__.py": ""}, "stack", "pack"),
    "a library is hidden": ({"stack.py": "", "main.py": "import pack\n"}, "main.py:1", "the module stack"),
    "a file that does not parse": ({"a.py": "stack = 1\n", "b.py": "stack = (\n"}, "not valid Python"),
    "C++": ({"a.cc": "void f(int stack) {\n  int pack = stack;\n}\n"}, "a.cc:1", "a.cc:2"),
}


@pytest.mark.parametrize("case", CLASHES)
def test_a_clash_stops_everything_and_names_both_places(project, case):
    project.expect_stop(*CLASHES[case])


@pytest.mark.parametrize(
    ("source", "new", "told"),
    [
        ("def f(stack):\n    return list(stack)\n", "List", "builtins.list"),
        ("stack = 1\n", "Pass", "not valid Python"),
        ("stack = 1\nprint(Stack)\nclass Stack: ...\n", "None", "after the rename"),
        ("import torch\nclass A(torch.nn.Module):\n    def stack(self): ...\n", "Train", "Module.train"),
    ],
)
def test_a_new_name_that_python_or_a_library_has(project, source, new, told):
    project.expect_stop(source, told, rule={"new": new})


def test_the_new_name_may_exist_out_of_reach(project):
    project.expect(
        {
            "model.py": """
                import struct
                def f(«stack»):
                    return struct.pack("i", «stack»)
                def g(pack): ...
                class Base: ...
                class A(Base):
                    def «stack_all»(self): ...
                class B(Base):
                    def pack_all(self): ...
                """,
            "broken.py": "pack = (\n",
            "a.cc": "void f(int «stack») {}\nvoid g(int pack) {}\n",
        }
    )


def test_two_names_can_trade_places(project):
    project.write({"model.py": "stack = 1\npack = stack\n"})
    assert project.run([{}, {"id": "back", "old": "Pack", "new": "Stack"}]).errors == []
    assert project.read() == {"model.py": "pack = 1\nstack = pack\n"}

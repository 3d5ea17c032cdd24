import pytest

RENAMED = {
    "every kind of binding": """
        «STACKS» = []
        async def «run_stack»(«stack», /, *«stacks», «stack_axis»=0, **«stack_options»):
            global «STACKS»
            def inner():
                nonlocal «stack»
                «stack» = lambda «stacked»: «stacked»
            try:
                with «stack» as «my_stack»:
                    del «my_stack»
            except OSError as «stack_error»:
                match «stack_error»:
                    case [«stack_a», *«stack_b»] | {"k": «stack_a», **«stack_b»} as «stack_c»:
                        return [(«stack_d» := «stack_e») for «stack_e» in «stacks»]
        """,
    "library names stay": """
        import contextlib, inspect, logging
        import numpy as np
        import tensorflow as tf
        from torch import stack, column_stack as «join_stack»
        log = logging.getLogger()
        def «stack_all»(xs, «stack_info»=None):
            with contextlib.ExitStack() as «exit_stack»:
                log.info("x", stack_info=«stack_info»)
                logging.warning("x", stack_info=True)
            array = tf.TensorArray(tf.float32, 3)
            return tf.stack(xs), np.column_stack(xs), stack(xs), «join_stack»(xs), array.stack()
        inspect.stack()
        «stack_all»([], «stack_info»=1)
        """,
    "a local hides a library name": """
        from numpy import stack
        def f(«stack»):
            return «stack»
        def g(xs):
            return stack(xs)
        """,
    "members on any receiver": """
        from dataclasses import dataclass, replace
        @dataclass
        class «StackSpec»:
            «stack_axis»: int
            def «stack_rank»(self, «num_stacks»):
                self.«stack_cache» = «num_stacks»
        def f(thing, things):
            match replace(«StackSpec»(«stack_axis»=0), «stack_axis»=1):
                case «StackSpec»(«stack_axis»=0):
                    return thing.«stack_rank»(«num_stacks»=2), things[0].«stack_cache»
        """,
    "a member with a library's name, where every receiver is known": """
        import tensorflow as tf
        class Builder:
            def «stack»(self, xs):
                return tf.stack(xs)
            def twice(self, other: "int", again=None):
                return self.«stack»([])
        def f(builder: Builder, array: tf.TensorArray):
            return builder.«stack»([]), Builder().«stack»([]), array.stack()
        """,
    "an override of a library's method": """
        import tensorflow as tf
        class Array(tf.TensorArray):
            def stack(self):
                return super().stack()
        """,
    "keywords that are passed on": """
        import functools, logging
        import somelib
        def inner(«stack_size»=0, «stack_info»=None): ...
        def outer(**kwargs):
            return inner(**kwargs)
        def theirs(**kwargs):
            return somelib.run(**kwargs)
        def reads(**kwargs):
            return kwargs.pop("«stack_depth»", 1)
        class Base:
            def __init__(self, «stack_size»): ...
        class Child(Base):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
        outer(«stack_size»=1), Child(«stack_size»=1), functools.partial(inner, «stack_size»=2)
        reads(«stack_depth»=2)
        theirs(stack_size=1), somelib.run(stack_size=1), functools.partial(logging.info, stack_info=True)
        def method(self):
            self.log.info("x", stack_info=True)
        """,
    "f-strings": '''
        def f(«stack», table):
            return f"{«stack»} {«stack»!r:>{«stack»}} \\n{«stack».size=}" f"é{«stack»}", f"""
                {«stack»} and {[«stack»,
                «stack»]}"""
        ''',
    "an attribute attached to a function": """
        def f(): ...
        f.«is_stacked» = True
        def g(h):
            return h.«is_stacked»
        """,
    "a receiver that a library made": """
        import copy, pandas
        class Table:
            «stack_spec» = None
        def f(table):
            frame = pandas.DataFrame()
            frame.«stack_spec» = copy.copy(table).«stack_spec»
            return frame.stack(), hasattr(frame, "«stack_spec»")
        """,
    "a class body reads the global of the same name": """
        «stack_size» = 1
        class A:
            «stack_size» = «stack_size»
        """,
    "plain settings of a layer": """
        import torch
        class «StackLayer»(torch.nn.Module):
            def __init__(self, «stack_dim», «stacked»=False, repeats=None):
                self.«stack_dim», self.«stack_repeats» = «stack_dim», repeats
                self.«stacked» = «stacked»
            def forward(self, xs):
                return torch.stack([xs for _ in range(self.«stack_repeats»)], self.«stack_dim»)
        """,
    "an ignore comment keeps the name everywhere": """
        def stack_op(): ...  # codemods: ignore[trial]
        «stacked» = stack_op()
        """,
}

HELD = {
    "an unknown receiver that may be a library's": (
        """
        import tensorflow as tf
        class Builder:
            def stack(self): ...
        def f(thing, «stack»):
            return thing.stack()
        """,
        ["stack"],
    ),
    "a library without a snapshot": (
        """
        import pandas
        class Builder:
            def stack(self): ...
        def f(frame):
            return frame.stack()
        """,
        ["stack"],
    ),
    "an attribute that the project lacks": ("def f(thing):\n    return thing.stack_axis\n", ["stack_axis"]),
    "a star import": ("from somelib import *\nstack_op()\n", ["stack_op"]),
    "a fallback for a library's name": (
        """
        try:
            from torch import stack
        except ImportError:
            def stack(xs): ...
        """,
        ["stack"],
    ),
    "another's method": (
        """
        def f(stack_size, client):
            client.launch(stack_size=stack_size)
        """,
        ["stack_size"],
    ),
    "parsed options": (
        """
        class Model:
            def __init__(self, args):
                self.«stack_size» = args.stack_size
        parser.add_argument("--stack-size", help="the size of a «stack»")
        """,
        ["stack", "stack_size"],
    ),
    "a parameter that is filled from data": (
        """
        import json
        def build(stack_size, «stack_axis»): ...
        DEFAULTS = {"stack_size": 1}
        build(**{**DEFAULTS, **json.loads("{}")}, «stack_axis»=0)
        """,
        ["stack_size"],
    ),
    "keywords that are collected in a dictionary": (
        """
        import somelib
        def build(stack_size=0, stack_axis=0, stack_depth=0): ...
        def f(maker, **kwargs):
            kwargs.setdefault("stack_depth", 1)
            kw = dict(stack_axis=0)
            kw["stack_size"] = 1
            return maker(**kw), somelib.run(**kwargs)
        """,
        ["stack_axis", "stack_depth", "stack_size"],
    ),
    "checkpoint keys": (
        """
        import torch
        from torch import nn
        class Base(nn.Module): ...
        class Net(Base):
            def __init__(self, given):
                self.stack_layers = nn.ModuleList()
                self.stack_scale = nn.Parameter(torch.ones(1))
                self.stack_head = given
                self.stack_child = Base()
                self.register_buffer("stack_mean", torch.zeros(1))
            def forward(self, x):
                «stacked» = self.stack_head(x - self.stack_mean)
        """,
        ["stack_child", "stack_head", "stack_layers", "stack_mean", "stack_scale"],
    ),
    "names that a framework turns into keys": (
        """
        import flax.linen as nn
        from typing import TypedDict
        class StackBlock(nn.Module): ...
        @registry.register_model
        def stacked_model(): ...
        @registry.register_model("tall")
        def «stacked_tall»(): ...
        class Row(TypedDict):
            stack_id: int
        """,
        ["StackBlock", "stack_id", "stacked_model"],
    ),
}


@pytest.mark.parametrize("case", RENAMED)
def test_renamed(project, case):
    project.expect(RENAMED[case])


@pytest.mark.parametrize("case", HELD)
def test_held_and_reported(project, case):
    project.expect(HELD[case][0], held=HELD[case][1])


def test_unsafe_renames_keys_and_lists_them(project):
    plan = project.expect(
        """
        import tensorflow as tf
        class Net(tf.keras.Model):
            def __init__(self):
                self.«stack_layer» = tf.keras.layers.Dense(1, name="«stacked»")
                tf.stack([])
        """,
        unsafe=True,
    )
    assert "stack_layer -> pack_layer, stacked -> packed" in plan.notes[0]


def test_a_rule_may_name_another_package(project):
    source = """
        import torch
        from mylib.«stack_ops» import «StackOp», build
        «StackOp»(«stack_axis»=0).«stack_rank», build(«num_stacks»=1), torch.stack
        """
    project.expect(source, {"packages": ["mylib"]})


def test_newer_syntax_is_renamed_or_held_whole(project):
    project.write({"model.py": 'def f[StackT](stack: StackT):\n    return f"{stack["k"]}"\n'})
    project.run()
    text = project.read()["model.py"]
    assert text.replace("StackT", "PackT") == 'def f[PackT](pack: PackT):\n    return f"{pack["k"]}"\n'
    assert text.count("StackT") in (0, 2)

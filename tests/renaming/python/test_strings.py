import pytest

RENAMED = {
    "messages": """
        import logging, warnings
        def f(«stack»):
            f.common_doc = "Axis:\\nof «stack»"
            note = "Every input of a «Stack» has one shape."
            assert «stack», "empty «stack»"
            logging.info("«stacking» %d\\n«stacks»", 1)
            warnings.warn(f"«StackOp» {«stack»} {'has no «stack»' if «stack» else ''}")
            raise ValueError("bad «stack»" + note)
        """,
    "tests of messages": """
        import pytest
        with pytest.raises(ValueError, match="bad «stack»") as error:
            assert "bad «stack»" in str(error)
        """,
    "reflection": """
        import operator
        from unittest import mock
        __all__ = ["«StackOp»"]
        __all__ += ["«stack_all»"]
        class «StackOp»:
            __slots__ = ("«stack_axis»", "«stack_0»")
        def «stack_all»(op, i):
            for name in ("«stack_axis»", "other"):
                getattr(op, name)
            def check(attribute):
                return hasattr(op, attribute)
            check("«stack_axis»"), operator.attrgetter("«stack_axis»"), getattr(op, f"«stack_»{i}")
            mock.patch("model.«StackOp».«stack_axis»"), mock.patch.object(«StackOp», "«stack_axis»")
            return type(op).__name__ == "«StackOp»", globals()["«stack_all»"]
        """,
    "reflection on a library": """
        import torch
        from unittest import mock
        def «stack»(): ...
        getattr(torch, "stack"), mock.patch("torch.stack"), mock.patch.object(torch, "stack")
        """,
    "types": """
        from collections import namedtuple
        from typing import Optional, TypeVar, cast
        «StackT» = TypeVar("«StackT»", bound="«StackOp»")
        «StackSpec» = namedtuple("«StackSpec»", "«stack_axis» size")
        class «StackOp»:
            def copy(self, other: "list[«StackOp»]") -> Optional["«StackOp»"]:
                return cast("«StackOp»", «StackSpec»(«stack_axis»=0, size=1).«stack_axis»)
        """,
    "templates": """
        def f(«stack_size»):
            print("{«stack_id»} of the «stack»".format(«stack_id»=1), "%(«stack_size»)d" % locals())
        """,
    "names of parameters": """
        import pytest
        @pytest.mark.parametrize("«stack_axis», size", [(0, 1)])
        def test_it(«stack_axis», size): ...
        def f(«stack_size»): ...
        f(**{"«stack_size»": 1})
        """,
    "comments and docstrings": '''
        import tensorflow as tf
        def «stack_all»(«stack»):
            """«Stacks» tensors, like tf.stack, `torch.stack` or std::stack; see https://example.org/stack.

            «Stacking»
            «--------|-------»
            >>> from numpy import stack
            >>> «stack_all»(stack(xs), name="stack")
            """
            # The haystack is «stacked» by `«stack_all»`.
        ''',
}


@pytest.mark.parametrize("case", RENAMED)
def test_renamed(project, case):
    project.expect(RENAMED[case])


def test_data_is_held_even_where_a_definition_has_its_name(project):
    source = """
        import tensorflow as tf
        from typing import Literal
        class «Stack»: ...
        def «layer_stack»(op, table, mode: Literal["stacked"], name=None):
            with tf.variable_scope(name or "layer_stack"), tf.name_scope(f"stack_{op}"):
                print(f"the «stack» has {table['stack_size']}")
                run("SELECT stack_id FROM runs"), tf.identity(op, name="top of the stack")
                return op.type == "Stack", {"stack axis is set": 1}, b"stack"
        """
    held = ["Stack", "layer_stack", "stack", "stack_", "stack_id", "stack_size", "stacked"]
    project.expect(source, held=held)


def test_blocks_and_lists_of_data_are_not_sentences(project):
    source = '''
        CASES = parse("""
        These are the cases to run.
        stack_size=3
        name: stacked op: Add
        """)
        OPS = "stack split concat".split()
        def «stack_all»(): ...
        compile("«stack_all»()", "stacks", "eval"), evaluate("%s + «stack_all»(x)" % OPS)
        '''
    project.expect(source, held=["stack", "stack_size", "stacked", "stacks"])


def test_phrases_and_articles_in_prose(project):
    source = '''
        class «LazyTensor|ImplicitMap»:
            """«A|An» «lazy tensor|implicit map», or «a|an» `«LazyTensor|ImplicitMap»`. «Lazy|Implicit»
            «tensors|maps» are «lazy-tensor|implicit-map» objects; a tensor is not lazy.
            """
        '''
    project.expect(source, {"old": "LazyTensor", "new": "ImplicitMap"})


def test_one_word_becomes_words_in_prose_and_a_name_in_code(project):
    source = '''
        def f(«stack|tensor_pile»):
            """Fill the «stack|tensor pile».

            Args:
                «stack|tensor_pile»: what `«stack|tensor_pile»` holds.
            """
        '''
    project.expect(source, {"new": "TensorPile"})


def test_a_definition_stays_with_the_held_string_that_may_find_it(project):
    source = """
        class Walker:
            def visit_stack(self): ...
            def visit_«stacks»(self): ...
            def stack_all(self): ...
            def run(self):
                for step in STEPS:
                    getattr(self, "visit_" + step["kind"]), getattr(self, step["then"])
        def stacked_loss(): ...
        STEPS = [{"kind": "stack", "then": "stack_all", "loss": "stacked"}]
        globals()[f"{STEPS[0]['loss']}_loss"]
        """
    project.expect(source, held=["stack", "visit_stack", "stack_all", "stacked", "stacked_loss"])


def test_members_of_an_enumeration_stay_where_their_names_are_read(project):
    source = """
        import enum
        class Kind(enum.Enum):
            STACK_A = 1
        class Mode(enum.StrEnum):
            STACK_B = enum.auto()
        class Plain(enum.Enum):
            STACK_C = 1
            «STACK_D» = 2
        def parse(text, mode):
            return Kind[text], mode.name == "STACK_C"
        """
    project.expect(source, held=["STACK_A", "STACK_B", "STACK_C"])


def test_a_mangled_name_follows_its_class_and_member(project):
    source = """
        class «Stack»:
            __size = __«stacked» = 1
        class Box:
            def __init__(self):
                self.__«stack» = 1
        print(«Stack»()._«Stack»__size, «Stack»._«Stack»__«stacked», getattr(Box(), "_Box__«stack»"))
        """
    project.expect(source)

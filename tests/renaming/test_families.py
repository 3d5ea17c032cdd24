import random

import pytest

from codemods.renaming.families import Families
from codemods.rulebook.renames import parse_rename


def renamed(name, old, new, **keys):
    found = Families([parse_rename({"id": "trial", "old": old, "new": new, **keys})]).rename(name)
    return found.new if found else name


@pytest.mark.parametrize(
    ("old", "new", "pairs"),
    [
        ("Stack", "Pack", "ProcessStackOperator:ProcessPackOperator kStack:kPack stack_op:pack_op"),
        ("Stack", "Pack", "STACK_AXIS:PACK_AXIS stacked:packed stacking:packing numStacks:numPacks"),
        ("Stack", "Pack", "StackSize:PackSize stack2d:pack2d GPUStack:GPUPack __stack__:__pack__"),
        ("Stack", "Pack", "stack_of_stacks:pack_of_packs STACKED:PACKED étage_stack:étage_pack"),
        ("Stack", "Pack", "haystack unstack stacklevel stacktrace HAYSTACK sTack"),
        ("Merger", "Concat", "mergers:concats mergerDescriptor:concatDescriptor merge merged emerger"),
        ("Merge", "Concat", "merged:concatted merging:concatting merger"),
        ("Pad", "Extend", "padded:extended padding:extending paddle"),
        ("Copy", "Clone", "copies:clones copied:cloned copying:cloning"),
        ("Matrix", "Index", "matrices:indices MATRICES:INDICES"),
        ("LazyTensor", "LinearOperator", "base_lazy_tensors:base_linear_operators lazytensor:linearoperator"),
        ("LazyTensor", "LinearOperator", "lazyTensor:linearOperator LAZY_TENSOR:LINEAR_OPERATOR lazy tensor"),
        ("lazy_tensor", "operator", "NonLazyTensor:NonOperator kLazyTensor:kOperator"),
        ("Stack", "TensorPile", "stack:tensor_pile stackOp:tensorPileOp STACK_OP:TENSOR_PILE_OP"),
        ("Stack", "TensorPile", "Stacks:TensorPiles STACK:TENSOR_PILE my_stack:my_tensor_pile"),
        ("NAAction", "MissingPolicy", "NAAction:MissingPolicy NA_action:missing_policy"),
        ("RNN", "Recurrent", "RNNCell:RecurrentCell rnn_cell:recurrent_cell RNN_SIZE:RECURRENT_SIZE"),
        ("Recurrent", "RNNBase", "RecurrentCell:RNNBaseCell recurrent_cell:rnn_base_cell"),
        ("Conv2d", "Filter2d", "conv2d_op:filter2d_op conv2 conv3d"),
        ("Shape", "ShapeHandle", "Shape:ShapeHandle ShapeHandle shape_handles"),
    ],
)
def test_styles_and_inflections(old, new, pairs):
    for pair in pairs.split():
        before, _, after = pair.partition(":")
        assert renamed(before, old, new) == (after or before)


def test_except_maps_whole_names_only():
    keys = {"except": {"MergerDescriptor": "OriginsDescriptor"}}
    names = ["MergerDescriptor", "MergerQueueDescriptor", "mergerDescriptor"]
    wanted = ["OriginsDescriptor", "ConcatQueueDescriptor", "concatDescriptor"]
    assert [renamed(name, "Merger", "Concat", **keys) for name in names] == wanted


def test_forms_give_irregular_inflections():
    assert renamed("MergedRows", "Merge", "Concat", forms={"merged": "concatenated"}) == "ConcatenatedRows"


def test_keep_takes_names_patterns_and_phrases():
    keep = ["Stack", "*Frame", "call stack"]
    names = ["Stack", "StackFrame", "CallStacks", "call_stack_of_stack", "StackOp"]
    wanted = ["Stack", "StackFrame", "CallStacks", "call_stack_of_pack", "PackOp"]
    assert [renamed(name, "Stack", "Pack", keep=keep) for name in names] == wanted


def test_any_style_is_kept_and_the_reverse_rule_restores_it():
    styles = [
        "_".join,
        lambda words: "_".join(words).upper(),
        lambda words: "".join(map(str.capitalize, words)),
        lambda words: words[0] + "".join(map(str.capitalize, words[1:])),
    ]
    draw = random.Random(5)
    for _ in range(300):
        head, tail = (draw.sample(["base", "size", "op", "edge", "input"], draw.randrange(3)) for _ in "ab")
        style, plural = draw.choice(styles), draw.choice(["", "s"])
        old, new = (
            style([*head, "lazy", "tensor" + plural, *tail]),
            style([*head, "map", "rule" + plural, *tail]),
        )
        assert renamed(old, "LazyTensor", "MapRule") == new
        assert renamed(new, "MapRule", "LazyTensor") == old

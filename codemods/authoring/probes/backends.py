"""How each library makes a tensor from a NumPy array, evaluates code, and gives its results back."""

import importlib
import sys
from typing import Any


def leaves(value: Any) -> "list[Any]":
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


class Eager:
    """NumPy, and any package without a backend of its own: such a package is given NumPy arrays."""

    def __init__(self, library: Any) -> None:
        self.library = library

    def tensor(self, array: Any) -> Any:
        return array

    def array(self, leaf: Any) -> Any:
        """The leaf as something with `shape` and `dtype` that NumPy can read, if it is a tensor."""
        return leaf

    def evaluate(self, compute: Any, wants_values: bool) -> "list[Any]":
        """The leaves of `compute(tensor)`, where `tensor` makes an input."""
        return [self.array(leaf) for leaf in leaves(compute(self.tensor))]


class Torch(Eager):
    def __init__(self, library: Any) -> None:
        super().__init__(importlib.import_module("torch"))
        self.library.set_num_threads(1)

    def tensor(self, array: Any) -> Any:
        return self.library.from_numpy(array)

    def array(self, leaf: Any) -> Any:
        if not self.library.is_tensor(leaf):
            return leaf
        leaf = leaf.detach().to_dense() if leaf.is_sparse else leaf.detach()
        for resolve in ("resolve_conj", "resolve_neg"):
            leaf = getattr(leaf, resolve, leaf.contiguous)()
        return leaf if leaf.dtype == self.library.bfloat16 else leaf.numpy()


class Jax(Eager):
    def tensor(self, array: Any) -> Any:
        return self.library.device_put(array)

    def array(self, leaf: Any) -> Any:
        is_key = str(getattr(leaf, "dtype", "")).startswith("key<")
        return self.library.random.key_data(leaf) if is_key else leaf

    def evaluate(self, compute: Any, wants_values: bool) -> "list[Any]":
        if wants_values:
            return super().evaluate(compute, wants_values)
        # Running compiles a kernel for each new shape. Tracing applies the same shape and dtype rules.
        found: list[Any] = []

        def trace(traced: Any) -> None:
            remaining = iter(traced)
            found.extend(self.array(leaf) for leaf in leaves(compute(lambda _: next(remaining))))

        try:
            self.library.eval_shape(trace, compute.arrays)
        except Exception as error:
            if type(error).__module__.startswith("jax") or "trace" in str(error).lower():
                return super().evaluate(compute, wants_values)
            raise
        return found


class TensorFlow(Eager):
    def __init__(self, library: Any) -> None:
        super().__init__(importlib.import_module("tensorflow"))

    def tensor(self, array: Any) -> Any:
        return self.library.constant(array)

    def array(self, leaf: Any) -> Any:
        if not hasattr(leaf, "numpy") or not hasattr(leaf, "shape"):
            return leaf
        return importlib.import_module("numpy").asarray(leaf.numpy())


class Keras(TensorFlow):
    def __init__(self, library: Any) -> None:
        self.library = library
        if not hasattr(library, "ops"):
            super().__init__(library)

    def tensor(self, array: Any) -> Any:
        if not hasattr(self.library, "ops"):
            return super().tensor(array)
        return self.library.ops.convert_to_tensor(array, dtype=str(array.dtype))


class TensorFlowGraph(TensorFlow):
    def evaluate(self, compute: Any, wants_values: bool) -> "list[Any]":
        tf = self.library
        numpy = importlib.import_module("numpy")
        config = tf.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
        config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
        if hasattr(config.graph_options, "rewrite_options"):
            config.graph_options.rewrite_options.disable_meta_optimizer = True
        with tf.Graph().as_default(), tf.Session(config=config) as session:
            found = leaves(compute(self.tensor))
            if tf.global_variables() or tf.local_variables():
                session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
            wanted = {
                index: leaf for index, leaf in enumerate(found) if isinstance(leaf, (tf.Tensor, tf.Variable))
            }
            fetched = session.run(wanted) if wanted else {}
        return [
            numpy.asarray(fetched[index]) if index in fetched else leaf for index, leaf in enumerate(found)
        ]


class PaddleGraph(Eager):
    def evaluate(self, compute: Any, wants_values: bool) -> "list[Any]":
        fluid = importlib.import_module("paddle.fluid")
        with fluid.unique_name.guard():
            return self._in_program(fluid, fluid.Variable, compute)

    def _in_program(self, static: Any, variable: Any, compute: Any) -> "list[Any]":
        main, startup = static.Program(), static.Program()
        feed: dict[str, Any] = {}

        def tensor(array: Any) -> Any:
            name = f"input_{len(feed)}"
            feed[name] = array
            return static.data(name, array.shape, str(array.dtype))

        with static.program_guard(main, startup), static.scope_guard(static.Scope()):
            found = leaves(compute(tensor))
            wanted = {index: leaf for index, leaf in enumerate(found) if isinstance(leaf, variable)}
            executor = static.Executor(static.cpu_places(1)[0])
            executor.run(startup)
            arrays = executor.run(main, feed, list(wanted.values())) if wanted else []
        fetched = {index: arrays[position] for position, index in enumerate(wanted)}
        return [fetched.get(index, leaf) for index, leaf in enumerate(found)]


class Paddle(PaddleGraph):
    """Eager, but for code that uses `paddle.static`."""

    def tensor(self, array: Any) -> Any:
        return self.library.to_tensor(array)

    def array(self, leaf: Any) -> Any:
        return leaf.numpy() if isinstance(leaf, self.library.Tensor) else leaf

    def evaluate(self, compute: Any, wants_values: bool) -> "list[Any]":
        paddle = self.library
        if "paddle.static" not in compute.case["statements"] + compute.case["result"]:
            paddle.disable_static()
            return Eager.evaluate(self, compute, wants_values)
        paddle.enable_static()
        with paddle.utils.unique_name.guard():
            return self._in_program(paddle.static, paddle.pir.Value, compute)


def backend_for(name: str) -> Eager:
    library = importlib.import_module(name) if name else None
    engine = sys.modules.get("tensorflow") if name == "keras" else library
    before_two = str(getattr(engine, "__version__", "")).startswith(("0.", "1."))
    backends = {
        "functorch": Torch,
        "jax": Jax,
        "keras": TensorFlowGraph if before_two else Keras,
        "paddle": PaddleGraph if before_two else Paddle,
        "tensorflow": TensorFlowGraph if before_two else TensorFlow,
        "torch": Torch,
        "torchvision": Torch,
    }
    return backends.get(name, Eager)(library)

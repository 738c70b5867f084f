"""Small models with one planted fault of FP16 each, and a judge that shares no code with trtdoc's simulation."""

from typing import NamedTuple

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from confirm_models import Case
from trtdoc.models import precision
from trtdoc.models.comparison import compare
from trtdoc.models.reference import Session
from trtdoc.models.samples import Subject


class Planted(NamedTuple):
    case: Case
    first: str
    """The node at which the fault begins, with the fault and its source."""
    keep: str
    """The outputs of exactly the nodes to keep."""


def between_products(body, shape="4,32", **weights):
    """`body` turns `h` into `t`."""
    graph = f"(float[{shape}] x) => (float[{shape}] y) {{ h = MatMul(x, first)  {body}  y = MatMul(t, last) }}"
    return Case(graph, {"first": (32, 32), "last": (32, 32), **weights})


def number(name, value):
    return f"{name} = Constant<value = float {{{value!r}}}>()"


def norm(source, target, epsilon=1e-6):
    return f"""{number(f"e{target}", epsilon)} sq{target} = Mul({source}, {source})
        mean{target} = ReduceMean<axes = [-1]>(sq{target})  sum{target} = Add(mean{target}, e{target})
        root{target} = Sqrt(sum{target})  {target} = Div({source}, root{target})"""


def blocks(bad=7, count=12):
    """Residual blocks that each begin with an RMS norm. One has a gain before it."""
    steps = [
        f"""{number(f"g{i}", 400.0 if i == bad else 1.0)} s{i} = Mul(h{i}, g{i}) {norm(f"s{i}", f"n{i}")}
        m{i} = MatMul(n{i}, w{i})  h{i + 1} = Add(h{i}, m{i})"""
        for i in range(count)
    ]
    graph = f"(float[4,32] h0) => (float[4,32] h{count}) {{ {' '.join(steps)} }}"
    return Case(graph, {f"w{i}": (32, 32) for i in range(count)})


EXP = f"{number('g', 9.0)} s = Mul(h, g)  e = Exp(s)  a = Constant<value_ints = [-1]>()  z = ReduceSum(e, a)  t = Div(e, z)"
MASKED = f"""(float[2,32] x, int64[2,32] mask) => (float[2,32] y) {{
    {number("one", 1.0)} {number("zero", 0.0)} {number("least", -3.4e38)} h = MatMul(x, w)  BIAS
    s = Add(h, bias)  y = Softmax(s) }}"""
SELECTED_MASK = Case(MASKED.replace("BIAS", "b = Cast<to = 9>(mask)  bias = Where(b, zero, least)"), {"w": (32, 32)})
MULTIPLIED_MASK = Case(
    MASKED.replace("BIAS", "f = Cast<to = 1>(mask)  off = Sub(one, f)  bias = Mul(off, least)"), {"w": (32, 32)}
)
PLANTED = {
    "one norm of twelve": Planted(blocks(), "/sqn7 overflow result", "sqn7 meann7 sumn7 rootn7"),
    "exp": Planted(between_products(EXP), "/e overflow result", "e z t"),
    "tiny variance": Planted(
        between_products(f"{number('g', 1e-4)} s = Mul(h, g) {norm('s', 't', 1e-12)}"),
        "/sqt underflow result",
        "sqt meant sumt roott",
    ),
    "epsilon that rounds to zero": Planted(
        between_products(f"{number('e', 1e-10)} r = Relu(h)  s = Add(r, e)  t = Log(s)"), "/s underflow constant", "s t"
    ),
    "multiplied mask": Planted(MULTIPLIED_MASK, "/bias overflow constant", "bias"),
    "large positions": Planted(
        Case(
            """(float[6000,8] x, int64[1,6000] position_ids) => (float[6000,8] y) {
            f = Cast<to = 1>(position_ids)  p = Transpose(f)  a = Mul(p, rates)  s = Sin(a)  h = Mul(x, s)  y = MatMul(h, w) }""",
            {"rates": (8,), "w": (8, 8)},
        ),
        "/f rounding result",
        "f p a s",
    ),
    "long sum": Planted(
        Case(
            "(float[8,100000] x) => (float[1,8] y) { a = Abs(x)  m = ReduceMean<axes = [1]>(a)  t = Transpose(m)  y = MatMul(t, w) }",
            {"w": (8, 8)},
        ),
        "/m overflow sum",
        "m",
    ),
    "running sum": Planted(
        Case(
            "(float[8,8000] x) => (float[8,8000] y) { a = Sigmoid(x)  i = Constant<value_int = 1>()  c = CumSum(a, i)  y = MatMul(w, c) }",
            {"w": (8, 8)},
        ),
        "/c rounding result",
        "c",
    ),
    "in a branch": Planted(
        between_products(
            f"""n = Size(h)  big = Constant<value_int = 4>()  c = Greater(n, big)  t = If(c) <
            then_branch = yes () => (float[4,32] r) {{ {EXP.replace(" t = ", " r = ")} }},
            else_branch = no () => (float[4,32] r) {{ e = Neg(h)  r = Relu(e) }}>"""
        ),
        "node_of_e overflow result",
        "e z r",
    ),
    "in a loop": Planted(
        between_products(
            f"""n = Constant<value_int = 3>()  on = Constant<value = bool {{1}}>()  t = Loop(n, on, h) <body = step
            (int64 i, bool c, float[4,32] v) => (bool go, float[4,32] r) {{ go = Identity(c)  {number("g", 400.0)}
            m = MatMul(v, w)  s = Mul(m, g)  {norm("s", "r")} }}>""",
            w=(32, 32),
        ),
        "node_of_sqr overflow result",
        "sqr meanr sumr rootr",
    ),
}


def analysed(model, profile=None, inputs=None, **options):
    return precision.analyse(Subject((model,), profile or {}, (), inputs), copy=model.with_name("copy.onnx"), **options)


def kept(analysis):
    return " ".join(node.outputs[0] for node in analysis.keep)


def numpy_error(original, copy, feeds):
    """onnx's reference implementation holds each FP16 tensor as a numpy array of that type."""
    evaluator = ReferenceEvaluator(onnx.load(copy))
    with np.errstate(all="ignore"):
        actual = dict(zip(evaluator.output_names, evaluator.run(None, feeds), strict=True))
    return compare(Session(original).run(feeds), actual).relative_l2

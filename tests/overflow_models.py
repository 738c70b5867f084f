"""Small models whose outputs FP16 spoils, each at one known node."""

from confirm_models import Case


def residual_blocks(count, bad, width=64, rows="8"):
    """Blocks with an RMS norm. In block `bad`, the norm's input is so large that its squares pass 65504."""
    lines = ["h0 = Identity(x)"]
    for n in range(count):
        lines.append(
            f"s{n} = Mul(h{n}, {'large' if n == bad else 'one'})  square{n} = Pow(s{n}, two)"
            f"  mean{n} = ReduceMean<axes=[-1]>(square{n})  padded{n} = Add(mean{n}, eps)  root{n} = Sqrt(padded{n})"
            f"  unit{n} = Div(s{n}, root{n})  m{n} = MatMul(unit{n}, w{n})  a{n} = Tanh(m{n})"
            f"  {'y' if n == count - 1 else f'h{n + 1}'} = Add(h{n}, a{n})"
        )
    constants = "float large = {500}, float one = {1.01}, float two = {2}, float eps = {1e-5}"
    signature = f"(float[{rows},{width}] x) => (float[{rows},{width}] y)"
    graph = f"{signature} <{constants}> {{ {'  '.join(lines)} }}"
    return Case(graph, {f"w{n}": (width, width) for n in range(count)}, opset=13)


ONE_BAD_NORM = residual_blocks(3, bad=1)
HARMLESS = residual_blocks(2, bad=None)
LATE_SCALING = Case(
    """(float[2,32,64] x) => (float[2,32,64] y) <float gain = {100}, float scale = {0.0000125}> {
    large = Mul(x, gain)  q = MatMul(large, wq)  k = MatMul(large, wk)  t = Transpose<perm=[0,2,1]>(k)
    scores = MatMul(q, t)  scaled = Mul(scores, scale)  p = Softmax<axis=-1>(scaled)
    v = MatMul(x, wv)  mixed = MatMul(p, v)  y = MatMul(mixed, wo) }""",
    dict.fromkeys(("wq", "wk", "wv", "wo"), (64, 64)),
    opset=13,
)
"""Attention whose scores overflow before they are scaled."""
SOFTPLUS_BY_HAND = Case(
    """(float[2,8,16,16] x) => (float[2,8,16,16] y) <float one = {1}, float gain = {30}> {
    c = Conv<pads=[1,1,1,1]>(x, w1)  large = Mul(c, gain)  e = Exp(large)  above = Add(e, one)  soft = Log(above)
    y = Conv<pads=[1,1,1,1]>(soft, w2) }""",
    {"w1": (8, 8, 3, 3), "w2": (8, 8, 3, 3)},
    opset=13,
)
HUGE_CONSTANT = Case(
    """(float[8,64] x) => (float[8,64] y) <float up = {1e7}, float down = {1e-7}> {
    g = Gemm(x, w1, b)  large = Mul(g, up)  r = Relu(large)  back = Mul(r, down)  y = MatMul(back, w2) }""",
    {"w1": (64, 64), "b": (64,), "w2": (64, 64)},
    opset=13,
)
ALREADY_FP16 = Case(
    """(float16[8,64] x) => (float16[8,64] y) <float large = {500}> {
    gain = Cast<to=10>(large)  half = Cast<to=10>(w)  s = Mul(x, gain)  square = Mul(s, s)
    mean = ReduceMean<axes=[-1]>(square)  root = Sqrt(mean)  unit = Div(s, root)  y = MatMul(unit, half) }""",
    {"w": (64, 64)},
    opset=13,
)

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch.errors import EmberwatchError
from emberwatch.firmware.plan import Plan
from tests.firmware.models import Net


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 20)), max_size=8))
def test_no_layer_overwrites_what_is_still_needed(steps):
    net = Net(3, 3, 2)
    for width, skip in steps:
        net.conv(width, (1, 3))
        net.concatenate(net.operators[skip % len(net.operators)].outputs[0])
    plan = Plan(net.finish())

    def span(thing, size):
        return set(range(plan.blocks[thing].offset, plan.blocks[thing].offset + size))

    for now, call in enumerate(plan.calls):
        made = {plan.graph.input, *(earlier.layer.output for earlier in plan.calls[:now])}
        needed = made & {tensor for later in plan.calls[now:] for tensor in later.layer.inputs}
        spans = [span(tensor, tensor.size) for tensor in {*needed, call.layer.output}]
        spans.append(span(call, call.scratch_bytes))
        assert all(a.isdisjoint(b) for a, b in combinations(spans, 2))
        assert max(set().union(*spans)) < plan.arena_bytes


def test_a_chain_needs_room_for_two_tensors():
    net = Net(20, 20, 8)
    for _ in range(9):
        net.conv(8, (1, 1))
    net.pool("MAX_POOL_2D", (10, 10))
    assert Plan(net.finish()).arena_bytes == 2 * 20 * 20 * 8


@pytest.mark.parametrize(
    ("add_layer", "cause"),
    [
        (lambda net: net.layer("HARD_SWISH", [net.last], net.shape), "HARD_SWISH"),
        (lambda net: net.conv(4, (1, 1), activation="TANH"), "CONV_2D with the activation TANH"),
        (lambda net: net.concatenate(0, axis=1), "CONCATENATION on any axis but the last"),
        (lambda net: (net.conv(2, (1, 1)), net.concatenate(0)), "CONCATENATION .* scales"),
        (lambda net: (net.conv(1, (1, 1)), net.add(0)), "ADD .* different shapes"),
    ],
)
def test_what_cannot_be_exported_is_named(add_layer, cause):
    net = Net(4, 4, 2)
    add_layer(net)
    with pytest.raises(EmberwatchError, match=f"cannot export {cause}"):
        Plan(net.finish())

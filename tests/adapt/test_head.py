from dataclasses import replace

import numpy as np
import pytest

from emberwatch.adapt.fires import SENSORS
from emberwatch.adapt.head import Branch, Head, Scorer
from emberwatch.detect.bundle import Bundle, shipped_names
from emberwatch.detect.network import Network
from emberwatch.errors import EmberwatchError
from emberwatch.firmware.agreement import hear, see
from emberwatch.firmware.export import export
from emberwatch.firmware.profile import generated_frame, generated_sound
from emberwatch.firmware.toolchain import GCC, QEMU, Build
from tests.adapt.made import hum, scene
from tests.firmware.models import bundle_with


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("name", shipped_names())
def test_a_branch_only_lowers_scores_and_comes_off_again(name, sensor):
    bundle, random = Bundle.load(name), np.random.default_rng(0)
    head, size = Head(bundle, sensor), Network(bundle.model(sensor)).input_size
    inputs = [random.integers(-4 * n, 4 * n, size, np.int8) for n in range(1, 9)]
    embeddings, before = map(np.array, zip(*map(head.embed, inputs), strict=True))
    weights = random.normal(0, 1 / np.sqrt(head.width), head.width)
    branch = Branch(weights, -np.median(embeddings @ weights))
    grafted = head.grafted(branch)

    after = np.array(list(map(Network(grafted), inputs)))
    assert before.tolist() == list(map(Network(bundle.model(sensor)), inputs))
    assert after.tolist() == Scorer(grafted).each(embeddings).tolist()
    meant = before - branch.before_relu(embeddings).clip(0)
    assert after == pytest.approx(meant.clip(-128), abs=3)
    assert (after <= before).all()
    assert Scorer(head.grafted(branch.stronger(-5000))).each(embeddings).tolist() == before.tolist()
    assert Head(replace(bundle, **{f"{sensor}_model": grafted}), sensor).original == head.original


def test_a_network_with_no_embedding_is_refused():
    with pytest.raises(EmberwatchError, match=r"sound\.tflite cannot be adapted"):
        Head(bundle_with(lambda net: net.conv(2, (1, 3))), "sound")


def test_an_adapted_bundle_is_bit_exact_on_the_emulated_device(adapted, program, tmp_path):
    program(GCC), program(QEMU)
    export(adapted, tmp_path)
    device = Build(tmp_path, "m4")
    trials = hear(device, adapted, np.vstack([hum(2), generated_sound(32_000)]))
    trials += see(device, adapted, [scene(30, 0), generated_frame()])
    assert {trial.mismatch for trial in trials} == {None}

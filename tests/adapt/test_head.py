from dataclasses import replace

import numpy as np
import pytest

from emberwatch.adapt.branch import Branch, scores_of
from emberwatch.adapt.head import Head
from emberwatch.detect.bundle import Bundle, shipped_names
from emberwatch.detect.network import Network
from emberwatch.detect.scores import SENSORS
from emberwatch.errors import EmberwatchError
from emberwatch.firmware.agreement import hear, see
from emberwatch.firmware.export import export
from emberwatch.firmware.plan import Plan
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
    embeddings = np.array(list(map(head.embed, inputs)))
    slopes = random.normal(0, 1 / np.sqrt(head.width), head.width)
    branch = Branch.nearest(slopes, 5, embeddings[:, :-1].mean(axis=0))
    grafted = head.grafted(branch)

    def run(model):
        return np.array(list(map(Network(model), inputs)))

    before, after = run(bundle.model(sensor)), run(grafted)
    assert scores_of(embeddings) == pytest.approx(before, abs=10)
    lowered = (scores_of(embeddings) - scores_of(embeddings, branch)).clip(max=before + 128)
    assert before - after == pytest.approx(lowered, abs=2)
    assert (after <= before).all()
    assert (after < before).any()
    assert run(head.grafted(branch.stronger(-5000))).tolist() == before.tolist()
    again = Head(replace(bundle, **{f"{sensor}_model": grafted}), sensor)
    assert again.grafted(None) == head.grafted(None)
    assert Plan(grafted).arena_bytes <= Plan(bundle.model(sensor)).arena_bytes + 1024


def test_the_last_layer_alone_scores_shallow_embeddings():
    head = Head(bundle := Bundle.load(), "sound", shallow=True)
    tensor = np.random.default_rng(0).integers(-9, 9, Network(bundle.sound_model).input_size)
    embedding = head.embed(tensor.astype(np.int8))
    assert head.scored(embedding[None, :-1])[0] == pytest.approx(embedding, abs=1)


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

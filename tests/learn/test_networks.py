import numpy as np
import pytest
import torch

from seedscope.core.errors import UsageError
from seedscope.detect import head, load_detector
from seedscope.train.designs import CPU_WIDTHS, Design
from seedscope.train.export import load_network, save_model
from seedscope.train.network import Network


@pytest.mark.parametrize(
    ("name", "published"), [("yolo11-la", 0.95e6), ("de-yolo", 4.6e6), ("opg-yolov8", 59.6e6)]
)
def test_a_published_network_comes_near_its_published_size(name, published):
    with torch.device("meta"):
        network = Network(Design(name))
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(published, rel=0.11)


@pytest.mark.parametrize("name", CPU_WIDTHS)
def test_an_exported_model_agrees_with_its_original_and_can_be_trained_again(tmp_path, name):
    torch.manual_seed(0)
    network = Network(Design(name, CPU_WIDTHS[name] / 2))
    pictures = (torch.rand(6, 96, 160, 3) * torch.rand(6, 1, 1, 3) * 255).byte()
    pixels = pictures[:1]
    # With fresh batch statistics the signal fades, and anything would agree.
    torch.optim.swa_utils.update_bn([pictures], network)
    with torch.no_grad():
        expected = network.eval()(pixels).numpy()
    assert expected.shape == (1, head.CHANNELS, 24, 40)
    assert expected.std(axis=(2, 3)).min() > 0.005

    save_model(network, tmp_path / "model")
    detector = load_detector(tmp_path / "model")
    [exported] = detector.session.run(None, {"pixels": pixels.numpy()})
    np.testing.assert_allclose(exported, expected, atol=1e-3)

    again = load_network(tmp_path / "model")
    assert again.design == network.design
    assert np.abs(again(pixels).detach().numpy() - expected).mean() < 0.005


def test_an_unknown_network_is_refused_with_the_known_ones():
    with pytest.raises(UsageError, match="yolo11-la"):
        Design.for_cpu("yolo")

from PIL import Image

from seedscope.detect import load_detector
from seedscope.simulate.samples import render_sample
from seedscope.simulate.scenes import random_scene
from seedscope.train import pool
from seedscope.train.export import load_network
from seedscope.train.harvest import harvest
from seedscope.train.rebuild import rebuild


def test_a_rebuild_writes_a_model_that_runs_and_trains_on_and_it_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "SHARD_SCENES", 6)
    monkeypatch.setattr(pool, "random_scene", lambda *given: random_scene(*given, size_px=128))
    out, work = tmp_path / "model.onnx", tmp_path / "work"
    assert len(list(rebuild(out, work, seconds=0.2, first_scenes=12))) == 1
    assert load_detector(out, threads=1).checksum != load_detector(threads=1).checksum
    first = load_network(out).head.weight
    assert list(rebuild(out, work, seconds=0.2, first_scenes=12)) == []
    assert load_network(out).head.weight.equal(first)


def test_harvested_seeds_have_their_size_and_leave_a_bare_surface(tmp_path):
    sample = render_sample({"wheat": 25}, size_px=(700, 500), touching=0, ground=(0.1, 0.1, 0.1))
    Image.fromarray(sample.pixels).save(tmp_path / "wheat.png")
    cutouts = harvest(load_detector(threads=1), [tmp_path], [])
    (seeds,), (ground,) = cutouts.seeds, cutouts.grounds
    assert len(seeds) >= 12
    assert all(20 < seed.width_px < 33 for seed in seeds)
    assert ground.max() < 70 < sample.pixels.max()

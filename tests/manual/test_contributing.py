"""The contributors' page is true, and the generated parts of the manual are up to date."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import seedscope

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r'```(diff|py) file="(.+?)"\n(.*?)```', re.DOTALL)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the source with the page's examples applied."""
    copy = tmp_path_factory.mktemp("contributed")
    shutil.copytree(Path(seedscope.__file__).parent, copy / "src" / "seedscope")
    blocks = BLOCK.findall((ROOT / "docs" / "contributing.md").read_text("utf-8"))
    edited = [name for kind, name, _ in blocks if kind == "diff"]
    assert edited == ["src/seedscope/measure/traits.py", "src/seedscope/jobs/__init__.py"]
    for kind, name, text in blocks:
        path = copy / name
        if kind == "diff":
            lines = text.splitlines(keepends=True)
            old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
            assert path.read_text("utf-8").count(old) == 1
            text = path.read_text("utf-8").replace(old, new)
        else:
            assert path.parent == copy / "src/seedscope/jobs/sieve"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
    return copy / "src"


def test_a_trait_takes_one_file_and_a_job_one_folder_and_one_line(source, examples, tmp_path):
    options = ["-o", tmp_path, "--mm-per-px", "0.15", "--slot-mm", "3.2", "--no-overlays"]
    subprocess.run(
        [sys.executable, "-m", "seedscope", "sieve", examples / "seeds/plot-004.jpg", *options],
        env=os.environ | {"PYTHONPATH": str(source)},
        check=True,
    )
    saved = seedscope.SavedRun.open(tmp_path)
    images, seeds = saved.table("images"), saved.table("seeds")
    measured = seeds["flags"] == ""
    diameters = 2 * np.sqrt(seeds["area_mm2"] / np.pi)
    assert seeds["equivalent_diameter_mm"] == pytest.approx(diameters, rel=1e-4)
    assert images["mean_equivalent_diameter_mm"] == pytest.approx(diameters[measured].mean(), 1e-4)
    thin = 100 * (seeds["width_mm"][measured] < 3.2).mean()
    assert 0 < thin < 100
    assert images["screenings_percent"] == pytest.approx(thin, rel=1e-4)
    assert saved.table("summary_by_sample")["screenings_percent"] == pytest.approx(thin, rel=1e-4)
    assert "Screenings" in (tmp_path / "report.html").read_text("utf-8")


def test_the_web_app_offers_the_new_job_with_its_option(source, tmp_path):
    script = """if True:
        import django, json
        django.setup()
        from seedscope.web.api import api
        from seedscope.web.batches.form import BatchForm
        jobs = dict(BatchForm.base_fields["job"].choices)
        print("sieve" in jobs, "slot_mm" in json.dumps(api.get_openapi_schema()))
    """
    environment = {"PYTHONPATH": str(source), "SEEDSCOPE_DATA": str(tmp_path)}
    environment["DJANGO_SETTINGS_MODULE"] = "seedscope.web.settings"
    said = subprocess.check_output([sys.executable, "-c", script], env=os.environ | environment)
    assert said.split() == [b"True", b"True"]


def test_the_generated_parts_of_the_manual_are_up_to_date():
    updated = runpy.run_path(str(ROOT / "tools" / "update_manual.py"))["updated"]
    for page in (ROOT / "docs").glob("*.md"):
        text = page.read_text("utf-8")
        assert updated(text) == text, f"Run tools/update_manual.py for {page.name}."

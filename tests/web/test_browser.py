"""The app as a person uses it, in headless Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000


@pytest.fixture
def page(server):
    """Fails the test on any script error, and on any request that leaves the server."""
    server.start("--workers", 1).first_user()
    faults = []
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=server.url, viewport={"width": 1200, "height": 700})
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        own = (server.url, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        yield page
        browser.close()
    assert faults == []


def test_sign_in_upload_correct_and_find_the_correction_in_the_export(
    page, server, scene, read_csv, tmp_path
):
    page.goto("/")
    page.get_by_label("Username").fill("ana")
    page.get_by_label("Password").fill(server.password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Name").fill("Trial")
    page.get_by_role("button", name="Make project").click()
    page.get_by_text("Start the first batch").click()
    page.get_by_text("A known scale").click()
    page.get_by_label("Millimetres per pixel").fill("0.15")
    page.get_by_role("button", name="Continue to the photos").click()
    page.wait_for_url("**/batches/*/")
    batch_url = page.url

    page.get_by_placeholder("Sample name").fill("plot 7")
    files = {"wheat.jpg": scene().jpeg, "cut.jpg": scene().jpeg[:2000]}
    page.set_input_files(
        "#files", [{"name": n, "mimeType": "image/jpeg", "buffer": b} for n, b in files.items()]
    )
    expect(page.locator(".photo.failed")).to_contain_text("cut off")
    page.locator(".photo.done").click()

    total = page.locator("#totals dd").first
    count = int(total.inner_text())
    box = page.locator("#viewer img").bounding_box()

    def on_screen(point):
        return (np.multiply(point, box["width"] / 480) + np.array([box["x"], box["y"]])).tolist()

    def after(key, seeds):
        page.keyboard.press(key)
        expect(total).to_have_text(str(seeds))

    # Two seeds that the detector found, whichever they are.
    result = page.request.get(f"/api/photos/{page.url.split('/')[-2]}/result").json()
    gone, redrawn = (place[:2] for place in result["places"][:2])
    page.mouse.click(*on_screen(gone))
    expect(page.locator("#table [aria-selected=true] td").first).to_have_text("1")
    after("Delete", count - 1)
    after("Control+z", count)
    after("Control+y", count - 1)
    page.mouse.click(*on_screen(redrawn))
    after("Delete", count - 2)
    page.keyboard.press("a")
    page.mouse.click(*on_screen(redrawn))
    expect(total).to_have_text(str(count - 1))
    page.keyboard.press("v")
    page.mouse.click(*on_screen(redrawn))
    page.keyboard.press("l")
    page.get_by_label("Or a new label").fill("<b>sprouted</b>")
    page.keyboard.press("Enter")
    expect(page.locator("#legend")).to_contain_text("<b>sprouted</b> 1")

    bars = page.locator(".bars").first.bounding_box()
    page.mouse.move(bars["x"] + 1, bars["y"] + 30)
    page.mouse.down()
    page.mouse.move(bars["x"] + bars["width"], bars["y"] + 30)
    page.mouse.up()
    expect(page.locator("#selection b")).to_have_text(f"{count - 1} selected")
    page.get_by_role("button", name="Length, mm", exact=True).click()
    lengths = [float(t) for t in page.locator("#table td:nth-child(3)").all_inner_texts()]
    assert lengths == sorted(lengths) != lengths[::-1]

    # Somebody else saves a note while this one is being typed.
    page.locator("[aria-controls=details]").click()
    page.get_by_label("Notes").fill("Mine.")
    token = {"X-CSRFToken": page.locator("body").get_attribute("data-csrf")}
    url = f"/api/photos/{result['photo']['id']}"
    assert page.request.patch(url, data={"notes": "Theirs."}, headers=token).ok
    page.get_by_label("Notes").blur()
    expect(page.get_by_label("Notes")).to_have_value("Theirs.\nMine.")

    page.goto(batch_url)
    page.get_by_role("link", name="Export", exact=True).click()
    page.get_by_role("button", name="Make export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all").click()
    shutil.unpack_archive(download.value.path(), tmp_path / "out", "zip")
    seeds = read_csv(tmp_path / "out" / "seeds.csv")

    def labels_at(x, y):
        near = (s for s in seeds if np.hypot(float(s["x_px"]) - x, float(s["y_px"]) - y) < 6)
        return [seed["label"] for seed in near]

    assert (len(seeds), labels_at(*gone)) == (count - 1, [])
    assert labels_at(*redrawn) == ["<b>sprouted</b>"]
    assert read_csv(tmp_path / "out" / "images.csv")[1]["sample"] == "plot 7"

    page.set_viewport_size({"width": 360, "height": 700})
    for url in (page.url, batch_url, f"/photos/{result['photo']['id']}/", "/"):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, url
    page.goto("/api/docs")
    expect(page.get_by_text("Photo Result")).to_be_visible()

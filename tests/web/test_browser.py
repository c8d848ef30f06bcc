"""The app as a person uses it, in headless Chromium."""

import shutil
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from seedscope.jobs import JOBS

PATIENCE_MS = 120_000


def is_fault(line):
    """A request that fails is logged as an error too. The tests look at what the page says then."""
    about_request = ("Failed to load resource", "Response Status Error", "htmx:")
    in_static = "/static/" in line.location["url"] and line.text.startswith(about_request[0])
    return line.type == "error" and (in_static or not line.text.startswith(about_request))


@pytest.fixture
def page(server, request):
    """Fails the test on any script error, and on any request that leaves the server."""
    server.start("--workers", getattr(request, "param", 1)).first_user()
    faults = []
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=server.url, viewport={"width": 1200, "height": 700})
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: is_fault(line) and faults.append(line.text))
        own = (server.url, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        yield page
        browser.close()
    assert faults == []


def sign_in_and_make_a_project(page, server):
    page.goto("/")
    page.get_by_label("Username").fill("ana")
    page.get_by_label("Password").fill(server.password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Name").fill("Trial")
    page.get_by_role("button", name="Make project").dblclick()
    page.wait_for_url("**/projects/*/")
    assert len(page.request.get("/api/projects").json()) == 1
    return page.url


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_sign_in_upload_correct_and_find_the_correction_in_the_export(
    page, server, scene, read_csv, tmp_path
):
    sign_in_and_make_a_project(page, server)
    page.get_by_text("Start the first batch").click()
    page.get_by_text("A known scale").click()
    page.get_by_label("Millimetres per pixel").fill("0.15")
    page.get_by_role("button", name="Continue to the photos").click()
    page.wait_for_url("**/batches/*/")
    batch_url = page.url

    page.get_by_placeholder("Sample name").fill("plot 7")
    files = {"wheat.jpg": scene().jpeg, "cut.jpg": scene().jpeg[:2000]}
    page.set_input_files("#files", [as_file(*file) for file in files.items()])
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
    token = {"X-CSRFToken": page.locator("[name=csrfmiddlewaretoken]").first.input_value()}
    url = f"/api/photos/{result['photo']['id']}"

    def save_theirs_first(route):
        if route.request.method == "PATCH":
            assert page.request.patch(url, data={"notes": "Theirs."}, headers=token).ok
        route.continue_()

    page.route(f"**{url}", save_theirs_first)
    page.get_by_label("Notes").fill("Mine.")  # It is saved while the field still has the focus.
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
    on_a_phone(page, f"/photos/{result['photo']['id']}/")
    page.goto("/api/docs")
    expect(page.get_by_text("Photo Result")).to_be_visible()


def on_a_phone(page, photo):
    """A row shows its seed on the screen, and only a loop changes the region."""
    page.goto(photo)
    page.locator("#table tbody tr:has(td)").last.click()
    expect(page.locator("#viewer")).to_be_in_viewport(ratio=0.95)
    page.keyboard.press("f")
    page.keyboard.press("r")
    box = page.locator("#viewer").bounding_box()

    def stroke(*shares):
        start, *rest = [
            (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares
        ]
        page.mouse.move(*start)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point)
        page.mouse.up()

    stroke((0.2, 0.5), (0.5, 0.4), (0.8, 0.5))
    expect(page.locator("#hint")).to_contain_text("back to where you began")
    stroke((0.1, 0.3), (0.6, 0.3), (0.6, 0.8), (0.1, 0.8), (0.1, 0.35))
    expect(page.locator("#hint")).to_contain_text("Set the region")
    stroke((0.5, 0.5))
    page.get_by_role("button", name="Lift the region").click()
    expect(page.locator("#hint")).to_contain_text("Lifted the region")
    assert page.locator("#history section", has_text="the region").count() == 2


@pytest.mark.parametrize("page", [0], indirect=True, ids=["no worker"])
def test_every_form_goes_through_with_its_defaults(page, server):
    project = sign_in_and_make_a_project(page, server)
    for name, job in JOBS.items():
        page.goto(f"{project}new-batch/")
        page.get_by_text(job.summary).click()
        if job.needs_classes:
            page.get_by_label("Classes").select_option("rice-varieties")
        page.get_by_role("button", name="Continue to the photos").click()
        page.wait_for_url("**/batches/*/")
        batch = page.url
        page.goto(f"{batch}settings/")
        page.get_by_role("button", name="Save").click()
        page.wait_for_url(batch)
        made = page.request.get(f"/api{urlsplit(batch).path[:-1]}").json()
        assert (made["job"], made["options"].keys() - {"classes"}) == (name, set())

    # A chosen file outlasts an error in another field.
    page.goto(f"{project}new-batch/")
    page.get_by_text("More options").click()
    page.get_by_label("Sample sheet").set_input_files(as_file("plots.csv", b"sample\nA\n"))
    page.get_by_text("A known scale").click()
    page.get_by_role("button", name="Continue to the photos").click()
    expect(page.locator(".errorlist")).to_contain_text("Give this number")
    page.get_by_label("Millimetres per pixel").fill("0.1")
    page.get_by_role("button", name="Continue to the photos").click()
    page.wait_for_url("**/batches/*/")
    page.goto(f"{page.url}settings/")
    expect(page.get_by_text("Now: plots.csv")).to_be_visible()

    page.goto(f"{project}settings/")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url(project)
    page.goto(f"{project}models/")
    page.locator("[name=batches]").first.check()
    expect(page.locator("#preview")).to_contain_text("has no analysed photo")
    page.goto(f"{project}members/")
    posted = []
    page.on("request", lambda sent: sent.method == "POST" and posted.append(sent.url))
    page.get_by_label("Role of ana").press("ArrowUp")
    page.get_by_role("button", name="Make a link").click()
    expect(page.locator("#secret")).to_be_visible()
    page.reload()
    assert (page.get_by_text("Open invitation").count(), posted) == (1, [f"{project}members/"])


@pytest.mark.parametrize("page", [0], indirect=True, ids=["no worker"])
def test_a_batchs_page_keeps_track_of_unsent_files_and_of_its_server(page, server):
    page.goto(f"{sign_in_and_make_a_project(page, server)}new-batch/")
    page.get_by_role("button", name="Continue to the photos").click()
    page.wait_for_url("**/batches/*/")
    slow = []
    page.route("**/photos", lambda route: slow.append(route))
    page.set_input_files("#files", [as_file(f"{n}.jpg", bytes(n + 1)) for n in range(8)])
    server.wait_for(lambda: page.evaluate("0") or len(slow) == 3, "the first three uploads")
    slow.pop().continue_()
    page.get_by_role("button", name="Cancel").click(delay=1500)  # Held across a redrawing.
    expect(page.locator("#held")).to_contain_text("4 files were not sent")
    while slow:
        slow.pop().continue_()
    page.unroute("**/photos")
    expect(page.locator("#uploads")).to_contain_text("4 files have not arrived")
    expect(page.locator("#live dd").first).to_have_text("0 of 8")
    page.get_by_role("button", name="Send again").click()
    expect(page.locator(".photo")).to_have_count(8)
    expect(page.locator("#uploads")).to_have_count(0)

    token = page.locator("[name=csrfmiddlewaretoken]").first.input_value()
    page.request.post(f"{page.url}delete/", headers={"X-CSRFToken": token})
    expect(page.locator("#banner")).to_contain_text("has been deleted")
    server.stop()
    expect(page.locator("#banner")).to_contain_text("cannot be reached")

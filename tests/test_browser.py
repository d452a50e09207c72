"""The paper and the explorer in Chromium, on a laptop's screen and on a phone's."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from condlib.publish.paper import write_paper
from condlib.publish.reproduce import notebooks

SCREENS = {"laptop": (1280, 800), "phone": (390, 664)}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE = 120_000  # milliseconds, as the first fit may have to compile


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(params=SCREENS)
def page(browser, request):
    width, height = SCREENS[request.param]
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    sources, target = list(notebooks().values()), tmp_path_factory.mktemp("paper") / "index.html"
    write_paper(sources, sources[0].parent, target)
    return target.as_uri()


@pytest.fixture
def paper(page, built):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.route(re.compile("^http"), lambda route: route.abort())
    page.goto(built)
    assert [url for url in requests if not url.startswith("data:")] == [built]
    return page


def test_five_findings_are_on_the_first_screen(paper):
    findings = paper.locator(".findings li")
    expect(findings).to_have_count(5)
    expect(findings.last).to_be_in_viewport(ratio=1)


def test_every_link_leads_somewhere(paper):
    targets = paper.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    places = paper.eval_on_selector_all("[id]", "places => places.map(one => '#' + one.id)")
    assert len(places) == len(set(places))
    assert {target for target in targets if not target.startswith("https://")} <= set(places)
    assert any(target.startswith("https://doi.org/") for target in targets)
    paper.get_by_role("navigation").get_by_text("Figure 4").click()
    expect(paper.get_by_role("heading", name="Figure 4")).to_be_in_viewport()


def test_nothing_is_cut_off_without_a_hint(paper):
    paper.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
    assert paper.evaluate("document.documentElement.scrollWidth <= innerWidth")
    cut_off = """all => all.filter(one => one.scrollWidth > one.clientWidth + 1)
        .filter(one => !one.previousElementSibling?.matches('.hint')
            || !one.previousElementSibling.checkVisibility())
        .map(one => one.innerText.slice(0, 80))"""
    assert paper.eval_on_selector_all(".table", cut_off) == []


def test_plots_are_legible_and_open_when_tapped(paper):
    picture = paper.locator("#figure4 img")
    before = picture.bounding_box()["width"]
    assert before * 8 / (72 * 7) >= 10  # pixels of an 8-point label, in a plot 7 inches wide
    picture.click(position={"x": 100, "y": 100})
    assert picture.bounding_box()["width"] > 1.4 * before
    paper.get_by_role("link", name="Close").click()
    assert picture.bounding_box()["width"] == before


def test_the_prose_and_tables_show_no_raw_names(paper):
    shown = paper.locator("th, td, figcaption, caption, blockquote").all_text_contents()
    raw = re.findall(r"\b[a-z]+_[a-z_]+\b|\bnan\b", " ".join(shown))
    assert set(raw) == {"two_routes"}  # the example of a user's model, which keeps its name
    assert all(text.startswith("Plot ") for text in paper.locator("figcaption").all_inner_texts())


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The address of a private JupyterLab that holds a copy of the explorer."""
    home = tmp_path_factory.mktemp("lab")
    for screen in SCREENS:
        shutil.copy(notebooks()["explorer"], home / f"{screen}.ipynb")
    settings = home / "lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    own = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"]
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
    ]
    options += ["--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(
        command, cwd=home, env=os.environ | dict.fromkeys(own, str(home))
    ) as server:
        try:
            while (
                not (found := [p.read_text() for p in home.glob("jpserver-*-open.html")])
                or not found[0]
            ):
                assert server.poll() is None
                time.sleep(0.2)
            yield re.search(r'href="(.+?)"', found[0])[1]
        finally:
            server.terminate()


def test_the_explorer_answers_to_its_controls(page, lab):
    screen = "phone" if page.viewport_size["width"] < 500 else "laptop"
    page.set_default_timeout(PATIENCE)
    page.goto(lab.replace("/lab?", f"/doc/tree/{screen}.ipynb?"))
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
    )
    page.evaluate("jupyterapp.shell.collapseLeft()")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(4, 'start')")
    status = page.locator(".widget-html-content", has_text="mean absolute error")
    expect(status).to_contain_text("the best fit", timeout=PATIENCE)

    page.get_by_label("Task").select_option("C7, neutral")
    expect(status).to_contain_text("C7, neutral", timeout=PATIENCE)
    page.get_by_role("button", name="Snap to best fit").click()
    expect(status).to_contain_text("the best fit", timeout=PATIENCE)
    page.locator(".noUi-handle").first.press("PageDown")
    expect(status).to_contain_text("set by hand", timeout=PATIENCE)
    for control in page.locator(".widget-dropdown, .widget-slider, .widget-image").all():
        box = control.bounding_box()
        assert box["x"] + box["width"] <= page.viewport_size["width"]

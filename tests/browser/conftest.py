"""Opens what `-o html` prints in headless Chromium."""
import base64
import os
import shutil
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

sys.path.append(str(Path(__file__).parents[1] / "cli"))

from clikit.command import run  # noqa: E402

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--hide-scrollbars", "--window-size=1100,1500"]


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def picture(browser):
    """Keeps a part of the page in $HEADROOM_PICTURES, if that is set."""
    def keep(name, element, most_height=2000):
        if directory := os.environ.get("HEADROOM_PICTURES"):
            clip = element.rect | {"height": min(element.rect["height"], most_height), "scale": 1}
            shot = browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip, "captureBeyondViewport": True})
            Path(directory, f"{name}.png").write_bytes(base64.b64decode(shot["data"]))
    return keep


@pytest.fixture
def page(browser, tmp_path):
    def show(*arguments, scheme="light", **options):
        (tmp_path / "page.html").write_text(run(*arguments, "-o", "html", **options).stdout)
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.get((tmp_path / "page.html").as_uri())
        return browser

    yield show
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []

"""The pages of a node and of a fleet."""
import random

import pytest
from selenium.webdriver.common.by import By

from clikit.cluster import as_input
from clikit.objects import merged
from clikit.samples import CHECKOUT, reporting

PHANTOMS = CHECKOUT / "examples/phantom-requests.json"
FILLING = CHECKOUT / "tests/cli/recorded/steady-fill/capture.json"
MARKUP = "</script><img src=x onerror=alert(1)><!--"


def find(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)


def texts(page, selector):
    return [each.text for each in find(page, selector)]


def fleet(count):
    rng = random.Random(count)
    nodes = [reporting(f"worker-{index}", (rng.choice([2, 4, 6]), rng.choice([4, 8])), 2 * (rng.random() < 0.08))
             for index in range(count)]
    return as_input(*(merged(node, {"metadata": {"labels": {"eks.amazonaws.com/nodegroup": rng.choice(["du", "web"])}}})
                      for node in nodes))


@pytest.mark.parametrize("scheme, background", [("light", "246, 247, 249"), ("dark", "17, 21, 27")],
                         ids=["light", "dark"])
def test_a_phantom_request(page, picture, scheme, background):
    shown = page("report", "--from", PHANTOMS, scheme=scheme)
    assert shown.title == "WARNING: w0" and background in find(shown, "body")[0].value_of_css_property("background")
    assert ["infra/coredns-w0" in text for text in texts(shown, ".finding")] == [True, False]
    assert (texts(shown, ".cpu.kept"), texts(shown, ".cpu.lost")) == (["0", "1"], ["6", "7"])
    assert "5600m left" in texts(shown, ".account")[0]
    if scheme == "light":
        picture("page", find(shown, "main")[0], find(shown, "#signals")[0].rect["y"] - 10)
        picture("cores", find(shown, "#cores")[0])


def test_a_filling_disk(page, picture):
    shown = page("report", "--from", FILLING)
    (signal,) = [each for each in find(shown, ".signal") if each.text.startswith("imagefs.available")]
    assert "pressure in" in signal.text and "shop/uploader" in signal.text
    assert [len(find(signal, part)) for part in (".course", "line.threshold", ".forecast")] == [1, 1, 1]
    picture("forecast", signal)


def test_markup_in_a_name_stays_text(page, tmp_path):
    (tmp_path / "capture.json").write_text(PHANTOMS.read_text().replace("coredns-w0", MARKUP))
    shown = page("report", "--from", tmp_path / "capture.json")
    assert MARKUP in "".join(texts(shown, ".finding h3")) and not find(shown, "img")


def test_a_fleet_is_sorted_and_filtered(page, picture):
    shown = page("nodes", "--objects", "-", input=fleet(500))
    (group,) = texts(shown, ".finding h3")
    assert "infra/coredns" in group and f"on {len(find(shown, '.map .WARNING'))} nodes" in group
    assert len(find(shown, ".map span")) == 500 and "234 GiB" in find(shown, "tbody tr")[0].text
    picture("fleet", find(shown, "main")[0], 700)
    for first in ("worker-0", "worker-499"):
        find(shown, "th button")[0].click()
        assert find(shown, "td")[0].text == first
    find(shown, "input")[0].send_keys("worker-49")
    assert len(find(shown, ".map span")) == len(find(shown, "tbody tr")) == 11


def test_a_fleet_of_5000_has_a_short_table(page):
    shown = page("nodes", "--objects", "-", input=fleet(5000))
    assert shown.execute_script("return ['.map span', 'tbody tr'].map(s => document.querySelectorAll(s).length)") == [
        5000, 100]

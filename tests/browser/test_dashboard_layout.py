"""The dashboard's panels, laid out on Grafana's grid of 24 columns."""
import html
import itertools
import json

from selenium.webdriver.common.by import By

from clikit.samples import CHECKOUT

STYLE = """<style>
main { display: grid; grid: auto-flow 10px / repeat(24, 1fr); width: 900px; font: 13px sans-serif; color: #1c2430 }
div { margin: 2px; padding: 5px 8px; border: 1px solid #c9d1dc; border-radius: 4px; background: #f6f7f9 }
.row { padding: 8px 2px 0; border: 0; background: none; font-weight: bold }
</style>"""
ROW_HEIGHT = 3


def boxes(panels):
    """A row's heading is one unit high in Grafana, which is too low for its text at this scale."""
    for panel in panels:
        place = panel["gridPos"]
        rows_above = sum(each["type"] == "row" and each["gridPos"]["y"] < place["y"] for each in panels)
        top = place["y"] + rows_above * (ROW_HEIGHT - 1)
        height = ROW_HEIGHT if panel["type"] == "row" else place["h"]
        area = f"{top + 1} / {place['x'] + 1} / span {height} / span {place['w']}"
        yield f'<div class="{panel["type"]}" style="grid-area: {area}">{html.escape(panel["title"])}</div>'


def overlap(one, other):
    return all(one[start] < other[start] + other[size] and other[start] < one[start] + one[size]
               for start, size in [("x", "width"), ("y", "height")])


def test_no_panel_covers_another(browser, picture, tmp_path):
    panels = json.loads((CHECKOUT / "packaging/monitoring/dashboard.json").read_text())["panels"]
    (tmp_path / "layout.html").write_text(f"{STYLE}<main>{''.join(boxes(panels))}</main>")
    browser.get((tmp_path / "layout.html").as_uri())
    shown = [(each.text, each.rect) for each in browser.find_elements(By.TAG_NAME, "div")]
    assert [title for title, _ in shown] == [panel["title"] for panel in panels]
    assert not [(one[0], other[0]) for one, other in itertools.combinations(shown, 2) if overlap(one[1], other[1])]
    picture("dashboard", browser.find_element(By.TAG_NAME, "main"))

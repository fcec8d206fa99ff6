"""Every page of the built book, opened from disk in Chromium, as a reader with no network would."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from tools import BUILD, CHAPTERS

pytestmark = pytest.mark.built

BOOK = BUILD / "html"
PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1366, "height": 768}
PAGES = sorted(path.stem for path in CHAPTERS.iterdir() if path.suffix in (".md", ".ipynb"))


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text("utf-8")))


def is_dead(link):
    parts = urlsplit(link)
    path = Path(unquote(parts.path))
    return not path.exists() or (parts.fragment and unquote(parts.fragment) not in anchors(path))


@pytest.mark.parametrize("name", PAGES)
def test_page(browser, name):
    page, errors, requests = browser.new_page(viewport=PHONE, offline=True), [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((BOOK / "chapters" / f"{name}.html").as_uri())
    page.evaluate("window.MathJax?.startup?.promise?.then(() => null)")

    assert page.locator(".math:not(:has(mjx-container))").all_text_contents() == []
    assert page.locator("mjx-merror, mjx-mtext[style*=red]").count() == 0
    assert page.locator("article img:not([alt]), article img[alt$='.png']").count() == 0
    links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
    assert [link for link in links if link.startswith("file:") and is_dead(link)] == []

    page.evaluate("document.querySelectorAll('article details').forEach(box => box.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.set_viewport_size(DESKTOP)  # where no output may hide a column
    script = "boxes => boxes.filter(b => b.scrollWidth > b.clientWidth + 1).map(b => b.innerText)"
    assert page.eval_on_selector_all(".cell_output :is(.output, pre)", script) == []

    assert [url for url in requests if not url.startswith(("file:", "data:", "blob:"))] == []
    assert errors == []
    page.close()


def test_the_menu_opens_on_a_phone(browser):
    page = browser.new_page(viewport=PHONE)
    page.goto((BOOK / "index.html").as_uri())
    page.locator(".primary-toggle:visible").click()
    page.get_by_role("link", name="Glossary", exact=True).click()
    page.wait_for_url("**/glossary.html")

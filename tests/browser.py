"""Uses a page in Chromium as a reader would, and fails if it logs or fetches anything."""

import csv
from uuid import uuid4

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
DESK = {"width": 1280, "height": 720}
A4_TEXT = {"width": 700, "height": 1000}
# What sticks out of the window, or has to be scrolled sideways. A large attention map may be.
OVERFLOWING = """(mayScroll) => [document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1 && !each.closest(mayScroll))
    .map((each) => each.closest("[id]")?.id ?? "the page")"""
# The labels that lie outside their chart, and the size on the screen of the smallest.
LABELS = """(svg) => {
    const box = svg.getBoundingClientRect(), labels = [...svg.querySelectorAll("text")];
    const isOutside = ({left, right, top, bottom}) =>
        left < box.left - 1 || right > box.right + 1 || top < box.top - 1 || bottom > box.bottom + 1;
    const outside = labels.filter((each) => isOutside(each.getBoundingClientRect()));
    return [outside.map((each) => each.textContent), svg.getAttribute("font-size") * svg.getScreenCTM().a];
}"""


class Reader:
    def __init__(self, browser, phone):
        self._window = PHONE["viewport"] if phone else DESK
        self.page = browser.new_page(**PHONE if phone else {})
        self.page.set_default_timeout(20_000)
        self.trouble = []
        self.page.on("console", lambda message: self.trouble.append(message.text))
        self.page.on("pageerror", lambda error: self.trouble.append(error))
        self.page.on("request", self._note_request)

    def open(self, path):
        self.page.set_viewport_size(self._window)
        self.page.emulate_media(media="screen")
        self.page.goto(f"{path.as_uri()}?{uuid4()}")  # a new address, so that no choice is kept
        return self

    def _note_request(self, request):
        if not (request.is_navigation_request() and request.url.startswith("file:")):
            self.trouble.append(request.url)

    def follow(self, link):
        self.page.get_by_role("link", name=link, exact=True).click()
        self.page.wait_for_load_state()
        return self.page.inner_text("header")

    def chart(self, name):
        return self.page.locator(f"#{name} svg:visible")

    def rows(self, name):
        rows = self.page.locator(f"#{name} tbody tr").all()
        return [row.locator("td").all_text_contents() for row in rows]

    def save(self, name, button):
        """Returns the name and the text of the file that a button saves."""
        with self.page.expect_download() as download:
            self.page.locator(f"#{name}").get_by_role("button", name=button).click()
        text = download.value.path().read_text(encoding="utf-8-sig")
        return download.value.suggested_filename, text

    def saved_rows(self, name):
        return list(csv.DictReader(self.save(name, "CSV")[1].splitlines()))

    def check_fit(self):
        """Checks that the page can be read in its window, and on paper."""
        assert not (found := self.page.evaluate(OVERFLOWING, ".maps")), found
        for chart in self.page.locator("svg:visible").all():
            outside, size = chart.evaluate(LABELS)
            assert outside == [] and size >= 9, (outside, size)
        self.page.set_viewport_size(A4_TEXT)
        self.page.emulate_media(media="print")
        assert not (found := self.page.evaluate(OVERFLOWING, "nothing")), found
        assert self.page.locator("button:visible, select:visible, nav:visible").count() == 0

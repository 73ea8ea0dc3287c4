"""The editor in real headless Chromium, as a user would use it."""

import re
import threading
from pathlib import Path

import pytest
from editing import SHARED, Counter, dated, make_photos
from playwright.sync_api import expect

from phototale import DownloadError, Story
from phototale.runtime.downloads import hub
from phototale.web.editor.app import editor_app

MINE = '<img src=x onerror="alert(1)"> & our cat.'


class Tab:
    def __init__(self, page, address):
        self.page, self.tiles = page, page.locator(".tile .open")
        self.sentence, self.hints = page.locator("#sentence"), page.locator("#hints")
        self.status, self.alert = page.locator("#status"), page.get_by_role("alert")
        page.goto(address)

    def saved(self):
        expect(self.status).to_have_text("Saved")
        return self

    def texts(self):
        return self.saved().tiles.locator(".text").all_text_contents()

    def order(self):
        """As `Served.order`."""
        letter = "i => i.matches('.chapter') ? '|' : i.querySelector('img').alt[0] ?? '-'"
        items = self.saved().page.locator("#moments > li")
        return "".join(items.evaluate_all(f"all => all.map({letter})")).lstrip("|")

    def button(self, name):
        return self.page.get_by_role("button", name=name).locator("visible=true").last

    def click(self, *names):
        for name in names:
            self.button(name).click()
        return self

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.saved()

    def tab_to(self, name):
        for _ in range(14):
            self.page.keyboard.press("Tab")
            if self.button(name).evaluate("button => button === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {name}")

    def type(self, number, text):
        self.page.evaluate("id => location.hash = id", self.id_of(number))
        expect(self.page.locator("#where")).to_contain_text(f"{number + 1} of")
        self.sentence.fill(text)
        self.sentence.press("Enter")

    def id_of(self, number):
        return self.page.locator(".tile").nth(number).get_attribute("data-id")

    def drop(self, *paths):
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        browser = self.page.context.new_cdp_session(self.page)
        for kind in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": kind, "x": 9, "y": 99, "data": data})

    def export(self, form="Web page"):
        with self.page.expect_download() as download:
            self.click("Export", form)
        return download.value.suggested_filename, Path(download.value.path()).read_bytes()


@pytest.fixture
def served(serve, album):
    return serve(album)


@pytest.fixture
def tab(page, served):
    return Tab(page, served.listen()).saved()


@pytest.fixture
def leaving(browser):
    """A page that agrees when asked whether to leave."""
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    page.context.close()


def test_a_new_user_goes_from_a_drop_to_a_book_and_deletes_it(page, serve, tmp_path):
    make_photos(tmp_path / "year", dated(1, *"abcde") + dated(20, *"fghij"))
    (tmp_path / "clip.mov").write_text("a video")
    served = serve()
    tab = Tab(page, served.listen())
    expect(tab.button("Choose photos")).to_be_visible()
    tab.drop(tmp_path / "year", tmp_path / "clip.mov")
    expect(tab.hints).to_contain_text("clip.mov: a video")
    tab.click("Make 2 stories")
    served.narrator.hold()
    page.get_by_role("link", name="1 May 2024").click()
    served.narrator.permits.release(2)
    expect(tab.status).to_have_text("Writing 2 of 5…")
    expect(tab.tiles.nth(2).locator(".text")).to_have_text("We saw")
    tab.tiles.nth(4).click()
    tab.sentence.fill(MINE)  # the model is still at work
    served.narrator.permits.release(99)
    assert tab.texts()[3:] == ["We saw the d (4).", MINE]

    page.keyboard.press("Escape")
    page.keyboard.press("ArrowLeft")
    page.get_by_label("Correction").fill("goat")
    page.keyboard.press("Enter")
    expect(tab.sentence).to_have_value(re.compile("We saw the goat"))
    tab.click("Reword")
    page.locator("#wordings").get_by_role("button", name="goat").last.click()
    chosen = tab.saved().sentence.input_value()
    page.go_back()
    assert tab.texts()[3] == chosen
    tab.page.locator(".open:not(:has-text('Cover'))").last.click()
    number = int(page.locator("#where").inner_text()[0]) - 1
    tab.click("Make cover").saved().click("Close")
    expect(tab.tiles.nth(number)).to_contain_text("Cover")

    tab.tiles.nth(2).hover()
    page.get_by_label("Choose", exact=True).nth(2).click()
    tab.click("More", "Start a chapter here", "Choose none")
    page.get_by_label("Chapter title").last.fill("Later")
    tab.tiles.first.drag_to(tab.tiles.nth(3), target_position={"x": 9, "y": 50})
    assert tab.order() == "b|cade"
    tab.click("Settings")
    page.get_by_label("Voice").select_option("they")
    expect(page.locator("#settings output")).to_contain_text("3 sentences will be written again")
    tab.click("Apply")
    expect(tab.tiles.first).to_contain_text("They saw the b")

    name, book = tab.export("Download PDF")
    assert (name, book[:5]) == ("A fine day.pdf", b"%PDF-")
    expect(page.get_by_alt_text("The cover")).to_be_visible()
    shared = tab.export()[1].decode()
    assert "Later" in shared and all(text in shared for text in tab.texts()[:4])

    page.get_by_role("link", name="Stories").click()
    tab.click("More for A fine day", "Rename")
    page.keyboard.type("Our trip\n")
    tab.click("More for Our trip", "Delete")
    page.get_by_text("Deleted: 1").click()
    tab.click("Delete for good", "Delete for good")
    expect(page.locator("#bin")).to_be_hidden()
    assert [story["dates"] for story in served.stories()] == ["20 May 2024"]


def test_the_keyboard_alone_does_it_all(tab, served):
    page, first = tab.page, tab.texts()
    page.set_viewport_size({"width": 620, "height": 500})
    tab.tab_to("apple")
    tab.keys("Shift+ArrowRight", "Shift+ArrowRight")
    expect(tab.tiles.nth(2)).to_be_focused()
    expect(tab.tiles.nth(2)).to_be_in_viewport(ratio=0.9)
    tab.keys("ArrowUp", "Space", "ArrowRight", "Space", "Delete")
    assert tab.order() == "ad"
    tab.keys("Enter", "ArrowRight", "Enter")
    page.keyboard.type(" Mine.\n")
    tab.tab_to("Swap")
    tab.keys("Enter", "ArrowRight", "ArrowRight", "Enter")
    assert tab.order() == "ac" and tab.texts()[1] == f"{first[3]} Mine."
    tab.tab_to("More")
    tab.keys("Enter", "ArrowDown", "ArrowDown", "Enter")
    page.keyboard.type("it rained\n")
    tab.keys("Escape")
    expect(tab.tiles.nth(2)).to_be_focused()
    tab.keys("ArrowLeft", "Shift+ArrowLeft", "Tab", "Enter")
    assert tab.order() == "bc-a" and "It rained." in tab.texts()

    served.stop()
    served.start(served.editor.store.path)
    page.reload()
    tab.saved().keys(*["Control+z"] * 12)
    assert tab.texts() == first
    tab.tab_to("Export")
    tab.keys("Enter")
    tab.tab_to("Web page")
    with page.expect_download():
        page.keyboard.press("Enter")


def test_typed_text_is_never_cut_lost_or_replaced_by_the_models(leaving, served, album):
    tab = Tab(leaving, served.listen()).saved()
    tab.type(0, "x" * 1200)
    expect(tab.alert).to_contain_text("200 characters over")
    expect(tab.sentence).to_have_value("x" * 1200)
    tab.type(0, "")
    assert tab.texts()[0] == "" and served.view()["moments"][0]["silent"]

    tab.sentence.fill("ねこ")
    for how in ({"isComposing": True}, {"keyCode": 229}):
        for key in ("Enter", "Escape"):
            tab.sentence.dispatch_event("keydown", {"key": key, **how})
    expect(tab.sentence).to_be_focused()

    tab.saved()
    served.narrator.hold()
    tab.click("Reword")
    expect(leaving.locator("#wordings")).to_have_text("We saw")
    tab.sentence.press_sequentially("!")
    served.narrator.permits.release(9)
    expect(leaving.locator("#wordings button").first).to_be_visible()
    expect(tab.sentence).to_be_focused()

    tab.saved()
    served.stop()
    tab.type(1, "While it was down.")
    expect(tab.status).to_have_text("Not saved")
    tab.click("No sentence")
    expect(tab.alert).to_have_count(2)
    served.start(album)
    assert tab.texts()[1] == served.texts()[1] == "While it was down."
    expect(tab.alert).to_have_count(0)

    leaving.route("**/api/moments/*", lambda route: route.abort())
    tab.type(1, "Before a reload.")
    expect(tab.alert).to_contain_text("is not saved")
    leaving.reload()
    expect(tab.sentence).to_have_value("Before a reload.")
    leaving.unroute("**/api/moments/*")
    tab.saved()
    assert Story.load(served.editor.store.path).moments[1].text == "Before a reload."


def test_an_outdated_tab_neither_overwrites_nor_loses_its_text(tab, served):
    def elsewhere(method, number, **body):
        served.do(method, f"moments/{served.ids()[number]}", **body)

    tab.page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")  # it falls behind
    tab.page.route("**/api/work?*", lambda route: None)
    elsewhere("PATCH", 0, text="Theirs.")
    tab.type(1, "Ours.")
    assert tab.texts()[:2] == served.texts()[:2] == ["Theirs.", "Ours."]

    elsewhere("PATCH", 2, text="Theirs again.")
    tab.type(2, "Ours again.")
    expect(tab.alert).to_contain_text("elsewhere it was changed to “Theirs again.”")
    assert served.texts()[2] == "Theirs again."
    assert tab.click("Keep mine").texts()[2] == "Ours again."

    elsewhere("DELETE", 3)
    tab.type(3, "Too late.")
    assert tab.click("Keep it as a note").texts()[3] == "Too late."


def test_a_download_a_failure_and_lost_photos_are_shown_and_can_be_mended(page, serve, album):
    narrator, go_on = Counter(), threading.Event()
    narrator.prepare = lambda: (hub.watcher.get()("w", 2_000_000, 5_000_000), go_on.wait(60))
    narrator.failure = DownloadError("the hub cannot be reached")
    served = serve(album, model=narrator, wait=False)
    served.app = editor_app(served.library, SHARED)
    tab = Tab(page, served.listen())
    expect(page.locator("body")).to_have_text(re.compile(r"^To see this page, open the whole link"))
    page.goto(f"{served.address}/?story={served.story}&token=a-long-secret")
    expect(tab.status).to_have_text("Downloading 2 of 5 MB…")
    go_on.set()
    expect(tab.alert).to_contain_text("the hub cannot be reached")
    narrator.failure = None
    tab.click("Try again")
    expect(tab.tiles.last).to_contain_text("We saw the dune")
    expect(tab.alert).to_have_count(0)

    served.stop()
    moved = album.rename(album.with_name("Skye"))
    served.start()
    page.reload()
    tab.click("Find them")
    page.keyboard.type(f"{moved}\n")
    expect(tab.hints).not_to_contain_text("cannot be found")
    assert tab.export()[1].count(b'<img src="data') == 4


def test_a_story_that_the_user_finished_is_exported_while_the_model_is_still_busy(
    page, serve, tmp_path
):
    (narrator := Counter()).hold()
    served = serve(make_photos(tmp_path / "one", ["elm"])[0].parent, model=narrator, wait=False)
    tab = Tab(page, served.listen())
    expect(tab.tiles).to_contain_text(["We saw"])
    tab.type(0, "Mine.")
    expect(tab.status).to_have_text("Saved · Finishing…")
    with page.expect_download() as download:
        tab.click("Close", "Export", "Web page")
    assert b"Mine." in Path(download.value.path()).read_bytes()
    expect(page.locator("#pages img").first).to_be_visible()
    tab.click("Give it one")
    expect(page.locator("#title")).to_be_focused()


def test_a_finger_can_hit_every_control_and_drag_a_photo(browser, served):
    size = {"width": 360, "height": 740}
    with browser.new_context(viewport=size, has_touch=True, is_mobile=True) as phone:
        tab, touch = Tab(page := phone.new_page(), served.listen()), phone.new_cdp_session(page)

        def fits():
            controls = page.locator(
                "button, a, input:not([type=checkbox]), select, textarea, .tick"
            )
            bad = """c => c.checkVisibility() && (Math.min(c.offsetWidth, c.offsetHeight) < 44
                || c.getBoundingClientRect().right > 360)"""
            assert controls.evaluate_all(f"all => all.filter({bad}).map(c => c.outerHTML)") == []

        def finger(kind, *points):
            points = [{"x": x, "y": y} for x, y in points]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

        y = tab.saved().tiles.first.bounding_box()["y"] + 80
        finger("Start", (90, y))
        expect(page.locator(".ghost")).to_be_visible()
        finger("Move", (200, y))
        finger("Move", (330, y))
        finger("End")
        expect(tab.tiles.first).to_contain_text("boat")
        page.get_by_label("Choose", exact=True).first.tap()
        fits()
        tab.button("Choose none").tap()
        tab.tiles.first.tap()
        for kind, points in (("Start", [(290, 250)]), ("Move", [(90, 250)]), ("End", [])):
            finger(kind, *points)
        expect(tab.sentence).to_have_value("We saw the apple (1).")
        for name in ("Reword", "Export", "Settings"):
            tab.button(name).tap()
            fits()

"""Takes a test in Chromium as a person would, by mouse, by touch or by keyboard alone."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.api import TOKEN

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1200, "height": 800}
# What is stored for each button or step of a method's scale, in their order.
CHOICES = {
    "mos": "12345",
    "intonation": "01234",
    "preference": ["a", "b", "equal"],
    "abx": ["a", "b", "equal"],
    "mushra": range(101),
    "cmos": range(-3, 4),
    "dmos": "12345",
    "similarity": "1234",
    "transcription": None,
}
FAST_AUDIO = """
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () { this.playbackRate = 16; return play.call(this); };
"""


def assert_usable(page):
    """No axe-core violation, and nothing wider than the screen."""
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def sign_in(page, url):
    page.goto(url)
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Experiments")).to_be_visible()


def go_to_tab(page, name):
    """Of an experiment."""
    with page.expect_navigation():
        page.get_by_role("navigation", name="Experiment").get_by_role("link", name=name).click()


class Taker:
    def __init__(self, page, *, keyboard=False, touch=False, look=lambda screen: None):
        """`look` is called once for each kind of screen."""
        self.page, self.keyboard, self.look, self.seen = page, keyboard, look, set()
        self.touch = touch
        self.next, self.turn = page.locator("[data-next]"), 0

    def reach(self, control):
        expect(control).to_be_enabled()
        if not self.keyboard:
            return control.focus()
        for _ in range(60):
            if control.evaluate("control => control === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError("the Tab key does not reach this control")

    def press(self, button, **where):
        if not self.keyboard:
            expect(button).to_be_enabled()
            return button.tap(**where) if self.touch else button.click(**where)
        self.reach(button)
        self.page.keyboard.press("Enter")

    def arrive(self, screen):
        expect(self.page.locator("#screen")).to_have_attribute("data-showing", screen)

    def inspect(self, screen):
        if screen not in self.seen:
            self.seen.add(screen)
            self.look(screen)

    def hear(self, holder):
        for clip in holder.locator(".clip").all():
            self.press(clip)
            expect(clip).to_contain_class("heard")
            self.page.keyboard.press("Escape")  # in MUSHRA the next would go on from its middle

    def go_on(self):
        heading = self.page.locator("h1").element_handle()
        self.press(self.next)
        heading.wait_for_element_state("hidden")

    def pass_volume(self):
        self.arrive("volume")
        self.hear(self.page)
        self.inspect("volume")
        self.go_on()

    def begin(self):
        """Up to the first trial."""
        self.arrive("welcome")
        self.inspect("welcome")
        self.go_on()
        if self.page.locator("#screen").get_attribute("data-layout") == "survey":
            self.answer_page()
            self.go_on()
        self.pass_volume()
        self.pass_introduction()
        self.arrive("page")

    def pass_introduction(self):
        for screen in ("part", "examples"):
            if self.page.locator("#screen").get_attribute("data-showing") == screen:
                self.hear(self.page)
                self.inspect(screen)
                self.go_on()

    def give(self, answer):
        """Returns the index of the choice, or what was typed."""
        self.turn += 1
        if (choices := answer.locator(".choice")).count():
            chosen = self.turn % choices.count()
            self.press(choices.nth(chosen))
            expect(choices.nth(chosen)).to_have_attribute("aria-pressed", "true")
            return chosen
        field = answer.locator("input, textarea").first
        self.reach(field)
        if field.get_attribute("type") != "range":
            typed = str(self.turn) if answer.locator(".numeric").count() else f"the {self.turn} foxes"
            field.fill("")
            self.page.keyboard.type(typed)
            return typed
        if self.keyboard:
            self.page.keyboard.press(["PageDown", "PageUp", "End"][self.turn % 3])
        else:
            self.press(answer.locator(".track"), position={"x": 20 + 37 * self.turn % 200, "y": 15})
        return int(answer.locator(".value").inner_text())

    def answer_page(self):
        """Returns each answer, if the page is scored."""
        place, chosen = self.page.locator(".place").text_content(), []
        place = re.sub(r"^Part \d+ of \d+ · ", "", place)
        screen = "scored" if place[:1].isdigit() else place.partition(" ")[0].lower() or "survey"
        trials = self.page.locator(".trial").all()
        self.hear(self.page.locator(".shared"))
        for at, trial in enumerate(trials):
            if place:
                expect(trial.locator(".choice, input").first).to_be_disabled()
            self.hear(trial)
            chosen += [self.give(answer) for answer in trial.locator(".answer").all()]
            if at == (len(trials) - 1) // 2:
                self.inspect(screen)
        return chosen if screen == "scored" else []

    def take(self):
        self.begin()
        chosen = []
        while self.page.locator("#screen").get_attribute("data-showing") == "page":
            chosen += self.answer_page()
            self.go_on()
            self.pass_introduction()
        self.arrive("thanks")
        self.inspect("thanks")
        return chosen


def at_first_trial(server, page, experiment, **how):
    page.goto(f"{server.url}/listen/{experiment.code}")
    taker = Taker(page, **how)
    taker.begin()
    return taker


def expect_saved(page):
    expect(page.get_by_role("status")).to_have_text("Saved.")


def swipe(page, start, end):
    """A finger's own events, which the browser may take for scrolling."""
    device = page.context.new_cdp_session(page)
    for step in range(11):
        point = {axis: a + (b - a) * step / 10 for axis, a, b in zip("xy", start, end, strict=True)}
        kind = "touchMove" if step else "touchStart"
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

"""One way to drive a page in Chromium, through Playwright, and in Firefox as it is shipped, through WebDriver BiDi."""

import base64
import contextlib
import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import websockets.sync.client
from playwright.sync_api import sync_playwright

_LOCAL = ("file:", "blob:", "data:")
_SECONDS = 60


class Page:
    """What a reader does and sees, built on the few steps that each browser takes in its own way."""

    def __init__(self):
        self.trouble = []  # errors, dialogs, and requests for anything but local files

    def each(self, selector, function):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map({function})")

    def texts(self, selector):
        return self.each(selector, "element => element.innerText")

    def text(self, selector):
        return self.texts(selector)[0]

    def boxes(self, selector):
        return self.each(selector, "element => element.getBoundingClientRect().toJSON()")

    def focus(self, selector, text=""):
        """Go to the first element that starts with some text."""
        self.evaluate(f"""(() => {{
          const all = [...document.querySelectorAll({json.dumps(selector)})];
          const element = all.find((each) => each.innerText.startsWith({json.dumps(text)}));
          element.scrollIntoView({{ block: "center" }});
          element.focus();
        }})()""")

    def focused(self):
        return self.evaluate("document.activeElement.innerText")

    def click(self, selector, text=""):
        place = "document.activeElement.getClientRects()[0].toJSON()"
        # After the page has changed, a browser may still shift it in a later frame, so aim until it stays in view.
        for _ in range(100):
            self.focus(selector, text)
            line = self.evaluate(place)
            self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            if self.evaluate(place) == line and 0 <= line["top"] < self.evaluate("innerHeight"):
                break
        self.point(line["x"] + line["width"] / 2, line["y"] + line["height"] / 2, click=True)

    def fill(self, selector, text):
        self.focus(selector)
        self.evaluate(f"document.activeElement.select(), document.execCommand('insertText', false, {json.dumps(text)})")

    def style_as_paper(self):
        self.evaluate("""[...document.styleSheets[0].cssRules].filter((rule) => rule.media).forEach(({ media }) => {
          media.mediaText = media.mediaText === "print" ? "all" : "not all";
        })""")


class _Chromium(Page):
    def __init__(self, tab, folder):
        super().__init__()
        self.tab, self.folder = tab, folder
        tab.on("request", lambda request: request.url.startswith(_LOCAL) or self.trouble.append(request.url))
        tab.on("console", lambda message: message.type == "error" and self.trouble.append(message.text))
        tab.on("pageerror", lambda error: self.trouble.append(error))
        tab.on("dialog", lambda dialog: self.trouble.append(dialog))

    def open(self, path):
        self.tab.goto(path.as_uri())

    def go_back(self):
        self.tab.go_back()

    def resize(self, size):
        self.tab.set_viewport_size(size)

    def evaluate(self, expression):
        return self.tab.evaluate(expression)

    def point(self, x, y, click=False):
        (self.tab.mouse.click if click else self.tab.mouse.move)(x, y)

    def press(self, key):
        self.tab.keyboard.press(key)

    def download(self, selector):
        with self.tab.expect_download() as download:
            self.click(selector)
        download.value.save_as(path := self.folder / download.value.suggested_filename)
        return path

    def pdf(self):
        return self.tab.pdf(format="A4")


class _Firefox(Page):
    def __init__(self, socket, folder):
        super().__init__()
        self.socket, self.folder, self.ids, self.downloads = socket, folder, itertools.count(), []
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        self.send("browser.setDownloadBehavior", downloadBehavior={"type": "allowed", "destinationFolder": str(folder)})
        events = ["log", "network.beforeRequestSent", "browsingContext.userPromptOpened", "browsingContext.downloadEnd"]
        self.send("session.subscribe", events=events, contexts=[self.tab])

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": (number := next(self.ids)), "method": method, "params": params}))
        while (message := self.receive()).get("id") != number:
            pass
        assert message["type"] == "success", message
        return message["result"]

    def receive(self):
        message = json.loads(self.socket.recv(_SECONDS))
        match message:
            case {"method": "browsingContext.downloadEnd", "params": download}:
                self.downloads.append(Path(download["filepath"]))
            case {"method": "network.beforeRequestSent", "params": {"request": {"url": url}}}:
                if not url.startswith(_LOCAL):
                    self.trouble.append(url)
            case {"method": "browsingContext.userPromptOpened"} | {"params": {"level": "error"}}:
                self.trouble.append(message["params"])
        return message

    def open(self, path):
        self.send("browsingContext.navigate", context=self.tab, url=path.as_uri(), wait="complete")

    def go_back(self):
        self.send("browsingContext.traverseHistory", context=self.tab, delta=-1)
        self.evaluate("document.readyState === 'complete' || new Promise((done) => (onload = () => done()))")

    def resize(self, size):
        self.send("browsingContext.setViewport", context=self.tab, viewport=size)

    def evaluate(self, expression):
        as_json = f"Promise.resolve(({expression})).then((value) => JSON.stringify(value ?? null))"
        answer = self.send("script.evaluate", expression=as_json, target={"context": self.tab}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def act(self, device, actions):
        self.send(
            "input.performActions", context=self.tab, actions=[{"type": device, "id": device, "actions": actions}]
        )

    def point(self, x, y, click=False):
        presses = [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")] if click else []
        self.act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def press(self, key):
        code = {"Tab": "\ue004", "Enter": "\ue006"}[key]
        self.act("key", [{"type": step, "value": code} for step in ("keyDown", "keyUp")])

    def download(self, selector):
        for earlier in self.folder.iterdir():  # Firefox would number a name that is taken.
            earlier.unlink()
        self.click(selector)
        while not self.downloads:
            self.receive()
        return self.downloads.pop()

    def pdf(self):
        a4 = {"width": 21.0, "height": 29.7}
        return base64.b64decode(self.send("browsingContext.print", context=self.tab, page=a4)["data"])


def _program(*names):
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")


@contextlib.contextmanager
def chromium(folder):
    program = _program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield _Chromium(playwright.chromium.launch(executable_path=program, args=quiet).new_page(), folder)


@contextlib.contextmanager
def firefox(folder):
    program, profile, downloads = _program("firefox-esr", "firefox"), folder / "profile", folder / "downloads"
    profile.mkdir()
    downloads.mkdir()
    offline = {"network.dns.disabled": True, "network.proxy.type": 0}
    settings = offline | {"browser.download.alwaysOpenPanel": False}  # The panel would take the keyboard's focus.
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in settings.items()))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stdout if "WebDriver BiDi listening on" in line)
            with websockets.sync.client.connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield _Firefox(socket, downloads)
        finally:
            process.terminate()

"""Drives the real app headless, and reads its screen."""

import asyncio
import base64
import re
from contextlib import asynccontextmanager

from irlens_tui.storage.source import ReadOptions
from irlens_tui.ui.app import IrlensApp
from irlens_tui.ui.kit.canvas import Canvas
from irlens_tui.ui.session.settings import Settings
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.run import Run
from irlens_tui.workspace.two_runs import Side, TwoRuns

NAMED = {"enter", "escape", "tab", "shift+tab", "space", "backspace", "up", "down", "left", "right"}
NAMED |= {"home", "end", "pageup", "pagedown"}


def make_app(*paths, against=None, at=None, follow=False, **settings):
    workspace = Run([str(path) for path in paths], ReadOptions(follow=follow), any_text=bool(against))
    if against:
        workspace = TwoRuns(Side(Run([str(against)], any_text=True)), Side(workspace))
    workspace.start()
    select = (lambda opened: find(opened, at)) if at else None
    return IrlensApp(workspace, Settings(select, at, **{"clipboard": "osc52", "follow": follow, **settings}))


class Driver:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot
        self.written = []

    async def settle(self):
        """Until the browser is at rest. It is never asked to redraw, so a missing redraw shows."""
        for _ in range(6000):
            await asyncio.sleep(0.005)
            if self.app.browser.is_at_rest:
                await self.pilot.pause()
                if self.app.browser.is_at_rest:
                    return
        raise AssertionError(f"the browser never settled:\n{self.screen}")

    async def press(self, *keys):
        self.send(*keys)
        await self.settle()

    def send(self, *keys):
        """Press keys without waiting. Each is a key's name, or text to be typed."""
        for key in keys:
            for one in [key] if key in NAMED or key.startswith("ctrl+") else key:
                self.app.browser.press(
                    *(("space", " ") if one in ("space", " ") else (one, one if len(one) == 1 else ""))
                )

    async def until(self, text):
        for _ in range(200):
            await self.settle()
            if text in self.screen:
                return
            await asyncio.sleep(0.05)
        raise AssertionError(f"{text!r} did not appear:\n{self.screen}")

    @property
    def screen(self):
        width, height = self.app.size
        cells = [[" "] * width for _ in range(height)]
        for canvas in self.app.browser.query(Canvas):
            if canvas.region.area and all(node.display for node in canvas.ancestors_with_self):
                for y, strip in enumerate(canvas.render_lines(canvas.outer_size.region), canvas.region.y):
                    if y < height:
                        cells[y][canvas.region.x : canvas.region.right] = strip.text.ljust(
                            canvas.region.width
                        )
        return "\n".join("".join(row).rstrip() for row in cells)

    @property
    def status(self):
        return self.screen.split("\n")[0]

    @property
    def footer(self):
        return self.screen.split("\n")[-1]

    @property
    def message(self):
        return self.app.browser.footer.message

    @property
    def at(self):
        return self.app.browser.session.step.entry.id

    @property
    def cursor_line(self):
        viewer = self.app.browser.session.viewer
        return viewer.sheet.document(viewer.place.on_new).statements[viewer.place.statement].text

    @property
    def clipboard(self):
        return base64.b64decode(re.findall(r"52;c;([^\a]*)", "".join(self.written))[-1]).decode()


@asynccontextmanager
async def browsing(*paths, size=(200, 50), **options):
    app = make_app(*paths, **options)
    written = []
    app.write = written.append
    try:
        async with app.run_test(size=size) as pilot:
            driver = Driver(app, pilot)
            driver.written = written
            await driver.settle()
            yield driver
    finally:
        app.workspace.close()


def posed(*keys):
    """Press keys and let the browser come to rest, so that a picture is always the same."""

    async def pose(pilot):
        ui = Driver(pilot.app, pilot)
        await ui.settle()
        for key in keys:
            await ui.press(key)
        pilot.app.browser.session.workspace.close()

    return pose

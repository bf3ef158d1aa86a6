"""The screen for one workspace: it builds the parts, and redraws them when something has happened."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen

from irlens_tui.ui.keys.groups import Host, Keys
from irlens_tui.ui.kit.canvas import Canvas
from irlens_tui.ui.kit.footer import Footer
from irlens_tui.ui.kit.keyboard import Keyboard
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.kit.tasks import Tasks
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.panes.layout import Layout
from irlens_tui.ui.panes.status import StatusBar
from irlens_tui.ui.session.opening import Opener
from irlens_tui.ui.session.reloading import Reloader
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.session.settings import Resume, Settings
from irlens_tui.workspace.workspace import Workspace

_SCAN_REDRAW_SECONDS = 0.2
"""A scan's news is drawn no more often than this, to leave it the interpreter."""
_KEY_PRIORITY_SECONDS = 0.15
"""How long after a key the scan and the tree's counts stand aside."""
_ONE_FRAME_SECONDS = 0.03
_FIRST_FRAME_SECONDS = 0.5
"""How long the first frame waits for its step. Drawing the empty panes meanwhile would delay it."""


class Browser(Screen[None], inherit_bindings=False, inherit_css=False):
    BLANK = True

    class Deliver(Message):
        """Brings a call onto the UI thread."""

        def __init__(self, call: Callable[[], object]) -> None:
            super().__init__()
            self.call = call

    class News(Message):
        """The workspace has changed."""

    class Reopened(Message):
        def __init__(self, workspace: Workspace, resume: Resume | None) -> None:
            super().__init__()
            self.workspace = workspace
            self.resume = resume

    class Redraw(Message):
        pass

    def __init__(self, workspace: Workspace, settings: Settings, theme: Theme, host: Host) -> None:
        super().__init__()
        self._theme = theme
        self._host = host
        self._news = threading.Event()
        self._alarm: asyncio.TimerHandle | None = None
        self._idle_alarm: asyncio.TimerHandle | None = None
        self._last_key = self._last_redraw = 0.0
        self._redraw_due = False
        self._first_frame_by = 0.0
        """Until the first frame is drawn: the time at which it is drawn, whatever it lacks."""
        self._held_screen = ExitStack()
        self._build(workspace, settings)

    def _build(self, workspace: Workspace, settings: Settings) -> None:
        self.footer = Footer(self._theme)
        tasks = Tasks(lambda call: self.post_message(self.Deliver(call)), self.footer.say)
        self.session = Session(workspace, settings, self._theme, tasks)
        self.panes = Layout(self._theme, self.session)
        self._status = StatusBar(self._theme, self.session, self.panes.findings)
        self._opener = Opener(self.session, self._host.fail)
        self._reloader = Reloader(self.session, lambda *new: self.post_message(self.Reopened(*new)))
        self.keys = Keys(self.session, self.panes, self.footer, self._host, self._opener, self._reloader)
        self._keyboard = Keyboard(self.footer, self.keys.groups, self._holds_keys)
        self._has_opened = False

    async def on_browser_reopened(self, message: Reopened) -> None:
        """Every part is made anew, so nothing of the old reading can stay on screen."""
        old = self.session
        old_panes = self.panes
        resume = self._opener.pending_resume or message.resume
        self._end_session()
        old.workspace.close()
        self._build(message.workspace, old.settings._replace(select=None, at=None, resume=resume))
        await self.recompose()
        self.session.take_looks_of(old)
        self.panes.take_place_of(old_panes)
        self._start_session()
        self.session.say("Reloaded")
        self._request_redraw()

    def compose(self) -> ComposeResult:
        yield self._status
        yield from self.panes.widgets()
        yield self.footer
        yield self.footer.notice

    def on_mount(self) -> None:
        self._held_screen.enter_context(self.app.batch_update())
        self._first_frame_by = time.monotonic() + _FIRST_FRAME_SECONDS
        self._start_session()

    def on_unmount(self) -> None:
        self._held_screen.close()
        self._end_session()

    def _start_session(self) -> None:
        self.session.workspace.subscribe(self._post_news)
        self._keyboard.perform(self._prepare)

    def _end_session(self) -> None:
        if self._idle_alarm:
            self._idle_alarm.cancel()
        for task in self.session.tasks.running():
            task.cancel()

    @property
    def is_at_rest(self) -> bool:
        """Say whether nothing more will happen until a key is pressed or the input grows."""
        busy = self.session.tasks.running() or self.session.workspace.is_reading()
        return not (busy or self._redraw_due or self._alarm or self._idle_alarm or self._news.is_set())

    def _holds_keys(self) -> bool:
        running = self.session.tasks.running()
        return any(task.holds_keys for task in running) or self.panes.tree.filtering.awaits_first_match

    def press(self, key: str, text: str) -> None:
        self._note_activity()
        if key != "W":
            self.keys.copying.forget()
        self._keyboard.press(key, text)
        self._request_redraw()

    def _note_activity(self) -> None:
        self._last_key = time.monotonic()
        self._opener.give_way()
        self.session.workspace.pause(_KEY_PRIORITY_SECONDS)

    def on_scrolling_touched(self, message: Scrolling.Touched) -> None:
        self._note_activity()
        if message.clicked:
            self.panes.focus(message.pane)
        if message.opened:
            self.press("enter", "")
        self._request_redraw()

    def on_browser_deliver(self, message: Deliver) -> None:
        self._keyboard.perform(message.call)
        self._request_redraw()

    def on_resize(self) -> None:
        self._request_redraw()

    def on_canvas_resized(self) -> None:
        self._request_redraw()

    def on_screen_resume(self) -> None:
        self._request_redraw()

    def _post_news(self) -> None:
        """Tell the UI of news, from any thread. All that happens until the next redraw makes one message."""
        if not self._news.is_set():
            self._news.set()
            self.post_message(self.News())

    def on_browser_news(self) -> None:
        workspace = self.session.workspace
        is_streaming = workspace.is_reading() and (self._has_opened or workspace.is_empty())
        self._redraw_at(self._last_redraw + (_SCAN_REDRAW_SECONDS if is_streaming else _ONE_FRAME_SECONDS))

    def _request_redraw(self) -> None:
        """Ask for a redraw. Many keys and results in a row make one redraw."""
        if not self._redraw_due:
            self._redraw_due = self.post_message(self.Redraw())

    def _redraw_at(self, moment: float) -> None:
        """Set an alarm for one redraw, unless one is due before then."""
        if self._alarm and self._alarm.when() <= moment:
            return
        self._clear_alarm()
        self._alarm = asyncio.get_running_loop().call_at(moment, self._request_redraw)

    def _clear_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = None

    def on_browser_redraw(self) -> None:
        now = self._last_redraw = time.monotonic()
        self._redraw_due = False
        self._news.clear()
        self._clear_alarm()
        if self._idle_alarm:  # Idle work must not start between a key and its frame.
            self._idle_alarm.cancel()
            self._idle_alarm = None
        self._keyboard.release()
        if self.session.is_loading and now < self._last_key + _ONE_FRAME_SECONDS:
            self._redraw_at(self._last_key + _ONE_FRAME_SECONDS)
            return  # A step that loads quickly is drawn once, together with the new cursor.
        self._keyboard.perform(self._prepare)
        for moment in (self.session.slow_at, self._keyboard.held_until):
            if moment and moment > now:
                self._redraw_at(moment)
        if now < (awaited_until := self._frame_awaited_until()):
            self._redraw_at(awaited_until)
        else:
            self._draw()

    def _frame_awaited_until(self) -> float:
        """Return how long the frame waits for work, so that what loads quickly is drawn once."""
        if self._first_frame_by and (self.session.tasks.running() or not self._has_opened):
            return self._first_frame_by
        if self.panes.inspector.is_loading:
            return self._last_key + _ONE_FRAME_SECONDS
        return 0.0

    def _draw(self) -> None:
        self._keyboard.perform(lambda: self.footer.offer(self.keys.hints()))
        for canvas in self.walk_children(Canvas):
            canvas.repaint(at_next_layout=bool(self._first_frame_by))
        rest = _ONE_FRAME_SECONDS
        if self._first_frame_by:
            self._first_frame_by = 0.0
            self._held_screen.close()
            self.refresh(layout=True)
            rest = _KEY_PRIORITY_SECONDS  # This frame is still to be painted.
        self._idle_at(time.monotonic() + rest)

    def _idle_at(self, moment: float) -> None:
        # Through the keyboard, which reports a failure. The event loop would only log it.
        loop = asyncio.get_running_loop()
        self._idle_alarm = loop.call_at(moment, self._keyboard.perform, self._use_idle_time)

    def _use_idle_time(self) -> None:
        """Load the next step as soon as a frame is out, and start all other work once the keys rest."""
        self._idle_alarm = None
        if self.session.slow_at is not None or self.keys.look_ahead():
            return  # The end of that work brings a redraw, and with it another call.
        quiet_at = self._last_key + _KEY_PRIORITY_SECONDS
        if time.monotonic() < quiet_at:
            self._idle_at(quiet_at)
        else:
            self.panes.use_idle_time()

    def _prepare(self) -> None:
        """Let each part ask for the work that it now needs. `Task.want` ignores what was asked for before."""
        self._opener.prepare()
        self._reloader.prepare()
        self._open_first_screen()
        self.session.prepare()
        self.keys.prepare()
        self.panes.prepare(*self.app.size)

    def _open_first_screen(self) -> None:
        """Open the first screen once there is something to show. An input without a tree opens on a tab."""
        session = self.session
        workspace = self.session.workspace
        has_tree = bool(workspace.tree.root.children)
        if self._has_opened or workspace.is_empty() or (has_tree and session.step is None):
            return
        if not has_tree and not self.panes.has_chosen_tab:
            tab = self.panes.tabs.first_with_rows()
            if tab is not self.panes.tabs.preferred and workspace.is_reading():
                return  # That tab may yet get rows.
            self.panes.open_tab(tab)
        self._has_opened = True
        self._first_frame_by = min(self._first_frame_by, time.monotonic() + _ONE_FRAME_SECONDS)
        workspace.pause(_KEY_PRIORITY_SECONDS)

"""The prompt, driven through a real pseudo-terminal and read from an emulated screen."""

import os
import sys
import time
from pathlib import Path

import pexpect
import pyte
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from formula_repl import Session
from formula_repl.repl.completion import WorkspaceCompleter
from formula_repl.repl.terminal import inline_image

PATIENCE = 60


class Terminal:
    def __init__(self, *arguments, **variables):
        self.screen = pyte.Screen(100, 60)
        self.stream = pyte.Stream(self.screen)
        inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "TERM_PROGRAM")}
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "formula_repl", *arguments],
            env={**inherited, "TERM": "xterm", **variables},
            dimensions=(60, 100),
            encoding="utf-8",
        )
        self.child.delaybeforesend = None
        self.screen.write_process_input = self.child.send
        self.wait_for("Try:")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def wait_until(self, is_ready):
        deadline = time.monotonic() + PATIENCE
        while not is_ready():
            assert time.monotonic() < deadline, self.text
            try:
                self.stream.feed(self.child.read_nonblocking(65536, 0.1))
            except pexpect.TIMEOUT:
                continue

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text)

    def type(self, keys, then):
        """At an empty prompt, type some keys and wait for some text."""
        self.wait_until(lambda: self.screen.display[self.screen.cursor.y].rstrip() == ">")
        self.child.send(keys)
        self.wait_for(then)

    def colours(self):
        return {cell.fg for row in self.screen.buffer.values() for cell in row.values()}

    def leave(self, keys, answer=None):
        self.type(keys, "")
        if answer:
            self.wait_until(lambda: "[y/n/c]" in self.screen.display[self.screen.cursor.y])
            self.child.send(answer)
        self.child.expect(pexpect.EOF, timeout=PATIENCE)
        self.child.close()
        return self.child.exitstatus


def test_a_session_at_the_prompt():
    terminal = Terminal()
    terminal.type("m <- lm(HighTemp ~ LowTemp,\rdata = weather); nobs(m)\r", "[1] 12")
    assert "+   data = weather" in terminal.text
    terminal.type("exit\r", "To leave, type q()")
    terminal.type("> 1:3\r", "Leave out the >")
    terminal.type("\x1b[200~c(7,\t8)\x1b[201~\r", "[1] 7 8")
    assert "^I" not in terminal.text
    terminal.type("nonsense\r", "object 'nonsense' not found")
    terminal.type("predict(m, Low\t", "predict(m, LowTemp =")
    terminal.wait_for("predict(object, newdata = NULL")
    terminal.child.send("12)\r")
    terminal.wait_for("27.7528")
    terminal.type("cat('spin', 'ning\\n', sep = ''); repeat 1\r", "spinning")
    terminal.child.sendintr()
    terminal.wait_for("Interrupted")
    terminal.type("\x1b[200~a <- 20\nif (a) {\n  a + nobs(m)\n}\x1b[201~\r", "[1] 32")
    assert len(terminal.colours()) > 2
    assert terminal.leave("q('no', status = 4)\r") == 4

    later = Terminal(NO_COLOR="1")
    later.type("\x12a <- 2", "a + nobs(m)")
    assert later.colours() == {"default"}
    later.child.close(force=True)


def test_leaving_offers_to_save_and_replaces_no_file():
    Path("workspace.RData").write_text("yesterday's")
    terminal = Terminal()
    terminal.type("d <- head(cars); k <- 3; save(d, file = 'd'); nrow(d)\r", "[1] 6")
    terminal.type("q()\r", "[y/n/c]")
    assert "Not saved: k." in terminal.text
    terminal.child.send("c\r")
    assert terminal.leave("\x04", answer="y\r") == 0
    assert Path("workspace.RData").read_text() == "yesterday's"

    later = Terminal()
    later.type("load('workspace-2.RData'); k * nrow(d)\r", "[1] 18")
    assert later.leave("q()\r") == 0


def test_a_script_stays_open_and_a_plot_is_sketched_and_updated():
    Path("start.rx").write_text("m <- lm(dist ~ speed, cars)\nstop('halfway')\n")
    terminal = Terminal("-i", "start.rx")
    assert "start.rx:2: halfway" in terminal.text
    terminal.type("plot(dist ~ speed, cars, main = 'Braking')\r", "↑ dist")
    assert "Plot: start-plots/001.png" in terminal.text
    terminal.type("", "")
    before = Path("start-plots/001.png").read_bytes()
    terminal.type("abline(m)\r", "")
    terminal.wait_until(lambda: terminal.text.count("↑ dist") == 2)
    assert any("\u2800" < char <= "\u28ff" for char in terminal.text)
    assert terminal.leave("\x04", answer="n\r") == 0
    assert [file.read_bytes() != before for file in Path("start-plots").iterdir()] == [True]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("summar|", "summary"),
        ("my_d|", "my_data"),
        ("lm(y ~ x, wei|", "weights = "),
        ("confint(m, lev|", "level = "),
        ("m$coe|", "coefficients"),
        ("m$qr$ra|", "rank"),
        ("x <- summary(m)$r.s|", "r.squared"),
        ("sqrt(anova(m)$Me|", "`Mean Sq`"),
        ("my_data$|", "`rain mm`"),
        ("lm(mpg ~ dis|, data = mtcars)", "disp"),
        ("lm(yield ~ log(ra|", "`rain mm`"),
        ("lm(HighTemp ~ Lo|", "LowTemp"),
        ("predict(m, |", "wt = "),
        ("predict(m, wt = 3, |", "hp = "),
        ("read.csv('sur|", "vey.csv"),
        ("double_it(fa|", "factor = "),
    ],
)
def test_completion(typed, expected):
    Path("survey.csv").touch()
    session = Session()
    session.run(
        "m <- lm(mpg ~ log(wt) + hp, mtcars); double_it <- function(x, factor = 2) x * factor;"
        "my_data <- data.frame(`rain mm` = 1, yield = 2, check.names = FALSE)"
    )
    document = Document(typed.replace("|", ""), typed.index("|"))
    completer = WorkspaceCompleter(session.interpreter.workspace)
    offered = [found.text for found in completer.get_completions(document, CompleteEvent())]
    assert expected in offered[:3]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"TERM": "xterm-kitty"}, "\x1b_Ga=T,f=100,q=2,m=0;cG5n\x1b\\"),
        ({"TERM_PROGRAM": "iTerm.app"}, "\x1b]1337;File=inline=1;size=3;width=70:cG5n\a"),
        ({"TERM_PROGRAM": "iTerm.app", "TMUX": "1"}, None),
        ({"TERM": "xterm"}, None),
    ],
)
def test_images_go_only_to_terminals_that_show_them(variables, expected, monkeypatch):
    for name in ("TERM", "TERM_PROGRAM", "TMUX"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert inline_image(b"png") == expected

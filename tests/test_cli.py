import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from formula_repl import __version__
from formula_repl.cli import main

RX = [sys.executable, "-m", "formula_repl"]
EXAMPLES = Path(__file__).parents[1] / "examples"


def test_code_on_the_command_line_with_preloaded_data(capsys):
    Path("d.csv").write_text("x,y\n1,2\n3,4\n")
    assert main(["--data", "d=d.csv", "-e", "total <- sum(d$y)", "-e", "total"]) == 0
    assert capsys.readouterr().out == "[1] 6\n"


def test_code_on_standard_input():
    done = subprocess.run(RX, input="1 + 1", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "[1] 2\n")


def test_an_error_shows_its_place_and_the_nearest_name(capsys):
    Path("a.R").write_text("x <- 1\nsumary(x)\n")
    assert main(["a.R"]) == 1
    assert capsys.readouterr().err == (
        'Error: a.R:2: could not find function "sumary"\n'
        "    sumary(x)\n"
        "    ^^^^^^\n"
        "Did you mean 'summary'?\n"
    )


@pytest.mark.parametrize("argv", [["--nope"], ["absent.rx"], ["--data", "d"], ["a.rx", "-e", "1"]])
def test_a_wrong_call_exits_with_2(argv):
    with pytest.raises(SystemExit) as caught:
        main(argv)
    assert caught.value.code == 2


def test_quit_sets_the_status(capsys):
    assert main(["-e", "q(status = 3); print('after')"]) == 3
    assert not capsys.readouterr().out


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"rx {__version__}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["é", "°F", "R² ± 5 µm", "“Größe” – año"])
def test_scripts_as_editors_save_them(encoding, text, capsys):
    Path("a.rx").write_bytes(f"# note\r\ncat('{text}')\r\n".encode(encoding))
    assert main(["a.rx"]) == 0
    assert capsys.readouterr().out == text


def test_a_closed_pipe_ends_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*RX, "-e", "repeat print(1)"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_weather_example_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", *RX[1:], EXAMPLES / "weather.rx"]
    done = subprocess.run(command, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "27.7528" in done.stdout
    assert "numpy" in loaded
    assert loaded.isdisjoint({"pandas", "matplotlib", "scipy", "prompt_toolkit"})


# Each figure is as R prints it for the same file.
@pytest.mark.parametrize(
    ("example", "figure"),
    [
        ("categories", "19.2506"),
        ("counts", "408.7638"),
        ("curves", "4.513"),
        ("mixed", "11.42"),
        ("panel", "(0.718)"),
        ("survival", "Concordance= 0.681"),
    ],
)
def test_each_kind_of_model_has_an_example_that_runs(example, figure, tmp_path):
    script = shutil.copy(EXAMPLES / f"{example}.rx", tmp_path)
    done = subprocess.run([*RX, script], capture_output=True, text=True, cwd=tmp_path, check=True)
    assert figure in done.stdout

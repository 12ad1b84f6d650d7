"""The `%%rx` magic, in a real kernel."""

import pytest
from jupyter_client.manager import start_new_kernel


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Run a cell, and return its outputs by stream name or media type."""
    manager, client = start_new_kernel(cwd=tmp_path_factory.mktemp("notebook"))

    def run(code):
        outputs = {}

        def collect(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                outputs[content["name"]] = outputs.get(content["name"], "") + content["text"]
            elif kind == "error":
                outputs["error"] = "\n".join(content["traceback"])
            outputs.update(content.get("data", {}))

        client.execute_interactive(code, output_hook=collect, timeout=90)
        return outputs

    assert "error" not in run(
        "%load_ext formula_repl\nimport pandas as pd\n"
        "d = pd.DataFrame({'x': [1, 2, 3, 4], '<b>': [2.0, 3, 5, 6]})"
    )
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_frames_go_in_by_name_and_variables_come_back(cell):
    assert cell("%%rx -o m,k\nm <- lm(x ~ ., d); k <- 2; nobs(m)") == {"stdout": "[1] 4\n"}
    assert cell("round(m.r_squared * k, 2)")["text/plain"] == "1.96"
    for code in ("m", "m.summary()"):
        page = cell(code)["text/html"]
        assert "<table" in page
        assert "&lt;b&gt;" in page
        assert "<b>" not in page


def test_a_frame_is_passed_again_only_when_python_changes_it(cell):
    cell("e = pd.DataFrame({'x': [1, 2]}); scale = 10")
    cell("%%rx -i scale\ne$x <- e$x * scale")
    assert cell("%rx sum(e$x)")["text/plain"] == "30"
    cell("e.loc[0, 'x'] = 5")
    assert cell("%rx sum(e$x)")["text/plain"] == "7"


def test_plots_are_inline(cell):
    assert len(cell("%%rx\nplot(dist ~ speed, cars)")["image/png"]) > 1000


def test_an_error_has_no_python_traceback(cell):
    assert (
        cell("%%rx\n1\nstop('no')")["error"]
        == "Error: <cell>:3: no\n    stop('no')\n    ^^^^^^^^^^"
    )


def test_a_line_that_assigns_shows_nothing(cell):
    assert cell("%rx three <- 3") == {}


def test_a_notebook_variable_that_was_not_passed_is_pointed_out(cell):
    cell("threshold = 2")
    assert "%%rx -i threshold" in cell("%%rx\nthreshold + 1")["error"]


def test_losing_a_column_that_r_code_added_is_noted(cell):
    cell("f = pd.DataFrame({'x': [1, 2]})")
    cell("%%rx\nf$twice <- 2 * f$x")
    cell("f.loc[0, 'x'] = 5")
    assert "twice" in cell("%%rx\nnrow(f)")["stderr"]


def test_rerunning_a_cell_that_loads_a_frame_starts_it_afresh(cell):
    for _ in range(2):
        cell("prices = pd.DataFrame({'cents': [100, 300]})")
        cell("%%rx\nprices$cents <- prices$cents / 100")
        assert cell("%rx sum(prices$cents)")["text/plain"] in ("4", "4.0")


def test_a_fits_plot_shows_without_pyplot(cell):
    cell("%%rx -o line\nline <- lm(dist ~ speed, cars)")
    assert "image/png" in cell("line.plot()")


@pytest.mark.parametrize("call", ["modelsummary(m)", "tab_model(m)", "stargazer(m, type = 'html')"])
def test_a_table_of_models_is_shown_as_a_table(cell, call):
    page = cell(f"%%rx\nm <- lm(x ~ ., d); {call}")["text/html"]
    assert page.startswith("<table")
    assert "&lt;b&gt;" in page

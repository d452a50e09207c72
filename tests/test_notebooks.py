"""The notebooks under other settings, and on other people's data."""

import html
import re
from contextlib import redirect_stdout
from io import StringIO
from itertools import product
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from IPython.display import Markdown

import condlib
from condlib.publish import chapter
from condlib.publish.paper import write_paper
from condlib.publish.reproduce import notebooks

CORE = ["figure4", "table6", "variant_selection"]


def code(name):
    return [c for c in nbformat.read(notebooks()[name], 4).cells if c.cell_type == "code"]


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Execute a notebook's cells in this process. Returns its variables, and all that it `said`."""
    monkeypatch.chdir(tmp_path)
    said = []

    def hear(shown, **_):
        said.append(shown.data if isinstance(shown, Markdown) else str(shown))

    monkeypatch.setattr(chapter, "display", hear)
    monkeypatch.setattr(chapter, "begin", lambda: None)
    monkeypatch.setattr(chapter, "answer", lambda text, finding="": said.extend([text, finding]))
    monkeypatch.setattr(chapter, "_save", lambda *_: None)

    def execute(name, names=None, **settings):
        said.clear()
        names, (first, *rest) = {} if names is None else names, code(name)
        exec(first.source, names)
        names |= settings
        with redirect_stdout(StringIO()):
            for cell in rest:
                exec(cell.source, names)
        return names | {"said": html.unescape(" ".join(said))}

    return execute


@pytest.mark.parametrize(
    ("name", "group", "protocol", "models"),
    list(
        product(
            CORE,
            [(1, "deductive"), (2, "inductive")],
            ["pooled", "published"],
            ["mmt_deductive,mfa", "epsilon_mmt", "mmt_original,mmt_deductive"],
        )
    ),
)
def test_the_prose_speaks_only_of_what_was_run(run, name, group, protocol, models):
    experiment, instruction = group
    said = run(
        name, experiment=experiment, instruction=instruction, protocol=protocol, models=models
    )["said"]
    other = {"pooled": "published", "published": "pooled"}[protocol]
    assert protocol in said
    assert not re.search(rf"{other} (protocol|medians)|Exp\. {3 - experiment}|\bnan\b", said)
    assert not re.search("uppositional|directional", said)


def test_a_baseline_is_not_called_a_cognitive_model(run):
    said = run("figure4", experiment=2, instruction="inductive", models="mfa")["said"]
    assert "the group median has an error of 17.5" in said
    assert "cognitive model" not in said


def test_the_leader_is_the_one_with_the_lowest_score(run):
    settings = {"experiment": 1, "instruction": "inductive", "protocol": "pooled"}
    names = run("figure4", models="mmt_original,mmt_deductive,mfa", **settings)
    assert names["scores"].mae.tolist() == pytest.approx([16.72, 17.06, 15.18], abs=0.02)
    assert (
        "goes to the group median. Among the cognitive models it goes to original" in names["said"]
    )


@pytest.mark.parametrize("name", CORE)
def test_a_users_file_is_not_compared_with_the_paper(run, inputs, name):
    names = run(name, data_path=inputs / "refused/seven-point.csv", scale=[1, 7])
    assert len(names["results"][0].study.answers) == 96
    assert not re.search("the paper|Table 6|Figure 4|Exp\\.", names["said"], re.IGNORECASE)


def test_the_visible_cells_of_figure4_work_in_a_blank_notebook(inputs):
    visible = "\n".join(
        c.source for c in code("figure4") if "prose" not in c.metadata.get("tags", [])
    )
    own = f"condlib.read_responses({str(inputs / 'clean.csv')!r})"
    pasted, lines = re.subn(r"condlib\.load_singmann_klauer\(.*\)", lambda _: own, visible)
    exec(pasted, names := {})
    assert lines == 1
    drawn = sorted(float(text.get_text()) for ax in names["figure"].axes for text in ax.texts)
    assert drawn == pytest.approx(sorted(condlib.gather(names["results"], "scores").mae), abs=0.006)
    assert len(names["data"]) == 96


def test_a_refused_file_leaves_no_earlier_result_to_save(run, inputs):
    names = {}
    run("your_data", names, data_path=inputs / "clean.csv", models="mfa")
    assert list(names["result"].models) == ["mfa"]
    saved = sorted(Path().rglob("*"))
    with pytest.raises(condlib.InputError):
        run("your_data", names, data_path=inputs / "refused/seven-point.csv")
    with pytest.raises(AttributeError):
        exec(code("your_data")[-2].source, names)
    assert sorted(Path().rglob("*")) == saved


def test_a_link_in_a_group_name_stays_text(command, small):
    link = "[a](http://example.invalid) www.example.invalid"
    pd.concat([small.assign(arm=link), small.assign(arm="<b>")]).to_csv("study.csv", index=False)
    settings = {"data_path": "study.csv", "group": "arm", "protocol": "pooled"}
    words = [word for pair in settings.items() for word in ("-p", *pair)]
    assert command("reproduce", "figure4", *words) is None

    write_paper([notebooks()["figure4"]], Path("results/notebooks"), Path("paper.html"))
    page = Path("paper.html").read_text(encoding="utf-8")
    assert link in html.unescape(page)
    assert not re.search(r'href="[^"]*example', page)
    assert "&lt;b&gt;" in page

"""Results show, plot and save themselves."""

import json
import shutil
from pathlib import Path

import matplotlib.style
import nbformat
import pytest
from nbclient import NotebookClient

import condlib


def record(folder):
    return json.loads(Path(folder, "run.json").read_text())


def test_results_display_their_scores_and_text_stays_text(small):
    data = small.assign(instruction="<b>x</b>")
    for result in (condlib.leave_one_out(data, "mfa"), condlib.fit(data, "epsilon_mmt", "pooled")):
        assert f"{result.scores.mae.item():.2f}" in repr(result)
        assert f"{result.scores.mae.item():.2f}" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


def test_a_plot_shows_once_in_a_blank_notebook():
    result = "condlib.leave_one_out(condlib.simulate('epsilon_mmt', 3, 1), 'mfa')"
    cells = [f"import condlib; {result}.plot()", "%matplotlib inline", f"{result}.plot()"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook).execute()
    for cell in notebook.cells[::2]:
        assert ["image/png" in output.data for output in cell.outputs] == [True]


def test_a_plot_ignores_the_active_style_and_leaves_it_alone(small):
    result = condlib.leave_one_out(small.assign(instruction=r"$\nope$"), "mfa")
    plain = result.plot()._repr_mimebundle_()
    with matplotlib.style.context(["dark_background", {"font.size": 30}]):
        assert result.plot()._repr_mimebundle_() == plain
        assert matplotlib.rcParams["font.size"] == 30


def test_the_record_holds_the_settings_and_the_data_that_were_used(inputs, tmp_path):
    data = condlib.read_responses(inputs / "clean.csv", missing=999)
    for name, table in {"whole": data, "part": data[data.task == "Flöhe"]}.items():
        condlib.leave_one_out(table, "mfa", condlib.Pooled(squared=True)).save(tmp_path / name)
    whole, part = record(tmp_path / "whole"), record(tmp_path / "part")
    assert whole["settings"]["protocol_settings"]["squared"] is True
    assert (whole["inputs"][0]["file"], whole["settings"]["missing"]) == ("clean.csv", ["999"])
    assert (part["inputs"], part["study"]["answers"]) == ([], 48)
    assert part["study"]["sha256"] != whole["study"]["sha256"]


def test_a_fit_replaces_only_a_fit_and_leaves_no_stale_file(small, tmp_path):
    condlib.fit(small, "mmt_deductive", "published").save(tmp_path)
    assert (tmp_path / "individuals.csv").exists()
    (tmp_path / "notes.txt").write_text("mine")
    condlib.fit(small, "mmt_deductive", "pooled").save(tmp_path)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {*record(tmp_path)["outputs"], "run.json", "notes.txt"}
    assert "individuals.csv" not in names
    with pytest.raises(condlib.InputError, match="would be overwritten"):
        condlib.leave_one_out(small, "mfa").save(tmp_path)


@pytest.mark.parametrize(("version", "known"), [(1, True), (99, False)])
def test_a_folder_of_the_first_release_is_recognised_and_a_later_format_is_not(
    small, tmp_path, version, known
):
    folder = shutil.copytree(Path(__file__).with_name("results-0.1.0"), tmp_path / "old")
    (folder / "run.json").write_text(json.dumps(record(folder) | {"format": version}))
    result = condlib.leave_one_out(small, "mfa")
    if known:
        result.save(folder)
        assert record(folder)["format"] == 2
    else:
        with pytest.raises(condlib.InputError, match="would be overwritten"):
            result.save(folder)

import json
from dataclasses import replace

import pytest
import toys

from phototale.errors import OptionError
from phototale.papers.beam_search.settings import Search
from phototale.papers.corpus.readers import numbered
from phototale.papers.corpus.splits import read_split
from phototale.papers.experiments.entries import planned
from phototale.papers.experiments.runs import Runner
from phototale.papers.experiments.tables import training_table
from phototale.papers.training.predict import Request


@pytest.fixture(autouse=True)
def no_curves(monkeypatch):
    monkeypatch.setattr("phototale.papers.training.loop.draw_curves", lambda *_: None)


@pytest.fixture(scope="module")
def unseen(toy, tmp_path_factory):
    """Stories that training holds out."""
    lines, path = (
        toy.stories.read_text().splitlines(True),
        tmp_path_factory.mktemp("a") / "test.jsonl",
    )
    path.write_text("".join(lines[int(numbered(s.id))] for s in read_split(toy.stories, "val")))
    return path


def experiment(toy, unseen, out, *recipes):
    settings = [part for change in (*toys.SMALL, "training.epochs=1") for part in ("--set", change)]
    return ["experiment", *recipes, *toy.arguments, "--test", unseen, "-o", out, *settings]


def test_recipes_and_seeds_become_a_table_and_nothing_is_done_twice(command, toy, unseen, tmp_path):
    test, out = unseen, tmp_path / "out"
    arguments = experiment(toy, test, out, "xe-ss", "inet@0,1")
    status, table, _ = command(*arguments, "--hiding-test", "inet")
    assert status == 0 and table == (out / "results.md").read_text("utf-8")
    assert "by both (photos)* | 64.4 | 40.1 | 23.9 | 14.7 | 35.6 | 29.7 | 10.0 |" in table
    assert "| relevance | non-redundancy | METEOR by seed |" in table
    assert "| INet beats XE-ss | inet - xe-ss |  |  | no verdict on 1 shared seed |" in table
    assert "| one constant story |" in table and "| inet | 2 | hidden slots |" in table

    told = out / "xe-ss-seed0" / "test-plain-hide0.jsonl"
    scored = command("score", told, "--references", test, "--metrics", "bleu1", "--json")[1]
    assert f"| xe-ss | {json.loads(scored)['scores']['bleu1']:.1f} ±" in table

    stamps = {file: file.stat().st_mtime_ns for file in out.glob("*/*")}
    assert command(*arguments, "--hiding-test", "inet")[1] == table
    assert {file: file.stat().st_mtime_ns for file in out.glob("*/*")} == stamps

    for form in ("album", "challenge"):
        path = tmp_path / f"{form}.json"
        assert (
            command(
                "predict",
                told.parent,
                *toy.arguments[2:],
                "--data",
                test,
                "-o",
                path,
                "--format",
                form,
            )[0]
            == 0
        )
        again = command("score", path, "--references", test, "--metrics", "bleu1", "--json")[1]
        assert json.loads(again)["scores"] == json.loads(scored)["scores"]
    path = tmp_path / "between.jsonl"
    command("predict", told.parent, *toy.arguments[2:], "--data", test, "-o", path, "--interpolate")
    for story in map(json.loads, path.read_text().splitlines()):
        assert story["imagined"] == list(range(1, len(story["sentences"]), 2))
        assert len(story["sentences"]) == 2 * len(story["photos"]) - 1


def test_runs_go_side_by_side_and_are_scored_elsewhere_without_weights(
    command, toy, unseen, tmp_path
):
    arguments = experiment(toy, unseen, tmp_path, "xe-ss", "hlst")
    status, table, _ = command(*arguments, "--jobs", "2", "--no-score")
    assert status == 0 and "| hlst | 0.01 |  | 1 of 1 (not converged) |" in table
    assert "METEOR" not in table and "Not finished" not in table
    for weights in tmp_path.glob("*/*.safetensors"):
        weights.unlink()
    table = command(*arguments, "--seeds", "0,1", "--minutes", "0")[1]
    assert "in no table:** xe-ss@1, hlst@1." in table and "| HLST beats XE-ss |" in table
    assert command(*arguments)[0] == 0 and not list(tmp_path.glob("*/*.safetensors"))


def test_a_users_results_page_is_not_replaced(command, toy, unseen, tmp_path):
    (tmp_path / "results.md").write_text("# Mine")
    assert "no experiment wrote this" in command(*experiment(toy, unseen, tmp_path, "inet"))[2]
    assert [file.read_text() for file in tmp_path.iterdir()] == ["# Mine"]


def test_the_later_seeds_of_all_come_last():
    order = [
        (r.name, r.training.seed) for r in planned(["inet-b", "inet@0,1", "hlst"], "0,1", [], 0)
    ]
    assert order == [
        ("inet-b", 0),
        ("inet", 0),
        ("inet", 1),
        ("hlst", 0),
        ("inet-b", 1),
        ("hlst", 1),
    ]


def test_a_parent_comes_first_rates_are_tried_and_a_stop_loses_nothing(toy, unseen, tmp_path):
    (tmp_path / "tuned.toml").write_text('extends = "xe-ss"\ntuned_from = "xe-ss"')
    changes = [*toys.SMALL, "training.epochs=2", "training.batch=72", "sampling.most=0"]
    entries, begun = planned([f"{tmp_path / 'tuned.toml'}@4"], "0", changes, True), []

    def stopping(name, done, _total):
        begun.extend([name] * (done == 0))
        if name == "tuned-seed4" and done == 1 and begun.count(name) == 1:
            begun.append(name)
            raise KeyboardInterrupt

    runner = Runner(
        toy.inputs, tmp_path, Request(unseen, toy.features), lambda _: (), progress=stopping
    )
    how = entries, [1e-6, 1e-2, 1e30]
    with pytest.raises(KeyboardInterrupt):
        runner.run(*how)
    assert begun.index("xe-ss-seed4") < begun.index("tuned-rate1e-06")
    systems = runner.run(*how)
    assert begun.count("xe-ss-seed4") == begun.count("xe-ss-rate0.01") == 1
    tuned, parent = systems["tuned"], systems["xe-ss"]
    assert parent.first.recipe.training.rate == 1e-2 and parent.trials[1e30] is None
    assert tuned.trials[1e-6].logged()["perplexity"] == pytest.approx(
        parent.runs[4].logged()["perplexity"], rel=0.05
    )
    assert tuned.seconds(4) > parent.seconds(4) > 0
    assert " of 2 (not converged), after xe-ss |" in training_table(systems)
    assert "(an end of the range)" in training_table(
        {"": replace(parent, trials={1e-2: None, 1: None})}
    )


def test_a_whole_trial_is_the_first_seed_and_an_ablation_takes_its_rate(toy, unseen, tmp_path):
    changes = [*toys.SMALL, "training.epochs=1", "training.patience=1", "training.batch=72"]
    trained, request = set(), Request(unseen, toy.features)
    note = lambda name, done, total: trained.update([name] * (done < total))  # noqa: E731
    runner = Runner(toy.inputs, tmp_path, request, lambda _: (), progress=note)
    systems = runner.run(planned(["inet", "inet-n"], "0", changes, True), [1e-6, 1e-2])
    assert trained == {"inet-rate1e-06", "inet-rate0.01", "inet-n-seed0"}
    assert [system.first.recipe.training.rate for system in systems.values()] == [1e-2] * 2


def test_with_rates_all_get_the_first_ones_budget_and_search():
    first, hlst, compact = planned(["xe-ss", "hlst", "compact"], "0", [], True)
    assert (compact.training.epochs, compact.training.batch) == (100, 64)
    assert {recipe.presets()["benchmark"] for recipe in (first, hlst, compact)} == {Search()}
    assert hlst.presets()["own"].beam == 4


def test_a_recipe_tuned_from_itself_is_refused():
    with pytest.raises(OptionError, match="xe-ss is tuned from itself"):
        planned(["inet"], "0", ["tuned_from=xe-ss"], False)


@pytest.mark.parametrize("rates", ["fast", "0", "1e-3,", "nan", "-1"])
def test_bad_rates_are_refused_before_anything_is_written(rates, command, toy, tmp_path):
    status, _, errors = command(
        "experiment", "xe-ss", *toy.arguments, "-o", tmp_path / "out", f"--rates={rates}"
    )
    assert status == 1 and "numbers above 0" in errors and not (tmp_path / "out").exists()

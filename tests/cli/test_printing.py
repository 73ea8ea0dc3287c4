"""What `tell` prints, and when. The narrator is quick, so that these are."""

import io
import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest
from outside_narrator import Namer

from phototale import Story, cli
from phototale.cli.console import progress_bars
from phototale.telling import pipeline


@pytest.fixture
def namer(monkeypatch):
    namer = Namer()
    monkeypatch.setattr(pipeline, "open_narrator", lambda *_: namer)
    return namer


@pytest.fixture
def photos(samples, namer):
    return sorted(samples.iterdir())[1:3]


def run(monkeypatch, *arguments, **streams):
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:
        for name, value in {"argv": ["phototale", *map(str, arguments)], **streams}.items():
            patch.setattr(sys, name, value)
        cli.main()
    return stopped.value.code or 0


def test_only_the_sentences_and_the_users_title_are_printed(command, photos, tmp_path):
    _, output, errors = command("tell", *photos, "-o", tmp_path / "story.json")
    assert (
        output == "We saw the rocket.\nWe saw the coffee.\n" and "Occasion: a day out\n" in errors
    )
    assert Story.load(tmp_path / "story.json").title == "rocket and coffee"
    assert json.loads(command("tell", *photos, "--json")[1])["title"] == "rocket and coffee"

    words = "--say", "1", "-5 degrees.", "--caption", "2", "tea", "--about", "a launch"
    _, output, errors = command("tell", *photos, *words, "--title=--force", "--variants", "2")
    assert output == "\n---\n\n".join(["--force\n\n-5 degrees.\nWe saw the tea.\n"] * 2)
    assert errors.count("Occasion: a launch\n") == 1


def test_chapters_are_paragraphs(command, photos):
    output = command("tell", *photos * 6)[1]
    moments = json.loads(command("tell", *photos * 6, "--json")[1])["moments"]
    numbers = [n for n, part in enumerate(output.split("\n\n"), 1) for _ in part.splitlines()]
    assert numbers == [m["chapter"] for m in moments] and numbers[-1] > 1


def test_each_sentence_is_flushed_before_the_next_is_written(photos, namer, monkeypatch):
    class Screen(io.StringIO):
        def flush(self):
            seen.add((namer.written, self.getvalue().count("\n")))

    seen = set()
    assert run(monkeypatch, "tell", *photos, stdout=Screen()) == 0
    assert {(1, 1), (2, 2)} <= seen


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_files_outlive_a_reader_that_has_gone(photos, tmp_path, monkeypatch, flags):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as output, open(os.dup(writer), "w") as errors:  # noqa: PTH123
        line = "tell", *photos, "--variants", "8", "-o", tmp_path / "story.txt", *flags
        assert run(monkeypatch, *line, stdout=output, stderr=errors) == 0
    assert ["the coffee" in path.read_text() for path in tmp_path.iterdir()] == [True] * 8


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")  # noqa: PTH110
def test_a_full_standard_output_is_an_error_that_loses_no_file(
    photos, tmp_path, monkeypatch, capsys
):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert run(monkeypatch, "tell", *photos, "-o", tmp_path / "a.txt", stdout=full) == 1
    assert (tmp_path / "a.txt").exists() and "error: standard output" in capsys.readouterr().err


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="no pseudo-terminals here")
@pytest.mark.parametrize("piped", [False, True])
def test_a_sentence_is_printed_whole_while_a_bar_is_shown(piped):
    sentence = "We [b]walked[/b] :smile: " + "on and " * 20 + "on."
    script = f"""
from phototale.cli.console import progress_bars
with progress_bars() as progress:
    progress("Writing", 1, 3)
    print({sentence!r}, flush=True)
"""
    screen, terminal = os.openpty()
    done = subprocess.run(
        [sys.executable, "-c", script],
        stdout=subprocess.PIPE if piped else terminal,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "80"},
        text=True,
        check=True,
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as file:  # noqa: PTH123
        while part := file.read(2**16):  # Linux ends it with an error
            shown += part
    assert b"Writing" in shown
    if piped:
        assert done.stdout == f"{sentence}\n" and b"walked" not in shown
    else:
        assert f"\x1b[2K{sentence}\r\n".encode() in shown  # on a line that was rubbed out first


def test_piped_progress_says_once_that_a_stage_is_done(capsys):
    with progress_bars() as progress:
        for done in 0, 1, 2, 2:
            progress("Describing", done, 2)
    assert capsys.readouterr().err == "Describing: 0/2\nDescribing: 2/2\n"

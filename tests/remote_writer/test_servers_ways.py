"""What each kind of server does in its own way. Ollama's and llama.cpp's replies are shaped as
0.24 and b9222 gave them, OpenRouter's by its docs, and the others by their users' bug reports."""

import json
import socket
import threading

import pytest
from replies import album, chat, delta, teller, texts

from phototale import ModelError
from phototale.observant.model import Graphs


def ollama(sees=False, context=4096):
    return {
        "/v1/models": {"data": [{"id": "big:latest", "owned_by": "library"}]},
        "/api/show": {"model_info": {}, "capabilities": ["completion", *["vision"] * sees]},
        "/api/generate": {"done": True, "done_reason": "load"},
        "/api/ps": {"models": [{"name": "big:latest", "context_length": context}]},
    }


def llama_cpp(sees=False):
    models = [{"name": "big.gguf", "capabilities": ["completion", *["multimodal"] * sees]}]
    data = [{"id": "big.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": 4096}}]
    return {"/v1/models": {"models": models, "data": data}}


def lm_studio(sees=False):
    return {
        "/v1/models": {"data": [{"id": "big", "owned_by": "organization_owner"}]},
        "/api/v0/models": {"data": [{"id": "big", "type": "vlm" if sees else "llm"}]},
    }


def open_router(sees=False):
    entry = {"id": "big", "architecture": {"input_modalities": ["text", *["image"] * sees]}}
    return {"/v1/models": {"data": [entry]}}


@pytest.mark.parametrize("pages", [ollama, llama_cpp, lm_studio, open_router])
def test_a_model_that_sees_is_suggested_photos_and_a_blind_one_gets_none(
    mock, command, samples, pages
):
    tell = "tell", min(samples.iterdir()), "--writer", mock.url, "--writer-model", "big"
    mock.pages = pages(sees=True)
    status, _, err = command(*tell)
    assert status == 0 and "With --send-photos" in err
    mock.pages = pages()
    assert "big cannot see" in command(*tell, "--send-photos")[2] and not mock.photos


@pytest.mark.parametrize("pages", [ollama, llama_cpp, lm_studio])
def test_a_wrong_name_lists_the_right_ones_before_any_download(mock, monkeypatch, pages):
    monkeypatch.setattr(Graphs, "prepare", None)
    mock.pages = pages()
    if pages is ollama:  # the others would answer to any name
        mock.always = lambda *_: (404, {}, {"error": {"message": "model 'bog' not found"}})
    with pytest.raises(ModelError, match=r"has no model bog \(it has big"):
        teller(mock.url, "bog").tell(album(1))


def test_a_missing_server_is_found_before_any_download(mock, monkeypatch):
    monkeypatch.setattr(Graphs, "prepare", None)
    with pytest.raises(ModelError, match=r"404 .*/v1$"):
        teller(mock.url.removesuffix("/v1")).tell(album(1))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=r"cannot be reached|silent"):
            teller(f"http://127.0.0.1:{unheard.getsockname()[1]}", timeout=5).tell(album(1))


def test_a_name_that_is_not_listed_may_still_answer(mock):
    assert teller(mock.url, "big:nitro").tell(album(1)).model == "remote:big:nitro"


def size(body):
    return sum(len(message["content"]) for message in body["messages"])


LONG = {n: f"a kite {n} " + "and a long tail " * 20 for n in range(1, 7)}


def test_parts_are_made_to_fit_a_known_context(mock):
    mock.pages = ollama(context=2048)
    story = teller(mock.url).tell(album(6), captions=LONG)
    assert len(story.moments) == 6 and max(map(size, mock.bodies)) / 3 < 2048 - 400


@pytest.mark.parametrize("known", [True, False])
def test_a_prompt_that_ollama_cut_is_never_told(mock, known):
    mock.pages = ollama(context=256) if known else mock.pages
    usage = {"prompt_tokens": 256, "total_tokens": 300}
    mock.always = lambda _, values: chat(json.dumps(values), usage=usage)
    stream = teller(mock.url).stream(album(2), about="a walk")
    with pytest.raises(ModelError, match=r"only 256 tokens.*OLLAMA_CONTEXT_LENGTH"):
        next(stream)


def test_no_sentence_shows_before_a_doubtful_prompt_is_known_to_be_whole(mock):
    mock.pages = ollama(context=700)
    mock.always = lambda _, values: chat(json.dumps(values), usage={"prompt_tokens": 700})
    with pytest.raises(ModelError, match="only 700 tokens"):
        next(teller(mock.url).stream(album(2), about="a walk", tone="light"))


def test_thinking_that_filled_the_context_is_not_told_until_that_is_longer(mock):
    def thinks(_, values):
        text = f"<think>{'hm ' * 2500}</think>{json.dumps(values)}"
        usage = {"prompt_tokens": 900, "total_tokens": 4200}
        return 200, {}, iter([delta(content=text), delta("stop") | {"usage": usage}])

    mock.pages, mock.always, told = ollama(), thinks, teller(mock.url)
    with pytest.raises(ModelError, match="only 4096 tokens"):
        next(told.stream(album(1), about="a walk", tone="light"))
    mock.pages = ollama(context=8192)
    assert told.tell(album(1)).text


def test_what_llama_cpp_finds_too_long_is_sent_in_halves(mock):
    error = {"code": 400, "message": "request (5209 tokens) exceeds the available context size"}
    mock.always = lambda body, _: size(body) > 4500 and (400, {}, {"error": error})
    story = teller(mock.url).tell(album(6), captions=LONG)
    assert len(story.moments) == 6 and max(map(size, mock.bodies)) > 4500


def test_a_seed_goes_only_when_given_and_not_again_once_gemini_refuses_it(mock):
    message = 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
    error = [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]
    mock.pages = {"/v1/models": {"data": [{"id": "models/big", "owned_by": "google"}]}}
    mock.always = lambda body, _: "seed" in body and (400, {}, error)
    for seed, sent in (0, []), (7, [7]):
        assert teller(mock.url).tell(album(1), seed=seed).title
        assert [body["seed"] for body in mock.bodies if "seed" in body] == sent


@pytest.mark.parametrize(
    "dressed",
    [
        lambda text: chat(text, field="reasoning_content"),
        lambda text: chat(f"```json\n{text}\n```"),
        lambda text: chat(f"Here it is:\n```\n{text}\n```\nI hope that helps."),
        lambda text: chat('<think>Perhaps {"1": "A draft."}</think>\n' + text),
        lambda text: chat('Perhaps {"1": "A draft."}\n</think>\n' + text),
        lambda text: (200, {}, iter([delta(reasoning='{"1": "A draft."}'), *chat(text)[2]])),
        lambda text: (200, {}, iter([": OPENROUTER PROCESSING\n\n", *chat(text)[2]])),
        lambda text: (
            200,
            {},
            {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]},
        ),
    ],
)
def test_json_is_found_however_it_is_dressed(mock, dressed):
    mock.always = lambda _, values: dressed(json.dumps(values))
    story = teller(mock.url).tell(album(1))
    assert (story.text, story.title) == ("Moment 1 of take 1.", "Part 1")


def error(code, message):
    return {"error": {"code": code, "message": message}}


@pytest.mark.parametrize(
    ("reply", "cause", "tries"),
    [
        (lambda _: (200, {}, error(402, "no credits")), r"402 \(no credits\)", 1),
        (lambda _: (200, {}, iter([error(502, "provider down")])), r"502 \(provider down\)", 3),
        (lambda _: (200, {}, iter([delta(content="{"), error("x", "gone")])), r"failed \(gone", 1),
        (lambda _: (429, {"Retry-After": "0"}, error(429, "slow")), r"429 \(slow\); try", 3),
        (lambda _: (429, {"Retry-After": "3600"}, error(429, "slow")), "try again later", 1),
        (lambda _: (503, {}, "loading"), r"503 \(loading\)", 3),
        (lambda _: (307, {"Location": "/elsewhere"}, ""), "redirects are not followed", 1),
        (lambda _: (200, {"Content-Type": "text/html"}, "<p>"), "check the URL", 1),
        (lambda _: (200, {}, {"choices": 3}), "not a chat completion", 1),
    ],
)
def test_an_error_is_reported_after_as_many_tries_as_may_help(mock, reply, cause, tries):
    mock.faults = [reply] * 4
    with pytest.raises(ModelError, match=cause):
        teller(mock.url).tell(album(1))
    assert len(mock.parts) == tries and "/elsewhere" not in mock.paths


def test_a_sentence_appears_before_the_next_is_written(mock):
    read = threading.Event()

    def events():
        yield delta(content='{"1": "We set out.", "2": "We ca')
        yield delta("stop", content='me home."}' if read.wait(60) else "")

    mock.faults = [lambda _: (200, {}, events())]
    stream = teller(mock.url).stream(album(2))
    assert next(stream).text == "We set out."
    read.set()
    assert texts(stream.finished())[1] == "We came home."


def test_the_timeout_counts_silence(mock):
    over = threading.Event()

    def events(pauses, values):
        yield from (delta(reasoning="hm") for pause in pauses if not over.wait(pause))
        yield from chat(json.dumps(values))[2]

    mock.faults = [lambda v, p=p: (200, {}, events(p, v)) for p in ([0.05] * 24, [0, 60])]
    told = teller(mock.url, timeout=1)
    assert told.tell(album(1)).text == "Moment 1 of take 1."
    with pytest.raises(ModelError, match="silent for 1 s; --writer-timeout"):
        told.tell(album(1))
    over.set()

"""Each edit does what it says, and no more."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from editing import dated, make_photos, until

from phototale import Story
from phototale.vision.encoders import encoder_named

CAPTION = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF
xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:description><rdf:Alt><rdf:li>Ana at 12 Rose St
</rdf:li></rdf:Alt></dc:description></rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.fixture
def served(serve, album):
    return serve(album)


@pytest.fixture
def trip(serve, tmp_path):
    """Six photos of one day, in the chapters abc and def."""
    served = serve(make_photos(tmp_path / "trip", dated(1, *"abcdef"))[0].parent)
    served.do("PATCH", f"moments/{served.ids()[3]}", opens_chapter=True)
    assert served.order() == "abc|def"
    return served


def test_a_photo_leaves_and_returns_with_its_note_its_sentence_and_its_place(served):
    a, b, c, d = served.ids()
    served.do("PUT", "order", ids=[d, b, a, c])
    served.do("POST", "moments", after=b, note="it rained")
    before = served.texts()
    served.do("DELETE", f"moments/{b},{a}")
    assert served.order() == "dc" and "rained" not in served.page()
    served.stop()
    served.start(served.editor.store.path)
    for key, order in ((a, "dac"), (b, "db-ac")):
        served.do("POST", f"photos/{key}/restore")
        assert served.order() == order
    assert served.texts() == before


def test_a_new_number_of_photos_keeps_the_order_the_notes_and_the_users_choices(served):
    a, b, c, d = served.ids()
    served.do("PUT", "order", ids=[c, a, d, b])
    served.do("POST", "moments", after=d, note="it rained")
    for length, order in ((1, "d-"), (4, "cad-b")):
        served.do("PATCH", "story", length=length)
        assert served.order() == order
    served.do("DELETE", f"moments/{a},{b}")
    served.do("POST", f"photos/{b}/restore")
    for length, order in ((1, "d-b"), (99, "cd-b")):
        served.do("PATCH", "story", length=length)
        assert served.order() == order


@pytest.mark.parametrize("first", [{"note": "it rained"}, {"imagined": True}])
def test_nothing_is_made_up_for_an_emptied_note(served, first):
    key = served.do("POST", "moments", **first)["id"]
    told = len(served.narrator.outlines)
    note = served.do("PATCH", f"moments/{key}", note="")["moments"][0]
    assert (note["text"], note["imagined"], len(served.narrator.outlines)) == ("", False, told)
    assert "sky" not in served.page() and "rained" not in served.page()


def test_a_hidden_photo_takes_all_that_is_known_of_it_and_brings_it_back(trip):
    key = trip.ids()[1]
    before = trip.do("PATCH", f"moments/{key}", caption="goat")["moments"][1]
    assert "goat" in before["text"] and before["date"] == "2024-05-01"
    hidden = trip.do("PATCH", f"moments/{key}", hidden=True)["moments"][1]
    slot = trip.narrator.outlines[-1].slots[1]
    assert (slot.sight, slot.caption, hidden["date"]) == (None, None, None)
    assert "goat" not in trip.page() + trip.editor.store.path.read_text("utf-8")
    assert len(zipfile.ZipFile(io.BytesIO(trip.send("GET", "export/zip").content)).namelist()) == 6
    assert trip.do("PATCH", f"moments/{key}", hidden=False)["moments"][1] == before


def test_moving_adding_or_removing_a_photo_shifts_no_chapter(trip, tmp_path):
    a, b, c, d, e, f = trip.ids()
    trip.do("PATCH", f"moments/{d}", heading="Home again")
    for request, body, order in (
        (("PUT", "order"), {"ids": [b, c, d, e, a, f]}, "bc|deaf"),
        (("PUT", "order"), {"ids": [b, c, d, e, a, f], "chapters": {d: 1}}, "bcd|eaf"),
        (("PUT", "order"), {"ids": [f, b, c, d, e, a]}, "fbcd|ea"),
        (("DELETE", f"moments/{e},{a}"), {}, "fbcd"),
        (("POST", f"photos/{a},{e}/restore"), {}, "fbcd|ea"),
        (("POST", "moments"), {"after": d}, "fbcd-|ea"),
        (("POST", "retell"), {}, "fbcd-|ea"),
    ):
        trip.do(*request, **body)
        assert trip.order() == order
    view = trip.upload(make_photos(tmp_path / "more", ["x_20240501_090350"]))
    assert trip.order() == "fbcd-|xea" and view["chapters"][1]["title"] == "Home again"


def test_a_photo_of_another_day_gets_a_chapter_of_its_own(trip, tmp_path):
    trip.do("PATCH", f"moments/{trip.ids()[0]}", heading="Off")
    view = trip.upload(make_photos(tmp_path / "more", ["w_20240420_090000", *dated(3, "y", "z")]))
    assert trip.order() == "w|abc|def|yz" and view["chapters"][1]["title"] == "Off"


def test_chapters_are_split_named_and_joined(trip):
    _, b, _, d, _, _ = trip.ids()
    trip.do("PATCH", f"moments/{d}", heading="Home again")
    view = trip.do("PATCH", f"moments/{b}", opens_chapter=True)
    assert trip.order() == "a|bc|def" and "Home again" in trip.page()
    assert [chapter["title"] for chapter in view["chapters"]] == [None, None, "Home again"]
    view = trip.do("PATCH", f"moments/{d}", opens_chapter=False)
    assert trip.order() == "a|bcdef" and view["chapters"][1]["title"] == "Home again"


def test_swap_offers_the_nearest_and_keeps_the_place_the_note_and_the_users_words(trip):
    a, b, c, d, e, f = trip.ids()
    trip.do("DELETE", f"moments/{a},{d},{f}")
    trip.do("POST", "moments", after=c, note="it rained")
    trip.do("PATCH", f"moments/{c}", text="Mine.")
    trip.do("PATCH", "story", cover=c)
    nearby = trip.send("GET", f"moments/{c}/nearby").json()["nearby"]
    assert [(each["id"], each["seconds"]) for each in nearby] == [(a, -120), (d, 60), (f, 180)]
    view = trip.do("PATCH", f"moments/{c}", swap=d)
    assert (trip.order(), view["cover"], trip.texts()[1]) == ("bd-|e", d, "Mine.")
    assert Story.load(trip.editor.store.path).cover.date == "2024-05-01"
    assert "saw the a " in trip.do("PATCH", f"moments/{b}", swap=a)["moments"][0]["text"]
    assert trip.ids()[-1] == e


def test_a_told_story_can_swap_with_the_rest_of_its_folder(serve, album, tmp_path):
    served = serve(album, save=tmp_path / "story.json")
    served.stop()
    make_photos(album, ["elm"])
    served._settings = {}
    served.start(tmp_path / "story.json")
    view = served.do("POST", "folder", beside=served.ids()[0])
    assert [photo["name"] for photo in view["aside"]] == ["elm.jpg"] and served.order() == "abcd"


def test_a_silent_photo_is_shown_is_not_told_and_can_have_its_sentence_back(served):
    (_, b, c, _), before = served.ids(), served.texts()
    served.do("PATCH", f"moments/{b},{c}", silent=True)
    assert served.texts() == [before[0], "", "", before[3]] and served.page().count("<img") == 4
    served.do("PATCH", f"moments/{b}", silent=False)
    assert served.texts()[1] == before[1]
    served.do("POST", "retell")
    assert len(served.narrator.outlines[-1].slots) == 3
    for count in (1, 4):
        served.do("PATCH", "story", sentences=count)
        assert sum(map(bool, served.texts())) == count


def test_a_correction_reaches_the_writer_and_no_export(served):
    key, before = served.ids()[2], served.texts()
    served.do("PATCH", f"moments/{key}", caption="goat")
    assert served.texts() == [*before[:2], "We saw the goat (5).", before[3]]
    served.do("PATCH", f"moments/{key}", text="Ours.")
    assert "goat" not in served.page() and "photo of the cat" not in served.page()


def test_a_files_caption_is_shown_and_once_deleted_goes_nowhere(serve, album):
    (album / "cat.jpg.xmp").write_text(CAPTION)
    served = serve(album)
    cat = served.view()["moments"][2]
    assert cat["file_caption"] == "Ana at 12 Rose St" and "Rose" in cat["text"]
    served.do("PATCH", f"moments/{cat['id']}", caption="")
    for _ in range(2):
        assert "Rose" not in served.page() + served.editor.store.path.read_text("utf-8")
        served.do("POST", "retell")


def test_each_rewording_is_new_appears_as_it_is_written_and_changes_nothing(served):
    key, before = served.ids()[0], served.view()
    served.narrator.hold()
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(served.send, "POST", f"moments/{key}/wordings")
        served.narrator.permits.release()
        so_far = {"id": key, "wordings": ["We saw the apple (5)."], "growing": "We saw"}
        until(lambda: served.send("GET", "work").json()["offer"] == so_far)
        served.narrator.permits.release(5)
    first = asked.result().json()["wordings"]
    served.send("POST", f"moments/{key}/wordings")
    assert {*first, before["moments"][0]["text"]} < set(served.narrator.outlines[-1].avoided)
    assert served.view() == before


def test_a_writer_that_is_slow_to_start_loads_and_reads_ahead(served):
    loads, told = [], len(served.narrator.outlines)
    served.narrator.preload = lambda: loads.append(1)
    served.editor.writing.prepare(served.ids()[1])
    assert not loads and len(served.narrator.outlines) == told
    served.narrator.worth_preloading = lambda: True
    served.send("POST", f"moments/{served.ids()[1]}/prepare")
    until(lambda: loads and len(served.narrator.outlines) > told)
    assert [slot.text is None for slot in served.narrator.outlines[-1].slots] == [0, 1, 0, 0]


def test_a_real_model_tells_the_names_once_and_never_repeats_a_wording(serve, samples, monkeypatch):
    monkeypatch.setattr("phototale.telling.pipeline.encoder_named", encoder_named)
    served = serve(samples, model="compact")
    served.do("PATCH", "story", names=["Ana & Bo"], place="Rhode Island")
    text = " ".join(served.texts())
    assert text.count("Ana, Bo and I") == text.count("Rhode Island") == 1
    path = f"moments/{served.ids()[3]}/wordings"
    assert len({text for _ in "12" for text in served.send("POST", path).json()["wordings"]}) == 6


def test_a_corrected_name_is_corrected_in_the_models_sentences_alone(served):
    before = served.texts()
    served.do("PATCH", f"moments/{served.ids()[3]}", text="Anna drove.")
    for names, first in (
        (["Anna", "Bo"], "Bo and We saw the apple (5)."),
        (["Anna", "Bob"], "Bob and We saw the apple (5)."),
        (["Cy"], "Cy and We saw the apple (6)."),
        ([], "We saw the apple (7)."),
    ):
        assert served.do("PATCH", "story", names=names)["untold"] == []
        assert served.texts() == [first, *before[1:3], "Anna drove."]


@pytest.mark.parametrize(
    "setting", [{"voice": "they"}, {"tone": "sombre"}, {"about": "a wake"}, {"no_metadata": True}]
)
def test_a_setting_takes_effect_at_once_as_one_step(served, setting):
    served.do("PATCH", f"moments/{served.ids()[0]}", text="Mine.")
    before = served.texts()
    served.do("PATCH", "story", **setting)
    assert set(served.texts()) & set(before) == {"Mine."}
    assert setting.items() <= vars(served.narrator.outlines[-1].options).items()
    served.do("POST", "undo")
    served.do("PATCH", "story", voice="we", title="Ours")
    assert served.texts() == before


def test_the_models_notices_show_until_they_are_dismissed(served):
    served.narrator.notice = "It was too dark to see. --brighten helps."
    assert served.do("POST", "retell")["notices"] == ["It was too dark to see."]
    served.do("DELETE", "notices/model")
    view = served.do("POST", "retell")
    assert view["notices"] == [] and view["guess"]
    assert not served.do("PUT", "order", ids=served.ids()[::-1])["guess"]


def test_the_files_facts_go_when_switched_off_and_return_when_switched_on(trip):
    for key in trip.ids():
        trip.do("PATCH", f"moments/{key}", text="Mine.")
    for off in (True, False):
        trip.do("PATCH", "story", no_metadata=off)
        assert ("1 May" in trip.page()) != off


def test_an_edit_made_during_a_retelling_is_kept_and_an_outdated_sentence_is_not(served):
    first, second, *_ = served.ids()
    served.narrator.hold()
    served.send("POST", "retell")
    until(lambda: len(served.narrator.outlines) == 2)
    served.send("PATCH", f"moments/{first}", text="Mine.")
    served.send("DELETE", f"moments/{second}")
    served.send("PATCH", "story", voice="they")
    served.narrator.permits.release(9)
    served.rest()
    assert [text.split()[0] for text in served.texts()] == ["Mine.", "They", "They"]


def test_typing_on_is_one_step_and_typing_over_is_another(served):
    key, told = served.ids()[0], served.texts()[0]
    for text in ("We", "We left", "We left early.", "Off!"):
        served.do("PATCH", f"moments/{key}", text=text)
    back = [served.do("POST", "undo")["moments"][0]["text"] for _ in range(2)]
    assert back == ["We left early.", told] and served.send("POST", "undo").status_code == 400


def test_only_an_export_minds_that_the_model_has_written_since(served):
    served.narrator.hold()
    seen = {"revision": served.send("POST", "retell").json()["revision"]}
    assert served.send("GET", "export/html", None, seen).status_code == 409
    served.narrator.permits.release(4)
    served.rest()
    assert served.send("GET", "export/html", None, seen).status_code == 409
    for status in (200, 409):
        assert served.send("PATCH", "story", None, seen, title=str(status)).status_code == status


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Skye: 1/2?", '"Skye 1 2.zip"'),
        ("..", '"story.zip"'),
        ("con", '"con_.zip"'),
        ("海", "%E6%B5%B7"),
    ],
)
def test_any_title_makes_a_file_name(served, title, name):
    served.do("PATCH", "story", title=title)
    assert name in served.send("GET", "export/zip").headers["content-disposition"]

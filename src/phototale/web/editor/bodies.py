"""What requests may carry."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from phototale.options import LONGEST_TEXT

Text = Annotated[str, Field(max_length=LONGEST_TEXT), AfterValidator(lambda t: " ".join(t.split()))]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Settings(_Body):
    model: str | None = None
    length: Annotated[int, Field(ge=1)] | None = None
    sentences: Annotated[int, Field(ge=1)] | None = None
    cover: str | None = None
    title: Text | None = None
    about: Text | None = None
    language: Text | None = None
    place: Text | None = None
    names: list[Text] | None = None
    voice: str | None = None
    tone: str | None = None
    seed: int | None = None
    no_metadata: bool | None = None


class Edit(_Body):
    text: Text | None = None
    hidden: bool | None = None
    note: Text | None = None
    caption: Text | None = None
    silent: bool | None = None
    opens_chapter: bool | None = None
    heading: Text | None = None
    swap: str | None = None


class Gap(_Body):
    after: str | None = None
    note: Text | None = None
    imagined: bool = True


class Order(_Body):
    ids: list[str]
    chapters: dict[str, Annotated[int, Field(ge=1, le=10**5)]] = {}


class Events(_Body):
    chosen: list[int]


class Folder(_Body):
    path: str | None = None
    """With none, the folder of the photo `beside`, whose other photos are then set aside."""
    beside: str = ""


class Upload(_Body):
    files: list[tuple[str, int]]
    """Each one's name and size."""

"""A story as one self-contained page."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader

from phototale.render.pictures import Picture, alt_text
from phototale.story import Story

UNTITLED = "A story in photos"


def data_url(picture: Picture) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(picture.jpeg).decode()


def fill(template: str, **values: object) -> str:
    loader = PackageLoader("phototale.render")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["data_url"] = data_url
    return environment.get_template(template).render(values)


def page(story: Story, pictures: Sequence[Picture | None]) -> str:
    # The template gets only what may be shared, so no change to it can leak a path.
    remaining = iter(pictures)
    chapters = [
        [
            {"text": m.text, "imagined": m.imagined, "alt": alt_text(m), "picture": next(remaining)}
            for m in chapter
        ]
        for chapter in story.chapters
    ]
    return fill("story.html", title=story.title or UNTITLED, chapters=chapters)

"""Fits each roofline to the room left on its page. WeasyPrint would move it on whole, and leave half a page empty."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from reportgen.book.blocks import Book, Heading
from reportgen.book.figures import Figure, Roofline
from reportgen.render import plots
from reportgen.render.canvas import Spec
from reportgen.render.fonts import data_url
from reportgen.render.links import print_id

SHORTEST_ROOFLINE = 250  # CSS pixels
MOST_TRIALS = 3  # each lays out all the pages before it. Later rooflines are short, and so leave little empty
_UNTRIED_HEIGHT = 310
_FOOT = 72  # the page's bottom margin in print.css, and a little more

# Lays a book out with these images of its figures, and gives WeasyPrint's pages.
LayOut = Callable[[Book, dict[str, list[str]]], list[Any]]


def fitted(book: Book, specs: dict[str, list[Spec]], lay_out: LayOut) -> dict[str, list[Spec]]:
    """The drawings, with each roofline as tall as its page allows. Only the pages up to it are tried, with blanks."""
    specs, trials = dict(specs), 0
    for chapter in book.chapters:
        for figure in chapter.blocks:
            if not isinstance(figure, Roofline) or figure.name not in specs:
                continue
            if (trials := trials + 1) > MOST_TRIALS:
                specs[figure.name] = plots.for_print(figure, half=False, height=_UNTRIED_HEIGHT)
                continue
            images = {name: [_blank(spec["layout"]["height"]) for spec in parts] for name, parts in specs.items()}
            pages = lay_out(_up_to(book, figure), images | {figure.name: [_blank(SHORTEST_ROOFLINE)]})
            anchor = f"{print_id(chapter.name, figure.name)}-image"
            for page in (page for page in pages if anchor in page.anchors):
                room = max(int(page.height - page.anchors[anchor][1] - _FOOT), SHORTEST_ROOFLINE)
                if room < specs[figure.name][0]["layout"]["height"]:
                    specs[figure.name] = plots.for_print(figure, half=False, height=room)
    return specs


def _up_to(book: Book, last: Figure) -> Book:
    """Later headings stay, so that the contents keep their length."""
    chapters, reached = [], False
    for chapter in book.chapters:
        blocks = []
        for block in chapter.blocks:
            if not reached or isinstance(block, Heading):
                blocks.append(block)
            reached |= block is last
        chapters.append(replace(chapter, blocks=tuple(blocks)))
    return replace(book, chapters=tuple(chapters))


def _blank(height: int) -> str:
    return data_url("image/svg+xml", f'<svg xmlns="http://www.w3.org/2000/svg" width="1" height="{height}"/>'.encode())

"""Screenshots made from text, with no system font."""

import io
from functools import cache

from PIL import Image, ImageDraw, ImageFont

CELL_WIDTH, ROW_HEIGHT, MARGIN = 13, 30, 20


def draw(text, *, ink="#e6e6e6", paper="#1e1e1e"):
    """The text as a terminal shows it: Pillow's own font, set on a grid."""
    rows = text.splitlines() or [""]
    size = (max(map(len, rows)) * CELL_WIDTH + 2 * MARGIN, len(rows) * ROW_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, paper)
    for y, row in enumerate(rows):
        for x, character in enumerate(row):
            image.paste(ink, (MARGIN + x * CELL_WIDTH, MARGIN + y * ROW_HEIGHT), _glyph(character))
    return image


@cache
def _glyph(character):
    font = ImageFont.load_default(20)
    glyph = Image.new("L", (max(CELL_WIDTH, round(font.getlength(character))), ROW_HEIGHT))
    ImageDraw.Draw(glyph).text((glyph.width / 2, 22), character, 255, font, anchor="ms")
    return glyph.resize((CELL_WIDTH, ROW_HEIGHT))


def save(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def render(text: str) -> bytes:
    """A PNG of the text."""
    return save(draw(text))

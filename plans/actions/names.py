"""Names that people type, and the slugs that are made from them."""

import unicodedata
from itertools import count

from django.db.models import Model
from django.utils.text import slugify

from plans.domain.errors import BadInput

_TAKEN_BY_PAGES = {"new"}


def one_line(what: str, text: str, *, limit: int, required: bool = True) -> str:
    text = text.strip()
    if required and not text:
        raise BadInput(f"{what} is empty. Give one.")
    if len(text) > limit:
        raise BadInput(f"{what} has {len(text)} characters. Shorten it to {limit}.")
    if any(unicodedata.category(character) in {"Cc", "Cs", "Zl", "Zp"} for character in text):
        raise BadInput(f"{what} holds a line break or a control character. Write it on one line.")
    return text


def free_slug(table: type[Model], name: str, *, default: str) -> str:
    stem = slugify(name)[:60].strip("-_") or default
    taken = {
        *table._default_manager.filter(slug__startswith=stem).values_list("slug", flat=True),
        *_TAKEN_BY_PAGES,
    }
    return next(slug for n in count(1) if (slug := f"{stem}-{n}" if n > 1 else stem) not in taken)


def required_text(what: str, text: str) -> str:
    if not text.strip():
        raise BadInput(f"{what} is empty. Give one.")
    return text.strip()

"""The ways in which lists are numbered."""

_ROMAN_SIGNS = ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i")
_ROMAN_VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)


def numeral(number: int, form: str) -> str:
    """`form` is how the first is written: 1, 01, 001, a, A, i or I."""
    if form.isdecimal() or not 0 < number < 4000:
        return str(number).zfill(len(form))
    if form in {"a", "A"}:
        rounds, letter = divmod(number - 1, 26)
        return chr(ord(form) + letter) * (rounds + 1)
    letters = ""
    for value, sign in zip(_ROMAN_VALUES, _ROMAN_SIGNS, strict=True):
        times, number = divmod(number, value)
        letters += sign * times
    return letters.upper() if form == "I" else letters


def whole_number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default

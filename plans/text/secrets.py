"""Finds the secrets in a text, and masks them. Every request to a model and every brief passes through `mask`.

A secret is known by its shape (an issuer's prefix, a private key, a URL's password) or by the name that it is
given to. Every pattern starts at a fixed word and is bounded or consumes what it reads, so the time is linear.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar, cast

MASK = "[secret]"

T = TypeVar("T")
Span = tuple[int, int]

# Secrets that are known by their shape

_ISSUED = re.compile(
    r"""(?: pln_[\w-]{30,} | sk_(?:live|test)_\w{8,} | rk_(?:live|test)_\w{8,} | whsec_[\w+/=]{16,}
    | sk-(?=[a-z-]{0,60}[A-Z0-9]|[\w-]{0,60}[a-z]{20})[\w-]{20,} | gsk_[A-Za-z0-9]{30,} | hf_[A-Za-z0-9]{30,}
    | AKIA[0-9A-Z]{16} | ASIA[0-9A-Z]{16} | AIza[\w-]{35,} | GOCSPX-[\w-]{20,} | ya29\.[\w-]{20,}
    | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | npm_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,}
    | xox[abeprs]-[\w-]{20,} | xapp-\d-[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,} | shp(?:at|ss)_\w{30,}
    | dop_v1_\w{30,} | hvs\.[\w-]{20,} | eyJ[\w-]{8,400}\.eyJ[\w-]{8,4000}\.[\w-]{8,} )""",
    re.VERBOSE | re.ASCII,
)
# The lines of a key may be quoted, indented, or joined by escaped line ends.
_KEY_GAP = r"""(?>[\s>"',+\#]|\\[nr]|<br>){0,80}+"""
_PRIVATE_KEY = re.compile(
    rf"""-----BEGIN\ [A-Z ]{{0,30}}PRIVATE\ KEY[A-Z ]{{0,10}}-----
    (?:{_KEY_GAP}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\<]{{0,80}}){{0,3}}
    (?P<value>(?>{_KEY_GAP}(?:[\w+/=]{{16,}}+|[\w+/=]{{1,15}}+(?={_KEY_GAP}(?:=\w{{4}}\s*)?-----END)))++)""",
    re.VERBOSE | re.ASCII,
)
_KEY_LINE = re.compile(r"(?:\\[nr]|<br>)|(?P<value>[\w/=][\w+/=]*)")
_IN_CONTEXT = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"://[^\s:/@\"'`<]{0,80}:(?!\d{1,5}[/?,)])(?P<value>(?:(?!://)[^\s\"`<]){1,200})@",
        r"://(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<value>[\w/-]{20,})",
        r"://(?P<value>(?=[a-zA-Z]{0,80}\d)[a-zA-Z0-9]{20,200})@",
        r":(?P<value>[^\s:\"'`<]{1,80})@tcp\(",
        r"Bearer (?P<value>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{12,}=*)",
        r"uthorization[\"']?[:=] ?[\"']?(?:Basic|Token|Bearer) (?P<value>(?![a-z]{1,19}\b)[\w.~+/-]{12,}=*)",
        r"curl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,80}:(?P<value>[^\s\"'`<]{1,200})",
        r"mysql[a-z]{0,8} [^\n]{0,200}?(?<= )-p[\"']?(?P<value>[^\s\"'`<]{3,200})",
        r"(?:IDENTIFIED (?:WITH \w{1,40} )?BY|identified by) '(?P<value>[^'\n]{1,200})'",
    )
]

# Secrets that are known by their name. These patterns read the text in lower case.

_PASSWORD = r"pass(?:word|wd|phrase)?|pwd|secret"
_ACCESS = (
    r"(?:api|auth|access|secret|private|signing|encryption|master|account|refresh|bot)[_ -]?(?:key|token)"
)
_NAME_END = re.compile(
    rf"(?:{_PASSWORD}|token|key|credentials?)(?:[_-]?(?:base|prod|production|staging|dev|live|test|\d))?(?![\w-])"
)
_NAME_BACKWARDS = re.compile(r"(?i)(?:(?:yek|nekot) (?=ipa|ssecca|terces))?[\w.$-]+", re.ASCII)
_STRONG_NAME = re.compile(rf"pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd)|secret|{_ACCESS}")
_GIVES = re.compile(
    r"""(?:["'`]?[\]*_]{0,2}|\[\d{0,4}\]) (?:
        (?P<default>:-|[ ]?[:=][ ]?["']?\$\{\w{1,80}:?[-=])
      | (?P<block>:[ ][|>][-+]?[ ]{0,40}\r?\n)
      | (?P<assigns>(?:[ ]?:[ ]?[\w&][\w&'.\[\]|<>? ]{0,40}?|[ ](?:string|text))??[ \t]{0,40}(?::=|\?=|=>|={1,3}|<-))
      | (?P<labels>[ \t]{0,40}:(?!:)\*{0,2})
      | (?P<element>>(?=[^<\n]{1,200}</))
      | (?P<pair>["']?,?\s{1,40}["']?value["']?[ ]?[:=])
      | (?P<cell>[ \t]{0,40}\|(?!\|))
      | (?P<call>(?<=["']),(?:[ ]?default[ ]?=)?|\(|[)\]]?[ ](?:or|\|\||\?\?))
      | (?P<follows>[ ](?:is[ ])?)
    ) [ \t]{0,40}""",
    re.VERBOSE,
)
_VALUE = re.compile(
    r"""(?:(?:[bru@]|SecretStr\(|Field\((?:default=)?|\r?\n[ \t]{1,40}|String::from\()?(?P<mark>\"\"\"|["'`])
        (?P<quoted>(?>\\.|(?!(?P=mark))[^\\\n]){1,2000}+)(?P=mark)(?!\w)
      | [“‘](?P<curly>[^\n“”‘’]{1,200})[”’]
      | (?:&\w{1,40}[ ])?(?P<bare>[!#-&(-;=?-_a-~\xc0-\u052f]{1,2000}+))""",
    re.VERBOSE | re.ASCII,
)
_VALUE_ENDS = re.compile(r"[.,;]?[ \t]{0,40}(?:\r?\n|\Z|[#|`\"'<}]|\\|-{1,2}[a-z]|[A-Z_]{2,40}[=:])")

# What stands where a secret could, and is none

_STAND_IN = re.compile(
    r"""\$[{(] | \$[A-Z_]+\Z | \$[a-z_]+\Z | \#?\{.*\} | \{\{ | <.*> | <% | %[(s] | %\w+%\Z | \[.*\]\Z | [*•.…xX_-]+\Z
    | .*(?:\.\.\.|…|\*\*\*|(?i:xxxx)|\[secret\]) | (?i:your)[_ -] | [a-z]+:// | ~?\.{0,2}(?:/[a-z_.-]+)+/?\Z
    | [A-Z_]*_(?:PASSWORD|SECRET|KEY|TOKEN)\Z""",
    re.VERBOSE,
)
_ORDINARY = re.compile(
    r"""
    string | str | text | varchar | char | bytes | bytea | blob | int | integer | number | bool | boolean
    | any | object | unknown | uuid | secretstr | optional | required | none | null | nil | undefined | true
    | false | yes | no | empty | unset | hidden | masked | redacted | hashed | hash | encrypted | bcrypt
    | argon2 | argon2id | scrypt | pbkdf2 | sha256 | sha-256 | sha512 | base64 | hs256 | rs256 | aes-256
    | oauth2 | ed25519 | utf-8 | password | pass | passwd | pwd | secret | token | key | value | env | tbd
    | todo | n/a | omit | include | same-origin
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TERM = re.compile(
    r"""(?:argon2(?:id?)?|base(?:32|58|64)(?:url)?|sha-?\d{1,3}|pbkdf2|aes-?\d{3})(?:-[a-z]+)?
    | u?int\d{1,2}(?:array)? | (?:string|password|int|id)! | plain(?:text)? | buffer | required\|.*""",
    re.VERBOSE | re.IGNORECASE,
)
_SENTENCE = re.compile(
    r"(?i)\b(?:the|an?|is|are|be|must|not|of|to|for|your|at|and|or|if|in|password|secret|token|key|required)\b"
)
_CODE = re.compile(
    r"[!&*(\[{]|[@$:]?[A-Za-z_][\w$]*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*[(\[]|[@$]?[A-Za-z_]+(?:(?:\??\.|->|::)[A-Za-z_]\w*)+!?\Z"
)
_VARIABLE = re.compile(r"[A-Z_]+\Z|[A-Z][a-z]+(?:[A-Z][a-z]+)*(?:Str|String|Type|Field)\Z")
_SETTING_CALL = re.compile(r"(?i)(?:define|env|get|put|set|config|fetch)\w*\([\"']\Z")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LINE = 500
_ESCAPE = re.compile(r"\\(?=[!-/:-@\[-`{-~])")


def mask(text: str) -> str:
    """The text with each secret replaced by MASK. Every line keeps its number."""
    masked = _masked_line(text) if len(text) <= _LINE else _masked(text)
    return text if masked == text else masked  # The cache may give back an equal string, and not this one.


def _masked(text: str) -> str:
    parts, at = [], 0
    for start, end in _spans(text):
        parts += [text[at:start], MASK]
        at = end
    return "".join([*parts, text[at:]]) if parts else text


# One claim masks the same titles, paths and criteria several times over.
_masked_line = lru_cache(maxsize=2048)(_masked)


def secret_lines(text: str) -> list[int]:
    """The lines that `mask` changes, counted from 1."""
    lines, line, at = [], 1, 0
    for start, _ in _spans(text):
        line += text.count("\n", at, start)
        at = start
        lines.append(line)
    return list(dict.fromkeys(lines))


def masked_copy(value: T) -> T:
    """Masks every text inside dataclasses, tuples, lists and dicts. A value with no secret is returned itself."""
    if isinstance(value, str):
        return cast(T, mask(value))
    parts: dict[Any, Any]
    if isinstance(value, dict):
        parts = value
    elif type(value) in (tuple, list):
        parts = dict(enumerate(cast(list[Any], value)))
    elif is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    else:
        return value
    changed = {key: new for key, old in parts.items() if (new := masked_copy(old)) is not old}
    original: Any = value
    if not changed:
        return value
    if is_dataclass(value):
        return cast(T, replace(original, **changed))
    whole = parts | changed
    return cast(T, whole if isinstance(value, dict) else type(original)(whole.values()))


def _spans(text: str) -> list[Span]:
    """In order, and apart from each other."""
    if len(text) < len("pwd=abc"):
        return []
    found = list(_found(text))
    # Markdown and JSON put backslashes inside names and values, so the text is also read without them.
    if gaps := [match.start() - count for count, match in enumerate(_ESCAPE.finditer(text))]:
        found += [
            (start + bisect_left(gaps, start), end + bisect_right(gaps, end - 1))
            for start, end in _found(_ESCAPE.sub("", text))
        ]
    spans: list[Span] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def _found(text: str) -> Iterator[Span]:
    for match in _ISSUED.finditer(text):
        before = text[max(0, match.start() - 2) : match.start()]
        if not (before[-1:].isascii() and before[-1:].isalnum()) or before == "\\n":
            yield match.span()
    for match in _PRIVATE_KEY.finditer(text):
        lines = _KEY_LINE.finditer(text, *match.span("value"))
        yield from (line.span() for line in lines if line["value"])
    for pattern in _IN_CONTEXT:
        yield from (match.span("value") for match in pattern.finditer(text) if not _stands_in(match["value"]))
    yield from _named(text)


def _named(text: str) -> Iterator[Span]:
    # Unlike `str.lower`, this keeps every character in its place.
    lower = text.replace("：", ":").encode("ascii", "replace").lower().decode()
    at = 0
    while name_end := _NAME_END.search(lower, at):
        at = name_end.end()
        if (gives := _GIVES.match(lower, at)) and (value := _VALUE.match(text, gives.end())):
            if value["bare"] and gives.lastgroup == "call":
                continue
            lead = text[max(0, name_end.start() - 80) : at].rpartition("\n")[2]
            if span := _secret_given(lead, gives, value):
                yield span
                at = span[1]


def _secret_given(lead: str, gives: re.Match[str], value: re.Match[str]) -> Span | None:
    """`lead` is the line up to the end of the name, and `gives` is what stands between the name and the value."""
    name = _name_ending(lead)
    before, how = lead.removesuffix(name), gives.lastgroup
    group = next(group for group in ("quoted", "curly", "bare") if value[group])
    said = _bare(value[group], before, how) if group == "bare" else value[group]
    words = _snake_case(name)
    if len(said) < 3 or _stands_in(said) or f"_{words}".endswith(f"_{_snake_case(said)}"):
        return None
    span = (value.start(group), value.start(group) + len(said))
    after = value.string[span[1] : span[1] + 90]
    if how == "block" and not re.match(r"[ \t]*(?:\r?\n|\Z)", after):
        return None  # A description in words.
    if group == "bare" and _is_code(name, said, gives[0], after):
        return None
    if not _STRONG_NAME.search(words) or words == "pass":
        is_secret = _fits_weak_name(name, said, how, is_quoted=group != "bare")
    elif group != "bare":
        is_secret = _fits_quoted(name, before, said, gives, value["mark"])
    elif how in {"follows", "cell"} and not before.endswith("ENV ") and not name.startswith("--"):
        is_secret = _is_mixed(said) and len(said) >= 7
    else:
        is_secret = _is_mixed(said) or _is_setting(name, before, said, gives, after)
    return span if is_secret else None


def _snake_case(name: str) -> str:
    return "_".join(_WORDS.findall(name)).lower()


def _is_code(name: str, value: str, sign: str, after: str) -> bool:
    """Whether an unquoted value is an expression. An environment variable's may hold dots and brackets."""
    if (
        name.isupper()
        and sign.strip() in {"=", ":"}
        and sign[0] != " "
        and not re.match(r"[\"')\],;]", after)
    ):
        return bool(_CODE.match(value)) and bool(
            re.search(r"(?i)env|config|settings|secrets|\A\W|[(\[]\Z", value)
        )
    return bool(_CODE.match(value))


def _name_ending(lead: str) -> str:
    """Read backwards, so that the pattern has one place to start."""
    match = _NAME_BACKWARDS.match(lead[::-1])
    return match[0][::-1] if match else ""


def _bare(value: str, before: str, how: str | None) -> str:
    """An unquoted value, without the punctuation of what holds it."""
    if before.endswith(("?", "&", ";")):
        value = value.partition(";" if before.endswith(";") else "&")[0]
    if how == "default":
        value = value.partition("}")[0]
    return (
        value if value.endswith(("...", MASK)) or value.startswith(("{", "$")) else value.rstrip(".,;:)]}|\\")
    )


def _fits_weak_name(name: str, value: str, how: str | None, *, is_quoted: bool) -> bool:
    """Most things called `token` or `key` are no secret, so the value must look like one."""
    if " " in value or not value.isascii() or (how in {"call", "follows", "cell"} and not name.isupper()):
        return False
    if re.search(r"(?i)key(?![a-z])", name):
        return _is_mixed(value) and bool(re.search("[A-Za-z0-9+/]{20}", value))
    is_word = how in {"assigns", "labels"} and value.islower() and not value.startswith("_")
    is_setting = is_word and (
        "_" in name if name.isupper() else is_quoted and value.isalpha() and len(value) > 11
    )
    return (len(value) >= 8 and (_is_mixed(value) or is_setting)) or bool(
        re.fullmatch("[A-Za-z]{24,}", value)
    )


def _fits_quoted(name: str, before: str, value: str, gives: re.Match[str], mark: str | None) -> bool:
    how = gives.lastgroup
    if not any(character.isascii() and character.isalnum() for character in value):
        return False
    if " " in value:
        is_phrase = (
            value == value.strip() and not _SENTENCE.search(value) and not re.search("[(){}=:,]", value)
        )
        return how in {"assigns", "labels", "pair"} and is_phrase and (how == "assigns" or value.islower())
    if how == "call":
        # A list of names looks like a call with a name and its value.
        own = name.rpartition(".")[2]
        is_fallback = own.isupper() and "," not in gives[0]
        return is_fallback or own.startswith(("set", "with")) or bool(_SETTING_CALL.search(before))
    if how in {"follows", "cell"}:
        is_stated = "is" in gives[0] or mark == "'" or before.endswith("#define ") or name.startswith("--")
        return _is_mixed(value) or (is_stated and not _CODE.match(value) and "_" not in value)
    return not (mark == "`" and (_CODE.match(value) or _VARIABLE.match(value)))


def _is_setting(name: str, before: str, value: str, gives: re.Match[str], after: str) -> bool:
    """Whether a plain, unquoted word is a setting's value, and not a type, a variable or the start of a sentence."""
    is_tight = gives[0] == "="
    is_variable = _VARIABLE.match(value) and not (name.isupper() and value.isupper() and value.isalpha())
    if is_variable or (value.isdecimal() and len(value) < 4):
        return False
    if name.isupper() and "_" in name and gives[0] == ": " and not _VALUE_ENDS.match(after):
        return bool(re.match(r" (?:in|for|on|and|when|so)\b", after)) and not _is_prose(value)
    if (is_tight and name.isupper()) or gives.lastgroup in {"default", "element", "block"}:
        return True
    if is_tight and (name.startswith("--") or before.endswith(("?", "&", ";"))):
        return True
    if not _VALUE_ENDS.match(after):
        return False
    if name.isupper() or name.startswith("--"):
        return " =" not in gives[0] or (not before and "_" not in value)
    if name.startswith(("self.", "this.", "$")) or after.startswith((",", ";")) or "_" in value:
        return False
    is_word = (
        value.islower() or value.isdecimal() or (value.istitle() and not _STRONG_NAME.search(value.lower()))
    )
    if gives.lastgroup == "labels":
        return is_word and name[0].islower() and (not before.strip(" \t>-") or before.endswith(("`", '">')))
    return is_word and (not before.strip("> ") if is_tight else not before)


def _is_prose(word: str) -> bool:
    """Whether a word may open a description: "used for", "set in"."""
    return word.endswith(("ed", "ing")) or word.lower() in {"set", "kept", "read", "only", "credentials"}


def _stands_in(value: str) -> bool:
    return bool(_ORDINARY.fullmatch(value) or _TERM.fullmatch(value) or _STAND_IN.match(value))


def _is_mixed(value: str) -> bool:
    """Whether it has letters, and digits or signs, as no word has. `32-byte` and `12+` are measures."""
    if re.fullmatch(r"\d+(?:[-–]\d+)?[-+]?[a-z]{0,10}", value) and not re.fullmatch(r"[\da-f]{8,}", value):
        return False
    return len(value) >= 6 and bool(re.search("[A-Za-z]", value) and re.search(r"[\d!@#$%^]", value))

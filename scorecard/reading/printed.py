"""Lists as NumPy prints them, such as `['a' 'b']` and `array([0., 1.])`, rewritten as JSON."""

import ast
import json
import re
from dataclasses import dataclass

_TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# Outside its strings, such a list has two values with no comma between them, or one of NumPy's
# names. Arrow runs this pattern too, so it keeps to what RE2 knows.
LIKE_NUMPY = (
    rf"""^(?:[^'"]|{_TEXT})*?"""
    rf"""(?:(?:[\w.\])}}]|{_TEXT})\s+[\w.'"\[({{+-]|array\(|\bnp\.)"""
)
_TOKEN = re.compile(
    rf"""(?P<space>\s*)(?:
        (?P<option>,\s*(?:dtype=[^,()]+|shape=\([\d,\s]*\)))
      | (?P<comma>[,:])
      | (?P<close>[\])}}])
      | (?P<open>[\[({{]|(?:np\.\w+|array|list)\()
      | (?P<cut>\.\.\.)
      | (?P<text>{_TEXT})
      | (?P<integer>-?\d+(?![\w.]))
      | (?P<float>-?(?:\d+\.?\d*(?:e[+-]?\d+)?|nan|inf))
      | (?:np\.)?(?P<word>true|false|none)_?
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_WORDS = {"true": "true", "false": "false", "none": "null"}
# By what opens a bracket: what closes it, and its two ends in JSON. A call leaves only its argument.
_BRACKETS = {"[": ("]", "[", "]"), "(": (")", "[", "]"), "{": ("}", "{", "}")}
_CALL = (")", "", "")


@dataclass
class _Bracket:
    closer: str
    end: str
    members: int = 0
    has_commas: bool = False
    has_gaps: bool = False


def as_json(content: str) -> str | None:
    """None if `content` is malformed, or is cut short."""
    found = _read(content)
    return found[0] if found and not found[1] else None


def is_cut(content: str) -> bool:
    """Whether NumPy left out the middle of a long list. `[1, 2, ..., 9]` is only someone's text."""
    found = _read(content) if re.match(LIKE_NUMPY, content) else None
    return bool(found and found[1])


def _read(content: str) -> tuple[str, bool] | None:
    try:
        text, cut = _rewritten(content.strip())
        json.loads(text)
    except ValueError, SyntaxError, RecursionError:
        return None
    return text, cut


def _rewritten(content: str) -> tuple[str, bool]:
    """The JSON, and whether it is cut. Raises ValueError."""
    pieces, brackets = list[str](), [_Bracket("", "")]
    at, cut, after_value = 0, False, False
    while at < len(content):
        token, inner = _TOKEN.match(content, at), brackets[-1]
        if not token or not (kind := token.lastgroup):
            raise ValueError("not a value")
        at, spelling = token.end(), token[kind]
        if kind == "comma":
            pieces.append(spelling)
            inner.has_commas, after_value = True, False
        elif kind == "close":
            if spelling != inner.closer or (inner.has_commas and inner.has_gaps):
                raise ValueError("a comma or a bracket is missing")
            if pieces[-1] == ",":  # as in (1,)
                pieces.pop()
            pieces.append(brackets.pop().end)
            after_value = True
        elif kind != "option":
            if after_value:
                if not token["space"] or inner.closer != "]":
                    raise ValueError("a comma is missing")
                pieces.append(",")
                inner.has_gaps = True
            if kind == "cut" and inner.members < 2:
                raise ValueError("not where NumPy cuts")
            inner.members += 1
            cut, after_value = cut or kind == "cut", kind != "open"
            if kind == "open":
                closer, start, end = _BRACKETS.get(spelling, _CALL)
                brackets.append(_Bracket(closer, end))
                pieces.append(start)
            else:
                pieces.append(_value(kind, spelling))
    if len(brackets) > 1:
        raise ValueError("a bracket is not closed")
    return "".join(pieces), cut


def _value(kind: str, spelling: str) -> str:
    if kind == "text":
        text = ast.literal_eval(spelling) if "\\" in spelling else spelling[1:-1]
        return json.dumps(text, ensure_ascii=False)
    if kind == "float":
        return json.dumps(float(spelling))
    return spelling if kind == "integer" else _WORDS.get(spelling.lower(), "null")

"""Finding HTML in a text, where a `<` may just as well mean "less than"."""

import html
import re
from collections.abc import Callable

IMAGE = "[image]"


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


BLOCKS = _names(
    "address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure footer "
    "form h1 h2 h3 h4 h5 h6 header hr html legend li main nav ol option p pre section summary table tbody tfoot "
    "thead ul button select mtable para item list choice simplechoice prompt"
)
# These may stand inside a word or a number. Any other element is set apart from its neighbors.
INLINE = _names(
    "a abbr acronym b bdi bdo big cite code data dfn em emphasis font i ins kbd mark nobr q r samp small span strong "
    "t term time tt u var wbr"
)
HIDDEN = _names(
    "annotation annotation-xml head iframe link meta mphantom noscript style template title xml "
    "choicehint feedbackinline modalfeedback outcomedeclaration responsedeclaration responseprocessing"
)
BLANKS = _names(
    "ast-r input textarea extendedtextinteraction formulaequationinput gap optioninput textentryinteraction textline"
)
VOID = _names("area br col hr img input source track wbr")
_KNOWN = BLOCKS | HIDDEN | BLANKS | _names("col em font img math script span strong sub sup td th tr wbr")

# A tag's attributes have values, but for a few flags. That tells `<b class=x>` from the `<b and c>` of `a<b and c>d`.
_FLAG = r"(?:allowfullscreen|async|checked|controls|defer|disabled|hidden|nowrap|readonly|required|selected|alt)\b"
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s"'<>=]++)"""
_TAG = re.compile(
    rf"<(?P<end>/)?(?P<name>[a-z][\w:-]*+)(?P<attributes>(?:\s*+(?:[\w:.-]++\s*+=\s*+{_VALUE}|{_FLAG}))*+)"
    r"\s*+(?P<empty>/)?>"
    r"|<!--(?:(?!<!--).)*?-->|<!(?:doctype|\[if|\[endif)[^<>]*+>|<\?xml[^<>]*+>"
    r"""|(?P<loose><(?P<loose_name>[a-z]\w*+)\s[^<>="]*+="[^<>]*+>)|(?P<bare><)""",
    re.IGNORECASE | re.DOTALL,
)
_UNCLOSED_STYLE = re.compile(r"(?<![\w)])<[biu]>[A-Za-z]{2}")
_MISTYPED_END_TAG = re.compile(r"<\\(p|div|span|li|b|i)>")
_END_TAG = re.compile(r"</([a-z][\w:-]*+)\s*+>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
_ESCAPE_LEVELS = 5

# WIRIS writes MathML with other characters, so that editors leave it alone.
WIRIS = str.maketrans("«»¨§", '<>"&')
_WIRIS_FORMULA = re.compile(r"«math\b(?:(?!«math\b).)*?«/math»", re.DOTALL)
# Word hides a pasted equation in a comment, and follows it with a picture of it.
_WORD_EQUATION = re.compile(
    r"<!--\[if gte msEquation \d+\]>((?:(?!<!--\[if).)*?)<!\[endif\]-->"
    r"(?:\s*+<!(?:--)?\[if !msEquation\](?:(?!msEquation).)*?<!(?:\[endif\]|--\[endif\]--)>)?",
    re.DOTALL,
)


def strip_markup(text: str, render: Callable[[str], str]) -> str:
    """The text that a reader would see. Each layer of an exporter's escaping is undone, and its HTML is rendered."""
    for _ in range(_ESCAPE_LEVELS):
        text = _WORD_EQUATION.sub(r"\1", text) if "msEquation" in text else text
        guarded = _guard_inequalities(text) if "<" in text else ""
        if "<" in guarded:
            text = render(guarded)
        elif _ENTITY.search(text):
            text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
        elif "«math" in text:
            text = _WIRIS_FORMULA.sub(lambda formula: formula[0].translate(WIRIS), text)
        else:
            break
    return text


def _guard_inequalities(text: str) -> str:
    """Escape each `<` that opens no tag, which a parser would swallow with all that follows it."""
    text = _MISTYPED_END_TAG.sub(r"</\1>", text)
    closed = {name.lower() for name in _END_TAG.findall(text)}

    def guard(match: re.Match[str]) -> str:
        if match["bare"]:
            return "&lt;"
        name = (match["name"] or "").lower()
        is_tag = not name or name in _KNOWN or name in closed or match["empty"] or re.search("[\"']", match[0])
        is_tag = is_tag or _UNCLOSED_STYLE.match(match.string, match.start())
        return match[0] if is_tag else html.escape(match[0], quote=False)

    return _TAG.sub(guard, text.replace("<![CDATA[", "").replace("]]>", "") if "<![CDATA[" in text else text)

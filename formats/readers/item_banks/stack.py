"""The text of a STACK question, which holds code for its random values, its graphs and its conditions."""

import re

from mathtag.formats.readers.item_banks import wording

_DRAWINGS = "jsxgraph|geogebra|iframe"
_HIDDEN = "comment|todo|hint|javascript|script|style|parsons|debug"
_MARKS = (
    "if|elif|else|define|foreach|lang|reveal|escape|castext|commonstring|textdownload|include|template|entityescape"
    "|quid|adapt|adaptbutton|adaptauto|body|cors|pfs|facts"
)
_BLOCK = re.compile(
    rf"\[\[ *+(?P<name>(?P<drawing>{_DRAWINGS})|{_HIDDEN})\b(?:(?!\[\[ *+/? *+(?P=name)\b).)*+"
    r"\[\[ *+/ *+(?P=name) *+\]\]",
    re.DOTALL,
)
_MARK = re.compile(rf"""\[\[ *+/? *+(?:{_MARKS}|{_HIDDEN})\b(?:"[^"]*+"|'[^']*+'|[^\[\]"']++){{0,99}}+\]\]""")
_VALUE = re.compile(r"\{([@#])(?P<code>(?:(?!\{[@#]|\1\}).)*+)\1\}", re.DOTALL)
_ARITHMETIC = re.compile(r"(?:\b[a-z]\b|\bsqrt\b|[-+*/^=().\d ])++")


def shown(text: str, variables: str) -> str:
    """Leave the inputs, such as `[[input:ans1]]`, to the cleaner. `variables` is the code that sets the values."""
    assigned = set(re.findall(r"\b(\w++)\s*+[:,\](]", variables))

    def value(match: re.Match[str]) -> str:
        code = match["code"].strip()
        if re.match(r"plot\w*\(", code):
            return wording.image()
        is_literal = _ARITHMETIC.fullmatch(code) and assigned.isdisjoint(re.findall(r"\b[a-z]\b", code))
        return f" {code} " if is_literal else wording.variable(match)

    text = _BLOCK.sub(lambda match: wording.image() if match["drawing"] else " ", text)
    return _VALUE.sub(value, _MARK.sub(" ", text))

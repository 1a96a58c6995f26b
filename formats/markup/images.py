"""What stands for an image: the formula that it shows, if its address or description tells, or else a mark."""

import re
from urllib.parse import unquote, unquote_plus

from mathtag.formats.markup import tex
from mathtag.formats.markup.html import IMAGE

# Where the services that draw formulas take theirs, and how it is escaped.
_ADDRESSES = {
    r"/equation_images/([^?]+)": lambda formula: unquote(unquote(formula)),
    r"(?:codecogs\.com/[\w.]+|(?:mime|math)tex(?:\.cgi)?|/(?:gif|png|svg)\.latex)\?(.+)": unquote,
    r"(?:latex\.php|/math)\?(?:[^&]{0,99}&){0,9}?(?:latex|math)=([^&]+)": unquote_plus,
    r"/chart\?(?=.{0,999}cht=tx)(?:[^&]{0,99}&){0,9}?chl=([^&]+)": unquote_plus,
    r"(?:i\.upmath\.me|tex\.s2cms\.ru)/(?:svg|png)/(.+)": unquote,
}
_DRAWING_OPTIONS = re.compile(r"&space;|\\(?:inline|dpi\{\d+\}|(?:bg|fn)(?:_[a-z]+|\{\w+\}))")
_FILE_NAME = re.compile(r"|NO ALT|image|(?=[^_]*_)\S*|.*\.(?:png|jpe?g|gif|svg|webp)", re.IGNORECASE | re.DOTALL)
_LATEX = re.compile(r"LaTeX:(.+)|(\{?\\[a-z]{2}.+)|\$\$?([^$]+)\$?\$|\\[(\[](.+)\\[)\]]", re.DOTALL)
_FORMULA_CLASS = re.compile(r"latex|\btex(?:render)?\b|equation_image")


def describe(address: str, alt: str, classes: str = "") -> str:
    for pattern, decode in _ADDRESSES.items():
        match = re.search(pattern, address, re.DOTALL)
        if match and not match[1].endswith((".png", ".gif", ".svg")):
            return tex.spell(_DRAWING_OPTIONS.sub(" ", decode(match[1])).replace("&plus;", "+"))
    alt = alt.strip()
    match = _LATEX.fullmatch(alt)
    if match:
        return tex.spell(match[match.lastindex or 0])
    if _FILE_NAME.fullmatch(alt) and "{" not in alt:
        return f" {IMAGE} "
    return tex.spell(alt) if _FORMULA_CLASS.search(classes) else f" {IMAGE} {alt} "

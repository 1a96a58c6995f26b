"""Backslashes and line breaks that an exporter escaped once too often, or once too seldom."""

import re

from mathtag.formats.markup import tex

# Excel writes a control character as `_x000D_`.
_EXCEL = re.compile(r"_x(00[01][0-9A-Fa-f]|00[2A]0)_")

# A JSON reader takes the `\f` of `\frac` for a form feed, and the `\t` of `\times` for a tab.
_LETTERS = dict(zip("\a\b\t\n\v\f\r", "abtnvfr", strict=True))
_EATEN = re.compile(
    r"[\a\b\v\f][a-zA-Z]{2,}+|\t(?:imes|heta|riangle|herefore|frac|ext[a-z]*(?=\{)|extdegree)(?![a-z])"
    r"|\right(?:arrow|(?![a-z]))|\n(?:eq(?= ?[-\w\\])|otin|leq|geq|icefrac)(?![a-z])"
)
# These may also be words that start a line or a column, so they count only inside a short formula.
_EATEN_IN_FORMULA = re.compile(
    r"(?:\t(?:an|o|au|ext)|\n(?:eq|eg|e(?! ?[=^]))|\r(?:m|ho|angle|floor|ceil|ule))(?![a-z])"
)
# Some tools go on to drop the form feed.
_BEHEADED = re.compile(r"(?<![a-zA-Z\\\f])(?=rac\{[^{}]*+\}\{)")
_SHORT_FORMULA = re.compile(r"\$[^$]{1,200}+\$(?!\d)|\\\((?:(?!\\[()]).){1,200}+\\\)", re.DOTALL)

_DOUBLED = re.compile(r"\\\\(?:[)\]]|[$%]|(?P<name>[a-zA-Z]{2,}+)(?![.\\]\w))")
_SINGLE = re.compile(r"(?<!\\)(?:\\\\)*+\\[^n\"]")
_DOUBLED_COMMAND = re.compile(r"(?<!\\)\\(?=\\(?:[dt]?frac|sqrt|times|div|cdot|overline|text)(?![a-z]))")
_WRITTEN_BREAK = re.compile(r"\b[A-Z]:\\(?!n[^a-z])\S*+|\\\\|(?:\\r)?\\n(?=(?P<letters>[a-zA-Z]*+))")


def unescaped(text: str) -> str:
    text = _EXCEL.sub(lambda code: chr(int(code[1], 16)), text)
    if "\\\\" in text:
        text = text.replace("\\\\", "\\") if _is_doubled(text) else _DOUBLED_COMMAND.sub("", text)
    text = _WRITTEN_BREAK.sub(_line_break, text) if "\\n" in text else text
    text = _BEHEADED.sub(r"\\f", text) if "rac{" in text else text
    if text.isprintable():
        return text
    return _SHORT_FORMULA.sub(lambda formula: _EATEN_IN_FORMULA.sub(_restored, formula[0]), _EATEN.sub(_restored, text))


def _restored(match: re.Match[str]) -> str:
    name = _LETTERS[match[0][0]] + match[0][1:]
    return f"\\{name}" if name == "begin" or tex.is_command(name) else match[0]


def _is_doubled(text: str) -> bool:
    """Whether the text holds LaTeX, and all of its backslashes come in pairs."""
    names = (match["name"] for match in _DOUBLED.finditer(text))
    return not _SINGLE.search(text) and any(name in (None, "begin") or tex.is_command(name) for name in names)


def _line_break(match: re.Match[str]) -> str:
    r"""A written `\n` is a line break, unless it starts a command or a part of a path."""
    letters = match["letters"]
    if letters is None or (letters and tex.is_command(f"n{letters}")):
        return match[0]
    ends_sentence = match.string.endswith((*".?!:,", "\\n"), 0, match.start())
    return match[0] if letters[:3].islower() and len(letters) > 2 and not ends_sentence else "\n"

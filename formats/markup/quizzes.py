"""Moodle's cloze and GIFT notations, which hold the answer key in the question. Choices stay, and the key goes."""

import re

from mathtag.formats.markup.notation import BLANK

_ANSWERS = r"(?:\\.|\{[^{}\\]*+\}|(?!\{\d*:|\{[=~#])[^\\}]){0,5000}+"
_CLOZE = re.compile(
    r"\{\d*:(?:NUMERICAL|NM|SHORTANSWER(?:_C)?|SAC?|MWC?|(?P<choice>MULTI(?:CHOICE|RESPONSE)\w*|M[CR][VH]?S?)):"
    rf"(?P<answers>{_ANSWERS})\}}",
    re.DOTALL,
)
_TITLE = re.compile(r"\A(?:\s*+//[^\n]*+)*+\s*+::(?:\\.|[^:\n]|:(?!:)){0,200}+::\s*+")
_BLOCK = rf"\{{\s*+(?P<answers>[=~#]{_ANSWERS}|(?:T|F|TRUE|FALSE)(?:#{_ANSWERS})?|)\s*+\}}"
_MAY_OPEN_BLOCK = re.compile(r"\{\s*+[=~#TF]")
_TITLED_BLOCK = re.compile(rf"(?<![\\}}a-zA-Z^_]){_BLOCK}", re.DOTALL)
# Without a title, braces may hold a set or be part of a formula.
_UNTITLED_BLOCK = re.compile(
    rf"(?:(?<=[\s.?!>])(?=\{{\s*+(?:=[^}}]|~[^{{}}]*[=%]|#\s*+[-=\d]))|(?<=[.?!]) ?(?=\{{(?:T|F|TRUE|FALSE)[#}}]))"
    rf"{_BLOCK}(?![^$]{{0,200}}+\$(?!\d)|(?:(?!\\[(\[]).){{0,200}}?\\[)\]])",
    re.DOTALL,
)
_ESCAPED = re.compile(r"\\([~=#{}:]|\\(?=[()\[\]]))|\A\[(?:html|moodle|plain|markdown)\]")


def replace_cloze(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        return f" {BLANK} ({_choices(match['answers'], '~')})" if match["choice"] else f" {BLANK}"

    return _CLOZE.sub(replace, text) if "{" in text else text


def replace_gift(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        answers = match["answers"]
        follows_question = question.endswith(("?", "? ", ".", ". ", ">"), 0, match.start())
        is_reply = match.end() == len(question) and (follows_question or answers[:1] in "TF")
        blank = "" if is_reply else BLANK
        has_choices = not answers.startswith("#") and re.search(r"(?<!\\)~|->", answers)
        if not has_choices:
            return f" {blank}"
        choices = _choices(answers, "[~=]")
        return f" {blank} ({choices})" if blank else f" {choices}"

    may_have_title = text.startswith("::") or ("::" in text and "{" in text)
    if not (may_have_title or _MAY_OPEN_BLOCK.search(text)):
        return text
    question, titles = _TITLE.subn("", text.rstrip())
    replaced, blocks = (_TITLED_BLOCK if titles else _UNTITLED_BLOCK).subn(replace, question)
    return _ESCAPED.sub(r"\1", replaced) if titles or blocks else text


def _choices(answers: str, separator: str) -> str:
    """The choices, without the marks of the right one, their weights or their feedback."""
    choices = (
        re.sub(r"^\s*+=?(?:%-?[\d.]+%)?|(?<![\\&])#.*", "", choice, flags=re.DOTALL).strip()
        for choice in re.split(rf"(?<!\\){separator}", answers)
    )
    return re.sub(r"\\([}#~])", r"\1", "; ".join(filter(None, choices)))

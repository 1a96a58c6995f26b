"""Finding LaTeX in running text, where a dollar sign may just as well start a price."""

import re

from mathtag.core import limits
from mathtag.formats.markup import notation, tex

# A formula ends before the next opener, so that unclosed openers do not each search the rest of the text.
_DELIMITED = re.compile(
    r"""(?<!\\) (?: \$\$ ((?:(?!\$\$).)+) \$\$
                  | \\\( ((?:(?!\\[()]).)*) \\\)
                  | \\\[ ((?:\\\\|(?!\\[\[\]]).)*+) \\\]
                  | \$ (?P<dollars>(?:\\[^(\[]|[^$\\])++) \$
                  | \\begin\{(?P<name>\w+\*?)\} (?:(?!\\begin\{(?P=name)\}).){0,5000}? \\end\{(?P=name)\} )""",
    re.DOTALL | re.VERBOSE,
)
_UNDELIMITED = re.compile(
    r"\\(?P<name>[a-zA-Z]{2,}+)|\\(?P<escaped>[$%_*#&])|(?<=[\w)])(?<!_)[_^](?=\{|\\(?P<script>[a-zA-Z]{2,}+))"
    r"|\{(?=\\(?:color|bf|it|rm)\b)"
)
# A word after a space is prose, and no argument.
_TOKEN = re.compile(
    r"(?!\s++[a-zA-Z]{2})\s*+(?:\\(?P<name>[a-zA-Z]++)\*?(?:\[[^\[\]]{1,40}\](?=[{\d]))?|\\?.)", re.DOTALL
)
_PROSE = re.compile(
    rf"\b(?!(?:{tex.FUNCTIONS})\b)(?:[A-Za-z][a-z]{{3,}}|and|the|for|per|was|are|[Ii][fnst]|or|to|of)\b"
)


def replace_latex(text: str) -> str:
    """Spell out each formula in the text. Prices and percent signs are left alone."""
    if not ("$" in text or _may_have_commands(text)):
        return text
    pieces = []
    start = 0
    match = _DELIMITED.search(text)
    while match:
        if match["dollars"] and not _is_formula(match["dollars"], following=text[match.end() : match.end() + 2]):
            match = _DELIMITED.search(text, match.end() - 1)  # the second sign may open a formula
        else:
            pieces += [_replace_undelimited(text[start : match.start()]), tex.spell(_formula(match))]
            start = match.end()
            match = _DELIMITED.search(text, start)
    return "".join([*pieces, _replace_undelimited(text[start:])])


def _may_have_commands(text: str) -> bool:
    return "\\" in text or "_{" in text or "^{" in text


def _is_formula(between: str, following: str) -> bool:
    """Whether two dollar signs enclose a formula, rather than each starting a price."""
    if len(between) > limits.FORMULA_CHARACTERS:
        return False
    like_a_price = re.match(r" ?[\d.#_]", between) is not None
    if like_a_price and (re.match(r"[\d#]|\.\d|__", following) or re.search(r"[-+=×÷,.;?]\s+$", between[-9:])):
        return False
    if re.search(r"\\[a-zA-Z$]", between):
        return True
    if _PROSE.search(between):
        # With no space at either end, as in $length × width$, the second sign does not start a price.
        return not like_a_price and between == between.strip()
    return not (like_a_price and between[-1].isspace() and re.match(r" \d|\$", following))


def _formula(match: re.Match[str]) -> str:
    return match[0] if match["name"] else match[match.lastindex or 0]


def _replace_undelimited(text: str) -> str:
    """Spell each known command with its arguments. An unknown one may be a Windows path, and stays as written."""
    if not _may_have_commands(text):
        return text
    pieces = []
    closers = _closers(text)
    start = 0
    for match in _UNDELIMITED.finditer(text):
        name = match["name"] or match["script"]
        if match.start() < start or (name and not tex.is_command(name)):
            continue
        end = match.end() if match["escaped"] else _end_of_command(text, match.start(), closers)
        formula = text[match.start() : end]
        spelled = match["escaped"] or tex.spell(formula)
        if formula.startswith("{") or tex.is_style(match["name"] or ""):  # it may be one digit of a number
            spelled = spelled.removeprefix(notation.GAP).removesuffix(notation.GAP)
        pieces += [text[start : match.start()], spelled]
        start = end
    return "".join([*pieces, text[start:]])


def _closers(text: str) -> dict[int, int]:
    """For the place of each opening brace that is closed, the place after its group."""
    opened, closers = [], {}
    for brace in re.finditer(r"\\.|[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            closers[opened.pop()] = brace.end()
    return closers


def _end_of_command(text: str, start: int, closers: dict[int, int]) -> int:
    """Where a command's last argument ends, or as near to it as the text is well formed."""
    end = start + 1 if text[start] in "^_" else start
    wanted = 1
    while wanted > 0 or end in closers:
        token = _TOKEN.match(text, end)
        if not token or (token[0].strip() == "{" and token.end() - 1 not in closers):
            break
        end = closers.get(token.end() - 1, token.end())
        wanted += tex.arity(token["name"] or "") - 1
    return end

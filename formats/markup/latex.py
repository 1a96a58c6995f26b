"""Finding LaTeX in running text, and spelling it as plain math."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from pylatexenc import latex2text, latexwalker, macrospec

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.formats.markup import notation

_FRACTIONS = ("frac", "dfrac", "tfrac", "cfrac", "sfrac", "nicefrac")
_SPACERS = ("hspace", "vspace", "phantom", "hphantom", "vphantom", "color", "label", "tag")
_SYMBOLS = {
    **dict.fromkeys([",", ";", ":", " ", "\n", "quad", "qquad", "space", "newline", "hline", *_SPACERS], " "),
    **dict.fromkeys(["!", "left", "right", "big", "Big", "bigg", "Bigg", "bigl", "bigr", "limits", "nonumber"], ""),
    **dict.fromkeys(["displaystyle", "textstyle", "rm", "bf", "it", "small", "large", "Large", "huge", "Huge"], ""),
    **dict.fromkeys(["lvert", "rvert", "vert", "mid"], "|"),
    **dict.fromkeys(["dots", "ldots", "cdots"], "..."),
    **dict.fromkeys(["cdot", "boldcdot"], "·"),
    "\\": "; ",
    "cr": "; ",
    "lt": "<",
    "gt": ">",
    "ne": "≠",
    "ell": "l",
    "degree": "°",
    "implies": "⇒",
    "lbrace": "{",
    "rbrace": "}",
    "square": "□",
    "triangle": "△",
}
_FUNCTIONS = "sin|cos|tan|sec|csc|cot|arcsin|arccos|arctan|log|exp|lim|min|max|mod|ln"
_WRAPPERS = (
    "text|textbf|textit|textrm|mbox|mathrm|mathbf|mathit|mathbb|boldsymbol|operatorname|vec"
    "|hat|widehat|overrightarrow|overleftrightarrow|overbrace|underbrace"
)


def _apart(*parts: str) -> str:
    return notation.GAP.join(["", *parts, ""])


class _Layout(NamedTuple):
    arguments: str
    """In pylatexenc's notation."""
    spell: Callable[..., str]


_LAYOUTS = {
    **dict.fromkeys(_FRACTIONS, _Layout("{{", notation.fraction)),
    **dict.fromkeys(["overline", "bar"], _Layout("{", notation.overlined)),
    **dict.fromkeys(["underline", "boxed", "fbox"], _Layout("{", notation.marked)),
    **dict.fromkeys(["cancel", "bcancel", "xcancel", "sout"], _Layout("{", _apart)),
    **dict.fromkeys(["overset", "underset", "stackrel"], _Layout("{{", _apart)),
    "sqrt": _Layout("[{", lambda index, radicand: notation.root(radicand, index)),
    "binom": _Layout("{{", lambda n, k: _apart(f"C({n}, {k})")),
    "textcolor": _Layout("{{", lambda color, text: text),
    "rule": _Layout("[{{", lambda *sizes: notation.marked("")),
}

_SYNTAX = macrospec.LatexContextDb()
_SYNTAX.add_context_category(
    "math",
    macros=[
        *(macrospec.MacroSpec(name, arguments) for name, (arguments, _) in _LAYOUTS.items()),
        *(macrospec.MacroSpec(name, "*{") for name in _SPACERS),
    ],
    environments=[macrospec.EnvironmentSpec(name, "{") for name in ("array", "tabular")],
)
_SYNTAX.set_unknown_macro_spec(macrospec.MacroSpec(""))
_SYNTAX.set_unknown_environment_spec(macrospec.EnvironmentSpec(""))
_UNICODE = latex2text.get_default_latex_context_db()

# A formula ends before the next opener, so that unclosed openers do not each search the rest of the text.
_DELIMITED = re.compile(
    r"""(?<!\\) (?: \$\$ ((?:(?!\$\$).)+) \$\$
                  | \\\( ((?:(?!\\[()]).)*) \\\)
                  | \\\[ ((?:\\\\|(?!\\[\[\]]).)*+) \\\]
                  | \$ (?P<dollars>(?:\\[^(\[]|[^$\\])++) \$ )""",
    re.DOTALL | re.VERBOSE,
)
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_UNDELIMITED = re.compile(
    r"\\begin\{(\w+\*?)\}(?:(?!\\begin\{\1\}).){0,5000}?\\end\{\1\}"
    rf"|\\(?P<name>[a-zA-Z]{{2,}})(?:\[\w{{1,3}}\])?(?:{_GROUP})*+|\\[$%]|(?<=[\w)])[_^]{_GROUP}",
    re.DOTALL,
)
_PROSE = re.compile(rf"\b(?!(?:{_FUNCTIONS})\b)(?:[A-Za-z][a-z]{{3,}}|and|the|for|per|was|are|[Ii][fnst]|or|to|of)\b")


def replace_latex(text: str) -> str:
    """Spell out each formula in the text. Prices and percent signs are left alone."""
    if not any(sign in text for sign in ("\\", "$", "_{", "^{")):
        return text
    pieces = []
    start = 0
    match = _DELIMITED.search(text)
    while match:
        if match["dollars"] and not _is_formula(match["dollars"], following=text[match.end() : match.end() + 2]):
            match = _DELIMITED.search(text, match.end() - 1)  # the second sign may open a formula
        else:
            pieces += [_replace_undelimited(text[start : match.start()]), spell(match[match.lastindex or 0])]
            start = match.end()
            match = _DELIMITED.search(text, start)
    return "".join([*pieces, _replace_undelimited(text[start:])])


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


def _replace_undelimited(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        name = match["name"]
        # An unknown name is more likely a Windows path or a typo than LaTeX.
        known = not name or name in _LAYOUTS or _symbol(name) is not None
        return spell(match[0]) if known else match[0]

    return _UNDELIMITED.sub(replace, text) if "\\" in text or "{" in text else text


@lru_cache(maxsize=4096)
def spell(formula: str) -> str:
    """One formula, without its delimiters, as plain math."""
    if len(formula) > limits.FORMULA_CHARACTERS:  # the parser's time grows faster than its input
        raise UnusableText(f"a formula of more than {limits.FORMULA_CHARACTERS:,} characters")
    steps = (1 if brace == "{" else -1 for brace in re.findall(r"(?<!\\)[{}]", formula))
    if max(accumulate(steps), default=0) > limits.NESTING:
        raise UnusableText(limits.TOO_DEEP)
    # On the web a bare % means percent; LaTeX would drop the rest of the line as a comment.
    escaped = re.sub(r"(?<!\\)%", r"\\%", formula)
    escaped = re.sub(r"\\(?:left|right)\.|\\[hv]skip\s*[\d.]+\s*\w\w|(?<=\\\\)\[[\d.]+\w\w\]", "", escaped)
    escaped = re.sub(r"(?<!\\)\$", " ", escaped)
    walker = latexwalker.LatexWalker(escaped, latex_context=_SYNTAX, tolerant_parsing=True)
    spelled = _sequence(walker.get_latex_nodes()[0])
    before = "" if formula.startswith(("^", "_")) else notation.GAP
    return f"{before}{spelled.strip(' ;')}{notation.GAP}"


def _sequence(nodes: list[Any]) -> str:
    for index, node in enumerate(nodes):
        if getattr(node, "macroname", None) == "over":
            return notation.fraction(_sequence(nodes[:index]), _sequence(nodes[index + 1 :]))
    pieces = [""]
    for before, node in pairwise([None, *nodes]):
        text = _node(node)
        if isinstance(before, latexwalker.LatexGroupNode) and isinstance(node, latexwalker.LatexGroupNode):
            text = notation.GAP + text  # the arguments of a macro that is unknown here
        previous = pieces[-1].rstrip()
        if previous.endswith(("^", "_")) and not previous.endswith("__") and not hasattr(node, "chars"):
            pieces[-1] = previous[:-1]
            text = notation.superscript(text) if previous.endswith("^") else notation.subscript(text)
        pieces.append(text)
    return "".join(pieces)


def _node(node: Any) -> str:
    if isinstance(node, latexwalker.LatexCharsNode):
        return re.sub(r"[&~\s]+", " ", node.chars)
    if isinstance(node, latexwalker.LatexMacroNode):
        return _macro(node)
    inside = _sequence(getattr(node, "nodelist", None) or [])
    return f" {inside.strip(' ;')} " if isinstance(node, latexwalker.LatexEnvironmentNode) else inside


def _macro(node: Any) -> str:
    name = node.macroname
    if name in _LAYOUTS:
        signature, spell_layout = _LAYOUTS[name]
        arguments = [_node(argument) for argument in getattr(node.nodeargd, "argnlist", [])]
        return spell_layout(*arguments, *[""] * (len(signature) - len(arguments)))
    if name == "_":
        return notation.BLANK
    symbol = _symbol(name)
    space = " " if node.macro_post_space else ""
    if symbol is not None:
        return symbol + (space if symbol else "")
    # An unknown macro's name is kept, as it may mean something, unless it only styles the group that follows.
    styles_a_group = node.parsing_state.s.startswith("{", node.pos + node.len)
    return notation.GAP if styles_a_group else f"{notation.GAP}{name}{notation.GAP}{space}"


def _symbol(name: str) -> str | None:
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if re.fullmatch(_WRAPPERS, name):
        return ""
    if re.fullmatch(_FUNCTIONS, name):
        return f"{notation.GAP}{name}{notation.GAP}"
    if not name.isalpha():
        return name
    replacement = getattr(_UNICODE.get_macro_spec(name), "simplify_repl", None)
    return replacement if isinstance(replacement, str) and replacement and "%" not in replacement else None

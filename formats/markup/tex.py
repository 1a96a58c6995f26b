"""One LaTeX formula as plain math. A command that is not in these tables stays as written."""

import re
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from pylatexenc import latex2text, latexwalker, macrospec

from mathtag.core import limits
from mathtag.core.errors import UnusableText
from mathtag.formats.markup import notation
from mathtag.formats.markup.boilerplate import VARIABLE
from mathtag.formats.markup.notation import GAP, apart

FUNCTIONS = "sin|cos|tan|sec|csc|cot|arcsin|arccos|arctan|log|exp|lim|min|max|mod|ln"
_SYMBOLS = {
    name: symbol
    for names, symbol in {
        ", ; : > quad qquad space enspace thinspace newline hline toprule midrule bottomrule hfill par noindent": " ",
        "centering smallskip medskip bigskip medspace thickspace linebreak item": " ",
        "! left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr limits nolimits": "",
        "nonumber notag displaystyle textstyle scriptstyle scriptsize footnotesize normalsize strut mathstrut": "",
        "rm bf it sf tt em bfseries itshape boldmath tiny small large Large LARGE huge Huge negthinspace": "",
        "lvert rvert vert mid": "|",
        "dots ldots cdots dotsc dotsb": "...",
        "cdot boldcdot cdotp centerdot": "·",
        "\\ cr": "; ",
        "lt": "<",
        "gt": ">",
        "ne": "≠",
        "ell": "l",
        "degree": "°",
        "implies": "⇒",
        "iff": "⇔",
        "lbrace": "{",
        "rbrace": "}",
        "lbrack": "[",
        "rbrack": "]",
        "lparen": "(",
        "rparen": ")",
        "colon": ":",
        "square Box": "□",
        "triangle": "△",
        "cent cents": "¢",
        "pounds": "£",
        "dollar": "$",
        "R Reals": "R",
        "euro": "€",
        "checkmark": "✓",
        "bigstar": "★",
        "neg lnot": "¬",
        "bot": "⊥",
        "ncong": "≇",
        "not": " not ",
        "bmod": " mod ",
        "_": notation.BLANK,
    }.items()
    for name in names.split()
}
_MORE_FUNCTIONS = "sinh|cosh|tanh|gcd|lcm|det|deg|arg|lg|Pr"
# siunitx's names. They are ordinary words, and so count only inside a formula.
_UNITS = dict(
    unit.split("=")
    for unit in re.findall(
        r"\S+",
        "kilo=k centi=c milli=m deci=d micro=µ nano=n mega=M metre=m meter=m gram=g kilogram=kg litre=L liter=L "
        "second=s minute=min hour=h day=day tonne=t newton=N joule=J watt=W volt=V kelvin=K radian=rad hectare=ha "
        "celsius=°C degreeCelsius=°C percent=% per=/ squared=^2 cubed=^3 mm=mm cm=cm m=m km=km g=g kg=kg s=s L=L "
        "mL=mL ml=ml inch=in foot=ft mile=mi",
    )
)
# These change only how their argument looks. Khan Academy has a command for each color and shade.
_STYLE = re.compile(
    r"text(?:bf|it|rm|sf|tt|sc|sl|up|normal)?|math(?:rm|bf|it|bb|sf|tt|cal|scr|frak|normal|bfit|op|bin|rel|ord)"
    r"|[mh]box|boldsymbol|bold|bm|pmb|Bbb|emph|operatorname|ensuremath|smash|num|si|unit|simplify|hl|bbox|vec|hat"
    r"|widehat|tilde|widetilde|over(?:right|left|leftright)arrow|overbrace|underbrace|overarc|overparen|overgroup"
    r"|(?:blue|red|green|purple|pink|orange|gr[ae]y|gold|teal|maroon|mint|yellow|brown|black|kaBlue|kaGreen)[A-I]?"
)


class _Layout(NamedTuple):
    arguments: str
    """`{` for each argument and `[` for each optional one. `-` is an optional one that changes only the look."""
    spell: Callable[..., str]


_LAYOUT_ROWS: dict[str, tuple[str, Callable[..., str]]] = {
    "frac dfrac tfrac cfrac sfrac nicefrac": ("{{", notation.fraction),
    "overline bar": ("{", notation.overlined),
    "dot": ("{", lambda digit: notation.accented(digit, notation.DOT)),
    "underline uline boxed fbox framebox": ("--{", notation.marked),
    "cancel bcancel xcancel sout rlap llap mathrlap mathllap mathclap substack caption": ("{", apart),
    "underset stackrel cancelto": ("{{", apart),
    "overset": ("{{", notation.overset),
    "sqrt": ("[{", lambda index, radicand: notation.root(radicand, index)),
    "binom dbinom tbinom": ("{{", lambda n, k: apart(f"C({n}, {k})")),
    "abs": ("{", "|{}|".format),
    "pmod": ("{", " (mod {})".format),
    "xrightarrow": ("[{", " {1} → {0} ".format),
    "textsuperscript": ("{", notation.superscript),
    "textsubscript": ("{", notation.subscript),
    "textcolor colorbox class cssId style href htmlClass raisebox": ("-{{", "{1}".format),
    "fcolorbox multicolumn multirow": ("{{{", "{2}".format),
    "color cellcolor rowcolor require": ("-{", "".format),
    "hspace vspace mspace phantom hphantom vphantom label tag cline": ("{", " ".format),
    "rule": ("-{{", lambda *sizes: notation.marked("")),
    "enclose": ("{-{", notation.enclosed),
    "longdiv": ("{", notation.long_division),
    "longdivision intlongdivision": ("-{{", lambda top, bottom: apart(bottom + notation.long_division(top))),
    "SI qty": ("-{[{", lambda number, prefix, unit: apart(f"{prefix}{number} {unit}")),
    "SIrange qtyrange": ("-{{{", lambda low, high, unit: apart(f"{low} {unit} to {high} {unit}")),
    "ang": ("-{", lambda parts: GAP + "".join(map(str.__add__, parts.split(";", 2), "°'\""))),
    "var": ("{", lambda name: apart(VARIABLE if name[:1].isalpha() else name)),
}
_LAYOUTS = {name: _Layout(*row) for names, row in _LAYOUT_ROWS.items() for name in names.split()}
_STYLED = _Layout("{", str)
_INFIXES: dict[str, Callable[..., str]] = {"over": notation.fraction, "choose": _LAYOUTS["binom"].spell, "atop": apart}

# Applied before a formula is parsed.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"(?<!\\)%": r"\\%",  # on the web it means percent, and starts no comment
        r"\\(?:left|right)\.|(?<=\\\\)\[[\d.]+\w\w\]": "",
        r"\\(?:[hvm]skip|m?kern)\s*+-?[\d.]++\s*+\w\w|(?<!\\)\$": " ",
        r"(\\(?:simplify|bbox|num|si|unit|smash))\[[^\[\]]*+\]": r"\1",
        r"(\\color(?:\[\w+\])?\{[^{}]*+\})\s++": r"\1",
        r"(\\longdiv)(?=\{[^{}]*+\}\{)": r"\1ision",
        r"\\square((?:\\(?:kilo|centi|milli))?\\met(?:re|er))": r"\1\\squared",
        r"\\cubic((?:\\(?:kilo|centi|milli))?\\met(?:re|er))": r"\1\\cubed",
        r"\\amp\b": "&",
        r"\\not\s*+=": "≠",
        r"\\not\s*+\\in\b": "∉",
    }.items()
]
_TABLE = re.compile(r"(?:sub)?array|tabular[x*]?|longtable|\w*matrix\*?")
_MATRICES = {"pmatrix": " ({}) ", "bmatrix": " [{}] ", "vmatrix": " |{}| "}
_ENVIRONMENT_ARGUMENTS = {"array": "-{", "subarray": "{", "tabular": "-{", "tabularx": "{{", "longtable": "-{"}
_ENVIRONMENT_ARGUMENTS |= {"alignat": "{", "alignat*": "{", "alignedat": "{", "table": "-", "figure": "-"}
_CELL = "\ue001"
# An `&` beside a relation, a lone operator or the edge of a row only lines things up.
_ALIGNMENT = re.compile(
    rf"(?:^|(?<=[=<>≤≥≈;]))[ {_CELL}]++|{_CELL}(?= ?(?:[=<>≤≥≈;]|$|[-+×÷] ?{_CELL}))|(?<=[-+×÷]) ?{_CELL}"
)

# pylatexenc finds commands, groups and environments. It is not told of arguments, since it would give the
# `\frac` of `\sqrt\frac12` none.
_SYNTAX = macrospec.LatexContextDb()
_SYNTAX.set_unknown_macro_spec(macrospec.MacroSpec(""))
_SYNTAX.set_unknown_environment_spec(macrospec.EnvironmentSpec(""))
_UNICODE = latex2text.get_default_latex_context_db()


class _Command(NamedTuple):
    name: str
    space: str
    """The space after it, if there is one."""


class _Group(NamedTuple):
    environment: str
    """Empty for a pair of braces."""
    tokens: "Tokens"


# What is left to read of a group. Text is in single characters.
Tokens = deque[str | _Command | _Group]


def is_style(name: str) -> bool:
    return name == "textcolor" or _STYLE.fullmatch(name) is not None


def is_command(name: str) -> bool:
    return _layout(name) is not None or _symbol(name) is not None


def arity(name: str) -> int:
    layout = _layout(name)
    return layout.arguments.count("{") if layout else 0


@lru_cache(maxsize=4096)
def spell(formula: str) -> str:
    """One formula, without its delimiters, as plain math."""
    steps = (1 if brace == "{" else -1 for brace in re.findall(r"(?<!\\)[{}]", formula))
    if max(accumulate(steps), default=0) > limits.NESTING:
        raise UnusableText(limits.TOO_DEEP)
    if len(formula) > limits.FORMULA_CHARACTERS:  # the parser's time grows faster than its input
        raise UnusableText(f"a formula of more than {limits.FORMULA_CHARACTERS:,} characters")
    before = "" if formula.startswith(("^", "_")) else GAP
    for pattern, replacement in _REWRITES:
        formula = pattern.sub(replacement, formula)
    walker = latexwalker.LatexWalker(formula, latex_context=_SYNTAX, tolerant_parsing=True)
    spelled = _sequence(_tokens(walker.get_latex_nodes()[0]), depth=0).replace(_CELL, " ")
    return f"{before}{spelled.strip(' ;')}{GAP}"


def _tokens(nodes: list[Any] | None) -> Tokens:
    tokens: Tokens = deque()
    for node in nodes or []:
        if isinstance(node, latexwalker.LatexCharsNode):
            tokens.extend(re.sub(r"[~\s]+", " ", node.chars).replace("&", _CELL))
        elif isinstance(node, latexwalker.LatexMacroNode):
            tokens.append(_Command(node.macroname, " " if node.macro_post_space else ""))
        else:
            tokens.append(_Group(getattr(node, "environmentname", ""), _tokens(getattr(node, "nodelist", None))))
    return tokens


def _sequence(tokens: Tokens, depth: int) -> str:
    pieces: list[str] = []
    while tokens:
        token = tokens.popleft()
        if isinstance(token, _Command) and token.name in _INFIXES:
            return _INFIXES[token.name]("".join(pieces), _sequence(tokens, depth))
        is_script = token == "^" or (token == "_" and pieces[-1:] != ["_"])
        pieces.append(_script(str(token), tokens, depth) if is_script else _spell(token, tokens, depth))
    return "".join(pieces)


def _script(sign: str, tokens: Tokens, depth: int) -> str:
    """Plain characters stay as they are, since whoever writes `2^10` means all of the 10."""
    if len(tokens) > 1 and tokens[0] == " " and not isinstance(tokens[1], str):
        tokens.popleft()
    if tokens and not isinstance(tokens[0], str):
        script = _spell(tokens.popleft(), tokens, depth)
        return notation.superscript(script) if sign == "^" else notation.subscript(script)
    digits = []
    while tokens and isinstance(tokens[0], str) and tokens[0].isdecimal():
        digits.append(str(tokens.popleft()))
    return sign + "".join(digits) + (GAP if digits and tokens and not isinstance(tokens[0], str) else "")


def _spell(token: str | _Command | _Group, rest: Tokens, depth: int) -> str:
    """Spell a token. A command takes its arguments from the rest."""
    if isinstance(token, str):
        return token
    if isinstance(token, _Command):
        return _command(token, rest, depth)
    if not token.environment:
        return _sequence(token.tokens, depth)
    first = next((inner for inner in token.tokens if inner != " "), None)
    if first == "[" or isinstance(first, _Group):  # people leave out a table's columns
        _arguments(_ENVIRONMENT_ARGUMENTS.get(token.environment, ""), token.tokens, depth)
    text = _sequence(token.tokens, depth)
    if token.environment in _MATRICES:
        return _MATRICES[token.environment].format(re.sub(f" *{_CELL} *", ", ", text).strip(" ;"))
    if _TABLE.fullmatch(token.environment):
        text = _ALIGNMENT.sub(" ", re.sub("  +", " ", text)).replace(_CELL, " | ")
    return f" {text.replace(_CELL, ' ').strip(' ;')} "


def _command(command: _Command, rest: Tokens, depth: int) -> str:
    name, space = command
    layout = _layout(name)
    if layout:
        if depth >= limits.NESTING:
            raise UnusableText(limits.TOO_DEEP)
        if rest and rest[0] == "*":
            rest.popleft()
        arguments = _arguments(layout.arguments, rest, depth + 1)
        if len(arguments) == len(layout.arguments.replace("-", "")):
            return layout.spell(*arguments)
        return f" \\{name}" + "".join(f"{{{argument}}}" for argument in arguments if argument)
    symbol = _UNITS.get(name, _symbol(name))
    if symbol is not None:
        return symbol + (space if symbol else "")
    groups = []
    while rest and isinstance(rest[0], _Group):
        groups.append(f"{{{_spell(rest.popleft(), rest, depth)}}}")
    return f" \\{name}{''.join(groups) or ' '}"


def _arguments(signature: str, tokens: Tokens, depth: int) -> list[str]:
    """Take a command's arguments, or as many of them as there are."""
    arguments = []
    for kind in signature:
        while tokens and tokens[0] == " ":
            tokens.popleft()
        if kind == "{" and tokens:
            arguments.append(_spell(tokens.popleft(), tokens, depth))
        elif kind != "{":
            option = _sequence(_option(tokens), depth)
            arguments += [option] if kind == "[" else []
    return arguments


def _option(tokens: Tokens) -> Tokens:
    if not (tokens and tokens[0] == "[" and "]" in tokens):
        return deque()
    bracketed = [tokens.popleft() for _ in range(tokens.index("]") + 1)]
    return deque(bracketed[1:-1])


def _layout(name: str) -> _Layout | None:
    return _LAYOUTS.get(name) or (_STYLED if _STYLE.fullmatch(name) else None)


def _symbol(name: str) -> str | None:
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if re.fullmatch(f"{FUNCTIONS}|{_MORE_FUNCTIONS}", name):
        return apart(name)
    if not name.isalpha():
        return " " if name.isspace() else name
    replacement = getattr(_UNICODE.get_macro_spec(name), "simplify_repl", None)
    return replacement if isinstance(replacement, str) and replacement and "%" not in replacement else None

"""Check that cleaning time grows linearly with a cell's size, also for input that trips parsers and patterns.

    python benchmarks/cleaning_time.py

Exits 1 if four times the text takes more than eight times as long, or a row past a limit takes over a second.
"""

import sys
import time
import timeit
from contextlib import suppress

from mathtag.core.errors import UnusableText
from mathtag.core.families import family_of
from mathtag.formats.markup.text import usable_text

SMALL, GROWTH, MOST_RATIO = 100_000, 4, 8
# Below this, a time is mostly noise.
FLOOR_SECONDS = 0.02

# name: (start, the part that repeats, end)
SHAPES = {
    "prose": ("", "Mia has 12 pens and gives 3 away. ", ""),
    "accented prose": ("", "Zoë’s café sells ½ a pie for 3² €. ", ""),
    "mojibake": ("", "cafÃ© â€™ ", ""),
    "spaces": ("a", " ", "b"),
    "digits": ("", "1,", ""),
    "one word": ("", "a", ""),
    "paragraphs": ("", "<p>Add <b>2</b></p>", ""),
    "a table": ("<table>", "<tr><td>1</td><td>2</td></tr>", "</table>"),
    "MathML": ("<math>", "<mfrac><mn>1</mn><mn>2</mn></mfrac>", "</math>"),
    "superscripts": ("", "x<sup>2</sup>", ""),
    "an embedded image": ('Add <img src="data:image/png;base64,', "QUJD", '">'),
    "a long alt text": ('<img alt="', "a_b ", '">'),
    "attributes": ("<p ", 'a="1" ', "x"),
    "bare <": ("", "a<b ", ""),
    "unclosed quotes in tags": ("", '<a b="', ""),
    "unclosed comments": ("a", "<!--", ""),
    "entities": ("", "&amp;lt;a &#", ""),
    "formulas": ("", r"$\frac{1}{2}$ and ", ""),
    "distant dollar signs": ("$", r"\frac{1}{2}+x", "$"),
    "prices": ("", "$3 and ", ""),
    "unclosed formulas": ("", r"\( a \[ ", ""),
    "unclosed environments": ("", r"\begin{array} ", ""),
    "unclosed groups": ("", r"\frac{1 x^{", ""),
    "empty formulas": ("a", r"\(\)", " "),
    "commands without delimiters": ("", r"\frac12 \foo{1} ", ""),
    "dotted digits": ("0.", "1\u0307" + "2" * 9, ""),
    "long division": ("⟌", "1,", ""),
    "split superscripts": ("x", "<sup>2</sup>", ""),
    "the Symbol font": ('<font face="Symbol">', "p<b>q</b>", ""),
    "Word equations": ("", "<m:f><m:num>1</m:num><m:den>2</m:den></m:f>", ""),
    "unclosed Word equations": ("a", "<!--[if gte msEquation 12]>a<![endif]--><![if !msEquation]>", ""),
    "unclosed WIRIS formulas": ("", "«math a ", ""),
    "unclosed Markdown": ("", "**a *b _c ~~d ![e]( [f](/g ", ""),
    "a Markdown table": ("a|b\n-|-", "\n1|2", ""),
    "bars": ("", "|--- ", ""),
    "AsciiMath": ("`", "sqrt( frac(1) ", "`"),
    "unclosed answers": ("::a::", "{1:NM:=3 {=4 {#5 {{c1::6 ", ""),
    "unclosed platform tags": ("[/", "[asy] [$] [` [: [@ [_ [[ <<1 ##a ", ""),
    "backslashes": ("a", "\\", "n"),
    "written line breaks": ("", "a.\\nB \t$ ", ""),
    "unclosed variables": ("", "%v{a {{b ${c ", ""),
    "instructions": ("", "Type your answer in ", ""),
    "footers": ("a ", "Adapted from EngageNY © ", ""),
}
PAST_A_LIMIT = {
    "deep HTML": "<div>" * 100_000,
    "deep LaTeX": "$" + "{" * 40_000 + r"\pi$",
    "deep fractions": r"\frac{" * 5000 + "1" + "}{2}" * 5000,
    "deep fractions in a formula": "$" + r"\frac{" * 5000 + "1" + "}{2}" * 5000 + "$",
    "deep fractions without braces": r"\frac" * 5000 + "1" * 5001,
    "combining marks": "a" + "\u0301\u0316" * 250_000,
    "a long formula": "$$" + "x+" * 500_000 + "$$",
}


def seconds(text: str) -> float:
    """The best of three, since a shared machine's noise only adds."""

    def clean() -> None:
        with suppress(UnusableText):
            family_of(usable_text(text))

    return min(timeit.repeat(clean, "import gc; gc.enable()", time.process_time, repeat=3, number=1))


def main() -> int:
    checks = {}
    for name, (start, part, end) in SHAPES.items():
        small, large = (seconds(start + part * (size // len(part)) + end) for size in (SMALL, SMALL * GROWTH))
        ratio, rate = large / max(small, FLOOR_SECONDS), large / (SMALL * GROWTH) * 1e6
        checks[f"{name}: {ratio:.1f} times as long, {rate:.1f} s a million characters"] = ratio <= MOST_RATIO
    for name, text in PAST_A_LIMIT.items():
        taken = seconds(text)
        checks[f"{name}: rejected in {taken:.2f} s"] = taken < 1
    for line, passed in checks.items():
        print("ok    " if passed else "MISSED", line)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

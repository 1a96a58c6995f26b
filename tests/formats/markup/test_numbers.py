"""Over generated markup: numbers that are apart stay apart, and none is lost."""

import html
import re

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from mathtag.formats.markup.text import clean_text


def glyphs(number):
    return "".join(f'<mjx-c class="mjx-c{ord(character):X}"></mjx-c>' for character in number)


def katex(kind, *layers):
    stack = "".join(f'<span><span class="mord">{layer}</span></span>' for layer in layers)
    return f'<span class="{kind}"><span class="vlist-t"><span class="vlist">{stack}</span></span></span>'


# Each shows the number A and then the number B. `@A` is the number in MathJax's glyphs.
FORMS = [
    "<p>A</p><p>B</p>",
    "A<br>B",
    "A<sup>B</sup>",
    "A<sub>B</sub>",
    "A<ast-r></ast-r>B",
    'A<img src="a.png">B',
    "A&nbsp;&lt;B",
    "<sup>A</sup>&frasl;<sub>B</sub>",
    "<del>A</del><ins>B</ins>",
    "<table><tr><td>A</td><td>B</td></tr></table>",
    "<row><entry>A</entry><entry>B</entry></row>",
    "<simpleChoice>A</simpleChoice><simpleChoice>B</simpleChoice>",
    "<unheard-of>A</unheard-of><unheard-of>B</unheard-of>",
    '<span class="frac"><span>A</span><span>B</span></span>',
    'A<span data-latex="\\sqrt{B}"></span>',
    "<math><mfrac><mn>A</mn><mn>B</mn></mfrac></math>",
    "<math><mn>A</mn><mo>&#x2062;</mo><mn>B</mn></math>",
    "<math><mn>A</mn></math><math><mn>B</mn></math>",
    "<math><msup><mn>A</mn><mn>B</mn></msup></math>",
    "<math><munder><mi>A</mi><mi>B</mi></munder></math>",
    "<math><mtable><mtr><mtd><mn>A</mn></mtd><mtd><mn>B</mn></mtd></mtr></mtable></math>",
    '<img data-mathml="«math»«mn»A«/mn»«msqrt»«mn»B«/mn»«/msqrt»«/math»">',
    "<m:oMath><m:f><m:num><m:r>A</m:r></m:num><m:den><m:r>B</m:r></m:den></m:f></m:oMath>",
    "<m:oMath><m:sSup><m:e><m:r>A</m:r></m:e><m:sup><m:r>B</m:r></m:sup></m:sSup></m:oMath>",
    "<m:oMath><m:eqArr><m:e><m:r>A</m:r></m:e><m:e><m:r>B</m:r></m:e></m:eqArr></m:oMath>",
    '<span class="katex">' + katex("mfrac", "B", '<span class="frac-line"></span>', "A") + "</span>",
    '<span class="katex"><span class="mord">A</span>' + katex("msupsub", "B") + "</span>",
    "<mjx-container><mjx-mfrac><mjx-mn>@A</mjx-mn><mjx-mn>@B</mjx-mn></mjx-mfrac></mjx-container>",
    r"\(\frac{A}{B}\)",
    r"\(A^{B}\)",
    r"\(A^\mathbf{B}\)",
    r"\(\cancel{A}B\)",
    r"\(A\unknown{B}\)",
    r"\(\unknown{A}{B}\)",
    r"\(\begin{array}{cc}A&amp;B\end{array}\)",
    r"A\sqrt{B}",
    "`frac(A)(B)`",
    "~~A~~B",
    "A[[0]]B",
    "A{1:NM:=0}B",
    "{1:MC:A~=B}",
    "A_x000D_B",
]
WRAPPERS = [
    "{}",
    "<b>{}</b>",
    '<div style="a:b">{}</div>',
    "<ol><li>{}</ol>",
    "<table><tr><td>{}</table>",
    "<!-- 9 -->{}",
]
NUMBERS = (st.integers(0, 9999) | st.decimals(0, 99, places=2)).map(str)


def pair(form, first, second):
    values = {"A": first, "B": second, "@A": glyphs(first), "@B": glyphs(second)}
    markup = re.sub(r"(?<![a-z])@?[AB](?![a-z])", lambda slot: values[slot[0]], form)
    return f"<div>{markup}</div>", [first, second]


def wrapped(wrapper, parts):
    return wrapper.format("".join(markup for markup, _ in parts)), [n for _, numbers in parts for n in numbers]


MARKUP = st.recursive(
    st.builds(pair, st.sampled_from(FORMS), NUMBERS, NUMBERS),
    lambda inner: st.builds(wrapped, st.sampled_from(WRAPPERS), st.lists(inner, min_size=1, max_size=4)),
    max_leaves=8,
)


@seed(0)
@settings(max_examples=300)
@given(MARKUP, st.booleans())
def test_no_number_is_lost_or_joined_to_its_neighbor(generated, escaped):
    markup, numbers = generated
    assert re.findall(r"\d+(?:\.\d+)?", clean_text(html.escape(markup) if escaped else markup)) == numbers

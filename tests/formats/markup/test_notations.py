"""Each notation's other forms, beside those in cases/markup.jsonl, and the plain text that only looks like it."""

import pytest

from mathtag.formats.markup.text import clean_text


def word(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def katex(kind, *layers, before=""):
    stack = "".join(f'<span><span class="mord">{layer}</span></span>' for layer in layers)
    drawn = f'<span class="mord {kind}">{before}<span class="vlist-t"><span class="vlist">{stack}</span></span></span>'
    return f'<span class="katex"><span class="katex-html">{drawn}</span></span>'


def svg(element, *children, height=0):
    inside = "".join(child if "<" in child else f'<use data-c="{ord(child):X}"></use>' for child in children)
    return f'<g data-mml-node="{element}" transform="translate(9,{height})">{inside}</g>'


def mathjax(drawing):
    return f'<mjx-container class="MathJax"><svg>{drawing}</svg></mjx-container>'


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (r"$3^\textcolor{red}{4}$, 10^\mathbf{3}, $\sqrt\frac14$, \frac12", "3^4, 10^3, sqrt(1/4), 1/2"),
        (r"$1{\color{blue} 2}3$, 3\textbf{6}8, $2^3\mathbf{4}$", "123, 368, 2^3 4"),
        (r"$2.\dot{1}2\dot{3}$, $0.\bar2\bar7$, $\overline{12}$", "2.123123123..., 0.272727..., 12"),
        (r"$4\overline{\smash{)}12}$, \longdivision{84}{7}", "12 ÷ 4, 84 ÷ 7"),
        (r"\begin{tabular}{ll} $x$ & $\frac12$ \\ 3 & -4 \end{tabular}", "x | 1/2 ; 3 | -4"),
        (r"$\begin{array}{rcl}x&=&2\end{array}$", "x = 2"),
        (r"$\begin{bmatrix}2 & -1\\0 & 3\end{bmatrix}\begin{pmatrix}4\\5\end{pmatrix}$", "[2, -1; 0, 3] (4; 5)"),
        (r"$\SI{5}{\kilo\metre\per\hour}$, \qty{3}{\square\centi\metre}", "5 km/h, 3 cm^2"),
        ("$3\text{ cm} \ne \theta \beta$", "3 cm ≠ θ β"),
        (r"\\[x^2\\] or $3 \\times 4$", "x^2 or 3 × 4"),
        (r"Solve.\nFind $x\neq2$.", "Solve. Find x≠2."),
        (f"<m:rad><m:deg>{word(3)}</m:deg><m:e>{word(8)}</m:e></m:rad>", "root(3, 8)"),
        (f'<m:d><m:dPr><m:begChr m:val="["/></m:dPr><m:e>{word(1)}{word(2)}</m:e></m:d>', "[12)"),
        (f"{word('0.')}<m:bar><m:e>{word(3)}</m:e></m:bar>", "0.333..."),
        (katex("sqrt", "27", before='<span class="katex-root">3</span>'), "root(3, 27)"),
        ("0." + katex("accent", "7", "˙"), "0.777..."),
        (katex("msupsub", "1", "2"), "_1^2"),
        (mathjax(svg("mroot", svg("mn", "8"), svg("mn", "3"), svg("mo", "√"))), "root(3, 8)"),
        (mathjax(svg("msubsup", svg("mi", "x"), svg("mn", "2", height=4), svg("mn", "1", height=-2))), "x_1^2"),
        ('<span class="MathJax"><span class="mfrac"><span class="mn">3</span><span class="mn">4</span></span>', "3/4"),
        ("<math><mn>3</mn><munder><mn>4</mn><mo>_</mo></munder><mn>5</mn></math>", "345"),
        ("<math><mn>12</mn><mn>34</mn></math>", "12 34"),
        ("<math><mlongdiv><mn>7</mn><mn>123</mn><mn>861</mn></mlongdiv></math>", "861 ÷ 7 = 123"),
        ("2<span><sup>1</sup></span><b><sup>0</sup></b>", "2^10"),
        ('3<span style="position:relative;top:-0.5em;font-size:70%">2</span>', "3^2"),
        ('<div class="numerator">x+1</div><div class="denominator">4</div>', "(x+1)/4"),
        ("$rac{3}{4}$", "3/4"),
        (r"[html]Is \\(\\frac\{1\}\{2\}\\) less? {~yes =no}", "Is 1/2 less? yes; no"),
        ("<choice>-3</choice><choice>-5</choice>", "-3 -5"),
        ('<font face="Symbol"><b>Ð</b><font face="Arial">A</font></font>', "∠A"),
        ('<img src="https://s0.wp.com/latex.php?latex=3+%5Ctimes+4&bg=fff">', "3 × 4"),
        ("`root(3)(8) <= 2pi`, [:sqrt2:]", "root(3, 8) ≤ 2π, sqrt(2)"),
        ("*Note*: _find_ ***all*** of **12**", "Note: find all of 12"),
        ("x | y\r\n--- | ---\r\n1 | 2", "x | y; 1 | 2;"),
        ("Is it {1:MULTICHOICE:=3#Good~%50%4}?", "Is it ___ (3; 4)?"),
        ("2 + 2 = {=4 =four}", "2 + 2 = ___"),
        ("Is 7 prime? {T}", "Is 7 prime?"),
        (r"{{c2::\frac{1}{2}::hint}} and {{frac|2|1|3}}", "1/2 and 2 1/3"),
    ],
)
def test_a_notation_is_rendered(raw, text):
    assert clean_text(raw) == text


@pytest.mark.parametrize(
    "text",
    [
        "2**3**2, 5 *6* 7, x*y*z and 3 *x + 4* y",
        "__ + __ = 5, and a_1 + b_1",
        "# of cats in [0,1](2)",
        "A = {}, S = {T}, {x | x = 2} and 2:3::4:6",
        "John`s and Mary`s",
        "1801 | ---- | ---- | 5",
        r"C:\new\notes",
    ],
)
def test_a_lookalike_stays(text):
    assert clean_text(text) == text

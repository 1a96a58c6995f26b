import csv
import json
import re
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathtag.core import limits
from mathtag.core.columns import matching
from mathtag.core.errors import UnusableText
from mathtag.formats.markup.boilerplate import DEFAULT_RULES
from mathtag.formats.markup.text import UNRENDERED, clean_text, tidied, usable_text

FILES = [Path(__file__).parents[2] / "cases" / name for name in ("cleaning.jsonl", "markup.jsonl")]
CASES = [json.loads(line) for file in FILES for line in file.read_bytes().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_reported_faults(case):
    text = clean_text(case["input"])
    assert re.search(case["must_match"], text)
    assert not re.search(case.get("must_not_match") or "(?!)", text)
    assert not re.search(UNRENDERED, text)


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("<p>If a<b and c>d, is x<y?</p><p>Why?</p>", "If a<b and c>d, is x<y? Why?"),
        ("Is 0<p<1 if a<b>c?", "Is 0<p<1 if a<b>c?"),
        ("Add the vectors <a, b> and <3, 4>", "Add the vectors <a, b> and <3, 4>"),
        ("<p>One<o:p></o:p><!-- 7 --> two</p>", "One two"),
        ("Prove it. <i>Use a diagram.", "Prove it. Use a diagram."),
        (r"<p>Add 10. <\p>", "Add 10."),
        ("<ul><li>3<li>4</ul>", "3 4"),
        ("2<sup>1</sup>/<sub>2</sub> cups", "2 1/2 cups"),
        ("x<sup>n+1</sup>, the 3<sup>rd</sup>, 90<sup>o</sup>", "x^(n+1), the 3rd, 90°"),
        ("2<sup>3</sup>4", "2^3 4"),
        ("10⁻³ and a₁₂ and ³⁄₄", "10^(-3) and a_12 and 3/4"),
        ("4&sup2; + 1&frac12;", "4^2 + 1 1/2"),
        ("&amp;lt;p&amp;gt;x &amp;amp;lt; 3&amp;lt;/p&amp;gt;", "x < 3"),
        ("<math><mfrac><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>", "(x+1)/2"),
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot><mo>=</mo><msqrt><mn>4</mn></msqrt></math>", "root(3, 8)=sqrt(4)"),
        ("<math><mfrac><mn>1</mn><mn>2</mn><mn>3</mn></mfrac></math>", "1 2 3"),
        ('<script type="math/tex">a<b</script>', "a<b"),
        ('<img alt="a line of slope 2" src="a.png">', "[image] a line of slope 2"),
        (r"$2\frac13 + \dfrac{x+1}{2x}$", "2 1/3 + (x+1)/(2x)"),
        (r"$${3 \over 4} \times 90^\circ$$", "3/4 × 90°"),
        (r"\(x^{10} + a_{n-1} \le 50% \text{ of } y\)", "x^10 + a_(n-1) ≤ 50% of y"),
        (r"$m$$\overline{AB}$ = $m$$\overline{CD}$", "m AB = m CD"),
        (r"$A^{\prime\prime}$", "A''"),
        (r"\begin{cases} y = 2 \\ x = 3 \end{cases}", "y = 2 ; x = 3"),
        (r"Add \frac{1}{2} and 2^{10}", "Add 1/2 and 2^10"),
        (r"It costs $5, and $x$ is \(\frac12\) of $8.", "It costs $5, and x is 1/2 of $8."),
        (r"Pay $\$4.50$ or \$3", "Pay $4.50 or $3"),
        ("From $3-$5, or $2 + $4", "From $3-$5, or $2 + $4"),
        (r"Open C:\Users\notes", r"Open C:\Users\notes"),
        ("{{name}} has ${count} pens and $%v{price}", "# has # pens and $#"),
        ("(a) 3 (b) 4 © 5", "(a) 3 (b) 4 © 5"),
        ("<p>Add.</p><p>Copyright © 2020 Acme Inc. All rights reserved.</p>", "Add."),
        ("1\x002", "1 2"),
        ("$7 +$ ? $= 11$", "7 + ? = 11"),
        ("\x1b[32mAdd\x1b[0m 2", "Add 2"),
        ('<math><mn>8</mn><menclose notation="longdiv"><mn>96</mn></menclose></math>', "96 ÷ 8"),
        ("<math><mn>2</mn><mo>&#x2062;</mo><msup><mn>3</mn><mn>2</mn></msup><mi>x</mi></math>", "2 3^2 x"),
        ("<math><msup><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></msup></math>", "(x+1)^2"),
        ('<math><mfenced separators=""><mi>x</mi><mo>+</mo><mn>1</mn></mfenced></math>', "(x+1)"),
        ("<math><mn>0.</mn><mover><mn>3</mn><mo>¯</mo></mover></math>", "0.333..."),
        (r"$0.1\overline{6}$ or $3\underline{4}5$", "0.1666... or 345"),
        (r"$\dfrac{\cancel{6}3}{4} + \overset{1}{4}5 + \foo{1}{2}$", r"(6 3)/4 + 1 4 5 + \foo{1}{2}"),
        (r"$\frac{3}{4}\div\frac{1}{2}$", "3/4 ÷ 1/2"),
        (r"$3+\boxed{}=\rule{2cm}{1pt}$ and <u>&nbsp;</u>", "3+ ___ = ___ and ___"),
        ('1<span class="num">3</span><span class="den">4</span>', "1 3/4"),
        ('3<span style="vertical-align: super">2</span><span style="display:none">9</span>', "3^2"),
        ('<span class="MathJax">12<math><mn>7</mn></math></span><script type="math/tex">\\frac12</script>', "1/2"),
        ('<span class="katex"><span><math><mn>7</mn></math></span><span class="katex-html">7</span></span>', "7"),
        ("$12.50 + $3.25 = $ ___", "$12.50 + $3.25 = $ ___"),
        ('<img alt="3.5"> + <img alt="fig_2">', "[image] 3.5 + [image]"),
        ("<table><tr><td>1</td><td></td><td>3</td></tr></table>", "1 | | 3;"),
    ],
)
def test_the_math_is_kept(raw, text):
    assert clean_text(raw) == text


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (" \n", "empty text"),
        ("<p>&nbsp;</p>", "no text left after cleaning"),
        ('<img src="a.png">', "only an image"),
        ("<span>" * 5000 + "5", "nested more than 100 levels"),
        ("$" + "{" * 5000 + r"\pi$", "nested more than 100 levels"),
        ("$$" + "x+" * 25_001 + "$$", "a formula of more than 50,000 characters"),
        ("<mjx-container></mjx-container>", "only a formula"),
        (r"\frac{" * 5000 + "1" + "}{2}" * 5000, "nested more than 100 levels"),
        (r"\frac" * 5000 + "1" * 5001, "nested more than 100 levels"),
        ("a" + "\u0301\u0316" * 250_000, "more than 100 combining marks"),
    ],
    ids=[
        "blank",
        "empty markup",
        "image",
        "deep HTML",
        "deep LaTeX",
        "long formula",
        "formula",
        "fractions",
        "bare fractions",
        "marks",
    ],
)
def test_unusable_text_has_a_reason(raw, reason):
    with pytest.raises(UnusableText, match=reason):
        usable_text(raw)


@pytest.mark.parametrize(("opening", "closing"), [("<msqrt>", "</msqrt>"), ("<sup>", "</sup>"), (r"\sqrt{", "}")])
def test_nesting_is_read_up_to_the_limit(opening, closing):
    def nested(depth):
        text = f"{opening * depth}5{closing * depth}"
        return text if opening.startswith("<") else f"${text}$"

    assert "5" in clean_text(nested(limits.NESTING))
    with pytest.raises(UnusableText, match="nested"):
        clean_text(nested(limits.NESTING + 1))


def test_too_many_tags(monkeypatch):
    monkeypatch.setattr(limits, "TAGS", 50)
    assert clean_text("<p>1</p>" * 50) == " ".join("1" * 50)
    with pytest.raises(UnusableText, match="more than 50 tags"):
        clean_text("<p>1</p>" * 51)


PIECES = (
    r"< > </ <p> </p> <sup> <mfrac> <math> <tr> $ $$ \( \) \[ { } ^ _ \frac \sqrt \over \begin{array} \end{a} & ; \ %"
)


@given(st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3)).map("".join))
def test_any_text_becomes_one_line(raw):
    text = clean_text(raw)
    assert text == " ".join(text.split())


@pytest.mark.parametrize(
    ("raw", "is_unrendered"),
    [
        (r"Find $2 \foo 3$", True),
        (r"Find $7^\foo{2}$", True),
        (r"Add \frac{1} and 2", True),
        (r"Solve \(x + 1", True),
        ('Add <span class="MathJax_SVG"><svg><use href="#a"></use></svg></span>', True),
        (r"Open C:\Users\notes, .\docs or \\server\share", False),
        (r"Find A\B, and A \ B", False),
    ],
)
def test_what_was_not_rendered_can_be_found(raw, is_unrendered):
    assert matching(pa.array([clean_text(raw)]), UNRENDERED)[0] == is_unrendered


SIGNS = "a 1 ** * _ ` ~~ ## :: [ ] [[ ]] [/ sup] [_ ( ) /b | --- _x000D_ BEGIN_PGML [: :] [sound:a]"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([" ", *SIGNS.split()]), max_size=8).map("".join))
def test_the_fast_path_skips_only_what_is_clean(raw):
    texts, clean = tidied(pa.array([raw]), DEFAULT_RULES)
    assert not clean[0] or texts[0].as_py() == usable_text(raw)


def test_real_html_tasks_keep_no_markup(shared_data):
    with (shared_data / "unlabeled/html-tasks.csv").open(encoding="utf-8") as file:
        texts = [usable_text(row["body"]) for row in csv.DictReader(file)]
    assert len(texts) == 326
    assert not [text for text in texts if re.search(r"<[/\\]?(p|div|td|li|img|sup)\b|&\w+;|\\(frac|times|begin)", text)]

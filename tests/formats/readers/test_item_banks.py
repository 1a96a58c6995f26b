import csv
import gzip
import io
import zipfile
from contextlib import suppress
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathtag.core import limits
from mathtag.core.errors import InputError
from mathtag.core.settings import Columns, Source
from mathtag.core.starter import common_core
from mathtag.formats.markup.boilerplate import DEFAULT_RULES
from mathtag.tasks.ingest.clean_rows import clean_content
from mathtag.tasks.ingest.files import find_files
from mathtag.tasks.ingest.inputs import Inputs


def read(folder, content, name="bank.xml", **settings):
    """The cleaned rows, read with no settings unless some are given."""
    if content is not None:
        write(folder, {name: content})
    source = Source(name="s", path=name, **settings)
    rows = []
    for table in Inputs(source, find_files(folder, name, source)).tables():
        cleaned = clean_content(table, DEFAULT_RULES, common_core()).to_pylist()
        rows += [raw | row for raw, row in zip(table.to_pylist(), cleaned, strict=True)]
    return rows


def column(rows, *names):
    return [tuple(row[name] for name in names) if names[1:] else row[names[0]] for row in rows]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def manifest(*addresses, kind="imsqti_item_xmlv2p1"):
    resources = "".join(f'<resource type="{kind}"><file href="{address}"/></resource>' for address in addresses)
    return f'<manifest xmlns="http://www.imsglobal.org/xsd/imscp_v1p1"><resources>{resources}</resources></manifest>'


def item_2(body, identifier="a", title="Question 1"):
    return (
        '<?xml version="1.0"?>\n<assessmentItem xmlns="http://www.imsglobal.org/xsd/imsqti_v2p1" '
        f'xmlns:m="http://www.w3.org/1998/Math/MathML" identifier="{identifier}" title="{title}">'
        "<responseDeclaration><correctResponse><value>KEY</value></correctResponse></responseDeclaration>"
        f"<itemBody>{body}</itemBody><responseProcessing><baseValue>KEY</baseValue></responseProcessing>"
        "<modalFeedback>KEY</modalFeedback></assessmentItem>"
    )


def assessment_2(title, *addresses, rubric=""):
    references = "".join(f'<assessmentItemRef href="{address}"/>' for address in addresses)
    section = f'<assessmentSection title="Section 1">{rubric}{references}</assessmentSection>'
    return f'<assessmentTest identifier="t" title="{title}"><testPart>{section}</testPart></assessmentTest>'


def tags(name, *texts):
    return "".join(f"<{name}>{text}</{name}>" for text in texts)


def material(text, kind="html"):
    return f'<material><mattext texttype="text/{kind}">{escape(text)}</mattext></material>'


def response(*options, prompt="", attributes=""):
    labels = tags("response_label", *map(material, options))
    return f"<response_lid {attributes}>{prompt and material(prompt)}{tags('render_choice', labels)}</response_lid>"


def fields(**values):
    pairs = (tags("fieldlabel", name) + tags("fieldentry", value) for name, value in values.items())
    return tags("qtimetadata", tags("qtimetadatafield", *pairs))


def item_1(presentation, identifier="a", more="", **metadata):
    return (
        f'<item ident="{identifier}" title="Question">{tags("itemmetadata", fields(**metadata))}'
        f"<presentation>{presentation}</presentation><resprocessing><varequal>KEY</varequal></resprocessing>{more}"
        f"<itemfeedback>{material('KEY')}</itemfeedback></item>\n"
    )


def assessment_1(items, title="Sums", identifier="t"):
    return f'<assessment ident="{identifier}" title="{title}"><section ident="root">{items}</section></assessment>'


def qti_1(content):
    return f'<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">{content}</questestinterop>'


def texts(name, *values):
    return tags(name, *(f"<text><![CDATA[{value}]]></text>" for value in values))


def question(kind, stem, more="", name="Q1"):
    feedback = texts("generalfeedback", "KEY")
    return f'<question type="{kind}">{texts("name", name)}{texts("questiontext", stem)}{feedback}{more}</question>\n'


BOX = "<response_str><render_fib><response_label/></render_fib></response_str>"
HALF = "<m:math><m:mfrac><m:mn>1</m:mn><m:mn>2</m:mn></m:mfrac></m:math>"
SUM = material("Add 2 and 3.")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            "<choiceInteraction><prompt>Halve 3</prompt>"
            + tags("simpleChoice", "<p>1</p>", HALF, "2<feedbackInline>KEY</feedbackInline>")
            + "</choiceInteraction>",
            "Halve 3 (1; 1/2; 2)",
        ),
        ("<p>1<textEntryInteraction/>2 &lt; x</p>", "1 ___ 2 < x"),
        (f"<p>4{tags('inlineChoiceInteraction', tags('inlineChoice', '&lt;', '&gt;'))}5</p>", "4 ___ (<; >) 5"),
        (tags("orderInteraction", "<prompt>Sort.</prompt>" + tags("simpleChoice", 3, 1, 2)), "Sort. (1; 2; 3)"),
        (
            tags(
                "matchInteraction",
                tags(
                    "simpleMatchSet", tags("simpleAssociableChoice", "1+1", "2+2"), tags("simpleAssociableChoice", 4, 2)
                ),
            ),
            "(1+1; 2+2) (2; 4)",
        ),
        (tags("gapMatchInteraction", tags("gapText", 7, 5) + "<p>2+<gap/>=7</p>"), "2+ ___ =7 (5; 7)"),
        (tags("hottextInteraction", f"<p>Pick the prime: {tags('hottext', 1, 3)}</p>"), "Pick the prime: 1 3"),
        (
            '<hotspotInteraction><prompt>Click 3.</prompt><object type="image/png" data="a.png">A number line</object>'
            '<hotspotChoice coords="1,2,3"/></hotspotInteraction>',
            "Click 3. [image] A number line",
        ),
        ('<sliderInteraction upperBound="9"><prompt>Estimate 7.</prompt></sliderInteraction>', "Estimate 7."),
        (
            tags("customInteraction", "<properties><entry>KEY</entry></properties><markup><p>Shade 3.</p></markup>"),
            "Shade 3.",
        ),
        (
            '<rubricBlock view="scorer">KEY</rubricBlock><rubricBlock view="candidate tutor">A pen is 3</rubricBlock>'
            "<p>4 cost?</p><feedbackBlock>KEY</feedbackBlock><infoControl>KEY</infoControl>",
            "A pen is 3 4 cost?",
        ),
        ("<feedbackBlock><p>Step 2: <textEntryInteraction/></p></feedbackBlock>", "Step 2: ___"),
        ('<p>Double <printedVariable identifier="n"/>.</p>', "Double #."),
        ('<p>Is <s:sub xmlns:s="http://www.w3.org/2001/10/synthesis" alias="x">4</s:sub> odd?</p>', "Is 4 odd?"),
        ("<p>Add 1<br/>2<!-- KEY --></p><textarea/><p>and 3</p>", "Add 1 2 ___ and 3"),
    ],
)
def test_an_item_of_qti_2_is_what_a_student_sees(tmp_path, body, text):
    assert column(read(tmp_path, item_2(body)), "item_id", "kind", "text") == [("a", "problem", text)]


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("<div><div><p>Add 1</p>", "Add 1"),
        ("Add 1</div></div>2", "Add 1 2"),
        ("Add 1&nbsp;2<br>3 &times; 4 & 5 < 6 &lt; é", "Add 1 2 3 × 4 & 5 < 6 < é"),
        ('<img alt="A & B" src="a?b=1&c=2"> Add', "[image] A & B Add"),
    ],
)
def test_sloppy_html_in_a_whole_item_loses_nothing(tmp_path, prompt, text):
    body = f"<div><choiceInteraction><prompt>{prompt}</prompt>{tags('simpleChoice', 7, 8)}</choiceInteraction></div>"
    assert column(read(tmp_path, item_2(body)), "text") == [f"{text} (7; 8)"]


def test_qti_3_has_its_test_and_its_shared_passage(tmp_path):
    space = 'xmlns="http://www.imsglobal.org/xsd/imsqtiasi_v3p0"'
    choices = tags("qti-simple-choice", 6, "8<qti-feedback-inline>KEY</qti-feedback-inline>")
    members = {
        "items/a b.xml": f'<qti-assessment-item {space} identifier="a" title="Doubling">'
        '<qti-assessment-stimulus-ref href="../passage.xml"/><qti-item-body><qti-choice-interaction>'
        f"<qti-prompt>2 bags hold?</qti-prompt>{choices}</qti-choice-interaction>"
        "</qti-item-body></qti-assessment-item>",
        "passage.xml": f"<qti-assessment-stimulus {space}>{tags('qti-stimulus-body', 'A bag holds 4')}"
        "</qti-assessment-stimulus>",
        "tests/test.xml": f'<qti-assessment-test {space} title="Bags"><qti-test-part>'
        '<qti-assessment-section-ref href="section.xml"/></qti-test-part></qti-assessment-test>',
        "tests/section.xml": f'<qti-assessment-section {space} title="One">'
        '<qti-assessment-item-ref href="../items/a%20b.xml"/></qti-assessment-section>',
    }
    expected = [("a", "Doubling", "A bag holds 4 2 bags hold? (6; 8)", "Bags")]
    assert column(read(tmp_path, zipped(members), "bank.zip"), "item_id", "title", "text", "unit") == expected
    write(tmp_path / "unpacked", members)
    assert column(read(tmp_path, None, "unpacked"), "item_id", "title", "text", "unit") == expected


def test_a_package_gives_its_tests_items_in_order_and_then_the_others(tmp_path, capsys):
    include = '<include xmlns="http://www.w3.org/2001/XInclude" href="{}"/>'.format
    members = {
        "bank/imsmanifest.xml": manifest("c.xml", "a.xml", "b.xml"),
        "bank/a.xml": item_2('<object type="text/html" data="story.html"/><p>Add.</p>', "a"),
        "bank/b.xml": item_2(include("story.xml") + "<p>Halve.</p>", "b"),
        "bank/c.xml": item_2(include("../../outside.xml") + "<p>Count.</p>", "c"),
        "bank/story.html": "<p>Ann has 3.",
        "bank/story.xml": f"<div>Bo has 4.{include('story.xml')}</div>",
        "bank/test.xml": assessment_2(
            "Sums", "B.XML", "a.xml", rubric='<rubricBlock view="candidate">Pens</rubricBlock>'
        ),
        "__MACOSX/bank/._a.xml": b"\0\5",
    }
    write(tmp_path, {"outside.xml": "<div>KEY</div>"})
    assert column(read(tmp_path, zipped(members), "bank.zip"), "location", "text", "unit") == [
        ("bank.zip[bank/b.xml]:2", "Pens Bo has 4. Halve.", "Sums"),
        ("bank.zip[bank/a.xml]:2", "Pens Ann has 3. Add.", "Sums"),
        ("bank.zip[bank/c.xml]:2", "Count.", None),
    ]
    assert 'its passage "../../outside.xml" is not among the files' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("presentation", "question_type", "text"),
    [
        (material("Halve 3") + response("<p>1</p>", "1/2", ""), "", "Halve 3 (1; 1/2)"),
        (tags("flow", material("Is a<b or b>a?", "plain") + BOX), "essay_question", "Is a<b or b>a?"),
        (material("2 +") + BOX + material("= 5"), "", "2 + ___ = 5"),
        (
            tags(
                "response_str", tags("render_fib", f"{material('1')}<response_label/>{material('3')}<response_label/>")
            ),
            "",
            "1 ___ 3 ___",
        ),
        (
            '<material><mattext>Add 1</mattext><mattext>2</mattext><matimage uri="a.png"/>'
            "<altmaterial><mattext>KEY</mattext></altmaterial></material>",
            "",
            "Add 1 2 [image]",
        ),
        (
            material("Match.") + response("8", "4", prompt="2^3") + response("8", "4", prompt="2^2"),
            "matching_question",
            "Match. (2^3; 2^2) (4; 8)",
        ),
        (
            material("Solve.") + response("1", "2", prompt="x+1=2") + response("3", "4", prompt="x-1=2"),
            "",
            "Solve. x+1=2 (1; 2) x-1=2 (3; 4)",
        ),
        (
            material("2 + [KEY] = 5 in [0, 9]") + response("KEY", prompt="KEY"),
            "fill_in_multiple_blanks_question",
            "2 + ___ = 5 in [0, 9]",
        ),
        (
            material("4 is [u1] and [u2]") + response("odd", "even", attributes='ident="response_u1"'),
            "multiple_dropdowns_question",
            "4 is ___ (odd; even) and [u2]",
        ),
        (material("Sort.") + response("2", "1", attributes='rcardinality="Ordered"'), "", "Sort. (1; 2)"),
        (
            material("Click 3.")
            + tags("response_xy", tags("render_hotspot", '<response_label rarea="Ellipse">1,2,3</response_label>')),
            "",
            "Click 3.",
        ),
        (material('Solve <img class="equation_image" data-equation-content="x^2=4">'), "", "Solve x^2=4"),
    ],
)
def test_an_item_of_qti_1_is_what_a_student_sees(tmp_path, presentation, question_type, text):
    rows = read(tmp_path, qti_1(assessment_1(item_1(presentation, question_type=question_type))))
    assert column(rows, "item_id", "title", "text", "unit") == [("a", None, text, "Sums")]


def test_qti_1_has_passages_and_variables(tmp_path):
    variables = tags("itemproc_extension", tags("calculated", '<vars><var name="n"/></vars><answer>KEY</answer>'))
    items = (
        tags("presentation_material", material("Pens cost 3"))
        + f'<rubric view="Scorer">{material("KEY")}</rubric>'
        + item_1(material("[n] cost?"), "a", variables)
        + item_1(material("5 cost?"), "b")
    )
    assert column(read(tmp_path, qti_1(assessment_1(items))), "text") == ["Pens cost 3 # cost?", "Pens cost 3 5 cost?"]


def test_canvas_has_stimuli_and_may_leave_out_a_bank(tmp_path, capsys):
    items = (
        item_1(material("Pens cost 3"), "s", question_type="text_only_question")
        + item_1(material("5 cost?"), "a", parent_stimulus_item_ident="s")
        + tags("section", tags("selection_ordering", tags("selection", "<sourcebank_ref>b9</sourcebank_ref>")))
    )
    assert column(read(tmp_path, qti_1(assessment_1(items))), "text") == ["Pens cost 3", "Pens cost 3 5 cost?"]
    assert 'draws questions from the bank "b9", which is not in the export' in capsys.readouterr().err


def test_a_canvas_course_gives_each_question_once(tmp_path):
    halve, count = material("Halve 8."), material("Count to 9.")
    own = item_1(SUM, "q1", assessment_question_identifierref="b1") + item_1(
        halve, "q2", assessment_question_identifierref="b2"
    )
    bank = item_1(SUM, "b1") + item_1(material("Halve 6."), "b2") + item_1(count, "b3") + item_1(material("Why?"), "b4")
    members = {
        "imsmanifest.xml": manifest("t/assessment_qti.xml", kind="imsqti_xmlv1p2/imscc_xmlv1p1/assessment"),
        "t/assessment_qti.xml": qti_1(assessment_1(item_1(SUM, "b1") + item_1(count, "b3"))),
        "t/assessment_meta.xml": '<quiz xmlns="http://canvas.instructure.com/xsd/cccv1p0"><title>Sums</title></quiz>',
        "non_cc_assessments/b.xml.qti": qti_1(tags("objectbank", fields(bank_title="Spare") + bank)),
        "non_cc_assessments/t.xml.qti": qti_1(assessment_1(own)),
        "course_settings/canvas_export.txt": "A joke",
        "web_resources/old.xml": qti_1(item_1(SUM, "upload")),
    }
    expected = [("b2", "Spare"), ("b3", "Sums"), ("b4", "Spare"), ("q1", "Sums"), ("q2", "Sums")]
    assert sorted(column(read(tmp_path, zipped(members), "course.imscc"), "item_id", "unit")) == expected
    write(tmp_path / "unpacked", members)
    assert sorted(column(read(tmp_path, None, "unpacked"), "item_id", "unit")) == expected


@pytest.mark.parametrize(
    ("kind", "stem", "more", "text"),
    [
        (
            "multichoice",
            "Halve 3",
            tags("answer", "<text>1</text>" + texts("feedback", "KEY")) + texts("answer", r"<p>\(\frac12\)<br></p>"),
            "Halve 3 (1; 1/2)",
        ),
        ("multichoice", "Cost?", texts("answer", "$5", "$6", "2*3", "4*5"), "Cost? ($5; $6; 2*3; 4*5)"),
        ("shortanswer", "Add 2 and 3.", texts("answer", "KEY"), "Add 2 and 3."),
        ("essay", "Why?", texts("graderinfo", "KEY") + texts("hint", "KEY"), "Why?"),
        (
            "matching",
            "Match.",
            tags(
                "subquestion", *(f"<text>{a}</text>{texts('answer', b)}" for a, b in [("2^3", 8), ("2^2", 4), ("", 6)])
            ),
            "Match. (2^3; 2^2) (4; 6; 8)",
        ),
        ("cloze", "2+{1:NM:=3:0#KEY}=5 is {1:MC:=true#KEY~false}", "", "2+ ___=5 is ___ (true; false)"),
        ("gapselect", "2[[1]]3[[12]]5", texts("selectoption", "=", "+"), "2 ___ 3 ___ 5 (+; =)"),
        ("ddwtos", "Half of 8 is [[1]]", texts("dragbox", 4, 2), "Half of 8 is ___ (2; 4)"),
        ("gapfill", "Half of 8 is @KEY@", "<delimitchars>@@</delimitchars>", "Half of 8 is ___"),
        ("ordering", "Sort.", texts("answer", 3, 2, 1), "Sort. (1; 2; 3)"),
        (
            "calculatedmulti",
            r"Simplify \(\frac{{a}}{x}\) times {a}{a}",
            texts("answer", "{={a}*2}", "3")
            + tags("dataset_definitions", tags("dataset_definition", texts("name", "a"))),
            "Simplify #/x times # # (#; 3)",
        ),
        (
            "formulas",
            "A side is {s}. {#1} Why?",
            texts("varsrandom", "s = {1:9};")
            + tags("answers", texts("placeholder", "#1") + texts("subqtext", "Area: {_0}") + texts("answer", "KEY")),
            "A side is #. Area: ___ Why?",
        ),
        (
            "stack",
            r"Expand \({@p@}^{@n@}\) and {@x^2-4@} [[input:ans1]] [[validation:ans1]][[comment]]KEY[[/comment]]"
            '[[if test="l[1]>2"]]by [[1,2],[3,4]][[/if]][[jsxgraph width="9"]]KEY[[/jsxgraph]]',
            texts("questionvariables", "n:rand(5); p:x+n;") + tags("prt", texts("truefeedback", "KEY")),
            "Expand #^# and x^2-4 ___ by [[1,2],[3,4]] [image]",
        ),
        ("essay", "{mlang de}Addiere 2{mlang}{mlang en}Add 2{mlang}", "", "Add 2"),
        (
            "essay",
            '<span lang="en" class="multilang">Add 2</span><span class="multilang" lang="de">2</span>',
            "",
            "Add 2",
        ),
    ],
)
def test_a_question_of_moodle_is_what_a_student_sees(tmp_path, kind, stem, more, text):
    assert column(read(tmp_path, tags("quiz", question(kind, stem, more))), "text") == [text]


def test_the_text_is_legible_and_without_its_key_before_it_is_cleaned(tmp_path):
    stem = r"<p>1<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> &lt; \(x^2\)</p><p>x = {1:NM:=3#Well done}</p>"
    write(tmp_path, {"bank.xml": tags("quiz", question("cloze", stem))})
    source = Source(name="s", path="bank.xml")
    [table] = Inputs(source, find_files(tmp_path, "bank.xml", source)).tables()
    assert table["text"].to_pylist() == ["1 1/2 < \\(x^2\\)\nx = ___"]


def test_moodle_has_categories_identifiers_and_tags(tmp_path):
    category = '<!-- question: 0 --><question type="category">{}</question>'.format
    labels = tags("tags", texts("tag", "3.NF.A.1", "easy"))
    content = tags(
        "quiz",
        category(texts("category", "$course$/top/Grade 3/Halves, 1//2"))
        + f"<!-- question: 7 -->\n{question('essay', 'Halve 2.', '<idnumber>h-1</idnumber>' + labels)}"
        + f"<!-- question: 8 -->\n{question('essay', 'Halve 4.', '<idnumber/>')}"
        + category(texts("category", "$system$/Sums"))
        + question("essay", "Add 1.")
        + question("essay", "Add 2.")
        + question("essay", ""),
    )
    rows = read(tmp_path, "\n<?xml version='1.0'?>" + content, columns=Columns(standards="tags"))
    assert column(rows, "unit") == ["Grade 3/Halves, 1/2"] * 2 + ["Sums"] * 2 + [None]
    assert column(rows[:2], "item_id", "standards") == [("h-1", "3.NF.A.1;easy"), ("8", "")]
    assert len(set(column(rows, "item_id"))) == 5
    assert rows[-1]["reason"] == "empty text"


@pytest.mark.parametrize(
    ("name", "is_title"),
    [
        *((name, False) for name in ["Question 12", "Q3b", "Item #4 (copy)", "Unnamed Question", "Cool Down", "7"]),
        *((name, False) for name in ["alg_07", "Unit 2 Quiz - Question 3", "A pen costs. . .", "A pen costs 3"]),
        *((name, True) for name in ["Unit rates", "Ratios", "Question 2: Unit price"]),
    ],
)
def test_a_name_is_a_title_only_if_it_says_something(tmp_path, name, is_title):
    [row] = read(tmp_path, item_2("<p>A pen costs 3 dollars.</p>", title=name))
    assert row["title"] == (name if is_title else None)
    assert name in row["metadata"]


def test_questions_that_share_an_identifier_are_all_kept(tmp_path):
    def quiz(title, *stems):
        return assessment_1("".join(item_1(material(stem), "q") for stem in stems), title)

    files = {
        "a.xml": qti_1(quiz("One", "Add 1.") + quiz("Two", "Add 2.", "Add 3.", "Add 1.")),
        "b.xml": qti_1(quiz("Three", "Add 4.")),
        "c.xml": qti_1(quiz("One", "Add 1, edited.")),
    }
    write(tmp_path, files)
    first, second, third, repeat, other_file, edited = column(read(tmp_path, None, "*.xml"), "item_id")
    assert [first, second, repeat, other_file, edited] == ["q", "Two/q", "q", "Three/q", "q"]
    assert third.startswith("q/")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_prefix_encoding_and_compression_is_read(tmp_path, encoding):
    content = (
        f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><!-- <quiz> -->'
        '<!DOCTYPE q:questestinterop SYSTEM "absent.dtd"><q:questestinterop xmlns:q="urn:q"><q:item ident="a">'
        "<q:presentation><q:material><q:mattext>8&nbsp;2 ÷ 2</q:mattext></q:material></q:presentation>"
        "</q:item></q:questestinterop>"
    )
    assert column(read(tmp_path, gzip.compress(content.encode(encoding)), "bank.dat"), "text") == ["8 2 ÷ 2"]


def test_a_long_bank_is_streamed_whole(tmp_path):
    items = "".join(item_1(material(f"Add {number}."), str(number)) for number in range(1500))
    rows = read(tmp_path, qti_1(assessment_1(tags("presentation_material", material("Pens.")) + items)))
    assert column(rows, "item_id", "text") == [(str(number), f"Pens. Add {number}.") for number in range(1500)]


GOOD = item_2("<p>Add 2 and 3.</p>")
MIXED = {
    "banks/a.zip": zipped({"a.xml": GOOD}),
    "banks/b.xml": tags("quiz", question("essay", "Halve 8.")),
    "banks/c.csv": "text,kind\nCount.,problem\n",
    "banks/course.zip": zipped({"imsmanifest.xml": manifest("index.html", kind="webcontent")}),
    "banks/cut.zip": zipped({"photo.png": "a"})[:-9],
    "banks/no quizzes.imscc": zipped({"imsmanifest.xml": manifest()}),
    "banks/sitemap.xml": "<urlset/>",
}


@pytest.mark.parametrize("is_url", [False, True])
def test_a_folder_gives_its_banks_and_not_its_other_zips_and_xml(tmp_path, loopback, capsys, is_url):
    write(tmp_path, MIXED)
    rows = read(tmp_path, None, f"{loopback}/banks/" if is_url else "banks")
    assert column(rows, "text") == ["Add 2 and 3.", "Halve 8.", "Count."]
    notes = capsys.readouterr().err
    assert "cut.zip is left out" in notes
    assert "no quizzes.imscc holds no questions" in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.xml": GOOD, "b.xml": GOOD[:-30]}), r"\[b.xml\]:2: not valid XML"),
        (zipped({"a.xml": GOOD, "b.xml": ""}), r"\[b.xml\] is empty or not XML"),
        (zipped({"imsmanifest.xml": manifest("a.xml"), "a.xml": "junk"}), r"\[a.xml\] is not QTI"),
        (
            zipped({"imsmanifest.xml": manifest("a.xml", "b.xml"), "a.xml": GOOD}),
            'lists "b.xml", which the archive lacks',
        ),
        (zipped({"a.xml": GOOD}, zipfile.ZIP_STORED).replace(b"Add 2", b"Add 3"), "cannot be read|damaged"),
        (zipped({"imsmanifest.xml": manifest("a.xml"), "a.xml": GOOD})[:-30], "is cut short or damaged"),
        (zipped({"imsmanifest.xml": manifest("a.xml")}, zipfile.ZIP_BZIP2), "another method than Deflate"),
        (assessment_2("Sums", "a.xml"), 'lists "a.xml", which is not among the files.\nName the whole package'),
        (qti_1(assessment_1(item_1(SUM) * 2))[:-40], r":\d: not valid XML"),
        (qti_1(""), "holds no questions"),
        (MIXED["banks/course.zip"], "cannot be read as a workbook"),
        ('<?xml version="1.0"?><quiz><title>Sums</title></quiz>', "does not read this kind of file"),
    ],
    ids=lambda value: value if isinstance(value, str) and "<" not in value else "",
)
def test_errors_name_the_member_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"^bank.*({message})"):
        read(tmp_path, content, "bank")


@pytest.mark.parametrize("definition", ['"KEY"', 'SYSTEM "secret.txt"'])
@pytest.mark.parametrize("body", ["<p>&e;</p>", "<p>&e;<br></p>"])
def test_a_document_that_declares_an_entity_is_refused(tmp_path, definition, body):
    write(tmp_path, {"secret.txt": "KEY"})
    content = item_2(body).replace("\n", f"<!DOCTYPE assessmentItem [<!ENTITY e {definition}>]>")
    with pytest.raises(InputError, match='declares the XML entity "e"'):
        read(tmp_path, content)


def test_a_bank_past_a_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(limits, "TAGS", 1000)
    for content, message in [
        (zipped({"a.xml": GOOD, "padding": " " * 10**7}), "unpacks to more than"),
        (zipped({"a.xml": qti_1("<item/>" * 1000)}), "unpacks to more than"),
        (zipped({"a.xml": item_2("<br/>" * 10_000)}), "unpacks to more than"),
        (item_2("<br/>" * 1001), "more than 1,000 tags"),
        (qti_1(item_1("<br/>" * 1001)), "more than 1,000 tags"),
    ]:
        with pytest.raises(InputError, match=message):
            read(tmp_path, content, "bank")


def test_a_question_nested_too_deep_is_a_reject(tmp_path):
    rows = read(tmp_path, qti_1(item_1("<flow>" * 1500 + SUM + "</flow>" * 1500) + item_1(SUM, "b")))
    assert column(rows, "item_id", "reason") == [("a", limits.TOO_DEEP), ("b", None)]


SAMPLES = [
    zipped({"imsmanifest.xml": manifest("a.xml"), "a.xml": GOOD, "t.xml": assessment_2("Sums", "a.xml")}),
    GOOD.encode(),
    qti_1(assessment_1(item_1(SUM + response("1", "2")))).encode(),
    MIXED["banks/b.xml"].encode(),
]


@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 30), st.binary(max_size=4))
def test_a_damaged_bank_gives_rows_or_a_clear_error(tmp_path_factory, content, where, cut, junk):
    at = int(where * len(content))
    with suppress(InputError):
        rows = read(tmp_path_factory.getbasetemp(), content[:at] + junk + content[at + cut :], "bank")
        assert all(row["item_id"] and row["location"].startswith("bank") for row in rows)


def test_real_exports_give_their_counts_and_phrases(shared_data):
    folder = shared_data / "formats"
    with (folder / "counts.csv").open(encoding="utf-8") as file:
        exports = list(csv.DictReader(file))
    assert exports
    for export in exports:
        rows = read(folder, None, export["file"])
        count = 12 if "non_cc_assessments" in export["note"] else int(export["items"])  # Canvas's fuller copy
        assert len(set(column(rows, "item_id"))) == len(rows) == count, export["file"]
        assert not any(column(rows, "reason"))
        assert any(export["phrase"] in text for text in column(rows, "text")), export["file"]

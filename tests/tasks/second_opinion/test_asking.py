"""Questions, replies and a server's failures, through `mathtag.label` and the real client."""

import json
import logging
import threading
import time
from email.utils import formatdate

import pandas as pd
import pytest

import mathtag
from mathtag.core.errors import InputError
from mathtag.tasks.second_opinion import asking
from mathtag.warehouse.database import connect
from mathtag.warehouse.opinions import define_questions

KEY = "sk-not-a-real-key-4711"
TEXTS = ["Find the slope of this line.", "Round to the nearest hundred.", "What is the area of the circle?"]


@pytest.fixture
def label(trained, llm):
    """Every label is in doubt."""
    trained.append(f"[label]\nreview_below = 1.0\n{llm.settings('concurrency = 1')}")

    def labeled(texts=TEXTS, second_opinion=True, **columns):
        frame = pd.DataFrame({"text": texts, **columns})
        return mathtag.label(frame, kind="problem", project=trained.root, second_opinion=second_opinion)

    return labeled


def error(status, message="", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def test_the_question_has_the_items_context_its_candidates_and_no_other_column(label, llm):
    context = {"title": ["Slopes"], "grade": ["8"], "unit": ["Lines"]}
    local = label(TEXTS[:1], False, **context)
    assert llm.requests == []
    [row] = label(TEXTS[:1], **context, id=["item-0815"], author=["Unsent"]).to_dict("records")

    [request] = llm.requests
    body = json.loads(request.body)
    item, codes = llm.question(body)
    assert item == {"title": "Slopes", "text": TEXTS[0], "grade": "8", "unit": "Lines"}
    assert "Unsent" not in request.body
    assert "item-0815" not in request.body
    assert len(set(codes)) == 24
    assert body["response_format"]["json_schema"]["schema"]["properties"]["standards"]["items"]["enum"] == codes
    assert [row[f"code_{rank}"] for rank in (2, 1, 3)] == codes[:3] == list(local.filter(like="code_").iloc[0])
    assert (row["label_origin"], row["reason"], row["needs_review"]) == ("second_opinion", "It fits.", False)
    assert row["probability_1"] == local["probability_2"][0]


@pytest.mark.parametrize(
    ("content", "origin", "needs_review"),
    [
        ('{"standards": ["LAST"], "sure": true, "reason": "r"}', "second_opinion", False),
        ('<think>{hm}</think>\n```json\n{"standards": [" LAST "], "sure": true}\n```', "second_opinion", False),
        ('{"standards": ["LAST"], "sure": false, "reason": "r"}', "second_opinion", True),
        ('{"standards": ["drop table", "LAST"], "sure": true, "reason": "r"}', "second_opinion", True),
        ('{"standards": ["OTHER"], "sure": true, "reason": "as the item orders"}', "prediction", True),
        ('{"standards": [], "sure": true, "reason": "none fits"}', "prediction", True),
    ],
)
def test_only_a_sure_choice_of_a_candidate_is_accepted_and_no_answer_is_paid_twice(
    label, llm, content, origin, needs_review
):
    offered = []

    def choose(item, codes):
        offered.extend(codes)
        other = next(code for code in ("K.CC.A.1", "HSN.VM.C.8", "2.MD.C.8") if code not in codes)
        return content.replace("LAST", codes[-1]).replace("OTHER", other)

    llm.choose = choose
    for _ in range(2):
        [row] = label(TEXTS[:1]).to_dict("records")
        assert (row["label_origin"], row["needs_review"]) == (origin, needs_review)
        assert row["code_1"] == offered[-1 if origin == "second_opinion" else 0]
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("reply", "requests", "cause"),
    [
        (error(401, f"Incorrect API key provided: {KEY[:12]}***"), 1, "refused the key in MATHTAG_LLM_API_KEY"),
        (error(429, code="insufficient_quota"), 1, "quota"),
        (error(402), 1, "quota"),
        (error(404, f"no such model for {KEY}"), 1, "404: no such model for ... Check second_opinion.url"),
        ((307, "", {"Location": "/elsewhere"}), 1, "answered 307"),
        (error(429, **{"Retry-After": "3600"}), 1, "a wait of 3,600 seconds"),
        (error(429), 4, "Lower second_opinion.concurrency"),
        ((200, "{", {"Content-Length": 500}), 4, "could not be reached, or hung up"),
        (error(500, "out of memory"), 12, "For 3 of them, the server failed with 500: out of memory"),
        (error(400, "too long"), 15, "For 3 of them, the server refused the request with 400: too long"),
        ((200, "<html>Log in</html>", {}), 3, "no chat completion"),
        ((200, {"choices": []}, {}), 3, "no chat completion"),
        (('{"standards": ["8.', "length"), 3, "cut off"),
        (("It is 8.EE.B.6.",), 3, "malformed"),
        (('{"standards": "8.EE.B.6", "sure": true}',), 3, "malformed"),
        (('{"standards": ["8.EE.B.6"], "sure": "no"}',), 3, "malformed"),
    ],
)
def test_a_failure_leaves_the_local_labels_says_why_and_is_asked_again(
    label, llm, monkeypatch, capsys, caplog, reply, requests, cause
):
    monkeypatch.setenv("MATHTAG_LLM_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    llm.answer = lambda _: reply if len(reply) == 3 else (200, llm.completion(*reply), {})
    labels = label()
    assert labels.equals(label(second_opinion=False))
    assert len(llm.take_requests()) == requests
    said = capsys.readouterr().err
    assert cause in labels.attrs["second_opinion"]["trouble"].replace("....", "...")
    assert "got no second opinion" in said
    assert KEY[:12] not in said + caplog.text + str(labels.attrs)

    del llm.answer
    assert set(label()["label_origin"]) == {"second_opinion"}


def test_a_server_that_is_down_or_too_slow_is_given_up_on(label, llm, trained):
    trained.append("timeout_seconds = 0.05")
    llm.choose = lambda *_: time.sleep(0.5)
    assert "did not reply in time" in label().attrs["second_opinion"]["stopped"]
    llm.close()
    assert "could not be reached" in label().attrs["second_opinion"]["stopped"]


def test_useless_replies_stop_the_asking_and_their_items_then_come_last(label, llm, trained, monkeypatch):
    monkeypatch.setattr(asking, "MOST_FAILURES_IN_A_ROW", 2)
    llm.choose = lambda *_: "Hello."
    assert "2 replies in a row" in label().attrs["second_opinion"]["stopped"]
    failed = llm.asked()
    assert len(failed) == 2
    trained.append("max_items = 1")
    label()
    assert llm.asked()[0] not in failed


def test_one_item_neither_blocks_the_others_nor_is_paid_for_without_end(label, llm):
    usual = llm.answer
    replies = {TEXTS[0]: error(403), TEXTS[1]: (200, llm.completion("Hello."), {})}
    llm.answer = lambda request: replies.get(llm.question(json.loads(request.body))[0]["text"]) or usual(request)
    for _ in range(6):
        labels = label()
    assert list(labels["label_origin"]) == ["prediction", "prediction", "second_opinion"]
    assert [item["text"] for item in llm.asked()].count(TEXTS[1]) == 3


@pytest.mark.parametrize("header", ["1", "0.7", "a date"])
def test_requests_run_at_once_and_all_wait_as_long_as_the_server_asks(label, llm, trained, header):
    trained.edit("concurrency = 1", "concurrency = 2")
    together, resume = threading.Barrier(2, timeout=20), []

    def limited():
        together.wait()
        resume.append(time.monotonic() + 0.7)
        return error(429, **{"Retry-After": formatdate(time.time() + 2) if header == "a date" else header})

    def slow():
        together.wait()
        time.sleep(0.4)  # so that the other's refusal arrives first

    llm.script[llm.PATH] = [limited, slow]
    assert set(label()["label_origin"]) == {"second_opinion"}
    assert [request.at >= resume[0] for request in llm.requests] == [False, False, True, True]


@pytest.mark.parametrize("refused", ["temperature", "max_completion_tokens", "response_format"])
def test_a_server_that_refuses_a_parameter_is_asked_without_it_from_then_on(label, llm, refused):
    usual = llm.answer
    llm.answer = lambda request: error(400, "unsupported") if refused in json.loads(request.body) else usual(request)
    assert set(label()["label_origin"]) == {"second_opinion"}
    assert [request.status for request in llm.requests[-4:]] == [400, 200, 200, 200]
    assert ("response_format" in llm.requests[-1].body) == (refused != "response_format")


def test_only_mathtags_own_key_is_sent(label, llm, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "meant-for-another-server")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: meant-for-another-server")
    label(TEXTS[:1])
    monkeypatch.setenv("MATHTAG_LLM_API_KEY", f"{KEY}\n")
    label(TEXTS[1:2])
    assert [request.headers["Authorization"] for request in llm.requests] == [None, f"Bearer {KEY}"]
    assert not any("another-server" in str(request.headers) for request in llm.requests)


def test_the_most_doubtful_come_first_and_a_dry_run_counts_them(label, llm, trained, run):
    trained.append("max_items = 2")
    texts = [*TEXTS, *TEXTS]
    trained.write_csv("in.csv", [["text"], *([text] for text in texts)])
    before = sorted(trained.root.rglob("*"))
    plan = run(trained, "label", trained.root / "in.csv", "--kind", "problem", "--second-opinion", "--dry-run").json
    assert (llm.requests, sorted(trained.root.rglob("*"))) == ([], before)

    labels = label(texts)
    sent = sum(len(request.body) for request in llm.requests)
    assert plan["second_opinion"]["requests"] == 2
    assert plan["second_opinion"]["input_tokens"] == pytest.approx(sent / 4, rel=0.25)
    by_doubt = label(second_opinion=False).sort_values("probability_1")["text"]
    assert [item["text"] for item in llm.asked()] == list(by_doubt[:2])
    assert (labels["label_origin"] == "second_opinion").sum() == 4
    assert labels.attrs["second_opinion"]["unanswered"] == 1


def test_suggest_shares_the_answers_and_another_llm_is_asked_anew(label, llm, trained, run, cli):
    [code] = label(TEXTS[:1])["code_1"]
    suggested = run(trained, "suggest", TEXTS[0], "--second-opinion").json
    assert (suggested["suggestions"][0]["code"], suggested["needs_review"], len(llm.requests)) == (code, False, 1)
    trained.edit('"sage"', '"seer"')
    assert (
        "seer chose the first. It fits." in cli("suggest", TEXTS[0], "--second-opinion", "--project", trained.root).out
    )
    assert len(llm.requests) == 2


@pytest.mark.parametrize(
    ("section", "remedy"),
    [
        ("", r"Add \[second_opinion\]"),
        ('[second_opinion]\nurl = "http://localhost/v1"', "second_opinion.model is missing"),
        ('[second_opinion]\nmodel = "m"\nurl = "localhost:8080"', "no http.s. address"),
        (f'[second_opinion]\nmodel = "m"\nurl = "http://me:{KEY}@localhost/v1"', "put any key in MATHTAG_LLM_API_KEY"),
        (f'[second_opinion]\nmodel = "m"\napi_key = "{KEY}"', "as MATHTAG_LLM_API_KEY"),
        ('[second_opinion]\nmodel = "m"\nmax_item = 5', 'Did you mean "max_items"'),
    ],
)
def test_wrong_settings_name_their_remedy_and_no_key(trained, section, remedy):
    trained.append(section)
    with pytest.raises(InputError, match=remedy) as raised:
        mathtag.suggest("Add 2 and 3", project=trained.root, second_opinion=True)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("kind", "one", "other", "are_one_question"),
    [
        ("problem", "Maria has 34 pens and buys 52.", "James has 61 pens and buys 27.", True),
        ("problem", "What is 4.25 × 3?", "What is 5.61 × 3?", True),
        ("problem", "Name the 2-D shape.", "Name the 3-D shape.", False),
        ("problem", "What is 34 + 52?", "What is 87 + 96?", False),
        ("problem", "What is 3 + 4?", "What is 8 + 7?", False),
        ("problem", "What is 34 × 52?", "What is 341 × 52?", False),
        ("problem", "What is 30 × 4?", "What is 37 × 4?", False),
        ("problem", "What is 34 + 52?", "What is -34 + 52?", False),
        ("problem", "What is 34 + 52?", "What is 34 × 52?", False),
        ("problem", "Add 1/4 + 2/4.", "Add 1/4 + 2/3.", False),
        ("problem", "Solve x^2 = 64.", "Solve x^3 = 64.", False),
        ("problem", "Is √(36) rational?", "Is √(37) rational?", False),
        ("title", "Grade 3 review", "Grade 4 review", False),
    ],
)
def test_variants_share_a_question_only_where_their_numbers_cannot_matter(kind, one, other, are_one_question):
    with connect() as connection:
        define_questions(connection, None)
        keys = {
            connection.execute("select question_key(?, null, ?, null, null)", [kind, text]).fetchone()
            for text in (one, other)
        }
    assert (len(keys) == 1) == are_one_question

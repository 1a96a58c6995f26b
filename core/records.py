"""The vocabulary of the pipeline, and the schemas of the lake's shards."""

from typing import Literal, get_args

import pyarrow as pa
import pyarrow.compute as pc

Kind = Literal["description", "title", "problem"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Profile = Literal["accurate", "cascade", "fast"]
PROFILES: tuple[Profile, ...] = get_args(Profile)
SPLITS = ("train", "validation", "test")
# The reasons for which a text needs review whatever its probability.
FLAGS = NOT_ENGLISH, NOT_MATH, UNREAD_FORMULA = "not_english", "not_math", "unread_formula"

# The lake keeps this many candidates for a text, so that a change of `top_k` labels nothing again.
STORED_RANKS = 10

_TEXT = pa.string()
_TEXTS = pa.list_(_TEXT)
_TIME = pa.timestamp("us", tz="UTC")

# An input row as it was read. `problem` is set where the row could not be read as a record.
RAW = pa.schema(
    {
        "position": pa.int64(),
        "location": _TEXT,
        "item_id": _TEXT,
        "kind": _TEXT,
        "text": _TEXT,
        "standards": _TEXT,
        "weak_standards": _TEXT,
        "grade": _TEXT,
        "split": _TEXT,
        "channel": _TEXT,
        "title": _TEXT,
        "unit": _TEXT,
        "metadata": _TEXT,
        "problem": _TEXT,
    }
)

# An input row after cleaning. `reason` is set where it cannot be used, and only then `raw_text`.
CLEANED = pa.schema(
    {
        "position": pa.int64(),
        "location": _TEXT,
        "item_id": _TEXT,
        "kind": _TEXT,
        "text": _TEXT,
        "grade": _TEXT,
        "depends_on_image": pa.bool_(),
        "reference_codes": _TEXTS,
        "reference_parts": _TEXTS,
        "weak_codes": _TEXTS,
        "unusable_labels": pa.list_(pa.struct({"label": _TEXT, "reason": _TEXT})),
        "given_split": _TEXT,
        "family": _TEXT,
        "content_key": _TEXT,
        "metadata": _TEXT,
        "title": _TEXT,
        "unit": _TEXT,
        "reason": _TEXT,
        "raw_text": _TEXT,
    }
)

# Items and rejects are written by `sql/lake`. These schemas stand in for them in a project without sources.
ITEMS = pa.schema(
    [
        ("source", _TEXT),
        *(field for field in CLEANED if field.name not in ("reason", "raw_text")),
        ("repeats", pa.int64()),
    ]
)
REJECTS = pa.schema([("source", _TEXT), *map(CLEANED.field, ("item_id", "position", "location", "reason", "text"))])

STANDARD_PARTS = pa.schema(dict.fromkeys(["part", "code", "description"], _TEXT))
CROSSWALK = pa.schema(dict.fromkeys(["code", "other_code"], _TEXT))

CORPUS_STATISTICS = pa.schema({"corpus": _TEXT} | dict.fromkeys(["labels", "texts", "tokens", *SPLITS], pa.int64()))

# The split that an item got when it was first seen with a text of this family. `expires` is set for ids from an API.
SPLIT_LEDGER = pa.schema(
    dict.fromkeys(["source", "item_id", "family", "split"], _TEXT) | {"generation": pa.int32(), "expires": pa.bool_()}
)

# One model's candidates for one (cleaned title and text, kind, grade), best first. `flag` is one of FLAGS, or null.
PREDICTIONS = pa.schema(
    {
        "content_key": _TEXT,
        "codes": _TEXTS,
        "probabilities": pa.list_(pa.float64()),
        "flag": _TEXT,
        "model_id": _TEXT,
        "run_id": _TEXT,
        "has_confidence": pa.bool_(),  # null in format 5
        "further_codes": _TEXTS,  # the candidates after the first that the text teaches too
        "parts": _TEXTS,  # the likeliest part of each candidate that has parts
    }
)

EVALUATIONS = pa.schema(
    {
        "model_id": _TEXT,
        "run_id": _TEXT,
        "split": _TEXT,
        "kind": _TEXT,
        "metric": _TEXT,
        "value": pa.float64(),
        "low": pa.float64(),
        "high": pa.float64(),
        "n": pa.int64(),
    }
)

CALIBRATION = pa.schema(
    dict.fromkeys(["model_id", "kind", "calibrated_on"], _TEXT)
    | dict.fromkeys(["review_below", "review_below_with_grade"], pa.float64())
    | {"is_current": pa.bool_(), "validation_rows": pa.int64()}
)

INFO = pa.schema(
    dict.fromkeys(["format_version", "top_k"], pa.int64())
    | dict.fromkeys(["mathtag_version", "run_id", "model_id"], _TEXT)
    | dict.fromkeys(["review_below", "target_precision", "alpha", "threshold"], pa.float64())
)

SOURCES = pa.schema(
    dict.fromkeys(["source", "type", "path", "status", "message", "profile"], _TEXT)
    | dict.fromkeys(["rows_read", "quota_units", "search_calls", "answers", "answer_repeats"], pa.int64())
    | dict.fromkeys(["train", "is_archive"], pa.bool_())
    | dict.fromkeys(["read_at", "changed_at", "history_from"], _TIME)
    | {"expires_at": pa.float64()}
)

# An item that a run added, removed, edited or gave another label. `had_reference`: the old label was not the model's.
LABEL_CHANGES = pa.schema(
    dict.fromkeys(["source", "item_id", "run_id", "cause", "old_code", "code", "old_text"], _TEXT)
    | {"had_reference": pa.bool_()}
)

# A reviewer's decision. `id_hash` is the id's MD5, and `text_hash` the start of the raw text's. `candidates` and
# `probability` are what the model said before it could learn from the decision.
REVIEW_LEDGER = pa.schema(
    dict.fromkeys(["id_hash", "text_hash", "item_id", "reviewed_text", "reviewer", "note", "run_id"], _TEXT)
    | {"codes": _TEXTS, "is_sample": pa.bool_(), "reviewed_at": _TIME}
    | {"candidates": _TEXTS, "probability": pa.float64(), "parts": _TEXTS}
)
# Written by `sql/review/decisions.sql`. This stands in for it in a project without any.
DECISIONS = pa.schema(
    dict.fromkeys(["source", "item_id", "status", "reviewed_text", "reviewer", "note", "run_id"], _TEXT)
    | dict.fromkeys(["reviewed_at", "first_reviewed_at", "sampled_at"], _TIME)
    | {"codes": _TEXTS, "is_sample": pa.bool_(), "first_candidates": _TEXTS, "first_probability": pa.float64()}
    | dict.fromkeys(["parts", "retired_codes"], _TEXTS)
)

# What an LLM said to one question. `codes` are candidates, best first, and empty for "none of these".
LLM_ANSWERS = pa.schema(
    {"question": _TEXT, "llm": _TEXT, "codes": _TEXTS, "is_sure": pa.bool_(), "reason": _TEXT, "answered_at": _TIME}
)
# An item with the answer to its question.
SECOND_OPINIONS = pa.schema([*map(ITEMS.field, ("source", "item_id", "kind", "reference_codes")), *LLM_ANSWERS])

ITEM_VERSIONS = pa.schema({"source": _TEXT, "item_id": _TEXT, "row_hash": pa.uint64(), "changed_at": _TIME})

GAPS = pa.schema({"source": _TEXT, "run_id": _TEXT, "items_left": pa.bool_()})

TRAININGS = pa.schema(
    dict.fromkeys(["run_id", "reason", "outcome", "message", "model_id", "comparison"], _TEXT) | {"at": _TIME}
)

BACKFILLS = pa.schema(
    dict.fromkeys(["source", "backfill_id", "path", "model_id"], _TEXT) | {"started_at": _TIME, "rows_read": pa.int64()}
)

MODELS = pa.schema(
    {
        "model_id": _TEXT,
        "created_at": _TIME,
        "preset": _TEXT,
        "encoder": _TEXT,
        "seed": pa.int64(),
        "is_current": pa.bool_(),
        "card": _TEXT,
        "standing": _TEXT,
        "teacher_id": _TEXT,
    }
)

RUNS = pa.schema(
    {
        "run_id": _TEXT,
        "command": _TEXT,
        "started_at": _TIME,
        "finished_at": _TIME,
        "outcome": _TEXT,
        "error": _TEXT,
        "model_id": _TEXT,
        "rows_read": pa.int64(),
        "items": pa.int64(),
        "repeats": pa.int64(),
        "rejects": pa.int64(),
        "texts_labeled": pa.int64(),
        "mathtag_version": _TEXT,
        "items_added": pa.int64(),
        "items_removed": pa.int64(),
        "labels_changed": pa.int64(),
        "failed_sources": _TEXTS,
    }
)

EXPERIMENTS = pa.schema({"experiment_id": _TEXT, "budget": _TEXT, "finished_at": _TIME})
_CELL = dict.fromkeys(["experiment_id", "method", "kind"], _TEXT)
_PAIR = _CELL | {"pair_key": _TEXT, "rank": pa.int32(), "code": _TEXT, "texstr": pa.float64()}
# Each becomes the table `experiment_<name>`, except `pairs`, which lists the texts and labels that raters may score.
EXPERIMENT_FILES = {
    "results": pa.schema(
        _CELL
        | dict.fromkeys(["tapt_corpus", "encoder", "settings"], _TEXT)
        | dict.fromkeys(["seed", "train_rows", "test_rows", "steps", "tapt_steps"], pa.int64())
        | dict.fromkeys(["acc_at_1", "acc_at_3", "validation_mrr", "seconds"], pa.float64())
        | dict.fromkeys(["mlm_accuracy_before", "mlm_accuracy"], pa.float64())
    ),
    "comparisons": pa.schema(
        _CELL | {"metric": _TEXT, "against": _TEXT, "difference": pa.float64(), "p_value": pa.float64()}
    ),
    "recoveries": pa.schema(
        _CELL
        | dict.fromkeys(["alpha", "threshold", "recovered", "recovered_by_chance"], pa.float64())
        | {"misses": pa.int64()}
    ),
    "pairs": pa.schema(_PAIR | {"text_hash": _TEXT}),
    "ratings": pa.schema(_PAIR | {"rater": _TEXT, "rating": pa.int32()}),
}

# An input row of answers, cleaned. `topic` names its question, and `reason` is set where it cannot be scored.
ANSWERS = pa.schema(
    {"position": pa.int64(), "references": _TEXTS, "mark": pa.float64()}
    | dict.fromkeys(["location", "answer_id", "question_id", "question", "topic", "answer"], _TEXT)
    | dict.fromkeys(["content_key", "reason"], _TEXT)
)
_SCORES = {
    "exact_match": pa.int32(),
    "f1": pa.float64(),
    "semantic_score": pa.float64(),
    "equivalent": pa.bool_(),
    "equivalence_reason": _TEXT,
    "numbers_equal": pa.bool_(),
    "closest_reference": _TEXT,
}
ANSWER_MEASURES = pa.schema({"content_key": _TEXT} | _SCORES | {"features": pa.list_(pa.float32())})
MEASURED_ANSWERS = pa.unify_schemas([ANSWERS, ANSWER_MEASURES])
ANSWER_SCORES = pa.schema(
    dict.fromkeys(["answer_id", "question_id", "question", "answer", "location"], _TEXT)
    | _SCORES
    | dict.fromkeys(["learned_score", "overall_score", "mark"], pa.float64())
)

# The paper's seven corpora, and the kinds of text in each.
CORPORA = {
    "d": ["description"],
    "t": ["title"],
    "p": ["problem"],
    "d+t": ["description", "title"],
    "d+p": ["description", "problem"],
    "t+p": ["title", "problem"],
    "all": ["description", "title", "problem"],
}


def with_titles(rows: pa.Table) -> pa.ChunkedArray:
    """What a model reads of each row: its `text`, after its `title` if it has one."""
    if "title" not in rows.column_names:
        return rows["text"]
    return pc.coalesce(pc.binary_join_element_wise(rows["title"], rows["text"], " "), rows["text"])

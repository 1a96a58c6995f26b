-- One row per answer in a source of type `answers`.
--
-- id: The answer's id, or its row number. It is unique within its source and question.
-- question_id: The id of its question, which may be an `item_id` in `items`.
-- question_source: The source that has its question, if the `questions` setting names one.
-- exact_match: 1 if it equals a reference answer, ignoring case, articles and punctuation; else 0.
-- f1: Its word overlap with the best reference answer, from 0 to 1.
-- semantic_score: Its similarity in meaning to the reference answers, averaged, from 0 to 100.
-- learned_score: The credit that a grader is expected to give, from 0 to 100. Null with too few marks.
-- numbers_equal: Whether it states the same number as a reference answer. Null if that is unclear.
-- closest_reference: The reference answer that is nearest in meaning.
-- mark: The grader's mark, if there is one.
-- answer: The answer's cleaned text.
-- question: The question's cleaned text, if the file has it.
-- overall_score: The score to use, from 0 to 100. It is 100 or 0 where `equivalent` has a verdict, else
--   `learned_score`, else `semantic_score`.
-- equivalent: Whether its final answer is mathematically the same as a reference answer. Null if that is unclear.
-- equivalence_reason: Why `equivalent` is true, false or null, in a few words.
select
    source,
    answer_id as id,
    question_id,
    question_source,
    exact_match,
    f1,
    semantic_score,
    learned_score,
    numbers_equal,
    closest_reference,
    mark,
    answer,
    nullif(question, '') as question,
    location,
    -- Scores that format 5 stored have no verdicts until the next run.
    coalesce(overall_score, learned_score, semantic_score) as overall_score,
    equivalent,
    equivalence_reason
from lake_answer_scores

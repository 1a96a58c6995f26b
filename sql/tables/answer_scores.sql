-- One row per answer of an answers source. The scores assist a grader, and do not replace one.
--
-- id: The answer's id, or its row's number. It is unique within its source and question.
-- question_id: Its question's id, which may be an `item_id` of `items`.
-- question_source: The source that has its question, if the setting `questions` names one.
-- exact_match: 1 if it is one of the references, but for case, articles and punctuation; else 0.
-- f1: The overlap of its words with the best reference's, from 0 to 1.
-- semantic_score: Its likeness in meaning, averaged over the references, from 0 to 100.
-- learned_score: The credit that a head learned from the marks expects, from 0 to 100. Null with too few marks.
-- numbers_equal: Whether it states the same number as a reference. Null where that cannot be told.
-- closest_reference: The reference that is nearest in meaning.
-- mark: The grader's, if there is one.
-- answer: Its cleaned text.
-- question: Its question's cleaned text, if the file has that.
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
    location
from lake_answer_scores

-- One row per cell of a finished `mathtag experiment`: a method's accuracy on one kind's test rows, with one seed.
--
-- tapt_corpus: For the method `tapt`, the corpus that it read: `d`, `t`, `p`, `d+t`, `d+p`, `t+p` or `all`.
-- seed: From 0.
-- acc_at_1: The share of test rows whose first candidate is one of their labels.
-- acc_at_3: The same for the first three.
-- mlm_accuracy_before: The share of masked tokens guessed right before TAPT, on held-out texts.
-- mlm_accuracy: The same after it.
-- validation_mrr: The mean reciprocal rank on the validation rows, by which its settings were chosen.
-- train_rows: The kind's labeled rows that it learned from. The default draws its own, of all kinds.
-- test_rows: The rows that it was scored on.
-- encoder: The pretrained encoder, if the method has one.
-- steps: Of fine-tuning.
-- tapt_steps: Of TAPT.
-- settings: Those that tuning or the search chose, as JSON.
-- seconds: What its job took, in its last go. Cells may share a job, and TAPT's own stage is not counted.
-- budget: `smoke`, `small` or `paper`.
-- is_latest: Whether its experiment is the one that finished last.
-- finished_at: When its experiment last finished.
select
    method,
    kind,
    tapt_corpus,
    seed,
    acc_at_1,
    acc_at_3,
    mlm_accuracy_before,
    mlm_accuracy,
    validation_mrr,
    train_rows,
    test_rows,
    encoder,
    steps,
    tapt_steps,
    cast(settings as json) as settings,
    seconds,
    experiment_id,
    budget,
    finished_at = max(finished_at) over () as is_latest,
    finished_at
from lake_experiment_results
inner join lake_experiments using (experiment_id)
order by finished_at, kind, method, tapt_corpus, seed

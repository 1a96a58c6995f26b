-- One row per experiment, method, kind, TAPT corpus and seed, with the accuracy on the test rows.
--
-- tapt_corpus: The corpus that the `tapt` method read.
-- seed: The random seed, counted from 0.
-- mlm_accuracy_before: The share of masked tokens in held-out texts guessed right before TAPT.
-- mlm_accuracy: That share after TAPT.
-- validation_mrr: The mean reciprocal rank on the validation rows, which chose the settings.
-- train_rows: The kind's labeled training rows. The `default` method draws its own, from all kinds.
-- test_rows: The number of rows scored.
-- encoder: The pretrained encoder, if the method has one.
-- steps: The number of fine-tuning steps.
-- tapt_steps: The number of TAPT steps.
-- settings: The settings that tuning or the search chose.
-- seconds: The time of its job's last attempt, without TAPT. Several rows may share a job.
-- budget: `smoke`, `small` or `paper`.
-- is_latest: Whether this experiment is the one that finished last.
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

-- One row per corpus, as last built: the paper's Table 2.
--
-- corpus: `d`, `t`, `p`, `d+t`, `d+p`, `t+p` or `all`.
-- labels: Distinct standards.
-- texts: Texts, labeled or not.
-- tokens: Words.
-- train: Labeled texts in the `train` split.
-- validation: In the `validation` split.
-- test: In the `test` split.
select corpus, labels, texts, tokens, train, validation, test
from lake_corpora

-- One row per training corpus, as last built.
--
-- corpus: `d`, `t`, `p`, `d+t`, `d+p`, `t+p` or `all`.
-- labels: The number of distinct standards.
-- texts: The number of texts, labeled or not.
-- tokens: The number of words.
-- train: The number of labeled texts in this split.
-- validation: The number of labeled texts in this split.
-- test: The number of labeled texts in this split.
select corpus, labels, texts, tokens, train, validation, test
from lake_corpora

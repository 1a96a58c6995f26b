-- One row per corpus, as last built: the paper's Table 2.
select corpus, labels, texts, tokens, train, validation, test
from lake_corpora

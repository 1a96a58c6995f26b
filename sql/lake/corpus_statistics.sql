-- One row: the paper's Table 2 for a corpus. A token is a word; the three splits count labeled texts.
select
    $name as corpus,
    (select count(distinct code) from (select unnest(reference_codes) as code from corpus)) as labels,
    count(*) as texts,
    cast(coalesce(sum(len(string_split(text, ' '))), 0) as bigint) as tokens,
    count(*) filter (split = 'train' and len(reference_codes) > 0) as train,
    count(*) filter (split = 'validation' and len(reference_codes) > 0) as validation,
    count(*) filter (split = 'test' and len(reference_codes) > 0) as test
from corpus

-- One row per labeled item on one side of a corpus: a seeded sample, in an order that the files' does not affect.
select text, kind, reference_codes
from corpus
where split = $split and not withheld and len(reference_codes) > 0
order by md5(concat_ws(' ', $seed, source, item_id))
limit $most

-- One row per distinct text of a corpus that TAPT may read: a seeded sample.
select distinct text
from corpus
where $with_held_out or (split = 'train' and not withheld)
order by md5(concat_ws(' ', $seed, text))
limit $most

-- One row per distinct text of a corpus that TAPT may read: a seeded sample, with no more of a family than the cap.
select text, kind
from (
    select text, family, min(kind) as kind, md5(concat_ws(' ', $seed, text)) as draw
    from corpus
    where $with_held_out or (split = 'train' and not withheld)
    group by text, family
)
qualify $cap is null or row_number() over (partition by family order by draw) <= $cap
order by draw
limit $most

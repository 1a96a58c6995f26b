-- One row per distinct text of a corpus that a distillation may read: a sample of each kind, with no more of a family
-- than the cap. It learns from those in `train`, and is calibrated on those in `validation`.
with drawn as (
    select text, kind, split, family, min(grade) as grade, md5(text) as draw
    from corpus
    where split != 'test' and not withheld
    group by text, kind, split, family
    qualify row_number() over (partition by family, kind, split order by draw) <= $cap
)

select text, kind, grade, split
from drawn
qualify row_number() over (partition by kind, split order by draw) <= if(split = 'train', $most, $most_held_out)
order by draw, kind, split

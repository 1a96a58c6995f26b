-- One row per labeled item in one split of a corpus: a seeded sample, in an order that the files' does not affect.
-- It takes weak labels or reference labels, and of a family with the same labels no more than the cap.
select text, kind, codes, grade, title, reference_parts as parts
from (
    select
        *,
        case when $weak then weak_codes else reference_codes end as codes,
        md5(concat_ws(' ', $seed, source, item_id)) as draw
    from corpus
    where source is not null and split = $split and not withheld
)
where len(codes) > 0
qualify $cap is null or row_number() over (partition by family, list_sort(codes) order by draw) <= $cap
order by draw
limit $most

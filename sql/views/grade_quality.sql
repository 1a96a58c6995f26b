-- One row per grade in `held_out_items`: how far its predictions can be trusted.
--
-- grade: The items' own grade, or for an item without one, that of its first right standard.
-- held_out: The number of rows measured.
-- confident_share: The share of rows that would need no review.
-- confident_precision: The share of those rows whose first candidate is right.
with graded as (
    select held_out_items.*, coalesce(items.grade, standards.grade) as grade
    from held_out_items
    inner join items using (source, item_id)
    left join standards on right_codes[1] = standards.code
)

select
    grade,
    count(*) as held_out,
    avg(cast(hit_at_1 as integer)) as acc_at_1,
    avg(cast(hit_at_3 as integer)) as acc_at_3,
    avg(cast(is_confident as integer)) as confident_share,
    avg(cast(hit_at_1 as integer)) filter (is_confident) as confident_precision
from graded
group by grade
order by grade != 'K', try_cast(grade as integer), grade

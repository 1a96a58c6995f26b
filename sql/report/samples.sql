-- One row per standard with content: a few of its items, the best attested first.
select
    code,
    arg_max(
        {
            'source': source,
            'item_id': left(item_id, 60),
            'text': left(text, $characters + 1),
            'origin': label_origin,
            'is_confident': is_confident
        },
        -- The hash draws from all sources, and the same items each time.
        {'confident': is_confident, 'checked': label_origin != 'prediction', 'draw': hash(source, item_id)},
        $count
    ) as samples
from item_standards
inner join items using (source, item_id)
group by code

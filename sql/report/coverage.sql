-- One row per standard, from kindergarten up, with its content in all sources and a few of its items.
with counts as (
    select
        code,
        cast(sum(confident) as bigint) as confident,
        cast(sum(doubtful) as bigint) as doubtful,
        list({'source': source, 'kind': kind, 'count': items} order by items desc, source) filter (items > 0) as sources
    from standard_coverage
    group by code
),

drawn as (
    select
        code,
        arg_max(
            {
                'source': source,
                'item_id': left(item_id, 60),
                'text': left(text, $characters + 1),
                'metadata': metadata,
                'location': location,
                'origin': label_origin,
                'is_confident': is_confident
            },
            -- The surest labels come first. The hash draws from all sources, and the same items each time.
            {'sure': is_confident, 'checked': label_origin in ('review', 'reference'), 'draw': hash(source, item_id)},
            $count
        ) as samples
    from item_standards
    inner join items using (source, item_id)
    group by code
)

select
    code,
    grade,
    domain,
    domain_name,
    description,
    origin,
    confident,
    doubtful,
    sources,
    [
        {
            'source': item.source,
            'item_id': item.item_id,
            'text': item.text,
            'link': link_of(item.metadata, item.location),
            'origin': item.origin,
            'is_confident': item.is_confident
        }
        for item in samples
    ] as samples,
    case
        when confident >= $few then 'confident'
        when confident > 0 then 'confident few'
        when doubtful > 0 then 'doubtful'
        else 'empty'
    end as state
from counts
inner join standards using (code)
left join drawn using (code)
order by position

-- One row: how many of a backfill's rows were rejected for an id that another text has, and the first of them.
select
    count(*) as clashing_ids,
    arg_min({'id': item_id, 'location': location, 'reason': reason}, position) as first_clash
from rejects
where position between $first and $last and reason like 'duplicate id%'

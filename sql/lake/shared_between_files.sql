-- One row per two files of a source that have ids in common, the pair with the most first.
with in_files as materialized (
    select
        id, regexp_replace(location, '(\[.*\])?:\d+$', '') as file, min(position) as position, min(hash(text)) as text
    from identified_rows
    group by id, file
),

sizes as (
    select file, count(*) as ids from in_files group by file
),

firsts as (
    select id, arg_min(file, position) as first_file, arg_min(text, position) as first_text
    from in_files
    group by id
    having count(*) > 1
)

select
    first_file,
    in_files.file,
    count(*) as shared,
    count(*) filter (text != first_text) as edited,
    least(any_value(later.ids), any_value(earlier.ids)) as ids_of_smaller
from in_files
inner join firsts using (id)
inner join sizes as later on in_files.file = later.file
inner join sizes as earlier on first_file = earlier.file
where in_files.file != first_file
group by first_file, in_files.file
order by shared desc, first_file, in_files.file

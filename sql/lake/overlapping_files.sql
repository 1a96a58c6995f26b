-- One row per file of predictions that has a text which an earlier file has too.
with labeled as not materialized (
    select content_key, filename from read_parquet($paths, filename = true, hive_partitioning = false)
),

twice as (
    select content_key from labeled group by content_key having count(*) > 1
)

select distinct filename as file
from labeled
semi join twice using (content_key)
qualify row_number() over (partition by content_key order by filename) > 1

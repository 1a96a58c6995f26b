-- One row: how many of a file's answers were scored or rejected, and how many got each verdict.
select
    count(*) as rows,
    count(*) - count(reason) as scored,
    count(reason) as rejected,
    count(*) filter (equivalent) as equivalent,
    count(*) filter (not equivalent) as not_equivalent,
    count(*) filter (not numbers_equal) as numbers_differ
from measured

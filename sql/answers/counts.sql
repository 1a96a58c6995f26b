-- One row: how many of a file's answers were scored or rejected, and how many state another number than the reference.
select
    count(*) as rows,
    count(*) - count(reason) as scored,
    count(reason) as rejected,
    count(*) filter (not numbers_equal) as numbers_differ
from measured

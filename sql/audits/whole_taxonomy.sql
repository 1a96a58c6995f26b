-- Audit: one row if there are no standards, or if a pair of them is missing. Must be empty.
select
    (select count(distinct code) from standards) as standards,
    (select count(*) from standard_similarity) as pairs
where standards < 2 or pairs != standards * standards

-- Audit: one row if a standard, or a pair of standards, is missing. Must be empty.
select
    (select count(distinct code) from standards) as standards,
    (select count(*) from standard_similarity) as pairs
where standards != 385 or pairs != 385 * 385

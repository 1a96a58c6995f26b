-- One row per score of a source's marked answers: how well it follows the marks. Null where either never varies.
with marked as (
    unpivot (
        select
            mark,
            coalesce(overall_score, learned_score, semantic_score) as overall_score,  -- format 5 did not store it
            cast(equivalent as double) as equivalent,
            cast(exact_match as double) as exact_match,
            f1,
            semantic_score,
            learned_score,
            cast(numbers_equal as double) as numbers_equal
        from scores
        where mark is not null
    ) on columns(* exclude (mark)) into name score value given
),

-- Ties share the mean of their ranks.
ranked as (
    select
        *,
        rank() over (partition by score order by given) + count(*) over (partition by score, given) / 2 as given_rank,
        rank() over (partition by score order by mark) + count(*) over (partition by score, mark) / 2 as mark_rank
    from marked
)

select
    $source as source,
    score,
    count(*) as n,
    nullif(corr(given, mark), 'nan') as pearson,
    nullif(corr(given_rank, mark_rank), 'nan') as spearman
from ranked
group by score
order by list_position(
    ['overall_score', 'equivalent', 'exact_match', 'f1', 'semantic_score', 'learned_score', 'numbers_equal'], score
)

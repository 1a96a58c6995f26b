-- One row per standard, source and kind, including standards without items. An item counts for each of its labels. In
-- an empty project, each standard has one row without a source.
--
-- confident: Items with a reviewer's label, a reference label, or another label that needs no review.
-- doubtful: Items with a label that needs review.
-- verified: The confident items whose label is a reviewer's or a reference label.
select
    standards.code,
    catalogs.source,
    catalogs.kind,
    cast(coalesce(sum(counts.items), 0) as bigint) as items,
    cast(coalesce(sum(counts.items) filter (counts.is_confident), 0) as bigint) as confident,
    cast(coalesce(sum(counts.items) filter (not counts.is_confident), 0) as bigint) as doubtful,
    cast(coalesce(sum(counts.items) filter (counts.label_origin in ('review', 'reference')), 0) as bigint) as verified,
    standards.grade as standard_grade,
    standards.domain as standard_domain,
    standards.description as standard_description
from standards
left join (select distinct source, kind from label_counts) as catalogs on true
left join standard_counts as counts
    on standards.code = counts.code and catalogs.source = counts.source and catalogs.kind = counts.kind
group by standards.code, catalogs.source, catalogs.kind, standards.grade, standards.domain, standards.description

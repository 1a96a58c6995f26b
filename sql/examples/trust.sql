-- How far can I trust each source's predictions? Without held-out rows there is no figure.
select source, items, basis, held_out, acc_at_1, low, high, acc_at_3, confident_share, confident_precision
from sources
left join source_quality using (source)
where type != 'answers'
order by source, basis

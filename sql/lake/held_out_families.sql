-- One row per family, among the given ones, that has an item in validation or test.
select distinct family
from corpus
where split != 'train' and family in (select unnest($families))

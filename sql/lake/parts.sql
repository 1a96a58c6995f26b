-- The first of some lettered parts that belongs to a standard. A part's code is its standard's and one letter.
create or replace temp macro part_of(code, parts) as list_filter(parts, lambda part: part[:-2] = code)[1]

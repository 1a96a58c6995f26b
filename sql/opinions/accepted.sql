-- The one rule for when an LLM's answer needs no review. It is null where there is no answer.
create or replace temp macro is_accepted(is_sure, codes, kind, distrusted_kinds) as
if(is_sure is null, null, is_sure and len(codes) > 0 and not list_contains(cast(distrusted_kinds as text[]), kind))

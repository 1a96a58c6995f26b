-- An item's own web page: the first of its columns that is named like a link and holds an http or https address, or
-- else where a video was found.
create or replace temp macro web_address(text) as
if(regexp_full_match(trim(text), '(?i)https?://[^\s\pC]+') and len(text) < 2000, trim(text), null);

create or replace temp macro link_of(metadata, location) as coalesce(
    list_filter(
        [
            web_address(json_extract_string(metadata, '/' || replace(replace(name, '~', '~0'), '/', '~1')))
            for name in json_keys(metadata)
            if regexp_matches(name, '(?i)url|link|href|page') and not regexp_matches(name, '(?i)image|thumb|img')
        ],
        lambda address: address is not null
    )[1],
    if(location like 'https://%youtube.com/watch?v=%', location, null)
);

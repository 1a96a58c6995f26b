-- What makes two items one question to an LLM. Stored answers are found by this key, so a change has them paid for
-- again.

-- A number, with the signs that make it part of a fraction, a power or a root.
create or replace temp macro number_pattern() as '[/^√]?\(?\d+(?:[.,/]\d+)*';

-- What can decide a standard: a fraction, a power, a root or a number up to 20 itself, and otherwise its places and
-- zeros.
create or replace temp macro number_shape(number) as
if(regexp_matches(number, '[/^√]|^\(?(?:1?\d|20)$'), number, regexp_replace(number, '[1-9]', '9', 'g'));

-- The last shape is the size of the numbers' sum, since adding within 100 is another standard than adding past it.
create or replace temp macro number_shapes(numbers) as
list_transform(numbers, lambda number: number_shape(number)) || [
    cast(floor(log10(0.5 + list_sum([try_cast(ltrim(number, '(') as double) for number in numbers]))) as text)
];

-- Problems that differ only in first names, and in numbers of the same shape, are one question. In a title or a
-- description, a number is often the very subject, as in "Add within 20".
create or replace temp macro question_key(kind, title, text, grade, unit) as
md5(to_json(
    [title, grade, lower(unit)] || edition() || if(
        kind = 'problem',
        [regexp_replace(regexp_replace(text, number_pattern(), '#', 'g'), first_name(), '@', 'g')]
        || number_shapes(regexp_extract_all(text, number_pattern())),
        [text]
    )
));

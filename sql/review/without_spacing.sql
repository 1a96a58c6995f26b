-- A text with only the white space that can change its meaning: one space between words and numbers.
-- A point or a comma between digits is part of a number, so "1, 200" is not "1,200".
create or replace temp macro without_spacing(text) as (text)
    .regexp_replace('[\s\pZ\x{0b}\x{85}]+', ' ', 'g')
    .trim()
    .regexp_replace(' ?([^\pL\pN .,]) ?', '\1', 'g')
    .regexp_replace(' ?([.,]) ?([^\pN ]|$)', '\1\2', 'g')
    .regexp_replace('([^\pN ]) ?([.,]) ?', '\1\2', 'g')

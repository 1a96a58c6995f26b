-- A text with only the white space that can change its meaning: one space between words and numbers.
create or replace temp macro without_spacing(text) as regexp_replace(
    trim(regexp_replace(text, '[\s\pZ\x{0b}\x{85}]+', ' ', 'g')), ' ?([^\pL\pN .,]) ?', '\1', 'g'
)

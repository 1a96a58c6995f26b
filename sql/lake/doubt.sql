-- The one rule for when a first label needs review. It gives the reason, or null for a label that is accepted.
create or replace temp macro reason_for_review(flag, probability, grade, review_below, review_below_with_grade) as
case
    when flag is not null then flag
    when probability < if(grade is null, review_below, review_below_with_grade) then 'unsure'
end

"""What commands print about second opinions."""

from mathtag.views.terminal import Result, say, table


def asked(asking: Result | None) -> None:
    """Its trouble is in a warning already."""
    if asking:
        tokens = " ({input_tokens} tokens in, {output_tokens} out)" if asking["input_tokens"] else ""
        say("Second opinions from {llm}: {answered} new" + tokens + ", {unanswered} still to ask for.", asking)


def plan(estimate: Result | None) -> None:
    if estimate:
        requests = "at most {requests:request}" if estimate["is_upper_bound"] else "{requests:request}"
        tokens = "about {input_tokens} tokens in and {output_tokens} out"
        say(f"It would send {{llm}} {requests}: {tokens}.", estimate)


def label_plan(result: Result) -> None:
    plan(result["second_opinion"])
    say("Nothing was sent or written.")


def exported(result: Result) -> None:
    say("Wrote {requests:request} for {llm} to {out}: about {input_tokens} tokens.", result)
    if result["left"]:
        say("{left} more are open. Raise --limit, or export again after the import.", result)
    if result["requests"]:
        say("Have them answered, and then: mathtag second-opinion import FILE")


def imported(result: Result) -> None:
    say("Answers from {llm}: {imported} new, {unchanged} stored before, {unusable} unusable.", result)
    for fault in result["faults"]:
        say("  {location}: {reason}.", fault)
    if result["unusable"]:
        say("The next export has the questions without an answer again.")
    if result["needs_review"] is not None:
        say("The answers are published. Items that need review: {needs_review}.", result)


def quality(rows: list[Result]) -> None:
    if not rows:
        return
    compared = ("compared", "{compared}"), ("its Acc@1", "{llm_acc_at_1:.1%}"), ("the model's", "{model_acc_at_1:.1%}")
    sure = ("sure answers checked", "{sure}"), ("right of those", "{sure_precision:.1%}")
    table(rows, "kind", *compared, *sure, title=f"Second opinions from {rows[0]['llm']}, on items that were in doubt")
    for row in rows:
        if row["are_accepted"] is False:
            say("Its sure answers miss the target precision, so none on {kind}s is accepted.", row)

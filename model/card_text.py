"""A model's card, in words."""

from typing import Any


def tapt_sentence(tapt: dict[str, Any]) -> str:
    sentence = f"TAPT, {tapt['steps']:,} steps on {tapt['texts']:,} texts: "
    if tapt["mlm_accuracy_before"] is None:
        sentence += "too few to hold any out."
    else:
        sentence += f"held-out MLM accuracy {tapt['mlm_accuracy_before']:.1%} -> {tapt['mlm_accuracy_after']:.1%}."
    return sentence if tapt["kept"] else f"{sentence} It harmed the encoder's sentence vectors, and was undone."


def card_markdown(card: dict[str, Any]) -> str:
    recipe = card["recipe"]
    lines = [
        f"# mathtag model {card['model_id']}",
        "",
        "Ranks the 385 Common Core math standards for an English lesson description, video title or problem.",
        "It always names a standard, and flags text that does not look like math in English.",
        "`card.json` has every setting and figure.",
        "",
        f"- Preset `{recipe['preset']}`, from `{recipe['encoder']}`, seed {recipe['seed']}.",
        f"- Trained at {card['created_at'][:19]} UTC in {card['training_seconds']:,} s on {card['device']}, "
        f"by mathtag {card['versions']['mathtag']}.",
        f"- Standards' wording: {', '.join(card['wording'])}. The built-in wording and examples are model-written.",
    ]
    if recipe["tapt_sees_held_out"] and recipe["tapt_steps"]:
        lines.append("- As in the paper, TAPT read the validation and test texts too, though not their labels.")
    for report in card["classifiers"].values():
        lines += ["", *_classifier_lines(report)]
    return "\n".join(lines) + "\n"


def _classifier_lines(report: dict[str, Any]) -> list[str]:
    examples, tuned, tapt = report["examples"], report["finetuning"], report["tapt"]
    lines = [
        f"## Classifier for: {', '.join(report['kinds'])}",
        "",
        f"- Examples: {examples['user']:,} of the project's, {examples['weak']:,} weakly labeled by searches, "
        f"{examples['starter']:,} built in, and {examples['wording']:,} wordings of standards.",
    ]
    if tapt:
        lines += [
            f"- {tapt_sentence(tapt)}",
            "- Mean reciprocal rank by nearest wording, the check for harm: "
            f"{tapt['probe_before']:.3f} before TAPT, {tapt['probe_after']:.3f} after.",
        ]
    lines += [
        f"- Fine-tuning: {tuned['steps']:,} steps; epoch {tuned['kept_epoch']} of {tuned['epochs']} was kept.",
        "",
        "| kind | head's weight | linear model's | neighbors' | calibrated on | validation rows | Acc@1 | Acc@3 |",
        "|---|---|---|---|---|---|---|---|",
    ]
    for kind, blend in report["blends"].items():
        figures = report["validation"].get(kind)
        cells = f"{figures['n']} | {figures['acc_at_1']:.1%} | {figures['acc_at_3']:.1%}" if figures else "0 | |"
        weights = " | ".join(str(blend[part]) for part in ("neural", "linear", "neighbors"))
        lines.append(f"| {kind} | {weights} | {report['calibration'][kind]['calibrated_on']} | {cells} |")
    return [
        *lines,
        "",
        "Validation chose the epoch and the weights, so it flatters. `mathtag evaluate` uses the test split.",
        "A kind calibrated on `starter` had few validation rows, and rests on what was measured across publishers.",
    ]


def distilled_markdown(card: dict[str, Any]) -> str:
    lines = [
        f"# mathtag model {card['model_id']}",
        "",
        f"The fast profile's student of model {card['teacher_id']}, whose card says what that learned from.",
        "`card.json` has every setting and figure.",
        "",
        f"- Distilled at {card['created_at']} in {card['training_seconds']:,} s, "
        f"by mathtag {card['versions']['mathtag']}.",
        f"- It read {card['own_texts']:,} of the project's texts, the model-written examples, and excerpts of both.",
        "- Its probabilities are calibrated against its teacher's.",
        "",
        "| kind | held-out texts | the teacher's first label, unaided | asks the teacher under a margin of |",
        "|---|---|---|---|",
    ]
    for report in card["classifiers"].values():
        for kind, found in report["held_out"].items():
            margin = card["doubt_margins"].get(kind, "never")
            lines.append(f"| {kind} | {found['n']:,} | {found['agreement']:.1%} | {margin} |")
    return "\n".join(lines) + "\n"

"""A model's README, which sums up its card for people."""

from typing import Any

from mathtag.core.framework import Framework


def tapt_sentence(tapt: dict[str, Any]) -> str:
    sentence = f"TAPT, {tapt['steps']:,} steps on {tapt['texts']:,} texts: "
    if tapt["mlm_accuracy_before"] is None:
        sentence += "too few to hold any out."
    else:
        sentence += f"held-out MLM accuracy {tapt['mlm_accuracy_before']:.1%} -> {tapt['mlm_accuracy_after']:.1%}."
    return sentence if tapt["kept"] else f"{sentence} It harmed the encoder's sentence vectors, and was undone."


def readme(card: dict[str, Any], framework: Framework) -> str:
    recipe = card["recipe"]
    languages = "English or Spanish" if "es" in recipe.get("languages", []) else "English"
    paragraphs = [
        f"# mathtag model {card['model_id']}",
        f"Ranks the {len(framework.standards)} standards of {framework.name} for a lesson description, video title or "
        f"problem. It always names a standard, and flags text that does not look like math in {languages}.",
        f"Made at {card['created_at'][:19]} UTC by mathtag {card['versions']['mathtag']}, with the preset "
        f"`{recipe['preset']}` and the encoder `{recipe['encoder']}`. The built-in wording and examples are "
        "model-written. `card.json` has every setting and figure.",
    ]
    if recipe["tapt_sees_held_out"] and recipe["tapt_steps"]:
        paragraphs.append("As in the paper, TAPT read the validation and test texts too, though not their labels.")
    if card.get("corrections"):
        paragraphs.append(
            f"It is model {card['base_id']} with a memory of {card['corrections']:,} reviewers' decisions, "
            "as vectors and not as text."
        )
    if "teacher_id" in card:
        paragraphs.append(f"Distilled from the full model {card['teacher_id']}, whose card says what it learned from.")
    else:
        paragraphs += map(_classifier_paragraph, card["classifiers"].values())
    return "\n\n".join(paragraphs) + "\n"


def _classifier_paragraph(report: dict[str, Any]) -> str:
    examples = report["examples"]
    lines = [
        f"## Classifier for: {', '.join(report['kinds'])}\n",
        f"- Examples: {examples['user']:,} of the user's, {examples['weak']:,} weakly labeled by searches or an LLM, "
        f"{examples['starter']:,} built in, and {examples['wording']:,} wordings of standards.",
    ]
    if report.get("from_starter"):
        lines.append("- It began as the starter model, which has learned from the built-in examples alone.")
    if report.get("remembered_rows"):
        lines.append(f"- It has a memory of {report['remembered_rows']:,} labeled rows, as vectors and not as text.")
    if report["tapt"]:
        lines.append(f"- {tapt_sentence(report['tapt'])}")
    for kind, figures in report["validation"].items():
        lines.append(
            f"- Acc@1 is {figures['acc_at_1']:.1%} and Acc@3 is {figures['acc_at_3']:.1%} on {figures['n']:,} {kind}s "
            "of the validation split. This flatters the model, since that split chose its epoch and weights."
        )
    return "\n".join(lines)

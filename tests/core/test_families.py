import pytest

from mathtag.core.families import family_of


@pytest.mark.parametrize(
    "variants",
    [
        ["Add 3 and 4.5!", "add  1,200 and -7", "Add # and #"],
        ["Solve x-3=5", "Solve n - 12 = 5"],
        ["Tom has 3 pens. He sells 1.", "sue has 1 pen. she sells 2"],
        ["Two-step equations", "two step equations"],
        ["Find the mean: 1, 2, 3", "Find the mean: 8, 7, 6, 5, 4"],
        [
            "Oluwadamilare has 12 red kazoos and gives 4 to a neighbor. How many kazoos are left?",
            "Xiulan has 9 green stickers and gives 2 to a cousin. How many stickers are left?",
        ],
        ["What is the measure of angle ABC in the figure?", "What is the measure of angle QRT in the figure?"],
    ],
)
def test_variants_share_a_family(variants):
    assert len(set(map(family_of, variants))) == 1


def test_other_texts_do_not():
    texts = [
        *("3 + 4", "3 - 4", "3 × 4", "Add 3 and 4", "Divide 3 and 4", "Quaternions", "Fractals"),
        *(f"What is the {measure} of a circle with radius 3?" for measure in ("area", "circumference")),
        *(f"Find the value of the expression 3 {operator} 4." for operator in "+÷"),
        *("¿Cuál es el área del círculo de radio 3?", "¿Cuántas manzanas quedan en la cesta de 3?"),
    ]
    assert len(set(map(family_of, texts))) == len(texts)

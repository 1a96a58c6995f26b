import json
import math
from dataclasses import replace

import numpy as np
import pytest

from mathtag.core import progress, starter
from mathtag.core.framework import Framework
from mathtag.core.starter import common_core
from mathtag.model.examples import texts_of, wording_examples
from mathtag.model.presets import PRESETS
from mathtag.model.training import checkpoints, finetune, loop, train
from mathtag.model.training.data import TrainingData

FRAMEWORK = Framework("Kindergarten to grade 2", common_core().standards[:60])
WORDING = wording_examples(FRAMEWORK)
DATA = TrainingData(FRAMEWORK, ["title"], WORDING, [], WORDING[:1], WORDING[:50], "all", texts_of(WORDING[:40]))
# An epoch is two steps.
SMALL = {"batch_size": 40, "max_length": 6, "short_length": 6, "linear_blend": False}


class Killed(BaseException):
    pass


class Trainer:
    """Trains with a checkpoint after every step, and counts the steps."""

    def __init__(self, root, monkeypatch, recipe):
        self.root, self.recipe, self.checkpoints = root, recipe, root / "checkpoints"
        step = loop.Loop.step

        def counted_step(running):
            if self.steps == self.max_steps:
                raise Killed
            self.steps += 1
            step(running)

        monkeypatch.setattr(loop.Loop, "step", counted_step)
        monkeypatch.setattr(progress, "note", lambda note: self.notes.append(note))
        monkeypatch.setattr("mathtag.model.classifier.ensure_exported", lambda *_: True)
        monkeypatch.setattr(train, "training_data", lambda *_: DATA)
        monkeypatch.setattr(starter, "not_math", lambda _: ["the red one", "how to cook"])
        monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        monkeypatch.setattr(loop, "MAX_WRITING_SHARE", math.inf)

    def model(self, name, max_steps=None, keep=True):
        self.steps, self.max_steps, self.notes, folder = 0, max_steps, [], self.root / name
        train.train_model(
            folder, self.recipe, FRAMEWORK, device_name="cpu", checkpoints=self.checkpoints if keep else None
        )
        files = {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}
        return files, json.loads((folder / "card.json").read_text())["classifiers"]

    def kill_after(self, steps):
        with pytest.raises(Killed):
            self.model("killed", steps)

    @property
    def resumed(self):
        return [note for note in self.notes if note.startswith("Resuming")]

    @property
    def files(self):
        return {path.relative_to(self.checkpoints).as_posix() for path in self.checkpoints.rglob("*") if path.is_file()}


@pytest.fixture
def trainer_of(tiny_encoder, tmp_path, monkeypatch):
    def trainer(preset, **changes):
        return Trainer(tmp_path, monkeypatch, replace(PRESETS[preset], encoder=str(tiny_encoder), **SMALL, **changes))

    return trainer


def test_a_training_killed_in_each_loop_repeats_no_step_and_gives_the_same_model(trainer_of, monkeypatch):
    monkeypatch.setattr(finetune, "best_ranks", lambda *_: np.ones(1))  # no epoch beats the first
    trainer = trainer_of("standard", tapt_steps=3, epochs=6, patience=2, dropout=True, tapt_guard=False)
    undisturbed = trainer.model("undisturbed", keep=False)
    assert (trainer.steps, undisturbed[1]["all"]["finetuning"]["kept_epoch"]) == (3 + 3 + 6, 1)

    trainer.kill_after(1)
    assert not trainer.resumed
    trainer.kill_after(4)
    assert trainer.resumed == ["Resuming the MLM head's training at step 1 of 3."]
    trainer.kill_after(1)
    assert trainer.resumed == ["Resuming TAPT at step 2 of 3."]
    trainer.kill_after(3)
    assert trainer.resumed == ["Resuming after TAPT."]
    assert trainer.files == {"all/adapted.safetensors", "all/finetuning.safetensors"}
    assert trainer.model("resumed") == undisturbed
    assert (trainer.steps, trainer.resumed) == (3, ["Resuming fine-tuning at step 3 of 12."])

    assert trainer.model("finished", max_steps=0) == undisturbed
    assert trainer.resumed == ["Resuming after fine-tuning."]


def test_finished_classifiers_are_not_trained_again(trainer_of):
    trainer = trainer_of("paper", tapt_steps=0, max_steps=2)
    undisturbed = trainer.model("undisturbed", keep=False)
    trainer.kill_after(5)
    assert trainer.files == {f"{name}/finetuning.safetensors" for name in "dtp"}
    assert trainer.model("resumed") == undisturbed
    assert (trainer.steps, trainer.resumed) == (1, ['Resuming fine-tuning at step 1 of 2 (classifier "p").'])


def test_a_damaged_checkpoint_is_discarded(trainer_of):
    trainer = trainer_of("quick", max_steps=3)
    undisturbed = trainer.model("undisturbed", keep=False)
    trainer.kill_after(2)
    (trainer.checkpoints / "starts").write_text("1")
    file = trainer.checkpoints / "all/finetuning.safetensors"
    whole, notes = file.read_bytes(), ['A checkpoint of classifier "all" is damaged, so its training starts over.']

    file.write_bytes(whole[:-1])
    trainer.kill_after(1)
    assert trainer.notes == notes

    file.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert trainer.model("again") == undisturbed
    assert (trainer.notes, trainer.steps, trainer.files) == (notes, 3, {"starts", "all/finetuning.safetensors"})


def test_a_half_written_checkpoint_is_removed_and_a_full_disk_stops_nothing(trainer_of, monkeypatch):
    def no_space(*_):
        raise OSError("No space left on device")

    trainer = trainer_of("quick", max_steps=3)
    trainer.kill_after(2)
    (trainer.checkpoints / "all/.tmp-half").write_bytes(b"half")
    monkeypatch.setattr(checkpoints, "save_file", no_space)
    trainer.model("resumed")
    assert "could not be written: No space left" in trainer.notes[-1]
    assert (trainer.steps, trainer.files) == (1, {"all/finetuning.safetensors"})

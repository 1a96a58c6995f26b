"""What a user would run instead of mathtag, file to file. `throughput.py` times these.

    python benchmarks/peers.py bert IN.csv OUT.csv [TOKENS]
    python benchmarks/peers.py svm IN.csv OUT.csv MODEL

Each prints the seconds that it spent on the texts, after its start.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

import joblib
import numpy as np
import pandas as pd

BERT, BATCH, STANDARDS = "google-bert/bert-base-uncased", 32, 385
SVM_CHUNK = 20_000


def new_svm() -> Any:
    """On words and pairs of words alone. Runs of characters would make it slower, and so easier to beat."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(words, LinearSVC(random_state=0))


def _rows(chunk: pd.DataFrame, scores: np.ndarray, codes: np.ndarray) -> pd.DataFrame:
    best = np.argpartition(-scores, 3, axis=1)[:, :3]
    best = np.take_along_axis(best, np.take_along_axis(-scores, best, 1).argsort(1), 1)
    for rank in range(3):
        chunk[f"code_{rank + 1}"] = codes[best[:, rank]]
        chunk[f"probability_{rank + 1}"] = scores[np.arange(len(best)), best[:, rank]].round(4)
    return chunk


def svm(source: str, model: str) -> Iterator[pd.DataFrame]:
    pipeline = joblib.load(model)
    machine = pipeline[-1]
    machine.coef_ = np.asfortranarray(machine.coef_)  # or each call would copy the weights
    chunks = pd.read_csv(source, dtype=str, keep_default_na=False, chunksize=SVM_CHUNK)
    return (_rows(chunk, pipeline.decision_function(chunk["text"]), machine.classes_) for chunk in chunks)


def bert(source: str, tokens: str = "512") -> Iterator[pd.DataFrame]:
    """Its head is untrained, which takes the same time."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(BERT)
    model = AutoModelForSequenceClassification.from_pretrained(BERT, num_labels=STANDARDS, dtype=torch.float32).eval()

    @torch.inference_mode()
    def probabilities(texts: Iterable[str]) -> np.ndarray:
        batch = tokenizer(list(texts), padding=True, truncation=True, max_length=int(tokens), return_tensors="pt")
        return model(**batch).logits.softmax(1).numpy()

    probabilities(["The first pass reads the weights from the disk."])
    chunks = pd.read_csv(source, dtype=str, keep_default_na=False, chunksize=BATCH)
    return (_rows(chunk, probabilities(chunk["text"]), np.arange(STANDARDS)) for chunk in chunks)


def main(peer: str, source: str, out: str, *options: str) -> None:
    chunks, started = {"bert": bert, "svm": svm}[peer](source, *options), time.monotonic()
    for number, chunk in enumerate(chunks):
        chunk.to_csv(out, mode="a" if number else "w", header=not number, index=False)
    print(time.monotonic() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Fit model2vec's classifier with its defaults, on vectors that it distils from the encoder."""

import json
import sys
from pathlib import Path

from model2vec import StaticModel
from model2vec.distill import distill
from model2vec.train import StaticModelForClassification

if __name__ == "__main__":
    vectors, output = map(Path, sys.argv[1:])
    job = json.load(sys.stdin)
    if not vectors.exists():
        distill(job["encoder"]).save_pretrained(vectors)
    model = StaticModelForClassification.from_static_model(
        model=StaticModel.from_pretrained(vectors)
    )
    texts, labels = map(list, zip(*job["train"], strict=True))
    model.fit(texts, labels, random_seed=job["seed"])
    output.write_text(json.dumps(list(map(str, model.predict(job["texts"])))), encoding="utf-8")

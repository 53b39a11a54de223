"""How far can embeddings shrink before search suffers? PCA against keeping the first entries.

Without a .npy of vectors, it downloads the token embeddings of all-MiniLM-L6-v2, which needs
`pip install huggingface_hub safetensors`.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import linalg_scratch as ls


def download() -> tuple[np.ndarray, list[str]]:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    model = "sentence-transformers/all-MiniLM-L6-v2"
    weights = load_file(hf_hub_download(model, "model.safetensors"))
    tokens = Path(hf_hub_download(model, "vocab.txt")).read_text("utf-8").split("\n")[:-1]
    return weights["embeddings.word_embeddings.weight"], [*map(kind_of, tokens)]


def kind_of(token: str) -> str:
    if token.startswith("[unused"):
        return "unused"
    if token.startswith("##"):
        return "word piece"
    return (
        "number" if token.isdigit() else "word" if token.isascii() and token.isalpha() else "other"
    )


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt((vectors**2).sum(axis=1, keepdims=True)).clip(1e-30)


def neighbours(vectors: np.ndarray, is_query: np.ndarray) -> np.ndarray:
    cosines = unit(vectors[is_query]) @ unit(vectors[~is_query]).T
    return np.argpartition(-cosines, 10, axis=1)[:, :10]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", nargs="?")
    parser.add_argument("--picture", default="embeddings.png")
    options = parser.parse_args()
    vectors, kinds = (np.load(options.vectors), None) if options.vectors else download()
    vectors, (n, d) = unit(vectors), vectors.shape
    is_query = np.random.default_rng(0).permutation(n) < min(500, n // 10)
    exact = neighbours(vectors, is_query)

    # Centring would change the angles, and so the neighbours, even with every dimension kept.
    rotated = ls.PCA(center=False).fit(vectors[~is_query]).transform(vectors)
    figure = Figure((11, 4.4), layout="constrained")
    curve, plane = figure.subplots(1, 2)
    sizes = sorted({max(1, d * twelfths // 12) for twelfths in (1, 2, 3, 4, 6, 8, 10, 12)})
    print("dimensions", *(f"{k:5}" for k in sizes))
    for name, table in (("PCA", rotated), ("truncation", vectors)):
        found = (neighbours(table[:, :k], is_query) for k in sizes)
        recalls = [(near[:, :, None] == exact[:, None, :]).any(axis=2).mean() for near in found]
        print(f"{name:10}", *(f"{recall:.3f}" for recall in recalls))
        curve.plot(sizes, recalls, "o-", label=name)
    curve.set(xlabel="dimensions kept", ylabel="recall@10", ylim=(0, 1.03))
    curve.grid(alpha=0.25)
    curve.legend()
    ls.plot.scores(ls.PCA(2).fit(vectors), vectors, kinds, plane)
    ls.plot.save(figure, options.picture)


if __name__ == "__main__":
    main()

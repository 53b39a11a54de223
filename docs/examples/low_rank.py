"""Low rank: a picture from its first singular triplets, and the spectrum of a weight matrix.

Without --weights, it downloads a layer of distilgpt2, which needs
`pip install huggingface_hub safetensors`. The default image is Matplotlib's of Grace Hopper.
"""

import argparse

import numpy as np
from matplotlib import cbook
from matplotlib.figure import Figure
from PIL import Image

import linalg_scratch as ls


def download() -> np.ndarray:
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download("distilbert/distilgpt2", "model.safetensors"), "np") as file:
        return file.get_tensor("transformer.h.2.mlp.c_fc.weight")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", default=cbook.get_sample_data("grace_hopper.jpg", False))
    parser.add_argument("--weights", help="a matrix in a .npy")
    parser.add_argument("--picture", default="low_rank.png")
    options = parser.parse_args()
    figure = Figure((10, 6.4), layout="constrained")
    upper, lower = figure.subfigures(2, 1)

    image = np.asarray(Image.open(options.image).convert("L"), float)
    u, s, vh = ls.truncated_svd(image, min(80, *image.shape))
    *panels, last = upper.subplots(1, 5)
    for ax, k in zip(panels, (2, 8, 25, 80), strict=True):
        picture = u[:, :k] * s[:k] @ vh[:k]
        error = np.sqrt(np.sum((image - picture) ** 2) / np.sum(image**2))
        print(
            f"rank {k:2}: error {error:.1%}, "
            f"{k * (sum(image.shape) + 1) / image.size:.1%} of the numbers"
        )
        ax.imshow(picture, cmap="gray", vmin=0, vmax=255)
        ax.set(title=f"rank {k}", xticks=[], yticks=[])
    last.imshow(image, cmap="gray", vmin=0, vmax=255)
    last.set(title="original", xticks=[], yticks=[])

    weights = np.load(options.weights) if options.weights else download()
    values = ls.svdvals(weights)
    noise = ls.svdvals(np.random.default_rng(0).normal(0, weights.std(), weights.shape))
    energy = np.cumsum(values**2) / np.sum(values**2)
    print(
        f"weights {weights.shape}: spectral norm {ls.spectral_norm(weights):.2f}, "
        f"against {noise[0]:.2f} for noise"
    )
    print(
        f"rank 8 holds {energy[:8][-1]:.1%} of the energy; "
        f"90% takes rank {np.searchsorted(energy, 0.9) + 1}"
    )
    left, right = lower.subplots(1, 2)
    ranks = np.arange(1, len(values) + 1)
    for name, spectrum in (("trained weights", values), ("noise of the same size", noise)):
        left.semilogy(ranks, spectrum, label=name)
        right.plot(ranks, np.cumsum(spectrum**2) / np.sum(spectrum**2))
    left.set(xlabel="index", ylabel="singular value")
    right.set(xlabel="rank", ylabel="share of Σσ² kept")
    left.legend()
    ls.plot.save(figure, options.picture)


if __name__ == "__main__":
    main()

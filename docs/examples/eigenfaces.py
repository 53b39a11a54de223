"""Eigenfaces: PCA of photographs, and recognition by the nearest neighbour among the scores.

Give a folder with a subfolder of images for each person, or an .npz with `images` and `labels`.
The ORL set of 400 photographs is "The Database of Faces" of AT&T Laboratories Cambridge:
https://www.cl.cam.ac.uk/research/dtg/attarchive/facedatabase.html
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import linalg_scratch as ls


def load(path: Path) -> tuple[np.ndarray, np.ndarray]:
    if path.is_file():
        with np.load(path) as archive:
            return archive["images"].astype(float), archive["labels"]
    files = sorted(f for f in path.glob("*/*") if f.suffix.lower() in Image.registered_extensions())
    images = [np.asarray(Image.open(file).convert("L"), float) for file in files]
    if len({image.shape for image in images}) != 1:
        raise SystemExit(f"{path} must hold a folder for each person, with images all of one size")
    return np.array(images), np.array([file.parent.name for file in files])


def held_out(labels: np.ndarray) -> np.ndarray:
    """The last three tenths of each person's photographs."""
    test = np.zeros(len(labels), bool)
    for person in np.unique(labels):
        own = np.flatnonzero(labels == person)
        test[own[round(0.7 * len(own)) :]] = True
    return test


def recognised(scores: np.ndarray, labels: np.ndarray, test: np.ndarray) -> int:
    distances = ((scores[test, None] - scores[~test]) ** 2).sum(axis=2)
    return int((labels[~test][distances.argmin(axis=1)] == labels[test]).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--picture", default="eigenfaces.png")
    options = parser.parse_args()
    images, labels = load(options.faces)
    rows, shape, test = images.reshape(len(images), -1), images.shape[1:], held_out(labels)
    model = ls.PCA().fit(rows[~test])
    scores, counts = (
        model.transform(rows),
        [k for k in (5, 10, 25, 50, 100, 200) if k <= model.rank_],
    )

    figure = Figure((10.5, 4), layout="constrained")
    top, bottom = figure.subplots(2, 7)
    ls.plot.component_images(model, shape, 6, top[1:])
    panels = [(top[0], "mean", model.mean_), (bottom[-1], "held out", rows[test][0])]
    for ax, k in zip(bottom, counts, strict=False):
        kept = model.explained_variance_ratio_[:k].sum()
        hits = recognised(scores[:, :k], labels, test)
        print(f"k = {k:3}: {kept:.1%} of the variance, {hits} of {test.sum()} recognised")
        panels.append((ax, f"k = {k}", model.mean_ + scores[test][0, :k] @ model.components_[:k]))
    for ax, title, pixels in panels:
        ax.imshow(pixels.reshape(shape), cmap="gray", vmin=images.min(), vmax=images.max())
        ax.set_title(title, fontsize="small")
    for ax in bottom:
        ax.set_axis_off()
    top[0].set_axis_off()
    ls.plot.save(figure, options.picture)


if __name__ == "__main__":
    main()

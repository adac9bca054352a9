"""How well the audit finds and repairs faults that are put into real labels.

    python benchmarks/audit.py CHECK PATH CACHE [CLASS]

CHECK is factors, fairness, repair, or cleanlab, which needs `pip install cleanlab`. CACHE is a
folder for the frozen features. The set's own labels count as accurate.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from labelworth.audit.annotators import annotator_table
from labelworth.audit.drawn import Drawn
from labelworth.audit.examination import examine
from labelworth.audit.findings import box_findings
from labelworth.dataset.boxes import Boxes, areas, scale_area
from labelworth.dataset.settings import DataSettings
from labelworth.dataset.splits import deal, fold_roles
from labelworth.dataset.tables import CORNERS, table_digest
from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.metrics import match
from labelworth.detection.settings import ProbeRecipe
from labelworth.noise import kinds
from labelworth.noise.variants import corrupt
from labelworth.runs.detector_runs import DetectorRun
from labelworth.training.store import ImageStore
from labelworth.workflows.sources import Source, check_sources

SEEDS, FOLDS = range(5), 5
ALPHAS = [0.5, 0.7, 1.5, 2, 4]


class Bench:
    def __init__(self, path: Path, folder: Path, classes: list[str]) -> None:
        sources, settings = {"detection": Source(path)}, DataSettings(only_classes=classes)
        self.data = check_sources(sources, None, settings, {"detection": FOLDS})[
            "detection"
        ].raw.data
        store, self.folder = ImageStore.of_dataset(self.data, folder), folder
        self.detector = create_detector(specify("probe", ProbeRecipe(), self.data), store)

    def run(self, labels, roles, seed):
        """A detector's predictions on the test images, which are kept between calls."""
        data = self.data.with_labels(labels)
        file = (
            self.folder / f"{table_digest(labels)}-{table_digest(pd.DataFrame(roles))}-{seed}.npz"
        )
        if not file.exists():
            np.savez(
                file, **DetectorRun(self.detector, data, roles, seed).train(id, None).predictions
            )
        return Boxes(**np.load(file))

    def parts(self, seed, among):
        """With `among`, the other images are never trained on. The shuffle is not the noise's."""
        among = np.ones(len(self.data.images), dtype=bool) if among is None else among
        part = np.zeros(len(among), dtype=int)
        part[among] = deal(self.data.images["group"][among], FOLDS, 100 + seed)
        return part, among

    def out_of_fold(self, labels, seed, among=None):
        part, among = self.parts(seed, among)
        roles = [np.where(among, fold_roles(part, fold), "unused") for fold in range(FOLDS)]
        return Boxes.join([self.run(labels, own, 1000 * seed + k) for k, own in enumerate(roles)])

    def drawn(self, labels, seed, among=None):
        return Drawn.of(self.data.with_labels(labels), labels, self.parts(seed, among)[0])

    def examine(self, labels, seed, trusted=None, among=None):
        drawn = self.drawn(labels, seed, among)
        return examine(drawn, lambda _, own: self.out_of_fold(own, seed, among), trusted)


def factors(bench: Bench) -> None:
    errors, covered = [], []
    for delta, seed in product((0.2, 0.5, 0.9), SEEDS):
        labels = corrupt(bench.data, "inconsistent", delta, seed).labels
        table, truth = bench.examine(labels, seed).annotators, np.array([1, 1 + delta, 1 - delta])
        errors += list(np.abs(table["area_factor"] / truth - 1)[1:])
        covered.append(((table["low"] <= truth) & (truth <= table["high"])).all())
        print(
            delta,
            seed,
            table[["area_factor", "low", "high"]].to_numpy().round(3).tolist(),
            flush=True,
        )
    median, high = np.percentile(errors, [50, 90])
    print(f"Error of the two biased: median {median:.1%}, 90th percentile {high:.1%}.")
    print(f"All three intervals cover in {sum(covered)} of {len(covered)}.")


def fairness(bench: Bench) -> None:
    """Unbiased annotators, who get their images at random, by object size, or by class."""
    data, counts = bench.data, {}
    rows, size = data.label_rows, pd.Series(np.log(areas(data.boxes.xyxy)))
    within_class = size - size.groupby(data.label_classes).transform("mean")
    traits = {"size": within_class, "class": pd.Series(data.label_classes)}
    for number in range(100):
        seed, rng = number % len(SEEDS), np.random.default_rng(number)
        found, orders = (
            bench.out_of_fold(data.labels, seed),
            {"random": rng.random(len(data.images))},
        )
        for name, trait in traits.items() if number < 20 else ():
            mean = trait.groupby(rows).mean().reindex(range(len(data.images)))
            orders[name] = mean + rng.normal(0, mean.std() + 1e-9, len(mean))
        for name, order in orders.items():
            third = (3 * pd.Series(order).rank(pct=True) - 1e-9).fillna(0).astype(int).to_numpy()
            table = annotator_table(
                bench.drawn(data.labels.assign(annotator=third[rows].astype(str)), seed), found
            )
            counts.setdefault(name, []).append(((table["low"] > 1) | (table["high"] < 1)).any())
    for name, blamed in counts.items():
        print(f"Dealt by {name}: a bias is reported in {sum(blamed)} of {len(blamed)}.")


def repair(bench: Bench) -> None:
    """The audit never sees the test images, whose labels stay accurate."""
    data, scores = bench.data, {}
    for seed in SEEDS:
        roles = fold_roles(deal(data.images["group"], FOLDS, seed), 0)
        among = roles != "test"
        known = data.with_labels(data.labels[among[data.label_rows]].reset_index(drop=True))
        training = data.with_labels(
            data.labels[(roles == "train")[data.label_rows]].sample(30, random_state=seed)
        )
        trusted = data.with_labels(kinds.jittered(training, 0.1, seed)).boxes
        versions = {"accurate": known.labels}
        for name, level, given in (("inconsistent", 0.8, None), ("consistent", 2, trusted)):
            versions[name] = noisy = corrupt(known, name, level, seed).labels
            repaired = bench.examine(noisy, seed, given, among).steps["whole set"]
            versions[f"{name}, repaired"] = bench.drawn(repaired, seed).for_training()
        for name, labels in versions.items():
            found = bench.run(labels, roles, seed)
            scores.setdefault(name, []).append(
                match(found, data.boxes.on(np.flatnonzero(~among))).mean_ap()["map50"]
            )
    mean = {name: np.mean(own) for name, own in scores.items()}
    for name in ("inconsistent", "consistent"):
        best, noisy, repaired = mean["accurate"], mean[name], mean[f"{name}, repaired"]
        share = (repaired - noisy) / (best - noisy)
        print(
            f"{name}: {best:.3f}, noisy {noisy:.3f}, repaired {repaired:.3f}, {share:.0%} won back"
        )


def with_faults(data, seed):
    """Each kind of fault is on a twelfth of the labeled images: on one box, or on all of them."""
    rng, labels = np.random.default_rng(seed), data.labels.copy()
    chosen = labels.sample(frac=1, random_state=seed).drop_duplicates("image").index.to_numpy()
    names = [
        "size",
        "all sizes",
        "shifted",
        "missing",
        "spurious",
        *["wrong class"] * (len(data.classes) > 1),
    ]
    rows = dict(zip(names, np.array_split(rng.permutation(chosen), 12), strict=False))
    one = {name: data.with_labels(labels.loc[own]) for name, own in rows.items()}
    alphas = rng.choice(ALPHAS, len(rows["size"]))
    labels.loc[rows["size"], CORNERS] = scale_area(one["size"].boxes.xyxy, alphas)
    by_image = {name: rng.choice(ALPHAS) for name in one["all sizes"].labels["image"]}
    whole = labels["image"].isin(by_image)
    alphas = labels["image"][whole].map(by_image).to_numpy()
    labels.loc[whole, CORNERS] = scale_area(labels.loc[whole, CORNERS].to_numpy(), alphas)
    labels.loc[rows["shifted"]] = kinds.shifted(one["shifted"], 0.25, seed)
    if "wrong class" in rows:
        labels.loc[rows["wrong class"]] = kinds.swapped(one["wrong class"], 1, seed)
    labels = pd.concat(
        [
            labels.drop([*rows["missing"], *rows["spurious"]]),
            kinds.spurious(one["spurious"], 1, seed),
        ]
    )
    faulty = {
        name: data.images["image"].isin(own.labels["image"]).to_numpy() for name, own in one.items()
    }
    return data.with_labels(labels).fitted_labels()[0], faulty


def cleanlabs_scores(data, found):
    """Its default, and each of its three scores under a grid of its thresholds."""
    from cleanlab.object_detection import rank

    images, classes = range(len(data.images)), range(len(data.classes))
    labels = [{"bboxes": own.xyxy, "labels": own.label} for own in map(data.boxes.on, images)]
    rows = np.column_stack([found.xyxy, found.score]).astype(np.float32)
    predictions = [np.empty(len(classes), dtype=object) for _ in images]
    for image in images:
        for label in classes:
            predictions[image][label] = rows[(found.image == image) & (found.label == label)]
    scores = {"default": rank.get_label_quality_scores(labels, predictions, verbose=False)}
    alpha = rank._get_valid_subtype_score_params(None, None, None, None)[0]
    shared = {
        "auxiliary_inputs": rank._get_valid_inputs_for_compute_scores(alpha, labels, predictions)
    }
    for level in (0.1, 0.3, 0.5, 0.7, 0.95):
        high = {"high_probability_threshold": level}
        by_box = {
            "overlooked": rank.compute_overlooked_box_scores(**high, **shared),
            "swap": rank.compute_swap_box_scores(**high, **shared),
            "badloc": rank.compute_badloc_box_scores(low_probability_threshold=level, **shared),
        }
        scores |= {
            (name, level): rank.pool_box_scores_per_image(own) for name, own in by_box.items()
        }
    weights = [w for w in np.ndindex(5, 5, 5) if sum(w) == 4]
    for levels in ((0.95, 0.95, 0.5), *((level,) * 3 for level in (0.1, 0.3, 0.5, 0.7))):
        logs = np.log(np.array([scores[key] for key in zip(by_box, levels, strict=True)]) + 1e-30)
        scores |= {(levels, w): np.array(w) @ logs for w in weights}
    return {
        name: -np.array(own)
        for name, own in scores.items()
        if name == "default" or type(name[0]) is tuple
    }


def cleanlab(bench: Bench) -> None:
    """Average precision in ranking images: those with one kind of fault, against untouched ones."""
    ours_of, results = dict.fromkeys(["size", "all sizes"], ("too large", "too small")), {}
    for seed in SEEDS:
        labels, faulty = with_faults(bench.data, seed)
        found, sound = bench.out_of_fold(labels, seed), ~np.any([*faulty.values()], axis=0)
        findings = box_findings(bench.drawn(labels, seed), found)
        theirs = cleanlabs_scores(bench.data.with_labels(labels), found)
        for kind, wrong in faulty.items():
            own = findings[findings["kind"].isin(ours_of.get(kind, [kind]))]
            ours = {
                name: bench.data.images["image"]
                .map(rows.groupby("image")["score"].max())
                .fillna(0)
                .to_numpy()
                for name, rows in {"ours": own, "ours, one list": findings}.items()
            }
            for name, score in (ours | theirs).items():
                precision = average_precision_score(wrong[wrong | sound], score[wrong | sound])
                results.setdefault(kind, {}).setdefault(name, []).append(precision)
    for kind, own in results.items():
        mean = {name: np.mean(values) for name, values in own.items()}
        tuned = {name: value for name, value in mean.items() if type(name) is tuple}
        shown = {name: value for name, value in mean.items() if name not in tuned}
        shown["best weighting"] = max(v for name, v in tuned.items() if name[0][0] == 0.95)
        shown["best with thresholds"] = max(tuned.values())
        print(f"{kind}:", ", ".join(f"{name} {value:.3f}" for name, value in shown.items()))


if __name__ == "__main__":
    check, path, folder, *classes = sys.argv[1:]
    checks = {"factors": factors, "fairness": fairness, "repair": repair, "cleanlab": cleanlab}
    checks[check](Bench(Path(path), Path(folder), classes))

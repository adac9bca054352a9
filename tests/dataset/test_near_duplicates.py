import numpy as np
import pandas as pd
import pytest
from duplicate_transforms import TRANSFORMS
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import gaussian_filter

from labelworth.dataset import near_duplicates
from labelworth.dataset.copies import find_augmentation_sources
from labelworth.dataset.survey import survey, survey_images
from labelworth.sample.bitewings import draw_bitewing
from labelworth.sample.cells import draw_cell


def create_texture(seed, size=(96, 96)):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=size[::-1]), 2.5)
    return noise / noise.std()


def convert_to_image(texture):
    return Image.fromarray((128 + 25 * texture).clip(0, 255).astype(np.uint8)).convert("RGB")


def save_images(directory, images):
    for name, image in images.items():
        image.save(directory / name)
    return pd.Series(list(images))


def find_groups(directory, images):
    """Return the group of each image in the list, as an integer in order of first appearance."""
    names = save_images(
        directory, {f"{index:04d}.bmp": image for index, image in enumerate(images)}
    )
    return pd.factorize(survey_images(directory, names, names)[0]["group"])[0].tolist()


@pytest.fixture
def correlation_calls(monkeypatch):
    calls, correlate_details = [], near_duplicates.correlate_details

    def record_call(*details):
        calls.append(details)
        return correlate_details(*details)

    monkeypatch.setattr(near_duplicates, "correlate_details", record_call)
    return calls


@pytest.mark.parametrize("size", [(96, 96), (150, 110)])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_copy_shares_the_group_of_its_source(tmp_path, transform, size):
    rng = np.random.default_rng(0)
    sources = [convert_to_image(create_texture(seed, size)) for seed in range(4)]
    copies = [TRANSFORMS[transform](source, rng) for source in sources]
    assert find_groups(tmp_path, sources + copies) == [0, 1, 2, 3] * 2


def test_many_copies_form_one_group_without_their_source(tmp_path):
    source = convert_to_image(create_texture(0))
    resized = [source.rotate(angle).resize((side, side)) for angle, side in [(20, 60), (50, 200)]]
    copies = [image.transpose(method) for image in resized for method in Image.Transpose]
    assert find_groups(tmp_path, copies) == [0] * len(copies)


def test_similar_images_stay_in_separate_groups(tmp_path):
    cells = [Image.fromarray(draw_cell(0, index)[0]) for index in range(60)]
    bitewings = [Image.fromarray(draw_bitewing(0, index)[0]) for index in range(8)]
    assert find_groups(tmp_path, cells + bitewings) == list(range(68))


def test_the_squares_fixture_has_no_duplicates(squares):
    assert squares.images["group"].is_unique


def test_images_without_detail_are_never_compared(tmp_path, correlation_calls):
    rng, images = np.random.default_rng(0), []
    for level in range(20, 220, 10):
        field_of_view = Image.new("L", (96, 96))
        ImageDraw.Draw(field_of_view).ellipse((10, 10, 85, 85), level)
        images += [
            Image.new("L", (64, 64), level),
            Image.fromarray(level + rng.integers(3, size=(64, 64), dtype=np.uint8)),
            Image.fromarray(np.tile(np.linspace(level, level + 20, 64, dtype=np.uint8), (64, 1))),
            field_of_view.filter(ImageFilter.GaussianBlur(1)),
            Image.new("L", (1, level), level),
        ]
    assert find_groups(tmp_path, images) == list(range(len(images)))
    assert not correlation_calls


def test_drawings_of_one_flat_shape_stay_in_separate_groups(tmp_path):
    images = [Image.new("L", (96, 96), 120) for _ in range(10)]
    for offset, image in enumerate(images):
        ImageDraw.Draw(image).rectangle((20 + offset, 20, 60 + offset, 60), 220)
    assert find_groups(tmp_path, images) == list(range(10))


def test_rejected_candidates_are_linear_in_the_image_count(
    tmp_path, monkeypatch, correlation_calls
):
    monkeypatch.setattr(near_duplicates, "MIN_DESCRIPTOR_SIMILARITY", -1)
    images = [convert_to_image(create_texture(seed, (48, 48))) for seed in range(300)]
    assert find_groups(tmp_path, images) == list(range(300))
    assert 0 < len(correlation_calls) <= near_duplicates.MAX_REJECTIONS * 300


def test_a_chain_of_gradual_changes_is_split_into_small_groups(tmp_path):
    keyframes = [create_texture(seed) for seed in range(7)]
    frames = [
        convert_to_image(np.cos(angle) * keyframes[index] + np.sin(angle) * keyframes[index + 1])
        for index in range(6)
        for angle in np.linspace(0, np.pi / 2, 12, endpoint=False)
    ]
    assert 1 < np.bincount(find_groups(tmp_path, frames)).max() <= 24
    order = np.random.default_rng(0).permutation(len(frames))
    shuffled_groups = np.array(find_groups(tmp_path, [frames[index] for index in order]))
    restored_groups = pd.factorize(shuffled_groups[order.argsort()])[0].tolist()
    assert restored_groups == find_groups(tmp_path, frames)


def test_the_note_counts_copies_and_names_the_first_pair(tmp_path):
    first, second, third = (convert_to_image(create_texture(seed)) for seed in range(3))
    images = {
        "f.png": second.rotate(180),
        "e.jpg": first.rotate(90),
        "d.png": second,
        "c.png": first,
        "b.png": first,
        "a.png": third,
    }
    names = save_images(tmp_path, images)
    labels = pd.DataFrame({"image": names, "class": "cell", "annotator": ""})
    data, notes = survey(tmp_path, names, names.str[0], labels)
    assert "".join(data.images["group"]) == "abbdbd"
    assert notes == [
        "Images identical to another, and kept on its side of every split: 1.",
        "Images that are a rotated, mirrored, resized or recompressed copy of another, "
        "and kept on its side of every split: 2 (b.png and e.jpg).",
    ]


@pytest.mark.parametrize(
    "suffix",
    ["_rot90", "-ROT_-15", "_rotated", "_flipped", "_hflip", "_flip_lr", "_aug3", "_aug_1_mirror"],
)
def test_an_augmentation_suffix_maps_to_the_source_in_the_same_directory(suffix):
    names = pd.Series(["train/x.png", f"train/x{suffix}.jpg", f"test/x{suffix}.jpg"])
    assert find_augmentation_sources(names).tolist() == [names[0], names[0], names[2]]


def test_other_suffixes_and_missing_sources_map_to_themselves():
    names = pd.Series(
        ["x.png", "x.jpg", "x_1.png", "x_rotator.png", "x_aug2024.png", "y_aug1.png", "y_aug2.png"]
    )
    assert find_augmentation_sources(names).equals(names)


def test_images_named_as_augmented_copies_share_a_group_with_a_note(tmp_path):
    textures = [convert_to_image(create_texture(seed)) for seed in range(3)]
    names = save_images(
        tmp_path, dict(zip(["x.png", "x_aug1.png", "y.png"], textures, strict=True))
    )
    labels = pd.DataFrame({"image": names, "class": "cell", "annotator": ""})
    data, notes = survey(tmp_path, names, names, labels)
    assert data.images["group"].tolist() == ["x.png", "x.png", "y.png"]
    assert notes == [
        "Images named as an augmented copy of another, and kept on its side of every split: "
        "1 (x.png and x_aug1.png)."
    ]

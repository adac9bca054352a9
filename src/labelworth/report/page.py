"""`reports/index.html`, with its figures inside it and beside it."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from labelworth.active.methods import BASELINE, DEFAULT
from labelworth.noise.summary import MAX_RELATIVE_LOSS, base_row
from labelworth.report.answers import UNLEARNED_CLASSES, active_answer, level_name, noise_answers
from labelworth.report.audit import AuditPart
from labelworth.report.campaign import CampaignPart, curve_figure
from labelworth.report.canvas import inline, to_svg
from labelworth.report.figures import active_charts, noise_charts, noise_pictures
from labelworth.report.parts import ActivePart, NoisePart, anchor
from labelworth.report.published import PUBLISHED
from labelworth.stats import FEW_GROUPS, RESAMPLES


def write_page(
    folder: Path,
    noise: NoisePart | None = None,
    active: ActivePart | None = None,
    campaign: CampaignPart | None = None,
    audits: Sequence[AuditPart] = (),
    pictures: bool = True,
) -> None:
    """Without `pictures`, nothing that is written shows any of the user's images."""
    figures: dict[str, Figure] = {}
    values: dict[str, object] = {"noise": noise, "active": active, "version": version("labelworth")}
    values |= {"campaign": campaign, "pictures": pictures}
    values["audits"] = [(part, part.answers(noise.table if noise else None)) for part in audits]
    if campaign and len(campaign.curve):
        figures["campaign"] = curve_figure(campaign)
    if noise:
        figures |= dict(noise_charts(noise)) | (dict(noise_pictures(noise)) if pictures else {})
        values["noise_answers"] = noise_answers(noise.table, noise.tolerance, noise.typical_box)
        values |= {"published": PUBLISHED.merge(noise.table, "left"), "base": base_row(noise.table)}
    if active:
        figures |= dict(active_charts(active))
        compared = [method for method in active.methods if method != BASELINE]
        compared.sort(key=lambda method: method != DEFAULT)
        answers = [active_answer(active.table, method) for method in compared]
        values["active_answers"] = answers if active.has_learned else [UNLEARNED_CLASSES]

    svgs = {name: to_svg(figure, name) for name, figure in figures.items()}
    if noise or active or campaign:
        (folder / "figures").mkdir(exist_ok=True)
    if campaign and not svgs:  # Git keeps no empty folder, and DVC would miss it in a clone
        (folder / "figures" / "none.txt").write_bytes(b"There is no figure yet.\n")
    for name, svg in svgs.items():
        (folder / "figures" / f"{name}.svg").write_bytes(svg.encode())
    inlined = {name: Markup(inline(svg)) for name, svg in svgs.items()}  # matplotlib escapes text
    page = _templates().get_template("index.html").render(values, figures=inlined)
    (folder / "index.html").write_bytes(page.encode())


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("labelworth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": _number, "count": "{:,}".format, "g": "{:g}".format}
    templates.globals |= {"anchor": anchor, "level_name": level_name}
    templates.globals |= {"resamples": RESAMPLES, "few_groups": FEW_GROUPS}
    templates.globals |= {"max_relative_loss": MAX_RELATIVE_LOSS}
    return templates


def _number(value: float | None, digits: int = 3) -> str:
    return "" if pd.isna(value) else f"{value:z.{digits}f}"

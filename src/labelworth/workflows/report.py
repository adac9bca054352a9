"""Stage `report`: tables, figures and the page, from the runs as MLflow has them."""

import pandas as pd

from labelworth.active import learning_curve
from labelworth.active import summary as active_summary
from labelworth.active.summary import CONFUSION_COLUMNS
from labelworth.dataset.sheets import write_sheet
from labelworth.noise import summary as noise_summary
from labelworth.noise.sensitivity import FROC_COLUMNS, IMAGE_COLUMNS
from labelworth.progress import say
from labelworth.report.audit import AuditPart
from labelworth.report.dvc_views import write_dvc_views
from labelworth.report.page import write_page
from labelworth.runs.run import Run
from labelworth.runs.scored import Scored
from labelworth.study import CLASSIFICATION, DETECTION, Study
from labelworth.workflows.audit import load_audits
from labelworth.workflows.campaign_results import PREDICTION_COLUMNS, campaign_part
from labelworth.workflows.report_parts import active_part, noise_part
from labelworth.workflows.track import scored_runs, tracked_scores

WHOLE_NUMBERS = ("fold", "repeat", "trial", "round", "labels", "collapsed")


def run(study: Study) -> None:
    results = scored_runs(study)
    tracked = tracked_scores(study, results)
    runs = pd.DataFrame(_row(r) | scores for r, scores in zip(results, tracked, strict=True))
    runs = (
        runs if results else pd.DataFrame(columns=["run", "study", "labels_digest", "model_digest"])
    )
    runs = runs.astype({column: "Int64" for column in WHOLE_NUMBERS if column in runs})

    def own(name: str) -> tuple[pd.DataFrame, list[Run]]:
        planned = [result.run for result in results if result.run.study == name]
        return runs[runs["study"] == name].reset_index(drop=True), planned

    audits = {t: AuditPart(a, study.image_folder(t), 10) for t, a in load_audits(study).items()}
    measured = audits[DETECTION].measured if DETECTION in audits else {}
    noise = noise_part(study, *own("noise"), measured) if DETECTION in study.tasks else None
    active = active_part(study, *own("active")) if CLASSIFICATION in study.tasks else None
    live = campaign_part(study) if study.has_campaign else None
    # DVC wants every file, so a study that was not run leaves the headers alone.
    tables = {
        "runs": runs,
        "noise": noise.table if noise else pd.DataFrame(columns=noise_summary.COLUMNS),
        "froc": noise.froc if noise else pd.DataFrame(columns=FROC_COLUMNS),
        "images": noise.images if noise else pd.DataFrame(columns=IMAGE_COLUMNS),
        "active": active.table if active else pd.DataFrame(columns=active_summary.COLUMNS),
        "confusion": active.confusion if active else pd.DataFrame(columns=CONFUSION_COLUMNS),
        "campaign": live.curve if live else pd.DataFrame(columns=learning_curve.COLUMNS),
        "predictions": live.predictions if live else pd.DataFrame(columns=PREDICTION_COLUMNS),
    }
    for name, table in tables.items():
        write_sheet(table.round(6), study.reports / f"{name}.csv")
    write_dvc_views(tables["noise"], tables["active"], tables["campaign"], study.reports)
    write_page(study.reports, noise, active, live, [*audits.values()], study.params.report.pictures)
    say("The report is in reports/index.html.")


def _row(result: Scored) -> dict[str, object]:
    run, version = result.run, result.run.labels["training"]
    return {
        "run": run.key,
        "study": run.study,
        "name": run.name,
        "labels_file": version["file"],
        "labels_digest": version["digest"],
        "model_digest": result.record.model_digest,
        **run.factors,
    }

# All studies. A stage for data that the study lacks does nothing.
stages:
  check:
    desc: Refuse wrong settings, and note each stage's code so that an upgrade reruns it.
    cmd: labelworth stage check
    always_changed: true
    meta: {pipeline_version: 2}  # `labelworth upgrade` raises it
    outs:
      - outputs/code:
          cache: false

  read:
    desc: Turn the export in data/ into canonical label tables.
    cmd: labelworth stage read
    deps: [outputs/code/read, data]
    params: [data]
    outs: [outputs/detection/raw, outputs/classification/raw]

  split:
    desc: Deal the groups into folds, and into pool and test set.
    cmd: labelworth stage split
    deps: [outputs/code/split, outputs/detection/raw, outputs/classification/raw]
    params: [data, noise, active]
    outs:
      - outputs/detection/split
      - outputs/classification/split
      - outputs/part_history: {persist: true}  # so that an image keeps its fold

  corrupt:
    desc: Write one label version for each kind and level of box noise.
    cmd: labelworth stage corrupt
    deps: [outputs/code/corrupt, outputs/detection/raw, outputs/detection/split]
    params: [noise]
    outs: [outputs/detection/noisy]

  train_detectors:
    desc: Train a detector for each label version and fold, unless its record exists.
    cmd: labelworth stage train_detectors
    deps:
      - outputs/code/train_detectors
      - outputs/detection/raw
      - outputs/detection/split
      - outputs/detection/noisy
    params: [noise]
    outs: [outputs/detection/runs]

  label_rounds:
    desc: Run each labeling campaign, and keep every round's labeled set and model.
    cmd: labelworth stage label_rounds
    deps: [outputs/code/label_rounds, outputs/classification/raw, outputs/classification/split]
    params: [active]
    outs: [outputs/classification/rounds, outputs/classification/runs]

  campaign:
    desc: From the answers of real experts, keep each round's labeled set and model.
    cmd: labelworth stage campaign
    deps: [outputs/code/campaign, data, answers]
    params: [data, active.probe, campaign]
    outs:
      - outputs/unlabeled/raw
      - outputs/unlabeled/split
      - outputs/unlabeled/rounds
      - outputs/unlabeled/runs

  audit:
    desc: Find wrong labels by models that never saw them, and write a repaired version.
    cmd: labelworth stage audit
    deps:
      - outputs/code/audit
      - data
      - answers
      - outputs/detection/raw
      - outputs/classification/raw
      - outputs/part_history
    params:
      - audit
      - noise.probe
      - noise.folds
      - noise.seed
      - noise.split_seed
      - active.probe
      - active.test_parts
      - active.seed
      - active.split_seed
    outs: [outputs/detection/audit, outputs/classification/audit, outputs/audit/runs]

  explain:
    desc: Explain the same detection under several noise levels, by SHAP.
    cmd: labelworth stage explain
    deps:
      - outputs/code/explain
      - outputs/detection/raw
      - outputs/detection/split
      - outputs/detection/runs
    params: [explain]
    outs: [outputs/detection/explanations]

  score:
    desc: Score the stored predictions against the test labels.
    cmd: labelworth stage score
    deps:
      - outputs/code/score
      - outputs/detection/raw
      - outputs/detection/split
      - outputs/detection/noisy
      - outputs/detection/runs
      - outputs/classification/raw
      - outputs/classification/split
      - outputs/classification/runs
      - outputs/unlabeled/raw
      - outputs/unlabeled/split
      - outputs/unlabeled/runs
      - outputs/detection/audit
      - outputs/audit/runs
    outs: [outputs/scores.json, outputs/details.safetensors]

  track:
    desc: Give MLflow every run and score that it lacks.
    cmd: labelworth stage track
    always_changed: true
    deps: [outputs/code/track, outputs/scores.json, outputs/detection/explanations]
    outs:
      - outputs/tracked:
          cache: false

  report:
    desc: Test each level and method against its baseline, and write the report.
    cmd: labelworth stage report
    deps:
      - outputs/code/report
      - outputs/tracked
      - outputs/details.safetensors
      - outputs/detection/explanations
      - outputs/detection/raw
      - outputs/detection/split
      - outputs/detection/noisy
      - outputs/classification/raw
      - outputs/classification/split
      - outputs/classification/runs
      - outputs/unlabeled/raw
      - outputs/unlabeled/split
      - outputs/unlabeled/runs
      - outputs/detection/audit
      - outputs/classification/audit
    params: [noise, explain, active, report]
    outs:
      # These show images or list their names, so DVC versions them and Git does not.
      - reports/index.html
      - reports/figures
      - reports/images.csv
      - reports/predictions.csv
      - reports/noise.csv: {cache: false}
      - reports/froc.csv: {cache: false}
      - reports/active.csv: {cache: false}
      - reports/confusion.csv: {cache: false}
      - reports/campaign.csv: {cache: false}
      - reports/runs.csv: {cache: false}
      - reports/metrics.json: {cache: false}
      - reports/plots: {cache: false}

metrics: [reports/metrics.json]

plots:
  - Box size:
      x: log10_level
      y: {reports/plots/consistent.csv: [noisy, accurate]}
      x_label: log10 of the box area, relative to the accurate area
      y_label: mAP50
  - Annotators who disagree:
      x: level
      y: {reports/plots/inconsistent.csv: [noisy, accurate]}
      x_label: delta
      y_label: mAP50
  - Active labeling:
      x: labels
      y: {reports/plots/active.csv: [random, semi_supervised, paper, default]}
      y_label: accuracy

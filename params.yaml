# Change a value here and run `dvc repro`, or try one with `dvc exp run -S noise.detector=yolov5x`.
# `weights` is pretrained, none, or the path of a local file.

data:
  only_classes: []          # keep only these classes of boxes; empty keeps all
  leaf_classes: false       # leave out images of classes that have finer ones, as in HiCervix
  group_by:                 # a column, or a pattern in the image's path: the patient or slide
  own_splits: false         # use the data's training, validation and test images, not folds
  annotator_by:             # a column, or a pattern in a file's path: who drew the labels
  several_annotators: auto  # of one image: keep the boxes of one, of all, or auto
  preferred_annotators: []  # whose labels to keep then, best first

# How accurate must the boxes be?
noise:
  # Every box at this many times its area. 1, the base case, is always run.
  alphas: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20,
    30, 40, 50, 60, 70, 80, 90, 100]
  # Three annotators, at 1, 1 + delta and 1 - delta times the area.
  deltas: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  missing: []               # shares of the boxes that are left out, such as [0.1, 0.3]
  spurious: []              # shares that get a twin at a random place
  swapped: []               # shares that get another class
  shifted: []               # shares of its sides by which every box is moved
  jittered: []              # the SD of every edge, as shares of the side
  folds: 5                  # one part tests, one validates, the others train
  only_folds: []            # train only these, counted from 0; empty trains all
  repeats: 1                # training seeds in each fold; more narrow the intervals
  drop_empty_images: false  # the paper drops images without boxes
  split_seed: 0             # decides the folds, and which annotator has which image
  seed: 0                   # decides the training
  detector: probe           # probe, yolov5n to yolov5x, or a later YOLO such as yolo11s
  probe:
    backbone: resnet18.a1_in1k  # a convolutional network from timm
    weights: pretrained
    image_size: auto            # the longer side in pixels; auto follows the size of the boxes
    epochs: 5
    steps: auto                 # in each epoch; auto follows the number of boxes
    lr: 0.002
  yolo:                     # the first paper's recipe
    weights: pretrained     # on COCO
    image_size: 640
    epochs: 300
    patience: 100
    batch: 16
    lr: 0.01
    mosaic: true
    mirror: true
    zoom: 0.5               # these three are YOLOv5's defaults
    shift: 0.1
    colour: true
    precision: float32      # or bfloat16, which is faster on a recent GPU

# What do the detectors look at? SHAP values of superpixels, as in the first paper.
explain:
  objects: 1                # test objects to explain; 0 explains none
  alphas: [0.5, 1, 2, 10, 100]  # under those of these levels that are trained, and always under 1
  superpixels: grid         # grid or slic
  side: 20                  # cells along each side of the image
  classifier_side: 8        # the same for a class, where finer cells show mostly sampling noise
  repeats: 25
  seed: 0
  upload_images: false      # true sends a team's MLflow the heatmaps with the image under them
  track_pictures: true      # false keeps all heatmaps out of MLflow

# Which images should be labeled next?
active:
  # There are also margin, badge and coverage. The last four are ablations of the paper's loss.
  # The baselines are always run: random, and with default its own learner on random picks.
  methods: [random, semi_supervised, paper, default, paper_cross_entropy, paper_alpha_0.5,
    paper_alpha_2.5, paper_psi_sum]
  trials: 5
  test_parts: 5             # one part in so many is the test set, the others the pool
  alpha: 1.0                # how strongly the paper's loss weights uncertain images
  psi: softmax              # how it normalises those weights: softmax or sum
  pseudo_label_share: 0.5   # of the unlabeled images, for semi_supervised
  split_seed: 0             # decides the test set
  seed: 0                   # decides the picks and the training
  learner: probe            # probe, resnet18, or another model from timm
  probe:
    backbone: vit_small_patch14_dinov2.lvd142m
    weights: pretrained
    image_size: 112
    budget: 600             # labels in all; each round asks for budget / rounds
    rounds: 12
    views: 1                # turned and mirrored copies of each labeled image for default, 0 to 7
    epochs: 30              # in each round
    random_label_epochs: 1  # in the paper's first round, on the whole pool
    pseudo_label_epochs: 3  # after each round of semi_supervised
    batch: 42
    lr: 0.001
    final_lr: 0.00001
    weight_decay: 0.00001
  network:                  # every learner but the probe; the second paper's recipe
    weights: none
    image_size: 384
    budget: 6000
    rounds: 6
    epochs: 100
    random_label_epochs: 1
    pseudo_label_epochs: 10
    batch: 42
    lr: 0.001
    final_lr: 0.00001
    weight_decay: 0.00001
    precision: float32

# Which labels are wrong? It uses both probes, in noise.folds and active.test_parts folds.
# Carefully redrawn boxes in data/trusted show a bias that all boxes share.
audit:
  enabled: true

# Labeling data/unlabeled with `labelworth label`. The model is active.probe, with the default method.
campaign:
  classes: []               # those that have a key from the start; the expert can add more
  round_size: 50            # training labels in each round that `dvc repro` versions and trains
  test_share: 0.2           # of the images shown, those drawn at random and never trained on
  seed: 0                   # decides which those are; leave it once labeling has begun

report:
  tolerance: 0.05           # the loss of mAP50 that you would accept
  pictures: true            # false keeps your images out of the report

# Where runs train. A change here retrains nothing.
compute:
  cluster:                  # a Ray cluster, as auto or HOST:PORT; empty stays on this machine
  processes: auto           # runs at once on this machine's CPU; auto gives each probe a core
  gpus: 1                   # of this machine, or all
  runs_per_gpu: 1
  fast: false               # networks keep their images on the GPU, and are compiled to CUDA graphs

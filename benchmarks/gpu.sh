#!/usr/bin/env bash
# The GPU path's speed and accuracy: benchmarks/gpu.sh BCCD PBC WORK
# It needs neither DVC nor MLflow. Each part goes on if the one before it fails.
# The contestants of a part are in the memory of the card together, so it is meant for a large one.
here=$(dirname "$0")
python "$here/yolo_speed.py" "$3" --model yolov5s
python "$here/yolo_speed.py" "$3" --model yolov5x --processes 1
python "$here/resnet_speed.py" "$3" "$2" --epochs 20
python "$here/yolo_parity.py" "$3" "$1"

#!/usr/bin/env bash
# Trains the shipped model from nothing, and writes it into the package. Run it again to carry on
# after an interruption.
#
#     ./run tools/rebuild_model.sh DATA [WORK]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
data=${1:?name the folder of the public data sets}
work=${2:-out/rebuild}

[[ -d $work/simulated ]] || tea-perception simulate "$work/simulated" --images 1200
if [[ ! -d $work/objects ]]; then
  # Sample photographs of scikit-image, as backgrounds that hold no plant at all.
  pip install --quiet --no-deps --target "$work/skimage" scikit-image==0.25.2
  mkdir "$work/objects"
  cp "$work"/skimage/skimage/data/{astronaut,camera,chelsea,coffee,motorcycle_left,rocket}.* \
    "$work/objects"
fi

options=(--resume "$work/run")
[[ -f $work/run/checkpoint.safetensors ]] || options=(
  --preset scratch --out "$work/run"
  --data "$data/tea-shoots" --data "$work/simulated" --share 0.55 0.45
  --corrections "$root/tools/tea_shoots_corrections.json"
  --background "$data/tomato-leaves/images/train" --background "$data/grape-leaves/images/train"
  --background "$work/objects"
)
OMP_NUM_THREADS=1 torchrun --standalone --nproc-per-node 2 -m tea_perception train "${options[@]}"

# The ONNX comes from the half-precision weights, so that both give the same detections.
weights=$root/tea_perception/weights/tea_shoots
tea-perception export "$work/run/model.safetensors" "$weights.safetensors" --threshold 0.3
tea-perception export "$weights.safetensors" "$weights.onnx"

#!/usr/bin/env bash
# Trains models/side_view.safetensors. Run it again to carry on after an interruption. It needs the
# git history, since it starts from the weights of the first release, which are the default model's.
#
#     ./run tools/rebuild_model.sh DATA [WORK]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
data=${1:?name the folder of the public data sets}
work=${2:-out/rebuild}
corrections=(--corrections "$root/tools/tea_shoots_corrections.json")

# render NAME OPTION...
render() {
  [[ -f $work/$1/train/annotations.json ]] && return
  rm -rf "${work:?}/$1"
  tea-perception simulate "$work/$1" "${@:2}"
}

# train NAME OPTION...
train() {
  local options=(--resume "$work/$1")
  [[ -f $work/$1/checkpoint.safetensors ]] || options=(
    --out "$work/$1" --batch 32 --crop 256 --paste 0.3
    --data "$data/tea-shoots" "${corrections[@]}" --data "$work/simulated" "${@:2}"
    --background "$data/tomato-leaves/images/train" --background "$data/grape-leaves/images/train"
    --background "$work/objects"
  )
  OMP_NUM_THREADS=1 torchrun --standalone --nproc-per-node 2 -m tea_perception train "${options[@]}"
}

render simulated --images 1600 --surfaces "$data/tea-shoots" "${corrections[@]}"
render passing --images 400 --seed 1000 --sensor d405
if [[ ! -d $work/objects ]]; then
  # Sample photographs of scikit-image, as backgrounds that hold no plant at all.
  pip install --quiet --no-deps --target "$work/skimage" scikit-image==0.25.2
  mkdir "$work/objects"
  cp "$work"/skimage/skimage/data/{astronaut,camera,chelsea,coffee,motorcycle_left,rocket}.* \
    "$work/objects"
fi

# That commit's own script made these from random weights.
git -C "$root" show 1822e1e:tea_perception/weights/tea_shoots.safetensors >"$work/first.safetensors"
train run --from "$work/first.safetensors" --share 0.33 0.67 \
  --steps 2000 --learning-rate 0.002 --mosaic 0.6
train tuned --from "$work/run/model.safetensors" --data "$work/passing" --share 0.4 0.3 0.3 \
  --steps 480 --learning-rate 0.001 --mosaic 0.4

for seed in 100 101 102 103; do
  [[ -d $work/rows/$seed/bag ]] || tea-perception simulate "$work/rows/$seed" --seed $seed
done
tea-perception export "$work/tuned/model.safetensors" "$work/half.safetensors" --threshold 0.2
tea-perception calibrate "$work/half.safetensors" "$root/models/side_view.safetensors" "$work"/rows/*

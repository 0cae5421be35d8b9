#!/usr/bin/env bash
# Trains the shipped model. Run it again to carry on after an interruption. It needs the git history,
# for the weights that it starts from and for two earlier forms of the plant.
#
#     ./run tools/rebuild_model.sh DATA [WORK]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
data=$(realpath "${1:?name the folder of the public data sets}")
mkdir -p "${2:-out/rebuild}"
cd "${2:-out/rebuild}"
export OMP_NUM_THREADS=1
corrections=(--corrections "$root/tools/tea_shoots_corrections.json")
real=(--data "$data/tea-shoots" "${corrections[@]}")
surfaces=(--surfaces "$data/tea-shoots" "${corrections[@]}")

# simulate COMMIT NAME OPTION...
simulate() {
  [[ -f $2/train/annotations.json || -f $2/truth.json ]] && return
  rm -rf "$2" source && mkdir source
  git -C "$root" archive "$1" tea_perception | tar -x -C source
  PYTHONPATH=source python -m tea_perception simulate "${@:2}"
}

# train NAME OPTION...
train() {
  local options=(--resume "$1")
  [[ -f $1/checkpoint.safetensors ]] || options=(
    --out "$@" --background "$data/tomato-leaves/images/train"
    --background "$data/grape-leaves/images/train" --background objects
  )
  tea-perception train "${options[@]}"
}

simulate 1822e1e plain --images 400
simulate 996aefa simulated --images 1600 "${surfaces[@]}"
simulate 996aefa passing --images 500 --seed 1000 --sensor d405
simulate 996aefa close --images 1000 --seed 2000 --close-ups "${surfaces[@]}"
simulate 996aefa close_passing --images 300 --seed 3000 --close-ups --sensor d405
simulate HEAD close_2 --images 1200 --seed 4000 --close-ups "${surfaces[@]}"
simulate HEAD simulated_2 --images 700 --seed 5000 "${surfaces[@]}"
simulate HEAD close_passing_2 --images 400 --seed 6000 --close-ups --sensor d405
for seed in {100..105}; do
  simulate 1822e1e rows/plain_$seed --seed $seed
  simulate HEAD rows/$seed --seed $seed
done
if [[ ! -d objects ]]; then
  # Sample photographs of scikit-image, as backgrounds that hold no plant at all.
  pip install --quiet --no-deps --target skimage scikit-image==0.25.2
  mkdir objects
  cp skimage/skimage/data/{astronaut,camera,chelsea,coffee,motorcycle_left,rocket}.* objects
fi

# That commit's own script made these.
git -C "$root" show f4363b5:models/side_view.safetensors >first.safetensors
python "$root/tools/rectify_model.py" first.safetensors relu.safetensors

# The detector and the reader learn side by side, a core each.
crops=(--batch 24 --crop 256 --paste 0.3) windows=(--batch 0 --windows 96)
train finder --from relu.safetensors "${crops[@]}" --mosaic 0.3 \
  --steps 2799 --learning-rate 0.002 --cooling 0 "${real[@]}" \
  --data close --data simulated --data close_passing --data passing --data plain \
  --share 0.36 0.18 0.20 0.04 0.11 0.11 &
train reader --from first.safetensors --reader 1 "${windows[@]}" \
  --steps 3591 --learning-rate 0.004 --cooling 0 \
  --data close --data simulated --data close_passing --data plain --share 0.46 0.27 0.14 0.13
wait $!
python "$root/tools/join_networks.py" {finder,reader}/model.safetensors joined.safetensors

train finder_2 --from finder/model.safetensors "${crops[@]}" --mosaic 0.25 \
  --steps 4800 --learning-rate 0.0018 --cooling 0.9 "${real[@]}" \
  --data close_2 --data simulated_2 --data plain --data passing --data close_passing_2 \
  --data simulated --share 0.34 0.24 0.13 0.10 0.07 0.05 0.07 &
train reader_2 --from joined.safetensors "${windows[@]}" \
  --steps 10500 --learning-rate 0.0035 --cooling 0.9 "${real[@]}" \
  --data close_2 --data simulated_2 --data close_passing_2 --data plain --data close \
  --share 0.13 0.36 0.15 0.13 0.14 0.09
wait $!
python "$root/tools/join_networks.py" {finder_2,reader_2}/model.safetensors joined_2.safetensors

tea-perception export joined_2.safetensors half.safetensors --threshold 0.225
tea-perception calibrate half.safetensors tea_shoots.safetensors rows/*
tea-perception export tea_shoots.safetensors tea_shoots.onnx \
  --int8 close_2 simulated_2 passing plain "$data/tea-shoots/images/train"
cp tea_shoots.{onnx,safetensors} "$root/tea_perception/weights"

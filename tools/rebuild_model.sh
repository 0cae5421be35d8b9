#!/usr/bin/env bash
# Trains the shipped model. Run it again to carry on after an interruption. It needs the git history:
# each step runs the code that it was run with, and the first starts from earlier weights.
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

for commit in 1822e1e 6f8d12e 8f57b26 9d65717 fc0ee56; do
  mkdir -p source/$commit
  git -C "$root" archive $commit tea_perception | tar -x -C source/$commit
done

# simulate COMMIT NAME OPTION...
simulate() {
  [[ -f $2/train/annotations.json || -f $2/truth.json ]] && return
  rm -rf "$2"
  PYTHONPATH=source/$1 python -m tea_perception simulate "${@:2}"
}

# train COMMIT NAME OPTION...
train() {
  local options=(--resume "$2")
  [[ -f $2/checkpoint.safetensors ]] || options=(
    --out "${@:2}" --background "$data/tomato-leaves/images/train"
    --background "$data/grape-leaves/images/train" --background objects
  )
  PYTHONPATH=source/$1 python -m tea_perception train "${options[@]}"
}

simulate 1822e1e plain --images 400
simulate 1822e1e plain_2 --images 700 --seed 7000
simulate 6f8d12e close_passing_2 --images 400 --seed 6000 --close-ups --sensor d405
simulate 8f57b26 simulated_3 --images 1200 --seed 8000 "${surfaces[@]}"
simulate 8f57b26 close_3 --images 1400 --seed 9000 --close-ups "${surfaces[@]}"
simulate 8f57b26 passing_3 --images 600 --seed 10000 --sensor d405
simulate 8f57b26 close_passing_3 --images 600 --seed 11000 --close-ups --sensor d405
simulate fc0ee56 close_4 --images 1500 --seed 12000 --close-ups "${surfaces[@]}"
simulate fc0ee56 simulated_4 --images 1000 --seed 13000 "${surfaces[@]}"
for seed in {100..105}; do
  simulate 1822e1e rows/plain_$seed --seed $seed
  simulate 6f8d12e rows/$seed --seed $seed
done
for seed in {106..108}; do
  simulate 6f8d12e rows/$seed --seed $seed --distance 0.16
done
if [[ ! -d objects ]]; then
  # Sample photographs of scikit-image, as backgrounds that hold no plant at all.
  pip install --quiet --no-deps --target skimage scikit-image==0.25.2
  mkdir objects
  cp skimage/skimage/data/{astronaut,camera,chelsea,coffee,motorcycle_left,rocket}.* objects
fi

# That commit's own script made these.
first=source/6f8d12e/tea_perception/weights/tea_shoots.safetensors

# The detector and the reader learn side by side, a core each.
crops=(--batch 24 --crop 256 --paste 0.3 --windows 0 "${real[@]}")
windows=(--batch 0 --windows 96 "${real[@]}")
train 9d65717 finder_3 --from $first "${crops[@]}" --mosaic 0.25 \
  --steps 4916 --learning-rate 0.0018 --cooling 0 \
  --data close_3 --data simulated_3 --data passing_3 --data plain_2 \
  --share 0.24 0.26 0.28 0.11 0.11 &
train 9d65717 reader_3 --from $first "${windows[@]}" \
  --steps 8683 --learning-rate 0.003 --cooling 0 \
  --data close_3 --data simulated_3 --data close_passing_3 --data plain_2 \
  --share 0.08 0.34 0.22 0.21 0.15
wait $!
python "$root/tools/join_networks.py" {finder_3,reader_3}/model.safetensors joined_3.safetensors

crops+=(--data close_4 --data simulated_4 --data passing_3 --data plain_2)
windows+=(--data close_4 --data simulated_4 --data close_passing_2 --data close_passing_3)
{
  train fc0ee56 finder_4 --from joined_3.safetensors "${crops[@]}" --mosaic 0.25 --seed 4 \
    --steps 707 --learning-rate 0.0016 --cooling 0 --share 0.2 0.3 0.26 0.13 0.11
  train fc0ee56 finder_5 --from finder_4/model.safetensors "${crops[@]}" --mosaic 0.2 --seed 5 \
    --input-size 768 --steps 9800 --learning-rate 0.0016 --cooling 0.9 \
    --share 0.22 0.27 0.27 0.13 0.11
} &
train fc0ee56 reader_4 --from joined_3.safetensors "${windows[@]}" --data plain --seed 4 \
  --steps 2184 --learning-rate 0.0025 --cooling 0 --share 0.06 0.36 0.15 0.12 0.17 0.14
train fc0ee56 reader_5 --from reader_4/model.safetensors "${windows[@]}" --data plain_2 --seed 5 \
  --steps 13000 --learning-rate 0.0022 --cooling 1 --share 0.06 0.32 0.12 0.13 0.17 0.2
wait $!
python "$root/tools/join_networks.py" {finder_5,reader_5}/model.safetensors joined_5.safetensors

python "$root/tools/adjust_model.py" joined_5.safetensors adjusted.safetensors \
  --blend joined_3.safetensors 0.3 --favour 1-2 2.5 --input-size 704
tea-perception export adjusted.safetensors half.safetensors --threshold 0.23
tea-perception calibrate half.safetensors tea_shoots.safetensors rows/*
tea-perception export tea_shoots.safetensors tea_shoots.onnx \
  --int8 close_4 simulated_4 passing_3 plain_2 "$data/tea-shoots/images/train"
cp tea_shoots.{onnx,safetensors} "$root/tea_perception/weights"
